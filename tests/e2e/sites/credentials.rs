//! Adapter code holds placeholders, and only a credential's own origin gets its value.

use serde_json::{Value, json};
use tabwright_tests::{StandIn, assert_has, assert_lacks};

use super::{SHOP, SHOP_TOKEN, each, knowledge, probe, register, shop, store_secret};

const KEY: &str = "vault-key-77aa88bb99";
const PLACEHOLDER: &str = "tabwright-credential-";

#[test]
fn a_value_reaches_only_its_own_origin_also_across_redirects() {
    let (shop, agent) = shop();
    store_secret(&agent, "key", SHOP, KEY);
    let hosts = json!({ "hosts": ["https://other.test"], "writes": false });

    register(
        &agent,
        "async (_, { credentials: { bearer, key } }) => [bearer, key, btoa(key)]",
        json!({}),
    );
    let returned = probe(&agent, json!({})).json();
    assert_has!(returned[0], format!("{PLACEHOLDER}bearer"));
    assert_has!(returned[1], format!("{PLACEHOLDER}key"));

    let send = "async ({ url }, { credentials: c }) =>
        (await fetch(url + '&key=' + c.key, { headers: { Authorization: 'Bearer ' + c.bearer, 'X-Key': c.key } })).status";
    register(&agent, send, hosts);
    let sent = |url: &str| {
        shop.set(json!({ "seen": [] }));
        (probe(&agent, json!({ "url": url })), Value::from(shop.seen("https://")))
    };

    let (answer, seen) = sent("/api/orders?");
    assert_eq!(answer.json(), 200);
    assert_eq!(seen[0]["headers"]["x-key"], KEY);
    assert_has!(seen[0]["url"], PLACEHOLDER);

    let (_, seen) = sent("/hop?to=/api/orders");
    assert_eq!(each(&each(&seen, "headers").into(), "x-key"), [KEY, KEY]);

    for (url, hops) in [("https://other.test/ok?", 1), ("/hop?to=https://other.test/ok", 2)] {
        let (answer, seen) = sent(url);
        assert_eq!((answer.json(), seen.as_array().unwrap().len()), (json!(200), hops));
        assert_has!(seen[hops - 1]["headers"]["x-key"], PLACEHOLDER);
        assert_lacks!(seen[hops - 1], KEY, SHOP_TOKEN);
    }

    for url in ["https://third.test/ok?", "/hop?to=https://third.test/ok"] {
        assert_has!(sent(url).0.text(), "permission_denied", "https://third.test");
        assert_lacks!(
            Value::from(each(&shop.world()["seen"], "headers")),
            "\"host\":\"third.test\""
        );
    }
    // The policy holds without the wrapper around `fetch`.
    register(
        &agent,
        "return window.fetch('https://third.test/ok').then(() => 'sent', () => 'blocked')",
        json!({}),
    );
    assert_eq!(probe(&agent, json!({})).json(), "blocked");

    // An earlier call's placeholder is only text.
    register(
        &agent,
        "return (await fetch('/api/orders', { headers: { Authorization: 'Bearer ' + params.old } })).status",
        json!({}),
    );
    assert_eq!(probe(&agent, json!({ "old": returned[0] })).json(), 401);

    register(
        &agent,
        "return (await fetch('/ok', { headers: { Authorization: 'Bearer ' + credentials.pat } })).status",
        json!({}),
    );
    assert_has!(
        probe(&agent, json!({})).text(),
        "credential_missing",
        "tabwright secret set pat --origin https://shop.test"
    );
}

#[test]
fn an_adapter_opens_no_tab_outside_the_allowed_domains() {
    let shop = StandIn::start("shop");
    let agent = shop.rig().standalone();
    agent.ok("open_session", json!({ "profile": "default", "allowed_domains": ["other.test"] }));
    register(&agent, "return 1", json!({}));
    assert!(probe(&agent, json!({})).is_error);
    assert_eq!(shop.seen("https://shop.test"), Vec::<Value>::new());
}

#[test]
fn a_token_from_traffic_is_sealed_scrubbed_and_kept_to_its_profile() {
    let (_shop, agent) = shop();
    let tokens = json!([{ "name": "bearer", "detected_in": "Authorization header" }]);
    assert_eq!(knowledge(&agent, SHOP)["auth_tokens"], tokens);
    let script = "document.scripts[0].text";
    assert_has!(agent.eval(script), "/api/orders");
    assert_lacks!(agent.eval(script), SHOP_TOKEN);
    for file in std::fs::read_dir(agent.rig.home())
        .unwrap()
        .flat_map(|entry| std::fs::read(entry.unwrap().path()))
    {
        assert!(!String::from_utf8_lossy(&file).contains(SHOP_TOKEN));
    }

    // Another process, which has not seen the token go by.
    register(&agent, "async (_, { credentials }) => Object.keys(credentials)", json!({}));
    assert_eq!(probe(&agent, json!({})).json(), json!(["bearer"]));
    let other = agent.rig.standalone();
    other.ok("open_session", json!({ "profile": "second" }));
    assert_eq!(probe(&other, json!({})).json(), json!([]));
    assert_eq!(knowledge(&other, SHOP)["auth_tokens"], json!([]));
    other.go(SHOP);
    assert_lacks!(other.eval("fetch('/orders').then((reply) => reply.text())"), SHOP_TOKEN);
}
