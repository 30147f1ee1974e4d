//! Bodies, streams, timings and throttling.

use serde_json::{Value, json};
use tabwright_tests::*;

fn latest(agent: &Mcp, path: &str) -> Value {
    agent.json("get_network_log", json!({ "url_glob": path, "include_request_body": true }))[0]
        .take()
}

#[test]
fn bodies_of_every_kind_are_shown_and_searched_but_not_their_credentials() {
    let events = Response::new(
        "text/event-stream",
        "event: price\ndata: {\"token\":\"hush\",\"item\":\"kettle\"}\n\n",
    );
    let site = Site::new()
        .with_page("/", "Shop")
        .with("/events", events)
        .with("/reply", Response::text("a teapot here"));
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    agent.eval(
        "const form = new FormData();
        form.append('password', 'hush');
        form.append('note', new File(['saucer'], 'note.txt'));
        await fetch('/form', { method: 'POST', body: form });
        await fetch('/blob', { method: 'POST', body: new Blob(['{\"cup\":1}']) });
        await (await fetch('/reply')).text();
        await new Promise((done) => new EventSource('/events').addEventListener('price', ({ target }) => done(target.close())))",
    );
    assert_has!(latest(&agent, "/form")["request_body"], "note.txt", "saucer", "REDACTED");
    assert_eq!(latest(&agent, "/blob")["request_body"], r#"{"cup":1}"#);
    let message = agent
        .json("get_network_body", json!({ "request_id": latest(&agent, "/events")["request_id"] }))
        [0]
    .take();
    assert_eq!(
        (&message["event"], &message["received"]),
        (&json!("price"), &json!(r#"{"token":"REDACTED","item":"kettle"}"#))
    );

    let search = |text| agent.json("get_network_log", json!({ "search": text }));
    for (text, path, place) in [
        ("TEAPOT", "/reply", "reply: a teapot here"),
        ("saucer", "/form", "request: "),
        ("kettle", "/events", "message: "),
    ] {
        let found = search(text);
        assert_eq!(
            (found.as_array().unwrap().len(), &found[0]["url"]),
            (1, &json!(site.url(path)))
        );
        assert_has!(found[0]["match"], place);
    }
    assert_eq!(search("hush"), json!([]));
    let har =
        std::fs::read_to_string(agent.json("export_har", json!({}))["path"].as_str().unwrap())
            .unwrap();
    assert_has!(har, "saucer", "cup");
    assert_lacks!(har, "hush");
}

#[test]
fn a_requests_phases_add_up_in_the_log_and_in_the_har() {
    let site = Site::new()
        .with_page("/", "<img src=/old><button onclick=\"fetch('/slow').then((reply) => reply.text())\">Load</button>")
        .with("/old", Response::redirect("/missing"))
        .with("/slow", Response::text("late").after(std::time::Duration::from_millis(200)));
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    agent.click("button");
    let sum = |phases: &Value| {
        phases.as_object().unwrap().values().map(|ms| ms.as_u64().unwrap()).sum::<u64>()
    };
    let slow = latest(&agent, "/slow");
    assert!(slow["timing"]["phases"]["wait"].as_u64() >= Some(199), "{slow}");
    assert_eq!(
        (&slow["step"], &latest(&agent, "/old")["step"]),
        (&json!("click button \"Load\""), &json!("navigate"))
    );
    assert_eq!(latest(&agent, "/old")["initiator"], "/:1");

    let har =
        std::fs::read_to_string(agent.json("export_har", json!({}))["path"].as_str().unwrap())
            .unwrap();
    for entry in serde_json::from_str::<Value>(&har).unwrap()["log"]["entries"].as_array().unwrap()
    {
        assert_eq!(entry["time"], sum(&entry["timings"]));
    }
    for timing in [slow, latest(&agent, "/old"), latest(&agent, "/missing")]
        .map(|mut entry| entry["timing"].take())
    {
        assert_eq!(timing["duration_ms"], sum(&timing["phases"]));
        assert!(timing["wait_ms"].as_u64() <= timing["duration_ms"].as_u64());
    }
}

#[test]
fn throttling_holds_across_pages_and_offline_until_it_is_cleared() {
    let (site, agent) = open("");
    let set = agent.json("viewport", json!({ "network": "Slow 4G", "cpu_slowdown": 2 }));
    assert_eq!(set, json!({ "network": "slow-4g", "cpu_slowdown": 2.0 }));
    agent.ok("viewport", json!({ "offline": true }));
    agent.ok("viewport", json!({ "offline": false }));
    agent.go(&site.other_url("/"));
    // Only a lower bound, which holds however busy the machine is.
    let took = agent.eval("const start = performance.now(); await fetch('/?' + start); return performance.now() - start");
    assert!(took.as_f64() >= Some(550.0), "{took}");
    assert_has!(
        agent.refused("viewport", json!({ "network": "5g" }), "invalid_arguments"),
        "slow-4g"
    );
    assert_eq!(agent.json("viewport", json!({ "clear": true })), json!({}));
}
