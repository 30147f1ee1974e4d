//! The whole of tabwright behind one object. A daemon hosts it, or a standalone server does.

use std::borrow::Cow;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tabwright_store::{MasterKey, Store};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::browser::{Pool, Supplier};
use crate::page::Refs;
use crate::session::Sessions;
use crate::tool::pipeline;
use crate::{
    Caller, Code, Config, Error, Event, Extension, Home, Output, Peer, Redactor, Result, Secrets,
    Session, Tool,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosting {
    /// Sessions and browsers outlive the process, and the next daemon takes them over.
    Daemon,
    /// Sessions and browsers end with the process.
    Standalone,
    /// As standalone, in a home that will be deleted. Its store has a key that is kept nowhere.
    Throwaway,
}

pub struct Service {
    home: Home,
    hosting: Hosting,
    tools: Vec<Arc<Tool>>,
    extensions: Vec<Arc<dyn Extension>>,
    redactors: Vec<Arc<dyn Redactor>>,
    secrets: Option<Arc<dyn Secrets>>,
    /// The file's bytes, and what they say.
    config: Mutex<Option<(Vec<u8>, Arc<Config>)>>,
    store: OnceCell<Store>,
    pub sessions: Sessions,
    pub(crate) browsers: Pool,
    pub(crate) refs: Arc<Refs>,
}

impl Service {
    /// The tools that a service with these extensions has.
    pub fn catalog(more: Vec<Arc<dyn Extension>>) -> Vec<Tool> {
        crate::tools::built_in().into_iter().chain(more).flat_map(Extension::tools).collect()
    }

    /// Touches neither the store nor a browser.
    pub fn new(home: Home, hosting: Hosting, more: Vec<Arc<dyn Extension>>) -> Arc<Self> {
        let extensions: Vec<_> = crate::tools::built_in().into_iter().chain(more).collect();
        Arc::new(Self {
            tools: extensions.iter().cloned().flat_map(Extension::tools).map(Arc::new).collect(),
            redactors: extensions.iter().cloned().filter_map(Extension::redactor).collect(),
            secrets: extensions.iter().cloned().find_map(Extension::secrets),
            extensions,
            config: Mutex::default(),
            store: OnceCell::new(),
            sessions: Sessions::new(&home),
            browsers: Pool::default(),
            refs: Arc::new(Refs::new(&home)),
            home,
            hosting,
        })
    }

    /// Takes over what the last daemon left, and starts looking after idle sessions.
    pub async fn start(self: &Arc<Self>) {
        if self.hosting == Hosting::Daemon
            && let Err(error) = self.sessions.take_over(self).await
        {
            tracing::warn!(%error, "cannot take over earlier sessions");
        }
        tokio::spawn(crate::session::look_after(Arc::downgrade(self)));
    }

    /// Closes every session, and with them the browsers that we launched.
    pub async fn stop(&self) {
        let sessions = self.sessions.all();
        futures::future::join_all(
            sessions.iter().map(|session| session.close("tabwright was stopped", None)),
        )
        .await;
        self.sessions.released().await;
    }

    pub fn call<'a>(
        self: &Arc<Self>,
        tool: &'a str,
        args: Value,
        caller: Arc<Caller>,
        peer: Arc<dyn Peer>,
        cancel: CancellationToken,
    ) -> BoxFuture<'a, Output> {
        // The pipeline catches a tool's panic. This is for one in a filter or a redactor.
        let running =
            AssertUnwindSafe(pipeline::run(self.clone(), tool, args, caller, peer, cancel))
                .catch_unwind();
        running
            .map(move |output| {
                output.unwrap_or_else(|_| {
                    Output::failed(tool, Error::internal("the pipeline panicked"))
                })
            })
            .boxed()
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn hosting(&self) -> Hosting {
        self.hosting
    }

    pub fn tools(&self) -> &[Arc<Tool>] {
        &self.tools
    }

    pub fn tool(&self, name: &str) -> Option<Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name == name).cloned()
    }

    pub(crate) fn extensions(&self) -> &[Arc<dyn Extension>] {
        &self.extensions
    }

    pub(crate) fn suppliers(&self) -> impl Iterator<Item = Arc<dyn Supplier>> {
        self.extensions.iter().cloned().filter_map(Extension::supplier)
    }

    pub(crate) fn supplier(&self, profile: &str) -> Option<Arc<dyn Supplier>> {
        self.suppliers().find(|supplier| supplier.profile().eq_ignore_ascii_case(profile))
    }

    pub fn emit(&self, event: &Event<'_>) {
        self.extensions.iter().for_each(|extension| extension.clone().on_event(event));
    }

    /// The config as the file stands now.
    pub fn config(&self) -> Result<Arc<Config>> {
        let path = self.home.config_file();
        let bytes = match std::fs::read(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Error::io("read", &path))?,
        };
        if let Some((_, config)) = self.config.lock().as_ref().filter(|(known, _)| *known == bytes)
        {
            return Ok(config.clone());
        }
        let sections: Vec<&str> = self
            .extensions
            .iter()
            .flat_map(|extension| extension.config_sections())
            .copied()
            .collect();
        let config = Arc::new(Config::parse(&bytes, &sections)?);
        self.extensions.iter().try_for_each(|extension| extension.check_config(&config))?;
        *self.config.lock() = Some((bytes, config.clone()));
        Ok(config)
    }

    /// Opened on first use, as the keyring may prompt.
    pub async fn store(&self) -> Result<&Store> {
        let open = || async {
            let (home, hosting) = (self.home.clone(), self.hosting);
            let open = move || match hosting {
                Hosting::Throwaway => Store::open_with_key(home.path(), MasterKey::generate()),
                _ => Store::open(home.path()),
            };
            Ok(tokio::task::spawn_blocking(open).await.map_err(Error::internal)??)
        };
        self.store.get_or_try_init(open).await
    }

    /// The store, if something has opened it. It is open whenever there is a session.
    pub fn opened_store(&self) -> Option<&Store> {
        self.store.get()
    }

    pub fn secrets(&self) -> Result<&Arc<dyn Secrets>> {
        self.secrets
            .as_ref()
            .ok_or_else(|| Error::new(Code::Unsupported, "this build has no secret vault"))
    }

    pub fn redactors(&self) -> &[Arc<dyn Redactor>] {
        &self.redactors
    }

    pub fn is_redacting(&self, session: Option<&Session>) -> bool {
        self.redactors.iter().any(|redactor| redactor.active(session))
    }

    /// What the redactors hide in `text`, in order and without overlaps, each with its stand-in.
    /// All search the original: one's stand-in in the middle of a value would keep the next from knowing it.
    pub fn hidden(&self, session: Option<&Session>, text: &str) -> Vec<(Range<usize>, String)> {
        let active = self.redactors.iter().filter(|redactor| redactor.active(session));
        let mut hidden: Vec<_> = active.flat_map(|redactor| redactor.find(session, text)).collect();
        hidden.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        hidden.dedup_by(|(next, stand_in), (kept, kept_stand_in)| {
            let overlaps = next.start < kept.end;
            if overlaps && next.end > kept.end {
                kept.end = next.end;
                kept_stand_in.push_str(stand_in);
            }
            overlaps
        });
        hidden
    }

    pub fn redact<'a>(&self, session: Option<&Session>, text: &'a str) -> Cow<'a, str> {
        let (mut rebuilt, mut done) = (String::new(), 0);
        for (range, stand_in) in self.hidden(session, text) {
            rebuilt.extend([&text[done..range.start], &stand_in]);
            done = range.end;
        }
        if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(rebuilt + &text[done..]) }
    }
}
