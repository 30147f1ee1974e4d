//! `audit_page`, and where it gets axe-core.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tabwright_tests::*;

fn real_axe() -> PathBuf {
    repository().join("node_modules/axe-core/axe.min.js")
}

fn read_json(agent: &Mcp, name: &str) -> Value {
    serde_json::from_slice(&fs::read(agent.rig.work().join(name)).unwrap()).unwrap()
}

/// Each violation as its rule and its element's selector.
fn findings(violations: &Value) -> Vec<String> {
    let of_rule = |found: &Value| {
        found["elements"]
            .as_array()
            .unwrap()
            .iter()
            .map(|element| format!("{} {}", found["rule"], element["selector"]))
            .collect::<Vec<_>>()
    };
    let mut all: Vec<_> = violations.as_array().unwrap().iter().flat_map(of_rule).collect();
    all.sort();
    all
}

#[test]
fn every_frame_is_checked_under_a_strict_policy_as_axe_itself_would() {
    let site = Site::new()
        .with("/axe.js", Response::new("text/javascript", fs::read(real_axe()).unwrap()));
    let outer = format!(
        "<title>A</title><img src=/a.png><iframe title=B src='{}'></iframe><p id=axe><template shadowrootmode=open><button></button></template></p>",
        site.other_url("$PREFIX/inner")
    );
    let inner = "<input id=pin type=password value=hush><input id=b><input id=c><input id=d>";
    for (prefix, head, policy) in [
        ("/strict", "", "default-src 'none'; frame-src *; require-trusted-types-for 'script'"),
        (
            "/open",
            "<script src=/axe.js></script><script>axe.configure({ allowedOrigins: ['<unsafe_all_origins>'] })</script>",
            "",
        ),
    ] {
        for (name, html) in [("outer", outer.as_str()), ("inner", inner)] {
            let page = Response::page(&(head.to_owned() + &html.replace("$PREFIX", prefix)))
                .header("content-security-policy", policy);
            site.route(&format!("{prefix}/{name}"), move |_| page.clone());
        }
    }
    let agent = Rig::new().standalone();
    agent.go(&site.url("/open/outer"));
    let direct = agent.eval("(await axe.run()).violations.map(({ id, nodes }) => ({ rule: id, elements: nodes.map(({ target }) => ({ selector: target.flat().join(' >> ') })) }))");

    agent.go(&site.url("/strict/outer"));
    let audit = json!({ "checks": ["accessibility"], "path": "all.json" });
    assert_has!(agent.refused("audit_page", audit.clone(), "unsupported"), "install-axe");
    let project = agent.rig.work().join("node_modules/axe-core");
    fs::create_dir_all(&project).unwrap();
    fs::copy(real_axe(), project.join("axe.min.js")).unwrap();
    let report = agent.json("audit_page", audit);
    let whole = read_json(&agent, "all.json");
    assert_eq!(findings(&whole["accessibility"]["violations"]), findings(&direct));
    assert_lacks!(whole, "hush");

    let of_rule = |rule: &str| {
        report["accessibility"]["violations"]
            .as_array()
            .unwrap()
            .iter()
            .find(|found| found["rule"] == rule)
            .unwrap()
    };
    let labels = of_rule("label");
    assert_eq!((&labels["count"], labels["elements"].as_array().unwrap().len()), (&json!(4), 3));
    let reference = labels["elements"][1]["element"].as_str().unwrap().rsplit(' ').next().unwrap();
    assert_eq!(
        agent.json("get", json!({ "what": "attr", "name": "id", "selector": reference }))["value"],
        "b"
    );
    assert_has!(of_rule("button-name")["elements"][0]["element"], "button @e");
}

#[cfg(unix)]
#[test]
fn what_npm_gives_is_installed_only_if_it_has_the_releases_hash() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::new();
    let (npm, given) = (rig.work().join("npm"), rig.work().join("given.js"));
    fs::write(&npm, "#!/bin/sh\nmkdir -p node_modules/axe-core && cp \"${0%/*}/given.js\" node_modules/axe-core/axe.min.js").unwrap();
    fs::set_permissions(&npm, fs::Permissions::from_mode(0o755)).unwrap();
    let rig = rig
        .with_env("PATH", &format!("{}:{}", rig.work().display(), std::env::var("PATH").unwrap()));
    fs::write(&given, "alert(1)").unwrap();
    assert_has!(rig.cli(&["install-axe"]).stderr, "another hash");
    assert!(!rig.home().join("axe.min.js").exists());

    fs::copy(real_axe(), &given).unwrap();
    rig.cli(&["install-axe"]).ok();
    assert_has!(rig.cli(&["audit-page", "accessibility"]).ok(), "document-title");
}

#[test]
fn a_trace_has_the_load_and_no_credential() {
    let page = "<link rel=stylesheet href=/slow.css?token=hush><h1>Shop</h1><script>for (const end = Date.now() + 80; Date.now() < end; );</script>";
    let style = Response::new("text/css", "h1 { color: red }").header("x-auth-token", "hush");
    let (site, agent) =
        (Site::new().with_page("/", page).with("/slow.css", style), Rig::new().standalone());
    agent.go(&site.url("/"));
    let answer = agent.call("audit_page", json!({ "trace": "load.json" }));
    assert_has!(answer.meta["_warning"], "Accessibility was not checked");
    let performance = &answer.json()["performance"];
    assert_has!(performance["blocking"], "/slow.css?token=REDACTED");
    assert!(performance["long_tasks"]["longest"][0]["ms"].as_u64() >= Some(79), "{performance}");
    let trace = read_json(&agent, "load.json")["traceEvents"].to_string();
    assert_has!(
        trace,
        "TracingStartedInBrowser",
        "navigationStart",
        "ResourceSendRequest",
        "slow.css?token=REDACTED"
    );
    assert_lacks!(trace, "hush");
}
