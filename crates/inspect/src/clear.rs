//! Emptying a tab's logs.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabwright_core::{Call, Reply, Result, Tool};

pub fn tool() -> Tool {
    Tool::new("clear_log", "Empty the tab's network or console log.", clear)
        .beside_tab()
        .destructive()
        .user_only()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Log {
    Network,
    Console,
}

#[derive(Deserialize, JsonSchema)]
struct Clear {
    log: Log,
}

async fn clear(call: Call, args: Clear) -> Result<Reply> {
    let tab = call.tab()?;
    let cleared = match args.log {
        Log::Network => {
            let mut log = tab.network.lock();
            (log.entries().count(), log.clear()).0
        }
        Log::Console => {
            let mut log = tab.console.lock();
            (log.entries().count(), log.clear()).0
        }
    };
    Ok(Reply::data(json!({ "cleared": cleared })))
}
