//! Moving a tab between pages.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::{Error, Result};
use crate::page::{Deed, Destination, Failure, Refusal, SensitiveText, checked_url};
use crate::pipeline::policy::check_address;
use crate::pipeline::{Action, Behavior, Call, NoArgs, Setback, Tool};
use crate::tab::ActionOutcome;

pub(super) fn tools() -> Vec<Tool> {
    let moves = |tool: Tool| tool.action().waits(30).changes().declares(Behavior::Navigates);
    let leaves = |tool: Tool| moves(tool).declares(Behavior::LeavesPage);
    vec![
        leaves(Tool::typed("navigate", "Go to a URL and wait for the page to load.", navigate))
            .declares(Behavior::OpensAddress)
            .core(),
        leaves(Tool::typed("go_back", "Go back in the history.", |call, _: NoArgs| {
            go(call, Destination::History(-1), Deed::WentBack)
        }))
        .core(),
        leaves(Tool::typed("go_forward", "Go forward in the history.", |call, _: NoArgs| {
            go(call, Destination::History(1), Deed::WentForward)
        })),
        moves(Tool::typed("reload", "Reload the page. Also brings a crashed tab back.", reload)),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Navigate {
    url: String,
    /// For an HTTP sign-in, with secret.
    username: Option<String>,
    secret: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Reload {
    /// Send the form again that this page is the answer to.
    #[serde(default)]
    resubmit: bool,
}

async fn reload(call: Call, args: Reload) -> Result<ActionOutcome, Setback> {
    if !args.resubmit && call.page().await?.navigation(|navigation| navigation.was_posted()) {
        return Err(Failure::from(Refusal::WouldResubmit).into());
    }
    go(call, Destination::Reload, Deed::Reloaded).await
}

async fn navigate(call: Call, args: Navigate) -> Result<ActionOutcome, Setback> {
    let url = checked_url(call.config(), &args.url, &call.tab()?.url())?;
    check_address(call.session()?, call.config(), &url)?;
    let (requested, deed) =
        (call.excerpt(url.as_str(), 300), Deed::Navigated { url: url.to_string() });
    let _signing_in = match (args.username, args.secret) {
        (None, None) => None,
        (Some(username), Some(secret)) => {
            let origin = url.origin().ascii_serialization();
            let password = call.secret(&secret, &origin).await?;
            Some(call.tab()?.offer_credentials(origin, call.expand(&username)?, password).await?)
        }
        _ => return Err(Error::invalid("`username` and `secret` go together").into()),
    };
    let outcome = go(call.clone(), Destination::Url(url), deed).await?;
    call.add_meta("_requested_url", requested);
    Ok(outcome)
}

async fn go(call: Call, destination: Destination, deed: Deed) -> Result<ActionOutcome, Setback> {
    call.session()?.free_tab(call.tab()?).await?;
    call.tab()?.allow_invalid_certificates(&call.config().certificates.allow_invalid);
    // Getting past a prompt adds a blank page to the history.
    let destination =
        match (Box::pin(call.page().await?.leave_prompt(call.progress())).await?, destination) {
            (true, Destination::Reload) => Destination::History(-1),
            (true, Destination::History(step @ ..0)) => Destination::History(step - 1),
            (_, destination) => destination,
        };
    let action = Action::on(&call, call.tab()?).await?;
    if !call.tab()?.navigate(call.progress(), &destination).await? {
        return action.finish(Deed::Stayed.confirmed()).await;
    }
    action.page().arrival().map_err(Failure::from)?;
    action.finish(deed.confirmed()).await
}
