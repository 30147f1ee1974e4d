//! Chrome's own prompts, which hold a tab's input while they are open.

use std::process::Command;

use serde_json::json;
use tabwright_tests::*;

use super::press;

const WITNESS: &str = r#"<button id=go onclick="saw('click', event)">Go</button><script>onkeydown = (event) => saw(event.key, event)</script>"#;

fn assert_gets_input(site: &Site, agent: &Mcp) {
    agent.click("#go");
    press(agent, "j");
    assert_eq!(site.saw(), ["click", "j"]);
}

#[test]
fn a_prompt_that_nobody_could_answer_is_turned_down_and_told() {
    let site = Site::new().with_page(
        "/",
        &format!(
            r#"{WITNESS}<a href="myapp://meeting/7">App</a><button id=print onclick="print()">Print</button>
            <button id=key onclick="navigator.credentials.get({{ publicKey: {{ challenge: new Uint8Array(9) }} }}).catch((error) => this.after(error.name))">Key</button>
            <button id=ask onclick="Notification.requestPermission().then((answer) => this.after(`Answer ${{answer}}`))">Ask</button>"#
        ),
    );
    let agent = Rig::new().standalone();
    agent.go(&site.other_url("/"));
    for (selector, told) in [
        ("a", "myapp://meeting/7"),
        ("#print", "save_pdf"),
        ("#key", "passkey"),
        ("#ask", "notifications"),
    ] {
        assert_has!(agent.click(selector), told, "turned down");
        assert_gets_input(&site, &agent);
    }
    assert_has!(agent.snapshot(), "NotAllowedError");
    agent.ok("viewport", json!({ "permissions": ["notifications"] }));
    assert_lacks!(agent.click("#ask"), "turned down");
    agent.ok("wait_for", json!({ "text": "Answer granted" }));
}

#[test]
fn input_that_a_prompt_swallows_is_an_error_and_reload_gets_out() {
    let (site, agent) = open(&format!("{WITNESS}<a href=/launch>App</a>"));
    site.route("/launch", |_| Response::redirect("myapp://meeting/7"));
    assert_has!(agent.click("a"), "myapp://meeting/7");
    eventually("the prompt shows", || agent.call("press_key", json!({ "key": "j" })).is_error);
    site.saw();
    for (tool, args) in [
        ("press_key", json!({ "key": "j" })),
        ("click", json!({ "x": 20, "y": 18 })),
        ("click", json!({ "selector": "#go" })),
        ("hover", json!({ "selector": "#go" })),
    ] {
        assert_has!(agent.refused(tool, args, "no_effect"), "another app", "reload");
    }
    assert_eq!(site.saw(), [""; 0]);
    agent.ok("reload", json!({}));
    assert_gets_input(&site, &agent);
}

#[test]
fn an_http_sign_in_is_told_and_answered_with_a_sealed_secret() {
    let site = Site::new().with_page("/", &format!("{WITNESS}<a href=/staff>Staff</a><button id=load onclick=\"fetch('/staff')\">Load</button>"));
    site.route("/staff", |request| {
        match request.headers.get("authorization").map(String::as_str) {
            // ann:open-sesame-42
            Some("Basic YW5uOm9wZW4tc2VzYW1lLTQy") => Response::page("<h1>Rota</h1>"),
            _ => Response::page("No").status(401).header("www-authenticate", "Basic realm=Staff"),
        }
    });
    let rig = Rig::new();
    Ran::of(
        rig.command().args(["secret", "set", "staff", "--origin", &site.url("")]),
        "open-sesame-42\n",
    )
    .ok();
    let agent = rig.mcp();
    agent.go(&site.url("/"));
    assert_has!(agent.click("#load"), "HTTP sign-in", "/staff", "turned down");
    assert_gets_input(&site, &agent);
    assert_has!(agent.click("a"), "HTTP sign-in", "username and secret");

    let sign_in = |url: String, username: &str| json!({ "url": url, "username": username, "secret": "staff" });
    agent.refused("navigate", sign_in(site.other_url("/staff"), "ann"), "permission_denied");
    assert_has!(
        agent.refused("navigate", sign_in(site.url("/staff"), "bob"), "navigation_failed"),
        "401"
    );
    agent.ok("navigate", sign_in(site.url("/staff"), "ann"));
    agent.ok("reload", json!({}));
    assert_has!(agent.snapshot(), "Rota");
}

#[test]
fn a_password_in_an_address_is_never_echoed() {
    let (site, agent) = open("<p>Hello</p>");
    let with_password = |url: String| url.replace("://", "://ann:hunter2x@");
    let said = [
        agent.call("navigate", json!({ "url": with_password(site.url("/?a")) })),
        agent.call("snapshot", json!({})),
        agent.call("get", json!({ "what": "url" })),
        agent.call("new_tab", json!({ "url": with_password(site.url("/absent")) })),
        agent.call("list_tabs", json!({})),
        agent.call("get_network_log", json!({})),
        agent.call(
            "navigate",
            json!({ "url": with_password(site.url("/").replace("http", "https")) }),
        ),
        agent.call("navigate", json!({ "url": "http://ann:hunter2x@[bad" })),
    ];
    assert!(site.requests("/?a").len() == 1 && said[6].is_error && said[7].is_error);
    said.iter().for_each(|answer| assert_lacks!(answer.whole(), "hunter2x"));
}

#[test]
fn a_bad_certificate_is_allowed_for_one_site() {
    const SERVER: &str =
        "const [key, cert] = ['key.pem', 'cert.pem'].map((name) => fs.readFileSync(name));
        const server = https.createServer({ key, cert }, (_, reply) => reply.end('Intranet'));
        server.listen(0, '127.0.0.1', () => console.log(`${server.address().port}`))";
    let rig = Rig::new();
    let certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=other";
    Ran::of(Command::new("openssl").args(certify.split(' ')).current_dir(rig.work()), "").ok();
    let mut server =
        Background::start(Command::new("node").args(["-e", SERVER]).current_dir(rig.work()));
    let (port, agent) = (server.first_line(), rig.standalone());
    let refuses = |host: &str| {
        let refused = agent.refused(
            "navigate",
            json!({ "url": format!("https://{host}:{port}/") }),
            "navigation_failed",
        );
        assert_has!(refused, "ERR_CERT_", "allow_invalid");
    };
    refuses("localhost");
    rig.configure("[certificates]\nallow_invalid = ['localhost']");
    agent.go(&format!("https://localhost:{port}/"));
    assert_has!(agent.snapshot(), "Intranet");
    refuses("127.0.0.1");
}
