//! Derives a subcommand from a tool's schema, and the tool's arguments from what was typed.

use std::io::Read;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;
use tabwright_core::tool::Args;
use tabwright_core::{Code, Error, Result, Tool, text};

use crate::reference;

/// The flags that every subcommand has, and the arguments that they stand for.
const TARGETING: [(&str, &str); 2] = [("tab", "target_id"), ("session", "session_id")];

pub fn targeting() -> [Arg; 2] {
    let flag = |name: &'static str, alias: &'static str| {
        Arg::new(name).long(name).alias(alias).value_name("ID").global(true).display_order(1000)
    };
    [
        flag("tab", "target-id").short('t').help("The tab to use instead of the current one"),
        flag("session", "session-id").help("The session to use instead of the current one"),
    ]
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

/// An argument for each of the tool's. Those in `positional` go by position, in that order.
pub fn flags(tool: &Tool, positional: &[&str]) -> Vec<Arg> {
    let required = required(tool);
    let flag = |(name, schema): (&String, &Value)| {
        let position = positional.iter().position(|each| each == name);
        if position.is_none() && TARGETING.iter().any(|(_, argument)| argument == name) {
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
    properties(tool).filter_map(flag).collect()
}

/// Values stay strings: the pipeline gives them their types, as it does for a model's.
pub fn arguments(tool: &Tool, given: &ArgMatches) -> Result<Args> {
    let mut args = Args::new();
    for (name, schema) in properties(tool) {
        let mut values: Vec<String> =
            given.try_get_many(name).ok().flatten().into_iter().flatten().cloned().collect();
        match values.len() {
            0 => {}
            1 => drop(args.insert(name.clone(), values.remove(0).into())),
            _ if schema["type"] == "array" => drop(args.insert(name.clone(), values.into())),
            _ => return Err(Error::invalid(format!("`{name}` is given more than once"))),
        }
    }
    add_targeting(tool, given, &mut args)?;
    Ok(args)
}

pub fn add_targeting(tool: &Tool, given: &ArgMatches, args: &mut Args) -> Result<()> {
    for (flag, name) in TARGETING {
        let Some(id) = given.get_one::<String>(flag) else { continue };
        if tool.full_schema()["properties"].get(name).is_none() {
            return Err(Error::invalid(format!("{} takes no --{flag}", tool.name)));
        }
        if args.insert(name.into(), id.as_str().into()).is_some_and(|other| other != id.as_str()) {
            return Err(Error::new(
                Code::TargetConflict,
                format!("--{flag} and `{name}` disagree"),
            )
            .hint("Give only one."));
        }
    }
    Ok(())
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
