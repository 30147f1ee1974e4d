//! Opening a session on a profile.

use std::sync::Arc;

use super::{Options, Session, Sessions, Status};
use crate::browser::{Attached, Launched, Remote, Source, Supplied};
use crate::tool::Preferred;
use crate::{Call, Caller, Code, Error, Event, Result, platform, security};

const MAX_SESSIONS: usize = 32;

#[derive(Default)]
pub struct Opening {
    /// The caller's default if not given.
    pub profile: Option<String>,
    pub options: Options,
    /// Use this running browser instead of the profile's.
    pub attach: Option<Attached>,
}

impl Sessions {
    /// The session that a client's first call opens, once, however many calls come together.
    pub(crate) async fn open_first(&self, call: &Call, opening: Opening) -> Result<()> {
        let _only_one = self.opening_lock(&call.caller().client).lock_owned().await;
        if self.current(&call.caller().client)?.is_none() {
            let session = self.open(call, opening).await?;
            call.add_meta(
                "_opened",
                format!("session {} on profile {}", session.id, session.profile),
            );
        }
        Ok(())
    }

    /// The new session and its first tab become the client's current ones.
    pub async fn open(&self, call: &Call, opening: Opening) -> Result<Arc<Session>> {
        let service = call.service();
        let name = opening.profile.as_deref().unwrap_or_else(|| default_profile(call));
        let profile = call
            .config()
            .profile(name)
            .map_or_else(|| profile_name(name), |known| Ok(known.name.clone()))?;
        let mut source = source_for(call, &profile, opening.attach)?;
        if let Source::Supplied(Supplied { is_default, .. }) = &mut source {
            *is_default = opening.profile.is_none();
        }
        let (session, is_within_limit) = {
            // Of two sessions that open together, the second must see the rules of the first.
            static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
            let _alone = ONE_AT_A_TIME.lock();
            let options = security::settle(call, &profile, opening.options, &mut source)?;
            let session = Session::new(service, self.new_session_id()?, profile, options, source);
            (session.clone(), self.insert_within(&session, MAX_SESSIONS))
        };
        if !is_within_limit {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("{MAX_SESSIONS} sessions are open, which is the limit"),
            )
            .hint("Close one; list_sessions shows them."));
        }
        let client = call.caller().client.clone();
        // In a task of its own, so that a cancelled call leaves nothing half open.
        let opened = tokio::spawn(async move {
            let started = session.start(&client).await;
            if started.is_err() {
                session.close("it could not be opened", None).await;
            }
            started.map(|()| session)
        });
        opened.await.map_err(Error::internal)?
    }
}

impl Session {
    async fn start(self: &Arc<Self>, client: &str) -> Result<()> {
        let _in_use = self.in_use();
        let (store, browser) = tokio::join!(self.service.store(), self.join_browser());
        store.and(browser)?;
        self.announce_connection().await?;
        let tab = self.new_tab().await?;
        self.set_status(Status::Alive, "");
        self.service.sessions.switch(client, &tab)?;
        tokio::spawn(self.clone().supervise());
        self.service.emit(&Event::SessionOpened(self));
        Ok(())
    }

    pub(super) async fn join_browser(&self) -> Result<()> {
        let join = self.service.browsers.join(&self.service, self.source.backend(), &self.id);
        // A Grid's queue can take minutes, and is left by hanging up. A launch is seen through, so that it can be undone.
        let joined = match self.source {
            Source::Remote(_) => self.closing.run_until_cancelled(join).await,
            _ => Some(join.await),
        };
        *self.browser.lock() = joined.transpose()?;
        if self.closing.is_cancelled() {
            self.service.browsers.leave(&self.service, self.source.backend(), &self.id).await;
            return Err(Error::new(
                Code::SessionEnded,
                "the session was closed while it connected",
            )
            .hint("Call open_session."));
        }
        Ok(())
    }

    pub(super) async fn announce_connection(self: &Arc<Self>) -> Result<()> {
        for extension in self.service.extensions() {
            extension.session_connected(self).await?;
        }
        Ok(())
    }
}

/// The profile of a call that names none. At a shell that is the person's own browser while it can be
/// reached, unless the config forbids that or it would escape the rules of `default`.
pub(crate) fn default_profile(call: &Call) -> &str {
    let Caller { profile, is_user, .. } = call.caller();
    if let Preferred::Named(name) = profile {
        return name;
    }
    let rules = |profile| security::configured(call.config(), Some(profile), None).ok();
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
        return Remote::new(call.caller(), call.config(), profile, endpoint).map(Source::Remote);
    }
    if let Some(supplier) = call.service().supplier(profile).filter(|_| own_dir.is_none()) {
        return supplier.find(call.service()).map(Source::Supplied);
    }
    let data_dir = match own_dir {
        Some(dir) => dir,
        None => call.service().home().folder("profiles")?.join(profile_name(profile)?),
    };
    let launched = Launched::new(call.caller(), call.config(), data_dir)?;
    if !launched.data_dir.exists() {
        call.add_meta("_note", format!("The profile {profile} is new, so it has no logins yet."));
    }
    Ok(Source::Launched(launched))
}
