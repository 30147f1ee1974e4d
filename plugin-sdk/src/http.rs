//! Requests, made through the tab and so with its login.

use std::fmt::{Display, Write};

use serde::{Serialize, de::DeserializeOwned};

pub use crate::multipart::Multipart;
use crate::{Error, ErrorKind, Result, Value, bail, host};

const SIGN_IN: &str = "Sign in to the site in this profile, then call again.";
const FORBIDDEN: &str = "Check that the tab is signed in. A write may need the site's CSRF token, such as the credential `cookie:csrftoken`.";

/// Starts a GET. `url` is absolute, or relative to the adapter's origin.
pub fn get(url: impl Into<String>) -> Request {
    request("GET", url)
}

/// Starts a POST.
pub fn post(url: impl Into<String>) -> Request {
    request("POST", url)
}

/// Starts a request with any method.
pub fn request(method: &str, url: impl Into<String>) -> Request {
    Request {
        method: method.to_ascii_uppercase(),
        url: url.into(),
        headers: Vec::new(),
        body: None,
    }
}

/// Encodes a caller's text as one segment of a path, so that it cannot lead to another route.
pub fn segment(text: &str) -> Result<String> {
    // A browser resolves these even when they are percent-encoded.
    if matches!(text, "" | "." | "..") {
        bail!(InvalidArguments, "`{text}` cannot be part of a path");
    }
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(byte.into());
        } else {
            write!(encoded, "%{byte:02X}")?;
        }
    }
    Ok(encoded)
}

/// A request that has not been sent, or one that the fake host received.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a request does nothing until `send` is called"]
#[non_exhaustive]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

impl Request {
    /// Adds an encoded parameter to the query.
    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        self.url.push(if self.url.contains('?') { '&' } else { '?' });
        self.url.push_str(&encode_form(&[(name, &value.to_string())]));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Display) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    /// Sets a JSON body.
    pub fn json(self, body: &Value) -> Self {
        self.body("application/json", body.to_string())
    }

    /// Sets a body as an HTML form would send it.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        self.body("application/x-www-form-urlencoded", encode_form(fields))
    }

    /// Sets a body as an HTML form with a file field would send it.
    pub fn multipart(self, fields: &Multipart) -> Self {
        let (content_type, body) = fields.encode();
        self.body(&content_type, body)
    }

    /// Sets a body of any type.
    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        self.body = Some(body.into());
        self.header("content-type", content_type)
    }

    /// Sends it. A reply of any status is `Ok`; [`Response::json`] and [`Response::text`] check the status.
    pub fn send(self) -> Result<Response> {
        host::send(self)
    }
}

fn encode_form(fields: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

/// A server's reply.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Response {
    pub status: u16,
    /// Where the reply came from. After a lapsed login this is often the sign-in page.
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    /// A reply for the fake host.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, url: String::new(), headers: Vec::new(), body: body.into() }
    }

    /// A reply for the fake host, with status 200.
    pub fn from_json(body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).expect("the reply can be written as JSON");
        Self::new(200, body).with_header("content-type", "application/json")
    }

    /// Adds a header to a reply for the fake host.
    pub fn with_header(mut self, name: &str, value: impl Display) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.to_string()));
        self
    }

    /// Makes a reply for the fake host look like the end of a redirect.
    pub fn redirected_to(self, url: impl Into<String>) -> Self {
        Self { url: url.into(), ..self }
    }

    /// The value of a header, whatever the case of `name`.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// The error that fits the status, unless that is 2xx.
    #[track_caller]
    pub fn check(&self) -> Result<()> {
        let (kind, hint) = match (self.status, self.header("retry-after")) {
            (200..300, _) => return Ok(()),
            (401, _) => (ErrorKind::LoginRequired, Some(SIGN_IN.to_owned())),
            (403, _) => (ErrorKind::SiteError, Some(FORBIDDEN.to_owned())),
            (429, wait) => {
                (ErrorKind::RateLimited, wait.map(|wait| format!("Retry-After: {wait}")))
            }
            _ => (ErrorKind::SiteError, None),
        };
        let mut message = format!("HTTP {} from {}", self.status, self.url);
        if !self.body.is_empty() && !self.is_page() {
            message.push_str(": ");
            message.extend(String::from_utf8_lossy(&self.body).trim().chars().take(200));
        }
        Err(Error { hint, ..Error::new(kind, message) })
    }

    /// The body of a 2xx reply as UTF-8 text.
    #[track_caller]
    pub fn text(&self) -> Result<&str> {
        self.check()?;
        let text = std::str::from_utf8(&self.body).map_err(|error| self.unexpected(error))?;
        Ok(text.trim_start_matches('\u{feff}'))
    }

    /// The body of a 2xx reply, parsed as JSON.
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let text = self.text()?;
        if self.is_page() {
            return Err(self
                .unexpected("it is a page, not JSON")
                .hint(format!("The login may have lapsed. {SIGN_IN}")));
        }
        // A closure would take the place of the caller, whose line the error names.
        match serde_json::from_str(text) {
            Ok(value) => Ok(value),
            Err(error) => Err(self.unexpected(error)),
        }
    }

    fn is_page(&self) -> bool {
        self.body.trim_ascii_start().starts_with(b"<")
    }

    #[track_caller]
    fn unexpected(&self, why: impl Display) -> Error {
        Error::new(ErrorKind::UnexpectedReply, format!("unexpected reply from {}: {why}", self.url))
    }
}
