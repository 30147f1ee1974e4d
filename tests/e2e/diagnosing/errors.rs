//! Source maps, causes, objects and Chrome's issues in the console.

use serde_json::{Value, json};
use tabwright_tests::*;

const MAP: &str = r#"{"version":3,"sources":["../src/pay.ts"],"sourcesContent":["\n  throw new Declined(card);"],"names":[],"mappings":"AACE"}"#;

fn failing_script(map_address: &str) -> Response {
    Response::new(
        "text/javascript",
        format!("throw new Error('declined')\n//# sourceMappingURL={map_address}\n"),
    )
}

fn console(agent: &Mcp) -> Answer {
    agent.call("get_console_log", json!({ "level": "error" }))
}

#[test]
fn a_map_is_read_inline_or_linked_but_only_as_the_page_could() {
    let other = Site::new()
        .with("/open.map", Response::text(MAP).header("access-control-allow-origin", "*"))
        .with("/closed.map", Response::text(MAP));
    let site = Site::new()
        .with("/js/a.map", Response::text(MAP))
        .with("/js/bad.map", Response::text("<html>"));
    let rig = Rig::new();
    let visit = |agent: &Mcp, name: &str, map_address: &str| {
        let script = failing_script(map_address);
        site.route(&format!("/js/{name}.js"), move |_| script.clone());
        let page = Response::page(&format!("<script src=/js/{name}.js></script>"));
        site.route("/", move |_| page.clone());
        agent.ok("new_tab", json!({ "url": site.url("/") }));
        console(agent)
    };
    let agent = rig.standalone();
    let inline = format!("data:application/json,{}", MAP.replace('"', "%22").replace(' ', "%20"));
    for (name, address) in
        [("inline", &*inline), ("open", &other.other_url("/open.map")), ("linked", "a.map")]
    {
        let entry = visit(&agent, name, address).json()[0].take();
        assert_eq!(
            (&entry["source"], &entry["line"]),
            (&json!("src/pay.ts"), &json!(2)),
            "{entry}"
        );
        assert_has!(
            entry["text"].as_str().unwrap(),
            "at src/pay.ts:2:3\n      throw new Declined(card);"
        );
    }
    console(&agent);
    assert_eq!(site.requests("/js/a.map").len(), 1);
    assert_lacks!(agent.ok("get_network_log", json!({})), "a.map");
    for (name, address, why) in [
        ("closed", &*other.other_url("/closed.map"), "may not read it"),
        ("bad", "bad.map", "not a valid source map"),
    ] {
        let answer = visit(&agent, name, address);
        assert_has!(answer.meta["_warning"], why);
        assert_has!(answer.json()[0]["text"], format!("/js/{name}.js:1:7"));
    }
    for (name, address) in
        [("refused", &*other.other_url("/closed.map")), ("missing", "missing.map")]
    {
        let before = visit(&agent, name, address).json();
        assert_eq!(console(&agent).json(), before, "reading a map adds no error of its own");
    }
    drop(agent);

    let (guarded, asked) = (Rig::new().standalone(), other.requests("/open.map").len());
    guarded.ok("open_session", json!({ "allowed_domains": ["127.0.0.1"] }));
    assert_has!(
        visit(&guarded, "outside", &other.other_url("/open.map")).meta["_warning"],
        "not allowed"
    );
    assert_eq!(other.requests("/open.map").len(), asked);
}

#[test]
fn causes_and_objects_are_shown_and_repeats_are_counted() {
    let (_site, agent) = open(
        "<script>
        for (let n = 0; n < 3; n++) console.warn('again');
        console.info('cart', { owner: { address: { city: 'Oslo' } }, get total() { saw('getter') } });
        console.error(new Error('outer', { cause: new TypeError('inner', { cause: { code: 7 } }) }));
        </script>",
    );
    let log = agent.json("get_console_log", json!({}));
    assert_eq!((&log[0]["text"], &log[0]["count"]), (&json!("again"), &json!(3)));
    assert_has!(log[1]["text"], "owner: Object");
    assert_has!(
        log[2]["text"],
        "Error: outer",
        "Caused by: TypeError: inner",
        "Caused by: {code: 7}"
    );
    let deep = agent.json("get_console_log", json!({ "depth": 3, "level": "info" }));
    assert_eq!(deep[0]["text"], r#"cart {owner: {address: {city: "Oslo"}}, total: (getter)}"#);
}

#[test]
fn chromes_issues_are_listed_once_with_what_it_printed() {
    let page = "<img src=$OTHER/logo.png><script>fetch('/login')</script>";
    let site = Site::new()
        .with("/login", Response::text("").header("set-cookie", "sid=hush; SameSite=None"));
    let page = Response::page(&page.replace("$OTHER", &site.other_url("")))
        .header("content-security-policy", "img-src 'self'");
    let (site, agent) = (site.with("/", page), Rig::new().standalone());
    agent.go(&site.url("/"));
    let issues = || -> Vec<Value> {
        console(&agent)
            .json()
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["issue"].is_string())
            .cloned()
            .collect()
    };
    eventually("the cookie is refused", || issues().len() == 2);
    assert_has!(
        json!(issues()),
        r#""issue":"csp""#,
        "logo.png",
        "The cookie sid",
        "was not set: exclude same site none insecure"
    );
    assert_lacks!(json!(issues()), "hush");
}
