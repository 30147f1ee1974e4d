//! What a person shows becomes the steps that an agent would have taken.

use super::*;

const FORM: &str = r#"<form method=post action=/add onsubmit="return confirm('Add it?')">
  <label>Title <input name=title></label> <label>Notes <textarea name=notes></textarea></label>
  <label>Binding <select name=binding><option>Paperback<option>Hardback</select></label>
  <label><input type=checkbox name=gift> Gift</label> <button><span>Add order</span></button></form>"#;

fn shop() -> Site {
    let site = Site::new().with_page("/", "<a href=/new>New order</a>").with_page("/new", FORM);
    site.route("/add", |request| {
        let title =
            url::form_urlencoded::parse(request.body.as_bytes()).next().unwrap().1.into_owned();
        Response::page(&format!("<p role=status>The order for {title} was added</p>"))
    });
    site
}

fn flow_steps(rig: &Rig, name: &str) -> Value {
    let file = std::fs::read(rig.home().join(format!("flows/{name}.json"))).unwrap();
    serde_json::from_slice::<Value>(&file).unwrap()["steps"].take()
}

#[test]
fn a_job_that_is_shown_in_the_view_is_saved_there_and_replays_with_other_values() {
    let (rig, site) = (Rig::new(), shop());
    let agent = agent_at(&rig, &site);
    let [new] = middles(&agent, ["a"]);
    agent.ok("start_flow", json!({}));
    agent.click("a");
    let [title, list, gift, add] =
        middles(&agent, ["input", "select", "label:has([name=gift])", "button span"]);
    agent.snapshot();
    agent.fill("[name=title]", "Tides");
    agent.fill("textarea", "One\nTwo");
    agent.ok("select", json!({ "selector": "select", "value": "Hardback" }));
    agent.ok("check", json!({ "selector": "[name=gift]", "checked": true }));
    agent.click("button");
    agent.ok("dialog", json!({ "accept": true }));
    let params = json!({ "title": "Tides", "binding": "Hardback" });
    agent.ok("save_flow", json!({ "name": "by-agent", "params": params }));
    agent.go(&site.url("/"));

    let person = Person::watching(&rig);
    person.press("Teach a job");
    person.sees("You are teaching");
    person.click(new);
    person.sees("Clicked link \"New order\"");
    person.click(title);
    person.types("Tidx");
    person.key("Backspace");
    person.types("es\tOne\nTwo");
    person.click(list);
    person.press("Hardback");
    person.click(gift);
    person.click(add);
    person.press("OK");
    eventually("the order is sent", || site.requests("/add").len() == 2);
    person.press("Finish teaching");
    person.sees("Save the job");
    person.0.fill("#flow-name", "by-person");
    person.0.fill("#value-list label:nth-child(2) input", "");
    person.press("Save flow");
    person.sees("tabwright flow run by-person --param");
    person.press("Close");
    person.press("Give back control");
    person.sees("The agent has control");

    assert_eq!(flow_steps(&rig, "by-person"), flow_steps(&rig, "by-agent"));
    agent.ok(
        "run_flow",
        json!({ "name": "by-person", "params": { "title": "Knots", "binding": "Paperback" } }),
    );
    assert_eq!(
        site.requests("/add")[2].body,
        "title=Knots&notes=One%0D%0ATwo&binding=Paperback&gift=on"
    );
}

#[test]
fn a_lesson_follows_frames_rows_and_popups_and_keeps_no_password() {
    let page = "<table><tr><td>Ada<td><button onclick=\"saw('Ada')\">Invite</button><tr><td>Bob<td><button onclick=\"saw('Bob')\">Invite</button></table>
        <a href=/popup target=_blank>Sign in</a><br><iframe src=$OTHER/frame style='border: 0'></iframe>";
    // The frame has a process of its own, so its `blur` could come before or after the page's click.
    let frame = "<div contenteditable aria-label=Note style='height: 130px' oninput='innerText[1] && saw(innerText)'></div>";
    let popup = "<body bgcolor=blue><form method=post action=/in><input type=password name=p aria-label=Password
        style='position: fixed; inset: 0; width: 300px; height: 100px' oninput=\"fetch('/strength', { method: 'POST', body: value })\"></form>";
    let site = Site::new()
        .with_page("/", page)
        .with_page("/frame", frame)
        .with_page("/popup", popup)
        .with_page("/strength", "Strong")
        .with_page("/in", "Signed in");
    let rig = Rig::new();
    let agent = agent_at(&rig, &site);
    let [bob, note, sign_in] = middles(&agent, ["tr + tr button", "iframe", "a"]);
    let person = Person::watching(&rig);
    agent.ok("start_recording", json!({}));
    let job = ask(&agent, json!({ "reason": "Show me", "teach": true }));
    person.sees("You are teaching");
    person.click(note);
    person.types("Hi");
    await_seen(&site, &["Hi"]);
    person.click(bob);
    await_seen(&site, &["Bob"]);
    person.click(sign_in);
    eventually("the view follows the popup", || person.pixels_of(2) > 100_000);
    person.click((100.0, 50.0));
    person.types("k9Qw7zX2mB4v\n");
    eventually("the password is sent", || !site.requests("/in").is_empty());
    person.press("Done");
    let reply = agent.json("hand_off", job);
    assert_eq!(
        (&reply["steps"], &reply["new_tabs"][0]["url"]),
        (&json!(5), &json!(site.url("/in")))
    );
    agent.ok("stop_recording", json!({}));
    let log = agent.ok(
        "get_network_log",
        json!({ "target_id": "t2", "include_request_body": true, "max_chars": 0 }),
    );
    assert_has!(log, "[SECRET:typed-by-person]");
    let saved = agent
        .json("save_flow", json!({ "name": "invite", "params": { "who": "Bob", "note": "Hi" } }));
    assert_lacks!(
        format!("{log}{saved}{}{}", person.timeline(), stored_bytes(rig.home())),
        "k9Qw7zX2"
    );

    seal(
        &rig,
        &[saved["secrets"][0].as_str().unwrap(), "--origin", &site.url("")],
        "another-password",
    )
    .ok();
    agent.ok("run_flow", json!({ "name": "invite", "params": { "who": "Ada", "note": "Hello" } }));
    assert_eq!(site.saw(), ["Hello", "Ada"]);
    assert_eq!(site.requests("/in")[1].body, "p=another-password");
}
