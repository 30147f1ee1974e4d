//! Phone and US social security numbers. Having no checksum, they are known by their shape or by a label.

use std::ops::{Range, RangeInclusive};

use super::{digit_groups, digits, is_part_of_number, lead_in, matches, pattern};

/// What may stand between a label and its value: filler words, punctuation, tags and a snapshot's attributes.
const AFTER_LABEL: &str =
    r"(?:[\s_-]*(?:number|num|no|nr|us|me|at|on|is|value)|<[^<>]*>|\[[^\[\]]*\]|[^0-9a-z]){0,16}$";

/// Whether the number stands alone, and is not part of a word, an amount or a longer code.
fn stands_alone(before: &str, after: &str) -> bool {
    !is_part_of_number(before, after, &['.', '-'])
        && !before
            .strip_suffix('-')
            .is_some_and(|word| word.ends_with(|c: char| c.is_ascii_alphabetic()))
        && !before.ends_with(['$', '€', '£', '¥'])
        && !after.starts_with('%')
}

pub fn ssns(text: &str) -> Vec<Range<usize>> {
    let label = pattern!(&format!(
        r"(?i)(?:ssn|ss ?#|social[ _-]?security|(?-u:\b)i?tin|tax(?:payer)?[ _-]?id){AFTER_LABEL}"
    ));
    matches(pattern!(r"[0-9]{3}[ .+-]?[0-9]{2}[ .+-]?[0-9]{4}"), text, |before, found, after| {
        let number = digits(found);
        let is_issued = !matches!(&number[..3], "000" | "666")
            && &number[3..5] != "00"
            && &number[5..] != "0000";
        let is_grouped = found.len() == 11 && found[3..4] == found[6..7];
        let is_in_list = found.contains(' ') && is_part_of_number(before, after, &[' ']);
        stands_alone(before, after)
            && (is_issued && is_grouped && !is_in_list || label.is_match(lead_in(before)))
    })
}

pub fn phones(text: &str) -> Vec<Range<usize>> {
    let international = pattern!(
        r"(?:\(?\+ ?|(?-u:\b)00 ?)\(?[1-9][0-9]*(?:(?:\) ?[(-]?| ?\(| [/-] |[ ./+-])[0-9]+){0,7}"
    );
    let mut found: Vec<_> =
        international.find_iter(text).filter_map(|m| with_country_code(text, m.range())).collect();

    let north_american = pattern!(
        r"(?:(?-u:\b)1[ .-])?(?:\([2-9][0-9]{2}\)[ +-]?|[2-9][0-9]{2}[ .+-])[0-9]{3}[ .+-][0-9]{4}"
    );
    found.extend(matches(north_american, text, |before, _, after| stands_alone(before, after)));

    // Elsewhere a number dialled at home starts with 0.
    let national = pattern!(
        r"(?x) (?: \(0[1-9][0-9]{0,3}\)\ ? | (?-u:\b)0[1-9][0-9]{0,3}[\ /] ) [0-9]{2,8} (?:\ [0-9]{2,4}){0,3}
        | (?-u:\b)0[1-9](?:\.[0-9]{2}){4} | (?-u:\b)0[1-9][0-9]?-[0-9]{4}-[0-9]{4}"
    );
    found.extend(matches(national, text, |before, found, after| {
        let is_date = pattern!(r"^0[1-9][ /][0-9]{2} (?:19|20)[0-9]{2}").is_match(found);
        (10..=12).contains(&digits(found).len())
            && !is_date
            && stands_alone(before, after)
            && !is_part_of_number(before, "", &[' '])
    }));

    let label = pattern!(&format!(
        r"(?i)(?:(?:^|[^a-z])(?:tel|tél|cell|fax|sms|call|mob|phone)|mobile?|tel[eé](?:f[oó]no?|phone)|téléphone|whatsapp|wa\.me){AFTER_LABEL}"
    ));
    found.extend(matches(
        pattern!(r"\(?[0-9]+(?:(?:\) ?|[ .-])[0-9]{2,}){0,5}"),
        text,
        |before, found, after| {
            found.len() >= 7
                && (7..=15).contains(&digits(found).len())
                && !pattern!(
                    r"^(?:[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{4}|[0-9]+\.[0-9]+$)"
                )
                .is_match(found)
                && stands_alone(before, after)
                && label.is_match(lead_in(before))
        },
    ));
    found
}

/// The longest run of whole groups that is as long as its country's numbers are.
fn with_country_code(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let (before, found) = (&text[..range.start], &text[range.clone()]);
    let has_plus = !found.starts_with('0');
    // A sum or a build number, an amount with decimals, or an id padded with zeros.
    let is_other = before.ends_with(|c: char| c.is_ascii_digit())
        || pattern!(r"^\+[0-9]+\.[0-9]{1,7}$").is_match(found)
        || !has_plus
            && (!found.contains(' ') || is_part_of_number(before, "", &[' ', '.', ',', ':', '-']));
    if is_other {
        return None;
    }
    digit_groups(text, range.clone()).iter().rev().map(|group| range.start..group.end).find(
        |candidate| {
            let number = digits(&text[candidate.clone()].replace("(0)", ""));
            let number = number.trim_start_matches('0');
            (1..=3).any(|split| {
                let lengths =
                    number.get(..split).and_then(|code| national_lengths(code.parse().ok()?));
                lengths.is_some_and(|lengths| lengths.contains(&(number.len() - split)))
            })
        },
    )
}

/// How many digits follow a country code. Most ranges are generous, as the numbering plans keep changing.
fn national_lengths(code: u16) -> Option<RangeInclusive<usize>> {
    Some(match code {
        1 | 7 => 10..=10,
        45 | 47 | 65 => 8..=8,
        27 | 33 | 34 | 40 | 41 | 48 | 56 | 61 | 94 => 9..=10,
        30 | 44 | 52 | 54 | 55 | 57 | 58 | 81 | 86 | 90 | 91 | 92 | 98 => 9..=11,
        20 | 31 | 32 | 36 | 51 | 53 | 60 | 63 | 64 | 66 | 82 | 84 | 93 => 8..=10,
        39 | 43 | 46 | 49 | 62 | 95 => 7..=12,
        247 | 290 | 500 | 676..=690 => 5..=8,
        291..=299 | 376 | 377 | 508 | 597 | 670..=675 | 691 | 692 => 6..=9,
        211..=269
        | 350..=389
        | 420..=423
        | 500..=509
        | 590..=599
        | 850..=856
        | 880
        | 886
        | 960..=998 => 7..=10,
        _ => return None,
    })
}
