//! A tab's requests, from its frames and workers too. Each hop of a redirect is an entry of its own.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::cdp::{Cdp, CdpEvent};
use crate::{Code, Error, Event, Result, Tab};

/// Names are in lower case. A repeated header has its values on separate lines.
pub type Headers = BTreeMap<String, String>;

/// Chrome keeps this much of a tab's replies for us, through navigations too.
pub(crate) const MAX_BODY_BYTES: usize = 32 << 20;
pub(crate) const MAX_POST_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct Exchange {
    /// Counts up within the tab.
    pub number: u64,
    pub url: String,
    pub method: String,
    /// Chrome's resource type, such as `Document`, `Fetch` or `XHR`.
    pub kind: String,
    /// The address of the document that made the request.
    pub page_url: String,
    pub request_headers: Headers,
    pub post_data: Option<String>,
    pub response: Option<Response>,
    pub failure: Option<String>,
    pub redirected_to: Option<String>,
    /// Seconds since the epoch.
    pub started: f64,
    /// Seconds until the reply's headers, and until the end.
    pub waited: Option<f64>,
    pub duration: Option<f64>,
    /// Of the decoded body.
    pub size: u64,
    pub(crate) frame_id: String,
    pub(crate) loader_id: String,
    pub(crate) is_over: bool,
    pub(crate) last_heard: Instant,
    request_id: String,
    clock: f64,
    cdp: Cdp,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    pub status: u16,
    pub status_text: String,
    pub headers: Headers,
    pub mime_type: String,
    pub protocol: String,
}

impl Exchange {
    pub fn is_from_script(&self) -> bool {
        matches!(self.kind.as_str(), "Fetch" | "XHR")
    }

    /// Chrome reports no end for a reply that the page leaves unread, though all of it has come.
    pub(crate) fn has_arrived(&self) -> bool {
        let length = self
            .response
            .as_ref()
            .filter(|response| !response.headers.contains_key("content-encoding"));
        self.is_over
            || length.and_then(|response| response.headers.get("content-length")?.parse().ok())
                == Some(self.size)
    }

    /// The body of the reply, for as long as Chrome has it.
    pub async fn body(&self) -> Result<Vec<u8>> {
        let missing = |why: &str| {
            Error::new(Code::NotFound, format!("the request has no body to show: {why}"))
                .hint("Make the request again.")
        };
        if self.redirected_to.is_some() || self.response.is_none() {
            return Err(missing("it was redirected, failed or has had no reply"));
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Body {
            body: String,
            base64_encoded: bool,
        }
        let asked = self.cdp.call_within::<Body>(
            "Network.getResponseBody",
            json!({ "requestId": self.request_id }),
            Duration::from_secs(3),
        );
        let Body { body, base64_encoded } =
            asked.await.map_err(|_| missing("Chrome does not have it"))?;
        if base64_encoded {
            BASE64_STANDARD.decode(body).map_err(Error::internal)
        } else {
            Ok(body.into())
        }
    }
}

pub struct Log {
    entries: VecDeque<Exchange>,
    capacity: usize,
    count: u64,
    /// How many requests have ended or had a reply.
    pub(crate) progress: u64,
    /// The headers on the wire may be reported before the request or reply that they belong to.
    early: VecDeque<(String, bool, Headers)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    request_id: String,
    loader_id: String,
    frame_id: String,
    #[serde(rename = "documentURL")]
    document_url: String,
    #[serde(rename = "type")]
    kind: String,
    timestamp: f64,
    wall_time: f64,
    request: Request,
    response: Option<Response>,
    redirect_response: Option<Response>,
    headers: Headers,
    data_length: u64,
    error_text: String,
    blocked_reason: Option<String>,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    url: String,
    method: String,
    headers: Headers,
    post_data: Option<String>,
}

fn lowercase(headers: Headers) -> Headers {
    headers
        .into_iter()
        .filter(|(name, _)| !name.starts_with(':'))
        .map(|(name, value)| (name.to_lowercase(), value))
        .collect()
}

impl Log {
    pub(super) fn new(capacity: usize) -> Self {
        Self {
            entries: VecDeque::new(),
            capacity: capacity.max(1),
            count: 0,
            progress: 0,
            early: VecDeque::new(),
        }
    }

    /// Oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.entries.iter()
    }

    /// How many requests the tab has made, kept or not.
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// Chrome reports no end for the requests of a document that has gone.
    pub(crate) fn abandon(&mut self, is_gone: impl Fn(&Exchange) -> bool) {
        for entry in self.entries.iter_mut().filter(|entry| !entry.is_over && is_gone(entry)) {
            entry.is_over = true;
            entry.failure = entry.response.is_none().then(|| "the page went away first".into());
        }
    }

    fn latest(&mut self, request_id: &str) -> Option<&mut Exchange> {
        self.entries.iter_mut().rfind(|entry| entry.request_id == request_id)
    }

    fn take_early(&mut self, request_id: &str, of_reply: bool) -> Headers {
        let at = self.early.iter().position(|early| early.0 == request_id && early.1 == of_reply);
        at.and_then(|at| self.early.remove(at)).map(|early| early.2).unwrap_or_default()
    }

    fn begin(&mut self, cdp: &Cdp, params: Params) {
        if params.request.url.starts_with("data:") {
            return;
        }
        let mut request_headers = lowercase(params.request.headers);
        request_headers.extend(self.take_early(&params.request_id, false));
        self.count += 1;
        if self.entries.len() >= self.capacity {
            self.entries.pop_front();
        }
        self.entries.push_back(Exchange {
            number: self.count,
            url: params.request.url,
            method: params.request.method,
            kind: params.kind,
            page_url: params.document_url,
            request_headers,
            post_data: params.request.post_data,
            response: None,
            failure: None,
            redirected_to: None,
            started: params.wall_time,
            waited: None,
            duration: None,
            size: 0,
            frame_id: params.frame_id,
            loader_id: params.loader_id,
            is_over: false,
            last_heard: Instant::now(),
            request_id: params.request_id,
            clock: params.timestamp,
            cdp: cdp.clone(),
        });
    }

    fn answer(&mut self, params: &Params, mut response: Response) -> Option<&mut Exchange> {
        response.headers = lowercase(response.headers);
        response.headers.extend(self.take_early(&params.request_id, true));
        self.progress += 1;
        let entry = self.latest(&params.request_id)?;
        (entry.response, entry.waited, entry.last_heard) =
            (Some(response), Some(params.timestamp - entry.clock), Instant::now());
        Some(entry)
    }

    fn wire_headers(&mut self, params: Params, of_reply: bool) {
        let headers = lowercase(params.headers);
        match self.latest(&params.request_id) {
            Some(entry) if !of_reply && !entry.request_headers.contains_key("accept-encoding") => {
                entry.request_headers.extend(headers)
            }
            Some(Exchange { response: Some(response), .. }) if of_reply => {
                response.headers.extend(headers)
            }
            _ => {
                self.early.truncate(63);
                self.early.push_front((params.request_id, of_reply, headers));
            }
        }
    }

    /// Returns the exchange that this event ends, if any.
    fn apply(&mut self, cdp: &Cdp, method: &str, mut params: Params) -> Option<Exchange> {
        let end = |entry: &mut Exchange, at: f64| {
            (entry.is_over, entry.duration) = (true, Some(at - entry.clock));
            entry.clone()
        };
        match method {
            "requestWillBeSent" => {
                let hop = match params.redirect_response.take() {
                    Some(response) => self.answer(&params, response),
                    // A redirect that a content security policy blocks comes without its reply.
                    None => self
                        .latest(&params.request_id)
                        .filter(|hop| !hop.is_over && hop.url != params.request.url),
                };
                let hop = hop.map(|hop| {
                    hop.redirected_to = Some(params.request.url.clone());
                    end(hop, params.timestamp)
                });
                self.begin(cdp, params);
                return hop;
            }
            "webSocketCreated" => {
                let request =
                    Request { url: params.url.clone(), method: "GET".into(), ..Request::default() };
                let wall_time = jiff::Timestamp::now().as_duration().as_secs_f64();
                self.begin(cdp, Params { request, wall_time, kind: "WebSocket".into(), ..params });
            }
            "responseReceived" => drop(
                params.response.take().map(|response| self.answer(&params, response).is_some()),
            ),
            "webSocketHandshakeResponseReceived" => {
                let entry =
                    params.response.take().and_then(|response| self.answer(&params, response))?;
                (entry.is_over, entry.waited) = (true, None);
            }
            "requestWillBeSentExtraInfo" => self.wire_headers(params, false),
            "responseReceivedExtraInfo" => self.wire_headers(params, true),
            "dataReceived" => {
                let entry = self.latest(&params.request_id)?;
                (entry.size, entry.last_heard) = (entry.size + params.data_length, Instant::now());
                self.progress += u64::from(entry.has_arrived());
            }
            "loadingFinished" | "loadingFailed" => {
                self.progress += 1;
                let entry = self.latest(&params.request_id)?;
                // A frame's document starts in its parent's session and ends in its own.
                entry.cdp = cdp.clone();
                // Chrome calls it aborted when a page leaves a good reply unread.
                let unread = entry.response.is_some() && params.error_text == "net::ERR_ABORTED";
                entry.failure =
                    (method == "loadingFailed" && !unread).then(|| match params.blocked_reason {
                        Some(reason) if params.error_text.is_empty() => {
                            format!("blocked ({reason})")
                        }
                        _ => params.error_text,
                    });
                return Some(end(entry, params.timestamp));
            }
            _ => {}
        }
        None
    }
}

impl Tab {
    pub(crate) fn on_network_event(self: &Arc<Self>, cdp: &Cdp, event: &CdpEvent<'_>) {
        let method = event.method.trim_start_matches("Network.");
        if method.starts_with("webSocketFrame") || method.starts_with("eventSource") {
            return;
        }
        let Some(params) = event.parse() else { return };
        let Some(ended) = self.network.lock().apply(cdp, method, params) else { return };
        if let Ok(session) = self.session() {
            session.service().emit(&Event::Request { tab: self, exchange: &ended });
        }
    }
}
