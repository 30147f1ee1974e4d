//! Which requests each of a session's latest steps made. It is kept only in memory.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;

use crate::Origin;
use crate::learn::Endpoint;

const MAX_REQUESTS: usize = 200;

#[derive(Default)]
struct SessionSteps {
    count: usize,
    /// Each with its step and the site whose page made it.
    requests: VecDeque<(usize, Origin, Endpoint)>,
}

/// By session.
#[derive(Default)]
pub struct Steps(Mutex<HashMap<String, SessionSteps>>);

impl Steps {
    pub fn begin(&self, session: &str) {
        self.0.lock().entry(session.into()).or_default().count += 1;
    }

    pub fn current(&self, session: &str) -> usize {
        self.0.lock().get(session).map_or(0, |steps| steps.count)
    }

    pub fn add(&self, session: &str, step: usize, site: &Origin, endpoint: &Endpoint) {
        let mut sessions = self.0.lock();
        let Some(SessionSteps { requests, .. }) = sessions.get_mut(session) else { return };
        // A page that polls must not push out the request that matters.
        let key = endpoint.key();
        match requests
            .iter_mut()
            .find(|(made_by, at, known)| *made_by == step && at == site && known.key() == key)
        {
            Some((.., known)) => *known = endpoint.clone().merge(known.clone()),
            None => requests.push_back((step, site.clone(), endpoint.clone())),
        }
        if requests.len() > MAX_REQUESTS {
            requests.pop_front();
        }
    }

    /// What the last `count` steps asked of `site`, in order. The first of those steps is number 1.
    pub fn requests(&self, session: &str, site: &Origin, count: usize) -> Vec<(usize, Endpoint)> {
        let sessions = self.0.lock();
        let Some(steps) = sessions.get(session) else { return Vec::new() };
        let before = steps.count.saturating_sub(count);
        let made = steps.requests.iter().filter(|(step, at, _)| *step > before && site.covers(at));
        made.map(|(step, _, endpoint)| (step - before, endpoint.clone())).collect()
    }

    pub fn forget_session(&self, session: &str) {
        self.0.lock().remove(session);
    }

    pub fn forget_site(&self, site: &Origin) {
        self.0
            .lock()
            .values_mut()
            .for_each(|steps| steps.requests.retain(|(_, at, _)| !site.covers(at)));
    }
}
