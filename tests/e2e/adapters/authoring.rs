//! From an empty folder to an installed adapter, with only the binary.

use std::fs;
use std::path::Path;

use serde_json::json;
use tabwright_tests::{Response, Rig, Site, assert_has, assert_lacks};

use super::{call, rig};

fn edit(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert_has!(text, from);
    fs::write(path, text.replace(from, to)).unwrap();
}

#[track_caller]
fn refused(rig: &Rig, args: &[&str]) -> String {
    let ran = rig.cli(args);
    assert_ne!(ran.status, 0, "{ran:?}");
    ran.stdout + &ran.stderr
}

/// The first block of this language in docs/adapters.md.
fn from_the_doc(language: &str) -> &'static str {
    let doc = include_str!("../../../docs/adapters.md");
    doc.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

fn notes() -> Site {
    let site =
        Site::new().with_page("/", "<title>Notes &amp; more</title><svg><title>tip</title></svg>");
    site.route("/api/notes", |request| {
        Response::new("application/json", json!([request.path, request.body]).to_string())
    });
    site
}

#[test]
fn a_new_wasm_project_works_as_generated_and_as_the_doc_extends_it() {
    let (site, rig) = (notes(), rig());
    let (origin, dir) = (site.url(""), rig.work().join("hello"));
    rig.cli(&["adapter", "new", "hello", "--wasm", "--origin", &origin]).ok();
    assert_has!(
        refused(&rig, &["adapter", "install", "hello", "--yes"]),
        "has not been built",
        "adapter build hello"
    );
    rig.cli(&["adapter", "build", "hello"]).ok();
    assert_has!(
        rig.cli(&["adapter", "install", "hello", "--yes"]).ok(),
        "read the text of the page",
        "Installed hello."
    );
    let agent = rig.standalone();
    assert_eq!(call(&agent, &origin, "title", json!({})).json(), "Notes & more");

    fs::write(dir.join("src/lib.rs"), from_the_doc("rust")).unwrap();
    edit(&dir.join("adapter.toml"), "methods = []", "methods = ['post']");
    assert_has!(refused(&rig, &["adapter", "install", "hello", "--yes"]), "older than its source");
    rig.cli(&["adapter", "build", "hello"]).ok();
    assert_eq!(
        call(&agent, &origin, "title", json!({})).json(),
        "Notes & more",
        "what is installed is pinned"
    );
    assert_has!(
        rig.cli(&["adapter", "install", "hello/hello.wasm", "--yes"]).ok(),
        "NEW: send POST",
        "Updated hello."
    );

    assert_eq!(
        call(&agent, &origin, "find-notes", json!({ "text": "a&b" })).json()[0],
        "/api/notes?q=a%26b"
    );
    assert_eq!(
        call(&agent, &origin, "add-note", json!({ "text": "Grüße" })).json()[1],
        r#"{"text":"Grüße"}"#
    );
    assert_eq!(
        call(&agent, &origin, "add-note", json!({ "text": "a", "txet": "b" })).code(),
        "invalid_arguments"
    );
    assert_has!(
        agent.ok("get_site_knowledge", json!({ "origin": origin })),
        "find-notes",
        "Searches the notes."
    );
    assert_eq!(fs::read_dir(rig.home().join("compiled-adapters")).unwrap().count(), 1);

    agent.ok("export_har", json!({ "path": "notes.har", "all_tabs": true }));
    let requests = site.requests("/").len();
    let test = [
        "adapter",
        "test",
        "hello",
        "--har",
        "notes.har",
        "--call",
        "find-notes",
        "--params",
        r#"{"text":"a&b"}"#,
    ];
    assert_has!(rig.cli(&test).ok(), "/api/notes?q=a%26b", "1 passed.");
    assert_eq!(site.requests("/").len(), requests);
}

#[test]
fn installing_needs_consent_and_so_does_an_update_that_asks_for_more() {
    let (site, rig) = (notes(), rig());
    let (origin, dir) = (site.url(""), rig.work().join("hi"));
    rig.cli(&["adapter", "new", "hi", "--origin", &origin]).ok();
    assert_has!(refused(&rig, &["adapter", "install", "hi"]), "NOT confined", &origin, "--yes");
    assert_eq!(rig.cli(&["adapter", "list", &origin]).ok().trim(), "");
    rig.cli(&["adapter", "install", "hi", "--yes"]).ok();
    let agent = rig.standalone();
    assert_eq!(call(&agent, &origin, "title", json!({})).json(), "Notes & more");

    // The doc's example, saved as an editor on Windows would.
    let manifest = fs::read_to_string(dir.join("adapter.toml")).unwrap();
    let manifest =
        manifest.split("[[operations]]").next().unwrap().to_owned() + from_the_doc("toml");
    for (file, text) in [("adapter.toml", &*manifest), ("adapter.js", from_the_doc("js"))] {
        fs::write(dir.join(file), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    }
    assert_has!(rig.cli(&["adapter", "install", "hi"]).ok(), "Updated hi.");
    assert_eq!(
        call(&agent, &origin, "find-notes", json!({ "text": "tea" })).json()[0],
        "/api/notes?q=tea"
    );

    edit(&dir.join("adapter.toml"), "hosts = []", &format!("hosts = ['{}']", site.other_url("")));
    assert_has!(
        refused(&rig, &["adapter", "install", "hi"]),
        format!("NEW: read from {}", site.other_url(""))
    );
    assert_lacks!(rig.cli(&["adapter", "show", "hi"]).ok(), "localhost");
    assert!(agent.tools().iter().all(|tool| !tool["name"].as_str().unwrap().contains("install")));
}

#[test]
fn what_is_no_adapter_is_refused_at_install() {
    let rig = rig();
    for (bytes, said) in [
        (&b"not wasm"[..], "is not a WASM component"),
        (b"\0asm\x01\0\0\0", "a core module"),
        (b"\0asm\x0d\0\x01\0", "not a tabwright adapter"),
    ] {
        fs::write(rig.work().join("bad.wasm"), bytes).unwrap();
        assert_has!(refused(&rig, &["adapter", "install", "bad.wasm", "--yes"]), "bad.wasm", said);
    }
    assert_has!(
        refused(&rig, &["adapter", "install", ".", "--yes"]),
        "adapter.toml",
        "adapter new"
    );
    rig.cli(&["adapter", "new", "js", "--origin", "https://a.test"]).ok();
    edit(&rig.work().join("js/adapter.toml"), "hosts = []", "methods = ['POST']");
    assert_has!(refused(&rig, &["adapter", "install", "js", "--yes"]), "for WASM adapters only");
    assert_lacks!(rig.cli(&["adapter", "list"]).ok(), "installed");
}

#[test]
fn a_build_without_rust_says_what_to_install() {
    let rig = rig().with_env("PATH", "/nonexistent").with_env("RUSTC", "rustc");
    rig.cli(&["adapter", "new", "hello", "--wasm", "--origin", "https://a.test"]).ok();
    assert_has!(
        refused(&rig, &["adapter", "build", "hello"]),
        "rustup target add wasm32-unknown-unknown"
    );
}

#[test]
fn a_test_is_answered_from_its_recording_and_never_by_the_site() {
    let (site, rig) = (notes(), rig());
    let dir = rig.work().join("hi");
    rig.cli(&["adapter", "new", "hi", "--origin", &site.url("")]).ok();
    let more = r#"
      get: async ({ url }, { request, credential }) => (await request(url, { headers: { "x-key": credential("key") } })).json(),
      title:"#;
    edit(&dir.join("adapter.js"), "title:", more);
    let more = "
        hosts = ['https://api.test']
        credentials = ['key']
        [[operations]]
        name = 'get'
        description = 'd'
        params.properties.url = { type = 'string' }
        #";
    edit(&dir.join("adapter.toml"), "hosts = []", "#");
    edit(&dir.join("adapter.toml"), "credentials = []", more);
    let entry = |url: &str, status: u16, text: &str| {
        let headers = json!([{ "name": "Access-Control-Allow-Origin", "value": site.url("") }]);
        json!({ "request": { "method": "GET", "url": url }, "response": { "status": status, "headers": headers, "content": { "text": text } } })
    };
    let page = format!(
        "<!doctype html><title>Recorded</title><script>new WebSocket('ws://127.0.0.1:{}/')</script>",
        site.port
    );
    let entries = [
        entry(&site.url("/"), 200, &page),
        entry("https://api.test/a", 200, r#"{"n":1,"m":2}"#),
        entry(&site.url("/out"), 401, ""),
    ];
    fs::write(rig.work().join("rec.har"), json!({ "log": { "entries": entries } }).to_string())
        .unwrap();
    let generated = fs::read_to_string(dir.join("cases.json")).unwrap();
    let cases = json!([
        serde_json::from_str::<serde_json::Value>(&generated).unwrap()[0],
        { "name": "recorded page", "operation": "title", "expect": "Recorded" },
        { "name": "other host", "operation": "get", "params": { "url": "https://api.test/a" }, "expect": { "n": 1 } },
        { "name": "signed out", "operation": "get", "params": { "url": "/out" }, "error": "login_required" },
        { "name": "wrong", "operation": "get", "params": { "url": "https://api.test/a" }, "expect": { "n": 2 } },
        { "name": "gap", "operation": "get", "params": { "url": "/api/notes" }, "error": "site_error" },
    ]);
    fs::write(dir.join("cases.json"), cases.to_string()).unwrap();

    let report = refused(&rig, &["adapter", "test", "hi", "--har", "rec.har"]);
    assert_has!(report, "ok   title", "ok   recorded page", "ok   other host", "ok   signed out");
    assert_has!(
        report,
        "FAIL wrong",
        "result.n: expected 2, got 1",
        "FAIL gap",
        "/api/notes: it is not in the recording",
        "2 of 6"
    );
    assert!(site.requests("/").is_empty(), "{:?}", site.requests("/"));
    assert_eq!(fs::read_dir(rig.home()).unwrap().count(), 0, "the user's home is untouched");
}
