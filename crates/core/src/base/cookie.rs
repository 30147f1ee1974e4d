//! A cookie, with every attribute that Chrome keeps, and the sites that it belongs to.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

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
    pub fn is_of_a_neighbour(&self, site: &Url) -> bool {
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

    pub fn has_expired(&self) -> bool {
        self.expires >= 0.0 && self.expires <= jiff::Timestamp::now().as_second() as f64
    }

    pub fn to_param(&self) -> Value {
        let mut param = json!(self);
        if let Some(fields) = param.as_object_mut().filter(|_| self.expires < 0.0) {
            fields.shift_remove("expires");
        }
        param
    }
}
