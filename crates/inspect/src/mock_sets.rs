//! Each session's mocks. A daemon also stores them, for the next daemon that takes the session over.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabwright_core::base::LogFailure;
use tabwright_core::tab::{Interceptor, PausedRequest, Verdict};
use tabwright_core::{Error, Hosting, Result, Service, Session, Tab};
use tabwright_store::Table;

use crate::mock::Mock;

/// By session.
#[derive(Default)]
pub struct MockSets(Mutex<HashMap<String, Arc<MockSet>>>);

/// The oldest rule is first.
#[derive(Default)]
struct MockSet(Mutex<Vec<Mock>>);

fn stored(service: &Service) -> Option<Table<Vec<Mock>>> {
    service
        .opened_store()
        .filter(|_| service.hosting() == Hosting::Daemon)
        .map(|store| store.table("mocks"))
}

impl MockSets {
    fn set_of(&self, session_id: &str) -> Arc<MockSet> {
        self.0.lock().entry(session_id.into()).or_default().clone()
    }

    pub async fn load(&self, service: &Service) -> Result<()> {
        /// Version 0.1.0 kept the mocks in core's record of a session, which drops them when it is next written.
        #[derive(Serialize, Deserialize)]
        struct SessionRecord {
            #[serde(default)]
            mocks: Vec<Mock>,
        }

        if service.hosting() != Hosting::Daemon {
            return Ok(());
        }
        let records: Table<SessionRecord> = service.store().await?.table("sessions");
        let Some(table) = stored(service) else { return Ok(()) };
        for (id, SessionRecord { mocks }) in records.list("")? {
            if !mocks.is_empty() && table.get("", &id)?.is_none() {
                table.put("", &id, &mocks)?;
            }
        }
        for (id, mocks) in table.list("")? {
            *self.set_of(&id).0.lock() = mocks;
        }
        Ok(())
    }

    pub fn install(&self, session: &Session) {
        let interceptor: Arc<dyn Interceptor> = self.set_of(&session.id);
        session.interceptors.remove(&interceptor);
        session.interceptors.add(interceptor);
    }

    pub fn get(&self, session: &Session) -> Vec<Mock> {
        self.set_of(&session.id).0.lock().clone()
    }

    pub fn replace(&self, session: &Session, mocks: Vec<Mock>) -> Result<()> {
        stored(Service::of(session)).map(|table| table.put("", &session.id, &mocks)).transpose()?;
        *self.set_of(&session.id).0.lock() = mocks;
        Ok(())
    }

    pub fn forget(&self, session: &Session) {
        self.0.lock().remove(&session.id);
        if let Some(table) = stored(Service::of(session)) {
            table.delete("", &session.id).map_err(Error::from).or_log("forget a session's mocks");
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
    async fn intercept(&self, _: &Arc<Tab>, paused: &mut PausedRequest) -> Verdict {
        self.0
            .lock()
            .iter()
            .rfind(|mock| mock.applies_to(paused))
            .map_or(Verdict::Pass, |mock| mock.verdict(paused))
    }
}
