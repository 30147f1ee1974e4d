//! A profile's `cdp_url` or `grid_url`, with the credentials that go there and nowhere else.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use base64::prelude::*;
use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::Profile;
use crate::base::{Result, mask, text};

const GRID_WAIT_SECONDS: u64 = 5;
const MAX_GRID_WAIT_SECONDS: u64 = 600;
/// These make the request what it is.
const OWN_HEADERS: [&str; 7] = [
    "connection",
    "content-length",
    "content-type",
    "sec-websocket-key",
    "sec-websocket-version",
    "transfer-encoding",
    "upgrade",
];

/// A config value that may hold a secret. It takes any type, as serde's type errors quote the value.
#[derive(Clone, Deserialize)]
pub struct Unquoted(Value);

impl fmt::Debug for Unquoted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(mask::MASK)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Endpoint {
    /// Without a user or a password, which have become a header.
    pub(crate) url: Url,
    headers: BTreeMap<String, String>,
    /// `None` for a `cdp_url`.
    pub(crate) grid: Option<GridOptions>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct GridOptions {
    pub capabilities: Map<String, Value>,
    /// How long to stay in a full Grid's queue.
    pub wait: Duration,
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin())
    }
}

impl Endpoint {
    /// `None` for a local profile. The error says what is wrong, and quotes no value.
    pub fn of(profile: &Profile) -> Result<Option<Self>, String> {
        check_keys(profile)?;
        let (mut url, grid) = match (&profile.cdp_url, &profile.grid_url) {
            (Some(url), _) => (address("cdp_url", url, "ws")?, None),
            (_, Some(url)) => (address("grid_url", url, "http")?, Some(grid_options(profile)?)),
            _ => return Ok(None),
        };
        let mut headers = BTreeMap::new();
        for (name, value) in table("headers", profile.headers.as_ref())? {
            if HeaderName::try_from(&name).is_err() {
                return Err("a key of `headers` is not a header's name".into());
            }
            if OWN_HEADERS.contains(&name.as_str()) {
                return Err(format!("the header `{name}` is tabwright's to set"));
            }
            let is_sendable =
                |value: &&str| value.is_ascii() && HeaderValue::from_str(value).is_ok();
            let value = value.as_str().map(str::trim).filter(is_sendable);
            let problem = || format!("the header `{name}` must be a string of printable ASCII");
            headers.insert(name.clone(), value.ok_or_else(problem)?.to_owned());
        }
        if !url.username().is_empty() || url.password().is_some() {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or(""));
            let pair = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
            if headers.insert("authorization".into(), format!("Basic {pair}")).is_some() {
                return Err(
                    "give a user in the address or an Authorization header, not both".into()
                );
            }
            let _ = (url.set_username(""), url.set_password(None));
        }
        Ok(Some(Self { url, headers, grid }))
    }

    /// The key that made the profile remote.
    pub fn key(&self) -> &'static str {
        if self.grid.is_some() { "grid_url" } else { "cdp_url" }
    }

    /// All of the address that may be shown: hosts put tokens in its path and its query.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// Whether `other` may lead to the same server. A machine has many names, so an unusual port is enough.
    pub(crate) fn may_be_at(&self, other: &Url) -> bool {
        let port = self.url.port_or_known_default();
        port == other.port_or_known_default()
            && (self.url.host() == other.host() || !matches!(port, Some(80 | 443)))
    }

    pub(crate) fn headers(&self) -> HeaderMap {
        let header = |(name, value): (&String, &String)| {
            let mut value = HeaderValue::from_str(value).ok()?;
            value.set_sensitive(true);
            Some((HeaderName::try_from(name).ok()?, value))
        };
        self.headers.iter().filter_map(header).collect()
    }

    /// The start of what the other side said, without any credential that it has echoed.
    pub(crate) fn quote(&self, words: &str) -> String {
        let mut secrets = self.secrets();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let line = words.trim().lines().next().unwrap_or("").to_owned();
        let line = secrets.iter().fold(line, |line, secret| line.replace(secret, mask::MASK));
        text::clip(line.trim(), 300).into_owned()
    }

    fn secrets(&self) -> Vec<String> {
        let mut found: Vec<String> = Vec::new();
        for value in self.headers.values() {
            let credential = value.split_once(' ').map_or(value.as_str(), |(_, rest)| rest);
            let pair =
                BASE64_STANDARD.decode(credential).ok().filter(|_| value.starts_with("Basic "));
            let pair = pair.and_then(|pair| String::from_utf8(pair).ok()).unwrap_or_default();
            found.extend(pair.splitn(2, ':').chain([credential]).map(String::from));
            // As in `Cookie`, which holds several. A short part is a name or a scheme.
            found.extend(
                value.split([' ', ';', '=']).filter(|part| part.len() > 8).map(String::from),
            );
        }
        let query = self.url.query().unwrap_or("").split('&');
        found.extend(query.filter_map(|pair| pair.splitn(2, '=').last()).map(String::from));
        found.extend(self.url.query_pairs().map(|(_, value)| value.into_owned()));
        // A short part of a path is a word, such as `hub`.
        found.extend(self.url.path().split('/').filter(|part| part.len() > 8).map(String::from));
        self.grid.iter().for_each(|grid| credentials_in(&grid.capabilities, &mut found));
        found.retain(|secret| secret.len() >= 4);
        found
    }
}

/// Hosted Grids take an access key among the capabilities.
fn credentials_in(table: &Map<String, Value>, found: &mut Vec<String>) {
    for (name, value) in table {
        match value {
            Value::String(text) if mask::is_credential(name, false) => found.push(text.clone()),
            Value::Object(inner) => credentials_in(inner, found),
            _ => {}
        }
    }
}

fn check_keys(profile: &Profile) -> Result<(), String> {
    let (is_hosted, is_grid) = (profile.cdp_url.is_some(), profile.grid_url.is_some());
    let places = [
        ("cdp_url", is_hosted),
        ("grid_url", is_grid),
        ("debug_port", profile.debug_port.is_some()),
        ("user_data_dir", profile.user_data_dir.is_some()),
    ];
    let mut given = places.into_iter().filter(|(_, is_given)| *is_given).map(|(key, _)| key);
    if let (true, Some(one), Some(other)) = (is_hosted || is_grid, given.next(), given.next()) {
        return Err(format!("`{one}` and `{other}` cannot both be given"));
    }
    let strays = [
        (
            profile.headers.is_some() && !is_hosted && !is_grid,
            "`headers` needs `cdp_url` or `grid_url`",
        ),
        (profile.capabilities.is_some() && !is_grid, "`capabilities` needs `grid_url`"),
        (profile.grid_wait_seconds.is_some() && !is_grid, "`grid_wait_seconds` needs `grid_url`"),
    ];
    strays.into_iter().find(|(is_stray, _)| *is_stray).map_or(Ok(()), |(_, why)| Err(why.into()))
}

fn address(key: &str, value: &Unquoted, scheme: &str) -> Result<Url, String> {
    let url = value.0.as_str().and_then(|text| Url::parse(text).ok());
    url.filter(|url| matches!(url.scheme().strip_prefix(scheme), Some("" | "s"))).ok_or_else(|| {
        format!("`{key}` must be an address that starts with {scheme}:// or {scheme}s://")
    })
}

fn table(key: &str, value: Option<&Unquoted>) -> Result<Map<String, Value>, String> {
    let Some(Unquoted(value)) = value else { return Ok(Map::new()) };
    value
        .as_object()
        .cloned()
        .ok_or_else(|| format!("`{key}` must be a table, as in {{ name = \"value\" }}"))
}

fn grid_options(profile: &Profile) -> Result<GridOptions, String> {
    let wait = profile.grid_wait_seconds.unwrap_or(GRID_WAIT_SECONDS);
    if wait > MAX_GRID_WAIT_SECONDS {
        return Err(format!("`grid_wait_seconds` may be at most {MAX_GRID_WAIT_SECONDS}"));
    }
    let capabilities = table("capabilities", profile.capabilities.as_ref())?;
    Ok(GridOptions { capabilities, wait: Duration::from_secs(wait) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Config;

    fn parse(keys: &str) -> crate::base::Result<Config> {
        Config::parse(format!("[[profiles]]\nname = \"far\"\n{keys}").as_bytes(), &[])
    }

    #[test]
    fn a_mistake_is_named_and_its_value_is_not() {
        let hosted = "cdp_url = 'wss://browsers.example/?token=hunter2'\n";
        for (keys, named) in [
            ("cdp_url = 'https://hunter2.example'".into(), "ws:// or wss://"),
            ("grid_url = 'hunter2'".into(), "http:// or https://"),
            ("grid_url = ['hunter2']".into(), "`grid_url` must be"),
            ("headers = { a = 'hunter2' }".into(), "needs `cdp_url`"),
            (format!("{hosted}debug_port = 1"), "`cdp_url` and `debug_port`"),
            (format!("{hosted}capabilities = {{}}"), "needs `grid_url`"),
            (format!("{hosted}headers = 'Bearer hunter2'"), "must be a table"),
            (format!("{hosted}headers = {{ 'Key: hunter2' = '' }}"), "not a header's name"),
            (format!("{hosted}headers = {{ Key = \"hunter2\\r\\nX: y\" }}"), "printable"),
            (format!("{hosted}headers = {{ Upgrade = 'hunter2' }}"), "tabwright's to set"),
            ("cdp_url = 'ws://a:hunter2@b'\nheaders = { Authorization = 'c' }".into(), "not both"),
        ] as [(String, &str); 11]
        {
            let message = parse(&keys).err().unwrap().message;
            assert!(message.contains(named) && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn echoed_credentials_are_masked() {
        let config = parse(
            "GRID_URL = 'https://ann:p%40ssword@grid.example/in-the-path/wd/hub?key=in%20query'\n\
             headers = { X-Key = 'Token in-header', Cookie = 'sid=in-a-cookie; a=b' }\n\
             capabilities = { 'cloud:options' = { accessKey = 'in-table', build = 'nightly' } }",
        );
        let profile = &config.unwrap().profiles[0];
        let endpoint = Endpoint::of(profile).unwrap().unwrap();
        assert_eq!(endpoint.headers()["authorization"], "Basic YW5uOnBAc3N3b3Jk");
        assert_eq!(
            endpoint.grid.as_ref().unwrap().capabilities["cloud:options"]["accessKey"],
            "in-table"
        );
        let echo = "nightly p@ssword YW5uOnBAc3N3b3Jk in-the-path in%20query in query in-header in-a-cookie in-table";
        assert_eq!(endpoint.quote(echo), format!("nightly{}", " REDACTED".repeat(8)));
        assert!(!format!("{profile:?} {endpoint:?}").contains("in-"));
    }
}
