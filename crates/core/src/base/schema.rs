//! JSON Schema validation, for tools' arguments and adapters' parameters. It reports data, which each caller words.

use std::sync::Arc;

use boon::{Compiler, Draft, ErrorKind, InstanceToken, SchemaIndex, Schemas, ValidationError};
use serde_json::Value;

use super::{Error, Result};

/// What the document is called while it is compiled. Nothing is ever fetched from there.
const ADDRESS: &str = "tabwright:///schema";

/// A compiled schema of draft 2020-12. A `$ref` can reach no file and no host.
pub struct Schema {
    compiled: Arc<Schemas>,
    index: SchemaIndex,
}

/// One way in which a value breaks a schema.
#[derive(Debug, PartialEq, Eq)]
pub struct Violation {
    /// The way from the checked value to the one at fault.
    pub path: Vec<Step>,
    /// The JSON pointer of the subschema that has the rule.
    pub subschema: String,
    pub rule: Rule,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Property(String),
    Item(usize),
}

/// The keyword that was broken. Its bound or its choices are in the subschema.
#[derive(Debug, PartialEq, Eq)]
pub enum Rule {
    Type,
    /// `enum` or `const`.
    Choice,
    /// With the first property that is missing.
    Required(String),
    /// With the first property that is not listed.
    AdditionalProperties(String),
    /// The schema `false`.
    Forbidden,
    Minimum,
    Maximum,
    ExclusiveMinimum,
    ExclusiveMaximum,
    MinLength,
    MaxLength,
    MinItems,
    MaxItems,
    UniqueItems,
    Pattern,
    /// Any other, in the validator's words.
    Other(String),
}

impl Schema {
    pub fn compile(document: Value) -> Result<Self> {
        Ok(Self::compile_subschemas(document, [String::new()])?.remove(0))
    }

    /// One schema for each JSON pointer into the document.
    pub fn compile_subschemas(
        document: Value,
        pointers: impl IntoIterator<Item = String>,
    ) -> Result<Vec<Self>> {
        let invalid = |cause| Error::invalid(format!("the schema is not valid: {cause:#}"));
        let (mut compiler, mut compiled) = (Compiler::new(), Schemas::new());
        compiler.set_default_draft(Draft::V2020_12);
        // The default loader reads files. This one knows no scheme.
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler.add_resource(ADDRESS, document).map_err(invalid)?;
        let compile = |pointer| {
            compiler.compile(&format!("{ADDRESS}#{pointer}"), &mut compiled).map_err(invalid)
        };
        let indexes: Vec<_> = pointers.into_iter().map(compile).collect::<Result<_>>()?;
        let compiled = Arc::new(compiled);
        Ok(indexes.into_iter().map(|index| Self { compiled: compiled.clone(), index }).collect())
    }

    /// Empty if the value is valid. An object's missing property comes first, then its properties in their order.
    pub fn violations(&self, value: &Value) -> Vec<Violation> {
        let mut found = Vec::new();
        if let Err(error) = self.compiled.validate(value, self.index) {
            gather(error, &mut found);
        }
        found
    }
}

fn gather(error: ValidationError, found: &mut Vec<Violation>) {
    let rule = match error.kind {
        ErrorKind::Group
        | ErrorKind::Schema { .. }
        | ErrorKind::Reference { .. }
        | ErrorKind::AllOf => {
            return error.causes.into_iter().for_each(|cause| gather(cause, found));
        }
        ErrorKind::Type { .. } => Rule::Type,
        ErrorKind::Enum { .. } | ErrorKind::Const { .. } => Rule::Choice,
        ErrorKind::Required { want } => Rule::Required(first(&want)),
        ErrorKind::AdditionalProperties { got } => Rule::AdditionalProperties(first(&got)),
        ErrorKind::FalseSchema => Rule::Forbidden,
        ErrorKind::Minimum { .. } => Rule::Minimum,
        ErrorKind::Maximum { .. } => Rule::Maximum,
        ErrorKind::ExclusiveMinimum { .. } => Rule::ExclusiveMinimum,
        ErrorKind::ExclusiveMaximum { .. } => Rule::ExclusiveMaximum,
        ErrorKind::MinLength { .. } => Rule::MinLength,
        ErrorKind::MaxLength { .. } => Rule::MaxLength,
        ErrorKind::MinItems { .. } => Rule::MinItems,
        ErrorKind::MaxItems { .. } => Rule::MaxItems,
        ErrorKind::UniqueItems { .. } => Rule::UniqueItems,
        ErrorKind::Pattern { .. } => Rule::Pattern,
        other => Rule::Other(other.to_string()),
    };
    let path = error.instance_location.tokens.into_iter().map(|token| match token {
        InstanceToken::Prop(name) => Step::Property(name.into_owned()),
        InstanceToken::Item(index) => Step::Item(index),
    });
    let pointer = error.schema_url.split_once('#').map_or("", |(_, pointer)| pointer);
    let subschema = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy().into_owned();
    found.push(Violation { path: path.collect(), subschema, rule });
}

fn first(names: &[impl ToString]) -> String {
    names.first().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_violation_names_the_value_and_the_subschema() {
        let document = json!({
            "properties": { "a b": { "items": { "$ref": "#/$defs/small" } } },
            "$defs": { "small": { "maximum": 9 } },
        });
        let schema = Schema::compile(document).unwrap();
        assert_eq!(schema.violations(&json!({ "a b": [9] })), []);
        let wanted = Violation {
            path: vec![Step::Property("a b".into()), Step::Item(1)],
            subschema: "/$defs/small".into(),
            rule: Rule::Maximum,
        };
        assert_eq!(schema.violations(&json!({ "a b": [1, 10] })), [wanted]);
    }

    #[test]
    fn a_reference_reads_no_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{}").unwrap();
        let address = url::Url::from_file_path(&file).unwrap();
        assert!(Schema::compile(json!({ "$ref": address })).is_err());
    }
}
