//! What a tab pretends to be. It is applied again whenever the tab is attached.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Tab, TabEvent};
use crate::base::{Code, Error, Result};
use crate::cdp::{self, Cdp};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Emulation {
    #[serde(flatten, skip_serializing_if = "Option::is_none")]
    pub screen: Option<Screen>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub touch: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color_scheme: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub geolocation: Option<Geolocation>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub offline: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub width: u32,
    pub height: u32,
    pub dpr: f64,
    pub mobile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Geolocation {
    pub latitude: f64,
    pub longitude: f64,
}

impl Emulation {
    /// The commands that take a target from `old` to this. Only a page has a screen.
    fn commands(&self, old: &Self, is_page: bool, tab: &Tab) -> Vec<cdp::AnyCommand> {
        use cdp::emulation::*;
        let text = |value: &Option<String>| value.clone().unwrap_or_default();
        let mut commands: Vec<cdp::AnyCommand> = Vec::new();
        if is_page && self.screen != old.screen {
            commands.push(match self.screen {
                Some(Screen { width, height, dpr, mobile }) => {
                    SetDeviceMetricsOverride { width, height, device_scale_factor: dpr, mobile }
                        .into()
                }
                None => ClearDeviceMetricsOverride {}.into(),
            });
        }
        if is_page && self.geolocation != old.geolocation {
            commands.push(match self.geolocation {
                Some(Geolocation { latitude, longitude }) => {
                    SetGeolocationOverride { latitude, longitude, accuracy: 10.0 }.into()
                }
                None => ClearGeolocationOverride {}.into(),
            });
        }
        if self.touch != old.touch {
            commands.push(
                SetTouchEmulationEnabled { enabled: self.touch == Some(true), max_touch_points: 5 }
                    .into(),
            );
        }
        if self.user_agent != old.user_agent || self.locale != old.locale {
            let user_agent = self.user_agent.clone().unwrap_or_else(|| tab.usual_agent());
            commands.push(
                SetUserAgentOverride { user_agent, accept_language: Some(text(&self.locale)) }
                    .into(),
            );
        }
        if self.locale != old.locale {
            commands.push(SetLocaleOverride { locale: text(&self.locale) }.into());
        }
        if self.timezone != old.timezone {
            // Chrome checks a zone's name only when none is set.
            commands.extend(old.timezone.as_ref().map(|_| SetTimezoneOverride::default().into()));
            commands.push(SetTimezoneOverride { timezone_id: text(&self.timezone) }.into());
        }
        if self.color_scheme != old.color_scheme {
            let scheme =
                MediaFeature { name: "prefers-color-scheme", value: text(&self.color_scheme) };
            commands.push(SetEmulatedMedia { features: vec![scheme] }.into());
        }
        if self.offline != old.offline {
            commands.extend(tab.throttling().network_commands(self.offline, tab));
        }
        commands
    }
}

impl Tab {
    pub fn emulation(&self) -> Emulation {
        self.emulation.lock().clone()
    }

    pub(crate) fn remember_emulation(&self, emulation: Emulation) {
        *self.emulation.lock() = emulation;
    }

    fn usual_agent(&self) -> String {
        self.browser().map(|browser| browser.user_agent.clone()).unwrap_or_default()
    }

    /// In a person's browser the permission stays theirs to give, as it would reveal the real place in their other tabs.
    fn permit_location(&self) {
        let browser = self.browser();
        if let Some(browser) = browser
            .ok()
            .filter(|browser| browser.is_owned && self.emulation().geolocation.is_some())
        {
            let permission = cdp::browser::Permission { name: "geolocation" };
            browser.cdp.post(cdp::browser::SetPermission {
                permission,
                setting: "granted",
                origin: None,
            });
        }
    }

    /// For a target that has just been attached.
    pub(crate) fn send_emulation(&self, cdp: &Cdp, is_page: bool) {
        self.permit_location();
        for command in self.emulation().commands(&Emulation::default(), is_page, self) {
            cdp.post(command);
        }
    }

    /// If Chrome refuses any part, nothing changes.
    pub async fn emulate(self: &Arc<Self>, new: Emulation) -> Result<()> {
        let (page, old) = (self.page().await?, self.emulation());
        for command in new.commands(&old, true, self) {
            if let Err(error) = page.guarded(page.cdp.send_any(command)).await {
                old.commands(&new, true, self)
                    .into_iter()
                    .for_each(|command| page.cdp.post(command));
                return Err(if error.code == Code::CdpError {
                    Error::invalid(error.message)
                } else {
                    error
                });
            }
        }
        for frame in page.targets().iter().skip(1) {
            new.commands(&old, false, self).into_iter().for_each(|command| frame.post(command));
        }
        self.remember_emulation(new);
        self.permit_location();
        self.tell_owner(TabEvent::EmulationChanged);
        Ok(())
    }
}
