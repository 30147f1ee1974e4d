//! From what a call asks for to the session that it gets.

use std::sync::Arc;

use super::{Call, policy};
use crate::base::{Caller, Error, Hosting, Preferred, Result, platform};
use crate::browser::{Attached, Launched, Remote, Source, Supplied};
use crate::session::{Opening, Session, SessionPlan};

/// The session that a client's first call opens, once, however many calls come together.
pub(super) async fn open_first_session(call: &Call) -> Result<()> {
    let (sessions, client) = (&call.service().sessions, &call.caller().client);
    let _only_one = sessions.opening_lock(client).lock_owned().await;
    if sessions.current(client)?.is_none() {
        let session = open_session(call, Opening::default()).await?;
        call.add_meta("_opened", format!("session {} on profile {}", session.id, session.profile));
    }
    Ok(())
}

/// The new session and its first tab become the client's current ones.
pub(crate) async fn open_session(call: &Call, opening: Opening) -> Result<Arc<Session>> {
    let name = opening.profile.as_deref().unwrap_or_else(|| default_profile(call));
    let profile = call
        .config()
        .profile(name)
        .map_or_else(|| profile_name(name), |known| Ok(known.name.clone()))?;
    let mut source = source_for(call, &profile, opening.attach)?;
    if let Source::Supplied(Supplied { is_default, .. }) = &mut source {
        *is_default = opening.profile.is_none();
    }
    let plan = || {
        let options = policy::combine_options(call, &profile, opening.options, &mut source)?;
        Ok(SessionPlan { profile, options, source })
    };
    Session::open(call.service().as_host(), call.caller().client.clone(), plan).await
}

/// The profile of a call that names none. At a shell that is the person's own browser while it can be
/// reached, unless the config forbids that or it would escape the rules of `default`.
pub(crate) fn default_profile(call: &Call) -> &str {
    let Caller { profile, is_user, .. } = call.caller();
    if let Preferred::Named(name) = profile {
        return name;
    }
    let rules = |profile| policy::configured(call.config(), Some(profile), None).ok();
    let fits = |profile| {
        rules(profile).zip(rules("default")).is_some_and(|(theirs, usual)| {
            theirs.allow_attach && theirs.allowed_domains.is_empty() && theirs.are_within(&usual)
        })
    };
    let mut offered =
        call.service().suppliers().filter(|_| *is_user || *profile == Preferred::Everyday);
    offered
        .find(|supplier| supplier.is_available(call.service()) && fits(supplier.profile()))
        .map_or("default", |supplier| supplier.profile())
}

/// The name becomes a folder's, and some file systems ignore case.
fn profile_name(name: &str) -> Result<String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(plain)
    {
        return Ok(name.to_ascii_lowercase());
    }
    Err(Error::invalid("that is not a profile name")
        .hint("Use up to 64 letters, digits, dots, dashes and underscores."))
}

fn source_for(call: &Call, profile: &str, attach: Option<Attached>) -> Result<Source> {
    let configured = call.config().profile(profile);
    let own_dir = configured
        .and_then(|known| known.user_data_dir.as_ref())
        .map(|dir| call.caller().path(dir));
    let by_port = configured
        .and_then(|known| known.debug_port)
        .and_then(|port| format!("http://127.0.0.1:{port}").parse().ok());
    if attach.is_some() || by_port.is_some() {
        let data_dirs = own_dir
            .map_or_else(|| platform::everyday_data_dirs(&call.caller().env), |dir| vec![dir]);
        return Ok(Source::Attached(Attached {
            url: attach.and_then(|given| given.url).or(by_port),
            data_dirs,
        }));
    }
    if let Some(endpoint) = configured.and_then(|known| known.endpoint()) {
        let note = "A remote browser keeps no logins between sessions. restore_snapshot or restore_session_checkpoint brings them.";
        call.add_meta("_note", note);
        let remote = Remote::new(call.caller(), call.config(), profile, endpoint)?;
        let is_unshared = call.args().get("own_browser").is_some_and(|flag| flag == true);
        return Ok(Source::Remote(if is_unshared { remote.unshared() } else { remote }));
    }
    if let Some(supplier) = call.service().supplier(profile).filter(|_| own_dir.is_none()) {
        return supplier.find(call.service()).map(Source::Supplied);
    }
    // A snap has a /tmp of its own, which does for a profile that is thrown away.
    let is_kept_at_home = own_dir.is_none() && call.service().hosting() != Hosting::Throwaway;
    let data_dir = match own_dir {
        Some(dir) => dir,
        None => call.service().home().folder("profiles")?.join(profile_name(profile)?),
    };
    let mut launched = Launched::new(call.caller(), call.config(), data_dir)?;
    if !launched.data_dir.exists() {
        call.add_meta("_note", format!("The profile {profile} is new, so it has no logins yet."));
    }
    if launched.lacks_display(call.caller(), call.config()) {
        let note = "No display was found, so Chrome has no window. The user can see it with `tabwright watch`.";
        call.add_meta("_note", note);
    }
    if is_kept_at_home {
        launched = launched.with_reachable_profile(call.service().home())?;
    }
    Ok(Source::Launched(launched))
}
