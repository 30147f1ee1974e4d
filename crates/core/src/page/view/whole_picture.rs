//! Readies a page for a picture of all of it, or of all of one element.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::json;

use crate::base::{LogFailure, Progress, Result};
use crate::page::settle::SentInput;
use crate::page::{Element, Frame, Page};

/// The page stays opened out until this is put back or dropped.
pub(crate) struct SpreadOut {
    frame: Option<Arc<Frame>>,
    /// What the picture still lacks.
    pub scrolling_regions: usize,
    pub late_pictures: usize,
}

impl Page {
    pub(crate) async fn spread_out(
        &self,
        subject: Option<&Element>,
        progress: &Progress,
    ) -> Result<SpreadOut> {
        let frame = subject.map_or_else(|| self.main_frame(), |it| Ok(it.frame.clone()))?;
        let (mark, args) = (self.mark(), json!([subject.map(Element::id)]));
        let mut spread =
            SpreadOut { frame: Some(frame.clone()), scrolling_regions: 0, late_pictures: 0 };
        let has_moved;
        (spread.scrolling_regions, has_moved) = frame.ask("spreadOut", args.clone()).await?;
        if has_moved {
            self.settle(mark, progress, SentInput::Text).await?;
        }
        spread.late_pictures = frame.ask("loadPictures", args).await?;
        Ok(spread)
    }
}

async fn put_back(frame: Arc<Frame>) {
    frame.ask::<IgnoredAny>("putBack", json!([])).await.or_log("put a page back after a picture");
}

impl SpreadOut {
    pub async fn put_back(mut self) {
        if let Some(frame) = self.frame.take() {
            put_back(frame).await;
        }
    }
}

impl Drop for SpreadOut {
    fn drop(&mut self) {
        if let Some(frame) = self.frame.take() {
            tokio::spawn(put_back(frame));
        }
    }
}
