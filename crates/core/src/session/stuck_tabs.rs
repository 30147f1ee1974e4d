//! Getting a tab out of a page that will not let go of it.

use std::sync::Arc;

use super::Session;
use crate::base::{Code, Error, Result};
use crate::browser::Capability;
use crate::page::Escape;
use crate::tab::{Notice, Tab};

impl Session {
    /// Makes sure that the tab can leave its page. If no gentler way works, it gets a new one of Chrome's tabs,
    /// which `reload` takes back to the same address.
    pub(crate) async fn free_tab(self: &Arc<Self>, tab: &Arc<Tab>) -> Result<()> {
        let page = tab.page().await?;
        let was_replaced = match page.break_free(self.require(Capability::Interrupts).is_ok()).await
        {
            Escape::NotNeeded => return Ok(()),
            Escape::Freed => false,
            Escape::Failed if tab.is_borrowed => {
                return Err(Error::new(
                    Code::Timeout,
                    format!("the page in tab {} is stuck, and the tab is the user's own", tab.id),
                )
                .hint("Use new_tab, or ask the user to close it."));
            }
            Escape::Failed => {
                let url = tab.bound_for().unwrap_or_else(|| tab.url());
                tab.set_bound_for(url);
                // In a task of its own, so that a call which ends meanwhile leaves the tab whole.
                let (session, tab) = (self.clone(), tab.clone());
                tokio::spawn(async move { session.reopen_tab(&tab).await })
                    .await
                    .map_err(Error::internal)??;
                true
            }
        };
        tab.notify(Notice::Freed { was_replaced });
        Ok(())
    }
}
