//! Waits for what an action started.

use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::Instant;

use super::Observation;
use crate::browser::downloads::Download;
use crate::page::{Frame, Readiness};
use crate::tab::network::Exchange;
use crate::{Code, Result};

/// The caps on waiting. Each wait ends as soon as its cause does.
const FOR_DOM_MS: u64 = 500;
pub(super) const FOR_REQUESTS: Duration = Duration::from_millis(2500);
const AFTER_PARSING: Duration = Duration::from_millis(2000);
const FOR_NEXT_PAGE: Duration = Duration::from_secs(10);
/// A page that asked to navigate but made no request, and a reply that is never read, announce no end.
const FOR_SILENCE: Duration = Duration::from_millis(250);
/// A page gets a reply only at its end, which comes just after its last byte, or never if it is left unread.
const FOR_END: Duration = Duration::from_millis(40);

impl Observation {
    /// The requests since the action began that are likely to change the page, and have not ended.
    pub(super) fn pending(&self, awaited: impl Fn(&Exchange) -> bool) -> usize {
        let log = self.tab.network.lock();
        let matters = |entry: &&Exchange| {
            entry.is_from_script()
                || matches!(entry.kind.as_str(), "Document" | "Script" | "Stylesheet")
        };
        log.entries()
            .rev()
            .take_while(|entry| entry.number > self.requests)
            .filter(matters)
            .filter(|entry| !entry.is_over && awaited(entry))
            .count()
    }

    pub(super) fn is_downloading(&self) -> bool {
        let is_ours = |download: &Download| {
            download.is_running()
                && download.began >= self.began
                && download.target_id == self.tab.id
        };
        self.tab.session().is_ok_and(|session| session.downloads.lock().iter().any(is_ours))
    }

    fn is_busy(&self) -> bool {
        let asked_to_leave = self
            .page
            .state
            .lock()
            .navigation_requested
            .is_some_and(|at| at.elapsed() < FOR_SILENCE);
        let awaited = |entry: &Exchange| {
            let patience = if entry.has_arrived() { FOR_END } else { FOR_SILENCE };
            entry.response.is_none() || entry.last_heard.elapsed() < patience
        };
        asked_to_leave
            || self.is_downloading()
            || self.page.expects_popup()
            || self.pending(awaited) > 0
    }

    /// Waits for a condition that may also come to hold by time passing.
    async fn wait_until(&self, deadline: Instant, holds: impl Fn() -> bool) -> Result<()> {
        while Instant::now() < deadline
            && !self
                .page
                .wait((deadline - Instant::now()).min(Duration::from_millis(10)), &holds)
                .await?
        {}
        Ok(())
    }

    /// Returns once a frame has passed in which the page changed nothing and no request moved on.
    pub async fn settle(&self) -> Result<()> {
        let (page, started) = (&self.page, Instant::now());
        let page_deadline = self.call.deadline().max(started + FOR_NEXT_PAGE);
        let (mut deadline, mut commits) = (started + FOR_REQUESTS, self.commits);
        let mut framed = self.is_insertion;
        loop {
            self.wait_until(page_deadline, || !page.is_navigating()).await?;
            if page.commits() > commits {
                commits = page.commits();
                self.wait_until(page_deadline, || page.readiness() >= Readiness::Parsed).await?;
                deadline = (Instant::now() + AFTER_PARSING).min(page_deadline);
                self.wait_until(deadline, || {
                    page.readiness() == Readiness::Loaded || page.is_navigating()
                })
                .await?;
            }
            let progress = self.tab.network.lock().progress;
            self.rest(std::mem::replace(&mut framed, true)).await?;
            let quiet = !self.is_busy() && self.tab.network.lock().progress == progress;
            let moved_on = (page.is_navigating() || page.commits() > commits)
                && Instant::now() < page_deadline;
            if !moved_on && (quiet || Instant::now() >= deadline) {
                return Ok(());
            }
            self.wait_until(deadline, || !self.is_busy() || page.is_navigating()).await?;
        }
    }

    async fn rest(&self, framed: bool) -> Result<()> {
        let state = &self.page.state;
        let shown =
            |frame: &Arc<Frame>| frame.parent.is_none() || state.lock().shown.contains(&frame.id);
        let rest = |frame: Arc<Frame>| async move {
            frame
                .unless_stuck(
                    frame.ask::<IgnoredAny>("waitUntilQuiet", json!([FOR_DOM_MS, framed])),
                )
                .await
        };
        let all = futures::future::try_join_all(
            self.page.frames().into_iter().filter(shown).map(rest).collect::<Vec<_>>(),
        );
        tokio::select! {
            rested = all => rested.map(drop).or_else(|error| if error.code == Code::StaleRef { Ok(()) } else { Err(error) }),
            () = self.tab.until(|| self.page.is_navigating()) => Ok(()),
            () = tokio::time::sleep(FOR_NEXT_PAGE) => Err(crate::Error::new(Code::Timeout, "the page stopped responding")),
        }
    }
}
