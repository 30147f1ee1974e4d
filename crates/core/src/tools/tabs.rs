//! Listing, opening, choosing and closing tabs.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Code, Error, LogFailure, Result};
use crate::page::{Destination, checked_url};
use crate::pipeline::policy::check_address;
use crate::pipeline::{Action, Behavior, Call, NoArgs, Reply, Setback, Tool};
use crate::session::Session;
use crate::tab::Tab;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new("list_tabs", "List the session's tabs.", list)
            .in_session()
            .read_only()
            .paged()
            .unlisted(&["windows"])
            .core(),
        Tool::typed("new_tab", "Open a background tab and make it the current one.", new)
            .declares_when(Behavior::Navigates, |args| args.contains_key("url"))
            .in_session()
            .waits(30)
            .settles()
            .positional(&["url"])
            .unlisted(&["active"])
            .core(),
        Tool::new("switch_tab", "Make a tab the current one.", switch)
            .beside_tab()
            .unlisted(&["active"])
            .core(),
        Tool::new("close_tab", "Close a tab, unless it is the last.", close)
            .declares(Behavior::LeavesPage)
            .declares(Behavior::ClosesTab)
            .beside_tab()
            .destructive()
            .positional(&["target_id"]),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// Say which window each is in.
    #[serde(default)]
    windows: bool,
}

#[derive(Deserialize, JsonSchema)]
struct New {
    url: Option<String>,
    workspace: Option<String>,
    group: Option<String>,
    /// Bring it to the front.
    #[serde(default)]
    active: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Switch {
    /// From list_tabs.
    #[expect(dead_code, reason = "the pipeline resolves it; naming it here makes it required")]
    target_id: String,
    /// Bring it to the front.
    #[serde(default)]
    active: bool,
}

fn describe(call: &Call, id: &str, url: &str, title: &str) -> Value {
    json!({ "target_id": id, "url": call.excerpt(url, 2000), "title": call.excerpt(title, 200) })
}

async fn list(call: Call, args: List) -> Result<Reply> {
    let session = call.session()?;
    let current = call.service().sessions.tab_id_of(&call.caller().client, session);
    let targets = session.browser()?.targets().await?;
    let (mut listed, arrangement) = (Vec::new(), session.arrangement());
    for tab in session.tabs() {
        let info = targets.iter().find(|info| info.target_id == tab.target_id());
        // A popup has its address before it has a document.
        let url = info
            .filter(|info| tab.has_no_document() && !info.url.is_empty())
            .map_or_else(|| tab.url(), |info| info.url.clone());
        let mut entry = describe(&call, &tab.id, &url, info.map_or("", |info| &info.title));
        let page = tab.attached();
        let flags = [
            ("current", current.as_ref() == Some(&tab.id)),
            ("users_own", tab.is_borrowed),
            ("crashed", page.as_ref().is_some_and(|page| page.is_crashed())),
            ("dialog_open", page.is_some_and(|page| page.dialog().is_some())),
        ];
        flags.into_iter().filter(|flag| flag.1).for_each(|(name, _)| entry[name] = true.into());
        if let Some(home) = arrangement.workspaces.iter().find(|each| each.tabs.contains(&tab.id)) {
            entry["workspace"] = home.name.as_str().into();
        }
        listed.push((tab.target_id(), entry));
    }
    for (id, info) in session.peoples_tabs().await? {
        let mut entry = describe(&call, &id, &info.url, &info.title);
        entry["users_own"] = true.into();
        listed.push((info.target_id, entry));
    }
    if args.windows {
        add_windows(session, &mut listed).await?;
    }
    let listed: Vec<Value> = listed.into_iter().map(|(_, entry)| entry).collect();
    Ok(Reply::page_data(&listed).meta("_total", listed.len()))
}

/// Only an extension can tell which tab of a window is in front.
async fn add_windows(session: &Session, listed: &mut [(String, Value)]) -> Result<()> {
    let browser = session.browser()?;
    let positions = if session.has_strips() { session.tab_positions().await? } else { Vec::new() };
    for (target, entry) in listed {
        if let Some(position) = positions.iter().find(|position| position.target_id == *target) {
            (entry["window_id"], entry["in_front"]) =
                (position.window_id.into(), position.active.into());
            continue;
        }
        if let Some(window) = browser.window_of(target.clone()).await.or_log("find a tab's window")
        {
            entry["window_id"] = window.into();
        }
    }
    Ok(())
}

/// A call that runs out of time or is cancelled leaves no tab behind.
struct CloseUnlessKept(Option<Arc<Tab>>);

impl Drop for CloseUnlessKept {
    fn drop(&mut self) {
        if let Some(tab) = self.0.take().filter(|tab| !tab.is_closed()) {
            tokio::spawn(async move { tab.close().await.or_log("close a tab") });
        }
    }
}

async fn new(call: Call, args: New) -> Result<Reply, Setback> {
    let session = call.session()?;
    let base = session.current_tab().map(|tab| tab.url()).unwrap_or_default();
    let url = args.url.map(|url| checked_url(call.config(), &url, &base)).transpose()?;
    url.iter().try_for_each(|url| check_address(session, call.config(), url))?;
    let tab = match (&args.workspace, &args.group) {
        (None, None) => session.new_tab().await?,
        (Some(name), None) => session.new_tab_in_workspace(name).await?,
        (None, Some(name)) => session.new_tab_in_group(name).await?,
        (Some(_), Some(_)) => {
            return Err(Error::new(Code::TargetConflict, "a workspace and a group are both named")
                .hint("Give only one.")
                .into());
        }
    };
    let mut unfinished = CloseUnlessKept(Some(tab.clone()));
    let load = async {
        let Some(url) = url else { return Ok(String::new()) };
        Action::on(&call, &tab).await?.navigate_quietly(&Destination::Url(url)).await
    };
    let title = match load.await {
        Ok(title) => title,
        Err(setback) => {
            tab.close().await?;
            return Err(setback);
        }
    };
    make_current(&call, &tab, args.active).await?;
    unfinished.0 = None;
    Ok(Reply::page_data(describe(&call, &tab.id, &tab.url(), &title)))
}

async fn switch(call: Call, args: Switch) -> Result<Reply> {
    let tab = call.tab()?;
    make_current(&call, tab, args.active).await?;
    Ok(Reply::page_data(describe(&call, &tab.id, &tab.url(), &tab.title())))
}

async fn make_current(call: &Call, tab: &Arc<Tab>, active: bool) -> Result<()> {
    if active {
        Session::of(tab)?.browser()?.bring_to_front(tab.target_id()).await?;
    }
    call.service().sessions.switch(&call.caller().client, tab)
}

async fn close(call: Call, _: NoArgs) -> Result<Reply> {
    let (session, tab) = (call.session()?, call.tab()?);
    if tab.is_borrowed && !call.caller().is_user {
        return Err(Error::new(
            Code::PermissionDenied,
            format!("tab {} is the user's own", tab.id),
        )
        .hint("Leave it open."));
    }
    if session.tabs().len() == 1 {
        if !tab.page().await?.is_stuck().await {
            return Err(Error::invalid(format!("{} is the session's last tab", tab.id))
                .hint("Use close_session."));
        }
        session.new_tab().await?;
    }
    tab.close().await?;
    let mut reply = json!({ "target_id": tab.id, "closed": true });
    if let Some(next) =
        call.service().sessions.leave_closed_tab(&call.caller().client, session, tab)
    {
        reply["current"] = next.id.as_str().into();
    }
    Ok(Reply::data(reply))
}
