//! The trust boundary, judged by what replies, files and servers hold.

mod domains;
mod every_tool;
mod pictures;
mod privacy;
mod relay;
mod rules;
mod secrets;

use serde_json::json;
use tabwright_tests::{Mcp, Ran, Rig};

/// It needs escaping in a URL, in JSON and in HTML. [`SECRET_CORE`] survives all three.
const SECRET: &str = "tok/Zq8xK2mWv9Lp+\"<&end";
const SECRET_CORE: &str = "Zq8xK2mWv9Lp";

fn set_secret(rig: &Rig, name: &str, value: &str, origins: &[&str]) {
    let mut command = rig.command();
    command
        .args(["secret", "set", name])
        .args(origins.iter().flat_map(|origin| ["--origin", origin]));
    Ran::of(&mut command, &format!("{value}\n")).ok();
}

fn content(agent: &Mcp) -> String {
    agent.ok("get_content", json!({}))
}

/// Kills the daemon that the rig started. The next call starts another.
fn kill_daemon(rig: &Rig) {
    let pid = rig.cli(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap() as u32;
    tabwright_tests::kill(pid);
    tabwright_tests::eventually("the daemon ends", || !tabwright_tests::is_running(pid));
}

fn await_recovery(agent: &Mcp) {
    tabwright_tests::eventually("the session is back", || {
        !agent.call("get", json!({ "what": "title" })).is_error
    });
}
