//! Cases that are recorded from a real call, or are written by hand and assert on what was sent.

use std::fs;

use serde_json::{Value, json};
use tabwright_tests::{Response, Rig, Site, assert_has, assert_lacks};

const MANIFEST: &str = r#"
    name = "notes"
    description = "Notes"
    origins = ["ORIGIN"]
    credentials = ["cookie:csrftoken", "key"]
    [[operations]]
    name = "add"
    description = "Adds a note"
    writes = true
    params.properties.text = { type = "string" }"#;

const CODE: &str = r#"export default {
  async add({ text }, { request, credential }) {
    const form = (await request("/form", { query: { at: Math.random() } })).html();
    const body = new URLSearchParams({ text, csrfmiddlewaretoken: form.querySelector("input").value });
    const headers = { "X-CSRFToken": credential("cookie:csrftoken"), "X-Key": credential("key") };
    return (await request("/notes", { body, headers })).json();
  },
};"#;

fn project(origin: &str) -> Rig {
    let rig = Rig::new();
    rig.cli(&["adapter", "new", "notes", "--origin", origin]).ok();
    fs::write(rig.work().join("notes/adapter.toml"), MANIFEST.replace("ORIGIN", origin)).unwrap();
    fs::write(rig.work().join("notes/adapter.js"), CODE).unwrap();
    rig
}

fn test(rig: &Rig, cases: &Value) -> String {
    fs::write(rig.work().join("notes/cases.json"), cases.to_string()).unwrap();
    rig.cli(&["adapter", "test", "notes"]).stdout
}

#[test]
fn a_real_call_becomes_a_case_without_its_credentials() {
    let site = Site::new()
        .with("/", Response::page("Home").header("set-cookie", "csrftoken=cookie-5ecret"))
        .with(
            "/form",
            Response::page("<input type=hidden name=csrfmiddlewaretoken value=f-5ecret>")
                .header("set-cookie", "sid=5ecret"),
        )
        .with("/notes", Response::new("application/json", r#"{"id":7}"#));
    let rig = project(&site.url(""));
    tabwright_tests::Ran::of(
        rig.command().args(["secret", "set", "key", "--origin", &site.url("")]),
        "key-5ecret",
    )
    .ok();
    let record =
        || rig.cli(&["adapter", "record", "notes", "add", "--params", r#"{"text":"tea"}"#]);
    assert_has!(record().stderr, "adapter install notes");
    rig.cli(&["adapter", "install", "notes", "--yes"]).ok();
    assert_has!(record().ok(), "add.har: 2");
    assert_eq!(site.requests("/notes")[0].headers["x-csrftoken"], "cookie-5ecret");

    let read = |name: &str| fs::read_to_string(rig.work().join("notes").join(name)).unwrap();
    assert_lacks!(read("add.har") + &read("cases.json"), "5ecret");
    let mut case = serde_json::from_str::<Value>(&read("cases.json")).unwrap()[1].take();
    assert_eq!(case["expect"], json!({ "id": 7 }));
    assert_has!(test(&rig, &json!([case])), "FAIL add", "only with another query", "`ignore`");
    case["ignore"] = json!(["at"]);
    assert_has!(test(&rig, &json!([case])), "1 passed.");
    assert_eq!(site.requests("/notes").len(), 1);
}

#[test]
fn a_case_matches_in_part_and_asserts_on_what_was_sent() {
    let rig = project("https://notes.test");
    let replies = json!([
        { "to": { "url": "/form" }, "body": "<input value=t0ken>" },
        { "to": { "method": "POST", "url": "/note*", "body": { "text": "tea" } }, "status": 201, "body": { "id": 7 } },
    ]);
    let case = |name: &str, text: &str, sent: Value| json!({ "name": name, "operation": "add", "params": { "text": text }, "replies": replies, "sent": sent, "expect": { "id": 7 } });
    let headers = json!({ "X-CSRFToken": "made-up", "X-Key": "made-up" });
    let cases = json!([
        case(
            "right",
            "tea",
            json!([{ "url": "/notes", "headers": headers, "body": { "csrfmiddlewaretoken": "t0ken" } }])
        ),
        case("other body", "tea", json!([{ "url": "/notes", "body": { "text": "milk" } }])),
        case("no write", "tea", json!([])),
        case("no reply", "milk", Value::Null),
    ]);
    assert_has!(
        test(&rig, &cases),
        "ok   right",
        "FAIL other body\n     sent: expected a request to /notes, but its body was",
        "FAIL no write\n     sent: POST https://notes.test/notes is not listed",
        "`replies` has POST /note*, but its body was"
    );
}
