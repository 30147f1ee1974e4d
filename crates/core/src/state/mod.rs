//! Saved state: bringing tabs back.

use std::sync::Arc;

use serde_json::json;

use crate::{Result, Session, Tab};

/// Reopens tabs in a new browser, at the addresses that they last had.
pub(crate) async fn recover(_session: &Arc<Session>, tabs: &[Arc<Tab>]) -> Result<()> {
    for tab in tabs {
        let url = tab.url();
        tab.reopen().await?.cdp.fire("Page.navigate", json!({ "url": url }));
    }
    Ok(())
}
