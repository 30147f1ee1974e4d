//! Argument schemas, and checking what a model sends against them.

use std::time::Duration;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Args, Scope, Tool};
use crate::{Code, Error, Result};

pub const MAX_REQUEST_BYTES: usize = 16 << 20;
const MAX_TIMEOUT_MS: u64 = 600_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Observe {
    #[default]
    Diff,
    Snapshot,
    None,
}

/// The arguments that the pipeline handles for every tool.
#[derive(Default)]
pub(super) struct Common {
    pub session_id: Option<String>,
    pub target_id: Option<String>,
    pub timeout: Option<Duration>,
    pub observe: Observe,
    pub max_chars: Option<usize>,
    pub offset: Option<usize>,
}

impl Common {
    /// `args` has been checked, so only what the tool takes is in it.
    pub fn read(tool: &Tool, args: &Args) -> Self {
        let text = |name| {
            args.get(name).and_then(Value::as_str).filter(|text| !text.is_empty()).map(String::from)
        };
        let number = |name, taken: bool| args.get(name).and_then(Value::as_u64).filter(|_| taken);
        Self {
            session_id: text("session_id"),
            target_id: text("target_id"),
            timeout: number("timeout_ms", tool.takes_timeout).map(Duration::from_millis),
            observe: args
                .get("observe")
                .and_then(|value| Observe::deserialize(value).ok())
                .unwrap_or_default(),
            max_chars: number("max_chars", tool.is_paged).map(|chars| chars as usize),
            offset: number("offset", tool.is_paged).map(|offset| offset as usize),
        }
    }
}

pub(super) fn schema_of<A: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<A>().to_value();
    simplify(&mut schema);
    schema
}

/// Leaves what every client understands, in as few bytes as will do.
fn simplify(schema: &mut Value) {
    let Value::Object(fields) = schema else { return *schema = json!({}) };
    if let Some(Value::Array(mut choices)) =
        fields.shift_remove("anyOf").or_else(|| fields.shift_remove("oneOf"))
    {
        choices.retain(|choice| choice["type"] != "null");
        let constants: Option<Vec<Value>> =
            choices.iter().map(|choice| choice.get("const").cloned()).collect();
        match (constants, choices.pop()) {
            (Some(constants), _) => {
                fields.extend([("type".into(), "string".into()), ("enum".into(), constants.into())])
            }
            (None, Some(Value::Object(only))) if choices.is_empty() => {
                for (key, value) in only {
                    fields.entry(key).or_insert(value);
                }
                return simplify(schema);
            }
            _ => {}
        }
    }
    if let Some(Value::Array(types)) = fields.get("type") {
        fields["type"] = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
    }
    if let Some(Value::Array(choices)) = fields.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = fields.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    fields.retain(|key, value| match key.as_str() {
        "$schema" | "title" | "format" | "additionalProperties" => false,
        "default" => {
            !(value.is_null()
                || *value == false
                || *value == ""
                || *value == json!([])
                || *value == json!({}))
        }
        _ => true,
    });
    if let Some(items) = fields.get_mut("items") {
        simplify(items);
    }
    if let Some(Value::Object(properties)) = fields.get_mut("properties") {
        properties.values_mut().for_each(simplify);
    }
}

/// The common arguments have no descriptions here: the server's instructions explain them once.
pub(super) fn with_common(tool: &Tool, mut own: Value) -> Args {
    let mut properties = own["properties"].take().as_object().cloned().unwrap_or_default();
    let common = [
        (tool.is_paged, "max_chars", json!({ "type": "integer" })),
        (tool.is_paged, "offset", json!({ "type": "integer" })),
        (
            tool.observes,
            "observe",
            json!({ "type": "string", "enum": ["diff", "snapshot", "none"] }),
        ),
        (tool.takes_timeout, "timeout_ms", json!({ "type": "integer" })),
        (tool.scope >= Scope::Session, "session_id", json!({ "type": "string" })),
        (tool.scope == Scope::Tab, "target_id", json!({ "type": "string" })),
    ];
    for (_, name, schema) in common.into_iter().filter(|argument| argument.0) {
        properties.entry(name).or_insert(schema);
    }
    let mut schema = Args::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    schema.extend(own.get("required").map(|names| ("required".into(), names.clone())));
    schema
}

/// The pipeline checks this, and so does a front end that has to carry the arguments there.
pub fn check_size(given: &Value) -> Result<()> {
    if given.to_string().len() <= MAX_REQUEST_BYTES {
        return Ok(());
    }
    Err(Error::new(Code::LimitExceeded, "a request may hold at most 16 MiB")
        .hint("Send less at a time."))
}

/// Gives arguments their proper names and types, or says which one is wrong.
pub(super) fn check(tool: &Tool, given: Value) -> Result<Args> {
    check_size(&given)?;
    let given = match given {
        Value::Object(given) => given,
        Value::Null => Args::new(),
        _ => return Err(Error::invalid("the arguments must be a JSON object")),
    };
    let schema = tool.full_schema();
    let valid = || {
        let listed = tool.input_schema();
        let names: Vec<&str> = listed["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, _)| name.as_str())
            .collect();
        format!(
            "{} takes {}.",
            tool.name,
            if names.is_empty() { "no arguments".into() } else { names.join(", ") }
        )
    };
    let mut args = Args::new();
    for (spelling, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        if let Some((_, hint)) = tool.refused.iter().find(|(name, _)| *name == spelling) {
            return Err(
                Error::new(Code::Unsupported, format!("`{spelling}` is not supported")).hint(*hint)
            );
        }
        let name = tool
            .aliases
            .iter()
            .find(|alias| alias.0 == spelling)
            .map_or(spelling.as_str(), |alias| alias.1);
        let Some(property) = schema["properties"].get(name) else {
            return Err(Error::invalid(format!("unknown argument `{spelling}`. {}", valid()))
                .hint("Leave it out, or use one of these."));
        };
        let value = coerce(property, value)
            .map_err(|wanted| Error::invalid(format!("`{spelling}` must be {wanted}")))?;
        let counts = matches!(name, "max_chars" | "offset" | "timeout_ms");
        if counts
            && value.as_u64().is_none_or(|number| name == "timeout_ms" && number > MAX_TIMEOUT_MS)
        {
            let most = if name == "timeout_ms" { " and at most 600000" } else { "" };
            return Err(Error::invalid(format!("`{name}` must be 0 or more{most}")));
        }
        if args.insert(name.into(), value).is_some() {
            return Err(Error::invalid(format!("`{name}` is given twice, under two spellings")));
        }
    }
    let mut required = schema
        .get("required")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    match required.find(|name| !args.contains_key(*name)) {
        Some(name) => Err(Error::invalid(format!("`{name}` is missing")).hint(valid())),
        None => Ok(args),
    }
}

/// Models often send numbers, booleans and arrays as strings. The error is what was wanted.
fn coerce(schema: &Value, value: Value) -> Result<Value, String> {
    let kind = schema["type"].as_str().unwrap_or("");
    let decoded = value
        .as_str()
        .filter(|_| kind != "string")
        .and_then(|text| serde_json::from_str::<Value>(text).ok());
    let value = match (kind, decoded, value) {
        ("", _, value) => value,
        ("array", Some(Value::Array(items)), _) | ("array", _, Value::Array(items)) => {
            let items = items.into_iter().map(|item| coerce(&schema["items"], item));
            items
                .collect::<Result<_, _>>()
                .map_err(|wanted| format!("an array, each item {wanted}"))?
        }
        ("array", _, one) => return coerce(schema, json!([one])),
        ("object", Some(Value::Object(fields)), _) | ("object", _, Value::Object(fields)) => {
            coerce_fields(schema, fields)?.into()
        }
        ("string", _, Value::String(text)) => text.into(),
        ("string", _, plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string().into(),
        ("boolean", _, Value::Bool(flag)) => flag.into(),
        ("boolean", _, Value::String(text)) => {
            text.trim().to_lowercase().parse::<bool>().map_err(|_| "true or false")?.into()
        }
        ("number" | "integer", Some(Value::Number(number)), _)
        | ("number" | "integer", _, Value::Number(number)) => coerce_number(schema, number)?,
        ("integer", ..) => return Err("a whole number".into()),
        ("object", ..) => return Err("an object".into()),
        _ => return Err(format!("a {kind}")),
    };
    let Some(choices) = schema["enum"].as_array() else { return Ok(value) };
    let names = choices.iter().filter_map(Value::as_str);
    let chosen = names
        .clone()
        .find(|name| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(name)));
    chosen
        .map(Value::from)
        .ok_or_else(|| format!("one of {}", names.collect::<Vec<_>>().join(", ")))
}

fn coerce_number(schema: &Value, number: serde_json::Number) -> Result<Value, String> {
    let real = number.as_f64().unwrap_or_default();
    match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (Some(least), _) if real < least => Err(format!("at least {least}")),
        (_, Some(most)) if real > most => Err(format!("at most {most}")),
        _ if schema["type"] == "number" || !number.is_f64() => Ok(number.into()),
        _ if real.fract() == 0.0 => Ok((real as i64).into()),
        _ => Err("a whole number".into()),
    }
}

fn coerce_fields(schema: &Value, fields: Args) -> Result<Args, String> {
    let Some(properties) = schema["properties"].as_object() else { return Ok(fields) };
    let coerce_field = |(name, value): (String, Value)| match properties.get(&name) {
        Some(property) => Ok((
            name.clone(),
            coerce(property, value)
                .map_err(|wanted| format!("an object whose `{name}` is {wanted}"))?,
        )),
        None => Err(format!(
            "an object with only {}, not `{name}`",
            properties.keys().cloned().collect::<Vec<_>>().join(", ")
        )),
    };
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(coerce_field).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Call, Reply};

    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Side {
        Left,
        Right,
    }

    #[derive(Deserialize, JsonSchema)]
    #[allow(dead_code)]
    struct Sample {
        text: String,
        count: Option<u8>,
        exact: Option<bool>,
        files: Option<Vec<String>>,
        side: Option<Side>,
    }

    fn sample() -> Tool {
        Tool::new("sample", "", |_: Call, _: Sample| async { Ok(Reply::text("")) })
            .alias("query", "text")
    }

    #[test]
    fn what_models_send_as_strings_is_accepted() {
        let given = json!({ "query": 7, "count": "2", "exact": "True", "files": "[\"a\", \"b\"]", "side": "LEFT" });
        let wanted =
            json!({ "text": "7", "count": 2, "exact": true, "files": ["a", "b"], "side": "left" });
        assert_eq!(Value::from(check(&sample(), given).unwrap()), wanted);
        assert_eq!(
            check(&sample(), json!({ "text": "", "files": "[draft" })).unwrap()["files"],
            json!(["[draft"])
        );
    }

    #[test]
    fn a_wrong_argument_is_named() {
        let problem = |given| check(&sample(), given).unwrap_err().message;
        assert_eq!(
            problem(json!({ "txt": "" })),
            "unknown argument `txt`. sample takes text, count, exact, files, side."
        );
        assert_eq!(problem(json!({})), "`text` is missing");
        assert_eq!(problem(json!({ "text": "", "count": 300 })), "`count` must be at most 255");
        assert_eq!(
            problem(json!({ "text": "", "side": "up" })),
            "`side` must be one of left, right"
        );
    }

    #[test]
    fn what_passes_the_check_always_decodes() {
        let mut rng = fastrand::Rng::with_seed(5);
        let values = json!([
            null,
            true,
            "true",
            1,
            -1,
            2.5,
            1e30,
            "3",
            "",
            "left",
            "[1]",
            "[[",
            [],
            ["a", 1],
            [[]],
            {}
        ]);
        let tool = sample();
        for _ in 0..3000 {
            let mut pick = |name: &str| (name.to_owned(), values[rng.usize(..32)].clone());
            let given: Args =
                ["text", "count", "exact", "files", "side"].map(&mut pick).into_iter().collect();
            if let Ok(args) = check(&tool, given.into()) {
                assert!(Sample::deserialize(Value::from(args.clone())).is_ok(), "{args:?}");
            }
        }
    }
}
