//! A tool's argument schema: the one that clients are shown, and the one that is enforced.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::pipeline::{Args, Scope, Tool};

pub(in crate::pipeline) fn schema_of<A: JsonSchema>() -> Value {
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
pub(in crate::pipeline) fn with_common(tool: &Tool, mut own: Value) -> Args {
    let mut properties = own["properties"].take().as_object().cloned().unwrap_or_default();
    let usual_wait = if tool.waits_to_the_end { "" } else { " Default 50000." };
    let common = [
        (tool.is_paged, "max_chars", json!({ "type": "integer" })),
        (tool.is_paged, "offset", json!({ "type": "integer" })),
        (
            tool.observes,
            "observe",
            json!({ "type": "string", "enum": ["diff", "snapshot", "none"] }),
        ),
        (
            tool.runs_as_job,
            "wait_ms",
            json!({ "type": "integer", "minimum": 0, "maximum": 600_000, "description": format!("Then reply `pending`, and work on.{usual_wait}") }),
        ),
        (
            tool.runs_as_job,
            "job",
            json!({ "type": "string", "description": "Wait again for this pending job." }),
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

/// Types, choices and bounds, with no property allowed that is not listed. Decoding the arguments checks the rest.
pub(super) fn enforced(schema: &Args) -> Value {
    let inner = |part: &Value| part.as_object().map_or(Value::Bool(true), enforced);
    let mut rules = json!({});
    for (keyword, rule) in schema {
        rules[keyword] = match (keyword.as_str(), rule) {
            ("type", Value::String(_)) | ("enum" | "minimum" | "maximum", _) => rule.clone(),
            ("items", _) => inner(rule),
            ("properties", Value::Object(properties)) => {
                rules["additionalProperties"] = false.into();
                properties.iter().map(|(name, property)| (name, inner(property))).collect()
            }
            _ => continue,
        };
    }
    rules
}
