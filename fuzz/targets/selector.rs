//! A selector is refused as an argument, or means the same when it is written out in full.
#![no_main]

use tabwright_core::Code;
use tabwright_core::page::Selector;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let selector = match Selector::parse(source) {
        Ok(selector) => selector,
        Err(error) => return assert_eq!(error.code, Code::InvalidArguments),
    };
    let in_full = match &selector {
        Selector::Ref(number) => format!("@e{number}"),
        Selector::Css(css) => format!("css={css}"),
        Selector::XPath(path) => format!("xpath={path}"),
        Selector::Text { text, exact: true } => format!("text=\"{text}\""),
        Selector::Text { text, exact: false } => format!("text={text}"),
    };
    assert_eq!(Selector::parse(&in_full).unwrap(), selector);
});
