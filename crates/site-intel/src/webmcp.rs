//! The tools that a page offers through WebMCP, by Chrome's domain of that name.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::Tab;
use tabwright_core::base::LogFailure;
use tabwright_core::cdp::Cdp;
use tabwright_core::cdp::web_mcp::{CancelInvocation, Enable, Event, InvokeTool};
use tokio::sync::broadcast;
use tokio::time::Instant;

use crate::{Cause, Failure, Operation};

const LIST_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_TOOLS: usize = 100;

pub struct PageTool {
    pub tab: Arc<Tab>,
    pub operation: Operation,
    /// Newer Chromes give one, so that a tool which the page has since replaced is not called.
    id: Option<Value>,
}

/// The id of an attachment, and its events.
type Subscription = (String, broadcast::Sender<Arc<Event>>);

/// A listener cannot be removed, so each attachment gets one, whose events go to whoever is waiting.
#[derive(Default)]
pub struct WebMcp {
    events: Mutex<HashMap<String, Subscription>>,
}

impl WebMcp {
    pub fn forget(&self, tab: &Tab) {
        self.events.lock().remove(&tab.id);
    }

    fn subscribe(&self, tab: &Tab, cdp: &Cdp) -> broadcast::Receiver<Arc<Event>> {
        let mut events = self.events.lock();
        if let Some((_, sender)) =
            events.get(&tab.id).filter(|(session, _)| session == cdp.session_id())
        {
            return sender.subscribe();
        }
        let (sender, receiver) = broadcast::channel(64);
        events.insert(tab.id.clone(), (cdp.session_id().into(), sender.clone()));
        cdp.listen(move |event| {
            // There may be nobody waiting.
            let _ = event.decode().map(|event| sender.send(Arc::new(event)));
        });
        receiver
    }

    /// The top frame's tools. A Chrome without the domain has none.
    pub async fn list(&self, tab: &Arc<Tab>) -> Vec<PageTool> {
        let Some(page) = tab.attached() else { return Vec::new() };
        let mut events = self.subscribe(tab, &page.cdp);
        // Each `enable` announces all the tools again, before it is answered.
        page.cdp.send_within(Enable {}, LIST_TIMEOUT).await.or_log("list a page's own tools");
        let mut tools: Vec<PageTool> = Vec::new();
        while let Ok(event) = events.try_recv() {
            let Event::ToolsAdded { tools: added } = &*event else { continue };
            for tool in added.iter().filter(|tool| tool.frame_id == tab.target_id()) {
                let operation = Operation {
                    name: tool.name.clone(),
                    description: tool.description.clone(),
                    writes: !tool.annotations.read_only,
                    params: tool.input_schema.clone().unwrap_or_else(|| json!({})),
                };
                tools.retain(|other| other.operation.name != operation.name);
                tools.push(PageTool { tab: tab.clone(), operation, id: tool.tool_id.clone() });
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
        let (tool_id, tool_name) = (tool.id.clone(), tool.id.is_none().then(|| name.clone()));
        let invocation_id = cdp
            .send(InvokeTool { frame_id: tool.tab.target_id(), input, tool_id, tool_name })
            .await?
            .invocation_id;
        let response = async {
            loop {
                match events.recv().await.as_deref() {
                    Ok(Event::ToolResponded {
                        invocation_id: id,
                        status,
                        output,
                        error_text,
                        exception,
                    }) if *id == invocation_id => {
                        if status == "Completed" && output["isError"] != true {
                            return Some(Ok(output.clone()));
                        }
                        let said = [
                            exception.description.as_deref(),
                            output["content"][0]["text"].as_str(),
                            error_text.as_deref(),
                            Some(status),
                        ];
                        return Some(Err(said
                            .into_iter()
                            .flatten()
                            .find_map(|text| text.lines().next())
                            .unwrap_or_default()
                            .to_owned()));
                    }
                    Err(broadcast::error::RecvError::Closed) => return None,
                    _ => {}
                }
            }
        };
        let Ok(Some(response)) = tokio::time::timeout_at(deadline, response).await else {
            cdp.post(CancelInvocation { invocation_id });
            return Err(Failure::new(
                Cause::Timeout,
                format!("the page's tool {name} did not answer"),
            ));
        };
        response.map_err(|said| {
            Failure::new(Cause::SiteError, format!("the page's tool {name} failed: {said}"))
        })
    }
}
