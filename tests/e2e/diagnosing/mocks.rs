//! Mocks that delay, change, fire once or replay.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tabwright_tests::*;

fn counting() -> (Site, Mcp) {
    let (site, agent) = open("");
    let count = AtomicUsize::new(1);
    site.route("/api/stock", move |_| {
        Response::new(
            "application/json",
            format!(r#"{{"left":{}}}"#, count.fetch_add(1, Ordering::SeqCst)),
        )
        .header("x-real", "yes")
    });
    (site.with("/api/old", Response::redirect("/api/stock")), agent)
}

fn fetch(agent: &Mcp, path: &str) -> Value {
    agent.eval(&format!("fetch('{path}').then(async (r) => [r.status, r.headers.get('x-real'), await r.text()].join(' '))"))
}

#[test]
fn a_real_reply_is_changed_or_delayed_and_a_rule_can_fire_once() {
    let (site, agent) = counting();
    let mock = |rule: Value| agent.json("mock_network", rule)["mocks"].as_array().unwrap().len();
    mock(
        json!({ "action": "change", "url": "**/api/*", "status": 203, "replace": { "left": "übrig" } }),
    );
    assert_eq!(fetch(&agent, "/api/old"), r#"203 yes {"übrig":1}"#);
    assert_eq!(
        mock(json!({ "action": "fulfil", "url": "**/api/*", "status": 500, "once": true })),
        2
    );
    assert_eq!([(); 2].map(|()| fetch(&agent, "/api/stock")), ["500  ", r#"203 yes {"übrig":2}"#]);
    assert_eq!(mock(json!({ "action": "delay", "url": "**/api/*", "delay_ms": 300 })), 1);
    let took = agent.eval("const start = performance.now(); await fetch('/api/stock'); return performance.now() - start");
    assert!(took.as_f64() >= Some(300.0), "{took}");
    assert_eq!(site.requests("/api/stock").len(), 3);
    assert_has!(
        agent.refused(
            "mock_network",
            json!({ "action": "change", "url": "x" }),
            "invalid_arguments"
        ),
        "`replace` is missing"
    );
}

#[test]
fn a_har_is_replayed_in_order_without_the_server() {
    let (site, agent) = counting();
    let both = || [(); 2].map(|()| fetch(&agent, "/api/stock?token=hush"));
    let real = both();
    agent.ok("export_har", json!({ "path": "shop.har" }));
    let path = agent.rig.work().join("shop.har");
    std::fs::write(&path, format!("\u{feff}{}", std::fs::read_to_string(&path).unwrap())).unwrap();
    let replay = |url| {
        agent.call("mock_network", json!({ "action": "replay", "path": "shop.har", "url": url }))
    };
    assert_has!(replay("**/nothing").text(), "has no whole reply");
    assert_eq!(replay("**/api/**").json()["mocks"][0]["replies"], 2);
    assert_eq!((both(), fetch(&agent, "/api/stock?token=other")), (real.clone(), real[1].clone()));
    assert_eq!(site.requests("/api/stock").len(), 2);
    assert_eq!(fetch(&agent, "/api/stock?page=2"), r#"200 yes {"left":3}"#);
}

#[test]
fn the_next_daemon_goes_on_replaying_without_the_file() {
    let (site, agent) = (Site::new().with_page("/", "<p>Shop"), Rig::new().mcp());
    agent.go(&site.url("/"));
    let request = json!({ "method": "GET", "url": site.url("/api/stock") });
    let entry = json!({ "request": request, "response": { "status": 200, "content": { "text": "seven" } } });
    let path = agent.rig.work().join("shop.har");
    std::fs::write(&path, json!({ "log": { "entries": [entry] } }).to_string()).unwrap();
    agent.ok("mock_network", json!({ "action": "replay", "path": path, "url": "**/api/**" }));
    agent.ok("mock_network", json!({ "action": "abort", "url": "**/ads" }));
    std::fs::remove_file(path).unwrap();

    let daemon =
        agent.rig.cli(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap() as u32;
    kill(daemon);
    eventually("the daemon ends", || !is_running(daemon));
    eventually("the session is back", || !agent.call("get", json!({ "what": "title" })).is_error);
    assert_has!(fetch(&agent, "/api/stock"), "seven");
}
