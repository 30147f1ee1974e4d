//! The steps of a recording, and editing it through the tools.

use std::fs;

use serde_json::{Value, json};
use tabwright_tests::{Demos, Mcp, assert_has, assert_lacks, open};

use super::{TOKEN_PAGE, folder, frames, seal, shows_red, start, stop};

const FORM: &str = r#"<body style="margin: 20px; height: 2400px">
  <label>Drink: <select><option>Coffee<option>Tea<option>Water</select></label>
  <label>Receipt <input type=file></label>
  <button onclick="confirm('Order it?')">Order</button>
  <p style="margin-top: 1200px"><span contenteditable role=textbox aria-label=Notes style="display: block; white-space: pre-wrap; border: 1px solid"></span>"#;

fn steps(agent: &Mcp, id: &str) -> Vec<Value> {
    agent.json("get_recording", json!({ "recording_id": id, "max_chars": 0 }))["steps"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn each_action_is_a_step_with_what_chrome_drew_for_it_and_without_what_was_typed() {
    let (_site, agent) = open(FORM);
    fs::write(agent.rig.work().join("receipt.txt"), "Paid").unwrap();
    let id = start(&agent);
    agent.ok("select", json!({ "selector": "select", "value": "Tea" }));
    agent.ok("upload", json!({ "selector": "input", "files": ["receipt.txt"] }));
    agent.click("button");
    agent.ok("dialog", json!({ "accept": false }));
    agent.fill("span", "no milk\nno sugar\nno hurry");
    for key in ["Control+a", "q"] {
        agent.ok("press_key", json!({ "key": key }));
    }
    stop(&agent);

    let steps = steps(&agent, &id);
    let wanted = [
        "Choose Tea in Drink.",
        "Click Receipt and choose receipt.txt.",
        "Click Order.",
        "Click Cancel in the dialog.",
        "Fill in Notes.",
        "Press Ctrl+A.",
        "Press a key.",
    ];
    assert_eq!(steps.iter().map(|step| step["text"].as_str().unwrap()).collect::<Vec<_>>(), wanted);
    assert!(steps[4]["rect"][3].as_u64() > Some(50), "the field as it grew: {}", steps[4]);
    let stored = fs::read_to_string(folder(&agent.rig, &id).join("steps.jsonl")).unwrap();
    assert_has!(stored, r#""choices":["Coffee","Tea","Water"]"#, "Order it?");
    assert_has!(super::log(&agent.rig, &id), r#""type":"scroll""#);
    assert_lacks!(stored, "milk", "\"Q\"", agent.rig.work().to_str().unwrap());

    for step in ["step 1", "step 2", "step 4"] {
        let still = agent.call(
            "render_recording",
            json!({ "recording_id": id, "still": step, "size": "640x360" }),
        );
        let picture = image::load_from_memory(&still.images[0]).unwrap().into_rgb8();
        let accent =
            picture.pixels().filter(|pixel| super::near(&pixel.0, [26, 104, 220], 14)).count();
        assert!(accent > 300, "{step} shows its panel: {accent}");
    }
}

#[test]
fn typing_keeps_its_frames_once_a_secret_is_sealed() {
    let (_site, agent) = open(&format!(
        "{TOKEN_PAGE}<input id=plain style='font: inherit' onkeydown='const end = Date.now() + 40; while (Date.now() < end);'>"
    ));
    agent.ok("viewport", json!({ "width": 500, "height": 400 }));
    seal(&agent);
    agent.eval("token.remove()");
    let id = start(&agent);
    agent.ok(
        "type_text",
        json!({ "selector": "#plain", "text": "only ordinary words, key by key" }),
    );
    let typed = frames(&agent.rig, &id).len();
    assert!(typed > 3, "{typed} frames");

    // The form empties itself at Enter, so only a frame from between the two inputs has the secret's place.
    agent.ok("fill", json!({ "selector": "form input", "secret": "token", "submit": true }));
    stop(&agent);
    let (all, field) = (frames(&agent.rig, &id), &steps(&agent, &id)[1]["rect"]);
    let [x, y] = [0, 1].map(|i| field[i].as_u64().unwrap() as u32);
    let has_dots = |frame: &image::RgbImage| {
        (10..100)
            .filter(|dx| frame.get_pixel(x + dx, y + field[3].as_u64().unwrap() as u32 / 2)[0] < 90)
            .count()
            > 30
    };
    assert!(all[typed..].iter().any(has_dots) && !all.iter().any(shows_red));
}

#[test]
fn sealing_reaches_steps_guides_and_stills() {
    let (_site, agent) = open(&TOKEN_PAGE.replace("<p id", "<p role=button id"));
    let id = start(&agent);
    agent.click("#token");
    stop(&agent);
    agent.ok("render_recording", json!({ "recording_id": id, "format": "guide" }));
    agent.ok("render_recording", json!({ "recording_id": id, "still": 0.5, "draft": true }));
    let folder = folder(&agent.rig, &id);
    assert_has!(fs::read_to_string(folder.join("guide.md")).unwrap(), "9f8e7d6c5b4a");
    seal(&agent);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4, "only the recording is left");
    assert_lacks!(fs::read_to_string(folder.join("steps.jsonl")).unwrap(), "9f8e7d6c5b4a");
}

#[test]
fn the_flow_on_djangos_admin_renders_with_its_edits() {
    let demos = Demos::new(1);
    let (agent, id) = (&demos.agent, demos.play_django_admin()["recording_id"].clone());
    let render = |edits: Value, path: &str| json!({ "recording_id": id, "edits": edits, "path": path, "draft": true });
    let outside = |name: &str| json!(Demos::django_admin().join(name));
    for edits in [outside("edits.json"), json!({ "logo": { "file": outside("logo.png") } })] {
        agent.refused("render_recording", render(edits, "a.mp4"), "file_access_denied");
    }
    assert_has!(
        agent.refused(
            "render_recording",
            render(json!({ "cut": ["step 30"] }), "a.mp4"),
            "invalid_arguments"
        ),
        "cut[0]"
    );

    for name in ["edits.json", "logo.png"] {
        fs::copy(Demos::django_admin().join(name), agent.rig.work().join(name)).unwrap();
    }
    assert_eq!(agent.json("render_recording", render("edits.json".into(), "a.mp4"))["height"], 480);
    assert_eq!(agent.json("render_recording", render("edits.json".into(), "a.md"))["steps"], 8);
    let guide = fs::read_to_string(agent.rig.work().join("a.md")).unwrap();
    assert_has!(
        guide,
        "## Sign in as a librarian",
        "2. Fill in **Password** and press **Enter**.",
        "Choose **Writer 007**"
    );
    assert_lacks!(guide, "127.0.0.1");
}
