//! Draws a film and encodes it, in one pass.

use std::fs;
use std::path::Path;
use std::sync::mpsc;

use tabwright_pixels::Picture;

use super::compositor::Compositor;
use super::narration::Narration;
use super::sheet::Sheet;
use super::{Ffmpeg, Progress, Rendered, companions, ffmpeg, jpeg_of, spare_srt_path, subtitles};
use crate::edits::Film;
use crate::error::At;
use crate::options::{Format, Options};
use crate::{Error, Result};

/// How many frames may be drawn ahead of the encoder.
const AHEAD: usize = 3;

pub struct Video<'a> {
    pub film: &'a Film,
    pub narration: Option<&'a Narration>,
    pub title: Option<&'a str>,
    pub options: &'a Options,
    pub fps: u32,
}

impl Video<'_> {
    /// `video` is an absolute path.
    pub fn write(
        &self,
        mut compositor: Compositor,
        video: &Path,
        ffmpeg: &Ffmpeg,
        progress: Progress,
    ) -> Result<Rendered> {
        let Self { film, narration, title, options, fps } = *self;
        let timeline = &film.board.timeline;
        let cues: Vec<_> = film.shown_cues().map(|(_, cue)| cue.clone()).collect();
        let count = ((timeline.seconds * f64::from(fps)).round() as u64).max(2);
        let seconds = |frame: u64| frame as f64 / f64::from(fps);

        let parent = video.parent().unwrap_or(video);
        fs::create_dir_all(parent).at(parent)?;
        let scratch = tempfile::Builder::new().prefix(".render-").tempdir_in(parent).at(parent)?;
        let [draft, extra, draft_srt, draft_sheet] =
            ["video", "extra", "srt", "sheet"].map(|name| scratch.path().join(name));

        let mut sheet = Sheet::new(timeline, fps.into(), count);
        if options.format == Format::Gif {
            let mut frame = Picture::default();
            for (index, number) in sheet.frames.clone().into_iter().enumerate() {
                let state = compositor.state(seconds(number))?;
                compositor.draw(&state, &mut frame)?;
                sheet.add(index, &frame, seconds(number), &mut compositor.text);
            }
            ffmpeg.palette(&sheet.picture, &extra)?;
        } else {
            fs::write(&extra, subtitles::chapters(&cues, title, seconds(count))).at(&extra)?;
        }

        let mut warnings = Vec::new();
        if narration.is_some() && options.format == Format::Gif {
            warnings.push("a GIF has no sound, so the narration is left out".into());
        }
        let narration = narration.filter(|_| options.format != Format::Gif);
        let sound = narration.map(|narration| narration.track(film, seconds(count))).transpose()?;
        let (mut encoder, frames) =
            ffmpeg.encode(options.format, timeline.size, fps, &extra, sound.as_deref(), &draft)?;
        let sent = std::thread::scope(|scope| {
            let sent = feed(scope, frames, &mut compositor, &mut sheet, count, self, progress);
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
        let srt = subtitles::srt(&cues);
        fs::write(&draft_srt, &srt).at(&draft_srt)?;
        fs::write(
            &draft_sheet,
            subtitles::vouching_for(&srt, &jpeg_of(&sheet.picture, &draft_sheet)?),
        )
        .at(&draft_sheet)?;

        let bytes = fs::metadata(&draft).at(&draft)?.len();
        let [mut srt_path, contact_sheet_path] = companions(video);
        if subtitles::is_users(&srt_path, &srt, &contact_sheet_path) {
            let users = std::mem::replace(&mut srt_path, spare_srt_path(video));
            warnings.push(format!("{} was not written by a render, or has been changed, so it is kept; the subtitles are in {}", users.display(), srt_path.display()));
        }
        for (draft, path) in [
            (&draft, &video.to_owned()),
            (&draft_srt, &srt_path),
            (&draft_sheet, &contact_sheet_path),
        ] {
            fs::rename(draft, path).at(path)?;
        }
        warnings.extend(compositor.warnings());
        let ([width, height], duration_ms) = (timeline.size, count * 1000 / u64::from(fps));
        Ok(Rendered {
            video_path: video.into(),
            srt_path,
            contact_sheet_path,
            duration_ms,
            width,
            height,
            bytes,
            warnings,
        })
    }
}

/// Draws the frames that differ while a second thread pipes them to ffmpeg. Returns how many that was.
fn feed<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    mut frames: ffmpeg::Frames,
    compositor: &mut Compositor,
    sheet: &mut Sheet,
    count: u64,
    Video { options, fps, .. }: &Video,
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

    let fps = u64::from(*fps);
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
        if let Some((_, shown)) = last.as_ref().filter(|(at, _)| !due && number < at + fps)
            && !compositor.differs(&state, shown)?
        {
            continue;
        }
        // With no frame to come back, ffmpeg has ended; its exit status says why.
        let Ok(mut frame) = spare.recv() else { break };
        compositor.draw(&state, &mut frame)?;
        if let Some(index) = still {
            sheet.add(index, &frame, time, &mut compositor.text);
        }
        let _ = send.send((number, frame));
        (sent, last) = (sent + 1, Some((number, state)));
    }
    Ok(sent)
}
