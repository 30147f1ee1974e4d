//! Copying and pasting, with Chrome's clipboard or with one that stands in for it.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::json;

use super::ClipboardKey;
use crate::base::{Code, Error, Result};
use crate::cdp;
use crate::page::{Actor, Failure, Performed};

/// What is on a clipboard, by media type.
pub(crate) type Copied = BTreeMap<String, String>;

impl Actor<'_> {
    /// Puts text on Chrome's clipboard or, with none, reads it. The page sees nothing of either.
    pub async fn exchange_with_clipboard(self, to_write: Option<&str>) -> Result<String> {
        let frame = self.in_time(self.page.focus("keydown")).await?.frame;
        frame.ask::<IgnoredAny>("awaitClipboardEvent", json!([to_write])).await?;
        let commands = vec![if to_write.is_some() { "copy" } else { "paste" }];
        let key =
            cdp::input::DispatchKeyEvent { kind: "rawKeyDown", commands, ..Default::default() };
        self.page.guarded(self.page.cdp.send(key)).await?;
        frame.ask::<Option<String>>("takeClipboardText", json!([])).await?.ok_or_else(|| {
            Error::new(Code::NoEffect, "this page gives no access to the clipboard now")
                .hint("Click outside any password field or list, or use another tab.")
        })
    }

    /// Presses a clipboard's key so that Chrome takes it for no command, and acts that command out on `clipboard`.
    pub async fn act_out_clipboard_key(
        self,
        key: &str,
        command: ClipboardKey,
        clipboard: &mut Copied,
    ) -> Result<Performed, Failure> {
        let (chord, focus) =
            (self.page.chord(key)?, self.in_time(self.page.focus("keydown")).await?);
        // A terminal knows its interrupt by the key's code.
        let is_interrupt = focus.is_terminal && chord.is_control_c();
        let chord = if is_interrupt { chord } else { chord.without_command() };
        let (frame, performed) = (focus.frame.clone(), self.press_at(key, &chord, focus).await?);
        if command == ClipboardKey::Paste {
            let left =
                Self::delivered(frame.ask::<String>("pasteAtCaret", json!([clipboard])).await)?;
            if let Some(text) = left.filter(|text| !text.is_empty()) {
                self.insert_text(&text).await?;
            }
        } else if !is_interrupt {
            let copy =
                frame.ask::<Option<Copied>>("copySelection", json!([command == ClipboardKey::Cut]));
            if let Some(copied) = Self::delivered(copy.await)?.flatten() {
                *clipboard = copied;
            }
        }
        Ok(performed)
    }
}
