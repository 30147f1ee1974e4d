//! What a running tool knows of its call.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::args::{Common, Observe};
use super::{Args, Output, Tool};
use crate::page::Page;
use crate::platform::Env;
use crate::{Config, Error, Result, Service, Session, Tab, text};

/// Who is calling. Paths and variables are theirs, not those of whoever started the daemon.
#[derive(Clone, Serialize, Deserialize)]
pub struct Caller {
    /// Each client has its own current session and tab.
    pub client: String,
    /// True for the person at a shell, who may loosen rules. A model may not.
    pub is_user: bool,
    /// It keeps its current session when it hangs up, as it will be back under the same name.
    #[serde(default)]
    pub is_lasting: bool,
    pub cwd: PathBuf,
    pub env: Env,
    #[serde(default)]
    pub profile: Preferred,
}

/// The profile that a caller gets when it names none.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Preferred {
    #[default]
    Usual,
    /// The person's own browser while it can be reached, as at a shell.
    Everyday,
    Named(String),
}

impl Caller {
    /// This process as a caller.
    pub fn here(client: String, is_user: bool) -> Self {
        let env = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let cwd = std::env::current_dir().ok().filter(|cwd| cwd.to_str().is_some());
        let cwd = cwd.unwrap_or_else(|| "/".into());
        Self {
            client,
            is_user,
            is_lasting: false,
            cwd,
            env: env.collect(),
            profile: Preferred::Usual,
        }
    }

    /// An empty variable counts as not set.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// A path as the caller means it: from their working folder, with `~` as their home.
    pub fn path(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.var("HOME")) {
            (Ok(rest), Some(home)) => Path::new(home).join(rest),
            _ => self.cwd.join(path),
        }
    }
}

/// The way back to the caller while a call runs.
#[async_trait]
pub trait Peer: Send + Sync {
    fn progress(&self, _done: f64, _total: Option<f64>, _message: &str) {}

    /// Puts a yes-or-no question to the person, not the model. `None` if the client cannot ask.
    async fn confirm(&self, _question: &str) -> Option<bool> {
        None
    }
}

/// A caller that cannot be reached until the call ends.
pub struct NoPeer;

impl Peer for NoPeer {}

#[derive(Clone)]
pub struct Call(pub(super) Arc<State>);

pub(super) struct State {
    pub service: Arc<Service>,
    pub tool: Arc<Tool>,
    pub caller: Arc<Caller>,
    pub peer: Arc<dyn Peer>,
    pub cancel: CancellationToken,
    pub config: Arc<Config>,
    pub args: Args,
    pub common: Common,
    pub session: OnceLock<Arc<Session>>,
    pub tab: OnceLock<Arc<Tab>>,
    pub received: Instant,
    /// Set when the tool starts, after any launch and any wait for its turn.
    pub started: OnceLock<Instant>,
    pub meta: parking_lot::Mutex<Args>,
}

impl Call {
    pub fn service(&self) -> &Arc<Service> {
        &self.0.service
    }

    pub fn tool(&self) -> &Tool {
        &self.0.tool
    }

    pub fn caller(&self) -> &Caller {
        &self.0.caller
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.0.config
    }

    /// The checked arguments, under their proper names. Empty if the check failed.
    pub fn args(&self) -> &Args {
        &self.0.args
    }

    pub fn runs_script(&self) -> bool {
        (self.0.tool.runs_script)(&self.0.args)
    }

    pub fn peer(&self) -> &Arc<dyn Peer> {
        &self.0.peer
    }

    /// A cancelled tool is dropped at its next `await`. This token is for its blocking work.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.0.cancel
    }

    pub fn elapsed(&self) -> Duration {
        self.0.received.elapsed()
    }

    /// The session that the call names or, failing that, the client's current one.
    pub fn known_session(&self) -> Option<Arc<Session>> {
        self.0
            .session
            .get()
            .cloned()
            .or_else(|| self.0.service.sessions.of_client(&self.0.caller.client))
    }

    /// For a tool that finds its session by itself, so that the reply is redacted by that session's rules.
    pub fn enter(&self, session: &Arc<Session>) {
        let _ = self.0.session.set(session.clone());
    }

    pub fn known_tab(&self) -> Option<&Arc<Tab>> {
        self.0.tab.get()
    }

    /// For tools that run in a session or on a tab.
    pub fn session(&self) -> Result<&Arc<Session>> {
        self.0
            .session
            .get()
            .ok_or_else(|| Error::internal("the tool asked for a session that it does not declare"))
    }

    /// For tools that run on a tab.
    pub fn tab(&self) -> Result<&Arc<Tab>> {
        self.0
            .tab
            .get()
            .ok_or_else(|| Error::internal("the tool asked for a tab that it does not declare"))
    }

    /// The tab's page, attached and awake.
    pub async fn page(&self) -> Result<Arc<Page>> {
        self.tab()?.page().await
    }

    /// `timeout_ms`, if the caller gave it.
    pub fn asked_timeout(&self) -> Option<Duration> {
        self.0.common.timeout
    }

    pub fn timeout(&self) -> Duration {
        self.0.common.timeout.unwrap_or(self.0.tool.timeout)
    }

    pub fn deadline(&self) -> Instant {
        *self.0.started.get().unwrap_or(&self.0.received) + self.timeout()
    }

    pub fn observe(&self) -> Observe {
        self.0.common.observe
    }

    /// Adds to the metadata, whether the call succeeds or not.
    pub fn add_meta(&self, key: &str, value: impl Into<Value>) {
        self.0.meta.lock().insert(key.into(), value.into());
    }

    /// Page text as the model will see it. Use it before matching or cutting such text.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let session = self.known_session();
        match text::drop_invisible(text) {
            Cow::Borrowed(text) => self.0.service.redact(session.as_deref(), text),
            Cow::Owned(text) => {
                self.0.service.redact(session.as_deref(), &text).into_owned().into()
            }
        }
    }

    /// The model's text, with the real values put back for its stand-ins.
    pub fn expand(&self, text: &str) -> Result<String> {
        let session = self.session()?;
        self.0
            .service
            .redactors()
            .iter()
            .try_fold(text.to_owned(), |text, redactor| redactor.expand(session, text))
    }

    /// What to look for in the page when the model searches for `text`. A match must then hold on redacted text too.
    pub fn sought(&self, text: &str) -> String {
        self.expand(text).unwrap_or_else(|_| text.to_owned())
    }

    /// Redacted page text, cut to `max` characters.
    pub fn excerpt(&self, text: &str, max: usize) -> String {
        text::clip(&self.redact(text), max).into_owned()
    }

    /// Runs another tool for the same caller, through the whole pipeline.
    pub async fn nested(&self, tool: &str, args: Value) -> Output {
        let State { service, caller, peer, cancel, .. } = &*self.0;
        service.call(tool, args, caller.clone(), peer.clone(), cancel.child_token()).await
    }
}
