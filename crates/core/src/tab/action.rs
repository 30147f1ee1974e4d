//! Notes how a tab stood before an action, and afterwards works out the action's outcome.

use std::sync::{Arc, Weak};
use std::time::Duration;

use serde::Deserialize;

use super::{
    ActionOutcome, Aftermath, Arrival, FailedRequest, NewTab, PageView, Tab, TabClosure, Unfinished,
};
use crate::base::{Code, Cutoff, LogFailure, Progress, Result, mask};
use crate::cdp;
use crate::page::settle::SentInput;
use crate::page::settle::activity::Mark;
use crate::page::view::outline::Filter;
use crate::page::{
    Actor, CameBy, Deed, Failure, Noticed, Page, Performed, Readiness, SensitiveText,
};

const MAX_CONSOLE_ERRORS: usize = 3;
const MAX_FAILED_REQUESTS: usize = 10;
/// Chrome detaches from a tab a moment before it says that the tab is gone.
const DESTRUCTION_TIMEOUT: Duration = Duration::from_secs(1);

/// How much of the page an action reports afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Observe {
    #[default]
    Diff,
    Snapshot,
    None,
}

/// How a tab stood at some moment.
#[derive(Clone)]
pub(crate) struct Baseline {
    pub url: String,
    pub mark: Mark,
    /// How many entries each log has had.
    requests: u64,
    messages: u64,
}

impl Baseline {
    pub fn of(tab: &Tab, page: &Page) -> Self {
        let requests = tab.network.lock().count();
        let messages = tab.console.lock().count();
        Self { url: tab.url(), mark: page.mark(), requests, messages }
    }
}

pub(crate) struct ActionWatch {
    tab: Arc<Tab>,
    page: Arc<Page>,
    observe: Observe,
    before: Baseline,
    /// Whether the page can be compared with how it was.
    compares: bool,
}

impl Drop for ActionWatch {
    fn drop(&mut self) {
        // Between actions the chooser is the person's again.
        self.page.intercept_file_choosers(false);
    }
}

impl ActionWatch {
    /// It asks the page nothing, so it also serves before a navigation or an answer to a dialog.
    pub async fn begin(tab: &Arc<Tab>, observe: Observe) -> Result<Self> {
        let page = tab.page().await?;
        page.take_file_request();
        page.take_refused_certificate();
        Ok(Self {
            tab: tab.clone(),
            observe,
            before: Baseline::of(tab, &page),
            compares: page.was_shown(),
            page,
        })
    }

    /// Tells of all that has happened since then.
    pub fn look_back_to(&mut self, baseline: Baseline) {
        self.before = baseline;
    }

    /// Readies a page that can answer for input.
    pub async fn expect_input(
        &mut self,
        progress: &Progress,
        sensitive: &dyn SensitiveText,
    ) -> Result<()> {
        let page = &self.page;
        if self.observe == Observe::Diff && !page.was_shown() {
            let actor = Actor { page, progress, sensitive, audience: None };
            actor.in_time(page.reading(|_| page.changes())).await?;
            self.compares = true;
        }
        page.intercept_file_choosers(true);
        Ok(())
    }

    pub fn tab(&self) -> &Arc<Tab> {
        &self.tab
    }

    pub fn page(&self) -> &Arc<Page> {
        &self.page
    }

    pub async fn settle(&self, progress: &Progress, input: SentInput) -> Result<()> {
        let settling = self.page.settle(self.before.mark, progress, input);
        match progress.until_cutoff(Cutoff::Settling, Box::pin(settling)).await {
            Some(settled) => settled,
            // The outcome says what is still going on.
            None if self.page.is_navigating() => Ok(()),
            None => {
                self.page
                    .guarded(self.page.cdp.answers_within(progress.time_left_to(Cutoff::Answering)))
                    .await
            }
        }
    }

    /// The outcome but for its aftermath, given how settling went. The flag is whether the page can be asked more.
    pub async fn outcome(
        &self,
        performed: Performed,
        settled: Result<()>,
    ) -> Result<(ActionOutcome, bool)> {
        let (tab, page) = (&self.tab, &self.page);
        let (answers, is_unresponsive) = match settled {
            Ok(()) => (!page.is_navigating(), false),
            Err(error) if error.code == Code::Timeout => (false, true),
            Err(error) if matches!(error.code, Code::DialogOpen | Code::TargetClosed) => {
                (false, false)
            }
            Err(error) => return Err(error),
        };
        let arrival = self.arrival(answers).await;
        let is_waiting =
            page.with_activity(|activity| activity.unanswered_requests(&self.before.mark) > 0);
        if answers
            && is_waiting
            && let Some(prompt) = Box::pin(page.dismiss_sign_in_prompt()).await
        {
            page.report_prompt(prompt, true);
        }
        let has_closed = page.interruption().is_some_and(|error| error.code == Code::TargetClosed);
        if has_closed {
            tab.until_within(DESTRUCTION_TIMEOUT, || tab.is_closed()).await;
        }
        // The flag is read first: a download that has stopped running has left its notice.
        let is_downloading =
            page.with_activity(|activity| activity.is_downloading(&self.before.mark));
        let unreported = std::mem::take(&mut *tab.unreported.lock());
        let popups =
            unreported.popups.iter().filter_map(Weak::upgrade).filter(|popup| !popup.is_closed());
        let describe = |popup: Arc<Tab>| NewTab {
            id: popup.id.clone(),
            url: popup.url(),
            has_dialog: popup.attached().is_some_and(|page| page.dialog().is_some()),
        };
        let dialog = page.dialog().filter(|_| !has_closed);
        let outcome = ActionOutcome {
            is_unresponsive,
            arrival,
            notices: unreported.notices,
            new_tabs: popups.map(describe).collect(),
            console_errors: self.console_errors(),
            failed_requests: self.failed_requests(),
            asked_for_file: page.take_file_request(),
            is_downloading,
            closure: has_closed.then(TabClosure::default),
            unfinished: self.unfinished(answers).filter(|_| !has_closed && dialog.is_none()),
            dialog,
            ..ActionOutcome::with_no_news(performed)
        };
        Ok((outcome, answers))
    }

    /// Adds what only a page that can answer has to tell. It may turn out to have refused the deed after all.
    pub async fn complete(
        &self,
        outcome: &mut ActionOutcome,
        actor: Actor<'_>,
    ) -> Result<(), Failure> {
        let came_by = match &outcome.deed {
            _ if self.page.commits() == self.before.mark.commits => None,
            Deed::Navigated { .. } | Deed::WentBack | Deed::WentForward | Deed::Reloaded => None,
            deed if deed.target().is_some_and(|target| target.role == "link") => Some(CameBy::Link),
            _ => Some(CameBy::Form),
        };
        let noticing =
            actor.afterwards(async { Ok(self.page.noticed(self.before.mark, came_by).await) });
        let (noticed, aftermath) =
            tokio::join!(Box::pin(noticing), Box::pin(self.aftermath(actor)));
        outcome.aftermath = aftermath?;
        // A script may test a field's validity at each key, which is no attempt to send its form.
        let only_typed = outcome.submission.is_none()
            && matches!(
                outcome.deed,
                Deed::Filled { .. }
                    | Deed::Typed { .. }
                    | Deed::Selected { .. }
                    | Deed::Checked { .. }
            );
        let mut late_change = None;
        for noticed in noticed?.into_iter().flatten() {
            let Noticed { alerts, passed_messages, rejected_fields, mut invalid_fields, .. } =
                noticed;
            if !only_typed && !rejected_fields.is_empty() {
                (outcome.is_submit_blocked, invalid_fields) = (true, rejected_fields);
            }
            outcome.invalid_fields.extend(invalid_fields);
            outcome.alerts.extend(alerts);
            outcome.is_on_canvas |= noticed.is_on_canvas;
            outcome.has_changed_formatting |= noticed.has_changed_formatting;
            outcome.passed_messages.extend(passed_messages);
            outcome.landing = outcome.landing.take().or(noticed.landing);
            late_change = late_change.or(noticed.late_change);
        }
        outcome.notices.append(&mut self.tab.unreported.lock().notices);
        match late_change.filter(|_| only_typed && outcome.arrival.is_none()) {
            Some(change) => change
                .judge(&mut outcome.deed, &mut outcome.confirmation, &outcome.alerts)
                .map_err(Failure::Refused),
            None => Ok(()),
        }
    }

    async fn aftermath(&self, actor: Actor<'_>) -> Result<Aftermath> {
        let (page, has_new_document) = (&self.page, self.page.commits() > self.before.mark.commits);
        Ok(match self.observe {
            Observe::Snapshot => Aftermath::View(PageView::of(
                &self.tab,
                page.outline(actor.sensitive, None, &Filter::default(), false, false).await?,
            )),
            _ if has_new_document => Aftermath::NotObserved,
            Observe::Diff if self.compares => {
                Aftermath::Changes(actor.afterwards(page.changes()).await?.unwrap_or_default())
            }
            _ => {
                page.acknowledge_changes().await;
                Aftermath::NotObserved
            }
        })
    }

    async fn arrival(&self, answers: bool) -> Option<Arrival> {
        let url = self.tab.url();
        if self.page.commits() == self.before.mark.commits {
            let refused = self.page.take_refused_certificate().map(Arrival::Failed);
            return refused.or((url != self.before.url).then_some(Arrival::SameDocument { url }));
        }
        Some(match self.page.arrival() {
            Err(failure) => Arrival::Failed(failure),
            Ok(status) => {
                let title = if answers {
                    self.page.title().await.or_log("read a page's title")
                } else {
                    None
                };
                Arrival::NewDocument { url, title: title.unwrap_or_default(), status }
            }
        })
    }

    fn console_errors(&self) -> Vec<String> {
        let console = self.tab.console.lock();
        let errors = console
            .entries()
            .filter(|entry| entry.id > self.before.messages && entry.level == "error");
        // A failed request is told by itself, with its address.
        let errors =
            errors.filter(|entry| !entry.text.starts_with(cdp::network::LOAD_FAILURE_MESSAGE));
        errors.take(MAX_CONSOLE_ERRORS).map(|entry| entry.text.clone()).collect()
    }

    fn failed_requests(&self) -> Vec<FailedRequest> {
        let url = self.tab.url();
        let log = self.tab.network.lock();
        let failed =
            log.entries().filter(|entry| entry.number > self.before.requests).filter_map(|entry| {
                let status = entry.response.as_ref().map(|response| response.status);
                // Pages call their own requests off, and the arrival tells of the document.
                let has_failed = status >= Some(400)
                    || entry
                        .failure
                        .as_deref()
                        .is_some_and(|failure| failure != cdp::network::ABORTED);
                let is_document =
                    entry.kind == "Document" && url.split('#').next() == Some(&entry.url);
                let is_of_interest = !is_document && !entry.url.ends_with("/favicon.ico");
                (has_failed && is_of_interest).then(|| FailedRequest {
                    method: entry.method.clone(),
                    url: mask::url(&entry.url),
                    status,
                    net_error: entry.failure.clone(),
                })
            });
        failed.take(MAX_FAILED_REQUESTS).collect()
    }

    fn unfinished(&self, answers: bool) -> Option<Unfinished> {
        match self.page.with_activity(|activity| activity.unanswered_requests(&self.before.mark)) {
            _ if self.page.is_navigating() => Some(Unfinished::Navigation),
            0 => (answers && self.page.readiness() < Readiness::Parsed)
                .then_some(Unfinished::Loading),
            count => Some(Unfinished::Requests(count)),
        }
    }
}
