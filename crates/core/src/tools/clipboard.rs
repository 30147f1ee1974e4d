//! The clipboard. A browser with a window shares the person's, so its sessions get one of their own.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::Result;
use crate::page::{Actor, Chord, Copied, Failure, Performed};
use crate::pipeline::{Behavior, Call, Reply, Tool};

const PLAIN_TEXT: &str = "text/plain";

pub(super) fn tool() -> Tool {
    Tool::new(
        "clipboard",
        "Read the clipboard, or write text to it. press_key copies and pastes.",
        clipboard,
    )
    .on_tab()
    .changes()
    .paged()
    .positional(&["text"])
    .declares(Behavior::NeedsResponsivePage)
}

/// A headless Chrome keeps its clipboard to itself.
pub(super) fn may_use_chromes(call: &Call) -> Result<bool> {
    Ok(call.config().clipboard.use_system || call.session()?.browser()?.is_headless())
}

pub(super) async fn press_key(
    call: &Call,
    actor: Actor<'_>,
    key: &str,
) -> Result<Performed, Failure> {
    match Chord::parse(key)?.clipboard_key() {
        Some(command) if !may_use_chromes(call)? => {
            let stand_in = &call.session()?.clipboard;
            let mut copied = stand_in.lock().clone();
            let performed = actor.act_out_clipboard_key(key, command, &mut copied).await?;
            *stand_in.lock() = copied;
            Ok(performed)
        }
        _ => actor.press_key(key).await,
    }
}

#[derive(Deserialize, JsonSchema)]
struct Clipboard {
    text: Option<String>,
}

async fn clipboard(call: Call, args: Clipboard) -> Result<Reply> {
    let to_write = args.text.map(|text| call.expand(&text)).transpose()?;
    let is_own = !may_use_chromes(&call)?;
    let text = if is_own {
        let mut copied = call.session()?.clipboard.lock();
        if let Some(text) = &to_write {
            *copied = Copied::from([(PLAIN_TEXT.into(), text.clone())]);
        }
        copied.get(PLAIN_TEXT).cloned().unwrap_or_default()
    } else {
        call.actor(&call.page().await?).exchange_with_clipboard(to_write.as_deref()).await?
    };
    if to_write.is_some() {
        return Ok(Reply::text("The text is on the clipboard."));
    } else if is_own {
        call.warn("This is the session's own clipboard. A page's Copy button writes to the user's, which needs [clipboard] use_system in config.toml.");
    }
    Ok(Reply::page_data(json!({ "text": text })))
}
