//! Why the engine did not do what it was asked, as data.

use serde::{Deserialize, Serialize};

use super::{NavigationFailure, Point, Prompt, Target};
use crate::base::{Code, Error};

/// A refusal, or any other error.
#[derive(Debug)]
pub enum Failure {
    Refused(Box<Refusal>),
    Error(Error),
}

impl Failure {
    pub fn code(&self) -> Code {
        match self {
            Self::Refused(refusal) => refusal.code(),
            Self::Error(error) => error.code,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

impl From<NavigationFailure> for Failure {
    fn from(failure: NavigationFailure) -> Self {
        Refusal::NavigationFailed(failure).into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Refusal {
    NoMatch {
        selector: String,
    },
    AllMatchesHidden {
        selector: String,
    },
    /// `candidates` are the first of the `count` visible matches.
    Ambiguous {
        count: usize,
        candidates: Vec<Target>,
    },
    /// The ref is of another page, or of a document that has gone.
    UnknownRef {
        reference: u64,
    },
    StaleRef {
        reference: u64,
        was: Target,
        fate: RefFate,
    },
    /// No input was sent to the element.
    Obstructed {
        target: Target,
        obstacle: Obstacle,
    },
    /// Input was sent, and the element did not take it.
    NoEffect {
        target: Target,
        symptom: Symptom,
    },
    NoSuchOption {
        target: Target,
        wanted: String,
        options: Vec<String>,
    },
    NoFileChooser {
        target: Target,
    },
    TakesOneFile {
        target: Target,
    },
    /// Chrome kept the input from the page.
    InputDropped {
        prompt: Option<Prompt>,
        was_dismissed: bool,
    },
    NotFoundByScrolling {
        selector: String,
        is_at_end: bool,
    },
    /// A reload would send a form again.
    WouldResubmit,
    NothingFocused,
    NoDialog,
    OutsideViewport {
        point: Point,
    },
    NavigationFailed(NavigationFailure),
    NoHistoryEntry {
        is_earlier: bool,
    },
}

impl Refusal {
    pub fn code(&self) -> Code {
        match self {
            Self::NoMatch { .. } | Self::NoSuchOption { .. } | Self::NotFoundByScrolling { .. } => {
                Code::ElementNotFound
            }
            Self::Ambiguous { .. } => Code::AmbiguousSelector,
            Self::UnknownRef { .. } | Self::StaleRef { .. } => Code::StaleRef,
            Self::Obstructed { obstacle: Obstacle::Covered { .. }, .. } => Code::ClickIntercepted,
            Self::Obstructed { .. } | Self::AllMatchesHidden { .. } | Self::NothingFocused => {
                Code::NotActionable
            }
            Self::NoEffect { .. } | Self::InputDropped { .. } => Code::NoEffect,
            Self::NoFileChooser { .. } => Code::NoFileChooser,
            Self::TakesOneFile { .. } => Code::MultipleNotSupported,
            Self::NoDialog => Code::NoDialog,
            Self::OutsideViewport { .. } => Code::InvalidArguments,
            Self::NavigationFailed(_) | Self::NoHistoryEntry { .. } | Self::WouldResubmit => {
                Code::NavigationFailed
            }
        }
    }
}

/// What has become of the element that a ref stood for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RefFate {
    /// It has the same name amid other text, so it may mean something else.
    ContextChanged(Target),
    Became(Target),
    Gone,
}

/// What keeps an element from taking input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Obstacle {
    Covered {
        by: Option<Box<Target>>,
    },
    Hidden,
    Disabled,
    Readonly,
    Moving,
    Offscreen,
    Inert,
    Unfocusable,
    /// Other controls fill it.
    Container,
    /// The pointer was moved onto it, and it saw nothing.
    Unanswered,
    Detached,
    Unsuitable(Unsuitable),
}

impl Obstacle {
    /// Waiting will not help.
    pub(super) fn is_permanent(&self) -> bool {
        matches!(self, Self::Unsuitable(_) | Self::Container)
    }

    /// It seldom ends by itself, so the agent is better told soon.
    pub(super) fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::Covered { .. }
                | Self::Inert
                | Self::Readonly
                | Self::Unfocusable
                | Self::Unanswered
        )
    }
}

/// Why an element cannot take that kind of input, or that value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unsuitable {
    NotAField,
    NotAList,
    NotCheckable,
    SecretNeedsTextField,
    HoldsNoText,
    TakesFiles,
    RadioCannotBeUnchecked,
    TooLong {
        most: u64,
        given: u64,
    },
    TakesOneLine,
    TakesNumber,
    OutOfRange {
        min: Option<f64>,
        max: Option<f64>,
    },
    OffStep {
        min: String,
        max: String,
        step: String,
    },
    WrongFormat {
        format: String,
    },
    /// `message` is the browser's.
    Invalid {
        message: String,
    },
    TakesOneOption,
    AmbiguousOption {
        values: Vec<String>,
    },
    OptionDisabled,
    IsTerminal,
    TakesFolder,
    TakesNoFolder,
    WordsNotSelectable,
    /// The words stand there this many times, and none of those was named.
    WordsNotUnique {
        count: usize,
    },
}

/// How it showed that an element did not take its input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Symptom {
    PressTakenByPage,
    RedrawnDuringClick,
    MissingAtDrop,
    DropNotAccepted,
    SetBack,
    NotChecked {
        wanted: bool,
    },
    /// `None` where the text may not be shown.
    HoldsOtherText {
        holds: Option<String>,
    },
    SliderStopped {
        at: f64,
        presses: usize,
    },
    /// The page left or opened a dialog.
    TypingCutOff {
        typed: usize,
    },
    FocusMoved {
        received: usize,
        sent: usize,
        to: Option<Box<Target>>,
    },
    Full,
    TextNotTaken,
    /// It can be reached only by its label, which did not pass the click on.
    LabelKeptClick,
    PickIgnored {
        option: String,
        shown: Vec<String>,
    },
    /// It took the value, and changed it while the action settled. `None` where the value may not be shown.
    ChangedLater {
        holds: Option<String>,
        alerts: Vec<String>,
    },
    SelectionNotKept,
}
