//! Saying what an argument should have been.

use serde_json::Value;

use crate::base::schema::{Rule, Step};

/// The words that follow "must be", for a `value` that breaks `rule` at the end of `path`.
pub(super) fn wanted(schema: &Value, value: &Value, path: &[Step], rule: &Rule) -> String {
    match path {
        [] => wanted_here(schema, value, rule),
        [Step::Item(index), deeper @ ..] => {
            let item = wanted(&schema["items"], &value[index], deeper, rule);
            format!("an array, each item {item}")
        }
        [Step::Property(name), deeper @ ..] => {
            let property = wanted(&schema["properties"][name], &value[name], deeper, rule);
            format!("an object whose `{name}` is {property}")
        }
    }
}

fn wanted_here(schema: &Value, value: &Value, rule: &Rule) -> String {
    let bound = |keyword| schema[keyword].as_f64().unwrap_or_default();
    match (rule, schema["type"].as_str().unwrap_or("")) {
        (Rule::Choice, _) => {
            let choices = schema["enum"].as_array().into_iter().flatten();
            format!("one of {}", choices.filter_map(Value::as_str).collect::<Vec<_>>().join(", "))
        }
        (Rule::Minimum, _) => format!("at least {}", bound("minimum")),
        (Rule::Maximum, _) => format!("at most {}", bound("maximum")),
        (Rule::AdditionalProperties(name), _) => {
            format!("an object with only {}, not `{name}`", property_names(&schema["properties"]))
        }
        (_, "boolean") if value.is_string() => "true or false".into(),
        (_, "integer") => "a whole number".into(),
        (_, "object") => "an object".into(),
        (_, kind) => format!("a {kind}"),
    }
}

pub(super) fn property_names(properties: &Value) -> String {
    let names = properties.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    names.collect::<Vec<_>>().join(", ")
}
