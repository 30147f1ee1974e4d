use serde_json::json;
use tabwright_tests::{Mcp, Rig, Site, assert_has, assert_lacks, open};

use super::{SECRET, SECRET_CORE, content, set_secret};

fn token_page() -> String {
    format!(
        "<h1>Token</h1><code></code><script>document.querySelector('code').textContent = {}</script>",
        json!(SECRET)
    )
}

#[test]
fn a_secret_goes_from_a_page_to_an_allowed_command_unseen() {
    let site = Site::new().with_page("/", &token_page());
    let rig = Rig::new().with_config(
        r#"vault.allowed_commands = ["tee *", { command = "base64", secrets = ["npm"] }]"#,
    );
    let agent = rig.standalone();
    agent.go(&site.url("/"));
    let expression = "document.querySelector('code').textContent";
    let sealed = agent.json("extract_secret", json!({ "expression": expression, "name": "npm" }));
    assert_eq!(sealed, json!({ "name": "npm", "stored": true, "origin": site.url("") }));
    agent.ok("evaluate", json!({ "expression": "'another value'", "store_as_secret": "other" }));
    for empty in ["''", "' '", "null", "undefined", "({})"] {
        agent.refused("extract_secret", json!({ "expression": empty, "name": "npm" }), "not_found");
    }
    assert_eq!(agent.json("list_secrets", json!({})), json!(["npm", "other"]));

    let ran = agent.json("use_secret", json!({ "name": "npm", "command": "tee", "args": ["got"] }));
    assert_eq!(ran, json!({ "ok": true, "exit_code": 0, "stdout": "[SECRET:npm]", "stderr": "" }));
    assert_eq!(std::fs::read_to_string(rig.work().join("got")).unwrap(), SECRET);
    assert_eq!(
        agent.json("use_secret", json!({ "name": "npm", "command": ["base64"] }))["stdout"],
        "[SECRET:npm]\n"
    );
    agent.refused(
        "use_secret",
        json!({ "name": "other", "command": ["base64"] }),
        "permission_denied",
    );

    // The line in the refusal is all that the user needs.
    let command = json!({ "name": "npm", "command": ["tee", "-a", "two words"] });
    let refusal = agent.refused("use_secret", command.clone(), "permission_denied");
    assert!(!rig.work().join("two words").exists());
    rig.configure(&format!("[vault]\n{}", refusal.split_once("[vault]: ").unwrap().1));
    agent.ok("use_secret", command);
    assert_eq!(std::fs::read_to_string(rig.work().join("two words")).unwrap(), SECRET);

    for spell in [
        "x",
        "encodeURIComponent(x)",
        "JSON.stringify(x).slice(1, -1)",
        "btoa(x)",
        "document.querySelector('code').innerHTML",
    ] {
        assert_eq!(agent.eval(&format!("(x => {spell})({expression})")), "[SECRET:npm]", "{spell}");
    }
    let cut = agent.call("evaluate", json!({ "expression": expression, "max_chars": 9 }));
    assert_eq!(cut.json(), "[SECRET:n");

    // Searches see what is left.
    assert_eq!(agent.call("find", json!({ "by": "text", "value": "tok/Zq" })).meta["_total"], 0);
    assert_eq!(
        agent.json("get", json!({ "what": "count", "selector": "text=tok/Zq" }))["value"],
        0
    );
    assert_lacks!(agent.ok("snapshot", json!({ "query": "tok/Zq" })), "SECRET");
    agent.refused("wait_for", json!({ "text": "tok/Zq", "timeout_ms": 50 }), "timeout");
    agent.ok("wait_for", json!({ "text": "[SECRET:npm]" }));

    agent.ok("delete_secret", json!({ "name": "npm" }));
    agent.refused("use_secret", json!({ "name": "npm", "command": ["tee", "got"] }), "not_found");
    assert_has!(content(&agent), "[SECRET:npm]");
}

#[test]
fn the_user_can_approve_a_command_and_needs_no_list_at_a_shell() {
    let rig = Rig::new();
    set_secret(&rig, "npm", SECRET, &[]);
    let ask = |file: &str| json!({ "name": "npm", "command": ["tee", file] });
    let [no, yes] = [false, true].map(|approves| Mcp::start(&rig, &[], Some(approves)));
    assert_has!(no.refused("use_secret", ask("declined"), "permission_denied"), "declined");
    yes.ok("use_secret", ask("approved"));
    assert_has!(yes.heard()[0], "tee approved", "npm");
    let ran = rig.cli(&["use-secret", "npm", "--", "tee", "-a", "typed"]).json();
    assert_eq!(ran["stdout"], "[SECRET:npm]");
    let written = ["declined", "approved", "typed"]
        .map(|file| std::fs::read_to_string(rig.work().join(file)).ok());
    assert_eq!(written, [None, Some(SECRET.into()), Some(SECRET.into())]);

    yes.refused(
        "use_secret",
        json!({ "name": "npm", "command": ["sleep", "100"], "timeout_ms": 100 }),
        "timeout",
    );
    yes.refused(
        "use_secret",
        json!({ "name": "npm", "command": ["./absent"] }),
        "external_dependency_missing",
    );
    assert_eq!(rig.cli(&["use-secret", "npm", "--", "sh", "-c", "exit 3"]).status, 3);
}

#[test]
fn a_secret_is_typed_only_into_its_own_origin() {
    let form =
        r#"<input id="a" oninput="saw(this.value)"><input id="b" onchange="saw(this.value)">"#;
    let site = Site::new()
        .with_page("/", &format!(r#"{form}<iframe src="$OTHER/frame"></iframe>"#))
        .with_page("/frame", r#"<input id="foreign" oninput="saw(this.value)">"#);
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    // Sealed by another process while the server runs.
    set_secret(&agent.rig, "login", SECRET, &[&site.url("/sign-in")]);
    set_secret(&agent.rig, "unbound", "some value", &[]);

    for tool in ["fill", "type_text"] {
        agent.refused(
            tool,
            json!({ "selector": "#foreign", "secret": "login" }),
            "permission_denied",
        );
        agent.refused(tool, json!({ "selector": "#a", "secret": "unbound" }), "permission_denied");
    }
    agent.refused(
        "fill",
        json!({ "selector": "#a", "value": "[SECRET:login]" }),
        "invalid_arguments",
    );
    assert_eq!(site.saw(), [""; 0]);
    agent.ok("fill", json!({ "selector": "#a", "secret": "login" }));
    agent.ok("type_text", json!({ "selector": "#b", "secret": "login", "submit": true }));
    assert_eq!(site.saw(), [SECRET, SECRET]);

    // What is left after an edit is no longer the secret, and must not show either.
    let edited = agent.call("press_key", json!({ "key": "Backspace" })).whole();
    assert_lacks!(
        edited
            + &agent.snapshot()
            + &agent.call("get", json!({ "what": "value", "selector": "#b" })).whole(),
        SECRET_CORE
    );
}

#[test]
fn no_telling_part_of_a_secret_shows() {
    const RANDOM: &str = "x7Kq9/Zp2LmQ4w:8TnB3vRc6";
    let page = format!(
        r#"<p>Tokens start with github_pat_.</p><p id=split>github_pat_<b>{}</b><i>{}</i>{}</p>
<input oninput="fetch('/suggest?q=' + encodeURIComponent(value))"><div contenteditable></div>
<a href=data:,a download="{RANDOM}.txt">Get</a>"#,
        &RANDOM[..7],
        &RANDOM[7..14],
        &RANDOM[14..]
    );
    let (_site, agent) = open(&page);
    agent.ok("extract_secret", json!({ "name": "token", "expression": "split.textContent" }));
    let mut shown = vec![
        agent.ok("type_text", json!({ "selector": "input", "secret": "token" })),
        agent.ok("fill", json!({ "selector": "div", "secret": "token" })),
        agent.ok("press_key", json!({ "key": "Backspace" })),
        agent.ok("get", json!({ "what": "html" })),
        agent.ok("get_content", json!({})),
        agent.snapshot(),
        agent.click("a"),
        agent.ok("list_downloads", json!({})),
    ];
    shown.push(agent.ok("get_network_log", json!({ "max_chars": 0 })));
    let all = shown.concat();
    assert_has!(
        all,
        "start with github_pat_.",
        "suggest?q=[SECRET:token]",
        "Downloaded [SECRET:token].txt"
    );
    for start in 0..=RANDOM.len() - 5 {
        assert_lacks!(all, &RANDOM[start..start + 5]);
    }
}
