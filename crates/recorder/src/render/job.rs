//! One render: a recording and its edits, made into a video, a still or a guide.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tabwright_pixels::Picture;

use super::cards::Logo;
use super::compositor::Compositor;
use super::narration::Narration;
use super::pages::Pages;
use super::video::Video;
use super::{Ffmpeg, Progress, guide};
use crate::edits::{Edits, Film, locate, time_in};
use crate::error::At;
use crate::format::{Recording, Status, Step};
use crate::options::Options;
use crate::plan::Storyboard;
use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub enum Product {
    Video,
    /// A video with fewer frames.
    Draft,
    /// At a step or a marker, or at so many seconds of the edited video.
    Still(String),
    Guide,
}

pub struct Job {
    pub folder: PathBuf,
    pub path: PathBuf,
    pub product: Product,
    pub options: Options,
    pub edits: Edits,
    pub speech_command: Vec<String>,
    /// The `PATH` in which ffmpeg and the speech command are.
    pub search_path: Option<OsString>,
}

pub struct Made {
    pub path: PathBuf,
    /// What the tool replies.
    pub fields: Value,
    /// A JPEG that shows it, to someone who cannot watch.
    pub preview: Option<PathBuf>,
    pub warnings: Vec<String>,
}

/// A recording as it would play with no edits.
pub struct Take {
    pub board: Storyboard,
    pub name: Option<String>,
    pub warnings: Vec<String>,
}

impl Take {
    pub fn read(folder: &Path, options: &Options) -> Result<Self> {
        options.validate()?;
        let Recording { summary, entries, warnings } = Recording::read(folder)?;
        if summary.status == Status::Recording {
            return Err(Error::Running(summary.header.recording_id));
        }
        let board =
            Storyboard::new(&entries, Step::all(folder, &entries)?, summary.duration_ms, options);
        let board = board.ok_or_else(|| {
            Error::damaged(folder, "this recording has no frames, so there is nothing to render")
        })?;
        Ok(Self { board, name: summary.header.name, warnings })
    }
}

impl Job {
    /// One that fails or is cancelled leaves earlier files as they were.
    pub fn run(&self, progress: Progress) -> Result<Made> {
        let Self { folder, edits, options, product, .. } = self;
        let path = std::path::absolute(&self.path).at(&self.path)?;
        let Take { board, name, mut warnings } = Take::read(folder, options)?;
        let mut film = Film::new(&board, edits, options)?;
        let logo =
            edits.logo.as_ref().map(|logo| Logo::load(logo, board.timeline.size)).transpose()?;
        let is_video = matches!(product, Product::Video | Product::Draft);
        let ffmpeg = is_video.then(|| Ffmpeg::find(self.search_path.as_deref())).transpose()?;

        let goes_on = &mut || progress(0, 1).is_continue();
        let narration =
            if *product == Product::Guide { None } else { Narration::of(&film, self, goes_on)? };
        film.finish(narration.as_ref().map_or(&[], |narration| &narration.seconds), edits, options);
        let still = if let Product::Still(at) = product {
            Some(time_of_still(at, &board, &film)?)
        } else {
            None
        };
        let pages = Pages::new(folder, &film, goes_on)?;
        if *product == Product::Guide {
            let mut made = guide::write(&film, pages, edits, name.as_deref(), &path, goes_on)?;
            made.warnings.extend(warnings);
            return Ok(made);
        }

        let mut compositor = Compositor::new(&film, pages, logo, options);
        let Some(ffmpeg) = ffmpeg else {
            let (time, mut frame) = (still.unwrap_or_default(), Picture::default());
            let state = compositor.state(time)?;
            compositor.draw(&state, &mut frame)?;
            super::save(&path, &super::jpeg_of(&frame, &path)?)?;
            warnings.extend(compositor.warnings());
            let millis = |seconds: f64| (seconds * 1000.0).round() as u64;
            let fields = json!({ "still_path": path.to_string_lossy(), "at_ms": millis(time), "duration_ms": millis(film.board.timeline.seconds) });
            return Ok(Made { preview: Some(path.clone()), path, fields, warnings });
        };
        let fps = if *product == Product::Draft { 10 } else { options.frame_rate() };
        let video = Video {
            film: &film,
            narration: narration.as_ref(),
            title: edits.title.as_ref().map(|card| &*card.text).or(name.as_deref()),
            options,
            fps,
        };
        let rendered = video.write(compositor, &path, &ffmpeg, progress)?;
        let fields = serde_json::to_value(&rendered).unwrap_or_default();
        warnings.extend(rendered.warnings);
        Ok(Made { path, fields, preview: Some(rendered.contact_sheet_path), warnings })
    }
}

fn time_of_still(at: &str, unedited: &Storyboard, film: &Film) -> Result<f64> {
    let wrong = |why: String| Error::Invalid(format!("`still` is wrong: {why}"));
    let length = film.board.timeline.seconds;
    let time = match time_in(at, length) {
        Some(time) => time.map_err(wrong)?,
        None => {
            let moment = locate(unedited, &at.into()).map_err(wrong)?;
            film.time_of(moment.shown).ok_or_else(|| wrong(format!("{at} is cut out")))?
        }
    };
    Ok(time.min(length - 0.01).max(0.0))
}
