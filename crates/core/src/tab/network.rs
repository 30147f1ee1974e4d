//! A tab's requests, from its frames and workers too. Each hop of a redirect is an entry of its own.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use encoding_rs::Encoding;

use super::stack::{CodePlace, places_of};
use crate::base::{Code, Error, Result, text};
use crate::cdp::Cdp;
use crate::cdp::network::{self, Event};
pub use crate::cdp::network::{Headers, Response};

const BODY_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_BODY_BYTES: u64 = 16 << 20;
/// Far past what any reply shows, so that redaction still sees what is near the later cut.
const MAX_URL_CHARS: usize = 16 * 1024;

/// The names of its headers are in lower case.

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
    frame_id: String,
    loader_id: String,
    is_over: bool,
    request_id: String,
    clock: f64,
    timing: Option<network::Timing>,
    initiator: Arc<[CodePlace]>,
    cors_error: Option<String>,
    cdp: Cdp,
}

pub enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

impl Content {
    pub fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            Self::Bytes(_) => None,
        }
    }
}

impl Exchange {
    pub fn is_from_script(&self) -> bool {
        matches!(self.kind.as_str(), "Fetch" | "XHR")
    }

    /// It has had neither a reply nor an end.
    pub fn is_pending(&self) -> bool {
        !self.is_over && self.response.is_none()
    }

    /// Chrome's id, which all hops of a redirect share.
    pub fn chrome_id(&self) -> &str {
        &self.request_id
    }

    pub fn frame_id(&self) -> &str {
        &self.frame_id
    }

    /// The stack of the script that made it, or the place in a document or stylesheet.
    pub fn initiator(&self) -> &[CodePlace] {
        &self.initiator
    }

    /// Chrome's name for the rule of CORS that it broke.
    pub fn cors_error(&self) -> Option<&str> {
        self.cors_error.as_deref()
    }

    /// Seconds from its start until the DNS lookup, connecting, sending and waiting began.
    pub fn phase_starts(&self) -> Option<[f64; 4]> {
        let timing = self.timing.as_ref()?;
        let mut starts = [
            timing.dns_start,
            timing.connect_start,
            timing.send_start,
            timing.send_end,
            timing.receive_headers_end,
        ];
        // A phase that did not happen begins with the next.
        for at in (0..4).rev() {
            starts[at] = if starts[at] < 0.0 { starts[at + 1] } else { starts[at] };
        }
        Some(std::array::from_fn(|at| timing.request_time - self.clock + starts[at] / 1000.0))
    }

    /// What has come of a reply that is still being streamed.
    pub async fn body_so_far(&self) -> Option<String> {
        let is_streaming = !self.is_over && self.response.is_some() && self.size <= MAX_BODY_BYTES;
        let asked = is_streaming
            .then(|| network::StreamResourceContent { request_id: self.request_id.clone() })?;
        let streamed = self.cdp.send_within(asked, BODY_TIMEOUT).await.ok()?;
        Some(String::from_utf8_lossy(&BASE64_STANDARD.decode(streamed.buffered_data).ok()?).into())
    }

    fn end(&mut self, at: f64) -> Self {
        (self.is_over, self.duration) = (true, Some(at - self.clock));
        self.clone()
    }

    /// What was sent, also from a `Blob` or `FormData` or past what the log keeps, unless that is over `max_bytes`.
    /// Chrome leaves out the content of files from the disk.
    pub async fn request_body(&self, max_bytes: u64) -> Option<String> {
        if self.post_data.is_some() {
            return self.post_data.clone();
        }
        let length: u64 = self.request_headers.get("content-length")?.parse().ok()?;
        let asked = (1..=max_bytes)
            .contains(&length)
            .then(|| network::GetRequestPostData { request_id: self.request_id.clone() })?;
        let network::RequestBody { post_data, base64_encoded } =
            self.cdp.send_within(asked, BODY_TIMEOUT).await.ok()?;
        Some(if base64_encoded {
            String::from_utf8_lossy(&BASE64_STANDARD.decode(post_data).ok()?).into()
        } else {
            post_data
        })
    }

    /// The body of the reply, for as long as Chrome has it.
    pub async fn body(&self) -> Result<Vec<u8>> {
        Ok(match self.content().await? {
            Content::Text(text) => text.into(),
            Content::Bytes(bytes) => bytes,
        })
    }

    /// The body as text, by the charset that it declares, or else as it is.
    pub async fn decoded_body(&self) -> Result<Content> {
        let bytes = match self.content().await? {
            Content::Bytes(bytes) => bytes,
            Content::Text(text) if text.contains('\0') => text.into(),
            text => return Ok(text),
        };
        let kind = self.response.as_ref().and_then(|response| response.headers.get("content-type"));
        let kind = kind.and_then(|kind| kind.parse::<mime_guess::Mime>().ok());
        let declared = kind
            .and_then(|kind| Encoding::for_label(kind.get_param("charset")?.as_str().as_bytes()));
        let (text, _, is_malformed) = declared.unwrap_or(encoding_rs::UTF_8).decode(&bytes);
        Ok(if is_malformed || text.contains('\0') {
            Content::Bytes(bytes)
        } else {
            Content::Text(text.into_owned())
        })
    }

    /// Chrome decodes some types of body by itself.
    async fn content(&self) -> Result<Content> {
        let announced = self.response.as_ref().and_then(Response::expected_length);
        if self.size.max(announced.unwrap_or(0)) > MAX_BODY_BYTES {
            return Err(Error::new(Code::LimitExceeded, "the body is over the limit of 16 MiB")
                .hint("Have the page download it instead."));
        }
        let missing = |why: &str| {
            Error::new(Code::NotFound, format!("the request has no body to show: {why}"))
                .hint("See its status in get_network_log. For a redirect, read the request that follows; otherwise make the request again.")
        };
        if self.redirected_to.is_some() || self.response.is_none() {
            return Err(missing("it was redirected, failed or has had no reply"));
        }
        let asked = self.cdp.send_within(
            network::GetResponseBody { request_id: self.request_id.clone() },
            BODY_TIMEOUT,
        );
        let network::ResponseBody { body, base64_encoded } =
            asked.await.map_err(|_| missing("Chrome does not have it"))?;
        Ok(if base64_encoded {
            Content::Bytes(BASE64_STANDARD.decode(body).map_err(Error::internal)?)
        } else {
            Content::Text(body)
        })
    }
}

pub struct Log {
    entries: VecDeque<Exchange>,
    capacity: usize,
    count: u64,

    /// The headers on the wire may be reported before the request or reply that they belong to.
    early: VecDeque<(String, bool, Headers)>,
}

fn places_that_asked(
    network::Initiator { stack, url, line_number }: network::Initiator,
) -> Vec<CodePlace> {
    let mut places = places_of(stack);
    if places.is_empty() && !url.is_empty() {
        let url = text::clip(&url, MAX_URL_CHARS).into();
        places.push(CodePlace {
            url,
            line: line_number.map_or(0, |line| line + 1),
            ..CodePlace::default()
        });
    }
    places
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
    pub(crate) fn abandon(&mut self, is_gone: impl Fn(&str, &str) -> bool) {
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| !entry.is_over && is_gone(&entry.frame_id, &entry.loader_id))
        {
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

    /// Adds an entry with what every kind of request has, for the caller to fill in.
    fn begin(
        &mut self,
        cdp: &Cdp,
        request_id: String,
        request: network::Request,
        initiator: network::Initiator,
    ) -> Option<&mut Exchange> {
        if request.url.starts_with("data:") {
            return None;
        }
        let mut request_headers = lowercase(request.headers);
        request_headers.extend(self.take_early(&request_id, false));
        self.count += 1;
        if self.entries.len() >= self.capacity {
            self.entries.pop_front();
        }
        self.entries.push_back(Exchange {
            number: self.count,
            url: text::clip(&request.url, MAX_URL_CHARS).into_owned(),
            method: request.method,
            kind: String::new(),
            page_url: String::new(),
            request_headers,
            post_data: request.post_data,
            response: None,
            failure: None,
            redirected_to: None,
            started: 0.0,
            waited: None,
            duration: None,
            size: 0,
            frame_id: String::new(),
            loader_id: String::new(),
            is_over: false,
            request_id,
            clock: 0.0,
            timing: None,
            initiator: places_that_asked(initiator).into(),
            cors_error: None,
            cdp: cdp.clone(),
        });
        self.entries.back_mut()
    }

    fn answer(
        &mut self,
        request_id: &str,
        network::TimedResponse { head: mut response, timing }: network::TimedResponse,
        at: Option<f64>,
    ) -> Option<&mut Exchange> {
        response.headers = lowercase(response.headers);
        response.headers.extend(self.take_early(request_id, true));
        let entry = self.latest(request_id)?;
        // The event is timed when the page hears of the reply, which may be after the network has finished with it.
        let at = timing
            .as_ref()
            .map(|timing| timing.request_time + timing.receive_headers_end / 1000.0)
            .or(at);
        (entry.response, entry.waited, entry.timing) =
            (Some(response), at.map(|at| (at - entry.clock).max(0.0)), timing);
        Some(entry)
    }

    fn wire_headers(&mut self, request_id: String, headers: Headers, of_reply: bool) {
        let headers = lowercase(headers);
        match self.latest(&request_id) {
            Some(entry) if !of_reply && !entry.request_headers.contains_key("accept-encoding") => {
                entry.request_headers.extend(headers)
            }
            Some(Exchange { response: Some(response), .. }) if of_reply => {
                response.headers.extend(headers)
            }
            _ => {
                self.early.truncate(63);
                self.early.push_front((request_id, of_reply, headers));
            }
        }
    }

    fn finish(
        &mut self,
        cdp: &Cdp,
        request_id: &str,
        at: f64,
        failure: Option<String>,
    ) -> Option<Exchange> {
        let entry = self.latest(request_id)?;
        // A frame's document starts in its parent's session and ends in its own.
        entry.cdp = cdp.clone();
        // Chrome calls it aborted when a page leaves a good reply unread.
        entry.failure =
            failure.filter(|failure| entry.response.is_none() || failure != network::ABORTED);
        Some(entry.end(at))
    }

    /// Returns the exchange that this event ends, if any.
    pub(super) fn apply(&mut self, cdp: &Cdp, event: Event) -> Option<Exchange> {
        match event {
            Event::RequestWillBeSent {
                request_id,
                loader_id,
                frame_id,
                document_url,
                kind,
                timestamp,
                wall_time,
                request,
                redirect_response,
                initiator,
            } => {
                let hop = match redirect_response {
                    Some(response) => self.answer(&request_id, *response, Some(timestamp)),
                    // A redirect that a content security policy blocks comes without its reply.
                    None => self
                        .latest(&request_id)
                        .filter(|hop| !hop.is_over && hop.url != request.url),
                };
                let hop = hop.map(|hop| {
                    hop.redirected_to = Some(request.url.clone());
                    hop.end(timestamp)
                });
                if let Some(entry) = self.begin(cdp, request_id, request, *initiator) {
                    (entry.kind, entry.page_url, entry.frame_id, entry.loader_id) = (
                        kind,
                        text::clip(&document_url, MAX_URL_CHARS).into_owned(),
                        frame_id,
                        loader_id,
                    );
                    (entry.started, entry.clock) = (wall_time, timestamp);
                }
                return hop;
            }
            Event::WebSocketCreated { request_id, url, initiator } => {
                let entry = self.begin(
                    cdp,
                    request_id,
                    network::Request { url, method: "GET".into(), ..Default::default() },
                    *initiator,
                )?;
                (entry.kind, entry.started) =
                    ("WebSocket".into(), jiff::Timestamp::now().as_duration().as_secs_f64());
            }
            Event::ResponseReceived { request_id, timestamp, response } => {
                self.answer(&request_id, response, Some(timestamp));
            }
            Event::WebSocketAnswered { request_id, response } => {
                self.answer(
                    &request_id,
                    network::TimedResponse { head: response, timing: None },
                    None,
                )?
                .is_over = true
            }
            Event::RequestHeadersSent { request_id, headers } => {
                self.wire_headers(request_id, headers, false)
            }
            Event::ResponseHeadersReceived { request_id, headers } => {
                self.wire_headers(request_id, headers, true)
            }
            Event::DataReceived { request_id, data_length } => {
                self.latest(&request_id)?.size += data_length
            }
            Event::LoadingFinished { request_id, timestamp } => {
                return self.finish(cdp, &request_id, timestamp, None);
            }
            Event::LoadingFailed {
                request_id,
                timestamp,
                error_text,
                blocked_reason,
                cors_error_status,
            } => {
                self.latest(&request_id)?.cors_error =
                    cors_error_status.map(|status| status.cors_error);
                let failure = network::failure_text(&error_text, blocked_reason.as_deref());
                return self.finish(cdp, &request_id, timestamp, Some(failure));
            }
        }
        None
    }
}
