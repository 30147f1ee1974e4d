//! `screencast`: a recording as plain frames or a plain video, with none of the renderer's effects.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::pipeline::Args;
use tabwright_core::{Behavior, Call, Reply, Tool};

use crate::error::At;
use crate::format::{Event, Recording, frame_path};
use crate::options::Format;
use crate::render::{Ffmpeg, Plain};
use crate::tools::{blocking, library, unicode};
use crate::{Error, Recorder, Result};

const DEFAULT_FPS: u32 = 15;

pub fn tool(recorder: &Arc<Recorder>) -> Tool {
    let description = "Record a tab as it is painted, to a video or a folder of frames.";
    Tool::of(recorder, "screencast", description, screencast)
        .beside_tab()
        .declares(Behavior::UsesFiles)
        .keeps_own_time()
        .user_only()
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Start,
    Stop,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Picture {
    Jpeg,
    Png,
}

/// Any of these may be given at the start or at the stop.
#[derive(Deserialize, JsonSchema)]
struct Screencast {
    action: Action,
    /// A video (.mp4, .webm, .gif), or else a folder for the frames.
    path: Option<PathBuf>,
    /// Also write FOLDER.gif.
    #[serde(default)]
    gif: bool,
    /// Also write FOLDER.mp4.
    #[serde(default)]
    mp4: bool,
    /// Of a video. Default 15.
    #[schemars(range(min = 1, max = 60))]
    fps: Option<u32>,
    /// Of the frames.
    format: Option<Picture>,
    /// Of JPEG frames.
    #[schemars(range(min = 0, max = 100))]
    quality: Option<u32>,
    #[schemars(range(min = 16, max = 16000))]
    max_width: Option<u32>,
    #[schemars(range(min = 16, max = 16000))]
    max_height: Option<u32>,
    /// Keep one frame in so many.
    #[schemars(range(min = 1))]
    every_nth: Option<usize>,
    /// Keep a frame that is the same as the one before.
    #[serde(default)]
    no_dedupe: bool,
}

/// What to write.
struct Job {
    folder: Option<PathBuf>,
    videos: Vec<(PathBuf, Format)>,
    ffmpeg: Option<Ffmpeg>,
    asked: Screencast,
}

impl Job {
    /// Refuses what cannot be done while the recording can still go on.
    fn new(asked: Screencast, search_path: Option<&str>) -> Result<Self> {
        let invalid = |why: &str| Err(Error::Invalid(why.into()));
        let extras = [(asked.gif, Format::Gif), (asked.mp4, Format::Mp4)];
        let extras = extras.into_iter().filter(|extra| extra.0).map(|extra| extra.1);
        let (folder, videos): (_, Vec<_>) =
            match asked.path.as_ref().map(|path| (path, Format::of(path))) {
                None if asked.action == Action::Stop && (asked.gif || asked.mp4) => {
                    return invalid("--gif and --mp4 need --out");
                }
                None => (None, Vec::new()),
                Some((path, Ok(format))) if extras.clone().all(|extra| extra == format) => {
                    (None, vec![(path.clone(), format)])
                }
                Some((_, Ok(_))) => {
                    return invalid("--gif and --mp4 go with a folder, not a video's name");
                }
                Some((path, Err(_))) if path.is_file() => {
                    return invalid("--out names a file that is not a video");
                }
                Some((path, Err(_))) => {
                    let beside =
                        |format: Format| (path.with_added_extension(format.extension()), format);
                    (Some(path.clone()), extras.map(beside).collect())
                }
            };
        let converts = asked.format == Some(Picture::Png)
            || asked.quality.or(asked.max_width).or(asked.max_height).is_some();
        let needs_ffmpeg = !videos.is_empty() || (folder.is_some() && converts);
        let ffmpeg = needs_ffmpeg.then(|| Ffmpeg::find(search_path.map(OsStr::new))).transpose()?;
        Ok(Self { folder, videos, ffmpeg, asked })
    }

    fn run(&self, source: &Path) -> Result<Value> {
        let Recording { summary, entries, .. } = Recording::read(source)?;
        let frames = entries.iter().filter_map(|entry| match entry.event {
            Event::Frame(frame) => Some((entry.ts_ms, frame)),
            _ => None,
        });
        let mut frames: Vec<_> = frames.step_by(self.asked.every_nth.unwrap_or(1)).collect();
        if !self.asked.no_dedupe {
            frames.dedup_by_key(|(_, frame)| (frame.crc, frame.bytes));
        }
        let frames: Vec<_> =
            frames.iter().map(|(at, frame)| (*at, frame_path(source, frame.n))).collect();
        let within = [self.asked.max_width, self.asked.max_height];
        if let Some(folder) = &self.folder {
            self.write_frames(folder, frames.iter().map(|frame| &*frame.1), within)?;
        }
        let fps = self.asked.fps.unwrap_or(DEFAULT_FPS);
        for ((video, format), ffmpeg) in self.videos.iter().zip(self.ffmpeg.iter().cycle()) {
            video.parent().map_or(Ok(()), fs::create_dir_all).at(video)?;
            let shown = at_each_tick(&frames, summary.duration_ms, fps);
            ffmpeg.convert(shown, within, &Plain::Video { path: video, format: *format, fps })?;
        }
        let videos: Vec<_> = self.videos.iter().map(|video| &video.0).collect();
        Ok(json!({
            "recording_id": summary.header.recording_id, "frameCount": frames.len(), "durationMs": summary.duration_ms,
            "folder": self.folder, "videos": videos,
        }))
    }

    fn write_frames<'a>(
        &self,
        folder: &Path,
        frames: impl Iterator<Item = &'a Path>,
        within: [Option<u32>; 2],
    ) -> Result<()> {
        fs::create_dir_all(folder).at(folder)?;
        // Those of an earlier, longer run would pass for this one's.
        for old in
            fs::read_dir(folder).at(folder)?.flatten().filter(|old| is_frame(&old.file_name()))
        {
            fs::remove_file(old.path()).at(&old.path())?;
        }
        let (png, quality) = (self.asked.format == Some(Picture::Png), self.asked.quality);
        if let Some(ffmpeg) =
            self.ffmpeg.as_ref().filter(|_| png || quality.is_some() || within != [None; 2])
        {
            return ffmpeg.convert(frames, within, &Plain::Frames { folder, png, quality });
        }
        for (number, frame) in (1..).zip(frames) {
            let copy = folder.join(format!("frame_{number:04}.jpg"));
            fs::copy(frame, &copy).at(&copy)?;
        }
        Ok(())
    }
}

fn is_frame(name: &OsStr) -> bool {
    let parts = name.to_str().and_then(|name| name.strip_prefix("frame_")?.split_once('.'));
    parts.is_some_and(|(number, kind)| {
        number.len() >= 4 && number.parse::<u32>().is_ok() && matches!(kind, "jpg" | "png")
    })
}

/// The frame on show at each tick of a video that runs in real time. The last tick has the last frame.
fn at_each_tick(
    frames: &[(u64, PathBuf)],
    duration_ms: u64,
    fps: u32,
) -> impl Iterator<Item = &Path> {
    let end = frames.last().map_or(0, |last| last.0.max(duration_ms));
    let ticks = 0..=(end * u64::from(fps)).div_ceil(1000);
    ticks.filter_map(move |tick| {
        let painted = frames.partition_point(|frame| frame.0 * u64::from(fps) <= tick * 1000);
        Some(&*frames.get(painted.saturating_sub(1))?.1)
    })
}

async fn screencast(
    recorder: Arc<Recorder>,
    call: Call,
    args: Screencast,
) -> tabwright_core::Result<Reply> {
    let session = call.session()?;
    let mut given = match args.action {
        Action::Start => Args::new(),
        Action::Stop => {
            let running = recorder
                .current(session)
                .map_err(|error| error.hint("Start one with `screencast start`."));
            running?.screencast.get().cloned().unwrap_or_default()
        }
    };
    given.extend(call.args().clone());
    if let Some(path) = &args.path {
        given["path"] = unicode(&call.files()?.permitted(&path.to_string_lossy())?)?.into();
    }
    let asked =
        serde_json::from_value(given.clone().into()).map_err(tabwright_core::Error::internal)?;
    let job = Job::new(asked, call.caller().var("PATH"))?;
    // By the recording tools, so that the rules on those hold.
    let done = match args.action {
        Action::Start => {
            call.nested(
                "start_recording",
                json!({ "target_id": call.tab()?.id, "flow": crate::capture::SCREENCAST }),
            )
            .await
        }
        Action::Stop => call.nested("stop_recording", json!({ "session_id": session.id })).await,
    };
    if let Some(error) = done.error {
        return Err(error);
    }
    done.meta
        .get("_warning")
        .into_iter()
        .for_each(|warning| call.add_meta("_warning", warning.clone()));
    let id = done.value()["recording_id"].as_str().unwrap_or("").to_owned();
    if args.action == Action::Start {
        let _ = recorder.current(session)?.screencast.set(given);
        return Ok(Reply::data(
            json!({ "started": true, "recording_id": id, "session_id": session.id }),
        ));
    }
    let (source, kept) = (
        library(&call)?.folder(&id)?,
        format!("The recording is kept: `tabwright render {id}` makes a video of it."),
    );
    if job.folder.is_none() && job.videos.is_empty() {
        call.add_meta("_note", format!("With no --out, nothing was written. {kept}"));
    }
    let written = blocking(move || job.run(&source)).await;
    Ok(Reply::data(written.map_err(|error| error.hint(kept))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_video_holds_each_frame_for_its_true_time() {
        let frames =
            [(40, "a"), (250, "b"), (260, "c"), (510, "d")].map(|(at, name)| (at, name.into()));
        let shown: String =
            at_each_tick(&frames, 505, 10).map(|path| path.to_string_lossy()).collect();
        assert_eq!(shown, "aaacccd");
        assert_eq!(at_each_tick(&[], 500, 10).count(), 0);
    }
}
