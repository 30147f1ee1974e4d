//! The command line: its own commands, then a subcommand for each verb and each tool.

mod flow;
mod help;
mod print;
mod releases;
mod streams;
mod tools;
mod verbs;

use std::process::ExitCode;
use std::sync::Arc;

use async_trait::async_trait;
use clap::{ArgMatches, Command, FromArgMatches, Subcommand};
use serde_json::{Value, json};
use tabwright_core::pipeline::NoPeer;
use tabwright_core::{Caller, Error, Home, Output, Result, Service, Tool};
use tokio_util::sync::CancellationToken;

pub use print::say;

use crate::daemon::{self, Client};
use crate::dialect::Native;
use crate::dialect::relay::Relay;
use crate::{demo, doctor, mcp, reference, setup};

const SKILL: &str = include_str!("../../skill/SKILL.md");

#[derive(Subcommand)]
enum Own {
    /// Add tabwright to the MCP clients on this machine, and check the set-up
    Setup(setup::Options),
    /// Serve MCP on stdio or HTTP
    Mcp(mcp::Options),
    /// Show or stop the background process that holds the sessions
    #[command(subcommand)]
    Daemon(Daemon),
    /// Watch the sessions in a browser, take over from the agent, or teach it a job
    Watch(tabwright_live::WatchCommand),
    /// Check the set-up
    Doctor,
    #[command(flatten)]
    Relay(tabwright_relay::Command),
    /// Drive a small local app, and print each step and reply
    Demo {
        /// Only serve the app, on this port of 127.0.0.1, for you or an agent to drive
        #[arg(long, value_name = "PORT")]
        serve: Option<u16>,
    },
    Render(tabwright_recorder::RenderCommand),
    /// Write, test, install, list and check site adapters
    #[command(subcommand)]
    Adapter(Adapter),
    /// Run, show, export and import saved flows
    #[command(subcommand)]
    Flow(flow::Command),
    /// Seal and list secrets
    Secret(tabwright_vault::cli::Args),
    /// Show the log of calls and refusals
    Audit(crate::audit::Options),
    /// Print the playbook for agents
    #[command(subcommand)]
    Skills(Skills),
    /// Print what has changed, as JSON
    ReleaseNotes {
        /// Only the versions after this one
        #[arg(long, value_name = "VERSION", default_value = "0.0.0")]
        since: String,
    },
    /// Say how to upgrade
    Update {
        /// Ignored: update never installs anything
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the tool reference as Markdown
    #[command(hide = true)]
    Reference,
}

#[derive(Subcommand)]
enum Adapter {
    #[command(flatten)]
    Stored(tabwright_site_intel::Command),
    #[command(flatten)]
    Live(tabwright_site_intel::LiveCommand),
}

#[derive(Subcommand)]
enum Daemon {
    /// Say whether it is running
    Status {
        /// As JSON, with its browsers' process ids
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
        .args(tools::targeting())
        .arg(tools::session());
    let root = Own::augment_subcommands(root);
    let root = root.subcommand(tools::call_command());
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
    let root = || command(&catalog, &|name| words.iter().any(|word| word == name));
    // clap returns help as an error, so a command that runs never pays for the overview.
    let parse_with_overview = |_| {
        let root = root();
        let overview = help::overview(&root, &catalog);
        root.override_help(overview).try_get_matches()
    };
    let matches = match root().try_get_matches().or_else(parse_with_overview) {
        Ok(matches) => matches,
        Err(problem) => return print::usage(&problem),
    };
    crate::start_logging();
    // On one thread, an MCP client's calls start in the order in which they came.
    let is_server = matches.subcommand_name() == Some("daemon")
        || matches.subcommand_matches("mcp").is_some_and(|mcp| mcp.contains_id("http"));
    let mut builder = if is_server {
        tabwright_core::platform::share_one_heap();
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
    let shell = Shell { client: client()?, progress: Arc::default() };
    let relay = Relay { native: &shell, catalog, peer: &*shell.progress };
    let target = tools::target(matches, given)?;
    let output = match verbs::VERBS.iter().find(|verb| verb.name == name) {
        Some(verb) => verb.run(&relay, given, target).await?,
        None if name == "call" => {
            let [tool, json] = ["tool", "json"].map(|id| given.get_one(id).map(String::as_str));
            let args = tools::raw_arguments(json, given.get_one("session"))?;
            relay.call(tool.unwrap_or(""), args, target).await
        }
        None => relay.call(&name.replace('-', "_"), tools::arguments(given), target).await,
    };
    Ok(print::output(&output))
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
                "Running as process {}. Open sessions: {}.",
                status["pid"], status["sessions"]
            )),
            (None, _) => say("Not running. The next command starts it."),
        },
        Own::Watch(watch) => {
            let client = client()?;
            let call =
                |tool, args| client.call(tool, args, Arc::new(NoPeer), CancellationToken::new());
            say(watch.run(given.get_one("session"), call).await?);
        }
        Own::Setup(options) => return setup::run(options).await,
        Own::Doctor => return Ok(doctor::run().await),
        Own::Relay(tabwright_relay::Command::SelfReload) => {
            say(format!("{:#}", self_reload().await?))
        }
        Own::Relay(command) => say(command.run(&Home::from_env()?).await?),
        Own::Flow(command) => return flow::run(command, catalog, given.get_one("session")).await,
        Own::Demo { serve: Some(port) } => demo::serve(port).await?,
        Own::Demo { serve: None } => demo::run().await?,
        Own::Render(render) => {
            let hosting = tabwright_core::Hosting::Standalone;
            let service = Service::new(Home::from_env()?, hosting, crate::extensions());
            say(render.run(service.home(), &*service.config()?).await?.display());
        }
        Own::ReleaseNotes { since } => say(format!("{:#}", releases::notes(&since)?)),
        Own::Update { .. } => say(format!("{:#}", releases::how_to_update())),
        Own::Adapter(Adapter::Stored(command)) => say(command.run(&Home::from_env()?).await?),
        Own::Adapter(Adapter::Live(command)) => {
            let client = client()?;
            let call = async |tool: &str, mut args: Value| {
                args["session_id"] = json!(given.get_one::<String>("session"));
                client.call(tool, args, Arc::new(NoPeer), CancellationToken::new()).await
            };
            say(command.run(&Home::from_env()?, call).await?);
        }
        Own::Skills(Skills::Get { .. }) => say(SKILL.trim_end()),
        Own::Secret(command) => {
            say(format!("{:#}", tabwright_vault::cli::run_with(&Home::from_env()?, command)?))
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

/// An older daemon would refuse the new extension, and its sessions would end.
pub async fn self_reload() -> Result<serde_json::Value> {
    let reloaded = tabwright_relay::self_reload(&Home::from_env()?).await?;
    client()?.renew_daemon().await?;
    Ok(reloaded)
}

struct Shell {
    client: Client,
    progress: Arc<print::Progress>,
}

#[async_trait]
impl Native for Shell {
    /// If this process is interrupted, the daemon sees the socket close and cancels the call.
    async fn call(&self, tool: &str, mut args: Value) -> Output {
        let streams = match streams::Streams::replace_in(&mut args) {
            Ok(streams) => streams,
            Err(error) => return Output::failed(tool, error),
        };
        let mut output =
            self.client.call(tool, args, self.progress.clone(), CancellationToken::new()).await;
        self.progress.clear();
        match streams.deliver() {
            // The file is all that standard output may hold.
            Ok(true) => output.blocks.clear(),
            Ok(false) => {}
            Err(error) => output = Output::failed(tool, error),
        }
        output
    }
}
