//! Sending input, and the one retry loop. Each attempt gives a typed reason, so that giving up can say why.

mod audience;
mod choices;
mod click;
mod clipboard;
mod deed;
mod drag;
mod editing_commands;
pub(crate) mod fields;
mod file_drop;
mod keyboard;
mod late_change;
mod list_state;
mod lists;
mod pointer;
mod reformat;
mod remote_upload;
mod scroll;
mod selection;
mod slider;
mod touch;
mod typing;
mod upload;
mod us_layout;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use tokio::time::Instant;

use super::locate::element::Described;
use super::{
    Dialog, Element, Failure, Frame, Obstacle, Page, PageEvent, Refusal, SensitiveText, Symptom,
    Unsuitable,
};
use crate::base::{Code, Cutoff, Error, Progress, Result};
use crate::cdp::{self};
pub(crate) use audience::Audience;
pub(crate) use clipboard::Copied;
pub use deed::{Confirmation, Deed, Doubt, Entered, FilledAs, Input, Performed};
pub use keyboard::Chord;
pub(crate) use keyboard::{ClipboardKey, modifier_mask};
pub(crate) use late_change::LateChange;
pub use pointer::Button;
pub(crate) use pointer::Press;
pub(crate) use typing::Typing;

const PAUSES_MS: [u64; 5] = [0, 20, 50, 50, 100];
/// For an obstacle that seldom ends by itself, unless the caller gave a timeout.
const LASTING_OBSTACLE_TIMEOUT: Duration = Duration::from_secs(2);
/// Unless the caller gave a timeout, a slow page gets this long to answer once.
const LEAST_ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) type Attempt<T> = std::result::Result<T, Obstacle>;

/// What an engine method says: why not, or its result.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum EngineAnswer<T> {
    Covered { by: Described },
    Blocked { blocked: Obstacle },
    Unsuitable { unsuitable: Unsuitable },
    Done(T),
}

impl<T> EngineAnswer<T> {
    pub fn within(self, frame: &Arc<Frame>) -> Attempt<T> {
        match self {
            Self::Covered { by } => {
                Err(Obstacle::Covered { by: Some(Box::new(by.within(frame).target())) })
            }
            Self::Blocked { blocked } => Err(blocked),
            Self::Unsuitable { unsuitable } => Err(Obstacle::Unsuitable(unsuitable)),
            Self::Done(done) => Ok(done),
        }
    }
}

/// Like `?`, for an attempt.
macro_rules! or_retry {
    ($attempt:expr) => {
        match $attempt {
            Ok(done) => done,
            Err(obstacle) => return Ok(Err(obstacle)),
        }
    };
}
pub(super) use or_retry;

pub(crate) fn unsuitable<T>(why: Unsuitable) -> Result<Attempt<T>, Failure> {
    Ok(Err(Obstacle::Unsuitable(why)))
}

pub(crate) fn no_effect(element: &Element, symptom: Symptom) -> Failure {
    Refusal::NoEffect { target: element.target(), symptom }.into()
}

/// A page, and what is needed to act on it for one call.
#[derive(Clone, Copy)]
pub(crate) struct Actor<'a> {
    pub page: &'a Arc<Page>,
    pub progress: &'a Progress,
    pub sensitive: &'a dyn SensitiveText,
    pub audience: Option<&'a dyn Audience>,
}

impl Actor<'_> {
    /// Bounds a first question to a page that may be stuck.
    pub(crate) async fn in_time<T, E: From<Error>>(
        self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let usual = || self.progress.deadline().max(Instant::now() + LEAST_ANSWER_TIMEOUT);
        let deadline = self.progress.cutoff(Cutoff::Answering).unwrap_or_else(usual);
        let late =
            |_| Error::new(Code::Timeout, "the page did not answer in time, and nothing was done");
        tokio::time::timeout_at(deadline, work).await.map_err(late)?
    }

    /// As `retry`, for input. The element's locator is completed first, as the input may take its frame away.
    async fn act<T, F>(
        self,
        selector: &str,
        attempt: impl Fn(Element, usize) -> F,
    ) -> Result<(Element, T), Failure>
    where
        F: Future<Output = Result<Attempt<T>, Failure>>,
    {
        let attempt = &attempt;
        let acting = self.retry(selector, |element, number| async move {
            self.in_time(element.frame.learn_holders()).await?;
            attempt(element, number).await
        });
        match acting.await {
            Err(failure) => Err(Box::pin(self.blame_prompt(failure)).await),
            done => done,
        }
    }

    /// Finds the element afresh and makes an attempt on it, until one works or time is up.
    /// An attempt that fails must have left the page as it was.
    async fn retry<T, F>(
        self,
        selector: &str,
        attempt: impl Fn(Element, usize) -> F,
    ) -> Result<(Element, T), Failure>
    where
        F: Future<Output = Result<Attempt<T>, Failure>>,
    {
        let (started, mut number, mut last_refusal) = (Instant::now(), 0, None::<Refusal>);
        loop {
            let refusal = match self.in_time(Box::pin(self.present(selector))).await {
                Ok(element) => {
                    let obstacle = match Box::pin(attempt(element.clone(), number)).await {
                        Ok(Ok(done)) => return Ok((element, done)),
                        Ok(Err(obstacle)) => obstacle,
                        Err(failure) if failure.code() == Code::StaleRef => Obstacle::Detached,
                        Err(failure) => return Err(failure),
                    };
                    Refusal::Obstructed { target: element.target(), obstacle }
                }
                Err(Failure::Refused(refusal)) => *refusal,
                // Why the attempt before failed says more than that time ran out in this one.
                Err(failure) if failure.code() == Code::Timeout => {
                    return Err(last_refusal.map_or(failure, Into::into));
                }
                Err(failure) => return Err(failure),
            };
            self.progress.log(format!("{:?}", refusal.code()));
            if self
                .retry_deadline(&refusal, started)
                .is_none_or(|deadline| Instant::now() >= deadline)
            {
                return Err(refusal.into());
            }
            tokio::time::sleep(Duration::from_millis(PAUSES_MS[number.min(PAUSES_MS.len() - 1)]))
                .await;
            (number, last_refusal) = (number + 1, Some(refusal));
        }
    }

    /// `None` if waiting will not help.
    fn retry_deadline(self, refusal: &Refusal, started: Instant) -> Option<Instant> {
        let deadline = self.progress.deadline();
        match refusal {
            Refusal::Obstructed { obstacle, .. } if obstacle.is_permanent() => None,
            Refusal::Obstructed { obstacle, .. }
                if obstacle.is_lasting() && self.progress.asked_timeout().is_none() =>
            {
                Some(deadline.min(started + LASTING_OBSTACLE_TIMEOUT))
            }
            Refusal::Obstructed { .. }
            | Refusal::NoMatch { .. }
            | Refusal::AllMatchesHidden { .. } => Some(deadline),
            _ => None,
        }
    }

    /// Waits for the selector to match one element.
    pub async fn element(self, selector: &str) -> Result<Element, Failure> {
        Ok(self.retry(selector, |_, _| async { Ok(Ok(())) }).await?.0)
    }

    /// The one element that the selector matches now.
    pub async fn present(self, selector: &str) -> Result<Element, Failure> {
        self.page.locate(self.sensitive, selector).await
    }

    fn report(self, at: SystemTime, input: &Input) {
        self.page.tell_owner(PageEvent::Input { call: self.progress.call_id(), at, input });
    }

    /// Input has reached the page if it made the page open a dialog, navigate or close. Then there is no answer.
    pub(crate) fn delivered<T>(outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error)
                if matches!(error.code, Code::DialogOpen | Code::StaleRef | Code::TargetClosed) =>
            {
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Asks the page about input that was just sent, unless that input has started a navigation.
    pub(crate) async fn afterwards<T>(
        self,
        question: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        tokio::select! {
            biased;
            answer = question => Self::delivered(answer),
            // Chrome holds commands back until the next page commits.
            () = self.page.changes.until(|| self.page.is_navigating()) => Ok(None),
        }
    }

    pub async fn answer_dialog(
        self,
        accept: bool,
        text: Option<String>,
    ) -> Result<Performed, Failure> {
        let Dialog { kind, default_prompt, .. } = self.page.dialog().ok_or(Refusal::NoDialog)?;
        let answer =
            cdp::page::HandleJavaScriptDialog { accept, prompt_text: text.or(default_prompt) };
        self.page.cdp.send(answer).await?;
        Ok(Deed::AnsweredDialog { kind, accepted: accept }.confirmed())
    }
}
