//! Who gets into the view, and what it shows.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;

use super::*;

/// The status line and the headers of the reply.
fn get(port: u16, path: &str, headers: &[String]) -> String {
    let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
    write!(socket, "GET {path} HTTP/1.1\r\n{}\r\n\r\n", headers.join("\r\n")).unwrap();
    let lines = BufReader::new(socket).lines().map(Result::unwrap);
    lines.take_while(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

fn daemon_pid(rig: &Rig) -> u32 {
    rig.cli(&["daemon", "status", "--json"]).json()["pid"].as_u64().unwrap() as u32
}

fn listening(rig: &Rig) -> String {
    let pid = daemon_pid(rig).to_string();
    Ran::of(Command::new("lsof").args(["-nP", "-a", "-p", &pid, "-iTCP", "-sTCP:LISTEN"]), "")
        .stdout
}

#[test]
fn only_a_fresh_key_at_the_views_own_address_gets_in() {
    let rig = Rig::new();
    Ran::of(rig.command().env("TABWRIGHT_LOG", "trace").arg("list-sessions"), "").ok();
    let agent = rig.mcp();
    agent.ok("list_sessions", json!({}));
    assert_eq!(listening(&rig), "");
    agent.refused("watch", json!({ "key_digest": "" }), "unsupported_tool");
    let url: url::Url = link(&rig).parse().unwrap();
    let (port, with_key) = (url.port().unwrap(), format!("/?{}", url.query().unwrap()));
    assert_has!(listening(&rig), format!("127.0.0.1:{port} (LISTEN)"));

    let (host, origin) =
        (format!("Host: 127.0.0.1:{port}"), format!("Origin: http://127.0.0.1:{port}"));
    let (other_host, other_origin) =
        (format!("Host: shop.test:{port}"), "Origin: http://127.0.0.1:1".to_owned());
    for (path, headers, status) in [
        ("/", vec![host.clone()], "401"),
        ("/?key=00", vec![host.clone()], "401"),
        (&with_key, vec![other_host.clone()], "403"),
        (&with_key, vec![host.clone(), other_origin.clone()], "403"),
    ] {
        assert_has!(get(port, path, &headers), format!("HTTP/1.1 {status}"));
    }
    let traded = get(port, &with_key, std::slice::from_ref(&host));
    assert_has!(traded, "303", "HttpOnly");
    assert_has!(get(port, &with_key, std::slice::from_ref(&host)), "401");

    let header = |name: &str| traded.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    let (folder, pair) = (header("location: "), header("set-cookie: ").split(';').next().unwrap());
    let cookie = format!("Cookie: {pair}");
    assert_has!(
        get(port, folder, &[host.clone(), cookie.clone()]),
        "200 OK",
        "frame-ancestors 'none'"
    );
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    for (headers, status) in [
        ([&host, &origin, &cookie], "101"),
        ([&host, &other_origin, &cookie], "403"),
        ([&other_host, &origin, &cookie], "403"),
        ([&host, &cookie, &"Accept: */*".to_owned()], "403"),
        ([&host, &origin, &"Cookie: tabwright_view=00".to_owned()], "401"),
    ] {
        let headers = [headers.map(String::clone).to_vec(), vec![upgrade.into()]].concat();
        assert_has!(get(port, &format!("{folder}socket"), &headers), format!("HTTP/1.1 {status}"));
    }
    assert_lacks!(
        stored_bytes(rig.home()),
        &with_key["/?key=".len()..],
        pair.split_once('=').unwrap().1
    );
    assert_has!(rig.cli(&["watch", "--json", "--session", "s9"]).stderr, "session_not_found");
}

#[test]
fn the_agents_browser_cannot_open_the_view_even_with_the_link() {
    let (rig, site) = (Rig::new(), Site::new().with_page("/", "<a id=link>View</a>"));
    let (agent, url) = (agent_at(&rig, &site), link(&rig));
    site.route("/redirect", {
        let url = url.clone();
        move |_| Response::redirect(&url)
    });
    for tool in ["navigate", "new_tab"] {
        for url in
            [url.clone(), url.replace("127.0.0.1", "localhost"), url.replace("127.0.0.1", "0x7f.1")]
        {
            agent.refused(tool, json!({ "url": url }), "permission_denied");
        }
    }
    agent.eval(&format!("await fetch({}, {{ mode: 'no-cors' }}).catch(String)", json!(url)));
    agent.eval(&format!("void open({})", json!(url)));
    assert!(agent.call("navigate", json!({ "url": site.url("/redirect") })).is_error);
    agent.go(&site.url("/"));
    // None of that has spent the key.
    let person = Rig::new().mcp();
    person.go(&url);
    Person(person).sees("The agent has control");
}

#[test]
fn the_view_says_when_there_is_no_session_or_no_daemon_and_comes_back() {
    let rig = Rig::new();
    let person = Person::watching(&rig);
    person.sees("No session is open");
    kill(daemon_pid(&rig));
    person.sees("The daemon is not running");
    let site = Site::new().with_page("/", "<title>Back again</title><body bgcolor=blue>");
    let _agent = agent_at(&rig, &site);
    person.sees("Back again");
    eventually("the picture shows the page", || person.pixels_of(2) > 100_000);
}

#[test]
fn the_view_shows_steps_and_the_cursor_with_a_pages_text_as_text_and_secrets_covered() {
    let page = r#"<title>&lt;img src=x id=planted></title><style>* { font: bold 40px sans-serif; color: blue }</style>
        <button onclick="shown.textContent = 'Zq8xK2mW' + 'v9Lp4sTn'; document.title += shown.textContent">&lt;b id=planted>Show</button>
        <p id=shown style="color: red"></p><p style="color: lime" id=later></p>"#;
    let (rig, site) = (Rig::new(), Site::new().with_page("/", page));
    seal(&rig, &["token"], "Zq8xK2mWv9Lp4sTn").ok();
    let agent = agent_at(&rig, &site);
    let person = Person::watching(&rig);
    person.sees("Navigate");
    agent.click("button");
    agent.refused("click", json!({ "selector": "#absent", "timeout_ms": 0 }), "element_not_found");
    agent.eval("later.textContent = 'Later'");
    eventually("the picture is new", || {
        assert_eq!(person.pixels_of(0), 0, "the secret shows");
        person.pixels_of(1) > 100
    });
    assert!(person.pixels_of(0) == 0 && person.pixels_of(2) > 100);
    person.sees("nothing matches");
    assert_has!(person.timeline(), r#"Clicked button "<b id=planted>Show""#, "Failed");
    person.sees("<img src=x id=planted>[SECRET:token]");
    assert_eq!(
        person.0.eval(
            "[!!document.querySelector('#planted'), document.querySelector('#cursor').hidden]"
        ),
        json!([false, false])
    );
}
