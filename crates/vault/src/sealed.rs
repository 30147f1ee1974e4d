//! The secrets at rest.

use serde::{Deserialize, Serialize};
use tabwright_core::{Code, Error, Result, text};
use tabwright_store::{Store, Table};
use zeroize::Zeroizing;

use crate::scrub::MIN_SECRET_CHARS;
use crate::totp::CodeSettings;

pub const MAX_SECRET_BYTES: usize = 64 << 10;
const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Secret {
    pub value: Zeroizing<String>,
    /// Where it may be typed.
    pub origins: Vec<String>,
    /// Set if the value is a seed, which is used only to make one-time codes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub totp: Option<CodeSettings>,
}

pub fn is_among(origins: &[String], url: &str) -> bool {
    origin_of(url).is_some_and(|origin| origins.contains(&origin))
}

/// An origin as a user gives it.
pub fn given_origin(url: &str) -> Result<String> {
    origin_of(url).filter(|origin| !origin.contains('*')).ok_or_else(|| {
        Error::invalid(format!("{} is not an origin", text::quote(url)))
            .hint("Write it as https://example.com.")
    })
}

/// The scheme, host and port of a web address.
pub fn origin_of(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

pub struct Sealed {
    store: Store,
    secrets: Table<Secret>,
    /// A count of the writes, by which each process notices the others'.
    revision: Table<u64>,
}

impl Sealed {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            secrets: store.table("vault"),
            revision: store.table("vault revision"),
        }
    }

    pub fn revision(&self) -> Result<u64> {
        Ok(self.revision.get("", "")?.unwrap_or(0))
    }

    pub fn list(&self) -> Result<Vec<(String, Secret)>> {
        Ok(self.secrets.list("")?)
    }

    pub fn get(&self, name: &str) -> Result<Secret> {
        self.secrets.get("", name)?.ok_or_else(|| missing(name))
    }

    /// True if it replaced one.
    pub fn put(&self, name: &str, secret: &Secret) -> Result<bool> {
        check_name(name)?;
        check_value(&secret.value)?;
        let replaced = self.secrets.get("", name)?.is_some();
        self.secrets.put("", name, secret)?;
        self.revision.update("", "", |count| Some(count.unwrap_or(0) + 1))?;
        // A site may show a token only once.
        self.store.sync()?;
        Ok(replaced)
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        self.secrets.delete("", name)?.then_some(()).ok_or_else(|| missing(name))?;
        Ok(self.store.sync()?)
    }
}

fn missing(name: &str) -> Error {
    Error::new(Code::NotFound, format!("there is no secret {}", text::quote(name)))
        .hint("list_secrets shows the names.")
}

pub fn check_name(name: &str) -> Result<()> {
    if (1..=MAX_NAME_CHARS).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    {
        return Ok(());
    }
    Err(Error::invalid("that is not a name for a secret")
        .hint(format!("Use 1 to {MAX_NAME_CHARS} letters, digits, _ and -.")))
}

pub fn check_value(value: &str) -> Result<()> {
    if value.len() > MAX_SECRET_BYTES {
        return Err(Error::new(
            Code::LimitExceeded,
            "the value is over 64 KiB, so nothing was sealed",
        )
        .hint("Seal the credential alone."));
    }
    if value.trim().chars().count() < MIN_SECRET_CHARS {
        return Err(Error::invalid(format!(
            "the value has fewer than {MIN_SECRET_CHARS} characters, so nothing was sealed"
        ))
        .hint(
            "A value that short cannot be told from ordinary text, and so cannot be kept hidden.",
        ));
    }
    Ok(())
}
