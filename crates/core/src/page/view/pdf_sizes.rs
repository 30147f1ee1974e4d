//! How much of each PDF has reached Chrome's viewer. The viewer itself tells the size only once it has worked
//! through the whole file, which takes many seconds for a huge one.

use std::collections::HashMap;

use crate::page::settle::event::{ActivityEvent, RequestKind};

/// The viewer reads the file from its own origin, under a random name.
const VIEWER_ORIGIN: &str = "chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/";

/// By request: the frame that reads the file, and the bytes so far.
#[derive(Default)]
pub(crate) struct PdfSizes(HashMap<String, (String, u64)>);

impl PdfSizes {
    pub fn apply(&mut self, event: &ActivityEvent) {
        match event {
            ActivityEvent::RequestSent(sent)
                if sent.kind == RequestKind::Other
                    && sent
                        .url
                        .strip_prefix(VIEWER_ORIGIN)
                        .is_some_and(|name| !name.contains('.')) =>
            {
                self.0.insert(sent.id.clone(), (sent.frame_id.clone(), 0));
            }
            ActivityEvent::DataCame { id, bytes } => {
                self.0.get_mut(id).into_iter().for_each(|(_, size)| *size += bytes)
            }
            ActivityEvent::Committed(commit) => self
                .0
                .retain(|_, (frame, _)| !commit.is_main && !commit.replaced_frames.contains(frame)),
            ActivityEvent::FramesRemoved(gone) => {
                self.0.retain(|_, (frame, _)| !gone.contains(frame))
            }
            _ => {}
        }
    }

    pub fn read_by(&self, frame_id: &str) -> u64 {
        self.0
            .values()
            .filter(|(frame, _)| frame == frame_id)
            .map(|(_, size)| *size)
            .max()
            .unwrap_or(0)
    }
}
