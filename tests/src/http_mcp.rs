//! `tabwright mcp --http`, and a client of it that shows what is on the wire.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use reqwest::Method;
use serde_json::{Value, json};

use crate::{RUNTIME, Rig, eventually};

pub struct HttpServer {
    /// With no slash at the end.
    pub origin: String,
    pub token: String,
    process: Child,
}

/// Its headers go with every request.
#[derive(Clone)]
pub struct HttpClient {
    url: String,
    headers: Vec<(String, String)>,
}

impl HttpServer {
    /// On a free port, with the token that it makes for itself.
    pub fn start(rig: &Rig, flags: &[&str]) -> Self {
        let mut process = rig
            .command()
            .args(["mcp", "--http", "0"])
            .args(flags)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let greeting =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let origin = greeting.rsplit(' ').next().unwrap().trim_end_matches("/mcp").into();
        let token = std::fs::read_to_string(rig.home().join("http-token")).unwrap().trim().into();
        Self { origin, token, process }
    }

    /// A client with the token, which has said nothing yet.
    pub fn client(&self) -> HttpClient {
        HttpClient { url: format!("{}/mcp", self.origin), headers: Vec::new() }
            .with("authorization", &format!("Bearer {}", self.token))
            .with("accept", "application/json, text/event-stream")
    }

    /// A client in an MCP session.
    pub fn in_session(&self) -> HttpClient {
        let reply = self.client().send(Method::POST, Some(HttpClient::initialize()));
        let client = self
            .client()
            .with("mcp-session-id", reply.headers()["mcp-session-id"].to_str().unwrap());
        assert_eq!(
            client.post(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).0,
            202
        );
        client
    }

    pub fn stateless(&self) -> HttpClient {
        self.client().with("mcp-protocol-version", STATELESS)
    }

    pub fn health(&self) -> Option<u16> {
        let reply = RUNTIME
            .block_on(async { crate::http().get(format!("{}/health", self.origin)).send().await });
        Some(reply.ok()?.status().as_u16())
    }

    pub fn ask_to_quit(&self) {
        crate::process::terminate(self.process.id());
    }

    pub fn ends_well(mut self) {
        eventually("the server ends", || self.process.try_wait().unwrap().is_some());
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        if matches!(self.process.try_wait(), Ok(None)) {
            self.ask_to_quit();
            let _ = self.process.wait();
        }
    }
}

const STATELESS: &str = "2026-07-28";

impl HttpClient {
    pub fn initialize() -> Value {
        let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "tests", "version": "1" } });
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params })
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.without(name);
        client.headers.push((name.into(), value.into()));
        client
    }

    pub fn without(&self, name: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(other, _)| other != name);
        client
    }

    /// Returns once the headers have come.
    pub fn send(&self, method: Method, body: Option<Value>) -> reqwest::Response {
        let request =
            crate::http().request(method, &self.url).timeout(std::time::Duration::from_secs(150));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let request = body.iter().fold(request, |request, body| request.json(body));
        RUNTIME.block_on(async { request.send().await }).unwrap()
    }

    pub fn post(&self, body: Value) -> (u16, String) {
        let reply = self.send(Method::POST, Some(body));
        (reply.status().as_u16(), RUNTIME.block_on(reply.text()).unwrap())
    }

    /// The first block of the result, or of the error.
    #[track_caller]
    pub fn call(&self, tool: &str, args: Value) -> Result<String, String> {
        let mut params = json!({ "name": tool, "arguments": args });
        if self.headers.iter().any(|(_, value)| value == STATELESS) {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        let request =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
        let (status, events) =
            self.with("mcp-method", "tools/call").with("mcp-name", tool).post(request);
        let last = events
            .lines()
            .rev()
            .find_map(|line| serde_json::from_str::<Value>(line.trim_start_matches("data:")).ok());
        let result = &last.unwrap_or_default()["result"];
        let text = result["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("{status}: {events}"))
            .into();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}
