//! Reading what a model meant. Models often send numbers, booleans and arrays as strings.

use serde_json::{Number, Value, json};

use crate::pipeline::Args;

/// The value in the form that the schema asks for. One that has no such form is left for the validator to refuse.
pub(super) fn coerce(schema: &Value, value: Value) -> Value {
    let kind = schema["type"].as_str().unwrap_or("");
    let decoded = value
        .as_str()
        .filter(|_| !matches!(kind, "string" | ""))
        .and_then(|text| serde_json::from_str::<Value>(text).ok());
    let value = match (kind, decoded, value) {
        ("array", Some(Value::Array(items)), _) | ("array", _, Value::Array(items)) => {
            items.into_iter().map(|item| coerce(&schema["items"], item)).collect()
        }
        ("array", _, one) => json!([coerce(&schema["items"], one)]),
        ("object", Some(Value::Object(fields)), _) | ("object", _, Value::Object(fields)) => {
            coerce_fields(schema, fields).into()
        }
        ("string", _, plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string().into(),
        ("boolean", _, Value::String(text)) => {
            text.trim().to_lowercase().parse().map_or(Value::String(text), Value::Bool)
        }
        ("integer", Some(Value::Number(number)), _) | ("integer", _, Value::Number(number)) => {
            without_zero_fraction(number)
        }
        ("number", Some(number @ Value::Number(_)), _) => number,
        (.., value) => value,
    };
    let mut choices = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let chosen =
        choices.find(|choice| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(choice)));
    chosen.map_or(value, Value::from)
}

/// JSON Schema takes 2.0 for an integer, and serde does not.
fn without_zero_fraction(number: Number) -> Value {
    let whole = number.as_f64().filter(|real| number.is_f64() && real.fract() == 0.0);
    whole.map_or(Value::Number(number), |real| (real as i64).into())
}

/// A null stands for a property that was meant to be left out.
fn coerce_fields(schema: &Value, fields: Args) -> Args {
    let Some(properties) = schema.get("properties") else { return fields };
    let given = fields.into_iter().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| (name.clone(), coerce(&properties[&name], value))).collect()
}
