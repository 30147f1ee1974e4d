//! Secrets, anonymizing and rules hold in every dialect.

use serde_json::{Value, json};
use tabwright_tests::*;

use super::{id, refused, sh};

const SECRET: &str = "tok_Zq8xK2mWv9Lp";
const EMAIL: &str = "planted.person@example.com";
const DENIED: &str = "permission_denied";

const PAGE: &str = r#"<main><h1 style="color: #f00"></h1><a id=link>link</a><input id=field aria-label=Field oninput="saw(value)">
<button onclick="console.error(ALL); alert(ALL)">Ask</button><a href="$OTHER/outside">Leave</a></main>
<script>
const ALL = "PLANTED";
document.title = document.querySelector("h1").textContent = ALL;
document.cookie = `kept=${ALL}`;
link.href = `/?${ALL}`;
history.replaceState(null, "", link.href);
console.error(ALL);
fetch(`/api?${ALL}`, { method: "POST", body: ALL });
</script>"#;

const CONFIG: &str = "[security]\nanonymize = true\nallowed_domains = ['127.0.0.1']\n";

fn planted() -> (Site, Rig) {
    let all = format!("{SECRET} {EMAIL}");
    let site = Site::new()
        .with_page("/", &PAGE.replace("PLANTED", &all))
        .with("/api", Response::text(&all));
    let rig = Rig::new().with_config(CONFIG);
    Ran::of(rig.command().args(["secret", "set", "key", "--origin", &site.url("")]), SECRET).ok();
    (site, rig)
}

/// What the page shows is in the text, and only as stand-ins.
#[track_caller]
fn assert_hidden(text: &str) {
    assert_lacks!(text, "Zq8xK2", "planted.person");
    assert_has!(text, "[SECRET:key]", "[EMAIL:");
}

/// The planted text is the only red on the page.
#[track_caller]
fn assert_covered(picture: &[u8]) {
    let picture = image::load_from_memory(picture).unwrap().into_rgb8();
    assert!(!picture.pixels().any(|pixel| pixel[0] > 200 && pixel[1] < 80));
}

fn token_in(text: &str) -> &str {
    let rest = &text[text.find("[EMAIL:").unwrap()..];
    &rest[..=rest.find(']').unwrap()]
}

fn block(rig: &Rig, tools: &str) {
    rig.configure(&format!("{CONFIG}blocked_tools = {}", json!(Vec::from_iter(tools.split(' ')))));
}

#[test]
fn in_browsermcp() {
    let (site, rig) = planted();
    let agent = Mcp::start(&rig, &["--tools", "browsermcp"], None);
    let hidden = |tool: &str, args: Value| {
        let whole = agent.call(tool, args).whole();
        assert_hidden(&whole);
        whole
    };
    let view = hidden("browser_navigate", json!({ "url": site.url("/") }));
    let on = |line: &str| json!({ "element": "it", "ref": ref_in(&view, line) });
    hidden("browser_get_console_logs", json!({}));
    assert_covered(&agent.call("browser_screenshot", json!({})).images[0]);
    let mut typing = on("Field");
    for (text, secret) in
        [(token_in(&view), None), ("", Some("key")), (&format!(" {SECRET} {EMAIL}"), None)]
    {
        (typing["text"], typing["secret"]) = (text.into(), secret.into());
        hidden("browser_type", typing.clone());
    }
    assert_eq!(site.saw().pop(), Some(format!("{EMAIL}{SECRET} {SECRET} {EMAIL}")));
    hidden("browser_click", on("Ask"));
    agent.ok("browser_press_key", json!({ "key": "Enter" }));

    agent.refused("browser_navigate", json!({ "url": site.other_url("/outside") }), DENIED);
    assert_has!(agent.call("browser_click", on("Leave")).whole(), "allowed_domains");
    assert!(site.requests("/outside").is_empty());
    block(&rig, "type_text snapshot");
    agent.refused("browser_type", typing, DENIED);
    assert_lacks!(agent.call("browser_hover", on("Ask")).whole(), "Page Snapshot");
    assert_has!(sh(&rig, "audit").ok(), "type_text", DENIED);

    // A session that something else ended is replaced by one with the same guards.
    rig.configure(CONFIG);
    let session = id(&sh(&rig, "list-sessions").json()[0]["id"]);
    sh(&rig, &format!("close-session --session {session}")).ok();
    assert_has!(agent.refused("browser_snapshot", json!({}), "session_ended"), "browser_navigate");
    hidden("browser_navigate", json!({ "url": site.url("/") }));
}

#[test]
fn in_the_single_tool() {
    let (site, rig) = planted();
    let agent = Mcp::start(&rig, &["--standalone", "--tools", "single"], None);
    let mut view = String::new();
    for args in [
        json!({ "action": "open", "url": site.url("/") }),
        json!({ "action": "get", "attribute": "html" }),
        json!({ "action": "find", "locator": "role", "find_value": "heading" }),
        json!({ "action": "find", "locator": "role", "find_value": "heading", "find_action": "text" }),
        json!({ "action": "eval", "expression": "throw ALL" }),
        json!({ "action": "console" }),
        json!({ "action": "tab_list" }),
        json!({ "action": "cookies_get" }),
        json!({ "action": "click", "selector": "button" }),
    ] {
        view = agent.call("browser", args).whole();
        assert_hidden(&view);
    }
    agent.ok("browser", json!({ "action": "dialog" }));
    agent.ok("browser", json!({ "action": "fill", "selector": "input", "text": token_in(&view) }));
    assert_lacks!(agent.ok("browser", json!({ "action": "type", "secret": "key" })), "Zq8xK2");
    assert_eq!(site.saw().pop(), Some(format!("{EMAIL}{SECRET}")));
    assert_covered(
        &agent.call("browser", json!({ "action": "screenshot", "filename": "a.png" })).images[0],
    );
    assert_covered(&std::fs::read(rig.work().join("a.png")).unwrap());

    block(&rig, "evaluate click");
    for (args, code) in [
        (json!({ "action": "open", "url": site.other_url("/outside") }), DENIED),
        (json!({ "action": "tab_new", "url": site.other_url("/outside") }), DENIED),
        (json!({ "action": "eval", "expression": "saw(1)" }), DENIED),
        (json!({ "action": "wait", "condition": "function", "value": "saw(1)" }), DENIED),
        (json!({ "action": "dblclick", "selector": "button" }), DENIED),
        (
            json!({ "action": "find", "locator": "text", "find_value": "Ask", "find_action": "click" }),
            DENIED,
        ),
        (json!({ "action": "screenshot", "filename": "../a.png" }), "file_access_denied"),
        (
            json!({ "action": "upload", "selector": "input", "file": rig.home().join("config.toml") }),
            "file_access_denied",
        ),
    ] {
        agent.refused("browser", args, code);
    }
    assert!(site.saw().is_empty() && site.requests("/outside").is_empty());
}

#[test]
fn in_chrome_relays_verbs() {
    let (site, rig) = planted();
    let run = |line: &str| sh(&rig, line);
    let hidden = |line: &str| {
        let Ran { stdout, stderr, .. } = run(line);
        assert_hidden(&format!("{line}: {stdout}{stderr}"));
        stdout
    };
    let opened = hidden(&format!("navigate {} --new", site.url("/")));
    let request = id(&run("network --filter /api").json()["entries"][0]["id"]);
    for line in [
        "tabs",
        "snapshot --json -u",
        "read",
        "get title",
        "js 'return ALL'",
        "js 'throw ALL'",
        "console",
        "network",
        &format!("network body {request} --head 40"),
        "network har --with-bodies",
        r#"batch '[{"name": "chrome_evaluate", "args": {"code": "return ALL"}}]'"#,
        r#"call chrome_get '{"what": "text", "selector": "h1"}'"#,
    ] {
        hidden(line);
    }
    assert_eq!(run("network --filter planted.person").json()["total"], 0);
    run(&format!("type {} -s input", token_in(&opened))).ok();
    assert_lacks!(run("type --secret key").ok(), "Zq8xK2");
    assert_eq!(site.saw().pop(), Some(format!("{EMAIL}{SECRET}")));
    for line in ["screenshot --bbox 0,0,600,100", "screencast -o frames --duration 0"] {
        run(line).ok();
    }
    for file in ["screenshot.png", "frames/frame_0001.jpg"] {
        assert_covered(&std::fs::read(rig.work().join(file)).unwrap());
    }

    block(&rig, "evaluate click start_recording");
    let outside = site.other_url("/outside");
    for line in [
        &format!("navigate {outside} --new"),
        &format!("workspace create a --url {outside}"),
        "js saw(1)",
        "wait --fn saw(1)",
        "click-ax e1",
        "screencast start",
        r#"call chrome_click_element '{"selector": "button"}'"#,
        r#"batch '[{"name": "chrome_evaluate", "args": {"code": "saw(1)"}}]'"#,
    ] {
        refused(run(line), DENIED);
    }
    block(&rig, "batch");
    refused(run(r#"batch '[{"name": "chrome_evaluate", "args": {"code": "saw(1)"}}]'"#), DENIED);
    assert!(site.saw().is_empty() && site.requests("/outside").is_empty());
}
