//! Site intelligence: adapters, credentials, what is learned, and generation.

mod built_in;
mod check;
mod credentials;
mod generate;
mod gitea;
mod knowledge;
mod running;

use serde_json::{Value, json};
use tabwright_tests::{Answer, Mcp, StandIn};

const SHOP: &str = "https://shop.test";
/// What the shop's own page sends as its bearer token.
const SHOP_TOKEN: &str = "shop-token-4f9a1c77e2";

/// An agent that has signed in to the shop and seen its orders.
fn browse(agent: Mcp) -> Mcp {
    agent.go("https://shop.test/sign-in");
    agent.go("https://shop.test/orders");
    agent.ok("wait_for", json!({ "fn": "document.title === 'Loaded'" }));
    agent
}

fn shop() -> (StandIn, Mcp) {
    let shop = StandIn::start("shop");
    let agent = browse(shop.rig().standalone());
    (shop, agent)
}

/// Registers `code` on the shop as `probe`, with `more` arguments.
#[track_caller]
fn register(agent: &Mcp, code: &str, mut more: Value) {
    for (name, value) in
        [("origin", SHOP), ("name", "probe"), ("description", "A probe"), ("js_code", code)]
    {
        more.as_object_mut().unwrap().entry(name).or_insert(value.into());
    }
    agent.ok("register_adapter", more);
}

fn probe(agent: &Mcp, params: Value) -> Answer {
    agent.call("call_site_api", json!({ "origin": SHOP, "name": "probe", "params": params }))
}

fn knowledge(agent: &Mcp, origin: &str) -> Value {
    agent.json("get_site_knowledge", json!({ "origin": origin, "max_chars": 0 }))
}

/// One field of each item.
fn each(items: &Value, field: &str) -> Vec<Value> {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn store_secret(agent: &Mcp, name: &str, origin: &str, value: &str) {
    tabwright_tests::Ran::of(
        agent.rig.command().args(["secret", "set", name, "--origin", origin]),
        value,
    )
    .ok();
}
