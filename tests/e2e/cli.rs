//! The command line, one process a command.

use serde_json::{Value, json};
use tabwright_tests::*;

const FORM: &str = r#"<title>Notes</title><input aria-label=Note><a href=/help class=row>Help</a>
    <button onclick="saw(document.querySelector('input').value); setTimeout(() => out.textContent = 'Saved', 900)">Save</button><p id=out class=row>"#;

#[test]
fn the_core_loop_works_from_a_shell() {
    let (site, rig) = (Site::new().with_page("/", FORM), Rig::new());
    assert!(rig.cli(&["list-tabs"]).json().is_array());
    let opened = rig.cli(&["navigate", &site.url("/"), "--new"]).json();
    let tab = opened["target_id"].as_str().unwrap();
    let view = rig.cli(&["snapshot", "--tab", tab, "-i"]).ok();
    let at = |line| format!("@{}", ref_in(&view, line));
    rig.cli(&["fill", &at("textbox"), "-1"]).ok();
    rig.cli(&["type", " more", "-s", &at("textbox")]).ok();
    rig.cli(&["keys", "Backspace"]).ok();
    rig.cli(&["click", &at("Save")]).ok();
    assert_eq!(site.saw(), ["-1 mor"]);
    rig.cli(&["wait", "--text", "Saved", "--tab", tab]).ok();
    assert_has!(rig.cli(&["snapshot", "--tab", tab, "--diff"]).ok(), "+ paragraph: Saved");

    assert_eq!(rig.cli(&["get", "attr", &at("Help"), "href"]).ok(), "/help\n");
    assert_eq!(rig.cli(&["get", "count", ".row"]).ok(), "2\n");
    assert_eq!(rig.cli(&["js", "return {a: await 1}"]).json()["result"]["a"], 1);
    assert_eq!(rig.cli(&["snapshot", "--json"]).json()["refs"][&at("Save")[1..]]["name"], "Save");
    assert_eq!(
        rig.cli(&["batch", r#"[{"name":"get","args":{"what":"title"}}]"#]).json()["results"][0]["result"]
            ["value"],
        "Notes"
    );
    assert_eq!(rig.cli(&["call", "get", r#"{"what":"title"}"#]).json()["value"], "Notes");
    assert_has!(rig.cli(&["get-content", "--max-chars", "4"]).stderr, "offset=");
    rig.cli(&["screenshot", "-o", "page.png"]).ok();
    assert!(image::open(rig.work().join("page.png")).is_ok());

    rig.cli(&["reload"]).ok();
    let stale = rig.cli(&["click", &at("Save")]);
    let error: Value = serde_json::from_str(stale.stderr.lines().last().unwrap()).unwrap();
    assert_eq!(
        (stale.status, stale.stdout.as_str(), &error["relayError"]["code"]),
        (1, "", &"stale_ref".into())
    );
    rig.cli(&["close", tab]).ok();
}

#[test]
fn every_command_has_help_and_completions() {
    let rig = Rig::new();
    let help = rig.cli(&["--help"]).ok();
    assert!(help.lines().count() <= 60 && help.lines().all(|line| line.len() <= 100), "{help}");
    let commands = help.lines().skip_while(|line| !line.starts_with("All commands")).skip(1);
    let names: Vec<&str> = commands
        .take_while(|line| !line.is_empty())
        .flat_map(|line| line[16..].split_whitespace())
        .collect();
    let script = rig.cli(&["completions", "bash"]).ok();
    assert!(names.len() > 100);
    for name in names.into_iter().filter(|name| *name != "help") {
        assert_has!(rig.cli(&[name, "--help"]).ok(), "Usage:");
        assert_has!(script, name);
    }
    assert!(rig.cli(&["skills", "get", "core"]).ok().starts_with("---\nname: tabwright\n"));
    assert_eq!(rig.cli(&["daemon", "status", "--json"]).json()["running"], false);
}

#[test]
fn the_demo_runs_and_doctor_finds_a_fault() {
    let rig = Rig::new();
    assert_has!(rig.cli(&["demo"]).ok(), "+ status: 2 open orders", "ambiguous_selector");
    assert_has!(rig.cli(&["doctor"]).ok(), "ok    browser", "ok    ffmpeg");
    assert_has!(rig.with_env("TABWRIGHT_HEADLESS", "yes").cli(&["doctor"]).stdout, "FAIL  browser");
    rig.configure("[[profiles]]\nname = 'default'\ncdp_url = 'ws://127.0.0.1:1/?token=hunter2'");
    let remote = rig.with_env("TABWRIGHT_CHROME", "/no/such").cli(&["doctor"]).stdout;
    assert!(
        remote.contains("FAIL  remote   default at ws://127.0.0.1:1")
            && !remote.contains("hunter2"),
        "{remote}"
    );
    let broken = rig.with_config("[browser]\npath = '/no/such'").cli(&["doctor"]);
    assert_eq!(broken.status, 1);
    assert_has!(broken.stdout, "FAIL  browser", "/no/such");
}

#[test]
fn after_the_users_own_stop_the_next_command_starts_afresh_unless_there_were_guards() {
    let (site, rig) = (Site::new().with_page("/", "<title>Here</title>"), Rig::new());
    let (agent, url) = (rig.mcp(), site.url("/"));
    agent.go(&url);
    rig.cli(&["navigate", &url]).ok();
    rig.cli(&["daemon", "stop"]).ok();
    assert_has!(rig.cli(&["navigate", &url]).ok(), "Here");
    agent.refused("snapshot", json!({}), "session_ended");

    rig.cli(&["open-session", "other", "--allowed-domains", "127.0.0.1"]).ok();
    rig.cli(&["daemon", "stop"]).ok();
    assert_has!(rig.cli(&["navigate", &url]).stderr, "session_ended");
}
