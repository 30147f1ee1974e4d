//! What the end-to-end tests share: a home with the real binary, a real MCP client, and a web server on loopback.

mod backend;
mod demos;
mod desktop;
mod everyday;
mod gitea;
mod grid;
mod http_mcp;
mod mcp;
mod process;
mod rig;
mod site;
mod stand_in;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use backend::Backend;
pub use demos::Demos;
pub use desktop::{Background, Display, PersonsChrome};
pub use everyday::EverydayChrome;
pub use gitea::Gitea;
pub use grid::Grid;
pub use http_mcp::{HttpClient, HttpServer};
pub use mcp::{Answer, Manner, Mcp, Pending, ref_in};
pub use process::{Process, Stopped, is_running, kill, processes_under};
pub use rig::{Ran, Rig, binary, repository, variables_of};
pub use site::{Request, Response, Site};
pub use stand_in::StandIn;

/// The tests themselves are plain blocking code.
pub static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// For the tests' own servers, which no proxy could reach.
fn http() -> &'static reqwest::Client {
    static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
        tabwright_core::base::http::client_builder()
            .no_proxy()
            .pool_max_idle_per_host(0)
            .build()
            .unwrap()
    });
    &CLIENT
}

/// Waits for something that must come to pass. The limit is generous, since only a failing test reaches it.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(45), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A standalone server that is showing `html`, for tests of the page engine.
pub fn open(html: &str) -> (Site, Mcp) {
    let (site, agent) = (Site::new().with_page("/", html), Rig::new().standalone());
    agent.go(&site.url("/"));
    (site, agent)
}

#[macro_export]
macro_rules! assert_has {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&*$part), "{:?} is not in:\n{text}", $part);)+
    }};
}

#[macro_export]
macro_rules! assert_lacks {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(!text.contains(&*$part), "{:?} is in:\n{text}", $part);)+
    }};
}
