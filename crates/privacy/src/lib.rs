//! Anonymizing: personal data in what a session shows is replaced, and tokens turn back into it when typed.

mod detect;
mod settings;
mod tokens;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::{Mutex, RwLock};
use tabwright_core::session::{Anonymization, Mode};
use tabwright_core::{
    Call, Code, Config, Error, Event, Extension, Redactor, Reply, Result, Service, Session,
};

pub use detect::{Detector, Entity, Found, Pattern};
use settings::Settings;
use tokens::Tokens;

const SECTION: &str = "anonymization";

#[derive(Default)]
pub struct Privacy {
    /// The config as of the latest call.
    config: RwLock<Arc<Config>>,
    /// The tokens of each open session that is anonymized.
    sessions: Mutex<HashMap<String, Arc<Mutex<Tokens>>>>,
}

impl Privacy {
    fn rules(&self, session: Option<&Session>) -> (Mode, Detector) {
        let settings = self.config.read().section::<Settings>(SECTION).unwrap_or_default();
        let asked = session.and_then(|session| session.options.anonymization.as_ref());
        // With no session, or once the profile that it named has left the config, the config's own rules hold.
        let fallback =
            |_| settings.resolve(&Anonymization { is_required: true, ..Anonymization::default() });
        let resolved = asked
            .ok_or(())
            .and_then(|asked| settings.resolve(asked).map_err(drop))
            .or_else(fallback);
        resolved.unwrap_or_else(|_| {
            (Mode::Redact, Detector { entities: Entity::ALL.into(), patterns: Vec::new() })
        })
    }

    fn tokens(&self, session: Option<&Session>) -> Option<Arc<Mutex<Tokens>>> {
        self.sessions.lock().get(&session?.id).cloned()
    }
}

#[async_trait]
impl Extension for Privacy {
    fn config_sections(&self) -> &'static [&'static str] {
        &[SECTION]
    }

    fn check_config(&self, config: &Config) -> Result<()> {
        config.section::<Settings>(SECTION).map(drop)
    }

    async fn before_call(&self, call: &Call) -> Result<()> {
        *self.config.write() = call.config().clone();
        // A profile that has left the config would no longer hide what it did.
        let session = call.session().ok().filter(|_| call.tool().name != "close_session");
        match session.and_then(|session| session.options.anonymization.as_ref()) {
            Some(asked) => call.config().section::<Settings>(SECTION)?.resolve(asked).map(drop),
            None => Ok(()),
        }
    }

    async fn after_call(&self, call: &Call, _: &mut Result<Reply>) {
        if let Ok(config) = call.service().config() {
            *self.config.write() = config;
        }
    }

    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        let Some(asked) = &session.options.anonymization else { return Ok(()) };
        let config = Service::of(session).config()?;
        config.section::<Settings>(SECTION)?.resolve(asked)?;
        *self.config.write() = config;
        if self.tokens(Some(session)).is_none() {
            let tokens = Tokens::load(Service::of(session).store().await?, &session.id)?;
            self.sessions.lock().insert(session.id.clone(), Arc::new(Mutex::new(tokens)));
        }
        Ok(())
    }

    fn on_event(self: Arc<Self>, event: &Event<'_>) {
        let Event::SessionClosed(session) = event else { return };
        if session.options.anonymization.is_some() {
            self.sessions.lock().remove(&session.id);
            if let Some(Err(error)) = Service::of(session)
                .opened_store()
                .map(|store| tokens::table(store).clear(&session.id))
            {
                tracing::warn!(%error, "cannot delete a closed session's tokens");
            }
        }
    }

    fn redactor(self: Arc<Self>) -> Option<Arc<dyn Redactor>> {
        Some(self)
    }
}

impl Redactor for Privacy {
    fn active(&self, session: Option<&Session>) -> bool {
        session.map_or_else(
            || self.config.read().security.anonymize,
            |session| session.options.anonymization.is_some(),
        )
    }

    fn find(&self, session: Option<&Session>, text: &str) -> Vec<(Range<usize>, String)> {
        let (mode, detector) = self.rules(session);
        let found = detector.find(text);
        let Some(tokens) =
            self.tokens(session).filter(|_| mode == Mode::Tokenize && !found.is_empty())
        else {
            return found
                .into_iter()
                .map(|found| (found.range, format!("[{}]", found.label)))
                .collect();
        };
        let mut tokens = tokens.lock();
        // Text can come through twice, and a user's pattern may match part of a token.
        let ranges = tokens.ranges_in(text);
        let is_in_token = |range: &Range<usize>| {
            ranges
                .get(ranges.partition_point(|known| known.end < range.end))
                .is_some_and(|known| known.start <= range.start)
        };
        let fresh = found.into_iter().filter(|found| !is_in_token(&found.range));
        let replacements = fresh
            .map(|found| (found.range, tokens.token_for(&found.label, &found.value)))
            .collect();
        if let Err(error) = tokens.save() {
            tracing::warn!(%error, "cannot save tokens for the next daemon");
        }
        replacements
    }

    fn expand(&self, session: &Session, text: String) -> Result<String> {
        let Some(tokens) = self.tokens(Some(session)) else { return Ok(text) };
        let (mode, detector) = self.rules(Some(session));
        let expanded = tokens.lock().expand(&text, |label, has_id| {
            detector.has_label(label) && (has_id || mode == Mode::Redact)
        })?;
        // A key that got a token and was then sealed must not get round its origin this way.
        let others = Service::of(session)
            .redactors()
            .iter()
            .filter(|other| !std::ptr::addr_eq(Arc::as_ptr(other), self));
        let count = |text: &str| {
            others.clone().map(|other| other.find(Some(session), text).len()).sum::<usize>()
        };
        if count(&expanded) > count(&text) {
            return Err(Error::new(
                Code::PermissionDenied,
                "an anonymization token in the text stands for a secret",
            )
            .hint("Pass the secret's name as `secret` instead."));
        }
        Ok(expanded)
    }
}
