//! The person: a page on which they watch the sessions, and the hand-off of a session to them.
//!
//! `holds` knows which sessions a person has paused or taken over, and `gate` keeps the agent out of those. `server`
//! lets a browser in, and `viewer` talks to it. The page itself is in `view/`.

mod admission;
mod command;
mod fence;
mod gate;
mod hand_off;
mod holds;
mod server;
mod timeline;
mod viewer;

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use tabwright_core::pipeline::TaughtStep;
use tabwright_core::{Behavior, Call, Config, Extension, Reply, Result, Service, Session, Tool};

pub use command::WatchCommand;
use holds::Holds;
use server::Server;

/// `[live]`
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// By default any free one.
    port: Option<u16>,
    /// How long a viewer may be silent before the agent gets control back.
    absence_seconds: std::num::NonZeroU64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            port: None,
            absence_seconds: const { std::num::NonZeroU64::new(30).expect("it is not zero") },
        }
    }
}

impl Settings {
    /// A mistake in the file must not shut a person out.
    fn absence(service: &Service) -> std::time::Duration {
        let settings = service.config().and_then(|config| config.section::<Self>("live"));
        std::time::Duration::from_secs(settings.unwrap_or_default().absence_seconds.get())
    }
}

#[derive(Default)]
pub struct Live {
    holds: Arc<Holds>,
    /// `None` while nobody watches.
    server: Mutex<Option<Arc<Server>>>,
    /// Held while the server starts or stops.
    serving: tokio::sync::Mutex<()>,
}

impl Live {
    fn server(&self) -> Option<Arc<Server>> {
        self.server.lock().clone()
    }
}

#[async_trait]
impl Extension for Live {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        let hand_off = "Ask the user to take over the tab, as for a sign-in, a CAPTCHA or to teach a job, and wait for them.";
        let watch = "Open the live view's port for one key. `tabwright watch` makes the key and calls this.";
        let tools = [
            Tool::of(&self, hand_off::NAME, hand_off, hand_off::hand_off)
                .beside_tab()
                .waits(600)
                .keeps_own_time()
                .runs_as_job()
                .declares(Behavior::ClosesTab)
                .positional(&["reason"]),
            Tool::of(&self, command::TOOL, watch, server::open_for_key).user_only(),
        ];
        Tool::group("live", tools)
    }

    fn config_sections(&self) -> &'static [&'static str] {
        &["live"]
    }

    fn check_config(&self, config: &Config) -> Result<()> {
        config.section::<Settings>("live").map(drop)
    }

    async fn starting(self: Arc<Self>, service: &Arc<Service>) -> Result<()> {
        server::reopen_for_viewers(&self, service).await
    }

    fn is_in_use(&self) -> bool {
        self.server().is_some()
    }

    async fn before_call(&self, call: &Call) -> Result<()> {
        gate::admit(self, call).await
    }

    async fn after_call(&self, call: &Call, reply: &mut Result<Reply>) {
        gate::review(self, call, reply);
    }

    fn step_taught(&self, session: &Arc<Session>, step: &TaughtStep) {
        self.holds.find(session).inspect(|hold| hold.note_taught(step));
    }

    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        self.server().inspect(|server| server.fence.put_around(session));
        Ok(())
    }

    async fn session_closing(&self, session: &Arc<Session>) {
        self.holds.forget(session);
    }
}
