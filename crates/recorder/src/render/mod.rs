//! Draws a recording's plan and encodes it, in one pass.

mod compositor;
mod ffmpeg;
mod overlays;
mod pages;
mod scene;
mod sheet;
mod subtitles;
mod text;

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use compositor::Compositor;
pub(crate) use ffmpeg::Plain;
pub use ffmpeg::{Ffmpeg, X264};
use serde::Serialize;
use sheet::Sheet;
use tabwright_pixels::Picture;

use crate::error::At;
use crate::format::{Recording, Status};
use crate::options::{Format, Options};
use crate::plan::{self, Timeline};
use crate::{Error, Result};

/// How many frames may be drawn ahead of the encoder.
const AHEAD: usize = 3;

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
    options.validate()?;
    let Recording { summary, entries, mut warnings } = Recording::read(folder)?;
    if summary.status == Status::Recording {
        return Err(Error::Running(summary.header.recording_id));
    }
    let timeline = Timeline::new(&entries, summary.duration_ms, options).ok_or_else(|| {
        Error::damaged(folder, "this recording has no frames, so there is nothing to render")
    })?;
    drop(entries);
    let cues = plan::cues(&timeline);
    let fps = options.frame_rate();
    let count = ((timeline.seconds * f64::from(fps)).round() as u64).max(2);
    let seconds = |frame: u64| frame as f64 / f64::from(fps);

    let video = std::path::absolute(video).at(video)?;
    let parent = video.parent().unwrap_or(&video);
    fs::create_dir_all(parent).at(parent)?;
    let scratch = tempfile::Builder::new().prefix(".render-").tempdir_in(parent).at(parent)?;
    let [draft, extra, draft_srt, draft_sheet] =
        ["video", "extra", "srt", "sheet"].map(|name| scratch.path().join(name));

    let mut compositor = Compositor::new(folder, &timeline, &cues, options);
    let mut sheet = Sheet::new(&timeline, fps.into(), count);
    if options.format == Format::Gif {
        let mut frame = Picture::default();
        for (index, number) in sheet.frames.clone().into_iter().enumerate() {
            let state = compositor.state(seconds(number))?;
            compositor.draw(state, &mut frame)?;
            sheet.add(index, &frame, seconds(number), &mut compositor.text);
        }
        ffmpeg.palette(&sheet.picture, &extra)?;
    } else {
        fs::write(
            &extra,
            subtitles::chapters(&cues, summary.header.name.as_deref(), seconds(count)),
        )
        .at(&extra)?;
    }

    let (mut encoder, frames) =
        ffmpeg.encode(options.format, timeline.size, fps, &extra, &draft)?;
    let sent = std::thread::scope(|scope| {
        let sent = feed(scope, frames, &mut compositor, &mut sheet, count, options, progress);
        if sent.is_err() {
            encoder.kill();
        }
        sent
    })?;
    encoder.finish()?;

    let (found, last) = ffmpeg.measure(&draft)?;
    if found != sent || (last - seconds(count - 1)).abs() > 0.05 {
        let wanted = seconds(count - 1);
        return Err(Error::Ffmpeg(format!(
            "its file has {found} frames up to {last:.2} s, not {sent} up to {wanted:.2} s"
        )));
    }
    fs::write(&draft_srt, subtitles::srt(&cues)).at(&draft_srt)?;
    let jpeg =
        sheet.picture.to_bitmap().to_jpeg().map_err(|error| Error::damaged(&draft_sheet, error))?;
    fs::write(&draft_sheet, jpeg).at(&draft_sheet)?;

    let bytes = fs::metadata(&draft).at(&draft)?.len();
    let [srt_path, contact_sheet_path] = companions(&video);
    for (draft, path) in
        [(&draft, &video), (&draft_srt, &srt_path), (&draft_sheet, &contact_sheet_path)]
    {
        fs::rename(draft, path).at(path)?;
    }
    warnings.extend(compositor.warnings());
    let ([width, height], duration_ms) = (timeline.size, count * 1000 / u64::from(fps));
    Ok(Rendered {
        video_path: video,
        srt_path,
        contact_sheet_path,
        duration_ms,
        width,
        height,
        bytes,
        warnings,
    })
}

/// Draws the frames that differ while a second thread pipes them to ffmpeg. Returns how many that was.
fn feed<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    mut frames: ffmpeg::Frames,
    compositor: &mut Compositor,
    sheet: &mut Sheet,
    count: u64,
    options: &Options,
    progress: Progress,
) -> Result<u64> {
    let (send, drawn) = mpsc::channel::<(u64, Picture)>();
    let (recycle, spare) = mpsc::channel();
    for _ in 0..AHEAD {
        let _ = recycle.send(Picture::default());
    }
    scope.spawn(move || {
        for (number, frame) in drawn {
            if frames.write(number, &frame).is_err() {
                break;
            }
            let _ = recycle.send(frame);
        }
    });

    let fps = u64::from(options.frame_rate());
    let (mut sent, mut last) = (0, None);
    for number in 0..count {
        if progress(number, count).is_break() {
            return Err(Error::Cancelled);
        }
        let time = number as f64 / fps as f64;
        let state = compositor.state(time)?;
        let still = sheet.frames.iter().position(|&frame| frame == number);
        // Players seek badly across long gaps, and take the last frame's length from the gap before it.
        let due = options.constant_rate || still.is_some() || number + 2 >= count;
        if !due && last.is_some_and(|(at, shown)| shown == state && number < at + fps) {
            continue;
        }
        // With no frame to come back, ffmpeg has ended; its exit status says why.
        let Ok(mut frame) = spare.recv() else { break };
        compositor.draw(state, &mut frame)?;
        if let Some(index) = still {
            sheet.add(index, &frame, time, &mut compositor.text);
        }
        let _ = send.send((number, frame));
        (sent, last) = (sent + 1, Some((number, state)));
    }
    Ok(sent)
}
