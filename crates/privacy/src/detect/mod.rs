//! Finding personal data in text. Each detector pairs a loose pattern with a check of what it matched.

mod address;
mod bank;
mod key;
mod person;

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;
use serde::{Deserialize, Serialize};
use tabwright_core::base::unescape::Layers;

/// A built-in kind of personal data. Where two claim the same text, the earlier one names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Entity {
    Secret,
    Email,
    Iban,
    CreditCard,
    Ip,
    Ssn,
    Phone,
}

impl Entity {
    pub const ALL: [Self; 7] =
        [Self::Secret, Self::Email, Self::Iban, Self::CreditCard, Self::Ip, Self::Ssn, Self::Phone];

    pub fn label(self) -> &'static str {
        match self {
            Self::Secret => "SECRET",
            Self::Email => "EMAIL",
            Self::Iban => "IBAN",
            Self::CreditCard => "CREDIT_CARD",
            Self::Ip => "IP",
            Self::Ssn => "SSN",
            Self::Phone => "PHONE",
        }
    }

    fn find(self, text: &str) -> Vec<Range<usize>> {
        match self {
            Self::Secret => key::keys(text),
            Self::Email => address::emails(text),
            Self::Iban => bank::ibans(text),
            Self::CreditCard => bank::cards(text),
            Self::Ip => address::ips(text),
            Self::Ssn => person::ssns(text),
            Self::Phone => person::phones(text),
        }
    }
}

impl TryFrom<String> for Entity {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::ALL.into_iter().find(|entity| entity.label().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let known = Self::ALL.map(Self::label).join(", ");
            format!("{name:?} is not one of {known}. Names of people and organizations are found only through custom_patterns")
        })
    }
}

impl From<Entity> for &str {
    fn from(entity: Entity) -> Self {
        entity.label()
    }
}

/// One of the user's own patterns.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "WrittenPattern")]
pub struct Pattern {
    label: Arc<str>,
    regex: Regex,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenPattern {
    name: String,
    pattern: Option<String>,
    literal: Option<String>,
}

impl TryFrom<WrittenPattern> for Pattern {
    type Error = String;

    fn try_from(WrittenPattern { name, pattern, literal }: WrittenPattern) -> Result<Self, String> {
        let label = name.to_ascii_uppercase().replace(['-', ' '], "_");
        if !label.starts_with(|c: char| c.is_ascii_alphabetic())
            || label.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        {
            return Err(format!(
                "the pattern name {name:?} must be a letter and then letters, digits or _"
            ));
        }
        let source = match (pattern, literal) {
            (Some(pattern), None) => pattern,
            // A page or URL may change a name's case, and wrap, join or hyphenate its words.
            (None, Some(literal)) => {
                format!(
                    "(?i){}",
                    literal
                        .split_whitespace()
                        .map(regex::escape)
                        .collect::<Vec<_>>()
                        .join(r"[\s+_.-]*")
                )
            }
            _ => return Err(format!("the pattern {name:?} needs either `pattern` or `literal`")),
        };
        let regex = Regex::new(&source)
            .map_err(|error| format!("the pattern {name:?} is not valid: {error}"))?;
        if regex.is_match("") {
            return Err(format!("the pattern {name:?} matches empty text"));
        }
        Ok(Self { label: label.into(), regex })
    }
}

/// A piece of personal data in a text.
#[derive(Debug, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    pub label: Arc<str>,
    /// As a person would type it, without the escapes that it had in the text.
    pub value: String,
}

#[derive(Debug, Clone)]
pub struct Detector {
    pub entities: Vec<Entity>,
    pub patterns: Vec<Pattern>,
}

impl Detector {
    pub fn has_label(&self, label: &str) -> bool {
        Entity::ALL.iter().any(|entity| entity.label() == label)
            || self.patterns.iter().any(|pattern| *pattern.label == *label)
    }

    /// All that is found in `text`, in order and without overlaps.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let layers = Layers::new(text);
        let mut found = Vec::new();
        let mut report = |depth, layer: &str, range: Range<usize>, label: Arc<str>| {
            found.push(Found {
                value: layer[range.clone()].to_owned(),
                range: layers.source(depth, range),
                label,
            });
        };
        // Only the decoded text will do here: in the original, the `n` of `\n` would join the address after it.
        let (depth, decoded) = layers.deepest();
        for entity in Entity::ALL.into_iter().filter(|entity| self.entities.contains(entity)) {
            entity
                .find(decoded)
                .into_iter()
                .for_each(|range| report(depth, decoded, range, entity.label().into()));
        }
        for (depth, layer) in layers.iter() {
            for pattern in &self.patterns {
                let matches = pattern.regex.find_iter(layer).filter(|found| !found.is_empty());
                matches
                    .for_each(|found| report(depth, layer, found.range(), pattern.label.clone()));
            }
        }
        found.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
        found.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps && next.range.end > kept.range.end {
                kept.value.push_str(&text[kept.range.end..next.range.end]);
                kept.range.end = next.range.end;
            }
            overlaps
        });
        found
    }
}

/// A pattern that is compiled once.
macro_rules! pattern {
    ($source:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a built-in pattern"));
        &*REGEX
    }};
}
pub(crate) use pattern;

/// The matches of `regex` that `accept`, given the text before, in and after each, agrees with.
fn matches(
    regex: &Regex,
    text: &str,
    accept: impl Fn(&str, &str, &str) -> bool,
) -> Vec<Range<usize>> {
    let accepted =
        regex.find_iter(text).filter(|m| accept(&text[..m.start()], m.as_str(), &text[m.end()..]));
    accepted.map(|found| found.range()).collect()
}

/// The end of `before`, which is as far back as a label is looked for.
fn lead_in(before: &str) -> &str {
    &before[before.floor_char_boundary(before.len().saturating_sub(80))..]
}

/// Whether a number is only part of a longer one, joined to it by one of `joiners`.
fn is_part_of_number(before: &str, after: &str, joiners: &[char]) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    before.strip_suffix(joiners).unwrap_or(before).ends_with(digit)
        || after.strip_prefix(joiners).unwrap_or(after).starts_with(digit)
}

/// Each run of digits in `text[range]`.
fn digit_groups(text: &str, range: Range<usize>) -> Vec<Range<usize>> {
    pattern!("[0-9]+")
        .find_iter(&text[range.clone()])
        .map(|m| range.start + m.start()..range.start + m.end())
        .collect()
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}
