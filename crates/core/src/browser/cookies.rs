//! Reading and writing a browser's cookies.

use futures::future::join_all;
use url::Url;

use super::Browser;
use crate::base::cookie::Cookie;
use crate::base::{LogFailure, Result};
use crate::cdp;

pub async fn all(browser: &Browser) -> Result<Vec<Cookie>> {
    let jar = browser.cdp.send(cdp::storage::GetCookies {}).await?;
    Ok(jar.cookies.into_iter().filter(|cookie| !cookie.partition_key_opaque).collect())
}

/// One at a time, as a cookie that Chrome refuses would fail all that came with it.
async fn put(browser: &Browser, cookies: impl Iterator<Item = Cookie>) {
    let set = |cookie: Cookie| {
        browser.cdp.send(cdp::storage::SetCookies { cookies: vec![cookie.to_param()] })
    };
    for outcome in join_all(cookies.map(set).collect::<Vec<_>>()).await {
        outcome.or_log("set a cookie");
    }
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

/// Leaves the browser with exactly these cookies.
pub async fn replace_all(browser: &Browser, wanted: &[Cookie]) -> Result<()> {
    let held = all(browser).await?;
    let unwanted: Vec<Cookie> = held
        .iter()
        .filter(|cookie| !wanted.iter().any(|other| other.has_place_of(cookie)))
        .cloned()
        .collect();
    delete(browser, &unwanted).await;
    put(browser, wanted.iter().filter(|cookie| !held.contains(cookie)).cloned()).await;
    // Setting reports no failure, and a browser that has ended meanwhile must not count as restored.
    all(browser).await.map(drop)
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
