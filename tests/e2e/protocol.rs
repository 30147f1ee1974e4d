//! What every MCP client relies on.

use std::time::Duration;

use serde_json::{Value, json};
use tabwright_tests::*;

#[test]
fn the_tool_reference_is_current() {
    let written = std::fs::read_to_string(repository().join("docs/tools.md")).unwrap();
    assert!(
        Rig::new().cli(&["reference"]).ok() == written,
        "docs/tools.md is out of date: run `./x docs`"
    );
}

#[test]
fn schemas_are_flat_and_every_tool_is_annotated() {
    let rig = Rig::new();
    let tools = rig.standalone().tools();
    for tool in &tools {
        assert_eq!(tool["inputSchema"]["type"], "object");
        assert!(tool["annotations"]["readOnlyHint"].is_boolean(), "{tool}");
        assert_lacks!(
            tool["inputSchema"],
            "$ref",
            "anyOf",
            "oneOf",
            "allOf",
            "\"const\"",
            "\"null\""
        );
    }
    assert!(Value::from(tools).to_string().len() <= 40_000);

    let small = Mcp::start(&rig, &["--standalone", "--tools", "core"], None);
    let core = small.tools();
    assert!(
        core.len() <= 25 && json!(core).to_string().len() <= 12_000,
        "{} bytes",
        json!(core).to_string().len()
    );
    small.refused("drag", json!({ "selector": "a", "to": "b" }), "unsupported_tool");
    let step = json!({ "name": "list_profiles" });
    for batch in [
        json!({ "calls": [step] }),
        json!({ "calls": [step.to_string()] }),
        json!({ "calls": null, "commands": [step] }),
    ] {
        small.refused("batch", batch, "unsupported_tool");
    }
    assert_has!(rig.cli(&["mcp", "--tools", "see,nope"]).stderr, "no tool set `nope`", "all, core");
}

#[test]
fn a_wrong_call_is_explained_and_starts_no_browser() {
    let agent = Rig::new().standalone();
    assert_has!(
        agent.refused("click", json!({ "selecter": "a" }), "invalid_arguments"),
        "`selecter`",
        "selector, x, y"
    );
    agent.refused("fly", json!({}), "unsupported_tool");
    agent.refused("snapshot", json!({ "session_id": "s99" }), "session_not_found");
    agent.rig.configure("[browser]\n\nhedless = true\n");
    assert_has!(agent.refused("list_sessions", json!({}), "config_error"), "line 3", "hedless");
    agent.rig.configure("");
    assert_eq!(agent.json("list_sessions", json!({})), json!([]));
    assert!(agent.rig.browsers().is_empty());
}

#[test]
fn a_batch_reports_progress_and_stops_at_an_error() {
    let site = Site::new().with_page("/", "<button onclick=saw('go')>Go</button>");
    let agent = Rig::new().mcp();
    let click = json!({ "name": "click", "args": { "selector": "button" } });
    let calls = json!([{ "name": "navigate", "args": { "url": site.url("/") } }, click, { "name": "dialog" }, click]);

    let answer = agent.call("batch", json!({ "calls": calls }));
    assert_eq!(answer.code(), "no_dialog");
    let results: Value = serde_json::from_str(&answer.blocks[1]).unwrap();
    assert_eq!(
        results["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each["ok"] == true)
            .collect::<Vec<_>>(),
        [true, true, false]
    );
    assert_eq!(site.saw(), ["go"]);
    eventually("three progress reports", || agent.heard().len() == 3);

    assert!(agent.call("batch", json!({ "calls": calls.to_string(), "bail": "false" })).is_error);
    assert_eq!(site.saw(), ["go", "go"]);
    agent.refused("batch", json!({ "calls": [click, { "name": "batch" }] }), "invalid_arguments");
    agent.refused("batch", json!({ "calls": vec![click; 201] }), "limit_exceeded");
    assert!(site.saw().is_empty());
}

#[test]
fn a_cancelled_call_lets_go_of_its_tab() {
    let site = Site::new().with_page("/", "<button disabled onclick=saw('late')>Go</button>");
    let agent = Rig::new().mcp();
    agent.go(&site.url("/"));
    let waiting = agent.send("click", json!({ "selector": "button", "timeout_ms": 600_000 }));
    std::thread::sleep(Duration::from_millis(300));
    waiting.cancel();
    agent.eval("document.querySelector('button').disabled = false");
    agent.ok("wait_for", json!({ "ms": 400 }));
    assert!(site.saw().is_empty());
}
