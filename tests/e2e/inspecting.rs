//! Logs, downloads, mocks and emulation.

use std::process::Command;

use serde_json::{Value, json};
use tabwright_tests::*;

/// The page spells its credentials with an escape, as its own source is logged too.
fn busy_site() -> Site {
    let page = r#"<iframe src="$OTHER/frame"></iframe><script>
      new Worker("/worker.js");
      window.unread = fetch("/api/items?token=hu\x73h-url&q=[a|b]", { headers: { Authorization: "Bearer hu\x73h-header" } });
      fetch("/login", { method: "POST", body: new URLSearchParams({ user: "ann", password: "hu\x73h-form" }) });
      fetch("/picture");
      fetch("$CLOSED").catch(() => {});
      console.warn("%s has", "cart", { items: 2, name: "é" }, [1, "x"]);
      console.log("🚀".repeat(3000));
      null.boom;
    </script>"#;
    let api = Response::new("application/json", r#"{"items":[1],"access_token":"hush-body"}"#)
        .header("cache-control", "no-store");
    Site::new()
        .with("/old", Response::redirect("/").header("set-cookie", "sid=hush-cookie; HttpOnly"))
        .with_page("/", &page.replace("$CLOSED", &Site::new().url("/refused")))
        .with_page("/frame", "<script>console.info('from the frame'); fetch('/framed')</script>")
        .with(
            "/worker.js",
            Response::new("text/javascript", "console.debug('from the worker'); fetch('/worked')"),
        )
        .with("/picture", Response::new("image/png", [0x89, 0xff, 0]))
        .with("/api/items", api)
        .with("/login", Response::text("welcome"))
}

#[test]
fn the_logs_are_whole_from_the_first_request_and_hold_no_credential() {
    let (site, agent) = (busy_site(), Rig::new().standalone());
    agent.ok("new_tab", json!({ "url": site.url("/old") }));
    let log = |mut args: Value| {
        args["max_chars"] = 0.into();
        agent.json("get_network_log", args)
    };
    eventually("the frame and the worker have asked", || {
        ["/framed", "/worked"]
            .iter()
            .all(|path| log(json!({ "url_glob": path }))[0]["status"] == 404)
    });
    let whole = log(json!({ "include_request_body": true }));
    let oldest = whole.as_array().unwrap().last().unwrap();
    assert_eq!((&oldest["status"], &oldest["redirected_to"]), (&302.into(), &site.url("/").into()));
    assert_has!(whole, "ERR_CONNECTION_REFUSED", "user=ann", "sid=REDACTED");
    assert_lacks!(whole, "hush");

    let console = agent.json("get_console_log", json!({ "since": "5m" }));
    assert_has!(
        console,
        r#"cart has {items: 2, name: \"é\"} [1, \"x\"]"#,
        "from the frame",
        "from the worker",
        "🚀…"
    );
    let errors = agent.json("get_console_log", json!({ "level": "error" }));
    let thrown = errors
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["text"].as_str().unwrap().starts_with("Uncaught TypeError"))
        .unwrap();
    assert_eq!((&thrown["source"], &thrown["line"]), (&site.url("/").into(), &9.into()));

    // The page never read this reply, and has gone.
    agent.go(&site.other_url("/login"));
    let found = log(
        json!({ "filters": { "url_glob": "**/api/items**", "method": "get", "status_range": [200, 299] } }),
    );
    assert_eq!(
        (found.as_array().unwrap().len(), &found[0]["request_headers"]["authorization"]),
        (1, &"Bearer REDACTED".into())
    );
    assert_eq!(
        agent.json("get_network_body", json!({ "request_id": found[0]["request_id"] })),
        r#"{"items":[1],"access_token":"REDACTED"}"#
    );
    assert_eq!(log(json!({ "url_pattern": "hush" })), json!([]));

    let path = agent.json("export_har", json!({}))["path"].as_str().unwrap().to_owned();
    Ran::of(Command::new("node").arg(repository().join("tests/sdk/har.js")).arg(&path), "").ok();
    let har = std::fs::read_to_string(path).unwrap();
    assert_has!(har, "welcome", "if8A", "/worked");
    assert_lacks!(har, "hush");
}

#[test]
fn the_logs_are_bounded_and_a_popups_first_request_is_in_them() {
    let site = Site::new()
        .with_page("/", "<a href=/popup target=_blank>Open</a>")
        .with_page("/popup", "<script>console.log('first')</script>");
    let agent = Rig::new().with_config("[network]\nbuffer_capacity = 20").standalone();
    agent.go(&site.url("/"));
    agent.click("a");
    let popup = agent.json("list_tabs", json!({}))[1]["target_id"].clone();
    assert_has!(
        agent.ok("get_network_log", json!({ "target_id": popup, "url_glob": "/popup" })),
        "Document"
    );
    eventually("its console is heard", || {
        agent.ok("get_console_log", json!({ "target_id": popup })).contains("first")
    });
    agent.eval("for (let n = 0; n < 600; n++) console.log(n); await Promise.all(Array.from(Array(40), (_, n) => fetch('/?' + n))); 0");
    assert_eq!(agent.call("get_network_log", json!({})).meta["_total"], 20);
    assert_eq!(agent.call("get_console_log", json!({})).meta["_total"], 500);
}

#[test]
fn a_click_says_where_its_download_went() {
    let file = Response::new("text/csv", "a,b")
        .header("content-disposition", "attachment; filename=\"report.csv\"");
    let site = Site::new().with("/file", file).with_page(
        "/",
        r#"<h1>Reports</h1><a id=here href=/file>Here</a><a id=blank href=/file target=_blank>Blank</a>
        <button onclick="Object.assign(document.createElement('a'), {download: 'made.txt', href: window.URL.createObjectURL(new Blob(['a,b']))}).click()">Made</button>"#,
    );
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    for (selector, name) in
        [("#here", "report.csv"), ("#blank", "report (2).csv"), ("button", "made.txt")]
    {
        let path = agent.rig.home().join("downloads").join(name);
        assert_has!(agent.click(selector), path.to_str().unwrap());
        assert_eq!(std::fs::read_to_string(path).unwrap(), "a,b");
    }
    assert_has!(agent.go("/file"), "has not moved", "report (3).csv");
    assert_eq!(agent.json("list_downloads", json!({})).as_array().unwrap().len(), 4);

    let pdf = agent.json("save_pdf", json!({ "paper": "a4" }))["path"].clone();
    assert!(std::fs::read(pdf.as_str().unwrap()).unwrap().starts_with(b"%PDF"));
}

#[test]
fn mocked_requests_never_reach_the_server() {
    let (site, agent) = open("");
    let fetch = |url: &str| {
        agent.eval(&format!("fetch('{url}', {{ method: 'PUT' }}).then(async r => `${{r.status}} ${{await r.text()}}`, () => 'failed')"))
    };
    agent.ok(
        "mock_network",
        json!({ "action": "fulfil", "url": "**/api/*", "status": 418, "body": "{}" }),
    );
    agent.ok("mock_network", json!({ "action": "abort", "url": "**/api/ads" }));
    agent.ok("new_tab", json!({ "url": "/" }));
    assert_eq!(
        [fetch("/api/tea"), fetch(&site.other_url("/api/tea")), fetch("/api/ads")],
        ["418 {}", "418 {}", "failed"]
    );
    assert!(site.requests("/api").is_empty());
    agent.refused(
        "mock_network",
        json!({ "action": "fulfil", "url": "x", "headers": { "a": "b\r\nc: d" } }),
        "invalid_arguments",
    );
    agent.ok("mock_network", json!({ "action": "clear" }));
    assert_eq!(fetch("/api/tea"), "404 no such page");
}

#[test]
fn a_tab_passes_for_another_device_and_place() {
    let (site, agent) = open(
        r#"<div style="height:3000px"></div><button style="margin-left:800px" onclick="saw('hit', event)">Far</button>"#,
    );
    let place = json!({ "latitude": 59.9, "longitude": 10.7 });
    agent.ok("viewport", json!({ "preset": "iphone-14", "color_scheme": "dark", "locale": "de-DE", "timezone": "Asia/Tokyo", "geolocation": place }));
    agent.refused(
        "viewport",
        json!({ "width": 500, "timezone": "Mars/Olympus" }),
        "invalid_arguments",
    );
    agent.ok("reload", json!({}));
    let facts = "[screen.width, devicePixelRatio, navigator.maxTouchPoints > 0, matchMedia('(prefers-color-scheme: dark)').matches, (1.5).toLocaleString(), new Date().getTimezoneOffset()].join(' ')";
    assert_eq!(agent.eval(facts), "390 3 true true 1,5 -540");
    assert_eq!(agent.eval("new Promise((ok, no) => navigator.geolocation.getCurrentPosition(at => ok(at.coords.latitude), no))"), 59.9);
    let headers = site.requests("/saw.js").pop().unwrap().headers;
    assert_has!(format!("{headers:?}"), "iPhone", "de-DE");
    agent.click("button");
    assert_eq!(site.saw(), ["hit"]);

    agent.ok("viewport", json!({ "clear": true, "offline": true }));
    assert_eq!(
        agent.eval("fetch('/').then(() => 'online', () => `offline ${devicePixelRatio}`)"),
        "offline 1"
    );
    assert_has!(
        agent.refused("viewport", json!({ "preset": "nokia" }), "invalid_arguments"),
        "galaxy-s23"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_notification_reaches_a_real_server_or_says_that_it_cannot() {
    let rig = Rig::new();
    let message = json!({ "title": "Done", "message": "a <b> & c" });
    assert_has!(
        rig.standalone().refused("notify", message.clone(), "unsupported"),
        "nowhere to show"
    );

    let address = format!("--address=unix:dir={}", rig.work().display());
    let mut bus = Background::start(Command::new("dbus-daemon").args([
        "--session",
        "--nofork",
        "--print-address",
        &address,
    ]));
    let (address, display) = (bus.first_line(), Display::start());
    let on_desktop = |program: &str| {
        let mut command = Command::new(program);
        command.env("DBUS_SESSION_BUS_ADDRESS", &address).env("DISPLAY", &display.name);
        command
    };
    let mut server = Background::start(on_desktop("stdbuf").args(["-oL", "dunst", "-print"]));
    let agent = rig.with_env("DBUS_SESSION_BUS_ADDRESS", &address).standalone();
    eventually("the notification is shown", || !agent.call("notify", message.clone()).is_error);
    assert!(server.prints("body: 'a &lt;b&gt; &amp; c'"));
}

#[test]
fn going_back_does_not_report_old_errors_again() {
    let page = "<img src=/missing.png><script>console.error('Once')</script>";
    let (site, agent) =
        (Site::new().with_page("/", page).with_page("/next", "Next"), Rig::new().mcp());
    agent.go(&site.url("/"));
    agent.eval("window.isKept = true");
    agent.go(&site.url("/next"));
    let before = agent.json("get_console_log", json!({}));
    let reply = agent.ok("go_back", json!({}));
    assert_eq!((before.as_array().unwrap().len(), agent.eval("window.isKept")), (2, true.into()));
    assert!(!reply.contains("Console error"), "{reply}");
    assert_eq!(agent.json("get_console_log", json!({})), before);
    assert_has!(agent.ok("reload", json!({})), "Console error: Once");
}
