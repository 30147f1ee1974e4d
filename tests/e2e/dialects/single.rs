use serde_json::{Value, json};
use tabwright_tests::*;

use super::{names, sent, set, shop};

const ACTIONS: &str = "open snapshot screenshot click dblclick type fill press select check uncheck scroll hover get find wait eval
console upload dialog back forward reload close tab_new tab_switch tab_list tab_close cookies_get cookies_set cookies_clear";

struct Browser(Mcp);

impl Browser {
    fn start(rig: &Rig) -> Self {
        Self(Mcp::start(rig, &["--tools", "single"], None))
    }

    fn call(&self, action: &str, mut args: Value) -> Answer {
        args["action"] = action.into();
        self.0.call("browser", args)
    }

    #[track_caller]
    fn ok(&self, action: &str, args: Value) -> String {
        let answer = self.call(action, args);
        assert!(!answer.is_error, "{action}: {}", answer.whole());
        answer.text().into()
    }

    #[track_caller]
    fn json(&self, action: &str, args: Value) -> Value {
        serde_json::from_str(&self.ok(action, args)).unwrap()
    }

    #[track_caller]
    fn bare(&self, action: &str) -> String {
        self.ok(action, json!({}))
    }

    /// Opens a page, and gives its snapshot.
    #[track_caller]
    fn open(&self, url: &str) -> String {
        self.ok("open", json!({ "url": url }));
        self.bare("snapshot")
    }

    #[track_caller]
    fn get(&self, attribute: &str, selector: Option<&str>) -> Value {
        self.json("get", json!({ "attribute": attribute, "selector": selector }))["value"].take()
    }

    #[track_caller]
    fn eval(&self, expression: &str) -> Value {
        self.json("eval", json!({ "expression": expression }))
    }
}

fn at(view: &str, line: &str) -> String {
    format!("@{}", ref_in(view, line))
}

fn on(view: &str, line: &str) -> Value {
    json!({ "selector": at(view, line) })
}

#[test]
fn its_actions_and_its_patterns() {
    let (site, rig) = (shop(), Rig::new());
    let browser = Browser::start(&rig);
    let tools = browser.0.tools();
    assert_eq!(names(&tools), set("browser"));
    let offered = tools[0]["inputSchema"]["properties"]["action"]["enum"].as_array().unwrap();
    assert_eq!(set(ACTIONS), offered.iter().map(super::id).collect());
    // Some clients cut a longer one.
    assert!(tools[0]["description"].as_str().unwrap().len() <= 2048);

    // Form fill.
    let view = browser.open(&site.url("/contact"));
    browser.ok("fill", json!({ "selector": at(&view, "Email"), "text": "user@" }));
    browser.ok("type", json!({ "selector": at(&view, "Email"), "text": "example.com" }));
    assert_eq!(browser.get("value", Some(&at(&view, "Email"))), "user@example.com");
    browser.ok("fill", json!({ "selector": at(&view, "Password"), "text": "password123", "url": "", "full": false }));
    browser.ok("select", json!({ "selector": at(&view, "Country"), "value": "US" }));
    for (action, state) in [("check", true), ("uncheck", false), ("check", true)] {
        browser.ok(action, on(&view, "News"));
        assert_eq!(browser.eval("document.forms[0].news.checked"), state);
    }
    std::fs::write(rig.work().join("cv.txt"), "x").unwrap();
    browser.ok("upload", json!({ "selector": "[type=file]", "file": "cv.txt" }));
    assert_eq!(site.saw(), ["cv.txt"]);
    for (locator, value, line) in [
        ("role", "checkbox", "News"),
        ("text", "Submit", "Submit"),
        ("label", "Message", "Message"),
        ("placeholder", "you@", "Email"),
        ("alt", "Logo", "Logo"),
        ("title", "Send it", "Submit"),
        ("testid", "save-btn", "Submit"),
    ] {
        assert_has!(
            browser.ok("find", json!({ "locator": locator, "find_value": value })),
            line,
            "ref=e"
        );
    }
    browser.ok(
        "find",
        json!({ "locator": "label", "find_value": "Name", "find_action": "fill", "text": "Ann" }),
    );
    let several = json!({ "locator": "role", "find_value": "textbox", "find_action": "click" });
    assert_eq!(browser.call("find", several).code(), "ambiguous_selector");
    browser.ok("click", on(&view, "Submit"));
    assert_eq!(
        sent(&site),
        "name=Ann&email=user%40example.com&password=password123&message=&country=US&news=on"
    );
    assert_has!(browser.bare("snapshot"), "Thank you");

    // The console has errors and warnings, and at most 3,000 characters of them.
    let console = browser.bare("console");
    assert_has!(console, "[warn] Deprecated feature used", "[error] Failed to fetch data");
    assert_lacks!(console, "stored");
    browser.eval("for (let n = 0; n < 200; n++) console.error(`é ${n} `.repeat(9))");
    let console = browser.bare("console");
    assert!((2800..=3000).contains(&console.chars().count()), "{console}");
    assert_has!(console, "Cut at 3000", "é 199", "<<<END_UNTRUSTED_WEB_CONTENT>>>");

    // Data extraction, after a search sent with Enter.
    let view = browser.open(&site.url("/"));
    browser.ok("fill", json!({ "selector": at(&view, "Search"), "text": "rope" }));
    browser.ok("press", json!({ "key": "Enter" }));
    let view = browser.ok("snapshot", json!({ "interactive": true, "compact": true }));
    assert_eq!(browser.get("text", Some(&at(&view, "Knot"))), "Knot");
    assert_eq!(browser.get("title", None), "Results");
    assert_eq!(browser.get("url", None), site.url("/results?q=rope"));
    assert_eq!(browser.get("count", Some(".item")), 2);
    assert_has!(browser.get("html", Some("h1")), "Results");
    let href = json!({ "attribute": "attr", "selector": at(&view, "Knot"), "name": "href" });
    assert_eq!(browser.json("get", href)["value"], "/item?knot");
    assert_eq!(
        browser.eval("document.querySelectorAll('.price').map(e => e.textContent)"),
        json!(["4", "7"])
    );

    // From page to page.
    for name in ["Knot", "Splice"] {
        browser.ok("click", on(&browser.bare("snapshot"), name));
        browser.ok("wait", json!({ "condition": "load", "value": "networkidle" }));
        assert_has!(browser.bare("snapshot"), format!("{} costs 42", name.to_lowercase()));
        browser.bare("back");
    }
    browser.bare("forward");
    let loads = site.requests("/item?splice").len();
    browser.bare("reload");
    assert_eq!(site.requests("/item?splice").len(), loads + 1);
    for (condition, met, unmet) in [
        ("selector", "h1", "h2"),
        ("text", "costs", "free"),
        ("url", "**/item", "**/cart"),
        ("function", "1 < 2", "2 < 1"),
    ] {
        browser.ok("wait", json!({ "condition": condition, "value": met }));
        let never = json!({ "condition": condition, "value": unmet, "timeout": 20 });
        assert_eq!(browser.call("wait", never).code(), "timeout");
    }
    assert_eq!(browser.ok("wait", json!({ "condition": "time", "value": 5 })), "Waited 5 ms.");

    // Screenshots are saved and shown.
    let view = browser.open(&site.url("/"));
    let heights =
        [json!({}), json!({ "full": true }), json!({ "filename": "result.png" })].map(|args| {
            let taken = browser.call("screenshot", args);
            let path = std::path::PathBuf::from(taken.json()["path"].as_str().unwrap());
            assert_eq!(path.parent(), Some(&*rig.work()));
            let shown = image::load_from_memory(&taken.images[0]).unwrap();
            assert!(shown.width().max(shown.height()) <= 1568);
            image::image_dimensions(path).unwrap().1
        });
    assert!(
        heights[1] > 3000 && heights[0] == heights[2] && rig.work().join("result.png").exists()
    );

    // Dialogs.
    for answer in [
        json!({ "dialog_action": "accept" }),
        json!({ "dialog_action": "accept", "text": "my input" }),
        json!({ "dialog_action": "dismiss" }),
    ] {
        assert_has!(browser.ok("click", on(&view, "Rename")), "Name?");
        browser.ok("dialog", answer);
    }
    browser.ok("dblclick", on(&view, "Zoom"));
    assert_eq!(site.saw(), ["nobody", "my input", "null", "twice"]);
    assert_has!(browser.ok("hover", on(&view, "Products")), "Software");
    for args in
        [json!({}), json!({ "direction": "up", "amount": 100 }), json!({ "direction": "right" })]
    {
        browser.ok("scroll", args);
    }
    assert_eq!(browser.eval("[scrollX, scrollY]"), json!([300, 200]));

    assert_has!(
        browser.call("click", json!({ "selector": "a", "key": "Enter" })).whole(),
        "`key` means nothing to click"
    );
    assert_has!(browser.call("select", json!({ "selector": "a" })).whole(), "`value` is missing");
    assert_eq!(browser.call("fly", json!({})).code(), "invalid_arguments");
}

#[test]
fn each_client_keeps_its_own_page_and_tabs() {
    let (site, rig) = (shop(), Rig::new());
    let (ann, bob) = (
        Browser::start(&rig),
        Browser(Mcp::start(&rig, &["--tools", "single", "--profile", "bob"], None)),
    );
    assert_eq!(ann.bare("close"), "No browser is open.");
    ann.open(&site.url("/contact"));
    bob.open(&site.url("/results"));
    let second = ann.json("tab_new", json!({ "url": site.url("/item") }))["tab"].take();
    assert_eq!([ann.get("title", None), bob.get("title", None)], ["Item", "Results"]);
    let tabs = ann.json("tab_list", json!({}));
    assert_eq!(
        json!([tabs[1]["tab"], tabs[1]["index"], tabs[1]["current"], tabs[2]]),
        json!([second, 1, true, null])
    );
    ann.ok("tab_switch", json!({ "index": 0 }));
    assert_eq!(ann.get("title", None), "Contact");
    ann.ok("tab_switch", json!({ "tab": second }));
    ann.bare("tab_close");
    assert_eq!(ann.get("title", None), "Contact");
    assert_eq!(ann.call("tab_switch", json!({ "index": 1 })).code(), "target_not_found");

    ann.ok("cookies_set", json!({ "name": "cart", "value": "3" }));
    assert_eq!(ann.json("cookies_get", json!({}))[0]["value"], "3");
    let cookie_sent = || {
        ann.bare("reload");
        site.requests("/contact").pop().unwrap().headers.remove("cookie")
    };
    assert_eq!(cookie_sent().as_deref(), Some("cart=3"));
    assert_eq!(bob.json("cookies_get", json!({})), json!([]));
    ann.bare("cookies_clear");
    assert_eq!(cookie_sent(), None);

    ann.bare("close");
    assert_eq!(bob.get("title", None), "Results");
    assert_has!(ann.open(&site.url("/")), "Welcome");
}

#[test]
fn blank_arguments_a_long_error_and_an_ended_session_lose_nothing() {
    let (site, rig) = (shop(), Rig::new());
    let browser = Browser::start(&rig);
    browser.ok("open", json!({ "url": site.url("/"), "direction": "", "depth": "", "full": "" }));
    browser.eval("console.error('Broken' + '!'.repeat(9000))");
    assert_has!(browser.bare("console"), "[error] Broken!");
    let session = rig.cli(&["list-sessions"]).json()[0]["id"].take();
    rig.cli(&["call", "close_session", &json!({ "session_id": session }).to_string()]).ok();
    assert_has!(browser.call("open", json!({ "url": site.url("/") })).whole(), "a new session");
}
