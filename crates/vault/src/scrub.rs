//! Finding known secrets in text, however they are spelled.
//!
//! Only a whole secret counts. Matching parts would let a model that can have text echoed back
//! extend a known prefix one guess at a time.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use tabwright_core::base::unescape::Layers;
use zeroize::Zeroizing;

/// Anything shorter would be found all over ordinary text.
pub const MIN_SECRET_CHARS: usize = 4;
/// From this length on, a spelling is distinctive enough to be matched whatever its case and spacing.
const LOOSE_FROM_BYTES: usize = 12;

/// A secret's place in a text.
#[derive(Debug, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    pub name: Arc<str>,
}

#[derive(Default)]
pub struct Scrubber {
    exact: Needles,
    loose: Needles,
}

impl Scrubber {
    pub fn new<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let (mut exact, mut loose) = (Vec::new(), Vec::new());
        for (name, value) in secrets {
            let name = Arc::<str>::from(name);
            for (text, edges) in spellings(value) {
                let squeezed = squeeze(&text);
                let (needles, bytes) = match squeezed.len() {
                    LOOSE_FROM_BYTES.. => (&mut loose, squeezed),
                    _ => (&mut exact, Zeroizing::new(text.as_bytes().to_vec())),
                };
                needles.push(Needle { bytes, edges, name: name.clone() });
            }
        }
        Self { exact: Needles::new(exact), loose: Needles::new(loose) }
    }

    pub fn is_empty(&self) -> bool {
        self.exact.sorted.is_empty() && self.loose.sorted.is_empty()
    }

    /// Every secret in `text`, in order and without overlaps.
    pub fn find(&self, text: &str) -> Vec<Found> {
        if self.is_empty() {
            return Vec::new();
        }
        let layers = Layers::new(text);
        let mut found = Vec::new();
        for (depth, layer) in layers.iter() {
            let mut report = |range, needle: &Needle| {
                let range = layers.source(depth, needle.edges.widen(layer.as_bytes(), range));
                found.push(Found { range, name: needle.name.clone() });
            };
            self.exact.search(layer.as_bytes(), &mut report);
            // Matches come in order, so one pass over the text finds where they all were before squeezing.
            let (mut squeezed_at, mut at) = (0, 0);
            self.loose.search(&squeeze(layer), |range, needle| {
                at += nth_kept(&layer.as_bytes()[at..], range.start - squeezed_at);
                squeezed_at = range.start;
                report(at..at + nth_kept(&layer.as_bytes()[at..], range.len() - 1) + 1, needle);
            });
        }
        found.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
        found.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps {
                kept.range.end = kept.range.end.max(next.range.end);
            }
            overlaps
        });
        found
    }
}

/// The spellings that decoding a text does not undo.
fn spellings(value: &str) -> Vec<(Zeroizing<String>, Edges)> {
    let mut plain =
        vec![value.replace(' ', "+"), hex::encode(value.trim()), hex::encode_upper(value.trim())];
    // A secret that itself looks escaped gets decoded along with the text around it.
    plain.extend(Layers::new(value).iter().map(|(_, layer)| layer.trim().to_owned()));
    let mut spellings: Vec<_> =
        plain.into_iter().map(|text| (Zeroizing::new(text), Edges::default())).collect();

    // Base64 depends on where in a group of three bytes the secret starts, and mixes its ends with its neighbours.
    for offset in 0..3 {
        let shifted = Zeroizing::new([&[0; 2][..offset], value.trim().as_bytes()].concat());
        let own = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            let encoded = Zeroizing::new(engine.encode(&*shifted));
            let edges = Edges { before: offset > 0, after: own.end < encoded.len() };
            spellings.push((
                Zeroizing::new(encoded.get(own.clone()).unwrap_or_default().to_owned()),
                edges,
            ));
        }
    }
    spellings
}

/// Whether the base64 digit on either side of a match holds some bits of the secret.
#[derive(Clone, Copy, Default)]
struct Edges {
    before: bool,
    after: bool,
}

impl Edges {
    fn widen(self, text: &[u8], Range { mut start, mut end }: Range<usize>) -> Range<usize> {
        let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
        if self.before && text[..start].last().is_some_and(is_digit) {
            start -= 1;
        }
        if self.after && text.get(end).is_some_and(is_digit) {
            end += 1 + text[end + 1..].iter().take(2).take_while(|&&byte| byte == b'=').count();
        }
        start..end
    }
}

/// A form spells a space `+`.
fn is_kept(byte: u8) -> bool {
    (byte != b' ') & (byte != b'+') & (byte.wrapping_sub(b'\t') > b'\r' - b'\t')
}

/// Lower case without white space, so that wrapping, grouping and `text-transform` hide nothing.
fn squeeze(text: &str) -> Zeroizing<Vec<u8>> {
    let mut squeezed = Zeroizing::new(vec![0; text.len()]);
    let mut length = 0;
    // No branch on the byte: spaces are too irregular to predict.
    for byte in text.bytes() {
        squeezed[length] = byte.to_ascii_lowercase();
        length += usize::from(is_kept(byte));
    }
    squeezed.truncate(length);
    squeezed
}

fn nth_kept(text: &[u8], n: usize) -> usize {
    text.iter()
        .enumerate()
        .filter(|&(_, &byte)| is_kept(byte))
        .nth(n)
        .map_or(text.len(), |(at, _)| at)
}

struct Needle {
    bytes: Zeroizing<Vec<u8>>,
    edges: Edges,
    name: Arc<str>,
}

/// A sorted list behind a filter on the first four bytes. Unlike an automaton, it can be zeroed when dropped.
#[derive(Default)]
struct Needles {
    sorted: Vec<Needle>,
    filter: Zeroizing<Vec<u64>>,
}

impl Needles {
    const HEAD: usize = MIN_SECRET_CHARS;
    const FILTER_BITS: u32 = 18;

    fn new(mut sorted: Vec<Needle>) -> Self {
        sorted.retain(|needle| needle.bytes.len() >= Self::HEAD);
        sorted.sort_by(|a, b| a.bytes.cmp(&b.bytes));
        sorted.dedup_by(|a, b| a.bytes == b.bytes);
        let mut filter = Zeroizing::new(vec![0; 1 << (Self::FILTER_BITS - 6)]);
        for needle in &sorted {
            let (word, bit) = Self::slot(&needle.bytes);
            filter[word] |= bit;
        }
        Self { sorted, filter }
    }

    fn slot(head: &[u8]) -> (usize, u64) {
        let hash =
            u32::from_le_bytes([head[0], head[1], head[2], head[3]]).wrapping_mul(0x9e37_79b1);
        let slot = hash >> (32 - Self::FILTER_BITS);
        (slot as usize / 64, 1 << (slot % 64))
    }

    fn search(&self, text: &[u8], mut report: impl FnMut(Range<usize>, &Needle)) {
        let filter = <&[u64; 1 << (Self::FILTER_BITS - 6)]>::try_from(self.filter.as_slice());
        let (Ok(filter), false) = (filter, self.sorted.is_empty()) else { return };
        for (at, head) in text.windows(Self::HEAD).enumerate() {
            let (word, bit) = Self::slot(head);
            if filter[word] & bit == 0 {
                continue;
            }
            let first = self.sorted.partition_point(|needle| &needle.bytes[..Self::HEAD] < head);
            for needle in
                self.sorted[first..].iter().take_while(|needle| needle.bytes.starts_with(head))
            {
                if text[at..].starts_with(&needle.bytes) {
                    report(at..at + needle.bytes.len(), needle);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;

    use super::*;

    fn scrub(secrets: &[(&str, &str)], text: &str) -> String {
        let mut text = text.to_owned();
        for found in Scrubber::new(secrets.iter().copied()).find(&text).into_iter().rev() {
            text.replace_range(found.range, &format!("[{}]", found.name));
        }
        text
    }

    fn json(text: &str) -> String {
        let quoted = serde_json::to_string(text).unwrap();
        quoted[1..quoted.len() - 1].to_owned()
    }

    fn form(text: &str) -> String {
        url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
    }

    fn html(text: &str) -> String {
        text.replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('"', "&quot;")
            .replace('\'', "&#x27;")
    }

    const ENCODERS: [fn(&str) -> String; 14] = [
        str::to_owned,
        json,
        form,
        html,
        |text| text.bytes().map(|byte| format!("%{byte:02x}")).collect(),
        |text| text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect(),
        |text| text.chars().map(|c| format!("&#{};", c as u32)).collect(),
        |text| json(&json(text)),
        |text| json(&html(text)).replace('/', "\\/"),
        |text| hex::encode(text),
        |text| hex::encode_upper(text),
        |text| STANDARD.encode(text),
        |text| URL_SAFE_NO_PAD.encode(text),
        |text| form(&STANDARD.encode(text)),
    ];

    #[test]
    fn random_secrets_are_replaced_in_every_spelling() {
        let alphabet: Vec<char> = "abnuXYZ0142 +/=&<>\"'\\%#?;_-\né🙂".chars().collect();
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..600 {
            let middle: String = (0..random.usize(2..40))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            let secret = format!("k{middle}9");
            for (n, encode) in ENCODERS.iter().enumerate() {
                let text = format!("« {} »", encode(&secret));
                assert_eq!(
                    scrub(&[("s", &secret)], &text),
                    "« [s] »",
                    "encoder {n}: {secret:?} as {text:?}"
                );
            }
        }
    }

    #[test]
    fn a_secret_is_found_inside_longer_base64() {
        let secret = "correct-horse-battery";
        for user in ["a", "ab", "abc"] {
            let scrubbed = scrub(&[("s", secret)], &STANDARD.encode(format!("{user}:{secret}!?")));
            let (before, after) = scrubbed.split_once("[s]").unwrap();
            assert!(
                before.len() * 6 <= (user.len() + 1) * 8 && after.trim_end_matches('=').len() <= 3,
                "{scrubbed}"
            );
        }
    }

    #[test]
    fn layout_does_not_hide_a_long_secret() {
        let secrets = [("s", "JBSWY3DPEHPK3PXP")];
        for shown in [
            "jbsw y3dp ehpk 3pxp",
            "JBSWY3DP\r\n  EHPK3PXP",
            "JBSWY3DP\u{200b}EHPK\u{a0}3PXP",
            "JBSWY3DP\\nEHPK3PXP",
        ] {
            assert_eq!(scrub(&secrets, &format!("é {shown} and {shown}.")), "é [s] and [s].");
        }
    }

    #[test]
    fn overlapping_secrets_leave_nothing_of_either() {
        let secrets = [("a", "0123456789abcdef"), ("b", "abcdefghijklmnop"), ("c", "0123")];
        assert_eq!(scrub(&secrets, "<0123456789abcdefghijklmnop> <01230123>"), "<[a]> <[c][c]>");
    }

    #[test]
    fn other_text_is_left_alone() {
        let text = "Pass word, PASSWORD, 100% a&b \\n ghp_0123456789abcde";
        assert_eq!(
            scrub(&[("a", "password"), ("b", "ghp_0123456789abcdef"), ("c", "")], text),
            text
        );
    }
}
