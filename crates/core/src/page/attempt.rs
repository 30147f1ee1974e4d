//! The one retry loop. Each attempt gives a typed reason, so that giving up can say why.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use tokio::time::Instant;

use super::locate::Described;
use super::{Element, Frame, Page, Selector};
use crate::{Call, Code, Error, Input, Result};

const PAUSES_MS: [u64; 5] = [0, 20, 50, 50, 100];
/// What covers an element seldom leaves by itself, and the agent is better told soon.
const PATIENCE_WHEN_COVERED: Duration = Duration::from_secs(2);
/// However short the timeout, a slow page gets this long to answer once.
const LEAST_PATIENCE: Duration = Duration::from_secs(3);

pub(super) type Attempt<T> = std::result::Result<T, Obstacle>;

pub(super) enum Obstacle {
    Missing,
    AllHidden,
    /// A word from the engine, and the element in the way.
    Blocked(String, Option<Element>),
    /// Waiting will not help.
    Refused {
        why: String,
        hint: String,
    },
}

impl Obstacle {
    pub fn blocked(word: &str) -> Self {
        Self::Blocked(word.into(), None)
    }

    fn is(&self, words: &[&str]) -> bool {
        matches!(self, Self::Blocked(word, _) if words.contains(&word.as_str()))
    }

    fn into_error(self, call: &Call, selector: &str, element: Option<&Element>) -> Error {
        let it = element.map_or_else(|| format!("`{selector}`"), |element| element.label(call));
        let (code, message, hint) = match self {
            Self::Missing => (
                Code::ElementNotFound,
                format!("nothing matches `{selector}`"),
                "Take a snapshot and use a ref from it.".into(),
            ),
            Self::AllHidden => (
                Code::NotActionable,
                format!("every match of `{selector}` is hidden"),
                "Open what holds it first.".into(),
            ),
            Self::Refused { why, hint } => (Code::NotActionable, format!("{it} {why}"), hint),
            Self::Blocked(word, by) if word == "covered" => {
                let cover =
                    by.map_or_else(|| "another element".into(), |by| by.label_with_ref(call));
                (
                    Code::ClickIntercepted,
                    format!("{it} is covered by {cover}, so nothing was pressed"),
                    "Dismiss that or scroll, then try again.".into(),
                )
            }
            Self::Blocked(word, _) => {
                let (why, hint) = match word.as_str() {
                    "hidden" => ("is not visible", "Open or hover over what holds it first."),
                    "disabled" => {
                        ("is disabled", "Do what enables it, or wait longer with timeout_ms.")
                    }
                    "readonly" => ("is read-only", "If it opens a picker, click it instead."),
                    "moving" => ("did not stop moving", "Wait longer with timeout_ms."),
                    "offscreen" => (
                        "cannot be scrolled into view",
                        "Open what holds it, or use a larger viewport.",
                    ),
                    "inert" => (
                        "takes no input now, as when a dialog is over it",
                        "Deal with the dialog first.",
                    ),
                    "unfocusable" => (
                        "does not take the keyboard focus",
                        "Name the field itself, or click it first.",
                    ),
                    "container" => ("is filled by other controls", "Name the one that you mean."),
                    "unanswered" => {
                        ("did not receive the pointer", "Take a screenshot to see what is there.")
                    }
                    _ => ("keeps being replaced", "Wait until the page is at rest."),
                };
                (Code::NotActionable, format!("{it} {why}"), hint.into())
            }
        };
        Error::new(code, message).hint(hint)
    }
}

/// What an engine method says: why not, or its result.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Verdict<T> {
    Blocked { blocked: String, by: Option<Described> },
    Refused { refused: String, hint: String },
    Done(T),
}

impl<T> Verdict<T> {
    pub fn within(self, frame: &Arc<Frame>) -> Attempt<T> {
        match self {
            Self::Blocked { blocked, by } => {
                Err(Obstacle::Blocked(blocked, by.map(|by| by.within(frame))))
            }
            Self::Refused { refused, hint } => Err(Obstacle::Refused { why: refused, hint }),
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

/// A call and the page that it acts on.
#[derive(Clone, Copy)]
pub(crate) struct Actor<'a> {
    pub call: &'a Call,
    pub page: &'a Arc<Page>,
}

impl Actor<'_> {
    /// Bounds a first question to a page that may be stuck.
    pub(super) async fn in_time<T>(self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let deadline = self.call.deadline().max(Instant::now() + LEAST_PATIENCE);
        let late =
            || Error::new(Code::Timeout, "the page did not answer in time, and nothing was done");
        tokio::time::timeout_at(deadline, work).await.map_err(|_| late())?
    }

    /// Finds the element afresh and makes an attempt on it, until one works or time is up.
    /// An attempt that fails must have left the page as it was.
    pub(super) async fn retry<T, F>(
        self,
        source: &str,
        attempt: impl Fn(Element, usize) -> F,
    ) -> Result<(Element, T)>
    where
        F: Future<Output = Result<Attempt<T>>>,
    {
        let (selector, started) = (Selector::parse(source)?, Instant::now());
        let mut number = 0;
        loop {
            let (element, obstacle) =
                match self.in_time(Box::pin(self.page.locate(self.call, &selector))).await? {
                    Err(obstacle) => (None, obstacle),
                    Ok(element) => match Box::pin(attempt(element.clone(), number)).await {
                        Ok(Ok(done)) => return Ok((element, done)),
                        Ok(Err(obstacle)) => (Some(element), obstacle),
                        Err(error) if error.code == Code::StaleRef => {
                            (Some(element), Obstacle::blocked("detached"))
                        }
                        Err(error) => return Err(error),
                    },
                };
            let hopeless =
                matches!(obstacle, Obstacle::Refused { .. }) || obstacle.is(&["container"]);
            let seldom_ends = obstacle.is(&["covered", "inert", "readonly", "unfocusable"])
                && self.call.asked_timeout().is_none();
            let deadline = if seldom_ends {
                self.call.deadline().min(started + PATIENCE_WHEN_COVERED)
            } else {
                self.call.deadline()
            };
            if hopeless || Instant::now() >= deadline {
                return Err(obstacle.into_error(self.call, source, element.as_ref()));
            }
            tokio::time::sleep(Duration::from_millis(PAUSES_MS[number.min(PAUSES_MS.len() - 1)]))
                .await;
            number += 1;
        }
    }

    /// Waits for the selector to match one element.
    pub async fn element(self, selector: &str) -> Result<Element> {
        Ok(self.retry(selector, |_, _| async { Ok(Ok(())) }).await?.0)
    }

    /// The one element that the selector matches now.
    pub async fn present(self, source: &str) -> Result<Element> {
        self.page
            .locate(self.call, &Selector::parse(source)?)
            .await?
            .map_err(|obstacle| obstacle.into_error(self.call, source, None))
    }

    pub(crate) fn emit(self, at: SystemTime, input: &Input) {
        if let Ok(tab) = self.page.tab() {
            tab.emit_input(at, input);
        }
    }

    /// Input has reached the page if it made the page open a dialog, navigate or close. Then there is no answer.
    pub(super) fn delivered<T>(outcome: Result<T>) -> Result<Option<T>> {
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
    pub(super) async fn afterwards<T>(
        self,
        question: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        let tab = self.page.tab()?;
        tokio::select! {
            biased;
            answer = question => Self::delivered(answer),
            // Chrome holds commands back until the next page commits.
            () = tab.until(|| self.page.is_navigating()) => Ok(None),
        }
    }
}
