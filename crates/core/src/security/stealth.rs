//! Hides the signs that a browser is automated, and nothing else.
//!
//! Command-line switches reach workers too and leave no trace in the page, so they come first.
//! A browser that was started without them is corrected tab by tab.

use std::time::Duration;

use serde_json::json;

use crate::browser::Launched;
use crate::cdp::Cdp;
use crate::{Session, platform};

pub(super) async fn arguments(chrome: &Launched) -> Vec<String> {
    let mut args = vec!["--disable-blink-features=AutomationControlled".to_owned()];
    if chrome.headless
        && !chrome.args.iter().any(|arg| arg.starts_with("--user-agent="))
        && let Some(major) = major_version(chrome).await
    {
        // Chrome's user agent is frozen, but for its major version.
        let system = if platform::IS_MAC {
            "Macintosh; Intel Mac OS X 10_15_7"
        } else {
            "X11; Linux x86_64"
        };
        args.push(format!("--user-agent=Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.0.0 Safari/537.36"));
    }
    args
}

async fn major_version(chrome: &Launched) -> Option<u32> {
    let mut command = tokio::process::Command::new(&chrome.program);
    let output = tokio::time::timeout(
        Duration::from_secs(10),
        command.arg("--version").kill_on_drop(true).output(),
    )
    .await
    .ok()?
    .ok()?;
    String::from_utf8_lossy(&output.stdout)
        .split_whitespace()
        .find_map(|word| word.split_once('.')?.0.parse().ok())
}

pub(super) fn correct(session: &Session, cdp: &Cdp) {
    let source = include_str!("../../bundles/hide-webdriver.js");
    cdp.fire(
        "Page.addScriptToEvaluateOnNewDocument",
        json!({ "source": format!("{source}()"), "runImmediately": true }),
    );
    if let Some(browser) =
        session.browser().ok().filter(|browser| browser.user_agent.contains("HeadlessChrome"))
    {
        cdp.fire(
            "Emulation.setUserAgentOverride",
            json!({ "userAgent": browser.user_agent.replace("HeadlessChrome", "Chrome") }),
        );
    }
}
