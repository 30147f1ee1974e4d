use serde_json::json;
use tabwright_tests::{Response, Rig, Site, assert_has, assert_lacks};

use super::{await_recovery, content, kill_daemon, set_secret};

const PAGE: &str = r#"<title>Inbox of ann@example.com</title>
<button onclick="saw('clicked')">ann@example.com</button><p>Zoë Marsh, +44 20 7946 0958, order 112-4839201-5573829</p>
<p>AKIAIOSFODNN7EXAMPLE</p><input oninput="saw(this.value)">
<select onchange="saw(this.value)"><option>nobody</option><option>ann@example.com</option></select>"#;

fn token(text: &str, label: &str) -> String {
    regex::Regex::new(&format!(r"\[{label}:[0-9a-f]{{6}}\]"))
        .unwrap()
        .find(text)
        .expect(text)
        .as_str()
        .into()
}

#[test]
fn tokens_are_stable_through_recovery_and_turn_back_when_typed() {
    let site = Site::new().with_page("/", PAGE);
    let rig = Rig::new().with_config(
        r#"anonymization.custom_patterns = [{ name = "client", literal = "Zoë Marsh" }]"#,
    );
    let agent = rig.mcp();
    agent.ok("open_session", json!({ "anonymize": true }));
    let arrival = agent.go(&site.url("/?to=ann%40example.com"));
    let text = content(&agent);
    let [email, phone, client, key] =
        ["EMAIL", "PHONE", "CLIENT", "SECRET"].map(|label| token(&text, label));
    assert_has!(text, "order 112-4839201-5573829");
    assert_has!(arrival, format!("?to={email}"), format!("Inbox of {email}"));

    agent.click(&format!("text=\"{email}\""));
    agent.ok("select", json!({ "selector": "select", "value": email }));
    assert_eq!(site.saw(), ["clicked", "ann@example.com"]);

    // Typed before anything shows the values again, so only the store can know them.
    agent.go(&site.url("/"));
    kill_daemon(&rig);
    await_recovery(&agent);
    let reply = agent.fill("input", &format!("Call {client} on {phone}."));
    assert_eq!(site.saw(), ["Call Zoë Marsh on +44 20 7946 0958."]);
    assert_lacks!(reply, "Marsh", "7946");
    assert_has!(content(&agent), email, phone);

    agent.refused(
        "fill",
        json!({ "selector": "input", "value": "to [EMAIL:000000]" }),
        "not_found",
    );
    set_secret(&rig, "aws", "AKIAIOSFODNN7EXAMPLE", &[]);
    agent.refused("fill", json!({ "selector": "input", "value": key }), "permission_denied");

    // Another session on the profile is anonymized too, with tokens of its own.
    agent.ok("open_session", json!({}));
    agent.go(&site.url("/"));
    assert_ne!(token(&content(&agent), "PHONE"), phone);
    agent.refused("fill", json!({ "selector": "input", "value": phone }), "not_found");
    assert_eq!(site.saw(), [""; 0]);
}

#[test]
fn the_config_can_demand_redaction() {
    let site = Site::new().with_page("/", PAGE);
    let agent = Rig::new()
        .with_config("security.anonymize = true\nanonymization.mode = 'redact'")
        .standalone();
    assert_has!(
        agent.refused(
            "open_session",
            json!({ "anonymization_entities": ["PERSON"] }),
            "invalid_arguments"
        ),
        "custom_patterns"
    );
    agent.ok("open_session", json!({ "anonymize": false, "anonymization_mode": "tokenize", "anonymization_entities": ["IP"] }));
    agent.go(&site.url("/"));
    assert_has!(content(&agent), "[EMAIL]", "Zoë Marsh, [PHONE], order");
    assert_eq!(
        agent.eval("({ 'ann@example.com': 4111111111111111 })"),
        json!({ "[EMAIL]": "[CREDIT_CARD]" })
    );
    agent.refused("fill", json!({ "selector": "input", "value": "[EMAIL]" }), "not_found");
}

#[test]
fn a_body_is_read_in_its_declared_charset_or_withheld() {
    let latin = b"Ren\xe9e;renee@example.com".to_vec();
    let wide: Vec<u8> =
        "Renée;renee@example.com".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let site = Site::new()
        .with_page("/", "")
        .with("/latin", Response::new("text/csv; charset=ISO-8859-1", latin.clone()))
        .with(
            "/wide",
            Response::new("application/vnd.ms-excel", [&[0xff, 0xfe], &wide[..]].concat()),
        )
        .with("/undeclared", Response::new("application/octet-stream", latin));
    let agent = Rig::new().with_config("[security]\nanonymize = true\n").standalone();
    agent.go(&site.url("/"));
    let request = |path: &str| {
        agent.eval(&format!("fetch('{path}').then(reply => reply.blob()).then(() => 0)"));
        json!({ "request_id": agent.json("get_network_log", json!({ "url_glob": path }))[0]["request_id"] })
    };
    for path in ["/latin", "/wide"] {
        let body = agent.ok("get_network_body", request(path));
        assert_has!(body, "Renée;", "EMAIL");
        assert_lacks!(body, "example.com");
    }
    assert_has!(
        agent.refused("get_network_body", request("/undeclared"), "permission_denied"),
        "not text"
    );
    agent.ok("export_har", json!({}));
    assert_lacks!(
        std::fs::read_to_string(agent.rig.work().join("network.har")).unwrap(),
        "base64",
        "example.com"
    );
}
