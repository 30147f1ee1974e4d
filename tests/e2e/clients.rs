//! The server, started as real clients start it: from their folder, with their variables and protocol.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::ProtocolVersion;
use serde_json::{Value, json};
use tabwright_tests::*;

/// A user's home folder, with a project in it.
struct User {
    rig: Rig,
    home: PathBuf,
    project: PathBuf,
}

impl User {
    fn new() -> Self {
        let rig = Rig::new();
        let (home, project) = (rig.work(), rig.work().join("my project"));
        fs::create_dir(&project).unwrap();
        Ran::of(rig.command().args(["secret", "set", "token"]), "tk-7Qw9zLp2Xv").ok();
        Self { rig, home, project }
    }

    /// The client runs `tabwright mcp` with only these variables, and those that point to the test's own store.
    fn server(&self, folder: &Path, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(binary());
        command.arg("mcp").current_dir(folder).env_clear().envs(variables_of(&self.rig.command()));
        command.envs(std::env::var_os("TABWRIGHT_CHROME").map(|path| ("TABWRIGHT_CHROME", path)));
        command.env("HOME", &self.home).envs(variables.iter().copied());
        command
    }

    fn client(&self, server: Command, protocol: ProtocolVersion, roots: Option<&Path>) -> Mcp {
        let roots = roots.map(|root| Arc::new(Mutex::new(vec![root.into()])));
        Mcp::start_by(&self.rig, server, Manner { protocol, approves: Some(true), roots })
    }
}

/// Takes a screenshot to a file, renders a recording, and has a `use_secret` approved.
fn does_the_three_jobs(agent: &Mcp, files_go_to: &Path) {
    let site = Site::new().with_page("/", "<button onclick='this.append(1)'>Go</button>");
    agent.go(&site.url("/"));
    agent.ok("screenshot", json!({ "path": "shot.png" }));
    assert!(fs::read(files_go_to.join("shot.png")).unwrap().starts_with(b"\x89PNG"));
    agent.refused("screenshot", json!({ "path": "~/.ssh/shot.png" }), "file_access_denied");
    agent.refused("screenshot", json!({ "path": "../shot.png" }), "file_access_denied");

    let id = agent.json("start_recording", json!({}))["recording_id"].clone();
    agent.click("button");
    agent.ok("stop_recording", json!({}));
    let render = json!({ "recording_id": id, "path": "run.mp4", "size": "320x180", "wait_ms": 0 });
    let pending = agent.json("render_recording", render);
    assert_eq!(pending["status"], "pending");
    agent.ok("render_recording", json!({ "job": pending["job"] }));
    assert_eq!(&fs::read(files_go_to.join("run.mp4")).unwrap()[4..8], b"ftyp");

    let received = files_go_to.join("received");
    let command = json!(["tee", "-a", received]);
    assert_eq!(
        agent.json("use_secret", json!({ "name": "token", "command": command }))["ok"],
        true
    );
    assert_eq!(fs::read_to_string(received).unwrap(), "tk-7Qw9zLp2Xv");
    assert_has!(Value::from(agent.heard()), "give it the secret token");
}

/// Codex starts it in the project, and passes on little but `HOME` and `PATH`.
#[test]
fn as_codex_starts_it() {
    let (user, path) = (User::new(), std::env::var("PATH").unwrap());
    let server = user.server(&user.project, &[("PATH", &path), ("LANG", "C.UTF-8")]);
    does_the_three_jobs(&user.client(server, ProtocolVersion::V_2025_06_18, None), &user.project);
}

/// VS Code starts it in the home folder, and names the workspace as a root.
#[test]
fn as_vs_code_starts_it() {
    let user = User::new();
    let roots = Arc::new(Mutex::new(vec![user.home.clone(), user.project.clone()]));
    let manner = Manner {
        protocol: ProtocolVersion::V_2025_11_25,
        approves: Some(true),
        roots: Some(roots.clone()),
    };
    let agent =
        Mcp::start_by(&user.rig, user.server(&user.home, &[("PATH", "/usr/bin:/bin")]), manner);
    does_the_three_jobs(&agent, &user.project);

    roots.lock().clear();
    agent.announce_new_roots();
    let in_project = json!({ "path": user.project.join("later.png") });
    eventually("the root is gone", || {
        agent.call("screenshot", in_project.clone()).code() == "file_access_denied"
    });
}

/// Claude Desktop starts it in `/` with no roots, and with a `PATH` that lacks the package manager's folder.
#[test]
fn as_claude_desktop_starts_it() {
    let user = User::new();
    let server = user.server(Path::new("/"), &[("PATH", "/usr/sbin:/sbin")]);
    let agent = user.client(server, ProtocolVersion::V_2025_11_25, None);
    does_the_three_jobs(&agent, &user.home.join("tabwright-files"));
}

/// Claude Code speaks the stateless protocol, in which the server asks for roots and approval by replying.
#[test]
fn as_claude_code_starts_it() {
    let (user, protocol) = (User::new(), ProtocolVersion::V_2026_07_28);
    let agent = user.client(user.server(&user.home, &[]), protocol.clone(), Some(&user.project));
    does_the_three_jobs(&agent, &user.project);

    let manner = Manner { protocol, approves: Some(false), roots: None };
    let wary = Mcp::start_by(&user.rig, user.server(&user.project, &[]), manner);
    let touch = json!({ "name": "token", "command": ["touch", "ran"] });
    assert_has!(wary.refused("use_secret", touch, "permission_denied"), "declined");
    assert!(!user.project.join("ran").exists());
}

#[test]
fn an_approval_over_stateless_http_holds_for_one_call_of_one_client() {
    let user = User::new();
    let server = HttpServer::start(&user.rig, &[]);
    let ask = |name: &str, file: &str, state: &Value| {
        let mut params = json!({
            "name": "use_secret",
            "arguments": { "name": "token", "command": ["touch", file] },
            "_meta": {
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} },
            },
            "inputResponses": { "approval": { "action": "accept", "content": {} } },
        });
        if !state.is_null() {
            params["requestState"] = state.clone();
        }
        let client = server.stateless().with("tabwright-client", name);
        let client = client.with("mcp-method", "tools/call").with("mcp-name", "use_secret");
        let (_, events) = client
            .post(json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }));
        let parse =
            |line: &str| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok();
        events.lines().rev().find_map(parse).unwrap()
    };
    // An answer to a question that was never put counts for nothing.
    let question = ask("ann", "one", &Value::Null)["result"].clone();
    assert_eq!(question["resultType"], "input_required");
    let state = &question["requestState"];
    assert_has!(ask("ann", "other", state)["error"], "another call's");
    assert_has!(ask("bob", "one", state)["error"], "another call's");
    assert!(!user.home.join("one").exists());
    assert_has!(ask("ann", "one", state)["result"], "exit_code");
    assert_has!(ask("ann", "one", state)["error"], "was used");
    assert_eq!(["one", "other"].map(|file| user.home.join(file).exists()), [true, false]);
}

#[cfg(target_os = "linux")]
#[test]
fn chrome_gets_a_window_on_the_clients_display_or_the_reply_says_that_it_has_none() {
    let (user, display) = (User::new(), Display::start());
    let mut server = user.server(&user.project, &[]);
    server.env_remove("TABWRIGHT_HEADLESS");
    let start = |server, profile| {
        let agent = user.client(server, ProtocolVersion::V_2025_06_18, None);
        let note =
            agent.call("open_session", json!({ "profile": profile })).meta["_note"].to_string();
        (
            note.contains("No display was found"),
            agent.eval("navigator.userAgent.includes('Headless')"),
        )
    };

    // The shell stands for a client that has a display, and keeps it from its servers.
    let mut client = Command::new("/bin/sh");
    client
        .args(["-c", "env -u DISPLAY -u DBUS_SESSION_BUS_ADDRESS \"$0\" mcp; exit"])
        .arg(binary());
    client.env_clear().envs(variables_of(&server));
    client.env("DISPLAY", &display.name);
    assert_eq!(start(client, "shown"), (false, json!(false)));
    assert_eq!(start(server, "hidden"), (true, json!(true)));
}

#[test]
fn attaching_can_outlast_the_call_that_began_it() {
    let rig = Rig::new();
    let (chrome, agent) = (PersonsChrome::start(&rig, "about:blank", None), rig.mcp());
    let stopped: Vec<_> =
        processes_under(&chrome.data_dir).iter().map(|process| Stopped::new(process.pid)).collect();
    let pending =
        agent.json("attach_session", json!({ "debug_port": chrome.port, "wait_ms": 100 }));
    assert_eq!(pending["status"], "pending");
    drop(stopped);
    assert_eq!(
        agent.json("attach_session", json!({ "job": pending["job"] }))["profile"],
        "attached"
    );
    assert_eq!(agent.eval("1 + 1"), 2);
}
