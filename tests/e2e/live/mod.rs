//! The live view and the hand-off. The person is a second Chromium, of another home, that shows the view.

mod access;
mod control;
mod hand_off;
mod person;
mod signing_in;
mod teaching;

use serde_json::{Value, json};
use tabwright_tests::*;

use person::Person;

fn link(rig: &Rig) -> String {
    rig.cli(&["watch", "--json"]).json()["url"].as_str().unwrap().into()
}

/// An agent of a daemon, on a site's first page.
fn agent_at(rig: &Rig, site: &Site) -> Mcp {
    let agent = rig.mcp();
    agent.go(&site.url("/"));
    agent
}

/// The middles of elements, which must be asked for before the person has control.
fn middles<const N: usize>(agent: &Mcp, selectors: [&str; N]) -> [(f64, f64); N] {
    selectors.map(|selector| {
        let rect = agent
            .eval(&format!("document.querySelector({}).getBoundingClientRect()", json!(selector)));
        let middle = |start: &str, size: &str| {
            rect[start].as_f64().unwrap() + rect[size].as_f64().unwrap() / 2.0
        };
        (middle("x", "width"), middle("y", "height"))
    })
}

/// Calls `hand_off`, and returns the job that goes on.
fn ask(agent: &Mcp, mut args: Value) -> Value {
    args["wait_ms"] = 0.into();
    let reply = agent.json("hand_off", args);
    assert_eq!(reply["status"], "pending", "{reply}");
    json!({ "job": reply["job"] })
}

/// Waits until the site's pages have seen just these things.
#[track_caller]
fn await_seen(site: &Site, expected: &[&str]) {
    let mut seen = Vec::new();
    eventually(&format!("the page sees {expected:?}"), || {
        seen.extend(site.saw());
        seen.len() >= expected.len()
    });
    assert_eq!(seen, expected);
}

/// All that tabwright has written, without Chrome's own profile.
fn stored_bytes(folder: &std::path::Path) -> String {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let read = |path: std::path::PathBuf| match (path.is_dir(), path.is_file()) {
        (true, _) if !path.ends_with("profiles") => stored_bytes(&path),
        (_, true) => String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into(),
        _ => String::new(),
    };
    entries.map(read).collect()
}

fn seal(rig: &Rig, args: &[&str], value: &str) -> Ran {
    Ran::of(rig.command().args(["secret", "set"]).args(args), value)
}
