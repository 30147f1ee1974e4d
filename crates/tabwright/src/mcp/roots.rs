//! The folders that a client on stdio says it works in. Over HTTP they would name another machine's.
// MCP deprecates roots, but VS Code has no other way to name its workspace.
#![allow(deprecated)]

use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{
    InputRequest, InputRequiredResult, InputResponses, ListRootsRequest, ListRootsResult,
};
use rmcp::{Peer, RoleServer};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::Host;

const ROOTS_KEY: &str = "roots";
/// Some clients offer roots and never answer, so calls wait no longer than this after the question.
const ANSWER_WAIT: Duration = Duration::from_secs(2);

/// Cancelled when calls need no longer wait for the client's answer.
#[derive(Default)]
pub struct Roots(Mutex<Option<CancellationToken>>);

fn folders(listed: ListRootsResult) -> Vec<PathBuf> {
    listed
        .roots
        .iter()
        .filter_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok())
        .collect()
}

impl Roots {
    /// For protocols before 2026-07-28, in which a server may ask.
    pub async fn ask(&self, client: &Peer<RoleServer>, host: &Host) {
        if client.peer_info().is_none_or(|info| info.capabilities.roots.is_none()) {
            return;
        }
        let settled = self.0.lock().insert(CancellationToken::new()).clone();
        let learn = async {
            if let Ok(listed) = client.list_roots().await {
                host.set_roots(folders(listed)).await;
            }
            settled.cancel();
        };
        let give_up = async {
            settled.run_until_cancelled(tokio::time::sleep(ANSWER_WAIT)).await;
            settled.cancel();
        };
        tokio::join!(learn, give_up);
    }

    pub async fn settled(&self) {
        let latest = self.0.lock().clone();
        if let Some(settled) = latest {
            settled.cancelled().await;
        }
    }
}

/// From 2026-07-28 on, the server asks in a reply, and the client repeats its request with the answer.
pub fn question() -> InputRequiredResult {
    let question = InputRequest::ListRoots(ListRootsRequest::default());
    InputRequiredResult::from_input_requests([(ROOTS_KEY.into(), question)].into())
}

pub fn answered_in(responses: &InputResponses) -> Vec<PathBuf> {
    let listed =
        responses.get(ROOTS_KEY).and_then(|given| ListRootsResult::deserialize(given).ok());
    listed.map(folders).unwrap_or_default()
}
