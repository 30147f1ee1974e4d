//! `cdp_url`. A TLS gateway in front of a real Chrome stands in for a hosted service.

use std::process::Command;

use serde_json::json;
use tabwright_tests::*;

const IN_HEADER: &str = "header-secret-41";
const IN_QUERY: &str = "query-secret-42";

#[test]
fn a_hosted_browser_is_reached_with_credentials_that_are_never_shown() {
    let report = "for (const f of this.files) f.bytes().then(b => saw([f.name, f.type, b.length, b.reduce((sum, x) => (sum * 31 + x) % 65521, 0)]))";
    let site = Site::new()
        .with_page(
            "/",
            &format!("<input type=file onchange=\"{report}\"><a href=/file download=a.csv>Get</a>"),
        )
        .with("/file", Response::text("a,b"));
    let rig = Rig::new().with_env("TABWRIGHT_LOG", "trace");
    let chrome = PersonsChrome::start(&rig, "about:blank", None);
    let certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=gateway \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    Ran::of(Command::new("openssl").args(certify.split_whitespace()).current_dir(rig.work()), "")
        .ok();
    let mut node = Command::new("node");
    node.arg(repository().join("tests/sites/gateway.js")).current_dir(rig.work());
    node.args([
        chrome.ask("/json/version")["webSocketDebuggerUrl"].as_str().unwrap(),
        IN_HEADER,
        IN_QUERY,
    ]);
    let mut gateway = Background::start(&mut node);
    let origin = format!("wss://127.0.0.1:{}", gateway.first_line());
    let configure = |key: &str| {
        rig.configure(&format!(
            "[[profiles]]\nname = 'far'\ncdp_url = '{origin}/?token={IN_QUERY}'\nheaders = {{ X-Api-Key = '{key}' }}\nblocked_tools = ['save_pdf']"
        ))
    };
    let open = json!({ "profile": "far" });
    configure(IN_HEADER);
    let mut said = rig.with_env("TABWRIGHT_LOG", "off").standalone().refused(
        "open_session",
        open.clone(),
        "launch_failed",
    );
    assert_has!(said, "certificate");

    // The daemon is started by a command, whose own log is then not in the test's output.
    let trusting = rig.with_env("SSL_CERT_FILE", rig.work().join("cert.pem").to_str().unwrap());
    said += &trusting.cli(&["list-profiles"]).ok();
    let agent = trusting.with_env("TABWRIGHT_LOG", "off").mcp();
    configure(&format!("{IN_HEADER}-expired"));
    said += &agent.refused("open_session", open.clone(), "permission_denied");
    assert_has!(said, format!("\"cdp_url\": \"{origin}\""), "HTTP 401", "REDACTED");

    configure(IN_HEADER);
    agent.ok("open_session", open);
    agent.go(&site.url("/"));
    assert_eq!(agent.json("list_tabs", json!({})).as_array().unwrap().len(), 1);
    let bytes: Vec<u8> = (0..1_200_000u32).map(|at| (at % 251 + at / 70_000) as u8).collect();
    std::fs::write(rig.work().join("it's \"é\".png"), &bytes).unwrap();
    agent.ok("upload", json!({ "selector": "input", "files": "it's \"é\".png" }));
    eventually("the page reads the file", || {
        !site.requests("/saw").iter().all(|seen| seen.method == "GET")
    });
    let sum = bytes.iter().fold(0, |sum, byte| (sum * 31 + u32::from(*byte)) % 65521);
    assert_eq!(site.saw(), [format!("it's \"é\".png,image/png,1200000,{sum}")]);
    std::fs::File::create(rig.work().join("huge")).unwrap().set_len((64 << 20) + 1).unwrap();
    agent.refused("upload", json!({ "selector": "input", "files": "huge" }), "limit_exceeded");
    agent.go("/");
    assert_has!(agent.click("a"), "The download of a.csv was refused", "cdp_url");
    agent.refused("list_downloads", json!({}), "unsupported");
    agent.ok("close_session", json!({}));
    assert_eq!(chrome.tabs(), ["about:blank"]);

    let log = std::fs::read_to_string(rig.home().join("run/daemon.log")).unwrap();
    assert_has!(log, "TRACE");
    assert_lacks!(said + &log + &rig.cli(&["audit", "--json"]).ok(), IN_HEADER, IN_QUERY);

    // The profile's rules hold when its browser is attached under another name.
    agent.ok(
        "attach_session",
        json!({ "debug_url": format!("{origin}/?token={IN_QUERY}&key={IN_HEADER}") }),
    );
    agent.refused("save_pdf", json!({}), "permission_denied");
}
