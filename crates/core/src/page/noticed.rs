//! What a person would have noticed after an action, apart from how the page now looks.

use std::sync::Arc;

use futures::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::input::LateChange;
use super::locate::element::Described;
use super::settle::activity::Mark;
use super::{Frame, Page, Prompt, Target};
use crate::base::LogFailure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InvalidField<F = Target> {
    pub field: F,
    /// Empty if the page gives none.
    pub message: String,
}

/// Where a dragged item is among its peers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Landing {
    /// The name or the heading of its list, if that has one.
    pub container: String,
    /// Counts from 1.
    pub position: usize,
    pub count: usize,
    pub has_moved: bool,
}

/// What led to a new document. After a form, more of it counts as a message.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CameBy {
    Link,
    Form,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Noticed<F = Target> {
    pub alerts: Vec<String>,
    pub passed_messages: Vec<String>,
    /// By Chrome's own validation.
    pub rejected_fields: Vec<InvalidField<F>>,
    pub invalid_fields: Vec<InvalidField<F>>,
    pub late_change: Option<LateChange>,
    pub landing: Option<Landing>,
    pub has_changed_formatting: bool,
    pub is_on_canvas: bool,
    prompts: Vec<Prompt>,
}

impl Page {
    /// Ends the action in each frame that has an engine, and gives what each has noticed.
    pub(crate) async fn noticed(&self, since: Mark, came_by: Option<CameBy>) -> Vec<Noticed> {
        let ask = |frame: Arc<Frame>| async move {
            let args = json!([since.age_ms(), came_by.filter(|_| frame.parent.is_none())]);
            let answer = frame.unless_stuck(frame.ask::<Noticed<Described>>("noticed", args)).await;
            let noticed = answer.or_log("ask what a page has shown")??;
            let placed = |fields: Vec<InvalidField<Described>>| {
                let place = |InvalidField::<Described> { field, message }| InvalidField {
                    field: field.within(&frame).target(),
                    message,
                };
                fields.into_iter().map(place).collect()
            };
            for prompt in noticed.prompts {
                self.report_prompt(prompt, self.settings.is_unattended);
            }
            Some(Noticed {
                alerts: noticed.alerts,
                passed_messages: noticed.passed_messages,
                rejected_fields: placed(noticed.rejected_fields),
                invalid_fields: placed(noticed.invalid_fields),
                late_change: noticed.late_change,
                landing: noticed.landing,
                has_changed_formatting: noticed.has_changed_formatting,
                is_on_canvas: noticed.is_on_canvas,
                prompts: Vec::new(),
            })
        };
        let frames = self.frames().into_iter().filter(|frame| frame.has_engine());
        join_all(frames.map(ask).collect::<Vec<_>>()).await.into_iter().flatten().collect()
    }
}
