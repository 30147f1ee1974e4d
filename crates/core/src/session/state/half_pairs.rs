//! Carries half of a surrogate pair through a JSON parser. Web storage can hold one, and a Rust string cannot.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::text;

/// A noncharacter. It and four hex digits stand for a UTF-16 unit, which may be the mark's own.
pub const MARK: char = '\u{fdd0}';

pub fn protect(json: &str) -> Cow<'_, str> {
    // Escaped backslashes and whole pairs are matched only to be stepped over.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        text::regex(
            r"\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u((?i:d[89a-f][0-9a-f]{2}|fdd0))|\x{fdd0}",
        )
    });
    ESCAPE.replace_all(json, |found: &Captures| match found.get(1) {
        Some(digits) => format!("{MARK}{}", digits.as_str()),
        None if found[0].starts_with(MARK) => format!("{MARK}fdd0"),
        None => found[0].to_owned(),
    })
}

/// For JSON text that was written from protected values.
pub fn restore(json: &str) -> String {
    json.replace(MARK, "\\u")
}
