//! Adapters that users write and install.

mod authoring;
mod cases;
mod gitea;
mod sandbox;

use std::path::Path;

use serde_json::{Value, json};
use tabwright_tests::{Answer, Mcp, Rig};

/// Guests share one target folder with the sandbox's own tests, so that their dependencies are built once.
fn rig() -> Rig {
    let guests = Path::new(env!("CARGO_TARGET_TMPDIR")).join("guests");
    Rig::new().with_env("CARGO_TARGET_DIR", guests.to_str().unwrap())
}

/// Builds an adapter of this repository, and installs its file for `origin`. Returns what the user is shown.
fn install(rig: &Rig, project: &str, name: &str, origin: &str) -> String {
    let dir = tabwright_tests::repository().join(project);
    rig.cli(&["adapter", "build", dir.to_str().unwrap()]).ok();
    let file = dir.join(format!("{name}.wasm"));
    rig.cli(&["adapter", "install", file.to_str().unwrap(), "--origin", origin, "--yes"]).ok()
}

fn call(agent: &Mcp, origin: &str, name: &str, params: Value) -> Answer {
    agent.call("call_site_api", json!({ "origin": origin, "name": name, "params": params }))
}
