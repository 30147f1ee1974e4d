//! `[vault.sources.NAME]`: a secret that a password manager's command gives each time that it is used.

use std::time::Duration;

use serde::Deserialize;
use tabwright_core::{Call, Code, Error, Result, platform, text};
use zeroize::Zeroizing;

use crate::sealed::{self, Secret};
use crate::{child, totp};

/// A password manager may ask the person to unlock it.
const TIMEOUT: Duration = Duration::from_secs(25);

#[derive(Deserialize)]
#[serde(try_from = "Written")]
pub struct Source {
    command: Vec<String>,
    pub origins: Vec<String>,
    is_totp: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    command: Vec<String>,
    origin: Origins,
    #[serde(default)]
    totp: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an address, or a list of addresses")]
enum Origins {
    One(String),
    Several(Vec<String>),
}

impl TryFrom<Written> for Source {
    type Error = String;

    fn try_from(Written { command, origin, totp }: Written) -> Result<Self, String> {
        if command.first().is_none_or(String::is_empty) {
            return Err("`command` must start with a program's name".into());
        }
        let given = match origin {
            Origins::One(origin) => vec![origin],
            Origins::Several(origins) => origins,
        };
        let origins = given.iter().map(|url| sealed::given_origin(url)).collect::<Result<_>>();
        let origins = origins.map_err(|error| format!("{error}. {}", error.hint))?;
        Ok(Self { command, origins, is_totp: totp })
    }
}

impl Source {
    /// The command gets the caller's environment, which may hold the manager's session. It runs in the home, since a
    /// model may be able to write to the caller's folder.
    pub async fn fetch(&self, call: &Call, name: &str) -> Result<Secret> {
        let failed = |why: String| {
            Error::new(Code::CredentialMissing, format!("the command for the secret {name} {why}"))
                .hint(format!(
                    "Ask the user to unlock their password manager, or to check [vault.sources.{name}] in config.toml."
                ))
        };
        let (folder, env) = (call.service().home().path(), &call.caller().env);
        let done = child::run(&self.command, b"", folder, env, TIMEOUT).await.map_err(|cause| {
            failed(format!("cannot start {}: {cause}", text::quote(&self.command[0])))
        })?;
        let status =
            done.status.ok_or_else(|| failed(format!("took over {} s", TIMEOUT.as_secs())))?;
        if !status.success() {
            let (code, said) =
                (platform::shell_exit_code(status).unwrap_or(-1), done.stderr.trim());
            return Err(failed(format!("ended with status {code}: {}", call.excerpt(said, 300))));
        }
        // `pass` prints its notes below the password, and a seed may be among them.
        let is_address = |line: &&str| self.is_totp && line.starts_with("otpauth://");
        let line = done.stdout.lines().find(is_address).or(done.stdout.lines().next());
        let mut secret = Secret {
            value: Zeroizing::new(line.unwrap_or_default().to_owned()),
            origins: self.origins.clone(),
            totp: None,
        };
        let checked = match self.is_totp {
            true => totp::read_seed(&secret.value).map(|(seed, settings)| {
                (secret.value, secret.totp) = (seed, Some(settings));
            }),
            false => sealed::check_value(&secret.value),
        };
        checked.map_err(|error| failed(format!("printed nothing usable: {error}")))?;
        Ok(secret)
    }
}
