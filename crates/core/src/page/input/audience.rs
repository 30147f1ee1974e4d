//! Lets a recording see the states between the inputs of one action. Nothing here runs unless the tab is filmed.

use std::time::SystemTime;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use crate::base::Result;
use crate::page::{Actor, Element, FramePosition, Input};

/// Whoever films a call.
#[async_trait]
pub(crate) trait Audience: Sync {
    fn is_filming(&self) -> bool;

    /// Returns once the page has been seen as it is now. `choices` are those of a `<select>` that is about to be set.
    async fn before_input(&self, choices: &[String]);
}

impl Actor<'_> {
    pub(super) fn is_filmed(self) -> bool {
        self.audience.is_some_and(Audience::is_filming)
    }

    pub(crate) async fn wait_for_audience(self, choices: &[String]) {
        if let Some(audience) = self.audience.filter(|audience| audience.is_filming()) {
            audience.before_input(choices).await;
        }
    }

    /// Reports the scroll that brought an element into view.
    pub(super) async fn report_approach(self, started: SystemTime, scrolled_by: f64) {
        if scrolled_by != 0.0 {
            self.report(started, &Input::Scroll { dx: 0.0, dy: scrolled_by });
            self.wait_for_audience(&[]).await;
        }
    }

    /// Brings a field into view ahead of the input that would do so, so that a video has the two apart.
    pub(super) async fn show_field_to_audience(self, control: &Element) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Approached {
            scrolled_by: f64,
            choices: Vec<String>,
        }
        if self.is_filmed() {
            let started = SystemTime::now();
            let Approached { scrolled_by, choices } =
                control.ask("approachField", json!([])).await?;
            self.report_approach(started, scrolled_by).await;
            if !choices.is_empty() {
                self.wait_for_audience(&choices).await;
            }
        }
        Ok(())
    }

    /// Where a field is drawn now, which may have grown with its text. `None` unless it is filmed and still there.
    pub(super) async fn filmed_corners(self, control: &Element) -> Option<Vec<FramePosition>> {
        if !self.is_filmed() {
            return None;
        }
        self.afterwards(control.ask("fieldCorners", json!([]))).await.ok()??
    }
}
