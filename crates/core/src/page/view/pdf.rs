//! The PDF that a tab or a frame shows.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::json;
use tabwright_reader::pdf::{PageText, Unreadable};
use tokio::time::Instant;

use crate::base::{Code, Error, Result};
use crate::cdp;
use crate::page::frames::too_large;
use crate::page::{Frame, Page, Row, TextForm};

const READ_BLOCK: &str = include_str!("../../../bundles/pdf-viewer.js");
const MAX_PDF_BYTES: usize = 64 << 20;
const VIEWER_TIMEOUT: Duration = Duration::from_secs(15);
const VIEWER_POLL: Duration = Duration::from_millis(50);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ViewerAnswer {
    Block { total: usize, base64: String },
    Loading,
    Locked,
    Damaged,
    Unavailable,
}

/// What a reply says in place of the text.
fn remark_on(why: Unreadable) -> Result<&'static str> {
    match why {
        Unreadable::Locked => Ok("this PDF is locked by a password, so its text cannot be read"),
        Unreadable::Damaged => Ok("this PDF is damaged or too complex, so its text cannot be read"),
        Unreadable::TooLong => Err(too_large()),
    }
}

fn too_big() -> Error {
    Error::new(Code::LimitExceeded, "the PDF is over the limit of 64 MiB")
        .hint("Read its pages with screenshot.")
}

fn as_text(pages: &[PageText]) -> String {
    let one = |(index, page): (usize, &PageText)| {
        let text = match page.text.trim() {
            "" if page.has_picture => {
                "(a scan or a picture, with no text; read it with screenshot)"
            }
            "" => "(no text)",
            text => text,
        };
        format!("[Page {} of {}]\n{text}\n", index + 1, pages.len())
    };
    pages.iter().enumerate().map(one).collect()
}

impl Frame {
    pub(crate) async fn shows_pdf(self: &Arc<Self>) -> Result<bool> {
        self.ask("isPdf", json!([])).await
    }

    /// The file, byte for byte.
    pub(crate) async fn pdf_bytes(self: &Arc<Self>) -> Result<Vec<u8>> {
        match self.viewer_bytes().await? {
            Ok(bytes) => Ok(bytes),
            Err(why) => Err(Error::new(Code::Unsupported, remark_on(why)?).hint(
                "Chrome cannot save a PDF that it cannot open. Download it from its link instead.",
            )),
        }
    }

    /// Each page's text under its number, or why there is none.
    pub(crate) async fn pdf_text(self: &Arc<Self>) -> Result<String> {
        if let Some(text) = self.pdf_text.get() {
            return Ok(text.clone());
        }
        let pages = match self.viewer_bytes().await? {
            Ok(bytes) => super::pdf_process::pages(bytes).await?,
            Err(why) => Err(why),
        };
        match pages {
            Ok(pages) => Ok(self.pdf_text.get_or_init(|| as_text(&pages)).clone()),
            Err(why) => Ok(format!("({})\n", remark_on(why)?)),
        }
    }

    /// A PDF that cannot be had is an error by itself, and only a remark in a page that holds it.
    pub(super) async fn pdf_in(self: &Arc<Self>, form: TextForm) -> Result<String> {
        let text = match self.pdf_text().await {
            Err(error) if self.parent.is_some() => format!("({error})\n"),
            text => text?,
        };
        Ok(match form {
            TextForm::Markup => {
                format!("<pre>{}</pre>", tabwright_reader::escape_html(&text))
            }
            _ => text,
        })
    }

    pub(super) async fn pdf_rows(self: &Arc<Self>) -> Vec<Row> {
        let line = |line: &str| Row { role: "text".into(), value: line.into(), ..Row::default() };
        match self.pdf_text().await {
            Ok(text) => text.lines().map(line).collect(),
            Err(error) => vec![Row::remark(0, error.message)],
        }
    }

    async fn viewer_bytes(self: &Arc<Self>) -> Result<Result<Vec<u8>, Unreadable>> {
        let deadline = Instant::now() + VIEWER_TIMEOUT;
        let (page, mut bytes, mut size) = (self.page()?, Vec::new(), 0);
        loop {
            let answer = tokio::select! {
                biased;
                () = page.changes.until(|| page.pdf_bytes_received(&self.id) > MAX_PDF_BYTES as u64) => return Err(too_big()),
                answer = self.guarded(self.ask_viewer(bytes.len(), size)) => answer?,
            };
            match answer {
                ViewerAnswer::Block { total, .. } if total > MAX_PDF_BYTES => return Err(too_big()),
                ViewerAnswer::Block { total, base64 } if !base64.is_empty() => {
                    BASE64_STANDARD.decode_vec(base64, &mut bytes).map_err(Error::internal)?;
                    size = total;
                    if bytes.len() >= size {
                        return Ok(Ok(bytes));
                    }
                }
                ViewerAnswer::Locked => return Ok(Err(Unreadable::Locked)),
                ViewerAnswer::Damaged => return Ok(Err(Unreadable::Damaged)),
                // The viewer announces nothing.
                ViewerAnswer::Loading if Instant::now() < deadline => {
                    tokio::time::sleep(VIEWER_POLL).await
                }
                _ => {
                    return Err(Error::new(
                        Code::Unsupported,
                        "Chrome's PDF viewer did not hand over the file",
                    )
                    .hint("It may still be loading. If not, read its pages with screenshot."));
                }
            }
        }
    }

    async fn ask_viewer(&self, offset: usize, total: usize) -> Result<ViewerAnswer> {
        let Some(viewer) = self.page()?.child_frames(&self.id).into_iter().next() else {
            return Ok(ViewerAnswer::Loading);
        };
        let read = cdp::runtime::Evaluate {
            expression: format!("{READ_BLOCK}({offset}, {total})"),
            await_promise: true,
            ..Default::default()
        };
        // The viewer's frame changes its process as it loads.
        let answer = viewer.cdp.send(read).await.ok().and_then(|answer| answer.result.value);
        let parsed = answer.and_then(|json| serde_json::from_str(json.as_str()?).ok());
        Ok(parsed.unwrap_or(ViewerAnswer::Loading))
    }
}

impl Page {
    pub(crate) fn child_frames(&self, id: &str) -> Vec<Arc<Frame>> {
        let mut frames = self.frames();
        frames.retain(|frame| frame.parent.as_deref() == Some(id));
        frames
    }

    /// The file is read by a frame inside the viewer, which is inside the frame that shows it.
    fn pdf_bytes_received(&self, showing: &str) -> u64 {
        let readers =
            self.child_frames(showing).into_iter().flat_map(|viewer| self.child_frames(&viewer.id));
        readers.map(|reader| self.state.lock().pdf_sizes.read_by(&reader.id)).max().unwrap_or(0)
    }

    /// The frames that show a PDF, and the frames inside them, which are Chrome's own.
    pub(super) async fn pdf_frames(&self) -> Result<(Vec<Arc<Frame>>, Vec<Arc<Frame>>)> {
        let (mut showing, mut viewers) = (Vec::new(), Vec::new());
        let mut waiting = vec![self.main_frame()?];
        while let Some(frame) = waiting.pop() {
            let children = self.child_frames(&frame.id);
            // A frame that shows a PDF holds its viewer, and nothing else.
            if let [viewer] = &children[..]
                && frame.unless_stuck(frame.shows_pdf()).await? == Some(true)
            {
                viewers.extend(self.child_frames(&viewer.id).into_iter().chain([viewer.clone()]));
                showing.push(frame);
            } else {
                waiting.extend(children);
            }
        }
        Ok((showing, viewers))
    }
}
