//! Saving and restoring a session's tabs, without their logins or with them.

use std::sync::Arc;

use futures::future::{join_all, try_join_all};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_store::Table;

use super::logins::{warn_of_cookies, warn_of_skipped};
use crate::base::{Code, Error, Result};
use crate::page::checked_url;
use crate::pipeline::policy::check_restore;
use crate::pipeline::{Call, NoArgs, Reply, Setback, Tool};
use crate::session::state::Logins;
use crate::session::state::checkpoint::{Checkpoints, Contents};
use crate::session::state::storage::origin_of;
use crate::session::state::tabs::{self, NotLoaded, SavedTab};
use crate::tab::Tab;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new("save_tab_state", "Save the tabs' addresses and scroll positions.", save_tabs)
            .in_session(),
        Tool::new(
            "restore_tab_state",
            "Reopen the tabs last saved for this profile.",
            restore_tabs,
        )
        .in_session()
        .keeps_own_time(),
        Tool::new("save_session_checkpoint", "Save the tabs together with their logins.", save)
            .in_session()
            .positional(&["name"]),
        Tool::typed(
            "restore_session_checkpoint",
            "Restore a checkpoint's logins and tabs, replacing tabs on the same sites.",
            restore,
        )
        .in_session()
        .keeps_own_time()
        .destructive(),
        Tool::new("list_session_checkpoints", "List checkpoints, newest first.", list)
            .read_only()
            .paged(),
        Tool::new("delete_session_checkpoint", "Delete a checkpoint.", delete)
            .destructive()
            .unlisted(&["profile"]),
    ]
}

async fn open_tabs(call: &Call) -> Result<Vec<SavedTab>> {
    let session = call.session()?;
    Ok(tabs::read(session, call.service().sessions.tab_id_of(&call.caller().client, session)).await)
}

/// By profile.
async fn tab_states(call: &Call) -> Result<Table<Vec<SavedTab>>> {
    Ok(call.service().store().await?.table("tab-states"))
}

async fn save_tabs(call: Call, _: NoArgs) -> Result<Reply> {
    let (mut saved, profile) = (open_tabs(&call).await?, &call.session()?.profile);
    saved.iter_mut().for_each(|tab| tab.own.session.clear());
    tab_states(&call).await?.put("", profile, &saved)?;
    Ok(Reply::data(json!({ "state_id": format!("tabs_{profile}"), "tabs_saved": saved.len() })))
}

async fn restore_tabs(call: Call, _: NoArgs) -> Result<Reply> {
    let profile = &call.session()?.profile;
    let missing = || {
        Error::new(Code::NotFound, format!("profile {profile} has no saved tabs"))
            .hint("Call save_tab_state first.")
    };
    let saved = tab_states(&call).await?.get("", profile)?.ok_or_else(missing)?;
    let blank = make_room(&call, &saved, |_| false).await?;
    Ok(Reply::page_data(
        json!({ "tabs_restored": saved.len(), "tabs": load_all(&call, &blank, &saved).await }),
    ))
}

async fn checkpoints(call: &Call) -> Result<Checkpoints> {
    Ok(Checkpoints::of(call.service().store().await?))
}

#[derive(Deserialize, JsonSchema)]
struct Save {
    name: Option<String>,
}

async fn save(call: Call, args: Save) -> Result<Reply> {
    let (session, tabs) = (call.session()?, open_tabs(&call).await?);
    let logins = Logins::read(session, &tabs::origins(&tabs)).await?;
    warn_of_skipped(&call, &logins.skipped());
    let name = args.name.unwrap_or_else(|| "Checkpoint".into());
    let summary =
        checkpoints(&call).await?.save(session, name, false, &Contents { tabs, logins })?;
    Ok(Reply::data(
        json!({ "checkpoint_id": summary.checkpoint_id, "name": summary.name, "tab_count": summary.tab_count }),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Restore {
    checkpoint_id: String,
}

async fn restore(call: Call, args: Restore) -> Result<Reply, Setback> {
    let (session, checkpoints) = (call.session()?, checkpoints(&call).await?);
    let summary = checkpoints.summary(&args.checkpoint_id)?;
    check_restore(&call, &summary.profile)?;
    let Contents { tabs: saved, logins } = checkpoints.contents(&args.checkpoint_id)?;
    // A tab that stayed on such a site would go on writing the old user's state.
    let blank = make_room(&call, &saved, |tab| {
        origin_of(&tab.url()).is_some_and(|origin| summary.origins.contains(&origin))
    })
    .await?;
    warn_of_cookies(&call, &logins.write(session).await?);
    Ok(Reply::page_data(
        json!({ "tabs_restored": saved.len(), "tabs": load_all(&call, &blank, &saved).await }),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct List {
    profile: Option<String>,
}

async fn list(call: Call, args: List) -> Result<Reply> {
    let listed = checkpoints(&call).await?.list(args.profile.as_deref())?;
    Ok(Reply::data(&listed).meta("_total", listed.len()))
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    checkpoint_id: String,
    /// Delete it only if it is this profile's.
    profile: Option<String>,
}

async fn delete(call: Call, args: Delete) -> Result<Reply> {
    let checkpoints = checkpoints(&call).await?;
    let summary = checkpoints.summary(&args.checkpoint_id)?;
    if args.profile.is_some_and(|profile| !profile.eq_ignore_ascii_case(&summary.profile)) {
        return Err(Error::invalid(format!(
            "that checkpoint belongs to profile {}",
            summary.profile
        )));
    }
    checkpoints.delete(&args.checkpoint_id)?;
    Ok(Reply::data(json!({ "checkpoint_id": args.checkpoint_id, "deleted": true })))
}

/// Blank tabs for the saved ones, which take the place of the session's blank tabs and of those that `is_replaced` picks.
async fn make_room(
    call: &Call,
    saved: &[SavedTab],
    is_replaced: impl Fn(&Tab) -> bool,
) -> Result<Vec<Arc<Tab>>> {
    let session = call.session()?;
    saved.iter().try_for_each(|tab| checked_url(call.config(), &tab.url, "").map(drop))?;
    let old: Vec<_> = session
        .tabs()
        .into_iter()
        .filter(|tab| !tab.is_borrowed && (tab.url() == "about:blank" || is_replaced(tab)))
        .collect();
    let mut new = Vec::new();
    for _ in saved {
        new.push(session.new_tab().await?);
    }
    if let Some(current) = new.get(saved.iter().position(|tab| tab.is_current).unwrap_or(0)) {
        call.service().sessions.switch(&call.caller().client, current)?;
        try_join_all(old.iter().map(Tab::close).collect::<Vec<_>>()).await?;
    }
    Ok(new)
}

/// Loads them side by side, and describes each for a reply.
async fn load_all(call: &Call, tabs: &[Arc<Tab>], saved: &[SavedTab]) -> Vec<Value> {
    let outcomes = join_all(
        tabs.iter().zip(saved).map(|(tab, saved)| tabs::load(tab, saved)).collect::<Vec<_>>(),
    )
    .await;
    let describe = |((tab, saved), outcome): ((&Arc<Tab>, &SavedTab), Result<(), NotLoaded>)| {
        match outcome {
            Ok(()) => json!({ "target_id": tab.id, "url": call.excerpt(&tab.url(), 300) }),
            Err(NotLoaded { error, .. }) => {
                call.warn("Some tabs did not load.");
                json!({ "target_id": tab.id, "url": call.excerpt(&saved.url, 300), "error": error.message })
            }
        }
    };
    tabs.iter().zip(saved).zip(outcomes).map(describe).collect()
}
