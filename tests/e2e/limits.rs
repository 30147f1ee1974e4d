//! The limits that belong to no one feature. The others are tested beside what they limit.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use tabwright_tests::*;

use crate::logins::{app, signed_in_as};

#[test]
fn an_idle_session_closes_with_a_checkpoint_and_a_busy_one_stays() {
    let (site, rig) = (app().with("/never", Response::never()), Rig::new());
    let (idle, busy) = (rig.mcp(), rig.mcp());
    idle.go(&site.url("/"));
    idle.eval("signIn('ann')");
    busy.go(&site.other_url("/plain"));
    let waiting =
        busy.send("evaluate", json!({ "expression": "fetch('/never')", "timeout_ms": 100_000 }));
    eventually("the call is under way", || !site.requests("/never").is_empty());

    rig.configure("[sessions]\nidle_seconds = 1");
    let saved = || idle.json("list_session_checkpoints", json!({}))[0].clone();
    eventually("the checkpoint is saved", || !saved().is_null());
    let checkpoint = saved();
    assert_has!(
        idle.refused("snapshot", json!({}), "session_ended"),
        "idle for 1 s",
        "checkpoints"
    );
    assert_eq!(busy.json("list_sessions", json!({}))[0]["current"], true);

    // The last good config holds while the file has a mistake.
    rig.configure("[sessions]\nidle_secs = 1");
    waiting.cancel();
    eventually("Chrome closes with its last session", || rig.browsers().is_empty());

    rig.configure("");
    idle.ok("restore_session_checkpoint", json!({ "checkpoint_id": checkpoint["checkpoint_id"] }));
    assert_eq!(idle.eval("who()"), signed_in_as("ann"));
}

#[test]
fn the_thirty_third_session_is_refused_until_one_closes() {
    let agent = Rig::new().mcp();
    (0..32).for_each(|_| drop(agent.ok("open_session", json!({}))));
    assert_has!(agent.refused("open_session", json!({}), "limit_exceeded"), "32 sessions");
    agent.ok("close_session", json!({}));
    agent.ok("open_session", json!({}));
}

/// Written to the pipe directly, with the id last as the TypeScript SDK puts it.
#[test]
fn a_request_over_16_mib_is_refused_and_the_connection_goes_on() {
    let rig = Rig::new();
    let big = format!(r#"{{"namespace":"n","key":"k","value":"{}"}}"#, "x".repeat(16 << 20));
    for flags in [&[][..], &["--standalone"]] {
        let mut command = rig.command();
        command.arg("mcp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut stdin = server.stdin.take().unwrap();
        let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut ask = |id: u8, method: &str, params: &str| {
            writeln!(
                stdin,
                r#"{{"method":"{method}","params":{params},"jsonrpc":"2.0","id":{id}}}"#
            )
            .unwrap();
            replies.next().unwrap().unwrap()
        };
        let hello = r#"{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}"#;
        ask(1, "initialize", hello);
        let refusal = ask(2, "tools/call", &format!(r#"{{"name":"kv_set","arguments":{big}}}"#));
        assert_has!(refusal, "limit_exceeded", "at most 16 MiB");
        let unparsed =
            format!(r#"{{"name":"kv_set","arguments":{{"key":"{}"}}}}"#, "x".repeat(65 << 20));
        assert_has!(ask(3, "tools/call", &unparsed), r#""id":3"#, "limit_exceeded");
        assert_has!(ask(4, "tools/call", r#"{"name":"list_profiles"}"#), "default");
        drop(stdin);
        assert!(server.wait().unwrap().success());
    }
}

#[test]
fn only_the_config_widens_folders_and_schemes_and_never_past_a_cap() {
    let rig = Rig::new();
    let (work, elsewhere) = (rig.work(), tempfile::tempdir().unwrap());
    // Its working folder is the user's home, as when a desktop app starts a server.
    let agent = rig.with_env("HOME", work.to_str().unwrap()).mcp();
    let save = |path: Value| agent.call("export_har", json!({ "path": path })).code();
    let (outside, inside_home) = (elsewhere.path().join("a.har"), rig.home().join("a.har"));
    assert_eq!([save(json!("~/a.har")), save(json!(outside))], ["file_access_denied"; 2]);
    std::fs::write(work.join("page.html"), "<title>Local</title>").unwrap();
    let local = json!({ "url": format!("file://{}/page.html", work.display()) });
    agent.refused("navigate", local.clone(), "permission_denied");

    let roots = json!([work.parent(), elsewhere.path()]);
    rig.configure(&format!("[files]\nroots = {roots}\n[browser]\nextra_schemes = ['file']"));
    assert_eq!([save(json!("a.har")), save(json!(outside))], [""; 2]);
    assert_eq!(save(json!(inside_home)), "file_access_denied");
    assert!(work.join("a.har").exists() && outside.exists() && !inside_home.exists());
    for tool in ["screenshot", "save_pdf", "export_har"] {
        agent.refused(tool, json!({ "path": "page.html" }), "file_access_denied");
    }
    assert_eq!(save(json!("a.har")), "");
    assert_has!(agent.ok("navigate", local), "Local");

    let site = Site::new().with_page("/", "<input>");
    agent.go(&site.url("/"));
    let too_long = json!({ "selector": "input", "text": "x".repeat(5001) });
    agent.refused("type_text", too_long, "limit_exceeded");
    agent.refused("wait_for", json!({ "text": "a", "timeout_ms": 600_001 }), "invalid_arguments");
    let mock = |n| json!({ "name": "mock_network", "args": { "action": "fulfil", "url": format!("**/{n}") } });
    let mocks: Value = (0..101).map(mock).collect();
    assert_has!(agent.refused("batch", json!({ "calls": mocks }), "limit_exceeded"), "call 101");

    rig.configure("[recording]\nmax_size_mb = 2049");
    assert_has!(agent.refused("start_recording", json!({}), "config_error"), "at most 2048");
}

#[test]
fn an_answer_over_the_ceiling_is_refused_and_the_tab_goes_on() {
    let site = Site::new()
        .with_page("/", "<p hidden></p>")
        .with("/big", Response::new("application/octet-stream", vec![7; 17 << 20]));
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    for expression in [
        "'x'.repeat(17 << 20)",
        "'x'.repeat(70 << 20)",
        "['x'.repeat(17 << 20)]",
        "Array(1_000_001).fill(0)",
        "(function* () { for (;;) yield 1 })()",
    ] {
        agent.refused(
            "evaluate",
            json!({ "expression": expression, "timeout_ms": 100_000 }),
            "limit_exceeded",
        );
    }
    agent.eval("document.querySelector('p').textContent = 'x'.repeat(17 << 20); fetch('/big').then(r => r.blob()).then(() => 0)");
    agent.refused("get", json!({ "what": "html" }), "limit_exceeded");
    let request =
        agent.json("get_network_log", json!({ "url_glob": "**/big" }))[0]["request_id"].clone();
    agent.refused("get_network_body", json!({ "request_id": request }), "limit_exceeded");
    assert_eq!(agent.eval("[1, [2]]"), json!([1, [2]]));
}
