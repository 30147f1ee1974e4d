//! Recorded traffic (HAR 1.2), and which recorded reply answers a request.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::pattern::{SentRequest, is_same_but_for};
use crate::learn;

/// These describe the bytes on the wire, and a HAR holds the body decoded.
const WIRE_HEADERS: [&str; 3] = ["content-encoding", "content-length", "transfer-encoding"];

#[derive(Deserialize)]
struct Har {
    log: Recording,
}

#[derive(Default, Deserialize)]
pub(super) struct Recording {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Sent,
    response: Received,
    #[serde(skip)]
    used: bool,
}

#[derive(Deserialize)]
struct Sent {
    method: String,
    url: String,
    #[serde(default, rename = "postData")]
    body: Option<Content>,
}

#[derive(Deserialize)]
struct Received {
    /// 0 or less for a request that failed.
    status: i32,
    #[serde(default)]
    headers: Vec<Header>,
    #[serde(default)]
    content: Content,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content {
    size: i64,
    mime_type: Option<String>,
    text: Option<String>,
    encoding: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Recording {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(|Har { log }| log)
    }

    /// Starts again from the first reply to each request.
    pub fn rewind(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.used = false);
    }

    /// The reply to a request, or why there is none. Replies to equal requests come in order, and the last repeats.
    pub fn answer(&mut self, sent: &SentRequest, ignored: &[String]) -> Result<Reply, String> {
        let (address, query) = split_address(&sent.url);
        let mut matches: Vec<_> =
            self.entries.iter_mut().filter(|entry| entry.response.status > 0).collect();
        matches.retain(|entry| {
            entry.request.method.eq_ignore_ascii_case(&sent.method)
                && split_address(&entry.request.url).0 == address
        });
        let nearest = matches
            .first()
            .map(|entry| entry.request.url.clone())
            .ok_or("it is not in the recording")?;
        matches
            .retain(|entry| is_same_but_for(ignored, &split_address(&entry.request.url).1, &query));
        if matches.is_empty() {
            return Err(format!(
                "it was recorded only with another query, as {nearest}. List a parameter that varies under `ignore`"
            ));
        }
        // A body often holds a nonce, so it counts only where it tells recorded requests apart, as in GraphQL.
        if matches
            .windows(2)
            .any(|pair| !is_same_but_for(ignored, &pair[0].request.body(), &pair[1].request.body()))
        {
            let body = comparable_body(sent);
            matches.retain(|entry| is_same_but_for(ignored, &entry.request.body(), &body));
        }
        let next = matches.iter().position(|entry| !entry.used).or(matches.len().checked_sub(1));
        let entry = &mut matches[next.ok_or(
            "it was recorded only with other bodies. List a field that varies under `ignore`",
        )?];
        entry.used = true;
        Ok(entry.response.reply(&sent.method)?)
    }
}

fn comparable_body(request: &SentRequest) -> Value {
    request.fields().unwrap_or_else(|| request.body.as_str().into())
}

impl Sent {
    fn body(&self) -> Value {
        let Some(Content { mime_type, text, .. }) = &self.body else { return "".into() };
        let headers =
            mime_type.iter().map(|kind| ("content-type".to_owned(), kind.clone())).collect();
        comparable_body(&SentRequest {
            headers,
            body: text.clone().unwrap_or_default(),
            ..SentRequest::default()
        })
    }
}

impl Received {
    fn reply(&self, method: &str) -> Result<Reply, &'static str> {
        let Content { size, mime_type, text, encoding } = &self.content;
        // The browser under test has an empty cache, so it needs the body that the 304 stood for.
        let cached = self.status == 304;
        let status = if cached {
            200
        } else {
            u16::try_from(self.status).map_err(|_| "its status is not valid")?
        };
        let body = match (text, encoding.as_deref()) {
            (Some(text), Some("base64")) => {
                BASE64_STANDARD.decode(text).map_err(|_| "its body is not valid base64")?
            }
            (Some(text), _) => text.clone().into_bytes(),
            (None, _)
                if (cached || *size > 0) && method != "HEAD" && !(300..400).contains(&status) =>
            {
                return Err("it was recorded without its body");
            }
            (None, _) => Vec::new(),
        };
        let headers = self
            .headers
            .iter()
            .map(|header| (header.name.to_ascii_lowercase(), header.value.clone()));
        let mut headers: Vec<_> = headers
            .filter(|(name, _)| !name.starts_with(':') && !WIRE_HEADERS.contains(&name.as_str()))
            .collect();
        if !headers.iter().any(|(name, _)| name == "content-type") {
            headers
                .extend(mime_type.clone().map(|mime_type| ("content-type".to_owned(), mime_type)));
        }
        Ok(Reply { status, headers, body })
    }
}

/// The address up to its path, and its query by name.
fn split_address(text: &str) -> (String, Value) {
    let Ok(url) = Url::parse(text) else { return (text.to_owned(), Value::Null) };
    (url[..url::Position::AfterPath].to_owned(), learn::form_fields(url.query_pairs().into_owned()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn recording(entries: &[(&str, &str, Value)]) -> Recording {
        let entries = entries.iter().map(|(request, body, response)| {
            let (method, path) = request.split_once(' ').unwrap();
            let request = json!({"method": method, "url": format!("https://a.test{path}"), "postData": {"text": body}});
            json!({"request": request, "response": response})
        });
        Recording::parse(&json!({"log": {"entries": entries.collect::<Vec<_>>()}}).to_string())
            .unwrap()
    }

    fn ok(text: &str) -> Value {
        json!({"status": 200, "content": {"text": text}})
    }

    fn sent(method: &str, path: &str, body: &str) -> SentRequest {
        SentRequest {
            method: method.into(),
            url: format!("https://a.test{path}"),
            body: body.into(),
            ..SentRequest::default()
        }
    }

    /// The reply's text, or the first words of why there is none.
    fn text(recording: &mut Recording, method: &str, path: &str, body: &str) -> String {
        let reply = recording.answer(&sent(method, path, body), &["at".into()]);
        reply.map_or_else(
            |why| why.split([',', '.']).next().unwrap().to_owned(),
            |reply| String::from_utf8(reply.body).unwrap(),
        )
    }

    #[test]
    fn equal_requests_are_answered_in_order() {
        let failed = json!({"status": -1});
        let mut har = recording(&[
            ("GET /?a=1&b=x+y", "", failed),
            ("GET /?a=1&b=x+y", "", ok("1")),
            ("GET /?b=x%20y&a=1#c", "", ok("2")),
        ]);
        assert_eq!([(); 3].map(|()| text(&mut har, "GET", "/?a=1&b=x+y", "")), ["1", "2", "2"]);
        har.rewind();
        assert_eq!(text(&mut har, "GET", "/?a=1&b=x+y", ""), "1");
        assert_eq!(
            text(&mut har, "GET", "/?a=2&b=x+y", ""),
            "it was recorded only with another query"
        );
        assert_eq!(text(&mut har, "POST", "/?a=1&b=x+y", ""), "it is not in the recording");
    }

    #[test]
    fn a_body_counts_only_where_it_tells_requests_apart() {
        let mut har = recording(&[
            ("POST /graphql", r#"{"q":1,"v":2}"#, ok("one")),
            ("POST /graphql", r#"{"q":2}"#, ok("two")),
            ("POST /form", "nonce=1", ok("done")),
        ]);
        assert_eq!(text(&mut har, "POST", "/graphql", r#"{"q": 2}"#), "two");
        assert_eq!(text(&mut har, "POST", "/graphql", r#"{"v":2,"q":1}"#), "one");
        assert_eq!(
            text(&mut har, "POST", "/graphql", r#"{"q":3}"#),
            "it was recorded only with other bodies"
        );
        assert_eq!(text(&mut har, "POST", "/form", "nonce=2"), "done");
    }

    #[test]
    fn what_is_ignored_or_was_masked_may_differ() {
        let mut har = recording(&[
            ("POST /?at=1&key=REDACTED", r#"{"q":1,"sent":{"at":1},"csrf":"REDACTED"}"#, ok("one")),
            ("POST /?key=REDACTED", r#"{"q":2,"sent":{"at":2},"csrf":"REDACTED"}"#, ok("two")),
        ]);
        assert_eq!(
            text(&mut har, "POST", "/?at=9&key=k", r#"{"q":2,"sent":{"at":9},"csrf":"c"}"#),
            "two"
        );
    }

    #[test]
    fn replies_are_read_as_browsers_save_them() {
        let headers = json!([{"name": ":status", "value": "304"}, {"name": "Content-Encoding", "value": "br"}]);
        let content = json!({"text": "aGk=", "encoding": "base64", "mimeType": "text/plain"});
        let mut har = recording(&[
            ("GET /cached", "", json!({"status": 304, "headers": headers, "content": content})),
            ("GET /bare", "", json!({"status": 200, "content": {"size": 9}})),
        ]);
        let headers = vec![("content-type".into(), "text/plain".into())];
        assert_eq!(
            har.answer(&sent("GET", "/cached", ""), &[]),
            Ok(Reply { status: 200, headers, body: "hi".into() })
        );
        assert_eq!(text(&mut har, "GET", "/bare", ""), "it was recorded without its body");
    }
}
