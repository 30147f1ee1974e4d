//! A real Selenium Grid, with every port on loopback. `./x setup test` installs it.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabwright_core::platform;

use crate::{RUNTIME, repository};

/// Ends a server, with its drivers and browsers, when the test's end of stdin closes. That also works for one in a
/// static, and for a test that is killed.
const WATCHDOG: &str = r#"set -m; "$@" </dev/null >"$TMPDIR/log" 2>&1 & read -r _; kill -KILL -- -$!; wait; rm -rf "$TMPDIR""#;

struct Server {
    port: u16,
    watchdog: Child,
    folder: PathBuf,
}

impl Server {
    /// `config` goes on from the `[server]` table.
    fn start(role: &str, port: u16, config: &str) -> Self {
        let jar = repository().join(".tools/selenium-server.jar");
        assert!(jar.exists(), "Selenium Grid is missing: run `./x setup test`");
        let folder = tempfile::tempdir().unwrap().keep();
        let server = format!(
            "[logging]\ntracing = false\n[server]\nhost = '127.0.0.1'\nbind-host = true\nport = {port}\n"
        );
        std::fs::write(folder.join("grid.toml"), server + config).unwrap();
        let watchdog = tabwright_core::platform::start_own_group(&mut Command::new("bash"))
            .args([
                "-c",
                WATCHDOG,
                "watchdog",
                "java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
            ])
            .arg(format!("-Djava.io.tmpdir={}", folder.display()))
            .arg("-jar")
            .arg(jar)
            .args([role, "--config"])
            .arg(folder.join("grid.toml"))
            .env("TMPDIR", &folder)
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { port, watchdog, folder }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This closes its stdin first.
        let _ = self.watchdog.wait();
    }
}

/// From below the range that the system hands out, where another test could be given one while Java starts.
fn free_port() -> u16 {
    static NEXT: LazyLock<std::sync::atomic::AtomicU16> =
        LazyLock::new(|| (20_000 + (std::process::id() % 500) as u16 * 20).into());
    std::iter::repeat_with(|| NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
        .find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

fn node_config(grid: u16, slots: usize, idle_seconds: u64) -> String {
    let env = std::env::vars().collect();
    let driver = platform::find_program("chromedriver", &env)
        .expect("chromedriver is missing: run `./x setup test`");
    // A driver works with one version of the browser, and Debian's is for its Chromium.
    let browser = Some(driver.with_file_name("chromium")).filter(|path| path.exists());
    let args = Vec::from_iter(platform::is_root().then_some("--no-sandbox"));
    let options =
        json!({ "binary": browser.or_else(|| platform::find_browser(&env)), "args": args });
    let stereotype = json!({ "browserName": "chrome", "goog:chromeOptions": options });
    format!(
        "[node]\ndetect-drivers = false\nselenium-manager = false\nenable-managed-downloads = true\n\
         grid-url = 'http://127.0.0.1:{grid}'\nsession-timeout = {idle_seconds}\noverride-max-sessions = true\nmax-sessions = {slots}\n\
         [[node.driver-configuration]]\ndisplay-name = 'chromium'\nmax-sessions = {slots}\n\
         webdriver-executable = {driver:?}\nstereotype = '{stereotype}'\n"
    )
}

pub struct Grid {
    pub url: String,
    servers: Vec<Server>,
}

impl Grid {
    /// One process, which lasts until the tests end.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Grid> = LazyLock::new(|| {
            let port = free_port();
            Grid::of(vec![Server::start("standalone", port, &node_config(port, 16, 300))], 1)
        });
        &SHARED
    }

    /// A hub, and nodes with one slot each that end a session after `idle_seconds`.
    pub fn with_nodes(nodes: usize, idle_seconds: u64) -> Self {
        let (hub, publish, subscribe) = (free_port(), free_port(), free_port());
        let bus = format!(
            "[events]\npublish = 'tcp://127.0.0.1:{publish}'\nsubscribe = 'tcp://127.0.0.1:{subscribe}'\n"
        );
        let node = bus.clone() + &node_config(hub, 1, idle_seconds);
        let mut servers = vec![Server::start("hub", hub, &bus)];
        servers.extend((0..nodes).map(|_| Server::start("node", free_port(), &node)));
        Self::of(servers, nodes)
    }

    fn of(servers: Vec<Server>, nodes: usize) -> Self {
        let (grid, started) = (
            Self { url: format!("http://127.0.0.1:{}", servers[0].port), servers },
            Instant::now(),
        );
        let logs = || {
            grid.servers
                .iter()
                .flat_map(|server| std::fs::read_to_string(server.folder.join("log")))
                .collect::<String>()
        };
        while grid.nodes().iter().filter(|node| node["availability"] == "UP").count() < nodes {
            assert!(
                started.elapsed() < Duration::from_secs(120),
                "the Grid did not start:\n{}",
                logs()
            );
            std::thread::sleep(Duration::from_millis(200));
        }
        grid
    }

    /// Null while the hub does not answer.
    fn ask(&self, path: &str) -> Value {
        let answer = RUNTIME.block_on(async {
            crate::http().get(format!("{}{path}", self.url)).send().await?.json::<Value>().await
        });
        answer.unwrap_or_default()["value"].take()
    }

    fn nodes(&self) -> Vec<Value> {
        self.ask("/status")["nodes"].as_array().cloned().unwrap_or_default()
    }

    /// Whether a request is waiting for a slot.
    pub fn has_queue(&self) -> bool {
        !self.ask("/se/grid/newsessionqueue/queue").as_array().unwrap().is_empty()
    }

    /// The id of each session on a living node, and that node's port.
    pub fn sessions(&self) -> Vec<(String, u16)> {
        let nodes = self.nodes();
        let of_server = |server: &Server| {
            let node = nodes
                .iter()
                .find(|node| node["uri"] == format!("http://127.0.0.1:{}", server.port));
            let slots = node.and_then(|node| node["slots"].as_array()).into_iter().flatten();
            slots
                .filter_map(|slot| {
                    Some((slot["session"]["sessionId"].as_str()?.to_owned(), server.port))
                })
                .collect::<Vec<_>>()
        };
        self.servers.iter().flat_map(of_server).collect()
    }

    /// As an operator would.
    pub fn delete(&self, session: &str) {
        let deleted = RUNTIME.block_on(async {
            crate::http().delete(format!("{}/session/{session}", self.url)).send().await
        });
        assert!(deleted.unwrap().status().is_success());
    }

    /// Kills a node and its browser, and removes its disk. The hub is not told.
    pub fn lose_node(&mut self, port: u16) {
        self.servers.retain(|server| server.port != port);
    }

    /// A table for `config.toml`, to which more keys can be added.
    pub fn profile(&self, name: &str) -> String {
        format!("\n[[profiles]]\nname = '{name}'\ngrid_url = '{}'\n", self.url)
    }
}
