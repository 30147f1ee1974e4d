//! Just enough GraphQL to drop a document's values and to tell a query from a mutation.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

const MAX_DOCUMENT: usize = 1500;

static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"""(?:\\"""|.)*?(?:"""|$)|"(?:\\.|[^"\\])*"?|#[^\r\n]*|\b[0-9][0-9.eE+-]*"#)
        .expect("a fixed pattern")
});

/// The document without comments and with empty literals, or `None` if it is no document.
fn without_values(document: &str) -> Option<String> {
    let blank = |found: &Captures| match found[0].as_bytes()[0] {
        b'"' => "\"\"",
        b'#' => " ",
        _ => "0",
    };
    let text =
        LITERAL.replace_all(document, blank).split_whitespace().collect::<Vec<_>>().join(" ");
    let opens = ["{", "query", "mutation", "subscription", "fragment"]
        .iter()
        .any(|start| text.starts_with(start));
    (opens && text.ends_with('}')).then_some(text)
}

pub fn blanked(document: &str) -> Option<String> {
    let mut text = without_values(document)?;
    if text.len() > MAX_DOCUMENT {
        text.truncate(text.floor_char_boundary(MAX_DOCUMENT));
        text.push('…');
    }
    Some(text)
}

/// Whether a request only reads: by its method, or as a GraphQL query.
pub fn is_read(method: &str, body: Option<&str>) -> bool {
    let is_query = |request: &Value| {
        let document = request["query"].as_str().and_then(without_values);
        document.is_some_and(|text| {
            !text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "mutation")
        })
    };
    match (method, body.and_then(|body| serde_json::from_str(body).ok())) {
        ("GET" | "HEAD" | "OPTIONS", _) => true,
        ("POST", Some(Value::Array(batch))) => !batch.is_empty() && batch.iter().all(is_query),
        ("POST", Some(request)) => is_query(&request),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn literals_and_comments_go() {
        let document = "query Q2 { # for Ann\n a(s: \"x \\\" #y\", n: 4.5, t: \"\"\"long \" text\"\"\") { id } }";
        assert_eq!(blanked(document).unwrap(), r#"query Q2 { a(s: "", n: 0, t: "") { id } }"#);
        assert_eq!(blanked("query about my salary"), None);
    }

    #[test]
    fn only_queries_are_reads() {
        let post = |query: &str| is_read("POST", Some(&json!({"query": query}).to_string()));
        assert!(post(r#"{ search(text: "mutation") { id } }"#));
        assert!(!post("# read\nmutation { drop }"));
        assert!(!post("query A { a } mutation B { b }"));
        assert!(!post("DELETE FROM t"));
        assert!(
            is_read("GET", None)
                && !is_read("POST", None)
                && !is_read("DELETE", Some(r#"{"query":"{a}"}"#))
        );
    }
}
