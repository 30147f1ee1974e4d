//! Step guides.

use std::fs;

use serde_json::json;
use tabwright_pixels::{Bitmap, Rect};

use crate::scripted::{BLACK, GREEN, Script, count, writing};
use crate::{RED, Take, find};

const FIELD: Rect = Rect::new(40.0, 40.0, 200.0, 28.0);
const LINK: Rect = Rect::new(300.0, 200.0, 80.0, 20.0);

fn job() -> Take {
    let (link, typed) = (writing(2, [304.0, 204.0], 72, BLACK), writing(1, [48.0, 48.0], 160, RED));
    let both = [link.clone(), typed].concat();
    let script = Script::showing(link)
        .marker("1. Fill <it> in")
        .fill("Card *number*:", FIELD, both.clone())
        .scroll(0.0, both.clone());
    let script = script.marker("Pay").click("[ada](x) <img src=x>", LINK, both);
    script
        .step(
            json!({ "kind": "key", "values": ["Ctrl", "S"] }),
            tabwright_recorder::format::Event::Key,
            vec![(FIELD, GREEN)],
        )
        .marker("Done")
        .take()
}

fn picture(take: &Take, number: u8) -> Option<Bitmap> {
    Bitmap::from_jpeg(
        &fs::read(take.file(&format!("my guide-pictures/picture-{number:02}.jpg"))).ok()?,
    )
    .ok()
}

#[test]
fn a_guide_has_numbered_steps_with_marked_pictures_under_the_markers() {
    let take = job();
    let text = fs::read_to_string(take.run("my guide.md", &[]).unwrap()).unwrap();
    let lines: Vec<_> =
        text.lines().filter(|line| !line.is_empty() && !line.starts_with("![")).collect();
    let wanted = [
        "# Step by step",
        r"## 1. Fill \<it\> in",
        r"1. Fill in **Card \*number**.",
        "## Pay",
        r"2. Click **\[ada\](x) \<img src=x\>**.",
        "3. Press **Ctrl+S**.",
        "## Done",
    ];
    assert_eq!(lines, wanted);
    assert!(text.ends_with("![Done](my%20guide-pictures/picture-04.jpg)\n"), "{text}");
    for (number, target) in [(1, FIELD), (2, LINK)] {
        let mark = find(picture(&take, number).unwrap().pixels(), [255, 110, 30, 255]).unwrap();
        assert!(mark.contains(&target) && target.grow(9.0).contains(&mark), "{mark:?}");
    }
    assert!(
        count(picture(&take, 1).unwrap().pixels(), FIELD, RED) > 300,
        "it shows what was typed"
    );
    assert!(count(picture(&take, 4).unwrap().pixels(), FIELD, GREEN) > 5000);

    let html = fs::read_to_string(take.run("one.HTML", &["--format", "guide"]).unwrap()).unwrap();
    assert_eq!(
        (html.matches("<img").count(), html.matches("src=\"data:image/jpeg;base64,").count()),
        (4, 4)
    );
    assert!(html.contains("<ol start=\"2\"><li>Click <b>[ada](x) &lt;img src=x&gt;</b>.</li>"));
    assert!(
        take.run("guide.mp4", &["--format", "guide"])
            .unwrap_err()
            .contains("must end in .md or .html")
    );
}

#[test]
fn edits_and_blurs_apply_to_a_guide() {
    let take = job();
    take.run("my guide.md", &[]).unwrap();
    take.edit(json!({
        "title": { "text": "Paying", "note": "- by card" }, "cut": ["step 4"], "blur": [{ "element": "step 1" }, { "element": "step 3" }],
        "captions": [{ "at": "marker 1", "text": "Begin" }, { "at": "Pay", "drop": true }], "steps": [{ "at": "step 1", "text": "Type your card's number." }],
    }));
    let text = fs::read_to_string(take.run("my guide.md", &[]).unwrap()).unwrap();
    let lines: Vec<_> =
        text.lines().filter(|line| !line.is_empty() && !line.starts_with("![")).collect();
    assert_eq!(
        lines,
        [
            "# Paying",
            r"\- by card",
            "## Begin",
            "1. Type your card's number.",
            "2. Click the marked button.",
            "## Done"
        ]
    );
    assert!(!text.contains("ada") && picture(&take, 4).is_none());
    for number in [1, 2] {
        let picture = picture(&take, number).unwrap();
        assert_eq!(
            (count(picture.pixels(), FIELD, RED), count(picture.pixels(), LINK, BLACK)),
            (0, 0)
        );
    }
}
