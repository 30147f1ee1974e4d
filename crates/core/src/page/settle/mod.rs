//! Waiting for what an action started. `activity` and `machine` are pure, and this file gives them a page and a clock.

pub(crate) mod activity;
pub(crate) mod event;
pub(crate) mod machine;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::Instant;

use super::{Frame, Page, Readiness};
use crate::base::{Code, Error, Progress, Result};
use activity::{Activity, Mark};
use event::ActivityEvent;
use machine::{NEXT_PAGE_TIMEOUT, Settling, Step};

/// The cap on one wait for a DOM that keeps changing.
const QUIET_DOM_TIMEOUT_MS: u64 = 500;

/// What kind of input an action sent.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SentInput {
    /// No key and no pointer, so the page may need no new frame.
    Text,
    /// A menu that opens after a delay is then what the action was for.
    Hover,
    Other,
}

/// What a frame's scripts know the action to have started.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    downloads: u64,
    timer_ms: Option<u64>,
}

impl Page {
    pub(crate) fn record(&self, event: ActivityEvent) {
        let mut state = self.state.lock();
        state.pdf_sizes.apply(&event);
        state.activity.apply(event, Instant::now());
        drop(state);
        self.changes.notify();
    }

    pub(crate) fn with_activity<T>(&self, read: impl FnOnce(&Activity) -> T) -> T {
        read(&self.state.lock().activity)
    }

    pub(crate) fn mark(&self) -> Mark {
        self.with_activity(|activity| activity.mark(Instant::now()))
    }

    pub(crate) fn expects_popup(&self) -> bool {
        self.with_activity(|activity| activity.expects_popup(Instant::now()))
    }

    /// For a new popup: it has parsed a page, or opened a dialog.
    pub(crate) fn has_something_to_show(&self) -> bool {
        self.dialog().is_some() || (self.commits() > 0 && self.readiness() >= Readiness::Parsed)
    }

    /// For a new popup: no page or download is on its way to it.
    pub(crate) fn awaits_no_document(&self) -> bool {
        self.with_activity(|activity| {
            activity.navigation.commits > 0
                || !(activity.navigation.is_under_way() || activity.has_turned_into_download())
        })
    }

    /// Returns once all that has started since the mark has ended, or has had its time.
    pub(crate) async fn settle(
        &self,
        since: Mark,
        progress: &Progress,
        input: SentInput,
    ) -> Result<()> {
        let mut only_text_sent = input == SentInput::Text;
        let (mut settling, mut changes) =
            (Settling::new(since, progress.deadline(), Instant::now()), self.changes.subscribe());
        loop {
            changes.mark_unchanged();
            match self.with_activity(|activity| settling.next(activity, Instant::now())) {
                Step::Done => return Ok(()),
                Step::AwaitQuietDom => {
                    self.await_quiet_dom(
                        since,
                        std::mem::replace(&mut only_text_sent, true),
                        input == SentInput::Hover,
                    )
                    .await?
                }
                Step::WaitUntil(time) => {
                    self.interruption().map_or(Ok(()), Err)?;
                    // An event and the time running out both call for the next step.
                    let _ = tokio::time::timeout_at(time, changes.changed()).await;
                }
            }
        }
    }

    async fn await_quiet_dom(
        &self,
        since: Mark,
        only_text_sent: bool,
        is_hover: bool,
    ) -> Result<()> {
        let is_shown = |frame: &Arc<Frame>| {
            frame.parent.is_none() || self.state.lock().shown.contains(&frame.id)
        };
        let watch = |frame: Arc<Frame>| async move {
            let args = json!([QUIET_DOM_TIMEOUT_MS, only_text_sent, since.age_ms(), is_hover]);
            let started = frame.unless_stuck(frame.ask("settle", args)).await?;
            if let Some(Started { downloads, timer_ms }) = started {
                self.record(ActivityEvent::DownloadsRequested(downloads));
                timer_ms
                    .inspect(|ms| self.record(ActivityEvent::TimerDue(Duration::from_millis(*ms))));
            }
            Ok::<_, Error>(())
        };
        let all =
            try_join_all(self.frames().into_iter().filter(is_shown).map(watch).collect::<Vec<_>>());
        tokio::select! {
            watched = all => match watched {
                Err(error) if error.code != Code::StaleRef => Err(error),
                _ => Ok(()),
            },
            () = self.changes.until(|| self.is_navigating()) => Ok(()),
            () = tokio::time::sleep(NEXT_PAGE_TIMEOUT) => {
                Err(Error::new(Code::Timeout, "the page stopped responding"))
            }
        }
    }
}

impl Frame {
    /// Waits until a frame is drawn with no change to this document, for at most `timeout_ms`.
    pub(crate) async fn await_quiet_dom(self: &Arc<Self>, timeout_ms: u64) -> Result<()> {
        self.ask::<IgnoredAny>("waitUntilQuiet", json!([timeout_ms])).await.map(drop)
    }
}
