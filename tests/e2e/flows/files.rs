//! The command line, and flows as files: refusing bad ones, exporting and importing.

use std::process::Command;

use super::*;

#[test]
fn a_malformed_newer_or_oversized_file_is_refused_before_anything_is_done() {
    let (site, agent) = (shop(), Rig::new().standalone());
    let flow = |step: Value| {
        json!({ "version": 1, "params": { "a": "x" }, "steps": [{ "do": "navigate", "url": site.url("/") }, step] }).to_string()
    };
    let many = json!({ "version": 1, "steps": vec![json!({ "do": "reload" }); 501] }).to_string();
    for (source, code, why) in [
        ("{\n\"version\": 1,\n\"steps\": [}".into(), "invalid_arguments", "line 3"),
        (r#"{"version": 2, "stages": []}"#.into(), "version_mismatch", "version 2"),
        (
            format!("{{\n\"description\": \"{}\"}}", "x".repeat(1 << 20)),
            "limit_exceeded",
            "1 MiB at line 2",
        ),
        (many, "limit_exceeded", "step 501"),
        (
            flow(json!({ "do": "evaluate", "expression": "1" })),
            "invalid_arguments",
            "step 2 is malformed: `do`",
        ),
        (
            flow(json!({ "do": "click", "target": { "nmae": "Add" } })),
            "invalid_arguments",
            "step 2 is malformed: unknown field `nmae`",
        ),
        (
            flow(json!({ "do": "click", "selector": "@e3" })),
            "invalid_arguments",
            "step 2 is malformed: `selector` is a ref",
        ),
        (
            flow(json!({ "do": "fill", "value": "x" })),
            "invalid_arguments",
            "step 2 is malformed: `selector` is missing",
        ),
        (
            flow(json!({ "do": "navigate", "url": "${b}" })),
            "invalid_arguments",
            "${b} is not in `params`",
        ),
        (
            flow(json!({ "do": "wait_for", "fn": "${a}" })),
            "invalid_arguments",
            "cannot hold a parameter",
        ),
        (flow(json!({ "do": "wait_for", "ms": 5 })), "invalid_arguments", "never for a time"),
        (flow(json!({ "do": "reload", "tab": 2 })), "invalid_arguments", "opens its `tab`"),
    ] {
        std::fs::write(agent.rig.work().join("bad.json"), source).unwrap();
        assert_has!(
            agent.refused("run_flow", json!({ "name": "bad.json", "params": { "a": "y" } }), code),
            why
        );
    }
    agent.refused(
        "run_flow",
        json!({ "name": agent.rig.home().join("config.toml") }),
        "file_access_denied",
    );
    assert!(site.requests("/").is_empty());
}

#[test]
fn the_command_line_runs_a_file_and_leaves_a_picture_and_a_snapshot_of_a_failure() {
    let (site, author, rig) = (shop(), Rig::new().standalone(), Rig::new());
    save_order(&author, &site);
    let as_windows_saves =
        format!("\u{feff}{:#}", read_flow(&author, "order")).replace('\n', "\r\n");
    std::fs::write(rig.work().join("order.json"), as_windows_saves).unwrap();
    let run = |title: &str, more: &[&str]| {
        let title = format!("title={title}");
        rig.cli(
            &[
                &["flow", "run", "order.json", "--param", &title, "--param", "binding=Paperback"],
                more,
            ]
            .concat(),
        )
    };
    assert_eq!(run("a=b", &[]).ok(), "a=b\n");
    let failed = run("Taken", &["--json"]);
    let result: Value = serde_json::from_str(&failed.stdout).unwrap();
    assert_eq!(
        (failed.status, &result["step"], &result["error"]["code"]),
        (1, &json!(4), &json!("flow_step_failed"))
    );
    assert!(std::fs::read(rig.work().join("order-failure.png")).unwrap().starts_with(b"\x89PNG"));
    assert_has!(
        std::fs::read_to_string(rig.work().join("order-failure.txt")).unwrap(),
        "already exists"
    );
    assert_eq!(rig.cli(&["list-sessions"]).json(), json!([]));

    rig.cli(&["flow", "import", "order.json"]).ok();
    assert_has!(rig.cli(&["flow", "import", "order.json"]).stderr, "--force");
    assert_has!(rig.cli(&["flow", "show", "order"]).ok(), "Parameter title", "4. click button");
    assert_eq!(rig.cli(&["flow", "list"]).json()[0]["steps"], 5);
    rig.cli(&["flow", "delete", "order"]).ok();
}

#[test]
fn an_exported_flow_passes_under_playwright() {
    let (site, agent) = (shop(), Rig::new().standalone());
    let person = |who| {
        format!(
            "<tr><td>{who}<td><button onclick=\"confirm('Sure?') && saw('{who}')\">Delete</button>"
        )
    };
    let more = format!(
        "<table>{}{}</table><a href=/ target=_blank>Shop</a>",
        person("Ann"),
        person("Bob")
    );
    change(&site, "/people", more);
    agent.go(&site.url("/people"));
    agent.click("tr:first-child button");
    agent.ok("dialog", json!({}));
    agent.click("text=Shop");
    agent.ok("switch_tab", json!({ "target_id": agent.own_tabs()[1]["target_id"] }));
    agent.ok("fill", json!({ "selector": "input", "value": "Tides", "submit": true }));
    agent.ok("save_flow", json!({ "name": "f", "params": { "who": "Ann", "title": "Tides" } }));
    site.saw();

    let work = agent.rig.work();
    agent.rig.cli(&["flow", "export", "f", "--output", "f.spec.mjs"]).ok();
    std::os::unix::fs::symlink(repository().join("node_modules"), work.join("node_modules"))
        .unwrap();
    std::fs::copy(
        repository().join("tests/apps/playwright.config.js"),
        work.join("playwright.config.mjs"),
    )
    .unwrap();
    let mut playwright = Command::new(work.join("node_modules/.bin/playwright"));
    playwright
        .arg("test")
        .current_dir(&work)
        .env("PARAMS", r#"{"who": "Bob", "title": "\"); (.*"}"#);
    let ran = Ran::of(&mut playwright, "");
    assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
    assert_eq!(
        (site.saw(), &posted(&site, "/add")[1]),
        (vec!["Bob".to_owned()], &"title=%22%29%3B+%28.*&binding=Paperback".to_owned())
    );
}

#[test]
fn a_recording_of_chromes_devtools_is_imported_without_its_password() {
    let (site, rig) = (shop(), Rig::new());
    let title = json!([
        ["aria/Title"],
        ["form > label:nth-of-type(1) > input"],
        ["xpath//html/body/form/label[1]/input"]
    ]);
    let mut recording = json!({ "title": "Order", "steps": [
        { "type": "setViewport", "width": 900, "height": 600, "deviceScaleFactor": 1, "isMobile": false },
        { "type": "navigate", "url": site.url("/"), "assertedEvents": [{ "type": "navigation", "url": site.url("/"), "title": "" }] },
        { "type": "click", "target": "main", "selectors": title, "offsetX": 4, "offsetY": 4 },
        { "type": "change", "target": "main", "selectors": title, "value": "Tides ${1}" },
        { "type": "keyDown", "target": "main", "key": "Tab" },
        { "type": "keyUp", "target": "main", "key": "Tab" },
        { "type": "change", "target": "main", "selectors": [["select"], ["pierce/select"]], "value": "Hardback" },
        { "type": "click", "target": "main", "selectors": [["aria/Add order[role=\"button\"]"], ["button"]],
          "assertedEvents": [{ "type": "navigation", "url": site.url("/add"), "title": "" }] },
    ] });
    let import = |recording: &Value| {
        std::fs::write(rig.work().join("My order.json"), recording.to_string()).unwrap();
        rig.cli(&["flow", "import", "My order.json", "--force"])
    };
    import(&recording).ok();
    rig.cli(&["flow", "run", "my-order"]).ok();
    assert_eq!(posted(&site, "/add"), ["title=Tides+%24%7B1%7D&binding=Hardback"]);

    recording["steps"][4] =
        json!({ "type": "change", "selectors": [["aria/Password"], ["#pw"]], "value": "hunter2" });
    assert_has!(import(&recording).ok(), "Secret my-order-password");
    assert_lacks!(rig.cli(&["flow", "show", "my-order", "--json"]).ok(), "hunter2");
    recording["steps"][4] = json!({ "type": "customStep", "name": "x" });
    assert_has!(import(&recording).stderr, "step 5 of the recording", "customStep");
}
