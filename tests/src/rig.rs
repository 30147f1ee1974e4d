//! A home and a working folder of its own for each test.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use crate::{Backend, Mcp};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The binary that was built beside these tests, unless `TABWRIGHT_TEST_BINARY` names another.
pub fn binary() -> PathBuf {
    let beside = || std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("tabwright");
    let named = std::env::var_os("TABWRIGHT_TEST_BINARY");
    let path = named.map_or_else(beside, |path| std::path::absolute(path).unwrap());
    assert!(
        path.exists(),
        "{} is missing: run `cargo build --workspace` first, or `./x test`",
        path.display()
    );
    path
}

/// The variables that have been set on a command, to start another program with.
pub fn variables_of(command: &Command) -> Vec<(OsString, OsString)> {
    command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
}

/// When the last clone is dropped, its daemon is stopped and its folders are removed.
#[derive(Clone)]
pub struct Rig {
    folder: Arc<Folder>,
    env: Vec<(String, String)>,
}

struct Folder {
    /// First, so that it ends before the folders go.
    backend: OnceLock<Backend>,
    root: tempfile::TempDir,
    home: PathBuf,
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = self.command().args(["daemon", "stop"]).output();
    }
}

impl Folder {
    fn command(&self) -> Command {
        let mut command = Command::new(binary());
        command.current_dir(self.root.path().join("work")).env("TABWRIGHT_HOME", &self.home);
        // With a key given, the machine's keyring is never asked.
        command.env("TABWRIGHT_KEY", "5a".repeat(32)).env("TABWRIGHT_HEADLESS", "1");
        command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        command
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command may end without reading it.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }
}

impl Default for Rig {
    fn default() -> Self {
        Self::new()
    }
}

impl Rig {
    pub fn new() -> Self {
        Self::with_home_named("home")
    }

    pub fn with_home_named(name: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap().join(name);
        std::fs::create_dir(root.path().join("work")).unwrap();
        std::fs::create_dir(&home).unwrap();
        Self { folder: Arc::new(Folder { backend: OnceLock::new(), root, home }), env: Vec::new() }
    }

    pub fn home(&self) -> &Path {
        &self.folder.home
    }

    /// The working folder of every process.
    pub fn work(&self) -> PathBuf {
        self.home().with_file_name("work")
    }

    /// The same home, for processes that have this variable too.
    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut rig = self.clone();
        rig.env.push((name.into(), value.into()));
        rig
    }

    pub fn with_config(self, toml: &str) -> Self {
        self.configure(toml);
        self
    }

    pub fn configure(&self, toml: &str) {
        let more = self.folder.backend.get().map(Backend::config).unwrap_or_default();
        std::fs::write(self.home().join("config.toml"), toml.to_owned() + &more).unwrap();
    }

    /// The binary, set up for this home.
    pub fn command(&self) -> Command {
        let mut command = self.folder.command();
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn cli(&self, args: &[&str]) -> Ran {
        Ran::of(self.command().args(args), "")
    }

    /// An MCP client of the daemon.
    pub fn mcp(&self) -> Mcp {
        Mcp::start(self, &[], None)
    }

    /// The backend under test, started on first use.
    pub fn backend(&self) -> &Backend {
        self.folder.backend.get_or_init(|| Backend::start(self))
    }

    /// Checks what must hold on that backend whatever the test did.
    pub(crate) fn check_backend(&self) {
        self.folder.backend.get().filter(|_| !std::thread::panicking()).inspect(|on| on.check());
    }

    /// A server of its own, on the backend under test.
    pub fn standalone(&self) -> Mcp {
        let profile = self.backend().profile();
        let agent = Mcp::start(self, &["--standalone"], None);
        if let Some(profile) = profile {
            agent.ok("open_session", json!({ "profile": profile }));
        }
        agent
    }

    /// Chrome's processes in this home.
    pub fn browsers(&self) -> Vec<crate::Process> {
        crate::processes_under(&self.home().join("profiles"))
    }
}
