//! What a saved file holds, and what it must not.

use super::*;

#[test]
fn a_flow_holds_locators_and_outcomes_and_repeats_with_other_values() {
    let (site, agent) = (shop(), Rig::new().standalone());
    let saved = save_order(&agent, &site);
    assert_eq!(
        saved["steps"][3],
        "4. click button \"Add order\" → url \"/add\", alert \"Order ${*} for ${title} was added\""
    );
    let file = read_flow(&agent, "order");
    assert_eq!(file["steps"][1]["value"], "${title}");
    assert_eq!(file["steps"][1]["target"]["field"], "title");
    assert_lacks!(file.to_string(), "@e");

    let title = "<b>${binding}\" & co";
    let ran = agent.json("run_flow", order(title));
    assert_eq!(
        ran,
        json!({ "status": "done", "healed": [], "outputs": [{ "step": 5, "value": title }] })
    );
    assert_eq!(
        posted(&site, "/add")[1],
        "title=%3Cb%3E%24%7Bbinding%7D%22+%26+co&binding=Paperback"
    );
    assert_has!(
        agent.refused("run_flow", json!({ "name": "order" }), "invalid_arguments"),
        "binding is missing"
    );

    let listed = |origin: String| agent.json("list_flows", json!({ "origin": origin }));
    assert_eq!(listed(site.url("/"))[0]["params"]["title"], "Tides");
    assert_eq!(listed(site.other_url("/")), json!([]));
    agent.ok("delete_flow", json!({ "name": "order" }));
    agent.refused("run_flow", order("Gone"), "not_found");
}

#[test]
fn a_flow_begins_at_start_flow_and_can_be_saved_again_without_a_step() {
    let (site, agent) = open(
        "<input aria-label=Note><button onclick=saw(1)>One</button><button onclick=saw(2)>Two</button><canvas></canvas>",
    );
    agent.click("text=One");
    agent.ok("start_flow", json!({}));
    agent.fill("input", "Hello");
    agent.ok("wait_for", json!({ "ms": 1 }));
    agent.eval("1");
    agent.click("text=One");
    agent.refused("click", json!({ "selector": "button" }), "ambiguous_selector");
    let canvas = agent.json("get", json!({ "what": "box", "selector": "canvas" }))["value"].clone();
    agent.ok("click", json!({ "x": canvas["x"].as_f64().unwrap() + 9.0, "y": canvas["y"].as_f64().unwrap() + 9.0 }));
    agent.click("text=Two");
    assert_has!(
        agent.refused("save_flow", json!({ "name": "f" }), "unsupported"),
        "step 5 cannot be saved",
        "6. click"
    );
    let absent = json!({ "name": "f", "skip": [5], "params": { "note": "Hell" } });
    assert_has!(
        agent.refused("save_flow", absent, "invalid_arguments"),
        "the value of note",
        "is in no step"
    );
    let saved = agent.call("save_flow", json!({ "name": "f", "skip": [5] }));
    assert_has!(saved.whole(), "1. navigate", "Calls of evaluate are not steps");
    agent.ok("save_flow", json!({ "name": "f", "skip": [3, 4, 5] }));
    site.saw();
    agent.ok("run_flow", json!({ "name": "f" }));
    assert_eq!(site.saw(), ["2"]);
}

#[test]
fn a_password_becomes_a_secret_and_a_sign_in_is_passed_over_when_it_is_not_needed() {
    let site = Site::new().with_page(
        "/login",
        "<form method=post action=/enter><label>User <input name=user></label><label>Password <input name=word type=password></label><button>Sign in</button></form>",
    );
    site.route("/enter", |_| Response::redirect("/desk").header("set-cookie", "in=1"));
    site.route("/desk", |request| match request.headers.contains_key("cookie") {
        true => Response::page("<button onclick=saw('work')>Work</button>"),
        false => Response::redirect("/login"),
    });
    let agent = Rig::new().mcp();
    agent.go(&site.url("/desk?token=letmein-9041"));
    agent.fill("[name=user]", "ann");
    agent.fill("[name=word]", "plain-horse-battery");
    agent.click("text=Sign in");
    agent.click("text=Work");
    assert_eq!(
        agent.json("save_flow", json!({ "name": "work" }))["secrets"],
        json!(["work-password"])
    );
    assert_lacks!(read_flow(&agent, "work").to_string(), "horse", "letmein");
    agent.go(&site.url("/desk"));
    agent.click("text=Work");
    agent.ok("save_flow", json!({ "name": "short" }));

    let run = json!({ "name": "work", "params": { "token": "t" } });
    assert_eq!(agent.json("run_flow", run.clone())["skipped"], json!([2, 3, 4]));
    agent.ok("cookies", json!({ "action": "clear" }));
    hurry(&agent, "short", &[1]);
    assert_has!(
        agent.refused("run_flow", json!({ "name": "short" }), "flow_step_failed"),
        "at a sign-in page"
    );
    assert_has!(
        agent.refused("run_flow", run.clone(), "flow_step_failed"),
        "step 3",
        "work-password"
    );
    let mut seal = agent.rig.command();
    Ran::of(
        seal.args(["secret", "set", "work-password", "--origin", &site.url("")]),
        "sealed-staple-77",
    )
    .ok();
    agent.ok("run_flow", run);
    assert_eq!(posted(&site, "/enter")[1..], ["user=ann&word=sealed-staple-77"]);
    assert_eq!(site.saw(), ["work"; 4]);
}

#[test]
fn personal_data_is_saved_only_as_a_parameter_and_found_again_through_its_token() {
    let rows = ["ann", "bob"]
        .map(|who| format!("<li>{who}@example.com <button onclick=saw('{who}')>Invite</button>"));
    let site = Site::new().with_page("/", &rows.concat());
    let agent = Rig::new().mcp();
    agent.ok("open_session", json!({ "anonymize": true }));
    agent.go(&site.url("/"));
    agent.click("li:first-child button");
    assert_has!(agent.refused("save_flow", json!({ "name": "f" }), "unsupported"), "personal data");
    agent.ok("save_flow", json!({ "name": "f", "params": { "who": "ann@example.com" } }));
    assert_lacks!(read_flow(&agent, "f").to_string(), "example.com");
    agent.ok("run_flow", json!({ "name": "f", "params": { "who": "bob@example.com" } }));
    assert_eq!(site.saw(), ["ann", "bob"]);
}

#[test]
fn steps_that_were_done_for_each_item_repeat_over_another_list() {
    let (site, agent) = open("<button onclick='tag.hidden = false'>New tag</button>
        <input id=tag aria-label=Tag hidden onkeydown=\"if (event.key == 'Enter') saw(value), hidden = true\"><button onclick=saw('end')>Finish</button>");
    for tag in ["red", "blue"] {
        agent.click("text=New tag");
        agent.ok("fill", json!({ "selector": "#tag", "value": tag, "submit": true }));
    }
    agent.click("text=Finish");
    let saved =
        agent.json("save_flow", json!({ "name": "tags", "params": { "tags": ["red", "blue"] } }));
    assert_eq!(saved["steps"].as_array().unwrap().len(), 4);
    site.saw();
    agent.ok("run_flow", json!({ "name": "tags", "params": { "tags": ["a", "b", "c"] } }));
    agent.ok("run_flow", json!({ "name": "tags", "params": { "tags": [] } }));
    assert_eq!(site.saw(), ["a", "b", "c", "end", "end"]);
}
