//! The keys of a US keyboard, as a page's key events tell of them.

use std::sync::LazyLock;

/// The fields are a `KeyboardEvent`'s `key` without Shift, its `code`, and its `keyCode`.
pub(super) struct Key {
    pub key: String,
    pub code: String,
    pub key_code: i64,
}

/// Keys whose `code` is their name. In each run the key codes count up from the number given.
const NAMED_RUNS: [(i64, &str); 14] = [
    (0, "Power"),
    (0, "Eject"),
    (6, "Help"),
    (8, "Backspace Tab"),
    (13, "Enter"),
    (19, "Pause CapsLock"),
    (27, "Escape Convert NonConvert"),
    (33, "PageUp PageDown End Home ArrowLeft ArrowUp ArrowRight ArrowDown Select"),
    (44, "PrintScreen Insert Delete"),
    (93, "ContextMenu"),
    (144, "NumLock ScrollLock"),
    (173, "AudioVolumeMute AudioVolumeDown AudioVolumeUp"),
    (176, "MediaTrackNext MediaTrackPrevious MediaStop MediaPlayPause"),
    (225, "AltGraph"),
];

/// The other keys that are no letter, digit or function key, as `code=key`. A few old ones have no `code`.
/// The keypad is last, so that a search by `key` finds the main block first, and it has Num Lock off.
const PAIRED_RUNS: [(i64, &str); 19] = [
    (3, "Abort=Cancel"),
    (16, "ShiftLeft=Shift ControlLeft=Control AltLeft=Alt"),
    (16, "ShiftRight=Shift ControlRight=Control AltRight=Alt"),
    (30, "=Accept =ModeChange"),
    (42, "=Print Open=Execute"),
    (91, "MetaLeft=Meta MetaRight=Meta"),
    (186, "Semicolon=; Equal== Comma=, Minus=- Period=. Slash=/ Backquote=`"),
    (219, r"BracketLeft=[ Backslash=\ BracketRight=] Quote='"),
    (246, "=Attn Props=CrSel =ExSel =EraseEof =Play =ZoomOut"),
    (12, "Numpad5=Clear"),
    (13, "NumpadEnter=Enter"),
    (33, "Numpad9=PageUp Numpad3=PageDown Numpad1=End Numpad7=Home"),
    (37, "Numpad4=ArrowLeft Numpad8=ArrowUp Numpad6=ArrowRight Numpad2=ArrowDown"),
    (45, "Numpad0=Insert"),
    (46, "NumpadDecimal=Delete"),
    (106, "NumpadMultiply=* NumpadAdd=+"),
    (109, "NumpadSubtract=-"),
    (111, "NumpadDivide=/"),
    (187, "NumpadEqual=="),
];

static KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| {
    let key = |key: String, code: String, key_code| Key { key, code, key_code };
    let number = |c: char| i64::from(u32::from(c));
    let digits = ('0'..='9').map(|c| key(c.into(), format!("Digit{c}"), number(c)));
    let letters =
        ('A'..='Z').map(|c| key(c.to_lowercase().collect(), format!("Key{c}"), number(c)));
    let functions = (1..=24).map(|n| key(format!("F{n}"), format!("F{n}"), 111 + n));
    let listed = NAMED_RUNS.iter().chain(&PAIRED_RUNS).flat_map(|&(first, run)| {
        run.split(' ').zip(first..).map(move |(entry, key_code)| {
            let (code, name) = entry.split_once('=').unwrap_or((entry, entry));
            key(name.into(), code.into(), key_code)
        })
    });
    let space = key(" ".into(), "Space".into(), 32);
    digits.chain(letters).chain(functions).chain([space]).chain(listed).collect()
});

/// The key with this name or character, or else with this `code`, in any case.
pub(super) fn find(name: &str) -> Option<&'static Key> {
    let is_it = |known: &str| !name.is_empty() && known.eq_ignore_ascii_case(name);
    KEYS.iter()
        .find(|known| is_it(&known.key))
        .or_else(|| KEYS.iter().find(|known| is_it(&known.code)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_by_its_name_or_its_code_and_the_main_block_comes_before_the_keypad() {
        let expected = [
            ("Q", ("q", "KeyQ", 81)),
            ("7", ("7", "Digit7", 55)),
            ("=", ("=", "Equal", 187)),
            ("/", ("/", "Slash", 191)),
            ("'", ("'", "Quote", 222)),
            ("space", (" ", "Space", 32)),
            ("f12", ("F12", "F12", 123)),
            ("Shift", ("Shift", "ShiftLeft", 16)),
            ("AltRight", ("Alt", "AltRight", 18)),
            ("arrowdown", ("ArrowDown", "ArrowDown", 40)),
            ("Numpad2", ("ArrowDown", "Numpad2", 40)),
            ("ZoomOut", ("ZoomOut", "", 251)),
        ];
        for (name, key) in expected {
            let found = find(name).map(|key| (&*key.key, &*key.code, key.key_code));
            assert_eq!(found, Some(key), "{name}");
        }
        assert!(["", "é", "F25"].iter().all(|name| find(name).is_none()));
    }
}
