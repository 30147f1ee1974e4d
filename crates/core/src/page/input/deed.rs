//! What input was sent, and whether the page was seen to take it.

use serde::{Deserialize, Serialize};

use crate::page::{Button, Offset, Point, Rect, Target};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Deed {
    Clicked {
        target: Target,
        button: Button,
        count: u8,
    },
    Held {
        target: Target,
        ms: u64,
    },
    Hovered {
        target: Target,
    },
    /// `offset` is from the middle of `destination` or, with none, from where the drag began.
    Dragged {
        target: Target,
        destination: Option<Target>,
        offset: Offset,
    },
    Filled {
        target: Target,
        entered: Entered,
        shown: FilledAs,
    },
    /// `holds` is set if the field has made something else of the text.
    Typed {
        target: Target,
        entered: Entered,
        holds: Option<String>,
    },
    Selected {
        target: Target,
        options: Vec<String>,
    },
    SelectedWords {
        target: Target,
        words: String,
    },
    Checked {
        target: Target,
        checked: bool,
        was_already: bool,
    },
    PressedKey {
        key: String,
        focused: Option<Target>,
    },
    /// With no target it was the page. `at` and `end` are its scroll position and the furthest that it goes.
    Scrolled {
        target: Option<Target>,
        at: f64,
        end: f64,
        has_moved: bool,
    },
    TurnedWheel {
        target: Target,
    },
    ScrolledIntoView {
        target: Target,
    },
    Uploaded {
        target: Target,
        files: usize,
    },
    DroppedFiles {
        target: Target,
        files: usize,
    },
    /// `condition` says which one came, if there were several.
    Waited {
        condition: Option<String>,
        ms: u64,
    },
    AnsweredDialog {
        kind: String,
        accepted: bool,
    },
    Navigated {
        url: String,
    },
    WentBack,
    WentForward,
    Reloaded,
    /// A navigation left the tab where it was: a download began, or the page asks whether to leave.
    Stayed,
    /// An extension's own action, in its own words.
    Other {
        words: String,
    },
}

impl Deed {
    /// The element that was acted on.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Clicked { target, .. }
            | Self::Hovered { target }
            | Self::Held { target, .. }
            | Self::SelectedWords { target, .. }
            | Self::DroppedFiles { target, .. }
            | Self::Dragged { target, .. }
            | Self::Filled { target, .. }
            | Self::Typed { target, .. }
            | Self::Selected { target, .. }
            | Self::Checked { target, .. }
            | Self::TurnedWheel { target }
            | Self::ScrolledIntoView { target }
            | Self::Uploaded { target, .. } => Some(target),
            Self::PressedKey { focused: target, .. } | Self::Scrolled { target, .. } => {
                target.as_ref()
            }
            _ => None,
        }
    }

    pub(crate) fn with(self, confirmation: Confirmation) -> Performed {
        Performed { deed: self, confirmation }
    }

    pub(crate) fn confirmed(self) -> Performed {
        self.with(Confirmation::Confirmed)
    }

    /// For input whose effect nothing looks for.
    pub(crate) fn unchecked(self) -> Performed {
        self.with(Confirmation::Unconfirmed(Doubt::NotChecked))
    }
}

/// What was put into a field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Entered {
    /// As the caller gave it.
    Text(String),
    /// The name of a sealed secret.
    Secret(String),
    /// Text for a password field, which is not kept.
    Password,
}

/// How a field shows what it was filled with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FilledAs {
    Given,
    /// An editor draws only some of the lines.
    PartlyDrawn,
    Reformatted(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confirmation {
    Confirmed,
    Unconfirmed(Doubt),
}

impl Confirmation {
    /// For a question that the page either answered well, or could not be asked.
    pub(super) fn if_answered(was_answered: bool) -> Self {
        if was_answered { Self::Confirmed } else { Self::Unconfirmed(Doubt::PageMovedOn) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Doubt {
    NotChecked,
    /// The page navigated, closed, opened a dialog or replaced the element before it could be asked.
    PageMovedOn,
    /// The page reacted to the press, and the element was not there for the release.
    GoneBeforeRelease,
    /// The list does not show the option as chosen, nor what it showed before.
    ChoiceNotShown,
    /// The field took the text and then emptied itself, as one may that submits it.
    Cleared,
    /// A release left the slider on another value, and only keys brought it back.
    ReleasedElsewhere,
}

pub struct Performed {
    pub deed: Deed,
    pub confirmation: Confirmation,
}

/// What an action did, in CSS pixels of the viewport. Typed text is left out.
#[derive(Clone, Debug)]
pub enum Input {
    Click {
        point: Point,
        target: Option<Rect>,
    },
    Hover {
        point: Point,
        target: Option<Rect>,
    },
    Drag {
        from: Point,
        to: Point,
    },
    /// A field was typed into or set, until the moment of the event.
    Type {
        target: Option<Rect>,
        chars: usize,
    },
    Key,
    /// How far the content moved. Also sent when an action brings its element into view.
    Scroll {
        dx: f64,
        dy: f64,
    },
}
