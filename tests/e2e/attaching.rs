//! A person's own Chrome is used, and left as it was.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tabwright_tests::*;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::logins::app;

#[test]
fn a_persons_tabs_are_used_only_when_named_and_never_closed() {
    let (site, rig) = (
        app().with_page(
            "/mine",
            "<input><script>document.onvisibilitychange = () => saw('hidden')</script>",
        ),
        Rig::new(),
    );
    let chrome = PersonsChrome::start(&rig, &site.url("/mine"), None);
    let agent = rig.mcp();
    agent.ok("attach_session", json!({ "profile": "personal", "debug_port": chrome.port }));
    agent.go(&site.url("/"));
    agent.eval("signIn('ann')");
    assert_eq!(chrome.tabs().len(), 2);
    let tabs = agent.json("list_tabs", json!({}));
    let theirs =
        tabs.as_array().unwrap().iter().find(|tab| tab["users_own"] == true).unwrap()["target_id"]
            .clone();
    agent.ok("fill", json!({ "selector": "input", "value": "hello", "target_id": theirs }));
    agent.refused("close_tab", json!({ "target_id": theirs }), "permission_denied");
    assert_lacks!(site.saw().join(" "), "hidden");

    agent.ok("close_session", json!({}));
    eventually("only our tab closes", || chrome.tabs() == [site.url("/mine")]);

    // The autosave has the session's own tab, and no login.
    let checkpoint =
        agent.json("list_session_checkpoints", json!({ "profile": "personal" }))[0].clone();
    assert_eq!(checkpoint["tab_count"], 1);
    agent.ok("open_session", json!({ "profile": "personal" }));
    agent.ok("restore_session_checkpoint", json!({ "checkpoint_id": checkpoint["checkpoint_id"] }));
    assert_eq!(agent.eval("who()"), "|||");
}

#[test]
fn a_dropped_socket_is_reconnected_under_the_same_ids() {
    let (site, rig) =
        (Site::new().with_page("/", "<input>").with("/never", Response::never()), Rig::new());
    let chrome = PersonsChrome::start(&rig, "about:blank", None);
    let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let (port, upstream) = (listener.local_addr().unwrap().port(), chrome.port);
    // `None` while the line is down.
    let links = Arc::new(Mutex::new(Some(JoinSet::new())));
    let accepting = links.clone();
    RUNTIME.spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let carry = async move {
                tokio::io::copy_bidirectional(
                    &mut near,
                    &mut TcpStream::connect(("127.0.0.1", upstream)).await?,
                )
                .await
            };
            accepting.lock().as_mut().map(|links| links.spawn(carry));
        }
    });
    let url = chrome.ask("/json/version")["webSocketDebuggerUrl"]
        .as_str()
        .unwrap()
        .replace(&upstream.to_string(), &port.to_string());
    let agent = rig.mcp();
    let session = agent.json("attach_session", json!({ "debug_url": url }))["session_id"].clone();
    agent.go(&site.url("/"));
    agent.fill("input", "kept");

    for in_a_call in [false, true] {
        let call =
            in_a_call.then(|| agent.send("evaluate", json!({ "expression": "fetch('/never')" })));
        eventually("any call is under way", || {
            site.requests("/never").len() == usize::from(in_a_call)
        });
        *links.lock() = None;
        assert!(call.is_none_or(|call| call.wait().code() == "connection_lost"));
        eventually("the drop is noticed", || {
            agent.json("list_sessions", json!({}))[0]["status"] == "Reconnecting"
        });
        assert_eq!(agent.call("snapshot", json!({})).json()["retryable"], true);
        *links.lock() = Some(JoinSet::new());
        eventually("it reconnects", || {
            agent.json("list_sessions", json!({}))[0]["status"] == "Alive"
        });
        assert_eq!(
            agent.json(
                "get",
                json!({ "what": "value", "selector": "input", "session_id": session })
            )["value"],
            "kept"
        );
    }
    assert_eq!(site.requests("/never").len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn the_inspect_switch_attaches_once_allowed_and_the_front_tab_stays_in_front() {
    let site = Site::new()
        .with_page(
            "/mine",
            "<script>saw('open'); document.onvisibilitychange = () => saw('hidden')</script>",
        )
        .with_page("/work", "<button onclick=saw('clicked')>Go</button>");
    let (display, rig) = (Display::start(), Rig::new());
    let chrome = PersonsChrome::start(&rig, &site.url("/mine"), Some(&display));
    eventually("the person's page is open", || site.saw() == ["open"]);
    rig.configure(&format!("[[profiles]]\nname = 'me'\nuser_data_dir = {:?}", chrome.data_dir));
    let agent = rig.mcp();
    let attaching = agent.send("attach_session", json!({ "profile": "me" }));
    eventually("the person presses Allow", || {
        // How far down the button is depends on the machine's fonts.
        let presses = ["250", "275", "300", "325", "350"]
            .map(|y| ["mousemove", "815", y, "click", "1", "sleep", "0.6"]);
        Ran::of(
            std::process::Command::new("xdotool")
                .env("DISPLAY", &display.name)
                .args(presses.concat()),
            "",
        )
        .ok();
        agent.json("list_sessions", json!({}))[0]["status"] == "Alive"
    });
    assert!(!attaching.wait().is_error);
    agent.go(&site.url("/work"));
    agent.click("button");
    assert_eq!(agent.call("screenshot", json!({})).images.len(), 1);
    assert_eq!(site.saw(), ["clicked"]);
}
