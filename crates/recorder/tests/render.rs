//! Renders recordings made of drawn frames with the real ffmpeg, and judges the decoded video.

use std::fs;
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tabwright_pixels::{Bitmap, Rect, Rgba};
use tabwright_recorder::Error;
use tabwright_recorder::format::{Event, Header, Writer, frame_path};
use tabwright_recorder::options::{Colour, Format, Options, Size};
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
    let output = Command::new(program)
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
    let args =
        "-vf fps=10:round=up -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgba -f rawvideo -";
    let raw = run("ffmpeg", &rendered.video_path, args);
    raw.as_chunks().0.chunks(rendered.width * rendered.height).map(<[Rgba]>::to_vec).collect()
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

#[test]
fn every_format_is_as_long_as_the_clock_and_shows_a_change_on_time() {
    let take = Take::new(2340, |writer| {
        writer.frame(1000, &page([640, 360], &[(BUTTON, RED)]), [640, 360])?;
        writer.frame(40, &page([640, 360], &[]), [640, 360])
    });
    for (format, fps, codec) in [
        (Format::Mp4, 30, "h264"),
        (Format::Mp4, 60, "h264"),
        (Format::Webm, 30, "vp9"),
        (Format::Gif, 30, "gif"),
    ] {
        let rendered = take.render(&Options { format, fps, ..options() });
        let info = probe(&rendered.video_path);
        let seconds: f64 = info["format"]["duration"].as_str().unwrap().parse().unwrap();
        assert!((seconds - 2.34).abs() < 0.1, "{format:?} lasts {seconds}");
        assert_eq!(info["streams"][0]["codec_name"], codec);
        let frames = decode(&rendered);
        assert!(find(&frames[9], RED).is_none() && find(&frames[10], RED).is_some(), "{format:?}");
        assert!(
            Bitmap::from_jpeg(&fs::read(&rendered.contact_sheet_path).unwrap()).unwrap().size().0
                > 3 * SIZE[0]
        );
    }
    let constant = take.render(&Options { constant_rate: true, ..options() });
    assert_eq!(probe(&constant.video_path)["streams"][0]["nb_frames"], "70");
    let mp4 = fs::read(&constant.video_path).unwrap();
    let atom = |name: &[u8]| mp4.windows(4).position(|bytes| bytes == name).unwrap();
    assert!(atom(b"moov") < atom(b"mdat"), "fast start");
}

#[test]
fn zoom_and_caption_come_when_they_should_and_can_be_turned_off() {
    let click = Event::Click { at: [170.0, 135.0], target: Some(BUTTON.grow(10.0)) };
    let take = Take::with(5500, [(500, marker("Press")), (2000, click)]);
    let frames = decode(&take.render(&options()));
    let width = |frame: &[Rgba]| find(frame, RED).unwrap().w;
    let wide = width(&frames[0]);
    assert!((width(&frames[11]) - wide).abs() <= 1.0, "still wide 0.9 s before the click");
    assert!((1.1..1.55).contains(&(width(&frames[15]) / wide)), "easing in");
    assert!(
        width(&frames[20]) / wide > 1.58 && width(&frames[30]) / wide > 1.58,
        "close at the click"
    );
    assert!((width(&frames[42]) - wide).abs() <= 1.0, "out again");
    assert!(find(&frames[4], MAGENTA).is_none());
    assert!(find(&frames[7], MAGENTA).unwrap().y > 200.0);
    let amber = |frame: &[Rgba]| {
        frame
            .iter()
            .filter(|[r, g, b, _]| *r > 220 && *g > 170 && g.saturating_sub(*b) > 35)
            .count()
    };
    assert!(amber(&frames[22]) > amber(&frames[19]) + 20, "a ripple");

    let plain = take.render(&Options {
        zoom: false,
        cursor: false,
        captions: false,
        window: false,
        ..options()
    });
    for frame in decode(&plain).iter().step_by(7) {
        let (shown, place) = (find(frame, RED).unwrap(), BUTTON.scale(0.75));
        assert!(place.contains(&shown) && shown.grow(1.0).contains(&place), "{shown:?}");
        let others =
            frame.iter().filter(|&&pixel| !near(pixel, WHITE, 40) && !near(pixel, RED, 40)).count();
        assert!(others < 200, "{others} pixels are neither page nor button");
    }
}

#[test]
fn shortening_idle_time_keeps_a_marker_with_its_picture() {
    let take = Take::new(600_000, |writer| {
        writer.frame(0, &page([640, 360], &[]), [640, 360])?;
        writer.frame(300_000, &page([640, 360], &[(BUTTON, RED)]), [640, 360])?;
        writer.event(300_020, marker("Here"))
    });
    let rendered = take.render(&Options { keep_idle: false, ..options() });
    assert!(rendered.duration_ms < 5000);
    let frames = decode(&rendered);
    let [button, caption] = [RED, MAGENTA]
        .map(|colour| frames.iter().position(|frame| find(frame, colour).is_some()).unwrap());
    assert!((button..=button + 2).contains(&caption), "{button} and {caption}");
    assert!(fs::read_to_string(rendered.srt_path).unwrap().starts_with("1\n00:00:01,320 --> "));
}

#[test]
fn flat_colours_of_an_odd_viewport_are_within_four_levels() {
    let colours = [
        RED,
        [0, 255, 0, 255],
        [0, 0, 255, 255],
        [0, 0, 0, 255],
        WHITE,
        [81, 87, 232, 255],
        [128, 128, 128, 255],
    ];
    let stripes: Vec<_> =
        (0..7).map(|i| (Rect::new(183.0 * i as f64, 0.0, 183.0, 657.0), colours[i])).collect();
    let take = Take::new(200, |writer| writer.frame(0, &page([1281, 657], &stripes), [1281, 657]));
    for (window, format) in [(false, Format::Mp4), (true, Format::Mp4), (true, Format::Webm)] {
        let rendered = take.render(&Options { size: None, window, format, ..options() });
        assert_eq!((rendered.width, rendered.height), (1920, if window { 1080 } else { 984 }));
        let frame = &decode(&rendered)[1];
        for (i, colour) in colours.into_iter().enumerate() {
            let pixel = frame[500 * 1920 + 960 + i * 260 - 3 * 260];
            assert!(near(pixel, colour, 4), "{colour:?} became {pixel:?} in {format:?}");
        }
    }
}

#[test]
fn a_page_of_any_shape_fits_and_may_change_size() {
    let viewports = [[1, 1], [390, 844], [3, 2001], [2001, 3], [641, 361]];
    let take = Take::new(500, |writer| {
        writer.event(
            0,
            Event::Navigate {
                url: format!("https://example.com/{}", "é".repeat(500)),
                same_document: false,
            },
        )?;
        let all_red = [(Rect::new(0.0, 0.0, 3000.0, 3000.0), RED)];
        (0..).zip(viewports).try_for_each(|(i, viewport)| {
            writer.frame(i * 100, &page(viewport, &all_red), viewport)
        })
    });
    for window in [true, false] {
        let frames = decode(&take.render(&Options { window, ..options() }));
        for i in [1, 4] {
            let (shown, [w, h]) = (find(&frames[i], RED).unwrap(), viewports[i].map(f64::from));
            assert!((shown.w / shown.h / (w / h) - 1.0).abs() < 0.05, "{shown:?}");
        }
    }
}

#[test]
fn captions_come_out_as_typed() {
    let labels = [
        r#"It's "100%"; C:\new\table"#,
        "a=b #1 %{pts} [CHAPTER]",
        "Zoë 注文 مرحبا नमस्ते 🎉",
        r"ends in \",
    ];
    let take = Take::with(2400, (0..).zip(labels).map(|(i, label)| (i * 600, marker(label))));
    let rendered = take.render(&options());
    assert_eq!(rendered.warnings, [""; 0]);
    let srt = fs::read_to_string(&rendered.srt_path).unwrap();
    assert_eq!(srt.lines().skip(2).step_by(4).collect::<Vec<_>>(), labels);
    let info = probe(&rendered.video_path);
    let titles = info["chapters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|chapter| chapter["tags"]["title"].as_str().unwrap().trim());
    assert_eq!(titles.collect::<Vec<_>>(), labels);

    // Each character is drawn, not read as an escape: the plate grows with every one.
    let text = r#"n\\n"'%%;"#;
    let take = Take::with(2700, (0..text.len()).map(|i| (i as u64 * 300, marker(&text[..=i]))));
    let mut large = options();
    large.overlay.font_size = 140;
    let widths: Vec<_> = decode(&take.render(&large))
        .iter()
        .skip(2)
        .step_by(3)
        .map(|f| find(f, MAGENTA).map_or(0.0, |plate| plate.w))
        .collect();
    assert!(widths.len() == text.len() && widths.is_sorted_by(|a, b| a + 4.0 < *b), "{widths:?}");
}

#[test]
fn what_cannot_be_drawn_is_reported() {
    let take = Take::new(300, |writer| {
        writer.frame(0, &page([640, 360], &[(BUTTON, RED)]), [640, 360])?;
        writer.frame(100, b"not a picture", [640, 360])?;
        writer.event(0, marker("\u{10fffd}"))
    });
    let mut options = options();
    options.overlay.font = Some("No Such Font".into());
    let rendered = take.render(&options);
    assert!(find(&decode(&rendered)[2], RED).is_some());
    for (i, words) in
        ["\"No Such Font\" is not installed", "no installed font has", "1 frames cannot be read"]
            .iter()
            .enumerate()
    {
        assert!(rendered.warnings[i].contains(words), "{:?}", rendered.warnings);
    }
}

#[test]
fn a_cancelled_or_failed_render_keeps_the_earlier_video_and_leaves_nothing_behind() {
    let take = Take::with(1000, []);
    let video = take.render(&options()).video_path;
    let earlier = fs::read(&video).unwrap();
    let attempt = |ffmpeg: &Ffmpeg, cancel_at: u64| {
        let mut progress = |done, _| {
            if done == cancel_at { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let error = render(&take.folder(), &video, &options(), ffmpeg, &mut progress).unwrap_err();
        assert_eq!(fs::read(&video).unwrap(), earlier);
        assert_eq!(fs::read_dir(take.home.path()).unwrap().count(), 4);
        error.to_string()
    };
    assert!(attempt(&ffmpeg(), 20).contains("cancelled"));

    let bin = tempfile::tempdir().unwrap();
    assert!(matches!(Ffmpeg::find(Some(bin.path().as_os_str())), Err(Error::NoFfmpeg)));
    for (script, words) in
        [("echo No space left on device >&2; exit 1", "No space left"), ("exit 0", "has 0 frames")]
    {
        fs::write(bin.path().join("ffmpeg"), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(bin.path().join("ffmpeg"), fs::Permissions::from_mode(0o700)).unwrap();
        let error = attempt(&Ffmpeg::find(Some(bin.path().as_os_str())).unwrap(), u64::MAX);
        assert!(error.contains(words), "{error}");
    }

    fs::remove_file(frame_path(&take.folder(), 0)).unwrap();
    assert!(attempt(&ffmpeg(), u64::MAX).contains("none of this recording's frames"));
}
