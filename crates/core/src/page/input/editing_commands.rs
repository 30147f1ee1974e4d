//! The editing commands that go with a key. On macOS the system turns shortcuts into commands, and keys sent over
//! CDP never pass through it. Elsewhere Chrome knows its own shortcuts, but `Cmd` means nothing to it.

use super::keyboard::{ALT, CONTROL, META, SHIFT};

const WITH_COMMAND_KEY: [(&str, &str); 6] =
    [("a", "selectAll"), ("c", "copy"), ("x", "cut"), ("v", "paste"), ("z", "undo"), ("Z", "redo")];

/// The modifier and key, the command, and the command when Shift is held too.
#[rustfmt::skip]
const CARET_KEYS: [(i64, &str, &str, &str); 9] = [
    (META, "ArrowUp", "moveToBeginningOfDocument", "moveToBeginningOfDocumentAndModifySelection"),
    (META, "ArrowDown", "moveToEndOfDocument", "moveToEndOfDocumentAndModifySelection"),
    (META, "ArrowLeft", "moveToLeftEndOfLine", "moveToLeftEndOfLineAndModifySelection"),
    (META, "ArrowRight", "moveToRightEndOfLine", "moveToRightEndOfLineAndModifySelection"),
    (META, "Backspace", "deleteToBeginningOfLine", "deleteToBeginningOfLine"),
    (ALT, "ArrowLeft", "moveWordLeft", "moveWordLeftAndModifySelection"),
    (ALT, "ArrowRight", "moveWordRight", "moveWordRightAndModifySelection"),
    (ALT, "Backspace", "deleteWordBackward", "deleteWordBackward"),
    (ALT, "Delete", "deleteWordForward", "deleteWordForward"),
];

pub(super) fn of(key: &str, modifiers: i64, is_mac: bool) -> Option<&'static str> {
    let held = modifiers & !SHIFT;
    // An agent that presses Control+a on a Mac means to select all.
    let is_command_key = held == META || (is_mac && held == CONTROL);
    let shortcut = WITH_COMMAND_KEY.iter().find(|known| is_command_key && known.0 == key);
    let caret = CARET_KEYS
        .iter()
        .find(|known| (is_mac || held == META) && (known.0, known.1) == (held, key));
    let caret = caret.map(|known| if modifiers & SHIFT == 0 { known.2 } else { known.3 });
    shortcut.map(|known| known.1).or(caret)
}
