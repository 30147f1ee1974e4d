//! Where the main frame is, and what became of its requests for documents. It needs no log.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::cdp;
use crate::page::settle::event::{ActivityEvent, RequestKind};

/// A page that comes back from the back-forward cache makes no request, so its old one is looked up.
const KEPT_REQUESTS: usize = 16;
const SIGN_IN_NEEDED: &str = "net::ERR_INVALID_AUTH_CREDENTIALS";

/// How far the main document has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    Committed,
    Parsed,
    #[default]
    Loaded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NavigationFailure {
    pub url: String,
    /// Chrome's word for it, such as `net::ERR_CONNECTION_REFUSED`.
    pub net_error: Option<String>,
}

impl NavigationFailure {
    /// The server sent no page, or another navigation took over. The tab is where it was.
    pub fn was_called_off(&self) -> bool {
        self.net_error.as_deref() == Some(cdp::network::ABORTED)
    }

    /// The server wants an HTTP sign-in, and has had none that it accepts.
    pub fn asks_for_sign_in(&self) -> bool {
        self.net_error.as_deref() == Some(SIGN_IN_NEEDED)
    }

    pub fn has_bad_certificate(&self) -> bool {
        self.net_error.as_ref().is_some_and(|error| error.starts_with("net::ERR_CERT_"))
    }

    pub fn was_blocked(&self) -> bool {
        self.net_error.as_deref() == Some("net::ERR_BLOCKED_BY_CLIENT")
    }
}

/// A frame has a new document.
#[derive(Clone, Debug, Default)]
pub(crate) struct Commit {
    pub frame_id: String,
    pub loader_id: String,
    pub is_main: bool,
    /// It comes from the back-forward cache, already loaded.
    pub is_restored: bool,
    pub unreachable_url: Option<String>,
    /// The frame and all that were inside it.
    pub replaced_frames: Vec<String>,
}

impl Commit {
    /// Whether this does away with the requests of that frame and loader. Chrome reports no end for them.
    pub fn ends(&self, frame_id: &str, loader_id: &str) -> bool {
        (self.is_main || self.replaced_frames.iter().any(|id| id == frame_id))
            && loader_id != self.loader_id
    }
}

#[derive(Default)]
struct DocumentRequest {
    request_id: String,
    loader_id: String,
    is_get: bool,
    status: Option<u16>,
    net_error: Option<String>,
    is_over: bool,
}

#[derive(Default)]
pub(crate) struct Navigation {
    pub main_frame: String,
    pub commits: u64,
    /// Commits, and changes of address within a document.
    pub moves: u64,
    /// Requests for a main document, each hop of a redirect included.
    pub requests: u64,
    pub readiness: Readiness,
    loader_id: String,
    /// The main frame is Chrome's page about a failure to load this address.
    unreachable_url: Option<String>,
    /// The latest is last.
    recent: VecDeque<DocumentRequest>,
}

impl Navigation {
    pub fn new(main_frame: &str) -> Self {
        Self { main_frame: main_frame.into(), ..Self::default() }
    }

    pub fn apply(&mut self, event: &ActivityEvent) {
        match event {
            ActivityEvent::RequestSent(sent)
                if sent.kind == RequestKind::Document && sent.frame_id == self.main_frame =>
            {
                self.requests += 1;
                if self.recent.len() == KEPT_REQUESTS {
                    self.recent.pop_front();
                }
                let (request_id, loader_id) = (sent.id.clone(), sent.loader_id.clone());
                self.recent.push_back(DocumentRequest {
                    request_id,
                    loader_id,
                    is_get: sent.is_get,
                    ..DocumentRequest::default()
                });
            }
            ActivityEvent::ReplyBegan { id, status, .. } => {
                if let Some(request) = self.request(id) {
                    request.status = Some(*status);
                }
            }
            ActivityEvent::RequestEnded { id, net_error } => {
                if let Some(request) = self.request(id) {
                    (request.is_over, request.net_error) = (true, net_error.clone());
                }
            }
            ActivityEvent::Committed(commit) if commit.is_main => {
                (self.commits, self.moves) = (self.commits + 1, self.moves + 1);
                self.readiness =
                    if commit.is_restored { Readiness::Loaded } else { Readiness::Committed };
                self.main_frame.clone_from(&commit.frame_id);
                self.loader_id.clone_from(&commit.loader_id);
                self.unreachable_url.clone_from(&commit.unreachable_url);
                self.recent.iter_mut().for_each(|request| request.is_over = true);
            }
            ActivityEvent::Crashed => {
                self.recent.iter_mut().for_each(|request| request.is_over = true)
            }
            ActivityEvent::MovedWithinDocument { frame_id } if *frame_id == self.main_frame => {
                self.moves += 1
            }
            ActivityEvent::StoppedLoading { frame_id } if *frame_id == self.main_frame => {
                self.readiness = Readiness::Loaded
            }
            ActivityEvent::Reached(readiness) => self.readiness = self.readiness.max(*readiness),
            _ => {}
        }
    }

    fn request(&mut self, id: &str) -> Option<&mut DocumentRequest> {
        self.recent.iter_mut().rfind(|request| request.request_id == id)
    }

    /// The latest request, unless it is the one for the document that is showing.
    fn next(&self) -> Option<&DocumentRequest> {
        self.recent.back().filter(|request| request.loader_id != self.loader_id)
    }

    fn current(&self) -> Option<&DocumentRequest> {
        self.recent.iter().rfind(|request| request.loader_id == self.loader_id)
    }

    pub fn is_under_way(&self) -> bool {
        self.next().is_some_and(|request| !request.is_over)
    }

    /// Whether the latest navigation ended with no document.
    pub fn was_called_off(&self) -> bool {
        self.next()
            .is_some_and(|request| request.net_error.as_deref() == Some(cdp::network::ABORTED))
    }

    /// Whether the one navigation since there were `requests` was dropped with no redirect, no other navigation and
    /// no empty reply to explain it. That is all that Chrome shows when the next page's renderer dies.
    pub fn was_dropped_since(&self, requests: u64) -> bool {
        let is_empty_reply = self.next().is_some_and(|next| matches!(next.status, Some(204 | 205)));
        self.requests == requests || (self.requests == requests + 1 && !is_empty_reply)
    }

    /// Whether a reload would send a form again.
    pub fn was_posted(&self) -> bool {
        self.current().is_some_and(|request| !request.is_get)
    }

    pub fn arrival(&self) -> Result<Option<u16>, NavigationFailure> {
        let status = self.current().and_then(|request| request.status);
        let net_error = self.current().and_then(|request| request.net_error.clone());
        // Chrome shows its own page for an error status with no body.
        let is_failure = status.is_none_or(|status| status < 400)
            || net_error.as_deref() == Some(SIGN_IN_NEEDED);
        match self.unreachable_url.clone().filter(|_| is_failure) {
            Some(url) => Err(NavigationFailure { url, net_error }),
            None => Ok(status),
        }
    }
}
