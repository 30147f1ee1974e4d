//! How a page reaches whatever holds it, without knowing what that is.

use std::any::Any;
use std::sync::Arc;
use std::time::SystemTime;

use super::person::Sighting;
use super::{Input, Prompt};
use crate::base::CallId;
use crate::cdp::fetch::PausedRequest;
use crate::cdp::{self, Cdp};

/// Its methods run in the task that reads from Chrome, and must not block.
pub(crate) trait PageOwner: Any + Send + Sync {
    /// The page or a cross-site frame is attached. If it is new, commands sent now arrive before its scripts run.
    fn prepare_target(self: Arc<Self>, cdp: &Cdp, is_page: bool);

    fn on_page_event(self: Arc<Self>, event: PageEvent<'_>);

    /// Whether the page is operated with a finger.
    fn emulates_touch(&self) -> bool;
}

/// A `Cdp` is the session of the page, frame or worker that the event came from.
pub(crate) enum PageEvent<'a> {
    Network(&'a Cdp, Box<cdp::network::Event>),
    Console(&'a Cdp, cdp::runtime::ConsoleEvent),
    RequestPaused(&'a Cdp, PausedRequest, cdp::fetch::PausedReply),
    Screencast(&'a Cdp, cdp::page::ScreencastEvent),
    AuthRequired(&'a Cdp, cdp::fetch::AuthEvent),
    BadCertificate(&'a Cdp, cdp::security::Event),
    Prompted {
        prompt: Prompt,
        was_dismissed: bool,
    },
    /// Some documents have gone. The test takes the ids of a request's frame and loader.
    DocumentsGone(&'a dyn Fn(&str, &str) -> bool),
    /// The tab is going back or forward to another document.
    TraversingHistory,
    /// The page's address, as found on attaching or at a commit.
    AddressLearned(&'a str),
    Navigated {
        url: &'a str,
        same_document: bool,
    },
    /// It means something only while a person has the page.
    ByHand(Sighting),
    /// A new renderer has replaced one that crashed.
    Revived,
    /// `at` is just before the input was sent.
    Input {
        call: CallId,
        at: SystemTime,
        input: &'a Input,
    },
}
