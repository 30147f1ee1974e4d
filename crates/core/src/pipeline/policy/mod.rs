//! The trust boundary: which calls may run, and where their tabs may be.

mod behavior;
mod budget;
mod denial;
mod options;

use serde_json::Value;
use url::Url;

use super::opening::default_profile;
use super::{Answer, Call, Scope, Setback};
use crate::base::config::{Profile, Rules, domains};
use crate::base::{Code, Config, Error, Result, text};
use crate::page::Deed;
use crate::session::Session;
use crate::session::network_guard::BlockedNavigation;
use crate::tab::Tab;
pub use behavior::Behavior;
pub(super) use budget::{NavigationBudgets, forget_navigations};
pub use denial::Denial;
pub use options::Asked;
pub(super) use options::{combine_options, configured};

pub(super) fn check_config(config: &Config) -> Result<()> {
    let check = |profile: &Profile| {
        let invalid = |error: Error| {
            Error::new(Code::ConfigError, format!("config.toml, profile {}: {error}", profile.name))
                .hint(error.hint)
        };
        config.security.and(&profile.security).map(drop).map_err(invalid)
    };
    config.profiles.iter().try_for_each(check)
}

/// A misspelt name in `blocked_tools` would block nothing.
fn check_tool_names(call: &Call, rules: &Rules, code: Code) -> Result<()> {
    let mut named = rules.allowed_tools.union(&rules.blocked_tools);
    let Some(name) = named.find(|name| call.service().tool(name).is_none()) else { return Ok(()) };
    Err(Error::new(
        code,
        format!("allowed_tools or blocked_tools names {}, which is not a tool", text::quote(name)),
    ))
}

fn configured_for(call: &Call, session: &Session) -> Result<Rules> {
    configured(call.config(), Some(&session.profile), Some(&session.source))
}

/// Refuses an address that the session may not open.
pub fn check_address(session: &Session, config: &Config, url: &Url) -> Result<(), Denial> {
    if domains::is_link_local(url) && !config.browser.allow_link_local {
        return Err(Denial::LinkLocal { url: url.to_string() });
    }
    if session.options.rules.permits_url(url) {
        Ok(())
    } else {
        Err(outside(session, url.as_str()))
    }
}

fn outside(session: &Session, url: &str) -> Denial {
    Denial::OutsideAllowedDomains { url: url.into(), allowed: session.options.rules.domain_list() }
}

/// Logins may not move to a session with fewer guards than their own profile has.
pub(crate) fn check_restore(call: &Call, from: &str) -> Result<(), Setback> {
    let session = call.session()?;
    if from.eq_ignore_ascii_case(&session.profile) {
        return Ok(());
    }
    let ours = configured_for(call, session)?.and(&session.options.rules)?;
    let theirs = configured(call.config(), Some(from), None)?;
    if !(ours.allow_cross_profile_restore && theirs.allow_cross_profile_restore) {
        return Err(Denial::CrossProfileRestoreOff { from: from.into() }.into());
    }
    if !ours.are_within(&Rules { allow_attach: true, ..theirs }) {
        return Err(Denial::SourceProfileIsStricter { from: from.into() }.into());
    }
    Ok(())
}

/// The call's tab may be on a page that is not allowed: a person's own tab, or a page that came from a cache.
fn check_tab_address(call: &Call) -> Result<(), Denial> {
    call.session()
        .ok()
        .zip(call.known_tab())
        .map_or(Ok(()), |(session, tab)| check_tab(session, tab))
}

pub(super) fn check_tab(session: &Session, tab: &Tab) -> Result<(), Denial> {
    let is_stray = |url: &Url| url.origin().is_tuple() && !session.options.rules.permits_url(url);
    Url::parse(&tab.url()).ok().filter(is_stray).map_or(Ok(()), |url| {
        Err(Denial::TabOutsideAllowedDomains { origin: url.origin().ascii_serialization() })
    })
}

/// Refuses a tool that any of the rules forbids, and a script if any forbids the tool that governs scripts.
fn check_tool(call: &Call, all_rules: &[&Rules]) -> Result<(), Denial> {
    let is_allowed = |name, is_always_listed| {
        all_rules.iter().all(|rules| rules.allows_tool(name, is_always_listed))
    };
    // Without these two, no rule could be taken on or left behind.
    let is_always_listed = call.does(Behavior::ClosesSession)
        || (call.does(Behavior::OpensSession) && !call.does(Behavior::AttachesToBrowser));
    let tool = call.tool().name;
    if !is_allowed(tool, is_always_listed) {
        return Err(Denial::ToolNotAllowed { tool: tool.into() });
    }
    let mut governors = call
        .service()
        .tools()
        .iter()
        .filter(|tool| call.runs_script() && tool.does(Behavior::GovernsScripts, call.args()));
    match governors.find(|governor| !is_allowed(governor.name, false)) {
        Some(governor) => {
            Err(Denial::ScriptNotAllowed { tool: tool.into(), governed_by: governor.name.into() })
        }
        None => Ok(()),
    }
}

/// Decides whether a call may run. Its session and tab are resolved, if it has them and they exist already.
pub(super) async fn admit(call: &Call) -> Result<(), Setback> {
    let (config, session) = (call.config(), call.known_session());
    let named = call.args().get("profile").and_then(Value::as_str);
    let opens = call.does(Behavior::OpensSession);
    let configured = match session.as_deref().filter(|_| !opens) {
        Some(session) => configured_for(call, session)?,
        None => {
            let default =
                (opens || call.tool().scope != Scope::Nothing).then(|| default_profile(call));
            configured(config, named.or(default), None)?
        }
    };
    check_tool_names(call, &configured, Code::ConfigError)?;
    let mut all_rules = vec![&configured];
    all_rules.extend(named.and_then(|name| config.profile(name)).map(|profile| &profile.security));
    all_rules.extend(session.as_ref().map(|session| &session.options.rules));
    // A tool that reaches into another session by an id is bound by the caller's own rules too.
    let own = call
        .tool()
        .owning_tab
        .and_then(|_| call.service().sessions.of_client(&call.caller().client));
    let own_configured = own.as_deref().map(|own| configured_for(call, own)).transpose()?;
    all_rules.extend(own.iter().map(|own| &own.options.rules).chain(&own_configured));
    check_tool(call, &all_rules)?;
    if call.does(Behavior::AttachesToBrowser) && !configured.allow_attach {
        return Err(Denial::AttachNotAllowed.into());
    }
    if let Ok(session) = call.session()
        && !call.does(Behavior::ClosesSession)
        && !session.options.rules.are_within(&configured.standing())
    {
        return Err(Denial::ConfigIsStricter { session: session.id.clone() }.into());
    }
    if !call.does(Behavior::LeavesPage) {
        check_tab_address(call)?;
    }
    if call.does(Behavior::Navigates) {
        budget::spend_navigation(call, session.as_deref(), configured.max_navigations).await?;
    }
    Ok(())
}

/// Withholds an answer from a page that is not allowed, and adds the navigations that were stopped meanwhile.
pub(super) fn review(call: &Call, answer: &mut Result<Answer, Setback>) {
    let Ok(session) = call.session() else { return };
    if answer.is_ok()
        && !call.does(Behavior::ClosesTab)
        && let Err(denial) = check_tab_address(call)
    {
        *answer = Err(denial.into());
    }
    let blocked = session.take_blocked_navigations();
    let is_in_own_tab = |blocked: &&BlockedNavigation| {
        call.known_tab().is_none_or(|tab| blocked.tab.as_ref() == Some(&tab.id))
    };
    let has_stayed = match &*answer {
        Ok(Answer::Action(outcome)) => outcome.deed == Deed::Stayed,
        Ok(_) => false,
        Err(setback) => setback.code() == Code::NavigationFailed,
    };
    if let Some(own) =
        blocked.iter().rfind(is_in_own_tab).filter(|_| has_stayed && call.does(Behavior::Navigates))
    {
        *answer = Err(outside(session, &own.url).into());
        return;
    }
    let urls = blocked.into_iter().map(|blocked| blocked.url);
    match answer {
        Ok(Answer::Action(outcome)) => outcome.blocked_urls.extend(urls),
        _ if urls.len() == 0 => {}
        _ => call.add_meta(
            "_blocked",
            urls.map(|url| super::render::blocked_navigation(&call.redact(&url)))
                .collect::<Value>(),
        ),
    }
}
