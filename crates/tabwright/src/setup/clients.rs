//! The MCP clients that `setup` knows, and where each keeps its servers.

use std::path::{Path, PathBuf};

use tabwright_core::{Caller, platform};

use super::editing::Format;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(aliases = ["vs-code", "code"])]
    Vscode,
}

impl Client {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::Codex => Format::Toml { servers: "mcp_servers" },
            Self::Vscode => Format::Json { servers: "servers" },
            _ => Format::Json { servers: "mcpServers" },
        }
    }

    /// The one that holds for all of the user's projects.
    pub fn config_file(self, user: &Caller) -> PathBuf {
        let folder = |variable, usual| user.path(Path::new(user.var(variable).unwrap_or(usual)));
        let apps = match platform::IS_MAC {
            true => user.path(Path::new("~/Library/Application Support")),
            false => folder("XDG_CONFIG_HOME", "~/.config"),
        };
        match self {
            Self::ClaudeCode => folder("CLAUDE_CONFIG_DIR", "~").join(".claude.json"),
            Self::ClaudeDesktop => apps.join("Claude/claude_desktop_config.json"),
            Self::Codex => folder("CODEX_HOME", "~/.codex").join("config.toml"),
            Self::Cursor => user.path(Path::new("~/.cursor/mcp.json")),
            Self::Vscode => apps.join("Code/User/mcp.json"),
        }
    }

    /// It has been run, or its program is there.
    pub fn is_installed(self, user: &Caller) -> bool {
        let file = self.config_file(user);
        let (program, made_by_it) = match self {
            Self::ClaudeCode => ("claude", Some(&*file)),
            Self::ClaudeDesktop => ("claude-desktop", file.parent()),
            Self::Codex => ("codex", file.parent()),
            Self::Cursor => ("cursor", file.parent()),
            Self::Vscode => ("code", file.parent()),
        };
        made_by_it.is_some_and(Path::exists) || platform::find_program(program, &user.env).is_some()
    }
}
