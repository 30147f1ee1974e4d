//! Pictures and prints of a page.

use base64::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::base::{Error, Result};
use crate::cdp;
use crate::page::{DocumentRect, Page};

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct PageLayout {
    pub viewport: DocumentRect,
    #[serde(rename = "page")]
    pub document: DocumentRect,
    /// Device pixels to a CSS pixel.
    pub dpr: f64,
}

/// What to take a picture of.
#[derive(Clone, Copy)]
pub(crate) struct Shot {
    pub area: DocumentRect,
    pub viewport: DocumentRect,
    /// Pixels of the picture to a device pixel.
    pub scale: f64,
    /// `png` or `jpeg`.
    pub format: &'static str,
}

#[derive(Clone, Copy)]
pub(crate) struct PrintedSheet {
    pub width_inches: f64,
    pub height_inches: f64,
    pub is_landscape: bool,
}

impl Page {
    pub(crate) async fn layout(&self) -> Result<PageLayout> {
        self.reading(|main| async move { main.ask("layout", json!([])).await }).await
    }

    /// Asks for the picture at once. The result is base64.
    pub(crate) fn request_picture(
        &self,
        Shot { area, viewport, scale, format }: Shot,
    ) -> impl Future<Output = Result<String>> {
        // Without a clip, Chrome need not lay the page out again.
        let clip = (area != viewport || scale < 1.0).then_some(cdp::page::Clip {
            x: area.x,
            y: area.y,
            width: area.width.max(1.0),
            height: area.height.max(1.0),
            scale,
        });
        let sent = self.cdp.send(cdp::page::CaptureScreenshot {
            format,
            clip,
            capture_beyond_viewport: !viewport.contains(area),
        });
        async { Ok(self.guarded(sent).await?.data) }
    }

    /// A PDF, with nothing covered.
    pub(crate) async fn print(&self, sheet: PrintedSheet) -> Result<Vec<u8>> {
        let print = cdp::page::PrintToPdf {
            landscape: sheet.is_landscape,
            print_background: true,
            paper_width: sheet.width_inches,
            paper_height: sheet.height_inches,
        };
        BASE64_STANDARD
            .decode(self.guarded(self.cdp.send(print)).await?.data)
            .map_err(Error::internal)
    }
}
