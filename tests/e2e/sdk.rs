//! Tests in Node.js: the official TypeScript SDK as the client, and Chrome's accessibility tree as the oracle.

use std::process::Command;

use serde_json::{Value, json};
use tabwright_tests::*;

fn run(rig: &Rig, script: &str) -> String {
    let sysroot = Ran::of(Command::new("rustc").args(["--print", "sysroot"]), "").ok();
    let mut node = Command::new("node");
    node.arg(repository().join("tests").join(script))
        .arg(binary())
        .arg(format!("{}/share/doc/rust/html", sysroot.trim()));
    node.current_dir(rig.work())
        .envs(rig.command().get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = Ran::of(&mut node, "").ok();
    // `--nocapture` shows the counts.
    print!("{output}");
    output
}

#[test]
fn the_official_client_reads_an_example_in_the_rust_documentation() {
    assert_has!(run(&Rig::new(), "sdk/rust-docs.js"), "vec.retain(|&x| x % 2 == 0);");
}

#[test]
fn roles_and_names_agree_with_chromes_accessibility_tree() {
    assert_has!(run(&Rig::new(), "sdk/names.js"), "Rust documentation: ");
}

#[test]
fn gitea_is_used_by_refs_and_its_controls_agree_with_chromes_tree() {
    let gitea = Gitea::start();
    gitea.api("POST", "/user/repos", json!({ "name": "notes", "auto_init": true }));
    let repository = format!("/repos/{}/notes", Gitea::USER);
    for name in ["urgent", "later"] {
        gitea.api(
            "POST",
            &format!("{repository}/labels"),
            json!({ "name": name, "color": "#ee0701" }),
        );
    }
    let rig = Rig::new()
        .with_env("GITEA_ORIGIN", &gitea.origin)
        .with_env("GITEA_USER", Gitea::USER)
        .with_env("GITEA_PASSWORD", Gitea::PASSWORD);
    assert_has!(run(&rig, "sdk/gitea.js"), "Gitea: ");
    let issue = gitea.api("GET", &format!("{repository}/issues/1"), Value::Null);
    assert_eq!(
        [&issue["title"], &issue["body"], &issue["labels"][0]["name"]],
        ["Roof leaks", "Since **Monday**.", "urgent"]
    );
}

#[test]
fn real_widgets_are_used_by_refs_and_their_controls_agree_with_chromes_tree() {
    assert_has!(run(&Rig::new(), "widgets/run.js"), "Widgets: ");
}

#[test]
fn each_fault_of_a_minified_react_app_is_traced_in_two_small_calls() {
    let axe = repository().join("node_modules/axe-core/axe.min.js");
    let rig = Rig::new().with_config(&format!("[inspect]\naxe = {}", json!(axe)));
    assert_has!(run(&rig, "widgets/faulty/diagnose.js"), "| A slow click |");
}
