//! `render_recording`.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use base64::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tabwright_core::{Behavior, Call, Error, Reply, Result, Tool};

use crate::config::{Settings, default_options};
use crate::edits::Edits;
use crate::render::{Job, Product};
use crate::request::Request;
use crate::tools::{blocking, library, unicode};

pub fn tool() -> Tool {
    let description = "Render a stopped recording as a video with subtitles, or as a step guide. Zoom, cursor, captions, window, typing and smooth_scroll are on by default. Needs ffmpeg.";
    Tool::new("render_recording", description, render)
        .declares(Behavior::UsesFiles)
        .keeps_own_time()
        .runs_as_job_if_asked()
        .positional(&["recording_id"])
        .alias("with_overlays", "captions")
        .unlisted(&["options", "font", "font_size", "text_color", "bg_color", "bar_height"])
}

#[derive(Deserialize, JsonSchema)]
struct Render {
    /// Required, except with job
    recording_id: Option<String>,
    /// Default: in the recording's folder
    path: Option<String>,
    /// Also return a picture of twelve stills
    #[serde(default)]
    contact_sheet: bool,
    /// An object or a JSON file: {"cut":["step 2",[4,6.5]],"blur":[{"element":"step 3"}],"captions":[{"at":"marker 1","text":"…"}],"title":{"text":"…"}}. A wrong key lists the rest
    edits: Option<Value>,
    #[serde(flatten)]
    request: Request,
    options: Option<Request>,
}

async fn render(call: Call, args: Render) -> Result<Reply> {
    let recording_id = args.recording_id.ok_or_else(|| {
        Error::invalid("`recording_id` is missing").hint("list_recordings shows the saved ones.")
    })?;
    let folder = library(&call)?.folder(&recording_id)?;
    let path = args.path.map(|path| call.files()?.permitted(&path)).transpose()?;
    path.as_deref().map(unicode).transpose()?;
    let (mut options, nested, path) =
        (default_options(call.config())?, args.options.unwrap_or_default(), path.as_deref());
    let product = match args.request.product(path)? {
        Product::Video => nested.product(path)?,
        product => product,
    };
    nested.apply(&mut options, &product, &folder, path)?;
    let output = args.request.apply(&mut options, &product, &folder, path)?;
    for companion in product.companions(&output).iter().filter(|_| path.is_some()) {
        call.files()?.permitted(&companion.to_string_lossy())?;
    }
    let shows_preview = args.contact_sheet || matches!(product, Product::Still(_));
    let job = Job {
        path: output,
        edits: args
            .edits
            .map(|edits| permitted_edits(&call, edits))
            .transpose()?
            .unwrap_or_default(),
        speech_command: Settings::of(call.config())?.speech_command.clone(),
        search_path: call.caller().var("PATH").map(Into::into),
        folder,
        product,
        options,
    };

    let (peer, cancelled) = (call.peer().clone(), call.cancellation().child_token());
    let _cancel_if_dropped = cancelled.clone().drop_guard();
    let rendered = blocking(move || {
        let mut next_report = Instant::now();
        job.run(&mut |done, total| {
            if Instant::now() >= next_report {
                next_report = Instant::now() + Duration::from_millis(250);
                peer.progress(done as f64, Some(total as f64), "Rendering");
            }
            if cancelled.is_cancelled() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    });
    let rendered = rendered.await?;

    if !rendered.warnings.is_empty() {
        call.add_meta("_warning", rendered.warnings.join("; "));
    }
    let mut fields = rendered.fields;
    fields["recording_id"] = recording_id.into();
    let Some(preview) = rendered.preview.as_ref().filter(|_| shows_preview) else {
        return Ok(Reply::data(fields));
    };
    let jpeg = tokio::fs::read(preview).await.map_err(Error::io("read", preview))?;
    Ok(Reply::data(fields).image("image/jpeg", BASE64_STANDARD.encode(jpeg)))
}

/// Reads edits that are given whole or as a file's path. The caller must be allowed every file that they name.
fn permitted_edits(call: &Call, given: Value) -> Result<Edits> {
    let mut edits = match given {
        Value::String(json) if json.trim_start().starts_with('{') => {
            let not_json = |error| Error::invalid(format!("`edits` is not JSON: {error}"));
            Edits::from_json(serde_json::from_str(&json).map_err(not_json)?)?
        }
        Value::String(path) => Edits::read(&call.files()?.readable(&path)?)?,
        json => Edits::from_json(json)?,
    };
    for file in edits.files() {
        *file = call.files()?.readable(&file.to_string_lossy())?;
    }
    Ok(edits)
}
