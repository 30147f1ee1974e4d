//! A person's everyday Chrome: the real extension, no debugging flag, and a tab of theirs in front.

use std::path::PathBuf;
use std::process::Command;

use crate::desktop::chrome;
use crate::{Background, Process, Rig, Site, eventually, kill, processes_under};

const FRONT: &str = r#"<title>Front</title><button onclick="saw('pressed')">Theirs</button><script>
  let count = 0;
  const report = () => fetch(`/seen?${Date.now()}-${count++ + 1e6}=${document.visibilityState}`);
  document.onvisibilitychange = report;
  report();
</script>"#;

pub struct EverydayChrome {
    pub data_dir: PathBuf,
    /// Serves the tab in front.
    pub front: Site,
    command: Command,
    sockets: PathBuf,
    process: Option<Background>,
}

impl EverydayChrome {
    /// Runs `tabwright install`, and returns once the extension is connected.
    pub fn start(rig: &Rig) -> Self {
        Self::start_with(rig, "everyday-chrome", &[])
    }

    /// In a data folder of this name, with more flags.
    pub fn start_with(rig: &Rig, name: &str, flags: &[&str]) -> Self {
        let (data_dir, front) = (rig.work().join(name), Site::new().with_page("/", FRONT));
        std::fs::create_dir_all(data_dir.join("Default")).unwrap();
        // A flag stands in for "Load unpacked", which needs developer mode.
        let preferences = serde_json::json!({
            "extensions": { "ui": { "developer_mode": true } },
            "download": { "default_directory": data_dir.join("Downloads") },
        });
        std::fs::write(data_dir.join("Default/Preferences"), preferences.to_string()).unwrap();
        rig.cli(&["install", "--user-data-dir", data_dir.to_str().unwrap()]).ok();
        let mut command = chrome(&data_dir, &front.url("/"));
        command.args(["--headless", "--window-size=1280,860"]).args(flags);
        command.arg(format!("--load-extension={}", rig.home().join("relay/extension").display()));
        let sockets = rig.home().join("run");
        let mut started = Self { data_dir, front, command, sockets, process: None };
        started.launch();
        started
    }

    /// Starts it, at first or after `quit`.
    pub fn launch(&mut self) {
        let reports = self.front_states().len();
        self.process = Some(Background::start(&mut self.command));
        eventually("the extension connects", || self.host().is_some());
        eventually("the person's tab loads", || self.front_states().len() > reports);
    }

    /// As a person would, so that it saves its state.
    pub fn quit(&mut self) {
        self.process = None;
        eventually("Chrome has gone", || processes_under(&self.data_dir).is_empty());
    }

    /// The native host that this browser has started, once it listens.
    pub fn host(&self) -> Option<Process> {
        let sockets: Vec<_> = std::fs::read_dir(&self.sockets).ok()?.flatten().collect();
        let listens = |process: &Process| {
            let end = format!("-{}.sock", process.pid);
            sockets.iter().any(|socket| socket.file_name().to_string_lossy().ends_with(&end))
        };
        processes_under(&self.data_dir).into_iter().find(listens)
    }

    /// Each `visibilityState` that the person's tab has had, in order.
    pub fn front_states(&self) -> Vec<String> {
        let mut reports: Vec<_> =
            self.front.requests("/seen").into_iter().map(|request| request.path).collect();
        reports.sort();
        reports.iter().map(|path| path.split_once('=').unwrap().1.into()).collect()
    }
}

impl Drop for EverydayChrome {
    fn drop(&mut self) {
        processes_under(&self.data_dir).iter().for_each(|process| kill(process.pid));
    }
}
