//! Workspaces, which are named windows, and named tab groups.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Code, Error, Result};
use crate::browser::{Capability, GroupLook, TabPosition};
use crate::pipeline::{Call, Reply, Service, Tool, drop_nulls};
use crate::session::Session;
use crate::session::workspaces::{Group, Workspace, vanished};

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new("workspace", "Named windows that keep agents' tabs apart. Act on one by the target_id in its reply. close closes its tabs.", workspace)
            .in_session()
            .keeps_own_time()
            .destructive()
            .positional(&["action", "name"]),
        Tool::new("group", "Named Chrome tab groups, in the profile chrome only. close leaves the tabs open.", group)
            .in_session()
            .positional(&["action", "name"]),
    ]
}

fn checked_name(name: Option<&str>) -> Result<&str> {
    let name = name.ok_or_else(|| Error::invalid("`name` is missing"))?;
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    if name.len() <= 64 && starts_well && name.chars().all(plain) {
        return Ok(name);
    }
    Err(Error::invalid("that is not a name for a workspace or a group")
        .hint("Use up to 64 letters, digits, dots, dashes and underscores."))
}

fn taken(kind: &str, name: &str) -> Error {
    Error::invalid(format!("there is a {kind} `{name}` already"))
        .hint("Use it, close it, or choose another name.")
}

/// Refuses an argument that means nothing to the action.
fn takes_only(call: &Call, names: &[&str]) -> Result<()> {
    let is_known = |name: &str| matches!(name, "action" | "session_id") || names.contains(&name);
    match call.args().keys().find(|name| !is_known(name)) {
        Some(name) => {
            Err(Error::invalid(format!("action {} takes no `{name}`", call.args()["action"])))
        }
        None => Ok(()),
    }
}

fn describe(session: &Session, name: &str, tabs: &[String]) -> Value {
    let leading = session.arrangement().leading(tabs);
    json!({ "name": name, "target_id": leading, "tabs": tabs, "alive": !tabs.is_empty() })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum WorkspaceAction {
    Create,
    List,
    Close,
}

#[derive(Deserialize, JsonSchema)]
struct WorkspaceArgs {
    action: WorkspaceAction,
    name: Option<String>,
    url: Option<String>,
    /// A note to show in the list.
    label: Option<String>,
}

async fn workspace(call: Call, args: WorkspaceArgs) -> Result<Reply> {
    let session = call.session()?;
    let entry = |workspace: &Workspace| {
        let mut entry = describe(session, &workspace.name, &workspace.tabs);
        entry["label"] = json!(workspace.label);
        drop_nulls(&mut entry);
        entry
    };
    Ok(Reply::data(match args.action {
        WorkspaceAction::List => {
            takes_only(&call, &[])?;
            session.arrangement().workspaces.iter().map(entry).collect()
        }
        WorkspaceAction::Create => entry(&create_workspace(&call, args).await?),
        WorkspaceAction::Close => {
            takes_only(&call, &["name"])?;
            let Workspace { name, tabs, .. } =
                session.arrangement().workspace(checked_name(args.name.as_deref())?)?;
            if !tabs.is_empty() && session.tabs().len() == tabs.len() {
                // A browser with no window left would exit.
                session.new_tab_in(None).await?;
            }
            for tab in tabs.iter().filter_map(|id| session.tab(id)) {
                tab.close().await?;
                call.service().sessions.leave_closed_tab(&call.caller().client, session, &tab);
            }
            session
                .rearrange(|arrangement| arrangement.workspaces.retain(|each| each.name != name));
            json!({ "name": name, "closed": true, "tabs": tabs })
        }
    }))
}

async fn create_workspace(call: &Call, args: WorkspaceArgs) -> Result<Workspace> {
    let (session, name) = (call.session()?, checked_name(args.name.as_deref())?);
    let is_same = |other: &Workspace| other.name.eq_ignore_ascii_case(name);
    let is_taken = |all: &[Workspace]| all.iter().any(|one| is_same(one) && !one.tabs.is_empty());
    if is_taken(&session.arrangement().workspaces) {
        return Err(taken("workspace", name));
    }
    let tab = session.new_tab_in(None).await?;
    let workspace = Workspace { name: name.into(), label: args.label, tabs: vec![tab.id.clone()] };
    // Another call may have taken the name meanwhile.
    let mut failure = session.rearrange(|arrangement| {
        if is_taken(&arrangement.workspaces) {
            return Some(taken("workspace", name));
        }
        arrangement.workspaces.retain(|other| !is_same(other));
        arrangement.workspaces.push(workspace.clone());
        None
    });
    if let Some(url) = args.url.filter(|_| failure.is_none()) {
        failure = call.nested("navigate", json!({ "url": url, "target_id": tab.id })).await.error;
    }
    let Some(error) = failure else { return Ok(workspace) };
    session
        .rearrange(|arrangement| arrangement.workspaces.retain(|each| each.tabs != workspace.tabs));
    tab.close().await.and(Err(error))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum GroupAction {
    Create,
    List,
    Add,
    Remove,
    Close,
}

const COLORS: [&str; 9] =
    ["grey", "blue", "red", "yellow", "green", "pink", "purple", "cyan", "orange"];

#[derive(Deserialize, JsonSchema)]
struct GroupArgs {
    action: GroupAction,
    name: Option<String>,
    /// Tab ids, for create, add and remove.
    #[serde(default)]
    tabs: Vec<String>,
    color: Option<String>,
    collapsed: Option<bool>,
}

async fn group(call: Call, args: GroupArgs) -> Result<Reply> {
    let session = call.session()?;
    session.require(Capability::TabGroups)?;
    let (browser, positions) = (session.browser()?, session.tab_positions().await?);
    let name = || checked_name(args.name.as_deref());
    let members = |group: &Group| -> Vec<String> {
        let within = positions.iter().filter(|position| position.group_id == group.id);
        within.map(|position| position.target_id.clone()).collect()
    };

    let changed = match args.action {
        GroupAction::List => {
            takes_only(&call, &[])?;
            return Ok(Reply::data(describe_groups(session, &session.arrangement().groups).await?));
        }
        GroupAction::Create => {
            let name = name()?;
            if session.arrangement().group(name).is_ok_and(|old| !members(&old).is_empty()) {
                return Err(taken("group", name));
            }
            let color = args.color.as_ref().map(|color| color.to_lowercase().replace("ay", "ey"));
            if color.as_deref().is_some_and(|color| !COLORS.contains(&color)) {
                return Err(Error::invalid(format!(
                    "`color` must be one of {}",
                    COLORS.join(", ")
                )));
            }
            let look = GroupLook { title: name.into(), color, collapsed: args.collapsed };
            let id = browser.create_group(targets(session, &args.tabs).await?, look).await?;
            let group = Group { name: name.into(), id };
            session.rearrange(|arrangement| {
                arrangement.groups.retain(|other| !other.name.eq_ignore_ascii_case(name));
                arrangement.groups.push(group.clone());
            });
            group
        }
        GroupAction::Add => {
            takes_only(&call, &["name", "tabs"])?;
            let group = session.arrangement().group(name()?)?;
            if members(&group).is_empty() {
                return Err(vanished("group", &group.name));
            }
            let added = targets(session, &args.tabs).await?;
            browser.add_to_group(added, group.id).await?;
            group
        }
        GroupAction::Remove => {
            takes_only(&call, &["tabs"])?;
            let removed = targets(session, &args.tabs).await?;
            browser.ungroup(removed.clone()).await?;
            return Ok(Reply::data(json!({ "removed": removed.len() })));
        }
        GroupAction::Close => {
            takes_only(&call, &["name"])?;
            let group = session.arrangement().group(name()?)?;
            let freed = members(&group);
            if !freed.is_empty() {
                browser.ungroup(freed.clone()).await?;
            }
            session.rearrange(|arrangement| {
                arrangement.groups.retain(|other| other.name != group.name)
            });
            let closed = json!({ "name": group.name, "closed": true, "ungrouped": freed.len() });
            return Ok(Reply::data(closed));
        }
    };
    Ok(Reply::data(describe_groups(session, &[changed]).await?.pop()))
}

/// Chrome's ids for the tabs named. An item may be a list with commas, as it is on a command line.
async fn targets(session: &Arc<Session>, tabs: &[String]) -> Result<Vec<String>> {
    let mut targets = Vec::new();
    for id in tabs.iter().flat_map(|list| list.split(',')).map(str::trim) {
        let tab = Service::of(session).sessions.find_tab(id, Some(session.clone())).await?;
        if !Arc::ptr_eq(&Session::of(&tab)?, session) {
            return Err(Error::new(Code::TargetConflict, format!("tab {id} is another session's"))
                .hint("Group only this session's tabs."));
        }
        targets.push(tab.target_id());
    }
    if targets.is_empty() { Err(Error::invalid("`tabs` is missing")) } else { Ok(targets) }
}

/// A tab that a person has dragged in is left out, as it must not be acted on until it is named.
async fn describe_groups(session: &Session, groups: &[Group]) -> Result<Vec<Value>> {
    let (positions, tabs) = (session.tab_positions().await?, session.tabs());
    let id_of = |position: &TabPosition| {
        tabs.iter().find(|tab| tab.target_id() == position.target_id).map(|tab| tab.id.clone())
    };
    let entry = |group: &Group| {
        let within = positions.iter().filter(|position| position.group_id == group.id);
        let mut entry =
            describe(session, &group.name, &within.filter_map(id_of).collect::<Vec<_>>());
        drop_nulls(&mut entry);
        entry
    };
    Ok(groups.iter().map(entry).collect())
}
