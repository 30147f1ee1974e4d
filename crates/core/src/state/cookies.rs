//! Cookies, with every attribute that Chrome keeps.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::Result;
use crate::browser::Browser;

/// As CDP has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot if subdomains get it too.
    pub domain: String,
    pub path: String,
    /// Seconds since the epoch, or -1 for the life of the browser.
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_scheme: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_port: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<Partition>,
    /// Of a sandboxed frame, and gone with it.
    #[serde(skip_serializing)]
    pub partition_key_opaque: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Partition {
    pub top_level_site: String,
    pub has_cross_site_ancestor: bool,
}

pub fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

impl Cookie {
    pub fn is_sent_to(&self, host: &str) -> bool {
        self.domain.strip_prefix('.').map_or(self.domain == host, |domain| is_under(host, domain))
    }

    /// Whether it is part of a login at `site`: sent there, or held by another site's frame on its pages.
    pub fn belongs_to(&self, site: &Url) -> bool {
        let host = site.host_str().unwrap_or("");
        let top = self.partition_key.as_ref().and_then(|key| Url::parse(&key.top_level_site).ok());
        self.is_sent_to(host)
            || top.is_some_and(|top| top.host_str().is_some_and(|top| is_under(host, top)))
    }

    /// Cookies ignore ports, so two apps on one host get each other's.
    fn is_of_a_neighbour(&self, site: &Url) -> bool {
        let is_usual = |port| matches!(port, 80 | 443);
        let own = site.port_or_known_default().map_or(0, i64::from);
        self.source_port
            .is_some_and(|port| port > 0 && port != own && !(is_usual(port) && is_usual(own)))
    }

    /// Setting one replaces the other.
    pub fn has_place_of(&self, other: &Self) -> bool {
        (&self.name, &self.domain, &self.path, &self.partition_key)
            == (&other.name, &other.domain, &other.path, &other.partition_key)
    }

    fn has_expired(&self) -> bool {
        self.expires >= 0.0 && self.expires <= jiff::Timestamp::now().as_second() as f64
    }

    fn to_param(&self) -> Value {
        let mut param = json!(self);
        if let Some(fields) = param.as_object_mut().filter(|_| self.expires < 0.0) {
            fields.shift_remove("expires");
        }
        param
    }
}

pub async fn all(browser: &Browser) -> Result<Vec<Cookie>> {
    #[derive(Deserialize)]
    struct Jar {
        cookies: Vec<Cookie>,
    }
    let jar: Jar = browser.cdp.call("Storage.getCookies", json!({})).await?;
    Ok(jar.cookies.into_iter().filter(|cookie| !cookie.partition_key_opaque).collect())
}

pub async fn of_sites(browser: &Browser, sites: &[Url]) -> Result<Vec<Cookie>> {
    Ok(all(browser)
        .await?
        .into_iter()
        .filter(|cookie| sites.iter().any(|site| cookie.belongs_to(site)))
        .collect())
}

/// One at a time, as a cookie that Chrome refuses would fail all that came with it.
async fn put(browser: &Browser, cookies: impl Iterator<Item = Cookie>) {
    let sent: Vec<_> = cookies
        .map(|cookie| {
            browser.cdp.run("Storage.setCookies", json!({ "cookies": [cookie.to_param()] }))
        })
        .collect();
    futures::future::join_all(sent).await;
}

/// Returns the names of those that were not set, as they have expired or Chrome refuses them.
pub async fn set(browser: &Browser, cookies: &[Cookie]) -> Result<Vec<String>> {
    put(browser, cookies.iter().filter(|cookie| !cookie.has_expired()).cloned()).await;
    let jar = all(browser).await?;
    let is_set = |cookie: &&Cookie| {
        jar.iter().any(|held| held.has_place_of(cookie) && held.value == cookie.value)
    };
    Ok(cookies.iter().filter(|cookie| !is_set(cookie)).map(|cookie| cookie.name.clone()).collect())
}

pub async fn delete(browser: &Browser, cookies: &[Cookie]) {
    put(browser, cookies.iter().map(|cookie| Cookie { expires: 1.0, ..cookie.clone() })).await;
}

/// Leaves these sites with the saved cookies and no others, so that two people's logins never mix.
pub async fn replace(browser: &Browser, sites: &[Url], saved: &[Cookie]) -> Result<Vec<String>> {
    let mut left_over = all(browser).await?;
    left_over.retain(|cookie| {
        sites.iter().any(|site| cookie.belongs_to(site) && !cookie.is_of_a_neighbour(site))
    });
    delete(browser, &left_over).await;
    set(browser, saved).await
}

/// Never puts a saved cookie over one that the browser has, which may be newer.
pub async fn add_missing(browser: &Browser, saved: &[Cookie]) -> Result<()> {
    let jar = all(browser).await?;
    let missing: Vec<Cookie> = saved
        .iter()
        .filter(|cookie| !jar.iter().any(|held| held.has_place_of(cookie)))
        .cloned()
        .collect();
    set(browser, &missing).await.map(drop)
}
