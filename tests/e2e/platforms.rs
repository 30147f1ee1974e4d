//! What other systems do differently, as far as Linux can stand in for them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tabwright_tests::*;

/// The script stands in for the snap's confinement, which needs snapd.
#[test]
fn a_snap_gets_its_profile_and_downloads_outside_hidden_folders() {
    let base = Rig::with_home_named(".hidden");
    let real = tabwright_core::platform::find_browser(&std::env::vars().collect()).unwrap();
    let script = base.work().join("chromium-browser");
    let refuse_hidden = "case \"$*\" in *--user-data-dir=*/.hidden/*) exit 21;; esac";
    fs::write(
        &script,
        format!(
            "#!/bin/sh\n# /snap/bin/chromium\n{refuse_hidden}\nexec '{}' \"$@\"\n",
            real.display()
        ),
    )
    .unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o700)).unwrap();
    let site = Site::new()
        .with_page("/", "<a href=/a.bin>Get</a>")
        .with("/a.bin", Response::new("application/octet-stream", "abc"));
    let rig = base.with_env("HOME", base.work().to_str().unwrap());

    // A profile that another browser made is taken along.
    let earlier = rig.mcp();
    earlier.go(&site.url("/"));
    earlier.eval("document.cookie = 'user=ann; max-age=9999'");
    earlier.ok("close_session", json!({}));

    let agent = rig.with_env("TABWRIGHT_CHROME", script.to_str().unwrap()).mcp();
    agent.go(&site.url("/"));
    assert_eq!(agent.eval("document.cookie"), "user=ann");
    assert_has!(agent.click("a"), "Downloaded a.bin");
    assert_has!(agent.ok("list_downloads", json!({})), "/snap/chromium/common/");
}

#[test]
fn a_browser_on_a_mac_gets_the_keys_of_a_mac() {
    let (site, rig) =
        (Site::new().with_page("/", "<input onkeydown='window.meta = event.metaKey'>"), Rig::new());
    let as_mac = "--user-agent=Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) Chrome/156.0.0.0";
    let (chrome, agent) =
        (PersonsChrome::start_with(&rig, "about:blank", None, &[as_mac]), rig.mcp());
    agent.ok("attach_session", json!({ "debug_port": chrome.port }));
    agent.go(&site.url("/"));
    agent.fill("input", "one two three");
    let after = |key: &str| {
        agent.ok("press_key", json!({ "key": key }));
        agent.eval("(({ value, selectionStart, selectionEnd }) => [value, selectionStart, selectionEnd, meta])(document.activeElement)")
    };
    assert_eq!(after("Alt+Backspace"), json!(["one two ", 8, 8, false]));
    assert_eq!(after("Alt+Shift+ArrowLeft"), json!(["one two ", 4, 8, false]));
    assert_eq!(after("Mod+a"), json!(["one two ", 0, 8, true]));

    rig.configure(&format!(
        "[[profiles]]\nname = 'far'\ncdp_url = '{}'",
        chrome.ask("/json/version")["webSocketDebuggerUrl"].as_str().unwrap()
    ));
    assert_has!(rig.cli(&["doctor"]).ok(), "ok    remote   far at ws://127.0.0.1");
}

#[test]
fn brave_on_a_mac_is_also_registered_in_chromes_folder() {
    let rig = Rig::new();
    let support = rig.work().join("Library/Application Support");
    let brave = support.join("BraveSoftware/Brave-Browser");
    fs::create_dir_all(&brave).unwrap();
    rig.cli(&["install", "--user-data-dir", brave.to_str().unwrap()]).ok();
    let manifest = support.join("Google/Chrome/NativeMessagingHosts/dev.tabwright.relay.json");
    assert!(manifest.exists());
    rig.cli(&["uninstall"]).ok();
    assert!(!manifest.exists());
}

/// A second name for a folder is what a file system that ignores case gives.
#[cfg(target_os = "linux")]
#[test]
fn the_home_is_guarded_under_any_of_its_names() {
    crate::full_disk::with_own_mounts(|| {
        let (_site, agent) = open("<p>Short");
        let other_name = agent.rig.work().join("HOME");
        fs::create_dir(&other_name).unwrap();
        Ran::of(
            std::process::Command::new("mount")
                .arg("--bind")
                .arg(agent.rig.home())
                .arg(&other_name),
            "",
        )
        .ok();
        let answer = agent.call("screenshot", json!({ "path": "HOME/a.png" }));
        Ran::of(std::process::Command::new("umount").arg(&other_name), "").ok();
        assert_has!(answer.text(), "tabwright's own folder");
    });
}

/// In a namespace with no users, even root is held to a file's permissions.
#[cfg(target_os = "linux")]
#[test]
fn an_address_file_that_may_not_be_read_is_named_with_the_way_round() {
    let rig = Rig::new();
    let file = rig.work().join("chromium/DevToolsActivePort");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o000)).unwrap();
    let mut server = std::process::Command::new("unshare");
    server.arg("--user").arg(binary()).args(["mcp", "--standalone"]);
    server.envs(variables_of(&rig.command()));
    server.env("XDG_CONFIG_HOME", rig.work());
    let agent = Mcp::start_by(
        &rig,
        server,
        Manner { protocol: Default::default(), approves: None, roots: None },
    );
    assert_has!(
        agent.refused("attach_session", json!({}), "launch_failed"),
        "does not let tabwright read",
        "debug_port"
    );
}

#[test]
fn a_playwright_state_is_imported_with_a_word_on_what_is_left_out() {
    let rig = Rig::new();
    let site = Site::new().with_page("/", "");
    let origin = json!({ "origin": site.url(""), "localStorage": [], "opfs": [{ "path": "a" }] });
    let state = json!({ "cookies": [], "origins": [origin], "credentials": [{ "id": "a" }] });
    fs::write(rig.work().join("state.json"), state.to_string()).unwrap();
    let ran = rig.cli(&["import-storage-state", "state.json"]);
    assert_has!(ran.stderr, "Not imported: `credentials`", "`opfs`");
    ran.ok();
}
