//! Saying how a parameter breaks its schema.

use serde_json::Value;
use tabwright_core::schema::{Rule, Step, Violation};

use super::parts::{self, Part};

/// `at` names the value that was checked.
pub(super) fn describe(violation: &Violation, parts: &[Part], at: &str) -> String {
    let steps = violation.path.iter().map(|step| match step {
        Step::Property(name) => format!(".{name}"),
        Step::Item(index) => format!("[{index}]"),
    });
    let at = format!("{at}{}", steps.collect::<String>());
    let Some(part) = parts::place_of(&violation.subschema).and_then(|place| parts.get(place))
    else {
        return format!("{at} does not fit its schema");
    };
    let bound = |keyword| part.source[keyword].as_f64().unwrap_or_default();
    let must = match &violation.rule {
        Rule::Required(name) => return format!("{at}.{name} is required"),
        Rule::AdditionalProperties(name) => return format!("{at}.{name} is unknown"),
        Rule::Forbidden => return format!("{at} is unknown"),
        Rule::Other(why) => return format!("{at} does not fit its schema: {why}"),
        Rule::Type => format!("be of type {}", part.types().collect::<Vec<_>>().join(" or ")),
        Rule::Choice => format!("be one of {}", Value::from(part.choices())),
        Rule::Minimum => format!("be at least {}", bound("minimum")),
        Rule::Maximum => format!("be at most {}", bound("maximum")),
        Rule::ExclusiveMinimum => format!("be over {}", bound("exclusiveMinimum")),
        Rule::ExclusiveMaximum => format!("be under {}", bound("exclusiveMaximum")),
        Rule::MinLength => format!("be at least {} characters long", bound("minLength")),
        Rule::MaxLength => format!("be at most {} characters long", bound("maxLength")),
        Rule::MinItems => format!("be at least {} items long", bound("minItems")),
        Rule::MaxItems => format!("be at most {} items long", bound("maxItems")),
        Rule::UniqueItems => "not repeat an item".into(),
        Rule::Pattern => format!("match {}", part.source["pattern"].as_str().unwrap_or_default()),
    };
    format!("{at} must {must}")
}
