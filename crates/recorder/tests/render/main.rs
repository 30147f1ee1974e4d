//! Renders recordings made of drawn frames with the real ffmpeg, and judges the decoded video.

mod edits;
mod formats;
mod guide;
mod motion;
mod narration;
mod scripted;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;

use tabwright_pixels::{Bitmap, Rect, Rgba};
use tabwright_recorder::format::{Event, Header, Writer};
use tabwright_recorder::options::{Colour, Options, Size};
use tabwright_recorder::render::{Ffmpeg, Rendered, render};

const WHITE: Rgba = [255; 4];
const RED: Rgba = [255, 0, 0, 255];
const MAGENTA: Rgba = [255, 0, 255, 255];
const SIZE: [usize; 2] = [480, 270];
const BUTTON: Rect = Rect::new(96.0, 96.0, 64.0, 32.0);

struct Take {
    home: tempfile::TempDir,
}

fn page([width, height]: [u32; 2], boxes: &[(Rect, Rgba)]) -> Vec<u8> {
    let (width, height) = (width as usize, height as usize);
    let mut page = Bitmap::new(width, height, WHITE);
    boxes.iter().for_each(|(rect, colour)| page.fill(rect.pixels(width, height), *colour));
    page.to_jpeg().expect("a JPEG")
}

fn marker(label: &str) -> Event {
    Event::Marker { label: label.into(), note: None }
}

fn options() -> Options {
    let mut options = Options { size: Some(Size(SIZE)), keep_idle: true, ..Options::default() };
    (options.overlay.bg_color, options.overlay.font_size) = (Colour(MAGENTA), 70);
    options
}

fn ffmpeg() -> Ffmpeg {
    Ffmpeg::find(std::env::var_os("PATH").as_deref()).expect("ffmpeg")
}

/// Set by `./x test-ffmpeg` to the folder of the system's ffmpeg, while another version is first on the `PATH`.
const JUDGE_FOLDER: &str = "TABWRIGHT_TEST_JUDGE_FOLDER";

/// The ffmpeg or ffprobe that makes a test's input and reads its output.
fn judge(program: &str) -> Command {
    Command::new(PathBuf::from(std::env::var_os(JUDGE_FOLDER).unwrap_or_default()).join(program))
}

/// The system's ffmpeg must have every encoder. Old builds from conda-forge lack those for WebM.
fn is_built_without(encoder: &str) -> bool {
    std::env::var_os(JUDGE_FOLDER).is_some()
        && ffmpeg().check().is_err_and(|error| error.to_string().contains(encoder))
}

impl Take {
    fn new(
        duration_ms: u64,
        record: impl FnOnce(&mut Writer) -> tabwright_recorder::Result<()>,
    ) -> Self {
        let take = Self { home: tempfile::tempdir().expect("a folder") };
        let mut writer =
            Writer::create(&take.folder(), &Header::new("default"), u64::MAX).expect("a writer");
        record(&mut writer)
            .and_then(|()| writer.stop(duration_ms, "stop_recording"))
            .expect("a recording");
        take
    }

    /// A page with a red button, and these events.
    fn with(duration_ms: u64, events: impl IntoIterator<Item = (u64, Event)>) -> Self {
        Self::new(duration_ms, |writer| {
            writer.frame(0, &page([640, 360], &[(BUTTON, RED)]), [640, 360])?;
            events.into_iter().try_for_each(|(ts_ms, event)| writer.event(ts_ms, event))
        })
    }

    fn folder(&self) -> PathBuf {
        self.home.path().join("recording")
    }

    fn video(&self, options: &Options) -> PathBuf {
        self.home.path().join(format!("-a: 100%d.{}", options.format.extension()))
    }

    fn render(&self, options: &Options) -> Rendered {
        let done = render(&self.folder(), &self.video(options), options, &ffmpeg(), &mut |_, _| {
            ControlFlow::Continue(())
        });
        done.expect("a video")
    }
}

fn run(program: &str, video: &Path, args: &str) -> Vec<u8> {
    let output = judge(program)
        .args(["-v", "error", "-i"])
        .arg(video)
        .args(args.split(' '))
        .output()
        .expect(program);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

fn probe(video: &Path) -> serde_json::Value {
    serde_json::from_slice(&run(
        "ffprobe",
        video,
        "-show_format -show_streams -show_chapters -of json",
    ))
    .expect("JSON")
}

/// The picture at every tenth of a second.
fn decode(rendered: &Rendered) -> Vec<Vec<Rgba>> {
    decode_at(&rendered.video_path, 10, [rendered.width, rendered.height])
}

fn decode_at(video: &Path, fps: u32, [width, height]: [usize; 2]) -> Vec<Vec<Rgba>> {
    let args = format!(
        "-vf fps={fps}:round=up -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgba -f rawvideo -"
    );
    run("ffmpeg", video, &args).as_chunks().0.chunks(width * height).map(<[Rgba]>::to_vec).collect()
}

fn near(a: Rgba, b: Rgba, tolerance: u8) -> bool {
    a[0].abs_diff(b[0]) <= tolerance
        && a[1].abs_diff(b[1]) <= tolerance
        && a[2].abs_diff(b[2]) <= tolerance
}

/// The box around the pixels of one colour.
fn find(frame: &[Rgba], colour: Rgba) -> Option<Rect> {
    let found: Vec<_> = (0..frame.len()).filter(|&i| near(frame[i], colour, 40)).collect();
    let (left, right) =
        (found.iter().map(|i| i % SIZE[0]).min()?, found.iter().map(|i| i % SIZE[0]).max()?);
    let (top, bottom) = (found.first()? / SIZE[0], found.last()? / SIZE[0]);
    Some([left, top, right + 1 - left, bottom + 1 - top].map(|edge| edge as f64).into())
}
