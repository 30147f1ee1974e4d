//! One document in a frame, and the engine script that answers for it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::refs::{Refs, Span};
use super::script::Evaluated;
use super::{Page, unseen};
use crate::cdp::{Cdp, mend_surrogates};
use crate::{Code, Error, Result};

/// An expression that creates the engine of `js/engine.js`.
const ENGINE: &str = concat!(include_str!("../../bundles/engine.js"), "()");

/// How long a frame other than the main one may keep a view waiting, and how long once it has done so.
const PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE_WHEN_STUCK: Duration = Duration::from_millis(150);

/// A navigation replaces the whole object, and its refs die with it.
pub struct Frame {
    pub id: String,
    pub parent: Option<String>,
    pub cdp: Cdp,
    page: Weak<Page>,
    retired: CancellationToken,
    engine: OnceCell<Engine>,
    leases: Mutex<Leases>,
    pub(super) known: Mutex<unseen::Known>,
    /// What `snapshot` last showed, for its `diff`: of the whole page, and of a part with that part's id.
    pub(super) last_snapshots: Mutex<[(u32, Option<Vec<super::Row>>); 2]>,
}

/// Context numbers start again in each process, so the engine is called by its object id, which cannot be mistaken.
pub(super) struct Engine {
    pub object_id: String,
    pub context_id: i64,
}

#[derive(Default)]
struct Leases {
    spans: Vec<Span>,
    from: Option<Arc<Refs>>,
}

impl Drop for Leases {
    fn drop(&mut self) {
        self.from.iter().for_each(|refs| refs.release(&self.spans));
    }
}

pub(super) fn gone() -> Error {
    Error::new(Code::StaleRef, "the page changed during the call")
}

impl Frame {
    pub(super) fn new(page: Weak<Page>, cdp: &Cdp, id: &str, parent: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            id: id.into(),
            parent,
            cdp: cdp.clone(),
            page,
            retired: CancellationToken::new(),
            engine: OnceCell::new(),
            leases: Mutex::default(),
            known: Mutex::default(),
            last_snapshots: Mutex::default(),
        })
    }

    pub fn page(&self) -> Result<Arc<Page>> {
        self.page.upgrade().ok_or_else(gone)
    }

    pub(super) fn retire(&self) {
        self.retired.cancel();
    }

    pub fn is_retired(&self) -> bool {
        self.retired.is_cancelled()
    }

    /// Runs `work` for as long as this document can answer.
    pub async fn guarded<T>(self: &Arc<Self>, work: impl Future<Output = Result<T>>) -> Result<T> {
        let page = self.page()?;
        let outcome = page
            .guarded(
                self.retired
                    .run_until_cancelled(work)
                    .map(|done| done.unwrap_or_else(|| Err(gone()))),
            )
            .await;
        outcome.map_err(|error| {
            let lost = [
                "context",
                "Could not find object",
                "navigated or closed",
                "No frame for given id",
            ];
            if error.code == Code::CdpError
                && lost.iter().any(|words| error.message.contains(words))
            {
                page.renew(self);
                return gone();
            }
            // A cross-site frame's session ends with the frame.
            if error.code == Code::TargetClosed && page.interruption().is_none() {
                gone()
            } else {
                error
            }
        })
    }

    /// Runs `work` unless the frame is stuck or goes away, so that it holds up nothing else.
    pub(super) async fn unless_stuck<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        if self.parent.is_none() {
            return work.await.map(Some);
        }
        // One that was only slow answers a small question at once, and gets its full time again.
        let was_stuck = self.known.lock().was_stuck;
        if was_stuck && tokio::time::timeout(PATIENCE_WHEN_STUCK, self.cdp.ping()).await.is_err() {
            return Ok(None);
        }
        let outcome = tokio::time::timeout(PATIENCE, work).await;
        self.known.lock().was_stuck = outcome.is_err();
        match outcome {
            Ok(Err(error)) if !matches!(error.code, Code::StaleRef | Code::CdpError) => Err(error),
            outcome => Ok(outcome.ok().and_then(Result::ok)),
        }
    }

    pub(super) fn has_engine(&self) -> bool {
        self.engine.initialized()
    }

    pub(super) async fn engine(self: &Arc<Self>) -> Result<&Engine> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct World {
            execution_context_id: i64,
        }
        let install = || async {
            // Frames that shared a world would share their nodes' prototypes, and `instanceof` would fail.
            let params =
                json!({ "frameId": self.id, "worldName": format!("tabwright-{}", self.id) });
            let world: World = self.cdp.call("Page.createIsolatedWorld", params).await?;
            let context_id = world.execution_context_id;
            let created: Evaluated = self
                .cdp
                .call("Runtime.evaluate", json!({ "expression": ENGINE, "contextId": context_id }))
                .await?;
            let object_id = created.or_internal()?.object_id.ok_or_else(gone)?;
            Ok(Engine { object_id, context_id })
        };
        self.guarded(Box::pin(self.engine.get_or_try_init(install))).await
    }

    /// Calls a function with the engine as `this`. `arguments` are CDP call arguments.
    pub(super) async fn call_engine(
        self: &Arc<Self>,
        function: &str,
        arguments: Vec<Value>,
    ) -> Result<crate::tab::console::RemoteObject> {
        let object_id = &self.engine().await?.object_id;
        let params = json!({ "objectId": object_id, "functionDeclaration": function, "arguments": arguments, "awaitPromise": true });
        self.guarded(self.cdp.call::<Evaluated>("Runtime.callFunctionOn", params))
            .await?
            .or_internal()
    }

    /// Calls a method of `js/engine.js` with an array of arguments.
    pub(crate) async fn ask<T: DeserializeOwned>(
        self: &Arc<Self>,
        method: &str,
        args: Value,
    ) -> Result<T> {
        self.ask_with_objects(method, args, &[]).await
    }

    pub(super) async fn ask_with_objects<T: DeserializeOwned>(
        self: &Arc<Self>,
        method: &str,
        args: Value,
        objects: &[String],
    ) -> Result<T> {
        #[derive(Deserialize)]
        struct Answer<'a> {
            #[serde(borrow)]
            value: Option<&'a serde_json::value::RawValue>,
            #[serde(default)]
            ids: u32,
            failure: Option<&'a str>,
        }
        let plain =
            std::iter::once(method.into()).chain(args.as_array().cloned().unwrap_or_default());
        let arguments = plain
            .map(|value: Value| json!({ "value": value }))
            .chain(objects.iter().map(|id| json!({ "objectId": id })));
        let reply =
            Box::pin(self.call_engine(
                "function (...args) { return this.call(...args) }",
                arguments.collect(),
            ))
            .await?;
        let Some(Value::String(json)) = reply.value else { return Err(gone()) };
        let mut json = json.into_bytes();
        mend_surrogates(&mut json);
        let answer: Answer = serde_json::from_slice(&json).map_err(Error::internal)?;
        match answer.failure {
            Some("syntax") => {
                return Err(Error::invalid("the selector is not valid")
                    .hint("Use a ref, CSS, text=… or xpath=…."));
            }
            Some(_) => {
                return Err(Error::new(Code::StaleRef, "the element was removed from the page"));
            }
            None => self.lease_up_to(answer.ids)?,
        }
        serde_json::from_str(answer.value.map_or("null", |raw| raw.get()))
            .map_err(|cause| Error::internal(format!("{method}: {cause}")))
    }

    /// A handle on an element, for CDP commands that take one.
    pub(super) async fn object_of(self: &Arc<Self>, id: u32) -> Result<String> {
        let found = self.call_engine(
            "function (id) { try { return this.element(id) } catch { return null } }",
            vec![json!({ "value": id })],
        );
        found.await?.object_id.ok_or_else(gone)
    }

    fn lease_up_to(self: &Arc<Self>, ids: u32) -> Result<()> {
        let mut leases = self.leases.lock();
        let next = leases.spans.last().map_or(1, |span| span.first_id + span.count);
        if ids >= next {
            let refs = self.page()?.refs.clone();
            leases.spans.push(refs.lease(self, next, ids + 1 - next)?);
            leases.from = Some(refs);
        }
        Ok(())
    }

    /// The number of the ref for one of this document's ids.
    pub(super) fn reference(&self, id: u32) -> Option<u64> {
        let spans = &self.leases.lock().spans;
        let span = spans[..spans.partition_point(|span| span.first_id <= id)].last()?;
        Some(span.first_ref + u64::from(id - span.first_id))
    }
}
