//! The open sessions, and which session and tab each client is on.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tabwright_store::Table;
use tokio_util::task::TaskTracker;

use super::recovery::Record;
use super::{Options, Session};
use crate::browser::Source;
use crate::ids::Counter;
use crate::{Code, Error, Event, Home, Result, Service, Tab};

pub struct Sessions {
    open: Mutex<BTreeMap<String, Arc<Session>>>,
    clients: Mutex<HashMap<String, Client>>,
    /// Sessions that are no longer open, and are saving their state and letting go of their browsers.
    pub(super) releasing: TaskTracker,
    session_ids: Counter,
    tab_ids: Counter,
    /// Set in a daemon, whose successor must find everything as it was.
    saved: OnceLock<(Table<Record>, Table<Client>)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Client {
    place: Place,
    #[serde(skip)]
    opening: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Place {
    #[default]
    Nowhere,
    In {
        session: String,
        tab: String,
    },
    /// Its session was ended by something else. After a `guarded` one, only `open_session` gives it another.
    Ended {
        message: String,
        guarded: bool,
    },
}

impl Sessions {
    pub(crate) fn new(home: &Home) -> Self {
        Self {
            open: Mutex::default(),
            clients: Mutex::default(),
            releasing: TaskTracker::new(),
            session_ids: Counter::new(home, "sessions", 1),
            tab_ids: Counter::new(home, "tabs", 1),
            saved: OnceLock::new(),
        }
    }

    pub(super) fn new_session_id(&self) -> Result<String> {
        Ok(format!("s{}", self.session_ids.take(1)?))
    }

    pub(super) fn new_tab_id(&self) -> Result<String> {
        Ok(format!("t{}", self.tab_ids.take(1)?))
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        self.open.lock().values().cloned().collect()
    }

    /// Waits for the closes that are under way, before the process exits.
    pub async fn released(&self) {
        self.releasing.close();
        self.releasing.wait().await;
    }

    pub fn get(&self, id: &str) -> Result<Arc<Session>> {
        self.open
            .lock()
            .get(id)
            .cloned()
            .ok_or_else(|| Error::new(Code::SessionNotFound, format!("there is no session {id}")))
    }

    /// A tab of any session, or a person's tab in the browser of `near`.
    pub async fn find_tab(&self, id: &str, near: Option<Arc<Session>>) -> Result<Arc<Tab>> {
        let mut tab = self.all().iter().find_map(|session| session.tab(id));
        if let Some(session) = near.filter(|_| tab.is_none() && Tab::is_borrowed_id(id)) {
            session.ready().await?;
            tab = session.borrow_tab(id).await?;
        }
        tab.ok_or_else(|| Error::new(Code::TargetNotFound, format!("there is no tab {id}")))
    }

    pub(super) fn insert_within(&self, session: &Arc<Session>, limit: usize) -> bool {
        let mut open = self.open.lock();
        open.len() < limit && open.insert(session.id.clone(), session.clone()).is_none()
    }

    /// False if it was removed already.
    pub(super) fn remove(&self, session: &Session, reason: &str, asked_by: Option<&str>) -> bool {
        if self.open.lock().remove(&session.id).is_none() {
            return false;
        }
        let is_default = match &session.source {
            Source::Supplied(supplied) => supplied.is_default,
            source => session.profile == "default" && source.backend().is_owned(),
        };
        let guarded = session.options != Options::default() || !is_default;
        for client in self.clients_in(session) {
            let message = format!("session {} has ended: {reason}", session.id);
            self.place(
                &client,
                if asked_by == Some(&client) {
                    Place::Nowhere
                } else {
                    Place::Ended { message, guarded }
                },
            );
        }
        if let Some((sessions, _)) = self.saved.get() {
            log_failure(sessions.delete("", &session.id));
        }
        true
    }

    pub(super) fn clients_in(&self, of: &Session) -> Vec<String> {
        let is_in = |client: &Client| matches!(&client.place, Place::In { session, .. } if *session == of.id);
        self.clients
            .lock()
            .iter()
            .filter(|(_, client)| is_in(client))
            .map(|(id, _)| id.clone())
            .collect()
    }

    fn place_of(&self, client: &str) -> Place {
        self.clients.lock().get(client).map(|client| client.place.clone()).unwrap_or_default()
    }

    fn place(&self, id: &str, place: Place) {
        let mut clients = self.clients.lock();
        let client = clients.entry(id.into()).or_default();
        client.place = place;
        let saved = self.saved.get().map(|(_, saved)| saved);
        // One that is nowhere is like one never seen, and a fleet may give each job a name of its own.
        if matches!(client.place, Place::Nowhere) && Arc::strong_count(&client.opening) == 1 {
            clients.remove(id);
            saved.inspect(|saved| log_failure(saved.delete("", id)));
        } else {
            saved.inspect(|saved| log_failure(saved.put("", id, client)));
        }
    }

    /// Forgets a client that will not come back. Its session stays until it is idle too long.
    pub fn client_left(&self, client: &str) {
        if let (Some(_), Some((_, saved))) = (self.clients.lock().remove(client), self.saved.get())
        {
            log_failure(saved.delete("", client));
        }
    }

    pub(super) fn opening_lock(&self, client: &str) -> Arc<tokio::sync::Mutex<()>> {
        self.clients.lock().entry(client.into()).or_default().opening.clone()
    }

    pub fn of_client(&self, client: &str) -> Option<Arc<Session>> {
        match self.place_of(client) {
            Place::In { session, .. } => self.get(&session).ok(),
            _ => None,
        }
    }

    /// An error if the client's session was ended behind its back, so that it never falls into one with fewer guards.
    pub(crate) fn current(&self, client: &str) -> Result<Option<Arc<Session>>> {
        let (message, guarded) = match self.place_of(client) {
            Place::Nowhere => return Ok(None),
            Place::In { session, .. } => match self.get(&session) {
                Ok(session) => return Ok(Some(session)),
                Err(_) => (format!("session {session} has ended"), true),
            },
            Place::Ended { message, guarded } => (message, guarded),
        };
        if !guarded {
            self.place(client, Place::Nowhere);
        }
        Err(Error::new(Code::SessionEnded, message)
            .hint("Call open_session, with the profile and options that you need."))
    }

    /// A client that starts by naming a session goes on in it.
    pub(crate) fn adopt_if_homeless(&self, client: &str, session: &Session) {
        if let (Place::Nowhere, Some(tab)) = (self.place_of(client), session.current_tab()) {
            self.place(client, Place::In { session: session.id.clone(), tab: tab.id.clone() });
        }
    }

    /// The id of the client's tab in this session, which may have closed.
    pub fn tab_id_of(&self, client: &str, of: &Session) -> Option<String> {
        match self.place_of(client) {
            Place::In { session, tab } if session == of.id => Some(tab),
            _ => of.current_tab().map(|tab| tab.id.clone()),
        }
    }

    /// If the client's tab has closed, this fails once and names the tab that it is on now.
    pub(crate) async fn current_tab(
        &self,
        client: &str,
        session: &Arc<Session>,
    ) -> Result<Arc<Tab>> {
        let known = self.tab_id_of(client, session);
        if let Some(tab) = known.as_ref().and_then(|id| session.tab(id)) {
            return Ok(tab);
        }
        let next = match session.current_tab() {
            Some(tab) => tab,
            None => session.new_tab().await?,
        };
        let Some(closed) = known else { return Ok(next) };
        self.switch(client, &next)?;
        Err(Error::new(
            Code::TargetClosed,
            format!("tab {closed} has closed, and the current tab is now {}", next.id),
        )
        .hint("Call again to act on that tab, or use switch_tab."))
    }

    /// Moves a client whose tab has just closed in its own call to the next one.
    pub(crate) fn leave_closed_tab(
        &self,
        client: &str,
        session: &Session,
        closed: &Tab,
    ) -> Option<Arc<Tab>> {
        let was_current =
            matches!(self.place_of(client), Place::In { tab, .. } if tab == closed.id);
        session.current_tab().filter(|next| was_current && self.switch(client, next).is_ok())
    }

    /// Makes a tab and its session the client's current ones.
    pub fn switch(&self, client: &str, tab: &Arc<Tab>) -> Result<()> {
        let session = tab.session()?;
        session.current.lock().clone_from(&tab.id);
        session.places.lock().switched(&tab.id);
        session.save();
        self.place(client, Place::In { session: session.id.clone(), tab: tab.id.clone() });
        session.service.emit(&Event::TabSwitched(tab));
        Ok(())
    }

    pub(super) fn save(&self, session: &Session) {
        if let Some((sessions, _)) = self.saved.get() {
            // Held while writing, so that a session which has just closed is not written back.
            let open = self.open.lock();
            if open.contains_key(&session.id) {
                log_failure(sessions.put("", &session.id, &Record::of(session)));
            }
        }
    }

    /// Brings back the sessions and clients of the last daemon.
    pub(crate) async fn take_over(&self, service: &Arc<Service>) -> Result<()> {
        let store = service.store().await?;
        let (sessions, clients) =
            self.saved.get_or_init(|| (store.table("sessions"), store.table("clients")));
        self.clients.lock().extend(clients.list("")?);
        for (id, record) in sessions.list("")? {
            let session = record.into_session(service, id);
            self.insert_within(&session, usize::MAX);
            tokio::spawn(session.supervise());
        }
        Ok(())
    }
}

/// Browsing goes on when the record for the next daemon cannot be written.
fn log_failure<T>(written: tabwright_store::Result<T>) {
    if let Err(error) = written {
        tracing::warn!(%error, "cannot save the session registry");
    }
}
