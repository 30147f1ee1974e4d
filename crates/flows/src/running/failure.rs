//! Why a run stopped.

use tabwright_core::page::{Refusal, Target};
use tabwright_core::pipeline::{Effect as ToolEffect, Reason};
use tabwright_core::{Code, Error, Tool, text};

/// What the step that failed has done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Nothing,
    /// It was done, and what came of it is not what came before.
    Done,
    /// It was cut off.
    Unknown,
}

pub struct Failure {
    /// From 1.
    pub step: usize,
    pub summary: String,
    pub reason: String,
    /// The nearest elements, each with its ref.
    pub candidates: Vec<String>,
    pub effect: Effect,
    /// The code of the call that failed, if one did.
    pub cause: Option<Code>,
    pub is_at_sign_in: bool,
}

/// With these the browser or the tab was lost, and with it what earlier steps had entered.
const LOSSES: [Code; 8] = [
    Code::ConnectionLost,
    Code::TargetCrashed,
    Code::TargetClosed,
    Code::SessionReconnecting,
    Code::SessionRecovering,
    Code::SessionDead,
    Code::SessionEnded,
    Code::Cancelled,
];

pub fn candidate(element: &Target) -> String {
    let row = element.locator.as_ref().map(|it| it.element.surroundings.row.join(" | "));
    let row = row
        .filter(|row| !row.is_empty())
        .map(|row| format!(" by {}", text::quote(&text::clip(&row, 60))));
    let name = text::quote(&text::clip(&element.name, 80));
    format!("{} {name}{} [ref=e{}]", element.role, row.unwrap_or_default(), element.reference)
}

impl Failure {
    pub fn new(effect: Effect, reason: impl Into<String>) -> Box<Self> {
        let (summary, candidates) = Default::default();
        let (reason, is_at_sign_in) = (reason.into(), false);
        Box::new(Self { step: 0, summary, reason, candidates, effect, cause: None, is_at_sign_in })
    }

    pub fn of_call(error: Error, reason: Option<&Reason>, tool: &Tool) -> Box<Self> {
        let effect = match reason {
            _ if LOSSES.contains(&error.code) => Effect::Unknown,
            Some(Reason::Page(Refusal::NoEffect { .. })) => Effect::Done,
            None if error.code == Code::Timeout && tool.effect != ToolEffect::ReadOnly => {
                Effect::Unknown
            }
            _ => Effect::Nothing,
        };
        let is_users_to_mend =
            matches!(error.code, Code::NotFound | Code::PermissionDenied | Code::CredentialMissing);
        let hint = if is_users_to_mend {
            format!(". {}", error.hint.trim_end_matches('.'))
        } else {
            String::new()
        };
        let mut failure =
            Self::new(effect, format!("{}{hint}", error.message.trim_end_matches('.')));
        failure.cause = Some(error.code);
        failure
    }

    pub fn message(&self) -> String {
        let nearest = match self.candidates.is_empty() {
            true => String::new(),
            false => format!("\nNearest:\n- {}", self.candidates.join("\n- ")),
        };
        format!("step {} ({}) failed: {}{nearest}", self.step, self.summary, self.reason)
    }

    pub fn to_error(&self) -> Error {
        let (step, next) = (self.step, self.step + 1);
        let hint = match self.effect {
            _ if self.is_at_sign_in => {
                format!("Sign in, and run the flow again, or go on with from_step={step}.")
            }
            Effect::Nothing => format!(
                "The step did nothing. Do it by hand, call run_flow with from_step={next}, and then save_flow to keep the repair."
            ),
            Effect::Done => format!(
                "The step was done. Look at the page, put it right, and call run_flow with from_step={next}."
            ),
            Effect::Unknown => {
                "The step may or may not have taken effect. Check the site before you run any of it again."
                    .into()
            }
        };
        Error::new(Code::FlowStepFailed, self.message()).hint(hint)
    }
}

/// For a look at the page that failed.
impl From<Error> for Box<Failure> {
    fn from(error: Error) -> Self {
        let effect = if LOSSES.contains(&error.code) { Effect::Unknown } else { Effect::Nothing };
        let mut failure = Failure::new(effect, error.message);
        failure.cause = Some(error.code);
        failure
    }
}
