//! Derives a subcommand from a tool's schema, and the tool's arguments from what was typed.

use std::io::Read;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;
use tabwright_core::pipeline::Args;
use tabwright_core::{Code, Error, Result, Tool, text};

use crate::dialect::relay::Target;
use crate::reference;

/// The arguments that the targeting flags stand for.
const TARGETING: [&str; 4] = ["target_id", "session_id", "workspace", "group"];

pub fn session() -> Arg {
    Arg::new("session")
        .long("session")
        .alias("session-id")
        .value_name("ID")
        .global(true)
        .display_order(1000)
        .help("The session to use instead of the current one")
}

/// They are not global, so that one before the command can be told from one after it.
pub fn targeting() -> [Arg; 3] {
    let flag =
        |name: &'static str| Arg::new(name).long(name).value_name("NAME").display_order(1000);
    [
        flag("tab")
            .short('t')
            .alias("target-id")
            .value_name("ID")
            .help("The tab to use instead of the current one"),
        flag("workspace").help("Use that workspace's tab"),
        flag("group").help("Use that group's tab"),
    ]
}

/// What the flags name. One after the command beats one before it.
pub fn target(outer: &ArgMatches, inner: &ArgMatches) -> Result<Option<Target>> {
    let [outer, inner] = [outer, inner].map(|given| {
        Target::only(Target::KINDS.iter().filter_map(|(flag, _, make)| {
            given.try_get_one::<String>(flag).ok().flatten().map(|name| make(name))
        }))
    });
    let (outer, inner) = (outer?, inner?);
    if let Some((lost, won)) = outer.as_ref().zip(inner.as_ref()).filter(|(a, b)| a != b) {
        super::print::remark(format!("target_overridden: {} replaces {}", won.flag(), lost.flag()));
    }
    Ok(inner.or(outer))
}

pub fn named<'a>(catalog: &'a [Tool], name: &str) -> Result<&'a Tool> {
    catalog
        .iter()
        .find(|tool| tool.name == name)
        .ok_or_else(|| Error::new(Code::UnsupportedTool, format!("there is no tool `{name}`")))
}

fn properties(tool: &Tool) -> impl Iterator<Item = (&String, &Value)> {
    tool.full_schema()["properties"].as_object().into_iter().flatten()
}

fn required(tool: &Tool) -> Vec<&str> {
    tool.full_schema()
        .get("required")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

pub fn command(name: &str, tool: &Tool, in_full: bool) -> Command {
    let command = Command::new(name.to_owned()).about(tool.description.trim_end_matches('.'));
    if in_full {
        command.args(flags(tool, &tool.positional.map_or_else(|| required(tool), Vec::from)))
    } else {
        command
    }
}

pub fn call_command() -> Command {
    Command::new("call")
        .about("Call any tool with JSON arguments, by its own name or chrome-relay's")
        .arg(Arg::new("tool").value_name("TOOL").required(true))
        .arg(Arg::new("json").value_name("JSON").help("An object, or - to read it from stdin"))
        .args(targeting())
}

/// An argument for each of the tool's. Those in `positional` go by position, in that order.
pub fn flags(tool: &Tool, positional: &[&str]) -> Vec<Arg> {
    let required = required(tool);
    let flag = |(name, schema): (&String, &Value)| {
        let position = positional.iter().position(|each| each == name);
        if position.is_none() && TARGETING.contains(&name.as_str()) {
            return None;
        }
        let kind = schema["type"].as_str().unwrap_or("");
        let arg = Arg::new(name.clone())
            .help(reference::meaning(name, schema).trim_end_matches('.').to_owned())
            .value_name(name.to_uppercase());
        let arg = match schema["enum"].as_array() {
            Some(choices) => arg.ignore_case(true).value_parser(PossibleValuesParser::new(
                choices.iter().filter_map(Value::as_str).map(String::from),
            )),
            None => arg.allow_negative_numbers(true),
        };
        let arg = arg.required(required.contains(&name.as_str()) && name != "target_id");
        Some(match (position, kind) {
            (Some(index), "array") => arg.index(index + 1).num_args(1..),
            (Some(index), _) => arg.index(index + 1),
            (None, kind) => {
                let arg = arg.long(name.replace('_', "-"));
                match kind {
                    "boolean" => arg
                        .num_args(0..=1)
                        .require_equals(true)
                        .default_missing_value("true")
                        .value_name("BOOL"),
                    "array" => arg.action(ArgAction::Append),
                    _ => arg.allow_hyphen_values(true),
                }
            }
        })
    };
    properties(tool).filter_map(flag).chain(targeting()).collect()
}

/// Values stay strings: the pipeline gives them their types, as it does for a model's.
pub fn arguments(given: &ArgMatches) -> Args {
    let is_argument = |id: &&str| Target::KINDS.iter().all(|kind| kind.0 != *id);
    let argument = |id: &str| {
        let mut values: Vec<String> = given.try_get_many(id).ok()??.cloned().collect();
        let value = if values.len() == 1 { values.remove(0).into() } else { values.into() };
        Some((if id == "session" { "session_id" } else { id }.into(), value))
    };
    given.ids().map(clap::Id::as_str).filter(is_argument).filter_map(argument).collect()
}

/// The JSON of `call`, with the session that `--session` names.
pub fn raw_arguments(json: Option<&str>, session: Option<&String>) -> Result<Args> {
    let Value::Object(mut args) = parse_json(json.unwrap_or("{}"))? else {
        return Err(Error::invalid("the arguments must be a JSON object"));
    };
    match session.and_then(|id| {
        args.insert("session_id".into(), id.as_str().into()).filter(|other| other != id)
    }) {
        Some(_) => Err(Error::new(Code::TargetConflict, "--session and `session_id` disagree")
            .hint("Give only one.")),
        None => Ok(args),
    }
}

/// `-` reads it from stdin.
pub fn parse_json(given: &str) -> Result<Value> {
    let mut bytes = given.as_bytes().to_vec();
    if given == "-" {
        bytes.clear();
        std::io::stdin()
            .read_to_end(&mut bytes)
            .map_err(|cause| Error::invalid(format!("cannot read stdin: {cause}")))?;
    }
    let text =
        text::decode_file(&bytes).ok_or_else(|| Error::invalid("the JSON is not UTF-8 text"))?;
    serde_json::from_str(&text)
        .map_err(|cause| Error::invalid(format!("that is not JSON: {cause}")))
}
