//! Named places for a session's tabs, so that agents which share a browser keep out of each other's way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Session;
use crate::browser::{Capability, TargetEvent};
use crate::{Code, Error, Result, Tab};

/// It is saved with its session.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Places {
    pub workspaces: Vec<Workspace>,
    pub groups: Vec<Group>,
    /// The tabs that have been made current, the latest last.
    recent: Vec<String>,
}

/// A window. It holds the tabs opened in it or by them, and never one that a person drags there.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Workspace {
    pub name: String,
    pub label: Option<String>,
    pub tabs: Vec<String>,
}

/// One of Chrome's tab groups. Chrome knows which tabs are in it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Group {
    pub name: String,
    pub id: i64,
}

/// Where a tab is in the browser's windows.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Slot {
    pub target_id: String,
    pub window_id: i64,
    pub active: bool,
    pub group_id: i64,
}

impl Places {
    pub fn switched(&mut self, tab: &str) {
        self.recent.retain(|id| id != tab);
        self.recent.push(tab.into());
    }

    pub fn opened(&mut self, tab: &str, opener: &str) {
        let home = self.workspaces.iter_mut().find(|each| each.tabs.iter().any(|id| id == opener));
        home.into_iter().for_each(|workspace| workspace.tabs.push(tab.into()));
    }

    pub fn closed(&mut self, tab: &str) {
        let lists = self.workspaces.iter_mut().map(|workspace| &mut workspace.tabs);
        lists.chain([&mut self.recent]).for_each(|list| list.retain(|id| id != tab));
    }

    /// The tab that a place's name stands for: the last of them to be current, or else the first.
    pub fn leading(&self, tabs: &[String]) -> Option<String> {
        self.recent.iter().rfind(|id| tabs.contains(id)).or(tabs.first()).cloned()
    }

    pub fn workspace(&self, name: &str) -> Result<Workspace> {
        let found = self.workspaces.iter().find(|each| each.name.eq_ignore_ascii_case(name));
        found.cloned().ok_or_else(|| no_such("workspace", name))
    }

    pub fn group(&self, name: &str) -> Result<Group> {
        let found = self.groups.iter().find(|each| each.name.eq_ignore_ascii_case(name));
        found.cloned().ok_or_else(|| no_such("group", name))
    }
}

fn no_such(kind: &str, name: &str) -> Error {
    Error::new(Code::TargetNotFound, format!("this session has no {kind} `{name}`"))
        .hint(format!("`{kind} list` shows them, and `{kind} create` makes one."))
}

/// A name is never bound to another window or group behind its user's back.
pub(crate) fn vanished(kind: &str, name: &str) -> Error {
    Error::new(Code::TargetNotFound, format!("the {kind} `{name}` has no tabs left"))
        .hint("Create it again.")
}

impl Session {
    pub(crate) fn places(&self) -> Places {
        self.places.lock().clone()
    }

    pub(crate) fn change_places<T>(&self, change: impl FnOnce(&mut Places) -> T) -> T {
        let outcome = change(&mut self.places.lock());
        self.save();
        outcome
    }

    /// Whether the browser can be told about its tab strips, which takes an extension.
    pub(crate) fn has_strips(&self) -> bool {
        self.source.backend().can(Capability::TabGroups)
    }

    /// Every tab of the browser, in the order of its strips.
    pub(crate) async fn slots(&self) -> Result<Vec<Slot>> {
        #[derive(Deserialize)]
        struct Slots {
            tabs: Vec<Slot>,
        }
        self.require(Capability::TabGroups)?;
        Ok(self.browser()?.cdp.call::<Slots>("Tabwright.getTabs", json!({})).await?.tabs)
    }

    /// A blank background tab in this window or, with none, in a new one that does not take the focus.
    pub(crate) async fn new_tab_in(self: &Arc<Self>, window: Option<i64>) -> Result<Arc<Tab>> {
        let (browser, id) = (self.browser()?, self.service.sessions.new_tab_id()?);
        let mut params = json!({ "url": "about:blank", "background": true });
        match window {
            Some(window) => params["windowId"] = window.into(),
            None => params["newWindow"] = true.into(),
        }
        let created: TargetEvent = browser.cdp.call("Target.createTarget", params).await?;
        let target = created.target_id.unwrap_or_default();
        let tab = self.add_tab(&browser, Tab::new(self, id, &target, None));
        tab.first_page().await?;
        Ok(tab)
    }

    pub(crate) async fn new_tab_in_workspace(self: &Arc<Self>, name: &str) -> Result<Arc<Tab>> {
        let members = self.places().workspace(name)?.tabs;
        let first = members.first().and_then(|id| self.tab(id));
        let first = first.ok_or_else(|| vanished("workspace", name))?;
        // Chrome's own protocol cannot put a tab in a given window, so there it gets another.
        let slots = if self.has_strips() { self.slots().await? } else { Vec::new() };
        let slot = slots.iter().find(|slot| slot.target_id == first.target_id());
        let tab = self.new_tab_in(slot.map(|slot| slot.window_id)).await?;
        self.change_places(|places| places.opened(&tab.id, &first.id));
        Ok(tab)
    }

    pub(crate) async fn new_tab_in_group(self: &Arc<Self>, name: &str) -> Result<Arc<Tab>> {
        let (slots, group) = (self.slots().await?, self.places().group(name)?);
        let slot = slots.iter().find(|slot| slot.group_id == group.id);
        let window = slot.ok_or_else(|| vanished("group", name))?.window_id;
        let tab = self.new_tab_in(Some(window)).await?;
        let params = json!({ "targetIds": [tab.target_id()], "groupId": group.id });
        match self.browser()?.cdp.run("Tabwright.groupTabs", params).await {
            Ok(()) => Ok(tab),
            Err(error) => tab.close().await.and(Err(error)),
        }
    }
}
