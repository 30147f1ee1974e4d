//! Who may see the view: a key is traded once for a cookie. Only digests of either are kept.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tabwright_core::{Error, Result};

pub const KEY_LIFETIME: Duration = Duration::from_secs(600);

pub fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(hex::encode(bytes))
}

pub fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// When the browser that holds a cookie was last heard from, over any connection.
pub struct Presence(Mutex<Instant>);

impl Presence {
    fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::new(Instant::now())))
    }

    pub fn hear(&self) {
        *self.0.lock() = Instant::now();
    }

    pub fn silence(&self) -> Duration {
        self.0.lock().elapsed()
    }
}

pub struct Admission {
    /// Each with when it was made.
    keys: Mutex<HashMap<String, Instant>>,
    cookies: Mutex<HashMap<String, Arc<Presence>>>,
    lifetime: Duration,
}

impl Admission {
    pub fn with_cookies(digests: Vec<String>) -> Self {
        let cookies = digests.into_iter().map(|digest| (digest, Presence::new())).collect();
        Self { keys: Mutex::default(), cookies: Mutex::new(cookies), lifetime: KEY_LIFETIME }
    }

    pub fn expect_key(&self, digest: String) {
        self.keys.lock().insert(digest, Instant::now());
    }

    /// The cookie for a key that has not been used or expired.
    pub fn trade(&self, key: &str) -> Option<String> {
        self.keys.lock().remove(&digest(key)).filter(|made| made.elapsed() < self.lifetime)?;
        let cookie = random_token().ok()?;
        self.cookies.lock().insert(digest(&cookie), Presence::new());
        Some(cookie)
    }

    pub fn holder_of(&self, cookie: &str) -> Option<Arc<Presence>> {
        self.cookies.lock().get(&digest(cookie)).cloned()
    }

    /// Forgets old keys, and the cookies of those who have been away as long. Returns the digests of the cookies
    /// that are left, or `None` if nobody can come any more.
    pub fn expire(&self) -> Option<Vec<String>> {
        let (mut keys, mut cookies) = (self.keys.lock(), self.cookies.lock());
        keys.retain(|_, made| made.elapsed() < self.lifetime);
        cookies.retain(|_, presence| presence.silence() < self.lifetime);
        (!keys.is_empty() || !cookies.is_empty()).then(|| cookies.keys().cloned().collect())
    }

    /// Whether somebody has been heard from within that time.
    pub fn is_attended(&self, within: Duration) -> bool {
        self.cookies.lock().values().any(|presence| presence.silence() < within)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_unused_cookies_expire_so_that_the_port_can_close() {
        let mut admission = Admission::with_cookies(Vec::new());
        ["early", "late", "unused"].into_iter().for_each(|key| admission.expect_key(digest(key)));
        let cookie = admission.trade("early").unwrap();
        assert_eq!(admission.expire(), Some(vec![digest(&cookie)]));
        admission.lifetime = Duration::ZERO;
        assert_eq!(admission.trade("late"), None);
        assert_eq!(admission.expire(), None);
        assert!(admission.holder_of(&cookie).is_none());
    }
}
