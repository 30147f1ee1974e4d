use tabwright_sdk::{ErrorKind, Value, fake::FakeHost, http::Response, json};

fn host() -> FakeHost {
    FakeHost::new(crate::operations())
}

fn issue(number: u64, comments: u64) -> Value {
    json!({
        "number": number, "title": "Leak", "state": "open", "user": {"login": "ada"}, "labels": [{"name": "bug"}],
        "comments": comments, "updated_at": "2026-01-02T03:04:05Z", "body": "Drip", "html_url": "U", "pull_request": null,
    })
}

#[test]
fn a_list_is_compact_and_says_where_it_goes_on() {
    let host = host();
    host.reply(
        "GET /a/b/issues/search",
        Response::from_json(&[issue(2, 0)]).with_header("X-Total-Count", 2),
    );
    let page = |page, limit| {
        host.call("list-issues", json!({"owner": "a", "repo": "b", "page": page, "limit": limit}))
    };
    let short = json!({
        "number": 2, "title": "Leak", "state": "open", "author": "ada", "labels": ["bug"], "comment_count": 0,
        "updated_at": "2026-01-02T03:04:05Z",
    });
    assert_eq!(page(1, 1), Ok(json!({"issues": [short], "total": 2, "next_page": 2})));
    assert_eq!(page(2, 1), Ok(json!({"issues": [short], "total": 2})));
    assert!(page(1, 5).unwrap_err().message.contains("at most 1 issues a page"));
}

#[test]
fn comments_that_cannot_be_read_are_an_error() {
    let host = host();
    host.reply(
        "GET /a/b/issues/1/info",
        Response::from_json(&json!({"convertedIssue": issue(1, 2)})),
    );
    host.reply("GET /a/b/issues/1", Response::new(200, "<html>a new design"));
    let error =
        host.call("get-issue", json!({"owner": "a", "repo": "b", "number": 1})).unwrap_err();
    assert_eq!(error.kind, ErrorKind::UnexpectedReply);
}

#[test]
fn nothing_is_posted_after_a_lapsed_login() {
    let host = host();
    host.reply(
        "GET /a/b/issues/new",
        Response::new(200, "<html>").redirected_to("https://git.example/user/login"),
    );
    let error =
        host.call("create-issue", json!({"owner": "a", "repo": "b", "title": "T"})).unwrap_err();
    assert_eq!(error.kind, ErrorKind::LoginRequired);
    assert_eq!(host.requests().len(), 1);
}

#[test]
fn a_comment_that_gitea_dropped_is_an_error() {
    let host = host();
    host.reply("GET /a/b/issues/new", Response::new(200, "<script>csrfToken: 'T0K'"));
    host.reply(
        "POST /a/b/issues/1/comments",
        Response::from_json(&json!({"redirect": "/a/b/issues/1"})),
    );
    let error = host
        .call("add-comment", json!({"owner": "a", "repo": "b", "number": 1, "body": " &"}))
        .unwrap_err();
    assert_eq!(error.message, "Gitea added no comment to #1");
    let post = &host.requests()[1];
    assert_eq!(
        (post.headers[0].1.as_str(), post.body.as_deref()),
        ("T0K", Some(&b"content=+%26"[..]))
    );
}

#[test]
fn a_name_cannot_lead_to_another_route() {
    let host = host();
    let error =
        host.call("get-issue", json!({"owner": "..", "repo": "b", "number": 1})).unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidArguments);
    host.call("get-issue", json!({"owner": "a/../x", "repo": "b?c", "number": 1})).unwrap_err();
    assert_eq!(host.requests()[0].url, "/a%2F..%2Fx/b%3Fc/issues/1/info");
}
