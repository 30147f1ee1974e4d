//! What a tool returns, and what the caller gets once it has been through the pipeline.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Args;
use crate::Error;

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
        self.meta.insert(key.into(), value.into());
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
