//! What passes between the host and the extension. Nothing here does any I/O.
//!
//! A native message is a 32-bit length in the machine's byte order, and then that much JSON. Ours are
//! `{"channel", "text", "more"}`. A long text is cut into pieces that follow each other, and all but
//! the last have `more`. Channel 0 carries the greeting. Each other one is a client's CDP stream,
//! which an empty text ends.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Chrome drops the port at a message over 1 MiB, and escaping can make one byte six.
const PIECE_BYTES: usize = 160 << 10;
/// The most that Chrome lets an extension send.
const MAX_FRAME_BYTES: usize = 64 << 20;
const MAX_MESSAGE_BYTES: usize = 512 << 20;

#[derive(Serialize, Deserialize)]
struct Piece<'a> {
    channel: u64,
    text: Cow<'a, str>,
    #[serde(default)]
    more: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Message {
    pub channel: u64,
    pub text: String,
}

/// After any of these, the rest of the stream cannot be trusted.
#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error("a message of {0} bytes is over the limit")]
    TooLong(usize),
    #[error("a message is malformed: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("a message began before the last had ended")]
    Interleaved,
}

/// A text as native messages, each small enough for Chrome.
pub fn frames(channel: u64, mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        let piece = Piece { channel, text: piece.into(), more: !rest.is_empty() };
        let json = serde_json::to_vec(&piece).unwrap_or_default();
        bytes.extend((json.len() as u32).to_ne_bytes());
        bytes.extend_from_slice(&json);
        if rest.is_empty() {
            return bytes;
        }
        text = rest;
    }
}

/// Turns a stream of bytes, cut anywhere, back into whole messages.
#[derive(Default)]
pub struct Decoder {
    unread: Vec<u8>,
    begun: Option<Message>,
}

impl Decoder {
    /// The messages that these bytes complete.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<Message>, WireError> {
        self.unread.extend_from_slice(bytes);
        let (mut rest, mut whole) = (&self.unread[..], Vec::new());
        while let Some((length, body)) = rest.split_first_chunk() {
            let length = u32::from_ne_bytes(*length) as usize;
            if length > MAX_FRAME_BYTES {
                return Err(WireError::TooLong(length));
            }
            let Some((json, after)) = body.split_at_checked(length) else { break };
            let Piece { channel, text, more } = serde_json::from_slice(json)?;
            let message = match self.begun.take() {
                Some(begun) if begun.channel != channel => return Err(WireError::Interleaved),
                Some(begun) => Message { channel, text: begun.text + &text },
                None => Message { channel, text: text.into_owned() },
            };
            if message.text.len() > MAX_MESSAGE_BYTES {
                return Err(WireError::TooLong(message.text.len()));
            }
            if more {
                self.begun = Some(message);
            } else {
                whole.push(message);
            }
            rest = after;
        }
        self.unread.drain(..self.unread.len() - rest.len());
        Ok(whole)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_message(rng: &mut fastrand::Rng) -> Message {
        let unit: String = (0..rng.usize(1..4))
            .map(|_| ['a', '"', '\\', '\0', '\n', 'é', '€', '🚀'][rng.usize(..8)])
            .collect();
        let bytes = match rng.u8(..8) {
            0 => rng.usize(1..3) * PIECE_BYTES + rng.usize(..12) - 4,
            _ => rng.usize(..40),
        };
        Message { channel: rng.u64(..3), text: unit.repeat(bytes / unit.len()) }
    }

    #[test]
    fn messages_come_back_whole_wherever_the_stream_is_cut() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..40 {
            let sent: Vec<_> = (0..rng.usize(..5)).map(|_| any_message(&mut rng)).collect();
            let stream: Vec<_> = sent.iter().map(|one| frames(one.channel, &one.text)).collect();
            let stream = stream.concat();
            let (mut decoder, mut rest, mut received) = (Decoder::default(), &stream[..], vec![]);
            while !rest.is_empty() {
                let most = if rng.bool() { rest.len().min(5) } else { rest.len() };
                let (now, later) = rest.split_at(rng.usize(..=most));
                received.extend(decoder.push(now).unwrap());
                rest = later;
            }
            assert!(received == sent);
        }
    }

    #[test]
    fn no_frame_is_more_than_chrome_takes() {
        let stream = frames(u64::MAX, &"\0".repeat(2 * PIECE_BYTES));
        let length = u32::from_ne_bytes(*stream.first_chunk().unwrap());
        assert!(length <= 1 << 20 && stream.len() > 1 << 20);
    }

    #[test]
    fn a_damaged_stream_is_an_error_and_never_a_panic() {
        let read = |bytes: &[u8]| Decoder::default().push(bytes);
        assert!(matches!(read(&[0xff; 4]), Err(WireError::TooLong(_))));
        assert!(matches!(read(&[0; 4]), Err(WireError::Malformed(_))));
        let long = frames(1, &"a".repeat(PIECE_BYTES + 1));
        let first = &long[..long.len() - frames(1, "a").len()];
        assert!(matches!(read(&[first, &frames(2, "b")].concat()), Err(WireError::Interleaved)));

        let mut rng = fastrand::Rng::with_seed(9);
        for _ in 0..3000 {
            let mut stream = [frames(1, "é\"one"), frames(2, "two")].concat();
            let at = rng.usize(..stream.len());
            stream[at] = rng.u8(..);
            assert!(read(&stream).map_or(true, |messages| messages.len() <= 2));
        }
    }
}
