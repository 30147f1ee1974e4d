//! The guards that have to be in place before Chrome starts.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Launched;
use crate::base::config::domains::Domain;
use crate::base::{Error, Result, platform};

/// Chrome's value for "Preload pages: off".
const NEVER_PRELOAD: u8 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Guards {
    domains: Vec<Domain>,
    strict: bool,
    stealth: bool,
}

impl Guards {
    pub(crate) fn new(domains: Vec<Domain>, strict: bool, stealth: bool) -> Self {
        Self { domains, strict, stealth }
    }
    /// Part of a browser's identity, so that a session can never join a Chrome that has other guards.
    pub(crate) fn fingerprint(&self) -> String {
        if self.domains.is_empty() {
            String::new()
        } else {
            json!([self.domains, self.strict]).to_string()
        }
    }

    /// Readies the profile, and returns the arguments to add.
    pub(crate) async fn prepare(&self, chrome: &Launched) -> Result<Vec<String>> {
        let mut args = if self.stealth { stealth_arguments(chrome).await } else { Vec::new() };
        if !self.domains.is_empty() {
            let named =
                chrome.args.iter().rev().find_map(|arg| arg.strip_prefix("--profile-directory="));
            let last_used = read_json(&chrome.data_dir.join("Local State"))
                .and_then(|state| Some(state.pointer("/profile/last_used")?.as_str()?.to_owned()));
            stop_preloading(
                &chrome.data_dir.join(named.or(last_used.as_deref()).unwrap_or("Default")),
            )?;
        }
        if self.strict {
            let rules: Vec<String> = self
                .domains
                .iter()
                .flat_map(Domain::resolver_rules)
                .chain(["MAP * ~NOTFOUND".into()])
                .collect();
            args.push(format!("--host-resolver-rules={}", rules.join(",")));
            // A proxy would resolve names for Chrome, and WebRTC sends to addresses without resolving them.
            args.extend(
                ["--no-proxy-server", "--webrtc-ip-handling-policy=disable_non_proxied_udp"]
                    .map(String::from),
            );
        }
        Ok(args)
    }
}

fn read_json(path: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok().filter(Value::is_object)
}

/// A page that Chrome has prefetched or prerendered is shown without a request that we could stop.
fn stop_preloading(profile: &Path) -> Result<()> {
    let path = profile.join("Preferences");
    // Chrome too starts afresh from a file that it cannot read.
    let mut preferences = read_json(&path).unwrap_or_else(|| json!({}));
    if !preferences["net"].is_object() {
        preferences["net"] = json!({});
    }
    if std::mem::replace(
        &mut preferences["net"]["network_prediction_options"],
        NEVER_PRELOAD.into(),
    ) == NEVER_PRELOAD
    {
        return Ok(());
    }
    let draft = path.with_extension("new");
    let write = || {
        platform::make_private_dir(profile)?;
        platform::private_file()
            .truncate(true)
            .open(&draft)?
            .write_all(preferences.to_string().as_bytes())?;
        std::fs::rename(&draft, &path)
    };
    write().map_err(Error::io("write", &path))
}

/// Switches reach workers too and leave no trace in the page, so they hide automation better than a script can.
async fn stealth_arguments(chrome: &Launched) -> Vec<String> {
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
