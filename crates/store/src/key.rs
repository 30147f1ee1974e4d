//! The master key and the three places that can hold it.

use std::io::Write;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use aes_gcm::aead::Generate;
use zeroize::Zeroizing;

use crate::{Error, Result};

pub const KEY_VARIABLE: &str = "TABWRIGHT_KEY";
/// The key's file in the home folder, where there is no keyring.
pub const KEY_FILE: &str = "master.key";
const KEYRING_SERVICE: &str = "tabwright";
/// Long enough for a person to answer an unlock prompt.
const KEYRING_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeySource {
    Environment,
    Keyring,
    File,
}

impl KeySource {
    /// The name that is stored, and fit for JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Environment => "environment",
            Self::Keyring => "keyring",
            Self::File => "file",
        }
    }

    pub(crate) fn parse(name: &str) -> Option<Self> {
        [Self::Environment, Self::Keyring, Self::File]
            .into_iter()
            .find(|source| source.as_str() == name)
    }
}

impl std::fmt::Display for KeySource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Environment => f.write_str(KEY_VARIABLE),
            Self::Keyring => f.write_str("the OS keyring"),
            Self::File => write!(f, "the file {KEY_FILE}"),
        }
    }
}

/// 256 bits, zeroed when dropped.
#[derive(Clone)]
pub struct MasterKey(Zeroizing<[u8; 32]>);

impl From<[u8; 32]> for MasterKey {
    fn from(bytes: [u8; 32]) -> Self {
        Self(Zeroizing::new(bytes))
    }
}

impl MasterKey {
    pub fn generate() -> Self {
        <[u8; 32]>::generate().into()
    }

    /// Reads 64 hex digits, ignoring a byte-order mark and white space around them.
    pub fn from_hex(text: &str) -> Option<Self> {
        let mut key = Self::from([0; 32]);
        hex::decode_to_slice(text.trim_start_matches('\u{feff}').trim(), key.0.as_mut_slice())
            .ok()?;
        Some(key)
    }

    pub(crate) fn bytes(&self) -> &[u8; 32] {
        &self.0
    }

    fn to_hex(&self) -> Zeroizing<String> {
        Zeroizing::new(hex::encode(self.bytes()))
    }

    /// An empty variable counts as unset.
    pub(crate) fn from_environment() -> Result<Option<Self>> {
        let Some(text) = std::env::var_os(KEY_VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        text.to_str()
            .and_then(Self::from_hex)
            .map(Some)
            .ok_or(Error::MalformedKey(KeySource::Environment))
    }
}

/// Fetches the key of the existing store `id`.
pub(crate) fn load(home: &Path, id: &str, from: KeySource) -> Result<MasterKey> {
    let text = match from {
        KeySource::Environment => Err("that variable is not set".to_owned()),
        KeySource::Keyring => with_keyring(id, |entry| entry.get_password().map(Zeroizing::new)),
        KeySource::File => {
            let path = home.join(KEY_FILE);
            let text = std::fs::read_to_string(&path);
            text.map(Zeroizing::new)
                .map_err(|error| format!("{} cannot be read: {error}", path.display()))
        }
    };
    let text = text.map_err(|why| Error::KeyMissing { from, why })?;
    MasterKey::from_hex(&text).ok_or(Error::MalformedKey(from))
}

/// Makes and keeps the key of the new store `id`.
pub(crate) fn create(home: &Path, id: &str) -> Result<(MasterKey, KeySource)> {
    let path = home.join(KEY_FILE);
    // A key file is never replaced: a database that was moved away may still need it.
    if path.exists() {
        return Ok((load(home, id, KeySource::File)?, KeySource::File));
    }
    let key = MasterKey::generate();
    let text = key.to_hex();
    let kept = with_keyring(id, move |entry| {
        entry.set_password(&text)?;
        Ok(Zeroizing::new(entry.get_password()?) == text)
    });
    if kept == Ok(true) {
        return Ok((key, KeySource::Keyring));
    }
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(home)?;
        writeln!(file, "{}", *key.to_hex())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(&path)?;
        Ok(())
    };
    write().map_err(Error::io(&path))?;
    Ok((key, KeySource::File))
}

/// Keyring calls can wait for ever on a prompt, so they get a thread of their own and a deadline.
fn with_keyring<T: Send + 'static>(
    id: &str,
    call: impl FnOnce(&keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T, String> {
    let account = format!("store-{id}");
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let result = keyring::Entry::new(KEYRING_SERVICE, &account).and_then(|entry| call(&entry));
        sender.send(result.map_err(|error| match error {
            keyring::Error::NoEntry => format!("it has no entry {account} for {KEYRING_SERVICE}"),
            keyring::Error::NoDefaultStore => "no keyring is running".to_owned(),
            error => format!("it is locked or refused access ({error})"),
        }))
    });
    receiver.recv_timeout(KEYRING_DEADLINE).unwrap_or_else(|_| Err("it did not answer".to_owned()))
}
