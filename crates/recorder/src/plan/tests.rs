use tabwright_pixels::Rect;

use super::*;
use crate::format::{Entry, Event, Frame};
use crate::options::Options;

fn frame(n: u32, crc: u32) -> Event {
    Event::Frame(Frame { n, viewport: [1280, 720], bytes: 1000, crc })
}

fn click(x: f64, y: f64) -> Event {
    Event::Click { at: [x, y], target: Some(Rect::around([x, y], 80.0, 30.0)) }
}

fn marker(label: &str) -> Event {
    Event::Marker { label: label.into(), note: None }
}

fn navigate() -> Event {
    Event::Navigate { url: "example.com".into(), same_document: false }
}

fn edit(
    log: impl IntoIterator<Item = (u64, Event)>,
    duration_ms: u64,
    options: &Options,
) -> Timeline {
    let mut entries: Vec<_> = [(0, navigate()), (0, frame(0, 0))]
        .into_iter()
        .chain(log)
        .map(|(ts_ms, event)| Entry { ts_ms, event })
        .collect();
    entries.sort_by_key(|entry| entry.ts_ms);
    Timeline::new(&entries, duration_ms, options).unwrap()
}

#[test]
fn a_minute_of_blinking_caret_shrinks_and_the_marker_stays_with_its_picture() {
    let blinks = (1..120).map(|n| (u64::from(n) * 500, frame(n, n % 2)));
    let timeline = edit(
        blinks.chain([(60_000, frame(120, 7)), (60_010, marker("Done"))]),
        90_000,
        &Options::default(),
    );
    assert!(timeline.seconds < 5.0, "{}", timeline.seconds);
    assert!((timeline.markers[0].at - timeline.shots.last().unwrap().at).abs() < 0.05);
}

#[test]
fn a_message_in_the_middle_of_a_long_wait_is_still_seen() {
    let timeline =
        edit([(20_000, frame(1, 1)), (24_000, frame(2, 2))], 60_000, &Options::default());
    assert!(timeline.shots[2].at - timeline.shots[1].at >= 1.0);
}

#[test]
fn typing_and_scrolling_are_replayed_to_their_last_frame_unless_turned_off() {
    let field = Rect::new(10.0, 10.0, 300.0, 30.0);
    let log = [
        (100, Event::Type { target: field, chars: 20, took_ms: 40 }),
        (120, frame(1, 1)),
        (160, frame(2, 2)),
        (200, Event::Scroll { dy: 400.0 }),
        // The frame of a scroll into view can come after the click that it was for.
        (205, click(600.0, 300.0)),
        (240, frame(3, 3)),
    ];
    let timeline = edit(log.clone(), 300, &Options::default());
    let replays: Vec<_> =
        timeline.shots.iter().map(|shot| (shot.frame.n, shot.replay.map(|r| r.effect))).collect();
    assert_eq!(
        replays,
        [(0, None), (2, Some(Effect::Typing(field))), (3, Some(Effect::Scrolling(400.0)))]
    );
    assert_eq!(timeline.shots[2].progress(timeline.actions[1].at), None);

    let plain =
        edit(log, 300, &Options { typing: false, smooth_scroll: false, ..Options::default() });
    assert!(plain.shots.len() == 4 && plain.shots.iter().all(|shot| shot.replay.is_none()));
}

#[test]
fn the_camera_is_in_for_a_click_stays_for_a_near_one_and_leaves_on_navigation() {
    let log = [(10, click(200.0, 200.0)), (20, click(260.0, 240.0)), (40, navigate())];
    let timeline = edit(log, 50, &Options::default());
    let camera = Camera::new(&timeline, true);
    let [first, second] = [0, 1].map(|i| timeline.actions[i].at);
    assert_eq!(camera.zoom(first - 0.9), 1.0);
    assert!(camera.zoom(first) > 1.6);
    assert_eq!(camera.at(first), camera.at(second));
    assert_eq!(camera.zoom(timeline.new_views[0] + 0.8), 1.0);
    assert_eq!(Camera::new(&timeline, false).zoom(first), 1.0);
}

#[test]
fn a_caption_moves_out_of_the_way_of_each_action() {
    let timeline = edit(
        [(0, marker("Look")), (10, click(640.0, 690.0)), (20, click(640.0, 10.0))],
        50,
        &Options::default(),
    );
    let positions = [Rect::new(600.0, 960.0, 720.0, 80.0), Rect::new(600.0, 40.0, 720.0, 80.0)];
    let captions =
        place(0, &cues(&timeline)[0], positions, &timeline, &Camera::new(&timeline, true));
    assert_eq!(
        captions.iter().map(|caption| caption.rect).collect::<Vec<_>>(),
        [positions[1], positions[0]]
    );
    assert!(timeline.actions[0].at < captions[0].end && captions[0].end < timeline.actions[1].at);
}

#[test]
fn any_log_gives_ordered_times_a_smooth_camera_and_a_cursor_on_target() {
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..100 {
        let options =
            Options { keep_idle: round % 2 == 0, window: round % 3 > 0, ..Options::default() };
        let mut ts_ms = 0;
        let log: Vec<_> = (1..20)
            .map(|n| {
                ts_ms += if rng.bool() { rng.u64(1..30) } else { rng.u64(1..3000) };
                let [x, y] = [rng.f64() * 1500.0 - 100.0, rng.f64() * 900.0 - 100.0];
                let event = match rng.u8(..9) {
                    0 | 1 => click(x, y),
                    2 => Event::Type {
                        target: Rect::new(x, y, y.abs(), 30.0),
                        chars: rng.u32(..90),
                        took_ms: rng.u64(..200),
                    },
                    3 => Event::Scroll { dy: y - 400.0 },
                    4 => marker("A step"),
                    5 => navigate(),
                    _ => frame(n, rng.u32(..4)),
                };
                (ts_ms, event)
            })
            .collect();
        let timeline = edit(log, ts_ms, &options);
        assert!(
            timeline.shots.is_sorted_by_key(|shot| shot.at)
                && timeline.actions.is_sorted_by_key(|a| a.at)
        );
        if options.keep_idle {
            assert_eq!(timeline.seconds, ts_ms as f64 / 1000.0);
        } else {
            assert!(
                cues(&timeline).iter().all(|cue| cue.end - cue.start >= 1.499),
                "round {round}"
            );
        }

        let camera = Camera::new(&timeline, true);
        let stage = Rect::new(0.0, 0.0, 1920.0, 1080.0);
        for tick in 0..(timeline.seconds * 30.0) as u32 {
            let [a, b] = [tick, tick + 1].map(|tick| camera.at(f64::from(tick) / 30.0));
            assert!(stage.grow(1e-6).contains(&a), "round {round}: {a:?}");
            assert!(
                (a.x - b.x).abs().max((a.w - b.w).abs()) < 100.0,
                "round {round}: {a:?} to {b:?}"
            );
        }
        for action in &timeline.actions {
            let pointer = Cursor::new(&timeline).unwrap().at(action.at, &camera).unwrap();
            let target = camera.project(action.at, Rect::around(action.point, 0.01, 0.01));
            assert!(target.contains(&Rect::around(pointer.at, 0.0, 0.0)), "round {round}");
            assert!(options.keep_idle || stage.grow(0.1).contains(&target), "round {round}");
        }
    }
}
