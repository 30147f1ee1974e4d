//! The CDP router: one connection to a browser, and flat sessions on it.
//!
//! Commands are sent when they are made, not when they are awaited, so several can be in flight.
//! Listeners run in the reading task, in order. By the time a reply arrives, every event that
//! Chrome sent before it has been handled, and no event is ever queued.

mod transport;
mod wire;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use chromiumoxide::Command;
use futures::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

pub use transport::Transport;
pub use wire::mend_surrogates;

use crate::{Code, Error, Result};

/// A backstop. Most calls end sooner, under their tool's deadline.
const DEFAULT_PATIENCE: Duration = Duration::from_secs(60);
/// Lower ids are the keeper's.
const FIRST_ID: u64 = 10;

pub struct CdpEvent<'a> {
    pub method: &'a str,
    params: &'a str,
}

impl CdpEvent<'_> {
    /// Decodes into a struct with just the fields that the listener needs.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params)
            .inspect_err(|cause| tracing::debug!(self.method, %cause, "skipped"))
            .ok()
    }
}

type Listener = Arc<dyn Fn(&CdpEvent<'_>) + Send + Sync>;

struct Waiter {
    session: Arc<str>,
    reply: oneshot::Sender<Result<Box<RawValue>>>,
}

struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    next_id: AtomicU64,
    waiters: Mutex<HashMap<u64, Waiter>>,
    listeners: Mutex<HashMap<Arc<str>, Vec<Listener>>>,
    closed: CancellationToken,
}

/// One session of a connection.
#[derive(Clone)]
pub struct Cdp {
    connection: Arc<Connection>,
    /// Empty for the connection itself.
    session: Arc<str>,
}

impl Cdp {
    pub fn connect(transport: Transport) -> Self {
        let Transport { outgoing: mut sink, mut incoming } = transport;
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let connection = Arc::new(Connection {
            outgoing,
            next_id: AtomicU64::new(FIRST_ID),
            waiters: Mutex::default(),
            listeners: Mutex::default(),
            closed: CancellationToken::new(),
        });
        let router = connection.clone();
        tokio::spawn(async move {
            let write = async {
                while let Some(message) = queue.recv().await {
                    if sink.send(message).await.is_err() {
                        // What the other side said before it left is still to be read.
                        std::future::pending::<()>().await;
                    }
                }
            };
            let read = async {
                while let Some(message) = incoming.next().await {
                    router.route(message);
                }
            };
            tokio::select! {
                () = write => {}
                () = read => {}
                () = router.closed.cancelled() => {}
            }
            router.closed.cancel();
            router.waiters.lock().clear();
            let _listeners = std::mem::take(&mut *router.listeners.lock());
        });
        Self { connection, session: "".into() }
    }

    /// Another session of the same connection.
    pub fn session(&self, id: &str) -> Self {
        Self { connection: self.connection.clone(), session: id.into() }
    }

    pub fn session_id(&self) -> &str {
        &self.session
    }

    /// Adds a listener for this session's events. It must not block.
    pub fn listen(&self, listener: impl Fn(&CdpEvent<'_>) + Send + Sync + 'static) {
        self.connection
            .listeners
            .lock()
            .entry(self.session.clone())
            .or_default()
            .push(Arc::new(listener));
    }

    pub fn command<C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<C::Response>> + use<C> {
        self.call(&command.identifier(), serde_json::to_value(&command).unwrap_or_default())
    }

    /// For commands and fields that are newer than the typed ones, or a reply of which little is needed.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        params: serde_json::Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        self.call_within(method, params, DEFAULT_PATIENCE)
    }

    /// A command whose reply holds nothing of interest.
    pub fn run(
        &self,
        method: &str,
        params: serde_json::Value,
    ) -> impl Future<Output = Result<()>> + use<> {
        let reply = self.call::<IgnoredAny>(method, params);
        async { reply.await.map(drop) }
    }

    /// Ends once the target's main thread has dealt with all earlier commands.
    pub fn ping(&self) -> impl Future<Output = Result<()>> + use<> {
        self.run("Runtime.evaluate", serde_json::json!({ "expression": "0" }))
    }

    /// A command whose outcome does not matter.
    pub fn fire(&self, method: &str, params: serde_json::Value) {
        self.send(self.connection.next_id.fetch_add(1, Ordering::Relaxed), method, &params);
    }

    pub fn call_within<T: DeserializeOwned>(
        &self,
        method: &str,
        params: serde_json::Value,
        patience: Duration,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let id = self.connection.next_id.fetch_add(1, Ordering::Relaxed);
        let (reply, replied) = oneshot::channel();
        self.connection.waiters.lock().insert(id, Waiter { session: self.session.clone(), reply });
        let waiting = Waiting { connection: self.connection.clone(), id };
        if self.is_closed() {
            self.connection.waiters.lock().remove(&id);
        }
        self.send(id, method, &params);
        let method = method.to_owned();
        async move {
            let _waiting = waiting;
            let raw = match tokio::time::timeout(patience, replied).await {
                Ok(Ok(reply)) => reply
                    .map_err(|error| Error { message: format!("{method}: {error}"), ..error })?,
                Ok(Err(_)) => {
                    return Err(Error::new(
                        Code::ConnectionLost,
                        "the connection to Chrome was lost",
                    ));
                }
                Err(_) => {
                    return Err(Error::new(
                        Code::Timeout,
                        format!("Chrome did not answer {method}"),
                    ));
                }
            };
            serde_json::from_str(raw.get()).map_err(|cause| {
                Error::new(
                    Code::CdpError,
                    format!("cannot read Chrome's reply to {method}: {cause}"),
                )
            })
        }
    }

    fn send(&self, id: u64, method: &str, params: &serde_json::Value) {
        // The keeper knows its own commands by the method coming first.
        #[derive(Serialize)]
        struct Request<'a> {
            method: &'a str,
            id: u64,
            #[serde(rename = "sessionId", skip_serializing_if = "str::is_empty")]
            session: &'a str,
            params: &'a serde_json::Value,
        }
        tracing::trace!(id, method, "send");
        if let Ok(text) =
            serde_json::to_string(&Request { method, id, session: &self.session, params })
        {
            let _ = self.connection.outgoing.send(text);
        }
    }

    /// Fails this session's calls and drops its listeners, as Chrome will say no more on it.
    pub fn forget(&self) {
        self.connection.forget(&self.session);
    }

    /// Ends the whole connection.
    pub fn disconnect(&self) {
        self.connection.closed.cancel();
    }

    pub fn is_closed(&self) -> bool {
        self.connection.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.connection.closed.cancelled().await;
    }
}

/// Removes the waiter of a call that was abandoned.
struct Waiting {
    connection: Arc<Connection>,
    id: u64,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.connection.waiters.lock().remove(&self.id);
    }
}

impl Connection {
    fn route(&self, mut message: Vec<u8>) {
        mend_surrogates(&mut message);
        let text = String::from_utf8(message)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
        let envelope: wire::Envelope = match serde_json::from_str(&text) {
            Ok(envelope) => envelope,
            Err(cause) => return tracing::warn!(%cause, "Chrome sent something that is not CDP"),
        };
        tracing::trace!(envelope.id, envelope.method, "receive");
        if let Some(method) = envelope.method {
            let event = CdpEvent { method, params: envelope.params.map_or("{}", RawValue::get) };
            let listeners = self.listeners.lock().get(envelope.session_id.unwrap_or("")).cloned();
            for listener in listeners.into_iter().flatten() {
                // A fault in one listener must not take the connection down.
                let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| listener(&event)));
            }
            if method == "Target.detachedFromTarget"
                && let Some(session) = event
                    .parse::<serde_json::Value>()
                    .as_ref()
                    .and_then(|p| p["sessionId"].as_str())
            {
                self.forget(session);
            }
        } else if let Some(waiter) = envelope.id.and_then(|id| self.waiters.lock().remove(&id)) {
            let _ = waiter.reply.send(match envelope.error {
                Some(wire::Refusal { message, hint: Some(hint), .. }) => {
                    Err(Error::new(Code::Unsupported, message).hint(hint))
                }
                Some(wire::Refusal { message, data: Some(data), .. }) => {
                    Err(Error::new(Code::CdpError, format!("{message}: {data}")))
                }
                Some(refusal) => Err(Error::new(Code::CdpError, refusal.message)),
                None => Ok(envelope.result.unwrap_or(RawValue::NULL).to_owned()),
            });
        }
    }

    fn forget(&self, session: &str) {
        let _listeners = self.listeners.lock().remove(session);
        for (_, waiter) in self.waiters.lock().extract_if(|_, waiter| &*waiter.session == session) {
            let _ =
                waiter.reply.send(Err(Error::new(Code::TargetClosed, "the tab or frame is gone")));
        }
    }
}
