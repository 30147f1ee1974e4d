//! Which hosts a session may reach. Hosts are compared as the browser reads them, after IDNA and IP parsing.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::base::Result;

/// One entry of `allowed_domains`: `example.com` (with its subdomains), `*.example.com` (those alone)
/// or an IP address, each with an optional port.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Domain {
    host: Host,
    subdomains_only: bool,
    port: Option<u16>,
}

impl Domain {
    pub fn allows(&self, url: &Url) -> bool {
        // A blob belongs to the origin that made it.
        let url::Origin::Tuple(_, host, port) = url.origin() else { return false };
        self.covers(&Self {
            host: without_root_dot(host),
            subdomains_only: false,
            port: Some(port),
        })
    }

    /// Whether a cookie with this `Domain` is sent to some host that this allows. Cookies ignore ports.
    pub(crate) fn gets_cookie_of(&self, cookie_domain: &str) -> bool {
        let Ok(host) = Host::parse(cookie_domain.trim_start_matches('.')) else { return false };
        let (ours, theirs) = (
            Self { port: None, ..self.clone() },
            Self { host: without_root_dot(host), subdomains_only: false, port: None },
        );
        ours.covers(&theirs) || (cookie_domain.starts_with('.') && theirs.covers(&ours))
    }

    /// Whether this allows everything that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let below = match (&self.host, &other.host) {
            (Host::Domain(parent), Host::Domain(child)) => {
                child.strip_suffix(parent).is_some_and(|s| s.ends_with('.'))
            }
            _ => false,
        };
        let same = self.host == other.host && (!self.subdomains_only || other.subdomains_only);
        (below || same) && self.port.is_none_or(|port| other.port == Some(port))
    }

    /// What both allow, if anything.
    pub fn intersect(&self, other: &Self) -> Option<Self> {
        let port = self.port.or(other.port);
        [self, other]
            .into_iter()
            .map(|one| Self { port, ..one.clone() })
            .find(|d| self.covers(d) && other.covers(d))
    }

    /// The `--host-resolver-rules` that let this through. Chrome has no rule for any subdomain on one port.
    pub(crate) fn resolver_rules(&self) -> Vec<String> {
        let host = &self.host;
        let exact = match self.port {
            _ if self.subdomains_only => None,
            Some(port) => Some(format!("MAP {host}:{port} {host}:{port}")),
            None => Some(format!("EXCLUDE {}", host.to_string().trim_matches(['[', ']']))),
        };
        let below = (matches!(host, Host::Domain(_)) && self.port.is_none())
            .then(|| format!("EXCLUDE *.{host}"));
        exact.into_iter().chain(below).collect()
    }
}

/// The same set of hosts in one canonical form: sorted, and with no entry that another covers.
pub(crate) fn simplify(mut domains: Vec<Domain>) -> Vec<Domain> {
    domains.sort_by_cached_key(Domain::to_string);
    domains.dedup();
    let is_needed =
        |domain: &&Domain| !domains.iter().any(|other| other != *domain && other.covers(domain));
    domains.iter().filter(is_needed).cloned().collect()
}

fn without_root_dot(host: Host) -> Host {
    match host {
        Host::Domain(name) => Host::Domain(name.strip_suffix('.').unwrap_or(&name).to_owned()),
        address => address,
    }
}

impl FromStr for Domain {
    type Err = String;

    fn from_str(entry: &str) -> Result<Self, String> {
        let invalid = || {
            format!(
                "{entry:?} is not a domain: write a host with no scheme or path, such as \"example.com\", \
                 \"*.example.com\", \"localhost:3000\" or \"192.0.2.7\""
            )
        };
        let text = entry.trim();
        if let Ok(address) = text.parse() {
            return Ok(Self { host: Host::Ipv6(address), subdomains_only: false, port: None });
        }
        let (text, subdomains_only) =
            text.strip_prefix("*.").map_or((text, false), |rest| (rest, true));
        let (text, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse().map_err(|_| invalid())?)),
            None => (text, None),
        };
        let host = without_root_dot(
            Host::parse(text.strip_prefix('.').unwrap_or(text)).map_err(|_| invalid())?,
        );
        // Names go on Chrome's command line, where a comma or a star would mean something.
        let plain = |label: &str| {
            !label.is_empty()
                && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        match &host {
            Host::Domain(name) if !name.split('.').all(plain) => Err(invalid()),
            Host::Ipv4(_) | Host::Ipv6(_) if subdomains_only => Err(invalid()),
            _ => Ok(Self { host, subdomains_only, port }),
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.subdomains_only { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl TryFrom<String> for Domain {
    type Error = String;

    fn try_from(entry: String) -> Result<Self, String> {
        entry.parse()
    }
}

impl From<Domain> for String {
    fn from(domain: Domain) -> Self {
        domain.to_string()
    }
}

/// Whether `url` names a link-local address, or one of the other places where clouds serve a machine's credentials.
/// Names are not resolved.
pub fn is_link_local(url: &Url) -> bool {
    let v4 =
        |address: Ipv4Addr| address.is_link_local() || address == Ipv4Addr::new(100, 100, 100, 200);
    match url.host() {
        Some(Host::Ipv4(address)) => v4(address),
        Some(Host::Ipv6(address)) => {
            let is_nat64 = address.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0];
            let embedded = address
                .to_ipv4()
                .or(is_nat64.then(|| Ipv4Addr::from_bits(address.to_bits() as u32)));
            address.is_unicast_link_local()
                || address == Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)
                || embedded.is_some_and(v4)
        }
        Some(Host::Domain(name)) => name.trim_end_matches('.') == "metadata.google.internal",
        None => false,
    }
}

/// `Fetch` patterns that take in every URL of which [`is_link_local`] holds, as Chrome spells it.
pub(crate) const LINK_LOCAL_PATTERNS: [&str; 4] =
    ["*169.254.*", "*100.100.100.200*", "*[*:*]*/*", "*metadata.google.internal*"];

#[cfg(test)]
mod tests {
    use super::*;

    fn domain(entry: &str) -> Domain {
        entry.parse().unwrap()
    }

    #[test]
    fn an_entry_allows_its_host_and_no_look_alike() {
        for (entry, url, allowed) in [
            ("example.com", "https://example.com/a", true),
            (" Example.COM. ", "wss://a.b.EXAMPLE.com.:8443", true),
            ("example.com", "blob:https://example.com/1", true),
            ("example.com", "https://notexample.com", false),
            ("example.com", "https://example.com.other.test", false),
            ("example.com", "https://example.com@other.test", false),
            ("example.com", "https://other.test\\@example.com", false),
            ("example.com", "https://other.test/example.com#.example.com", false),
            ("example.com", "https://ex\u{430}mple.com", false),
            ("example.com", "http://192.0.2.7", false),
            ("example.com", "data:text/html,example.com", false),
            ("example.com", "file://example.com/etc", false),
            ("bücher.example", "https://xn--bcher-kva.example", true),
            ("*.example.com", "https://example.com", false),
            ("*.example.com", "https://a.example.com", true),
            ("localhost:3000", "http://localhost:3000", true),
            ("localhost:3000", "http://localhost:3001", false),
            ("example.com:443", "https://example.com", true),
            ("localhost", "http://127.0.0.1", false),
            ("192.0.2.7", "http://0xc0000207", true),
            ("192.0.2.7", "http://192.0.2.7.other.test", false),
            ("2001:db8::1", "http://[2001:db8:0::1]:80", true),
            ("[2001:db8::1]:81", "http://[2001:db8::1]", false),
        ] {
            assert_eq!(domain(entry).allows(&url.parse().unwrap()), allowed, "{entry} {url}");
            assert_eq!(domain(&domain(entry).to_string()), domain(entry));
        }
    }

    #[test]
    fn a_malformed_entry_is_refused() {
        for entry in [
            "",
            "*",
            "a.*.com",
            "https://a.com",
            "a.com/path",
            "a.com,b.com",
            "a b",
            "a..b",
            "a:x",
            "*.10.0.0.1",
        ] {
            assert!(entry.parse::<Domain>().is_err(), "{entry}");
        }
    }

    #[test]
    fn an_intersection_allows_exactly_what_both_do() {
        let entries = [
            "a.test",
            "*.a.test",
            "b.a.test",
            "*.b.a.test:1",
            "a.test:1",
            "b.a.test:2",
            "c.test",
            "192.0.2.7",
        ];
        let hosts = ["a.test", "b.a.test", "c.b.a.test", "c.test", "192.0.2.7"];
        for (one, other) in
            entries.iter().flat_map(|one| entries.map(|other| (domain(one), domain(other))))
        {
            let both = one.intersect(&other);
            for url in
                hosts.iter().flat_map(|host| [1, 2].map(|port| format!("http://{host}:{port}")))
            {
                let url = url.parse().unwrap();
                let allowed = both.as_ref().is_some_and(|both| both.allows(&url));
                assert_eq!(allowed, one.allows(&url) && other.allows(&url), "{one} {other} {url}");
            }
        }
    }

    #[test]
    fn link_local_hosts_are_known_in_any_spelling() {
        let check = |host: &str| is_link_local(&format!("http://{host}/").parse().unwrap());
        for host in [
            "169.254.0.1",
            "2851995649",
            "0xa9.0xfe.0.1",
            "0251.0376.1",
            "[fe80::1]",
            "[febf::1]",
            "[::ffff:169.254.0.1]",
            "[64:ff9b::a9fe:1]",
            "[fd00:ec2::254]",
            "100.100.100.200",
            "Metadata.Google.Internal.",
        ] {
            assert!(check(host), "{host}");
        }
        for host in [
            "localhost",
            "127.0.0.1",
            "[::1]",
            "10.0.0.1",
            "169.255.0.1",
            "169.254.example.com",
            "[fec0::1]",
        ] {
            assert!(!check(host), "{host}");
        }
    }
}
