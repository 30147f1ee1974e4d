//! The everyday browser through the extension. The page engine's own tests run through it too: see `Backend`.

use serde_json::{Value, json};
use tabwright_core::platform::permission_bits;
use tabwright_tests::*;

const FORM: &str = r#"<title>Order 17</title><input aria-label=Note><button onclick="saw(document.querySelector('input').value)">Send</button>"#;

fn open_chrome(rig: &Rig) -> Mcp {
    let agent = rig.mcp();
    agent.ok("open_session", json!({ "profile": "chrome" }));
    agent
}

fn await_recovery(agent: &Mcp) {
    eventually("the session is back", || {
        !agent.call("evaluate", json!({ "expression": "1" })).is_error
    });
}

fn persons_tab(agent: &Mcp) -> Value {
    let tabs = agent.json("list_tabs", json!({}));
    tabs.as_array().unwrap().iter().find(|tab| tab["title"] == "Front").unwrap()["target_id"]
        .clone()
}

#[test]
fn install_doctor_and_uninstall_cover_each_link() {
    let base = Rig::with_home_named(&format!("it's a {}", "long ".repeat(20)));
    let user = base.work().join("user");
    let rig = base.with_env("HOME", user.to_str().unwrap());
    let rig = rig.with_env("XDG_CONFIG_HOME", user.join(".config").to_str().unwrap());
    assert_has!(rig.cli(&["install"]).stderr, "--user-data-dir");
    assert_has!(rig.cli(&["open-session", "chrome"]).stderr, "extension_not_connected", "install");

    let env = [("HOME".to_owned(), user.display().to_string())].into();
    let usual = tabwright_core::platform::everyday_data_dirs(&env);
    usual[..2].iter().for_each(|dir| std::fs::create_dir_all(dir).unwrap());
    let extension = rig.home().join("relay/extension");
    assert_has!(rig.cli(&["install"]).ok(), "Load unpacked", extension.to_str().unwrap());
    let manifest = |at: usize| usual[at].join("NativeMessagingHosts/dev.tabwright.relay.json");
    assert_eq!([0, 1, 2].map(|at| manifest(at).exists()), [true, true, false]);

    let chrome = EverydayChrome::start(&rig);
    let host = chrome.host().unwrap();
    let (_, origin) = host.command.rsplit_once(' ').unwrap();
    let written: Value = serde_json::from_slice(&std::fs::read(manifest(0)).unwrap()).unwrap();
    assert_eq!(written["allowed_origins"], json!([origin]));
    let mut as_another = std::process::Command::new(written["path"].as_str().unwrap());
    let refused = Ran::of(as_another.arg(format!("chrome-extension://{}/", "a".repeat(32))), "");
    assert_eq!((refused.status, refused.stdout.as_str()), (1, ""));
    assert_eq!(permission_bits(&rig.home().join("run").metadata().unwrap()) & 0o077, 0);
    assert_has!(rig.cli(&["doctor"]).ok(), "ok    manifest", "ok    host", "extension answers");

    // Another home takes over one browser, and keeps it when this one goes.
    let other = Rig::new();
    let taken = other.cli(&["install", "--user-data-dir", usual[1].to_str().unwrap()]).ok();
    assert_has!(taken, "in place of");
    std::fs::write(extension.join("popup.css"), "").unwrap();
    std::fs::remove_file(rig.home().join("relay/host")).unwrap();
    let broken = rig.cli(&["doctor"]);
    assert_eq!(broken.status, 1);
    assert_has!(broken.stdout, "FAIL  manifest", "FAIL  host", "FAIL  files");

    assert_has!(rig.cli(&["uninstall"]).ok(), "Removed the extension from a running browser");
    assert_eq!(
        [manifest(0), manifest(1), extension].map(|path| path.exists()),
        [false, true, false]
    );
    eventually("the host ends", || !is_running(host.pid));
}

#[test]
fn the_command_line_works_behind_the_persons_tab_with_their_logins() {
    let file = Response::new("text/csv", "a,b").header("content-disposition", "attachment");
    let site = Site::new()
        .with("/", Response::page(FORM).header("set-cookie", "sid=theirs"))
        .with("/report.csv", file);
    let rig = Rig::new();
    let chrome = EverydayChrome::start(&rig);
    rig.cli(&["navigate", &site.url("/")]).ok();
    assert_eq!(rig.cli(&["list-sessions"]).json()[0]["profile"], "chrome");
    assert!(rig.browsers().is_empty());

    // Several pieces each way, cut within characters that need escaping or a surrogate pair.
    let agent = open_chrome(&rig);
    agent.go(&site.url("/"));
    assert_eq!(site.requests("/").last().unwrap().headers["cookie"], "sid=theirs");
    let long = "é\"🚀\\".repeat(200_000);
    let there = format!("(window.long = {}).length", json!(long));
    assert_eq!(
        agent.json("evaluate", json!({ "expression": there, "timeout_ms": 60_000 })),
        1_000_000
    );
    let back = "'🚀'.repeat(2_200_000) + long";
    let back = json!({ "expression": back, "max_chars": 0, "timeout_ms": 60_000 });
    assert!(agent.json("evaluate", back) == "🚀".repeat(2_200_000) + &long);

    agent.eval("localStorage.kept = 'yes'");
    agent.ok("save_snapshot", json!({ "origin": site.url("") }));
    agent.eval("localStorage.clear(); document.cookie = 'sid=other'");
    agent.ok("restore_snapshot", json!({ "origin": site.url("") }));
    assert_eq!(agent.eval("localStorage.kept + document.cookie"), "yessid=theirs");
    agent.go("/report.csv");
    eventually("the download ends", || {
        agent.json("list_downloads", json!({}))[0]["state"] == "completed"
    });
    assert_eq!(std::fs::read(chrome.data_dir.join("Downloads/report.csv")).unwrap(), b"a,b");

    // Their tab is used only when it is named, by one process at a time, and is never closed.
    let theirs = persons_tab(&agent);
    agent.ok("click", json!({ "selector": "button", "target_id": theirs }));
    assert_eq!(chrome.front.saw(), ["pressed"]);
    let second = Mcp::start(&rig, &["--standalone"], None);
    second.ok("open_session", json!({ "profile": "chrome" }));
    let busy = second.refused("snapshot", json!({ "target_id": theirs }), "unsupported");
    assert_has!(busy, "another tabwright process");
    agent.ok("close_session", json!({}));
    assert_has!(second.ok("snapshot", json!({ "target_id": theirs })), "Theirs");
    assert_eq!(chrome.front_states(), ["visible"]);
    second.ok("close_session", json!({}));
    second.ok("open_session", json!({ "profile": "chrome" }));
    second.ok("new_tab", json!({ "active": true }));
    eventually("a tab comes forward when asked to", || chrome.front_states().len() == 2);

    // An MCP client gets the person's browser only by asking for it.
    assert_has!(rig.mcp().call("list_tabs", json!({})).meta["_opened"], "profile default");
}

#[test]
fn a_session_outlives_the_host_the_worker_the_daemon_and_the_browser() {
    let (site, rig) = (Site::new().with_page("/", FORM), Rig::new());
    let mut chrome = EverydayChrome::start(&rig);
    let agent = open_chrome(&rig);
    agent.go(&site.url("/"));
    agent.fill("input", "unsent");
    let is_intact = || {
        await_recovery(&agent);
        agent.click("button");
        assert_eq!(site.saw(), ["unsent"]);
    };
    let end = |pid| {
        kill(pid);
        eventually("the process ends", || !is_running(pid));
    };
    end(chrome.host().unwrap().pid);
    is_intact();
    assert_eq!(rig.cli(&["self-reload"]).json()["reloaded"], true);
    is_intact();
    end(rig.cli(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap() as u32);
    is_intact();

    chrome.quit();
    agent.refused("snapshot", json!({}), "session_reconnecting");
    chrome.launch();
    await_recovery(&agent);
    assert_has!(agent.click("button"), "opened again");
    assert_eq!(site.saw(), [""]);
}

#[test]
fn another_version_or_a_second_browser_is_reported() {
    let rig = Rig::new();
    let mut chrome = EverydayChrome::start(&rig);
    chrome.quit();
    let build = rig.home().join("relay/extension/build.js");
    std::fs::write(build, "export const BUILD = '0.0.1';").unwrap();
    std::fs::remove_dir_all(chrome.data_dir.join("Default/Service Worker")).unwrap();
    chrome.launch();
    let (agent, open) = (rig.mcp(), json!({ "profile": "chrome" }));
    assert_has!(
        agent.refused("open_session", open.clone(), "version_mismatch"),
        "0.0.1",
        "self-reload"
    );
    rig.cli(&["self-reload"]).ok();
    agent.ok("open_session", open.clone());

    let _second = EverydayChrome::start_with(&rig, "second-chrome", &[]);
    assert_has!(agent.refused("open_session", open, "target_conflict"), "2 browser profiles");
    assert_eq!(agent.eval("1"), 1);
}

/// Only here has the browser a debugging port, through which a second tabwright plays the person.
#[test]
fn the_popup_shows_the_tabs_in_use_and_disconnects() {
    let (site, rig) = (Site::new().with_page("/", FORM), Rig::new());
    let chrome = EverydayChrome::start_with(&rig, "chrome", &["--remote-debugging-port=0"]);
    let port = std::fs::read_to_string(chrome.data_dir.join("DevToolsActivePort")).unwrap();
    let port = port.lines().next().unwrap();
    let origin = chrome.host().unwrap().command.rsplit_once(' ').unwrap().1.to_owned();
    let agent = open_chrome(&rig);
    agent.go(&site.url("/"));

    let person = Rig::new().with_config("browser.extra_schemes = ['chrome-extension', 'chrome']");
    let person = person.mcp();
    person.ok("attach_session", json!({ "debug_port": port }));
    let shows = |text: &str| person.ok("wait_for", json!({ "text": text, "timeout_ms": 40_000 }));

    // Chrome may end a worker at any time. Its alarm or the next event wakes it.
    person.go("chrome://serviceworker-internals");
    let tabs = agent.json("list_tabs", json!({}));
    let is_internal = |tab: &&Value| tab["url"].as_str().unwrap().starts_with("chrome:");
    let internal = &tabs.as_array().unwrap().iter().find(is_internal).unwrap()["target_id"];
    let kept_out = agent.refused("snapshot", json!({ "target_id": internal }), "unsupported");
    assert_has!(kept_out, "keeps extensions out");
    let host = chrome.host().unwrap().pid;
    person.click("text=\"Stop\"");
    eventually("the worker's host ends", || !is_running(host));
    await_recovery(&agent);

    person.go(&format!("{origin}popup.html"));
    shows("1 tab is in use");
    assert_has!(person.snapshot(), "Connected", "Order 17", site.url("/"));
    assert_lacks!(person.snapshot(), "Front");
    agent.ok("snapshot", json!({ "target_id": persons_tab(&agent) }));
    shows("2 tabs are in use");

    person.click("text=\"Disconnect\"");
    shows("Disconnected");
    eventually("the host ends", || chrome.host().is_none());
    assert_has!(agent.refused("snapshot", json!({}), "session_ended"), "pressed Disconnect");
    agent.refused("open_session", json!({ "profile": "chrome" }), "extension_not_connected");
    person.click("text=\"Connect\"");
    shows("No tab is in use");
    agent.ok("open_session", json!({ "profile": "chrome" }));
}
