//! `outside` is a second server of the test's own, which must see nothing.

use std::net::UdpSocket;

use serde_json::json;
use tabwright_tests::{
    Mcp, PersonsChrome, Response, Rig, Site, assert_has, assert_lacks, eventually,
};

use super::{await_recovery, content, kill_daemon};

const WAYS_OUT: &str = r#"
<a id="link" href="OUT/link">link</a> <a id="blank" href="OUT/blank" target="_blank">blank</a>
<a id="redirect" href="/redirect">redirect</a> <a id="download" href="/redirect" download>download</a>
<a id="literal" href="LITERAL/literal">literal</a> <a id="alike" href="ALIKE/alike">alike</a>
<form action="OUT/form" method="post"><button id="form">form</button></form>
<button id="script" onclick="location = 'OUT/script'">script</button>
<button id="popup" onclick="window.open('OUT/popup')">popup</button>
<button id="noopener" onclick="window.open('OUT/noopener', '', 'noopener')">noopener</button>
<a id="prerender" href="OUT/prerender">prerender</a>
<script type="speculationrules">{ "prerender": [{ "urls": ["OUT/prerender"] }] }</script>
<iframe srcdoc="<a id=top href=OUT/top target=_top>top</a>"></iframe>"#;

/// Chrome takes every name under `localhost` for the loopback address.
fn named(site: &Site, name: &str, path: &str) -> String {
    format!("http://{name}.localhost:{}{path}", site.port)
}

fn sites(page: &str) -> (Site, Site) {
    let outside = Site::new();
    let page = page
        .replace("OUT", &named(&outside, "out", ""))
        .replace("LITERAL", &outside.url(""))
        .replace("ALIKE", &named(&outside, "notapp", ""));
    let refresh = format!(
        r#"<meta http-equiv="refresh" content="0; url={}">"#,
        named(&outside, "out", "/refresh")
    );
    let inside = Site::new().with_page("/", &page).with_page("/refresh", &refresh);
    (inside.with("/redirect", Response::redirect(&named(&outside, "out", "/redirected"))), outside)
}

fn assert_unvisited(outside: &Site) {
    assert_eq!(
        outside.requests("/").iter().map(|request| &request.path).collect::<Vec<_>>(),
        [""; 0]
    );
}

/// Clicks, and waits for a reply to tell of the block.
fn assert_click_blocked(agent: &Mcp, args: serde_json::Value) {
    let mut said = agent.call("click", args.clone()).whole();
    eventually(&format!("{args} is reported"), || {
        said += &agent.call("get", json!({ "what": "title" })).whole();
        said.contains("outside allowed_domains")
    });
}

#[test]
fn no_navigation_leaves_the_allowed_domains() {
    let (inside, outside) = sites(WAYS_OUT);
    let rig = Rig::new();
    let agent = rig.mcp();
    agent.ok("open_session", json!({ "allowed_domains": ["app.localhost"] }));
    let home = named(&inside, "www.app", "/");
    agent.go(&home);

    for way in [
        "link",
        "redirect",
        "literal",
        "alike",
        "form",
        "script",
        "prerender",
        "top",
        "blank",
        "popup",
        "noopener",
    ] {
        assert_has!(agent.click(&format!("#{way}")), "blocked http://", "outside allowed_domains");
        assert_eq!(agent.eval("location.href"), home, "{way}");
    }
    assert_click_blocked(&agent, json!({ "selector": "#download" }));
    assert_click_blocked(&agent, json!({ "selector": "#link", "button": "middle" }));
    for tool in ["navigate", "new_tab"] {
        for url in [
            outside.url("/"),
            format!("http://app.localhost@127.0.0.1:{}", outside.port),
            named(&inside, "app", "/redirect"),
        ] {
            assert_has!(
                agent.refused(tool, json!({ "url": url }), "permission_denied"),
                "outside allowed_domains"
            );
        }
    }
    agent.eval("link.href = '/refresh'");
    assert_click_blocked(&agent, json!({ "selector": "#link" }));

    // A page in the history that has since begun to redirect.
    inside.route("/old", |_| {
        Response::page("<script>onunload = () => {}</script>").header("cache-control", "no-store")
    });
    agent.go(&named(&inside, "app", "/old"));
    let to = outside.url("/history");
    inside.route("/old", move |_| Response::redirect(&to));
    agent.refused("reload", json!({}), "permission_denied");
    agent.go(&home);
    agent.refused("go_back", json!({}), "permission_denied");

    // Neither a second session nor a second daemon has fewer guards.
    agent.ok("open_session", json!({}));
    agent.refused(
        "open_session",
        json!({ "allowed_domains": ["out.localhost"] }),
        "profile_in_use",
    );
    agent.go(&home);
    kill_daemon(&rig);
    await_recovery(&agent);
    assert_has!(agent.click("#popup"), "outside allowed_domains");
    assert_unvisited(&outside);
    assert_has!(rig.cli(&["audit"]).ok(), "request", "permission_denied", "/popup");

    // Without strict_network, a page may still load what it needs from elsewhere.
    agent.eval(&format!(
        "document.querySelector('iframe').outerHTML = '<iframe src={}></iframe>'",
        outside.url("/embedded")
    ));
    eventually("the frame loads", || !outside.requests("/embedded").is_empty());
}

#[test]
fn strict_network_stops_every_request_even_with_no_daemon() {
    let (inside, outside) = sites(
        r#"<script>
async function attempt(stun) {
  const tries = ["OUT", "LITERAL"].flatMap((to) => [
    fetch(`${to}/fetch`, { mode: "no-cors" }),
    navigator.sendBeacon(`${to}/beacon`),
    Object.assign(new Image(), { src: `${to}/image` }).decode(),
    new Promise((done) => (new WebSocket(`${to.replace("http", "ws")}/socket`).onclose = done)),
    new Promise((done) => (new EventSource(`${to}/events`).onerror = done)),
    new Promise((done) => (document.body.appendChild(Object.assign(document.createElement("iframe"), { src: `${to}/frame` })).onload = done)),
    new Promise((done) => {
      const source = `fetch("${to}/worker", { mode: "no-cors" }).catch(() => {}).then(() => postMessage(0))`;
      new Worker(URL.createObjectURL(new Blob([source]))).onmessage = done;
    }),
  ]);
  const peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:${stun}` }] });
  peer.createDataChannel("");
  peer.setLocalDescription();
  await Promise.allSettled([...tries, new Promise((done) => setTimeout(done, 300))]);
}
async function whenTold(stun) {
  while (!(await fetch("/go").then((reply) => reply.ok, () => false))) await new Promise((done) => setTimeout(done, 50));
  await attempt(stun);
  saw("tried");
}</script><body>"#,
    );
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    udp.set_nonblocking(true).unwrap();
    let stun = udp.local_addr().unwrap();
    let rig = Rig::new();
    let agent = rig.mcp();
    agent.refused("open_session", json!({ "strict_network": true }), "invalid_arguments");
    let allowed = json!(["app.localhost", format!("127.0.0.1:{}", inside.port)]);
    agent.ok("open_session", json!({ "allowed_domains": allowed, "strict_network": true }));
    agent.go(&inside.url("/"));
    agent.go(&named(&inside, "www.app", "/"));
    agent.eval(&format!("await attempt('{stun}'); void whenTold('{stun}')"));

    kill_daemon(&rig);
    inside.route("/go", |_| Response::text(""));
    eventually("the page has tried again", || inside.saw() == ["tried"]);
    assert_unvisited(&outside);
    assert!(udp.recv(&mut [0; 64]).is_err());

    // The same page does get out of a session without the guard.
    await_recovery(&agent);
    agent.ok("open_session", json!({ "profile": "free" }));
    agent.go(&inside.url("/"));
    agent.eval(&format!("attempt('{stun}')"));
    for way in ["fetch", "beacon", "image", "socket", "events", "frame", "worker"] {
        eventually(way, || outside.requests(&format!("/{way}")).len() >= 2);
    }
    eventually("WebRTC", || udp.recv(&mut [0; 64]).is_ok());
    assert_lacks!(content(&agent), "blocked");
}

#[test]
fn restored_state_stays_within_the_rules() {
    let outside = Site::new().with_page("/", "<script>document.cookie = 'login=1'</script>");
    let rig = Rig::new();
    let agent = rig.standalone();
    agent.go(&outside.url("/"));
    agent.ok("save_snapshot", json!({}));
    let checkpoint = json!({ "checkpoint_id": agent.json("save_session_checkpoint", json!({}))["checkpoint_id"] });
    agent.ok("close_session", json!({}));
    let visits = outside.requests("/").len();

    agent.ok("open_session", json!({ "profile": "other", "allowed_domains": ["app.localhost"] }));
    assert_has!(
        agent.call("restore_session_checkpoint", checkpoint.clone()).whole(),
        "outside allowed_domains"
    );
    assert_eq!(outside.requests("/").len(), visits);

    for rule in ["allow_cross_profile_restore = false", "anonymize = true"] {
        rig.configure(&format!("[[profiles]]\nname = 'default'\n{rule}"));
        agent.refused("restore_session_checkpoint", checkpoint.clone(), "permission_denied");
        agent.refused(
            "restore_snapshot",
            json!({ "origin": outside.url(""), "from_profile": "default" }),
            "permission_denied",
        );
    }
}

#[test]
fn in_a_persons_browser_only_the_sessions_tabs_are_held() {
    let (inside, outside) = sites(WAYS_OUT.split("<a id=\"prerender\"").next().unwrap());
    let theirs = Site::new().with_page(
        "/",
        "<title>Private</title><script>setTimeout(() => location.reload(), 200)</script>",
    );
    let rig = Rig::new();
    let chrome = PersonsChrome::start(&rig, &theirs.url("/"), None);
    let agent = rig.standalone();
    let attach = |strict: bool| json!({ "debug_port": chrome.port, "allowed_domains": ["app.localhost"], "strict_network": strict });
    agent.refused("attach_session", attach(true), "unsupported");
    agent.ok("attach_session", attach(false));
    agent.go(&named(&inside, "app", "/"));
    for way in ["#link", "#redirect", "#blank", "#popup", "#noopener"] {
        assert_click_blocked(&agent, json!({ "selector": way }));
    }
    assert_click_blocked(&agent, json!({ "selector": "#link", "button": "middle" }));
    assert_unvisited(&outside);
    assert_lacks!(agent.ok("list_tabs", json!({})), "Private");
    let loads = theirs.requests("/saw.js").len();
    eventually("their tab goes on", || theirs.requests("/saw.js").len() > loads + 1);
}

#[test]
fn no_tool_reads_or_changes_the_logins_of_other_hosts() {
    let (site, rig) = (Site::new().with_page("/", ""), Rig::new());
    let (agent, inside, outside) = (rig.mcp(), site.url(""), site.other_url(""));
    for (origin, value) in [(&outside, "outsiders"), (&inside, "insiders")] {
        agent.go(origin);
        agent.eval(&format!("document.cookie = 'sid={value}; Max-Age=9999'"));
    }
    agent.ok("save_snapshot", json!({ "origin": outside }));
    agent.ok("close_session", json!({}));
    let session =
        agent.json("open_session", json!({ "allowed_domains": ["127.0.0.1"] }))["session_id"]
            .clone();
    agent.go(&inside);
    assert_has!(agent.ok("cookies", json!({ "action": "get" })), "insiders");
    for (tool, args) in [
        ("cookies", json!({ "action": "get", "url": outside })),
        ("cookies", json!({ "action": "get", "domain": "localhost" })),
        ("cookies", json!({ "action": "clear", "url": outside })),
        ("cookies", json!({ "action": "set", "url": outside, "name": "sid", "value": "x" })),
        ("save_snapshot", json!({ "origin": outside })),
        ("restore_snapshot", json!({ "origin": outside })),
    ] {
        agent.refused(tool, args, "permission_denied");
    }
    let exported = rig
        .cli(&["export-storage-state", "/dev/stdout", "--session", session.as_str().unwrap()])
        .ok();
    assert_has!(exported, "insiders");
    assert_lacks!(exported, "outsiders");
}

#[test]
fn a_service_worker_of_another_site_shows_no_page() {
    let worker = "onfetch = (event) => event.respondWith(new Response('From the worker'))";
    let (inside, outside) = sites("<a href=OUT/cached>link</a>");
    let outside = outside
        .with("/worker.js", Response::new("text/javascript", worker))
        .with_page("/", "Outside");
    let agent = Rig::new().standalone();
    agent.go(&named(&outside, "out", "/"));
    agent.eval("await navigator.serviceWorker.register('/worker.js'); await navigator.serviceWorker.ready; return 0");
    agent.go(&named(&outside, "out", "/cached"));
    assert_has!(content(&agent), "From the worker");
    agent.ok("close_session", json!({}));

    agent.ok("open_session", json!({ "allowed_domains": ["app.localhost"] }));
    agent.go(&named(&inside, "app", "/"));
    assert_has!(agent.click("a"), "outside allowed_domains");
    assert_eq!(content(&agent).matches("link").count(), 1);
}
