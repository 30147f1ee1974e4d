//! Checks a call's parameters against the part of JSON Schema that describes arguments.
//!
//! It departs from the standard in the caller's favour: defaults are filled in, a value sent as a string is read as the
//! type asked for, and a parameter that the schema does not list is refused unless `additionalProperties` allows it.

mod schema;

use regex::Regex;
use serde_json::{Map, Value};

pub use self::schema::check_schema;
use crate::Failure;

const MAX_DEPTH: usize = 32;
/// Branches and references can multiply the work of one check.
const MAX_STEPS: usize = 1 << 20;
const BRANCHES: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// The parameters as the adapter will see them.
pub fn check(schema: &Value, params: Value) -> Result<Value, Failure> {
    let mut params = match params {
        Value::Null => Value::Object(Map::new()),
        Value::String(text) => serde_json::from_str(&text).unwrap_or(Value::Null),
        other => other,
    };
    let Some(given) = params.as_object() else {
        return Err(Failure::invalid("params must be an object"));
    };
    let open = schema.get("additionalProperties").is_some()
        || BRANCHES.iter().any(|key| schema.get(key).is_some());
    let unknown = match schema["properties"].as_object() {
        Some(known) if !open => given.keys().find(|name| !known.contains_key(*name)),
        _ => None,
    };
    let outcome = match unknown {
        Some(name) => Err(format!("params.{name} is unknown")),
        None => {
            Checker { root: schema, steps: 0, lenient: true }.fit(schema, &mut params, "params", 0)
        }
    };
    outcome
        .map(|()| params)
        .map_err(|why| Failure::invalid(why).hint(format!("Parameters: {}.", signature(schema))))
}

/// The parameters' names, with `?` after an optional one.
pub fn signature(schema: &Value) -> String {
    let required = one_or_many(&schema["required"]);
    let Some(known) = schema["properties"].as_object() else { return "any".into() };
    let mark = |name: &String| if required.iter().any(|each| each == name) { "" } else { "?" };
    let mut names: Vec<_> = known.keys().map(|name| format!("{name}{}", mark(name))).collect();
    names.sort_by_key(|name| name.ends_with('?'));
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Array(many) => many,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn resolve<'a>(root: &'a Value, reference: &Value) -> Option<&'a Value> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
}

fn is_a(value: &Value, kind: &Value) -> bool {
    match (kind.as_str().unwrap_or_default(), value) {
        ("integer", Value::Number(number)) => !number.is_f64(),
        ("number", Value::Number(_))
        | ("string", Value::String(_))
        | ("boolean", Value::Bool(_))
        | ("array", Value::Array(_))
        | ("object", Value::Object(_))
        | ("null", Value::Null) => true,
        _ => false,
    }
}

/// What else a model may have meant by `value`.
fn respellings(value: &Value) -> Vec<Value> {
    match value {
        Value::String(text) => serde_json::from_str(text).into_iter().collect(),
        Value::Number(number) if !number.is_f64() => vec![number.to_string().into()],
        Value::Number(number) => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 9e15);
            whole.map(|float| (float as i64).into()).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

struct Checker<'a> {
    root: &'a Value,
    steps: usize,
    /// Whether a value may be respelled to fit.
    lenient: bool,
}

impl Checker<'_> {
    fn fit(
        &mut self,
        schema: &Value,
        value: &mut Value,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        self.steps += 1;
        if depth > 2 * MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(format!("{at} is too deep or too large to check"));
        }
        if schema == false {
            return Err(format!("{at} is unknown"));
        }
        for part in
            resolve(self.root, &schema["$ref"]).into_iter().chain(one_or_many(&schema["allOf"]))
        {
            self.fit(part, value, at, depth + 1)?;
        }
        for branches in [&schema["anyOf"], &schema["oneOf"]].into_iter().filter_map(Value::as_array)
        {
            self.fit_any(branches, value, at, depth + 1)?;
        }
        let kinds = one_or_many(&schema["type"]);
        if !kinds.is_empty()
            && !self.respell(value, |value| kinds.iter().any(|kind| is_a(value, kind)))
        {
            let kinds: Vec<_> = kinds.iter().filter_map(Value::as_str).collect();
            return Err(format!("{at} must be of type {}", kinds.join(" or ")));
        }
        let choices =
            schema.get("const").map_or(one_or_many(&schema["enum"]), std::slice::from_ref);
        if !choices.is_empty() && !self.respell(value, |value| choices.contains(value)) {
            return Err(format!("{at} must be one of {}", Value::from(choices)));
        }
        check_bounds(schema, value).map_err(|why| format!("{at} must {why}"))?;
        match value {
            Value::Object(fields) => self.fit_fields(schema, fields, at, depth + 1),
            Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(index, item)| {
                let part = schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
                self.fit(part, item, &format!("{at}[{index}]"), depth + 1)
            }),
            _ => Ok(()),
        }
    }

    fn respell(&self, value: &mut Value, fits: impl Fn(&Value) -> bool) -> bool {
        fits(value)
            || self.lenient
                && respellings(value).into_iter().find(fits).map(|other| *value = other).is_some()
    }

    /// A branch that fits the value as it is wins over one that fits a respelling.
    fn fit_any(
        &mut self,
        branches: &[Value],
        value: &mut Value,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        let lenient = self.lenient;
        let mut reasons = Vec::new();
        for leniently in [false, true].into_iter().take(1 + usize::from(lenient)) {
            reasons.clear();
            for branch in branches {
                let mut candidate = value.clone();
                self.lenient = leniently;
                let outcome = self.fit(branch, &mut candidate, at, depth);
                self.lenient = lenient;
                match outcome {
                    Ok(()) => {
                        *value = candidate;
                        return Ok(());
                    }
                    Err(why) if self.steps > MAX_STEPS || depth > 2 * MAX_DEPTH => return Err(why),
                    Err(why) => reasons.push(why),
                }
            }
        }
        reasons.dedup();
        Err(reasons.join(", or ").chars().take(500).collect())
    }

    fn fit_fields(
        &mut self,
        schema: &Value,
        fields: &mut Map<String, Value>,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        let required = one_or_many(&schema["required"]);
        for (name, part) in schema["properties"].as_object().into_iter().flatten() {
            // Models send null for a parameter that they mean to leave out.
            if fields.get(name) == Some(&Value::Null)
                && self.fit(part, &mut Value::Null, at, depth).is_err()
            {
                fields.shift_remove(name);
            }
            if let Some(default) = part.get("default").filter(|default| !default.is_null()) {
                fields.entry(name).or_insert_with(|| default.clone());
            }
        }
        if let Some(name) =
            required.iter().filter_map(Value::as_str).find(|name| !fields.contains_key(*name))
        {
            return Err(format!("{at}.{name} is required"));
        }
        fields.iter_mut().try_for_each(|(name, field)| {
            let part = schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
            self.fit(part, field, &format!("{at}.{name}"), depth)
        })
    }
}

fn check_bounds(schema: &Value, value: &Value) -> Result<(), String> {
    let (size, low, high, unit) = match value {
        Value::Number(number) => (number.as_f64().unwrap_or_default(), "minimum", "maximum", ""),
        Value::String(text) => {
            (text.chars().count() as f64, "minLength", "maxLength", " characters long")
        }
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " items long"),
        _ => return Ok(()),
    };
    let exclusive = |key| schema[key].as_f64().filter(|_| value.is_number());
    let broken = [
        schema[low]
            .as_f64()
            .filter(|bound| size < *bound)
            .map(|bound| format!("be at least {bound}{unit}")),
        schema[high]
            .as_f64()
            .filter(|bound| size > *bound)
            .map(|bound| format!("be at most {bound}{unit}")),
        exclusive("exclusiveMinimum")
            .filter(|bound| size <= *bound)
            .map(|bound| format!("be over {bound}")),
        exclusive("exclusiveMaximum")
            .filter(|bound| size >= *bound)
            .map(|bound| format!("be under {bound}")),
    ];
    if let Some(why) = broken.into_iter().flatten().next() {
        return Err(why);
    }
    match (value, schema["pattern"].as_str()) {
        (Value::String(text), Some(pattern))
            if Regex::new(pattern).is_ok_and(|regex| !regex.is_match(text)) =>
        {
            Err(format!("match {pattern}"))
        }
        (Value::Array(items), _) if schema["uniqueItems"] == true => {
            let distinct: std::collections::HashSet<_> = items.iter().collect();
            if distinct.len() == items.len() { Ok(()) } else { Err("not repeat an item".into()) }
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema() -> Value {
        json!({
            "required": ["id"],
            "properties": {
                "id": {"type": "string", "pattern": "^\\w+$"},
                "limit": {"type": "integer", "minimum": 1, "maximum": 100, "default": 30},
                "state": {"anyOf": [{"$ref": "#/$defs/State"}, {"type": "null"}]},
                "key": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
                "labels": {"type": "array", "items": {"type": "string"}, "uniqueItems": true},
                "draft": {"type": "boolean"},
            },
            "$defs": {"State": {"enum": ["open", "closed"]}},
        })
    }

    #[test]
    fn defaults_are_filled_and_strings_read_as_their_type() {
        check_schema(&schema()).unwrap();
        let given = json!({"id": 31, "labels": "[\"a\"]", "draft": "true", "limit": null, "key": "007", "state": null});
        let seen = json!({"id": "31", "labels": ["a"], "draft": true, "limit": 30, "key": "007", "state": null});
        assert_eq!(check(&schema(), given).unwrap(), seen);
        assert_eq!(
            check(&schema(), json!(r#"{"id":"1","key":"2","limit":5.0}"#)).unwrap(),
            json!({"id": "1", "key": "2", "limit": 5})
        );
    }

    #[test]
    fn a_refusal_names_the_parameter_and_lists_the_valid_ones() {
        for (given, said) in [
            (json!({}), "params.id is required"),
            (json!({"id": null}), "params.id is required"),
            (json!({"id": "a/b"}), "params.id must match ^\\w+$"),
            (json!({"id": "a", "limt": 1}), "params.limt is unknown"),
            (json!({"id": "a", "limit": 0}), "params.limit must be at least 1"),
            (json!({"id": "a", "limit": 1.5}), "params.limit must be of type integer"),
            (json!({"id": "a", "labels": [{}]}), "params.labels[0] must be of type string"),
            (json!({"id": "a", "labels": ["x", "x"]}), "params.labels must not repeat an item"),
            (
                json!({"id": "a", "state": "x"}),
                r#"params.state must be one of ["open","closed"], or params.state must be of type null"#,
            ),
        ] {
            let failure = check(&schema(), given).unwrap_err();
            assert_eq!(failure.message, said);
            assert_eq!(
                failure.hint.unwrap(),
                "Parameters: id, limit?, state?, key?, labels?, draft?."
            );
        }
    }

    #[test]
    fn a_schema_that_refers_to_itself_ends() {
        assert!(check(&json!({"$ref": "#"}), json!({})).is_err());
        assert!(check(&json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}), json!({})).is_err());
    }

    #[test]
    fn checked_parameters_pass_again_unchanged() {
        let mut rng = fastrand::Rng::with_seed(11);
        let values = json!([null, 1, 2.0, -3, "4", "x", "true", "open", "[]", ["a", 1], {}, true]);
        let mut passed = 0;
        for _ in 0..500 {
            let mut given = json!({"id": "a"});
            for _ in 0..2 {
                given[["id", "limit", "state", "key", "labels", "draft"][rng.usize(..6)]] =
                    values[rng.usize(..12)].clone();
            }
            if let Ok(seen) = check(&schema(), given) {
                assert_eq!(check(&schema(), seen.clone()).unwrap(), seen);
                passed += 1;
            }
        }
        assert!(passed > 20);
    }
}
