//! A Chrome that is already running, reached over its debugging WebSocket.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use async_tungstenite::tungstenite;
use serde::{Deserialize, Serialize};
use url::Url;

use super::backend::Link;
use super::{BrowserBackend, BrowserHost, BrowserLocation};
use crate::base::{Code, Error, Result};
use crate::cdp::Transport;

/// With the `chrome://inspect` switch, the handshake waits until the person presses Allow.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(120);
/// The file in a data folder to which Chrome writes its address.
const ANNOUNCEMENT: &str = "DevToolsActivePort";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attached {
    /// A `ws` or `wss` address, or an `http` one that names it. `None` looks only in `data_dirs`.
    pub url: Option<Url>,
    /// Folders in which Chrome may have written its address.
    pub data_dirs: Vec<PathBuf>,
}

fn unreachable(message: String) -> Error {
    Error::new(Code::LaunchFailed, message)
        .hint("Start Chrome with --remote-debugging-port and its own --user-data-dir, or turn on chrome://inspect/#remote-debugging.")
}

impl Attached {
    /// The addresses that running browsers have written down, newest first.
    fn announced(&self) -> Vec<(u16, String)> {
        let read = |dir: &PathBuf| {
            let path = dir.join(ANNOUNCEMENT);
            let text = std::fs::read_to_string(&path).ok()?;
            let (port, socket) = text.split_once('\n')?;
            let port: u16 = port.trim().parse().ok()?;
            Some((
                path.metadata().ok()?.modified().ok()?,
                port,
                format!("ws://127.0.0.1:{port}{}", socket.trim()),
            ))
        };
        let mut found: Vec<_> = self.data_dirs.iter().filter_map(read).collect();
        found.sort();
        found.into_iter().rev().map(|(_, port, socket)| (port, socket)).collect()
    }

    /// macOS may keep other programs out of a browser's data folder.
    fn why_none_is_announced(&self) -> Error {
        let is_forbidden = |path: &PathBuf| {
            std::fs::File::open(path)
                .is_err_and(|cause| cause.kind() == ErrorKind::PermissionDenied)
        };
        let Some(path) = self.data_dirs.iter().map(|dir| dir.join(ANNOUNCEMENT)).find(is_forbidden)
        else {
            return unreachable("no running Chrome offers remote debugging".into());
        };
        Error::new(
            Code::LaunchFailed,
            format!("the system does not let tabwright read {}", path.display()),
        )
        .hint(
            "Give debug_port, which chrome://inspect/#remote-debugging shows. It is usually 9222.",
        )
    }

    async fn socket_address(&self) -> Result<String> {
        let Some(url) = &self.url else {
            let newest = self.announced().into_iter().next().map(|(_, socket)| socket);
            return newest.ok_or_else(|| self.why_none_is_announced());
        };
        if url.scheme().starts_with("ws") {
            return Ok(url.to_string());
        }
        #[derive(Deserialize)]
        struct Version {
            #[serde(rename = "webSocketDebuggerUrl")]
            socket: String,
        }
        let origin = url.origin().ascii_serialization();
        let client = crate::base::http::client_builder()
            .no_proxy()
            .timeout(Duration::from_secs(10))
            .build()
            .map_err(Error::internal)?;
        let reply = client.get(format!("{origin}/json/version")).send().await;
        let reply = reply.map_err(|_| unreachable(format!("nothing answers at {origin}")))?;
        if reply.status() == reqwest::StatusCode::NOT_FOUND {
            // The `chrome://inspect` switch serves the socket and nothing else.
            let announced =
                self.announced().into_iter().find(|(port, _)| url.port() == Some(*port));
            return Ok(announced.map_or_else(
                || format!("{}/devtools/browser", origin.replacen("http", "ws", 1)),
                |found| found.1,
            ));
        }
        let version: Version = reply
            .json()
            .await
            .map_err(|_| unreachable(format!("what answers at {origin} is not Chrome")))?;
        Ok(version.socket)
    }
}

#[async_trait]
impl BrowserBackend for Attached {
    fn key(&self) -> String {
        self.url.as_ref().map_or_else(|| format!("{:?}", self.data_dirs), Url::to_string)
    }

    fn is_owned(&self) -> bool {
        false
    }

    async fn connect(&self, _: &dyn BrowserHost) -> Result<Link> {
        let address = self.socket_address().await?;
        match tokio::time::timeout(HANDSHAKE_TIMEOUT, Transport::web_socket(&address)).await {
            Ok(Ok(transport)) => {
                Ok(Link { transport, session: None, pid: None, place: BrowserLocation::Here })
            }
            Ok(Err(tungstenite::Error::Http(reply))) if reply.status() == 403 => {
                Err(declined("the connection was declined in Chrome"))
            }
            Ok(Err(cause)) => {
                Err(unreachable(format!("cannot connect to Chrome's debugging socket: {cause}")))
            }
            Err(_) => Err(declined("Chrome did not accept the connection in two minutes")),
        }
    }
}

/// Each attempt puts a question to the person, so recovery does not retry after this code.
fn declined(message: &str) -> Error {
    Error::new(Code::PermissionDenied, message)
        .hint("Ask the user to press Allow in Chrome, then attach again.")
}
