//! Tells a page's own way of showing typed text from a change to what it says.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::regex;

/// Masks and formatters add spaces and signs and change case, but keep the letters and digits.
pub(super) fn essence(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the text is one amount with a fraction, such as `1 234,50 €`.
fn has_fraction(text: &str) -> bool {
    static AMOUNT: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^\D*(\d[\d,' \u{a0}]*\.|\d[\d.' \u{a0}]*,)\d{1,2}\D*$"));
    AMOUNT.is_match(text)
}

/// Whether `holds` says what was typed, in the page's own format. A decimal point or a sign is never just format.
pub(super) fn is_reformatted(typed: &str, holds: &str) -> bool {
    let with_point: String = if has_fraction(typed) && !typed.contains('.') {
        typed.replace(',', ".")
    } else {
        typed.into()
    };
    let is_amount = with_point.contains(['.', '-']) || has_fraction(holds);
    let Some(number) = with_point.trim().parse::<f64>().ok().filter(|_| is_amount) else {
        return essence(holds) == essence(typed)
            && (typed.is_empty() || !essence(typed).is_empty());
    };
    let read_with = |point: char| {
        let kept = holds.chars().filter(|c| c.is_ascii_digit() || *c == '-' || *c == point);
        kept.map(|c| if c == point { '.' } else { c }).collect::<String>().parse() == Ok(number)
    };
    let amount = holds.trim_end_matches(|c: char| !c.is_ascii_digit());
    match amount.rfind(['.', ',']).filter(|_| has_fraction(holds)) {
        Some(at) => read_with(holds.as_bytes()[at].into()),
        None => read_with('.') || read_with(','),
    }
}

/// Whether `holds` is a long text as an editor shows it that draws only the lines in view and the caret's.
pub(super) fn is_partly_drawn(typed: &str, holds: &str) -> bool {
    let (mut typed, drawn) = (typed.trim_end().lines(), holds.trim_end().lines());
    drawn.clone().count() >= 10
        && drawn.clone().next_back() == typed.clone().next_back()
        && drawn.filter(|line| !line.is_empty()).all(|line| typed.any(|own| own == line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_is_told_from_another_value() {
        let same = [
            ("1234", "1,234.00"),
            ("1234", "1.234,00 €"),
            ("1,5", "1,50"),
            ("5551234567", "(555) 123-4567"),
            ("030431", "03.04.31"),
            ("ab12", "AB 12"),
            ("1234", "1,234"),
        ];
        for (typed, holds) in same {
            assert!(is_reformatted(typed, holds), "{typed} as {holds}");
        }
        for (typed, holds) in
            [("1234", "12.34"), ("1234", "$12,34"), ("1,5", "15"), ("1.5", "15"), ("-5", "5")]
        {
            assert!(!is_reformatted(typed, holds), "{typed} as {holds}");
        }
    }
}
