//! Sealed secrets: values that a model can move from a page to a command or a form without seeing them.

mod child;
pub mod cli;
mod commands;
mod fragments;
mod scrub;
mod sealed;
mod sources;
mod tools;
mod totp;

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use crossbeam_queue::ArrayQueue;
use parking_lot::{Mutex, RwLock};
use serde_json::{Value, json};
use tabwright_core::base::CallId;
use tabwright_core::{
    Call, Code, Config, Error, Event, Extension, Redactor, Reply, Result, Secrets, Service,
    Session, Tool,
};
use zeroize::Zeroizing;

pub use scrub::Scrubber;
use sealed::{Sealed, Secret};
use tools::Settings;

/// Sites rotate their tokens, so the values that others ask to have hidden must not pile up for ever.
const MAX_CONCEALED: usize = 1000;

pub struct Vault {
    sealed: OnceLock<Sealed>,
    hidden: Mutex<Hidden>,
    /// Values to conceal that the scrubber lacks. They come from the task that reads from Chrome, which must not wait.
    newly_concealed: ArrayQueue<Named>,
    /// How many of those have yet to reach the scrubber. It is counted down only once they have.
    backlog: AtomicUsize,
    scrubber: RwLock<Arc<Scrubber>>,
    /// What each running call has got from a password manager, so that its next attempt does not ask again.
    fetched: Mutex<HashMap<(CallId, String), Secret>>,
}

impl Default for Vault {
    fn default() -> Self {
        Self {
            sealed: OnceLock::new(),
            hidden: Mutex::default(),
            newly_concealed: ArrayQueue::new(MAX_CONCEALED),
            backlog: AtomicUsize::new(0),
            scrubber: RwLock::default(),
            fetched: Mutex::default(),
        }
    }
}

type Named = (String, Zeroizing<String>);

#[derive(Default)]
struct Hidden {
    /// The revision of the store that `secrets` was read at.
    revision: Option<u64>,
    /// Deleted and replaced ones stay. Otherwise a model could type a secret, delete it and read it back.
    secrets: Vec<Named>,
    concealed: VecDeque<Named>,
}

impl Vault {
    async fn sealed(&self, service: &Service) -> Result<&Sealed> {
        let store = service.store().await?;
        Ok(self.sealed.get_or_init(|| Sealed::new(store)))
    }

    /// Learns of secrets that this process or another has sealed. True if there were any.
    fn catch_up(&self, sealed: &Sealed) -> Result<bool> {
        let mut hidden = self.hidden.lock();
        let revision = Some(sealed.revision()?);
        if hidden.revision == revision {
            return Ok(false);
        }
        let known = hidden.secrets.len();
        for (name, Secret { value, .. }) in sealed.list()? {
            let secret = (name, value);
            if !hidden.secrets.contains(&secret) {
                // Newest first, so that a value sealed twice goes by its latest name.
                hidden.secrets.insert(0, secret);
            }
        }
        hidden.revision = revision;
        self.rebuild(&hidden);
        Ok(hidden.secrets.len() > known)
    }

    /// A home with no store has no secrets, and is not given a store just to find that out.
    async fn refresh(&self, service: &Service) -> Result<()> {
        let has_store = || service.home().path().join(tabwright_store::DATABASE_FILE).exists();
        if (self.sealed.get().is_some() || has_store())
            && self.catch_up(self.sealed(service).await?)?
        {
            service.emit(&Event::SecretSealed(None));
        }
        Ok(())
    }

    /// The text that a secret stands for now, which is hidden from here on. With an `origin`, it must be bound to that.
    async fn reveal(
        &self,
        call: &Call,
        name: &str,
        origin: Option<&str>,
    ) -> Result<Zeroizing<String>> {
        let check = |origins: &[String], remedy: String| match origin {
            Some(origin) if !sealed::is_among(origins, origin) => {
                let bound = if origins.is_empty() { "no site".into() } else { origins.join(", ") };
                let why =
                    format!("the secret {name} is bound to {bound}, and this field is on {origin}");
                Err(Error::new(Code::PermissionDenied, why)
                    .hint(format!("If it belongs there, the user can bind it: {remedy}")))
            }
            _ => Ok(()),
        };
        let secret = match call.config().section::<Settings>("vault")?.sources.get(name) {
            Some(source) => {
                check(&source.origins, format!("`origin` under [vault.sources.{name}]"))?;
                let key = (call.id(), name.to_owned());
                let earlier = self.fetched.lock().get(&key).cloned();
                let secret = match earlier {
                    Some(secret) => secret,
                    None => source.fetch(call, name).await?,
                };
                self.conceal_with_parts(name, &secret.value);
                self.fetched.lock().insert(key, secret.clone());
                secret
            }
            None => {
                let sealed = self.sealed(call.service()).await?;
                let secret = sealed.get(name)?;
                check(&secret.origins, format!("tabwright secret set {name} --origin URL"))?;
                self.catch_up(sealed)?;
                secret
            }
        };
        let Some(settings) = &secret.totp else { return Ok(secret.value) };
        let code = settings.current_code(&secret.value).await?;
        self.conceal(name, &code);
        Ok(code)
    }

    /// A scrubber that knows every value concealed so far.
    fn scrubber(&self) -> Arc<Scrubber> {
        if self.backlog.load(Ordering::SeqCst) > 0 {
            let mut hidden = self.hidden.lock();
            let arrived: Vec<Named> = std::iter::from_fn(|| self.newly_concealed.pop()).collect();
            let (count, mut has_changed) = (arrived.len(), false);
            for named in arrived {
                if hidden.concealed.iter().all(|(_, known)| *known != named.1) {
                    hidden.concealed.truncate(MAX_CONCEALED - 1);
                    hidden.concealed.push_front(named);
                    has_changed = true;
                }
            }
            if has_changed {
                self.rebuild(&hidden);
            }
            self.backlog.fetch_sub(count, Ordering::SeqCst);
        }
        self.scrubber.read().clone()
    }

    fn rebuild(&self, hidden: &Hidden) {
        fn borrowed((name, value): &Named) -> (&str, &str) {
            (name, value)
        }
        let scrubber = Scrubber::with_tokens(
            hidden.secrets.iter().map(borrowed),
            hidden.concealed.iter().map(borrowed),
        );
        *self.scrubber.write() = Arc::new(scrubber);
    }
}

#[async_trait]
impl Extension for Vault {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        tools::all(&self)
    }

    fn config_sections(&self) -> &'static [&'static str] {
        &["vault"]
    }

    fn check_config(&self, config: &Config) -> Result<()> {
        let settings = config.section::<Settings>("vault")?;
        settings.sources.keys().try_for_each(|name| sealed::check_name(name)).map_err(|error| {
            Error::new(Code::ConfigError, format!("config.toml, [vault.sources]: {error}"))
                .hint(error.hint)
        })
    }

    async fn before_call(&self, call: &Call) -> Result<()> {
        self.refresh(call.service()).await
    }

    async fn after_call(&self, call: &Call, outcome: &mut Result<Reply>) {
        self.fetched.lock().retain(|(id, _), _| *id != call.id());
        // A reply that cannot be scrubbed is withheld.
        if call.service().opened_store().is_some()
            && let Err(error) = self.refresh(call.service()).await
        {
            *outcome = Err(error);
        }
    }

    async fn session_connected(&self, session: &Arc<Session>) -> Result<()> {
        self.refresh(Service::of(session)).await
    }

    fn redactor(self: Arc<Self>) -> Option<Arc<dyn Redactor>> {
        Some(self)
    }

    fn secrets(self: Arc<Self>) -> Option<Arc<dyn Secrets>> {
        Some(self)
    }
}

impl Redactor for Vault {
    fn active(&self, _: Option<&Session>) -> bool {
        !self.scrubber().is_empty()
    }

    fn find(&self, _: Option<&Session>, text: &str) -> Vec<(Range<usize>, String)> {
        self.scrubber()
            .find(text)
            .into_iter()
            .map(|found| (found.range, format!("[SECRET:{}]", found.name)))
            .collect()
    }

    /// Typing the stand-in would put the wrong text in a form without anyone noticing.
    fn expand(&self, _: &Session, text: String) -> Result<String> {
        match self
            .hidden
            .lock()
            .secrets
            .iter()
            .find(|(name, _)| text.contains(&format!("[SECRET:{name}]")))
        {
            Some((name, _)) => {
                Err(Error::invalid(format!("the text holds the stand-in for the secret {name}"))
                    .hint(format!(
                        "To type the secret, pass secret: \"{name}\" instead of the text."
                    )))
            }
            None => Ok(text),
        }
    }
}

#[async_trait]
impl Secrets for Vault {
    async fn for_typing(&self, call: &Call, name: &str, origin: &str) -> Result<Zeroizing<String>> {
        self.reveal(call, name, Some(origin)).await
    }

    async fn bound_to(&self, call: &Call, origin: &str) -> Result<Vec<Named>> {
        let all = self.sealed(call.service()).await?.list()?.into_iter();
        Ok(all
            .filter(|(_, secret)| {
                secret.totp.is_none() && sealed::is_among(&secret.origins, origin)
            })
            .map(|(name, secret)| (name, secret.value))
            .collect())
    }

    async fn seal(&self, call: &Call, name: &str, value: Value) -> Result<Reply> {
        let nothing = |what: &str| {
            Error::new(Code::NotFound, format!("the script gave {what}, so nothing was sealed"))
                .hint("Make it return the value as a string, once the page shows it.")
        };
        let value = Zeroizing::new(match value {
            Value::String(text) if text.trim().is_empty() => {
                return Err(nothing("an empty string"));
            }
            Value::String(text) => text,
            Value::Number(number) => number.to_string(),
            Value::Null => return Err(nothing("null or undefined")),
            Value::Bool(_) => return Err(nothing("a boolean")),
            Value::Array(_) | Value::Object(_) => return Err(nothing("an object")),
        });
        let tab = call.tab()?;
        if call.config().section::<Settings>("vault")?.sources.contains_key(name) {
            return Err(Error::invalid(format!(
                "{name} is the name of a password manager's secret"
            ))
            .hint("Choose another name."));
        }
        let origins = sealed::origin_of(&tab.url()).into_iter().collect();
        let secret = Secret { value, origins, totp: None };
        let sealed = self.sealed(call.service()).await?;
        let replaced = sealed.put(name, &secret)?;
        self.catch_up(sealed)?;
        call.service().emit(&Event::SecretSealed(Some(tab)));
        let mut reply = json!({ "name": name, "stored": true, "origin": secret.origins.first() });
        if replaced {
            reply["replaced"] = true.into();
        }
        Ok(Reply::data(reply))
    }

    fn conceal_with_parts(&self, name: &str, value: &str) {
        let (mut hidden, named) = (self.hidden.lock(), (name.into(), Zeroizing::new(value.into())));
        if sealed::check_value(value).is_ok() && !hidden.secrets.contains(&named) {
            hidden.secrets.insert(0, named);
            self.rebuild(&hidden);
        }
    }

    fn conceal(&self, name: &str, value: &str) {
        if sealed::check_value(value).is_ok() {
            self.backlog.fetch_add(1, Ordering::SeqCst);
            // A page can send tokens for hours between two calls, and only the latest are kept anyway.
            if self
                .newly_concealed
                .force_push((name.into(), Zeroizing::new(value.into())))
                .is_some()
            {
                self.backlog.fetch_sub(1, Ordering::SeqCst);
            }
        }
    }
}
