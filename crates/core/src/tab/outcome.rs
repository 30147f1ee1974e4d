//! What an action did and what came of it, as data.

use serde::{Deserialize, Serialize};

use super::Tab;
use crate::browser::downloads::DownloadEnd;
use crate::page::view::Heading;
use crate::page::{
    Change, Confirmation, Deed, Dialog, InvalidField, Landing, NavigationFailure, Outline,
    Performed, Prompt,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ActionOutcome {
    pub deed: Deed,
    pub confirmation: Confirmation,
    /// Set if Enter was to follow the deed.
    pub submission: Option<Submission>,
    /// Addresses that `allowed_domains` stopped the session's tabs from opening.
    pub blocked_urls: Vec<String>,
    /// The page stopped responding before it had settled.
    pub is_unresponsive: bool,
    pub arrival: Option<Arrival>,
    /// Chrome's own validation kept a form from being sent.
    pub is_submit_blocked: bool,
    pub invalid_fields: Vec<InvalidField>,
    /// What the page's alerts, toasts and status lines have begun to say, a line for each block.
    pub alerts: Vec<String>,
    /// Those that came and went since the agent last looked.
    pub passed_messages: Vec<String>,
    pub landing: Option<Landing>,
    /// Of an editor's text, which no snapshot shows.
    pub has_changed_formatting: bool,
    /// The target draws on a canvas, so a diff does not show what it did.
    pub is_on_canvas: bool,
    pub notices: Vec<Notice>,
    pub new_tabs: Vec<NewTab>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<FailedRequest>,
    /// The page opened a file chooser.
    pub asked_for_file: bool,
    pub is_downloading: bool,
    pub closure: Option<TabClosure>,
    pub dialog: Option<Dialog>,
    pub unfinished: Option<Unfinished>,
    pub aftermath: Aftermath,
}

impl ActionOutcome {
    pub(crate) fn with_no_news(Performed { deed, confirmation }: Performed) -> Self {
        Self {
            deed,
            confirmation,
            submission: None,
            blocked_urls: Vec::new(),
            is_unresponsive: false,
            arrival: None,
            is_submit_blocked: false,
            invalid_fields: Vec::new(),
            alerts: Vec::new(),
            passed_messages: Vec::new(),
            landing: None,
            has_changed_formatting: false,
            is_on_canvas: false,
            notices: Vec::new(),
            new_tabs: Vec::new(),
            console_errors: Vec::new(),
            failed_requests: Vec::new(),
            asked_for_file: false,
            is_downloading: false,
            closure: None,
            dialog: None,
            unfinished: None,
            aftermath: Aftermath::NotObserved,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Submission {
    PressedEnter,
    /// The page had already navigated or opened a dialog.
    Skipped,
}

/// Where the tab went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Arrival {
    SameDocument {
        url: String,
    },
    /// The title is empty if the page could not be asked.
    NewDocument {
        url: String,
        title: String,
        status: Option<u16>,
    },
    Failed(NavigationFailure),
}

impl Arrival {
    /// The HTTP status, if it is 400 or more.
    pub fn error_status(&self) -> Option<u16> {
        match self {
            Self::NewDocument { status, .. } => status.filter(|status| *status >= 400),
            _ => None,
        }
    }
}

/// Something that happened to the tab during the action, or since the last one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Notice {
    Download {
        filename: String,
        end: DownloadEnd,
    },
    /// Chrome had ended, and the tab was opened again.
    Reopened,
    /// Its page was stuck and had to be left by force, if need be for a new one of Chrome's tabs.
    Freed {
        was_replaced: bool,
    },
    NotTakenBack {
        url: String,
        cause: String,
    },
    LinkLocalBlocked {
        url: String,
    },
    /// The page made Chrome ask the person something.
    Prompt {
        prompt: Prompt,
        was_dismissed: bool,
    },
    /// An extension's, in its own words.
    Other {
        words: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NewTab {
    pub id: String,
    pub url: String,
    pub has_dialog: bool,
}

/// A request that ended in a network error, or with a status of 400 or more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailedRequest {
    pub method: String,
    /// With its credentials masked.
    pub url: String,
    pub status: Option<u16>,
    pub net_error: Option<String>,
}

/// The tab closed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TabClosure {
    /// The tab that the caller has been moved to.
    pub next_tab: Option<String>,
}

/// What was still going on when the action stopped waiting.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unfinished {
    Navigation,
    Loading,
    Requests(usize),
}

/// How the page looks afterwards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aftermath {
    NotObserved,
    Changes(Vec<Change>),
    View(PageView),
}

/// A snapshot of a tab.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PageView {
    pub title: String,
    pub url: String,
    pub tab: String,
    /// Toasts that came and went since the agent last looked.
    pub passed_messages: Vec<String>,
    pub outline: Outline,
}

impl PageView {
    pub(crate) fn of(
        tab: &Tab,
        (Heading { title, passed_messages }, outline): (Heading, Outline),
    ) -> Self {
        Self { title, url: tab.url(), tab: tab.id.clone(), passed_messages, outline }
    }
}
