//! `release-notes` and `update`, from the changelog that is built in.

use serde_json::{Value, json};
use tabwright_core::{Error, Result};

const CHANGELOG: &str = include_str!("../../CHANGELOG.md");
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Its three numbers, and then whether it is past its pre-releases. `v1.2` is 1.2.0.
fn parse(version: &str) -> Option<([u64; 3], bool)> {
    let version = version.trim().trim_start_matches(['v', 'V']).split('+').next()?;
    let (numbers, early) = version.split_once('-').unwrap_or((version, ""));
    let mut parts = [0; 3];
    for (at, number) in numbers.split('.').enumerate() {
        *parts.get_mut(at)? = number.parse().ok()?;
    }
    Some((parts, early.is_empty()))
}

/// Each `## VERSION` with its bullets, oldest first.
fn releases(changelog: &str) -> Vec<(&str, Vec<String>)> {
    let mut releases: Vec<(&str, Vec<String>)> = Vec::new();
    for line in changelog.lines() {
        let bullets = releases.last_mut().map(|release| &mut release.1);
        match (line.strip_prefix("## "), line.strip_prefix("- "), bullets) {
            (Some(heading), ..) => releases.push((heading.trim(), Vec::new())),
            (_, Some(bullet), Some(bullets)) => bullets.push(bullet.trim().into()),
            (.., Some(bullets)) if line.starts_with("  ") => {
                bullets.last_mut().into_iter().for_each(|last| *last += &line[1..]);
            }
            _ => {}
        }
    }
    releases.reverse();
    releases
}

pub fn notes(since: &str) -> Result<Value> {
    let known = parse(since).ok_or_else(|| {
        Error::invalid(format!("`{since}` is not a version")).hint("Write it as 0.1.0.")
    })?;
    let newer = releases(CHANGELOG).into_iter().filter(|(version, _)| parse(version) > Some(known));
    let changes: Value =
        newer.map(|(version, bullets)| json!({ "version": version, "bullets": bullets })).collect();
    Ok(json!({ "currentVersion": VERSION, "since": since, "changes": changes }))
}

pub fn how_to_update() -> Value {
    json!({
        "currentVersion": VERSION,
        "updated": false,
        "note": "tabwright does not replace itself. If npm installed it, run `npm install --global tabwright@latest`. If it was built from source, run these steps in that folder. Open sessions carry over to the new version.",
        "steps": [
            "git pull",
            "cargo install --locked --path crates/tabwright",
            format!("tabwright release-notes --since {VERSION}"),
        ],
        "withTheExtension": ["tabwright install", "tabwright self-reload"],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_changelog_is_in_order_and_ends_at_this_version() {
        let all = releases(CHANGELOG);
        assert_eq!(all.last().map(|release| release.0), Some(VERSION));
        assert!(
            all.iter().all(|(version, bullets)| parse(version).is_some() && !bullets.is_empty())
        );
        assert!(all.is_sorted_by_key(|release| parse(release.0)));
    }

    #[test]
    fn versions_compare_by_number_and_bullets_may_wrap() {
        let order =
            ["0.2", "v0.9.1", "0.10.0-rc.1", "0.10.0+5", "1"].map(|each| parse(each).unwrap());
        assert!(order.is_sorted_by(|a, b| a < b));
        assert_eq!(["", "1.x", "1.2.3.4", "-1"].map(parse), [None; 4]);
        let found =
            releases("# Log\n- stray\n## 2.0.0\r\n\n- one\r\n  more\n- two\n## 1.0.0\n- old\n");
        assert_eq!(json!(found), json!([["1.0.0", ["old"]], ["2.0.0", ["one more", "two"]]]));
    }
}
