//! Where site intelligence meets core: its tools, its config, and what it watches.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use tabwright_core::base::CallId;
use tabwright_core::pipeline::{Behavior, CallHook};
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Call, Config, Event, Extension, Reply, Result, Service, Session, Tool};
use tokio::sync::OnceCell;

use crate::knowledge::Knowledge;
use crate::observer::{Observer, conceal};
use crate::wasm::Wasm;
use crate::webmcp::WebMcp;
use crate::{Kind, Origin, Registry, Runner, tools};

const SECTION: &str = "site_intel";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub model: String,
    pub max_tokens: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { model: "claude-sonnet-5-6".into(), max_tokens: 16_000 }
    }
}

impl Settings {
    pub fn of(config: &Config) -> Result<Arc<Self>> {
        config.section(SECTION)
    }
}

pub struct SiteIntel {
    /// For each kind of adapter that does not run in the page.
    pub(crate) runners: Vec<(Kind, Box<dyn Runner>)>,
    pub(crate) observer: Observer,
    pub(crate) webmcp: WebMcp,
    /// Where the calls began whose selector worked, until their outcome is known.
    pub(crate) worked_on: Mutex<HashMap<CallId, Origin>>,
    stored_tokens_hidden: OnceCell<()>,
    /// The sessions and origins whose adapters `navigate` has mentioned.
    mentioned: Mutex<HashSet<(String, Origin)>>,
}

impl Default for SiteIntel {
    fn default() -> Self {
        Self {
            runners: vec![(Kind::Wasm, Box::new(Wasm::default()))],
            observer: Observer::default(),
            webmcp: WebMcp::default(),
            worked_on: Mutex::default(),
            stored_tokens_hidden: OnceCell::new(),
            mentioned: Mutex::default(),
        }
    }
}

impl SiteIntel {
    fn mention_adapters(&self, call: &Call) -> Option<()> {
        let key = (call.known_session()?.id.clone(), Origin::of(&call.known_tab()?.url())?);
        if self.mentioned.lock().contains(&key) {
            return None;
        }
        let adapters = Registry::new(call.service().opened_store()?)
            .on(&key.1)
            .ok()
            .filter(|found| !found.is_empty())?;
        let operations = adapters.iter().flat_map(|adapter| &adapter.manifest.operations);
        let names: Vec<_> = operations.map(|operation| operation.name.as_str()).take(20).collect();
        call.add_meta(
            "_adapters",
            format!(
                "call_site_api offers {} here; get_site_knowledge has the details.",
                names.join(", ")
            ),
        );
        self.mentioned.lock().insert(key);
        Some(())
    }
}

#[async_trait]
impl Extension for SiteIntel {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        tools::all(&self)
    }

    fn config_sections(&self) -> &'static [&'static str] {
        &[SECTION]
    }

    fn check_config(&self, config: &Config) -> Result<()> {
        Settings::of(config).map(drop)
    }

    fn on_event(self: Arc<Self>, event: &Event<'_>) {
        match event {
            Event::Request { tab, exchange } => {
                Session::of(tab).iter().for_each(|session| self.observer.see(session, exchange))
            }
            Event::TabClosed(tab) => {
                let tab = Arc::clone(tab);
                tokio::spawn(async move { self.webmcp.forget(&tab) });
            }
            Event::SessionClosed(session) => {
                self.mentioned.lock().retain(|(id, _)| *id != session.id);
                self.observer.steps.forget_session(&session.id);
            }
            _ => {}
        }
    }

    async fn before_call(&self, call: &Call) -> Result<()> {
        if call.tool().name == "generate_adapter" {
            // Refused here, before a browser is started for nothing.
            tools::api_key(call)?;
        }
        Ok(())
    }

    fn begin_call(self: Arc<Self>, call: &Call) -> Option<Box<dyn CallHook>> {
        self.watch_call(call)
    }

    fn call_succeeded(&self, call: &Call, outcome: Option<&ActionOutcome>) {
        self.learn_from_success(call, outcome);
    }

    async fn after_call(&self, call: &Call, outcome: &mut Result<Reply>) {
        self.worked_on.lock().remove(&call.id());
        if call.does(Behavior::OpensAddress) && outcome.is_ok() {
            self.mention_adapters(call);
        }
    }

    /// A token that an earlier process saw may still be in a page.
    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        let hide = || async {
            let knowledge = Knowledge::new(Service::of(session).store().await?);
            for profile in knowledge.profiles_with_tokens()? {
                knowledge
                    .tokens(&profile, 0)?
                    .iter()
                    .for_each(|token| conceal(Service::of(session), &token.name, &token.value));
            }
            Ok(())
        };
        self.stored_tokens_hidden.get_or_try_init(hide).await.copied()
    }
}
