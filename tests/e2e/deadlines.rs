//! Every call answers, and a stuck page can always be left. The soak measures how closely timeouts are kept.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabwright_tests::*;

/// Far over a timeout of one second, and far under any default.
const MUCH_TOO_LATE: Duration = Duration::from_secs(4);

const TRAPS: &str = r#"<title>Traps</title><input>
  <button id=loop onclick="for(;;);">1</button>
  <button id=timer onclick="setInterval(() => { for(;;); })">2</button>
  <button id=alerts onclick="for(;;) alert()">3</button>
  <button id=timed-alerts onclick="setInterval(alert)">4</button>
  <button id=request onclick="fetch('/never')">5</button><a href=/never>6</a>"#;

fn traps() -> Site {
    Site::new()
        .with_page("/", TRAPS)
        .with_page("/next", "<title>Next</title>")
        .with("/never", Response::never())
}

#[track_caller]
fn within_a_second(agent: &Mcp, tool: &str, mut args: Value) -> Answer {
    args["timeout_ms"] = 1000.into();
    let began = Instant::now();
    let answer = agent.call(tool, args);
    assert!(
        began.elapsed() < MUCH_TOO_LATE,
        "{tool} took {:?}: {}",
        began.elapsed(),
        answer.whole()
    );
    answer
}

#[test]
fn a_given_timeout_bounds_the_whole_action() {
    let (site, agent) = (traps(), Rig::new().standalone());
    agent.go(&site.url("/"));
    agent.snapshot();
    assert_has!(
        within_a_second(&agent, "click", json!({ "selector": "#request" })).text(),
        "Clicked",
        "still waiting for a reply: 1"
    );
    assert_eq!(
        within_a_second(
            &agent,
            "type_text",
            json!({ "selector": "input", "text": "x".repeat(5000) })
        )
        .code(),
        "timeout"
    );
    assert_has!(
        within_a_second(&agent, "click", json!({ "selector": "a" })).text(),
        "The next page has not arrived yet"
    );
    agent.go(&site.url("/"));
    let frozen = within_a_second(&agent, "click", json!({ "selector": "#loop" }));
    assert_eq!(frozen.code(), "timeout");
    assert_has!(frozen.text(), "does not respond");
}

#[test]
fn a_given_timeout_includes_the_wait_for_the_tab() {
    let (site, agent) = (traps(), Rig::new().standalone());
    agent.go(&site.url("/"));
    let earlier =
        agent.send("evaluate", json!({ "expression": "fetch('/never')", "timeout_ms": 100_000 }));
    eventually("the earlier call runs", || !site.requests("/never").is_empty());
    let late = within_a_second(&agent, "click", json!({ "selector": "input" }));
    assert_has!(late.text(), "nothing was done", r#""retryable":true"#);
    earlier.cancel();
}

#[test]
fn a_stopped_chrome_keeper_or_daemon_does_not_hold_a_call() {
    let (site, agent) = (traps(), Rig::new().mcp());
    agent.go(&site.url("/"));
    let status = agent.rig.cli(&["daemon", "status", "--json"]).json();
    let chrome = agent
        .rig
        .browsers()
        .into_iter()
        .find(|process| process.pid == status["browsers"][0]["pid"])
        .unwrap();
    for pid in [chrome.pid, chrome.parent, status["pid"].as_u64().unwrap() as u32] {
        let stopped = Stopped::new(pid);
        for (tool, args) in
            [("new_tab", json!({ "url": "/next" })), ("click", json!({ "selector": "input" }))]
        {
            assert_eq!(within_a_second(&agent, tool, args).code(), "timeout");
        }
        let began = Instant::now();
        assert_has!(
            agent.rig.cli(&["evaluate", "1", "--timeout-ms", "1000", "--session", "s1"]).stderr,
            r#""code":"timeout""#
        );
        assert!(began.elapsed() < MUCH_TOO_LATE);
        drop(stopped);
        assert_eq!(agent.eval("document.title"), "Traps");
    }
    assert_eq!(agent.own_tabs().len(), 1);
    let _stopped = Stopped::new(chrome.pid);
    assert_has!(agent.refused("new_tab", json!({}), "timeout"), "no answer from Chrome");
}

#[test]
fn a_stuck_page_can_be_left_or_reloaded() {
    let (site, agent) = (traps(), Rig::new().standalone());
    agent.go(&site.url("/"));
    for trap in ["#loop", "#timer", "#alerts", "#timed-alerts"] {
        for (tool, args, title) in
            [("reload", json!({}), "Traps"), ("navigate", json!({ "url": "/next" }), "Next")]
        {
            agent.call("evaluate", json!({ "expression": format!("setTimeout(() => (saw('trapped'), document.querySelector('{trap}').click()))") }));
            eventually("the trap is sprung", || !site.saw().is_empty());
            eventually("the page is stuck", || {
                agent
                    .call("get", json!({ "what": "count", "selector": "a", "timeout_ms": 0 }))
                    .is_error
            });
            assert_has!(agent.ok(tool, args), "was stuck");
            assert_eq!(agent.eval("document.title"), title, "{tool} from {trap}");
        }
        agent.go(&site.url("/"));
    }
    assert_eq!(agent.own_tabs().len(), 1);
}

#[test]
fn a_replaced_tab_that_has_not_loaded_again_is_not_read_as_a_blank_page() {
    let (site, agent) = (traps(), Rig::new().standalone());
    agent.go(&site.url("/"));
    agent.snapshot();
    agent.call("click", json!({ "selector": "#timer", "timeout_ms": 1000 }));
    site.route("/", |_| Response::never());
    agent.refused("reload", json!({ "timeout_ms": 6000 }), "timeout");
    for (tool, args) in [("snapshot", json!({})), ("evaluate", json!({ "expression": "1" }))] {
        assert_has!(agent.refused(tool, args, "target_crashed"), site.url("/"), "Call reload");
    }
    site.route("/", |_| Response::page(TRAPS));
    agent.ok("reload", json!({}));
    assert_eq!(agent.eval("document.title"), "Traps");
}

#[test]
fn a_navigation_whose_next_renderer_dies_is_no_success() {
    let slow = Response::page("<title>Next</title>").after(Duration::from_millis(500));
    let (site, agent) = (traps().with("/slow", slow), Rig::new().standalone());
    agent.go(&site.url("/"));
    let renderers = || {
        let all = agent.rig.browsers().into_iter();
        all.filter(|process| process.command.contains("--type=renderer")).map(|process| process.pid)
    };
    let shows_page = |pid: &u32| {
        let _stopped = Stopped::new(*pid);
        agent.call("get", json!({ "what": "count", "selector": "a", "timeout_ms": 2000 })).is_error
    };
    let own = renderers().find(shows_page).unwrap();
    let going = agent.send("navigate", json!({ "url": site.other_url("/slow") }));
    eventually("the page is asked for", || !site.requests("/slow").is_empty());
    let others: Vec<_> =
        renderers().filter(|pid| *pid != own).map(|pid| (pid, Stopped::new(pid))).collect();
    // Nothing shows when Chrome has handed the page over. If a renderer dies sooner, it starts another.
    std::thread::sleep(Duration::from_millis(1500));
    others.iter().for_each(|(pid, _)| kill(*pid));
    let answer = going.wait();
    let expected = if answer.is_error { ("target_crashed", "Traps") } else { ("", "Next") };
    assert_eq!(
        (answer.code(), agent.eval("document.title")),
        (expected.0.into(), expected.1.into())
    );
}

#[test]
fn a_sessions_only_tab_can_be_closed_if_it_is_stuck() {
    let (site, agent) = (traps(), Rig::new().standalone());
    for trap in ["#loop", "#alerts"] {
        agent.go(&site.url("/"));
        agent.refused("close_tab", json!({}), "invalid_arguments");
        agent.snapshot();
        agent.call("click", json!({ "selector": trap, "timeout_ms": 2000 }));
        agent.ok("close_tab", json!({}));
        assert_eq!(agent.eval("location.href"), "about:blank");
    }
}

#[test]
fn a_cancelled_batch_takes_no_further_step_and_a_cancelled_script_is_ended() {
    let (site, agent) = (traps(), Rig::new().standalone());
    agent.go(&site.url("/"));
    let mut calls = vec![
        json!({ "name": "evaluate", "args": { "expression": "saw('looping'); for(;;);", "timeout_ms": 100_000 } }),
    ];
    calls.extend((0..50).map(
        |key| json!({ "name": "kv_set", "args": { "namespace": "n", "key": key, "value": "" } }),
    ));
    let batch = agent.send("batch", json!({ "calls": calls, "bail": false }));
    eventually("the script runs", || !site.saw().is_empty());
    batch.cancel();
    assert_eq!(agent.eval("1 + 1"), 2);
    assert_eq!(agent.json("kv_list", json!({ "namespace": "n" })), json!([]));
    assert_lacks!(agent.rig.cli(&["audit"]).ok(), "kv_set");
}

#[test]
fn a_fill_that_a_stuck_page_hears_too_late_does_not_move_its_focus() {
    let (site, agent) = open("<input aria-label=Name onfocus=saw('focus')>");
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = parking_lot::Mutex::new(released);
    site.route("/held", move |_| {
        let _ = released.lock().recv();
        Response::page("")
    });
    let field = agent.find("Name");
    agent.eval("setTimeout(() => { const wait = new XMLHttpRequest(); wait.open('GET', '/held', false); wait.send() }, 200)");
    eventually("the page is stuck", || !site.requests("/held").is_empty());
    let late = within_a_second(&agent, "fill", json!({ "selector": field, "value": "Ada" }));
    assert_eq!(late.code(), "timeout");
    drop(release);
    assert_has!(agent.snapshot(), "Name");
    assert_eq!(agent.eval("document.activeElement.localName"), "body");
    assert!(site.saw().is_empty());
}
