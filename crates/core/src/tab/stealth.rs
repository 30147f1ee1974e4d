//! Hides the signs of automation in a target. A browser that was launched for `stealth` also has switches for it.

use crate::browser::Browser;
use crate::cdp::{self, Cdp};

const HIDE_WEBDRIVER: &str = include_str!("../../bundles/hide-webdriver.js");

pub(super) fn hide_automation(browser: &Browser, cdp: &Cdp) {
    cdp.post(cdp::page::AddScriptToEvaluateOnNewDocument {
        source: format!("{HIDE_WEBDRIVER}()"),
        run_immediately: Some(true),
        world_name: None,
    });
    if browser.is_headless() {
        let user_agent = browser.user_agent.replace("HeadlessChrome", "Chrome");
        cdp.post(cdp::emulation::SetUserAgentOverride { user_agent, accept_language: None });
    }
}
