//! Who is driving a session.

use super::Session;
use crate::base::Result;
use crate::tab::Tab;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Control {
    #[default]
    Agent,
    /// A person has stopped the agent, and does nothing themselves.
    Paused,
    Person,
}

impl Session {
    pub fn control(&self) -> Control {
        *self.control.borrow()
    }

    /// Core only keeps it. The extension that sets it refuses the agent's calls.
    pub fn set_control(&self, control: Control) {
        self.control.send_replace(control);
    }

    /// Waits until the agent has control, or the session closes.
    pub async fn agents_turn(&self) {
        let mut control = self.control.subscribe();
        let agent_has_it = control.wait_for(|control| *control == Control::Agent);
        drop(self.closing.run_until_cancelled(agent_has_it).await);
    }

    /// Whether its browser has a window on this machine.
    pub fn has_window(&self) -> bool {
        self.browser().is_ok_and(|browser| !browser.is_headless() && !browser.place.is_remote())
    }

    pub async fn bring_to_front(&self, tab: &Tab) -> Result<()> {
        self.browser()?.bring_to_front(tab.target_id()).await
    }

    /// Chrome tells of a tab's new address, and not of its new title. Asking for them does not occupy the pages.
    pub async fn refresh_titles(&self) -> Result<()> {
        let targets = self.browser()?.targets().await?;
        for tab in self.tabs() {
            let own = targets.iter().find(|info| info.target_id == tab.target_id());
            own.inspect(|info| tab.learn("", &info.title));
        }
        Ok(())
    }
}
