//! The way from a running call back to the MCP client: progress, and questions for its user.

use async_trait::async_trait;
use rmcp::RoleServer;
use rmcp::model::{ElicitRequestParams, ElicitationAction, ElicitationSchema};
use rmcp::service::RequestContext;
use tabwright_core::Peer;
use tokio::sync::{mpsc, oneshot};

/// What a call sends to whichever request is waiting for it.
pub enum Message {
    Progress { done: f64, total: Option<f64>, text: String },
    Question { form: ElicitRequestParams, answer: oneshot::Sender<bool> },
}

enum Asking {
    Impossible,
    /// Before MCP 2026-07-28, a server sends a request of its own.
    ByRequest(rmcp::Peer<RoleServer>),
    /// From then on, the question is the reply to the client's request.
    ByReply,
}

pub struct McpPeer {
    asking: Asking,
    messages: mpsc::UnboundedSender<Message>,
}

impl McpPeer {
    pub fn new(context: &RequestContext<RoleServer>) -> (Self, mpsc::UnboundedReceiver<Message>) {
        let asking = match context.client_capabilities().and_then(|client| client.elicitation) {
            None => Asking::Impossible,
            Some(_) if super::is_stateless(context) => Asking::ByReply,
            Some(_) => Asking::ByRequest(context.peer.clone()),
        };
        let (messages, received) = mpsc::unbounded_channel();
        (Self { asking, messages }, received)
    }
}

#[async_trait]
impl Peer for McpPeer {
    fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        let _ = self.messages.send(Message::Progress { done, total, text: message.into() });
    }

    async fn confirm(&self, question: &str) -> Option<bool> {
        let form = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: question.into(),
            requested_schema: ElicitationSchema::new(Default::default()),
        };
        match &self.asking {
            Asking::Impossible => None,
            Asking::ByRequest(client) => Some(
                client.create_elicitation(form).await.ok()?.action == ElicitationAction::Accept,
            ),
            Asking::ByReply => {
                let (answer, answered) = oneshot::channel();
                self.messages.send(Message::Question { form, answer }).ok()?;
                answered.await.ok()
            }
        }
    }
}
