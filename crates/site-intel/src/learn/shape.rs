//! The shape of a JSON value: the same nesting, with a type's name in place of each value.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::words::{Seen, is_all_common};

const MAX_BYTES: usize = 1500;
const MAX_DEPTH: usize = 7;
const MAX_FIELDS: usize = 60;
const SAMPLED_ITEMS: usize = 10;
/// Stands for the keys of an object that is a map from values.
const ANY_KEY: &str = "{key}";

/// Whether `text` reads as something a programmer named, rather than an id, an address or a token.
pub fn is_name(text: &str) -> bool {
    let count = |test: fn(&char) -> bool| text.chars().filter(test).count();
    let digits = count(char::is_ascii_digit);
    let numbered =
        text.rsplit_once('-').is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_digit()));
    let hex = text.len() >= 8 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let capitals = count(char::is_ascii_uppercase);
    let scrambled = text.len() >= 10
        && capitals * 3 > text.len()
        && (digits > 0 || count(char::is_ascii_lowercase) > 0);
    text.len() <= 48
        && text.starts_with(|c: char| c.is_ascii_alphabetic() || "_$".contains(c))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.$[]".contains(c))
        && digits <= 2
        && !(numbered || hex || scrambled)
}

/// Whether `text` is a name, with no value in brackets as in `roles[ann]`.
pub fn is_field(text: &str, seen: &Seen) -> bool {
    is_name(text) && !text.split_once('[').is_some_and(|(_, inner)| seen.knows_a_word_of(inner))
}

/// A request's body as JSON, with the name of its encoding.
pub fn parse_body(content_type: &str, body: &str) -> Option<(&'static str, Value)> {
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(body) {
        Some(("json", json))
    } else if content_type.contains("x-www-form-urlencoded") && body.contains('=') {
        Some(("form", form_fields(url::form_urlencoded::parse(body.as_bytes()).into_owned())))
    } else {
        let boundary = content_type.split_once("boundary=")?.1.trim_matches('"');
        let field = |part: &str| {
            let (head, value) = part.split_once("\r\n\r\n")?;
            let name = head.split_once(" name=\"")?.1.split_once('"')?.0;
            Some((name.to_owned(), value.strip_suffix("\r\n--").unwrap_or(value).to_owned()))
        };
        Some(("multipart", form_fields(body.split(boundary).filter_map(field))))
    }
}

/// A name that comes more than once has a list.
pub fn form_fields(pairs: impl Iterator<Item = (String, String)>) -> Value {
    let mut fields = Map::new();
    for (name, value) in pairs {
        match fields.entry(name).or_insert(Value::Null) {
            Value::Array(values) => values.push(value.into()),
            field @ Value::Null => *field = value.into(),
            field => *field = vec![field.take(), value.into()].into(),
        }
    }
    fields.into()
}

pub fn shape_of(value: &Value, seen: &Seen) -> Value {
    bounded(outline(value, MAX_DEPTH, seen))
}

/// A shape that describes what either does.
pub fn merged(one: Value, other: Value) -> Value {
    bounded(merge(one, other))
}

fn outline(value: &Value, depth: usize, seen: &Seen) -> Value {
    let inner = |value| outline(value, depth - 1, seen);
    match value {
        Value::Null => "null".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Number(_) => "number".into(),
        Value::String(_) => "string".into(),
        Value::Array(_) if depth == 0 => "array".into(),
        Value::Object(_) if depth == 0 => "object".into(),
        Value::Array(items) => {
            items.iter().take(SAMPLED_ITEMS).map(inner).reduce(merge).into_iter().collect()
        }
        Value::Object(fields) => {
            let shapes: Vec<_> =
                fields.iter().take(MAX_FIELDS).map(|(key, field)| (key, inner(field))).collect();
            // Many records of one shape, or a key that is no name, mean that the keys are data.
            let uniform = shapes.len() >= 4
                && shapes.iter().all(|(_, shape)| shape.is_object() && *shape == shapes[0].1);
            // So do keys that were met as values, with no ordinary field beside them.
            let is_by_name = shapes.iter().any(|(key, _)| seen.knows_a_word_of(key))
                && !shapes.iter().any(|(key, _)| is_all_common(key));
            let mut outlined = Map::new();
            for (key, shape) in shapes {
                add(
                    &mut outlined,
                    if is_field(key, seen) && !uniform && !is_by_name { key } else { ANY_KEY },
                    shape,
                );
            }
            outlined.into()
        }
    }
}

fn add(fields: &mut Map<String, Value>, key: &str, shape: Value) {
    if fields.len() < MAX_FIELDS || fields.contains_key(key) {
        let field = fields.entry(key).or_insert(Value::Null);
        *field = merge(field.take(), shape);
    }
}

fn merge(one: Value, other: Value) -> Value {
    match (one, other) {
        (Value::Object(mut fields), Value::Object(more)) => {
            more.into_iter().for_each(|(key, shape)| add(&mut fields, &key, shape));
            fields.into()
        }
        (Value::Array(items), Value::Array(more)) => {
            items.into_iter().chain(more).reduce(merge).into_iter().collect()
        }
        (Value::String(one), Value::String(other)) => {
            let kinds: BTreeSet<_> = one.split('|').chain(other.split('|')).collect();
            Vec::from_iter(kinds.into_iter().take(6)).join("|").into()
        }
        // A structure says more than a type's name, and anything more than nothing.
        (kept, Value::Null) | (kept @ (Value::Object(_) | Value::Array(_)), _) | (_, kept) => kept,
    }
}

/// Drops the deepest levels until the shape is small.
fn bounded(mut shape: Value) -> Value {
    for depth in (1..MAX_DEPTH).rev() {
        if shape.to_string().len() <= MAX_BYTES {
            break;
        }
        cut(&mut shape, depth);
    }
    shape
}

fn cut(shape: &mut Value, depth: usize) {
    match shape {
        Value::Object(_) if depth == 0 => *shape = "object".into(),
        Value::Object(fields) => fields.values_mut().for_each(|field| cut(field, depth - 1)),
        Value::Array(items) => items.iter_mut().for_each(|item| cut(item, depth)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn items_merge_and_maps_lose_their_keys() {
        let person = json!({"age": 1});
        let value = json!({
            "list": [{"a": 1, "owner": null}, {"b": "x", "owner": {"id": 1}}],
            "people": {"ann": person, "bob": person, "cy": person, "di": person},
        });
        let shape = json!({"list": [{"a": "number", "owner": {"id": "number"}, "b": "string"}], "people": {"{key}": {"age": "number"}}});
        assert_eq!(shape_of(&value, &Seen::default()), shape);

        let mut seen = Seen::default();
        seen.note_value("Odalys, ISBN");
        let value = json!({"votes": {"odalys": 1, "vex": 2}, "book": {"isbn": "9", "title": "T"}});
        assert_eq!(
            shape_of(&value, &seen),
            json!({"votes": {"{key}": "number"}, "book": {"isbn": "string", "title": "string"}})
        );
    }

    #[test]
    fn forms_give_their_field_names() {
        let form = parse_body("application/x-www-form-urlencoded", "title=Hi&_csrf=Hi").unwrap();
        let part =
            |name| format!("--b0\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\nHi\r\n");
        let multipart = parse_body(
            "multipart/form-data; boundary=b0",
            &(part("title") + &part("_csrf") + "--b0--"),
        )
        .unwrap();
        assert_eq!((form.0, multipart.0), ("form", "multipart"));
        assert_eq!(form.1, multipart.1);
        assert_eq!(
            shape_of(&form.1, &Seen::default()),
            json!({"title": "string", "_csrf": "string"})
        );
        assert_eq!(parse_body("text/plain", "a diary entry"), None);
    }

    #[test]
    fn a_shape_stays_small_however_much_is_merged() {
        fn tree(rng: &mut fastrand::Rng, depth: usize) -> Value {
            let name =
                |rng: &mut fastrand::Rng| (0..8).map(|_| rng.char('g'..='z')).collect::<String>();
            if depth == 0 {
                1.into()
            } else {
                (0..5).map(|_| (name(rng), tree(rng, depth - 1))).collect()
            }
        }
        let mut rng = fastrand::Rng::with_seed(1);
        let shape =
            (0..40).map(|_| shape_of(&tree(&mut rng, 4), &Seen::default())).reduce(merged).unwrap();
        assert!(shape.to_string().len() <= MAX_BYTES);
    }
}
