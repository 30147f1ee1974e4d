//! Tests in Node.js: the official TypeScript SDK as the client, and Chrome's accessibility tree as the oracle.

use std::process::Command;

use tabwright_tests::*;

fn run(script: &str) -> String {
    let rig = Rig::new();
    let sysroot = Ran::of(Command::new("rustc").args(["--print", "sysroot"]), "").ok();
    let mut node = Command::new("node");
    node.arg(repository().join("tests/sdk").join(script))
        .arg(binary())
        .arg(format!("{}/share/doc/rust/html", sysroot.trim()));
    node.current_dir(rig.work())
        .envs(rig.command().get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::of(&mut node, "").ok()
}

#[test]
fn the_official_client_reads_an_example_in_the_rust_documentation() {
    assert_has!(run("rust-docs.js"), "vec.retain(|&x| x % 2 == 0);");
}

#[test]
fn roles_and_names_agree_with_chromes_accessibility_tree() {
    assert_has!(run("oracle.js"), "agree");
}
