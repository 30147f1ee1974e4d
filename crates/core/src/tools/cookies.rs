//! Reading and changing cookies.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::cookie::Cookie;
use crate::base::{Error, Result, mask};
use crate::browser::cookies;
use crate::page::checked_url;
use crate::pipeline::{Call, Reply, Setback, Tool, check_address, drop_nulls};

pub(super) fn tool() -> Tool {
    Tool::typed("cookies", "Get, set or clear the cookies of a site, by default the tab's.", run)
        .beside_tab()
        .paged()
        .destructive()
        .positional(&["action", "name", "value"])
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CookieAction {
    Get,
    Set,
    Clear,
}

#[derive(Debug, Deserialize, JsonSchema)]
enum SameSite {
    Strict,
    Lax,
    None,
}

#[derive(Deserialize, JsonSchema)]
struct Cookies {
    action: CookieAction,
    url: Option<String>,
    name: Option<String>,
    value: Option<String>,
    /// Also for its subdomains.
    domain: Option<String>,
    path: Option<String>,
    /// Unix seconds.
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    secure: Option<bool>,
    same_site: Option<SameSite>,
}

async fn run(call: Call, args: Cookies) -> Result<Reply, Setback> {
    let (browser, here) = (call.session()?.browser()?, call.tab()?.url());
    let domain = args.domain.as_ref().map(|domain| domain.trim_start_matches('.').to_lowercase());
    let site =
        checked_url(call.config(), args.url.as_ref().or(domain.as_ref()).unwrap_or(&here), &here)?;
    let host = site
        .host_str()
        .ok_or_else(|| Error::invalid("the tab is on no site").hint("Give `url`."))?;
    if !call.session()?.options.rules.allowed_domains.is_empty() {
        check_address(call.session()?, call.config(), &site)?;
    }
    if args.action == CookieAction::Set {
        let (Some(name), Some(value)) = (args.name, args.value) else {
            return Err(Error::invalid("set needs `name` and `value`").into());
        };
        let is_name = site.domain().is_some_and(|name| name.contains('.'));
        let cookie = Cookie {
            name: name.clone(),
            value,
            domain: domain
                .filter(|_| is_name)
                .map_or_else(|| host.into(), |domain| format!(".{domain}")),
            path: args.path.unwrap_or_else(|| "/".into()),
            expires: args.expires.unwrap_or(-1.0),
            http_only: args.http_only,
            secure: args.secure.unwrap_or(args.url.is_some() && site.scheme() == "https"),
            same_site: args.same_site.map(|choice| format!("{choice:?}")),
            ..Cookie::default()
        };
        if !cookies::set(&browser, &[cookie]).await?.is_empty() {
            return Err(Error::invalid("Chrome refused the cookie").hint(
                "Check `expires` and the value. SameSite None and a __Host- name need `secure`.",
            ).into());
        }
        return Ok(Reply::data(json!({ "name": name, "set": true })));
    }
    let mut found = call.session()?.cookies().await?;
    found.retain(|cookie| {
        cookie.is_sent_to(host)
            && args.name.as_ref().is_none_or(|name| *name == cookie.name)
            && args.path.as_ref().is_none_or(|path| *path == cookie.path)
    });
    if args.action == CookieAction::Clear {
        cookies::delete(&browser, &found).await;
        return Ok(Reply::data(json!({ "cleared": found.len() })));
    }
    let describe = |cookie: &Cookie| {
        // What a page's script cannot read, a model should not either.
        let value =
            if cookie.http_only && !call.caller().is_user { mask::MASK } else { &cookie.value };
        let mut entry = json!({
            "name": cookie.name, "value": value, "domain": cookie.domain, "path": cookie.path, "http_only": cookie.http_only, "secure": cookie.secure,
            "same_site": cookie.same_site, "expires": (cookie.expires >= 0.0).then_some(cookie.expires as i64),
            "partition": cookie.partition_key.as_ref().map(|key| &key.top_level_site),
        });
        drop_nulls(&mut entry);
        entry
    };
    Ok(Reply::page_data(found.iter().map(describe).collect::<Value>()))
}
