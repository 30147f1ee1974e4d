//! A chord is refused as an argument, or its keys come up in the reverse of the order in which they went down.
#![no_main]

use tabwright_core::Code;
use tabwright_core::page::Chord;

libfuzzer_sys::fuzz_target!(|source: &str| {
    match Chord::parse(source) {
        Ok(chord) => check(&chord),
        Err(error) => assert_eq!(error.code, Code::InvalidArguments),
    }
    source.chars().next().map(Chord::typing).inspect(|chord| check(chord));
});

fn check(chord: &Chord) {
    let events = chord.events();
    let mut held = Vec::new();
    for event in &events {
        assert_ne!(event["key"], "");
        if event["type"] == "keyUp" {
            assert_eq!(held.pop(), Some(&event["key"]));
        } else {
            held.push(&event["key"]);
        }
    }
    assert!(held.is_empty() && !events.is_empty());
}
