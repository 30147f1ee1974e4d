//! The tools that make and keep recordings.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::pipeline::NoArgs;
use tabwright_core::{Call, Code, Error, Reply, Result, Tool};

use crate::Recorder;
use crate::config::{Settings, default_options};
use crate::format::{Event, Header, Library, Recording, Step, Summary};
use crate::options::Format;
use crate::plan::Storyboard;
use crate::render::default_path;
use crate::wording::Sentence;

pub(crate) const GROUP: &str = "recording";
const MAX_TEXT: usize = 500;

pub fn all(recorder: &Arc<Recorder>) -> Vec<Tool> {
    let tools = [
        Tool::of(
            recorder,
            "start_recording",
            "Start recording the session as a video. It follows the tab in use.",
            start,
        )
        .on_tab(),
        Tool::of(recorder, "stop_recording", "Stop recording. Then call render_recording.", stop)
            .in_session()
            .without_browser(),
        Tool::of(
            recorder,
            "add_marker",
            "Add a caption and a chapter to the recording. Add it before the steps it describes.",
            marker,
        )
        .in_session()
        .without_browser()
        .alias("description", "note"),
        Tool::new("list_recordings", "List saved recordings, newest first.", list)
            .read_only()
            .paged(),
        Tool::new("get_recording", "A recording's length, markers, steps, events and files.", get)
            .read_only()
            .paged(),
        Tool::new("delete_recording", "Delete a recording and the videos in its folder.", delete)
            .destructive(),
        crate::render_tool::tool(),
        crate::screencast::tool(recorder),
    ];
    Tool::group(GROUP, tools)
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> crate::Result<T> + Send + 'static,
) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(Error::internal)??)
}

pub(crate) fn library(call: &Call) -> Result<Library> {
    Ok(Settings::of(call.config())?.library(call.service().home()))
}

/// Videos' paths go into replies and to ffmpeg as text.
pub(crate) fn unicode(path: &std::path::Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::invalid(format!("the name of {} is not UTF-8", path.display()))
            .hint("Give a path in another folder.")
    })
}

fn short(name: &str, text: String) -> Result<String> {
    if text.chars().count() > MAX_TEXT {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("`{name}` is longer than {MAX_TEXT} characters"),
        )
        .hint("Shorten it."));
    }
    Ok(text)
}

#[derive(Deserialize, JsonSchema)]
struct Start {
    name: Option<String>,
    /// Groups recordings of the same procedure
    flow: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
}

async fn start(recorder: Arc<Recorder>, call: Call, args: Start) -> Result<Reply> {
    let stored = |name, text| short(name, text).map(|text| call.redact(&text).into_owned());
    let header = Header {
        name: args.name.map(|text| stored("name", text)).transpose()?,
        flow: args.flow.map(|text| stored("flow", text)).transpose()?,
        tags: args.tags.into_iter().map(|text| stored("tags", text)).collect::<Result<_>>()?,
        ..Header::new(&call.session()?.profile)
    };
    let capture = recorder.start(call.tab()?, &header, Settings::of(call.config())?)?;
    let Some(scale) = capture.started().await else {
        let failure =
            capture.stop("it could not start").await.ok().and_then(|stopped| stopped.failure);
        library(&call)?.delete(&capture.id)?;
        return Err(match failure {
            Some(why) => Error::new(Code::IoError, why)
                .hint("Free some disk space, or change [recording] in config.toml."),
            None => {
                Error::new(Code::Timeout, "the tab sent no picture, so nothing is being recorded")
                    .hint("Answer any open dialog, or let the page finish loading, and call again.")
            }
        });
    };
    Ok(Reply::data(json!({ "recording_id": capture.id, "scale": (scale * 100.0).round() / 100.0 })))
}

async fn stop(recorder: Arc<Recorder>, call: Call, _: NoArgs) -> Result<Reply> {
    let capture = recorder.current(call.session()?)?;
    let stopped = capture.stop("stop_recording").await?;
    if let Some(why) = stopped.failure {
        call.add_meta(
            "_warning",
            format!("The recording ended early: {why}. It renders up to there."),
        );
    }
    Ok(Reply::data(
        json!({ "recording_id": capture.id, "duration_ms": stopped.duration_ms, "markers": stopped.markers }),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Marker {
    label: String,
    /// A smaller second line
    note: Option<String>,
}

async fn marker(recorder: Arc<Recorder>, call: Call, args: Marker) -> Result<Reply> {
    if args.label.trim().is_empty() {
        return Err(Error::invalid("`label` is empty"));
    }
    let label = short("label", args.label)?;
    let note = args
        .note
        .filter(|note| !note.trim().is_empty())
        .map(|note| short("note", note))
        .transpose()?;
    let (ts_ms, total) = recorder.current(call.session()?)?.marker(label.clone(), note).await?;
    Ok(Reply::data(json!({ "ts_ms": ts_ms, "label": label, "total_markers": total })))
}

fn describe(summary: &Summary) -> Value {
    let mut fields = json!(summary.header);
    if let Some(fields) = fields.as_object_mut() {
        fields.shift_remove("version");
    }
    fields["started_at"] = format!("{:.0}", summary.header.started_at).into();
    fields["duration_ms"] = summary.duration_ms.into();
    fields["status"] = json!(summary.status);
    fields
}

#[derive(Deserialize, JsonSchema)]
struct List {
    profile: Option<String>,
    flow: Option<String>,
    tag: Option<String>,
}

async fn list(call: Call, args: List) -> Result<Reply> {
    let (library, days) = (library(&call)?, Settings::of(call.config())?.retention_days);
    let (mut found, unreadable) =
        blocking(move || library.expire(days).and_then(|()| library.list())).await?;
    if let Some(first) = unreadable.first() {
        call.add_meta(
            "_warning",
            format!("{} recordings cannot be read. The first: {first}", unreadable.len()),
        );
    }
    found.retain(|Summary { header, .. }| {
        args.profile.as_ref().is_none_or(|profile| profile.eq_ignore_ascii_case(&header.profile))
            && (args.flow.is_none() || args.flow == header.flow)
            && args.tag.as_ref().is_none_or(|tag| header.tags.contains(tag))
    });
    Ok(Reply::data(found.iter().map(describe).collect::<Vec<_>>()))
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    recording_id: String,
}

async fn get(call: Call, args: Named) -> Result<Reply> {
    let folder = library(&call)?.folder(&args.recording_id)?;
    let options = default_options(call.config())?;
    let reading = blocking(move || {
        let recording = Recording::read(&folder)?;
        let (entries, duration_ms) = (&recording.entries, recording.summary.duration_ms);
        let board = Storyboard::new(entries, Step::all(&folder, entries)?, duration_ms, &options);
        Ok((recording, board.unwrap_or_default()))
    });
    let (Recording { summary, entries, warnings }, board) = reading.await?;
    let tenths = |seconds: f64| (seconds * 10.0).round() / 10.0;
    if !warnings.is_empty() {
        call.add_meta("_warning", warnings.join("; "));
    }
    let (mut frames, mut markers, mut events) = (0, Vec::new(), Vec::new());
    for entry in entries {
        match entry.event {
            Event::Frame(_) => frames += 1,
            Event::Marker { label, note } => {
                let video_s =
                    board.timeline.markers.get(markers.len()).map(|marker| tenths(marker.at));
                markers.push(json!({ "ts_ms": entry.ts_ms, "label": label, "note": note, "video_s": video_s }))
            }
            _ => events.push(entry),
        }
    }
    let videos = Format::ALL.map(|format| default_path(&summary.folder, format));
    let mut fields = describe(&summary);
    fields["stop_reason"] = json!(summary.stop_reason);
    fields["dir_path"] = summary.folder.to_string_lossy().into();
    fields["video_path"] =
        videos.iter().find(|video| video.exists()).map(|video| video.to_string_lossy()).into();
    fields["frames"] = frames.into();
    fields["markers"] = markers.into();
    let steps = (1..).zip(&board.steps).map(|(number, planned)| {
        let target = planned.target.map(|rect| <[f64; 4]>::from(rect).map(|edge| edge.round() as i64));
        let video_s = [planned.span.start, planned.span.end].map(tenths);
        json!({ "step": number, "text": Sentence::of(&planned.step).plain(), "video_s": video_s, "rect": target })
    });
    fields["steps"] = steps.collect();
    fields["events"] = json!(events);
    Ok(Reply::page_data(fields))
}

async fn delete(call: Call, args: Named) -> Result<Reply> {
    let (library, id) = (library(&call)?, args.recording_id.clone());
    blocking(move || library.delete(&id)).await?;
    Ok(Reply::data(json!({ "deleted": args.recording_id })))
}
