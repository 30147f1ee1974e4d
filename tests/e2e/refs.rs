//! A ref means what the agent saw, whatever the page does with its nodes.

use serde_json::json;
use tabwright_tests::*;

/// Three rows whose nodes stay while their data changes, as in a virtual list.
const RECYCLED: &str = r#"<div id=list></div><script>
  const show = (...names) => names.forEach((name, i) => {
    const row = list.children[i] ?? list.appendChild(document.createElement("div"));
    row.innerHTML ||= "<span></span> <button onclick='saw(previousElementSibling.textContent)'>Delete</button>";
    row.firstChild.textContent = name;
  });
  show("Order 1", "Order 2", "Order 3");
</script>"#;

fn ref_after(view: &str, text: &str) -> String {
    ref_in(&view[view.find(text).unwrap()..], "button")
}

#[test]
fn a_ref_follows_its_data_through_recycled_rows() {
    let (site, agent) = open(RECYCLED);
    let view = agent.snapshot();
    agent.eval("show('Order 2', 'Order 3', 'Order 4')");
    agent.click(&ref_after(&view, "Order 2"));
    assert_eq!(site.saw(), ["Order 2"]);
    agent.snapshot();
    agent.refused("click", json!({ "selector": ref_after(&view, "Order 1") }), "stale_ref");
    assert!(site.saw().is_empty());
}

#[test]
fn a_node_that_changes_its_meaning_is_refused() {
    let (site, agent) = open(
        r#"<main><h1>Keep your plan</h1><button id=go onclick="saw('go')">Confirm</button></main><nav><button id=save onclick="saw('save')">Save</button></nav>"#,
    );
    let (confirm, save) = (agent.find("Confirm"), agent.find("Save"));
    agent.eval("document.querySelector('h1').textContent = 'Cancel your plan'; save.textContent = 'Delete all'");
    assert_has!(
        agent.refused("click", json!({ "selector": confirm }), "stale_ref"),
        "text around it has changed"
    );
    assert_has!(
        agent.refused("click", json!({ "selector": save }), "stale_ref"),
        "has become button \"Delete all\" [ref="
    );
    assert!(site.saw().is_empty());
}

#[test]
fn the_words_before_a_control_are_part_of_what_it_means() {
    let (site, agent) = open(
        r#"<section><p id=question>Delete the draft?</p><div><button onclick="saw('ok')">OK</button></div></section>
        <aside id=grid><span>alder</span><a href=#x onclick="saw(previousSibling.textContent)">Open</a><span>birch</span><a href=#x onclick="saw(previousSibling.textContent)">Open</a></aside>
        <nav><i id=state>Offline</i><button onclick="saw('sync')">Sync</button></nav>"#,
    );
    let view = agent.snapshot();
    agent.eval("question.textContent = 'Delete the account?'; state.textContent = 'Online'; [grid.children[0].textContent, grid.children[2].textContent] = ['birch', 'alder']");
    agent.refused("click", json!({ "selector": ref_in(&view, "OK") }), "stale_ref");
    agent.click(&ref_in(&view, "Sync"));
    agent.click(&ref_in(&view, "Open"));
    assert_eq!(site.saw(), ["sync", "alder"]);
}

#[test]
fn one_of_two_twins_is_never_taken_for_the_other() {
    let (site, agent) = open(
        r#"<div id=app><button onclick="saw(1)">Add</button><button onclick="saw(2)">Add</button></div>"#,
    );
    let first = agent.find("Add");
    agent.eval("app.firstChild.remove(); app.innerHTML = app.innerHTML");
    agent.refused("click", json!({ "selector": first }), "stale_ref");
    assert!(site.saw().is_empty());
}

#[test]
fn harmless_changes_leave_a_ref_alone() {
    let (_site, agent) = open(
        r#"<ul><li>Apples <b id=count>1</b> <button onclick="count.textContent++">More</button></ul>
        <ul><li>ACME <i>10</i> <button onclick="window.bought='ACME'">Buy</button><li>BOLT <i>20</i> <button onclick="window.bought='BOLT'">Buy</button></ul>
        <button id=toggle onclick="textContent = textContent == 'Play' ? 'Pause' : 'Play'">Play</button>
        <script>setInterval(() => document.querySelectorAll("i").forEach(price => price.textContent++), 40)</script>"#,
    );
    let view = agent.snapshot();
    for observe in ["diff", "none", "diff"] {
        for target in [ref_in(&view, "More"), ref_in(&view, "Play")] {
            agent.ok("click", json!({ "selector": target, "observe": observe }));
        }
    }
    agent.click(&ref_after(&view, "BOLT"));
    assert_eq!(
        agent.eval("`${count.textContent} ${toggle.textContent} ${bought}`"),
        "4 Pause BOLT"
    );
}

#[test]
fn a_ref_carries_its_tab_and_dies_with_its_page() {
    let site = Site::new().with_page("/a", "<button onclick=saw(location.search)>Go</button>");
    let rig = Rig::new();
    let agent = rig.standalone();
    agent.go(&site.url("/a?1"));
    let first = agent.find("Go");
    let second_tab = agent.json("new_tab", json!({ "url": site.url("/a?2") }))["target_id"].clone();
    let second = agent.find("Go");
    agent.click(&first);
    assert_eq!(site.saw(), ["?1"]);
    agent.refused(
        "click",
        json!({ "selector": first, "target_id": second_tab }),
        "target_conflict",
    );

    agent.go(&site.url("/a?3"));
    agent.ok("go_back", json!({}));
    assert_ne!(agent.find("Go"), second);
    agent.refused("click", json!({ "selector": second }), "stale_ref");

    drop(agent);
    let restarted = rig.standalone();
    restarted.go(&site.url("/a?4"));
    restarted.snapshot();
    restarted.refused("click", json!({ "selector": first }), "stale_ref");
    assert!(site.saw().is_empty());
}
