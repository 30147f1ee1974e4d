//! Dropping files on an element, as from a file manager.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::pointer::Purpose;
use super::remote_upload::LoadedFiles;
use super::{Attempt, or_retry};
use crate::base::Result;
use crate::cdp::dom::NodeHandle;
use crate::page::{Actor, Element};

/// Chrome acknowledges a drag's event before the page has seen it, and a zone may first have to appear.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(600);
const COPY_OPERATION: u8 = 1;

impl Actor<'_> {
    /// False if the page does not accept the files there. Nothing is then dropped, as Chrome would open the file.
    pub(super) async fn try_drop(
        self,
        zone: &Element,
        paths: &[PathBuf],
        loaded: Option<&LoadedFiles>,
        attempt: usize,
    ) -> Result<Attempt<bool>> {
        let (frame, aim) = (&zone.frame, or_retry!(self.aim(zone, Purpose::Drag, attempt).await?));
        if let Some(loaded) = loaded {
            let node = NodeHandle::ObjectId(frame.object_of(zone.id()).await?);
            let give = frame.guarded(Box::pin(loaded.send(frame, node))).await?;
            let given = Self::delivered(self.page.guarded(frame.cdp.send(give)).await)?;
            return Ok(Ok(given.is_none_or(|given| given.result.value == Some(true.into()))));
        }
        let data = json!({ "items": [], "files": paths, "dragOperationsMask": COPY_OPERATION });
        let has_taken = async |event: &str, repeated: Option<&'static str>| -> Result<bool> {
            let deadline = Instant::now() + ANSWER_TIMEOUT;
            loop {
                if let Some(kind) = repeated {
                    self.drag_event(kind, aim.point, &data).await?;
                }
                let seen = self.afterwards(async {
                    frame.await_quiet_dom(50).await?;
                    frame.witness(false).await
                });
                let is_taken = seen.await?.is_none_or(|seen| seen.was_cancelled(event));
                if is_taken || Instant::now() > deadline {
                    return Ok(is_taken);
                }
            }
        };
        self.drag_event("dragEnter", aim.point, &data).await?;
        if !has_taken("dragover", Some("dragOver")).await? {
            self.drag_event("dragCancel", aim.point, &data).await?;
            return Ok(Ok(false));
        }
        if Self::delivered(self.drag_event("drop", aim.point, &data).await)?.is_some() {
            has_taken("drop", None).await?;
        }
        Ok(Ok(true))
    }
}
