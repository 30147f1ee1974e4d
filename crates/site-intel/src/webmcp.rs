//! The tools that a page offers through WebMCP, by Chrome's domain of that name.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::Tab;
use tabwright_core::cdp::Cdp;
use tokio::sync::broadcast;
use tokio::time::Instant;

use crate::{Cause, Failure, Operation};

const LIST_PATIENCE: Duration = Duration::from_secs(2);
const MAX_TOOLS: usize = 100;

pub struct PageTool {
    pub tab: Arc<Tab>,
    pub operation: Operation,
    /// Newer Chromes give one, so that a tool which the page has since replaced is not called.
    id: Option<Value>,
}

/// A listener cannot be removed, so each attachment gets one, whose events go to whoever is waiting.
#[derive(Default)]
pub struct WebMcp {
    events: Mutex<HashMap<String, (String, broadcast::Sender<Value>)>>,
}

impl WebMcp {
    pub fn forget(&self, tab: &Tab) {
        self.events.lock().remove(&tab.id);
    }

    fn subscribe(&self, tab: &Tab, cdp: &Cdp) -> broadcast::Receiver<Value> {
        let mut events = self.events.lock();
        if let Some((_, sender)) =
            events.get(&tab.id).filter(|(session, _)| session == cdp.session_id())
        {
            return sender.subscribe();
        }
        let (sender, receiver) = broadcast::channel(64);
        events.insert(tab.id.clone(), (cdp.session_id().into(), sender.clone()));
        cdp.listen(move |event| {
            if ["WebMCP.toolsAdded", "WebMCP.toolResponded"].contains(&event.method) {
                let _ = sender.send(event.parse().unwrap_or_default());
            }
        });
        receiver
    }

    /// The top frame's tools. A Chrome without the domain has none.
    pub async fn list(&self, tab: &Arc<Tab>) -> Vec<PageTool> {
        let Some(page) = tab.attached() else { return Vec::new() };
        let mut events = self.subscribe(tab, &page.cdp);
        // Each `enable` announces all the tools again, before it is answered.
        let _ = page.cdp.call_within::<Value>("WebMCP.enable", json!({}), LIST_PATIENCE).await;
        let mut tools: Vec<PageTool> = Vec::new();
        while let Ok(event) = events.try_recv() {
            for tool in event["tools"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|tool| tool["frameId"] == tab.target_id())
            {
                let text = |field: &str| tool[field].as_str().unwrap_or_default().to_owned();
                let operation = Operation {
                    name: text("name"),
                    description: text("description"),
                    writes: tool["annotations"]["readOnly"] != true,
                    params: tool.get("inputSchema").cloned().unwrap_or_else(|| json!({})),
                };
                tools.retain(|other| other.operation.name != operation.name);
                tools.push(PageTool {
                    tab: tab.clone(),
                    operation,
                    id: tool.get("toolId").cloned(),
                });
                tools.truncate(MAX_TOOLS);
            }
        }
        tools
    }

    pub async fn call(
        &self,
        tool: &PageTool,
        input: Value,
        deadline: Instant,
    ) -> Result<Value, Failure> {
        let name = &tool.operation.name;
        let _turn = tool.tab.turn().await;
        let cdp = tool.tab.page().await?.cdp.clone();
        let mut events = self.subscribe(&tool.tab, &cdp);
        let mut params = json!({"frameId": tool.tab.target_id(), "input": input});
        match &tool.id {
            Some(id) => params["toolId"] = id.clone(),
            None => params["toolName"] = name.as_str().into(),
        }
        let invocation: Value = cdp.call("WebMCP.invokeTool", params).await?;
        let response = async {
            loop {
                match events.recv().await {
                    Ok(event) if event["invocationId"] == invocation["invocationId"] => {
                        return Some(event);
                    }
                    Err(broadcast::error::RecvError::Closed) => return None,
                    _ => {}
                }
            }
        };
        let Ok(Some(mut response)) = tokio::time::timeout_at(deadline, response).await else {
            cdp.fire("WebMCP.cancelInvocation", invocation);
            return Err(Failure::new(
                Cause::Timeout,
                format!("the page's tool {name} did not answer"),
            ));
        };
        if response["status"] == "Completed" && response["output"]["isError"] != true {
            return Ok(response["output"].take());
        }
        let said = [
            &response["exception"]["description"],
            &response["output"]["content"][0]["text"],
            &response["errorText"],
            &response["status"],
        ];
        let said = said
            .into_iter()
            .filter_map(Value::as_str)
            .find_map(|text| text.lines().next())
            .unwrap_or_default();
        Err(Failure::new(Cause::SiteError, format!("the page's tool {name} failed: {said}")))
    }
}
