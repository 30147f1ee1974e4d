//! Clients share a daemon and a Chrome, and nothing is left behind.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tabwright_tests::*;

#[test]
fn clients_share_one_chrome_but_not_tabs_or_waits() {
    let site = Site::new()
        .with_page("/", "<button onclick=alert(1)>Alert</button>")
        .with_page("/other", "<button onclick=saw(document.cookie)>Go</button>");
    let rig = Rig::new();
    let (first, second) = (rig.mcp(), rig.mcp());
    first.go(&site.url("/"));
    first.eval("document.cookie = 'who=ann'");
    second.go(&site.url("/other"));
    assert_eq!(
        rig.cli(&["daemon", "status", "--json"]).json()["browsers"].as_array().unwrap().len(),
        1
    );
    assert_eq!(second.json("list_tabs", json!({})).as_array().unwrap().len(), 1);

    let waiting = first.send(
        "wait_for",
        json!({ "fn": "document.cookie.includes('done')", "timeout_ms": 120_000 }),
    );
    second.click("button");
    second.eval("document.cookie = 'done=1'");
    assert!(!waiting.wait().is_error);
    first.click("button");
    second.click("button");
    assert_eq!(site.saw(), ["who=ann", "who=ann; done=1"]);
    first.refused("snapshot", json!({}), "dialog_open");

    assert_has!(rig.standalone().refused("snapshot", json!({}), "profile_in_use"), "--standalone");
    first.ok("close_session", json!({}));
    second.click("button");
}

/// Written to the pipe directly, as an SDK may itself reorder calls that overlap.
#[test]
fn calls_on_one_tab_keep_their_order() {
    let (site, rig) = (Site::new().with_page("/", "<input oninput=saw(value)>"), Rig::new());
    let mut server =
        rig.command().arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut replies) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut id = 0;
    let mut exchange = |method: &str, each: Vec<Value>| {
        for params in &each {
            id += 1;
            writeln!(
                stdin,
                "{}",
                json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
            )
            .unwrap();
        }
        assert_eq!(replies.by_ref().take(each.len()).count(), each.len());
    };
    exchange(
        "initialize",
        vec![
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "raw", "version": "1" } }),
        ],
    );
    exchange(
        "tools/call",
        vec![json!({ "name": "navigate", "arguments": { "url": site.url("/") } })],
    );
    let typing =
        |c| json!({ "name": "type_text", "arguments": { "selector": "input", "text": c } });
    exchange("tools/call", "in-order".chars().map(typing).collect());
    assert_eq!(site.saw().last().unwrap(), "in-order");
    drop(stdin);
    assert!(server.wait().unwrap().success());
}

#[test]
fn no_chrome_is_left_and_no_port_is_opened() {
    let rig = Rig::with_home_named(&"a long name ".repeat(15));
    let agent = rig.mcp();
    let opened = agent.call("open_session", json!({ "profile": "Work" }));
    assert_has!(opened.meta["_note"], "work is new");
    let daemon = rig.cli(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap() as u32;
    let pids: Vec<String> = rig
        .browsers()
        .iter()
        .flat_map(|chrome| [chrome.pid, chrome.parent])
        .chain([daemon, agent.pid()])
        .map(|pid| pid.to_string())
        .collect();
    let sockets = |filter: &[&str]| {
        Command::new("lsof")
            .args(["-nP", "-a", "-p", &pids.join(",")])
            .args(filter)
            .output()
            .unwrap()
            .stdout
    };
    assert!(!sockets(&["-U"]).is_empty());
    assert_eq!(String::from_utf8_lossy(&sockets(&["-iTCP", "-sTCP:LISTEN"])), "");

    agent.ok("close_session", json!({}));
    assert_eq!(rig.browsers().len(), 0);
    assert_has!(agent.json("list_profiles", json!({})), "work");

    agent.ok("open_session", json!({ "profile": "work" }));
    rig.cli(&["daemon", "stop"]).ok();
    assert_eq!(rig.browsers().len(), 0);
    eventually("the daemon exits", || !is_running(daemon));
    // It must not fall into the default profile unasked, however often it tries.
    (0..2).for_each(|_| drop(agent.refused("snapshot", json!({}), "session_ended")));

    let standalone = rig.standalone();
    standalone.snapshot();
    assert!(!rig.browsers().is_empty());
    kill(standalone.pid());
    eventually("Chrome ends with its server", || rig.browsers().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_window_tabs_work_unseen_and_quitting_chrome_ends_the_session() {
    let site = Site::new().with_page(
        "/",
        "<button onclick=\"requestAnimationFrame(() => saw(location.search))\">Go</button>",
    );
    let display = Display::start();
    let agent =
        Rig::new().with_env("DISPLAY", &display.name).with_env("TABWRIGHT_HEADLESS", "").mcp();
    agent.go(&site.url("/?front"));
    assert_lacks!(agent.eval("navigator.userAgent"), "Headless");
    agent.ok("new_tab", json!({ "url": "/?behind" }));
    agent.click("button");
    assert_eq!(site.saw(), ["?behind"]);
    assert_eq!(agent.call("screenshot", json!({})).images.len(), 1);

    let chrome =
        agent.rig.cli(&["daemon", "status", "--json"]).json()["browsers"][0]["pid"].to_string();
    Ran::of(Command::new("kill").args(["-INT", &chrome]), "").ok();
    eventually("the session ends", || agent.json("list_sessions", json!({})) == json!([]));
    assert_has!(agent.refused("snapshot", json!({}), "session_ended"), "quit the browser");
}

#[test]
fn a_failed_launch_shows_the_browsers_own_words() {
    let rig = Rig::new();
    let script = rig.work().join("browser");
    std::fs::write(&script, "#!/bin/sh\necho 'libnss3.so: cannot open' >&2\nexit 127\n").unwrap();
    Ran::of(Command::new("chmod").arg("+x").arg(&script), "").ok();
    assert_has!(
        rig.with_env("TABWRIGHT_CHROME", "./browser").mcp().refused(
            "snapshot",
            json!({}),
            "launch_failed"
        ),
        "libnss3.so",
        "127"
    );
    rig.with_env("TABWRIGHT_CHROME", "/no/such").mcp().refused(
        "snapshot",
        json!({}),
        "external_dependency_missing",
    );
    // The daemon that those callers started serves this one by its own environment.
    rig.mcp().snapshot();
}

#[test]
fn a_newer_client_takes_the_sessions_over() {
    let site = Site::new().with_page("/", "<input>");
    let rig = Rig::new();
    let agent = rig.mcp();
    agent.go(&site.url("/"));
    agent.fill("input", "kept");
    let status = || rig.cli(&["daemon", "status", "--json"]).json();
    let before = status();

    let newer = rig.work().join("tabwright");
    Ran::of(Command::new("cp").arg(binary()).arg(&newer), "").ok();
    let mut command = Command::new(newer);
    command
        .envs(rig.command().get_envs().filter_map(|(name, value)| Some((name, value?))))
        .arg("list-sessions");
    assert_eq!(Ran::of(&mut command, "").json().as_array().unwrap().len(), 1);

    assert_eq!(agent.eval("document.querySelector('input').value"), "kept");
    assert!(status()["pid"] != before["pid"] && status()["browsers"] == before["browsers"]);
}
