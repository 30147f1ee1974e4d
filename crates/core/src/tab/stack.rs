//! Where in a page's code something happened.

use crate::cdp::runtime::Stack;

const MAX_FRAMES: usize = 16;
/// A longer address is a script's own text, as a `data:` URL.
const MAX_URL_BYTES: usize = 2048;

/// Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CodePlace {
    pub function: String,
    pub url: String,
    pub line: u64,
    pub column: u64,
}

/// The innermost frames that are in a script with an address.
pub(super) fn places_of(stack: Stack) -> Vec<CodePlace> {
    let frames = stack
        .call_frames
        .into_iter()
        .filter(|frame| (1..=MAX_URL_BYTES).contains(&frame.url.len()));
    frames
        .take(MAX_FRAMES)
        .map(|frame| CodePlace {
            function: crate::base::text::clip(&frame.function_name, 100).into(),
            url: frame.url,
            line: frame.line_number + 1,
            column: frame.column_number + 1,
        })
        .collect()
}
