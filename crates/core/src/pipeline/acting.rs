//! One action of a call, from before its input to its outcome.

use std::sync::Arc;

use super::{Call, Setback};
use crate::base::{Code, Result};
use crate::page::settle::SentInput;
use crate::page::{Actor, Chord, Deed, Destination, Failure, Page, Performed};
use crate::session::Session;
use crate::tab::{ActionOutcome, ActionWatch, Arrival, Baseline, Submission, Tab};

pub struct Action {
    call: Call,
    watch: ActionWatch,
}

impl Action {
    /// Before input to the call's tab.
    pub async fn with_input(call: &Call) -> Result<Self> {
        let mut action = Self::on(call, call.tab()?).await?;
        action.watch.page().interruption().map_or(Ok(()), Err)?;
        action.watch.expect_input(call.progress(), call).await?;
        Ok(action)
    }

    /// Before a navigation or an answer to a dialog, when the page may be unable to say how it is.
    pub async fn on(call: &Call, tab: &Arc<Tab>) -> Result<Self> {
        Ok(Self { call: call.clone(), watch: ActionWatch::begin(tab, call.observe()).await? })
    }

    pub fn page(&self) -> &Arc<Page> {
        self.watch.page()
    }

    pub(crate) fn actor(&self) -> Actor<'_> {
        self.call.actor(self.watch.page())
    }

    pub async fn settle(&self) -> Result<()> {
        self.watch.settle(self.call.progress(), SentInput::Other).await
    }

    /// Presses Enter unless the page has already reacted to the deed, and finishes.
    pub async fn submit(self, performed: Performed) -> Result<ActionOutcome, Setback> {
        Box::pin(self.actor().wait_for_audience(&[])).await;
        let has_reacted = self.page().is_navigating() || self.page().interruption().is_some();
        if !has_reacted {
            self.actor().press(&Chord::typing('\n')).await?;
        }
        self.conclude(
            performed,
            Some(if has_reacted { Submission::Skipped } else { Submission::PressedEnter }),
        )
        .await
    }

    /// Waits for what the deed started, and then looks at the page.
    pub async fn finish(self, performed: Performed) -> Result<ActionOutcome, Setback> {
        self.conclude(performed, None).await
    }

    async fn conclude(
        self,
        performed: Performed,
        submission: Option<Submission>,
    ) -> Result<ActionOutcome, Setback> {
        let deed = Box::new(performed.deed.clone());
        let input = match *deed {
            Deed::Filled { .. } if submission.is_none() => SentInput::Text,
            Deed::Hovered { .. } => SentInput::Hover,
            _ => SentInput::Other,
        };
        let settled = self.watch.settle(self.call.progress(), input).await;
        let (mut outcome, answers) =
            self.outcome(performed, settled).await.map_err(|error| Setback::After(deed, error))?;
        outcome.submission = submission;
        if answers {
            self.watch.complete(&mut outcome, self.actor()).await?;
        }
        Ok(outcome)
    }

    /// For a call that sent no input: tells what has happened since the baseline, with no further wait.
    pub(crate) async fn look_back(
        mut self,
        baseline: Baseline,
        deed: Deed,
    ) -> Result<ActionOutcome, Setback> {
        self.watch.look_back_to(baseline);
        let settled = self.page().interruption().map_or(Ok(()), Err);
        let (mut outcome, answers) = self.outcome(deed.confirmed(), settled).await?;
        if answers {
            self.watch.complete(&mut outcome, self.actor()).await?;
        }
        Ok(outcome)
    }

    /// Navigates for a tool whose reply is not an action's. What happened goes in the metadata, and the title is returned.
    pub async fn navigate_quietly(self, destination: &Destination) -> Result<String, Setback> {
        self.watch.tab().navigate(self.call.progress(), destination).await?;
        self.arrive().await
    }

    pub async fn arrive(self) -> Result<String, Setback> {
        let settled = self.settle().await;
        let is_late = settled.as_ref().err().filter(|error| error.code == Code::Timeout).cloned();
        is_late.map_or(Ok(()), Err)?;
        let (mut outcome, _) = self.outcome(Deed::Stayed.unchecked(), settled).await?;
        let status = self.page().arrival().map_err(Failure::from)?;
        status
            .filter(|status| *status >= 400)
            .inspect(|status| self.call.add_meta("_http_status", *status));
        super::redact::redact(&self.call, &mut outcome);
        let title = match outcome.arrival.take() {
            Some(Arrival::NewDocument { title, .. }) => title,
            _ => String::new(),
        };
        let news = super::render::news(&outcome, &Default::default());
        if !news.is_empty() {
            self.call.add_meta("_news", news);
        }
        Ok(title)
    }

    /// A caller whose tab has closed is moved to the next one.
    async fn outcome(
        &self,
        performed: Performed,
        settled: Result<()>,
    ) -> Result<(ActionOutcome, bool)> {
        let (mut outcome, answers) = self.watch.outcome(performed, settled).await?;
        let (tab, client) = (self.watch.tab(), &self.call.caller().client);
        if let (Some(closure), Ok(session)) = (&mut outcome.closure, Session::of(tab)) {
            let next = self.call.service().sessions.leave_closed_tab(client, &session, tab);
            closure.next_tab = next.map(|next| next.id.clone());
        }
        Ok((outcome, answers))
    }
}
