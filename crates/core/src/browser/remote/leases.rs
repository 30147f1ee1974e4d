//! Which Grid session each remote profile has, so that a new connection or a new daemon finds the same pages.

use std::collections::HashMap;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tabwright_store::Table;
use url::Url;

use crate::base::{Hosting, Result};
use crate::browser::BrowserHost;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Lease {
    pub id: String,
    /// Its `se:cdp`.
    pub socket: Url,
    pub keeps_downloads: bool,
}

/// A daemon's are in the store. A standalone server's end with it, and must not be mistaken for the daemon's.
#[derive(Default)]
pub(crate) struct Leases(Mutex<HashMap<String, Lease>>);

async fn saved(host: &dyn BrowserHost) -> Result<Option<Table<Lease>>> {
    if host.resources().hosting != Hosting::Daemon {
        return Ok(None);
    }
    Ok(Some(host.resources().store().await?.table("grid-sessions")))
}

impl Leases {
    pub(super) async fn get(&self, host: &dyn BrowserHost, key: &str) -> Result<Option<Lease>> {
        match saved(host).await? {
            Some(table) => Ok(table.get("", key)?),
            None => Ok(self.0.lock().get(key).cloned()),
        }
    }

    pub(super) async fn set(
        &self,
        host: &dyn BrowserHost,
        key: &str,
        lease: Option<Lease>,
    ) -> Result<()> {
        match (saved(host).await?, lease) {
            (Some(table), Some(lease)) => table.put("", key, &lease)?,
            (Some(table), None) => drop(table.delete("", key)?),
            (None, Some(lease)) => drop(self.0.lock().insert(key.into(), lease)),
            (None, None) => drop(self.0.lock().remove(key)),
        }
        Ok(())
    }
}
