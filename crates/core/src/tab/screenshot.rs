//! Pictures of a tab, whether or not it is in front.

use std::sync::Arc;

use super::Tab;
use super::screencast::TINY_EDGE;
use crate::base::Result;
use crate::page::view::picture;
use crate::page::{HiddenText, Page, Shot};

/// Gives the screencast the viewport's shape again, however a capture ends.
struct ReshapedScreencast<'a>(&'a Tab, &'a Page);

impl Drop for ReshapedScreencast<'_> {
    fn drop(&mut self) {
        self.0.restart_screencast(&self.1.cdp);
    }
}

impl Tab {
    /// The picture as base64, and how many pieces of hidden text are covered in it.
    pub(crate) async fn capture(
        self: &Arc<Self>,
        shot: Shot,
        hidden: &dyn HiddenText,
    ) -> Result<(String, usize)> {
        let page = self.page().await?;
        picture::covered(&page, hidden, shot, |format| {
            self.capture_uncovered(&page, Shot { format, ..shot })
        })
        .await
    }

    /// Chrome answers once the picture's frame is presented, and in a background tab that happens only if the
    /// screencast copies the frame. An old screencast may never copy it: a thin picture scales to no pixels in it,
    /// and after one failed copy it stops making up for the frames that it skips. So each picture gets a new one.
    async fn capture_uncovered(&self, page: &Page, shot: Shot) -> Result<String> {
        // The viewers' screencast follows the tab's shape by itself.
        if self.has_viewers() {
            self.restart_screencast(&page.cdp);
            return page.request_picture(shot).await;
        }
        // The request goes first, as it gives the tab the shape in which a screencast starts.
        let picture = page.request_picture(shot);
        let aspect =
            shot.area.width.max(shot.area.height) / shot.area.width.min(shot.area.height).max(1.0);
        // The shorter side gets two pixels.
        self.restart_screencast_within(&page.cdp, TINY_EDGE.max((2.0 * aspect).ceil() as u32));
        let _reshaped = ReshapedScreencast(self, page);
        picture.await
    }
}
