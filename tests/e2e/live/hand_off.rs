//! How a hand-off begins and ends.

use std::process::Command;

use super::*;

fn gate() -> Site {
    let page = "<title>Gate</title><button onclick=\"document.cookie = 'in=1'; this.after('Welcome')\">I am a person</button>";
    Site::new().with_page("/", page)
}

#[test]
fn it_is_pending_until_the_person_is_done_or_declines_or_the_condition_holds() {
    let (rig, site) = (Rig::new(), gate());
    let agent = agent_at(&rig, &site);
    let [button] = middles(&agent, ["button"]);
    agent.refused("hand_off", json!({ "reason": " " }), "invalid_arguments");
    assert_eq!(
        agent.json("hand_off", json!({ "reason": "Pass it", "until_text": "I am a person" }))["status"],
        "done"
    );
    assert_has!(
        agent.refused("hand_off", json!({ "reason": "Pass it", "timeout_ms": 300 }), "timeout"),
        "tabwright watch"
    );
    agent.snapshot();

    let pending = agent.call("hand_off", json!({ "reason": "Pass the <b>check", "wait_ms": 500 }));
    assert_has!(pending.whole(), r#""status":"pending""#, site.url("/"), "tabwright watch");
    assert_has!(
        agent.call("get_content", json!({})).text(),
        "handed to a person",
        r#""retryable":true"#
    );
    let person = Person::watching(&rig);
    person.sees("Pass the <b>check");
    person.press("Decline");
    assert_eq!(
        agent.json("hand_off", json!({ "job": pending.json()["job"] }))["status"],
        "declined"
    );

    let job = ask(&agent, json!({ "reason": "Look at it" }));
    person.press("Done");
    assert_eq!(
        agent.json("hand_off", job),
        json!({ "status": "done", "target_id": "t1", "url": site.url("/"), "title": "Gate" })
    );

    let job = ask(&agent, json!({ "reason": "Prove it", "until_text": "welcome" }));
    person
        .awaits("document.querySelector('#request:not([hidden])')?.innerText.includes('Prove it')");
    person.click(button);
    assert_eq!(agent.json("hand_off", job)["status"], "done");
    let newest = agent.json("list_session_checkpoints", json!({}))[0].clone();
    assert_has!(newest["name"], "hand-off");
    agent.eval("document.cookie = 'in=; max-age=0'");
    agent.ok("restore_session_checkpoint", json!({ "checkpoint_id": newest["checkpoint_id"] }));
    assert_eq!(agent.eval("document.cookie"), "in=1");
}

#[test]
fn a_client_that_can_ask_its_user_does_and_is_sent_no_key() {
    let (rig, site) = (Rig::new(), gate());
    let url = link(&rig);
    for (approves, status) in [(true, "done"), (false, "declined")] {
        let agent = Mcp::start(&rig, &[], Some(approves));
        agent.go(&site.url("/"));
        assert_eq!(agent.json("hand_off", json!({ "reason": "Sign in" }))["status"], status);
        assert_has!(json!(agent.heard()), "Sign in", site.url(""));
        assert_lacks!(json!(agent.heard()), url.split_once("key=").unwrap().1);
        agent.snapshot();
    }
}

#[test]
fn a_cancelled_hand_off_gives_the_session_back() {
    let (rig, site) = (Rig::new(), gate());
    let agent = agent_at(&rig, &site);
    let is_held = || agent.call("get", json!({ "what": "url" })).is_error;
    let asking = agent.send("hand_off", json!({ "reason": "Sign in" }));
    eventually("the session is held", is_held);
    asking.cancel();
    eventually("the session is free", || !is_held());
    let job = ask(&agent, json!({ "reason": "Sign in" }));
    agent.ok("close_session", json!({}));
    agent.refused("hand_off", job, "session_ended");
}

#[test]
fn a_flow_holds_a_hand_off_and_stops_if_it_is_declined() {
    let (rig, site) = (Rig::new(), gate());
    let agent = agent_at(&rig, &site);
    let person = Person::watching(&rig);
    for answer in ["Decline", "Done"] {
        let job = ask(&agent, json!({ "reason": format!("Press {answer}") }));
        person.press(answer);
        agent.ok("hand_off", job);
    }
    agent.click("button");
    let steps = agent.json("save_flow", json!({ "name": "gate" }))["steps"].clone();
    assert_eq!(
        (steps.as_array().unwrap().len(), &steps[1]),
        (3, &json!(r#"2. hand_off reason="Press Done""#))
    );

    let running = agent.send("run_flow", json!({ "name": "gate" }));
    person.press("Decline");
    assert_has!(running.wait().text(), "flow_step_failed", "the person declined");
    site.route("/", |_| Response::page("<a href=# onclick=\"saw('passed')\">I am a person</a>"));
    let running = agent.send("run_flow", json!({ "name": "gate" }));
    person.press("Done");
    assert_eq!(running.wait().json()["status"], "done");
    assert_eq!(site.saw(), ["passed"]);
    person.sees("Step 3 has healed");
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_desktop_the_person_is_notified_and_teaches_in_the_window_that_comes_to_the_front() {
    let page = "<form action=/found><label>Query <input name=q autofocus></label></form>";
    let site = Site::new()
        .with_page("/", page)
        .with_page("/found", "Results")
        .with_page("/other", "Other");
    let (rig, display) = (Rig::new(), Display::start());
    let address = format!("--address=unix:dir={}", rig.work().display());
    let mut bus = Background::start(Command::new("dbus-daemon").args([
        "--session",
        "--nofork",
        "--print-address",
        &address,
    ]));
    let address = bus.first_line();
    let on_desktop = |program: &str| {
        let mut command = Command::new(program);
        command.env("DBUS_SESSION_BUS_ADDRESS", &address).env("DISPLAY", &display.name);
        command
    };
    let mut notifications =
        Background::start(on_desktop("stdbuf").args(["-oL", "dunst", "-print"]));
    let rig = rig.with_config("[browser]\nargs = ['--window-position=0,0', '--window-size=800,600', '--password-store=basic']");
    let rig = rig.with_env("DISPLAY", &display.name).with_env("TABWRIGHT_HEADLESS", "0");
    let agent = rig.with_env("DBUS_SESSION_BUS_ADDRESS", &address).mcp();
    eventually("notifications can be shown", || {
        !agent.call("notify", json!({ "title": "Ready" })).is_error
    });
    agent.go(&site.url("/other"));
    agent.ok("new_tab", json!({ "url": site.url("/") }));
    agent.ok("start_flow", json!({}));
    let [(x, y)] = middles(&agent, ["input"]);
    // A tab in the background does not know how high its window is.
    let toolbars = 600.0 - agent.eval("innerHeight").as_f64().unwrap();

    let job = ask(
        &agent,
        json!({ "reason": "Show me a search", "teach": true, "until_url": "**/found" }),
    );
    assert!(notifications.prints("Show me a search"));
    let [x, y] = [x, toolbars + y].map(|place| place.round().to_string());
    Ran::of(on_desktop("xdotool").args(["mousemove", &x, &y, "click", "1", "type", "knots\n"]), "")
        .ok();
    let reply = agent.json("hand_off", job);
    assert_eq!((&reply["url"], &reply["steps"]), (&json!(site.url("/found?q=knots")), &json!(2)));
    agent.ok("save_flow", json!({ "name": "search", "params": { "query": "knots" } }));
    agent.ok("run_flow", json!({ "name": "search", "params": { "query": "tides" } }));
    assert_eq!(site.requests("/found").last().unwrap().path, "/found?q=tides");
}
