//! A guest that misbehaves, behind a real tab.

use std::fs;

use serde_json::{Value, json};
use tabwright_tests::{Response, Site, assert_has, assert_lacks, eventually};

use super::{call, install, rig};

const TOKEN: &str = "token-3f9a1c77e2b04d";

/// One test, as each home has to compile the guest.
#[test]
fn it_has_only_its_powers_and_each_excess_is_stopped_while_other_calls_go_on() {
    let other =
        Site::new().with("/", Response::text("").header("access-control-allow-origin", "*"));
    let site = Site::new()
        .with_page(
            "/",
            "<meta name=csrf-token content='m3ta+t0ken/='><meta name=build content=7><h1>Shop</h1>",
        )
        .with("/ok", Response::text("fine").header("set-cookie", "login=ada; HttpOnly"))
        .with("/here", Response::redirect("/ok"))
        .with("/away", Response::redirect(&other.url("/")).status(307));
    let (rig, origin) = (rig(), site.url(""));
    let install = || install(&rig, "crates/sandbox/tests/guest", "unruly", &origin);
    install();
    let agent = rig.mcp();
    agent.go(&site.url("/"));
    let run = |name, params| call(&agent, &origin, name, params);
    assert_eq!(run("headings", json!({})).json(), json!(["Shop"]));

    assert_eq!(run("look", json!({ "url": "/here" })).json()["text"], "fine");
    let with_token = json!({ "url": "/ok", "method": "POST", "body": "ü", "credential": "bearer" });
    assert_has!(
        run("send", with_token.clone()).text(),
        "credential_missing",
        format!("secret set bearer --origin {origin}")
    );
    agent.eval(&format!(
        "fetch('/ok', {{ headers: {{ authorization: 'Bearer {TOKEN}' }} }}).then(r => r.text())"
    ));
    eventually("the token is learned", || {
        agent.ok("get_site_knowledge", json!({ "origin": origin })).contains("bearer")
    });
    assert_has!(run("send", with_token).json()["placeholder"], "tabwright-credential-bearer");
    let sent = site.requests("/ok").pop().unwrap();
    assert_eq!([&sent.method, &sent.body, &sent.headers["cookie"]], ["POST", "ü", "login=ada"]);
    assert_eq!(sent.headers["authorization"], format!("Bearer {TOKEN}"));

    // The tab's own tokens go out, and are hidden from the guest even where the site echoes them.
    site.route("/echo", |request| Response::text(&request.body));
    let post =
        |url: &str, credential| run("post-token", json!({ "url": url, "credential": credential }));
    assert_has!(post("/echo", "cookie:csrf").text(), "credential_missing", "no cookie:csrf");
    agent.eval("document.cookie = 'csrf=c00kie%2Bt0ken'");
    for (credential, value, encoded) in [
        ("cookie:csrf", "c00kie+t0ken", "c00kie%2Bt0ken"),
        ("meta:csrf-token", "m3ta+t0ken/=", "m3ta%2Bt0ken%2F%3D"),
    ] {
        let seen = post("/echo", credential).json();
        assert_lacks!(seen, "t0ken");
        assert_eq!(seen[3][1], "7");
        let sent = site.requests("/echo");
        let [.., form, parts] = sent.as_slice() else { panic!("{sent:?}") };
        assert_eq!(
            (form.headers["x-csrf"].as_str(), &form.body),
            (value, &format!("csrf={encoded}"))
        );
        assert_has!(parts.body, format!("name=\"csrf\"\r\n\r\n{value}\r\n"));
    }
    assert_eq!(post("/echo", "cookie:login").code(), "permission_denied");
    agent.eval("document.cookie = 'csrf=; max-age=0'");
    assert_has!(
        run("look", json!({ "url": "/missing" })).text(),
        "404",
        "error at",
        "guest/src/lib.rs:"
    );

    let spinning = agent
        .send("call_site_api", json!({ "origin": origin, "name": "spin", "timeout_ms": 30_000 }));
    let before = site.requests("/ok").len();
    for (name, params, code, said) in [
        ("hoard", json!({}), "limit_exceeded", "64 MiB of memory"),
        ("recurse", json!({}), "limit_exceeded", "overflowing its stack"),
        ("gush", json!({}), "limit_exceeded", "returned more than 4 MiB"),
        ("flood", json!({}), "limit_exceeded", "10000 host calls"),
        ("explode", json!({}), "adapter_failed", "the fuse went off"),
        ("look", json!({ "url": other.url("/") }), "permission_denied", &*other.url("")),
        ("send", json!({ "url": "/away", "method": "POST" }), "permission_denied", &*other.url("")),
        ("look", json!({ "url": "/ok", "method": "POST" }), "permission_denied", "read-only"),
        (
            "send",
            json!({ "url": "/ok", "method": "DELETE" }),
            "permission_denied",
            "not among its methods",
        ),
        (
            "look",
            json!({ "url": "/ok", "credential": "other" }),
            "permission_denied",
            "credential `other`",
        ),
    ] {
        let answer = run(name, params);
        assert_eq!(answer.code(), code, "{answer:?}");
        assert_has!(answer.text(), said);
        assert_eq!(run("count", json!({})).json(), 1);
    }
    spinning.cancel();
    assert_eq!((other.requests("/").len(), site.requests("/ok").len()), (0, before));
    let late = agent.refused(
        "call_site_api",
        json!({ "origin": origin, "name": "spin", "timeout_ms": 500 }),
        "timeout",
    );
    assert_has!(late, "adapter");

    // Its store outlasts the daemon and an update, but is not another profile's, and goes when the adapter does.
    let swap =
        |agent| call(agent, &origin, "swap", json!({ "key": "k", "value": "kept-value" })).json();
    assert_eq!(swap(&agent), Value::Null);
    rig.cli(&["daemon", "stop"]).ok();
    install();
    let agent = rig.mcp();
    assert_eq!(swap(&agent), "kept-value");
    agent.ok("open_session", json!({ "profile": "second" }));
    assert_eq!(swap(&agent), Value::Null);
    for file in fs::read_dir(rig.home()).unwrap().flat_map(|entry| fs::read(entry.unwrap().path()))
    {
        assert_lacks!(String::from_utf8_lossy(&file), "kept-value");
    }
    rig.cli(&["adapter", "remove", "unruly"]).ok();
    assert_eq!(fs::read_dir(rig.home().join("compiled-adapters")).unwrap().count(), 0);
    install();
    assert_eq!(swap(&agent), Value::Null);
}
