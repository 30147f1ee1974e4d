//! Edits after the take.

use std::fs;
use std::ops::ControlFlow;

use serde_json::{Value, json};
use tabwright_pixels::{Bitmap, Rect, Rgba};
use tabwright_recorder::format::Event;
use tabwright_recorder::render::render;

use crate::scripted::{ALL, BLACK, BLUE, Boxes, GREEN, PLAIN, Script, YELLOW, count, writing};
use crate::{MAGENTA, RED, Take, WHITE, ffmpeg, find, near, options, page, probe};

const COLOURS: [Rgba; 4] = [RED, GREEN, BLUE, YELLOW];

fn button(step: u8) -> Rect {
    Rect::new(100.0 * f64::from(step), 100.0, 40.0, 20.0)
}

/// Three clicks, which turn the page from red to green, blue and yellow. Markers come before the first and the third.
pub fn three_clicks() -> Take {
    let click = |script: Script, step: u8| {
        script.click("Next", button(step), vec![(ALL, COLOURS[usize::from(step)])])
    };
    let script = click(click(Script::showing(vec![(ALL, RED)]).marker("First"), 1), 2);
    click(script.marker("Second"), 3).take()
}

/// For how many seconds the page has each of the colours.
fn lengths(take: &Take) -> [f64; 4] {
    let frames = take.frames(&PLAIN);
    COLOURS.map(|colour| {
        frames.iter().filter(|frame| near(frame[500], colour, 40)).count() as f64 / 30.0
    })
}

#[test]
fn trim_cut_speed_and_hold_change_just_the_time_that_they_name() {
    let take = three_clicks();
    let [red, green, blue, yellow] = lengths(&take);
    // A step runs from 1.05 s before its effect until 0.45 s after it.
    let cases = [
        (json!({ "trim": { "from": "step 2" } }), [0.0, 1.05, blue, yellow]),
        (json!({ "trim": { "to": "step 2" } }), [red, green, 0.45, 0.0]),
        (json!({ "cut": ["Step 2"] }), [red, green - 1.05, blue - 0.45, yellow]),
        (json!({ "cut": [[0.2, "0:00.7"]] }), [red - 0.5, green, blue, yellow]),
        (
            json!({ "speed": [{ "during": "step 2", "times": 3 }] }),
            [red, green - 0.7, blue - 0.3, yellow],
        ),
        (
            json!({ "hold": [{ "at": "step 1", "seconds": 2 }, { "at": "end", "seconds": 1 }] }),
            [red, green + 2.0, blue, yellow + 1.0],
        ),
        (json!({ "cut": ["marker 2"] }), [red, green, 0.2, 0.0]),
    ];
    for (mut edits, wanted) in cases {
        // A caption would keep the time to be read.
        edits["captions"] =
            json!([{ "at": "First", "drop": true }, { "at": "Second", "drop": true }]);
        let found = lengths(take.edit(edits.clone()));
        assert!(
            found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.1
                && (*found == 0.0) == (wanted == 0.0)),
            "{edits}: {found:?}, not {wanted:?}"
        );
    }
}

#[test]
fn a_spinner_is_cut_by_its_step_or_with_all_waits() {
    let spinner = |turn: u8| vec![(Rect::new(f64::from(turn) * 4.0, 50.0, 20.0, 20.0), RED)];
    let clicked = Script::showing(Vec::new()).click("Load", button(1), spinner(0));
    let take = (1..60)
        .fold(clicked, |script, turn| script.after(100, spinner(turn)))
        .after(100, vec![(ALL, GREEN)])
        .take();
    let seconds = |take: &Take| {
        let frames = take.frames(&PLAIN);
        assert!(near(frames.last().unwrap()[0], GREEN, 40), "the result stays");
        frames.iter().filter(|frame| find(frame, RED).is_some()).count() as f64 / 30.0
    };
    assert!(seconds(&take) > 3.0);
    for edits in [json!({ "cut_waits": true }), json!({ "cut": ["after step 1"] })] {
        assert!((0.03..0.5).contains(&seconds(take.edit(edits))));
    }
}

#[test]
fn captions_are_reworded_added_and_dropped() {
    let take = three_clicks();
    let captions = json!([
        { "at": "marker 1", "text": "Reworded", "note": "With a note" },
        { "at": "step 2", "text": "Added, and long enough to need more time than there is" },
        { "at": "Second", "drop": true },
    ]);
    let frames = take.edit(json!({ "captions": captions })).frames(&PLAIN);
    let [(_, first_end, first), (start, end, second)] = &take.subtitles()[..] else {
        panic!("{:?}", take.subtitles())
    };
    assert_eq!((&**first, &second[..5], first_end), ("Reworded\nWith a note", "Added", start));
    assert!(end - start > 3.5, "there is time to read it");
    let plate = |time: f64| find(&frames[(time * 30.0) as usize], MAGENTA);
    assert!(plate(0.5).unwrap().w < plate(start + 0.5).unwrap().w / 2.0);

    let frames =
        take.edit(json!({ "captions": [{ "at": "Second", "drop": true }] })).frames(&PLAIN);
    let has_caption = |colour| {
        frames.iter().any(|frame| near(frame[500], colour, 40) && find(frame, MAGENTA).is_some())
    };
    assert!(has_caption(GREEN) && !has_caption(YELLOW));
}

#[test]
fn a_zoom_is_fixed_or_forbidden() {
    let (mark, page) = (Rect::new(200.0, 140.0, 40.0, 20.0), |mark| vec![(mark, RED)]);
    let take = Script::showing(page(mark))
        .click("A", button(2), page(mark))
        .click("B", button(2).shift(20.0, 0.0), page(mark))
        .take();
    let most_zoom = |take: &Take| {
        let widths = take
            .frames(&["--without", "window,cursor"])
            .into_iter()
            .filter_map(|frame| Some(find(&frame, RED)?.w));
        widths.fold(0.0, f64::max) / mark.w
    };
    let forbidden = json!([{ "during": ["start", "end"], "level": 1 }]);
    for (zoom, wanted) in [
        (json!([]), 1.65),
        (forbidden, 1.0),
        (json!([{ "during": "step 2", "level": 3, "rect": mark }]), 3.0),
    ] {
        let found = most_zoom(take.edit(json!({ "zoom": zoom })));
        assert!((found / wanted - 1.0).abs() < 0.06, "{found}, not {wanted}");
    }
}

/// A long page under a sticky bar. Only the secret is red.
fn page_with_secret(offset: f64) -> Boxes {
    let line = |line: u64| {
        writing(
            line,
            [20.0, line as f64 * 24.0 - offset],
            if line == 13 { 100 } else { 420 },
            BLACK,
        )
    };
    let secret = writing(99, [150.0, 13.0 * 24.0 - offset], 160, RED);
    (0..60).flat_map(line).chain(secret).chain([(Rect::new(0.0, 0.0, 480.0, 30.0), BLUE)]).collect()
}

#[test]
fn a_blurred_region_is_unreadable_in_every_frame_while_it_scrolls() {
    // It slides in, is scrolled frame by frame and under the bar, leaves, and comes back after a jump.
    let slid = Script::showing(page_with_secret(0.0)).scroll(140.0, page_with_secret(140.0));
    let rolled = (1..=16).fold(slid, |script, turn| {
        script.after(50, page_with_secret(140.0 + 11.0 * f64::from(turn)))
    });
    let take = rolled
        .scroll(600.0, page_with_secret(916.0))
        .scroll(-816.0, page_with_secret(100.0))
        .take();
    // Blurred, its red and its white are both pink.
    let sharp_pixels = |frame: &Vec<Rgba>| {
        frame.iter().filter(|&&[r, g, b, _]| r > 150 && g < 70 && b < 70).count()
    };
    assert!(take.frames(&PLAIN).iter().filter(|frame| sharp_pixels(frame) > 200).count() > 50);

    let frames = take
        .edit(json!({ "blur": [{ "rect": [146, 208, 168, 20], "at": "step 3" }] }))
        .frames(&PLAIN);
    let sharp: Vec<_> = frames.iter().map(sharp_pixels).collect();
    assert!(sharp.iter().all(|&pixels| pixels == 0), "{sharp:?}");
    assert!(frames.iter().all(|frame| count(frame, ALL, BLACK) > 15_000), "the rest stays sharp");
    assert!(count(frames.last().unwrap(), ALL, [255, 160, 160, 255]) > 1500);
}

#[test]
fn a_blur_and_a_spotlight_find_a_steps_element_and_keep_to_their_time() {
    let (field, text) = (Rect::new(40.0, 40.0, 200.0, 28.0), writing(1, [48.0, 48.0], 160, BLACK));
    let take = Script::showing(Vec::new())
        .fill("Card", field, text.clone())
        .click("Pay", button(3), text)
        .take();
    let frames = take
        .edit(json!({ "blur": [{ "element": "step 1" }], "spotlight": [{ "element": "step 2" }] }))
        .frames(&PLAIN);
    assert!(
        frames
            .iter()
            .filter(|frame| near(frame[0], WHITE, 8))
            .all(|frame| count(frame, field, BLACK) == 0)
    );
    let dimmed: Vec<_> = frames.iter().filter(|frame| frame[0][0] < 130).collect();
    assert!((25..50).contains(&dimmed.len()) && near(frames.last().unwrap()[0], WHITE, 8));
    assert!(dimmed.iter().all(|frame| {
        find(frame, WHITE).is_some_and(|lit| lit.contains(&button(3)) && lit.w < 60.0)
    }));

    let frames = take
        .edit(json!({ "blur": [{ "element": "step 1", "during": ["start", "step 1"] }] }))
        .frames(&PLAIN);
    assert!(count(frames.last().unwrap(), field, BLACK) > 500);
}

#[test]
fn cards_open_and_close_the_video_and_show_nothing_that_was_trimmed() {
    let take = three_clicks();
    let cyan = [0, 255, 255, 255];
    fs::write(take.file("logo.jpg"), page([64, 64], &[(ALL, cyan)])).unwrap();
    let edits = json!({
        "trim": { "from": "step 2", "to": "step 2" }, "captions": [{ "at": "Second", "drop": true }],
        "title": { "text": "A title", "seconds": 2 }, "end": { "text": "The end of it all", "seconds": 1 },
        "logo": { "file": "logo.jpg", "corner": "top-left" },
    });
    let frames =
        take.edit(edits).frames(&["--without", "window,zoom,cursor", "--background", "black"]);
    let is_card =
        |frame: &&Vec<Rgba>| near(frame[480 * 260], BLACK, 12) && count(frame, ALL, WHITE) > 80;
    assert!((60..66).contains(&frames.iter().take_while(is_card).count()));
    assert!((18..24).contains(&frames.iter().rev().take_while(is_card).count()));
    assert!(find(&frames[0], WHITE).unwrap().w < find(frames.last().unwrap(), WHITE).unwrap().w);
    assert!(
        frames.iter().all(|frame| frame[480 * 260][0] < 30),
        "neither the red page nor the yellow one"
    );
    assert!(
        (find(&frames[0], cyan).unwrap().centre()[0] - 240.0).abs() < 3.0
            && find(&frames[80], cyan).unwrap().right() < 40.0
    );
    assert!((take.subtitles()[0].0 - 2.0).abs() < 0.01);
}

#[test]
fn the_title_bar_shows_another_address() {
    let at = |url: &str| {
        Script::showing(Vec::new())
            .event(Event::Navigate { url: url.into(), same_document: false })
            .take()
    };
    let first_frame = |take: &Take| take.frames(&[]).swap_remove(0);
    let (local, public) =
        (at("http://127.0.0.1:8000/admin/"), first_frame(&at("https://example.com/admin/")));
    assert!(first_frame(&local) != public);
    for edits in
        [json!({ "origin": "https://example.com/" }), json!({ "address": "example.com/admin" })]
    {
        assert!(first_frame(local.edit(edits)) == public);
    }
}

#[test]
fn a_still_and_a_draft_show_the_edits() {
    let take = three_clicks();
    take.edit(json!({ "trim": { "from": "step 2" }, "title": { "text": "Title" } }));
    let still = |at: &str| {
        take.run("still.jpg", &["--still", at, "--background", "black"]).map(|path| {
            Bitmap::from_jpeg(&fs::read(path).unwrap()).unwrap().pixels()[480 * 60 + 240]
        })
    };
    for (at, colour) in [("1", BLACK), ("step 2", GREEN), ("Second", BLUE), ("end", YELLOW)] {
        assert!(near(still(at).unwrap(), colour, 20), "{at}");
    }
    assert!(
        still("step 1").unwrap_err().contains("is cut out")
            && still("99").unwrap_err().contains("outside the video")
    );

    let [whole, draft] = [&["--constant-rate"][..], &["--constant-rate", "--draft"]]
        .map(|flags| probe(&take.run("out.mp4", flags).unwrap()));
    let number = |value: &Value| value.as_str().unwrap().parse::<f64>().unwrap();
    assert!(
        (number(&whole["format"]["duration"]) - number(&draft["format"]["duration"])).abs() < 0.1
    );
    assert!(
        number(&draft["streams"][0]["nb_frames"]) < number(&whole["streams"][0]["nb_frames"]) / 2.5
    );
}

#[test]
fn a_wrong_edit_is_refused_by_name_and_nothing_is_written() {
    let take = three_clicks();
    let cases = [
        (json!({ "cuts": [] }), "unknown field `cuts`, expected one of `trim`, `cut`"),
        (
            json!({ "cut": ["step 1", "step 9"] }),
            "`cut[1]` is wrong: there is no step 9; the recording has 3",
        ),
        (json!({ "cut": [1, 2] }), "`cut[0]` is wrong: 1 has no length"),
        (json!({ "cut": [["step 3", "step 1"]] }), "does not end after it starts"),
        (json!({ "cut": [[1, 500]] }), "500 is outside the video"),
        (
            json!({ "trim": { "from": "step 3", "to": "step 1" } }),
            "`trim` is wrong: nothing of the video is left",
        ),
        (
            json!({ "speed": [{ "during": "Third", "times": 2 }] }),
            r#"`speed[0]` is wrong: "Third" is no marker's label"#,
        ),
        (
            json!({ "speed": [{ "during": "First", "times": 0 }] }),
            "`times` is 0; it must be from 0.1 to 50",
        ),
        (
            json!({ "hold": [{ "at": 1, "seconds": "long" }] }),
            "`hold[0].seconds` is wrong: invalid type",
        ),
        (
            json!({ "cut": ["Second"], "hold": [{ "at": "end", "seconds": 1 }] }),
            r#"`hold[0]` is wrong: "end" is cut out"#,
        ),
        (json!({ "captions": [{ "at": "step 1", "drop": true }] }), "a new caption needs `text`"),
        (json!({ "captions": [{ "at": "First", "audio": "none.wav" }] }), "there is no file"),
        (json!({ "narrate": true }), "set speech_command under [recording]"),
        (
            json!({ "zoom": [{ "during": "First" }] }),
            "`zoom[0]` is wrong: give `level`, `element` or `rect`",
        ),
        (json!({ "blur": [{ "rect": [1, 1, 9, 9] }] }), "`blur[0]` is wrong: a `rect` needs `at`"),
        (json!({ "blur": [{ "rect": [900, 1, 9, 9], "at": 0 }] }), "in a page of 480 by 270"),
        (json!({ "spotlight": [{ "element": "First" }] }), "is not a step"),
        (json!({ "title": { "text": " " } }), "`title` is wrong: `text` must have"),
        (json!({ "logo": { "file": "edits.json" } }), "is not a PNG or JPEG"),
        (json!([]), "edits must be a JSON object"),
    ];
    for (edits, words) in cases {
        let error = take.edit(edits).run("out.mp4", &[]).unwrap_err();
        assert!(error.contains(words) && !take.file("out.mp4").exists(), "{error}");
    }
    fs::write(take.file("edits.json"), "{\n\"cut\": [],\n}").unwrap();
    assert!(
        take.run("out.mp4", &[])
            .unwrap_err()
            .contains("edits.json: it is not JSON: trailing comma at line 3")
    );
    fs::write(take.file("edits.json"), "\u{feff}{\r\n\r\n\"cut\": [\" STEP  2 \"]\r\n}\r\n")
        .unwrap();
    assert!(take.run("still.jpg", &["--still", "step 2"]).unwrap_err().contains("is cut out"));
}

#[test]
fn any_edits_give_a_still_and_a_guide_or_an_error() {
    let (take, mut rng, mut made) = (three_clicks(), fastrand::Rng::with_seed(9), 0);
    for _ in 0..60 {
        let mut when = || match rng.u8(..6) {
            0 => json!(rng.f64() * 7.0),
            1 => json!(format!("marker {}", rng.u8(1..3))),
            2 => json!(rng.choice(["start", "end", "after step 1"])),
            _ => json!(format!("step {}", rng.u8(1..4))),
        };
        let rect = [-1e3, 50.0, 1e9, 0.5e3];
        let all = json!({
            "trim": { "from": when() }, "cut": [[when(), when()]], "speed": [{ "during": when(), "times": 50 }],
            "hold": [{ "at": when(), "seconds": 1 }], "captions": [{ "at": when(), "text": "A" }, { "at": when(), "text": "B" }],
            "zoom": [{ "during": when(), "level": 4 }], "blur": [{ "rect": rect, "at": when() }],
            "spotlight": [{ "element": "step 2", "during": when() }], "title": { "text": "T" }, "end": { "text": "E" },
        });
        let at = when();
        let some = all.as_object().unwrap().clone().into_iter().filter(|_| rng.bool());
        take.edit(Value::Object(some.collect()));
        let at = at.as_str().map_or(at.to_string(), Into::into);
        for outcome in [take.run("still.jpg", &["--still", &at]), take.run("guide.html", &[])] {
            made += usize::from(outcome.is_ok());
            assert!(
                outcome.as_ref().err().is_none_or(|error| error.contains(" is wrong: ")),
                "{outcome:?}"
            );
        }
    }
    assert!(made > 30, "{made}");
}

#[test]
fn subtitles_that_the_user_wrote_or_changed_are_kept() {
    let (take, reword) =
        (three_clicks(), |text: &str| json!({ "captions": [{ "at": "First", "text": text }] }));
    for text in ["One", "Two"] {
        take.edit(reword(text)).run("out.mp4", &["--draft"]).unwrap();
        assert!(
            take.subtitles()[0].2 == text && !take.file("out.tabwright.srt").exists(),
            "its own are replaced"
        );
    }
    let corrected = fs::read_to_string(take.file("out.srt")).unwrap().replace("Two", "Deux");
    fs::write(take.file("out.srt"), &corrected).unwrap();
    for _ in 0..2 {
        let going_on = &mut |_, _| ControlFlow::Continue(());
        let rendered =
            render(&take.folder(), &take.file("out.mp4"), &options(), &ffmpeg(), going_on).unwrap();
        assert_eq!(fs::read_to_string(take.file("out.srt")).unwrap(), corrected);
        assert!(
            rendered.warnings[0].contains("so it is kept")
                && rendered.srt_path == take.file("out.tabwright.srt")
        );
    }
}
