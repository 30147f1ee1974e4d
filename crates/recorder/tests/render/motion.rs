//! Typing, scrolling, the camera, the cursor, and what Chrome draws outside the page.

use serde_json::json;
use tabwright_pixels::{Rect, Rgba};
use tabwright_recorder::format::Event;

use crate::scripted::{ALL, BLACK, BLUE, Boxes, GREEN, PLAIN, Script, click, count, writing};
use crate::{MAGENTA, RED, find, near};

const FIELD: Rect = Rect::new(40.0, 40.0, 240.0, 80.0);

#[test]
fn several_lines_are_typed_one_after_another() {
    let gutter = vec![(Rect::new(48.0, 40.0, 2.0, 80.0), BLACK)];
    let lines = [0.0, 1.0, 2.0].map(|line| Rect::new(60.0, 52.0 + 16.0 * line, 200.0, 12.0));
    let text =
        (0..).zip(lines).flat_map(|(seed, line)| writing(seed, [line.x, line.y], 200, BLACK));
    let frames = Script::showing(gutter.clone())
        .fill("Notes", FIELD, text.chain(gutter).collect())
        .take()
        .frames(&PLAIN);
    let ink = |frame: &[Rgba]| lines.map(|line| count(frame, line, BLACK));
    let whole = ink(frames.last().unwrap());
    let parts: Vec<[usize; 3]> = frames
        .iter()
        .map(|frame| std::array::from_fn(|i| ink(frame)[i] * 100 / whole[i]))
        .collect();
    for line in 0..3 {
        assert!(parts.iter().any(|part| (30..70).contains(&part[line])), "line {line} is typed");
        assert!(
            parts.iter().all(|part| line == 0 || part[line] == 0 || part[line - 1] > 95),
            "{parts:?}"
        );
    }
}

#[test]
fn in_a_scroll_the_thumb_stays_whole_and_sticky_parts_hold_still() {
    let (bar, button) = (Rect::new(0.0, 0.0, 460.0, 36.0), Rect::new(330.0, 210.0, 80.0, 36.0));
    let page = |offset: f64| -> Boxes {
        let text =
            (0..30).flat_map(|line| writing(line, [20.0, line as f64 * 24.0 - offset], 420, BLACK));
        // The bar gains a title once the page has moved.
        let sticky = [
            vec![(bar, BLUE), (button, GREEN)],
            writing(90, [170.0, 12.0], 280, [255; 4]),
            writing(91 + offset as u64, [10.0, 12.0], 100, [255; 4]),
        ];
        let thumb = (Rect::new(468.0, 10.0 + offset, 8.0, 60.0), RED);
        text.chain(sticky.concat())
            .chain(writing(92, [346.0, 222.0], 48, [255; 4]))
            .chain([thumb])
            .collect()
    };
    let frames = Script::showing(page(0.0)).scroll(120.0, page(120.0)).take().frames(&PLAIN);
    let thumbs: Vec<_> = frames.iter().map(|frame| find(frame, RED).unwrap()).collect();
    assert!(
        thumbs.iter().all(|thumb| (thumb.h - 60.0).abs() <= 2.0)
            && thumbs.is_sorted_by(|a, b| a.y <= b.y + 1.0),
        "{thumbs:?}"
    );
    assert!(
        thumbs.iter().filter(|thumb| (30.0..110.0).contains(&thumb.y)).count() > 4,
        "it glides"
    );
    for (frame, (part, colour)) in
        frames.iter().flat_map(|frame| [(frame, (bar, BLUE)), (frame, (button, GREEN))])
    {
        let shown = find(frame, colour).unwrap();
        assert!(part.grow(1.0).contains(&shown) && shown.grow(2.0).contains(&part), "{shown:?}");
        assert!(count(frame, part.grow(-2.0), BLACK) < 10, "no text slides over it");
    }
}

#[test]
fn the_camera_reverses_once_across_a_form_of_five_fields() {
    let field =
        |i: u64| Rect::new(if i == 3 { 220.0 } else { 150.0 }, 14.0 + 52.0 * i as f64, 150.0, 28.0);
    // The stripe's width in the video tells the zoom.
    let form = |filled: u64| -> Boxes {
        let text =
            (0..filled).flat_map(|i| writing(i, [field(i).x + 8.0, field(i).y + 8.0], 40, BLACK));
        text.chain([(Rect::new(200.0, 0.0, 100.0, 270.0), RED)]).collect()
    };
    let script = (0..5).fold(Script::showing(form(0)), |script, i| {
        // An agent thinks between some steps, and says what it does.
        let script = if i == 2 {
            script.after(20_000, form(i)).marker("Now the address, which is the longest part")
        } else {
            script
        };
        script.fill("Field", field(i), form(i + 1))
    });
    let frames = script.take().frames(&["--without", "captions"]);
    let widths: Vec<f64> = frames.iter().map(|frame| find(frame, RED).unwrap().w).collect();
    let (mut reversals, mut is_going_in, mut furthest) = (0, true, widths[0]);
    for &width in &widths {
        if (width > furthest) == is_going_in {
            furthest = width;
        } else if (width - furthest).abs() > 3.0 {
            (reversals, is_going_in, furthest) = (reversals + 1, !is_going_in, width);
        }
    }
    assert_eq!(reversals, 1, "{widths:?}");
    assert!(widths.iter().any(|width| width / widths[0] > 1.5));
}

#[test]
fn the_cursor_leaves_what_it_has_typed_or_revealed() {
    let (button, text) = (Rect::new(340.0, 180.0, 80.0, 30.0), writing(1, [50.0, 100.0], 224, RED));
    let revealed = [text.clone(), writing(2, [344.0, 190.0], 72, BLUE)].concat();
    let frames = Script::showing(Vec::new())
        .fill("Name", FIELD, text)
        .click("Show", button, revealed)
        .take()
        .frames(&["--without", "window,zoom"]);
    for (place, ink) in [(FIELD, RED), (button, BLUE)] {
        let first = frames.iter().position(|frame| count(frame, place, ink) > 0).unwrap();
        let cursor = |frame: &Vec<Rgba>| count(frame, place.grow(20.0), BLACK);
        assert!(cursor(&frames[first - 5]) > 5, "it went there");
        assert!(
            frames[first + 20..first + 40].iter().all(|frame| cursor(frame) == 0),
            "and it does not stay"
        );
    }
}

#[test]
fn a_list_a_dialog_a_chooser_and_a_chord_show_before_their_effect() {
    const ACCENT: Rgba = [26, 104, 220, 255];
    let list = Rect::new(40.0, 20.0, 120.0, 24.0);
    let cases = [
        (
            json!({ "kind": "select", "values": ["Tea"], "choices": ["Coffee", "Tea"] }),
            Some(Event::Type { target: list, chars: 0, took_ms: 1 }),
            ACCENT,
        ),
        (json!({ "kind": "accept_dialog", "role": "confirm", "name": "Delete it?" }), None, ACCENT),
        (json!({ "kind": "upload", "values": ["notes.txt"] }), Some(click(list)), ACCENT),
        (json!({ "kind": "upload", "values": ["through a hidden input"] }), None, ACCENT),
        (json!({ "kind": "key", "values": ["Ctrl", "K"] }), Some(Event::Key), [30, 33, 44, 255]),
    ];
    for (step, input, colour) in cases {
        let frames = Script::showing(Vec::new())
            .step(step.clone(), input, vec![(Rect::new(0.0, 250.0, 40.0, 20.0), RED)])
            .take()
            .frames(&["--without", "window,zoom"]);
        let effect = frames.iter().position(|frame| find(frame, RED).is_some()).unwrap();
        let is_drawn = |frame: &&Vec<Rgba>| {
            frame.iter().filter(|&&pixel| near(pixel, colour, 30)).count() > 150
        };
        assert!(frames[..effect].iter().filter(is_drawn).count() >= 10, "{step}");
        assert!(!is_drawn(&frames.last().unwrap()), "{step}");
    }
}

#[test]
fn a_caption_lasts_as_long_as_its_steps() {
    let done = |i: u8| vec![(Rect::new(0.0, 0.0, 10.0 * f64::from(i), 10.0), RED)];
    let script = (1..=9).fold(Script::showing(Vec::new()).marker("Nine clicks"), |script, i| {
        script.click("Next", Rect::new(30.0 * f64::from(i), 100.0, 20.0, 20.0), done(i))
    });
    let frames = script.take().frames(&PLAIN);
    let last =
        frames.iter().position(|frame| find(frame, RED).is_some_and(|bar| bar.w > 85.0)).unwrap();
    assert!(last > 10 * 30, "they take over ten seconds");
    assert!(frames[6..last + 15].iter().all(|frame| count(frame, ALL, MAGENTA) > 200));
}
