//! What a call costs beyond its own requests: `cargo bench -p tabwright-sandbox`.
//!
//! The host answers from memory, so the time is all the sandbox's and the guest's.

#[allow(dead_code)]
#[path = "../tests/sandbox/support.rs"]
mod support;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{Site, guest};
use tabwright_sandbox::{Limits, Powers};

const CALLS: usize = 2_000;
const GOAL: Duration = Duration::from_millis(1);

#[tokio::main]
async fn main() {
    let issue = json!({
        "number": 1, "title": "The export drops the last row", "state": "open", "user": {"login": "ada"},
        "labels": [{"name": "bug"}], "comments": 2, "updated_at": "2026-01-02T03:04:05Z", "body": "word ".repeat(200),
        "html_url": "https://site.test/a/b/issues/1", "pull_request": null,
    });
    let issues = json!(vec![issue; 20]).to_string();

    println!("{:<44}{:>10}{:>10}", format!("{CALLS} calls each"), "median", "p99");
    let medians = [
        measure("no host call", "tests/guest", "count", json!({}), "").await,
        measure("one request, empty reply", "tests/guest", "look", json!({"url": "/"}), "").await,
        measure(
            &format!("Gitea list-issues, 20 issues in {} KB", issues.len() / 1000),
            "../../adapters/gitea",
            "list-issues",
            json!({"owner": "a", "repo": "b"}),
            &issues,
        )
        .await,
    ];
    assert!(medians.iter().all(|median| *median < GOAL), "a median is over {GOAL:?}");
}

async fn measure(
    label: &str,
    project: &str,
    operation: &str,
    params: Value,
    reply: &str,
) -> Duration {
    let (adapter, site) = (guest(project).await, Site::answering(reply));
    let mut times = Vec::with_capacity(CALLS);
    for _ in 0..CALLS {
        let start = Instant::now();
        let outcome = adapter
            .call(operation, &params, site.clone(), Powers::default(), Limits::default())
            .await;
        times.push(start.elapsed());
        outcome.result.expect("the call succeeds");
    }
    times.sort();
    let (median, p99) = (times[CALLS / 2], times[CALLS * 99 / 100]);
    println!("{label:<44}{median:>10.0?}{p99:>10.0?}");
    median
}
