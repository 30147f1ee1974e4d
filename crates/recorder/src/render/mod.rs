//! Makes a video, a still or a guide of a recording.

mod cards;
mod compositor;
mod ffmpeg;
mod guide;
mod job;
mod narration;
mod overlays;
mod pages;
mod panels;
mod scene;
mod sheet;
mod subtitles;
mod text;
mod tracking;
mod video;

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use compositor::Compositor;
pub(crate) use ffmpeg::Plain;
pub use ffmpeg::{Ffmpeg, X264};
use job::Take;
pub(crate) use job::{Job, Product};
use pages::Pages;
use serde::Serialize;
use tabwright_pixels::Picture;
use video::Video;

use crate::edits::{Edits, Film};
use crate::error::At;
use crate::options::{Format, Options};
use crate::{Error, Result};

#[derive(Debug, Clone, Serialize)]
pub struct Rendered {
    pub video_path: PathBuf,
    pub srt_path: PathBuf,
    pub contact_sheet_path: PathBuf,
    pub duration_ms: u64,
    pub width: usize,
    pub height: usize,
    pub bytes: u64,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Is told how many frames are done, of how many, and may cancel the render.
pub type Progress<'a> = &'a mut dyn FnMut(u64, u64) -> ControlFlow<()>;

/// Where a video goes unless a path is given.
pub fn default_path(folder: &Path, format: Format) -> PathBuf {
    folder.join("video").with_extension(format.extension())
}

/// The subtitles and the contact sheet that go with a video.
pub fn companions(video: &Path) -> [PathBuf; 2] {
    ["srt", "sheet.jpg"].map(|extension| video.with_extension(extension))
}

/// Renders the recording in `folder` to `video`. A render that fails or is cancelled leaves earlier files as they were.
pub fn render(
    folder: &Path,
    video: &Path,
    options: &Options,
    ffmpeg: &Ffmpeg,
    progress: Progress,
) -> Result<Rendered> {
    let Take { board, name, mut warnings } = Take::read(folder, options)?;
    let film = Film::new(&board, &Edits::default(), options)?;
    let compositor =
        Compositor::new(&film, Pages::new(folder, &film, &mut || true)?, None, options);
    let unedited = Video {
        film: &film,
        narration: None,
        title: name.as_deref(),
        options,
        fps: options.frame_rate(),
    };
    let rendered =
        unedited.write(compositor, &std::path::absolute(video).at(video)?, ffmpeg, progress)?;
    warnings.extend(rendered.warnings);
    Ok(Rendered { warnings, ..rendered })
}

/// Where the subtitles go if the user has their own.
fn spare_srt_path(video: &Path) -> PathBuf {
    video.with_extension("tabwright.srt")
}

impl Product {
    /// Where it goes unless a path is given.
    pub(crate) fn default_path(&self, folder: &Path, format: Format) -> PathBuf {
        match self {
            Self::Video => default_path(folder, format),
            Self::Draft => folder.join("draft").with_extension(format.extension()),
            Self::Still(_) => folder.join("still.jpg"),
            Self::Guide => folder.join("guide.md"),
        }
    }

    /// What else may be written when it is written to `path`.
    pub(crate) fn companions(&self, path: &Path) -> Vec<PathBuf> {
        match self {
            Self::Video | Self::Draft => {
                companions(path).into_iter().chain([spare_srt_path(path)]).collect()
            }
            Self::Still(_) => Vec::new(),
            Self::Guide => vec![guide::pictures_folder(path)],
        }
    }
}

/// Deletes all that renders have put in a recording's folder when given no path.
pub(crate) fn remove_renders(folder: &Path) {
    for product in [Product::Video, Product::Draft, Product::Still(String::new()), Product::Guide] {
        for made in Format::ALL.map(|format| product.default_path(folder, format)) {
            for path in product.companions(&made).iter().chain([&made]) {
                let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
            }
        }
    }
}

fn jpeg_of(picture: &Picture, path: &Path) -> Result<Vec<u8>> {
    picture.to_bitmap().to_jpeg().map_err(|error| Error::damaged(path, error))
}

/// Writes a file whole or not at all, with any folders that it needs. It is for others to read, as a video is.
fn save(path: &Path, contents: &[u8]) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).at(parent)?;
    let scratch = tempfile::Builder::new().prefix(".render-").tempdir_in(parent).at(parent)?;
    let draft = scratch.path().join("draft");
    fs::write(&draft, contents).and_then(|()| fs::rename(&draft, path)).at(path)
}
