//! Texts in which `${name}` stands for a parameter, `${*}` for any text, and `$$` for `$`.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

pub const ANY: &str = "${*}";

/// All but the characters that mean nothing in any part of an address.
const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Given {
    One(String),
    List(Vec<String>),
}

impl Given {
    pub fn items(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::List(items) => items,
        }
    }
}

pub type Values = BTreeMap<String, Given>;

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Param(String),
    Any,
}

/// A `${` that is never closed is text.
pub fn parse(template: &str) -> Vec<Part> {
    let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let Some((name, beyond)) = after.strip_prefix('{').and_then(|it| it.split_once('}')) else {
            text.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
        parts.push(if name == "*" { Part::Any } else { Part::Param(name.into()) });
        rest = beyond;
    }
    text += rest;
    parts.extend((!text.is_empty()).then_some(Part::Text(text)));
    parts
}

pub fn print(parts: &[Part]) -> String {
    let mut template = String::new();
    for (index, part) in parts.iter().enumerate() {
        match part {
            Part::Any => template += ANY,
            Part::Param(name) => template += &format!("${{{name}}}"),
            Part::Text(text) => {
                let is_last = index + 1 == parts.len();
                for (at, letter) in text.char_indices() {
                    let rest = &text[at + letter.len_utf8()..];
                    let is_doubled = letter == '$'
                        && (rest.starts_with(['{', '$']) || (rest.is_empty() && !is_last));
                    template.extend(std::iter::repeat_n(letter, 1 + usize::from(is_doubled)));
                }
            }
        }
    }
    template
}

/// A template that says just this text.
pub fn literal(text: &str) -> String {
    print(&[Part::Text(text.into())])
}

pub fn params_in(template: &str) -> impl Iterator<Item = String> + use<> {
    parse(template).into_iter().filter_map(|part| match part {
        Part::Param(name) => Some(name),
        _ => None,
    })
}

pub fn has_param(template: &str) -> bool {
    params_in(template).next().is_some()
}

fn value_of(name: &str, values: &Values) -> String {
    values.get(name).map(|given| given.items().join(", ")).unwrap_or_default()
}

/// `encode` gets each value, and whether it is at the very start.
pub fn fill_with(template: &str, values: &Values, encode: impl Fn(&str, bool) -> String) -> String {
    let filled = |(index, part)| match part {
        Part::Text(text) => text,
        Part::Param(name) => encode(&value_of(&name, values), index == 0),
        Part::Any => "*".into(),
    };
    parse(template).into_iter().enumerate().map(filled).collect()
}

pub fn fill(template: &str, values: &Values) -> String {
    fill_with(template, values, |value, _| value.into())
}

pub fn encode_in_address(value: &str) -> String {
    utf8_percent_encode(value, IN_ADDRESS).to_string()
}

/// Holds in a name and in a quoted string alike.
pub fn encode_in_css(value: &str) -> String {
    let escape = |letter: char| match letter.is_alphabetic() {
        true => letter.to_string(),
        false => format!("\\{:06x} ", u32::from(letter)),
    };
    value.chars().map(escape).collect()
}

/// Lower case, with single spaces.
pub fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether all of `text` fits, whatever its case and spacing.
pub fn matches(template: &str, values: &Values, text: &str) -> bool {
    const GAP: &str = "\0";
    let piece = |part| match part {
        Part::Text(text) => text.replace(GAP, ""),
        Part::Param(name) => value_of(&name, values).replace(GAP, ""),
        Part::Any => GAP.into(),
    };
    let (pattern, text) =
        (plain(&parse(template).into_iter().map(piece).collect::<String>()), plain(text));
    let Some((head, tail)) = pattern.split_once(GAP) else { return pattern == text };
    let (middle, last) = tail.rsplit_once(GAP).unwrap_or(("", tail));
    let inner = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(last));
    let find_all = |rest| {
        middle.split(GAP).try_fold(rest, |rest: &str, piece| Some(rest.split_once(piece)?.1))
    };
    inner.and_then(find_all).is_some()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Exact,
    /// A page may show a value in capitals.
    Any,
}

/// The names of parameters, and the texts by which each is recognised.
#[derive(Clone, Default)]
pub struct Spellings(Vec<(String, String)>);

impl Spellings {
    pub fn of(values: &Values) -> Self {
        let pairs = values.iter().flat_map(|(name, given)| {
            given.items().iter().map(move |item| (name.clone(), item.clone()))
        });
        Self::from_pairs(pairs)
    }

    fn from_pairs(pairs: impl Iterator<Item = (String, String)>) -> Self {
        let mut all: Vec<_> = pairs.filter(|(_, text)| !text.trim().is_empty()).collect();
        all.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        Self(all)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, text)| text.as_str())
    }

    /// As a browser or a form writes each value in an address.
    pub fn in_addresses(&self) -> Self {
        let forms = |(name, value): &(String, String)| {
            let as_typed = value.replace(' ', "%20");
            let as_typed = (!value.contains(['/', '?', '#', '&', '%'])).then_some(as_typed);
            let in_form = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let forms = [encode_in_address(value), in_form].into_iter().chain(as_typed);
            forms.map(|form| (name.clone(), form)).collect::<Vec<_>>()
        };
        Self::from_pairs(self.0.iter().flat_map(forms))
    }

    /// The parameter that `text` starts with, and the rest.
    pub fn at_start<'a>(&self, text: &'a str, case: Case) -> Option<(&str, &'a str)> {
        self.0.iter().find_map(|(name, spelling)| {
            let (head, rest) = text.split_at_checked(spelling.len())?;
            let is_same = head == spelling
                || (case == Case::Any && head.to_lowercase() == spelling.to_lowercase());
            (is_same && !goes_on(spelling.chars().next_back(), rest.chars()))
                .then_some((name.as_str(), rest))
        })
    }

    /// A value counts only as whole words, and a number not as a part of a date or a sum.
    pub fn parts(&self, text: &str, case: Case) -> Vec<Part> {
        let (mut parts, mut done, mut at) = (Vec::new(), 0, 0);
        while let Some(letter) = text[at..].chars().next() {
            let found = (!goes_on(Some(letter), text[..at].chars().rev()))
                .then(|| self.at_start(&text[at..], case));
            let Some((name, rest)) = found.flatten() else {
                at += letter.len_utf8();
                continue;
            };
            parts.extend((done < at).then(|| Part::Text(text[done..at].into())));
            parts.push(Part::Param(name.into()));
            at = text.len() - rest.len();
            done = at;
        }
        parts.extend((done < at).then(|| Part::Text(text[done..].into())));
        parts
    }

    pub fn template(&self, text: &str, case: Case) -> String {
        print(&self.parts(text, case))
    }

    /// As `template`, with any text in the place of each word that has a digit: an id, a count or a date.
    pub fn pattern(&self, text: &str) -> String {
        let mut parts = Vec::new();
        for part in self.parts(text, Case::Any) {
            let Part::Text(text) = part else {
                parts.push(part);
                continue;
            };
            for piece in text.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
                let word = piece.trim_end_matches(|letter: char| !letter.is_alphanumeric());
                let is_number = word.contains(char::is_numeric);
                parts.extend(is_number.then_some(Part::Any));
                let kept = if is_number { &piece[word.len()..] } else { piece };
                match parts.last_mut() {
                    Some(Part::Text(text)) => *text += kept,
                    _ => parts.extend((!kept.is_empty()).then(|| Part::Text(kept.into()))),
                }
            }
        }
        print(&parts)
    }
}

/// Whether the word or number whose `edge` this is goes on in `beyond`.
fn goes_on(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    // Scripts that are written without spaces have no edges to go by.
    let is_in_word = |letter: char| letter.is_alphanumeric() && letter < '\u{e00}';
    let (Some(edge), Some(next)) = (edge, beyond.next()) else { return false };
    let joins_numbers = "-.,:".contains(next) && beyond.next().is_some_and(char::is_numeric);
    (is_in_word(edge) && is_in_word(next)) || (edge.is_numeric() && joins_numbers)
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn values(pairs: &[(&str, &str)]) -> Values {
        pairs.iter().map(|(name, text)| (name.to_string(), Given::One(text.to_string()))).collect()
    }

    #[test]
    fn a_value_is_found_only_as_whole_words() {
        let known = Spellings::of(&values(&[("who", "Ann"), ("full", "Ann Lee"), ("count", "1")]));
        assert_eq!(
            known.template("Ann Lee, Anna and Ann: 1 of 12 on 2031-03-1 for $1", Case::Exact),
            "${full}, Anna and ${who}: ${count} of 12 on 2031-03-1 for $$${count}"
        );
        assert_eq!(known.pattern("Order A17 for ANN, 12:30"), "Order ${*} for ${who}, ${*}:${*}");
    }

    #[test]
    fn any_text_comes_back_from_its_template() {
        let mut rng = fastrand::Rng::with_seed(18);
        let pieces = ["$", "{", "}", "*", "x", "é", "İ", " ", "1", "${x}", "\0"];
        for _ in 0..5000 {
            let mut text = |most| -> String {
                (0..rng.usize(..most)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
            };
            let (text, given) = (text(10), values(&[("x", &text(3))]));
            let known = Spellings::of(&given);
            assert_eq!(fill(&known.template(&text, Case::Exact), &given), text);
            assert!(text.contains('\0') || matches(&known.pattern(&text), &given, &text), "{text}");
        }
    }

    #[test]
    fn a_value_matches_only_itself() {
        let fits = |value, text| matches("Edit ${who}", &values(&[("who", value)]), text);
        assert!(fits("Ann", " edit  ANN"));
        assert!(!fits("Ann", "Edit Ann Lee") && !fits("${*}", "Edit Ann") && !fits("", "Edit Ann"));
    }
}
