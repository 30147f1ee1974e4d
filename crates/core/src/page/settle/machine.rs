//! Decides when an action is over. It is given the page's activity and the time, and does no waiting itself.

use std::time::Duration;

use tokio::time::Instant;

use super::activity::{Activity, Mark};
use crate::page::Readiness;

/// The caps on waiting. Each wait ends as soon as its cause does.
pub(crate) const ACTIVITY_TIMEOUT: Duration = Duration::from_millis(2500);
pub(super) const LOAD_TIMEOUT: Duration = Duration::from_millis(2000);
pub(super) const NEXT_PAGE_TIMEOUT: Duration = Duration::from_secs(10);

/// What to do before asking for the next step.
#[derive(Debug, PartialEq)]
pub(super) enum Step {
    /// Wait for the page's next event, but no longer than this.
    WaitUntil(Instant),
    /// Have the page's scripts wait until its DOM is quiet.
    AwaitQuietDom,
    Done,
}

#[derive(Clone, Copy)]
enum Phase {
    AwaitingDocument,
    Parsing,
    Loading,
    /// The DOM is being watched. The number is how far the network had got when that began.
    WatchingDom(u64),
    AwaitingActivity,
}

/// An action is over once the DOM has been quiet for a moment in which no request moved on.
pub(super) struct Settling {
    since: Mark,
    phase: Phase,
    /// How many commits have been waited for.
    commits: u64,
    /// For requests, popups and downloads. A new document gets a new one.
    activity_deadline: Instant,
    /// For the next document to arrive and be parsed.
    page_deadline: Instant,
}

impl Settling {
    pub fn new(since: Mark, call_deadline: Instant, now: Instant) -> Self {
        Self {
            since,
            phase: Phase::AwaitingDocument,
            commits: since.commits,
            activity_deadline: now + ACTIVITY_TIMEOUT,
            page_deadline: call_deadline.max(now + NEXT_PAGE_TIMEOUT),
        }
    }

    pub fn next(&mut self, activity: &Activity, now: Instant) -> Step {
        let navigation = &activity.navigation;
        let (is_leaving, has_new_document) =
            (navigation.is_under_way(), navigation.commits > self.commits);
        let page_has_time = now < self.page_deadline;
        loop {
            let busy_until = || {
                activity
                    .busy_until(&self.since, self.activity_deadline)
                    .filter(|until| now < *until)
            };
            self.phase = match self.phase {
                Phase::AwaitingDocument if is_leaving && page_has_time => {
                    return Step::WaitUntil(self.page_deadline);
                }
                Phase::AwaitingDocument if has_new_document => {
                    self.commits = navigation.commits;
                    Phase::Parsing
                }
                Phase::Parsing if navigation.readiness < Readiness::Parsed && page_has_time => {
                    return Step::WaitUntil(self.page_deadline);
                }
                Phase::Parsing => {
                    self.activity_deadline = (now + LOAD_TIMEOUT).min(self.page_deadline);
                    Phase::Loading
                }
                Phase::Loading
                    if navigation.readiness < Readiness::Loaded
                        && !is_leaving
                        && now < self.activity_deadline =>
                {
                    return Step::WaitUntil(self.activity_deadline);
                }
                Phase::AwaitingDocument | Phase::Loading => {
                    self.phase = Phase::WatchingDom(activity.network_steps);
                    return Step::AwaitQuietDom;
                }
                Phase::WatchingDom(network_steps) => {
                    let has_moved_on = (is_leaving || has_new_document) && page_has_time;
                    let is_quiet =
                        busy_until().is_none() && activity.network_steps == network_steps;
                    if !has_moved_on && (is_quiet || now >= self.activity_deadline) {
                        return Step::Done;
                    }
                    Phase::AwaitingActivity
                }
                Phase::AwaitingActivity => match busy_until().filter(|_| !is_leaving) {
                    Some(until) => return Step::WaitUntil(until),
                    None => Phase::AwaitingDocument,
                },
            };
        }
    }
}
