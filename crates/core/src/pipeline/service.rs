//! The whole of tabwright behind one object. A daemon hosts it, or a standalone server does.

use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use serde_json::Value;
use tabwright_store::Store;
use tokio::sync::broadcast;
use tokio_util::sync::CancellationToken;

use super::jobs::{self, Jobs};
use super::run::{self, Request};
use super::steps::Steps;
use super::{BrowserSupplier, Extension, Output, Peer, Secrets, StepEvent, StepKind, Tool, policy};
use crate::base::{
    CallId, Caller, Code, Config, Error, Home, Hosting, Resources, Result, mask, text,
};
use crate::browser::{BrowserHost, Link, Pool, Supplied};
use crate::page::Input;
use crate::session::{Event, Redactor, Redactors, Session, SessionHost, Sessions};
use crate::tab::Tab;

pub struct Service {
    resources: Resources,
    tools: Vec<Arc<Tool>>,
    extensions: Vec<Arc<dyn Extension>>,
    redactors: Redactors,
    secrets: Option<Arc<dyn Secrets>>,
    pub sessions: Sessions,
    browsers: Pool,
    pub(super) steps: Steps,
    pub(super) jobs: Jobs,
    pub(super) navigation_budgets: policy::NavigationBudgets,
}

impl Service {
    pub(crate) fn with_extensions(
        home: Home,
        hosting: Hosting,
        extensions: Vec<Arc<dyn Extension>>,
    ) -> Arc<Self> {
        let owners = extensions.clone();
        let read_config = move |bytes: &[u8]| {
            let sections: Vec<&str> =
                owners.iter().flat_map(|owner| owner.config_sections()).copied().collect();
            let config = Config::parse(bytes, &sections)?;
            policy::check_config(&config)?;
            owners.iter().try_for_each(|owner| owner.check_config(&config))?;
            Ok(config)
        };
        Arc::new(Self {
            tools: extensions.iter().cloned().flat_map(Extension::tools).map(Arc::new).collect(),
            redactors: Redactors(
                extensions.iter().cloned().filter_map(Extension::redactor).collect(),
            ),
            secrets: extensions.iter().cloned().find_map(Extension::secrets),
            extensions,
            sessions: Sessions::new(&home),
            browsers: Pool::default(),
            steps: Steps::new(),
            jobs: Jobs::default(),
            navigation_budgets: Default::default(),
            resources: Resources::new(home, hosting, Box::new(read_config)),
        })
    }

    /// The service that hosts a session.
    pub fn of(session: &Session) -> &Arc<Self> {
        let host: &dyn Any = session.host();
        host.downcast_ref().expect("only a service opens sessions")
    }

    pub(super) fn as_host(self: &Arc<Self>) -> Arc<dyn SessionHost> {
        Arc::new(self.clone())
    }

    /// Takes over what the last daemon left, and starts looking after idle sessions.
    pub async fn start(self: &Arc<Self>) {
        for extension in &self.extensions {
            if let Err(error) = extension.clone().starting(self).await {
                tracing::warn!(%error, "an extension cannot start");
            }
        }
        if self.hosting() == Hosting::Daemon
            && let Err(error) = self.sessions.take_over(&self.as_host()).await
        {
            tracing::warn!(%error, "cannot take over earlier sessions");
        }
        let service = Arc::downgrade(self);
        tokio::spawn(crate::session::look_after(move || Some(service.upgrade()?.as_host())));
    }

    /// Closes every session, and with them the browsers that we launched.
    pub async fn stop(&self) {
        let sessions = self.sessions.all();
        join_all(sessions.iter().map(|session| session.close("tabwright was stopped", None))).await;
        self.sessions.released().await;
    }

    /// Runs a tool through the pipeline. A tool that needs another uses [`Call::nested`].
    pub fn call<'a>(
        self: &Arc<Self>,
        tool: &'a str,
        args: Value,
        caller: Arc<Caller>,
        peer: Arc<dyn Peer>,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, Output> {
        self.run(tool, Request { args, caller, peer, cancel, parent: None })
    }

    pub(super) fn run<'a>(
        self: &Arc<Self>,
        tool: &'a str,
        request: Request,
    ) -> BoxFuture<'a, Output> {
        match self.tool(tool).filter(|tool| tool.runs_as_job) {
            Some(tool) => jobs::run(self.clone(), tool, request).boxed(),
            None => self.run_to_end(tool, request),
        }
    }

    pub(super) fn run_to_end<'a>(
        self: &Arc<Self>,
        tool: &'a str,
        request: Request,
    ) -> BoxFuture<'a, Output> {
        // The pipeline catches a tool's panic. This is for one in a hook or a redactor.
        let running = AssertUnwindSafe(run::run(self.clone(), tool, request)).catch_unwind();
        let panicked = move |_| Output::failed(tool, Error::internal("the pipeline panicked"));
        running.map(move |output| output.unwrap_or_else(panicked)).boxed()
    }

    /// The steps of every call from now on. A slow listener holds nothing up, and is told what it has missed.
    pub fn step_events(&self) -> broadcast::Receiver<Arc<StepEvent>> {
        self.steps.subscribe()
    }

    pub fn home(&self) -> &Home {
        &self.resources.home
    }

    pub fn hosting(&self) -> Hosting {
        self.resources.hosting
    }

    pub fn tools(&self) -> &[Arc<Tool>] {
        &self.tools
    }

    pub fn tool(&self, name: &str) -> Option<Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name == name).cloned()
    }

    pub fn is_any_extension_in_use(&self) -> bool {
        self.extensions.iter().any(|extension| extension.is_in_use())
    }

    pub(super) fn extensions(&self) -> &[Arc<dyn Extension>] {
        &self.extensions
    }

    pub(crate) fn suppliers(&self) -> impl Iterator<Item = Arc<dyn BrowserSupplier>> {
        self.extensions.iter().cloned().filter_map(Extension::supplier)
    }

    pub(super) fn supplier(&self, profile: &str) -> Option<Arc<dyn BrowserSupplier>> {
        self.suppliers().find(|supplier| supplier.profile().eq_ignore_ascii_case(profile))
    }

    pub fn emit(&self, event: &Event<'_>) {
        self.extensions.iter().for_each(|extension| extension.clone().on_event(event));
    }

    /// The config as the file stands now.
    pub fn config(&self) -> Result<Arc<Config>> {
        self.resources.config()
    }

    /// Opened on first use, as the keyring may prompt.
    pub async fn store(&self) -> Result<&Store> {
        self.resources.store().await
    }

    /// The store, if something has opened it. It is open whenever there is a session.
    pub fn opened_store(&self) -> Option<&Store> {
        self.resources.opened_store()
    }

    pub fn secrets(&self) -> Result<&Arc<dyn Secrets>> {
        self.secrets
            .as_ref()
            .ok_or_else(|| Error::new(Code::Unsupported, "this build has no secret vault"))
    }

    pub fn redactors(&self) -> &[Arc<dyn Redactor>] {
        &self.redactors.0
    }

    pub fn is_redacting(&self, session: Option<&Session>) -> bool {
        self.redactors.is_active(session)
    }

    /// What the redactors hide in `text`, in order and without overlaps, each with its stand-in.
    pub fn hidden(&self, session: Option<&Session>, text: &str) -> Vec<(Range<usize>, String)> {
        self.redactors.hidden(session, text)
    }

    pub fn redact<'a>(&self, session: Option<&Session>, text: &'a str) -> Cow<'a, str> {
        self.redactors.redact(session, text)
    }

    /// As `redact`, for a page's text: it also loses invisible characters, and a password in an address.
    pub fn redact_page_text<'a>(&self, session: Option<&Session>, text: &'a str) -> Cow<'a, str> {
        let plain = match mask::password_in_address(text) {
            Cow::Borrowed(text) => text::drop_invisible(text),
            Cow::Owned(text) => text::drop_invisible(&text).into_owned().into(),
        };
        match plain {
            Cow::Borrowed(text) => self.redact(session, text),
            Cow::Owned(text) => self.redact(session, &text).into_owned().into(),
        }
    }
}

#[async_trait]
impl BrowserHost for Service {
    fn resources(&self) -> &Resources {
        &self.resources
    }

    fn browsers(&self) -> &Pool {
        &self.browsers
    }

    async fn connect_supplied(&self, browser: &Supplied) -> Result<Link> {
        let missing = || {
            Error::new(
                Code::Unsupported,
                format!("this build cannot reach {}", browser.description),
            )
        };
        self.supplier(&browser.profile).ok_or_else(missing)?.connect(self, &browser.address).await
    }
}

#[async_trait]
impl SessionHost for Arc<Service> {
    fn browser_host(&self) -> &dyn BrowserHost {
        &**self
    }

    fn sessions(&self) -> &Sessions {
        &self.sessions
    }

    fn redactors(&self) -> &Redactors {
        &self.redactors
    }

    fn emit(&self, event: &Event<'_>) {
        Service::emit(self, event);
    }

    fn input_sent(&self, tab: &Arc<Tab>, call: CallId, at: SystemTime, input: &Input) {
        Service::emit(self, &Event::Input { tab, at, input });
        self.steps.publish(|| StepEvent {
            call,
            at,
            session: Session::of(tab).ok().map(|session| session.id.clone()),
            tab: Some(tab.id.clone()),
            kind: StepKind::Input(input.clone()),
        });
    }

    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        for extension in &self.extensions {
            extension.session_connected(session).await?;
        }
        Ok(())
    }

    async fn session_closing(&self, session: &Arc<Session>) {
        for extension in &self.extensions {
            extension.session_closing(session).await;
        }
        policy::forget_navigations(self, session);
    }
}
