use serde_json::{Value, json};
use tabwright_core::platform::permission_bits;
use tabwright_tests::{Rig, Site, assert_has, assert_lacks};

const DENIED: &str = "permission_denied";

#[test]
fn a_call_can_tighten_the_config_and_never_loosen_it() {
    let site = Site::new().with_page("/", "<input>");
    let config = "[security]\nallowed_domains = ['localhost', '127.0.0.1']\nblocked_tools = ['evaluate']\nmax_navigations = 3\nallow_attach = false\n\
                  [[profiles]]\nname = 'work'\nallowed_domains = ['127.0.0.1']\nblocked_tools = ['screenshot']\n";
    let agent = Rig::new().with_config(config).standalone();
    agent.refused("attach_session", json!({ "debug_port": site.port }), DENIED);
    agent.refused(
        "open_session",
        json!({ "profile": "work", "allowed_domains": ["localhost"] }),
        DENIED,
    );
    agent.refused("open_session", json!({ "blocked_tools": ["evalute"] }), "invalid_arguments");
    agent.ok("open_session", json!({ "profile": "WORK", "blocked_tools": ["hover"], "max_navigations": 100, "allowed_domains": [] }));
    agent.go(&site.url("/"));
    agent.refused("navigate", json!({ "url": site.other_url("/") }), DENIED);

    let script = "saw('ran')";
    for (tool, args) in [
        ("evaluate", json!({ "expression": script })),
        ("extract_secret", json!({ "expression": script, "name": "x" })),
        ("wait_for", json!({ "fn": script })),
        ("navigate", json!({ "url": format!("javascript:{script}") })),
        ("mock_network", json!({ "action": "fulfil", "url": "**", "body": script })),
        (
            "register_adapter",
            json!({ "origin": site.url(""), "name": "x", "description": "x", "js_code": script }),
        ),
        ("generate_adapter", json!({ "origin": site.url(""), "goal": "x" })),
        ("screenshot", json!({})),
        ("hover", json!({ "selector": "input" })),
    ] {
        agent.refused(tool, args.clone(), DENIED);
        assert_has!(
            agent.call("batch", json!({ "calls": [{ "name": tool, "args": args }] })).whole(),
            DENIED
        );
    }
    assert_eq!(site.saw(), [""; 0]);
    agent.ok("wait_for", json!({ "selector": "input" }));

    agent.ok("open_session", json!({ "profile": "work" }));
    agent.refused("hover", json!({ "selector": "input" }), DENIED);
    assert_has!(
        agent.refused("navigate", json!({ "url": site.url("/") }), DENIED),
        "max_navigations"
    );

    // A changed config applies to the next call.
    agent.rig.configure("security.allowed_tools = ['snapshot']");
    agent.snapshot();
    agent.refused("get_content", json!({}), DENIED);
    agent.rig.configure("security.blocked_tools = ['evalute']");
    assert_has!(agent.refused("snapshot", json!({}), "config_error"), "evalute");
    agent.rig.configure("[[profiles]]\nname = 'work'\nallowed_domains = ['https://example.com/']");
    assert_has!(agent.refused("snapshot", json!({}), "config_error"), "line 3", "no scheme");
    agent.rig.configure("security.anonymize = true");
    assert_has!(agent.refused("snapshot", json!({}), DENIED), "stricter");
    agent.ok("close_session", json!({}));
}

#[test]
fn the_audit_log_has_every_call_and_no_typed_text() {
    let site = Site::new().with_page("/", "<input>");
    let rig = Rig::new().with_config("security.blocked_tools = ['evaluate']");
    let agent = rig.standalone();
    agent.go(&site.url("/?code=planted"));
    agent.ok("batch", json!({ "calls": [{ "name": "fill", "args": { "selector": "input", "value": "planted" } }] }));
    agent.call("evaluate", json!({ "expression": "'planted'" }));
    agent.call("fill", json!({ "planted": 1 }));

    let read = |flags: &[&str]| -> Vec<Value> {
        rig.cli(&[&["audit", "--json"], flags].concat())
            .ok()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let entries = read(&[]);
    let calls: Vec<String> = entries
        .iter()
        .map(|entry| format!("{} {}", entry["tool"], entry["outcome"]).replace('"', ""))
        .collect();
    assert_eq!(
        calls,
        [
            "navigate ok",
            "fill ok",
            "batch ok",
            "evaluate permission_denied",
            "fill invalid_arguments"
        ]
    );
    assert_eq!(entries[0]["args"]["url"], site.url("/"));
    assert_eq!(
        read(&[
            "--tail",
            "1",
            "--since",
            "1h",
            "--session",
            entries[0]["session"].as_str().unwrap()
        ]),
        entries[4..]
    );
    assert!(read(&["--session", "s999"]).is_empty() && read(&["--since", "2999-01-01"]).is_empty());

    let file = rig.home().join("audit.log");
    assert_lacks!(std::fs::read_to_string(&file).unwrap(), "planted");
    assert_eq!(permission_bits(&file.metadata().unwrap()), 0o600);
}

#[test]
fn stealth_hides_the_signs_of_automation() {
    const PROBE: &str = r#"<script>
let inspected = false;
Error.prepareStackTrace = () => (inspected = true);
console.log(new Error());
saw(`${navigator.webdriver} ${navigator.userAgent.includes("Headless")} ${inspected}`);
</script>"#;
    let site = Site::new().with_page("/", PROBE);
    let agent = Rig::new().standalone();
    let visit = |options: Value| {
        agent.ok("open_session", options);
        agent.go(&site.url("/"));
        let request = site.requests("/").into_iter().rfind(|request| request.path == "/").unwrap();
        format!("{} {}", site.saw().concat(), request.headers["user-agent"].contains("Headless"))
    };
    assert_eq!(visit(json!({})), "true true true true");
    // In the Chrome that is running already, and then in one started for it.
    assert_eq!(visit(json!({ "stealth": true })), "false false false false");
    assert_eq!(visit(json!({ "stealth": true, "profile": "quiet" })), "false false false false");
    let in_worker = "new Promise((done) => new Worker(URL.createObjectURL(new Blob(['postMessage(navigator.userAgent)']))).onmessage = (e) => done(e.data))";
    assert_lacks!(agent.eval(in_worker), "Headless");
}

#[test]
fn a_requests_body_is_read_under_the_rules_of_its_own_session() {
    let (site, rig) = (Site::new().with_page("/", "<p>Payroll"), Rig::new());
    let (owner, other) = (rig.mcp(), rig.mcp());
    let request_of = |agent: &tabwright_tests::Mcp| {
        agent.go(&site.url("/"));
        json!({ "request_id": agent.json("get_network_log", json!({ "url_glob": "*/" }))[0]["request_id"] })
    };
    owner
        .ok("open_session", json!({ "profile": "guarded", "blocked_tools": ["get_network_body"] }));
    let (guarded, open) = (request_of(&owner), request_of(&other));
    assert_has!(other.ok("get_network_body", open.clone()), "Payroll");
    other.refused("get_network_body", guarded, "permission_denied");
    owner.refused("get_network_body", open, "permission_denied");
}
