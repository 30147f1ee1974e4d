//! Emptying a tab's logs.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabwright_core::{Call, Reply, Result, Tool};

use crate::watch::Watches;

pub fn tool(watches: &Arc<Watches>) -> Tool {
    Tool::of(watches, "clear_log", "Empty the tab's network or console log.", clear)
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

async fn clear(watches: Arc<Watches>, call: Call, args: Clear) -> Result<Reply> {
    let tab = call.tab()?;
    let cleared = match args.log {
        Log::Network => {
            let mut log = tab.network.lock();
            (log.entries().count(), log.clear()).0
        }
        Log::Console => {
            // Those that Chrome still holds would come at the next read.
            if let Some(page) = tab.attached() {
                crate::issues::gather(&watches.of(tab), &page).await;
            }
            watches.of(tab).issues.lock().kept.clear();
            let mut log = tab.console.lock();
            (log.entries().count(), log.clear()).0
        }
    };
    Ok(Reply::data(json!({ "cleared": cleared })))
}
