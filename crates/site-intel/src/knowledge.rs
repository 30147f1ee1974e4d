//! What is remembered about each site: its endpoints, how its selectors fare, and the tokens seen in its traffic.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tabwright_store::{Result, Store, Table};

use crate::Origin;
use crate::learn::Endpoint;

const MAX_SITES: usize = 200;
const MAX_PER_SITE: usize = 100;
const MAX_SELECTOR: usize = 500;
const FRAGILE_AFTER_USES: u32 = 5;
const FRAGILE_OVER_PERCENT: u64 = 30;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SelectorHealth {
    pub selector: String,
    pub successes: u32,
    pub failures: u32,
}

impl SelectorHealth {
    pub fn warning(&self) -> Option<String> {
        let uses = self.successes.saturating_add(self.failures);
        let fragile = uses >= FRAGILE_AFTER_USES
            && u64::from(self.failures) * 100 > u64::from(uses) * FRAGILE_OVER_PERCENT;
        fragile.then(|| {
            format!("This selector is fragile: it failed {} of {uses} times on this site. Use a ref or an adapter.", self.failures)
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub origin: Origin,
    pub detected_in: String,
    pub value: String,
}

#[derive(Serialize, Deserialize)]
struct Dated<T> {
    /// When it was last seen, in milliseconds since 1970.
    at: i64,
    item: T,
}

/// A table that keeps only the most recently seen scopes, and the most recently seen entries of each.
struct Recent<T> {
    entries: Table<Dated<T>>,
}

impl<T: Serialize + DeserializeOwned> Recent<T> {
    fn list(&self, scope: &str, since: i64) -> Result<Vec<T>> {
        let entries = self.entries.list(scope)?.into_iter();
        Ok(entries.filter(|(_, entry)| entry.at >= since).map(|(_, entry)| entry.item).collect())
    }

    fn update(
        &self,
        scope: &str,
        key: &str,
        change: impl FnOnce(Option<T>) -> T,
    ) -> Result<Option<T>> {
        let mut added = false;
        let entry = self.entries.update(scope, key, |old| {
            added = old.is_none();
            Some(Dated {
                at: jiff::Timestamp::now().as_millisecond(),
                item: change(old.map(|old| old.item)),
            })
        })?;
        if added {
            self.evict(scope, key)?;
        }
        Ok(entry.map(|entry| entry.item))
    }

    /// Makes room for `key`, which was just added.
    fn evict(&self, scope: &str, key: &str) -> Result<()> {
        let count = self.entries.keys(scope)?.len();
        if count > MAX_PER_SITE {
            let others = self.entries.list(scope)?.into_iter().filter(|(other, _)| other != key);
            if let Some((oldest, _)) = others.min_by_key(|(_, entry)| entry.at) {
                self.entries.delete(scope, &oldest)?;
            }
        }
        let scopes = if count == 1 { self.entries.scopes()? } else { Vec::new() };
        if scopes.len() > MAX_SITES {
            // Finding the oldest reads everything, so a tenth go at once.
            let mut ages = Vec::new();
            for other in scopes.into_iter().filter(|other| other != scope) {
                ages.push((
                    self.entries.list(&other)?.iter().map(|(_, entry)| entry.at).max(),
                    other,
                ));
            }
            ages.sort();
            ages.iter()
                .take(MAX_SITES / 10)
                .try_for_each(|(_, other)| self.entries.clear(other).map(drop))?;
        }
        Ok(())
    }
}

/// How many of each were deleted.
#[derive(Default, Serialize)]
pub struct Forgotten {
    endpoints: usize,
    selectors: usize,
    tokens: usize,
}

pub struct Knowledge {
    endpoints: Recent<Endpoint>,
    selectors: Recent<SelectorHealth>,
    /// By profile, so that one login's token is never sent for another.
    tokens: Recent<Token>,
}

impl Knowledge {
    pub fn new(store: &Store) -> Self {
        Self {
            endpoints: Recent { entries: store.table("site_endpoints") },
            selectors: Recent { entries: store.table("site_selectors") },
            tokens: Recent { entries: store.table("site_tokens") },
        }
    }

    pub fn add_endpoint(&self, site: &Origin, mut endpoint: Endpoint) -> Result<()> {
        let (scope, entries) = (site.to_string(), &self.endpoints.entries);
        if entries.get(&scope, &endpoint.key())?.is_none() {
            let sibling = self
                .endpoints
                .list(&scope, 0)?
                .into_iter()
                .find_map(|other| Some((endpoint.path_shared_with(&other)?, other)));
            if let Some((path, other)) = sibling {
                entries.delete(&scope, &other.key())?;
                endpoint = Endpoint { path, ..endpoint.merge(other) };
            }
        }
        let key = endpoint.key();
        self.endpoints
            .update(&scope, &key, |old| old.into_iter().fold(endpoint, Endpoint::merge))
            .map(drop)
    }

    /// Those seen at or after `since`, in milliseconds since 1970.
    pub fn endpoints(&self, site: &Origin, since: i64) -> Result<Vec<Endpoint>> {
        self.endpoints.list(&site.to_string(), since)
    }

    /// Counts one use of a selector, and gives the warning if it is fragile. Only `shown`, its form without values, is kept.
    pub fn count_selector(
        &self,
        site: &Origin,
        selector: &str,
        shown: &str,
        worked: bool,
    ) -> Result<Option<String>> {
        if selector.len() > MAX_SELECTOR {
            return Ok(None);
        }
        let (scope, mut earlier) = (site.to_string(), None);
        let key = if shown == selector {
            selector.to_owned()
        } else {
            hex::encode(&Sha256::digest(selector)[..8])
        };
        if key != selector {
            // It may have been kept whole before it was known to hold a value.
            earlier = self.selectors.entries.get(&scope, selector)?.map(|entry| entry.item);
            self.selectors.entries.delete(&scope, selector)?;
        }
        let health = self.selectors.update(&scope, &key, |old| {
            let mut health =
                SelectorHealth { selector: shown.into(), ..old.or(earlier).unwrap_or_default() };
            let count = if worked { &mut health.successes } else { &mut health.failures };
            *count = count.saturating_add(1);
            health
        })?;
        Ok(health.and_then(|health| health.warning()))
    }

    pub fn selectors(&self, site: &Origin, since: i64) -> Result<Vec<SelectorHealth>> {
        self.selectors.list(&site.to_string(), since)
    }

    /// Keeps the newest token of each name and origin.
    pub fn add_token(&self, profile: &str, token: Token) -> Result<()> {
        self.tokens
            .update(profile, &format!("{} {}", token.origin, token.name), |_| token)
            .map(drop)
    }

    pub fn tokens(&self, profile: &str, since: i64) -> Result<Vec<Token>> {
        self.tokens.list(profile, since)
    }

    pub fn profiles_with_tokens(&self) -> Result<Vec<String>> {
        self.tokens.entries.scopes()
    }

    /// Deletes what is known of `site`, and in every profile the tokens of it, of `hosts` and of what its pages called.
    pub fn forget(&self, site: &Origin, mut hosts: Vec<Origin>) -> Result<Forgotten> {
        let mut forgotten = Forgotten::default();
        let is_of_site = |scope: &String| scope.parse().is_ok_and(|origin| site.covers(&origin));
        hosts.push(site.clone());
        for scope in self.endpoints.entries.scopes()?.into_iter().filter(is_of_site) {
            hosts.extend(
                self.endpoints
                    .list(&scope, 0)?
                    .iter()
                    .filter_map(|endpoint| Origin::of(&endpoint.path)),
            );
            forgotten.endpoints += self.endpoints.entries.clear(&scope)?;
        }
        for scope in self.selectors.entries.scopes()?.into_iter().filter(is_of_site) {
            forgotten.selectors += self.selectors.entries.clear(&scope)?;
        }
        for profile in self.profiles_with_tokens()? {
            for (key, token) in self.tokens.entries.list(&profile)? {
                if hosts.iter().any(|host| host.covers(&token.item.origin)) {
                    forgotten.tokens += usize::from(self.tokens.entries.delete(&profile, &key)?);
                }
            }
        }
        Ok(forgotten)
    }
}

#[cfg(test)]
mod tests {
    use tabwright_store::MasterKey;

    use super::*;

    #[test]
    fn a_selector_is_fragile_over_30_percent_of_5_uses() {
        let fragile = |successes, failures| {
            SelectorHealth { selector: "a".into(), successes, failures }.warning().is_some()
        };
        assert!(!fragile(0, 4) && !fragile(4, 1) && !fragile(7, 3));
        assert!(fragile(3, 2) && fragile(0, 5) && fragile(69, 31));
    }

    #[test]
    fn the_oldest_entries_and_sites_make_room() {
        let home = tempfile::tempdir().unwrap();
        let knowledge =
            Knowledge::new(&Store::open_with_key(home.path(), MasterKey::generate()).unwrap());
        let site = |n: usize| format!("https://site{n:03}.example").parse().unwrap();
        for n in 0..MAX_PER_SITE + 5 {
            let selector = format!("#s{n:03}");
            knowledge.count_selector(&site(0), &selector, &selector, true).unwrap();
        }
        let kept = knowledge.selectors(&site(0), 0).unwrap();
        assert_eq!((kept.len(), kept[0].selector.as_str()), (MAX_PER_SITE, "#s005"));
        assert!(knowledge.selectors(&site(0), i64::MAX).unwrap().is_empty());

        for n in 1..=MAX_SITES {
            knowledge.count_selector(&site(n), "a", "a", true).unwrap();
        }
        assert!(knowledge.selectors(&site(0), 0).unwrap().is_empty());
        assert_eq!(knowledge.selectors(&site(MAX_SITES), 0).unwrap().len(), 1);
    }
}
