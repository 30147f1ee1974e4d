//! Pausing the agent, and taking over from it.

use super::*;

const CONTROLS: &str = r#"<title>Controls</title><body style="height: 3000px">
  <input id=field onchange="saw(value, event)"> <select onchange="saw(value)"><option>Red<option disabled>Grey<option>Blue</select>
  <button id=ask onclick="saw(prompt('Which?', 'This'), event)">Ask</button>
  <button id=pop onclick="window.open('/popup')">Open</button> <button id=twice ondblclick="saw('twice', event)">Twice</button>
  <script>onscrollend = () => saw(`scrolled ${scrollY > 0}`)</script>"#;
const POPUP: &str = "<title>Popup</title><body bgcolor=blue onmouseup=\"saw('in the popup', event); window.close()\" style='height: 99vh'>";

#[test]
fn a_person_pauses_the_agent_and_uses_mouse_keys_paste_an_input_method_dialogs_and_popups() {
    let (rig, site) = (Rig::new(), Site::new().with_page("/", CONTROLS).with_page("/popup", POPUP));
    let agent = agent_at(&rig, &site);
    let [field, list, ask, pop, twice] =
        middles(&agent, ["#field", "select", "#ask", "#pop", "#twice"]);
    let person = Person::watching(&rig);
    person.click(ask);
    person.press("Pause agent");
    person.sees("The agent is paused");
    assert_has!(
        agent.call("click", json!({ "selector": "#ask" })).text(),
        "has paused",
        r#""retryable":true"#
    );
    person.press("Resume agent");
    person.sees("The agent has control");
    let running = agent.send("wait_for", json!({ "fn": "field.value", "timeout_ms": 60_000 }));
    person.sees("Wait for");
    person.take_over();
    for (tool, args) in [
        ("snapshot", json!({})),
        ("screenshot", json!({})),
        ("get_network_log", json!({})),
        ("close_session", json!({})),
    ] {
        assert_has!(agent.call(tool, args).text(), "a person has control", r#""retryable":true"#);
    }
    assert_has!(rig.cli(&["get", "url", "--session", "s1"]).stderr, "a person has control");

    person.click(field);
    person.types("Ab é!");
    assert_has!(running.wait().text(), "a person has control");
    person.key("Backspace");
    person.0.eval(
        "const box = document.querySelector('#keyboard'), clipboardData = new DataTransfer();
         clipboardData.setData('text/plain', ' pasted ');
         box.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
         for (const [type, data] of [['update', 'ni'], ['update', 'にほん'], ['end', '日本']])
           box.dispatchEvent(new CompositionEvent(`composition${type}`, { data }))",
    );
    person.key("Tab");
    await_seen(&site, &["Ab é pasted 日本"]);
    person.click(list);
    person.press("Blue");
    await_seen(&site, &["Blue"]);
    person.click(ask);
    person.sees("Which?");
    person.0.fill("#dialog-text", "That");
    person.press("OK");
    await_seen(&site, &["That"]);
    let mut double = person.on_picture(twice);
    double["count"] = 2.into();
    person.0.ok("click", double);
    await_seen(&site, &["twice"]);

    person.click(pop);
    eventually("the view follows the popup", || person.pixels_of(2) > 100_000);
    person.click((100.0, 100.0));
    await_seen(&site, &["in the popup"]);
    person.awaits("document.querySelector('#picture').dataset.tab === 't1'");
    person.0.ok("scroll", json!({ "selector": "#picture", "y": 300 }));
    await_seen(&site, &["scrolled true"]);
    person.click((600.0, 300.0));
    person.key("F6");
    person
        .0
        .ok("fill", json!({ "selector": "#address", "value": site.url("/popup"), "submit": true }));
    eventually("the address is opened", || person.pixels_of(2) > 100_000);

    person.press("Give back control");
    person.sees("The agent has control");
    let back = agent.call("get", json!({ "what": "title" }));
    assert_has!(back.whole(), "Popup", "A person has had control");
}

#[test]
fn a_viewer_that_stalls_holds_nothing_up_and_its_pause_ends_with_a_word() {
    let page = "<button onclick=\"saw('clicked')\">Go</button><marquee>Always painting</marquee>";
    let (rig, site) =
        (Rig::new().with_config("[live]\nabsence_seconds = 5"), Site::new().with_page("/", page));
    let agent = agent_at(&rig, &site);
    let person = Person::watching(&rig);
    let stall = || {
        person.0.rig.browsers().iter().map(|process| Stopped::new(process.pid)).collect::<Vec<_>>()
    };
    person.on_picture((0.0, 0.0));
    let stalled = stall();
    (0..20).for_each(|_| drop(agent.click("button")));
    assert_eq!(site.saw().len(), 20);
    drop(stalled);

    person.awaits("document.querySelector('#timeline').innerText.split('Clicked').length > 20");
    person.take_over();
    let stalled = stall();
    let mut reply = String::new();
    eventually("the agent has control again", || {
        let answer = agent.call("get", json!({ "what": "url" }));
        reply = answer.whole();
        !answer.is_error
    });
    assert_has!(reply, "their live view was lost");
    drop(stalled);
    person.sees("The agent has control");
}

#[test]
fn a_grid_browser_is_used_from_a_phone() {
    let page = "<body bgcolor=blue><button style='width: 300px; height: 200px' onclick=\"saw('tapped', event)\">Go</button>";
    let rig =
        Rig::new().with_config(&(Grid::shared().profile("grid") + "grid_wait_seconds = 120\n"));
    let (site, agent) = (Site::new().with_page("/", page), rig.mcp());
    agent.ok("open_session", json!({ "profile": "grid" }));
    agent.go(&site.url("/"));
    let person = Person::on_device(&rig, json!({ "preset": "iphone-14" }));
    person.take_over();
    eventually("the picture shows the page", || person.pixels_of(2) > 100_000);
    person.click((150.0, 100.0));
    await_seen(&site, &["tapped"]);
    assert_eq!(person.0.eval("document.documentElement.scrollWidth <= visualViewport.width"), true);
}
