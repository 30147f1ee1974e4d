//! What a request teaches about its site. Nothing here touches the browser or the store.

mod graphql;
mod path;
mod selector;
mod shape;
mod tokens;
mod words;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

pub use self::graphql::is_read;
pub use self::selector::without_values;
pub use self::shape::{form_fields, parse_body, shape_of};
pub use self::tokens::tokens_in;
pub use self::words::Seen;
use crate::Origin;

const MAX_NAMES: usize = 20;

/// One finished `fetch`, XHR or form post.
pub struct Exchange<'a> {
    /// The address of the page that sent it.
    pub page: &'a Url,
    pub method: &'a str,
    pub url: &'a Url,
    pub headers: &'a [(String, String)],
    pub body: Option<&'a str>,
    pub reply_type: &'a str,
    pub reply: Option<&'a str>,
}

/// A route of a site's API, without any value that was sent or received.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Endpoint {
    pub method: String,
    /// A template such as `/issues/{id}`. It starts with an origin if that is not the page's.
    pub path: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub query: BTreeSet<String>,
    /// Names of the headers that the page's script added.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub headers: BTreeSet<String>,
    /// The GraphQL document, with its literals blanked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graphql: Option<String>,
    /// `json`, `form` or `multipart`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub request: Value,
    /// The shape of a JSON reply, or else its media type.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub reply: Value,
    pub seen: u32,
}

impl Endpoint {
    /// `None` for a request that is not to the site's own API: a file, or a third party's tracker.
    pub fn learn(exchange: &Exchange, seen: &mut Seen) -> Option<Self> {
        let (site, target) = (Origin::of_url(exchange.page)?, Origin::of_url(exchange.url)?);
        let own = domain(exchange.page) == domain(exchange.url)
            || !tokens_in(exchange.headers).is_empty();
        if !own
            || path::is_file(exchange.url)
            || exchange.method == "OPTIONS"
            || !shape::is_name(exchange.method)
        {
            return None;
        }
        let content_type =
            exchange.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        let sent = exchange
            .body
            .and_then(|body| shape::parse_body(content_type.map_or("", |(_, kind)| kind), body));
        let (encoding, request) =
            sent.map_or((None, Value::Null), |(encoding, body)| (Some(encoding.into()), body));
        let reply: Option<Value> = exchange.reply.and_then(|text| serde_json::from_str(text).ok());

        let bodies = [&request, reply.as_ref().unwrap_or(&Value::Null)];
        bodies.iter().for_each(|body| seen.note_json("", body));
        exchange.url.query_pairs().for_each(|(name, value)| seen.note_json(&name, &value.into()));
        path::members_in(exchange.page).for_each(|member| seen.note_value(member));
        let seen = &*seen;

        let template =
            path::template(exchange.url, &path::Evidence { page: exchange.page, bodies, seen });
        let names = |names: &mut dyn Iterator<Item = String>| {
            names.filter(|name| shape::is_field(name, seen)).take(MAX_NAMES).collect()
        };
        let media_type = Some(exchange.reply_type).filter(|kind| (1..64).contains(&kind.len()));
        Some(Self {
            method: exchange.method.to_owned(),
            path: if target == site { template } else { format!("{target}{template}") },
            query: names(
                &mut exchange
                    .url
                    .query_pairs()
                    .filter(|(name, value)| {
                        !value.is_empty() || exchange.url.as_str().contains(&format!("{name}="))
                    })
                    .map(|(name, _)| name.into_owned()),
            ),
            headers: names(
                &mut exchange
                    .headers
                    .iter()
                    .map(|(name, _)| name.to_ascii_lowercase())
                    .filter(|name| is_custom(name)),
            ),
            graphql: request["query"].as_str().and_then(graphql::blanked),
            encoding,
            request: if request.is_null() { Value::Null } else { shape_of(&request, seen) },
            reply: reply.as_ref().map_or(media_type.into(), |reply| shape_of(reply, seen)),
            seen: 1,
        })
    }

    /// What tells this endpoint from the site's others. All GraphQL operations share one path.
    pub fn key(&self) -> String {
        format!("{} {} {}", self.path, self.method, self.graphql.as_deref().unwrap_or_default())
    }

    /// The path of both, if this and `other` are one route that was asked about two things.
    pub fn path_shared_with(&self, other: &Self) -> Option<String> {
        let has_telling_shape = self.reply.as_object().is_some_and(|fields| fields.len() >= 2);
        let is_alike = (&self.method, &self.graphql, &self.request, &self.reply)
            == (&other.method, &other.graphql, &other.request, &other.reply);
        path::generalized(&self.path, &other.path).filter(|_| has_telling_shape && is_alike)
    }

    /// Adds an earlier sighting of the same endpoint.
    pub fn merge(mut self, earlier: Self) -> Self {
        for (names, more) in
            [(&mut self.query, earlier.query), (&mut self.headers, earlier.headers)]
        {
            *names = names.union(&more).take(MAX_NAMES).cloned().collect();
        }
        Self {
            request: shape::merged(earlier.request, self.request),
            reply: shape::merged(earlier.reply, self.reply),
            seen: earlier.seen.saturating_add(self.seen),
            ..self
        }
    }
}

/// The last two labels: near enough to a site for telling its own hosts from trackers.
fn domain(url: &Url) -> Vec<&str> {
    let labels = if url.domain().is_some() { 2 } else { usize::MAX };
    url.host_str().unwrap_or_default().rsplit('.').take(labels).collect()
}

fn is_custom(header: &str) -> bool {
    const BROWSERS: [&str; 12] = [
        "accept",
        "content-",
        "sec-",
        "user-agent",
        "referer",
        "origin",
        "cookie",
        "host",
        "connection",
        "priority",
        "if-",
        "upgrade-",
    ];
    !BROWSERS.iter().any(|start| header.starts_with(start))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn learn(
        page: &str,
        method: &str,
        url: &str,
        headers: &[(&str, &str)],
        body: Option<&str>,
        reply: &str,
    ) -> Option<Endpoint> {
        let page = Url::parse(page).unwrap();
        let headers: Vec<_> =
            headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let url = &page.join(url).unwrap();
        Endpoint::learn(
            &Exchange {
                page: &page,
                method,
                url,
                headers: &headers,
                body,
                reply_type: "text/html",
                reply: Some(reply),
            },
            &mut Seen::default(),
        )
    }

    #[test]
    fn an_endpoint_keeps_names_and_shapes_but_no_value() {
        let headers =
            [("Content-Type", "application/json"), ("X-Csrf-Token", "c5rf"), ("Accept", "*/*")];
        let body = r#"{"title":"Pay rise","labels":[7]}"#;
        let reply = r#"{"id":9,"by":{"mail":"ann@example.com"},"seen":{"ann@example.com":true}}"#;
        let endpoint = learn(
            "https://git.example/ann/diary/issues",
            "POST",
            "/ann/diary/issues/12/comments?q=salary&ann",
            &headers,
            Some(body),
            reply,
        );
        assert_eq!(
            json!(endpoint),
            json!({
                "method": "POST", "path": "/{name}/{name}/issues/{id}/comments", "query": ["q"], "headers": ["x-csrf-token"],
                "encoding": "json", "request": {"title": "string", "labels": ["number"]},
                "reply": {"id": "number", "by": {"mail": "string"}, "seen": {"{key}": "boolean"}}, "seen": 1,
            })
        );
    }

    #[test]
    fn files_and_trackers_are_not_endpoints_but_a_sites_api_host_is() {
        let path = |url| {
            learn("https://app.example/", "GET", url, &[], None, "{}").map(|endpoint| endpoint.path)
        };
        assert_eq!(path("/assets/main.js"), None);
        assert_eq!(path("https://tracker.test/collect"), None);
        assert_eq!(path("https://api.app.example/v1/me").unwrap(), "https://api.app.example/v1/me");
    }

    #[test]
    fn sightings_merge_and_graphql_operations_stay_apart() {
        let get = |url, reply| learn("https://app.example/", "GET", url, &[], None, reply).unwrap();
        let (first, second) = (
            get("/api/items/1?a=1", r#"{"due":null}"#),
            get("/api/items/2?b=1", r#"{"due":"x","n":1}"#),
        );
        assert_eq!(first.key(), second.key());
        let both = second.merge(first);
        assert_eq!(
            (both.seen, both.query.len(), both.reply),
            (2, 2, json!({"due": "null|string", "n": "number"}))
        );

        let key = |query: &str| {
            learn(
                "https://app.example/",
                "POST",
                "/graphql",
                &[],
                Some(&json!({"query": query}).to_string()),
                "{}",
            )
            .unwrap()
            .key()
        };
        assert_eq!(key(r#"{ user(name: "ann") { id } }"#), key(r#"{ user(name: "bob") { id } }"#));
        assert_ne!(key("{ user { id } }"), key("{ team { id } }"));
    }

    #[test]
    fn planted_values_never_survive() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let value = match rng.u8(..4) {
                0 => format!("user{}@example.com", rng.u16(..)),
                1 => format!("{:032x}", rng.u128(..)),
                2 => rng.u64(100_000..).to_string(),
                _ => format!("ENG-{}", rng.u16(100..)),
            };
            let body =
                json!({"query": format!("{{ a(b: \"{value}\") }}"), "deep": [{&value: [value]}]})
                    .to_string();
            let url = format!("/api/things/{value}?q={value}&{value}=1");
            let endpoint = learn(
                "https://app.example/",
                "POST",
                &url,
                &[("X-Who", &value)],
                Some(&body),
                &body,
            );
            assert!(!json!(endpoint.unwrap()).to_string().contains(&value), "{value}");
        }
    }
}
