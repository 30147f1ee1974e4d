//! Chrome gives the reason for refusing a command only in English. This is the one place that reads it.

use crate::base::{Code, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    /// The document, or an object or world of it, has been replaced.
    DocumentGone,
    /// A page has committed, and the browser has yet to take note of it.
    PageNotYetActive,
    /// The tab has closed, and the news of that is still on its way.
    TargetGone,
}

impl Complaint {
    pub fn of(error: &Error) -> Option<Self> {
        let says = |words: &str| error.code == Code::CdpError && error.message.contains(words);
        let gone =
            ["context", "Could not find object", "navigated or closed", "No frame for given id"];
        if gone.into_iter().any(says) {
            return Some(Self::DocumentGone);
        }
        if says("No target with given id") {
            return Some(Self::TargetGone);
        }
        says("Not attached to an active page").then_some(Self::PageNotYetActive)
    }
}
