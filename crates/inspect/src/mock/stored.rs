//! A daemon's copy of the mocks in the store. A replay's replies have a row of their own, which is written once, as
//! writing all of a session's at each change would take several times their size in memory.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tabwright_core::{Hosting, Result, Service};
use tabwright_store::Table;

use super::recorded::Recorded;
use super::rule::Rule;

pub struct StoredMocks {
    rules: Table<Vec<Rule>>,
    /// By session and the rule's `replies_key`.
    replies: Table<Arc<Vec<Recorded>>>,
}

impl StoredMocks {
    /// Only a daemon has a successor.
    pub fn of(service: &Service) -> Option<Self> {
        let store = service.opened_store().filter(|_| service.hosting() == Hosting::Daemon)?;
        Some(Self { rules: store.table("mocks"), replies: store.table("mock-replies") })
    }

    pub fn save(&self, session_id: &str, rules: &Vec<Rule>) -> Result<()> {
        let written = self.replies.keys(session_id)?;
        for rule in rules
            .iter()
            .filter(|rule| !rule.recorded.is_empty() && !written.contains(&rule.replies_key))
        {
            self.replies.put(session_id, &rule.replies_key, &rule.recorded)?;
        }
        self.rules.put("", session_id, rules)?;
        for key in written.iter().filter(|key| rules.iter().all(|rule| rule.replies_key != **key)) {
            self.replies.delete(session_id, key)?;
        }
        Ok(())
    }

    /// Each session's id and rules.
    pub async fn load(service: &Service) -> Result<Vec<(String, Vec<Rule>)>> {
        /// Version 0.1.0 kept the mocks in core's record of a session, which drops them when it is next written.
        #[derive(Serialize, Deserialize)]
        struct SessionRecord {
            #[serde(default)]
            mocks: Vec<Rule>,
        }

        let records: Table<SessionRecord> = service.store().await?.table("sessions");
        let Some(stored) = Self::of(service) else { return Ok(Vec::new()) };
        for (id, SessionRecord { mocks }) in records.list("")? {
            if !mocks.is_empty() && stored.rules.get("", &id)?.is_none() {
                stored.save(&id, &mocks)?;
            }
        }
        let mut all = stored.rules.list("")?;
        for (id, rules) in &mut all {
            for rule in rules.iter_mut().filter(|rule| rule.recorded.is_empty()) {
                rule.recorded = stored.replies.get(id, &rule.replies_key)?.unwrap_or_default();
            }
        }
        Ok(all)
    }

    pub fn forget(&self, session_id: &str) -> Result<()> {
        self.rules.delete("", session_id)?;
        Ok(self.replies.clear(session_id).map(drop)?)
    }
}

#[test]
fn a_rule_that_was_stored_with_its_replies_keeps_them_and_gets_a_key() {
    let stored = r#"{"action": "replay", "url": "**", "recorded": [
        {"method": "GET", "url": "https://a.test/", "sent": "", "status": 200, "headers": [], "body_base64": "b2s="}]}"#;
    let rule: Rule = serde_json::from_str(stored).unwrap();
    assert_eq!((rule.recorded[0].body(), rule.replies_key.len()), (b"ok".to_vec(), 16));
}
