//! Writes to the store, which must outlast every kill.

use serde_json::{Value, json};

use super::{Client, Outcome};
use crate::ledger::Finding;

const KEYS: u32 = 40;
const KEPT_CHECKPOINTS: usize = 2;

impl Client<'_> {
    fn some_key(&mut self) -> String {
        format!("key{}", self.rng.u32(..KEYS))
    }

    fn possible(&mut self, key: &str) -> &mut Vec<Value> {
        self.values.entry(key.into()).or_insert_with(|| vec![Value::Null])
    }

    pub(super) fn write_key(&mut self) {
        let key = self.some_key();
        // Read first, or a loss would be written over before it is seen.
        self.check_key(&key);
        let (tool, value) = match self.rng.u8(..6) {
            0 => ("kv_delete", Value::Null),
            _ => ("kv_set", self.unique().repeat(self.rng.usize(1..50)).into()),
        };
        let outcome =
            self.call(tool, json!({ "namespace": self.mark, "key": key, "value": value }));
        outcome.record(self.possible(&key), value);
    }

    pub(super) fn read_key(&mut self) {
        let key = self.some_key();
        self.check_key(&key);
    }

    fn check_key(&mut self, key: &str) {
        let value = self.read("kv_get", json!({ "namespace": self.mark, "key": key }));
        let possible = std::mem::replace(self.possible(key), vec![value.clone()]);
        if !possible.contains(&value) {
            self.found(Finding::LostWrite, format!("{key} is {value}, not one of {possible:?}"));
        }
    }

    pub(super) fn batch(&mut self) {
        let (key, value) = (self.some_key(), self.unique());
        let calls = json!([
            { "name": "kv_set", "args": { "namespace": self.mark, "key": key, "value": value } },
            { "name": "kv_get", "args": { "namespace": self.mark, "key": key } },
        ]);
        let outcome = self.call("batch", json!({ "calls": calls }));
        if let Outcome::Done(answer) = &outcome
            && answer.json()["results"][1]["result"] != value
        {
            self.found(Finding::LostWrite, format!("{value} was read as {}", answer.text()));
        }
        outcome.record(self.possible(&key), value.into());
    }

    pub(super) fn checkpoint(&mut self) {
        self.check_checkpoints();
        if let Some(saved) = self.call("save_session_checkpoint", json!({})).done() {
            self.checkpoints.extend(saved.json()["checkpoint_id"].as_str().map(String::from));
        }
        if self.checkpoints.len() > KEPT_CHECKPOINTS {
            let oldest = self.checkpoints.remove(0);
            self.call("delete_session_checkpoint", json!({ "checkpoint_id": oldest }));
        }
    }

    fn check_checkpoints(&self) {
        let all = json!({ "profile": self.profile, "max_chars": 0 });
        let listed = self.read("list_session_checkpoints", all).to_string();
        for lost in self.checkpoints.iter().filter(|id| !listed.contains(*id)) {
            self.found(Finding::LostWrite, format!("checkpoint {lost} is gone"));
        }
    }

    pub(super) fn check_store(&mut self) {
        self.values.clone().keys().for_each(|key| self.check_key(key));
        self.check_checkpoints();
    }
}
