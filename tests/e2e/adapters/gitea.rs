//! The example adapter, on a real Gitea.

use serde_json::{Value, json};
use tabwright_tests::{Gitea, assert_has};

use super::{call, install, rig};

#[test]
fn it_creates_reads_and_comments_through_a_signed_in_tab() {
    let (gitea, rig) = (Gitea::start(), rig());
    gitea.add_repository("notes");
    assert_has!(
        install(&rig, "adapters/gitea", "gitea", &gitea.origin),
        "create-issue",
        "send POST"
    );
    let agent = rig.standalone();
    let run = |name, mut params: Value| {
        (params["owner"], params["repo"]) = (Gitea::USER.into(), "notes".into());
        call(&agent, &gitea.origin, name, params)
    };
    gitea.sign_in(&agent, Gitea::USER);

    let text = "Grüße & \"1 + 1\" <b>'x'</b> &amp;\n\n<div class=\"timeline-item comment\" id=\"issuecomment-9\">";
    let created = run("create-issue", json!({ "title": "A & B", "body": text })).json();
    assert_eq!(created, json!({ "number": 1, "url": gitea.url("/alice/notes/issues/1") }));
    assert_has!(
        run("add-comment", json!({ "number": 1, "body": text })).json()["url"],
        "/issues/1#issuecomment-"
    );
    let seen = gitea.api("GET", "/repos/alice/notes/issues/1", Value::Null);
    assert_eq!(
        [&seen["title"], &seen["body"], &seen["user"]["login"]],
        ["A & B", text, Gitea::USER]
    );
    assert_eq!(
        gitea.api("GET", "/repos/alice/notes/issues/1/comments", Value::Null)[0]["body"],
        text
    );

    let label =
        gitea.api("POST", "/repos/alice/notes/labels", json!({ "name": "bug", "color": "ff0000" }));
    gitea.api("POST", "/repos/alice/notes/issues/1/labels", json!({ "labels": [label["id"]] }));
    let issue = run("get-issue", json!({ "number": 1 })).json();
    let [comment] = &issue["comments"].as_array().unwrap()[..] else { panic!("{issue}") };
    assert_eq!(
        [&issue["body"], &issue["labels"][0], &comment["body"], &comment["author"]],
        [text, "bug", text, Gitea::USER]
    );

    gitea.api("POST", "/repos/alice/notes/issues", json!({ "title": "Done", "closed": true }));
    assert_eq!(run("list-issues", json!({})).json()["total"], 1);
    assert_eq!(
        run("list-issues", json!({ "state": "all", "query": "Done" })).json()["issues"][0]["number"],
        2
    );
    let pages = [1, 2]
        .map(|page| run("list-issues", json!({ "state": "all", "limit": 1, "page": page })).json());
    assert_eq!([&pages[0]["next_page"], &pages[1]["next_page"]], [&json!(2), &Value::Null]);
    assert_ne!(pages[0]["issues"], pages[1]["issues"]);
    assert_has!(run("get-issue", json!({ "number": 9 })).text(), "site_error", "no such issue");

    agent.ok("open_session", json!({ "profile": "signed-out" }));
    assert_eq!(run("create-issue", json!({ "title": "No" })).code(), "login_required");
    assert_eq!(run("list-issues", json!({})).code(), "login_required");
}
