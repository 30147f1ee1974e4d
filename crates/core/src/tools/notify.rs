//! A desktop notification for the person.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::{Code, Error, Result, platform};
use crate::pipeline::{Call, Reply, Tool};

pub(super) fn tool() -> Tool {
    Tool::new("notify", "Show the user a desktop notification.", notify)
        .alias("body", "message")
        .unlisted(&["level", "session_id"])
        .positional(&["title", "message"])
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Deserialize, JsonSchema)]
struct Notify {
    title: String,
    #[serde(default)]
    message: String,
    level: Option<Level>,
    /// Named in the notification.
    session_id: Option<String>,
}

async fn notify(call: Call, args: Notify) -> Result<Reply> {
    let message = args
        .session_id
        .map_or(args.message.clone(), |id| format!("{} (session {id})", args.message));
    let (title, message) = (call.excerpt(&args.title, 200), call.excerpt(&message, 2000));
    let is_urgent = matches!(args.level, Some(Level::Error));
    platform::notify(
        &call.caller().env,
        &title.replace('\0', ""),
        &message.replace('\0', ""),
        is_urgent,
    )
    .await
    .map_err(|cause| {
        Error::new(Code::Unsupported, format!("there is nowhere to show a notification: {cause}"))
            .hint("Tell the user in your reply instead.")
    })?;
    Ok(Reply::data(json!({ "shown": true })))
}
