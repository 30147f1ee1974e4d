//! `tabwright mcp --http`.

use reqwest::Method;
use serde_json::json;
use tabwright_core::platform::permission_bits;
use tabwright_tests::*;

#[test]
fn a_request_needs_the_token_and_a_known_host_and_origin() {
    let rig = Rig::new();
    let flags =
        ["--standalone", "--allow-host", "team.example", "--allow-origin", "https://app.example"];
    let server = HttpServer::start(&rig, &flags);
    assert!(server.origin.starts_with("http://127.0.0.1:"));
    assert_eq!(permission_bits(&rig.home().join("http-token").metadata().unwrap()), 0o600);
    assert_eq!(server.health(), Some(200));

    let (client, token) = (server.client(), &server.token);
    for (header, value, status) in [
        ("authorization", format!("bearer {token}"), 200),
        ("authorization", format!("Bearer {}", &token[1..]), 401),
        ("authorization", format!("Bearer {token}0"), 401),
        ("authorization", "Bearer ".into(), 401),
        ("authorization", token.clone(), 401),
        ("host", "team.example:443".into(), 200),
        ("host", "other.example".into(), 403),
        ("origin", server.origin.clone(), 200),
        ("origin", "https://app.example".into(), 200),
        ("origin", "https://app.example:8443".into(), 403),
        ("origin", "http://127.0.0.1:1".into(), 403),
        ("origin", "null".into(), 403),
    ] {
        assert_eq!(
            client.with(header, &value).post(HttpClient::initialize()).0,
            status,
            "{header}: {value}"
        );
    }
    let known = server.in_session();
    for method in [Method::GET, Method::POST, Method::DELETE] {
        assert_eq!(known.without("authorization").send(method, None).status(), 401);
    }

    // Past rmcp's own limit of 4 MiB, and then past ours.
    let value = |bytes: usize| json!({ "namespace": "n", "key": "k", "value": "x".repeat(bytes) });
    assert_has!(known.call("kv_set", value(5 << 20)).unwrap_err(), "limit_exceeded");
    let (status, why) = known.post(value(16 << 20));
    assert_eq!((status, why.trim()), (413, "A request may hold at most 16 MiB."));

    let port = server.origin.rsplit(':').next().unwrap();
    assert_has!(rig.cli(&["mcp", "--http", port]).stderr, "cannot listen on 127.0.0.1");
    let weak = rig.with_env("TABWRIGHT_HTTP_TOKEN", "hunter2").cli(&["mcp", "--http", "0"]).stderr;
    assert_has!(weak, "TABWRIGHT_HTTP_TOKEN must hold 16 or more");
    assert_lacks!(weak, "hunter2");
}

#[test]
fn each_client_has_its_own_session_and_a_named_one_outlasts_the_server() {
    let site = Site::new().with_page("/", "<h1>Hello</h1>");
    let rig = Rig::new();
    let server = HttpServer::start(&rig, &[]);
    let named = |server: &HttpServer, name| server.stateless().with("tabwright-client", name);
    let place = |client: &HttpClient| {
        client.call("evaluate", json!({ "expression": "location.search" })).unwrap()
    };
    let clients =
        [server.in_session(), server.in_session(), named(&server, "ann"), named(&server, "bob")];
    for (index, client) in clients.iter().enumerate() {
        client.call("navigate", json!({ "url": site.url(&format!("/?{index}")) })).unwrap();
    }
    assert_eq!(clients.each_ref().map(place), ["\"?0\"", "\"?1\"", "\"?2\"", "\"?3\""]);
    assert_eq!(place(&server.in_session().with("tabwright-client", "bob")), "\"?3\"");
    for nameless in [server.stateless(), server.stateless().with("mcp-session-id", "made-up")] {
        assert_has!(
            nameless.call("snapshot", json!({})).unwrap_err(),
            "invalid_arguments",
            "Tabwright-Client"
        );
    }

    // This client cannot put a question to its user, so the answer is no.
    Ran::of(rig.command().args(["secret", "set", "npm"]), "npm-0123456789").ok();
    let refusal =
        clients[2].call("use_secret", json!({ "name": "npm", "command": ["cat"] })).unwrap_err();
    assert_has!(refusal, "allowed_commands");

    server.ask_to_quit();
    server.ends_well();
    let server = HttpServer::start(&rig, &["--tools", "core"]);
    assert_eq!(place(&named(&server, "ann")), "\"?2\"");
    assert_has!(
        named(&server, "ann").call("list_profiles", json!({})).unwrap_err(),
        "unsupported_tool"
    );
}

#[test]
fn the_dialects_keep_clients_apart_too() {
    let site = Site::new().with_page("/ann", "<h1>Ann</h1>").with_page("/bob", "<h1>Bob</h1>");
    let rig = Rig::new();
    for (set, open, see) in
        [("single", "browser", "browser"), ("browsermcp", "browser_navigate", "browser_snapshot")]
    {
        let server = HttpServer::start(&rig, &["--tools", set]);
        let args = |action: &str, mut args: serde_json::Value| {
            if set == "single" {
                args["action"] = action.into();
            }
            args
        };
        let clients = [
            ("ann", server.in_session()),
            ("bob", server.stateless().with("tabwright-client", set)),
        ];
        for (name, client) in &clients {
            client
                .call(open, args("open", json!({ "url": site.url(&format!("/{name}")) })))
                .unwrap();
        }
        for (name, client) in &clients {
            assert_has!(
                client.call(see, args("snapshot", json!({}))).unwrap().to_lowercase(),
                format!("heading \"{name}\"")
            );
        }
    }
}

#[test]
fn a_shutdown_finishes_running_calls_and_leaves_no_browser() {
    let site = Site::new().with_page("/", "<h1>Hello</h1>").with("/go", Response::text("no"));
    let rig = Rig::new();
    let server = HttpServer::start(&rig, &["--standalone"]);
    let client = server.in_session();
    client.call("navigate", json!({ "url": site.url("/") })).unwrap();
    let listening = client.send(Method::GET, None);
    let wait = "while (await (await fetch('/go')).text() === 'no') await new Promise(go => setTimeout(go, 50)); return 7";
    let running =
        std::thread::spawn(move || client.call("evaluate", json!({ "expression": wait })));
    eventually("the call runs", || !site.requests("/go").is_empty());

    server.ask_to_quit();
    RUNTIME.block_on(listening.text()).unwrap();
    eventually("no more requests are taken", || server.health().is_none());
    site.route("/go", |_| Response::text("yes"));
    assert_eq!(running.join().unwrap().unwrap(), "7");
    server.ends_well();
    eventually("Chrome ends", || rig.browsers().is_empty());
}

#[test]
fn the_official_client_gets_progress_and_questions() {
    let rig = Rig::new();
    Ran::of(rig.command().args(["secret", "set", "npm"]), "npm-0123456789").ok();
    let server = HttpServer::start(&rig, &[]);
    let mut node = std::process::Command::new("node");
    node.arg(repository().join("tests/sdk/over-http.js")).args([&server.origin, &server.token]);
    assert_has!(Ran::of(&mut node, "").ok(), "[SECRET:npm]");
}
