//! Finding parts of secrets, such as what is left of one in a field or in a log of keystrokes.
//!
//! A part counts only if it tells its secret from ordinary text. So `github_pat_` does not, nor does a single word.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use zeroize::Zeroizing;

use crate::scrub::{is_kept, squeeze};

/// The shortest part that is hidden, in characters. Parts are looked up by as many bytes.
pub const WINDOW: usize = 8;
/// A part tells its secret from other text with this many random characters, or with this many letters of words.
const TELLING_RANDOM: usize = 4;
const TELLING_LETTERS: usize = 12;
/// A secret that repeats itself must not make each match cost its whole length.
const MAX_ALIKE_WINDOWS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// Punctuation, and what many secrets share.
    Common,
    /// The number tells one word from the next.
    Word(u8),
    Random,
}

struct Secret {
    name: Arc<str>,
    squeezed: Zeroizing<Vec<u8>>,
    kinds: Vec<Kind>,
}

#[derive(Default)]
pub struct Fragments {
    secrets: Vec<Secret>,
    /// Sorted. Each is `WINDOW` bytes, the index of their secret, and their offset in it.
    windows: Zeroizing<Vec<(u64, usize, usize)>>,
}

pub fn window_at(bytes: &[u8]) -> u64 {
    bytes.first_chunk::<WINDOW>().map_or(0, |window| u64::from_le_bytes(*window))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a pattern in the source is valid")
}

fn is_pronounceable(letters: &str) -> bool {
    let is_vowel = |c: char| "aeiouyAEIOUY".contains(c);
    let has_vowels = letters.len() <= 3 || letters.matches(is_vowel).count() * 8 >= letters.len();
    has_vowels && letters.split(is_vowel).all(|consonants| consonants.len() < 5)
}

/// The words and short numbers that a run of letters and digits is made of, as in `MyPassword2024`.
fn words_of(token: &str) -> Option<Vec<Range<usize>>> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{Lu}?\p{Ll}+|\p{Lu}+|\d+|."));
    let pieces: Vec<_> = PIECE.find_iter(token).collect();
    let is_plain = |piece: &str| {
        if piece.starts_with(char::is_numeric) {
            piece.len() <= 4
        } else {
            !piece.is_ascii() || is_pronounceable(piece)
        }
    };
    let are_long_enough = pieces.len() <= 2 || token.chars().count() >= 3 * pieces.len();
    (are_long_enough && pieces.iter().all(|piece| is_plain(piece.as_str())))
        .then(|| pieces.iter().map(|piece| piece.range()).collect())
}

/// The kind of each byte.
fn classify(value: &str) -> Vec<Kind> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{L}\p{N}]+"));
    // A scheme, a host, the lines round a PEM key, and the header of a JWT.
    static SHARED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^[a-z][a-z0-9+]*://(?:[\w.-]+(?::\d+)?(?:/|$))?|@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b|@localhost|-----[A-Z ]+-----|^eyJ[\w-]+\.",
        )
    });
    let (mut kinds, mut word) = (vec![Kind::Common; value.len()], 0_u8);
    let mut prefix_end = None;
    for (index, token) in TOKEN.find_iter(value).enumerate() {
        let Some(words) = words_of(token.as_str()) else {
            let most_words = if value.starts_with("http") { 8 } else { 3 };
            prefix_end.get_or_insert(if index <= most_words { token.start() } else { 0 });
            kinds[token.range()].fill(Kind::Random);
            continue;
        };
        for range in words {
            word = word.wrapping_add(1);
            kinds[token.range()][range].fill(Kind::Word(word));
        }
    }
    // A few words before a random part are the prefix of a whole class of tokens.
    if kinds.iter().filter(|kind| **kind == Kind::Random).count() >= WINDOW {
        kinds[..prefix_end.unwrap_or(0)].fill(Kind::Common);
    }
    SHARED.find_iter(value).for_each(|shared| kinds[shared.range()].fill(Kind::Common));
    kinds
}

impl Secret {
    fn is_told_by(&self, part: Range<usize>) -> bool {
        let starts_character = |at: &usize| self.squeezed[*at] & 0xc0 != 0x80;
        let kinds: Vec<Kind> = part.filter(starts_character).map(|at| self.kinds[at]).collect();
        let random = kinds.iter().filter(|kind| **kind == Kind::Random).count();
        let words = kinds.chunk_by(|a, b| a == b).filter(|run| matches!(run[0], Kind::Word(_)));
        let (letters, word_count) = (
            words.clone().map(<[Kind]>::len).sum::<usize>(),
            words.filter(|run| run.len() >= 2).count(),
        );
        kinds.len() >= WINDOW
            && (word_count >= 2
                || random * (TELLING_LETTERS / TELLING_RANDOM) + letters >= TELLING_LETTERS)
    }
}

impl Fragments {
    pub fn new(secrets: &[(Arc<str>, &str)]) -> Self {
        let secret = |(name, value): &(Arc<str>, &str)| {
            let kinds = value
                .bytes()
                .zip(classify(value))
                .filter(|(byte, _)| is_kept(*byte))
                .map(|(_, kind)| kind)
                .collect();
            Secret { name: name.clone(), squeezed: Zeroizing::new(squeeze(value)), kinds }
        };
        let secrets: Vec<Secret> = secrets.iter().map(secret).collect();
        // Growing the list would leave copies behind.
        let mut windows = Zeroizing::new(Vec::with_capacity(
            secrets.iter().map(|secret| secret.squeezed.len()).sum(),
        ));
        for (index, secret) in secrets.iter().enumerate() {
            windows.extend(
                secret
                    .squeezed
                    .windows(WINDOW)
                    .enumerate()
                    .map(|(offset, window)| (window_at(window), index, offset)),
            );
        }
        windows.sort_unstable();
        Self { secrets, windows }
    }

    pub fn windows(&self) -> impl Iterator<Item = u64> {
        self.windows.iter().map(|entry| entry.0)
    }

    /// The length of the longest part of a secret that starts the squeezed `text`, and the secret's name if that part tells it.
    pub fn longest_at(&self, text: &[u8]) -> (usize, Option<&Arc<str>>) {
        let window = window_at(text);
        let alike = self.windows[self.windows.partition_point(|entry| entry.0 < window)..]
            .iter()
            .take_while(|entry| entry.0 == window);
        let mut tried = (usize::MAX, 0);
        let few_of_each = alike.filter(|entry| {
            tried = (entry.1, if tried.0 == entry.1 { tried.1 + 1 } else { 1 });
            tried.1 <= MAX_ALIKE_WINDOWS
        });
        let matches = few_of_each.map(|&(_, index, offset)| {
            let secret = &self.secrets[index];
            let length =
                secret.squeezed[offset..].iter().zip(text).take_while(|(a, b)| a == b).count();
            (length, secret.is_told_by(offset..offset + length).then_some(&secret.name))
        });
        matches.max_by_key(|(length, name)| (name.is_some(), *length)).unwrap_or_default()
    }
}
