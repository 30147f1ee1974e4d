//! The little of WebDriver that it takes to get a browser from a Selenium Grid and to give it back.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use base64::prelude::*;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, StatusCode};
use serde_json::{Map, Value, json};
use url::Url;

use super::capabilities::{self, DOWNLOADS};
use super::leases::Lease;
use super::socket;
use crate::base::config::{Endpoint, GridOptions};
use crate::base::{Code, Error, Result, platform};
use crate::cdp::Transport;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// For a node to start its browser, once the request has left the queue.
const START_TIMEOUT: Duration = Duration::from_secs(90);
const QUEUE_POLL: Duration = Duration::from_millis(500);
const FETCH_TIMEOUT: Duration = Duration::from_secs(600);
/// A download comes as one JSON string.
const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub(super) struct Grid {
    endpoint: Endpoint,
    options: GridOptions,
    client: reqwest::Client,
}

#[derive(Clone)]
pub struct GridSession {
    grid: Grid,
    pub(super) lease: Lease,
}

impl Grid {
    /// `None` if the endpoint is not a Grid.
    pub fn at(endpoint: &Endpoint) -> Result<Option<Self>> {
        let Some(options) = endpoint.grid.clone() else { return Ok(None) };
        // A redirect would take the headers to another host. The socket goes through no proxy, so neither does this.
        let client = crate::base::http::client_builder()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy()
            .default_headers(endpoint.headers())
            .build()
            .map_err(Error::internal)?;
        Ok(Some(Self { endpoint: endpoint.clone(), options, client }))
    }

    pub fn capabilities(&self) -> &Map<String, Value> {
        &self.options.capabilities
    }

    pub fn session(&self, lease: Lease) -> GridSession {
        GridSession { grid: self.clone(), lease }
    }

    /// The status, and the `value` in which WebDriver puts every result and error.
    async fn ask(
        &self,
        method: Method,
        path: &[&str],
        body: Option<Value>,
        timeout: Duration,
    ) -> Result<(StatusCode, Value)> {
        let mut url = self.endpoint.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        let mut request = self.client.request(method, url).timeout(timeout);
        if let Some(body) = body {
            // The Grid refuses JSON that names no charset.
            request = request
                .header(CONTENT_TYPE, "application/json; charset=utf-8")
                .body(body.to_string());
        }
        let lost =
            |cause: reqwest::Error| socket::unreachable(&self.endpoint, &cause.without_url());
        let reply = request.send().await.map_err(lost)?;
        let (status, bytes) = (reply.status(), reply.bytes().await.map_err(lost)?);
        let value = serde_json::from_slice::<Map<_, _>>(&bytes)
            .ok()
            .and_then(|mut reply| reply.remove("value"));
        Ok((status, value.unwrap_or_else(|| json!({ "message": String::from_utf8_lossy(&bytes) }))))
    }

    async fn get(&self, path: &[&str]) -> Result<(StatusCode, Value)> {
        self.ask(Method::GET, path, None, REQUEST_TIMEOUT).await
    }

    fn refusal(&self, status: StatusCode, value: &Value) -> Error {
        socket::refusal(&self.endpoint, status, value["message"].as_str().unwrap_or(""))
    }

    /// The stereotypes of the slots of the nodes that are up. Hosted Grids tell of none.
    pub async fn slots(&self) -> Result<Vec<Value>> {
        let (status, value) = self.get(&["status"]).await?;
        // A Grid with no node up answers 503 too, but as a Grid.
        if matches!(status.as_u16(), 401 | 403 | 502..=504) && value.get("ready").is_none() {
            return Err(self.refusal(status, &value));
        }
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let up = items(&value["nodes"]).into_iter().filter(|node| node["availability"] == "UP");
        Ok(up
            .flat_map(|node| items(&node["slots"]))
            .map(|slot| slot["stereotype"].clone())
            .collect())
    }

    /// Hanging up takes the request out of the Grid's queue.
    pub async fn start(&self, wanted: Value, slots: &[Value]) -> Result<GridSession> {
        let body = json!({ "capabilities": { "alwaysMatch": wanted, "firstMatch": [{}] } });
        let request =
            self.ask(Method::POST, &["session"], Some(body), self.options.wait + START_TIMEOUT);
        let (status, value) = tokio::select! {
            biased;
            answer = request => answer?,
            () = self.left_waiting(&wanted["se:name"]) => return Err(self.full(&wanted, slots)),
        };
        let Some(id) = value["sessionId"].as_str().filter(|_| status.is_success()) else {
            let timed_out =
                value["message"].as_str().is_some_and(|words| words.contains("request timed out"));
            return Err(if timed_out {
                self.full(&wanted, slots)
            } else {
                self.refusal(status, &value)
            });
        };
        let granted = &value["capabilities"];
        let Some(socket) = granted["se:cdp"].as_str().and_then(|address| address.parse().ok())
        else {
            self.delete(id).await;
            return Err(Error::new(
                Code::Unsupported,
                format!(
                    "{} started a browser that offers no DevTools connection (se:cdp)",
                    self.endpoint.origin()
                ),
            )
            .hint(
                "Use Selenium Grid 4 with Chrome, Chromium or Edge, and leave its enable-cdp on.",
            ));
        };
        let keeps_downloads = wanted[DOWNLOADS] == true && granted[DOWNLOADS] == true;
        Ok(self.session(Lease { id: id.into(), socket, keeps_downloads }))
    }

    /// Resolves when the wait is over and the request is still in the queue. One that a node has taken is not given up.
    async fn left_waiting(&self, name: &Value) {
        tokio::time::sleep(self.options.wait).await;
        let is_ours = |request: &Value| request["capabilities"][0]["se:name"] == *name;
        loop {
            tokio::time::sleep(QUEUE_POLL).await;
            if let Ok((_, Value::Array(queue))) =
                self.get(&["se", "grid", "newsessionqueue", "queue"]).await
                && queue.iter().any(is_ours)
            {
                return;
            }
        }
    }

    fn full(&self, wanted: &Value, slots: &[Value]) -> Error {
        let (origin, browser) = (self.endpoint.origin(), &wanted["browserName"]);
        match capabilities::fitting(slots, browser).next() {
            Some(_) => socket::no_capacity(format!(
                "the Grid at {origin} is full: no free slot fits the profile's capabilities"
            )),
            None => socket::no_capacity(format!("the Grid at {origin} has no node up that offers {browser}"))
                .hint("Call again later. If the Grid starts nodes on demand, the user can raise the profile's grid_wait_seconds."),
        }
    }

    /// If this fails, the session's node is gone, or will end it as idle.
    async fn delete(&self, id: &str) {
        if let Err(error) = self.ask(Method::DELETE, &["session", id], None, REQUEST_TIMEOUT).await
        {
            tracing::warn!(%error, "cannot delete a Grid session");
        }
    }
}

impl GridSession {
    pub(super) async fn connect(&self) -> Result<Transport> {
        let (endpoint, announced) = (&self.grid.endpoint, &self.lease.socket);
        let (url, headers) = match through_the_router(&endpoint.url, announced) {
            Some(url) => (url, endpoint.headers()),
            None => (announced.clone(), HeaderMap::new()),
        };
        socket::open(endpoint, &url, headers, REQUEST_TIMEOUT).await
    }

    /// A Grid that ends a session may leave its socket open.
    pub(super) async fn has_ended(&self) -> bool {
        let answer = self.grid.get(&["session", &self.lease.id, "timeouts"]).await;
        answer.is_ok_and(|(_, value)| value["error"] == "invalid session id")
    }

    pub(super) async fn delete(&self) {
        self.grid.delete(&self.lease.id).await;
    }

    pub fn keeps_downloads(&self) -> bool {
        self.lease.keeps_downloads
    }

    /// Copies a finished download from the node.
    pub async fn fetch(&self, name: &str, bytes: u64, to: &Path) -> Result<()> {
        if bytes > MAX_DOWNLOAD_BYTES {
            return Err(Error::new(
                Code::LimitExceeded,
                "a Grid's download may hold at most 256 MiB",
            ));
        }
        // The route that serves a plain file fails on a name with a space.
        let (path, body) = (["session", &self.lease.id, "se", "files"], json!({ "name": name }));
        let (status, mut value) =
            self.grid.ask(Method::POST, &path, Some(body), FETCH_TIMEOUT).await?;
        let Some(Value::String(archive)) = value.get_mut("contents").map(Value::take) else {
            return Err(self.grid.refusal(status, &value));
        };
        let to = to.to_owned();
        let save = move || {
            let archive = BASE64_STANDARD.decode(archive).unwrap_or_default();
            let unreadable = || Error::new(Code::UnexpectedReply, "the Grid sent a damaged file");
            let mut contents = only_entry(&archive).ok_or_else(unreadable)?.take(bytes + 1);
            let mut file = platform::private_file().open(&to).map_err(Error::io("create", &to))?;
            let copied =
                std::io::copy(&mut contents, &mut file).map_err(Error::io("write", &to))?;
            if copied == bytes { Ok(()) } else { Err(unreadable()) }
        };
        tokio::task::spawn_blocking(save).await.map_err(Error::internal)?
    }
}

/// A node announces an address inside its own network, but the router passes the same path on.
/// `None` for a hosted Grid that serves CDP from somewhere else, to which the headers must not go.
fn through_the_router(grid: &Url, announced: &Url) -> Option<Url> {
    let route = &announced.path()[announced.path().rfind("/session/")?..];
    let base = grid.path().trim_end_matches('/').trim_end_matches("/wd/hub");
    let mut url = grid.clone();
    url.set_path(&format!("{base}{route}"));
    url.set_scheme(&grid.scheme().replace("http", "ws")).ok()?;
    route.ends_with("/se/cdp").then_some(url)
}

/// The Grid wraps a file in a ZIP archive. Its one deflated entry follows the first header, and marks its own end.
fn only_entry(archive: &[u8]) -> Option<impl Read> {
    let header = archive.get(..30).filter(|header| header.starts_with(b"PK\x03\x04"))?;
    let number = |at: usize| usize::from(u16::from_le_bytes([header[at], header[at + 1]]));
    let (method, name, extra) = (number(8), number(26), number(28));
    archive.get(30 + name + extra..).filter(|_| method == 8).map(flate2::read::DeflateDecoder::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_grid_itself_is_sent_the_headers() {
        let routed = |grid: &str, announced: &str| {
            through_the_router(&grid.parse().unwrap(), &announced.parse().unwrap())
                .map(String::from)
        };
        let node = "ws://node.internal:4444/session/1/se/cdp";
        assert_eq!(
            routed("http://grid.example:4444", node).unwrap(),
            "ws://grid.example:4444/session/1/se/cdp"
        );
        assert_eq!(
            routed("https://grid.example/team/wd/hub/?key=k", node).unwrap(),
            "wss://grid.example/team/session/1/se/cdp?key=k"
        );
        assert_eq!(routed("https://grid.example", "wss://cdp.example/devtools/1"), None);
    }

    #[test]
    fn damaged_archives_never_panic() {
        let mut rng = fastrand::Rng::with_seed(9);
        for _ in 0..2000 {
            let mut archive = b"PK\x03\x04\0\0\0\0\x08\0".to_vec();
            archive.extend((0..rng.usize(..80)).map(|_| if rng.bool() { 0 } else { rng.u8(..) }));
            if let Some(mut entry) = only_entry(&archive) {
                assert!(archive.len() >= 30);
                let _ = entry.read_to_end(&mut Vec::new());
            }
        }
    }
}
