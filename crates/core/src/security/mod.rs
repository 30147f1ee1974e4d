//! The trust boundary: which tools a call may use, where a session may go, and the record of both.

pub mod audit;
pub mod domains;
mod launch;
mod navigation;
mod options;
pub(crate) mod picture;
mod rules;
mod stealth;
pub mod unescape;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;
use tabwright_store::{Store, Table};
use url::Url;

pub use launch::Guards;
pub(crate) use navigation::Blocked;
pub use navigation::check_url;
pub use options::{Anonymization, Asked, Mode};
pub(crate) use options::{configured, settle};
pub use picture::cover;
pub use rules::Rules;

use crate::browser::Browser;
use crate::session::default_profile;
use crate::tab::Interceptor;
use crate::tool::{Body, Scope};
use crate::{Call, Code, Config, Error, Event, Extension, Reply, Result, Session, text};

/// The tools that count towards `max_navigations`, with `new_tab` when it has a `url`.
const NAVIGATING: [&str; 4] = ["navigate", "go_back", "go_forward", "reload"];
/// The tools that can take a tab away from a page that is not allowed.
const LEAVING: [&str; 4] = ["navigate", "go_back", "go_forward", "close_tab"];

#[derive(Default)]
pub(crate) struct Security {
    /// The connections whose document requests are paused.
    guarded: tokio::sync::Mutex<Vec<Weak<Browser>>>,
    /// By client, so that opening another session does not reset the config's budget.
    navigations: Mutex<HashMap<String, u32>>,
}

fn denied(why: String) -> Error {
    Error::new(Code::PermissionDenied, why).hint(
        "Only the user can change that rule, in config.toml or by opening a session without it.",
    )
}

fn navigation_counts(store: &Store) -> Table<u32> {
    store.table("navigations")
}

/// A misspelt name in `blocked_tools` would block nothing.
fn check_tool_names(call: &Call, rules: &Rules, code: Code) -> Result<()> {
    match rules
        .allowed_tools
        .union(&rules.blocked_tools)
        .find(|name| call.service().tool(name).is_none())
    {
        Some(name) => Err(Error::new(
            code,
            format!(
                "allowed_tools or blocked_tools names {}, which is not a tool",
                text::quote(name)
            ),
        )),
        None => Ok(()),
    }
}

/// Logins may not move to a session with fewer guards than their own profile has.
pub(crate) fn check_restore(call: &Call, from: &str) -> Result<()> {
    let session = call.session()?;
    if from.eq_ignore_ascii_case(&session.profile) {
        return Ok(());
    }
    let ours = options::configured(call.config(), Some(&session.profile), Some(&session.source))?
        .and(&session.options.rules)?;
    let theirs = options::configured(call.config(), Some(from), None)?;
    if !(ours.allow_cross_profile_restore && theirs.allow_cross_profile_restore) {
        return Err(denied(format!(
            "allow_cross_profile_restore is off, so the logins of {from} stay in that profile"
        )));
    }
    if !ours.are_within(&Rules { allow_attach: true, ..theirs }) {
        return Err(denied(format!(
            "the profile {from} has rules that this session lacks, so its logins cannot be restored here"
        )));
    }
    Ok(())
}

/// The address of the call's tab, if that is not allowed: a person's own tab, or a page that came from a cache.
fn stray_url(call: &Call) -> Option<Url> {
    let (session, url) = (call.session().ok()?, Url::parse(&call.known_tab()?.url()).ok()?);
    (url.origin().is_tuple() && !session.options.rules.permits_url(&url)).then_some(url)
}

fn stray_error(url: &Url) -> Error {
    Error::new(
        Code::PermissionDenied,
        format!(
            "the tab is on {}, which is outside allowed_domains",
            url.origin().ascii_serialization()
        ),
    )
    .hint("Navigate it to an allowed address, or use another tab.")
}

impl Security {
    async fn spend_navigation(
        &self,
        call: &Call,
        session: Option<&Session>,
        configured: Option<u32>,
        all: Option<u32>,
    ) -> Result<()> {
        let spent = |most: u32, who: &str| {
            denied(format!("{who} has used all {most} of its max_navigations"))
        };
        if let (Some(most), Some(session)) = (all, session) {
            let counts = navigation_counts(call.service().store().await?);
            if counts.update("", &session.id, |used| Some(used.unwrap_or(0).saturating_add(1)))?
                > Some(most)
            {
                return Err(spent(most, "this session"));
            }
        }
        // The command line is one client for ever, so only its sessions have a budget.
        if let Some(most) = configured.filter(|_| !call.caller().is_user) {
            let mut by_client = self.navigations.lock();
            let used = by_client.entry(call.caller().client.clone()).or_default();
            *used = used.saturating_add(1);
            if *used > most {
                return Err(spent(most, "this client"));
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Extension for Security {
    fn check_config(&self, config: &Config) -> Result<()> {
        let check = |profile: &crate::config::Profile| {
            let invalid = |error: Error| {
                Error::new(
                    Code::ConfigError,
                    format!("config.toml, profile {}: {error}", profile.name),
                )
                .hint(error.hint)
            };
            config.security.and(&profile.security).map(drop).map_err(invalid)
        };
        config.profiles.iter().try_for_each(check)
    }

    async fn before_call(&self, call: &Call) -> Result<()> {
        let (name, config) = (call.tool().name, call.config());
        let named = call.args().get("profile").and_then(|profile| profile.as_str());
        let opens = matches!(name, "open_session" | "attach_session");
        let session = call.known_session();
        let session = session.as_deref();
        let mut configured = match session.filter(|_| !opens) {
            Some(session) => {
                options::configured(config, Some(&session.profile), Some(&session.source))?
            }
            None => options::configured(
                config,
                named.or_else(|| {
                    (opens || call.tool().scope != Scope::Nothing).then(|| default_profile(call))
                }),
                None,
            )?,
        };
        check_tool_names(call, &configured, Code::ConfigError)?;
        let theirs = named.and_then(|name| config.profile(name)).map(|profile| &profile.security);
        let permits = |configured: &Rules, tool: &str| {
            [Some(configured), theirs, session.map(|session| &session.options.rules)]
                .into_iter()
                .flatten()
                .all(|rules| rules.permits_tool(tool))
        };
        if !permits(&configured, name) {
            return Err(denied(format!("{name} is not allowed by allowed_tools or blocked_tools")));
        }
        if call.runs_script() && !permits(&configured, "evaluate") {
            return Err(denied(format!(
                "this call of {name} would run the model's script, and evaluate is not allowed"
            )));
        }
        if name == "attach_session" && !configured.allow_attach {
            return Err(denied(
                "allow_attach is off, so no running browser may be attached".into(),
            ));
        }
        if let Ok(session) = call.session()
            && name != "close_session"
            && !session.options.rules.are_within(&configured.standing())
        {
            return Err(denied(format!(
                "config.toml has stricter rules now than session {} was opened with",
                session.id
            ))
            .hint("Call close_session, and then open_session."));
        }
        if let Some(url) = stray_url(call).filter(|_| !LEAVING.contains(&name)) {
            return Err(stray_error(&url));
        }
        if NAVIGATING.contains(&name) || (name == "new_tab" && call.args().contains_key("url")) {
            let of_config = configured.max_navigations;
            configured.max_navigations = of_config
                .into_iter()
                .chain(session.and_then(|session| session.options.rules.max_navigations))
                .min();
            self.spend_navigation(call, session, of_config, configured.max_navigations).await?;
        }
        Ok(())
    }

    async fn after_call(&self, call: &Call, outcome: &mut Result<Reply>) {
        let Ok(session) = call.session() else { return };
        let name = call.tool().name;
        if let Some(url) = stray_url(call).filter(|_| outcome.is_ok() && name != "close_tab") {
            *outcome = Err(stray_error(&url));
        }
        let blocked = std::mem::take(&mut *session.blocked.lock());
        let rules = &session.options.rules;
        let lines: Vec<String> = blocked
            .iter()
            .map(|blocked| navigation::outside(rules, &call.excerpt(&blocked.url, 300)).message)
            .collect();
        let is_ours = |blocked: &&Blocked| {
            call.known_tab().is_none_or(|tab| blocked.tab.as_ref() == Some(&tab.id))
        };
        let own = blocked
            .iter()
            .rfind(is_ours)
            .filter(|_| NAVIGATING.contains(&name) || name == "new_tab");
        match (own, &mut *outcome) {
            _ if blocked.is_empty() => {}
            (Some(own), Err(Error { code: Code::NavigationFailed, .. })) => {
                *outcome = Err(navigation::outside(rules, &own.url))
            }
            (Some(own), Ok(Reply { body: Body::Text { lead, .. }, .. }))
                if lead == crate::tools::NOT_MOVED =>
            {
                *outcome = Err(navigation::outside(rules, &own.url))
            }
            (_, Ok(Reply { body: Body::Text { header, .. }, .. }))
                if call.tool().effect != crate::tool::Effect::ReadOnly =>
            {
                *header = lines
                    .iter()
                    .chain([&*header])
                    .filter(|line| !line.is_empty())
                    .cloned()
                    .collect::<Vec<_>>()
                    .join("\n");
            }
            _ => call.add_meta("_blocked", lines),
        }
    }

    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        static LINK_LOCAL: LazyLock<Arc<dyn Interceptor>> =
            LazyLock::new(|| Arc::new(navigation::LinkLocal));
        session.interceptors.remove(&LINK_LOCAL);
        session.interceptors.add(LINK_LOCAL.clone());
        if session.options.rules.allowed_domains.is_empty() {
            return Ok(());
        }
        let browser = session.browser()?;
        let mut guarded = self.guarded.lock().await;
        guarded.retain(|known| known.strong_count() > 0);
        if !guarded.iter().any(|known| std::ptr::eq(known.as_ptr(), &*browser)) {
            navigation::guard(session.service(), &browser).await.map_err(|error| {
                match error.code {
                    Code::CdpError => Error::new(
                        Code::Unsupported,
                        format!("this browser cannot enforce allowed_domains: {error}"),
                    )
                    .hint("Use open_session on a profile that tabwright launches."),
                    _ => error,
                }
            })?;
            guarded.push(Arc::downgrade(&browser));
        }
        Ok(())
    }

    fn on_event(self: Arc<Self>, event: &Event<'_>) {
        match event {
            Event::TargetAttached { tab, cdp } => {
                if let Some(session) = tab.session().ok().filter(|session| session.options.stealth)
                {
                    stealth::correct(&session, cdp);
                }
            }
            Event::SessionClosed(session) => {
                let _ = session
                    .service()
                    .opened_store()
                    .map(|store| navigation_counts(store).delete("", &session.id));
            }
            _ => {}
        }
    }
}
