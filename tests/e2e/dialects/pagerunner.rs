//! Pagerunner's tools are the native ones. Its examples always name their session and tab.

use serde_json::{Value, json};
use tabwright_tests::*;

use super::{assert_offers, id, sent, shop};

const TOOLS: &str = "
open_session profile anonymize stealth allowed_domains
close_session session_id
attach_session profile debug_port anonymize stealth allowed_domains
list_sessions
list_tabs session_id
new_tab session_id url
close_tab session_id target_id
navigate session_id target_id url
wait_for session_id target_id selector url ms
get_content session_id target_id
screenshot session_id target_id
evaluate session_id target_id expression
click session_id target_id selector
type_text session_id target_id text selector
fill session_id target_id selector value
select session_id target_id selector value
scroll session_id target_id selector x y
save_snapshot session_id target_id origin
restore_snapshot session_id target_id origin from_profile
list_snapshots profile all
delete_snapshot profile origin saved_at
save_tab_state session_id
restore_tab_state session_id
save_session_checkpoint session_id name
restore_session_checkpoint session_id checkpoint_id
list_session_checkpoints profile
delete_session_checkpoint checkpoint_id
kv_set namespace key value
kv_get namespace key
kv_delete namespace key
kv_list namespace prefix keys_only
kv_clear namespace
extract_secret session_id target_id expression name
use_secret name command args
list_secrets
delete_secret name
get_network_log session_id target_id url_glob method status_range
get_console_log session_id target_id since
get_site_knowledge origin
register_adapter origin name description js_code
call_site_api session_id target_id origin name params
generate_adapter origin goal
start_recording session_id target_id name
stop_recording session_id
add_marker session_id label note
list_recordings profile
get_recording recording_id
delete_recording recording_id
render_recording recording_id
notify title message";

const LOGIN: &str = r#"<title>Tracker</title><h1></h1><code class=token-value> npm_Zq8xK2mWv9Lp </code><p class=user-email>john@company.com</p>
<input name=reply-to oninput="saw(value)"><input data-testid=totp>
<button class=login-btn onclick="document.cookie = 'sid=ann'; localStorage.seat = 7; location = '/dashboard'">Login</button>
<script>window.__USER_ID__ = 7; document.querySelector("h1").append(`${document.cookie} seat ${localStorage.seat}`)</script>"#;

/// A session and its first tab.
struct Run<'a> {
    agent: &'a Mcp,
    session: Value,
    tab: Value,
}

impl<'a> Run<'a> {
    fn open(agent: &'a Mcp, args: Value) -> Self {
        let session = agent.json("open_session", args)["session_id"].take();
        let tab = agent.json("list_tabs", json!({ "session_id": session }))[0]["target_id"].take();
        Self { agent, session, tab }
    }

    #[track_caller]
    fn in_session(&self, tool: &str, mut args: Value) -> Answer {
        args["session_id"] = self.session.clone();
        let answer = self.agent.call(tool, args);
        assert!(!answer.is_error && answer.meta["_tool"] == tool, "{}", answer.whole());
        answer
    }

    #[track_caller]
    fn on_tab(&self, tool: &str, mut args: Value) -> Answer {
        args["target_id"] = self.tab.clone();
        self.in_session(tool, args)
    }

    #[track_caller]
    fn go(&self, url: &str) -> Answer {
        self.on_tab("navigate", json!({ "url": url }))
    }

    #[track_caller]
    fn eval(&self, expression: &str) -> Value {
        self.on_tab("evaluate", json!({ "expression": expression })).json()
    }

    #[track_caller]
    fn content(&self) -> String {
        self.on_tab("get_content", json!({})).text().into()
    }

    fn urls(&self) -> String {
        self.in_session("list_tabs", json!({})).text().into()
    }
}

#[test]
fn its_fifty_tools_and_its_examples_of_browsing() {
    let site = shop().with_page("/login", LOGIN);
    let agent = Rig::new().with_config("vault.allowed_commands = ['wc -c']").standalone();
    assert_eq!(TOOLS.trim().lines().count(), 50);
    assert_offers(&agent.tools(), TOOLS, false);
    let run = Run::open(&agent, json!({ "profile": "personal" }));
    let listed = agent.call("list_sessions", json!({}));
    assert_eq!(
        json!([listed.json()[0]["status"], listed.json()[0]["alive"], listed.meta["_total"]]),
        json!(["Alive", true, 1])
    );

    // Navigate, wait, and fill in a form.
    assert_eq!(run.go(&site.url("/contact")).meta["_requested_url"], site.url("/contact"));
    let waited = run.on_tab("wait_for", json!({ "selector": ".submit", "ms": 5000 })).meta;
    assert_eq!(
        json!([waited["_condition_type"], waited["_condition_met"]]),
        json!(["selector", true])
    );
    agent.refused("wait_for", json!({ "selector": ".popup", "ms": 20 }), "timeout");
    for (tool, args) in [
        ("wait_for", json!({ "ms": 5 })),
        ("click", json!({ "selector": "input[name='name']" })),
        ("type_text", json!({ "text": "Ann" })),
        ("type_text", json!({ "text": " B", "selector": "input[name='name']" })),
        ("fill", json!({ "selector": "input[type='password']", "value": "secret" })),
        ("fill", json!({ "selector": "textarea[name='message']", "value": "Multi-line\ntext" })),
        ("select", json!({ "selector": "select[name='country']", "value": "US" })),
        ("select", json!({ "selector": "[data-testid='status-dropdown']", "value": "active" })),
        ("select", json!({ "selector": "select[name='interests']", "value": ["en", "de"] })),
        ("click", json!({ "selector": "[data-testid='save-btn']" })),
        ("wait_for", json!({ "url": "**/sent", "ms": 5000 })),
    ] {
        run.on_tab(tool, args);
    }
    assert_eq!(
        sent(&site),
        "name=Ann+B&email=&password=secret&message=Multi-line%0D%0Atext&country=active&interests=en&interests=de"
    );
    assert_has!(run.content(), "<<<UNTRUSTED_WEB_CONTENT>>>", "Thank you");
    let log = run.on_tab("get_console_log", json!({ "since": "200s" })).json();
    assert_eq!(
        json!([log[2]["level"], log[2]["source"], log[2]["line"]]),
        json!(["error", site.url("/sent"), 3])
    );

    // Scroll, and take pictures.
    run.go("/");
    let top = run.on_tab("screenshot", json!({})).images;
    run.on_tab("scroll", json!({ "x": 0, "y": 500 }));
    assert_eq!(run.eval("scrollY"), 500);
    run.on_tab("scroll", json!({ "selector": ".load-more-btn" }));
    assert_ne!(run.on_tab("screenshot", json!({})).images, top);
    run.eval("window.scrollTo(0, 0)");

    // Scripts, the network log, and an adapter made from what it shows.
    run.go("/item?knot");
    assert_eq!(
        run.eval("\n  ({ items: document.querySelectorAll('h1').length })\n"),
        json!({ "items": 1 })
    );
    assert_eq!(run.eval("return { likes: 25, replies: 2 };")["likes"], 25);
    let array = run.on_tab("evaluate", json!({ "expression": "return [25, 2];" })).meta;
    assert!(array["_result_type"] == "array" && array["_warning"].is_string());
    let filters =
        json!({ "url_glob": "**/api/invoices**", "method": "GET", "status_range": [200, 299] });
    let hit = run.on_tab("get_network_log", json!({ "filters": filters })).json()[0].take();
    assert_eq!(hit["body_preview"], r#"{"total":42}"#);
    assert!(
        ["request_headers", "response_headers", "timing"].iter().all(|key| hit[key].is_object())
    );
    let (origin, code) = (
        site.url(""),
        "async ({ kind }, { credentials }) => { const r = await fetch(`/api/${kind}`); return r.json(); }",
    );
    agent.ok(
        "register_adapter",
        json!({ "origin": origin, "name": "list", "description": "Lists", "js_code": code }),
    );
    let params = json!({ "origin": origin, "name": "list", "params": { "kind": "invoices" } });
    assert_eq!(run.on_tab("call_site_api", params).json()["total"], 42);
    assert_eq!(
        agent.json("get_site_knowledge", json!({ "origin": origin }))["adapters"][0]["name"],
        "list"
    );

    // Record.
    run.on_tab("start_recording", json!({ "name": "demo" }));
    run.in_session("add_marker", json!({ "label": "Start", "note": "here" }));
    let recording = json!({ "recording_id": run.in_session("stop_recording", json!({})).json()["recording_id"] });
    assert_eq!(agent.json("list_recordings", json!({ "profile": "personal" }))[0]["name"], "demo");
    assert_eq!(agent.json("get_recording", recording.clone())["markers"][0]["note"], "here");
    let render =
        json!({ "recording_id": recording["recording_id"], "options": { "size": "256x144" } });
    assert_has!(
        std::fs::read_to_string(id(&agent.json("render_recording", render)["srt_path"])).unwrap(),
        "Start"
    );
    agent.ok("delete_recording", recording);

    // Tabs in parallel.
    let opening = ["/results", "/sent", "/contact"].map(|path| {
        agent.send("new_tab", json!({ "session_id": run.session, "url": site.url(path) }))
    });
    let tabs = opening.map(|pending| pending.wait().json());
    assert_eq!(tabs.each_ref().map(|tab| id(&tab["title"])), ["Results", "Sent", "Contact"]);
    run.in_session("close_tab", json!({ "target_id": tabs[1]["target_id"] }));
    assert_lacks!(run.urls(), "/sent");

    // Tokens for personal data, and a sealed secret.
    let guarded = json!({ "profile": "sensitive", "anonymize": true, "anonymization_mode": "tokenize", "stealth": true, "allowed_domains": ["127.0.0.1"] });
    let run = Run::open(&agent, guarded);
    run.go(&site.url("/login"));
    assert_eq!(run.eval("[window.__USER_ID__, navigator.webdriver]"), json!([7, false]));
    let token = id(&run.eval("document.querySelector('.user-email').textContent"));
    assert!(token.starts_with("[EMAIL:") && run.content().contains(&token));
    run.on_tab("fill", json!({ "selector": "input[name='reply-to']", "value": token }));
    assert_eq!(site.saw(), ["john@company.com"]);
    let extract = json!({ "expression": "document.querySelector('.token-value').textContent.trim()", "name": "npm_token" });
    let stored = run.on_tab("extract_secret", extract).json();
    assert_eq!(json!([stored["name"], stored["stored"]]), json!(["npm_token", true]));
    let used =
        agent.json("use_secret", json!({ "name": "npm_token", "command": "wc", "args": ["-c"] }));
    assert_eq!(id(&used["stdout"]).trim(), "16");
    assert_has!(agent.ok("list_secrets", json!({})), "npm_token");
    agent.ok("delete_secret", json!({ "name": "npm_token" }));
}

#[test]
fn its_examples_of_saved_state() {
    let site = shop().with_page("/login", LOGIN).with_page("/dashboard", "<p class=dashboard>In");
    let (agent, origin) = (Rig::new().standalone(), json!({ "origin": site.url("") }));
    let profile = json!({ "profile": "agent-work" });

    // Sign in once, and save that, the tabs and a checkpoint.
    let run = Run::open(&agent, profile.clone());
    run.go(&site.url("/login"));
    run.on_tab("fill", json!({ "selector": "[data-testid='totp']", "value": "123456" }));
    run.on_tab("click", json!({ "selector": ".login-btn" }));
    run.on_tab("wait_for", json!({ "selector": ".dashboard", "ms": 10000 }));
    run.on_tab("save_snapshot", origin.clone());
    run.go("/");
    run.on_tab("scroll", json!({ "x": 0, "y": 1000 }));
    run.in_session("new_tab", json!({ "url": site.url("/results") }));
    run.in_session("save_tab_state", json!({}));
    let checkpoint =
        run.in_session("save_session_checkpoint", json!({ "name": "before-deploy-review" })).json();
    let checkpoint = json!({ "checkpoint_id": checkpoint["checkpoint_id"] });
    run.in_session("close_session", json!({}));
    assert_has!(
        agent.ok("list_session_checkpoints", profile.clone()),
        "before-deploy-review",
        "Autosave · close"
    );

    // Later, on that profile and on another.
    let run = Run::open(&agent, profile.clone());
    run.go(&site.url("/login"));
    run.on_tab("restore_snapshot", origin.clone());
    assert_has!(run.content(), "sid=ann seat 7");
    run.in_session("restore_tab_state", json!({}));
    let tabs = run.in_session("list_tabs", json!({})).json();
    assert_eq!(
        json!([tabs[1]["url"], tabs[2]["url"]]),
        json!([site.url("/"), site.url("/results")])
    );
    assert_eq!(
        agent.json(
            "evaluate",
            json!({ "target_id": tabs[1]["target_id"], "expression": "scrollY" })
        ),
        1000
    );
    run.in_session("restore_session_checkpoint", checkpoint.clone());
    assert_has!(run.urls(), "/results");
    assert_lacks!(run.urls(), "/login");
    agent.ok("delete_session_checkpoint", checkpoint);

    let chrome = PersonsChrome::start(&agent.rig, "about:blank", None);
    let attached =
        agent.json("attach_session", json!({ "profile": "personal", "debug_port": chrome.port }));
    let run = Run {
        agent: &agent,
        session: attached["session_id"].clone(),
        tab: attached["target_id"].clone(),
    };
    run.go(&site.url("/login"));
    assert_has!(run.content(), "seat undefined");
    run.on_tab("restore_snapshot", json!({ "origin": site.url(""), "from_profile": "agent-work" }));
    assert_has!(run.content(), "sid=ann seat 7");
    let saved =
        agent.json("list_snapshots", json!({ "profile": "agent-work", "all": true }))[0].take();
    agent.ok("delete_snapshot", json!({ "profile": "agent-work", "origin": saved["origin"], "saved_at": saved["saved_at"] }));
    assert_eq!(agent.json("list_snapshots", profile), json!([]));

    // The key-value store.
    let kv = |tool: &str, mut args: Value| {
        args["namespace"] = "pipeline".into();
        agent.json(tool, args)
    };
    for (key, value) in [("sync_a", "123"), ("sync_a", r#"{"count":1500}"#), ("other", "x")] {
        kv("kv_set", json!({ "key": key, "value": value }));
    }
    assert_eq!(kv("kv_get", json!({ "key": "sync_a" })), r#"{"count":1500}"#);
    assert_eq!(kv("kv_list", json!({ "prefix": "sync_", "keys_only": true })), json!(["sync_a"]));
    kv("kv_delete", json!({ "key": "sync_a" }));
    assert_eq!(kv("kv_list", json!({})), json!([{ "key": "other", "value": "x" }]));
    kv("kv_clear", json!({}));
    assert_eq!(kv("kv_get", json!({ "key": "other" })), Value::Null);
}
