//! The `Fetch` domain, which pauses requests.

use super::network::{Request, ResponseBody};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cdp::{CdpEvent, Decode, Done};

commands! {
    /// With no patterns, every request is paused.
    "Fetch.enable" => Enable { patterns: Option<Vec<Value>>, handle_auth_requests: bool } -> Done;
    "Fetch.disable" => Disable {} -> Done;
    "Fetch.continueRequest" => ContinueRequest { request_id: String, headers: Option<Vec<HeaderEntry>>, intercept_response: Option<bool> } -> Done;
    "Fetch.getResponseBody" => GetResponseBody { request_id: String } -> ResponseBody;
    "Fetch.continueWithAuth" => ContinueWithAuth { request_id: String, auth_challenge_response: AuthAnswer } -> Done;
    "Fetch.failRequest" => FailRequest { request_id: String, error_reason: &'static str } -> Done;
    "Fetch.fulfillRequest" => FulfillRequest {
        request_id: String,
        response_code: u16,
        response_phrase: Option<&'static str>,
        response_headers: Vec<HeaderEntry>,
        /// As base64.
        body: String,
    } -> Done;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeaderEntry {
    pub(crate) name: String,
    pub(crate) value: String,
}

impl<T: Into<String>> From<(T, T)> for HeaderEntry {
    fn from((name, value): (T, T)) -> Self {
        Self { name: name.into(), value: value.into() }
    }
}

#[derive(Clone, Default, Serialize)]
#[serde(tag = "response")]
pub enum AuthAnswer {
    /// Chrome does what it would have done without us.
    #[default]
    Default,
    CancelAuth,
    ProvideCredentials {
        username: String,
        password: String,
    },
}

events! { AuthEvent:
    "Fetch.authRequired" => AuthRequired { request_id: String, auth_challenge: AuthChallenge }
}

received! {
    /// `source` is `Server` or `Proxy`.
    AuthChallenge { source: String, origin: String }
    PausedRequest { request_id: String, request: Request, frame_id: String, resource_type: String }
    /// Comes with a request that is paused again, at its reply.
    PausedReply { response_status_code: Option<u16>, response_error_reason: Option<String>, response_headers: Vec<HeaderEntry> }
}

impl Decode for PausedRequest {
    fn decode(event: &CdpEvent<'_>) -> Option<Self> {
        (event.method == "Fetch.requestPaused").then(|| event.parse())?
    }
}
