//! Joins the recorder to core's events and calls.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use parking_lot::Mutex;
use tabwright_core::tool::Effect;
use tabwright_core::{
    Call, Code, Config, Error, Event, Extension, Reply, Result, Session, Tab, Tool,
};

use crate::capture::Capture;
use crate::config::{Settings, default_options};
use crate::format::Header;

#[derive(Default)]
pub struct Recorder {
    captures: Mutex<Vec<Arc<Capture>>>,
}

impl Recorder {
    fn all(&self) -> Vec<Arc<Capture>> {
        self.captures.lock().clone()
    }

    fn in_session(&self, session_id: &str) -> impl Iterator<Item = Arc<Capture>> {
        self.all().into_iter().filter(move |capture| capture.session_id == session_id)
    }

    fn each_of(&self, tab: &Tab, tell: impl Fn(&Capture)) {
        if let Ok(session) = tab.session() {
            self.in_session(&session.id).for_each(|capture| tell(&capture));
        }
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
        let session = tab.session()?;
        let mut captures = self.captures.lock();
        let is_current = |capture: &Capture| capture.is_current.load(Ordering::Relaxed);
        captures.retain(|capture| is_current(capture) || !capture.is_gone());
        if let Some(running) =
            captures.iter().find(|capture| capture.session_id == session.id && is_current(capture))
        {
            return Err(Error::invalid(format!(
                "session {} is already being recorded, as {}",
                session.id, running.id
            ))
            .hint("Call stop_recording first."));
        }
        let capture = Arc::new(Capture::start(tab, header, &settings)?);
        captures.push(capture.clone());
        tokio::task::spawn_blocking(move || {
            settings.library(session.service().home()).expire(settings.retention_days)
        });
        Ok(capture)
    }

    fn auto_record(&self, session: &Arc<Session>) -> Result<()> {
        let settings = Settings::of(&*session.service().config()?)?;
        if let Some(tab) = session.current_tab().filter(|_| settings.auto_record) {
            let header = Header {
                flow: Some("auto".into()),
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
    match call.tool().name {
        // These resize the page for a moment.
        "screenshot" | "save_pdf" => true,
        // Half a secret is not recognised, and a whole one may be submitted before it is looked for.
        "fill" | "type_text" => call.service().is_redacting(call.known_session().as_deref()),
        _ => false,
    }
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
            Event::SessionOpened(session) => drop(self.auto_record(session)),
            Event::SessionClosed(session) => {
                self.captures.lock().retain(|capture| capture.session_id != session.id)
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

    async fn before_call(&self, call: &Call) -> Result<()> {
        let Some(tab) = call.known_tab() else { return Ok(()) };
        // The video goes where the work is, also when a tab is named rather than switched to.
        if call.tool().effect != Effect::ReadOnly
            && !matches!(call.tool().name, "close_tab" | "start_recording" | "screencast")
        {
            self.each_of(tab, |capture| capture.follow(tab));
        }
        if spoils_frames(call) {
            self.each_of(tab, Capture::pause);
        }
        Ok(())
    }

    async fn after_call(&self, call: &Call, _outcome: &mut Result<Reply>) {
        let Some(tab) = call.known_tab() else { return };
        if spoils_frames(call) {
            self.each_of(tab, Capture::resume);
        }
        for capture in self.all() {
            capture.covered(tab).await;
        }
    }

    async fn session_closing(&self, session: &Arc<Session>) {
        if let Ok(capture) = self.current(session) {
            let _ = capture.stop("the session was closed").await;
        }
    }
}
