//! Through the extension, each guard holds or is refused by name.

use serde_json::json;
use tabwright_tests::{EverydayChrome, Rig, Site, assert_has, assert_lacks};

use super::{SECRET, SECRET_CORE, content, set_secret};

#[test]
fn secrets_and_anonymizing_hold_and_allowed_domains_are_refused() {
    let page = r#"<body style="margin:0"><p style="margin:0;color:#f00;font:bold 40px sans-serif">ann@example.com</p>
        <input oninput="saw(value); out.textContent = value; console.log(value)"><p id=out></p>"#;
    let (site, rig) = (Site::new().with_page("/", page), Rig::new());
    let _chrome = EverydayChrome::start(&rig);
    set_secret(&rig, "token", SECRET, &[&site.url("")]);
    let agent = rig.mcp();
    let red_pixels = || {
        let shot = image::load_from_memory(&agent.call("screenshot", json!({})).images[0]).unwrap();
        shot.into_rgb8().pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count()
    };
    agent.ok("open_session", json!({ "profile": "chrome" }));
    agent.go(&site.url("/"));
    assert!(red_pixels() > 0);

    agent.ok("open_session", json!({ "profile": "chrome", "anonymize": true }));
    let fill = json!({ "selector": "input", "secret": "token" });
    agent.go(&site.other_url("/"));
    agent.refused("fill", fill.clone(), "permission_denied");
    agent.go(&site.url("/"));
    let replies = [
        agent.ok("fill", fill),
        agent.snapshot(),
        content(&agent),
        agent.ok("get_console_log", json!({})),
        agent.eval("document.body.innerText").to_string(),
    ];
    assert_eq!(site.saw(), [SECRET]);
    assert_has!(replies[2], "[SECRET:token]", "[EMAIL:");
    assert_lacks!(replies.join("\n"), SECRET_CORE, "ann@example.com");
    assert_eq!(red_pixels(), 0);
    rig.cli(&["daemon", "stop"]).ok();

    let (agent, open) = (rig.mcp(), json!({ "profile": "chrome" }));
    let mut narrow = json!({ "profile": "chrome", "allowed_domains": ["localhost"] });
    assert_has!(agent.refused("open_session", narrow.clone(), "unsupported"), "allowed_domains");
    narrow["strict_network"] = true.into();
    assert_has!(agent.refused("open_session", narrow, "unsupported"), "strict_network");
    rig.configure("security.allow_attach = false");
    assert_has!(agent.refused("open_session", open.clone(), "permission_denied"), "allow_attach");

    // The profile's rules hold from the command that opens it unasked.
    rig.configure("[[profiles]]\nname = 'chrome'\nblocked_tools = ['evaluate']");
    assert_has!(rig.cli(&["evaluate", "1"]).stderr, "permission_denied");

    // The command line keeps to a browser that can enforce the config.
    rig.configure("security.allowed_domains = ['localhost']");
    assert_has!(agent.refused("open_session", open, "unsupported"), "allowed_domains");
    assert_has!(rig.cli(&["navigate", &site.url("/")]).stderr, "outside allowed_domains");
    assert_eq!(rig.cli(&["list-sessions"]).json()[0]["profile"], "default");
}
