//! An action's reply says what the app made of it. The page is the judge.

mod controls;
mod editors;
mod hand;
mod lists;
mod news;
mod prompts;

use serde_json::json;
use tabwright_tests::Mcp;

fn select(agent: &Mcp, selector: &str, value: &str) -> String {
    agent.ok("select", json!({ "selector": selector, "value": value }))
}

fn press(agent: &Mcp, key: &str) -> String {
    agent.ok("press_key", json!({ "key": key }))
}
