use serde_json::{Value, json};
use tabwright_tests::*;

use super::{id, refused, sh, shop};

/// Each verb, and the flags and words that its help must show.
const VERBS: &str = "tabs
navigate --new --active --tab --workspace --group
snapshot --tab -i, -d, -s, -u, --diff --json
wait --text --url --load --fn --timeout
get text value attr count title url
batch --stdin --no-bail
skills get
click --tab --x --y
hover --x --y
fill
type -s,
keys --tab
js --tab --timeout-ms
screenshot --tab -o, --full --max-edge --bbox --selector --padding
screencast --tab -o, start stop --format --quality --max-width --max-height --every-nth --gif --mp4 --fps --no-dedupe
network --tab body har clear --filter --status --method --limit --head --full --with-bodies --best-effort-bodies
console --tab --level --since --limit --clear
viewport set preset clear list --width --height --dpr --mobile --touch --user-agent
workspace create list close --url --label
group create list add remove close --tabs --color --collapsed
switch
close
install
doctor
self-reload
release-notes --since
update
call
read -i,
ax -i, --root
click-ax --node";

const APP: &str = r#"<title>App</title><main><p>Revenue 1,204</p><a href=/results class=row>Results</a>
<input aria-label=Note value=draft><select aria-label=Size><option>S<option>L</select><div id=host></div>
<div id=editor role=textbox aria-label=Editor contenteditable onkeydown="saw(event.key)">Hi</div>
<input id=city aria-label=City oninput="this.next = ['Oslo', 'Osaka'].filter((city) => city.startsWith(value))"
  onkeydown="if (event.key == 'ArrowDown') this.chosen = this.next.shift(); if (event.key == 'Enter') saw(this.chosen)">
<button id=save onclick="saw('save', event); setTimeout(() => out.textContent = 'Saved', 700)">Save</button><p id=out class=row></p>
<div style="cursor: pointer" onclick="saw('card', event)">Open card</div>
<svg width=60 height=40><path d="M0 0h60v40h-60z" fill=#f00 onclick="saw('segment', event)" onpointerover="saw('over', event)"/></svg></main>
<div id=veil hidden style="position: fixed; inset: 0">Cookies?</div><div style="height: 2000px"></div>
<script>host.attachShadow({ mode: "open" }).innerHTML = "<input aria-label=Inner>"</script>"#;

#[test]
fn every_verb_and_flag_is_offered() {
    let rig = Rig::new();
    for line in VERBS.lines() {
        let mut words = line.split(' ');
        let help = rig.cli(&[words.next().unwrap(), "--help"]).ok();
        words.for_each(|word| assert_has!(help, word));
    }
    assert_has!(sh(&rig, "skills get core").ok(), "snapshot -i");
    let version = sh(&rig, "--version").ok().trim().replace("tabwright ", "");
    let notes = sh(&rig, "release-notes --since 0.0.1").json();
    assert_eq!(notes["changes"].as_array().unwrap().last().unwrap()["version"], version);
    assert!(notes["changes"][0]["bullets"][0].is_string());
    assert_eq!(sh(&rig, &format!("release-notes --since {version}")).json()["changes"], json!([]));
    assert_has!(sh(&rig, "update").json()["steps"], "cargo install");

    for (line, code) in [
        ("release-notes --since soon", "invalid_arguments"),
        ("snapshot --nope", "invalid_arguments"),
        ("snapshot --tab ''", "invalid_arguments"),
        ("workspace list --tab t1", "invalid_arguments"),
        ("snapshot --tab t1 --workspace a", "target_conflict"),
        ("--group a --workspace a snapshot", "target_conflict"),
        ("navigate a.test --new --tab t1", "target_conflict"),
        (r#"call chrome_snapshot '{"tabId": 1, "groupName": "a"}'"#, "target_conflict"),
        (r#"call chrome_fly"#, "unsupported_tool"),
        (r#"batch '[{"name": "chrome_get"}, {"name": "chrome_batch"}]'"#, "invalid_arguments"),
        (r#"batch '[{"args": {}}]'"#, "invalid_arguments"),
    ] {
        refused(sh(&rig, line), code);
    }
    assert!(rig.browsers().is_empty());
}

#[test]
fn its_loop_its_text_tools_and_its_ladder() {
    let (site, rig) = (shop().with_page("/app", APP), Rig::new());
    let run = |line: &str| sh(&rig, line);
    let js = |code: &str| rig.cli(&["js", code]).json()["result"].take();

    // The core loop, with another tab current: a ref carries its own.
    let first = id(&run("tabs").json()["windows"][0]["tabs"][0]["tabId"]);
    let tab = id(&run(&format!("navigate {} --new", site.url("/app"))).json()["tabId"]);
    assert_eq!(run(&format!("switch {first}")).json()["tabId"], first);
    let view = run(&format!("snapshot --tab {tab} -i")).ok();
    assert_has!(view, "- clickable \"Open card\" [ref=e", "]: draft");
    assert_lacks!(view, "Revenue");
    let at = |line| format!("@{}", ref_in(&view, line));
    run(&format!("click {}", at("Save"))).ok();
    run(&format!("fill {} hello", at("Note"))).ok();
    run(&format!("wait --text Saved --tab {tab}")).ok();
    let changes = run(&format!("snapshot --tab {tab} --diff")).ok();
    assert_has!(changes, "+ paragraph: Saved");
    assert_lacks!(changes, "Open card");
    refused(run(&format!("click {} --tab {first}", at("Save"))), "target_conflict");
    let overridden = run(&format!("--tab {first} get title --tab \"{}\"", &tab[1..]));
    assert_has!(overridden.stderr, "target_overridden");
    assert_eq!(overridden.ok(), "App\n");
    run(&format!("navigate {} --tab {first} --active", site.url("/results"))).ok();
    assert_eq!(run("get url").ok().trim(), site.url("/results"));
    run(&format!("switch {tab}")).ok();

    // Reading.
    assert_has!(run("snapshot -s main -d 2 -u").ok(), "Revenue 1,204", "/results");
    assert_eq!(run("snapshot --json").json()["refs"][&at("Save")[1..]]["name"], "Save");
    assert_eq!(run(&format!("get attr {} href", at("Results"))).ok(), "/results\n");
    assert_eq!(run(&format!("get text {}", at("Save"))).ok(), "Save\n");
    assert_eq!(run("get count .row").ok(), "2\n");
    for condition in
        ["#save", &at("Save"), "--url **/app", "--load networkidle", "--fn window.out", "5"]
    {
        run(&format!("wait {condition}")).ok();
    }
    assert_has!(refused(run("wait #never --timeout 20"), "timeout")["message"], "/app");

    // A ref outlives its node. A covered element takes text, and no click.
    js("save.replaceWith(save.cloneNode(true)); veil.hidden = false");
    assert_has!(
        refused(run(&format!("click {} --timeout-ms 50", at("Save"))), "click_intercepted")["message"],
        "Cookies?"
    );
    run(&format!("type ' there' -s {}", at("Note"))).ok();
    assert_eq!(run(&format!("get value {}", at("Note"))).ok(), "hello there\n");
    js("veil.hidden = true");
    run(&format!("click {}", at("Save"))).ok();
    assert_eq!(site.saw(), ["save", "save"]);

    // The right text tool for each element.
    run(&format!("fill {} L", at("Size"))).ok();
    run(&format!("fill {} deep", at("Inner"))).ok();
    assert_eq!(
        js("return [document.querySelector('select').value, host.shadowRoot.firstChild.value]"),
        json!(["L", "deep"])
    );
    rig.cli(&["type", ", all\nof you", "-s", &at("Editor")]).ok();
    assert_eq!((js("return editor.innerText"), site.saw().len()), (json!("Hi, all\nof you"), 0));
    run(&format!("click {}", at("Note"))).ok();
    for line in [
        "keys Cmd+A",
        "keys Backspace",
        "type Os -s #city",
        "keys ArrowDown",
        "keys ArrowDown",
        "keys Enter",
    ] {
        run(line).ok();
    }
    assert_eq!(
        (run(&format!("get value {}", at("Note"))).ok(), site.saw()),
        ("\n".into(), vec!["Osaka".into()])
    );

    // Down the ladder to coordinates, with a listener to see what fires.
    js(
        "\n['pointerdown','mousedown','click'].forEach(t =>\ndocument.addEventListener(t, e => console.log(t, e.target.tagName), {capture:true})\n);\nreturn 'listening'\n",
    );
    let middle = js(
        "const r = document.querySelector('svg path').getBoundingClientRect(); return await {x: r.x + r.width/2, y: r.y + r.height/2}",
    );
    for verb in ["hover", "click"] {
        run(&format!("{verb} --tab {tab} --x {} --y {}", middle["x"], middle["y"])).ok();
    }
    assert_eq!(site.saw(), ["over", "segment"]);
    let console = run(&format!("console --tab {tab}")).json();
    let texts = |log: &Value| {
        json!(
            log["entries"]
                .as_array()
                .unwrap()
                .iter()
                .map(|entry| &entry["text"])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(texts(&console), json!(["pointerdown path", "mousedown path", "click path"]));
    let later =
        run(&format!("console --level log,exception --since {}", console["entries"][0]["id"]))
            .json();
    assert_eq!(texts(&later), json!(["mousedown path", "click path"]));
    assert_eq!(run("console --clear").json()["cleared"], 3);
    assert_eq!(texts(&run("console").json()), json!([]));

    // Pictures. Chrome moves the page under a resting pointer to take them, which the page may hear.
    js("document.querySelector('svg path').onpointerover = null");
    let picture = |flags: &str| {
        run(&format!("screenshot --tab {tab} -o shot.png {flags}")).ok();
        image::open(rig.work().join("shot.png")).unwrap().into_rgb8()
    };
    assert!(picture("--full").height() > 2000);
    assert_eq!(picture("--full --max-edge 200").height(), 200);
    let padded = picture("--selector svg --padding 5");
    assert_eq!(
        (padded.dimensions(), padded[(2, 2)].0, padded[(9, 9)].0),
        ((70, 50), [255; 3], [255, 0, 0])
    );
    // A box is placed on the page, which the refused click may have scrolled.
    let top = js(&format!("return scrollY + {}", middle["y"]));
    let part = picture(&format!("--bbox {},{top},8,6", middle["x"]));
    assert_eq!((part.dimensions(), part[(4, 3)].0), ((8, 6), [255, 0, 0]));

    // The deprecated aliases.
    let read = run("read -i");
    assert_has!(read.stderr, "deprecated");
    assert_has!(read.ok(), "Open card");
    assert_has!(run("ax --root main").ok(), "- main");
    run(&format!("click-ax --node {}", &at("Open card")[2..])).ok();
    assert_eq!(site.saw(), ["card"]);

    run("viewport preset iphone-se").ok();
    let device = "return [screen.width, devicePixelRatio, navigator.maxTouchPoints > 0]";
    assert_eq!(js(device), json!([375, 2, true]));
    run("viewport set --width 500 --height 400 --user-agent Probe").ok();
    assert_eq!(
        js("return [innerWidth, devicePixelRatio, navigator.userAgent]"),
        json!([500, 1, "Probe"])
    );
    run("viewport clear").ok();
    assert_ne!(js("return innerWidth"), 500);
    assert_eq!(run("viewport list").json()["presets"][0], "iphone-14");

    refused(run("click #absent --timeout-ms 20"), "element_not_found");
    run(&format!("click {}", at("Results"))).ok();
    refused(run(&format!("click {}", at("Save"))), "stale_ref");
    let third = id(&run("navigate about:blank --new --active").json()["tabId"]);
    assert_eq!(run(&format!("close {tab} {third}")).json()["closedTabIds"], json!([tab, third]));
    assert_eq!(run("tabs list").json()["tabCount"], 1);
}

#[test]
fn its_wire_names_and_its_network_log() {
    let site = shop().with_page("/app", APP).with("/big", Response::text(&"é".repeat(5000)));
    let rig = Rig::new();
    let call = |name: &str, args: Value| rig.cli(&["call", name, &args.to_string()]);
    let tab =
        call("chrome_navigate", json!({ "url": site.url("/app"), "newTab": true })).json()["tabId"]
            .take();
    let view = call(
        "chrome_snapshot",
        json!({ "tabId": tab, "interactiveOnly": true, "scope": "main", "depth": 3, "urls": true }),
    )
    .ok();
    let fetches = "for (const path of ['/api/invoices', '/big', '/Gone']) await (await fetch(path, { method: path == '/big' ? 'POST' : 'GET' })).text();
        await fetch('/cut', { signal: AbortSignal.timeout(200) }).catch(() => {}); return 7";
    site.route("/cut", |_| Response::never());
    let steps = [
        ("chrome_fill_or_select", json!({ "ref": ref_in(&view, "Note"), "value": "a" }), ""),
        ("chrome_type", json!({ "text": "bc" }), ""),
        ("chrome_keyboard", json!({ "keys": "Backspace" }), ""),
        ("chrome_get", json!({ "what": "value", "ref": ref_in(&view, "Note") }), "\"ab\""),
        ("chrome_get", json!({ "what": "attr", "selector": "a", "attrName": "href" }), "/results"),
        ("chrome_hover", json!({ "selector": "#save" }), "Hovered"),
        ("chrome_click_element", json!({ "selector": "#save", "tabId": tab }), "Clicked"),
        ("chrome_wait", json!({ "urlGlob": "**/app", "timeoutMs": 5000 }), "holds"),
        ("chrome_evaluate", json!({ "code": fetches, "timeoutMs": 30_000 }), "\"result\":7"),
        ("chrome_screenshot", json!({ "fullPage": true, "maxEdge": 50 }), "data:image/png;base64,"),
        ("chrome_console", json!({ "action": "read", "levels": ["error"], "limit": 5 }), "404"),
        ("chrome_network", json!({ "action": "read", "filter": "invoices" }), "\"total\":1"),
        (
            "chrome_viewport",
            json!({ "action": "set", "width": 640, "height": 480, "hasTouch": true }),
            "640",
        ),
        ("chrome_workspace", json!({ "action": "list" }), "\"workspaces\":[]"),
        ("chrome_read_page", json!({ "interactiveOnly": true }), "Open card"),
        ("chrome_ax", json!({}), "Revenue"),
        ("chrome_click_ax", json!({ "node": ref_in(&view, "Open card") }), "Clicked"),
        ("chrome_switch_tab", json!({ "tabId": tab }), "tabId"),
        ("get_windows_and_tabs", json!({}), "\"tabCount\":2"),
        ("get_content", json!({}), "Revenue"),
    ];
    let batch: Value =
        steps.iter().map(|(name, args, _)| json!({ "name": name, "args": args })).collect();
    let results = rig.cli(&["batch", &batch.to_string()]).json();
    for (at, (name, _, part)) in steps.iter().enumerate() {
        assert_eq!(
            (&results["results"][at]["name"], &results["results"][at]["ok"]),
            (&json!(name), &json!(true))
        );
        assert_has!(results["results"][at]["result"], *part);
    }
    assert_eq!(site.saw(), ["save", "card"]);

    // It stops at an error unless told not to, and either way its status is 1.
    let failing = json!([{ "name": "chrome_get", "args": { "wat": "title" } }, { "name": "chrome_get", "args": { "what": "title" } }]);
    let stopped = call("chrome_batch", json!({ "commands": failing }));
    assert_lacks!(stopped.stdout, "App");
    refused(stopped, "invalid_arguments");
    let went_on = Ran::of(
        rig.command().args(["batch", "--stdin", "--no-bail", "--tab", &id(&tab)]),
        &failing.to_string(),
    );
    assert_has!(went_on.stdout, "App");
    assert_eq!(went_on.status, 1);

    let run = |line: &str| sh(&rig, line);
    let only = |flags: &str| {
        let mut log = run(&format!("network --tab {} {flags}", id(&tab))).json();
        assert_eq!(log["entries"].as_array().unwrap().len(), 1, "{flags}: {log}");
        log["entries"][0].take()
    };
    assert_eq!(only("--status client_error --filter gone")["status"], 404);
    assert_eq!(only("--status failed")["url"], site.url("/cut"));
    let big = id(&only("--status ok --method post --filter /b --limit 1")["id"]);
    let body = |flags: &str| run(&format!("network body {big} {flags}")).json();
    assert_eq!(
        body("--head 5"),
        json!({ "body": "éé", "base64Encoded": false, "truncated": true, "totalBytes": 10_000, "hint": "--full gives all of it." })
    );
    assert_eq!([body(""), body("--full")].map(|read| id(&read["body"]).len()), [8192, 10_000]);
    let content = |flags: &str| {
        run(&format!("network har --filter /api/ {flags}")).json()["log"]["entries"][0]["response"]
            ["content"]
            .take()
    };
    assert_eq!(
        [content("--with-bodies")["text"].take(), content("")["text"].take()],
        [json!(r#"{"total":42}"#), Value::Null]
    );
    run("network har -o all.har").ok();
    assert_has!(std::fs::read_to_string(rig.work().join("all.har")).unwrap(), "/Gone", "/big");
    assert!(run("network clear").json()["cleared"].as_u64() > Some(4));
    assert_eq!(run("network").json()["total"], 0);

    // Chrome keeps no body that is larger than its buffer.
    site.route("/huge", |_| Response::new("application/octet-stream", vec![0; 34 << 20]));
    run("js 'await (await fetch(`/huge`)).arrayBuffer().then(() => 0)' --timeout-ms 60000").ok();
    refused(run("network har --with-bodies"), "partial_success_disallowed");
    assert_has!(run("network har --with-bodies --best-effort-bodies").ok(), "/huge");
    assert_eq!(
        call("chrome_close_tabs", json!({ "tabIds": [tab] })).json()["closedTabIds"][0],
        tab
    );
}

#[test]
fn a_screencast_is_frames_or_a_video_of_a_background_tab() {
    let (site, rig) = (Site::new().with_page("/", "<body style='background: #00f'>"), Rig::new());
    let run = |line: &str| sh(&rig, line);
    let tab = id(&run(&format!("navigate {} --new", site.url("/"))).json()["tabId"]);
    refused(run("screencast stop"), "not_found");
    refused(
        sh(&rig.with_env("PATH", "/none"), "screencast -o a.mp4"),
        "external_dependency_missing",
    );

    let folder = rig.work().join("50% take");
    std::fs::create_dir(&folder).unwrap();
    ["frame_0099.jpg", "notes.txt"]
        .iter()
        .for_each(|old| std::fs::write(folder.join(old), "").unwrap());
    run(&format!("screencast start --tab {tab} --max-width 320 --quality 80")).ok();
    run("js 'document.body.style.background = `#f00`'").ok();
    // A refused stop loses nothing.
    refused(run("screencast stop --gif"), "invalid_arguments");
    let count = run("screencast stop -o '50% take' --gif --mp4 --fps 10").json()["frameCount"]
        .as_u64()
        .unwrap();
    let frame = |number: u64| {
        image::open(folder.join(format!("frame_{number:04}.jpg"))).unwrap().into_rgb8()
    };
    assert!(
        frame(1).width() == 320
            && frame(1)[(99, 99)].0[2] > 240
            && frame(count)[(99, 99)].0[0] > 240
    );
    assert_eq!(folder.read_dir().unwrap().count() as u64, count + 1);

    run(&format!("screencast --tab {tab} -o clip.webm --duration 0.2 --max-height 120")).ok();
    for (video, starts_blue) in
        [("50% take.gif", true), ("50% take.mp4", true), ("clip.webm", false)]
    {
        let mut ffmpeg = std::process::Command::new("ffmpeg");
        ffmpeg.args(["-v", "error", "-i"]).arg(rig.work().join(video));
        let pixels = ffmpeg
            .args("-vf scale=1:1 -f rawvideo -pix_fmt rgb24 -".split(' '))
            .output()
            .unwrap()
            .stdout;
        assert!(
            pixels[pixels.len() - 3] > 230 && (pixels[2] > 230) == starts_blue,
            "{video}: {pixels:?}"
        );
    }
}
