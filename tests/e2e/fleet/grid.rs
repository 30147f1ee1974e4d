//! `grid_url`, against a real hub and two nodes.

use std::time::{Duration, Instant};

use serde_json::json;
use tabwright_tests::*;

/// The least that a node accepts.
const IDLE_SECONDS: u64 = 10;

#[test]
fn a_session_survives_its_daemon_its_node_and_its_grid_session() {
    let file = Response::new("text/csv", "a,b")
        .header("content-disposition", "attachment; filename=\"q1 50%.csv\"");
    let site = Site::new()
        .with("/login", Response::redirect("/").header("set-cookie", "login=ann; HttpOnly"))
        .with_page("/", "<input><a href=/file>Report</a>")
        .with("/file", file);
    let mut grid = Grid::with_nodes(2, IDLE_SECONDS);
    let config = [
        grid.profile("work"),
        "grid_wait_seconds = 600".into(),
        grid.profile("second"),
        "grid_wait_seconds = 600".into(),
        grid.profile("third"),
        "grid_wait_seconds = 0".into(),
    ];
    let rig = Rig::new().with_config(&config.concat());
    let (agent, other) = (rig.mcp(), rig.mcp());
    let opened = agent.json("open_session", json!({ "profile": "work" }));
    agent.go(&site.url("/login"));
    agent.eval("localStorage.draft = 'kept'; sessionStorage.step = '2'");
    agent.ok("save_session_checkpoint", json!({}));
    agent.fill("input", "unsaved");
    for name in ["q1 50%.csv", "q1 50% (2).csv"] {
        agent.click("a");
        let path = rig.home().join("downloads").join(name);
        eventually("the file comes from the node", || {
            agent.ok("list_downloads", json!({})).contains(path.to_str().unwrap())
        });
        assert_eq!(std::fs::read_to_string(path).unwrap(), "a,b");
    }
    let first = grid.sessions();

    let is_back = || !agent.call("evaluate", json!({ "expression": "1" })).is_error;
    kill(rig.cli(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap() as u32);
    eventually("a new daemon rejoins", is_back);
    let idle_since = Instant::now();

    other.ok("open_session", json!({ "profile": "second" }));
    let full = other.call("open_session", json!({ "profile": "third" }));
    assert_eq!((full.code().as_str(), &full.json()["retryable"]), ("no_capacity", &json!(true)));
    assert_has!(full.text(), "is full");
    other.ok("close_session", json!({}));
    eventually("the slot is given back", || grid.sessions() == first);

    std::thread::sleep(Duration::from_secs(IDLE_SECONDS + 3).saturating_sub(idle_since.elapsed()));
    assert_eq!(agent.eval("document.querySelector('input').value"), "unsaved");
    assert_eq!(grid.sessions(), first);

    let has_recovered = |grid: &Grid, from: &str| {
        eventually("another Grid session starts", || {
            grid.sessions().iter().any(|(id, _)| id != from)
        });
        eventually("the session recovers", is_back);
        assert_eq!(agent.json("list_tabs", json!({}))[0]["target_id"], opened["target_id"]);
        let state = "[location.pathname, localStorage.draft, sessionStorage.step, document.querySelector('input').value]";
        assert_eq!(agent.eval(state), json!(["/", "kept", "2", ""]));
        agent.eval("fetch('/who').then(reply => reply.status)");
        assert_eq!(site.requests("/who").last().unwrap().headers["cookie"], "login=ann");
        grid.sessions().remove(0)
    };
    grid.lose_node(first[0].1);
    let (second, node) = has_recovered(&grid, &first[0].0);
    assert_ne!(node, first[0].1);
    grid.delete(&second);
    let (third, _) = has_recovered(&grid, &second);

    // Another takes the only slot, and a session that waits to recover is closed without waiting.
    let queued = other.send("open_session", json!({ "profile": "second" }));
    eventually("the other waits for the slot", || grid.has_queue());
    grid.delete(&third);
    assert!(!queued.wait().is_error);
    eventually("the session waits to recover", || grid.has_queue());
    agent.ok("close_session", json!({}));
    other.ok("close_session", json!({}));
    eventually("no Grid session is left", || !grid.has_queue() && grid.sessions().is_empty());
    drop(grid);
    let gone = agent.call("open_session", json!({ "profile": "work" }));
    assert_eq!((gone.code().as_str(), &gone.json()["retryable"]), ("launch_failed", &json!(true)));
}
