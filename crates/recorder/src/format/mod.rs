//! A recording on disk: a folder with `recording.json`, an append-only `events.jsonl` and a JPEG for each frame.
//!
//! A frame's file is complete before its line is written, so whatever the log names can be rendered after a crash.

mod library;
mod reader;
mod steps;
mod writer;

use std::path::{Path, PathBuf};

pub use library::Library;
pub use reader::{Recording, Status, Summary};
use serde::{Deserialize, Serialize};
pub(crate) use steps::{Kind, Step};
use tabwright_pixels::Rect;
pub use writer::Writer;
pub(crate) use writer::replace;

pub const VERSION: u32 = 1;
const HEADER: &str = "recording.json";
const LOG: &str = "events.jsonl";
const STEPS: &str = "steps.jsonl";
const FRAMES: &str = "frames";

pub fn frame_path(folder: &Path, n: u32) -> PathBuf {
    folder.join(FRAMES).join(format!("{n:06}.jpg"))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub recording_id: String,
    pub profile: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    pub started_at: jiff::Timestamp,
}

impl Header {
    /// The header of a recording that starts now.
    pub fn new(profile: &str) -> Self {
        Self {
            version: VERSION,
            recording_id: format!("rec_{:012x}", fastrand::u64(..1 << 48)),
            profile: profile.into(),
            name: None,
            flow: None,
            tags: Vec::new(),
            started_at: jiff::Timestamp::now(),
        }
    }
}

/// One line of the log. Lines are in the order of arrival, which is not always that of `ts_ms`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Since the start of the recording.
    pub ts_ms: u64,
    #[serde(flatten)]
    pub event: Event,
}

/// Places are in CSS pixels of the viewport. Input is stamped just before the page got it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Frame(Frame),
    Click {
        at: [f64; 2],
        target: Option<Rect>,
    },
    Hover {
        at: [f64; 2],
        target: Option<Rect>,
    },
    /// The text itself is never stored.
    Type {
        target: Rect,
        chars: u32,
        took_ms: u64,
    },
    Key,
    Scroll {
        dy: f64,
    },
    /// Also a change of tab.
    Navigate {
        url: String,
        same_document: bool,
    },
    Marker {
        label: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    /// A secret was sealed, and is being covered in frames `first..=last`. Until `masked` follows they are not shown.
    Masking {
        first: u32,
        last: u32,
    },
    Masked,
    /// Keeps the length of a recording that is cut off while the page is still.
    Alive,
    Stop {
        reason: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub n: u32,
    pub viewport: [u32; 2],
    /// With `crc`, this tells a blinking caret from a new page without decoding either.
    pub bytes: u32,
    pub crc: u32,
}

#[cfg(test)]
mod tests;
