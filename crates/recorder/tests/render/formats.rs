//! Formats, sizes, colours, captions' text, and renders that fail.

use std::fs;
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;

use tabwright_pixels::{Bitmap, Rect, Rgba};
use tabwright_recorder::Error;
use tabwright_recorder::format::{Event, frame_path};
use tabwright_recorder::options::{Format, Options};
use tabwright_recorder::render::{Ffmpeg, render};

use crate::{
    BUTTON, MAGENTA, RED, SIZE, Take, WHITE, decode, ffmpeg, find, is_built_without, marker, near,
    options, page, probe,
};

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
        if format == Format::Webm && is_built_without("libvpx") {
            continue;
        }
        let rendered = take.render(&Options { format, fps, ..options() });
        let info = probe(&rendered.video_path);
        let seconds: f64 = info["format"]["duration"].as_str().unwrap().parse().unwrap();
        assert!((seconds - 2.34).abs() < 0.1, "{format:?} lasts {seconds}");
        assert_eq!(info["streams"][0]["codec_name"], codec);
        let tags = ["color_space", "color_primaries", "color_transfer"]
            .map(|tag| &info["streams"][0][tag]);
        assert!(format != Format::Mp4 || tags == ["bt709"; 3], "{tags:?}");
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
        if format == Format::Webm && is_built_without("libvpx") {
            continue;
        }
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
    let Err(missing @ Error::NoFfmpeg) = Ffmpeg::find(Some(bin.path().as_os_str())) else {
        panic!("an empty folder has an ffmpeg");
    };
    let told = tabwright_core::Error::from(missing);
    assert_eq!(told.message, "ffmpeg is not on PATH");
    assert!(told.hint.contains("brew install ffmpeg"));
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
