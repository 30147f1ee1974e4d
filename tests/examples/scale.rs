//! `just bench-scale`: ten times the usual size must cost no more than about ten times the time.

use std::process::ExitCode;
use std::time::Instant;

use serde_json::{Value, json};
use tabwright_tests::{Mcp, Response, Rig, Site};

/// "About ten", with room for caches that the larger size outgrows.
const WORST_RATIO: f64 = 13.0;
const ROUNDS: usize = 5;

/// What was timed, and its seconds.
type Times = Vec<(&'static str, f64)>;

fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// The fastest round is the one least disturbed by other programs.
fn best(mut work: impl FnMut()) -> f64 {
    (0..ROUNDS).map(|_| seconds(&mut work)).fold(f64::MAX, f64::min)
}

fn best_call(agent: &Mcp, tool: &'static str, args: Value) -> (&'static str, f64) {
    (tool, best(|| drop(agent.ok(tool, args.clone()))))
}

fn page(elements: usize) -> Times {
    let row = |n| {
        format!(
            "<li><h3>Order {n}</h3><p>For <b>customer {n}</b>, <i>paid</i></p><a href=#{n}>Open {n}</a> <button>Cancel <span>it</span></button></li>"
        )
    };
    let rows: String = (0..elements / 8).map(row).collect();
    let top =
        "<button id=add onclick='total.textContent++'>Add</button><p id=total>0</p><input id=note>";
    let site = Site::new().with_page("/", &format!("{top}<ul>{rows}</ul>"));
    let agent = Rig::new().mcp();
    agent.ok("open_session", json!({}));
    let mut times = vec![best_call(&agent, "navigate", json!({ "url": site.url("/") }))];
    assert!(agent.eval("document.querySelectorAll('*').length").as_u64() >= Some(elements as u64));
    times.push(("first snapshot", seconds(|| drop(agent.ok("snapshot", json!({}))))));
    let last = format!("Open {}", elements / 8 - 1);
    let calls = [
        ("snapshot", json!({})),
        ("get_content", json!({})),
        ("find", json!({ "by": "role", "value": "link", "name": last })),
        ("click", json!({ "selector": "#add" })),
        ("fill", json!({ "selector": "#note", "value": "Fragile" })),
    ];
    times.extend(calls.map(|(tool, args)| best_call(&agent, tool, args)));
    assert_eq!(agent.eval("Number(total.textContent)"), ROUNDS);
    times
}

fn store(keys: usize) -> Times {
    let agent = Rig::new().mcp();
    let entry =
        |n: usize| json!({ "namespace": "n", "key": format!("key{n}"), "value": "v".repeat(100) });
    agent.ok("kv_set", entry(0));
    let write_all = seconds(|| {
        for first in (0..keys).step_by(200) {
            let calls = (first..first + 200).map(|n| json!({ "name": "kv_set", "args": entry(n) }));
            agent.ok("batch", json!({ "calls": calls.collect::<Value>() }));
        }
    });
    let listed = agent.call("kv_list", json!({ "namespace": "n", "keys_only": true }));
    assert!(listed.meta["_more"].to_string().contains(&format!("of {keys} items")));
    let clear = || assert_eq!(agent.json("kv_clear", json!({ "namespace": "n" }))["deleted"], keys);
    vec![
        ("writing them all", write_all),
        best_call(&agent, "kv_set", entry(7)),
        best_call(&agent, "kv_get", json!({ "namespace": "n", "key": "key7" })),
        best_call(&agent, "kv_list", json!({ "namespace": "n" })),
        ("kv_clear", seconds(clear)),
    ]
}

fn requests(count: usize) -> Times {
    let site = Site::new()
        .with_page("/", "<button onclick=\"fetch('/api/orders')\">Load</button>")
        .with("/api/orders", Response::new("application/json", r#"{"id":1}"#));
    // The log is made to keep them all. At its default size it would not grow.
    let agent = Rig::new().with_config(&format!("[network]\nbuffer_capacity = {count}")).mcp();
    agent.go(&site.url("/"));
    let expression = format!(
        "let next = 0;
         const lane = async () => {{ while (next < {count}) await (await fetch('/api/orders?n=' + next++)).text() }};
         await Promise.all([1, 2, 3, 4].map(lane))"
    );
    let make = json!({ "expression": expression, "timeout_ms": 140_000 });
    let make_all = seconds(|| drop(agent.ok("evaluate", make)));
    assert_eq!(site.requests("/api/").len(), count);
    vec![
        ("making them all", make_all),
        best_call(&agent, "get_network_log", json!({ "url_glob": "**/orders?n=7" })),
        best_call(&agent, "export_har", json!({ "with_bodies": false })),
        best_call(&agent, "click", json!({ "selector": "button" })),
    ]
}

fn main() -> ExitCode {
    let only = std::env::args().nth(1);
    let parts = [
        ("elements", 16_000, page as fn(usize) -> Times),
        ("keys", 10_000, store),
        ("requests", 500, requests),
    ];
    let chosen = Vec::from_iter(parts.iter().filter(|it| only.as_ref().is_none_or(|o| o == it.0)));
    if chosen.is_empty() {
        eprintln!("The parts are elements, keys and requests.");
        return ExitCode::FAILURE;
    }
    let mut worst = 0.0_f64;
    for (unit, usual, measure) in chosen {
        println!("\n{unit:<18}{usual:>13}{:>13}", 10 * usual);
        for ((what, small), (_, large)) in measure(*usual).into_iter().zip(measure(10 * usual)) {
            let ratio = large / small;
            println!("{what:<18}{:>10.1} ms{:>10.1} ms{ratio:>7.1}×", small * 1e3, large * 1e3);
            worst = worst.max(ratio);
        }
    }
    println!("\nThe worst ratio is {worst:.1}, and {WORST_RATIO} is allowed.");
    if worst > WORST_RATIO { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
