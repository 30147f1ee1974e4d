//! chrome-relay's verbs. Each is a tool with a grammar of its own, and holds no browser logic.

use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Value, json};
use tabwright_core::tool::{Args, Block};
use tabwright_core::{Code, Error, Output, Result, Tool};

use super::{call, print, say, tools};

type Calls = Result<Vec<(&'static str, Args)>>;

pub struct Verb {
    pub name: &'static str,
    tool: &'static str,
    positional: &'static [&'static str],
    /// Adds to, and renames, the flags derived from the tool.
    grammar: fn(Command) -> Command,
    /// The calls to make, if not just the one to `tool`.
    translate: Option<fn(&ArgMatches, Args) -> Calls>,
    print: fn(&ArgMatches, &Output) -> ExitCode,
}

const fn verb(name: &'static str, tool: &'static str, positional: &'static [&'static str]) -> Verb {
    Verb {
        name,
        tool,
        positional,
        grammar: |command| command,
        translate: None,
        print: |_, output| print::output(output),
    }
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn short(command: Command, letters: &[(&str, char)]) -> Command {
    letters
        .iter()
        .fold(command, |command, (name, letter)| command.mut_arg(name, |arg| arg.short(*letter)))
}

pub const VERBS: &[Verb] = &[
    verb("tabs", "list_tabs", &[]),
    Verb {
        grammar: |command| {
            command
                .arg(switch("new", "Open it in a new background tab"))
                .arg(switch("active", "Bring the tab to the front"))
        },
        translate: Some(navigate),
        ..verb("navigate", "navigate", &["url"])
    },
    Verb {
        translate: Some(|_, mut args| {
            args.insert("active".into(), true.into());
            Ok(vec![("switch_tab", args)])
        }),
        ..verb("switch", "switch_tab", &["target_id"])
    },
    Verb {
        grammar: |command| {
            command.arg(Arg::new("ids").value_name("TAB").num_args(1..).required(true))
        },
        translate: Some(|given, args| {
            let close = |id: &String| {
                (
                    "close_tab",
                    args.clone()
                        .into_iter()
                        .chain([("target_id".into(), id.as_str().into())])
                        .collect(),
                )
            };
            Ok(given.get_many("ids").into_iter().flatten().map(close).collect())
        }),
        ..verb("close", "close_tab", &[])
    },
    Verb {
        grammar: |command| {
            let command = short(
                command,
                &[("interactive", 'i'), ("depth", 'd'), ("selector", 's'), ("urls", 'u')],
            );
            command
                .mut_arg("selector", |arg| arg.alias("scope"))
                .arg(switch("json", "Wrap it in JSON, with a map of its refs"))
        },
        print: snapshot,
        ..verb("snapshot", "snapshot", &[])
    },
    Verb {
        grammar: |command| command.mut_arg("timeout_ms", |arg| arg.visible_alias("timeout")),
        translate: Some(|_, mut args| {
            if let Some(ms) = args
                .get("selector")
                .and_then(Value::as_str)
                .and_then(|word| word.parse::<u64>().ok())
            {
                args.shift_remove("selector");
                args.insert("ms".into(), ms.into());
            }
            Ok(vec![("wait_for", args)])
        }),
        ..verb("wait", "wait_for", &["selector"])
    },
    Verb { print: bare_value, ..verb("get", "get", &["what", "selector", "name"]) },
    Verb {
        grammar: |command| short(command, &[("selector", 's')]),
        ..verb("type", "type_text", &["text"])
    },
    verb("keys", "press_key", &["key"]),
    verb("js", "evaluate", &["expression"]),
    Verb {
        grammar: |command| {
            short(command, &[("path", 'o')]).mut_arg("path", |arg| {
                arg.alias("out").default_value("screenshot.png").help("The file to write")
            })
        },
        ..verb("screenshot", "screenshot", &[])
    },
    Verb {
        grammar: |command| {
            let command = command.mut_arg("calls", |arg| {
                arg.required(false).num_args(1).help("A JSON array of {name, args}")
            });
            command
                .arg(switch("stdin", "Read the calls from stdin"))
                .arg(switch("no-bail", "Go on after an error"))
        },
        translate: Some(|given, mut args| {
            let source = if given.get_flag("stdin") {
                "-"
            } else {
                args.get("calls").and_then(Value::as_str).unwrap_or("")
            };
            let calls = tools::parse_json(source)?;
            args.insert("calls".into(), calls);
            args.extend(given.get_flag("no-bail").then(|| ("bail".into(), false.into())));
            Ok(vec![("batch", args)])
        }),
        ..verb("batch", "batch", &["calls"])
    },
];

impl Verb {
    pub fn command(&self, catalog: &[Tool], in_full: bool) -> Command {
        let Ok(tool) = tools::named(catalog, self.tool) else {
            return Command::new(self.name).hide(true);
        };
        let command = tools::command(self.name, tool, false);
        if in_full {
            (self.grammar)(command.args(tools::flags(tool, self.positional)))
        } else {
            command
        }
    }

    pub async fn run(&self, catalog: &[Tool], given: &ArgMatches) -> Result<ExitCode> {
        let args = tools::arguments(tools::named(catalog, self.tool)?, given)?;
        let calls = match self.translate {
            Some(translate) => translate(given, args)?,
            None => vec![(self.tool, args)],
        };
        for (tool, args) in calls {
            let output = call(tool, args.into()).await?;
            if output.error.is_some() {
                return Ok(print::output(&output));
            }
            (self.print)(given, &output);
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn navigate(given: &ArgMatches, mut args: Args) -> Calls {
    let active = given.get_flag("active");
    match (given.get_flag("new"), args.get("target_id").cloned()) {
        (true, Some(_)) => {
            Err(Error::new(Code::TargetConflict, "--new opens a tab, and --tab names one")
                .hint("Give only one."))
        }
        (true, None) => {
            args.insert("active".into(), active.into());
            Ok(vec![("new_tab", args)])
        }
        (false, Some(tab)) if active => Ok(vec![
            ("navigate", args),
            (
                "switch_tab",
                Args::from_iter([("target_id".into(), tab), ("active".into(), true.into())]),
            ),
        ]),
        (false, None) if active => Err(Error::invalid("--active goes with --new or --tab")),
        (false, _) => Ok(vec![("navigate", args)]),
    }
}

fn bare_value(_: &ArgMatches, output: &Output) -> ExitCode {
    match &output.value()["value"] {
        Value::String(text) => say(text),
        Value::Null => {
            return if output.value().is_object() {
                ExitCode::SUCCESS
            } else {
                print::output(output)
            };
        }
        other => say(other),
    }
    ExitCode::SUCCESS
}

fn snapshot(given: &ArgMatches, output: &Output) -> ExitCode {
    let Some(Block::Text(text)) = output.blocks.first().filter(|_| given.get_flag("json")) else {
        return print::output(output);
    };
    let header = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
    let refs: Args = text.lines().filter_map(referenced).collect();
    let envelope = json!({ "title": header("Page: "), "url": header("URL: "), "tabId": header("Tab: "), "snapshot": text, "refs": refs });
    print::output(&Output { blocks: vec![Block::Json(envelope.to_string())], ..output.clone() })
}

/// The ref, role and name in a snapshot line.
fn referenced(line: &str) -> Option<(String, Value)> {
    let (role, mut rest) = line.trim_start_matches([' ', '-', '+']).split_once(' ')?;
    let mut name = String::new();
    if rest.starts_with('"') {
        let mut quoted = serde_json::Deserializer::from_str(rest).into_iter();
        name = quoted.next()?.ok()?;
        rest = rest[quoted.byte_offset()..].trim_start();
    }
    let attributes = rest.strip_prefix('[').filter(|_| !role.ends_with(':'))?.split(']').next()?;
    let reference = attributes.split(", ").find_map(|attribute| attribute.strip_prefix("ref="))?;
    Some((reference.into(), json!({ "role": role, "name": name })))
}
