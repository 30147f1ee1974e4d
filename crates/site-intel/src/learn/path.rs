//! Turns a request's path into a template.

use serde_json::Value;
use url::Url;

use super::shape::is_name;
use super::words::{Seen, is_all_common, is_common, words};

const MAX_SEGMENTS: usize = 12;
const ID: &str = "{id}";
const NAME: &str = "{name}";

/// Collections whose members have names rather than numbers.
const NAMED: &str = "account accounts author authors branches channels contact contacts customer customers employee \
    employees groups labels member members org organizations orgs people person profile profiles projects repos staff \
    tags team teams u user users workspaces";

pub fn is_file(url: &Url) -> bool {
    const FILES: &str = "js mjs css map png jpg jpeg gif svg webp avif ico woff woff2 ttf wasm mp3 mp4 webm m4s ts pdf";
    url.path()
        .rsplit_once('.')
        .is_some_and(|(_, end)| FILES.split(' ').any(|file| end.eq_ignore_ascii_case(file)))
}

/// What may show that a segment is a value.
pub struct Evidence<'a> {
    pub page: &'a Url,
    pub bodies: [&'a Value; 2],
    pub seen: &'a Seen,
}

/// How many segments the name of a collection's member takes.
fn name_length(collection: &str) -> Option<usize> {
    NAMED.split(' ').any(|name| name == collection).then_some(if collection == "repos" {
        2
    } else {
        1
    })
}

/// The segments of an address that follow a collection such as `users`.
pub fn members_in(url: &Url) -> impl Iterator<Item = &str> {
    let segments = || url.path().split('/');
    segments()
        .zip(segments().skip(1))
        .filter_map(|(before, member)| name_length(before).map(|_| member))
}

pub fn template(url: &Url, evidence: &Evidence) -> String {
    let segments: Vec<_> = url.path().split('/').skip(1).take(MAX_SEGMENTS).collect();
    let mut page_segments = evidence.page.path().split('/').skip(1);
    let mut is_shared = url.origin() == evidence.page.origin();
    let (mut template, mut address) = (String::new(), url.origin().ascii_serialization());
    let (mut before, mut names_due) = ("", 0_usize);
    for (at, segment) in segments.iter().enumerate() {
        let (stem, format) =
            segment.strip_suffix(".json").map_or((*segment, ""), |stem| (stem, ".json"));
        is_shared &= page_segments.next() == Some(stem);
        address.extend(["/", segment]);
        let is_member = names_due > 0 || is_plural(before);
        let is_held = evidence.bodies.iter().any(|body| holds(body, stem));
        let is_prefix = evidence.seen.has_assets_under(&address)
            || segments.get(at + 1).is_some_and(|next| opens_api(next));
        let shown = match stem {
            "" | "-" | "_" => stem,
            _ if is_version(stem) || (before == "api" && stem.len() == 1) => stem,
            _ if !is_name(stem) => ID,
            _ if (is_member && is_held) || (names_due > 0 && before == NAME) => NAME,
            _ if is_all_common(stem)
                && !(is_member && words(stem).count() > 2 && !is_code(stem)) =>
            {
                stem
            }
            _ if is_held || evidence.seen.knows_a_word_of(stem) => NAME,
            _ if is_code(stem) => stem,
            _ if is_member || before == NAME || stem.contains(char::is_uppercase) => NAME,
            // An id is often followed by its title, as a slug.
            _ if before == ID && words(stem).count() > 1 => NAME,
            _ if is_prefix => stem,
            _ if is_shared || (at > 0 && is_like_a_full_name(stem)) => NAME,
            _ => stem,
        };
        let is_value = [ID, NAME].contains(&shown);
        names_due =
            name_length(shown).unwrap_or(if is_value { names_due.saturating_sub(1) } else { 0 });
        template.extend(["/", shown, format]);
        before = shown;
    }
    template
}

/// The template that covers both, if they differ only in one segment that may be a value.
pub fn generalized(one: &str, other: &str) -> Option<String> {
    let [mut ours, theirs] = [one, other].map(|path| path.split('/').collect::<Vec<_>>());
    let differing: Vec<_> = (0..ours.len()).filter(|at| ours.get(*at) != theirs.get(*at)).collect();
    let &[at] = differing.as_slice() else { return None };
    let may_vary = |segment: &str| {
        segment == NAME || (segment != ID && !is_all_common(segment) && !is_code(segment))
    };
    let is_in_path = at >= if one.starts_with('/') { 1 } else { 3 };
    let varies = ours.len() == theirs.len()
        && is_in_path
        && !opens_api(ours[at - 1])
        && may_vary(ours[at])
        && may_vary(theirs[at]);
    ours[at] = NAME;
    varies.then(|| ours.join("/"))
}

fn is_like_a_full_name(segment: &str) -> bool {
    words(segment).count() > 1
        && !words(segment).any(is_common)
        && !segment.contains(|c: char| c.is_ascii_digit())
}

fn is_plural(segment: &str) -> bool {
    segment.len() > 3
        && segment.ends_with('s')
        && !segment.ends_with("ss")
        && !segment.ends_with("us")
}

/// Such as `loadPageChunk` or `shop.OrderService`: words joined by capitals, most of them common.
fn is_code(segment: &str) -> bool {
    let is_joined = segment
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    is_joined && words(segment).filter(|word| is_common(word)).count() * 2 >= words(segment).count()
}

fn opens_api(segment: &str) -> bool {
    is_version(segment) || ["api", "ajax", "graphql", "rest", "rpc", "trpc"].contains(&segment)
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

    fn check(page: &str, seen: &Seen, cases: &[(&str, &str)]) {
        let page = Url::parse(page).unwrap();
        let evidence =
            Evidence { page: &page, bodies: [&json!({"slug": "moby-dick"}), &Value::Null], seen };
        for (path, expected) in cases {
            assert_eq!(template(&page.join(path).unwrap(), &evidence), *expected);
        }
    }

    #[test]
    fn values_become_placeholders_and_route_words_stay() {
        let mut seen = Seen::default();
        seen.note_value("Odalys Brightwater");
        let cases = [
            ("/rest/api/3/issue/ENG-12/transitions", "/rest/api/3/issue/{id}/transitions"),
            ("/api/v3/loadPageChunk", "/api/v3/loadPageChunk"),
            ("/api/v1/repos/ann/docs/stargazers", "/api/v1/repos/{name}/{name}/stargazers"),
            ("/users/me/threads/18c2f0a9b3d4e5f6", "/users/me/threads/{id}"),
            ("/acme/issues/search", "/{name}/issues/search"),
            ("/orders/1042.json", "/orders/{id}.json"),
            ("/by/ann%40example.com/", "/by/{id}/"),
            ("/shelf/moby-dick", "/shelf/{name}"),
            ("/api/kernelspecs", "/api/kernelspecs"),
            (
                "/api/contents/vex/ottoline.ipynb/checkpoints",
                "/api/contents/{name}/{name}/checkpoints",
            ),
            ("/wiki/Ottoline_Vex", "/wiki/{name}"),
            ("/badge/quill.marsh", "/badge/{name}"),
            ("/q/12/why-vex-left", "/q/{id}/{name}"),
            ("/posts/how-to-close-an-account", "/posts/{name}"),
            ("/payslip/brightwater", "/payslip/{name}"),
        ];
        check("https://app.example/acme/issues", &seen, &cases);
    }

    #[test]
    fn a_prefix_that_the_app_is_served_under_is_no_parameter() {
        let mut seen = Seen::default();
        check(
            "https://app.example/grafana/home",
            &seen,
            &[("/grafana/api/search", "/grafana/api/search")],
        );
        seen.note_asset(&Url::parse("https://app.example/redmine/assets/app.js").unwrap());
        check(
            "https://app.example/redmine/issues",
            &seen,
            &[("/redmine/issues/7", "/redmine/issues/{id}")],
        );
        check(
            "https://app.example/user/vex/lab",
            &seen,
            &[("/user/vex/api/sessions", "/user/{name}/api/sessions")],
        );
    }

    #[test]
    fn only_one_uncommon_segment_may_vary() {
        assert_eq!(
            generalized("/desk/vex/stats", "/desk/quill/stats").unwrap(),
            "/desk/{name}/stats"
        );
        assert_eq!(
            generalized("/desk/vex/stats", "/desk/{name}/stats").unwrap(),
            "/desk/{name}/stats"
        );
        for (one, other) in [
            ("/api/gizmos", "/api/gadgets"),
            ("/desk/open", "/desk/closed"),
            ("/a/vex", "/a/quill/b"),
            ("https://vex.a.test/x", "https://quill.a.test/x"),
        ] {
            assert_eq!(generalized(one, other), None);
        }
    }
}
