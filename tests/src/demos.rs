//! Plays the scripts in `recordings/` against the demo app beside them, and its flow against Django's admin.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::{Background, Mcp, Ran, Response, Rig, Site, repository};

pub struct Demos {
    pub agent: Mcp,
    _site: Site,
}

fn files(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

impl Demos {
    /// Serves the app on loopback as harbor.test, for a browser that captures at `scale`.
    pub fn new(scale: u32) -> Self {
        let site = files("recordings/app").iter().fold(Site::new(), |site, path| {
            let kind = path.extension().unwrap().to_str().unwrap().replace("js", "javascript");
            let response = Response::new(&format!("text/{kind}"), fs::read(path).unwrap());
            site.with(&format!("/{}", path.file_name().unwrap().display()), response)
        });
        let host = site.url("").replace("http://", "");
        let args = [
            format!("--force-device-scale-factor={scale}"),
            format!("--host-resolver-rules=MAP harbor.test {host}"),
        ];
        let agent = Rig::new().with_config(&format!("[browser]\nargs = {args:?}")).mcp();
        agent.ok("viewport", json!({ "width": 1280, "height": 720, "dpr": scale }));
        Self { agent, _site: site }
    }

    pub fn scripts() -> Vec<PathBuf> {
        files("recordings")
            .into_iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
            .collect()
    }

    /// Returns what `get_recording` says of the result.
    pub fn play(&self, script: &Path) -> Value {
        let text = fs::read_to_string(script).unwrap();
        self.agent.ok("batch", serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap());
        self.newest_recording()
    }

    /// The folder with the flow on Django's admin, and its edits.
    pub fn django_admin() -> PathBuf {
        repository().join("recordings/django-admin")
    }

    /// As [`Self::play`], for that flow.
    pub fn play_django_admin(&self) -> Value {
        const PASSWORD: &str = "shelves-of-quiet-maps";
        let (rig, mut python) = (&self.agent.rig, Command::new("python3"));
        python
            .arg("-B")
            .arg(repository().join("tests/apps/sites/django/serve.py"))
            .arg(PASSWORD)
            .current_dir(rig.work());
        let mut server =
            Background::start(python.env("PYTHONPATH", repository().join(".tools/django-otp")));
        let site = server.first_line();
        Ran::of(
            rig.command().args(["secret", "set", "library-password", "--origin", &site]),
            PASSWORD,
        )
        .ok();
        fs::write(rig.work().join("first-chapter.txt"), "Low water").unwrap();
        fs::copy(Self::django_admin().join("flow.json"), rig.work().join("add-a-book.json"))
            .unwrap();
        let run = json!({ "name": "add-a-book.json", "params": { "site": site }, "record": true });
        assert_eq!(self.agent.json("run_flow", run)["status"], "done");
        self.newest_recording()
    }

    fn newest_recording(&self) -> Value {
        let newest = &self.agent.json("list_recordings", json!({}))[0];
        self.agent.json(
            "get_recording",
            json!({ "recording_id": newest["recording_id"], "max_chars": 0 }),
        )
    }
}
