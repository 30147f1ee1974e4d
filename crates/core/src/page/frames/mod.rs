//! One document in a frame, and the engine script that answers for it.

pub(crate) mod discovery;
mod events;

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::locate::element::Described;
use super::locate::refs::Span;
use super::{ElementDescription, Page, Row, Target, World};
use crate::base::{Code, Error, Result};
use crate::cdp::runtime::{CallArgument, RemoteObject};
use crate::cdp::{self, Cdp, Complaint, mend_surrogates};

static CREATE_ENGINE: &str = include_str!("../../../bundles/engine.js");

/// How long a frame other than the main one may keep a view waiting, and how long once it has done so.
const INNER_FRAME_TIMEOUT: Duration = Duration::from_secs(2);
const STUCK_FRAME_TIMEOUT: Duration = Duration::from_millis(150);

/// A navigation replaces the whole object, and its refs die with it.
pub struct Frame {
    pub id: String,
    pub parent: Option<String>,
    pub cdp: Cdp,
    page: Weak<Page>,
    retired: CancellationToken,
    engine: OnceCell<Engine>,
    /// The refs that its ids have been given.
    spans: Mutex<Vec<Span>>,
    pub(crate) known: Mutex<discovery::Known>,
    /// The elements that hold it, outermost first.
    pub(crate) holders: OnceCell<Vec<ElementDescription>>,
    /// What `snapshot` last showed, for its `diff`: of the whole page, and of a part with that part's id.
    pub(crate) last_snapshots: Mutex<[(u32, Option<Vec<Row>>); 2]>,
    pub(crate) pdf_text: OnceLock<String>,
}

/// Context numbers start again in each process, so the engine is called by its object id, which cannot be mistaken.
pub(crate) struct Engine {
    pub object_id: String,
    pub world: World,
}

/// Of one view, text or script's result. `js/host/limits.js` has the same.
pub(crate) const MAX_TEXT_CHARS: usize = 16 << 20;

pub(crate) fn too_large() -> Error {
    Error::new(
        Code::LimitExceeded,
        "the page's answer is over the limit of 16 Mi characters or a million values",
    )
    .hint("Ask for a part of it, as with a selector.")
}

pub(crate) fn gone() -> Error {
    Error::new(Code::StaleRef, "the page changed during the call")
}

impl Frame {
    pub(crate) fn new(page: Weak<Page>, cdp: &Cdp, id: &str, parent: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            id: id.into(),
            parent,
            cdp: cdp.clone(),
            page,
            retired: CancellationToken::new(),
            engine: OnceCell::new(),
            spans: Mutex::default(),
            known: Mutex::default(),
            holders: OnceCell::new(),
            last_snapshots: Mutex::default(),
            pdf_text: OnceLock::new(),
        })
    }

    pub fn page(&self) -> Result<Arc<Page>> {
        self.page.upgrade().ok_or_else(gone)
    }

    pub(crate) fn retire(&self) {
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
            if Complaint::of(&error) == Some(Complaint::DocumentGone) {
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
    pub(crate) async fn unless_stuck<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        if self.parent.is_none() {
            return work.await.map(Some);
        }
        // One that was only slow answers a small question at once, and gets its full time again.
        let was_stuck = self.known.lock().was_stuck;
        if was_stuck && self.cdp.answers_within(STUCK_FRAME_TIMEOUT).await.is_err() {
            return Ok(None);
        }
        let outcome = tokio::time::timeout(INNER_FRAME_TIMEOUT, work).await;
        self.known.lock().was_stuck = outcome.is_err();
        match outcome {
            Ok(Err(error)) if !matches!(error.code, Code::StaleRef | Code::CdpError) => Err(error),
            outcome => Ok(outcome.ok().and_then(Result::ok)),
        }
    }

    pub(crate) fn world_name(&self) -> String {
        format!("tabwright-{}", self.id)
    }

    pub(crate) fn has_engine(&self) -> bool {
        self.engine.initialized()
    }

    pub(crate) async fn engine(self: &Arc<Self>) -> Result<&Engine> {
        let install = || async {
            // Frames that shared a world would share their nodes' prototypes, and `instanceof` would fail.
            let world = World::create(&self.cdp, &self.id, &self.world_name(), None).await?;
            let create = format!("{CREATE_ENGINE}('{}')", self.page()?.hooks_token);
            let created = world.evaluate(&create).await?;
            Ok(Engine { object_id: created.or_internal()?.object_id.ok_or_else(gone)?, world })
        };
        self.guarded(Box::pin(self.engine.get_or_try_init(install))).await
    }

    /// The isolated world that the engine runs in.
    pub async fn world(self: &Arc<Self>) -> Result<World> {
        Ok(self.engine().await?.world.clone())
    }

    /// Gives refs to the array of elements that `expression` yields in [`Self::world`]. One that has gone is `None`.
    pub async fn identify(self: &Arc<Self>, expression: &str) -> Result<Vec<Option<Target>>> {
        let elements =
            self.guarded(self.world().await?.evaluate(expression)).await?.or_internal()?;
        let found: Vec<Option<Described>> =
            self.ask_with_objects("identify", Value::Null, elements.object_id.as_slice()).await?;
        Ok(found.into_iter().map(|described| Some(described?.within(self).target())).collect())
    }

    /// Calls a function with the engine as `this`.
    pub(crate) async fn call_engine(
        self: &Arc<Self>,
        function: &str,
        arguments: Vec<CallArgument>,
    ) -> Result<RemoteObject> {
        let call = cdp::runtime::CallFunctionOn {
            object_id: Some(self.engine().await?.object_id.clone()),
            function_declaration: function.into(),
            arguments,
            await_promise: true,
            ..Default::default()
        };
        self.guarded(self.cdp.send(call)).await?.or_internal()
    }

    /// Calls a method of `js/engine.js` with an array of arguments.
    pub(crate) async fn ask<T: DeserializeOwned>(
        self: &Arc<Self>,
        method: &str,
        args: Value,
    ) -> Result<T> {
        self.ask_with_objects(method, args, &[]).await
    }

    pub(crate) async fn ask_with_objects<T: DeserializeOwned>(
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
            .map(CallArgument::Value)
            .chain(objects.iter().cloned().map(CallArgument::ObjectId));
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
            Some("too large") => return Err(too_large()),
            Some(_) => {
                return Err(Error::new(Code::StaleRef, "the element was removed from the page"));
            }
            None => self.lease_up_to(answer.ids)?,
        }
        serde_json::from_str(answer.value.map_or("null", |raw| raw.get()))
            .map_err(|cause| Error::internal(format!("{method}: {cause}")))
    }

    /// A handle on an element, for CDP commands that take one.
    pub(crate) async fn object_of(self: &Arc<Self>, id: u32) -> Result<String> {
        let found = self.call_engine(
            "function (id) { try { return this.element(id) } catch { return null } }",
            vec![CallArgument::Value(id.into())],
        );
        found.await?.object_id.ok_or_else(gone)
    }

    fn lease_up_to(self: &Arc<Self>, ids: u32) -> Result<()> {
        let mut spans = self.spans.lock();
        let next = spans.last().map_or(1, |span| span.first_id + span.count);
        if ids >= next {
            spans.push(self.page()?.settings.refs.lease(self, next, ids + 1 - next)?);
        }
        Ok(())
    }

    /// The number of the ref for one of this document's ids.
    pub(crate) fn reference(&self, id: u32) -> Option<u64> {
        let spans = self.spans.lock();
        let span = spans[..spans.partition_point(|span| span.first_id <= id)].last()?;
        Some(span.first_ref + u64::from(id - span.first_id))
    }
}
