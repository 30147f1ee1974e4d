//! Tells the words that programs are made of from those that may be somebody's name or title.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use url::Url;

/// Half of what is remembered at most.
const GENERATION: usize = 10_000;
/// A longer text is prose, which does not become part of an address or a selector.
const MAX_VALUE_BYTES: usize = 200;

static VOCABULARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("route-words.txt").split_whitespace().collect());

/// `loadPage`, `load-page` and `LOAD_PAGE` each have two.
pub static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Lu}?\p{Ll}+|\p{L}+").expect("a fixed pattern"));

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|word| word.as_str())
}

pub fn is_common(word: &str) -> bool {
    let word = word.to_lowercase();
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e")];
    let is_listed = |(ending, instead): &(&str, &str)| {
        word.strip_suffix(ending)
            .is_some_and(|stem| VOCABULARY.contains(&*format!("{stem}{instead}")))
    };
    word.len() == 1 || endings.iter().any(is_listed)
}

pub fn is_all_common(text: &str) -> bool {
    words(text).all(is_common)
}

/// What was lately met as a value, and where sites keep their own files. It is never stored.
#[derive(Default)]
pub struct Seen {
    newer: HashSet<String>,
    older: HashSet<String>,
}

impl Seen {
    fn add(&mut self, entry: String) {
        if self.newer.insert(entry) && self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
    }

    fn has(&self, entry: &str) -> bool {
        self.newer.contains(entry) || self.older.contains(entry)
    }

    /// For what was typed or searched for, where any word may be personal.
    pub fn note_value(&mut self, text: &str) {
        self.note_words(text, |_| true);
    }

    /// For what a site shows or sends, where only names have capitals.
    pub fn note_names(&mut self, text: &str) {
        self.note_words(text, |word| word.starts_with(char::is_uppercase));
    }

    fn note_words(&mut self, text: &str, counts: fn(&str) -> bool) {
        if text.len() <= MAX_VALUE_BYTES {
            words(text)
                .filter(|word| counts(word) && !is_common(word))
                .for_each(|word| self.add(word.to_lowercase()));
        }
    }

    pub fn note_json(&mut self, key: &str, value: &Value) {
        const PERSONAL_FIELDS: [&str; 6] =
            ["login", "username", "handle", "slug", "email", "nickname"];
        match value {
            Value::String(text)
                if PERSONAL_FIELDS.iter().any(|field| key.eq_ignore_ascii_case(field)) =>
            {
                self.note_value(text.split('@').next().unwrap_or(text));
            }
            // An address or a type's name holds a route's own words.
            Value::String(text) if !text.contains('/') && !key.starts_with('_') => {
                self.note_names(text)
            }
            Value::Array(items) => items.iter().for_each(|item| self.note_json(key, item)),
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| self.note_json(key, field))
            }
            _ => {}
        }
    }

    pub fn knows_a_word_of(&self, text: &str) -> bool {
        words(text).any(|word| self.has(&word.to_lowercase()))
    }

    /// A script or a stylesheet lies under the app's fixed prefix, if it has one.
    pub fn note_asset(&mut self, url: &Url) {
        let address = &url[..url::Position::AfterPath];
        for (end, _) in address.match_indices('/').skip(3).take(3) {
            self.add(address[..end].to_owned());
        }
    }

    pub fn has_assets_under(&self, address: &str) -> bool {
        self.has(address)
    }
}
