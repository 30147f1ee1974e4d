//! Replaying: tabs, frames, dialogs and files; outcomes that differ; the session's rules.

use super::*;

#[test]
fn tabs_frames_dialogs_uploads_and_downloads_are_repeated() {
    let site = Site::new()
        .with_page(
            "/",
            "<button onclick=\"window.open('/popup')\">Pick</button><iframe title=Pay src=$OTHER/frame></iframe>
            <input type=file aria-label=Scan onchange='saw(files[0].name)'><a href=/report>Report</a>
            <button onclick=\"saw(prompt('Why order ' + Date.now() + '?'))\">Ask</button><button onclick=saw('outer')>Pay</button>",
        )
        .with_page("/frame", "<button onclick=saw('inner')>Pay</button>")
        .with_page("/popup", "<button onclick=\"opener.saw('picked'), window.close()\">Done</button>")
        .with("/report", Response::text("a,b").header("content-disposition", "attachment; filename=report-7.csv"));
    let agent = Rig::new().standalone();
    ["one.txt", "two.txt"]
        .iter()
        .for_each(|name| std::fs::write(agent.rig.work().join(name), "x").unwrap());
    agent.go(&site.url("/"));
    agent.click("text=Pick");
    agent.ok("switch_tab", json!({ "target_id": agent.own_tabs()[1]["target_id"] }));
    agent.click("text=Done");
    eventually("the popup closes", || agent.own_tabs().len() == 1);
    agent.ok("switch_tab", json!({ "target_id": agent.own_tabs()[0]["target_id"] }));
    agent.click(&agent.find("button \"Pay\""));
    agent.ok("upload", json!({ "selector": "input", "files": ["one.txt"] }));
    agent.click("text=Ask");
    agent.ok("dialog", json!({ "text": "late" }));
    agent.click("text=Report");
    agent.ok("new_tab", json!({ "url": site.url("/frame") }));
    agent.click("text=Pay");
    agent.ok("close_tab", json!({}));
    agent.ok("save_flow", json!({ "name": "all", "params": { "file": "one.txt", "why": "late" } }));
    site.saw();

    let ran = agent
        .json("run_flow", json!({ "name": "all", "params": { "file": "two.txt", "why": "lost" } }));
    assert_eq!(site.saw(), ["picked", "inner", "two.txt", "lost", "inner"]);
    assert_eq!(
        std::fs::read_to_string(ran["outputs"][0]["value"].as_str().unwrap()).unwrap(),
        "a,b"
    );
    assert_eq!((agent.own_tabs().len(), &ran["healed"]), (1, &json!([])));
}

#[test]
fn a_step_whose_outcome_differs_stops_the_run() {
    let (site, agent) = (shop(), Rig::new().standalone());
    save_order(&agent, &site);
    hurry(&agent, "order", &[4]);
    let refusal = |title| agent.refused("run_flow", order(title), "flow_step_failed");
    assert_has!(
        refusal("Taken"),
        "step 4",
        "That title already exists",
        "The step was done",
        "from_step=5"
    );
    assert_has!(refusal(""), "step 4", "rejected the field");
    change(&site, "/add", "<p>Thank you".into());
    assert_has!(refusal("Quiet"), "has not said");
    change(
        &site,
        "/",
        ORDER_FORM.replace("<button", "<button onclick=\"confirm('Also pay now?')\""),
    );
    assert_has!(refusal("Asked"), "Also pay now?");
}

#[test]
fn a_step_waits_for_its_own_element_while_a_look_alike_is_there() {
    let page = |script: &str| {
        format!("<button onclick=saw('other')>Save changes</button><p id=slot></p><script>
            const draw = () => slot.innerHTML = `<button id=save onclick=saw('own')>Save</button>`; {script}</script>")
    };
    let (site, agent) = open(&page("draw()"));
    agent.click("#save");
    agent.ok("save_flow", json!({ "name": "f" }));
    site.route("/slow", |_| Response::text("").after(std::time::Duration::from_millis(1500)));
    change(&site, "/", page("setTimeout(() => fetch('/slow').then(draw), 100)"));
    assert_eq!(agent.json("run_flow", json!({ "name": "f" }))["healed"], json!([]));
    assert_eq!(site.saw(), ["own", "own"]);
}

#[test]
fn an_optional_step_is_done_only_if_its_element_is_there() {
    let banner = "<div style='position: fixed; inset: 0; background: white'><button onclick=\"saw('accepted'), parentNode.remove()\">Accept cookies</button></div>";
    let rest = "<button onclick=saw('read')>Read</button>";
    let (site, agent) = open(&format!("{banner}{rest}"));
    agent.click("text=Accept cookies");
    agent.click("text=Read");
    agent.ok("save_flow", json!({ "name": "f", "optional": [2] }));
    agent.ok("run_flow", json!({ "name": "f" }));
    change(&site, "/", rest.into());
    assert_eq!(agent.json("run_flow", json!({ "name": "f" }))["skipped"], json!([2]));
    assert_eq!(site.saw(), ["accepted", "read", "accepted", "read", "read"]);
}

#[test]
fn keys_go_only_to_the_field_that_they_were_for() {
    let page = |first: &str| format!("<input aria-label={first} autofocus oninput=saw(ariaLabel)>");
    let (site, agent) = open(&page("Search"));
    eventually("the field has the keyboard", || {
        agent.eval("document.activeElement.localName") == "input"
    });
    agent.ok("type_text", json!({ "text": "x" }));
    agent.ok("save_flow", json!({ "name": "f" }));
    agent.ok("run_flow", json!({ "name": "f" }));
    change(&site, "/", page("Message"));
    hurry(&agent, "f", &[2]);
    assert_has!(
        agent.refused("run_flow", json!({ "name": "f" }), "flow_step_failed"),
        "has the keyboard"
    );
    assert_eq!(site.saw(), ["Search", "Search"]);
}

#[test]
fn each_step_obeys_the_sessions_rules_and_is_audited() {
    let (site, agent) = (shop(), Rig::new().mcp());
    save_order(&agent, &site);
    agent.ok("open_session", json!({ "profile": "careful", "blocked_tools": ["click"] }));
    assert_has!(agent.refused("run_flow", order("Blocked"), "flow_step_failed"), "step 4", "click");
    agent.ok("open_session", json!({ "profile": "fenced", "allowed_domains": ["localhost"] }));
    assert_has!(
        agent.refused("run_flow", order("Fenced"), "flow_step_failed"),
        "step 1",
        "allowed_domains"
    );
    assert_eq!(posted(&site, "/add").len(), 1);
    let audit = std::fs::read_to_string(agent.rig.home().join("audit.log")).unwrap();
    assert_eq!(audit.matches("\"tool\":\"select\"").count(), 2);
    assert_lacks!(audit, "Blocked");
}

#[test]
fn a_run_can_outlast_its_call_and_be_recorded() {
    let (site, agent) = (shop(), Rig::new().mcp());
    save_order(&agent, &site);
    let mut args = order("Filmed");
    (args["record"], args["wait_ms"]) = (true.into(), 0.into());
    let pending = agent.json("run_flow", args);
    assert_eq!(pending["status"], "pending");
    let ran = agent.json("run_flow", json!({ "job": pending["job"] }));
    let listed = agent.json("list_recordings", json!({ "flow": "order" }));
    assert_eq!(listed[0]["recording_id"], ran["recording_id"]);
    assert_has!(agent.ok("get_recording", json!({ "recording_id": ran["recording_id"] })), "click");
}
