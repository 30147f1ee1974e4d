//! Input that a person gives to a picture of the page, passed on as it comes. Nothing aims or confirms it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::base::Result;
use crate::cdp::input::{DispatchMouseEvent, InsertText, MouseEventKind, SetComposition};
use crate::cdp::page::HandleJavaScriptDialog;
use crate::page::frames::gone;
use crate::page::{Button, Chord, Page};

/// Positions are in CSS pixels of the viewport. `buttons` is as in the DOM, and `modifiers` has the bits 1 for Alt,
/// 2 for Control, 4 for Meta and 8 for Shift.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum RelayedInput {
    Move {
        x: f64,
        y: f64,
        buttons: u8,
        modifiers: i64,
    },
    Button {
        x: f64,
        y: f64,
        buttons: u8,
        modifiers: i64,
        button: Button,
        count: u8,
        is_down: bool,
    },
    Wheel {
        x: f64,
        y: f64,
        dx: f64,
        dy: f64,
        modifiers: i64,
    },
    Key {
        key: String,
        code: String,
        key_code: i64,
        modifiers: i64,
        is_down: bool,
    },
    /// Also ends a composition.
    Text {
        text: String,
    },
    Composition {
        text: String,
    },
    Paste {
        text: String,
    },
    /// An option of the list that the frame has reported as open.
    Choice {
        frame: String,
        index: usize,
    },
    Answer {
        accept: bool,
        text: Option<String>,
    },
}

impl Page {
    /// Only a paste and a choice wait for the page, so that a slow one does not hold the next input up.
    pub(crate) async fn relay(&self, input: RelayedInput) -> Result<()> {
        let mouse = |kind, x, y, modifiers| DispatchMouseEvent {
            kind,
            x,
            y,
            modifiers,
            ..Default::default()
        };
        match input {
            RelayedInput::Move { x, y, buttons, modifiers } => self.cdp.post(DispatchMouseEvent {
                buttons: Some(buttons),
                button: (buttons & 1 == 1).then_some("left"),
                ..mouse(MouseEventKind::MouseMoved, x, y, modifiers)
            }),
            RelayedInput::Button { x, y, buttons, modifiers, button, count, is_down } => {
                let kind = if is_down {
                    MouseEventKind::MousePressed
                } else {
                    MouseEventKind::MouseReleased
                };
                self.cdp.post(DispatchMouseEvent {
                    buttons: Some(buttons),
                    button: Some(["left", "right", "middle"][button as usize]),
                    click_count: Some(count),
                    ..mouse(kind, x, y, modifiers)
                });
            }
            RelayedInput::Wheel { x, y, dx, dy, modifiers } => self.cdp.post(DispatchMouseEvent {
                delta_x: Some(dx),
                delta_y: Some(dy),
                ..mouse(MouseEventKind::MouseWheel, x, y, modifiers)
            }),
            RelayedInput::Key { key, code, key_code, modifiers, is_down } => self
                .cdp
                .post(Chord::relayed(key, code, key_code, modifiers, is_down, self.is_on_mac())),
            RelayedInput::Text { text } => self.cdp.post(InsertText { text }),
            RelayedInput::Composition { text } => {
                let end = text.encode_utf16().count();
                self.cdp.post(SetComposition { text, selection_start: end, selection_end: end });
            }
            RelayedInput::Paste { text } => {
                let frame = self.focus("keydown").await?.frame;
                let left: String =
                    frame.ask("pasteAtCaret", json!([{ "text/plain": text }])).await?;
                if !left.is_empty() {
                    self.cdp.post(InsertText { text: left });
                }
            }
            RelayedInput::Choice { frame, index } => {
                let frame = self.frame(&frame).ok_or_else(gone)?;
                frame.ask::<IgnoredAny>("chooseInOpenList", json!([index])).await?;
            }
            RelayedInput::Answer { accept, text } => {
                self.cdp.post(HandleJavaScriptDialog { accept, prompt_text: text })
            }
        }
        Ok(())
    }
}
