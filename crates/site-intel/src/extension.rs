//! Where site intelligence meets core: its tools, its config, and what it watches.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use tabwright_core::page::Selector;
use tabwright_core::pipeline::{Behavior, CallHook};
use tabwright_core::{Call, Code, Config, Event, Extension, Reply, Result, Service, Session, Tool};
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
            stored_tokens_hidden: OnceCell::new(),
            mentioned: Mutex::default(),
        }
    }
}

/// The selector whose health this call tells of. A ref says nothing about the next visit.
fn tracked_selector(call: &Call) -> Option<&str> {
    let selector =
        call.args().get("selector")?.as_str().filter(|_| call.does(Behavior::ActsOnSelector))?;
    (!matches!(Selector::parse(selector), Ok(Selector::Ref(_)) | Err(_))).then_some(selector)
}

/// `site` is where the action began, as a click may leave it.
fn count_selector(call: &Call, site: &Origin, failure: Option<Code>) -> Option<()> {
    let missed = [
        Code::ElementNotFound,
        Code::AmbiguousSelector,
        Code::NotActionable,
        Code::ClickIntercepted,
    ];
    if failure.is_some_and(|code| !missed.contains(&code)) {
        return None;
    }
    let knowledge = Knowledge::new(call.service().opened_store()?);
    call.warn(knowledge.count_selector(site, tracked_selector(call)?, failure.is_none()).ok()??);
    Some(())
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
                self.mentioned.lock().retain(|(id, _)| *id != session.id)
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
        let site = tracked_selector(call).and_then(|_| Origin::of(&call.known_tab()?.url()))?;
        Some(Box::new(move |call: &Call, failure| {
            count_selector(call, &site, failure);
        }))
    }

    async fn after_call(&self, call: &Call, outcome: &mut Result<Reply>) {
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
