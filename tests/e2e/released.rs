//! What each released commit stored and offered is still there. Each has a folder in `tests/released`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};
use tabwright_tests::{Mcp, Ran, Response, Rig, Site, repository};

fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join("tests/released")).unwrap();
    let folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders
}

fn read_json(release: &Path, name: &str) -> Value {
    serde_json::from_slice(&fs::read(release.join(name)).unwrap()).unwrap()
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// Whether `found` has all that `wanted` has. Later versions may add fields and items.
fn includes(found: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(wanted) => wanted.iter().all(|(name, field)| includes(&found[name], field)),
        Value::Array(wanted) => {
            wanted.iter().all(|item| items(found).iter().any(|other| includes(other, item)))
        }
        _ => found == wanted,
    }
}

/// A copy of the release's home, whose Chrome finds the host that the home knows at `site`, and no other host.
fn open_home(release: &Path, about: &Value, site: &Site) -> Rig {
    let rig = Rig::new().with_env("TABWRIGHT_KEY", about["key"].as_str().unwrap());
    let mut tar = Command::new("tar");
    tar.arg("-xzf").arg(release.join("home.tar.gz")).arg("-C").arg(rig.home());
    Ran::of(tar.arg("--no-same-owner"), "").ok();
    let host = about["host"].as_str().unwrap();
    let rules =
        format!("--host-resolver-rules=MAP {host} 127.0.0.1:{}, MAP * ~NOTFOUND", site.port);
    let config = fs::read_to_string(rig.home().join("config.toml")).unwrap();
    rig.with_config(&format!(
        "{config}\n[browser]\nargs = {}\n",
        json!([rules, "--no-proxy-server"])
    ))
}

/// Makes one call of `home.json`, and checks what it `replies`, `sends` to the site and `writes` to files.
fn check_call(agent: &Mcp, site: &Site, call: &Value) {
    let reply = agent.ok(call["tool"].as_str().unwrap(), call["args"].clone());
    if let Some(wanted) = call.get("replies") {
        let found = serde_json::from_str(&reply).unwrap_or_else(|_| json!(reply));
        assert!(includes(&found, wanted), "{call:#}\nreplied {reply}");
    }
    for (path, headers) in fields(&call["sends"]) {
        let sent = json!(site.requests(path).last().map(|request| &request.headers));
        assert!(includes(&sent, headers), "{call:#}\nsent {sent}");
    }
    for (name, text) in fields(&call["writes"]) {
        assert_eq!(fs::read_to_string(agent.rig.work().join(name)).unwrap(), *text, "{call:#}");
    }
}

#[test]
fn all_that_a_released_home_holds_reads_back() {
    for release in releases() {
        let about = read_json(&release, "home.json");
        assert!(fields(&about["stored"]).count() > 0);
        // Each kind has a copy of its own, so that what one restores cannot pass for another's.
        for (kind, calls) in fields(&about["stored"]) {
            println!("{}: {kind}", release.display());
            let site = fields(&about["pages"]).fold(Site::new(), |site, (path, html)| {
                site.with(path, Response::page(html.as_str().unwrap()))
            });
            let agent = Mcp::start(&open_home(&release, &about, &site), &["--standalone"], None);
            items(calls).iter().for_each(|call| check_call(&agent, &site, call));
        }
    }
}

/// The ways in which `today` refuses arguments that `released` took.
fn narrowings(at: &str, released: &Value, today: &Value) -> Vec<String> {
    if today.is_null() {
        return vec![format!("{at} is gone")];
    }
    let mut found = Vec::new();
    if today.get("type").is_some_and(|kind| *kind != released["type"]) {
        found.push(format!("{at} was of type {}, and is {}", released["type"], today["type"]));
    }
    if let Some(choices) = today.get("enum")
        && !released.get("enum").is_some_and(|released| includes(choices, released))
    {
        found.push(format!("{at} takes only {choices}"));
    }
    let was_optional = |name: &&Value| !items(&released["required"]).contains(name);
    let newly_required = items(&today["required"]).iter().filter(was_optional);
    found.extend(newly_required.map(|name| format!("{at} requires {name}")));
    for (name, property) in fields(&released["properties"]) {
        found.extend(narrowings(&format!("{at}.{name}"), property, &today["properties"][name]));
    }
    if let Some(item) = today.get("items") {
        found.extend(narrowings(&format!("{at}[]"), &released["items"], item));
    }
    found
}

#[test]
fn every_released_tool_still_takes_its_arguments() {
    for release in releases() {
        let offered = read_json(&release, "offered.json");
        assert!(fields(&offered["tools"]["all"]).count() > 0);
        for (set, tools) in fields(&offered["tools"]) {
            let listed = Mcp::start(&Rig::new(), &["--standalone", "--tools", set], None).tools();
            let broken = fields(tools).flat_map(|(name, released)| {
                let today = listed.iter().find(|tool| tool["name"] == *name);
                narrowings(name, released, today.map_or(&Value::Null, |tool| &tool["inputSchema"]))
            });
            assert_eq!(broken.collect::<Vec<_>>(), [""; 0], "--tools {set} of {release:?}");
        }
    }
}

#[test]
fn an_addition_passes_and_a_narrowing_is_named() {
    let side = |choices| json!({ "type": "string", "enum": choices });
    let released = json!({ "properties": {
        "side": side(json!(["left", "right"])), "count": { "type": "integer" }, "text": {},
    } });
    let mut wider = released.clone();
    wider["properties"]["side"] = side(json!(["left", "right", "up"]));
    wider["properties"]["more"] = json!({});
    assert_eq!(narrowings("tool", &released, &wider), [""; 0]);
    let narrower = json!({
        "properties": { "side": side(json!(["left"])), "count": { "type": "string" } },
        "required": ["side"],
    });
    assert_eq!(
        narrowings("tool", &released, &narrower),
        [
            r#"tool requires "side""#,
            r#"tool.side takes only ["left"]"#,
            r#"tool.count was of type "integer", and is "string""#,
            "tool.text is gone",
        ]
    );
}

#[test]
fn every_released_command_still_has_its_flags() {
    let (rig, flag) = (Rig::new(), Regex::new(r"(?m)^ {2,6}(?:-\w, )?(--[\w-]+)").unwrap());
    for release in releases() {
        let offered = read_json(&release, "offered.json");
        assert!(fields(&offered["commands"]).count() > 0);
        for (command, flags) in fields(&offered["commands"]) {
            let words: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
            let help = rig.cli(&words).ok();
            assert!(help.contains(&format!("Usage: tabwright {command}")), "`{command}`:\n{help}");
            let today: BTreeSet<_> =
                flag.captures_iter(&help).map(|found| found.extract::<1>().1[0]).collect();
            let released = items(flags).iter().filter_map(Value::as_str);
            let gone: Vec<_> = released.filter(|flag| !today.contains(flag)).collect();
            assert_eq!(gone, [""; 0], "flags of `tabwright {command}` in {release:?}");
        }
    }
}
