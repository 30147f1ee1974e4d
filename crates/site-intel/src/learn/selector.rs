//! Takes the personal values out of a selector.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::words::{Seen, WORD, is_all_common, is_common, words};

const BLANK: &str = "…";

/// Attributes whose values a programmer chose, as a rule.
const NAMING_ATTRIBUTES: [&str; 9] =
    ["id", "class", "for", "name", "role", "type", "data-testid", "data-test", "data-cy"];

/// In an id such as `user-ann`, what follows one of these says which one is meant.
const ITEMS: [&str; 10] = [
    "author", "card", "contact", "customer", "employee", "member", "person", "profile", "row",
    "user",
];

static PART: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?"#;
    let attribute =
        format!(r"(?<head>[\[@]\s*(?<attribute>[\w-]+)\s*[~|^$*]?=\s*)(?<value>{quoted}|[^\]\s]+)");
    Regex::new(&format!(r"(?s){attribute}|(?<text>{quoted})|[#.](?:\\.|[\w-])+"))
        .expect("a fixed pattern")
});

/// Text that is all common words, such as `Save`, stays.
pub fn without_values(selector: &str, seen: &Seen) -> String {
    if let Some(text) = selector.trim().strip_prefix("text=") {
        return format!("text={}", plain_or_blank(text));
    }
    let blank = |part: &Captures| match part.name("attribute") {
        Some(name) if NAMING_ATTRIBUTES.contains(&name.as_str()) => {
            format!("{}{}", &part["head"], identifier(&part["value"], seen))
        }
        Some(_) => format!("{}{}", &part["head"], plain_or_blank(&part["value"])),
        None if part.name("text").is_some() => plain_or_blank(&part[0]),
        None => identifier(&part[0], seen),
    };
    PART.replace_all(selector, blank).into_owned()
}

fn plain_or_blank(text: &str) -> String {
    let quote = text.get(..1).filter(|first| "\"'".contains(first)).unwrap_or_default();
    // More digits may be a phone's or an account's number.
    let is_plain = is_all_common(text) && text.chars().filter(char::is_ascii_digit).count() <= 2;
    if is_plain { text.into() } else { format!("{quote}{BLANK}{quote}") }
}

fn identifier(text: &str, seen: &Seen) -> String {
    let names_an_item =
        words(text).any(|word| ITEMS.iter().any(|item| word.eq_ignore_ascii_case(item)));
    let is_prose =
        text.contains([' ', '@']) && text.contains(|c: char| c.is_uppercase() || c == '@');
    let blank = |word: &Captures| {
        let is_personal =
            !is_common(&word[0]) && (names_an_item || is_prose || seen.knows_a_word_of(&word[0]));
        if is_personal { BLANK.to_owned() } else { word[0].to_owned() }
    };
    WORD.replace_all(text, blank).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_and_what_a_programmer_wrote_stays() {
        let mut seen = Seen::default();
        seen.note_names("Pay Odalys Brightwater");
        for (selector, kept) in [
            ("#buy > .btn-primary:nth-child(2)", "#buy > .btn-primary:nth-child(2)"),
            ("input[name=\"isbn\"]", "input[name=\"isbn\"]"),
            ("text=Save changes", "text=Save changes"),
            ("text=\"Ñuño Vex\"", "text=\"…\""),
            ("a[title='Edit Ottoline'] , [data-who=vex]", "a[title='…'] , [data-who=…]"),
            (
                "//tr[td[contains(., \"O'Vex\")]]//a[@href='/u/vex']",
                "//tr[td[contains(., \"…\")]]//a[@href='…']",
            ),
            ("#pay-odalys", "#pay-…"),
            ("[data-testid=\"user-vex\"]", "[data-testid=\"user-…\"]"),
            ("text=555 0199", "text=…"),
        ] {
            assert_eq!(without_values(selector, &seen), kept);
        }
    }
}
