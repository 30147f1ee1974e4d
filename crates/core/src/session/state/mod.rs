//! Saved state: logins, tabs, and checkpoints of both. All of it is sealed in the store.

pub mod checkpoint;
mod cookie_copy;
mod half_pairs;
pub mod playwright;
mod recover;
pub mod storage;
pub mod tabs;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use super::Session;
use crate::base::Result;
use crate::base::cookie::Cookie;
use crate::browser::cookies;
pub(crate) use checkpoint::autosave;
pub(crate) use cookie_copy::{CookieCopies, CookieCopy, Restoration};
pub(crate) use recover::recover;

/// What makes a browser signed in to some origins.
#[derive(Default, Serialize, Deserialize)]
pub struct Logins {
    /// The origins, and the sibling hosts whose cookies they depend on.
    sites: Vec<Url>,
    pub cookies: Vec<Cookie>,
    pub storage: BTreeMap<String, storage::Shared>,
}

impl Logins {
    /// Only the cookies, which are read without asking any page.
    pub async fn cookies_of(session: &Session, origins: &[String]) -> Result<Self> {
        let mut sites: Vec<Url> = origins.iter().filter_map(|origin| origin.parse().ok()).collect();
        sites.extend(siblings(session, &sites));
        sites.retain(|site| session.options.rules.permits_url(site));
        let mut cookies = session.cookies().await?;
        cookies.retain(|cookie| sites.iter().any(|site| cookie.belongs_to(site)));
        Ok(Self { cookies, sites, storage: BTreeMap::new() })
    }

    pub async fn read(session: &Session, origins: &[String]) -> Result<Self> {
        let mut logins = Self::cookies_of(session, origins).await?;
        for origin in origins.iter().filter(|origin| session.permits_origin(origin)) {
            logins.storage.insert(origin.clone(), storage::read_shared(session, origin).await?);
        }
        Ok(logins)
    }

    /// What was there and could not be saved.
    pub fn skipped(&self) -> Vec<String> {
        self.storage.values().flat_map(|shared| shared.skipped.clone()).collect()
    }

    /// Replaces the logins of its own sites, and touches no others. Returns the cookies that could not be set.
    pub async fn write(&self, session: &Session) -> Result<Vec<String>> {
        let rules = &session.options.rules;
        for (origin, shared) in
            self.storage.iter().filter(|(origin, _)| session.permits_origin(origin))
        {
            storage::write_shared(session, origin, shared).await?;
        }
        let sites: Vec<Url> =
            self.sites.iter().filter(|site| rules.permits_url(site)).cloned().collect();
        let saved: Vec<Cookie> =
            self.cookies.iter().filter(|cookie| rules.permits_cookie(cookie)).cloned().collect();
        cookies::replace(&*session.browser()?, &sites, &saved).await
    }
}

impl Session {
    /// The profile's cookies, but for those of hosts outside `allowed_domains`. Tools read no others.
    pub(crate) async fn cookies(&self) -> Result<Vec<Cookie>> {
        let mut all = cookies::all(&*self.browser()?).await?;
        all.retain(|cookie| self.options.rules.permits_cookie(cookie));
        Ok(all)
    }

    fn permits_origin(&self, origin: &str) -> bool {
        origin.parse().is_ok_and(|url| self.options.rules.permits_url(&url))
    }
}

/// `app.example.com` may keep its login on `api.example.com`, which shows in the requests of its pages.
fn siblings(session: &Session, sites: &[Url]) -> Vec<Url> {
    let mut found = Vec::new();
    for tab in session.tabs() {
        for exchange in tab.network.lock().entries().filter(|exchange| exchange.is_from_script()) {
            let (Ok(page), Ok(mut asked)) =
                (Url::parse(&exchange.page_url), Url::parse(&exchange.url))
            else {
                continue;
            };
            let Some(host) =
                page.domain().filter(|_| sites.iter().any(|site| site.origin() == page.origin()))
            else {
                continue;
            };
            let parent = host
                .split_once('.')
                .map(|(_, parent)| parent)
                .filter(|parent| parent.contains('.'))
                .unwrap_or(host);
            if asked
                .domain()
                .is_some_and(|other| other != host && crate::base::cookie::is_under(other, parent))
            {
                asked = asked.origin().ascii_serialization().parse().unwrap_or(asked);
                found.extend((!found.contains(&asked)).then_some(asked));
            }
        }
    }
    found
}
