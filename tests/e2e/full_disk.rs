//! A full disk gives a clear error, keeps what was there, and is forgotten once there is room.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tabwright_tests::*;

const HAS_OWN_MOUNTS: &str = "TABWRIGHT_TEST_HAS_OWN_MOUNTS";

/// Runs the calling test again in a process that may mount file systems, which nobody else sees.
pub fn with_own_mounts(test: impl FnOnce()) {
    if std::env::var_os(HAS_OWN_MOUNTS).is_some() {
        return test();
    }
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--mount"]).arg(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]).env(HAS_OWN_MOUNTS, "1");
    assert_has!(Ran::of(&mut again, "").ok(), "1 passed");
}

struct Disk(PathBuf);

impl Disk {
    fn mount(folder: &Path, size: &str) -> Self {
        fs::create_dir_all(folder).unwrap();
        Ran::of(
            Command::new("mount")
                .args(["-t", "tmpfs", "-o", &format!("size={size},mode=700"), "tmpfs"])
                .arg(folder),
            "",
        )
        .ok();
        Self(folder.into())
    }

    fn fill(&self) {
        let mut filler =
            fs::File::options().create(true).append(true).open(self.0.join("filler")).unwrap();
        while filler.write_all(&[0; 4096]).is_ok() {}
    }

    fn free(&self) {
        fs::remove_file(self.0.join("filler")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Ran::of(Command::new("umount").arg("--lazy").arg(&self.0), "");
    }
}

#[test]
fn under_an_export() {
    with_own_mounts(|| {
        let (_site, agent) = open("<p>Short");
        let disk = Disk::mount(&agent.rig.work().join("out"), "4m");
        for (tool, name) in
            [("screenshot", "a.png"), ("save_pdf", "a.pdf"), ("export_har", "a.har")]
        {
            let (args, file) = (json!({ "path": format!("out/{name}") }), disk.0.join(name));
            agent.ok(tool, args.clone());
            let earlier = fs::read(&file).unwrap();
            disk.fill();
            assert_has!(
                agent.refused(tool, args.clone(), "io_error"),
                "No space left",
                "Free some disk space"
            );
            assert_eq!(fs::read(&file).unwrap(), earlier);
            disk.free();
            agent.ok(tool, args);
        }
        assert_eq!(fs::read_dir(&disk.0).unwrap().count(), 3);
    });
}

#[test]
fn under_a_download() {
    with_own_mounts(|| {
        let site = Site::new()
            .with_page("/", "<a href=/a.bin>Get</a>")
            .with("/a.bin", Response::new("application/octet-stream", vec![7; 300_000]));
        let agent = Rig::new().standalone();
        let disk = Disk::mount(&agent.rig.home().join("downloads"), "2m");
        agent.go(&site.url("/"));
        assert_has!(agent.click("a"), "Downloaded a.bin");
        disk.fill();
        assert_has!(agent.click("a"), "The download of a.bin failed: the disk is full");
        disk.free();
        assert_has!(agent.click("a"), "a (2).bin");
        assert_eq!(
            ["a.bin", "a (2).bin"].map(|name| fs::read(disk.0.join(name)).unwrap().len()),
            [300_000; 2]
        );
    });
}

#[test]
fn under_the_store() {
    with_own_mounts(|| {
        let (rig, site) = (Rig::new(), Site::new().with_page("/", "<button>Go</button>"));
        let disk = Disk::mount(rig.home(), "4m");
        let _profiles = Disk::mount(&rig.home().join("profiles"), "200m");
        let agent = rig.mcp();
        let entry = |value: &str| json!({ "namespace": "n", "key": "k", "value": value });
        let stored =
            || agent.json("kv_get", json!({ "namespace": "n", "key": "k", "max_chars": 0 }));
        agent.ok("kv_set", entry("earlier"));
        agent.go(&site.url("/"));
        agent.snapshot();
        disk.fill();
        let long = "x".repeat(500_000);
        assert_has!(
            agent.refused("kv_set", entry(&long), "store_error"),
            "disk is full",
            "Free some disk space"
        );
        assert_eq!(stored(), "earlier");
        assert_has!(agent.click("button"), "Clicked");
        let mock = json!({ "action": "fulfil", "url": "**/", "body": long });
        agent.refused("mock_network", mock, "store_error");
        assert_has!(agent.eval("fetch('/').then(reply => reply.text())"), "Go");
        disk.free();
        agent.ok("kv_set", entry(&long));
        assert_eq!(stored(), long);
        rig.cli(&["daemon", "stop"]).ok();
    });
}

#[test]
fn under_a_recording() {
    with_own_mounts(|| {
        let (_site, agent) =
            open("<button onclick='document.body.append(Math.random())'>Go</button>");
        let disk = Disk::mount(&agent.rig.home().join("recordings"), "8m");
        let id =
            agent.json("start_recording", json!({}))["recording_id"].as_str().unwrap().to_owned();
        disk.fill();
        agent.click("button");
        let stopped = agent.call("stop_recording", json!({}));
        assert_has!(stopped.meta["_warning"], "ended early", "No space left");
        assert_has!(agent.refused("start_recording", json!({}), "io_error"), "space");
        disk.free();
        assert!(
            agent.json("get_recording", json!({ "recording_id": id }))["frames"].as_u64() > Some(0)
        );
        agent.ok("start_recording", json!({}));
        assert!(agent.call("stop_recording", json!({})).meta["_warning"].is_null());
        assert_eq!(agent.json("list_recordings", json!({})).as_array().unwrap().len(), 2);
    });
}
