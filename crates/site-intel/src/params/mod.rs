//! Checks a call's parameters against the part of JSON Schema that describes arguments.
//!
//! It departs from the standard in the caller's favour: defaults are filled in, a value sent as a string is read as the
//! type asked for, and a parameter that the schema does not list is refused unless `additionalProperties` allows it.

mod fit;
mod parts;
mod schema;
mod wording;

use serde_json::{Map, Value};

pub use self::schema::check_schema;
use crate::Failure;

const MAX_DEPTH: usize = 32;
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];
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
        None => fit::fit(schema, &mut params),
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
    fn references_that_double_the_work_at_each_step_are_refused() {
        let twice =
            |next: usize| json!({"allOf": vec![json!({"$ref": format!("#/$defs/{next}")}); 2]});
        let definitions: Map<_, _> = (0..28).map(|n| (n.to_string(), twice(n + 1))).collect();
        let schema = json!({"$ref": "#/$defs/0", "$defs": definitions});
        let failure = check(&schema, json!({})).unwrap_err();
        assert_eq!(failure.message, "params is too deep or too large to check");
    }

    #[test]
    fn schemas_that_bend_the_standard_keep_their_meaning() {
        for (rules, accepted, refused) in [
            (json!({"oneOf": [{"type": "integer"}, {"type": "number"}]}), json!(1), json!("x")),
            (json!({"type": ["string", "string"], "enum": []}), json!("a"), json!([])),
            (json!({"minLength": -1, "maxLength": 2.5}), json!("ab"), json!("abc")),
            (json!({"required": ["a", "a"], "allOf": []}), json!({"a": 1}), json!({})),
            (json!({"pattern": r"^\w+\b$", "format": "email"}), json!("café"), json!("a b")),
            (json!({"$ref": "#/x-shared/a b", "$id": 5, "title": 1}), json!(true), json!(1)),
            (json!({"prefixItems": [{"const": 1}], "items": false}), json!([1]), json!([1, 1])),
        ] {
            let schema = json!({
                "$schema": "mine",
                "properties": {"it": rules},
                "x-shared": {"a b": {"type": "boolean"}},
            });
            check_schema(&schema).unwrap();
            let given = json!({"it": accepted});
            assert_eq!(check(&schema, given.clone()).unwrap(), given);
            let failure = check(&schema, json!({"it": refused})).unwrap_err();
            assert!(failure.message.starts_with("params.it"), "{}", failure.message);
        }
    }

    #[test]
    fn a_pages_schema_is_enforced_as_far_as_it_is_understood() {
        let rules = json!({"type": "string", "required": true, "pattern": "(?=x)", "not": {}});
        let schema = json!({"properties": {"it": rules, "other": "string"}});
        assert_eq!(check(&schema, json!({"it": 1})).unwrap(), json!({"it": "1"}));
        let failure = check(&schema, json!({"it": []})).unwrap_err();
        assert_eq!(failure.message, "params.it must be of type string");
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
