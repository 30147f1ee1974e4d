//! What a running tool knows of its call.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use zeroize::Zeroizing;

use super::args::Common;
use super::finish::Window;
use super::reply::{WARNING, add_meta};
use super::run::{Parent, Request};
use super::{Args, Behavior, CallHook, Output, Service, Tool};
use crate::base::{CallId, Caller, Config, Error, FileAccess, Progress, Result, text};
use crate::browser::Capability;
use crate::page::{Actor, Audience, Page, SensitiveText};
use crate::session::Session;
use crate::tab::{Observe, Tab};

/// The way back to the caller while a call runs.
#[async_trait]
pub trait Peer: Send + Sync {
    fn progress(&self, _done: f64, _total: Option<f64>, _message: &str) {}

    /// Puts a yes-or-no question to the person, not the model. `None` if the client cannot ask.
    async fn confirm(&self, _question: &str) -> Option<bool> {
        None
    }

    /// What a job's `pending` reply says beside its id, from now on. It must be redacted already.
    fn describe_pending(&self, _fields: Args, _note: String) {}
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
    pub progress: Progress,
    pub parent: Option<Parent>,
    pub config: Arc<Config>,
    pub args: Args,
    pub common: Common,
    pub session: OnceLock<Arc<Session>>,
    pub tab: OnceLock<Arc<Tab>>,
    pub meta: Mutex<Args>,
    /// To be ended when the tool is done.
    pub hooks: Mutex<Vec<Box<dyn CallHook>>>,
}

impl Call {
    pub fn id(&self) -> CallId {
        self.0.progress.call_id()
    }

    /// Its deadline, cancellation and log, which is all that the engine gets of a call.
    pub fn progress(&self) -> &Progress {
        &self.0.progress
    }

    pub fn service(&self) -> &Arc<Service> {
        &self.0.service
    }

    pub fn tool(&self) -> &Tool {
        &self.0.tool
    }

    /// The tool that made this call, as a batch does.
    pub fn parent_tool(&self) -> Option<&'static str> {
        self.0.parent.map(|parent| parent.tool)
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

    /// Whether the tool declares this behaviour for these arguments.
    pub fn does(&self, behavior: Behavior) -> bool {
        self.0.tool.does(behavior, &self.0.args)
    }

    /// Whether it may change something or move a tab, and so counts as one of the agent's steps.
    pub fn acts(&self) -> bool {
        self.tool().effect != super::Effect::ReadOnly || self.does(Behavior::Navigates)
    }

    pub fn runs_script(&self) -> bool {
        self.does(Behavior::RunsScript)
    }

    /// The caller's files, for a tool that declares [`Behavior::UsesFiles`].
    pub fn files(&self) -> Result<FileAccess<'_>> {
        let undeclared = || Error::internal("the tool asked for files that it does not declare");
        self.does(Behavior::UsesFiles).then(|| self.file_access()).ok_or_else(undeclared)
    }

    pub(crate) fn file_access(&self) -> FileAccess<'_> {
        FileAccess { caller: self.caller(), config: self.config(), home: self.service().home() }
    }

    pub fn peer(&self) -> &Arc<dyn Peer> {
        &self.0.peer
    }

    /// A cancelled tool is dropped at its next `await`. This token is for its blocking work.
    pub fn cancellation(&self) -> &CancellationToken {
        self.0.progress.cancellation()
    }

    pub fn elapsed(&self) -> Duration {
        self.0.progress.elapsed()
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
        self.0.session.get_or_init(|| session.clone());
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
        self.0.progress.asked_timeout()
    }

    pub fn timeout(&self) -> Duration {
        self.0.progress.timeout()
    }

    pub fn deadline(&self) -> Instant {
        self.0.progress.deadline()
    }

    pub fn observe(&self) -> Observe {
        self.0.common.observe
    }

    /// `offset` and `max_chars`, for a tool that cuts its own data.
    pub(crate) fn window(&self) -> (usize, usize) {
        let Window { offset, max_chars, .. } = Window::for_data(self);
        (offset.unwrap_or(0), max_chars)
    }

    /// Adds to the metadata, whether the call succeeds or not.
    pub fn add_meta(&self, key: &str, value: impl Into<Value>) {
        add_meta(&mut self.0.meta.lock(), key, value.into());
    }

    /// Adds to the reply's warnings, whether the call succeeds or not.
    pub fn warn(&self, text: impl Into<String>) {
        self.add_meta(WARNING, text.into());
    }

    /// Page text as the model will see it. Use it before matching or cutting such text.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.0.service.redact_page_text(self.known_session().as_deref(), text)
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
        SensitiveText::sought(self, text)
    }

    /// Redacted page text, cut to `max` characters.
    pub fn excerpt(&self, text: &str, max: usize) -> String {
        text::clip(&self.redact(text), max).into_owned()
    }

    /// Runs another tool for the same caller, through the whole pipeline. Its steps name this call as their parent.
    pub async fn nested(&self, tool: &str, args: Value) -> Output {
        let (caller, peer, cancel) =
            (self.0.caller.clone(), self.0.peer.clone(), self.cancellation().child_token());
        let parent = Some(Parent { call: self.id(), tool: self.tool().name });
        self.0.service.run(tool, Request { args, caller, peer, cancel, parent }).await
    }

    /// Runs a script under the call's timeout.
    pub async fn run_script(&self, page: &Page, source: &str) -> Result<Value> {
        /// Lets our own timeout come before the one that Chrome is given, as it has the better message.
        const LEEWAY: Duration = Duration::from_millis(200);
        // Where a script cannot be interrupted, it can bring a limit of its own. That would also end one
        // which is only waiting at a dialog, so it is set only if the caller gave a timeout.
        let can_interrupt = self.session()?.require(Capability::Interrupts).is_ok();
        let limit = self.asked_timeout().filter(|_| !can_interrupt).map(|asked| asked + LEEWAY);
        page.run_script(source, self.timeout(), limit)
            .await?
            .map_err(|thrown| thrown.to_script_error())
    }

    pub(crate) fn actor<'a>(&'a self, page: &'a Arc<Page>) -> Actor<'a> {
        Actor { page, progress: self.progress(), sensitive: self, audience: Some(self) }
    }
}

#[async_trait]
impl Audience for Call {
    fn is_filming(&self) -> bool {
        self.service().extensions().iter().any(|extension| extension.is_filming(self))
    }

    async fn before_input(&self, choices: &[String]) {
        for extension in self.service().extensions() {
            extension.before_input(self, choices).await;
        }
    }
}

#[async_trait]
impl SensitiveText for Call {
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Call::redact(self, text)
    }

    fn expand(&self, text: &str) -> Result<String> {
        Call::expand(self, text)
    }

    async fn secret(&self, name: &str, origin: &str) -> Result<Zeroizing<String>> {
        self.service().secrets()?.for_typing(self, name, origin).await
    }
}
