//! What a tool returns, and what the caller gets once it has been through the pipeline.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Args, Denial, Details, Reason};
use crate::base::{Code, Error};
use crate::page::{Deed, Failure, Refusal, Row};
use crate::tab::{ActionOutcome, PageView};

/// What a tool's handler may give. Nothing in it is redacted yet.
#[non_exhaustive]
pub enum Answer {
    Reply(Reply),
    Action(Box<ActionOutcome>),
    View(PageView),
    /// The first of `total` matches of a search.
    Matches {
        rows: Vec<Row>,
        total: usize,
    },
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self::Reply(reply)
    }
}

impl From<ActionOutcome> for Answer {
    fn from(outcome: ActionOutcome) -> Self {
        Self::Action(Box::new(outcome))
    }
}

/// How a tool's handler may fail.
#[non_exhaustive]
pub enum Setback {
    Refused(Box<Reason>),
    /// The deed was done, and then the page or the browser was lost.
    After(Box<Deed>, Error),
    Error(Error),
}

impl Setback {
    pub fn code(&self) -> Code {
        match self {
            Self::Refused(reason) => match &**reason {
                Reason::Page(refusal) => refusal.code(),
                Reason::Policy(_) => Code::PermissionDenied,
            },
            Self::After(_, error) | Self::Error(error) => error.code,
        }
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Denial> for Setback {
    fn from(denial: Denial) -> Self {
        Self::Refused(Box::new(Reason::Policy(denial)))
    }
}

impl From<Refusal> for Setback {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(Reason::Page(refusal)))
    }
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => (*refusal).into(),
            Failure::Error(error) => error.into(),
        }
    }
}

/// Adds to a reply's metadata. A warning or a note joins those that are there.
pub(super) fn add_meta(meta: &mut Args, key: &str, value: Value) {
    match (meta.get_mut(key), value) {
        (Some(Value::String(earlier)), Value::String(text))
            if [WARNING, "_note"].contains(&key) =>
        {
            if !earlier.contains(&text) {
                earlier.extend([" ", &text]);
            }
        }
        (_, value) => drop(meta.insert(key.into(), value)),
    }
}

pub(super) const WARNING: &str = "_warning";

/// Nothing here is redacted, cut or marked yet. The pipeline does that.
pub struct Reply {
    pub body: Body,
    pub meta: Args,
    pub images: Vec<Block>,
}

pub enum Body {
    Data {
        value: Value,
        untrusted: bool,
    },
    Text {
        /// Our own words.
        lead: String,
        /// Page text that is shown whatever the offset.
        header: String,
        /// Page text that is cut to size.
        page: String,
        /// The line of `page` to start from if it is too long and no offset was asked for.
        start_line: usize,
    },
    /// A picture, or the outputs of other calls, which have been through the pipeline.
    Finished(Output),
}

impl Reply {
    fn new(body: Body) -> Self {
        Self { body, meta: Args::new(), images: Vec::new() }
    }

    /// Compact JSON.
    pub fn data(value: impl Serialize) -> Self {
        Self::new(Body::Data {
            value: serde_json::to_value(value).unwrap_or_default(),
            untrusted: false,
        })
    }

    /// Compact JSON, some of which a page chose.
    pub fn page_data(value: impl Serialize) -> Self {
        Self::new(Body::Data {
            value: serde_json::to_value(value).unwrap_or_default(),
            untrusted: true,
        })
    }

    pub fn text(lead: impl Into<String>) -> Self {
        Self::page_text(lead, "", "")
    }

    pub fn page_text(
        lead: impl Into<String>,
        header: impl Into<String>,
        page: impl Into<String>,
    ) -> Self {
        Self::new(Body::Text {
            lead: lead.into(),
            header: header.into(),
            page: page.into(),
            start_line: 0,
        })
    }

    pub fn finished(output: Output) -> Self {
        Self::new(Body::Finished(output))
    }

    #[must_use]
    pub fn meta(mut self, key: &str, value: impl Into<Value>) -> Self {
        add_meta(&mut self.meta, key, value.into());
        self
    }

    #[must_use]
    pub fn image(mut self, mime: &str, base64: String) -> Self {
        self.images.push(Block::Image { mime: mime.into(), base64 });
        self
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Text(String),
    /// Text that is JSON.
    Json(String),
    Image {
        mime: String,
        base64: String,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Output {
    pub error: Option<Error>,
    pub blocks: Vec<Block>,
    pub meta: Args,
}

impl Output {
    pub fn failed(tool: &str, error: Error) -> Self {
        Self {
            error: Some(error),
            blocks: Vec::new(),
            meta: Args::from_iter([("_tool".into(), tool.into())]),
        }
    }

    /// A warning or a note joins any that it has.
    pub fn add_meta(&mut self, key: &str, value: Value) {
        add_meta(&mut self.meta, key, value);
    }

    /// Adds to any warning that it has.
    pub fn warn(&mut self, warning: String) {
        add_meta(&mut self.meta, WARNING, warning.into());
    }

    /// What the reply was made from, if the call's arguments had [`DETAILS`](super::DETAILS).
    pub fn take_details(&mut self) -> Details {
        self.meta
            .shift_remove(super::DETAILS)
            .and_then(|details| serde_json::from_value(details).ok())
            .unwrap_or_default()
    }

    /// The first block that is not a picture, as a JSON value.
    pub fn value(&self) -> Value {
        let value = self.blocks.iter().find_map(|block| match block {
            Block::Text(text) => Some(text.as_str().into()),
            Block::Json(json) => serde_json::from_str(json).ok(),
            Block::Image { .. } => None,
        });
        value.unwrap_or_default()
    }
}

/// Takes the nulls out of an object, as a field with nothing to say costs the model tokens.
pub fn drop_nulls(object: &mut Value) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
}
