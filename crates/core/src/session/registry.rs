//! The open sessions, and which session and tab each client is on.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tabwright_store::Table;
use tokio_util::task::TaskTracker;

use super::record::{SessionRecord, log_failure};
use super::state::CookieCopies;
use super::{Event, Options, Session, SessionHost};
use crate::base::{Code, Counter, Error, Home, Result, SpareNumbers};
use crate::browser::Source;
use crate::page::Refs;
use crate::tab::Tab;

pub struct Sessions {
    open: Mutex<BTreeMap<String, Arc<Session>>>,
    clients: Mutex<HashMap<String, Client>>,
    /// Sessions that are no longer open, and are saving their state and letting go of their browsers.
    pub(super) releasing: TaskTracker,
    session_ids: Counter,
    tab_ids: SpareNumbers,
    pub(crate) refs: Arc<Refs>,
    pub(super) cookie_copies: CookieCopies,
    /// Held from planning a session until it is listed.
    pub(super) planning: Mutex<()>,
    /// Set in a daemon, whose successor must find everything as it was.
    saved: OnceLock<(Table<SessionRecord>, Table<Client>)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Client {
    #[serde(rename = "place")]
    membership: Membership,
    #[serde(skip)]
    opening: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
/// Where a client is. This is the only record of its current session and tab.
enum Membership {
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
            tab_ids: SpareNumbers::new(home, "tabs"),
            refs: Arc::new(Refs::new(home)),
            cookie_copies: CookieCopies::default(),
            planning: Mutex::default(),
            saved: OnceLock::new(),
        }
    }

    pub(super) fn new_session_id(&self) -> Result<String> {
        Ok(format!("s{}", self.session_ids.take(1)?))
    }

    pub(super) fn new_tab_id(&self) -> Result<String> {
        self.reserve_tab_ids()?;
        self.spare_tab_id()
    }

    /// An id for a popup, which is announced in the task that reads from Chrome.
    pub(super) fn spare_tab_id(&self) -> Result<String> {
        Ok(format!("t{}", self.tab_ids.take()?))
    }

    pub(super) fn reserve_tab_ids(&self) -> Result<()> {
        self.tab_ids.refill()
    }

    /// `None` unless this is a daemon.
    pub(super) fn records(&self) -> Option<&Table<SessionRecord>> {
        self.saved.get().map(|(records, _)| records)
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        self.open.lock().values().cloned().collect()
    }

    /// Whether some session has a live connection to that browser.
    pub(super) fn is_connected(&self, source: &Source) -> bool {
        self.all()
            .iter()
            .any(|session| session.browser().is_ok() && session.source.is_same_browser(source))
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
            source => session.profile == "default" && source.driver().is_owned(),
        };
        let guarded = session.options != Options::default() || !is_default;
        for client in self.clients_in(session) {
            let message = format!("session {} has ended: {reason}", session.id);
            self.set_membership(
                &client,
                if asked_by == Some(&client) {
                    Membership::Nowhere
                } else {
                    Membership::Ended { message, guarded }
                },
            );
        }
        session.delete_record();
        true
    }

    pub(super) fn clients_in(&self, of: &Session) -> Vec<String> {
        let is_in = |client: &Client| matches!(&client.membership, Membership::In { session, .. } if *session == of.id);
        self.clients
            .lock()
            .iter()
            .filter(|(_, client)| is_in(client))
            .map(|(id, _)| id.clone())
            .collect()
    }

    fn membership_of(&self, client: &str) -> Membership {
        self.clients.lock().get(client).map(|client| client.membership.clone()).unwrap_or_default()
    }

    fn set_membership(&self, id: &str, membership: Membership) {
        let mut clients = self.clients.lock();
        let client = clients.entry(id.into()).or_default();
        client.membership = membership;
        let saved = self.saved.get().map(|(_, saved)| saved);
        // One that is nowhere is like one never seen, and a fleet may give each job a name of its own.
        if matches!(client.membership, Membership::Nowhere)
            && Arc::strong_count(&client.opening) == 1
        {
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

    /// For a client that ended its session itself. It must still be told if that session had guards.
    pub fn acknowledge_end(&self, client: &str) {
        if matches!(self.membership_of(client), Membership::Ended { guarded: false, .. }) {
            self.set_membership(client, Membership::Nowhere);
        }
    }

    pub(crate) fn opening_lock(&self, client: &str) -> Arc<tokio::sync::Mutex<()>> {
        self.clients.lock().entry(client.into()).or_default().opening.clone()
    }

    pub fn of_client(&self, client: &str) -> Option<Arc<Session>> {
        match self.membership_of(client) {
            Membership::In { session, .. } => self.get(&session).ok(),
            _ => None,
        }
    }

    /// An error if the client's session was ended behind its back, so that it never falls into one with fewer guards.
    pub(crate) fn current(&self, client: &str) -> Result<Option<Arc<Session>>> {
        let (message, guarded) = match self.membership_of(client) {
            Membership::Nowhere => return Ok(None),
            Membership::In { session, .. } => match self.get(&session) {
                Ok(session) => return Ok(Some(session)),
                Err(_) => (format!("session {session} has ended"), true),
            },
            Membership::Ended { message, guarded } => (message, guarded),
        };
        if !guarded {
            self.set_membership(client, Membership::Nowhere);
        }
        Err(Error::new(Code::SessionEnded, message)
            .hint("Call open_session, with the profile and options that you need."))
    }

    /// A client that starts by naming a session goes on in it.
    pub(crate) fn adopt_if_homeless(&self, client: &str, session: &Session) {
        if let (Membership::Nowhere, Some(tab)) =
            (self.membership_of(client), session.current_tab())
        {
            self.set_membership(
                client,
                Membership::In { session: session.id.clone(), tab: tab.id.clone() },
            );
        }
    }

    /// The id of the client's tab in this session, which may have closed.
    pub fn tab_id_of(&self, client: &str, of: &Session) -> Option<String> {
        match self.membership_of(client) {
            Membership::In { session, tab } if session == of.id => Some(tab),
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
            matches!(self.membership_of(client), Membership::In { tab, .. } if tab == closed.id);
        session.current_tab().filter(|next| was_current && self.switch(client, next).is_ok())
    }

    /// Makes a tab and its session the client's current ones.
    pub fn switch(&self, client: &str, tab: &Arc<Tab>) -> Result<()> {
        let session = Session::of(tab)?;
        session.rearrange(|arrangement| arrangement.switched(&tab.id));
        self.set_membership(
            client,
            Membership::In { session: session.id.clone(), tab: tab.id.clone() },
        );
        session.host.emit(&Event::TabSwitched(tab));
        Ok(())
    }

    /// Brings back the sessions and clients of the last daemon.
    pub(crate) async fn take_over(&self, host: &Arc<dyn SessionHost>) -> Result<()> {
        let store = host.browser_host().resources().store().await?;
        let (sessions, clients) =
            self.saved.get_or_init(|| (store.table("sessions"), store.table("clients")));
        self.clients.lock().extend(clients.list("")?);
        for (id, record) in sessions.list("")? {
            let session = record.into_session(host.clone(), id);
            self.insert_within(&session, usize::MAX);
            tokio::spawn(session.supervise());
        }
        Ok(())
    }
}
