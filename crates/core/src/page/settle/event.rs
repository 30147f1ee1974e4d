//! The events from which it is known what a page is busy with.

use std::time::Duration;

use crate::cdp::network;
use crate::page::Readiness;
use crate::page::navigation::state::Commit;

#[derive(Clone, Debug)]
pub(crate) enum ActivityEvent {
    /// Each hop of a redirect is sent under the same id.
    RequestSent(SentRequest),
    /// `length` is the body's, if the headers tell.
    ReplyBegan {
        id: String,
        status: u16,
        length: Option<u64>,
    },
    DataCame {
        id: String,
        bytes: u64,
    },
    RequestEnded {
        id: String,
        net_error: Option<String>,
    },
    SocketMessageSent,
    SocketMessageCame,
    /// A timer that the action's input has set will run after this long.
    TimerDue(Duration),
    NavigationRequested {
        frame_id: String,
    },
    Committed(Commit),
    MovedWithinDocument {
        frame_id: String,
    },
    StoppedLoading {
        frame_id: String,
    },
    /// The main document has loaded this far.
    Reached(Readiness),
    FramesRemoved(Vec<String>),
    Crashed,
    PopupRequested,
    PopupOpened {
        id: String,
    },
    /// The popup has a page to show, or will get none.
    PopupSettled {
        id: String,
    },
    /// The page has followed this many links with `download`, for which Chrome reports no request.
    DownloadsRequested(u64),
    DownloadBegan {
        id: String,
    },
    DownloadEnded {
        id: String,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct SentRequest {
    pub id: String,
    pub kind: RequestKind,
    pub is_get: bool,
    pub url: String,
    pub frame_id: String,
    pub loader_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RequestKind {
    Document,
    /// A script's own request, or a script or a style sheet. Its reply is likely to change the page.
    ChangesPage,
    Other,
}

impl ActivityEvent {
    pub fn of_network(event: &network::Event) -> Option<Self> {
        use network::Event::*;
        Some(match event {
            RequestWillBeSent { request, .. } if request.url.starts_with("data:") => return None,
            RequestWillBeSent { request_id, loader_id, frame_id, kind, request, .. } => {
                Self::RequestSent(SentRequest {
                    id: request_id.clone(),
                    kind: match kind.as_str() {
                        "Document" => RequestKind::Document,
                        "Fetch" | "XHR" | "Script" | "Stylesheet" => RequestKind::ChangesPage,
                        _ => RequestKind::Other,
                    },
                    is_get: request.method == "GET",
                    url: request.url.clone(),
                    frame_id: frame_id.clone(),
                    loader_id: loader_id.clone(),
                })
            }
            ResponseReceived { request_id, response, .. } => Self::ReplyBegan {
                id: request_id.clone(),
                status: response.head.status,
                length: response.head.expected_length(),
            },
            DataReceived { request_id, data_length } => {
                Self::DataCame { id: request_id.clone(), bytes: *data_length }
            }
            LoadingFinished { request_id, .. } => {
                Self::RequestEnded { id: request_id.clone(), net_error: None }
            }
            LoadingFailed { request_id, error_text, blocked_reason, .. } => {
                let net_error = Some(network::failure_text(error_text, blocked_reason.as_deref()));
                Self::RequestEnded { id: request_id.clone(), net_error }
            }
            _ => return None,
        })
    }
}
