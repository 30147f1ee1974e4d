//! The command line: its own commands, then a subcommand for each verb and each tool.

mod print;
mod tools;
mod verbs;

use std::process::ExitCode;
use std::sync::Arc;

use clap::{ArgMatches, Command, FromArgMatches, Subcommand};
use serde_json::{Value, json};
use tabwright_core::{Caller, Error, Home, Output, Result, Service, Tool};
use tokio_util::sync::CancellationToken;

pub use print::say;

use crate::daemon::{self, Client};
use crate::{demo, doctor, mcp, reference};

const SKILL: &str = include_str!("../../skill/SKILL.md");

#[derive(Subcommand)]
enum Own {
    /// Serve MCP on stdio or HTTP
    Mcp(mcp::Options),
    /// Show or stop the background process that holds the sessions
    #[command(subcommand)]
    Daemon(Daemon),
    /// Check the set-up
    Doctor,
    /// Drive a small local app, and print each step and reply
    Demo,
    Render(tabwright_recorder::RenderCommand),
    /// Call any tool with JSON arguments
    Call {
        tool: String,
        /// An object, or - to read it from stdin
        json: Option<String>,
    },
    /// Write, test, install and list site adapters
    #[command(subcommand)]
    Adapter(tabwright_site_intel::Command),
    /// Seal and list secrets
    #[command(subcommand)]
    Secret(tabwright_vault::cli::Command),
    /// Show the log of calls and refusals
    Audit(crate::audit::Options),
    /// Print the playbook for agents
    #[command(subcommand)]
    Skills(Skills),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the tool reference as Markdown
    #[command(hide = true)]
    Reference,
}

#[derive(Subcommand)]
enum Daemon {
    /// Say whether it is running, and which browsers it has
    Status {
        #[arg(long)]
        json: bool,
    },
    /// Close every session and exit
    Stop,
    /// Run it in the foreground
    Run,
}

#[derive(Subcommand)]
enum Skills {
    /// Print one as SKILL.md
    Get {
        #[arg(value_parser = ["core"])]
        name: String,
    },
    /// Name the playbooks
    List,
}

/// Only the subcommands that pass `in_full` get their arguments, since deriving them all would slow every command.
fn command(catalog: &[Tool], in_full: &dyn Fn(&str) -> bool) -> Command {
    let root = Command::new("tabwright")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args(tools::targeting());
    let about = "Lets AI agents drive a real, logged-in Chrome. Start with `tabwright demo`, or `tabwright skills get core`.";
    let root = Own::augment_subcommands(root).about(about).long_about(None);
    let root =
        root.subcommands(verbs::VERBS.iter().map(|verb| verb.command(catalog, in_full(verb.name))));
    catalog.iter().fold(root, |root, tool| {
        let name = tool.name.replace('_', "-");
        let taken = root.find_subcommand(&name).is_some();
        if taken { root } else { root.subcommand(tools::command(&name, tool, in_full(&name))) }
    })
}

pub fn main() -> ExitCode {
    let catalog = Service::catalog(crate::extensions());
    let words: Vec<_> = std::env::args_os().collect();
    let matches = command(&catalog, &|name| words.iter().any(|word| word == name)).get_matches();
    crate::start_logging();
    // On one thread, an MCP client's calls start in the order in which they came.
    let is_server = matches.subcommand_name() == Some("daemon")
        || matches.subcommand_matches("mcp").is_some_and(|mcp| mcp.contains_id("http"));
    let mut builder = if is_server {
        tokio::runtime::Builder::new_multi_thread()
    } else {
        tokio::runtime::Builder::new_current_thread()
    };
    let outcome = builder.enable_all().build().map_err(Error::internal).and_then(|runtime| {
        let outcome = runtime.block_on(run(&catalog, &matches));
        // A read of stdin cannot be cancelled, and would hold the exit up.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| print::error(&error, None))
}

async fn run(catalog: &[Tool], matches: &ArgMatches) -> Result<ExitCode> {
    let (name, given) =
        matches.subcommand().ok_or_else(|| Error::invalid("no command was given"))?;
    if Own::has_subcommand(name) {
        return run_own(catalog, Own::from_arg_matches(matches).map_err(Error::internal)?, given)
            .await;
    }
    if let Some(verb) = verbs::VERBS.iter().find(|verb| verb.name == name) {
        return verb.run(catalog, given).await;
    }
    let tool = tools::named(catalog, &name.replace('-', "_"))?;
    Ok(print::output(&call(tool.name, tools::arguments(tool, given)?.into()).await?))
}

async fn run_own(catalog: &[Tool], own: Own, given: &ArgMatches) -> Result<ExitCode> {
    match own {
        Own::Mcp(options) => mcp::serve(options).await?,
        Own::Daemon(Daemon::Run) => daemon::serve(Home::from_env()?).await?,
        Own::Daemon(Daemon::Stop) => client()?.stop().await?,
        Own::Daemon(Daemon::Status { json }) => match (client()?.status().await?, json) {
            (status, true) => say(format!(
                "{:#}",
                status.unwrap_or(json!({ "running": false, "pid": null, "browsers": [] }))
            )),
            (Some(status), _) => say(format!(
                "Running as process {}, with {} open sessions.",
                status["pid"], status["sessions"]
            )),
            (None, _) => say("Not running. The next command starts it."),
        },
        Own::Doctor => return Ok(doctor::run().await),
        Own::Demo => demo::run().await?,
        Own::Render(render) => {
            let hosting = tabwright_core::Hosting::Standalone;
            let service = Service::new(Home::from_env()?, hosting, crate::extensions());
            say(render.run(service.home(), &*service.config()?).await?.display());
        }
        Own::Call { tool, json } => {
            let mut args = json.map_or(Ok(json!({})), |text| tools::parse_json(&text))?;
            if let (Some(args), Ok(tool)) = (args.as_object_mut(), tools::named(catalog, &tool)) {
                tools::add_targeting(tool, given, args)?;
            }
            return Ok(print::output(&call(&tool, args).await?));
        }
        Own::Adapter(command) => say(command.run(&Home::from_env()?).await?),
        Own::Skills(Skills::Get { .. }) => say(SKILL.trim_end()),
        Own::Secret(command) => {
            say(format!("{:#}", tabwright_vault::cli::run(&Home::from_env()?, command)?))
        }
        Own::Audit(options) => crate::audit::run(&options, given.get_one("session"))?,
        Own::Skills(Skills::List) => say("core"),
        Own::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut command(catalog, &|_| true),
                "tabwright",
                &mut script,
            );
            say(String::from_utf8_lossy(&script));
        }
        Own::Reference => say(reference::markdown(catalog).trim_end()),
    }
    Ok(ExitCode::SUCCESS)
}

/// All commands of one home are one lasting client.
pub fn client() -> Result<Client> {
    Ok(Client::new(Home::from_env()?, Caller::here("cli".into(), true)))
}

/// If this process is interrupted, the daemon sees the socket close and cancels the call.
pub async fn call(tool: &str, args: Value) -> Result<Output> {
    let progress = Arc::new(print::Progress::default());
    let output = client()?.call(tool, args, progress.clone(), CancellationToken::new()).await;
    progress.clear();
    Ok(output)
}
