//! Which of Chrome's targets a tab is, and where that is.

use std::sync::Arc;

use super::Tab;
use crate::base::{Code, Error, Progress, Result};
use crate::page::{Destination, Failure};

const BLANK: &str = "about:blank";

pub(super) struct ChromeTarget {
    id: String,
    address: Address,
    title: String,
}

enum Address {
    At(String),
    /// The tab was here when its browser ended. It is blank until it has been taken back.
    BoundFor(String),
}

impl ChromeTarget {
    pub fn blank(id: &str) -> Self {
        Self { id: id.into(), address: Address::At(BLANK.into()), title: String::new() }
    }
}

impl Tab {
    /// Chrome's id for it, which changes if the tab has to be reopened.
    pub fn target_id(&self) -> String {
        self.target.lock().id.clone()
    }

    pub fn url(&self) -> String {
        match &self.target.lock().address {
            Address::At(url) => url.clone(),
            Address::BoundFor(_) => BLANK.into(),
        }
    }

    pub fn title(&self) -> String {
        self.target.lock().title.clone()
    }

    /// Takes what the browser says of the tab.
    pub(crate) fn learn(&self, url: &str, title: &str) {
        self.target.lock().title = title.into();
        // An attached page knows its address sooner, and never gives one that is only pending.
        if !url.is_empty() && self.attached().is_none() {
            self.set_url(url);
        }
    }

    pub(super) fn set_url(&self, url: &str) {
        let address = &mut self.target.lock().address;
        if url != BLANK || matches!(address, Address::At(_)) {
            *address = Address::At(url.into());
        }
    }

    /// Where the tab has yet to be taken back to.
    pub(crate) fn bound_for(&self) -> Option<String> {
        match &self.target.lock().address {
            Address::At(_) => None,
            Address::BoundFor(url) => Some(url.clone()),
        }
    }

    /// The tab counts as blank until a page other than a blank one commits.
    pub(crate) fn set_bound_for(&self, url: String) {
        self.target.lock().address = Address::BoundFor(url);
    }

    /// Waits for a tab that is on its way back to its page. One that has stopped short of it shows a blank page,
    /// which must not be taken for the one that the caller left there.
    pub(crate) async fn arrive_back(&self) -> Result<()> {
        let missed = || self.bound_for().filter(|url| url != BLANK);
        let is_loading = || self.attached().is_some_and(|page| page.is_navigating());
        self.until(|| missed().is_none() || !is_loading()).await;
        let Some(url) = missed() else { return Ok(()) };
        let why = format!("the tab had to be opened afresh, and has not loaded {url} again");
        Err(Error::new(Code::TargetCrashed, why).hint("Call reload, or navigate elsewhere."))
    }

    pub(crate) fn stay_blank(&self) {
        if self.bound_for().is_some() {
            self.target.lock().address = Address::At(BLANK.into());
        }
    }

    /// Makes the tab stand for another target. Returns the id of the one before.
    pub(crate) fn move_to_target(&self, id: String) -> String {
        self.lost_browser();
        std::mem::replace(&mut self.target.lock().id, id)
    }

    /// True once the tab has moved. False if a download has begun, or the page asks whether to leave.
    pub async fn navigate(
        self: &Arc<Self>,
        progress: &Progress,
        destination: &Destination,
    ) -> Result<bool, Failure> {
        // A tab that recovery could not take back is blank, and Chrome has no address to reload.
        let mut back = self.bound_for();
        if back.is_none() && matches!(destination, Destination::Reload) {
            let (page, url) = (self.page().await?, self.url());
            // A renderer that dies just after it has announced a page leaves Chrome's history at the one before.
            let is_unrecorded = page.is_crashed()
                && page.recorded_address().await.is_some_and(|recorded| recorded != url);
            back = is_unrecorded.then_some(url);
        }
        let back = back.and_then(|url| url.parse().ok()).map(Destination::Url);
        let destination = match destination {
            Destination::Reload => back.as_ref().unwrap_or(destination),
            Destination::Url(url) if url.as_str() == BLANK => {
                self.stay_blank();
                destination
            }
            _ => destination,
        };
        self.page().await?.navigate(progress, destination).await
    }
}
