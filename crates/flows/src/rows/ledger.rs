//! What has become of each row, in the store, so that a run that was killed can be taken up again.

use std::collections::HashMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabwright_core::Result;
use tabwright_store::{Store, Table};

use crate::template::Values;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    NotRun,
    /// It is also the status of a row that is running, which is all that a kill leaves of it.
    Unknown,
    Failed,
    Done,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowResult {
    pub status: Status,
    pub error: String,
    pub outputs: Vec<Value>,
}

impl RowResult {
    pub fn new(status: Status, error: impl Into<String>) -> Self {
        Self { status, error: error.into(), outputs: Vec::new() }
    }
}

/// Which rows of earlier runs are run again.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Retry {
    Failed,
    Unknown,
    All,
}

pub struct Ledger {
    store: Store,
    table: Table<RowResult>,
    scope: String,
}

/// A row is known by its values, so that lines can be added or sorted. Equal rows are numbered.
pub fn keys_of<'a>(rows: impl Iterator<Item = &'a Values>) -> Vec<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let key = |values: &Values| {
        let count = seen.entry(json!(values).to_string()).or_default();
        *count += 1;
        json!([values, count]).to_string()
    };
    rows.map(key).collect()
}

impl Ledger {
    /// Each pair of a flow's name and a file of rows has its own.
    pub fn open(store: &Store, flow: &str, rows: &Path) -> Self {
        let scope = json!([flow, rows.to_string_lossy()]).to_string();
        Self { store: store.clone(), table: store.table("flow_rows"), scope }
    }

    pub fn forget_flow(store: &Store, flow: &str) -> Result<()> {
        let (table, start) = (store.table::<RowResult>("flow_rows"), format!("[{},", json!(flow)));
        for scope in table.scopes()?.iter().filter(|scope| scope.starts_with(&start)) {
            table.clear(scope)?;
        }
        Ok(())
    }

    pub fn release(&self, retry: Retry) -> Result<()> {
        for (key, RowResult { status, .. }) in self.table.list(&self.scope)? {
            if let (Retry::All, _)
            | (Retry::Failed, Status::Failed)
            | (Retry::Unknown, Status::Unknown) = (retry, status)
            {
                self.table.delete(&self.scope, &key)?;
            }
        }
        Ok(())
    }

    pub fn results(&self) -> Result<HashMap<String, RowResult>> {
        Ok(self.table.list(&self.scope)?.into_iter().collect())
    }

    /// True if the row is now this run's to do. That is on the disk before its first step.
    pub fn claim(&self, key: &str) -> Result<bool> {
        let mut is_ours = false;
        self.table.update(&self.scope, key, |earlier| {
            is_ours = earlier.as_ref().is_none_or(|it| it.status == Status::NotRun);
            let cut_off = RowResult::new(Status::Unknown, "the run was cut off during this row");
            if is_ours { Some(cut_off) } else { earlier }
        })?;
        if is_ours {
            self.store.sync()?;
        }
        Ok(is_ours)
    }

    pub fn settle(&self, key: &str, result: &RowResult) -> Result<()> {
        Ok(self.table.put(&self.scope, key, result)?)
    }
}
