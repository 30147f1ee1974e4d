//! Calls that may outlast a client's patience. Such a call goes on as a job, which a later call waits for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture, Shared};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::run::Request;
use super::{Args, Block, NoPeer, Output, Peer, Service, Tool};
use crate::base::{Code, Error};

/// Most clients give up on a call after 60 s.
const DEFAULT_WAIT: Duration = Duration::from_secs(50);
/// How long a result is kept for a caller that has not come for it.
const RESULT_LIFETIME: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Jobs(Mutex<HashMap<String, Job>>);

#[derive(Clone)]
struct Job {
    tool: &'static str,
    output: Shared<BoxFuture<'static, Output>>,
    cancel: CancellationToken,
    waiter: Arc<Waiter>,
}

/// Passes a job's progress to whoever is waiting for it now.
struct Waiter {
    peer: Mutex<Arc<dyn Peer>>,
    described: Mutex<(Args, String)>,
}

#[async_trait]
impl Peer for Waiter {
    fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        self.peer.lock().progress(done, total, message);
    }

    async fn confirm(&self, question: &str) -> Option<bool> {
        let peer = self.peer.lock().clone();
        peer.confirm(question).await
    }

    fn describe_pending(&self, fields: Args, note: String) {
        *self.described.lock() = (fields, note);
    }
}

pub(super) async fn run(service: Arc<Service>, tool: Arc<Tool>, request: Request) -> Output {
    // A call with bad arguments runs too, so that it is refused and audited like any other.
    let args = tool.check(request.args.clone()).unwrap_or_default();
    // A person at a shell, and a tool that called this one, wait to the end.
    let usual = (!request.caller.is_user && request.parent.is_none() && !tool.waits_to_the_end)
        .then_some(DEFAULT_WAIT);
    let wait = args.get("wait_ms").and_then(Value::as_u64).map(Duration::from_millis).or(usual);
    let (peer, cancel) = (request.peer.clone(), request.cancel.clone());
    let id = match args.get("job").and_then(Value::as_str).filter(|id| !id.is_empty()) {
        Some(id) => id.to_owned(),
        None => start(&service, tool.name, request),
    };
    let found = service.jobs.0.lock().get(&id).filter(|job| job.tool == tool.name).cloned();
    let Some(job) = found else {
        let unknown = Error::new(
            Code::NotFound,
            "there is no such job, or its result was already returned or has expired",
        )
        .hint("A call without `job` starts the work anew. Check first whether it was done.");
        return Output::failed(tool.name, unknown);
    };
    *job.waiter.peer.lock() = peer;
    let output = tokio::select! {
        biased;
        output = job.output.clone() => Some(output),
        () = cancel.cancelled() => {
            job.cancel.cancel();
            Some(job.output.clone().await)
        }
        Some(()) = OptionFuture::from(wait.map(tokio::time::sleep)) => None,
    };
    *job.waiter.peer.lock() = Arc::new(NoPeer);
    output
        .inspect(|_| drop(service.jobs.0.lock().remove(&id)))
        .unwrap_or_else(|| pending(tool.name, &id, &job.waiter))
}

fn start(service: &Arc<Service>, tool: &'static str, request: Request) -> String {
    let id = format!("job_{:016x}", fastrand::u64(..));
    let waiter = Waiter { peer: Mutex::new(request.peer.clone()), described: Mutex::default() };
    let (cancel, waiter) = (CancellationToken::new(), Arc::new(waiter));
    let request = Request { cancel: cancel.clone(), peer: waiter.clone(), ..request };
    let output = service.run_to_end(tool, request).shared();
    service.jobs.0.lock().insert(id.clone(), Job { tool, output: output.clone(), cancel, waiter });
    let (service, own_id) = (Arc::downgrade(service), id.clone());
    tokio::spawn(async move {
        drop(output.await);
        tokio::time::sleep(RESULT_LIFETIME).await;
        service.upgrade().inspect(|service| drop(service.jobs.0.lock().remove(&own_id)));
    });
    id
}

fn pending(tool: &str, id: &str, waiter: &Waiter) -> Output {
    let (mut output, (fields, note)) = (Output::default(), waiter.described.lock().clone());
    output.add_meta("_tool", tool.into());
    if !fields.is_empty() {
        output.add_meta("_untrusted", true.into());
    }
    let mut reply = json!({ "status": "pending", "job": id });
    fields.into_iter().for_each(|(name, value)| reply[name] = value);
    output.blocks.push(Block::Json(reply.to_string()));
    let note = format!("It goes on. Call {tool} with only `job` to wait for it. {note}");
    output.add_meta("_note", note.trim_end().into());
    output
}
