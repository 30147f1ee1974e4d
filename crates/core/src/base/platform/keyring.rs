//! The desktop keyrings in which Chrome on Linux keeps the key to a profile's cookies.

use serde::{Deserialize, Serialize};

use super::Env;
use crate::base::Result;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keyring {
    SecretService,
    Kwallet5,
    Kwallet6,
}

/// The address of the session bus that `env` names or, if it names none, of this user's usual one.
pub fn session_bus(env: &Env) -> String {
    let usual_folder = || format!("/run/user/{}", rustix::process::geteuid().as_raw());
    let usual = || {
        format!(
            "unix:path={}/bus",
            env.get("XDG_RUNTIME_DIR").cloned().unwrap_or_else(usual_folder)
        )
    };
    env.get("DBUS_SESSION_BUS_ADDRESS").cloned().unwrap_or_else(usual)
}

impl Keyring {
    /// The one that Chrome chooses on this desktop.
    pub fn of_desktop(env: &Env) -> Self {
        let is_kde = env
            .get("XDG_CURRENT_DESKTOP")
            .is_some_and(|names| names.split(':').any(|name| name == "KDE"));
        match env.get("KDE_SESSION_VERSION").map(String::as_str) {
            Some("6") if is_kde => Self::Kwallet6,
            Some("5") if is_kde => Self::Kwallet5,
            _ => Self::SecretService,
        }
    }

    /// Its value for `--password-store`.
    pub fn chrome_name(self) -> &'static str {
        match self {
            Self::SecretService => "gnome-libsecret",
            Self::Kwallet5 => "kwallet5",
            Self::Kwallet6 => "kwallet6",
        }
    }

    /// Whether Chrome would get its key from this keyring on that bus. The error is why not.
    #[cfg(not(target_os = "macos"))]
    pub async fn check(self, bus: &str) -> Result<(), &'static str> {
        use zbus::zvariant::OwnedObjectPath;

        const SILENT: &str = "no keyring answers";
        let ask = async {
            let bus = zbus::connection::Builder::address(bus)?.build().await?;
            if self != Self::SecretService {
                let daemon = self.chrome_name().replace("kwallet", "kwalletd");
                let (name, path) = (format!("org.kde.{daemon}"), format!("/modules/{daemon}"));
                let reply = bus
                    .call_method(Some(name), path, Some("org.kde.KWallet"), "isEnabled", &())
                    .await?;
                return Ok(reply
                    .body()
                    .deserialize::<bool>()?
                    .then_some(())
                    .ok_or("the wallet is turned off"));
            }
            let wanted = std::collections::HashMap::from([(
                "xdg:schema",
                "chrome_libsecret_os_crypt_password_v2",
            )]);
            let reply = bus
                .call_method(
                    Some("org.freedesktop.secrets"),
                    "/org/freedesktop/secrets",
                    Some("org.freedesktop.Secret.Service"),
                    "SearchItems",
                    &(wanted,),
                )
                .await?;
            let (unlocked, locked): (Vec<OwnedObjectPath>, Vec<OwnedObjectPath>) =
                reply.body().deserialize()?;
            zbus::Result::Ok(match (unlocked.is_empty(), locked.is_empty()) {
                (false, _) => Ok(()),
                (true, false) => Err("the keyring is locked"),
                (true, true) => Err("the keyring that answers does not have that key"),
            })
        };
        let answer = tokio::time::timeout(std::time::Duration::from_secs(10), ask).await;
        answer.map_err(|_| SILENT)?.map_err(|_| SILENT)?
    }

    /// Chrome uses the Keychain, which every process of the user reaches.
    #[cfg(target_os = "macos")]
    pub async fn check(self, _bus: &str) -> Result<(), &'static str> {
        Ok(())
    }
}
