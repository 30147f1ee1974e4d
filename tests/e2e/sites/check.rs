//! `tabwright adapter check`, against the stand-ins.

use serde_json::json;
use tabwright_tests::{Rig, StandIn, assert_has, assert_lacks};

fn signed_in(site: &str, origin: &str) -> (StandIn, Rig) {
    let stand_in = StandIn::start(site);
    let rig = stand_in.rig();
    rig.cli(&["navigate", &format!("{origin}/sign-in")]).ok();
    (stand_in, rig)
}

#[test]
fn every_built_in_read_runs_with_values_from_the_users_own_lists() {
    for (site, origin, last_line) in [
        ("linear", "https://linear.app", "5 worked."),
        ("notion", "https://app.notion.com", "4 worked."),
        ("gmail", "https://mail.google.com", "4 worked."),
    ] {
        let (stand_in, rig) = signed_in(site, origin);
        let before = stand_in.world()["state"].take();
        assert_has!(rig.cli(&["adapter", "check", site]).ok(), last_line);
        assert_eq!(stand_in.world()["state"], before);
    }
}

#[test]
fn a_report_names_what_changed_and_holds_no_data_of_the_user() {
    let (stand_in, rig) = signed_in("jira", "https://acme.atlassian.net");
    let check = || {
        rig.cli(&[
            "adapter",
            "check",
            "jira",
            "--params",
            r#"{"jql": "project = ENG", "project_key": "ENG"}"#,
        ])
    };
    let good = check().ok();
    assert_has!(good, "jira (built-in), tabwright", "ok   get-issue", "6 worked.");

    stand_in.set(json!({ "mode": "renamed" }));
    let bad = check();
    assert_ne!(bad.status, 0);
    assert_has!(
        bad.stdout,
        "FAIL search-issues: unexpected_reply (Expected string for an issue's key",
        "skip get-issue: it needs `issue_key`"
    );
    assert_lacks!(good + &bad.stdout + &bad.stderr, "acme", "ENG", "Task", "Project");
    assert_has!(rig.cli(&["adapter", "check", "jura"]).stderr, "no adapter for jura");
}
