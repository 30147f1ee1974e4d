//! The official MCP conformance suite. Whatever docs/fleet.md does not list as not applying must pass.

use std::process::Command;

use regex::Regex;
use serde_json::Value;
use tabwright_tests::*;

/// The names in code spans in the first column of the table under `heading`. A `*` stands for any text.
fn listed(heading: &str) -> Vec<Regex> {
    let docs = std::fs::read_to_string(repository().join("docs/fleet.md")).unwrap();
    let rows = docs
        .split_once(heading)
        .unwrap()
        .1
        .lines()
        .skip(1)
        .take_while(|line| line.starts_with('|'));
    let names = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2));
    names.map(|name| Regex::new(&format!("^{}$", name.replace('*', ".*"))).unwrap()).collect()
}

#[test]
fn every_scenario_that_applies_passes() {
    let rig = Rig::new();
    let mut node = Command::new(repository().join(".tools/node/bin/node"));
    node.arg(repository().join("tests/sdk/conformance.js")).arg(binary()).current_dir(rig.work());
    node.envs(rig.command().get_envs().filter_map(|(name, value)| Some((name, value?))));
    let results = Ran::of(&mut node, "").json();

    let (scenarios, checks) =
        (listed("| Scenario that does not apply"), listed("| Check that does not apply"));
    let is_in = |list: &[Regex], name: &str| list.iter().any(|pattern| pattern.is_match(name));
    let mut passed = Vec::new();
    for (scenario, outcomes) in
        results.as_object().unwrap().iter().filter(|(name, _)| !is_in(&scenarios, name))
    {
        let counts = |check: &&Value| {
            !is_in(&checks, check["id"].as_str().unwrap()) && check["status"] != "INFO"
        };
        for check in outcomes.as_array().unwrap().iter().filter(counts) {
            assert_eq!(check["status"], "SUCCESS", "{scenario}: {check:#}");
            passed.push(scenario);
        }
    }
    let count = passed.len();
    passed.dedup();
    let docs = std::fs::read_to_string(repository().join("docs/fleet.md")).unwrap();
    assert_has!(docs, format!("passes {count} checks in {} scenarios", passed.len()));
}
