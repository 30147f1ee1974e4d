//! The time in which a person drives a session, through a picture of it or in its own window.

mod following;

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{broadcast, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Service, check_address};
use crate::base::{Code, Error, LogFailure, Progress, Result};
use crate::page::person::Observing;
use crate::page::{Destination, OpenList, Readiness, RelayedInput, checked_url};
use crate::session::{Control, Session, state};
use crate::tab::person::Observer;
use crate::tab::{ActionOutcome, Tab};

/// New documents and popups are looked for at this interval, which is far less than a person needs to use one.
const ROUND: Duration = Duration::from_millis(25);
/// How long a running call, or a page that does not answer, may hold up the change of hands.
const HANDING_TIMEOUT: Duration = Duration::from_secs(3);
const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(30);

/// A step that a person has shown. All of it is redacted.
#[non_exhaustive]
pub struct TaughtStep {
    pub tab: String,
    pub url_before: String,
    pub outcome: ActionOutcome,
    /// What the deed leaves out: the answer to a prompt, or the names of files.
    pub given: Vec<String>,
}

/// What a browser's own buttons and address bar do.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Going {
    Back,
    Forward,
    Reload,
    Url(String),
}

/// While it lasts, passwords that the person types become hidden text.
pub struct PersonsTurn {
    shared: Arc<Shared>,
    flushes: mpsc::UnboundedSender<oneshot::Sender<()>>,
    rounds: AbortOnDropHandle<()>,
}

struct Shared {
    session: Arc<Session>,
    observing: Mutex<Observing>,
    observer: Observer,
    lists: broadcast::Sender<(String, OpenList)>,
}

impl Shared {
    /// Awaiting the result brings every frame of the session up to date.
    fn observe(&self, wanted: Option<Observing>) -> impl Future<Output = ()> + use<> {
        let mut changing = Vec::new();
        for tab in self.session.tabs() {
            tab.set_observer(Some(self.observer.clone()));
            changing.extend(tab.attached().map(|page| page.observe_person(wanted)));
        }
        async { drop(tokio::time::timeout(HANDING_TIMEOUT, join_all(changing)).await) }
    }

    async fn keep_observing(self: Arc<Self>) {
        loop {
            let wanted = *self.observing.lock();
            tokio::spawn(self.observe(Some(wanted)));
            // A first view finds what is clickable, and is what the next step's changes are measured against.
            for page in self.session.tabs().iter().filter_map(|tab| tab.attached()) {
                if wanted.is_teaching && !page.was_shown() && page.readiness() >= Readiness::Parsed
                {
                    tokio::spawn(async move { page.changes().await.or_log("view a page") });
                }
            }
            tokio::time::sleep(ROUND).await;
        }
    }
}

impl PersonsTurn {
    /// The caller must refuse the agent's new calls from now on. Those that are running get a moment to end.
    pub async fn begin(session: &Arc<Session>) -> Self {
        session.set_control(Control::Paused);
        let free = |tab: Arc<Tab>| async move {
            drop(tab.turn().await);
            tab.page().await.or_log("attach to a tab")
        };
        drop(
            tokio::time::timeout(HANDING_TIMEOUT, join_all(session.tabs().into_iter().map(free)))
                .await,
        );
        session.set_control(Control::Person);
        let ((observer, sightings), (flushes, asked)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let observing = Observing { is_teaching: false, is_relayed: !session.has_window() };
        let shared = Arc::new(Shared {
            session: session.clone(),
            observing: Mutex::new(observing),
            observer,
            lists: broadcast::Sender::new(4),
        });
        tokio::spawn(following::follow(shared.clone(), sightings, asked));
        shared.observe(Some(observing)).await;
        Self {
            rounds: AbortOnDropHandle::new(tokio::spawn(shared.clone().keep_observing())),
            shared,
            flushes,
        }
    }

    pub fn is_teaching(&self) -> bool {
        self.shared.observing.lock().is_teaching
    }

    /// From now on each step goes to [`Extension::step_taught`](super::Extension::step_taught).
    pub async fn start_teaching(&self) {
        self.change(|observing| observing.is_teaching = true).await;
    }

    /// Waits for the last step's outcome.
    pub async fn stop_teaching(&self) {
        // Input is handled in order, so once a page has answered, all that it had to report has come.
        join_all(self.shared.session.tabs().iter().filter_map(|tab| tab.attached()).map(
            |page| async move {
                page.guarded(page.cdp.answers_within(HANDING_TIMEOUT))
                    .await
                    .or_log("wait for a page")
            },
        ))
        .await;
        let (answer, answered) = oneshot::channel();
        drop(self.flushes.send(answer));
        drop(answered.await);
        self.change(|observing| observing.is_teaching = false).await;
    }

    async fn change(&self, change: impl FnOnce(&mut Observing)) {
        let observing = {
            let mut observing = self.shared.observing.lock();
            change(&mut observing);
            *observing
        };
        self.shared.observe(Some(observing)).await;
    }

    /// The native lists that the person opens through a picture, each with its tab's id. They are redacted.
    pub fn open_lists(&self) -> broadcast::Receiver<(String, OpenList)> {
        self.shared.lists.subscribe()
    }

    pub async fn relay(&self, tab: &Arc<Tab>, input: RelayedInput) -> Result<()> {
        let page = tab.page().await?;
        if !self.shared.observing.lock().is_relayed {
            self.change(|observing| observing.is_relayed = true).await;
        }
        let late = |_| Error::new(Code::Timeout, "the page does not answer");
        tokio::time::timeout(HANDING_TIMEOUT, page.relay(input)).await.map_err(late)?
    }

    /// The session's rules hold for the person too.
    pub async fn go(&self, tab: &Arc<Tab>, going: Going) -> Result<()> {
        let session = &self.shared.session;
        let destination = match going {
            Going::Back => Destination::History(-1),
            Going::Forward => Destination::History(1),
            Going::Reload => Destination::Reload,
            Going::Url(given) => {
                let config = Service::of(session).config()?;
                let url = checked_url(&config, &given, &tab.url())?;
                check_address(session, &config, &url).map_err(|denial| denial.into_error())?;
                Destination::Url(url)
            }
        };
        session.free_tab(tab).await?;
        let progress = Progress::new(NAVIGATION_TIMEOUT, None, CancellationToken::new());
        tab.navigate(&progress, &destination).await.map(drop).map_err(|failure| match failure {
            crate::page::Failure::Refused(mut refusal) => {
                super::redact::redact_in(Service::of(session), Some(session), &mut *refusal);
                super::render::refusal_error(&refusal)
            }
            crate::page::Failure::Error(error) => error,
        })
    }

    /// Hides what was typed, and checkpoints the login. The caller then gives control to whoever is next.
    pub async fn end(&self) {
        let session = &self.shared.session;
        self.stop_teaching().await;
        self.rounds.abort();
        self.shared.observe(None).await;
        session.tabs().iter().for_each(|tab| tab.set_observer(None));
        let progress = Progress::new(HANDING_TIMEOUT, None, CancellationToken::new());
        session.copy_cookies_after_call(false, &progress).await;
        state::autosave(session, "hand-off").await;
    }
}
