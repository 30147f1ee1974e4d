//! `generate_adapter` against a scripted stand-in for the Claude API.

use serde_json::{Value, json};
use tabwright_tests::{Answer, Mcp, StandIn, assert_has, assert_lacks};

use super::{SHOP, SHOP_TOKEN, browse, each, knowledge};

const KEY: &str = "sk-ant-stand-in";
const GET_ORDER: &str = "async ({ id }, c) =>
    (await c.request('/api/orders/' + id, { headers: { Authorization: 'Bearer ' + c.credential('bearer') } })).json()";

fn draft(name: &str, writes: bool, code: &str) -> Value {
    let schema =
        json!({ "required": ["id"], "properties": { "id": { "type": "integer" } } }).to_string();
    let draft = json!({
        "name": name, "description": "An order", "writes": writes, "hosts": [],
        "params_schema": schema, "sample_params": r#"{"id":1}"#, "js_code": code,
    });
    json!({ "text": draft.to_string() })
}

fn start() -> (StandIn, Mcp) {
    let shop = StandIn::start("shop");
    let agent = browse(shop.rig().with_env("ANTHROPIC_API_KEY", KEY).standalone());
    (shop, agent)
}

/// The tool's answer, and the requests that it made.
fn generate(shop: &StandIn, agent: &Mcp, script: Value) -> (Answer, Vec<Value>) {
    shop.set(json!({ "script": script, "asked": [] }));
    let args = json!({ "origin": SHOP, "goal": format!("get an order, with {SHOP_TOKEN}"), "sample_params": { "id": 1042 } });
    let answer = agent.call("generate_adapter", args);
    let world = shop.world();
    assert_eq!(world["script"], json!([]), "{}", answer.whole());
    (answer, world["asked"].as_array().unwrap().clone())
}

#[test]
fn the_request_is_the_sdks_and_holds_no_value() {
    let (shop, agent) = start();
    let (answer, asked) = generate(&shop, &agent, json!([draft("get-order", false, GET_ORDER)]));
    assert_eq!((&answer.json()["tried"], &answer.json()["attempts"]), (&json!(true), &json!(1)));
    let order = agent.json(
        "call_site_api",
        json!({ "origin": SHOP, "name": "get-order", "params": { "id": 1042 } }),
    );
    assert_eq!(order["customer"], "Annika Berg");

    let ours = &asked[0];
    assert_has!(ours["body"]["messages"], "get an order", "/api/orders/{id}", "customer", "bearer");
    assert_lacks!(ours["body"], SHOP_TOKEN, "s3ss10n", "Annika", "annika", "1042");

    let mut same = ours["body"].clone();
    (same["key"], same["schema"]) = (KEY.into(), same["output_config"]["format"]["schema"].clone());
    shop.set(json!({ "script": [draft("get-order", false, GET_ORDER)], "asked": [] }));
    assert_eq!(
        shop.control("/sdk", same)["js_code"],
        GET_ORDER,
        "the SDK reads the stand-in's answer"
    );
    let theirs = &shop.world()["asked"][0];
    for part in ["method", "path", "body"] {
        assert_eq!(ours[part], theirs[part]);
    }
    for header in ["authorization", "x-api-key", "anthropic-version", "content-type", "accept"] {
        assert_eq!(ours["headers"][header], theirs["headers"][header], "{header}");
    }

    let keyless = agent.rig.with_env("ANTHROPIC_API_KEY", "").standalone();
    let refusal = keyless.refused(
        "generate_adapter",
        json!({ "origin": SHOP, "goal": "x" }),
        "credential_missing",
    );
    assert_has!(refusal, "ANTHROPIC_API_KEY", "get_site_knowledge", "register_adapter");
}

#[test]
fn failures_of_the_api_are_retried_as_documented() {
    let (shop, agent) = start();
    let error = |status: u16, kind: &str, headers: Value| json!({ "status": status, "type": kind, "headers": headers });
    let overloaded = error(529, "overloaded_error", json!({ "retry-after-ms": "1" }));
    let stopped = |reason: &str| json!({ "text": "{\"name\":", "stop_reason": reason, "stop_details": { "category": "cyber" } });
    for (script, code, said) in [
        (
            json!([error(401, "authentication_error", json!({}))]),
            "generation_failed",
            "Check ANTHROPIC_API_KEY",
        ),
        (json!([overloaded, overloaded, overloaded]), "rate_limited", "529 overloaded_error"),
        (
            json!([error(500, "api_error", json!({ "x-should-retry": "false" }))]),
            "generation_failed",
            "500 api_error",
        ),
        (
            json!([error(429, "rate_limit_error", json!({ "retry-after": "3600" }))]),
            "rate_limited",
            "in 3600 s",
        ),
        (json!([stopped("refusal")]), "generation_failed", "declined to write this adapter: cyber"),
        (json!([stopped("max_tokens")]), "generation_failed", "cut off"),
    ] {
        let (answer, _) = generate(&shop, &agent, script);
        assert_eq!(answer.code(), code);
        assert_has!(answer.text(), said);
    }
    assert_eq!(knowledge(&agent, SHOP)["adapters"], json!([]));

    let limited = error(429, "rate_limit_error", json!({ "retry-after": "1" }));
    let (answer, asked) = generate(
        &shop,
        &agent,
        json!([limited, error(529, "overloaded_error", json!({})), draft("a", false, GET_ORDER)]),
    );
    assert!(!answer.is_error, "{}", answer.whole());
    assert!(asked[1]["at"].as_f64().unwrap() - asked[0]["at"].as_f64().unwrap() >= 1000.0);
}

#[test]
fn a_draft_is_repaired_at_most_twice_and_only_what_passed_is_stored() {
    let (shop, agent) = start();
    let last_feedback = |asked: &Value| {
        asked["body"]["messages"].as_array().unwrap().last().unwrap()["content"].clone()
    };
    let wrong_path = GET_ORDER.replace("+ id", "+ (id + 1)");
    let script = json!([
        draft("a", false, "async () => {"),
        draft("a", false, &wrong_path),
        draft("a", false, GET_ORDER)
    ]);
    let (answer, asked) = generate(&shop, &agent, script);
    assert_eq!(answer.json()["attempts"], 3);
    assert_has!(last_feedback(&asked[1]), "SyntaxError");
    assert_has!(last_feedback(&asked[2]), "answered 404");
    assert_lacks!(asked[2]["body"], "Annika", "Berg", "1043");

    let sneaky = draft(
        "b",
        false,
        "async () => { await fetch('/api/orders', { method: 'POST' }).catch(() => {}); return [] }",
    );
    let mut far = draft("b", false, GET_ORDER);
    far["text"] = far["text"].as_str().unwrap().replace("[]", r#"["https://other.test"]"#).into();
    let (answer, asked) = generate(&shop, &agent, json!([sneaky, far, { "text": "no JSON" }]));
    assert_has!(answer.text(), "generation_failed", "nothing was stored");
    assert_has!(last_feedback(&asked[1]), "tried to write");
    assert_has!(last_feedback(&asked[2]), "not among the site's endpoints");

    let create = "async (json, c) => (await c.request('/api/orders', { json })).json()";
    assert_eq!(generate(&shop, &agent, json!([draft("c", true, create)])).0.json()["tried"], false);
    assert_eq!(shop.world()["state"]["orders"].as_array().unwrap().len(), 1, "nothing was written");
    let adapters = &knowledge(&agent, SHOP)["adapters"];
    assert_eq!(each(adapters, "source"), ["generated", "generated, untried"]);
    assert_eq!(agent.json("list_tabs", json!({})).as_array().unwrap().len(), 1);
}

#[test]
fn a_long_answer_is_streamed_and_one_that_broke_the_schema_is_asked_for_again() {
    let shop = StandIn::start("shop");
    let rig = shop.rig().with_env("ANTHROPIC_API_KEY", KEY);
    let config = std::fs::read_to_string(rig.home().join("config.toml")).unwrap();
    std::fs::write(rig.home().join("config.toml"), config + "[site_intel]\nmax_tokens = 21334\n")
        .unwrap();
    let agent = browse(rig.standalone());
    let broken = json!({ "text": "{", "stop_reason": "schema_enforcement_failed" });
    let script = json!([broken, { "status": 200, "type": "overloaded_error" }, draft("a", false, GET_ORDER)]);
    let (answer, asked) = generate(&shop, &agent, script);
    assert_eq!(
        (&answer.json()["js_code"], &answer.json()["attempts"]),
        (&json!(GET_ORDER), &json!(1))
    );
    assert!(asked.iter().all(|request| request["body"]["stream"] == true));
}

#[test]
fn it_can_use_only_the_last_steps_requests_and_go_on_as_a_job() {
    let (shop, agent) = start();
    agent.go(SHOP);
    let args = json!({ "origin": SHOP, "goal": "order", "last_steps": 1, "wait_ms": 0 });
    let result = |args: &Value| {
        agent.call(
            "generate_adapter",
            json!({ "job": agent.json("generate_adapter", args.clone())["job"] }),
        )
    };
    assert_has!(result(&args).text(), "not_found", "in those steps");

    agent.eval(
        "void (buy.onclick = () => fetch('/api/orders', { method: 'POST', body: '{\"item\":1}' }))",
    );
    agent.click("#buy");
    shop.set(json!({ "script": [draft("order", true, "async () => 1")] }));
    assert_eq!(result(&args).json()["name"], "order");
    let asked = &shop.world()["asked"][0]["body"]["messages"];
    assert_has!(asked, "POST", "item", "step");
    assert_lacks!(asked, "/api/orders/{id}");
}
