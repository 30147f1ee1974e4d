//! What a person has on their machine: a display, and a Chrome that they started themselves.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tabwright_core::platform;

use crate::{Rig, eventually, kill, processes_under};

/// A process that is ended when this is dropped.
pub struct Background(Child);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        let child =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        Self(child.unwrap_or_else(|cause| {
            panic!("cannot run {:?} ({cause}): `./x setup test` installs it", command.get_program())
        }))
    }

    /// Servers say where they listen once they are ready.
    pub fn first_line(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }

    /// Reads its output until a line has this text.
    pub fn prints(&mut self, text: &str) -> bool {
        BufReader::new(self.0.stdout.as_mut().unwrap())
            .lines()
            .take(80)
            .any(|line| line.unwrap().contains(text))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        crate::process::terminate(self.0.id());
        let _ = self.0.wait();
    }
}

/// An X server of the test's own.
pub struct Display {
    pub name: String,
    _server: Background,
}

impl Display {
    pub fn start() -> Self {
        let mut server = Background::start(Command::new("Xvfb").args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            "1280x900x24",
        ]));
        Self { name: format!(":{}", server.first_line()), _server: server }
    }
}

/// Chrome as a person would start it, showing `url`.
pub(crate) fn chrome(data_dir: &Path, url: &str) -> Command {
    let program = std::env::var_os("TABWRIGHT_CHROME")
        .map(PathBuf::from)
        .or_else(|| platform::find_browser(&std::env::vars().collect()))
        .unwrap();
    let mut command = Command::new(program);
    command.args([
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        url,
    ]);
    command
        .arg(format!("--user-data-dir={}", data_dir.display()))
        .args(platform::is_root().then_some("--no-sandbox"));
    command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    command
}

pub struct PersonsChrome {
    pub port: u16,
    pub data_dir: PathBuf,
    _process: Background,
}

impl PersonsChrome {
    /// With a display it has no debugging port, and the `chrome://inspect` switch is on instead.
    pub fn start(rig: &Rig, url: &str, display: Option<&Display>) -> Self {
        Self::start_with(rig, url, display, &[])
    }

    pub fn start_with(rig: &Rig, url: &str, display: Option<&Display>, flags: &[&str]) -> Self {
        let data_dir = rig.work().join("persons-chrome");
        let mut command = chrome(&data_dir, url);
        command.args(flags);
        std::fs::create_dir(&data_dir).unwrap();
        let port_file = data_dir.join("DevToolsActivePort");
        if let Some(display) = display {
            let free =
                std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            std::fs::write(
                data_dir.join("Local State"),
                r#"{"devtools":{"remote_debugging":{"user-enabled":true}}}"#,
            )
            .unwrap();
            std::fs::write(&port_file, format!("{free}\n")).unwrap();
            command
                .env("DISPLAY", &display.name)
                .args(["--window-position=0,0", "--window-size=1280,900"]);
        } else {
            command.args(["--headless", "--remote-debugging-port=0"]);
        }
        let process = Background::start(&mut command);
        let announced =
            || std::fs::read_to_string(&port_file).ok()?.split_once("\n/")?.0.parse().ok();
        eventually("Chrome listens", || announced().is_some());
        Self { port: announced().unwrap(), data_dir, _process: process }
    }

    /// One of Chrome's `/json/…` routes.
    pub fn ask(&self, path: &str) -> Value {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        write!(socket, "GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\n\r\n", self.port).unwrap();
        let mut reply = BufReader::new(socket);
        reply
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .for_each(drop);
        serde_json::Deserializer::from_reader(reply).into_iter().next().unwrap().unwrap()
    }

    /// The addresses of its tabs, the one in front first.
    pub fn tabs(&self) -> Vec<String> {
        let all = self.ask("/json/list");
        all.as_array()
            .unwrap()
            .iter()
            .filter(|target| target["type"] == "page")
            .map(|tab| tab["url"].as_str().unwrap().into())
            .collect()
    }
}

impl Drop for PersonsChrome {
    fn drop(&mut self) {
        processes_under(&self.data_dir).iter().for_each(|process| kill(process.pid));
    }
}
