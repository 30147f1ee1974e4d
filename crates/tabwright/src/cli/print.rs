//! Results go to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::error::ErrorKind;
use serde_json::{Value, json};
use tabwright_core::pipeline::Block;
use tabwright_core::{Code, Error, Output, Peer};

/// Metadata that a person or a script would be misled without.
const WORTH_SAYING: [&str; 11] = [
    "_warning",
    "_note",
    "_more",
    "_news",
    "_hint",
    "_http_status",
    "_blocked",
    "_rules",
    "_inherited",
    "_adapters",
    "_deprecated",
];

/// Unlike `println!`, this survives a closed pipe.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

pub fn remark(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub fn output(output: &Output) -> ExitCode {
    for block in &output.blocks {
        match block {
            Block::Text(text) => say(text),
            Block::Json(json) => say(serde_json::from_str::<Value>(json)
                .map_or_else(|_| json.clone(), |value| format!("{value:#}"))),
            Block::Image { mime, base64 } => say(format!("data:{mime};base64,{base64}")),
        }
    }

    for (key, value) in output.meta.iter().filter(|(key, _)| WORTH_SAYING.contains(&key.as_str())) {
        remark(format!(
            "{}: {}",
            key[1..].replace('_', " "),
            value.as_str().map_or_else(|| value.to_string(), String::from)
        ));
    }
    // `use-secret` ends as its command did.
    let is_command = output.meta.get("_tool").is_some_and(|tool| tool == "use_secret");
    let status = is_command.then(|| output.value()["exit_code"].as_u64()).flatten().unwrap_or(0);
    output
        .error
        .as_ref()
        .map_or(ExitCode::from(status as u8), |failure| error(failure, output.meta.get("_tool")))
}

/// For people, and then as a line of JSON for scripts.
pub fn error(error: &Error, tool: Option<&Value>) -> ExitCode {
    let mut details = json!(error);
    if let Some(tool) = tool {
        details["tool"] = tool.clone();
    }
    remark(format!(
        "{}. {}\n{}",
        error.message.trim_end_matches('.'),
        error.hint,
        json!({ "relayError": details })
    ));
    ExitCode::from(if error.code == Code::TargetConflict { 2 } else { 1 })
}

/// clap's words, and then the line of JSON. Help and the version are not errors.
pub fn usage(problem: &clap::Error) -> ExitCode {
    let _ = problem.print();
    if problem.use_stderr() && problem.kind() != ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    {
        let text = problem.to_string();
        let words = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or("");
        let error = Error::invalid(words.split_whitespace().collect::<Vec<_>>().join(" "));
        remark(json!({ "relayError": error.hint("--help shows what the command takes.") }));
    }
    ExitCode::from(problem.exit_code() as u8)
}

/// One line that is drawn over, on a terminal only.
#[derive(Default)]
pub struct Progress(AtomicBool);

impl Progress {
    pub fn clear(&self) {
        if self.0.load(Ordering::Relaxed) {
            let _ = write!(std::io::stderr(), "\r\x1b[K");
        }
    }
}

impl Peer for Progress {
    fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        if std::io::stderr().is_terminal() {
            self.0.store(true, Ordering::Relaxed);
            let share = total
                .filter(|total| *total > 0.0)
                .map_or(String::new(), |total| format!("{:3.0}% ", 100.0 * done / total));
            let _ = write!(std::io::stderr(), "\r\x1b[K{share}{message}");
        }
    }
}
