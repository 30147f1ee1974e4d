//! Calls every tool on a page full of a secret and personal data, and looks for them in all that comes out.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use base64::prelude::*;
use serde_json::{Value, json};
use tabwright_tests::{Response, Rig, Site, repository};

use super::{SECRET, SECRET_CORE, set_secret};

const PERSONAL: &str = "planted.person@example.com, 4111 1111 1111 1111, +44 20 7946 0958";

const PAGE: &str = r#"<h1></h1><a id="link">link</a><button id="button"></button><input id="field"><input id="other">
<input id="box" type="checkbox"><input id="file" type="file"><select id="list"><option>none</option></select>
<button id="ask" onclick="confirm(ALL)">ask</button><a id="save" href="/saw.js">save</a>
<p id="from" draggable="true">from</p><p id="to" ondragover="return false" ondrop="this.append(ALL)">to</p>
<div style="height: 1000px"></div>
<script>
const ALL = PLANTED, QUERY = `?${new URLSearchParams({ q: ALL })}`;
document.title = document.querySelector("h1").textContent = button.textContent = field.value = field.ariaLabel = ALL;
localStorage.kept = sessionStorage.kept = ALL;
document.cookie = `kept=${encodeURIComponent(ALL)}`;
link.href = `/${QUERY}`;
save.download = "planted.person@example.com.txt";
list.add(new Option(ALL, "planted"));
history.replaceState(null, "", QUERY);
button.onclick = () => { button.after(ALL); console.error(ALL); };
console.log(ALL, { nested: ALL, long: ALL.repeat(3) });
setTimeout(() => { throw new Error(ALL); });
fetch(`/api${QUERY}`, { method: "POST", headers: { "x-note": encodeURIComponent(ALL) }, body: JSON.stringify({ ALL }) });
</script>"#;

/// A call for each tool, in an order in which they work. `$name` is the latest value that a reply gave for that key.
/// `!` marks a call that is meant to fail, as errors must be clean too.
const CASES: &str = r##"
open_session {"anonymize": true}
navigate {"url": "$origin/?first"}
navigate {"url": "$origin/"}
list_sessions {}
list_profiles {}
snapshot {"urls": true}
find {"by": "role", "value": "button"}
get {"what": "html"}
get {"what": "value", "selector": "#field"}
get {"what": "attr", "selector": "#link", "name": "href"}
get_content {}
get_content {"format": "markdown", "path": "page.md"}
extract_table {"selector": "body"}
extract_table {"selector": "body", "path": "rows.csv"}
evaluate {"expression": "({ [ALL]: [ALL, location.href, document.cookie] })"}
!evaluate {"expression": "throw new Error(ALL)"}
!wait_for {"fn": "throw ALL", "timeout_ms": 50}
screenshot {"path": "shot.png", "selector": "#ask"}
click {"selector": "#button"}
!click {"selector": "button"}
hover {"selector": "#button"}
fill {"selector": "#other", "secret": "planted"}
type_text {"selector": "#field", "text": " "}
press_key {"key": "Mod+a"}
press_key {"key": "Mod+c"}
clipboard {}
press_key {"key": "Tab"}
select {"selector": "#list", "value": "planted"}
!select {"selector": "#list", "value": "absent", "timeout_ms": 50}
check {"selector": "#box", "checked": true}
upload {"selector": "#file", "files": ["shot.png"]}
drag {"selector": "#from", "to": "#to"}
scroll {"y": 10}
click {"selector": "#ask"}
!snapshot {}
dialog {"accept": true}
batch {"calls": [{"name": "get_content"}, {"name": "get", "args": {"what": "url"}}]}
start_recording {}
add_marker {"label": "$all"}
hover {"selector": "#ask"}
stop_recording {}
list_recordings {}
get_recording {"recording_id": "$recording_id"}
!render_recording {"recording_id": "rec_absent"}
!delete_recording {"recording_id": "rec_absent"}
start_flow {}
hover {"selector": "#ask"}
get {"what": "text", "selector": "h1"}
save_flow {"name": "look", "skip": [1, 2], "path": "look.json"}
list_flows {}
run_flow {"name": "look"}
delete_flow {"name": "look"}
hand_off {"reason": "Look", "until_url": "/?q="}
go_back {}
go_forward {}
reload {}
extract_secret {"expression": "'another value'", "name": "second"}
use_secret {"name": "planted", "command": ["cat"]}
list_secrets {}
delete_secret {"name": "second"}
get_network_log {"include_request_body": true, "url_pattern": "/api"}
get_network_body {"request_id": "$request_id"}
get_network_log {"search": "ALL"}
get_console_log {"depth": 3}
audit_page {"path": "audit.json"}
export_har {}
save_pdf {}
click {"selector": "#save"}
list_downloads {}
cookies {"action": "get"}
viewport {"width": 800, "height": 600}
mock_network {"action": "list"}
!notify {"title": "done"}
kv_set {"namespace": "n", "key": "k", "value": "$all"}
kv_get {"namespace": "n", "key": "k"}
kv_list {"namespace": "n"}
kv_delete {"namespace": "n", "key": "k"}
kv_clear {"namespace": "n"}
save_snapshot {"origin": "$origin"}
list_snapshots {}
restore_snapshot {"origin": "$origin"}
delete_snapshot {"profile": "default", "origin": "$origin"}
register_adapter {"origin": "$origin", "name": "read", "description": "d", "js_code": "return document.body.innerText"}
call_site_api {"origin": "$origin", "name": "read"}
get_site_knowledge {"origin": "$origin"}
!generate_adapter {"origin": "$origin", "goal": "read"}
delete_adapter {"origin": "$origin", "name": "read"}
forget_site {"origin": "$origin"}
save_tab_state {}
save_session_checkpoint {}
list_session_checkpoints {}
restore_session_checkpoint {"checkpoint_id": "$checkpoint_id"}
delete_session_checkpoint {"checkpoint_id": "$checkpoint_id"}
restore_tab_state {}
workspace {"action": "create", "name": "w", "url": "$origin/"}
!group {"action": "list"}
new_tab {"url": "$origin/"}
list_tabs {}
switch_tab {"target_id": "$target_id"}
close_tab {}
!attach_session {"debug_url": "$origin"}
close_session {}
"##;

fn assert_clean(place: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let encoded = BASE64_STANDARD.encode(SECRET);
    for planted in [
        SECRET_CORE,
        &encoded[4..20],
        "planted.person",
        "1111 1111",
        "1111+1111",
        "1111%201111",
        "7946 0958",
        "7946+0958",
        "7946%200958",
    ] {
        if let Some(at) = text.find(planted) {
            panic!(
                "{place} holds {planted}: {}",
                &text[text.floor_char_boundary(at.saturating_sub(200))..at + planted.len()]
            );
        }
    }
}

/// Chrome's own profile and the user's downloads are not tabwright's output.
fn assert_files_clean(folder: &Path) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("profiles") && !path.ends_with("downloads") {
            assert_files_clean(&path);
        } else if let Some(bytes) = path.is_file().then(|| std::fs::read(&path).ok()).flatten() {
            assert_clean(&path.display().to_string(), &bytes);
        }
    }
}

fn remember(value: &Value, known: &mut HashMap<String, Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| remember(item, known)),
        Value::Object(fields) => known.extend(fields.clone()),
        _ => {}
    }
}

#[test]
fn no_tool_shows_a_secret_or_personal_data() {
    let all = json!(format!("{SECRET} {PERSONAL}"));
    let site = Site::new().with_page("/", &PAGE.replace("PLANTED", &all.to_string()));
    let site =
        site.with("/api", Response::new("application/json", json!({ "all": all }).to_string()));
    let rig = Rig::new()
        .with_config(&format!(
            "vault.allowed_commands = ['cat']\ninspect.axe = {}",
            json!(repository().join("node_modules/axe-core/axe.min.js"))
        ))
        .with_env("ANTHROPIC_API_KEY", "");
    set_secret(&rig, "planted", SECRET, &[&site.url("")]);
    let agent = rig.mcp();

    let cases: Vec<(&str, &str)> = CASES.lines().filter_map(|line| line.split_once(' ')).collect();
    let tools: BTreeSet<String> =
        agent.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect();
    let covered: BTreeSet<String> =
        cases.iter().map(|(tool, _)| tool.trim_start_matches('!').into()).collect();
    assert_eq!(
        tools.symmetric_difference(&covered).collect::<Vec<_>>(),
        [""; 0],
        "each tool needs a line in CASES"
    );

    let variable = regex::Regex::new(r"\$([a-z_]+)").unwrap();
    let (mut known, mut heard) = (HashMap::new(), String::new());
    for (case, args) in cases {
        known.insert("all".to_owned(), json!(PERSONAL));
        known.insert("origin".to_owned(), json!(site.url("")));
        let args = variable.replace_all(args, |name: &regex::Captures| {
            known[&name[1]].to_string().replace('"', "")
        });
        let answer = agent.call(case.trim_start_matches('!'), serde_json::from_str(&args).unwrap());
        assert_clean(case, answer.whole().as_bytes());
        assert_eq!(answer.is_error, case.starts_with('!'), "{case} {args}: {}", answer.whole());
        remember(&serde_json::from_str(answer.text()).unwrap_or_default(), &mut known);
        heard += &answer.whole();
    }
    for stand_in in ["[SECRET:planted]", "[EMAIL:", "[CREDIT_CARD:", "[PHONE:"] {
        assert!(heard.matches(stand_in).count() > 20, "the replies should be full of {stand_in}");
    }
    let pdf = std::process::Command::new("pdftotext")
        .arg(rig.work().join("page.pdf"))
        .arg("-")
        .output()
        .unwrap();
    assert!(pdf.status.success());
    assert_clean("the PDF's text", &pdf.stdout);
    assert_files_clean(&rig.work());
    assert_files_clean(rig.home());
}
