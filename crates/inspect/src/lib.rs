//! Finding out why a page is broken, slow or inaccessible: its console, its requests and audits.
//! Requests can also be saved as a HAR file, or mocked.

mod audit;
mod clear;
mod console;
mod filters;
mod har;
mod issues;
mod messages;
mod mock;
mod network;
mod objects;
mod protocol;
mod search;
mod sources;
mod steps;
mod timing;
mod watch;

use std::sync::Arc;

use async_trait::async_trait;
use tabwright_core::pipeline::CallHook;
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Call, Config, Event, Extension, Result, Service, Session, Tool};

use self::audit::axe;
use self::mock::MockSets;
use self::watch::Watches;

const GROUP: &str = "inspect";

#[derive(Default)]
pub struct Inspect {
    mocks: Arc<MockSets>,
    watches: Arc<Watches>,
}

#[async_trait]
impl Extension for Inspect {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        let watches = &self.watches;
        let others = [
            console::tool(watches),
            clear::tool(watches),
            har::tool(watches),
            mock::tool(&self.mocks),
            audit::tool(watches),
            axe::tool(),
        ];
        Tool::group(GROUP, network::tools(watches).into_iter().chain(others))
    }

    fn config_sections(&self) -> &'static [&'static str] {
        &[axe::SECTION]
    }

    fn check_config(&self, config: &Config) -> Result<()> {
        config.section::<axe::Settings>(axe::SECTION).map(drop)
    }

    fn on_event(self: Arc<Self>, event: &Event<'_>) {
        match event {
            Event::TargetAttached { tab, cdp } => self.watches.listen(tab, cdp),
            Event::Navigated { tab, same_document: false, .. } => {
                self.watches.of(tab).places.lock().clear()
            }
            Event::TabClosed(tab) => self.watches.forget(tab),
            _ => {}
        }
    }

    fn begin_call(self: Arc<Self>, call: &Call) -> Option<Box<dyn CallHook>> {
        steps::begin(&self.watches, call)
    }

    fn call_succeeded(&self, call: &Call, outcome: Option<&ActionOutcome>) {
        outcome.into_iter().for_each(|outcome| steps::name_target(&self.watches, call, outcome));
    }

    async fn starting(self: Arc<Self>, service: &Arc<Service>) -> Result<()> {
        self.mocks.load(service).await
    }

    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        self.mocks.install(session);
        Ok(())
    }

    async fn session_closing(&self, session: &Arc<Session>) {
        self.mocks.forget(session);
    }
}
