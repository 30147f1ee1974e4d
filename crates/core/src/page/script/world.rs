//! An isolated world: it shares a document with the page, but none of its scripts' objects.

use std::time::Duration;

use serde_json::Value;

use crate::base::{Cutoff, Result};
use crate::cdp::runtime::{CallArgument, Evaluated};
use crate::cdp::{self, Cdp};
use crate::page::{Actor, Page};

/// Its methods send at once. They never end while a dialog is open, so wrap them in [`Page::guarded`].
#[derive(Clone)]
pub struct World {
    cdp: Cdp,
    context_id: i64,
}

impl Page {
    /// The main frame's world of that name, which lasts as long as its document.
    /// Chrome keeps the content security policy that a name was first given.
    pub async fn isolated_world(
        &self,
        name: &str,
        security_policy: Option<String>,
    ) -> Result<World> {
        let main = self.main_frame()?;
        self.guarded(World::create(&self.cdp, &main.id, name, security_policy)).await
    }
}

impl World {
    pub(crate) async fn create(
        cdp: &Cdp,
        frame_id: &str,
        name: &str,
        content_security_policy: Option<String>,
    ) -> Result<Self> {
        let create = cdp::page::CreateIsolatedWorld {
            frame_id: frame_id.into(),
            world_name: name.into(),
            content_security_policy,
        };
        Ok(Self { context_id: cdp.send(create).await?.execution_context_id, cdp: cdp.clone() })
    }

    /// Calls a function with JSON arguments, and awaits its result as JSON.
    pub fn call(
        &self,
        function: &str,
        arguments: Vec<Value>,
        timeout: Duration,
    ) -> impl Future<Output = Result<Evaluated>> + use<> {
        let call = cdp::runtime::CallFunctionOn {
            function_declaration: function.into(),
            execution_context_id: Some(self.context_id),
            arguments: arguments.into_iter().map(CallArgument::Value).collect(),
            await_promise: true,
            return_by_value: true,
            ..Default::default()
        };
        self.cdp.send_within(call, timeout)
    }

    /// Runs a whole script. An object that it gives stays in the page.
    pub fn evaluate(&self, script: &str) -> impl Future<Output = Result<Evaluated>> + use<> {
        self.cdp.send(self.evaluation(script))
    }

    pub(super) fn evaluation(&self, script: &str) -> cdp::runtime::Evaluate {
        cdp::runtime::Evaluate {
            expression: script.into(),
            context_id: Some(self.context_id),
            ..Default::default()
        }
    }

    /// A handle in this world on a node that Chrome has named.
    pub(crate) fn resolve_node(
        &self,
        backend_node_id: i64,
        object_group: Option<String>,
    ) -> impl Future<Output = Result<cdp::dom::ResolvedNode>> + use<> {
        self.cdp.send(cdp::dom::ResolveNode {
            backend_node_id,
            execution_context_id: Some(self.context_id),
            object_group,
        })
    }
}

impl Actor<'_> {
    /// Chrome stores a cookie a moment after a script has set it. Reading cookies waits for that.
    pub async fn await_cookie_writes(self) {
        let read = async {
            self.page
                .guarded(
                    self.page
                        .isolated_world("tabwright", None)
                        .await?
                        .evaluate("void document.cookie"),
                )
                .await
        };
        let timeout =
            super::super::RESPONSE_TIMEOUT.min(self.progress.time_left_to(Cutoff::Answering));
        // A page that is busy or leaving holds up no reply.
        let _ = tokio::time::timeout(timeout, self.afterwards(read)).await;
    }
}
