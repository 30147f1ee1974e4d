//! Capture in real Chrome, and rendering through the tools and the command line.

mod steps;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use image::RgbImage;
use serde_json::{Value, json};
use tabwright_tests::{Demos, Mcp, Rig, Site, assert_has, assert_lacks, eventually, kill, open};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 160, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const FORM: &str = r#"<body style="margin: 0; background: #00f">
  <button style="position: absolute; left: 100px; top: 100px; width: 80px; height: 40px"
          onclick="document.body.style.background = '#00a000'">Go</button><input>"#;

fn start(agent: &Mcp) -> String {
    agent.json("start_recording", json!({}))["recording_id"].as_str().unwrap().into()
}

fn mark(agent: &Mcp, label: &str) {
    agent.ok("add_marker", json!({ "label": label }));
}

fn stop(agent: &Mcp) -> Value {
    agent.json("stop_recording", json!({}))
}

fn folder(rig: &Rig, id: &str) -> PathBuf {
    rig.home().join("recordings").join(id)
}

fn log(rig: &Rig, id: &str) -> String {
    fs::read_to_string(folder(rig, id).join("events.jsonl")).unwrap()
}

fn frames(rig: &Rig, id: &str) -> Vec<RgbImage> {
    let mut paths: Vec<_> = fs::read_dir(folder(rig, id).join("frames"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths.iter().map(|path| image::open(path).unwrap().into_rgb8()).collect()
}

fn near(pixel: &[u8], colour: [u8; 3], tolerance: u8) -> bool {
    (0..3).all(|i| pixel[i].abs_diff(colour[i]) <= tolerance)
}

fn is(frame: &RgbImage, colour: [u8; 3]) -> bool {
    near(&frame.get_pixel(frame.width() * 3 / 4, frame.height() * 3 / 4).0, colour, 8)
}

fn shows_red(frame: &RgbImage) -> bool {
    frame.as_raw().chunks(3).any(|pixel| pixel[0] > 200 && pixel[1] < 110 && pixel[2] < 110)
}

/// The colour at the middle of the video, 30 times a second.
fn middles(video: &Path) -> Vec<[u8; 3]> {
    let args = "-vf fps=30,crop=16:16,scale=1:1 -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo -";
    let decoded = Command::new("ffmpeg")
        .args(["-v", "error", "-i"])
        .arg(video)
        .args(args.split(' '))
        .output()
        .unwrap();
    assert!(decoded.status.success(), "{decoded:?}");
    decoded.stdout.as_chunks().0.to_vec()
}

fn render_small(rig: &Rig, id: &str) -> Vec<[u8; 3]> {
    let flags = [
        "render",
        id,
        "-o",
        "out.mp4",
        "--size",
        "320x180",
        "--keep-idle",
        "--without",
        "cursor,zoom",
    ];
    middles(Path::new(rig.cli(&flags).ok().trim()))
}

#[test]
fn a_run_in_an_odd_viewport_renders_as_long_as_the_clock() {
    let (_site, agent) = open(FORM);
    agent.ok("viewport", json!({ "width": 1281, "height": 657 }));
    agent.eval("window.changes = 0; new MutationObserver(() => changes++).observe(document, { childList: true, subtree: true }); 0");
    let outer = Instant::now();
    let id = start(&agent);
    let inner = Instant::now();
    agent.fill("input", "not for the log");
    std::thread::sleep(Duration::from_millis(700));
    agent.click("button");
    let label = r#"It's "100%"; a\b"#;
    agent.ok("add_marker", json!({ "label": label, "description": "Second line" }));
    std::thread::sleep(Duration::from_millis(300));
    let inner = inner.elapsed().as_secs_f64();
    assert_eq!(stop(&agent)["markers"], 1);
    let outer = outer.elapsed().as_secs_f64();
    assert_eq!(agent.eval("changes"), 0, "nothing is put in the page");
    assert_eq!(frames(&agent.rig, &id)[0].dimensions(), (1281, 657));
    assert_lacks!(log(&agent.rig, &id), "not for the log");

    let options = json!({ "keep_idle": true, "size": "320x180", "cursor": false });
    let answer = agent.call(
        "render_recording",
        json!({ "recording_id": id, "options": options, "zoom": false, "contact_sheet": true }),
    );
    let rendered = answer.json();
    assert!(image::load_from_memory(&answer.images[0]).unwrap().width() > 900);
    assert_has!(
        fs::read_to_string(rendered["srt_path"].as_str().unwrap()).unwrap(),
        format!("\n{label}\nSecond line\n")
    );
    let colours = middles(Path::new(rendered["video_path"].as_str().unwrap()));
    let seconds = colours.len() as f64 / 30.0;
    assert!(
        inner - 0.05 < seconds && seconds < outer + 0.05,
        "{seconds} s, not {inner} to {outer}"
    );

    let saved = agent.json("get_recording", json!({ "recording_id": id }));
    assert_eq!(saved["video_path"], rendered["video_path"]);
    let click =
        saved["events"].as_array().unwrap().iter().find(|event| event["type"] == "click").unwrap();
    assert_eq!(click["target"], json!([100.0, 100.0, 80.0, 40.0]));
    let at = |event: &Value| (event["ts_ms"].as_u64().unwrap() * 30 / 1000) as usize;
    assert!(colours[..at(click)].iter().all(|colour| near(colour, BLUE, 4)), "{colours:?}");
    assert!(
        colours[at(&saved["markers"][0]) + 1..].iter().all(|colour| near(colour, GREEN, 4)),
        "{colours:?}"
    );
}

#[test]
fn capture_is_at_2x_and_follows_navigation_resizing_and_tabs() {
    let site = Site::new()
        .with_page("/blue", FORM)
        .with_page("/green", "<body bgcolor=#00a000>")
        .with_page("/red", "<body bgcolor=red>");
    let agent =
        Rig::new().with_config("[browser]\nargs = ['--force-device-scale-factor=2']").standalone();
    let first = agent.json("open_session", json!({}))["target_id"].clone();
    agent.ok("viewport", json!({ "width": 400, "height": 300 }));
    agent.go(&site.url("/blue"));
    let started = agent.json("start_recording", json!({}));
    assert_eq!(started["scale"], 2.0);
    let id = started["recording_id"].as_str().unwrap();
    let latest = |step| {
        mark(&agent, step);
        frames(&agent.rig, id).pop().unwrap()
    };
    agent.go(&site.other_url("/green?token=abc#def"));
    assert!(is(&latest("another site"), GREEN));
    agent.ok("viewport", json!({ "width": 301, "height": 401 }));
    assert_eq!(latest("resized").dimensions(), (602, 802));
    agent.eval("document.body.style.height = '2000px'");
    agent.ok("screenshot", json!({ "full": true, "path": "full.png" }));
    latest("after a screenshot");
    assert!(frames(&agent.rig, id).iter().all(|frame| frame.height() <= 802));

    agent.ok("new_tab", json!({ "url": site.url("/red") }));
    assert!(is(&latest("a new tab"), RED));
    agent.ok("navigate", json!({ "url": site.url("/blue"), "target_id": first }));
    assert!(is(&latest("the first tab, by name"), BLUE));
    agent.ok("close_tab", json!({ "target_id": first }));
    assert!(is(&latest("what is left"), RED));
    stop(&agent);
    assert_has!(log(&agent.rig, id), format!("\"{}\"", site.other_url("/green")));
    assert_lacks!(log(&agent.rig, id), "token=abc");
}

#[test]
fn a_recording_cut_off_by_a_crash_is_listed_and_renders() {
    let (site, rig) = (Site::new().with_page("/", FORM), Rig::new());
    rig.cli(&["navigate", &site.url("/")]).ok();
    let id = rig.cli(&["start-recording"]).json()["recording_id"].as_str().unwrap().to_owned();
    assert_has!(rig.cli(&["render", &id]).stderr, "still running");
    rig.cli(&["click", "button"]).ok();
    rig.cli(&["add-marker", "Clicked"]).ok();
    eventually("a heartbeat after the marker", || {
        log(&rig, &id).split("Clicked").last().unwrap().matches("alive").count() > 1
    });
    kill(rig.cli(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap() as u32);
    eventually("it is listed", || rig.cli(&["list-recordings"]).stdout.contains("interrupted"));
    let colours = render_small(&rig, folder(&rig, &id).to_str().unwrap());
    assert!(near(&colours[0], BLUE, 8) && near(colours.last().unwrap(), GREEN, 8));
}

#[test]
fn auto_record_the_size_limit_retention_and_the_library() {
    let noise = "<canvas width=900 height=600></canvas><script>function noise() {
      const context = document.querySelector('canvas').getContext('2d'), image = context.createImageData(900, 600);
      image.data.forEach((_, i) => image.data[i] = Math.random() * 256); context.putImageData(image, 0, 0) }</script>";
    let site = Site::new().with_page("/", FORM).with_page("/noise", noise);
    let agent = Rig::new()
        .with_config("[recording]\nauto_record = true\nmax_size_mb = 1\nretention_days = 7")
        .standalone();
    agent.go(&site.url("/"));
    assert_has!(
        agent.refused("start_recording", json!({}), "invalid_arguments"),
        "already being recorded"
    );
    agent.ok("close_session", json!({}));
    let auto = agent.json("list_recordings", json!({ "tag": "auto-record" }))[0].clone();
    assert_eq!((&auto["flow"], &auto["status"]), (&json!("auto"), &json!("stopped")));
    let auto = auto["recording_id"].as_str().unwrap();
    assert!(near(render_small(&agent.rig, auto).last().unwrap(), BLUE, 8));

    agent.go(&site.url("/noise"));
    eventually("the limit", || {
        agent.eval("noise()");
        agent.call("add_marker", json!({ "label": "More" })).whole().contains("limit of 1 MiB")
    });
    let stopped = agent.call("stop_recording", json!({}));
    assert_has!(stopped.meta["_warning"], "limit of 1 MiB");
    let full = stopped.json()["recording_id"].as_str().unwrap().to_owned();
    assert!(!render_small(&agent.rig, &full).is_empty());
    agent.refused("stop_recording", json!({}), "not_found");

    let header = folder(&agent.rig, auto).join("recording.json");
    let mut fields: Value = serde_json::from_slice(&fs::read(&header).unwrap()).unwrap();
    fields["started_at"] = "2020-01-01T00:00:00Z".into();
    fs::write(&header, fields.to_string()).unwrap();
    assert_eq!(agent.json("list_recordings", json!({})).as_array().unwrap().len(), 1);
    assert_eq!(agent.json("list_recordings", json!({ "profile": "other" })), json!([]));
    agent.refused("delete_recording", json!({ "recording_id": "../profiles" }), "not_found");
    agent.ok("delete_recording", json!({ "recording_id": full }));
    assert_eq!(fs::read_dir(agent.rig.home().join("recordings")).unwrap().count(), 0);
}

#[test]
fn a_render_reports_progress_blocks_nothing_and_can_be_cancelled() {
    let (_site, agent) = open(FORM);
    let id = start(&agent);
    agent.refused("add_marker", json!({ "label": " " }), "invalid_arguments");
    let end = stop(&agent)["duration_ms"].clone();
    let an_hour = log(&agent.rig, &id)
        .replace(&format!("{end},\"type\":\"stop\""), "3600000,\"type\":\"stop\"");
    fs::write(folder(&agent.rig, &id).join("events.jsonl"), an_hour).unwrap();

    let rendering = agent.send(
        "render_recording",
        json!({ "recording_id": id, "keep_idle": true, "size": "320x180", "constant_rate": true }),
    );
    eventually("progress", || agent.heard().iter().any(|report| report["total"] == 108_000.0));
    assert_eq!(agent.eval("1 + 1"), 2);
    rendering.cancel();
    eventually("nothing is left", || fs::read_dir(folder(&agent.rig, &id)).unwrap().count() == 3);

    let refused = |key: &str, value: Value, code| {
        agent.refused("render_recording", json!({ "recording_id": id, key: value }), code)
    };
    assert_has!(refused("size", json!("1281x657"), "invalid_arguments"), "even numbers");
    assert_has!(refused("fps", json!(24), "invalid_arguments"), "30 or 60");
    assert_has!(refused("path", json!("a.avi"), "invalid_arguments"), ".mp4, .webm or .gif");
    refused("path", json!("../outside.mp4"), "file_access_denied");
    let with_bare_path = agent.rig.with_env("PATH", agent.rig.work().to_str().unwrap());
    let rendered = with_bare_path.cli(&["render", &id, "--size", "320x180"]);
    assert!(rendered.ok().trim().ends_with("video.mp4"));

    agent.rig.configure("[recording]\nformat = 'GIF'\n[overlay]\nposition = 'top'");
    assert!(
        agent.rig.cli(&["render", &id, "--size", "320x180"]).ok().trim().ends_with("video.gif")
    );
    agent.rig.configure("[overlay]\ntext_color = 'blurple'");
    assert_has!(agent.rig.cli(&["render", &id]).stderr, "blurple", "line 2");
}

#[test]
fn the_demo_scripts_play() {
    let demos = Demos::new(1);
    let endings = ["$720.00", "Green tea, 6 pallets", "Alerts are on"];
    assert_eq!(Demos::scripts().len(), endings.len());
    for (script, ending) in Demos::scripts().iter().zip(endings) {
        let recording = demos.play(script);
        assert!(
            recording["status"] == "stopped" && recording["frames"].as_u64() > Some(1),
            "{recording}"
        );
        assert_has!(demos.agent.eval("document.body.innerText"), ending);
    }
}

/// Only the secret is ever red.
const TOKEN_PAGE: &str = r#"<body style="font: bold 30px monospace; margin: 0; height: 2000px">
  <div style="height: 60px; background: #00f"></div><p id="token" style="color: red; margin-top: 40px">tok_9f8e7d6c5b4a</p>
  <form onsubmit="reset(); return false"><input style="color: red; font: inherit"></form>"#;

fn seal(agent: &Mcp) {
    agent.ok("extract_secret", json!({ "name": "token", "expression": "token.textContent" }));
}

#[test]
fn a_secret_is_covered_before_and_after_it_is_sealed() {
    let site = Site::new().with_page("/start", FORM).with_page("/token", TOKEN_PAGE);
    let agent = Rig::new().standalone();
    agent.ok("viewport", json!({ "width": 500, "height": 400 }));
    agent.go(&site.url("/start"));
    let id = start(&agent);
    std::thread::sleep(Duration::from_millis(200));
    agent.go(&site.url("/token"));
    mark(&agent, "It is tok_9f8e7d6c5b4a");
    agent.eval("token.style.marginLeft = '150px'");
    mark(&agent, "Moved");
    assert!(frames(&agent.rig, &id).iter().filter(|frame| shows_red(frame)).count() >= 2);

    seal(&agent);
    let earlier = frames(&agent.rig, &id);
    assert!(!earlier.iter().any(shows_red));
    assert!(is(&earlier[0], BLUE), "the page before is untouched");
    assert!(
        near(&earlier.last().unwrap().get_pixel(200, 20).0, BLUE, 8),
        "the rest of the page is kept"
    );
    assert_lacks!(log(&agent.rig, &id), "9f8e7d6c5b4a");

    agent.ok("type_text", json!({ "selector": "input", "secret": "token", "submit": true }));
    agent.ok("fill", json!({ "selector": "input", "secret": "token" }));
    mark(&agent, "Typed");
    agent.ok("scroll", json!({ "y": 50 }));
    agent.go(&site.url("/token?again"));
    agent.eval("document.body.bgColor = '#00a000'");
    stop(&agent);
    let all = frames(&agent.rig, &id);
    assert!(is(all.last().unwrap(), GREEN) && !all.iter().any(shows_red));
}

#[test]
fn sealing_reaches_a_stopped_recording_and_an_anonymized_session_is_masked() {
    let (site, agent) = open(TOKEN_PAGE);
    agent.ok("viewport", json!({ "width": 500, "height": 400 }));
    let id = start(&agent);
    stop(&agent);
    let video = PathBuf::from(agent.rig.cli(&["render", &id, "--size", "320x180"]).ok().trim());
    assert!(frames(&agent.rig, &id).iter().any(shows_red));
    assert!(video.exists());
    seal(&agent);
    assert!(!frames(&agent.rig, &id).iter().any(shows_red) && !video.exists());

    agent.ok("open_session", json!({ "anonymize": true }));
    agent.ok("viewport", json!({ "width": 500, "height": 400 }));
    let site =
        site.with_page("/mail", &TOKEN_PAGE.replace("tok_9f8e7d6c5b4a", "someone@example.com"));
    agent.go(&site.url("/mail"));
    let id = start(&agent);
    stop(&agent);
    let frames = frames(&agent.rig, &id);
    assert!(near(&frames[0].get_pixel(200, 20).0, BLUE, 8) && !frames.iter().any(shows_red));
}
