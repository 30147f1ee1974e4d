//! The top of `--help`: every command, in groups, with what a newcomer needs first.

use clap::Command;
use tabwright_core::Tool;

use crate::reference::groups_of;

const WIDTH: usize = 100;
const TITLE_WIDTH: usize = 14;

const FIRST: [(&str, &[(&str, &str)]); 2] = [
    (
        "Start here",
        &[
            (
                "setup [CLIENT]",
                "Add tabwright to Claude Code, Codex, Cursor, VS Code or Claude Desktop",
            ),
            ("demo", "Drive a small local app, and print each step and reply"),
            ("doctor", "Check the set-up"),
            ("mcp", "Serve MCP; this is what a client starts"),
            ("skills get core", "Print the playbook for agents that have a shell"),
        ],
    ),
    (
        "Drive a page",
        &[
            ("navigate URL", "Open a page; the first command starts Chrome"),
            ("snapshot -i", "List the page's controls, each with a ref such as @e4"),
            ("click @e4", "Click, and print what changed"),
            ("fill @e2 TEXT", "Fill a field"),
            ("flow run NAME", "Repeat a job that save-flow has saved"),
            ("watch", "Watch the agent in a browser, take over from it, or teach it a job"),
        ],
    ),
];
const CHROME_RELAY: &str = "short forms";

pub fn overview(root: &Command, catalog: &[Tool]) -> String {
    let mut page = String::from(
        "Lets AI agents drive a real, logged-in Chrome.\n\nUsage: tabwright [OPTIONS] <COMMAND>\n",
    );
    for (title, commands) in FIRST {
        page += &format!("\n{title}:\n");
        commands.iter().for_each(|(usage, what)| page += &format!("  {usage:18}{what}\n"));
    }
    let group_of = |name: &str| {
        let tool = catalog.iter().find(|tool| tool.name.replace('_', "-") == name);
        let is_verb = || super::verbs::VERBS.iter().any(|verb| verb.name == name);
        tool.map_or_else(|| if is_verb() { CHROME_RELAY } else { "general" }, |tool| tool.group)
    };
    let shown = root.get_subcommands().filter(|command| !command.is_hide_set());
    let grouped: Vec<_> = shown.map(Command::get_name).map(|name| (group_of(name), name)).collect();
    page += "\nAll commands (`tabwright COMMAND --help` explains each):\n";
    for group in ["general"].into_iter().chain(groups_of(catalog)).chain([CHROME_RELAY]) {
        let mut line = format!("  {group:TITLE_WIDTH$}");
        for (_, name) in grouped.iter().filter(|(own, _)| *own == group) {
            if line.len() + name.len() >= WIDTH {
                page += &format!("{line}\n");
                line = format!("  {:TITLE_WIDTH$}", "");
            }
            line += &format!(" {name}");
        }
        page += &format!("{line}\n");
    }
    page + "\nOptions:
      --session <ID>      The session to use instead of the current one
  -t, --tab <ID>          The tab to use instead of the current one
      --workspace <NAME>  Use that workspace's tab
      --group <NAME>      Use that group's tab
  -h, --help              Print help
  -V, --version           Print the version\n"
}
