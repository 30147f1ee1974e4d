//! Core's modules are floors, and each may use only those below it. `docs/architecture.md` describes them.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use regex::Regex;
use tabwright_core::Service;
use tabwright_tests::repository;

/// From the ground up.
const FLOORS: [&str; 8] = ["base", "cdp", "browser", "page", "tab", "session", "pipeline", "tools"];

/// A file of one of the floors.
struct Source {
    /// From `src`, as in `page/input/drag.rs`.
    path: String,
    /// Without its comments.
    code: String,
}

impl Source {
    fn new(path: &str, text: &str) -> Self {
        let lines: Vec<&str> = text
            .lines()
            .map(|line| if line.trim_start().starts_with("//") { "" } else { line })
            .collect();
        Self { path: path.into(), code: lines.join("\n") }
    }

    fn floor(&self) -> usize {
        level(self.path.split('/').next().unwrap()).unwrap()
    }

    /// The first group of each match.
    fn all(&self, pattern: &str) -> Vec<&str> {
        Regex::new(pattern)
            .unwrap()
            .captures_iter(&self.code)
            .map(|found| found.get(1).unwrap().as_str())
            .collect()
    }
}

fn level(floor: &str) -> Option<usize> {
    FLOORS.iter().position(|name| *name == floor)
}

fn read_folder(src: &Path, folder: &str) -> Vec<Source> {
    let read = |entry: std::io::Result<fs::DirEntry>| {
        let path = format!("{folder}/{}", entry.unwrap().file_name().display());
        match (src.join(&path).is_dir(), path.ends_with(".rs")) {
            (true, _) => read_folder(src, &path),
            (_, true) => vec![Source::new(&path, &fs::read_to_string(src.join(&path)).unwrap())],
            _ => Vec::new(),
        }
    };
    fs::read_dir(src.join(folder)).unwrap().flat_map(read).collect()
}

fn core() -> Vec<Source> {
    FLOORS
        .iter()
        .flat_map(|floor| read_folder(&repository().join("crates/core/src"), floor))
        .collect()
}

/// Every path into the crate must name a floor, since the root's own names come from all of them.
fn upward_paths(source: &Source) -> Vec<String> {
    let is_allowed = |name: &str| {
        let is_protocol_in_a_tool = name == "cdp" && FLOORS[source.floor()] == "tools";
        level(name).is_some_and(|used| used <= source.floor()) && !is_protocol_in_a_tool
    };
    let named = source.all(r"\bcrate::(\w+|\W)").into_iter().filter(|name| !is_allowed(name));
    let depth = source.path.trim_end_matches("/mod.rs").split('/').count();
    // One `super` in an inline module of tests stays within the file.
    let climbs = source
        .all(r"\b((?:super::)+.)")
        .into_iter()
        .filter(|path| *path != "super::*" && path.matches("super::").count() >= depth);
    named.map(|name| format!("crate::{name}")).chain(climbs.map(String::from)).collect()
}

/// A method that a higher floor adds to a lower floor's type could be called from below with no import.
fn methods_added_from_above(sources: &[Source]) -> Vec<String> {
    let mut homes: HashMap<&str, Vec<usize>> = HashMap::new();
    for source in sources {
        for name in source.all(r"\b(?:struct|enum) (\w+)") {
            homes.entry(name).or_default().push(source.floor());
        }
    }
    let mut found = Vec::new();
    for source in sources {
        let extended = source.all(r"(?m)^impl(?:<[^>]*>)? (?:\w+::)*(\w+)(?:<[^>]*>)? \{");
        let is_foreign =
            |name: &&str| homes.get(name).is_some_and(|floors| !floors.contains(&source.floor()));
        found.extend(
            extended
                .into_iter()
                .filter(is_foreign)
                .map(|name| format!("{}: impl {name}", source.path)),
        );
    }
    found
}

fn violations(sources: &[Source]) -> Vec<String> {
    let paths = sources.iter().flat_map(|source| {
        upward_paths(source).into_iter().map(|path| format!("{}: {path}", source.path))
    });
    paths.chain(methods_added_from_above(sources)).collect()
}

#[test]
fn no_floor_uses_one_above_it() {
    let sources = core();
    assert!(sources.len() > 100, "only {} source files were found", sources.len());
    assert_eq!(violations(&sources), [""; 0]);
}

#[test]
fn every_module_is_a_floor_or_the_released_paths() {
    for entry in fs::read_dir(repository().join("crates/core/src")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            level(&name).is_some() || name == "released" || name == "lib.rs",
            "{name} is on no floor"
        );
    }
}

#[test]
fn each_way_of_reaching_up_is_caught() {
    let faults_with = |path: &str, text: &str| {
        violations(&[Source::new("page/mod.rs", "pub struct Page {}"), Source::new(path, text)])
            .len()
    };
    for (path, text) in [
        ("page/input/drag.rs", "use crate::tab::Tab;"),
        ("page/input/drag.rs", "fn f(call: &crate::pipeline::Call) {}"),
        ("page/input/drag.rs", "use crate::Call;"),
        ("page/input/drag.rs", "use crate::{base, tab};"),
        ("page/input/drag.rs", "use super::super::super::tab::Tab;"),
        ("base/mod.rs", "use super::cdp::Cdp;"),
        ("tools/act.rs", "use crate::cdp::Cdp;"),
        ("pipeline/call.rs", "impl Page {\n}"),
    ] {
        assert_eq!(faults_with(path, text), 1, "{path}: {text}");
    }
    assert_eq!(
        faults_with(
            "page/input/drag.rs",
            "use crate::cdp::Cdp;\nuse super::super::Page;\nimpl Page {\n}"
        ),
        0
    );
}

#[test]
fn the_pipeline_knows_no_tool_by_name() {
    let tools = Service::catalog(Vec::new());
    for source in core().iter().filter(|source| source.path.starts_with("pipeline/")) {
        // A schema's choices are values of an argument, such as `observe`.
        let lines = source
            .code
            .lines()
            .take_while(|line| *line != "#[cfg(test)]")
            .filter(|line| !line.contains(r#""enum": ["#));
        for line in lines {
            let named = tools.iter().find(|tool| line.contains(&format!("\"{}\"", tool.name)));
            assert!(named.is_none(), "{}: {line}", source.path);
        }
    }
}

#[test]
fn commands_and_events_are_named_only_where_they_get_their_types() {
    for source in core().iter().filter(|source| !source.path.starts_with("cdp/")) {
        assert_eq!(
            source.all(r#""([A-Z][A-Za-z]+\.[a-z]+[A-Za-z]*)""#),
            [""; 0],
            "{}",
            source.path
        );
    }
}
