//! An operation's schema as a flat list of parts, restated in standard JSON Schema for the validator.
//!
//! Installed adapters and pages have schemas that a validator would refuse whole, such as with a name required twice.
//! So each part keeps only the rules that are well formed, and `oneOf` is read as `anyOf`.

use std::collections::{BTreeSet, HashMap};

use regex::Regex;
use serde_json::{Value, json};
use tabwright_core::schema::Schema;

use super::{TYPES, one_or_many, resolve};

/// More than fit in the largest schema that an adapter may declare. A page's schema has no such limit.
const MAX_PARTS: usize = 1 << 14;
const POINTER_PREFIX: &str = "/$defs/";

/// One subschema. The numbers are places in the list of parts, whose first is the whole schema.
pub(super) struct Part<'a> {
    pub source: &'a Value,
    /// `$ref` and `allOf`.
    pub all_of: Vec<usize>,
    /// The branches of `anyOf`, and those of `oneOf`.
    pub any_of: Vec<Vec<usize>>,
    properties: HashMap<&'a str, usize>,
    other_properties: Option<usize>,
    first_items: Vec<usize>,
    other_items: Option<usize>,
}

/// The parts of a schema, each with its validator at the same place.
pub(super) fn compile(root: &Value) -> Result<(Vec<Part<'_>>, Vec<Schema>), String> {
    let mut splitter = Splitter { root, sources: vec![root], referred: HashMap::new() };
    let mut parts = Vec::new();
    while let Some(source) = splitter.sources.get(parts.len()) {
        parts.push(splitter.split(source));
        if splitter.sources.len() > MAX_PARTS {
            return Err("the schema of params is too large to check".into());
        }
    }
    let standard = parts.iter().enumerate().map(|(at, part)| (at.to_string(), part.standard()));
    let document = json!({ "$defs": standard.collect::<Value>() });
    let pointers = (0..parts.len()).map(|at| format!("{POINTER_PREFIX}{at}"));
    let validators =
        Schema::compile_subschemas(document, pointers).map_err(|error| error.message)?;
    Ok((parts, validators))
}

/// The place of the part that a violation's pointer leads into.
pub(super) fn place_of(pointer: &str) -> Option<usize> {
    pointer.strip_prefix(POINTER_PREFIX)?.split('/').next()?.parse().ok()
}

struct Splitter<'a> {
    root: &'a Value,
    sources: Vec<&'a Value>,
    /// Each `$ref` is followed once, so a schema that refers to itself ends.
    referred: HashMap<&'a Value, usize>,
}

impl<'a> Splitter<'a> {
    fn split(&mut self, source: &'a Value) -> Part<'a> {
        let mut all_of = Vec::from_iter(self.follow(&source["$ref"]));
        all_of.extend(self.add_each(one_or_many(&source["allOf"])));
        let list = |keyword| source[keyword].as_array().map(Vec::as_slice);
        let branches = [list("anyOf"), list("oneOf")].into_iter().flatten();
        let properties = source["properties"].as_object().into_iter().flatten();
        Part {
            source,
            all_of,
            any_of: branches.map(|branches| self.add_each(branches)).collect(),
            properties: properties.map(|(name, part)| (name.as_str(), self.add(part))).collect(),
            other_properties: source.get("additionalProperties").map(|part| self.add(part)),
            first_items: self.add_each(list("prefixItems").unwrap_or_default()),
            other_items: source.get("items").map(|part| self.add(part)),
        }
    }

    fn follow(&mut self, reference: &'a Value) -> Option<usize> {
        let target = resolve(self.root, reference)?;
        let place = self.referred.get(reference).copied().unwrap_or_else(|| self.add(target));
        self.referred.insert(reference, place);
        Some(place)
    }

    fn add(&mut self, source: &'a Value) -> usize {
        self.sources.push(source);
        self.sources.len() - 1
    }

    fn add_each(&mut self, sources: &'a [Value]) -> Vec<usize> {
        sources.iter().map(|source| self.add(source)).collect()
    }
}

impl<'a> Part<'a> {
    pub fn property(&self, name: &str) -> Option<usize> {
        self.properties.get(name).copied().or(self.other_properties)
    }

    pub fn item(&self, index: usize) -> Option<usize> {
        self.first_items.get(index).copied().or(self.other_items)
    }

    pub fn types(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let named = one_or_many(&self.source["type"]).iter().filter_map(Value::as_str);
        named.filter(|name| TYPES.contains(name))
    }

    pub fn choices(&self) -> &'a [Value] {
        self.source.get("const").map_or(one_or_many(&self.source["enum"]), std::slice::from_ref)
    }

    fn standard(&self) -> Value {
        if self.source == false || self.any_of.iter().any(Vec::is_empty) {
            return false.into();
        }
        let refer = |place: &usize| json!({ "$ref": format!("#{POINTER_PREFIX}{place}") });
        let refer_each = |places: &[usize]| places.iter().map(refer).collect::<Vec<_>>();
        let mut all_of = refer_each(&self.all_of);
        all_of.extend(self.any_of.iter().map(|branches| json!({ "anyOf": refer_each(branches) })));
        let properties = self.properties.iter().map(|(name, place)| (*name, refer(place)));
        let mut seen = BTreeSet::new();
        let mut required = one_or_many(&self.source["required"]).to_vec();
        required.retain(|name| name.as_str().is_some_and(|name| seen.insert(name.to_owned())));

        let number = |keyword| self.source[keyword].as_f64();
        let count = |keyword, round: fn(f64) -> f64| number(keyword).map(|n| round(n) as u64);
        let mut rules = json!({
            "allOf": all_of,
            "properties": properties.collect::<Value>(),
            "additionalProperties": self.other_properties.as_ref().map(refer),
            "prefixItems": refer_each(&self.first_items),
            "items": self.other_items.as_ref().map(refer),
            "type": self.types().collect::<BTreeSet<_>>(),
            "enum": self.choices(),
            "required": required,
            "minimum": number("minimum"),
            "maximum": number("maximum"),
            "exclusiveMinimum": number("exclusiveMinimum"),
            "exclusiveMaximum": number("exclusiveMaximum"),
            "minLength": count("minLength", f64::ceil),
            "maxLength": count("maxLength", f64::floor),
            "minItems": count("minItems", f64::ceil),
            "maxItems": count("maxItems", f64::floor),
            "uniqueItems": self.source["uniqueItems"].as_bool(),
            "pattern": self.source["pattern"].as_str().and_then(spelled_out),
        });
        if let Some(rules) = rules.as_object_mut() {
            rules.retain(|_, rule| !one_or_many(rule).is_empty());
        }
        rules
    }
}

/// In an adapter's pattern `\w`, `\d` and `\s` cover Unicode. The validator would narrow them, but not their ranges.
fn spelled_out(pattern: &str) -> Option<String> {
    Regex::new(pattern).ok()?;
    Some(regex_syntax::parse(pattern).ok()?.to_string())
}
