//! Text as it reads once its escapes are undone, with the way back to the original.
//!
//! Encoders differ in what they escape and can be nested, so a value has too many spellings to list.
//! Redactors search the decoded text instead.

use std::ops::Range;

/// Enough for JSON inside a URL inside HTML.
const MAX_DEPTH: usize = 3;

/// A text, then each successive decoding of its URL, backslash and HTML escapes.
///
/// Decoding also drops invisible characters, and folds unusual spaces, dashes and full-width forms to ASCII.
pub struct Layers<'a> {
    original: &'a str,
    decoded: Vec<Layer>,
}

struct Layer {
    text: String,
    edits: Vec<Edit>,
}

/// Narrow, as a text can have an escape in every other byte. Replies are far below 4 GiB.
struct Edit {
    from: Range<u32>,
    to: Range<u32>,
}

impl<'a> Layers<'a> {
    pub fn new(original: &'a str) -> Self {
        let mut layers = Self { original, decoded: Vec::new() };
        while layers.decoded.len() < MAX_DEPTH {
            let Some(layer) = Layer::decode(layers.deepest().1) else { break };
            layers.decoded.push(layer);
        }
        layers
    }

    /// Adds the deepest text once more without its HTML tags, which can split a value as it is highlighted or wrapped.
    #[must_use]
    pub fn and_without_tags(mut self) -> Self {
        let layer = Layer::rewrite(
            self.deepest().1,
            |byte| byte == b'<',
            |text| Some((tag_length(text)?, None)),
        );
        self.decoded.extend(layer);
        self
    }

    /// Each text with its depth, the original first.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &str)> {
        std::iter::once(self.original)
            .chain(self.decoded.iter().map(|layer| layer.text.as_str()))
            .enumerate()
    }

    pub fn deepest(&self) -> (usize, &str) {
        (self.decoded.len(), self.decoded.last().map_or(self.original, |layer| &layer.text))
    }

    /// The part of the original that became `range` at `depth`. It never splits an escape.
    pub fn source(&self, depth: usize, range: Range<usize>) -> Range<usize> {
        self.decoded[..depth].iter().rev().fold(range, |range, layer| layer.source(range))
    }
}

impl Drop for Layer {
    fn drop(&mut self) {
        wipe(&mut std::mem::take(&mut self.text).into_bytes());
    }
}

impl Layer {
    /// `None` if there is nothing to decode.
    fn decode(source: &str) -> Option<Self> {
        // 0xC2, 0xE2 and 0xEF lead every character that `fold` changes.
        Self::rewrite(
            source,
            |byte| matches!(byte, b'%' | b'\\' | b'&' | 0xC2 | 0xE2 | 0xEF),
            escape,
        )
    }

    /// `escape` is asked at each byte that `may_start` one.
    fn rewrite(
        source: &str,
        may_start: impl Fn(u8) -> bool,
        escape: impl Fn(&str) -> Option<(usize, Option<char>)>,
    ) -> Option<Self> {
        let bytes = source.as_bytes();
        let mut layer = Self { text: String::new(), edits: Vec::new() };
        let (mut copied, mut at) = (0, 0);
        while let Some(skip) = bytes[at..].iter().position(|&byte| may_start(byte)) {
            at += skip;
            let Some((length, character)) = escape(&source[at..]) else {
                at += 1;
                continue;
            };
            if layer.edits.is_empty() {
                layer.text.reserve(source.len());
            }
            layer.text.push_str(&source[copied..at]);
            let start = layer.text.len();
            layer.text.extend(character);
            layer.edits.push(Edit {
                from: at as u32..(at + length) as u32,
                to: start as u32..layer.text.len() as u32,
            });
            at += length;
            copied = at;
        }
        if layer.edits.is_empty() {
            return None;
        }
        layer.text.push_str(&source[copied..]);
        Some(layer)
    }

    fn source(&self, range: Range<usize>) -> Range<usize> {
        let range = range.start as u32..range.end as u32;
        let before =
            |at: u32| self.edits[..self.edits.partition_point(|edit| edit.to.start < at)].last();
        let start = match before(range.start + 1) {
            Some(edit) if range.start < edit.to.end => edit.from.start,
            Some(edit) => edit.from.end + (range.start - edit.to.end),
            None => range.start,
        };
        let end = before(range.end)
            .map_or(range.end, |edit| edit.from.end + range.end.saturating_sub(edit.to.end));
        start as usize..end as usize
    }
}

/// Zeroes a large buffer, many times faster than the byte-wise volatile writes of `zeroize`.
pub fn wipe(bytes: &mut [u8]) {
    bytes.fill(0);
    std::hint::black_box(bytes);
}

/// The length of the tag or comment that starts `text`.
fn tag_length(text: &str) -> Option<usize> {
    let rest = text.as_bytes().get(1..).filter(|rest| {
        rest.first().is_some_and(|first| first.is_ascii_alphabetic() || b"/!".contains(first))
    })?;
    memchr::memchr2(b'>', b'<', rest).filter(|&end| rest[end] == b'>').map(|end| end + 2)
}

/// The length of the escape that starts `text`, and what it stands for.
fn escape(text: &str) -> Option<(usize, Option<char>)> {
    let first = text.chars().next()?;
    let (length, character) = match first {
        '%' => percent(text)?,
        '\\' => backslash(text)?,
        '&' => entity(text)?,
        _ if fold(first) == Some(first) => return None,
        _ => (first.len_utf8(), first),
    };
    Some((length, fold(character)))
}

fn fold(character: char) -> Option<char> {
    match character {
        '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => None,
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' => Some(' '),
        '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(character as u32 - 0xfee0),
        _ => Some(character),
    }
}

fn hex(text: &str, digits: Range<usize>) -> Option<u32> {
    let digits = text.as_bytes().get(digits).filter(|digits| (1..=8).contains(&digits.len()))?;
    digits.iter().try_fold(0, |number, &digit| Some(number << 4 | char::from(digit).to_digit(16)?))
}

fn percent(text: &str) -> Option<(usize, char)> {
    if let first @ ..0x80 = hex(text, 1..3)? {
        return Some((3, char::from(first as u8)));
    }
    let mut bytes = [0; 4];
    for count in 0..4 {
        let at = count * 3;
        bytes[count] = hex(text, at + 1..at + 3).filter(|_| text.as_bytes()[at] == b'%')? as u8;
        if let Ok(decoded) = std::str::from_utf8(&bytes[..=count]) {
            return Some((at + 3, decoded.chars().next()?));
        }
    }
    None
}

fn backslash(text: &str) -> Option<(usize, char)> {
    match *text.as_bytes().get(1)? {
        b'n' => Some((2, '\n')),
        b'r' => Some((2, '\r')),
        b't' => Some((2, '\t')),
        b'b' => Some((2, '\u{8}')),
        b'f' => Some((2, '\u{c}')),
        b'x' => Some((4, char::from_u32(hex(text, 2..4)?)?)),
        b'u' => {
            let unit = hex(text, 2..6)?;
            if let Some(character) = char::from_u32(unit) {
                return Some((6, character));
            }
            let low = hex(text, 8..12).filter(|_| text.get(6..8) == Some("\\u"))?;
            Some((12, char::decode_utf16([unit as u16, low as u16]).next()?.ok()?))
        }
        other => other.is_ascii_punctuation().then_some((2, other as char)),
    }
}

fn entity(text: &str) -> Option<(usize, char)> {
    let end = text.bytes().take(12).position(|byte| byte == b';')?;
    let character = match &text[1..end] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => ' ',
        "commat" => '@',
        "shy" => '\u{ad}',
        name => match name.strip_prefix('#')? {
            number if number.starts_with(['x', 'X']) => {
                char::from_u32(hex(number, 1..number.len())?)?
            }
            number => char::from_u32(number.parse().ok()?)?,
        },
    };
    Some((end + 1, character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decoded_match_leads_back_to_its_spelling() {
        for spelling in [
            "a%40%C3%A9",
            "a\\u0040\\xe9",
            "a&#64;&#xE9;",
            "a%2540é",
            "a\\\\u0040é",
            "a\u{200b}＠é",
            "a%26commat%3Bé",
        ] {
            let text = format!("&lt;\u{feff}{spelling}\u{200b}\\ud83d\\ude42 100%");
            let layers = Layers::new(&text);
            let (depth, decoded) = layers.deepest();
            assert_eq!(decoded, "<a@é🙂 100%");
            assert_eq!(&text[layers.source(depth, 1..5)], spelling);
        }
    }

    #[test]
    fn every_character_maps_back_in_order() {
        let pieces = [
            "%", "25", "C3", "%A9", "\\", "u", "d83d", "&", "#", "x", ";", "amp", "é", "\u{200b}",
            "–", "+",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let layers = Layers::new(&text);
            let (depth, decoded) = layers.deepest();
            let mut reached = 0;
            for (at, character) in decoded.char_indices() {
                let source = layers.source(depth, at..at + character.len_utf8());
                assert!(
                    source.start >= reached
                        && text.get(source.clone()).is_some_and(|s| !s.is_empty()),
                    "{text}"
                );
                reached = source.end;
            }
        }
    }
}
