//! Card numbers and IBANs, which carry checksums.

use std::ops::Range;

use super::{digit_groups, digits, is_part_of_number, pattern};

/// How cards are printed, longest first. A single run of digits is always allowed.
const CARD_LAYOUTS: [&[usize]; 8] = [
    &[4, 4, 4, 4, 3],
    &[4, 4, 4, 4],
    &[4, 4, 4, 3],
    &[4, 4, 4, 2],
    &[4, 4, 4, 1],
    &[4, 6, 5],
    &[4, 6, 4],
    &[6, 13],
];

pub fn cards(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for run in
        pattern!(r"[0-9]{4,}(?:[\s.+-]{1,3}[0-9]+)*").find_iter(text).filter(|run| run.len() >= 13)
    {
        // A card may stand among other numbers, such as its expiry date.
        let groups = digit_groups(text, run.range());
        let mut next = 0;
        while let Some(first) = groups.get(next) {
            let fits = |layout: &&[usize]| {
                groups[next..].iter().take(layout.len()).map(Range::len).eq(layout.iter().copied())
            };
            let counts = CARD_LAYOUTS.into_iter().filter(fits).map(<[usize]>::len).chain([1]);
            let card = counts
                .map(|count| (count, first.start..groups[next + count - 1].end))
                .find(|(_, at)| is_card(text, at));
            next += card.as_ref().map_or(1, |(count, _)| *count);
            found.extend(card.map(|(_, range)| range));
        }
    }
    found
}

fn is_card(text: &str, range: &Range<usize>) -> bool {
    let (before, found, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let number = digits(found);
    let joiners: &[char] = if found.contains('-') { &['.', '-'] } else { &['.'] };
    has_issuer(&number)
        && passes_luhn(&number)
        && !is_part_of_number(before, after, joiners)
        && !is_in_hash(before, after)
}

/// `textContent` glues a number to the words around it, so letters rule it out only if all are hex digits.
fn is_in_hash(before: &str, after: &str) -> bool {
    let word = |c: &u8| c.is_ascii_alphanumeric();
    let rest: Vec<u8> = before
        .bytes()
        .rev()
        .take_while(word)
        .take(64)
        .chain(after.bytes().take_while(word).take(64))
        .collect();
    !rest.is_empty() && rest.iter().all(u8::is_ascii_hexdigit)
}

fn has_issuer(number: &str) -> bool {
    let Some(prefix) = number.get(..4).and_then(|prefix| prefix.parse::<u16>().ok()) else {
        return false;
    };
    let lengths: &[usize] = match prefix {
        2200..=2204 | 3500..=3599 | 6000..=6999 => &[16, 17, 18, 19],
        2221..=2720 | 5100..=5599 | 8100..=8299 | 9792 => &[16],
        3400..=3499 | 3700..=3799 => &[15],
        3000..=3059 | 3095 | 3600..=3699 | 3800..=3999 => &[14, 16],
        4000..=4999 => &[13, 16, 19],
        5000..=5099 | 5600..=5899 => &[16, 18, 19],
        _ => &[],
    };
    lengths.contains(&number.len())
}

fn passes_luhn(number: &str) -> bool {
    let weigh = |(place, digit): (usize, u8)| {
        let value = u32::from(digit - b'0') << (place % 2);
        value / 10 + value % 10
    };
    number.bytes().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

pub fn ibans(text: &str) -> Vec<Range<usize>> {
    let starts = pattern!(r"[A-Za-z]{2}[ ]?[0-9]{2}").find_iter(text);
    starts.filter_map(|start| iban_at(text, start.start())).collect()
}

fn iban_at(text: &str, start: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    // Lower case inside a longer word is a hash or an id.
    if bytes[start].is_ascii_lowercase()
        && bytes[..start].last().is_some_and(u8::is_ascii_alphanumeric)
    {
        return None;
    }
    let length = iban_length(&text[start..start + 2].to_ascii_uppercase())?;
    let (mut iban, mut end, mut gap) = (Vec::with_capacity(length), start, 0);
    while iban.len() < length {
        match *bytes.get(end)? {
            byte if byte.is_ascii_alphanumeric() => {
                iban.push(byte as char);
                gap = 0;
            }
            b' ' | b'\t' | b'\r' | b'\n' | b'-' | b'.' | b'+' if gap < 2 => gap += 1,
            _ => return None,
        }
        end += 1;
    }
    let mostly_digits = iban.iter().filter(|c| c.is_ascii_digit()).count() * 2 > length;
    let continues =
        bytes.get(end).is_some_and(|next| next.is_ascii_digit() || (b'a'..=b'f').contains(next));
    iban.rotate_left(4);
    let values = iban.iter().filter_map(|c| c.to_digit(36));
    let remainder =
        values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97);
    (remainder == 1 && mostly_digits && !continues).then_some(start..end)
}

fn iban_length(country: &str) -> Option<usize> {
    const COUNTRIES: [(usize, &str); 18] = [
        (15, "NO"),
        (16, "BE"),
        (18, "DK FI FK FO GL NL SD"),
        (19, "MK SI"),
        (20, "AT BA EE KZ LT LU MN XK"),
        (21, "CH HR LI LV"),
        (22, "BG BH CR DE GB GE IE ME RS VA"),
        (23, "AE GI IL IQ OM SO TL"),
        (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
        (25, "LY PT ST"),
        (26, "IR IS TR"),
        (27, "BI DJ FR GR IT MC MR SM"),
        (28, "AL AZ BY CY DO GT HN HU LB MA NI PL SV"),
        (29, "BR EG PS QA UA"),
        (30, "JO KW MU YE"),
        (31, "MT SC"),
        (32, "LC"),
        (33, "RU"),
    ];
    COUNTRIES.iter().find(|(_, countries)| countries.contains(country)).map(|&(length, _)| length)
}
