//! Makes steps of what a person does in tabs, with the outcomes that an agent's actions would have.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{ActionOutcome, ActionWatch, Arrival, Baseline, Observe, Tab};
use crate::base::{CallId, Progress, Result};
use crate::page::person::Sighting;
use crate::page::settle::SentInput;
use crate::page::{Actor, Deed, Entered, SensitiveText};

const SETTLING_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) type Observer = mpsc::UnboundedSender<Seen>;

/// A sighting, with how its tab stood before the page could react.
pub(crate) struct Seen {
    pub tab: Arc<Tab>,
    pub before: Baseline,
    pub sighting: Sighting,
}

impl Tab {
    pub(crate) fn set_observer(&self, observer: Option<Observer>) {
        *self.observer.lock() = observer;
    }

    pub(super) fn pass_on_sighting(self: &Arc<Self>, sighting: Sighting) {
        let observer = self.observer.lock().clone();
        if let Some((observer, page)) = observer.zip(self.attached()) {
            // The person's turn may have ended just now.
            let _ = observer.send(Seen {
                tab: self.clone(),
                before: Baseline::of(self, &page),
                sighting,
            });
        }
    }
}

/// A step that the person's next input may still add to.
pub(crate) struct OpenStep {
    pub tab: Arc<Tab>,
    pub before: Baseline,
    pub deed: Deed,
    /// What the deed leaves out: the answer to a prompt, or the names of files.
    pub given: Vec<String>,
    element: String,
    is_in_field: bool,
    pub outcome: Option<ActionOutcome>,
    progress: Progress,
}

impl OpenStep {
    /// `None` for a sighting that is no step.
    pub fn of(Seen { tab, before, sighting }: Seen) -> Option<Self> {
        let (mut element, mut is_in_field, mut given) = (String::new(), false, Vec::new());
        let deed = match sighting {
            Sighting::Deed { deed, element: own, is_in_field: in_field, files } => {
                (element, is_in_field, given) = (own, in_field, files);
                *deed
            }
            Sighting::Answer { kind, accepted, text } => {
                given.extend((kind == "prompt" && accepted).then_some(text));
                Deed::AnsweredDialog { kind, accepted }
            }
            Sighting::Navigation { is_reload: true, .. } => Deed::Reloaded,
            // A popup's first page is its opener's doing.
            Sighting::Navigation { .. } if tab.opener().is_some() && before.mark.commits == 0 => {
                return None;
            }
            Sighting::Navigation { url, .. } if url.starts_with("http") => Deed::Navigated { url },
            _ => return None,
        };
        let progress = Progress::new(SETTLING_TIMEOUT, None, CancellationToken::new());
        Some(Self { tab, before, deed, given, element, is_in_field, outcome: None, progress })
    }

    pub fn id(&self) -> CallId {
        self.progress.call_id()
    }

    /// More of the same may follow after any time, and nothing comes of it yet.
    pub fn is_being_typed(&self) -> bool {
        match self.deed {
            Deed::Filled { .. } | Deed::Typed { .. } => true,
            Deed::Clicked { .. } | Deed::Selected { .. } => self.is_in_field,
            _ => false,
        }
    }

    /// Takes the next step in if it only continues this one, and otherwise gives it back.
    pub fn absorb(&mut self, next: Self) -> Option<Self> {
        let is_same_element = Arc::ptr_eq(&self.tab, &next.tab)
            && self.element == next.element
            && self.before.mark.commits == next.before.mark.commits;
        match (&mut self.deed, &next.deed) {
            _ if !is_same_element => return Some(next),
            (Deed::Filled { .. }, Deed::Clicked { .. }) if next.is_in_field => {}
            (
                Deed::Clicked { .. },
                Deed::Clicked { .. } | Deed::Filled { .. } | Deed::Typed { .. },
            ) if self.is_in_field => self.deed = next.deed,
            (Deed::Filled { .. }, Deed::Filled { .. })
            | (Deed::Selected { .. }, Deed::Selected { .. }) => self.deed = next.deed,
            (Deed::Clicked { count, .. }, Deed::Clicked { count: 2, .. }) if *count == 1 => {
                *count = 2
            }
            (
                Deed::Typed { entered: Entered::Text(text), .. },
                Deed::Typed { entered: Entered::Text(more), .. },
            ) => text.push_str(more),
            _ => return Some(next),
        }
        self.outcome = None;
        None
    }

    /// Waits for what the step has started, and looks at the page as an action does.
    pub async fn watch(&self, sensitive: &dyn SensitiveText) -> ActionOutcome {
        let watched = async {
            let mut watch = ActionWatch::begin(&self.tab, Observe::Diff).await?;
            watch.look_back_to(self.before.clone());
            self.progress.start();
            let settled = watch.settle(&self.progress, SentInput::Other).await;
            let (mut outcome, answers) =
                watch.outcome(self.deed.clone().confirmed(), settled).await?;
            if answers {
                // No field is being watched, so the page cannot turn out to have refused the deed.
                let actor = Actor {
                    page: watch.page(),
                    progress: &self.progress,
                    sensitive,
                    audience: None,
                };
                drop(watch.complete(&mut outcome, actor).await);
            }
            Result::<_>::Ok(outcome)
        };
        watched.await.unwrap_or_else(|_| self.outcome_until(None))
    }

    /// For a step that the next one has followed before it could be watched: only where the tab went meanwhile.
    pub fn outcome_until(&self, next: Option<&Self>) -> ActionOutcome {
        let mut outcome = ActionOutcome::with_no_news(self.deed.clone().confirmed());
        let next = next.filter(|next| Arc::ptr_eq(&next.tab, &self.tab));
        let now = || self.tab.attached().map(|page| Baseline::of(&self.tab, &page));
        match next.map(|next| next.before.clone()).or_else(now) {
            Some(Baseline { url, mark, .. }) if mark.commits > self.before.mark.commits => {
                outcome.arrival =
                    Some(Arrival::NewDocument { url, title: String::new(), status: None })
            }
            Some(Baseline { url, .. }) if url != self.before.url => {
                outcome.arrival = Some(Arrival::SameDocument { url })
            }
            Some(_) => {}
            None => outcome.closure = self.tab.is_closed().then(Default::default),
        }
        outcome
    }
}
