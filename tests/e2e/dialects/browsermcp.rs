use serde_json::{Value, json};
use tabwright_tests::*;

use super::{assert_offers, sent, shop};

const TOOLS: &str = "
browser_navigate url!
browser_go_back
browser_go_forward
browser_click element! ref!
browser_type element! ref! text! submit
browser_hover element! ref!
browser_select_option element! ref! values!
browser_press_key key!
browser_drag startElement! startRef! endElement! endRef!
browser_snapshot
browser_screenshot
browser_get_console_logs
browser_wait time!";

/// Checks the sentence of an action, and gives the snapshot that must follow it.
#[track_caller]
fn act(agent: &Mcp, tool: &str, args: Value, sentence: &str) -> String {
    let answer = agent.call(&format!("browser_{tool}"), args);
    assert!(!answer.is_error && answer.blocks.len() == 2, "{}", answer.whole());
    assert_eq!(answer.text().lines().next(), Some(sentence));
    assert_has!(
        answer.blocks[1],
        "<<<UNTRUSTED_WEB_CONTENT>>>\n- Page URL: http",
        "\n- Page Snapshot\n```yaml\n- "
    );
    answer.blocks[1].clone()
}

#[track_caller]
fn go(agent: &Mcp, url: &str) -> String {
    act(agent, "navigate", json!({ "url": url }), &format!("Navigated to {url}"))
}

#[track_caller]
fn click(agent: &Mcp, view: &str, line: &str) -> String {
    act(agent, "click", json!({ "element": "it", "ref": ref_in(view, line) }), "Clicked \"it\"")
}

#[test]
fn its_thirteen_tools_and_its_workflows() {
    let (site, agent) =
        (shop(), Mcp::start(&Rig::new(), &["--standalone", "--tools", "browsermcp"], None));
    assert_eq!(agent.tools().len(), 13);
    assert_offers(&agent.tools(), TOOLS, true);
    let none = || json!({});

    // Complete form submission.
    assert_has!(go(&agent, &site.url("/contact")), "- Page Title: Contact");
    assert_eq!(agent.ok("browser_wait", json!({ "time": 0.05 })), "Waited for 0.05 seconds");
    let view = agent.ok("browser_snapshot", none());
    for (field, text) in
        [("Name", "John"), ("Name", " Doe"), ("Email", "j@example.com"), ("Message", "Hi")]
    {
        let args = json!({ "element": field, "ref": ref_in(&view, field), "text": text });
        assert_has!(act(&agent, "type", args, &format!("Typed \"{text}\" into \"{field}\"")), text);
    }
    for (list, values) in [("Country", json!(["US"])), ("Languages", json!(["en", "fr"]))] {
        let args = json!({ "element": list, "ref": ref_in(&view, list), "values": values });
        act(&agent, "select_option", args, &format!("Selected option in \"{list}\""));
    }
    assert_has!(click(&agent, &view, "Submit"), "Thank you");
    assert_eq!(
        sent(&site),
        "name=John+Doe&email=j%40example.com&password=&message=Hi&country=US&interests=en&interests=fr"
    );
    let picture = agent.call("browser_screenshot", none());
    assert!(
        picture.blocks.is_empty()
            && picture.meta.is_null()
            && picture.images[0].starts_with(b"\x89PNG")
    );
    let logs = agent.ok("browser_get_console_logs", none());
    let logs: Vec<Value> = logs.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        logs[2..],
        [
            json!({ "level": "error", "message": "Failed to fetch data", "source": site.url("/sent:3") })
        ]
    );
    let stale = json!({ "element": "it", "ref": ref_in(&view, "Submit") });
    agent.refused("browser_click", stale, "stale_ref");

    // Search, and go through the results.
    let view = go(&agent, &site.url(""));
    let search = json!({ "element": "Search box", "ref": ref_in(&view, "Search"), "text": "rope", "submit": true });
    let view = act(&agent, "type", search, "Typed \"rope\" into \"Search box\"");
    assert_has!(view, "/results?q=rope");
    assert_has!(click(&agent, &view, "Knot"), "knot costs 42");
    assert_has!(act(&agent, "go_back", none(), "Navigated back"), "Page Title: Results");
    assert_has!(act(&agent, "go_forward", none(), "Navigated forward"), "Page Title: Item");
    agent.refused("browser_go_forward", none(), "navigation_failed");

    // A menu that opens under the pointer.
    let view = go(&agent, &site.url("/"));
    assert_lacks!(view, "Software");
    let menu =
        json!({ "element": "Products menu", "ref": format!("[{}]", ref_in(&view, "Products")) });
    let view = act(&agent, "hover", menu, "Hovered over \"Products menu\"");
    assert_has!(click(&agent, &view, "Software"), "software costs 42");

    let view = go(&agent, &site.url("/"));
    let ends = json!({ "startElement": "File", "startRef": ref_in(&view, "File"), "endElement": "Trash", "endRef": ref_in(&view, "Trash") });
    act(&agent, "drag", ends, "Dragged \"File\" to \"Trash\"");
    assert_eq!(site.saw(), ["dropped"]);
    for key in "Tab Escape Backspace Delete ArrowUp Control Shift F2 Home End PageUp Insert CapsLock NumLock a 0".split(' ') {
        let pressed = agent.call("browser_press_key", json!({ "key": key }));
        assert_eq!(pressed.blocks, [format!("Pressed key {key}")]);
    }

    // There is no tool for a dialog, so keys answer it.
    for key in ["Escape", "Enter"] {
        let asked =
            agent.call("browser_click", json!({ "element": "it", "ref": ref_in(&view, "Delete") }));
        assert!(!asked.is_error);
        assert_has!(asked.text(), "Sure?", "Enter accepts");
        assert_has!(agent.refused("browser_snapshot", none(), "dialog_open"), "browser_press_key");
        agent.ok("browser_press_key", json!({ "key": key }));
    }
    assert_eq!(site.saw(), ["false", "true"]);

    agent.refused(
        "browser_click",
        json!({ "element": "it", "ref": "button" }),
        "invalid_arguments",
    );
    agent.refused("browser_wait", json!({ "time": -1 }), "invalid_arguments");
    agent.refused("evaluate", json!({ "expression": "1" }), "unsupported_tool");
    assert_has!(agent.rig.cli(&["mcp", "--tools", "browsermcp,core"]).stderr, "cannot be combined");
}
