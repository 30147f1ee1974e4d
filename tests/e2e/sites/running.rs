//! Registering JavaScript adapters, and where and how they run.

use serde_json::json;
use tabwright_tests::{assert_has, assert_lacks, eventually};

use super::{SHOP, each, knowledge, probe, register, shop};

#[test]
fn either_form_runs_apart_from_the_page_with_parameters_as_data() {
    let (_shop, agent) = shop();
    let text = "`${alert(1)}` '\"\\ </script> \u{2028} 🎉";
    for code in [
        "async ({ text }, { credentials }) => ({ text, seen: typeof pageSecret, ...(await (await fetch('/ok')).json()) });",
        "// A body\nconst reply = await fetch(session.origin + '/ok');\nreturn { text: params.text, seen: typeof pageSecret, ...(await reply.json()) };",
    ] {
        register(&agent, code, json!({}));
        let answer = probe(&agent, json!({ "text": text }));
        assert_eq!(answer.json(), json!({ "text": text, "seen": "undefined", "ok": true }));
        assert_eq!(answer.meta["_untrusted"], true);
    }

    // With no tab on the origin, one is opened, used again, and never made current.
    agent.go("https://other.test/ok");
    let opened = probe(&agent, json!({})).meta["_target_id"].clone();
    assert!(opened.is_string());
    assert_eq!(probe(&agent, json!({})).meta["_target_id"], opened);
    assert_eq!(agent.eval("location.host"), "other.test");

    let schema = json!({ "required": ["id"], "properties": { "id": { "type": "integer" } } });
    register(&agent, "return params", json!({ "params_schema": schema }));
    assert_eq!(probe(&agent, json!({ "id": "7" })).json(), json!({ "id": 7 }));
    assert_has!(
        probe(&agent, json!({ "ID": 7 })).text(),
        "invalid_arguments",
        "params.ID is unknown",
        "Parameters: id"
    );

    for (code, error, said) in [
        ("return null.x", "adapter_failed", "TypeError"),
        ("const a = 1;\n\nreturn a.b.c", "adapter_failed", "line 3 of the adapter"),
        ("async () => fetch('/ok')", "adapter_failed", "holds a Response"),
        ("await fetch('/ok');\nconst unused = 1;", "adapter_failed", "returned nothing"),
        ("return 'x'.repeat(5 << 20)", "limit_exceeded", "4 MiB"),
    ] {
        register(&agent, code, json!({ "writes": false }));
        assert_has!(probe(&agent, json!({})).text(), error, said);
    }
}

#[test]
fn the_registry_refuses_what_it_should_and_the_command_line_shares_it() {
    let (_shop, agent) = shop();
    let refused = |origin: &str, name: &str, code: &str, error: &str| {
        agent.refused(
            "register_adapter",
            json!({ "origin": origin, "name": name, "description": "d", "js_code": code }),
            error,
        )
    };
    assert_has!(
        refused(SHOP, "a", "async () => {\n  const a = ;\n}", "invalid_arguments"),
        "line 2",
        "SyntaxError"
    );
    assert_has!(refused(SHOP, "a", &"/".repeat((1 << 20) + 1), "limit_exceeded"), "1 MiB");
    assert_has!(refused("shop.test", "a", "return 1", "invalid_arguments"), "lacks http");
    assert_has!(
        refused("https://github.com", "list-issues", "return 1", "permission_denied"),
        "built-in"
    );
    agent.refused(
        "delete_adapter",
        json!({ "origin": "https://github.com", "name": "list-issues" }),
        "permission_denied",
    );

    register(&agent, "return 'exact'", json!({}));
    register(&agent, "return 'other port'", json!({ "origin": "https://shop.test:8443" }));
    assert_eq!(probe(&agent, json!({})).json(), "exact");
    let adapter = |args: &[&str]| agent.rig.cli(&[&["adapter"], args].concat());
    assert_has!(
        adapter(&["list"]).ok(),
        "github (JS, built-in)",
        "probe (JS, registered) on https://shop.test:8443"
    );
    assert_lacks!(adapter(&["list", SHOP]).ok(), "github", "8443");
    assert_has!(adapter(&["remove", "probe"]).stderr, "--origin");
    assert_has!(adapter(&["show", "probe", "--origin", SHOP]).ok(), "return 'exact'");
    assert_has!(adapter(&["remove", "github"]).stderr, "built in");

    adapter(&["remove", "probe", "--origin", SHOP]).ok();
    assert_has!(probe(&agent, json!({})).text(), "adapter_not_found", "https://shop.test:8443");
    assert_eq!(each(&knowledge(&agent, "https://shop.test:8443")["adapters"], "name"), ["probe"]);
    agent.ok("delete_adapter", json!({ "origin": "https://shop.test:8443", "name": "probe" }));
    assert_eq!(knowledge(&agent, "https://shop.test:8443")["adapters"], json!([]));
}

#[test]
fn a_call_ends_at_its_deadline_and_a_write_is_sent_once() {
    let (shop, agent) = shop();
    let hurried = json!({ "origin": SHOP, "name": "probe", "timeout_ms": 2000 });
    let stubborn = "await fetch('/never', { method: 'POST' }).catch(() => {});\n\
                    await fetch('/api/orders', { method: 'POST' }).catch(() => (document.title = 'Refused'));";
    register(&agent, stubborn, json!({}));
    let answer = agent.call("call_site_api", hurried.clone());
    assert_has!(
        answer.text(),
        r#""code":"timeout""#,
        "may have taken effect",
        r#""retryable":false"#
    );
    eventually("the adapter's next request is refused", || {
        agent.eval("document.title") == "Refused"
    });
    assert_eq!(shop.seen("https://shop.test/never").len(), 1);
    assert_eq!(shop.world()["state"]["orders"].as_array().unwrap().len(), 1);
    agent.refused(
        "call_site_api",
        json!({ "origin": SHOP, "name": "probe", "offset": 10 }),
        "invalid_arguments",
    );

    register(&agent, "for (;;);", json!({}));
    agent.refused("call_site_api", hurried, "timeout");
    assert_eq!(agent.eval("1 + 1"), 2);

    // The first run loses its page.
    let interrupted = "await fetch('/ok?' + params.run);\n\
                       if (location.hash === '#again') return 'second';\n\
                       location.href = '/?' + params.run + '#again';\n\
                       await new Promise(() => {});";
    register(&agent, interrupted, json!({ "writes": true }));
    assert_has!(
        probe(&agent, json!({ "run": "write" })).text(),
        "navigation_failed",
        "may have taken effect"
    );
    assert_eq!(shop.seen("https://shop.test/ok?write").len(), 1);
    agent.go("https://shop.test/orders");
    register(&agent, interrupted, json!({ "writes": false }));
    assert_eq!(probe(&agent, json!({ "run": "read" })).json(), "second");
}
