//! Finding known secrets in text, however they are spelled.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use tabwright_core::base::unescape::{Layers, wipe};
use zeroize::Zeroizing;

use crate::fragments::{Fragments, WINDOW, window_at};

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
    exact_heads: Filter,
    loose: Needles,
    fragments: Fragments,
    /// The starts of the loose needles, and every window of the fragments.
    squeezed_heads: Filter,
}

impl Scrubber {
    pub fn new<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self::with_tokens(secrets, [])
    }

    /// Of the `tokens`, only whole ones are found. They come from traffic, and can be long and many.
    pub(crate) fn with_tokens<'a>(
        secrets: impl IntoIterator<Item = (&'a str, &'a str)>,
        tokens: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let named = |(name, value): (&str, &'a str)| (Arc::<str>::from(name), value);
        let secrets: Vec<_> = secrets.into_iter().map(named).collect();
        let (mut exact, mut loose) = (Vec::new(), Vec::new());
        for (name, value) in secrets.iter().cloned().chain(tokens.into_iter().map(named)) {
            for (text, edges) in spellings(value) {
                let squeezed = Zeroizing::new(squeeze(&text));
                let (needles, bytes) = match squeezed.len() {
                    LOOSE_FROM_BYTES.. => (&mut loose, squeezed),
                    _ => (&mut exact, Zeroizing::new(text.as_bytes().to_vec())),
                };
                needles.push(Needle { bytes, edges, name: name.clone() });
            }
        }
        let (exact, loose, fragments) =
            (Needles::new(exact), Needles::new(loose), Fragments::new(&secrets));
        let exact_heads = Filter::of(exact.sorted.iter().map(|needle| exact_head(&needle.bytes)));
        let squeezed_heads = Filter::of(
            loose.sorted.iter().map(|needle| window_at(&needle.bytes)).chain(fragments.windows()),
        );
        Self { exact, exact_heads, loose, fragments, squeezed_heads }
    }

    pub fn is_empty(&self) -> bool {
        self.exact.sorted.is_empty() && self.loose.sorted.is_empty()
    }

    /// Every secret in `text`, in order and without overlaps.
    pub fn find(&self, text: &str) -> Vec<Found> {
        if self.is_empty() {
            return Vec::new();
        }
        let layers = Layers::new(text).and_without_tags();
        let mut found = Vec::new();
        for (depth, layer) in layers.iter() {
            self.search(layer, |range, name| {
                found.push(Found { range: layers.source(depth, range), name: name.clone() })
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

    fn search(&self, text: &str, mut report: impl FnMut(Range<usize>, &Arc<str>)) {
        let bytes = text.as_bytes();
        if !self.exact.sorted.is_empty() {
            for at in self.exact_heads.hits::<MIN_SECRET_CHARS>(bytes, exact_head) {
                for needle in self.exact.starting(&bytes[at..]) {
                    report(needle.edges.widen(bytes, at..at + needle.bytes.len()), &needle.name);
                }
            }
        }

        let mut squeezed = squeeze(text);
        // Matches come in order, so one pass over the text finds where they all were before squeezing.
        let (mut last_match, mut last_source) = (0, 0);
        let mut source = |start: usize, length: usize| {
            last_source += nth_kept(&bytes[last_source..], start - last_match);
            last_match = start;
            let end = last_source + nth_kept(&bytes[last_source..], length - 1) + 1;
            text.floor_char_boundary(last_source)..text.ceil_char_boundary(end)
        };
        let mut next_fragment = 0;
        for at in self.squeezed_heads.hits::<WINDOW>(&squeezed, window_at) {
            for needle in self.loose.starting(&squeezed[at..]) {
                report(needle.edges.widen(bytes, source(at, needle.bytes.len())), &needle.name);
            }
            if at >= next_fragment {
                let (length, name) = self.fragments.longest_at(&squeezed[at..]);
                // The windows that lie inside this match would only find it again.
                next_fragment = at + (length + 1).saturating_sub(WINDOW);
                name.into_iter().for_each(|name| {
                    report(without_outer_punctuation(text, source(at, length)), name)
                });
            }
        }
        wipe(&mut squeezed);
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
pub fn is_kept(byte: u8) -> bool {
    (byte != b' ') & (byte != b'+') & (byte.wrapping_sub(b'\t') > b'\r' - b'\t')
}

/// Lower case with no white space and one sign for all punctuation, so that wrapping, grouping, `text-transform`
/// and the cleaning of a file's name hide nothing. The caller wipes it.
pub fn squeeze(text: &str) -> Vec<u8> {
    static FOLDED: LazyLock<[u8; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| {
            if (byte as u8).is_ascii_punctuation() {
                b'_'
            } else {
                (byte as u8).to_ascii_lowercase()
            }
        })
    });
    let (folded, mut squeezed, mut length) = (&*FOLDED, vec![0; text.len()], 0);
    // No branch on the byte: spaces are too irregular to predict.
    for byte in text.bytes() {
        squeezed[length] = folded[usize::from(byte)];
        length += usize::from(is_kept(byte));
    }
    squeezed.truncate(length);
    squeezed
}

/// All punctuation matches alike, so the signs at the ends of a part may be the text's own, such as quotes.
fn without_outer_punctuation(text: &str, range: Range<usize>) -> Range<usize> {
    let from_start = text[range.clone()].trim_start_matches(|c: char| c.is_ascii_punctuation());
    let start = range.end - from_start.len();
    start..start + from_start.trim_end_matches(|c: char| c.is_ascii_punctuation()).len()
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

/// A sorted list. Unlike an automaton, it can be zeroed when dropped.
#[derive(Default)]
struct Needles {
    sorted: Vec<Needle>,
}

impl Needles {
    fn new(mut sorted: Vec<Needle>) -> Self {
        sorted.retain(|needle| needle.bytes.len() >= MIN_SECRET_CHARS);
        sorted.sort_by(|a, b| a.bytes.cmp(&b.bytes));
        sorted.dedup_by(|a, b| a.bytes == b.bytes);
        Self { sorted }
    }

    /// Those that `text` starts with. It has at least as many bytes as the shortest.
    fn starting<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = &'a Needle> {
        let head = &text[..MIN_SECRET_CHARS];
        let first = self.sorted.partition_point(|needle| &needle.bytes[..MIN_SECRET_CHARS] < head);
        self.sorted[first..]
            .iter()
            .take_while(move |needle| needle.bytes.starts_with(head))
            .filter(|needle| text.starts_with(&needle.bytes))
    }
}

fn exact_head(bytes: &[u8]) -> u64 {
    bytes.first_chunk::<MIN_SECRET_CHARS>().map_or(0, |head| u32::from_le_bytes(*head).into())
}

/// A bit for each hash, which rules out nearly every position of a text at once.
#[derive(Default)]
struct Filter(Zeroizing<Vec<u64>>);

impl Filter {
    const BITS: u32 = 19;
    const WORDS: usize = 1 << (Self::BITS - 6);

    fn of(heads: impl Iterator<Item = u64>) -> Self {
        let mut words = Zeroizing::new(vec![0; Self::WORDS]);
        heads.map(Self::slot).for_each(|(word, bit)| words[word] |= bit);
        Self(words)
    }

    fn slot(head: u64) -> (usize, u64) {
        let slot = head.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - Self::BITS);
        (slot as usize / 64, 1 << (slot % 64))
    }

    /// The positions in `text` at which one of the heads may be.
    fn hits<'a, const LENGTH: usize>(
        &'a self,
        text: &'a [u8],
        head: impl Fn(&[u8]) -> u64 + 'a,
    ) -> impl Iterator<Item = usize> + 'a {
        let words = self.0.first_chunk::<{ Self::WORDS }>().unwrap_or(&[0; Self::WORDS]);
        text.windows(LENGTH).enumerate().filter_map(move |(at, window)| {
            let (word, bit) = Self::slot(head(window));
            (words[word] & bit != 0).then_some(at)
        })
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
        let text = "Pass word, PASSWORD, 100% a&b \\n ghp_012 and 89abcde";
        assert_eq!(
            scrub(&[("a", "password"), ("b", "ghp_0123456789abcdef"), ("c", "")], text),
            text
        );
    }

    #[test]
    fn every_run_of_eight_from_a_random_secret_is_hidden() {
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..300 {
            let secret: String = (0..24).map(|_| random.alphanumeric()).collect();
            let start = random.usize(..=16);
            let part = &secret[start..random.usize(start + 8..=24)];
            for encode in &ENCODERS[..9] {
                assert_eq!(
                    scrub(&[("s", &secret)], &format!("« {} »", encode(part))),
                    "« [s] »",
                    "{part} of {secret}"
                );
            }
            assert_eq!(scrub(&[("s", &secret)], &part[..7]), &part[..7]);
        }
    }

    #[test]
    fn a_part_is_hidden_only_if_it_tells_its_secret() {
        for (secret, telling, ordinary) in [
            (
                "github_pat_11ABCDEFG0x7Kq9Zp2Lm",
                "github_pat_11ABCDEF",
                "Tokens start with github_pat_, as github_pat_9 does",
            ),
            ("sk-ant-api03-x7Kq9Zp2LmQ4w", "x7Kq9Zp2", "sk-ant-api03-…"),
            (
                "https://hooks.example.com/services/T0X7KQ9ZP2/x7Kq9Zp2Lm",
                "T0X7KQ9ZP2",
                "https://hooks.example.com/services/",
            ),
            (
                "eyJhbGciOiJIUzI1NiJ9.eyJ4IjoxfQ.x7Kq9Zp2LmQ4w",
                "Kq9Zp2LmQ4",
                "eyJhbGciOiJIUzI1NiJ9.",
            ),
            ("correct horse battery staple", "horse battery", "A battery, correctly fitted"),
            ("MyPassword2024!", "Password20", "Forgot your password?"),
            ("ada.lovelace@example.com", "ada.lovel", "https://example.com/"),
            ("пароль-7Kq9Zp2Lm", "ль-7Kq9Zp", "пароль"),
        ] {
            assert_eq!(scrub(&[("s", secret)], &format!("« {telling} »")), "« [s] »", "{secret}");
            assert_eq!(scrub(&[("s", secret)], ordinary), ordinary);
        }
    }

    #[test]
    fn tags_and_a_cleaned_file_name_hide_nothing() {
        let secrets = [("s", "a7/K:q9/Zp|2L/m4")];
        assert_eq!(scrub(&secrets, "<b>a7/K:</b><i class=x>q9/Zp|2</i><wbr>L/m4."), "<b>[s].");
        assert_eq!(scrub(&secrets, "Saved a7_K_q9_Zp_2L_m4.csv"), "Saved [s].csv");
    }
}
