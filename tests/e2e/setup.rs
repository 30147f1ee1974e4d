//! `tabwright setup` adds one entry to each client's config, and changes nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tabwright_tests::*;

/// A rig whose user's home is its working folder.
fn user() -> Rig {
    let rig = Rig::new();
    let home = rig.work().display().to_string();
    let unset = ["XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"];
    unset.iter().fold(rig.with_env("HOME", &home), |rig, name| rig.with_env(name, ""))
}

fn write(path: PathBuf, text: &str) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn app_folder(rig: &Rig) -> PathBuf {
    rig.work().join(if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".config"
    })
}

#[test]
fn every_installed_client_gets_a_working_entry_and_keeps_the_rest() {
    let rig = user();
    let codex = "# mine\r\nmodel = \"x\"  # why\r\n\r\n[mcp_servers.other]\r\ncommand = \"o\"\r\n";
    let vs_code =
        "\u{feff}{\n  // mine\n  \"servers\": {\n    \"other\": {\"command\": \"o\"},\n  },\n}\n";
    let claude = r#"{"big": 12345678901234567890123, "projects": {"/a": {}}}"#;
    let cursor = r#"{"mcpServers": {"tabwright": {"command": "npx", "args": ["tabwright", "mcp", "--tools", "core"], "env": {"KEY": "hunter2"}}}}"#;
    let dotfile = write(rig.work().join("dotfiles/cursor.json"), cursor);
    fs::create_dir(rig.work().join(".cursor")).unwrap();
    tabwright_core::platform::symlink(&dotfile, &rig.work().join(".cursor/mcp.json")).unwrap();
    let files = [
        write(rig.work().join(".codex/config.toml"), codex),
        write(app_folder(&rig).join("Code/User/mcp.json"), vs_code),
        write(rig.work().join(".claude.json"), claude),
        write(app_folder(&rig).join("Claude/claude_desktop_config.json"), ""),
        dotfile,
    ];
    let before = files.each_ref().map(|file| read(file));

    let shown = rig.cli(&["setup", "--dry-run"]).ok();
    assert_has!(
        shown,
        "Codex: ",
        "[mcp_servers.tabwright]",
        "VS Code: ",
        "Claude Desktop: ",
        "Nothing was changed"
    );
    assert_lacks!(shown, "hunter2");
    assert_has!(rig.cli(&["setup"]).stderr, "--yes");
    assert_eq!(files.each_ref().map(|file| read(file)), before);

    assert_has!(rig.cli(&["setup", "--yes"]).ok(), "Added tabwright to Cursor", "ok    browser");
    let after = files.each_ref().map(|file| read(file));
    assert!(
        after[0].starts_with(codex) && after[0].contains("args = [\"mcp\"]\r\n"),
        "{}",
        after[0]
    );
    assert_has!(after[1], "// mine", "\"other\": {\"command\": \"o\"},", "\"tabwright\"");
    assert_has!(after[2], "12345678901234567890123", r#""projects": {"/a": {}}"#, "mcpServers");
    let entry = |text: &str| {
        serde_json::from_str::<Value>(text).unwrap()["mcpServers"]["tabwright"].clone()
    };
    assert_eq!(entry(&after[4])["args"], json!(["mcp", "--tools", "core"]));
    assert_eq!(entry(&after[4])["env"]["KEY"], "hunter2");

    let desktop = entry(&after[3]);
    let mut server = Command::new(desktop["command"].as_str().unwrap());
    server
        .env_clear()
        .args(serde_json::from_value::<Vec<String>>(desktop["args"].clone()).unwrap());
    server.envs(
        desktop["env"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (name, value.as_str().unwrap())),
    );
    let manner = Manner { protocol: Default::default(), approves: None, roots: None };
    assert_eq!(desktop["env"]["TABWRIGHT_HOME"], json!(rig.home()));
    assert!(Mcp::start_by(&rig, server, manner).tools().len() > 50);

    assert_eq!(rig.cli(&["setup"]).ok().matches("has tabwright already").count(), 5);
    assert_eq!(files.each_ref().map(|file| read(file)), after);
}

#[test]
fn a_config_that_cannot_be_read_is_left_alone() {
    let rig = user();
    for (client, file, text, cause) in [
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {", "line 1"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": []}", "`mcpServers` is not an object"),
        ("Codex", ".codex/config.toml", "model = ", "line 1"),
    ] {
        let file = write(rig.work().join(file), text);
        let ran = rig.cli(&["setup", client]);
        assert_eq!((ran.status, read(&file)), (1, text.into()));
        assert_has!(ran.stdout, "was left alone", cause);
    }
}

#[test]
fn a_binary_in_the_cache_of_npx_is_copied_to_where_it_lasts() {
    let rig = user();
    let cached = rig.work().join(".npm/_npx/1/tabwright");
    fs::create_dir_all(cached.parent().unwrap()).unwrap();
    Ran::of(Command::new("cp").arg("-p").arg(binary()).arg(&cached), "").ok();
    let mut command = Command::new(&cached);
    command.envs(variables_of(&rig.command()));
    Ran::of(command.args(["setup", "cursor"]), "").ok();
    fs::remove_file(cached).unwrap();
    let config: Value = serde_json::from_str(&read(&rig.work().join(".cursor/mcp.json"))).unwrap();
    let program = config["mcpServers"]["tabwright"]["command"].as_str().unwrap();
    assert_has!(Ran::of(Command::new(program).arg("--version"), "").ok(), "tabwright");
}
