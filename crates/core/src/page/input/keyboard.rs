//! Trusted key events.

use std::time::SystemTime;

use super::typing::Focus;
use super::{editing_commands, us_layout};
use crate::base::{Error, Result, platform};
use crate::cdp::input::DispatchKeyEvent;
use crate::page::{Actor, Deed, Element, Failure, Input, Page, Performed};

pub(super) const ALT: i64 = 1;
pub(super) const CONTROL: i64 = 2;
pub(super) const META: i64 = 4;
pub(super) const SHIFT: i64 = 8;
const MODIFIERS: [(i64, &str); 4] =
    [(CONTROL, "Control"), (ALT, "Alt"), (META, "Meta"), (SHIFT, "Shift")];

fn modifier(name: &str, is_mac: bool) -> Option<i64> {
    Some(match name.trim().to_lowercase().as_str() {
        "alt" | "option" | "opt" => ALT,
        "control" | "ctrl" => CONTROL,
        "meta" | "cmd" | "command" | "super" | "win" => META,
        "shift" => SHIFT,
        "controlormeta" | "mod" => [CONTROL, META][usize::from(is_mac)],
        _ => return None,
    })
}

pub fn modifier_mask<'a>(names: impl IntoIterator<Item = &'a str>, is_mac: bool) -> Result<i64> {
    let unknown = |name: &str| {
        Error::invalid(format!("`{name}` is not a modifier"))
            .hint("Use Control, Alt, Shift or Meta (Cmd).")
    };
    names
        .into_iter()
        .try_fold(0, |mask, name| Ok(mask | modifier(name, is_mac).ok_or_else(|| unknown(name))?))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chord {
    modifiers: i64,
    key: String,
    code: &'static str,
    key_code: i64,
    /// The browser that gets it runs on macOS, whatever we run on.
    is_mac: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ClipboardKey {
    Copy,
    Cut,
    Paste,
}

impl Chord {
    /// `Enter`, `Control+a`, `Cmd+Shift+K`, `Control++`.
    pub fn parse(source: &str) -> Result<Self> {
        Self::parse_for(source, platform::IS_MAC)
    }

    fn parse_for(source: &str, is_mac: bool) -> Result<Self> {
        let source = if source == " " { "Space" } else { source.trim() };
        let (held, name) =
            match source.strip_suffix('+').filter(|rest| rest.is_empty() || rest.ends_with('+')) {
                Some(rest) => (rest.strip_suffix('+').unwrap_or(rest), "+"),
                None => {
                    source.rsplit_once('+').map_or(("", source), |(held, name)| (held, name.trim()))
                }
            };
        let modifiers = modifier_mask(held.split('+').filter(|_| !held.is_empty()), is_mac)?;
        let mut chars = name.chars();
        if let (Some(c), None) = (chars.next(), chars.next()) {
            // In `Cmd+K` the capital is only how the key is labelled.
            let c = match modifiers {
                0 => c,
                held if held & SHIFT != 0 => shifted(c),
                _ => c.to_ascii_lowercase(),
            };
            let typed = Self::typing(c);
            return Ok(Self { modifiers: modifiers | typed.modifiers, is_mac, ..typed });
        }
        let lower = name.to_lowercase();
        let name = match (lower.as_str(), modifier(name, is_mac)) {
            (_, Some(bit)) => {
                MODIFIERS.iter().find(|known| known.0 == bit).map_or(name, |known| known.1)
            }
            ("esc", _) => "Escape",
            ("return", _) => "Enter",
            ("del", _) => "Delete",
            ("space" | "spacebar", _) => " ",
            ("up" | "down" | "left" | "right", _) => &format!("Arrow{name}"),
            _ => name,
        };
        let unknown = || {
            Error::invalid(format!("`{name}` is not a key"))
                .hint("Use a name such as Enter, Tab, ArrowDown or a. For text, use type_text.")
        };
        let known = us_layout::find(name).ok_or_else(unknown)?;
        Ok(Self {
            modifiers,
            key: known.key.clone(),
            code: &known.code,
            key_code: known.key_code,
            is_mac,
        })
    }

    /// The key that types this character. One that a US keyboard lacks has no code.
    pub fn typing(c: char) -> Self {
        let key = if c == '\n' { "Enter".into() } else { c.to_string() };
        let unshifted = SHIFTED.find(c).map_or(key.as_str(), |at| &UNSHIFTED[at..=at]);
        let known = us_layout::find(unshifted);
        let needs_shift = c.is_ascii_uppercase() || SHIFTED.contains(c);
        Self {
            modifiers: if needs_shift { SHIFT } else { 0 },
            key,
            code: known.map_or("", |k| &k.code),
            key_code: known.map_or(0, |k| k.key_code),
            is_mac: false,
        }
    }

    /// Selects the whole of an editor's document, or goes to its end.
    pub(super) fn for_editor(select_all: bool, page: &Page) -> Result<Self> {
        page.chord(match (select_all, page.is_on_mac()) {
            (true, _) => "Mod+a",
            (false, true) => "Meta+ArrowDown",
            (false, false) => "Control+End",
        })
    }

    pub(crate) fn clipboard_key(&self) -> Option<ClipboardKey> {
        let is_command = self.modifiers & (CONTROL | META) != 0;
        match (self.key.to_lowercase().as_str(), self.modifiers) {
            ("v", _) if is_command => Some(ClipboardKey::Paste),
            ("insert", SHIFT) | ("paste", _) => Some(ClipboardKey::Paste),
            ("c" | "insert", CONTROL | META) | ("copy", _) => Some(ClipboardKey::Copy),
            ("x", CONTROL | META) | ("delete", SHIFT) | ("cut", _) => Some(ClipboardKey::Cut),
            _ => None,
        }
    }

    pub(super) fn is_control_c(&self) -> bool {
        self.modifiers == CONTROL && self.key == "c"
    }

    /// The page sees the same key, but Chrome knows its editing commands by the key's number.
    pub(super) fn without_command(self) -> Self {
        Self { key_code: 0, ..self }
    }

    fn text(&self) -> &str {
        match self.key.as_str() {
            _ if self.modifiers & !SHIFT != 0 => "",
            "Enter" => "\r",
            key if key.chars().count() == 1 => key,
            _ => "",
        }
    }

    fn command(&self) -> Option<&'static str> {
        editing_commands::of(&self.key, self.modifiers, self.is_mac).filter(|_| self.key_code != 0)
    }

    fn event(&self, down: bool) -> DispatchKeyEvent {
        let text = if down { self.text() } else { "" };
        let kind = if !down {
            "keyUp"
        } else if text.is_empty() {
            "rawKeyDown"
        } else {
            "keyDown"
        };
        DispatchKeyEvent {
            kind,
            modifiers: self.modifiers,
            key: self.key.clone(),
            code: self.code.into(),
            windows_virtual_key_code: self.key_code,
            text: text.into(),
            unmodified_text: text.into(),
            commands: Vec::from_iter(self.command().filter(|_| down)),
        }
    }

    /// One half of a key press on a person's own keyboard, whose layout may be any.
    pub(crate) fn relayed(
        key: String,
        code: String,
        key_code: i64,
        modifiers: i64,
        down: bool,
        is_mac: bool,
    ) -> DispatchKeyEvent {
        let chord = Self { modifiers, key, code: "", key_code, is_mac };
        DispatchKeyEvent { code: code.into(), ..chord.event(down) }
    }

    /// With the modifier keys going down before it and up after it.
    pub(crate) fn key_events(&self) -> Vec<DispatchKeyEvent> {
        let (mut downs, mut ups, mut mask) = (Vec::new(), Vec::new(), 0);
        for (bit, name) in MODIFIERS.into_iter().filter(|(bit, _)| self.modifiers & bit != 0) {
            let Ok(key) = Self::parse(name) else { continue };
            ups.insert(0, Self { modifiers: mask, ..key.clone() }.event(false));
            mask |= bit;
            downs.push(Self { modifiers: mask, ..key }.event(true));
        }
        [downs, vec![self.event(true), self.event(false)], ups].concat()
    }
}

const UNSHIFTED: &str = "`1234567890-=[]\\;',./";
const SHIFTED: &str = "~!@#$%^&*()_+{}|:\"<>?";

fn shifted(c: char) -> char {
    UNSHIFTED.find(c).and_then(|at| SHIFTED.chars().nth(at)).unwrap_or(c.to_ascii_uppercase())
}

impl Page {
    pub(crate) fn is_on_mac(&self) -> bool {
        self.settings.is_on_mac
    }

    /// A chord as this page's browser takes it.
    pub(super) fn chord(&self, source: &str) -> Result<Chord> {
        Chord::parse_for(source, self.is_on_mac())
    }
}

impl Actor<'_> {
    /// Presses a chord, written as for [`Chord::parse`], wherever the focus is.
    pub async fn press_key(self, key: &str) -> Result<Performed, Failure> {
        let chord = self.page.chord(key)?;
        self.press_at(key, &chord, self.in_time(self.page.focus("keydown")).await?).await
    }

    pub(super) async fn press_at(
        self,
        key: &str,
        chord: &Chord,
        focus: Focus,
    ) -> Result<Performed, Failure> {
        self.press(chord).await?;
        let confirmation = self.confirm_input(&focus.frame, "keydown", focus.keys).await?;
        Ok(Deed::PressedKey {
            key: key.into(),
            focused: focus.element.as_ref().map(Element::target),
        }
        .with(confirmation))
    }

    pub async fn press(self, chord: &Chord) -> Result<()> {
        self.report(SystemTime::now(), &Input::Key);
        self.send_keys(chord.key_events()).await.map(drop)
    }

    /// One key down and up, as for a character that is typed. False if that made the page open a dialog or go away.
    pub(super) async fn strike(self, chord: &Chord) -> Result<bool> {
        self.send_keys(vec![chord.event(true), chord.event(false)]).await
    }

    async fn send_keys(self, events: Vec<DispatchKeyEvent>) -> Result<bool> {
        let sent: Vec<_> = events.into_iter().map(|event| self.page.cdp.send(event)).collect();
        Ok(Self::delivered(self.page.guarded(futures::future::try_join_all(sent)).await)?.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_read_as_people_write_them() {
        let read = |source| {
            Chord::parse(source).map(|chord| (chord.modifiers, chord.key, chord.code)).unwrap()
        };
        assert_eq!(read("Cmd+K"), (META, "k".into(), "KeyK"));
        assert_eq!(read("ctrl + shift + 1"), (CONTROL | SHIFT, "!".into(), "Digit1"));
        assert_eq!(read("Control++"), (CONTROL | SHIFT, "+".into(), "Equal"));
        assert_eq!(read("esc"), (0, "Escape".into(), "Escape"));
        assert_eq!(read("Enter"), (0, "Enter".into(), "Enter"));
        assert_eq!(read("down"), (0, "ArrowDown".into(), "ArrowDown"));
        assert!(
            ["", "hello", "Hyper+a", "Control+"].iter().all(|source| Chord::parse(source).is_err())
        );
    }

    #[test]
    fn every_key_that_goes_down_comes_up() {
        let mut rng = fastrand::Rng::with_seed(8);
        let pieces = ["Control", "shift", "Cmd", "+", "+", "a", "é", " ", "Enter", "🚀"];
        for _ in 0..3000 {
            let source: String =
                (0..rng.usize(..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let events = Chord::parse(&source).map(|chord| chord.key_events()).unwrap_or_default();
            assert_eq!(
                events.iter().filter(|event| event.kind == "keyUp").count() * 2,
                events.len(),
                "{source}"
            );
        }
    }
}
