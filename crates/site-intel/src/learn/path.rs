//! Turns a request's path into a template.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value;
use url::Url;

use super::shape::is_name;

const MAX_SEGMENTS: usize = 12;

/// Words that routes are made of. They stay even where a value might stand.
static ROUTE_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("route-words.txt").split_whitespace().collect());

/// Collections whose members have names rather than numbers, with how many segments a name takes.
const NAMED: [(&str, usize); 19] = [
    ("accounts", 1),
    ("branches", 1),
    ("channels", 1),
    ("customers", 1),
    ("groups", 1),
    ("labels", 1),
    ("members", 1),
    ("organizations", 1),
    ("orgs", 1),
    ("people", 1),
    ("profile", 1),
    ("profiles", 1),
    ("projects", 1),
    ("repos", 2),
    ("tags", 1),
    ("teams", 1),
    ("user", 1),
    ("users", 1),
    ("workspaces", 1),
];

pub fn is_file(url: &Url) -> bool {
    const FILES: &str = "js mjs css map png jpg jpeg gif svg webp avif ico woff woff2 ttf wasm mp3 mp4 webm m4s ts pdf";
    url.path()
        .rsplit_once('.')
        .is_some_and(|(_, end)| FILES.split(' ').any(|file| end.eq_ignore_ascii_case(file)))
}

/// A segment is a value if it looks like one, if `bodies` hold it as one, if it follows a collection such as
/// `users`, or if the page's own address starts with it.
pub fn template(url: &Url, page: &Url, bodies: &[&Value]) -> String {
    let mut page_segments = page.path().split('/').skip(1);
    let mut shared = url.origin() == page.origin();
    let mut names_due: usize = 0;
    let mut template = String::new();
    for segment in url.path().split('/').skip(1).take(MAX_SEGMENTS) {
        let (stem, format) =
            segment.strip_suffix(".json").map_or((segment, ""), |stem| (stem, ".json"));
        shared &= page_segments.next() == Some(stem);
        let expected = names_due > 0;
        let word = stem.is_empty()
            || is_version(stem)
            || ROUTE_WORDS.contains(stem.to_ascii_lowercase().as_str());
        let versioned = template.ends_with("/api") && stem.len() == 1;
        let shown = match stem {
            _ if word || versioned => stem,
            _ if !is_name(stem) => "{id}",
            _ if shared || expected || bodies.iter().any(|body| holds(body, stem)) => "{name}",
            _ => stem,
        };
        names_due = match NAMED.iter().find(|(collection, _)| *collection == shown) {
            Some((_, length)) => *length,
            None if word => 0,
            None => names_due.saturating_sub(1),
        };
        template.extend(["/", shown, format]);
    }
    template
}

fn is_version(segment: &str) -> bool {
    segment.len() <= 8
        && segment
            .strip_prefix('v')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether a string in `body` is `segment`. Addresses do not count, as they hold a route's fixed words too.
fn holds(body: &Value, segment: &str) -> bool {
    match body {
        Value::String(text) => text.eq_ignore_ascii_case(segment),
        Value::Array(items) => items.iter().any(|item| holds(item, segment)),
        Value::Object(fields) => {
            let names_a_route =
                |key: &str| ["operationName", "method", "action", "type", "kind"].contains(&key);
            fields.iter().any(|(key, field)| !names_a_route(key) && holds(field, segment))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_become_placeholders_and_route_words_stay() {
        let page = Url::parse("https://app.example/acme/issues").unwrap();
        for (path, expected) in [
            ("/rest/api/3/issue/ENG-12/transitions", "/rest/api/3/issue/{id}/transitions"),
            ("/api/v3/loadPageChunk", "/api/v3/loadPageChunk"),
            ("/api/v1/repos/ann/diary/stargazers", "/api/v1/repos/{name}/{name}/stargazers"),
            ("/users/me/threads/18c2f0a9b3d4e5f6", "/users/me/threads/{id}"),
            ("/acme/issues/search", "/{name}/issues/search"),
            ("/orders/1042.json", "/orders/{id}.json"),
            ("/by/ann%40example.com/", "/by/{id}/"),
            ("/shelf/moby-dick", "/shelf/{name}"),
        ] {
            assert_eq!(
                template(&page.join(path).unwrap(), &page, &[&json!({"slug": "moby-dick"})]),
                expected
            );
        }
    }
}
