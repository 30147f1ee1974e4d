//! Going places, tabs, and dialogs.

use std::time::Duration;

use serde_json::json;
use tabwright_tests::*;

#[test]
fn a_navigation_says_truly_how_it_went() {
    let site = Site::new()
        .with_page("/", "<title>Home</title><a href=/gone>Gone</a>")
        .with("/old", Response::redirect("/"))
        .with("/broken", Response::text("").status(500))
        .with("/empty", Response::text("").status(204))
        .with("/never", Response::never());
    let closed = Site::new().url("/");
    let agent = Rig::new().standalone();
    agent.refused("go_back", json!({}), "navigation_failed");
    assert_has!(agent.go(&site.url("/old")), format!("Now at {} \"Home\"", site.url("/")));
    assert_has!(agent.click("a"), "/gone", "(HTTP 404)");
    assert_eq!(agent.call("navigate", json!({ "url": "/broken" })).meta["_http_status"], 500);
    assert_has!(
        agent.refused("navigate", json!({ "url": closed }), "navigation_failed"),
        "ERR_CONNECTION_REFUSED"
    );
    agent.refused("reload", json!({}), "navigation_failed");
    agent.go(&site.url("/"));
    agent.refused("navigate", json!({ "url": "/empty" }), "navigation_failed");
    agent.refused("navigate", json!({ "url": "/never", "timeout_ms": 300 }), "timeout");
    agent.refused("navigate", json!({ "url": "file:///" }), "permission_denied");
    agent.refused("new_tab", json!({ "url": closed }), "navigation_failed");
    assert_eq!(agent.own_tabs().len(), 1);
    assert_eq!(agent.eval("document.title"), "Home");
}

#[test]
fn history_works_with_fragments_frames_and_the_page_cache() {
    let site = Site::new()
        .with_page(
            "/",
            "<iframe src=$OTHER/frame></iframe><form action=/next><input name=q></form>",
        )
        .with_page("/frame", "<button onclick=saw('framed')>Framed</button>")
        .with("/next", Response::page("<h1>Next</h1>").after(Duration::from_millis(300)));
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    assert_has!(
        agent.ok("fill", json!({ "selector": "input", "value": "a b", "submit": true })),
        "Now at",
        "/next?q=a+b"
    );
    assert_has!(agent.go("#part"), "/next?q=a+b#part");
    agent.ok("go_back", json!({}));
    agent.ok("go_back", json!({}));
    agent.click(&agent.find("Framed"));
    assert_eq!(site.saw(), ["framed"]);
    agent.ok("go_forward", json!({}));
    let before = site.requests("/next").len();
    agent.ok("reload", json!({}));
    assert_eq!(site.requests("/next").len(), before + 1);
}

#[test]
fn popups_join_the_session_and_a_closed_tab_is_never_silently_replaced() {
    let site = Site::new()
        .with_page("/", "<button onclick=\"window.popup = window.open('$OTHER/popup')\">Open</button><a href=/popup?link>Link</a>")
        .with_page("/popup", "<button onclick=window.close()>Done</button>");
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    agent.rig.backend().let_front_tab_blink();
    let newest = || agent.own_tabs().pop().unwrap();
    agent.refused("close_tab", json!({}), "invalid_arguments");

    assert_has!(agent.click("button"), "Opened tab", site.other_url("/popup"));
    agent.ok("switch_tab", json!({ "target_id": newest()["target_id"] }));
    assert_has!(agent.click("text=Done"), "The tab closed. The current tab is now");

    let home = newest()["target_id"].clone();
    agent.click("button");
    agent.ok("switch_tab", json!({ "target_id": newest()["target_id"] }));
    agent.ok("evaluate", json!({ "expression": "popup.close()", "target_id": home }));
    eventually("the popup closes", || newest()["target_id"] == home);
    agent.refused("click", json!({ "selector": "button" }), "target_closed");

    assert_has!(
        agent.ok("click", json!({ "selector": "a", "modifiers": ["ControlOrMeta"] })),
        "Opened tab",
        "/popup?link"
    );
    agent.ok("close_tab", json!({ "target_id": newest()["target_id"] }));
    assert_eq!(newest()["target_id"], home);
}

#[test]
fn dialogs_are_reported_at_once_wherever_they_open() {
    let site = Site::new()
        .with_page("/", "<button onmousedown=\"saw(prompt('Name?', 'Ann'))\">Ask</button><input onkeydown=\"window.onbeforeunload = e => e.preventDefault()\">")
        .with_page("/loud", "<script>alert('Hello')</script><h1>Loud</h1>");
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    assert_has!(agent.click("button"), "A dialog (prompt) is open: \"Name?\"");
    for (tool, args) in [
        ("snapshot", json!({})),
        ("click", json!({ "selector": "button" })),
        ("evaluate", json!({ "expression": "saw(1)" })),
        ("screenshot", json!({})),
    ] {
        agent.refused(tool, args, "dialog_open");
    }
    agent.ok("dialog", json!({ "accept": true }));
    assert_eq!(site.saw(), ["Ann"]);

    agent.rig.backend().let_front_tab_blink();
    agent.ok("type_text", json!({ "selector": "input", "text": "x" }));
    assert_has!(agent.go("/loud"), "has not moved", "beforeunload");
    agent.ok("dialog", json!({ "accept": false }));
    assert_eq!(agent.eval("location.pathname"), "/");
    agent.go("/loud");
    assert_has!(agent.ok("dialog", json!({})), "\"Hello\"");
    agent.ok("dialog", json!({}));
    assert_has!(agent.snapshot(), "Loud");
}

#[test]
fn a_frozen_page_is_said_to_be_so() {
    let site = Site::new().with_page("/", "<button>Go</button>").with("/never", Response::never());
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    agent.eval("setTimeout(() => { const wait = new XMLHttpRequest(); wait.open('GET', '/never', false); wait.send() })");
    eventually("the page freezes", || !site.requests("/never").is_empty());
    assert_has!(
        agent.refused("click", json!({ "selector": "button", "timeout_ms": 100 }), "timeout"),
        "does not respond"
    );
    agent.ok("new_tab", json!({ "url": site.other_url("/") }));
    agent.click("button");
}

#[test]
fn a_network_log_of_one_entry_loses_neither_the_status_nor_the_wait() {
    let page = "<img src=/a.png><img src=/b.png><button onclick=\"fetch('/slow').then(r => r.text()).then(t => this.after(t)); fetch('/quick')\">Go</button>";
    let site = Site::new()
        .with("/", Response::page(page).status(404))
        .with("/slow", Response::text("Arrived").after(std::time::Duration::from_millis(400)))
        .with("/quick", Response::text(""));
    let agent = Rig::new().with_config("[network]\nbuffer_capacity = 1\n").standalone();
    assert_has!(agent.go(&site.url("/")), "(HTTP 404)");
    assert_has!(agent.click("button"), "Arrived");
}
