//! The sessions that are out of the agent's hands: paused, taken over, or handed to a person on request.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use tabwright_core::base::CallId;
use tabwright_core::page::{Deed, Entered};
use tabwright_core::pipeline::{PersonsTurn, TaughtStep};
use tabwright_core::session::Control;
use tabwright_core::{Service, Session};
use tokio::sync::watch;

use crate::Settings;
use crate::admission::Presence;

const ABSENCE_CHECK_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Done,
    Declined,
    /// The agent no longer asks, and nobody has come.
    Withdrawn,
    ViewerLost,
    SessionClosed,
}

/// What a running `hand_off` asks for. It is redacted.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub call: CallId,
    pub reason: String,
    pub tab: String,
    pub is_lesson: bool,
}

/// What a person has typed or chosen while teaching, which may become a parameter.
#[derive(Clone, Serialize)]
pub struct TaughtValue {
    label: String,
    value: String,
}

#[derive(Default)]
pub struct Holds {
    by_session: Mutex<HashMap<String, Arc<Hold>>>,
    /// By session: what its next reply says of a hold that has ended.
    news: Mutex<HashMap<String, String>>,
}

pub struct Hold {
    pub session: Arc<Session>,
    holds: Weak<Holds>,
    state: Mutex<State>,
    /// Held while control changes hands.
    changing: tokio::sync::Mutex<()>,
    ended: watch::Sender<Option<Ending>>,
}

#[derive(Default)]
struct State {
    /// `None` while it is only paused.
    turn: Option<Arc<PersonsTurn>>,
    requests: Vec<Request>,
    /// The viewer who last acted on it.
    viewer: Option<Arc<Presence>>,
    taught_steps: usize,
    taught_values: Vec<TaughtValue>,
    is_ending: bool,
}

impl Holds {
    pub fn find(&self, session: &Session) -> Option<Arc<Hold>> {
        self.by_session.lock().get(&session.id).cloned()
    }

    /// Pauses the agent, unless the session is held already.
    pub async fn hold(self: &Arc<Self>, session: &Arc<Session>) -> Arc<Hold> {
        if let Some(last) = self.find(session).filter(|hold| hold.is_ending()) {
            last.ended().await;
        }
        let begin = || {
            session.set_control(Control::Paused);
            let hold = Arc::new(Hold {
                session: session.clone(),
                holds: Arc::downgrade(self),
                state: Mutex::default(),
                changing: Default::default(),
                ended: watch::Sender::default(),
            });
            tokio::spawn(hold.clone().watch_for_absence());
            hold
        };
        self.by_session.lock().entry(session.id.clone()).or_insert_with(begin).clone()
    }

    pub fn take_news(&self, session: &Session) -> Option<String> {
        self.news.lock().remove(&session.id)
    }

    pub fn forget(&self, session: &Session) {
        self.find(session).inspect(|hold| hold.end(Ending::SessionClosed));
        self.take_news(session);
    }
}

impl Hold {
    pub fn turn(&self) -> Option<Arc<PersonsTurn>> {
        self.state.lock().turn.clone()
    }

    pub fn request(&self) -> Option<Request> {
        self.state.lock().requests.last().cloned()
    }

    pub fn has_viewer(&self) -> bool {
        self.state.lock().viewer.is_some()
    }

    pub fn is_ending(&self) -> bool {
        self.state.lock().is_ending
    }

    pub fn taught_steps(&self) -> usize {
        self.state.lock().taught_steps
    }

    pub fn attend(&self, viewer: &Arc<Presence>) {
        self.state.lock().viewer = Some(viewer.clone());
    }

    pub fn add_request(&self, request: Request) {
        self.state.lock().requests.push(request);
    }

    /// A person who has begun keeps control.
    pub fn withdraw_request(self: &Arc<Self>, call: CallId) {
        let mut state = self.state.lock();
        state.requests.retain(|request| request.call != call);
        let is_unwanted = state.requests.is_empty() && state.viewer.is_none();
        drop(state);
        if is_unwanted {
            self.end(Ending::Withdrawn);
        }
    }

    /// `None` if the hold has ended meanwhile.
    pub async fn give_to_person(&self) -> Option<Arc<PersonsTurn>> {
        let _changing = self.changing.lock().await;
        if self.turn().is_none() && !self.is_ending() {
            let turn = Arc::new(PersonsTurn::begin(&self.session).await);
            self.state.lock().turn = Some(turn);
        }
        self.turn().filter(|_| !self.is_ending())
    }

    pub fn note_taught(&self, step: &TaughtStep) {
        let mut state = self.state.lock();
        state.taught_steps += 1;
        let (target, value) = match &step.outcome.deed {
            Deed::Filled { target, entered: Entered::Text(text), .. } => (target, text),
            Deed::Selected { target, options } if options.len() == 1 => (target, &options[0]),
            _ => return,
        };
        if !value.trim().is_empty() && state.taught_values.iter().all(|known| known.value != *value)
        {
            state
                .taught_values
                .push(TaughtValue { label: target.name.clone(), value: value.clone() });
        }
    }

    pub fn take_taught_values(&self) -> Vec<TaughtValue> {
        std::mem::take(&mut self.state.lock().taught_values)
    }

    /// Gives control back to the agent, in a task of its own. The first ending counts.
    pub fn end(self: &Arc<Self>, ending: Ending) {
        if !std::mem::replace(&mut self.state.lock().is_ending, true) {
            tokio::spawn(self.clone().give_back(ending));
        }
    }

    pub async fn ended(&self) -> Ending {
        let mut ended = self.ended.subscribe();
        let ending = ended.wait_for(Option::is_some).await.ok().and_then(|ending| *ending);
        ending.unwrap_or(Ending::SessionClosed)
    }

    async fn give_back(self: Arc<Self>, ending: Ending) {
        let _changing = self.changing.lock().await;
        let turn = self.state.lock().turn.take();
        if let Some(turn) = turn.as_ref().filter(|_| ending != Ending::SessionClosed) {
            turn.end().await;
        }
        let was_asked_for = self.request().is_some();
        let news = match (ending, turn.is_some()) {
            (Ending::ViewerLost, true) => {
                "A person had control until their live view was lost. They may have left something half done, so look at the page first."
            }
            (Ending::ViewerLost, false) => {
                "A person had paused this session, and the pause ended when their live view was lost."
            }
            (Ending::Done | Ending::Declined, true) if !was_asked_for => {
                "A person has had control, so the page may have changed."
            }
            _ => "",
        };
        self.session.set_control(Control::Agent);
        if let Some(holds) = self.holds.upgrade() {
            holds
                .news
                .lock()
                .extend((!news.is_empty()).then(|| (self.session.id.clone(), news.into())));
            holds.by_session.lock().remove(&self.session.id);
        }
        self.ended.send_replace(Some(ending));
    }

    /// A request outlasts its viewer, as the agent knows that it waits.
    async fn watch_for_absence(self: Arc<Self>) {
        let _not_idle = self.session.in_use();
        while !self.is_ending() {
            tokio::time::sleep(ABSENCE_CHECK_INTERVAL).await;
            let limit = Settings::absence(Service::of(&self.session));
            let has_left =
                self.state.lock().viewer.take_if(|viewer| viewer.silence() > limit).is_some();
            if has_left && self.request().is_none() {
                self.end(Ending::ViewerLost);
            }
        }
    }
}
