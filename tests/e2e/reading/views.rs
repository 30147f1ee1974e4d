//! Snapshots are short, lead with what matters, and can be read to their end.

use super::*;

fn entries(count: usize) -> String {
    (0..count).map(|n| format!("<p><a href=#{n}>Entry {n:03} of the harbour log</a>")).collect()
}

#[test]
fn a_row_is_one_line_and_a_query_shows_all_of_it() {
    let row =
        |n| format!("<tr><td>SO-{n}<td>Harbour Works {n}<td>Lisbon<td>2031-01-{n}<td>${n}.50");
    let (site, agent) = open(&format!(
        "<table>{}<tr><td>SO-X<td><a href=#x onclick=saw('x')>Open</a><td>a | b<td><td>$1</table>
        <div role=grid><div role=row><div role=gridcell>Fig</div><div role=gridcell>Ripe</div></div><div role=row><div role=gridcell>Pear</div></div></div>",
        (10..99).map(row).collect::<String>()
    ));
    assert!(page_text(&agent, "snapshot", json!({})).len() < 2 * content(&agent).len());
    let found = page_text(&agent, "snapshot", json!({ "query": "SO-X" }));
    assert_has!(
        found,
        "- table\n  - row: SO-X | Open | a \\| b |  | $1\n    - link \"Open\" [ref="
    );
    agent.click(&ref_in(&found, "link"));
    assert_eq!(site.saw(), ["x"]);
    let found = page_text(&agent, "snapshot", json!({ "query": "Fig" }));
    assert!(found.contains("Ripe") && !found.contains("Pear"), "{found}");
}

#[test]
fn a_modal_comes_first() {
    let (_site, agent) = open(&format!(
        "{}<div style='position: fixed; inset: 0'><div role=dialog style='margin: 20vh'>Still there?</div></div>",
        entries(300)
    ));
    agent.ok("scroll", json!({ "y": 4000 }));
    for text in [agent.ok("snapshot", json!({})), content(&agent), markdown(&agent)] {
        assert_in_order(&text, &["Still there?", "Entry 000"]);
    }
}

#[test]
fn a_cut_snapshot_is_continued_with_nothing_lost_or_repeated() {
    let (_site, agent) = open(&entries(500));
    let acted = agent.call("reload", json!({ "observe": "snapshot" }));
    assert_has!(acted.meta["_more"], "to snapshot");
    agent.ok("scroll", json!({ "y": 9000 }));
    let mut reply = agent.call("snapshot", json!({}));
    let (start, mut text) = (reply.meta["_offset"].clone(), String::new());
    loop {
        text += reply.text();
        let next = reply.meta.get("_next_offset").cloned().unwrap_or(json!(0));
        if next == start {
            break;
        }
        reply = agent.call("snapshot", json!({ "offset": next }));
    }
    assert!((0..500).all(|n| text.matches(&format!("Entry {n:03}")).count() == 1), "{text}");
}

#[test]
fn a_scoped_snapshot_counts_as_seen() {
    let (_site, agent) = open(
        "<main><div id=a>Old a</div><ul id=b><li>Old b</ul><button onclick=\"b.append('!')\">Go</button><p id=c>Old c</main>",
    );
    agent.snapshot();
    agent.eval(
        "a.innerHTML = '<p>New a<p>More a'; b.innerHTML = '<li>New b'; c.textContent = 'New c'",
    );
    for selector in ["#a", "#b"] {
        assert_has!(agent.ok("snapshot", json!({ "selector": selector })), "New");
    }
    let reply = agent.click("button");
    assert_has!(reply, "text: !", "Old c", "New c");
    assert_lacks!(reply, "Old a", "New a", "More a", "Old b", "New b");
}

#[test]
fn a_batch_can_reply_in_text() {
    let (_site, agent) = open("<h1>Say \"hi\"</h1><p>There");
    let calls = json!([{ "name": "get_content" }, { "name": "get", "args": { "what": "count", "selector": "p" } }]);
    assert_has!(
        agent.json("batch", json!({ "calls": calls }))["results"][0]["result"].as_str().unwrap(),
        "There"
    );
    let text = agent.ok("batch", json!({ "calls": calls, "format": "text" }));
    assert_has!(
        text,
        "1. get_content\n<<<UNTRUSTED_WEB_CONTENT>>>\nSay \"hi\"\nThere\n",
        "2. get\n{\"value\":1}\n{\"_untrusted\":true}"
    );
}
