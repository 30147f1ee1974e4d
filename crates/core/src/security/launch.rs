//! The guards that have to be in place before Chrome starts.

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::domains::Domain;
use super::stealth;
use crate::browser::{Capability, Launched, Source};
use crate::session::Options;
use crate::{Code, Error, Result};

/// Chrome's value for "Preload pages: off".
const NEVER_PRELOAD: u8 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Guards {
    domains: Vec<Domain>,
    strict: bool,
    stealth: bool,
}

pub(super) fn equip(source: &mut Source, options: &Options) -> Result<()> {
    let (domains, strict) = (options.rules.allowed_domains.clone(), options.rules.strict_network);
    let unsupported = |why: &str, hint: &str| {
        Err(Error::new(Code::Unsupported, format!("strict_network cannot be guaranteed {why}"))
            .hint(hint))
    };
    if strict && domains.is_empty() {
        return Err(Error::invalid("strict_network needs allowed_domains")
            .hint("List the hosts that pages may reach."));
    }
    let reroutes = |arg: &String| {
        ["proxy", "host-resolver-rules", "host-rules"]
            .iter()
            .any(|name| arg.trim_start_matches('-').starts_with(name))
    };
    match source {
        Source::Launched(chrome) if strict && chrome.args.iter().any(reroutes) => unsupported(
            "with a proxy or host rules in [browser] args",
            "Remove those arguments, or do without strict_network.",
        ),
        Source::Launched(chrome) => {
            chrome.guards = Guards { domains, strict, stealth: options.stealth };
            Ok(())
        }
        _ if strict => unsupported(
            "in a browser that tabwright did not start",
            "Use open_session on a profile that tabwright launches.",
        ),
        _ if domains.is_empty() => Ok(()),
        other => other.backend().require(Capability::AllowedDomains),
    }
}

impl Guards {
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
        let mut args = if self.stealth { stealth::arguments(chrome).await } else { Vec::new() };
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
        crate::platform::make_private_dir(profile)?;
        crate::platform::private_file()
            .truncate(true)
            .open(&draft)?
            .write_all(preferences.to_string().as_bytes())?;
        std::fs::rename(&draft, &path)
    };
    write().map_err(Error::io("write", &path))
}
