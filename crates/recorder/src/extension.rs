//! Joins the recorder to core's events and calls.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use arc_swap::ArcSwap;
use async_trait::async_trait;
use parking_lot::Mutex;
use tabwright_core::base::LogFailure;
use tabwright_core::pipeline::{Behavior, CallHook, Effect};
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{
    Call, Code, Config, Error, Event, Extension, Reply, Result, Service, Session, Tab, Tool,
};

use crate::capture::{AUTOMATIC, Capture};
use crate::config::{Settings, default_options};
use crate::format::Header;

#[derive(Default)]
pub struct Recorder {
    /// The task that reads from Chrome looks at the list for every event, so reading it takes no lock.
    captures: ArcSwap<Vec<Arc<Capture>>>,
    /// Held while a recording starts, so that a session never gets two.
    starting: Mutex<()>,
}

impl Recorder {
    fn all(&self) -> Vec<Arc<Capture>> {
        self.captures.load().to_vec()
    }

    /// Keeps the captures that pass, and adds any new one.
    fn update(&self, keep: impl Fn(&Capture) -> bool, new: Option<&Arc<Capture>>) {
        self.captures.rcu(|all| {
            all.iter().filter(|capture| keep(capture)).chain(new).cloned().collect::<Vec<_>>()
        });
    }

    fn in_session(&self, session_id: &str) -> impl Iterator<Item = Arc<Capture>> {
        self.all().into_iter().filter(move |capture| capture.session_id == session_id)
    }

    fn each_of(&self, tab: &Tab, tell: impl Fn(&Capture)) {
        if let Ok(session) = Session::of(tab) {
            self.in_session(&session.id).for_each(|capture| tell(&capture));
        }
    }

    fn of_call(&self, call: &Call) -> Vec<Arc<Capture>> {
        call.session().map(|session| self.in_session(&session.id).collect()).unwrap_or_default()
    }

    pub(crate) fn current(&self, session: &Session) -> Result<Arc<Capture>> {
        self.in_session(&session.id)
            .find(|capture| capture.is_current.load(Ordering::Relaxed))
            .ok_or_else(|| {
                Error::new(Code::NotFound, format!("session {} is not being recorded", session.id))
                    .hint(
                        "Call start_recording. A recording that was cut off is in list_recordings.",
                    )
            })
    }

    pub(crate) fn start(
        &self,
        tab: &Arc<Tab>,
        header: &Header,
        settings: Arc<Settings>,
    ) -> Result<Arc<Capture>> {
        let session = Session::of(tab)?;
        let _only_one = self.starting.lock();
        if let Ok(running) = self.current(&session) {
            return Err(Error::invalid(format!(
                "session {} is already being recorded, as {}",
                session.id, running.id
            ))
            .hint("Call stop_recording first."));
        }
        let capture = Arc::new(Capture::start(tab, header, &settings)?);
        self.update(
            |other| other.is_current.load(Ordering::Relaxed) || !other.is_gone(),
            Some(&capture),
        );
        tokio::task::spawn_blocking(move || {
            settings.library(Service::of(&session).home()).expire(settings.retention_days)
        });
        Ok(capture)
    }

    fn auto_record(&self, session: &Arc<Session>) -> Result<()> {
        let settings = Settings::of(&*Service::of(session).config()?)?;
        if let Some(tab) = session.current_tab().filter(|_| settings.auto_record) {
            let header = Header {
                flow: Some(AUTOMATIC.into()),
                tags: vec!["auto-record".into()],
                ..Header::new(&session.profile)
            };
            if let Err(error) = self.start(&tab, &header, settings) {
                tab.note(format!("auto_record could not start: {error}"));
            }
        }
        Ok(())
    }
}

/// Whether the frames painted during a call must not be stored.
fn spoils_frames(call: &Call) -> bool {
    // Half a secret is not recognised, and a whole one may be submitted before it is looked for.
    let is_hidden =
        |text: &str| call.redact(text) != text || call.expand(text).is_ok_and(|real| real != text);
    let may_show_secret = call.does(Behavior::TypesText)
        && (call.args().contains_key("secret")
            || call.args().values().filter_map(|value| value.as_str()).any(is_hidden));
    may_show_secret || call.does(Behavior::ResizesPage)
}

#[async_trait]
impl Extension for Recorder {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        crate::tools::all(&self)
    }

    fn config_sections(&self) -> &'static [&'static str] {
        &["recording", "overlay"]
    }

    fn check_config(&self, config: &Config) -> Result<()> {
        let checked = default_options(config)?.validate();
        checked.map_err(|error| {
            Error::new(Code::ConfigError, format!("config.toml, [recording] or [overlay]: {error}"))
        })
    }

    fn on_event(self: Arc<Self>, event: &Event<'_>) {
        match *event {
            Event::SessionOpened(session) => {
                self.auto_record(session).or_log("start recording a new session");
            }
            Event::SessionClosed(session) => {
                self.update(|capture| capture.session_id != session.id, None)
            }
            Event::TabSwitched(tab) => self.each_of(tab, |capture| capture.follow(tab)),
            Event::TabClosed(tab) => self.each_of(tab, |capture| capture.closed(tab)),
            Event::Navigated { tab, url, same_document } => {
                self.each_of(tab, |capture| capture.navigated(tab, url, same_document))
            }
            Event::Input { tab, at, input } => {
                self.each_of(tab, |capture| capture.input(tab, at, input))
            }
            Event::SecretSealed(tab) => self.all().iter().for_each(|capture| capture.sealed(tab)),
            _ => {}
        }
    }

    fn begin_call(self: Arc<Self>, call: &Call) -> Option<Box<dyn CallHook>> {
        let (tab, captures) = (call.known_tab()?, self.of_call(call));
        captures.iter().for_each(|capture| capture.call_began(call, tab));
        // The video goes where the work is, also when a tab is named rather than switched to.
        let is_work = call.tool().effect != Effect::ReadOnly
            && !call.does(Behavior::ClosesTab)
            && call.tool().group != crate::tools::GROUP;
        if is_work {
            captures.iter().for_each(|capture| capture.follow(tab));
        }
        if captures.is_empty() || !spoils_frames(call) {
            return None;
        }
        captures.iter().for_each(|capture| capture.pause(call.id()));
        Some(Box::new(move |call: &Call, _| {
            for capture in &captures {
                capture.resume(call.id());
            }
        }))
    }

    fn is_filming(&self, call: &Call) -> bool {
        self.of_call(call).iter().any(|capture| capture.is_filming())
    }

    async fn before_input(&self, call: &Call, choices: &[String]) {
        for capture in self.of_call(call) {
            capture.before_input(call, choices).await;
        }
    }

    fn call_succeeded(&self, call: &Call, outcome: Option<&ActionOutcome>) {
        if let Some(outcome) = outcome {
            self.of_call(call).iter().for_each(|capture| capture.acted(call, outcome));
        }
    }

    async fn after_call(&self, call: &Call, _outcome: &mut Result<Reply>) {
        let Some(tab) = call.known_tab() else { return };
        for capture in self.all() {
            capture.call_ended(call).await;
            capture.covered(tab).await;
        }
    }

    async fn session_closing(&self, session: &Arc<Session>) {
        if let Ok(capture) = self.current(session) {
            capture.stop("the session was closed").await.or_log("stop a recording");
        }
    }
}
