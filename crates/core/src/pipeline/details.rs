//! The data that a reply was made from, for a program that would otherwise have to read the reply's words.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Call, Denial};
use crate::base::text;
use crate::page::{Refusal, Row, Target};
use crate::tab::ActionOutcome;

/// A call with this argument set to true gets [`Details`] in its metadata, under the same key.
/// It is in no tool's schema.
pub const DETAILS: &str = "_details";

/// All of it is redacted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Details {
    pub outcome: Option<ActionOutcome>,
    /// Why the call was refused.
    pub reason: Option<Reason>,
    /// The tab that a snapshot is of.
    pub heading: Option<ViewHeading>,
    /// The page's own text in the reply, as it was cut, without the lines above it.
    pub page_text: String,
    /// The elements in `page_text` that have refs.
    pub elements: Vec<Target>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ViewHeading {
    pub title: String,
    pub url: String,
    pub tab: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    Page(Refusal),
    Policy(Denial),
}

/// What is kept of an answer once it has been worded.
#[derive(Default)]
pub(super) struct ReplyData {
    pub details: Details,
    /// The rows of a snapshot or a search, one for each line of the reply's page text.
    pub rows: Vec<Row>,
}

impl ReplyData {
    /// The details, with the elements of those lines.
    pub fn for_lines(&self, lines: Range<usize>) -> Details {
        let rows = self.rows.iter().take(lines.end).skip(lines.start);
        let element = |row: &Row| {
            Some(Target {
                role: row.role.clone(),
                name: row.name.clone(),
                reference: row.reference?,
                locator: None,
            })
        };
        Details { elements: rows.filter_map(element).collect(), ..self.details.clone() }
    }
}

impl Details {
    /// The words were made from data that was redacted already. This is for a secret that was sealed since then,
    /// and for text that imitates our markers.
    pub(super) fn redacted(mut self, call: &Call) -> Self {
        use super::redact::PageText;
        self.rewrite(&|text| *text = text::defang(&call.redact(text)).into_owned());
        self
    }
}
