//! The tests of `tests/engine`, which ask the page scripts directly, in Node.js and with no host in between.

use std::path::PathBuf;
use std::process::Command;

use tabwright_core::platform;
use tabwright_tests::*;

fn run(file: &str) {
    let chrome = std::env::var_os("TABWRIGHT_CHROME")
        .map(PathBuf::from)
        .or_else(|| platform::find_browser(&std::env::vars().collect()))
        .unwrap();
    let mut node = Command::new("node");
    node.arg(repository().join("tests/engine").join(file)).env("TABWRIGHT_CHROME", chrome);
    Ran::of(&mut node, "").ok();
}

#[test]
fn a_bundle_is_one_expression() {
    run("bundles.test.js");
}

#[test]
fn a_first_view_replies_before_it_reads_contexts() {
    run("after-reply.test.js");
}

#[test]
fn frames_and_hit_tests_are_spent_only_where_they_matter() {
    run("quiet.test.js");
}

#[test]
fn elements_are_described_for_locators() {
    run("locator.test.js");
}
