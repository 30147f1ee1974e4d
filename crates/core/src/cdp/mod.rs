//! The CDP router: one connection to a browser, and flat sessions on it.
//!
//! Commands are sent when they are made, not when they are awaited, so several can be in flight.
//! Listeners run in the reading task, in order. By the time a reply arrives, every event that
//! Chrome sent before it has been handled, and no event is ever queued.

mod complaint;
mod protocol;
mod transport;
mod wire;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::base::{Code, Error, Result};
pub use complaint::Complaint;
pub use protocol::{AnyCommand, Command, Decode, Done, params_of};
pub use protocol::{
    browser, dom, emulation, fetch, input, keeper, network, page, relay, runtime, security,
    service_worker, storage, target, web_mcp,
};
pub use transport::Transport;
pub use wire::mend_surrogates;
pub(crate) use wire::{MAX_MESSAGE_BYTES, stand_in_for_oversize};

/// A backstop. Most calls end sooner, under their tool's deadline.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Lower ids are the keeper's.
const FIRST_ID: u64 = 10;

pub struct CdpEvent<'a> {
    pub method: &'a str,
    params: &'a str,
}

impl CdpEvent<'_> {
    /// `None` if it is not of the family `E`.
    pub fn decode<E: Decode>(&self) -> Option<E> {
        E::decode(self)
    }

    /// The parameters, whatever the method.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        // serde's own words would quote the page.
        let report = |cause: &serde_json::Error| {
            tracing::warn!(self.method, column = cause.column(), "cannot read an event")
        };
        serde_json::from_str(self.params).inspect_err(report).ok()
    }
}

type Listener = Arc<dyn Fn(&CdpEvent<'_>) + Send + Sync>;

struct Waiter {
    session: Arc<str>,
    method: Cow<'static, str>,
    /// `None` for a command that nobody waits for.
    reply: Option<oneshot::Sender<Result<Box<RawValue>>>>,
}

impl Waiter {
    /// A failure that nobody is left to hear of goes to the log.
    fn answer(self, outcome: Result<Box<RawValue>>) {
        let unheard = match self.reply {
            Some(reply) => reply.send(outcome).err(),
            None => Some(outcome),
        };
        match unheard {
            Some(Err(error)) if error.code != Code::TargetClosed => {
                tracing::info!(method = &*self.method, %error, "Chrome refused a command")
            }
            _ => {}
        }
    }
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

    pub fn send<C: Command>(&self, command: C) -> impl Future<Output = Result<C::Reply>> + use<C> {
        self.send_within(command, DEFAULT_TIMEOUT)
    }

    pub fn send_within<C: Command>(
        &self,
        command: C,
        timeout: Duration,
    ) -> impl Future<Output = Result<C::Reply>> + use<C> {
        self.send_json(C::METHOD.into(), &params_of(&command), timeout)
    }

    pub fn send_any(&self, command: AnyCommand) -> impl Future<Output = Result<Done>> + use<> {
        self.send_json(command.method.into(), &command.params, DEFAULT_TIMEOUT)
    }

    /// Sends a command and does not wait. If Chrome refuses it, that is logged.
    pub fn post(&self, command: impl Into<AnyCommand>) {
        let AnyCommand { method, params } = command.into();
        self.post_json(method.into(), &params);
    }

    /// Succeeds once the target's main thread has dealt with all earlier commands.
    pub async fn answers_within(&self, timeout: Duration) -> Result<()> {
        let nothing = runtime::Evaluate { expression: "0".into(), ..Default::default() };
        self.send_within(nothing, timeout).await.map(drop)
    }

    pub(crate) fn post_json(&self, method: Cow<'static, str>, params: &Value) {
        self.write(Waiter { session: self.session.clone(), method, reply: None }, params);
    }

    pub(crate) fn send_json<T: DeserializeOwned>(
        &self,
        method: Cow<'static, str>,
        params: &Value,
        timeout: Duration,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let (reply, replied) = oneshot::channel();
        let waiter =
            Waiter { session: self.session.clone(), method: method.clone(), reply: Some(reply) };
        let waiting =
            Waiting { connection: self.connection.clone(), id: self.write(waiter, params) };
        async move {
            let _waiting = waiting;
            let late = |_| Error::new(Code::Timeout, format!("Chrome did not answer {method}"));
            let raw = tokio::time::timeout(timeout, replied)
                .await
                .map_err(late)?
                .map_err(|_| connection_lost())?
                .map_err(|error| Error { message: format!("{method}: {error}"), ..error })?;
            serde_json::from_str(raw.get()).map_err(|cause| {
                Error::new(
                    Code::CdpError,
                    format!("cannot read Chrome's reply to {method}: {cause}"),
                )
            })
        }
    }

    /// Returns the command's id.
    fn write(&self, waiter: Waiter, params: &Value) -> u64 {
        // The keeper knows its own commands by the method coming first.
        #[derive(Serialize)]
        struct Request<'a> {
            method: &'a str,
            id: u64,
            #[serde(rename = "sessionId", skip_serializing_if = "str::is_empty")]
            session: &'a str,
            params: &'a Value,
        }
        let (id, method) =
            (self.connection.next_id.fetch_add(1, Ordering::Relaxed), &*waiter.method);
        tracing::trace!(id, method, "send");
        let text = serde_json::to_string(&Request { method, id, session: &self.session, params });
        self.connection.waiters.lock().insert(id, waiter);
        let is_sent = text.is_ok_and(|text| self.connection.outgoing.send(text).is_ok());
        if !is_sent || self.is_closed() {
            self.connection.waiters.lock().remove(&id);
        }
        id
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

pub(crate) fn connection_lost() -> Error {
    Error::new(Code::ConnectionLost, "the connection to Chrome was lost")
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
                if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| listener(&event)))
                    .is_err()
                {
                    tracing::error!(method, "a listener panicked");
                }
            }
            if let Some(target::Event::Detached { session_id, .. }) = event.decode()
                && !session_id.is_empty()
            {
                self.forget(&session_id);
            }
        } else if let Some(waiter) = envelope.id.and_then(|id| self.waiters.lock().remove(&id)) {
            waiter.answer(match envelope.error {
                Some(wire::ErrorReply { message, oversize: true, .. }) => {
                    Err(Error::new(Code::LimitExceeded, message)
                        .hint("Ask for a part of it, as with a selector."))
                }
                Some(wire::ErrorReply { message, hint: Some(hint), .. }) => {
                    Err(Error::new(Code::Unsupported, message).hint(hint))
                }
                Some(wire::ErrorReply { message, data: Some(data), .. }) => {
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
            waiter.answer(Err(Error::new(Code::TargetClosed, "the tab or frame is gone")));
        }
    }
}
