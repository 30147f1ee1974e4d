//! Plays `tests/sites/steps/SITE.jsonl` against that site's stand-in.
//!
//! A step stores a `secret`, or makes a `call` `with` parameters while the site is in some `mode`. The call `gives` a
//! value, `fails` with a code while `saying` something, or has `pages` of `each` item's field. It `leaves` the site's
//! state so, by JSON pointer.

use serde_json::{Value, json};
use tabwright_tests::{Mcp, StandIn, assert_has, repository};

use super::{each, knowledge, store_secret};

/// Whether `actual` has all that `expected` has. Lists must be of one length.
fn includes(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(key, field)| includes(&actual[key], field))
        }
        (Value::Array(all), Value::Array(items)) => {
            all.len() == items.len() && all.iter().zip(items).all(|(a, b)| includes(a, b))
        }
        _ => actual == expected,
    }
}

fn pages(agent: &Mcp, mut args: Value, field: &str) -> Value {
    let mut pages = Vec::new();
    while pages.len() < 10 {
        let page = agent.json("call_site_api", args.clone());
        pages.push(each(page.get("items").unwrap_or(&page["blocks"]), field));
        let Some(cursor) = page.get("next_cursor") else { break };
        args["params"]["cursor"] = cursor.clone();
    }
    json!(pages)
}

fn play(site: &str, origin: &str) -> (StandIn, Mcp) {
    let stand_in = StandIn::start(site);
    let agent = stand_in.rig().standalone();
    agent.go(&format!("{origin}/sign-in"));
    let mut unplayed = each(&knowledge(&agent, origin)["adapters"], "name");

    for line in
        std::fs::read_to_string(repository().join(format!("tests/sites/steps/{site}.jsonl")))
            .unwrap()
            .lines()
    {
        let step: Value = serde_json::from_str(line).unwrap();
        if let Ok([name, origin, value]) =
            serde_json::from_value::<[String; 3]>(step["secret"].clone())
        {
            store_secret(&agent, &name, &origin, &value);
            continue;
        }
        stand_in.set(json!({ "mode": step["mode"].as_str().unwrap_or("ok"), "seen": [] }));
        let args = json!({ "origin": origin, "name": step["call"], "params": step["with"] });
        if let Some(code) = step["fails"].as_str() {
            assert_has!(
                agent.refused("call_site_api", args, code),
                step["saying"].as_str().unwrap_or("")
            );
            continue;
        }
        match step["each"].as_str() {
            Some(field) => assert_eq!(pages(&agent, args, field), step["pages"], "{line}"),
            None => {
                let value = agent.json("call_site_api", args);
                assert!(includes(&value, &step["gives"]), "{line}\ngave {value}");
            }
        }
        let state = stand_in.world()["state"].take();
        for (pointer, expected) in step["leaves"].as_object().into_iter().flatten() {
            assert!(includes(state.pointer(pointer).unwrap(), expected), "{line}\nleft {state}");
        }
        unplayed.retain(|name| *name != step["call"]);
    }
    assert_eq!(unplayed, Vec::<Value>::new(), "every operation needs a step that succeeds");
    assert_eq!(
        agent.json("list_tabs", json!({})).as_array().unwrap().len(),
        1,
        "temporary tabs are closed"
    );
    stand_in.set(json!({ "mode": "ok" }));
    (stand_in, agent)
}

#[test]
fn github() {
    let (_site, agent) = play("github", "https://github.com");
    // The token went out in the adapter's requests, and is not learned from them as a second credential.
    let tokens = json!([{ "name": "github_pat", "detected_in": "vault", "origin": "https://api.github.com" }]);
    assert_eq!(knowledge(&agent, "https://github.com")["auth_tokens"], tokens);
}

#[test]
fn linear() {
    play("linear", "https://linear.app");
}

#[test]
fn jira() {
    let (_site, agent) = play("jira", "https://acme.atlassian.net");
    let by_pattern = json!({ "origin": "https://*.atlassian.net", "name": "list-projects" });
    assert_has!(agent.ok("call_site_api", by_pattern.clone()), "Project 1");
    agent.go("about:blank");
    assert_has!(agent.refused("call_site_api", by_pattern, "invalid_arguments"), "which site");
}

#[test]
fn notion() {
    let (_site, agent) = play("notion", "https://app.notion.com");
    let at_old_address = json!({ "origin": "https://www.notion.so", "name": "list-spaces" });
    assert_has!(agent.ok("call_site_api", at_old_address), "Acme");
    assert_eq!(agent.json("list_tabs", json!({})).as_array().unwrap().len(), 1);
}

#[test]
fn gmail() {
    play("gmail", "https://mail.google.com");
}
