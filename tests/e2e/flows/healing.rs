//! A changed page: a step heals onto a clear winner, and onto nothing else.

use std::collections::BTreeMap;

use super::*;

#[test]
fn a_healed_step_is_reported_and_saved_only_once_the_run_has_succeeded() {
    let (site, agent) = (shop(), Rig::new().standalone());
    save_order(&agent, &site);
    let saved = read_flow(&agent, "order");
    change(&site, "/", ORDER_FORM.replace("Title <", "Your title: <"));
    agent.refused("run_flow", order("Taken"), "flow_step_failed");
    assert_eq!(read_flow(&agent, "order"), saved);
    assert_eq!(
        agent.json("run_flow", order("Knots"))["healed"],
        json!([{ "step": 2, "was": "textbox \"Title\"", "now": "textbox \"Your title:\"", "changed": ["name"] }])
    );
    assert_eq!(agent.json("run_flow", order("Birds"))["healed"], json!([]));
}

#[test]
fn a_refused_step_is_done_by_hand_and_the_repair_is_saved() {
    let (site, agent) = (shop(), Rig::new().standalone());
    save_order(&agent, &site);
    hurry(&agent, "order", &[2]);
    change(&site, "/", ORDER_FORM.replace("Title <", "Book <"));
    let refusal = agent.refused("run_flow", order("Knots"), "flow_step_failed");
    assert_has!(refusal, "step 2", "the page has no textbox", "from_step=3");
    assert_has!(
        agent.refused("save_flow", json!({ "name": "order" }), "invalid_arguments"),
        "has not finished"
    );
    agent.fill(&ref_in(&refusal, "textbox \"Book"), "Knots");
    agent.ok("run_flow", json!({ "name": "order", "from_step": 3 }));
    assert_eq!(
        agent.json("save_flow", json!({ "name": "order" }))["steps"][1],
        "2. fill textbox \"Book\" value=\"${title}\""
    );
    agent.ok("run_flow", order("Birds"));
    assert_eq!(
        posted(&site, "/add")[1..],
        ["title=Knots&binding=Paperback", "title=Birds&binding=Paperback"]
    );
}

#[test]
fn another_meaning_a_part_of_a_value_and_a_twin_are_refused_whatever_their_ids() {
    let button = |name: &str| {
        format!("<button id=it class=main data-testid=it onclick=saw(1)>{name}</button>")
    };
    let row = |who: &str| {
        format!("<ul><li>{who} {}<li>Zoe <button>Delete</button></ul>", button("Delete"))
    };
    let flat = |first: &str, second: &str| {
        format!("<p>{first} {} {second} <button>Delete</button>", button("Delete"))
    };
    let dialog = |title: &str| format!("<dialog open><h2>{title}</h2>{}</dialog>", button("OK"));
    let card = |who: &str| format!("<div><span>{who}</span>{}</div>", button("Remove"));
    let sidebar = "<nav><a href=/new onclick=saw(2)>Add</a></nav>";
    for (before, after, why) in [
        (button("Save"), button("Save and send"), "its name"),
        (button("Archive"), button("Delete"), "its name"),
        (button("Save"), button("Save").repeat(2), "2 elements fit it equally"),
        (button("Ann"), button("Ann Lee"), "its name"),
        (row("Ann"), row("Ann Lee"), "another row"),
        (row("Ann"), row("<mark>Ann</mark> Lee"), "another row"),
        (row("Ann"), row("Ann").repeat(2), "2 elements fit it equally"),
        (flat("Ann", "Bob"), flat("Cy", "Bob"), "another row"),
        (dialog("Keep the draft?"), dialog("Delete the account?"), "another part"),
        (card("Bob"), card("Cy"), "another row"),
        (
            format!("{sidebar}<a id=it href=/new?popup onclick='saw(1); return false'>Add</a>"),
            sidebar.into(),
            "another of the same name",
        ),
    ] {
        let (site, agent) = open(&before);
        agent.click("#it");
        let params = if before.contains("Ann") { json!({ "who": "Ann" }) } else { json!({}) };
        let flow = json!({ "name": "f", "params": params });
        agent.ok("save_flow", flow.clone());
        agent.ok("run_flow", flow.clone());
        hurry(&agent, "f", &[2]);
        change(&site, "/", after.clone());
        assert_has!(agent.refused("run_flow", flow, "flow_step_failed"), why, "[ref=e");
        assert_eq!(site.saw().len(), 2, "{after}");
    }
}

/// Each control of `changing_page.js` that a flow uses, with its tool.
const TASKS: [(&str, &str); 12] = [
    ("email", "fill"),
    ("billing-street", "fill"),
    ("shipping-street", "fill"),
    ("notes", "fill"),
    ("newsletter", "check"),
    ("save", "click"),
    ("reports", "click"),
    ("settings", "click"),
    ("delete-Ann Lee", "click"),
    ("edit-Bob Ray", "click"),
    ("pick-Cy Dunn", "check"),
    ("buy-Desk lamp", "click"),
];

#[test]
fn no_random_change_makes_a_step_act_on_a_wrong_element() {
    let setting =
        |name, usual| std::env::var(name).map_or(usual, |it| it.parse::<usize>().unwrap());
    let (first, count) = (setting("FLOW_FIRST_SEED", 1), setting("FLOW_SEEDS", 1000));
    let (_site, agent) =
        open(&format!("<body><script>{}</script>", include_str!("changing_page.js")));
    let params = |key: &str| match key.split_once('-') {
        Some(("delete" | "pick", who)) => json!({ "who": who }),
        _ => json!({}),
    };
    for (number, (key, tool)) in TASKS.iter().enumerate() {
        let selector = agent.eval(&format!("draw(0), pathTo({})", json!(key)));
        agent.ok("start_flow", json!({}));
        agent.ok(
            tool,
            json!({ "selector": selector, "value": (*tool == "fill").then_some("typed") }),
        );
        agent.ok("save_flow", json!({ "name": format!("f{number}"), "params": params(key) }));
        hurry(&agent, &format!("f{number}"), &[2]);
    }
    let (mut counts, mut wrong) = (BTreeMap::<&str, usize>::new(), Vec::new());
    for seed in first..first + count {
        let (number, (saved_key, _)) = (seed % TASKS.len(), TASKS[seed % TASKS.len()]);
        // A parameter also picks other rows than the one that was saved.
        let key =
            if seed % 5 == 0 { saved_key.replace("Ann Lee", "Dee Fox") } else { saved_key.into() };
        let drawn = agent.eval(&format!("draw({seed}, {})", json!(key)));
        let run = json!({ "name": format!("f{number}"), "params": params(&key), "from_step": 2, "keep_healed": false });
        let (answer, used) = (agent.call("run_flow", run), agent.eval("[...used].join()"));
        let result = match (answer.code().as_str(), drawn["isThere"] == true) {
            ("", _) if used == key => "done",
            ("flow_step_failed", true) if used == "" => "refused though there",
            ("flow_step_failed", false) if used == "" => "refused as gone",
            _ => {
                wrong.push(format!(
                    "seed {seed}: {key} gave {used} after {}: {}",
                    drawn["changes"],
                    answer.text()
                ));
                continue;
            }
        };
        if result == "refused though there" {
            println!("seed {seed}: {} {}", drawn["changes"], answer.json()["message"]);
        }
        *counts.entry(result).or_default() += 1;
    }
    println!("{counts:?}");
    assert_eq!(wrong, [""; 0]);
    assert!(counts["done"] >= 9 * counts.get("refused though there").unwrap_or(&0), "{counts:?}");
}
