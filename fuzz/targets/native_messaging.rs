//! Bytes from the extension. Where the stream is cut must not matter, and what is framed must come back.
#![no_main]

use tabwright_relay::wire::{Decoder, Message, frames};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = Decoder::default().push(bytes).ok();
    let mut decoder = Decoder::default();
    let pieces = bytes.chunks(1 + bytes.len() % 7).map(|piece| decoder.push(piece).ok());
    let in_pieces: Option<Vec<Vec<Message>>> = pieces.collect();
    assert_eq!(in_pieces.map(|each| each.into_iter().flatten().collect()), whole);

    let raw = Message { channel: 1, text: String::from_utf8_lossy(bytes).into() };
    for message in whole.into_iter().flatten().chain([raw]) {
        let framed = frames(message.channel, &message.text);
        assert_eq!(Decoder::default().push(&framed).unwrap(), [message]);
    }
});
