//! How other crates add to core, and the small traits through which they cooperate.

use crate::session::Event;
use std::sync::Arc;

use async_trait::async_trait;
use zeroize::Zeroizing;

use super::{Call, Reply, Service, TaughtStep, Tool};
use crate::base::{Code, Config, Result};
use crate::browser::{Link, Supplied};
use crate::session::{Redactor, Session};
use crate::tab::ActionOutcome;

#[async_trait]
pub trait Extension: Send + Sync + 'static {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        Vec::new()
    }

    /// The top-level keys of `config.toml` that it owns.
    fn config_sections(&self) -> &'static [&'static str] {
        &[]
    }

    /// Runs when the config is read, so that a mistake shows at once.
    fn check_config(&self, _config: &Config) -> Result<()> {
        Ok(())
    }

    /// Runs once, before the first call and before the sessions of an earlier daemon are taken over.
    /// It is the place to migrate stored data, and to subscribe to [`Service::step_events`].
    async fn starting(self: Arc<Self>, _service: &Arc<Service>) -> Result<()> {
        Ok(())
    }

    /// May run in the task that reads from Chrome, so it must not block, write to the store, or take a
    /// lock that is held for long. Spawn a task for such work.
    fn on_event(self: Arc<Self>, _event: &Event<'_>) {}

    /// May refuse a call. Its session and tab are resolved, if it has them and they exist already.
    async fn before_call(&self, _call: &Call) -> Result<()> {
        Ok(())
    }

    /// Runs just before the tool does, once the call is admitted and has its turn. Whatever the extension begins
    /// here, the hook that it returns can end: that runs exactly once, and only for this call.
    fn begin_call(self: Arc<Self>, _call: &Call) -> Option<Box<dyn CallHook>> {
        None
    }

    /// Whether it films this call. An action then brings its element into view first, and calls `before_input`.
    fn is_filming(&self, _call: &Call) -> bool {
        false
    }

    /// Runs between two inputs of a filmed action, which waits for it. `choices` are the options of a `<select>`
    /// that is about to be set, and are not redacted.
    async fn before_input(&self, _call: &Call, _choices: &[String]) {}

    /// Runs before `after_call`, so that the caller's next call finds what it has noted. An action's outcome is
    /// redacted, and the call's arguments are not.
    fn call_succeeded(&self, _call: &Call, _outcome: Option<&ActionOutcome>) {}

    /// Runs for each step that a person shows while they teach.
    fn step_taught(&self, _session: &Arc<Session>, _step: &TaughtStep) {}

    /// Whether the daemon must go on running though it has no session and no call.
    fn is_in_use(&self) -> bool {
        false
    }

    /// Sees, and may add to, every reply before it is redacted. Refusals come here too, so it has no
    /// `before_call` to pair with.
    async fn after_call(&self, _call: &Call, _outcome: &mut Result<Reply>) {}

    /// Runs each time a session gets a browser connection, before any of its tabs load.
    async fn session_connected(&self, _session: &Arc<Session>) -> Result<()> {
        Ok(())
    }

    /// Runs while the session's tabs are still open.
    async fn session_closing(&self, _session: &Arc<Session>) {}

    fn redactor(self: Arc<Self>) -> Option<Arc<dyn Redactor>> {
        None
    }

    fn secrets(self: Arc<Self>) -> Option<Arc<dyn Secrets>> {
        None
    }

    fn supplier(self: Arc<Self>) -> Option<Arc<dyn BrowserSupplier>> {
        None
    }
}

/// The end of what [`Extension::begin_call`] began. A closure will do.
pub trait CallHook: Send {
    /// Runs when the tool has ended, failed, panicked or been cancelled. `failure` is the code of its error.
    fn end(self: Box<Self>, call: &Call, failure: Option<Code>);
}

impl<F: FnOnce(&Call, Option<Code>) + Send> CallHook for F {
    fn end(self: Box<Self>, call: &Call, failure: Option<Code>) {
        self(call, failure);
    }
}

/// Offers a person's browser under a profile's name.
#[async_trait]
pub trait BrowserSupplier: Send + Sync {
    fn profile(&self) -> &'static str;

    /// While it is, the profile is the command line's default.
    fn is_available(&self, service: &Service) -> bool;

    /// The browser that a session opened now would get.
    fn find(&self, service: &Service) -> Result<Supplied>;

    /// Connects to that same browser, also from a later daemon.
    async fn connect(&self, service: &Service, address: &str) -> Result<Link>;
}

/// A source of values that the model may use but not see.
#[async_trait]
pub trait Secrets: Send + Sync {
    /// The value, if it may be typed into a frame of this origin.
    async fn for_typing(&self, call: &Call, name: &str, origin: &str) -> Result<Zeroizing<String>>;

    /// The names and values that belong to an origin.
    async fn bound_to(&self, call: &Call, origin: &str)
    -> Result<Vec<(String, Zeroizing<String>)>>;

    /// Seals what a script returned, bound to the origin of the tab.
    async fn seal(&self, call: &Call, name: &str, value: serde_json::Value) -> Result<Reply>;

    /// Hides a value that is kept elsewhere.
    fn conceal(&self, name: &str, value: &str);

    /// As `conceal`, but parts of it are hidden too, as those of a sealed secret are. It may block.
    fn conceal_with_parts(&self, name: &str, value: &str) {
        self.conceal(name, value);
    }
}
