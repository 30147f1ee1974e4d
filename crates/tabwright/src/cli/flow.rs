//! `tabwright flow`: running saved flows from a shell, cron or CI, and moving them in and out.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tabwright_core::base::{Preferred, replace_file};
use tabwright_core::{Caller, Error, Home, Output, Result, Tool};
use tabwright_flows::{
    FlowFile, import_chrome_recording, is_file_name, playwright_test, read_text,
};

use super::print::{self, remark, say};
use super::{Shell, client};
use crate::daemon::Client;
use crate::dialect::Native;

const MAX_RECORDING_BYTES: usize = 4 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a flow, once or for each row of a CSV file
    Run(Run),
    /// Print a flow's parameters and steps
    Show {
        /// A name or a file
        flow: String,
        /// Print its file instead
        #[arg(long)]
        json: bool,
    },
    /// List the saved flows
    List {
        /// Only those that open this site
        #[arg(long)]
        origin: Option<String>,
    },
    /// Write a flow as a Playwright test, or as its own file
    Export {
        /// A name or a file
        flow: String,
        #[arg(long, default_value = "playwright", value_parser = ["playwright", "json"])]
        format: String,
        /// The file to write, instead of standard output
        #[arg(long, short, alias = "out")]
        output: Option<PathBuf>,
    },
    /// Save a recording of Chrome's DevTools, or a flow's file, under a name
    Import {
        file: PathBuf,
        /// Default: the file's
        #[arg(long)]
        name: Option<String>,
        /// Replace a flow of that name
        #[arg(long)]
        force: bool,
    },
    /// Delete a saved flow
    Delete { name: String },
}

#[derive(clap::Args)]
pub struct Run {
    /// A name or a file
    flow: String,
    /// Give it once for each parameter, and again for each item of a list
    #[arg(long, short, value_name = "NAME=VALUE")]
    param: Vec<String>,
    /// A CSV file with a column for each parameter
    #[arg(long, value_name = "FILE")]
    rows: Option<String>,
    /// A CSV file for each row's status and outputs
    #[arg(long, short, value_name = "FILE", requires = "rows")]
    output: Option<String>,
    /// Run these rows of an earlier run again
    #[arg(long, value_parser = ["failed", "unknown", "all"], requires = "rows")]
    retry: Option<String>,
    /// How many sessions share the rows
    #[arg(long, value_name = "N", requires = "rows")]
    parallel: Option<usize>,
    /// Go on here, after doing a failed step by hand
    #[arg(long, value_name = "N")]
    from_step: Option<usize>,
    /// Run in a new session on this profile
    #[arg(long, conflicts_with = "from_step")]
    profile: Option<String>,
    /// Also make a recording
    #[arg(long)]
    record: bool,
    /// The folder for a picture and a snapshot of each failure
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    evidence: String,
    /// Leave the flow's file as it is, even if steps heal
    #[arg(long)]
    no_save: bool,
    /// Print the result, or the error, as JSON on standard output
    #[arg(long)]
    json: bool,
}

fn file_of(given: &str) -> Result<FlowFile> {
    match is_file_name(given) {
        true => Ok(FlowFile::at(given.into())),
        false => FlowFile::named(&Home::from_env()?, given),
    }
}

fn shell(client: Client) -> Shell {
    Shell { client, progress: Arc::default() }
}

pub async fn run(command: Command, catalog: &[Tool], session: Option<&String>) -> Result<ExitCode> {
    let call = async |tool, args| Ok(print::output(&shell(client()?).call(tool, args).await));
    match command {
        Command::Run(run) => return run.run(session).await,
        Command::List { origin } => return call("list_flows", json!({ "origin": origin })).await,
        Command::Delete { name } => return call("delete_flow", json!({ "name": name })).await,
        Command::Show { flow, json } => {
            let flow = file_of(&flow)?.read(catalog.iter())?;
            say(if json { flow.to_json() } else { flow.summary() }.trim_end());
        }
        Command::Export { flow, format, output } => {
            let file = file_of(&flow)?;
            let flow = file.read(catalog.iter())?;
            let text =
                if format == "json" { flow.to_json() } else { playwright_test(&file.name, &flow)? };
            match output {
                Some(path) => {
                    replace_file(&std::path::absolute(&path).unwrap_or(path), text.as_bytes())?
                }
                None => say(text.trim_end()),
            }
        }
        Command::Import { file, name, force } => import(FlowFile::at(file), name, force, catalog)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn import(from: FlowFile, name: Option<String>, force: bool, catalog: &[Tool]) -> Result<()> {
    let own_name =
        from.name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-");
    let to = FlowFile::named(&Home::from_env()?, &name.unwrap_or(own_name))?;
    if to.path.exists() && !force {
        return Err(Error::invalid(format!("there is a flow {} already", to.name))
            .hint("Give another --name, or --force to replace it."));
    }
    let source = read_text(&from.path, MAX_RECORDING_BYTES)?;
    let flow =
        match serde_json::from_str::<Value>(&source).is_ok_and(|it| it.get("version").is_some()) {
            true => from.read(catalog.iter())?,
            false => import_chrome_recording(&source, &to.name, catalog.iter())?,
        };
    to.write(&flow)?;
    say(format!("Saved {} as {}\n{}", to.name, to.path.display(), flow.summary()));
    Ok(())
}

impl Run {
    fn params(&self) -> Result<Map<String, Value>> {
        let mut params = Map::new();
        for given in &self.param {
            let (name, value) = given.split_once('=').ok_or_else(|| {
                Error::invalid(format!("--param {given} has no value"))
                    .hint("Write it as NAME=VALUE.")
            })?;
            match params.get_mut(name) {
                Some(Value::Array(items)) => items.push(value.into()),
                Some(first) => *first = json!([first.take(), value]),
                None => drop(params.insert(name.into(), value.into())),
            }
        }
        Ok(params)
    }

    /// It runs where other commands do. With no session there, it has one of its own and leaves nothing open.
    async fn run(self, session: Option<&String>) -> Result<ExitCode> {
        let args = json!({
            "name": self.flow, "params": self.params()?, "rows": self.rows, "output": self.output,
            "retry": self.retry, "parallel": self.parallel, "from_step": self.from_step, "record": self.record,
            "evidence": self.evidence, "keep_healed": !self.no_save, "session_id": session,
        });
        let usual = shell(client()?);
        let sessions = usual.call("list_sessions", json!({})).await.value();
        let has_session =
            sessions.as_array().is_some_and(|all| all.iter().any(|it| it["current"] == true));
        let output = if session.is_some() || (has_session && self.profile.is_none()) {
            usual.call("run_flow", args).await
        } else {
            let mut caller = Caller::here(format!("flow-{:x}", fastrand::u64(..)), true);
            caller.profile = self.profile.clone().map_or(Preferred::Usual, Preferred::Named);
            let own = shell(Client::new(Home::from_env()?, caller));
            let output = own.call("run_flow", args).await;
            own.call("close_session", json!({})).await;
            output
        };
        Ok(self.report(output))
    }

    fn report(&self, mut output: Output) -> ExitCode {
        let mut result = match &output.error {
            Some(error) => {
                json!({ "status": "failed", "step": output.meta.get("_step"), "error": error })
            }
            None => output.value(),
        };
        if let Some(files) = output.meta.get("_evidence") {
            result["evidence"] = files.clone();
        }
        output.blocks.clear();
        if self.json {
            say(format!("{result:#}"));
        } else {
            tell(&result);
        }
        let status = print::output(&output);
        if result["status"] == "incomplete" { ExitCode::FAILURE } else { status }
    }
}

/// Outputs go to standard output, and the rest to standard error.
fn tell(result: &Value) {
    let each = |name: &str| result[name].as_array().into_iter().flatten();
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    each("outputs").for_each(|output| say(plain(&output["value"])));
    for healed in each("healed") {
        let changed: Vec<String> =
            healed["changed"].as_array().into_iter().flatten().map(plain).collect();
        let changed = if changed.is_empty() { "surroundings".into() } else { changed.join(", ") };
        remark(format!(
            "Step {} healed onto {}. Changed: {changed}.",
            healed["step"],
            plain(&healed["now"])
        ));
    }
    for problem in each("problems") {
        remark(format!(
            "Line {}, {}: {}",
            problem["line"],
            plain(&problem["status"]),
            plain(&problem["error"])
        ));
    }
    each("evidence").for_each(|file| remark(format!("Saved {}", plain(file))));
    let said = [
        "rows",
        "done",
        "failed",
        "unknown",
        "not_run",
        "skipped",
        "stopped",
        "output",
        "recording_id",
    ];
    let facts = said.iter().filter_map(|name| {
        Some(format!(" {}: {}.", name.replace('_', " "), plain(result.get(name)?)))
    });
    if result["status"] != "failed" {
        remark(format!("The run is {}.{}", plain(&result["status"]), facts.collect::<String>()));
    }
}
