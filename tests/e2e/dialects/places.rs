//! Workspaces and groups.

use serde_json::{Value, json};
use tabwright_tests::*;

use super::{id, refused, sh, shop};

/// The window that `tabs` shows a tab in.
fn window_of(rig: &Rig, tab: &str) -> Value {
    let all = sh(rig, "tabs").json();
    let mut tabs = all["windows"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|window| window["tabs"].as_array().unwrap());
    tabs.find(|each| each["tabId"] == tab).map_or(Value::Null, |each| each["windowId"].clone())
}

#[test]
fn agents_keep_to_their_own_windows() {
    let (site, rig) = (shop(), Rig::new());
    let run = |line: &str| sh(&rig, line);
    let title = |flags: &str| run(&format!("{flags} get title")).ok().trim().to_owned();
    run(&format!("navigate {}", site.url("/contact"))).ok();
    let ann = id(
        &run(&format!("workspace create ann --url {} --label buying", site.url("/"))).json()["tabId"]
    );
    let bob = id(&run("workspace create bob").json()["tabId"]);
    run(&format!("--workspace bob navigate {}", site.url("/results"))).ok();
    assert_eq!(
        [title("--workspace ANN"), title("--workspace bob"), title("")],
        ["Shop", "Results", "Contact"]
    );
    assert_ne!(window_of(&rig, &ann), window_of(&rig, &bob));
    refused(run("workspace create Ann"), "invalid_arguments");
    refused(run("workspace create ../x"), "invalid_arguments");
    refused(run("workspace create bad --url file:///"), "permission_denied");
    refused(run("get title --workspace bad"), "target_not_found");
    assert_has!(
        refused(run(&format!("group create g --tabs {ann}")), "unsupported")["message"],
        "tab groups"
    );

    // It holds what is opened in it, and what that opens, also for the next daemon.
    run("click text=Help --workspace ann").ok();
    run(&format!("navigate {} --new --workspace ann", site.url("/sent"))).ok();
    let daemon = run("daemon status --json").json()["pid"].as_u64().unwrap() as u32;
    kill(daemon);
    eventually("the session is back", || {
        !is_running(daemon) && run("get title --workspace ann").stdout == "Sent\n"
    });
    let listed = run("workspace list").json();
    assert_eq!(
        json!([
            listed["count"],
            listed["workspaces"][0]["tabCount"],
            listed["workspaces"][0]["label"]
        ]),
        json!([2, 3, "buying"])
    );
    run("workspace close ann").ok();
    assert_eq!(run("tabs").json()["tabCount"], 2);

    // One whose window is gone never stands for another.
    run(&format!("close {bob}")).ok();
    refused(run("get title --workspace bob"), "target_not_found");
    refused(run("navigate about:blank --new --workspace bob"), "target_not_found");
    assert_eq!(run("workspace list").json()["workspaces"][0]["alive"], false);
    run("workspace create bob").ok();
    assert_eq!((title("--workspace bob"), title("")), (String::new(), "Contact".into()));
}

#[test]
fn in_the_everyday_chrome_they_are_its_windows_and_tab_groups() {
    let (site, rig) = (shop(), Rig::new());
    let chrome = EverydayChrome::start(&rig);
    let run = |line: &str| sh(&rig, line);
    let open = |path: &str, flags: &str| {
        id(&run(&format!("navigate {} --new {flags}", site.url(path))).json()["tabId"])
    };
    let members = || run("group list").json()["groups"][0]["tabIds"].take();
    let (one, two) = (open("/", ""), open("/contact", ""));
    let theirs =
        run("tabs").json()["windows"][0]["tabs"].as_array().unwrap().last().unwrap().clone();
    assert_eq!(
        json!([theirs["title"], theirs["active"], theirs["users_own"]]),
        json!(["Front", true, true])
    );

    refused(run(&format!("group create cart --tabs {one} --color mauve")), "invalid_arguments");
    run(&format!("group create cart --tabs {one} --color blue --collapsed")).ok();
    refused(run(&format!("group create Cart --tabs {two}")), "invalid_arguments");
    assert_eq!(run("get title --group cart").ok(), "Shop\n");
    let adding = json!({ "action": "add", "name": "cart", "tabIds": [two] });
    rig.cli(&["call", "chrome_group", &adding.to_string()]).ok();
    let three = open("/results", "--group cart");
    assert_eq!(members(), json!([one, two, three]));
    assert_eq!(run("--group cart get title").ok(), "Results\n");
    run(&format!("group remove --tabs {two},{three}")).ok();
    assert_eq!(members(), json!([one]));
    assert_eq!(run("group close cart").json()["ungrouped"], 1);
    refused(run("get title --group cart"), "target_not_found");

    let first = id(&run("workspace create ann").json()["tabId"]);
    let second = open("/", "--workspace ann");
    assert_eq!(window_of(&rig, &first), window_of(&rig, &second));
    assert_ne!(window_of(&rig, &first), theirs["windowId"]);
    run("click text=Products --workspace ann").ok();
    run("workspace close ann").ok();
    assert_eq!(run("tabs").json()["windowCount"], 1);

    // BrowserMCP's tools go to this browser unasked.
    let agent = Mcp::start(&rig, &["--tools", "browsermcp"], None);
    assert_has!(
        agent.call("browser_navigate", json!({ "url": site.url("/sent") })).whole(),
        "Thank you"
    );
    assert!(rig.browsers().is_empty());
    assert_eq!(chrome.front_states(), ["visible"]);

    let host = chrome.host().unwrap().pid;
    run("call chrome_self_reload").ok();
    eventually("the extension is back", || chrome.host().is_some_and(|new| new.pid != host));
}
