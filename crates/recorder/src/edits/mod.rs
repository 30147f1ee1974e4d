//! Changes to a video that are made after the take. The recording itself never changes.

mod film;
mod moments;

use std::path::{Path, PathBuf};

pub use film::{Film, Region, Voice};
pub use moments::{locate, time_in};
use serde::Deserialize;
use serde_json::Value;
use tabwright_core::text::decode_file;
use tabwright_pixels::Rect;

use crate::error::At;
use crate::{Error, Result};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// An edits file. Its `Value`s are times and stretches of time, which [`moments`] reads.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of edits")]
pub struct Edits {
    trim: Trim,
    cut: Vec<Value>,
    cut_waits: bool,
    speed: Vec<Speed>,
    hold: Vec<Hold>,
    captions: Vec<Caption>,
    narrate: bool,
    zoom: Vec<Zoom>,
    blur: Vec<Place>,
    spotlight: Vec<Place>,
    pub title: Option<Card>,
    pub end: Option<Card>,
    pub logo: Option<Logo>,
    /// All that the title bar shows.
    address: Option<String>,
    /// What stands in it for the site, before each path.
    origin: Option<String>,
    steps: Vec<Rewording>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `from` or `to`")]
struct Trim {
    from: Option<Value>,
    to: Option<Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `during` and `times`")]
struct Speed {
    during: Value,
    times: f64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `at` and `seconds`")]
struct Hold {
    at: Value,
    seconds: f64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `at`, and `text` or `drop`")]
struct Caption {
    at: Value,
    text: Option<String>,
    note: Option<String>,
    #[serde(default)]
    drop: bool,
    /// What is spoken, if not the text.
    say: Option<String>,
    audio: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `during`, and `level`, `element` or `rect`"
)]
struct Zoom {
    during: Value,
    level: Option<f64>,
    element: Option<Value>,
    rect: Option<Rect>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `element`, or with `rect` and `at`")]
struct Place {
    /// The step that acted on it.
    element: Option<Value>,
    rect: Option<Rect>,
    /// When `rect` holds it.
    at: Option<Value>,
    during: Option<Value>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `text`")]
pub struct Card {
    pub text: String,
    pub note: Option<String>,
    seconds: Option<f64>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `file`")]
pub struct Logo {
    pub file: PathBuf,
    #[serde(default)]
    pub corner: Corner,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Corner {
    TopLeft,
    TopRight,
    BottomLeft,
    #[default]
    BottomRight,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `at` and `text`")]
struct Rewording {
    at: Value,
    text: String,
}

/// An error that names the edit, as in `cut[2]`.
pub fn wrong(edit: &str, why: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the edit `{edit}` is wrong: {why}"))
}

impl Edits {
    pub fn from_json(json: Value) -> Result<Self> {
        if !json.is_object() {
            return Err(Error::Invalid(
                r#"edits must be a JSON object, such as {"cut": ["step 2"]}"#.into(),
            ));
        }
        serde_path_to_error::deserialize(json)
            .map_err(|error| wrong(&error.path().to_string(), error.inner()))
    }

    /// The files that it names are taken to be beside it.
    pub fn read(path: &Path) -> Result<Self> {
        let invalid = |why: String| Error::Invalid(format!("{}: {why}", path.display()));
        if std::fs::metadata(path).at(path)?.len() > MAX_FILE_BYTES {
            return Err(invalid("an edits file may have at most 1 MiB".into()));
        }
        let text = decode_file(&std::fs::read(path).at(path)?)
            .ok_or_else(|| invalid("it is not UTF-8; save it so".into()))?;
        let json = serde_json::from_str(&text)
            .map_err(|error| invalid(format!("it is not JSON: {error}")))?;
        let mut edits = Self::from_json(json)?;
        for file in edits.files() {
            *file = path.parent().unwrap_or(path).join(&file);
        }
        Ok(edits)
    }

    pub fn files(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let sounds = self.captions.iter_mut().filter_map(|caption| caption.audio.as_mut());
        sounds.chain(self.logo.as_mut().map(|logo| &mut logo.file))
    }
}
