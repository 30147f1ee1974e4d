//! The `Network` domain.

use std::collections::BTreeMap;

use super::runtime::Stack;
use crate::cdp::Done;

commands! {
    "Network.enable" => Enable {
        max_post_data_size: Option<usize>,
        max_total_buffer_size: Option<usize>,
        enable_durable_messages: Option<bool>,
    } -> Done;
    "Network.getResponseBody" => GetResponseBody { request_id: String } -> ResponseBody;
    "Network.getRequestPostData" => GetRequestPostData { request_id: String } -> RequestBody;
    "Network.streamResourceContent" => StreamResourceContent { request_id: String } -> StreamedBody;
    "Network.setBypassServiceWorker" => SetBypassServiceWorker { bypass: bool } -> Done;
    "Network.emulateNetworkConditionsByRule" => EmulateNetworkConditionsByRule {
        emulate_offline_service_worker: bool,
        matched_network_conditions: Vec<NetworkConditions>,
    } -> Done;
    /// What `navigator.onLine` and `navigator.connection` say.
    "Network.overrideNetworkState" => OverrideNetworkState {
        #[serde(flatten)]
        state: EmulateNetworkConditions,
    } -> Done;
    /// Deprecated. It does the work of the two above in a Chrome that lacks them.
    "Network.emulateNetworkConditions" => EmulateNetworkConditions {
        offline: bool,
        latency: f64,
        download_throughput: f64,
        upload_throughput: f64,
    } -> Done;
}

#[derive(Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NetworkConditions {
    /// An empty one matches every request.
    pub url_pattern: &'static str,
    #[serde(flatten)]
    pub conditions: EmulateNetworkConditions,
}

/// A repeated header has its values on separate lines.
pub type Headers = BTreeMap<String, String>;

/// Chrome's word for a request that was called off, as by another navigation or by turning into a download.
pub const ABORTED: &str = "net::ERR_ABORTED";
/// How Chrome's console message about a failed request begins.
pub const LOAD_FAILURE_MESSAGE: &str = "Failed to load resource";

received! {
    ResponseBody { body: String, base64_encoded: bool }
    RequestBody { post_data: String, base64_encoded: bool }
    Request { url: String, method: String, headers: Headers, post_data: Option<String> }
    Response { status: u16, status_text: String, headers: Headers, mime_type: String, protocol: String }
    TimedResponse { #[serde(flatten)] head: Response, timing: Option<Timing> }
    /// `request_time` is in seconds, and the others in milliseconds after it. One that is negative did not happen.
    Timing { request_time: f64, dns_start: f64, connect_start: f64, send_start: f64, send_end: f64, receive_headers_end: f64 }
    CorsFailure { cors_error: String }
    StreamedBody { buffered_data: String }
}

#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Initiator {
    pub stack: Stack,
    /// Of the document or stylesheet whose parser asked.
    pub url: String,
    pub line_number: Option<u64>,
}

impl Response {
    /// The length that the decoded body will have, if the headers tell.
    pub(crate) fn expected_length(&self) -> Option<u64> {
        let header =
            |wanted: &str| self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        header("content-length").filter(|_| header("content-encoding").is_none())?.1.parse().ok()
    }
}

events! { SocketEvent:
    "Network.webSocketFrameSent" => FrameSent {}
    "Network.webSocketFrameReceived" => FrameReceived {}
}

events! { Event:
    "Network.requestWillBeSent" => RequestWillBeSent {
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
        redirect_response: Option<Box<TimedResponse>>,
        initiator: Box<Initiator>,
    }
    "Network.requestWillBeSentExtraInfo" => RequestHeadersSent { request_id: String, headers: Headers }
    "Network.responseReceived" => ResponseReceived { request_id: String, timestamp: f64, response: TimedResponse }
    "Network.responseReceivedExtraInfo" => ResponseHeadersReceived { request_id: String, headers: Headers }
    "Network.dataReceived" => DataReceived { request_id: String, data_length: u64 }
    "Network.loadingFinished" => LoadingFinished { request_id: String, timestamp: f64 }
    "Network.loadingFailed" => LoadingFailed {
        request_id: String,
        timestamp: f64,
        error_text: String,
        blocked_reason: Option<String>,
        cors_error_status: Option<CorsFailure>,
    }
    "Network.webSocketCreated" => WebSocketCreated { request_id: String, url: String, initiator: Box<Initiator> }
    "Network.webSocketHandshakeResponseReceived" => WebSocketAnswered { request_id: String, response: Response }
}

/// Why a request failed. One that a policy blocked has only the policy's name.
pub(crate) fn failure_text(error_text: &str, blocked_reason: Option<&str>) -> String {
    match blocked_reason {
        Some(reason) if error_text.is_empty() => format!("blocked ({reason})"),
        _ => error_text.into(),
    }
}
