//! What `get_site_knowledge` tells, and the hints that other tools get from it.

use serde_json::{Value, json};
use tabwright_tests::assert_has;

use super::{SHOP, each, knowledge, register, shop};

#[test]
fn endpoints_selectors_and_adapters_are_learned_and_mentioned() {
    let (_shop, agent) = shop();
    let order =
        json!({ "id": "number", "customer": "string", "email": "string", "total": "number" });
    let endpoints = json!([
        { "method": "GET", "path": "/api/orders", "query": ["customer"], "headers": ["authorization"], "reply": { "orders": [order] }, "seen": 1 },
        { "method": "GET", "path": "/api/orders/{id}", "headers": ["authorization"], "reply": order, "seen": 1 },
    ]);
    assert_eq!(knowledge(&agent, SHOP)["endpoints"], endpoints);

    register(&agent, "return 1", json!({}));
    let mention = || agent.call("navigate", json!({ "url": SHOP })).meta["_adapters"].clone();
    assert_has!(mention(), "probe");
    assert_eq!(mention(), Value::Null);

    let click = || agent.call("click", json!({ "selector": "#buy", "timeout_ms": 30_000 }));
    (0..3).for_each(|_| assert!(!click().is_error));
    agent.eval("buy.id = 'purchase'");
    let miss = || agent.call("click", json!({ "selector": "#buy", "timeout_ms": 1000 }));
    assert_eq!(miss().meta["_warning"], Value::Null);
    assert_has!(miss().meta["_warning"], "failed 2 of 5");
    agent.eval("purchase.id = 'buy'");
    assert_has!(click().meta["_warning"], "failed 2 of 6");
    agent.click(&agent.find("Buy"));
    let selectors = &knowledge(&agent, SHOP)["selectors"];
    assert_eq!(
        (each(selectors, "selector"), each(selectors, "successes")),
        (vec![json!("#buy")], vec![json!(4)])
    );

    let (mut paths, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let piece = agent.call(
            "get_site_knowledge",
            json!({ "origin": SHOP, "max_chars": 250, "offset": offset }),
        );
        assert!(piece.text().len() < 400);
        paths.extend(each(&piece.json()["endpoints"], "path"));
        offset = piece.meta["_next_offset"].clone();
    }
    assert_eq!(paths, each(&endpoints, "path"));
}

#[test]
fn a_pages_webmcp_tools_are_listed_and_called_like_adapters() {
    let (_shop, agent) = shop();
    agent.go("https://shop.test/tools");
    let listed = &knowledge(&agent, SHOP)["adapters"][0];
    assert_eq!((&listed["name"], &listed["source"]), (&json!("add-to-cart"), &json!("webmcp")));
    assert_eq!(listed["params"]["required"], json!(["count"]));

    let add = |params: Value| json!({ "origin": SHOP, "name": "add-to-cart", "params": params });
    assert_has!(
        agent.json("call_site_api", add(json!({ "count": "3" })))["content"][0]["text"],
        "3"
    );
    assert_eq!(agent.eval("document.title"), "3 in the cart");
    assert_has!(
        agent.refused("call_site_api", add(json!({})), "invalid_arguments"),
        "params.count is required"
    );
    assert_has!(
        agent.refused("call_site_api", add(json!({ "count": -1 })), "site_error"),
        "no negative counts"
    );

    agent.go(SHOP);
    agent.refused("call_site_api", add(json!({ "count": 1 })), "adapter_not_found");
}
