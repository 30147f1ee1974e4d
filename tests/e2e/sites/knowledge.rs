//! What `get_site_knowledge` tells, and the hints that other tools get from it.

use serde_json::{Value, json};
use tabwright_tests::{Response, Rig, Site, StandIn, assert_has, assert_lacks};

use super::{SHOP, browse, each, knowledge, register, shop};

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

/// An app under a fixed prefix, with people's names in its addresses, bodies and elements.
const STAFF: &str = r#"<script src=/hr/app.js></script><input id=who>
    <table><tr><td>Odalys Brightwater<td><button id=pay-odalys onclick="get('payslip/brightwater')">Pay</button>
    <tr><td>Ottoline Vex<td><button title="Edit Ottoline" onclick="get('people/ottoline-vex/notes')">Edit</button></table>
    <a href=# onclick="get('wiki/Quill_Marsh'); get('desk/quill/stats'); get('desk/marsh/stats')">Quill Marsh</a>
    <button id=save onclick="send()">Save</button>
    <script>
    const get = (path, options) => fetch('/hr/' + path, options).then((reply) => reply.text());
    async function send() {
        const form = new FormData();
        form.append('name', who.value);
        form.append('photo', new File(['x'], 'me.png'));
        await get('upload', { method: 'POST', body: form });
        const body = new Blob([JSON.stringify({ votes: { [who.value]: 1 } })], { type: 'application/json' });
        await get('tally/' + who.value, { method: 'PUT', body });
    }
    </script>"#;

#[test]
fn a_job_leaves_templates_and_bodies_but_nobodys_name() {
    let site = Site::new()
        .with_page("/hr/staff", STAFF)
        .with("/hr/app.js", Response::new("text/javascript", ""));
    let paths = "payslip/brightwater people/ottoline-vex/notes wiki/Quill_Marsh desk/quill/stats desk/marsh/stats upload tally/zephyrine";
    for path in paths.split(' ') {
        let reply = if path.starts_with("desk") {
            r#"{"open":1,"done":2}"#
        } else {
            r#"{"by":"O. Brightwater"}"#
        };
        site.route(&format!("/hr/{path}"), move |_| Response::new("application/json", reply));
    }
    let agent = Rig::new().standalone();
    agent.go(&site.url("/hr/staff"));
    for selector in ["#pay-odalys", "[title='Edit Ottoline']", "text=Quill Marsh"] {
        agent.click(selector);
    }
    agent.ok("fill", json!({ "selector": "#who", "value": "zephyrine" }));
    agent.click("#save");

    let known = knowledge(&agent, &site.url(""));
    assert_lacks!(
        known.to_string().to_lowercase(),
        "odalys",
        "brightwater",
        "ottoline",
        "vex",
        "quill",
        "marsh",
        "zephyrine"
    );
    let templates = [
        "desk/{name}/stats",
        "payslip/{name}",
        "people/{name}/notes",
        "tally/{name}",
        "upload",
        "wiki/{name}",
    ];
    assert_eq!(each(&known["endpoints"], "path"), templates.map(|path| format!("/hr/{path}")));
    assert_has!(known["selectors"], "#pay-…", "#save", "text=…");

    let last = agent.json("get_site_knowledge", json!({ "origin": site.url(""), "last_steps": 1 }));
    let bodies =
        [json!({ "name": "string", "photo": "string" }), json!({ "votes": { "{key}": "number" } })];
    assert_eq!(each(&last["endpoints"], "request"), bodies);
}

#[test]
fn a_forgotten_site_has_nothing_left_and_is_learned_anew() {
    let shop = StandIn::start("shop");
    let agent = browse(shop.rig().mcp());
    agent.go(SHOP);
    agent.click("#buy");
    agent.go("https://other.test/ok");
    agent.eval("fetch('/ok').then((reply) => reply.text())");
    register(&agent, "return 1", json!({}));

    let forgotten = agent.rig.cli(&["forget-site", SHOP]).json();
    assert_eq!(forgotten, json!({ "endpoints": 2, "selectors": 1, "tokens": 1 }));
    let lengths = |origin| {
        ["adapters", "auth_tokens", "endpoints", "selectors"]
            .map(|list| knowledge(&agent, origin)[list].as_array().unwrap().len())
    };
    assert_eq!((lengths(SHOP), lengths("https://other.test")), ([1, 0, 0, 0], [0, 0, 1, 0]));
    agent.go("https://shop.test/orders");
    agent.ok("wait_for", json!({ "fn": "document.title === 'Loaded'" }));
    assert_eq!(lengths(SHOP), [1, 1, 2, 0]);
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
