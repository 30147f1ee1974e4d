//! The whole way on software that we did not write: browse, read what was learned, and write an adapter from it.

use serde_json::{Value, json};
use tabwright_tests::{Gitea, Rig, assert_has, assert_lacks};

use super::{each, knowledge};

#[test]
fn an_adapter_made_from_learned_endpoints_creates_an_issue() {
    let (gitea, agent) = (Gitea::start(), Rig::new().standalone());
    gitea.add_repository("skunkworks");
    gitea.sign_in(&agent, Gitea::USER);
    agent.go(&gitea.url("/alice/skunkworks/issues/new"));
    agent.ok("fill", json!({ "selector": "#issue_title", "value": "By hand", "submit": true }));
    agent.ok("wait_for", json!({ "url": "**/issues/1", "timeout_ms": 45_000 }));

    let known = knowledge(&agent, &gitea.origin);
    assert_lacks!(known["endpoints"], "alice", "skunkworks", "By hand", Gitea::PASSWORD);
    let creates = |endpoint: &&Value| {
        endpoint["method"] == "POST" && endpoint["request"]["title"] == "string"
    };
    let endpoint = known["endpoints"]
        .as_array()
        .unwrap()
        .iter()
        .find(creates)
        .unwrap_or_else(|| panic!("{known}"));
    assert_eq!(endpoint["path"], "/{name}/{name}/issues/new");
    assert_has!(endpoint["headers"], "x-csrf-token");
    assert_eq!(each(&known["auth_tokens"], "name"), ["csrf_token"]);

    let code = "async ({ owner, repo, title, content }, { request, credentials }) => {
        const body = new URLSearchParams({ title, content });
        const headers = { 'X-Csrf-Token': credentials.csrf_token };
        return (await request(`/${owner}/${repo}/issues/new`, { body, headers })).json();
    }";
    agent.ok("register_adapter", json!({ "origin": gitea.origin, "name": "create-issue", "description": "Open an issue", "js_code": code }));
    let params = json!({ "owner": "alice", "repo": "skunkworks", "title": "By adapter & \"more\"", "content": "Grüße" });
    let create = json!({ "origin": gitea.origin, "name": "create-issue", "params": params });
    assert_has!(agent.ok("call_site_api", create), "/alice/skunkworks/issues/2");
    let issue = gitea.api("GET", "/repos/alice/skunkworks/issues/2", Value::Null);
    assert_eq!(
        [&issue["title"], &issue["body"], &issue["user"]["login"]],
        [&params["title"], &params["content"], &params["owner"]]
    );
}
