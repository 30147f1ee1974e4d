//! A browser's windows and tab groups. Only an extension can see the strips or group tabs.

use super::Browser;
use crate::base::Result;
pub(crate) use crate::cdp::relay::TabPosition;
use crate::cdp::{self, relay, target};

pub(crate) struct GroupLook {
    pub title: String,
    pub color: Option<String>,
    pub collapsed: Option<bool>,
}

impl Browser {
    /// Every tab of the browser, in the order of its strips.
    pub(crate) async fn tab_positions(&self) -> Result<Vec<TabPosition>> {
        Ok(self.cdp.send(relay::GetTabs {}).await?.tabs)
    }

    pub(crate) async fn window_of(&self, target_id: String) -> Result<i64> {
        Ok(self.cdp.send(cdp::browser::GetWindowForTarget { target_id }).await?.window_id)
    }

    pub(crate) async fn bring_to_front(&self, target_id: String) -> Result<()> {
        self.cdp.send(target::ActivateTarget { target_id }).await.map(drop)
    }

    /// A blank background tab in this window or, with none, in a new one that does not take the focus.
    pub(crate) async fn create_target_in(&self, window_id: Option<i64>) -> Result<String> {
        let new_window = window_id.is_none().then_some(true);
        let create =
            target::CreateTarget { window_id, new_window, ..target::CreateTarget::blank() };
        Ok(self.cdp.send(create).await?.target_id)
    }

    /// Returns Chrome's id for the group.
    pub(crate) async fn create_group(
        &self,
        target_ids: Vec<String>,
        look: GroupLook,
    ) -> Result<i64> {
        let GroupLook { title, color, collapsed } = look;
        let group =
            relay::GroupTabs { target_ids, group_id: None, title: Some(title), color, collapsed };
        Ok(self.cdp.send(group).await?.group_id)
    }

    pub(crate) async fn add_to_group(&self, target_ids: Vec<String>, group: i64) -> Result<()> {
        let add = relay::GroupTabs { target_ids, group_id: Some(group), ..Default::default() };
        self.cdp.send(add).await.map(drop)
    }

    pub(crate) async fn ungroup(&self, target_ids: Vec<String>) -> Result<()> {
        self.cdp.send(relay::UngroupTabs { target_ids }).await.map(drop)
    }
}
