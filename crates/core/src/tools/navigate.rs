//! Moving a tab between pages.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::page::{Destination, Observation, checked_url};
use crate::tool::NoArgs;
use crate::{Call, Reply, Result, Tool};

pub const NOT_MOVED: &str = "The tab has not moved.";

pub(super) fn tools() -> Vec<Tool> {
    let moves = |tool: Tool| tool.action().waits(30).changes();
    vec![
        moves(Tool::new("navigate", "Go to a URL and wait for the page to load.", navigate)).core(),
        moves(Tool::new("go_back", "Go back in the history.", |call, _: NoArgs| {
            go(call, Destination::History(-1), "Went back.")
        }))
        .core(),
        moves(Tool::new("go_forward", "Go forward in the history.", |call, _: NoArgs| {
            go(call, Destination::History(1), "Went forward.")
        })),
        moves(Tool::new(
            "reload",
            "Reload the page. Also brings a crashed tab back.",
            |call, _: NoArgs| go(call, Destination::Reload, "Reloaded."),
        )),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Navigate {
    url: String,
}

async fn navigate(call: Call, args: Navigate) -> Result<Reply> {
    let url = checked_url(call.config(), &args.url, &call.tab()?.url())?;
    crate::security::check_url(call.session()?, call.config(), &url)?;
    let requested = call.excerpt(url.as_str(), 300);
    Ok(go(call, Destination::Url(url), "Navigated.").await?.meta("_requested_url", requested))
}

async fn go(call: Call, destination: Destination, done: &'static str) -> Result<Reply> {
    let observation = Observation::before_change(&call, call.tab()?).await?;
    let moved = observation.page().go(&call, &destination).await?;
    if moved {
        observation.page().arrival()?;
    }
    observation.finish(if moved { done } else { NOT_MOVED }.into()).await
}
