//! Keeps a profile with the keyring that its logins are encrypted by.
//!
//! Chrome chooses a keyring by its environment, and deletes the cookies that it then cannot decrypt.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use crate::base::platform::{self, Env, Keyring};
use crate::base::{Code, Error, Result, files};

const RECORD_FILE: &str = "tabwright-keyring.json";
const BUS_VARIABLE: &str = "DBUS_SESSION_BUS_ADDRESS";

/// Where the profile's key was last within reach.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct KeyLocation {
    keyring: Keyring,
    bus: String,
}

/// The databases of cookies in a data folder, which has one for each of Chrome's own profiles.
pub(super) fn cookie_files(data_dir: &Path) -> Vec<PathBuf> {
    let profiles =
        std::fs::read_dir(data_dir).into_iter().flatten().flatten().map(|entry| entry.path());
    profiles
        .flat_map(|profile| [profile.join("Cookies"), profile.join("Network/Cookies")])
        .filter(|file| file.is_file())
        .collect()
}

/// `v11` starts a value whose key is in a keyring, and `v10` one whose key is built into Chrome.
fn uses_keyring(cookie_file: &Path) -> bool {
    // Immutable, so that neither a lock nor a journal that a killed Chrome left is touched.
    let Ok(uri) = url::Url::from_file_path(cookie_file) else { return false };
    let query = "SELECT 1 FROM cookies WHERE CAST(substr(encrypted_value, 1, 3) AS TEXT) = 'v11'";
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("{uri}?immutable=1"), flags)
        .and_then(|cookies| cookies.prepare(query)?.exists([]))
        .unwrap_or(false)
}

/// Makes `env` lead to the keyring that the profile needs, and returns the argument that makes Chrome use it.
pub(super) async fn prepare(
    data_dir: &Path,
    args: &[String],
    env: &mut Env,
) -> Result<Option<String>> {
    if platform::IS_MAC {
        return Ok(None);
    }
    let record_file = data_dir.join(RECORD_FILE);
    let recorded: Option<KeyLocation> =
        std::fs::read(&record_file).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let record = |location: &KeyLocation| match recorded.as_ref() == Some(location) {
        true => Ok(()),
        false => files::replace(&record_file, serde_json::json!(location).to_string().as_bytes()),
    };
    let callers =
        KeyLocation { keyring: Keyring::of_desktop(env), bus: platform::session_bus(env) };
    // The user's own choice stands.
    if args.iter().any(|arg| arg.starts_with("--password-store="))
        && !args.iter().any(|arg| arg == "--password-store=gnome-libsecret")
    {
        return Ok(None);
    }
    if !cookie_files(data_dir).iter().any(|file| uses_keyring(file)) {
        // Chrome's own choice loses nothing yet. It may be a keyring, which later starts will then need.
        return record(&callers).map(|()| None);
    }
    let keyring = recorded.as_ref().map_or(callers.keyring, |recorded| recorded.keyring);
    let mut obstacle = "";
    for bus in recorded.iter().map(|recorded| &recorded.bus).chain([&callers.bus]) {
        match keyring.check(bus).await {
            Ok(()) => {
                record(&KeyLocation { keyring, bus: bus.clone() })?;
                env.insert(BUS_VARIABLE.into(), bus.clone());
                return Ok(Some(format!("--password-store={}", keyring.chrome_name())));
            }
            Err(why) => obstacle = why,
        }
    }
    let why = format!(
        "the logins in {} are encrypted with a key in the desktop's keyring, and {obstacle}. Chrome was not started, as it would delete them",
        data_dir.display()
    );
    Err(Error::new(Code::LaunchFailed, why).hint(format!("Ask the user to unlock the keyring, and to give tabwright the desktop's {BUS_VARIABLE}. Or open another profile.")))
}
