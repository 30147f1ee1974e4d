//! rmcp's client, talking to the real binary over stdio.
// MCP deprecates roots, which clients still use.
#![allow(deprecated)]

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientConfig, ClientRequest, ElicitRequestParams,
    ElicitResult, ListRootsResult, ProgressNotificationParam, ProtocolVersion,
};
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions, RequestContext,
    RequestHandle, RunningService,
};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::{Value, json};

use crate::{RUNTIME, Rig};

pub struct Mcp {
    client: Option<RunningService<RoleClient, Listener>>,
    server: tokio::process::Child,
    heard: Arc<Mutex<Vec<Value>>>,
    is_stateless: bool,
    pub rig: Rig,
}

/// What a client speaks and offers.
#[derive(Clone)]
pub struct Manner {
    pub protocol: ProtocolVersion,
    /// What the person says when asked. `None` is a client that cannot ask.
    pub approves: Option<bool>,
    /// `None` is a client without roots.
    pub roots: Option<Arc<Mutex<Vec<PathBuf>>>>,
}

struct Listener {
    manner: Manner,
    heard: Arc<Mutex<Vec<Value>>>,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let mut config = ClientConfig::default();
        config.protocol_version = self.manner.protocol.clone();
        config.capabilities.elicitation = self.manner.approves.map(|_| Default::default());
        config.capabilities.roots = self.manner.roots.as_ref().map(|_| Default::default());
        config
    }

    async fn list_roots(
        &self,
        _: RequestContext<RoleClient>,
    ) -> Result<ListRootsResult, ErrorData> {
        let folders = self.manner.roots.as_ref().unwrap().lock().clone();
        let root =
            |folder| json!({ "uri": reqwest::Url::from_file_path(folder).unwrap().as_str() });
        Ok(serde_json::from_value(json!({ "roots": folders.iter().map(root).collect::<Value>() }))
            .unwrap())
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        self.heard.lock().push(json!(request));
        let answer = if self.manner.approves == Some(true) {
            json!({ "action": "accept", "content": {} })
        } else {
            json!({ "action": "decline" })
        };
        Ok(serde_json::from_value(answer).unwrap())
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        self.heard.lock().push(json!(report));
    }
}

#[derive(Debug)]
pub struct Answer {
    pub is_error: bool,
    /// The text blocks before the metadata.
    pub blocks: Vec<String>,
    pub images: Vec<Vec<u8>>,
    pub meta: Value,
}

impl Answer {
    pub fn text(&self) -> &str {
        self.blocks.first().map_or("", String::as_str)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }

    /// Everything that a model would read.
    pub fn whole(&self) -> String {
        format!("{}\n{}", self.blocks.join("\n"), self.meta)
    }

    /// The error's code, or nothing for a success.
    pub fn code(&self) -> String {
        if self.is_error { self.json()["code"].as_str().unwrap().into() } else { String::new() }
    }
}

/// A call that has been sent.
pub struct Pending(RequestHandle<RoleClient>);

impl Pending {
    #[track_caller]
    pub fn wait(self) -> Answer {
        let result = RUNTIME.block_on(async {
            tokio::time::timeout(Duration::from_secs(150), self.0.await_response()).await
        });
        Answer::from(json!(result.expect("the call hung").expect("the server gave no result")))
    }

    pub fn cancel(self) {
        RUNTIME.block_on(self.0.cancel(None)).unwrap();
    }
}

impl From<Value> for Answer {
    fn from(result: Value) -> Self {
        let content = result["content"].as_array().unwrap();
        let mut blocks: Vec<String> =
            content.iter().filter_map(|block| block["text"].as_str()).map(String::from).collect();
        let images = content
            .iter()
            .filter_map(|block| block["data"].as_str())
            .map(|data| BASE64_STANDARD.decode(data).unwrap())
            .collect();
        // A dialect's reply may have none.
        let meta = blocks.pop_if(|last| last.starts_with("{\"_"));
        let meta = meta.map_or(Value::Null, |meta| serde_json::from_str(&meta).unwrap());
        Answer { is_error: result["isError"] == true, blocks, images, meta }
    }
}

impl Mcp {
    /// `flags` follow `tabwright mcp`. With `approves`, the client can put questions to its user.
    pub fn start(rig: &Rig, flags: &[&str], approves: Option<bool>) -> Self {
        let mut command = rig.command();
        command.arg("mcp").args(flags);
        Self::start_by(
            rig,
            command,
            Manner { protocol: ProtocolVersion::V_2025_06_18, approves, roots: None },
        )
    }

    pub fn start_by(rig: &Rig, command: std::process::Command, manner: Manner) -> Self {
        let heard = Arc::new(Mutex::default());
        let is_stateless = manner.protocol >= ProtocolVersion::V_2026_07_28;
        let lifecycle = match is_stateless {
            true => {
                ClientLifecycleMode::Discover { preferred_versions: vec![manner.protocol.clone()] }
            }
            false => ClientLifecycleMode::Initialize,
        };
        let (client, server) = RUNTIME.block_on(async {
            let mut command = tokio::process::Command::from(command);
            let mut server = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .kill_on_drop(true)
                .spawn()
                .unwrap();
            let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
            (
                Listener { manner, heard: heard.clone() }
                    .serve_with_lifecycle(pipes, lifecycle)
                    .await
                    .unwrap(),
                server,
            )
        });
        Self { client: Some(client), server, heard, is_stateless, rig: rig.clone() }
    }

    pub fn pid(&self) -> u32 {
        self.server.id().unwrap()
    }

    /// The progress reports and questions that the server has sent.
    pub fn heard(&self) -> Vec<Value> {
        self.heard.lock().clone()
    }

    pub fn tools(&self) -> Vec<Value> {
        RUNTIME
            .block_on(self.client.as_ref().unwrap().list_all_tools())
            .unwrap()
            .iter()
            .map(|tool| json!(tool))
            .collect()
    }

    pub fn send(&self, tool: &str, args: Value) -> Pending {
        let params = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(args.as_object().unwrap().clone());
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        Pending(
            RUNTIME
                .block_on(
                    self.client
                        .as_ref()
                        .unwrap()
                        .send_cancellable_request(request, PeerRequestOptions::no_options()),
                )
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn call(&self, tool: &str, args: Value) -> Answer {
        if !self.is_stateless {
            return self.send(tool, args).wait();
        }
        // This way of calling answers the server's questions, and repeats the request.
        let params = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(args.as_object().unwrap().clone());
        Answer::from(json!(
            RUNTIME.block_on(self.client.as_ref().unwrap().call_tool(params)).unwrap()
        ))
    }

    pub fn announce_new_roots(&self) {
        RUNTIME.block_on(self.client.as_ref().unwrap().notify_roots_list_changed()).unwrap();
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, tool: &str, args: Value) -> String {
        let answer = self.call(tool, args.clone());
        assert!(!answer.is_error, "{tool} {args} failed: {}", answer.whole());
        answer.text().into()
    }

    /// The JSON of a call that must succeed.
    #[track_caller]
    pub fn json(&self, tool: &str, args: Value) -> Value {
        serde_json::from_str(&self.ok(tool, args)).unwrap()
    }

    /// The message and hint of a call that must fail with this code.
    #[track_caller]
    pub fn refused(&self, tool: &str, args: Value, code: &str) -> String {
        let answer = self.call(tool, args.clone());
        assert_eq!(answer.code(), code, "{tool} {args} gave: {}", answer.whole());
        let error = answer.json();
        format!("{} {}", error["message"].as_str().unwrap(), error["hint"].as_str().unwrap())
    }

    #[track_caller]
    pub fn go(&self, url: &str) -> String {
        self.ok("navigate", json!({ "url": url }))
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.json("evaluate", json!({ "expression": expression }))
    }

    /// The session's tabs, without a person's.
    #[track_caller]
    pub fn own_tabs(&self) -> Vec<Value> {
        let all = self.json("list_tabs", json!({}));
        all.as_array().unwrap().iter().filter(|tab| tab["users_own"] != true).cloned().collect()
    }

    #[track_caller]
    pub fn snapshot(&self) -> String {
        self.ok("snapshot", json!({ "max_chars": 0 }))
    }

    /// The ref on the first line of a fresh snapshot that has this text and a ref.
    #[track_caller]
    pub fn find(&self, line: &str) -> String {
        ref_in(&self.snapshot(), line)
    }

    #[track_caller]
    pub fn click(&self, selector: &str) -> String {
        self.ok("click", json!({ "selector": selector }))
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, value: &str) -> String {
        self.ok("fill", json!({ "selector": selector, "value": value }))
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.rig.check_backend();
        RUNTIME.block_on(async {
            let _ = self.client.take().unwrap().cancel().await;
            let _ = tokio::time::timeout(Duration::from_secs(20), self.server.wait()).await;
        });
    }
}

/// The ref on the first line that has this text and a ref.
#[track_caller]
pub fn ref_in(view: &str, line: &str) -> String {
    let found = view
        .lines()
        .filter(|each| each.contains(line))
        .find_map(|each| each.split("ref=").nth(1)?.split([']', ',']).next());
    found.unwrap_or_else(|| panic!("no ref for {line:?} in:\n{view}")).into()
}
