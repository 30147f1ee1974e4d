//! A profile's logins outlast a start from an environment that has no desktop.

use std::process::Command;

use serde_json::json;
use tabwright_tests::*;

/// A session bus of its own, with an unlocked keyring on it.
struct Desktop {
    bus: String,
    _processes: [Background; 2],
}

impl Desktop {
    fn start(rig: &Rig) -> Self {
        let in_own_home = |program: &str| {
            let mut command = Command::new(program);
            command.env_clear().env("PATH", std::env::var("PATH").unwrap()).env("HOME", rig.work());
            command
        };
        let mut daemon = Background::start(in_own_home("dbus-daemon").args([
            "--session",
            "--nofork",
            "--print-address",
        ]));
        let bus = daemon.first_line();
        std::fs::write(rig.work().join("password"), "password").unwrap();
        let keyring = Background::start(in_own_home("sh").args(["-c", "exec gnome-keyring-daemon --foreground --unlock --components=secrets <~/password"]).env("DBUS_SESSION_BUS_ADDRESS", &bus));
        eventually("the keyring is on the bus", || {
            let ask = [
                "--print-reply",
                "--dest=org.freedesktop.DBus",
                "/",
                "org.freedesktop.DBus.NameHasOwner",
                "string:org.freedesktop.secrets",
            ];
            Ran::of(in_own_home("dbus-send").arg(format!("--bus={bus}")).args(ask), "")
                .stdout
                .contains("true")
        });
        Self { bus, _processes: [keyring, daemon] }
    }

    fn rig(&self, rig: &Rig) -> Rig {
        rig.with_env("DBUS_SESSION_BUS_ADDRESS", &self.bus).with_env("XDG_CURRENT_DESKTOP", "GNOME")
    }
}

#[test]
fn logins_in_a_keyring_are_reached_or_left_alone() {
    let site = Site::new()
        .with_page("/", "")
        .with("/login", Response::text("").header("set-cookie", "user=ann; Max-Age=9999"));
    let bare = Rig::new().with_env("XDG_CURRENT_DESKTOP", "");
    let cookie_in = |rig: &Rig, path: &str| {
        let agent = Mcp::start(rig, &["--standalone"], None);
        agent.go(&site.url(path));
        let cookie = agent.eval("document.cookie");
        agent.ok("close_session", json!({}));
        cookie
    };
    let refusal = || {
        Mcp::start(&bare, &["--standalone"], None).refused(
            "open_session",
            json!({}),
            "launch_failed",
        )
    };

    let desktop = Desktop::start(&bare);
    assert_eq!(cookie_in(&desktop.rig(&bare), "/login"), "user=ann");
    assert_eq!(cookie_in(&bare, "/"), "user=ann");
    drop(desktop);
    assert_has!(refusal(), "keyring", "would delete them");

    // A profile from the first release has no record of its keyring.
    std::fs::remove_file(bare.home().join("profiles/default/tabwright-keyring.json")).unwrap();
    let desktop = Desktop::start(&bare);
    assert_has!(refusal(), "DBUS_SESSION_BUS_ADDRESS");
    assert_eq!(
        cookie_in(&bare.with_env("DBUS_SESSION_BUS_ADDRESS", &desktop.bus), "/"),
        "user=ann"
    );
}
