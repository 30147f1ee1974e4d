//! What a tab pretends to be. It is applied again whenever the tab is attached.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cdp::Cdp;
use crate::{Code, Error, Result, Tab};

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
    fn commands(&self, old: &Self, is_page: bool, usual_agent: &str) -> Vec<(&'static str, Value)> {
        let text = |value: &Option<String>| value.clone().unwrap_or_default();
        let screen = match self.screen {
            Some(Screen { width, height, dpr, mobile }) => (
                "Emulation.setDeviceMetricsOverride",
                json!({ "width": width, "height": height, "deviceScaleFactor": dpr, "mobile": mobile }),
            ),
            None => ("Emulation.clearDeviceMetricsOverride", json!({})),
        };
        let place = match self.geolocation {
            Some(at) => (
                "Emulation.setGeolocationOverride",
                json!({ "latitude": at.latitude, "longitude": at.longitude, "accuracy": 10 }),
            ),
            None => ("Emulation.clearGeolocationOverride", json!({})),
        };
        let agent = json!({ "userAgent": self.user_agent.as_deref().unwrap_or(usual_agent), "acceptLanguage": text(&self.locale) });
        let media = json!({ "features": [{ "name": "prefers-color-scheme", "value": text(&self.color_scheme) }] });
        let network = json!({ "offline": self.offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
        let all = [
            (is_page && self.screen != old.screen, screen),
            (is_page && self.geolocation != old.geolocation, place),
            (
                self.touch != old.touch,
                (
                    "Emulation.setTouchEmulationEnabled",
                    json!({ "enabled": self.touch == Some(true), "maxTouchPoints": 5 }),
                ),
            ),
            (
                self.user_agent != old.user_agent || self.locale != old.locale,
                ("Emulation.setUserAgentOverride", agent),
            ),
            (
                self.locale != old.locale,
                ("Emulation.setLocaleOverride", json!({ "locale": text(&self.locale) })),
            ),
            // Chrome checks a zone's name only when none is set.
            (
                self.timezone != old.timezone && old.timezone.is_some(),
                ("Emulation.setTimezoneOverride", json!({ "timezoneId": "" })),
            ),
            (
                self.timezone != old.timezone,
                ("Emulation.setTimezoneOverride", json!({ "timezoneId": text(&self.timezone) })),
            ),
            (self.color_scheme != old.color_scheme, ("Emulation.setEmulatedMedia", media)),
            (self.offline != old.offline, ("Network.emulateNetworkConditions", network)),
        ];
        all.into_iter().filter_map(|(differs, command)| differs.then_some(command)).collect()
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
        self.session()
            .and_then(|session| session.browser())
            .map(|browser| browser.user_agent.clone())
            .unwrap_or_default()
    }

    /// In a person's browser the permission stays theirs to give, as it would reveal the real place in their other tabs.
    fn permit_location(&self) {
        let browser = self.session().and_then(|session| session.browser());
        if let Some(browser) = browser
            .ok()
            .filter(|browser| browser.is_owned && self.emulation().geolocation.is_some())
        {
            browser.cdp.fire(
                "Browser.setPermission",
                json!({ "permission": { "name": "geolocation" }, "setting": "granted" }),
            );
        }
    }

    /// For a target that has just been attached.
    pub(crate) fn send_emulation(&self, cdp: &Cdp, is_page: bool) {
        self.permit_location();
        for (method, params) in
            self.emulation().commands(&Emulation::default(), is_page, &self.usual_agent())
        {
            cdp.fire(method, params);
        }
    }

    /// If Chrome refuses any part, nothing changes.
    pub async fn emulate(self: &std::sync::Arc<Self>, new: Emulation) -> Result<()> {
        let (page, old, agent) = (self.page().await?, self.emulation(), self.usual_agent());
        for (method, params) in new.commands(&old, true, &agent) {
            if let Err(error) = page.guarded(page.cdp.run(method, params)).await {
                old.commands(&new, true, &agent)
                    .into_iter()
                    .for_each(|(method, params)| page.cdp.fire(method, params));
                return Err(if error.code == Code::CdpError {
                    Error::invalid(error.message)
                } else {
                    error
                });
            }
        }
        for frame in page.targets().iter().skip(1) {
            new.commands(&old, false, &agent)
                .into_iter()
                .for_each(|(method, params)| frame.fire(method, params));
        }
        self.remember_emulation(new);
        self.permit_location();
        self.session()?.save();
        Ok(())
    }
}
