//! Named windows and groups for a session's tabs, so that agents which share a browser keep out of each other's way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Session;
use crate::base::{Code, Error, Result};
use crate::browser::{Capability, TabPosition};
use crate::tab::Tab;

/// No tab has this id.
const NO_TAB: &str = "";

/// It is saved with its session.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct TabArrangement {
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

impl TabArrangement {
    pub fn switched(&mut self, tab: &str) {
        self.recent.retain(|id| id != tab);
        self.recent.push(tab.into());
    }

    pub fn opened(&mut self, tab: &str, opener: &str) {
        let home = self.workspaces.iter_mut().find(|each| each.tabs.iter().any(|id| id == opener));
        home.into_iter().for_each(|workspace| workspace.tabs.push(tab.into()));
    }

    /// The opener of the latest tab takes its turn. With none, no tab is the latest until the next switch.
    pub fn closed(&mut self, tab: &str, opener: Option<&str>) {
        self.workspaces.iter_mut().for_each(|workspace| workspace.tabs.retain(|id| id != tab));
        let was_latest = self.latest().is_some_and(|latest| latest == tab);
        self.recent.retain(|id| id != tab);
        if was_latest {
            self.switched(opener.unwrap_or(NO_TAB));
        }
    }

    pub fn latest(&self) -> Option<String> {
        self.recent.last().cloned()
    }

    /// The tab that a workspace's or a group's name stands for: the last of them to be current, or else the first.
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
    Error::new(Code::TargetNotFound, format!("this session has no {kind} `{name}`")).hint(format!(
        "{kind} with action=list shows them, and {kind} with action=create makes one."
    ))
}

/// A name is never bound to another window or group behind its user's back.
pub(crate) fn vanished(kind: &str, name: &str) -> Error {
    Error::new(Code::TargetNotFound, format!("the {kind} `{name}` has no tabs left"))
        .hint("Create it again.")
}

impl Session {
    pub(crate) fn arrangement(&self) -> TabArrangement {
        self.arrangement.lock().clone()
    }

    pub(crate) fn rearrange<T>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut TabArrangement) -> T,
    ) -> T {
        let outcome = change(&mut self.arrangement.lock());
        self.save_soon();
        outcome
    }

    /// Whether the browser can be told about its tab strips, which takes an extension.
    pub(crate) fn has_strips(&self) -> bool {
        self.source.driver().can(Capability::TabGroups)
    }

    /// Every tab of the browser, in the order of its strips.
    pub(crate) async fn tab_positions(&self) -> Result<Vec<TabPosition>> {
        self.require(Capability::TabGroups)?;
        self.browser()?.tab_positions().await
    }

    /// A blank background tab in this window or, with none, in a new one that does not take the focus.
    pub(crate) async fn new_tab_in(self: &Arc<Self>, window: Option<i64>) -> Result<Arc<Tab>> {
        let browser = self.browser()?;
        self.new_tab_with(&browser, browser.create_target_in(window)).await
    }

    pub(crate) async fn new_tab_in_workspace(self: &Arc<Self>, name: &str) -> Result<Arc<Tab>> {
        let members = self.arrangement().workspace(name)?.tabs;
        let first = members.first().and_then(|id| self.tab(id));
        let first = first.ok_or_else(|| vanished("workspace", name))?;
        // Chrome's own protocol cannot put a tab in a given window, so there it gets another.
        let positions = if self.has_strips() { self.tab_positions().await? } else { Vec::new() };
        let position = positions.iter().find(|position| position.target_id == first.target_id());
        let tab = self.new_tab_in(position.map(|position| position.window_id)).await?;
        self.rearrange(|arrangement| arrangement.opened(&tab.id, &first.id));
        Ok(tab)
    }

    pub(crate) async fn new_tab_in_group(self: &Arc<Self>, name: &str) -> Result<Arc<Tab>> {
        let (positions, group) = (self.tab_positions().await?, self.arrangement().group(name)?);
        let position = positions.iter().find(|position| position.group_id == group.id);
        let window = position.ok_or_else(|| vanished("group", name))?.window_id;
        let tab = self.new_tab_in(Some(window)).await?;
        match self.browser()?.add_to_group(vec![tab.target_id()], group.id).await {
            Ok(()) => Ok(tab),
            Err(error) => tab.close().await.and(Err(error)),
        }
    }
}
