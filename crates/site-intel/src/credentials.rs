//! Placeholders for credentials, and their exchange for the real values.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tabwright_core::Tab;
use tabwright_core::tab::{Interceptor, PausedRequest, Verdict};
use zeroize::Zeroizing;

use crate::Origin;

pub const PLACEHOLDER_PREFIX: &str = "tabwright-credential-";

/// The kinds of credential that the tab itself holds, each with what it is.
const IN_PAGE: [(&str, &str); 4] =
    [("cookie", "cookie"), ("input", "hidden field"), ("meta", "meta tag"), ("attr", "attribute")];

/// What a name such as `cookie:csrftoken` stands for, and its own name there. `None` for any other name.
pub fn held_by_page(declared: &str) -> Option<(&'static str, &str)> {
    let (kind, name) = declared.split_once(':').filter(|(_, name)| !name.is_empty())?;
    Some((IN_PAGE.iter().find(|known| known.0 == kind)?.1, name))
}

pub struct Credential {
    pub name: String,
    /// Where it may be sent.
    pub origin: Origin,
    pub value: Zeroizing<String>,
}

/// The credentials of one call. Its placeholders mean nothing to any other call.
pub struct Keyring {
    nonce: String,
    credentials: Vec<Credential>,
    /// The manifest's `credentials`.
    declared: Vec<String>,
}

/// Text that a page cannot guess: the standard hasher's keys come from the system's random source.
pub fn nonce() -> String {
    format!("{:016x}", RandomState::new().hash_one(0))
}

/// Pauses the requests to each credential's origin, and so sees each hop of a redirect that ends there.
#[async_trait]
impl Interceptor for Keyring {
    fn patterns(&self) -> Vec<Value> {
        self.credentials
            .iter()
            .map(|credential| json!({"urlPattern": format!("{}/*", credential.origin)}))
            .collect()
    }

    async fn intercept(&self, _: &Arc<Tab>, paused: &mut PausedRequest) -> Verdict {
        self.swap(&paused.request.url, &mut paused.request.headers);
        Verdict::Pass
    }
}

impl Keyring {
    /// Of several credentials with one name and origin, the first is used.
    pub fn new(credentials: Vec<Credential>, declared: &[String]) -> Self {
        Self { nonce: nonce(), credentials, declared: declared.into() }
    }

    pub fn is_empty(&self) -> bool {
        self.credentials.is_empty()
    }

    fn spell(&self, name: &str) -> String {
        format!("{PLACEHOLDER_PREFIX}{name}-{}", self.nonce)
    }

    pub fn placeholder(&self, name: &str) -> Option<String> {
        let stored = self
            .credentials
            .iter()
            .any(|credential| credential.name == name)
            .then(|| self.spell(name));
        stored.or_else(|| Some(self.page_tokens().find(|token| token.0 == name)?.1))
    }

    /// The declared credentials that the tab holds, with their placeholders. The page's side exchanges these.
    fn page_tokens(&self) -> impl Iterator<Item = (&str, String)> {
        let held = self.declared.iter().filter(|name| held_by_page(name).is_some());
        held.enumerate().map(|(index, name)| (name.as_str(), self.spell(&format!("page.{index}"))))
    }

    /// Adds what the page's side must know to its `task`.
    pub fn describe_to(&self, task: &mut Value) {
        task["declared"] = json!(self.declared);
        task["pageTokens"] = self.page_tokens().collect();
        task["credentials"] = self.stored_by_name();
    }

    fn stored_by_name(&self) -> Value {
        let mut origins: BTreeMap<&str, Vec<&Origin>> = BTreeMap::new();
        for credential in &self.credentials {
            origins.entry(&credential.name).or_default().push(&credential.origin);
        }
        origins
            .into_iter()
            .map(|(name, origins)| {
                (name, json!({"placeholder": self.spell(name), "origins": origins}))
            })
            .collect()
    }

    /// Puts the values that belong to `url`'s origin into `headers`.
    fn swap(&self, url: &str, headers: &mut BTreeMap<String, String>) {
        let Some(target) = Origin::of(url) else { return };
        for credential in
            self.credentials.iter().filter(|credential| credential.origin.covers(&target))
        {
            let placeholder = self.spell(&credential.name);
            let value = credential.value.trim();
            // A line break would start a header of its own, and the Referer is the page's address, not the adapter's.
            for (name, text) in headers.iter_mut().filter(|_| !value.contains(char::is_control)) {
                if text.contains(&placeholder) && !name.eq_ignore_ascii_case("referer") {
                    *text = text.replace(&placeholder, value);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_goes_only_to_its_own_origin() {
        let credential = |origin: &str, value: &str| Credential {
            name: "key".into(),
            origin: origin.parse().unwrap(),
            value: value.to_owned().into(),
        };
        let keyring = Keyring::new(
            vec![credential("https://a.example", "A\n"), credential("https://b.example", "B")],
            &[],
        );
        let placeholder = keyring.placeholder("key").unwrap();
        let sent = |url| {
            let mut headers =
                BTreeMap::from([("Authorization".to_owned(), format!("Bearer {placeholder}"))]);
            keyring.swap(url, &mut headers);
            headers["Authorization"].replace("Bearer ", "")
        };
        assert_eq!(sent("https://a.example/x"), "A");
        assert_eq!(sent("https://b.example/x"), "B");
        for url in [
            "http://a.example/",
            "https://a.example:8443/",
            "https://x.a.example/",
            "https://a.example@c.example/",
        ] {
            assert_eq!(sent(url), placeholder);
        }
    }
}
