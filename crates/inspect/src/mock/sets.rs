//! Each session's mocks. A daemon also stores them, for the next daemon that takes the session over.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::base::LogFailure;
use tabwright_core::tab::{Interceptor, PausedRequest, RealReply, Verdict};
use tabwright_core::{Hosting, Result, Service, Session, Tab};

use super::rule::{Action, Rule, preflighted_method};
use super::stored::StoredMocks;

/// By session.
#[derive(Default)]
pub struct MockSets(Mutex<HashMap<String, Arc<MockSet>>>);

/// The oldest rule is first.
#[derive(Default)]
struct MockSet(Mutex<Vec<Rule>>);

fn save(session: &Session, rules: &Vec<Rule>) -> Result<()> {
    StoredMocks::of(Service::of(session)).map_or(Ok(()), |stored| stored.save(&session.id, rules))
}

/// Removes a rule that has fired, if it was to fire once.
fn spend(rules: &mut Vec<Rule>, at: usize, tab: &Tab) {
    if rules[at].mock.once == Some(true) {
        rules.remove(at);
        Session::of(tab)
            .and_then(|session| save(&session, rules))
            .or_log("store a session's mocks");
    }
}

/// The newest rule that fits, if it is one that changes the reply.
fn changer(rules: &[Rule], paused: &PausedRequest) -> Option<usize> {
    let at = rules
        .iter()
        .rposition(|rule| rule.mock.action != Action::Replay && rule.mock.applies_to(paused))?;
    (rules[at].mock.action == Action::Change && preflighted_method(paused).is_none()).then_some(at)
}

impl MockSets {
    fn set_of(&self, session_id: &str) -> Arc<MockSet> {
        self.0.lock().entry(session_id.into()).or_default().clone()
    }

    pub async fn load(&self, service: &Service) -> Result<()> {
        if service.hosting() != Hosting::Daemon {
            return Ok(());
        }
        for (id, mocks) in StoredMocks::load(service).await? {
            *self.set_of(&id).0.lock() = mocks;
        }
        Ok(())
    }

    pub fn install(&self, session: &Session) {
        let interceptor: Arc<dyn Interceptor> = self.set_of(&session.id);
        session.interceptors.remove(&interceptor);
        session.interceptors.add(interceptor);
    }

    pub(super) fn list(&self, session: &Session) -> Vec<Value> {
        self.set_of(&session.id).0.lock().iter().map(super::describe).collect()
    }

    /// Gives the rules as they then are. If changing or storing them fails, they stay as they were.
    pub(super) fn change(
        &self,
        session: &Session,
        change: impl FnOnce(&mut Vec<Rule>) -> Result<()>,
    ) -> Result<Vec<Value>> {
        let set = self.set_of(&session.id);
        let mut rules = set.0.lock();
        let mut changed = rules.clone();
        change(&mut changed)?;
        save(session, &changed)?;
        *rules = changed;
        Ok(rules.iter().map(super::describe).collect())
    }

    pub fn forget(&self, session: &Session) {
        self.0.lock().remove(&session.id);
        if let Some(stored) = StoredMocks::of(Service::of(session)) {
            stored.forget(&session.id).or_log("forget a session's mocks");
        }
    }
}

#[async_trait]
impl Interceptor for MockSet {
    fn patterns(&self) -> Vec<Value> {
        if self.0.lock().is_empty() { Vec::new() } else { vec![json!({ "urlPattern": "*" })] }
    }

    fn bypasses_service_workers(&self) -> bool {
        !self.0.lock().is_empty()
    }

    /// The newest rule that fits wins.
    async fn intercept(&self, tab: &Arc<Tab>, paused: &mut PausedRequest) -> Verdict {
        let (verdict, delay_ms) = {
            let mut rules = self.0.lock();
            let fired = rules
                .iter()
                .enumerate()
                .rev()
                .find_map(|(at, rule)| Some((at, rule.verdict(paused)?)));
            let Some((at, verdict)) = fired else { return Verdict::Pass };
            let (action, delay_ms) = (rules[at].mock.action, rules[at].mock.delay_ms);
            // A preflight that passes is not yet the request that the rule is for.
            if preflighted_method(paused).is_some() && action != Action::Abort {
                return verdict;
            } else if action != Action::Change {
                spend(&mut rules, at, tab);
            }
            (verdict, delay_ms)
        };
        if let Some(delay_ms) = delay_ms {
            tokio::time::sleep(Duration::from_millis(delay_ms)).await;
        }
        verdict
    }

    fn wants_reply(&self, paused: &PausedRequest) -> bool {
        changer(&self.0.lock(), paused).is_some()
    }

    fn change_reply(&self, tab: &Arc<Tab>, paused: &PausedRequest, reply: &mut RealReply) {
        let mut rules = self.0.lock();
        if let Some(at) = changer(&rules, paused) {
            rules[at].mock.change(reply);
            spend(&mut rules, at, tab);
        }
    }
}
