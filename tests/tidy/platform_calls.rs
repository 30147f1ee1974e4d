//! Unix calls live in modules named `platform`, so that a port to another system has few places to change.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use tabwright_tests::repository;

/// `process_group` is listed because tokio's `Command` has it with no import to give it away.
static UNIX_CALL: LazyLock<Regex> = LazyLock::new(|| {
    let names = [
        r"\bos::(unix|fd|linux|macos|\{)",
        r"\b(libc|rustix|nix|unix)::",
        r"\b(net|signal)::unix\b",
        r"\bUnix(Stream|Listener|Datagram|Socket)\b",
        r"\.process_group\(",
    ];
    Regex::new(&names.join("|")).unwrap()
});

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn sources_outside_platform(path: PathBuf) -> Vec<PathBuf> {
    if path.file_stem().is_some_and(|name| name == "platform") {
        Vec::new()
    } else if path.is_dir() {
        entries(&path).flat_map(sources_outside_platform).collect()
    } else {
        Vec::from_iter(path.extension().is_some_and(|kind| kind == "rs").then_some(path))
    }
}

#[test]
fn only_platform_modules_make_unix_calls() {
    let crates = entries(&repository().join("crates"));
    let sources: Vec<_> =
        crates.flat_map(|folder| sources_outside_platform(folder.join("src"))).collect();
    assert!(sources.len() > 100, "only {} source files were found", sources.len());
    let mut strays = Vec::new();
    for path in sources {
        for (number, line) in (1..).zip(fs::read_to_string(&path).unwrap().lines()) {
            if UNIX_CALL.is_match(line) {
                strays.push(format!("{}:{number}: {}", path.display(), line.trim()));
            }
        }
    }
    assert!(strays.is_empty(), "move these into a `platform` module:\n{}", strays.join("\n"));
}

#[test]
fn unix_calls_are_told_from_other_lines() {
    for line in [
        "use std::os::unix::fs::PermissionsExt;",
        "    os::fd::AsRawFd,",
        "use tokio::net::{TcpStream, UnixStream};",
        "use tokio::signal::unix;",
        "unsafe { libc::geteuid() }",
        "    .process_group(0)",
    ] {
        assert!(UNIX_CALL.is_match(line), "{line}");
    }
    for line in ["use std::time::UNIX_EPOCH;", "platform::connect(&path)"] {
        assert!(!UNIX_CALL.is_match(line), "{line}");
    }
}
