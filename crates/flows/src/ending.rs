//! Ends what a run has begun.

use std::sync::Arc;

use serde_json::json;
use tabwright_core::pipeline::{NoPeer, Output};
use tabwright_core::{Call, Session};

/// Not as a part of the run's call, which may have been cancelled.
pub async fn call_to_end(call: &Call, tool: &str, session: &Session) -> Output {
    let (which, caller) = (json!({ "session_id": session.id }), Arc::new(call.caller().clone()));
    call.service().call(tool, which, caller, Arc::new(NoPeer), Default::default()).await
}
