//! `tabwright render`, which needs neither the daemon nor a browser.

use std::ops::ControlFlow;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use tabwright_core::{Caller, Config, Error, Home, Result, platform};
use tokio_util::sync::CancellationToken;

use crate::config::{Settings, default_options};
use crate::edits::Edits;
use crate::render::Job;
use crate::request::Request;

/// Render a recording as a video with subtitles and a contact sheet, or as a step guide
#[derive(clap::Args)]
pub struct RenderCommand {
    /// A recording's id, or its folder
    #[arg(value_name = "ID|FOLDER")]
    recording: PathBuf,
    /// Where to write it: .mp4, .webm, .gif, .md or .html [default: in the recording's folder]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// mp4, webm, gif or guide
    #[arg(long)]
    format: Option<String>,
    /// A JSON file of cuts, captions, blurs, cards and other edits
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// Only one picture, as a JPEG: at so many seconds, or at "step 3" or "marker 2"
    #[arg(long, value_name = "WHEN")]
    still: Option<String>,
    /// A small video with few frames, to check an edit
    #[arg(long)]
    draft: bool,
    /// As in 1280x720 [default: 1920x1080, or 960x540 for a GIF]
    #[arg(long)]
    size: Option<String>,
    /// 30 or 60; a GIF gets half
    #[arg(long)]
    fps: Option<u32>,
    /// Play in real time: cut no waits, and add no time to read or follow
    #[arg(long)]
    keep_idle: bool,
    /// Effects to turn off
    #[arg(long, value_name = "EFFECT", value_delimiter = ',')]
    without: Vec<Effect>,
    /// A CSS colour, or a gradient as FROM..TO
    #[arg(long, value_name = "COLOUR")]
    background: Option<String>,
    /// Encode unchanged frames too, for editors that need a constant frame rate
    #[arg(long)]
    constant_rate: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Effect {
    Zoom,
    Cursor,
    Captions,
    Window,
    Typing,
    SmoothScroll,
}

impl RenderCommand {
    /// Returns the path of what it made.
    pub async fn run(self, home: &Home, config: &Config) -> Result<PathBuf> {
        let name = self.recording.to_string_lossy();
        let is_folder = self.recording.is_dir() || name.contains(std::path::MAIN_SEPARATOR);
        let folder = if is_folder {
            self.recording.clone()
        } else {
            Settings::of(config)?.library(home).folder(&name)?
        };
        let mut options = default_options(config)?;
        let (request, output) = (self.request(), self.output.as_deref());
        let product = request.product(output)?;
        let mut caller = Caller::here("render".into(), true);
        platform::complete_environment(&mut caller.env);
        let job = Job {
            path: request.apply(&mut options, &product, &folder, output)?,
            edits: self.edits.as_deref().map(Edits::read).transpose()?.unwrap_or_default(),
            speech_command: Settings::of(config)?.speech_command.clone(),
            search_path: caller.var("PATH").map(Into::into),
            folder,
            product,
            options,
        };

        let interrupted = CancellationToken::new();
        let stop = interrupted.clone();
        let mut rendering = tokio::task::spawn_blocking(move || {
            let style =
                ProgressStyle::with_template("Rendering {wide_bar} {percent:>3}%  {eta} left");
            let bar = ProgressBar::no_length()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            let rendered = job.run(&mut |done, total| {
                bar.set_length(total);
                bar.set_position(done);
                if stop.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            bar.finish_and_clear();
            rendered
        });
        let rendered = tokio::select! {
            biased;
            // Waiting lets the render remove its unfinished files.
            _ = tokio::signal::ctrl_c() => {
                interrupted.cancel();
                rendering.await.map(|outcome| outcome.map_err(|_| crate::Error::Cancelled))
            }
            rendered = &mut rendering => rendered,
        };
        let rendered = rendered.map_err(Error::internal)??;
        rendered.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        Ok(rendered.path)
    }

    fn request(&self) -> Request {
        let on = |effect| Some(!self.without.contains(&effect));
        Request {
            format: self.format.clone(),
            size: self.size.clone(),
            fps: self.fps,
            keep_idle: Some(self.keep_idle),
            zoom: on(Effect::Zoom),
            cursor: on(Effect::Cursor),
            captions: on(Effect::Captions),
            window: on(Effect::Window),
            typing: on(Effect::Typing),
            smooth_scroll: on(Effect::SmoothScroll),
            background: self.background.clone(),
            constant_rate: Some(self.constant_rate),
            draft: Some(self.draft),
            still: self.still.clone(),
            ..Request::default()
        }
    }
}
