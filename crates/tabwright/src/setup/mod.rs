//! `tabwright setup`: adds the MCP server to the clients on this machine.

mod clients;
mod editing;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::ValueEnum;
use serde_json::{Map, Value, json};
use tabwright_core::base::replace_file;
use tabwright_core::{Caller, Code, Error, Home, Result, platform, text};

use crate::cli::say;
use clients::Client;

#[derive(clap::Args)]
pub struct Options {
    /// The client to set up. By default, each one that is installed
    #[arg(ignore_case = true)]
    client: Option<Client>,
    /// Do not ask before writing
    #[arg(short, long)]
    yes: bool,
    /// Only show what would be added
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

struct Change {
    client: Client,
    file: PathBuf,
    text: String,
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let (user, home) = (Caller::here("setup".into(), true), Home::from_env()?);
    let own = platform::own_program().map_err(Error::internal)?;
    // npm may empty the cache that npx runs from at any time.
    let is_in_cache = own.components().any(|part| part.as_os_str() == "_npx");
    let program = if is_in_cache { home.path().join("bin/tabwright") } else { own.clone() };
    let (mut changes, mut has_failed) = (Vec::new(), false);
    let variables = variables(&user, &home);
    for client in chosen(options.client, &user)? {
        match plan(client, &user, &program, &variables) {
            Ok(change) => changes.extend(change),
            Err(error) => {
                say(format!("{}: {}. {}\n", client.title(), error.message, error.hint));
                has_failed = true;
            }
        }
    }
    if is_in_cache {
        say(format!("tabwright is copied out of npx's cache, to {}.\n", program.display()));
    }
    // Naming a client is consent enough where nobody can be asked.
    let is_agreed = options.yes || (options.client.is_some() && !std::io::stdin().is_terminal());
    if options.dry_run || !(changes.is_empty() || is_agreed || user_agrees()?) {
        say("Nothing was changed.");
        return Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS });
    }
    if is_in_cache {
        let draft = home.folder("bin")?.join("tabwright.new");
        let copied = std::fs::copy(&own, &draft).and_then(|_| std::fs::rename(&draft, &program));
        copied.map_err(Error::io("write", &program))?;
    }
    changes.iter().try_for_each(write)?;
    let health = crate::doctor::run().await;
    Ok(if has_failed { ExitCode::FAILURE } else { health })
}

fn chosen(named: Option<Client>, user: &Caller) -> Result<Vec<Client>> {
    let installed = || {
        Client::value_variants()
            .iter()
            .copied()
            .filter(|client| client.is_installed(user))
            .collect()
    };
    let clients: Vec<Client> = named.map_or_else(installed, |client| vec![client]);
    if clients.is_empty() {
        return Err(Error::new(Code::NotFound, "no MCP client was found").hint(
            "Name one: claude-code, claude-desktop, codex, cursor or vscode. Any other client can start `tabwright mcp`.",
        ));
    }
    Ok(clients)
}

/// What the server must be told because a client would not pass it on from the user's shell.
fn variables(user: &Caller, home: &Home) -> Map<String, Value> {
    let mut kept = Map::new();
    if user.var("TABWRIGHT_HOME").or(user.var("XDG_DATA_HOME")).is_some() {
        kept.insert("TABWRIGHT_HOME".into(), home.path().to_string_lossy().into());
    }
    if let Some(headless) = user.var("TABWRIGHT_HEADLESS") {
        kept.insert("TABWRIGHT_HEADLESS".into(), headless.into());
    }
    if let Some(browser) = user.var("TABWRIGHT_CHROME") {
        let full =
            if browser.contains('/') { user.path(Path::new(browser)) } else { browser.into() };
        kept.insert("TABWRIGHT_CHROME".into(), full.to_string_lossy().into());
    }
    let mut bare = user.env.clone();
    bare.remove("PATH");
    let found = |env| {
        [platform::find_program("ffmpeg", env), platform::find_browser(env)]
            .map(|path| path.is_some())
    };
    if found(&bare) != found(&user.env) {
        kept.insert("PATH".into(), user.var("PATH").into());
    }
    kept
}

/// Shows what the client's config would gain. `None` if it has that already.
fn plan(
    client: Client,
    user: &Caller,
    program: &Path,
    variables: &Map<String, Value>,
) -> Result<Option<Change>> {
    let file = client.config_file(user);
    // A link into a repository of dotfiles stays a link.
    let file = file.canonicalize().unwrap_or(file);
    let bytes = if file.exists() {
        std::fs::read(&file).map_err(Error::io("read", &file))?
    } else {
        Vec::new()
    };
    let unreadable = |why: String| {
        Error::new(
            Code::ConfigError,
            format!("{} cannot be read, and was left alone: {why}", file.display()),
        )
        .hint("Correct it, and run `tabwright setup` again.")
    };
    let before =
        text::decode_file(&bytes).ok_or_else(|| unreadable("it is not UTF-8 text".into()))?;
    let mut entry = json!({ "command": program.to_string_lossy(), "args": ["mcp"] });
    if !variables.is_empty() {
        entry["env"] = variables.clone().into();
    }
    let (text, shown) =
        editing::with_server(&before, client.format(), &entry).map_err(unreadable)?;
    if text == before {
        say(format!("{}: {} has tabwright already.\n", client.title(), file.display()));
        return Ok(None);
    }
    say(format!(
        "{}: {} gets this entry, and keeps everything else.\n\n{shown}\n",
        client.title(),
        file.display()
    ));
    Ok(Some(Change { client, file, text }))
}

fn user_agrees() -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Err(Error::invalid("there is no terminal to ask on, so nothing was changed")
            .hint("Run it again with --yes, or name a client."));
    }
    say("Go ahead? [Y/n]");
    let answer = std::io::stdin().lines().next().and_then(std::io::Result::ok);
    Ok(answer
        .is_some_and(|answer| ["", "y", "yes"].contains(&answer.trim().to_lowercase().as_str())))
}

fn write(Change { client, file, text }: &Change) -> Result<()> {
    let permissions = file.metadata().map(|found| found.permissions());
    std::fs::create_dir_all(file.parent().unwrap_or(file)).map_err(Error::io("write", file))?;
    replace_file(file, text.as_bytes())?;
    if let Ok(permissions) = permissions {
        std::fs::set_permissions(file, permissions).map_err(Error::io("write", file))?;
    }
    say(format!("Added tabwright to {0}. Restart {0} to use it.\n", client.title()));
    Ok(())
}
