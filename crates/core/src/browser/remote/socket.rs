//! Opening a remote browser's WebSocket, and saying why that failed without showing its address.

use std::time::Duration;

use async_tungstenite::tungstenite;
use async_tungstenite::tungstenite::client::IntoClientRequest;
use async_tungstenite::tungstenite::http::StatusCode;
use futures::{SinkExt, StreamExt};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use url::Url;

use crate::base::config::Endpoint;
use crate::base::{Code, Error, Result};
use crate::cdp::{self, Command as _, Transport};

/// A host starts its browser during the handshake.
const HOSTED_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) async fn open_hosted(endpoint: &Endpoint) -> Result<Transport> {
    open(endpoint, &endpoint.url, endpoint.headers(), HOSTED_TIMEOUT).await
}

/// Returns once a browser has answered, since a proxy accepts the socket before it knows that there is one.
pub(super) async fn open(
    endpoint: &Endpoint,
    url: &Url,
    headers: HeaderMap,
    timeout: Duration,
) -> Result<Transport> {
    let failed = |cause| match cause {
        tungstenite::Error::Http(reply) => refusal(
            endpoint,
            reply.status(),
            &String::from_utf8_lossy(reply.body().as_deref().unwrap_or(&[])),
        ),
        cause => unreachable(endpoint, &cause),
    };
    let greet = async {
        let mut request = url.as_str().into_client_request().map_err(failed)?;
        request.headers_mut().extend(headers);
        let mut transport = Transport::web_socket(request).await.map_err(failed)?;
        let hello = json!({ "id": 1, "method": cdp::browser::GetVersion::METHOD });
        transport
            .outgoing
            .send(hello.to_string())
            .await
            .map_err(|cause| unreachable(endpoint, &cause))?;
        while let Some(message) = transport.incoming.next().await {
            if serde_json::from_slice::<Value>(&message).is_ok_and(|reply| reply["id"] == 1) {
                return Ok(transport);
            }
        }
        Err(launch_failed(endpoint, "closed its debugging socket before a browser answered"))
    };
    let silent = || launch_failed(endpoint, &format!("gave no browser in {} s", timeout.as_secs()));
    tokio::time::timeout(timeout, greet).await.map_err(|_| silent())?
}

pub(super) fn launch_failed(endpoint: &Endpoint, what: &str) -> Error {
    Error::new(Code::LaunchFailed, format!("{} {what}", endpoint.origin()))
        .hint(format!("Check that service, and the profile's {} in config.toml.", endpoint.key()))
}

/// Only the innermost cause is told, as the outer ones quote the address.
pub(super) fn unreachable(endpoint: &Endpoint, cause: &(dyn std::error::Error + 'static)) -> Error {
    let innermost = std::iter::successors(Some(cause), |cause| cause.source()).last();
    let why = endpoint.quote(&innermost.unwrap_or(cause).to_string());
    let error = launch_failed(endpoint, &format!("cannot be reached: {why}"));
    Error { retryable: !why.contains("certificate"), ..error }
}

pub(super) fn refusal(endpoint: &Endpoint, status: StatusCode, words: &str) -> Error {
    let words =
        if words.trim_start().starts_with('<') { String::new() } else { endpoint.quote(words) };
    let what = format!("answered HTTP {}: {words}", status.as_u16());
    let error = launch_failed(endpoint, what.trim_end_matches([':', ' ']));
    match status.as_u16() {
        401 | 403 => Error { code: Code::PermissionDenied, ..error }.hint(format!(
            "Ask the user to check the credentials in the profile's headers or {} in config.toml.",
            endpoint.key()
        )),
        429 => no_capacity(error.message),
        502..=504 => error.retryable(),
        _ => error,
    }
}

pub(super) fn no_capacity(message: String) -> Error {
    Error::new(Code::NoCapacity, message)
        .hint("Call again later, or close a session that is not needed.")
        .retryable()
}
