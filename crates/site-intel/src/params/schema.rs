//! Which parameter schemas an adapter may declare.

use regex::Regex;
use serde_json::Value;

use super::{MAX_DEPTH, TYPES, one_or_many, resolve};

const MAX_SCHEMA: usize = 32 << 10;
const BOUNDS: [&str; 8] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];
const NOTES: [&str; 12] = [
    "$schema",
    "$id",
    "$comment",
    "title",
    "description",
    "default",
    "examples",
    "format",
    "deprecated",
    "readOnly",
    "writeOnly",
    "const",
];

/// Refuses a schema that is malformed, or has a rule that [`check`](super::check) would not enforce.
pub fn check_schema(schema: &Value) -> Result<(), String> {
    if !schema.is_object() || schema.get("type").is_some_and(|kind| kind != "object") {
        return Err("it must be a JSON Schema for an object".into());
    }
    if schema.to_string().len() > MAX_SCHEMA {
        return Err(format!("it is over {MAX_SCHEMA} bytes"));
    }
    check_part(schema, schema, 0)
}

fn check_part(root: &Value, schema: &Value, depth: usize) -> Result<(), String> {
    let Some(rules) = schema.as_object().filter(|_| depth < MAX_DEPTH) else {
        return if schema.is_boolean() {
            Ok(())
        } else {
            Err(format!("{schema} is not a schema, or is nested too deep"))
        };
    };
    let inner = |part| check_part(root, part, depth + 1);
    for (key, rule) in rules {
        let valid = match (key.as_str(), rule) {
            ("type", _) => {
                one_or_many(rule).iter().all(|kind| TYPES.iter().any(|known| kind == known))
            }
            ("properties" | "$defs" | "definitions", Value::Object(parts)) => {
                parts.values().try_for_each(inner).map(|()| true)?
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(parts)) => {
                parts.iter().try_for_each(inner).map(|()| true)?
            }
            ("items" | "additionalProperties", _) => inner(rule).map(|()| true)?,
            ("required", Value::Array(names)) => names.iter().all(Value::is_string),
            ("enum", Value::Array(_)) | ("uniqueItems", Value::Bool(_)) => true,
            ("pattern", Value::String(pattern)) => Regex::new(pattern).is_ok(),
            ("$ref", _) => resolve(root, rule).is_some(),
            (key, Value::Number(_)) if BOUNDS.contains(&key) => true,
            (key, _) => NOTES.contains(&key) || key.starts_with("x-"),
        };
        if !valid {
            return Err(format!(
                "\"{key}\": {rule} is not supported; parameters go under \"properties\""
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rule_that_would_not_be_enforced_is_refused() {
        for schema in [
            json!({"owner": "string"}),
            json!({"type": "array"}),
            json!({"properties": {"a": {"not": {}}}}),
            json!({"properties": {"a": "string"}}),
            json!({"properties": {"a": {"$ref": "#/nowhere"}}}),
            json!({"properties": {"a": {"pattern": "("}}}),
        ] {
            assert!(check_schema(&schema).is_err(), "{schema}");
        }
    }
}
