//! Origins, and patterns over them such as `https://*.atlassian.net`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::Failure;

/// An `http` or `https` origin with its port. A leading `*.` stands for any subdomain, but not the domain itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Origin {
    secure: bool,
    wildcard: bool,
    host: String,
    /// Absent when it is the scheme's default.
    port: Option<u16>,
}

impl Origin {
    /// The origin of a web address; `None` for anything else, such as `about:blank`.
    pub fn of(url: &str) -> Option<Self> {
        Self::of_url(&Url::parse(url).ok()?)
    }

    pub fn of_url(url: &Url) -> Option<Self> {
        let secure = match url.scheme() {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        // An origin is written into a content security policy, where other characters have a meaning.
        let plain = |c: char| c.is_ascii_alphanumeric() || "-._[]:".contains(c);
        let host = url.host_str().filter(|host| host.chars().all(plain))?;
        Some(Self { secure, wildcard: false, host: host.to_owned(), port: url.port() })
    }

    pub fn is_pattern(&self) -> bool {
        self.wildcard
    }

    /// Whether every origin that `other` stands for is one that `self` stands for.
    pub fn covers(&self, other: &Self) -> bool {
        let below = other.host.strip_suffix(&self.host).is_some_and(|rest| rest.ends_with('.'));
        let same = self.host == other.host && self.wildcard == other.wildcard;
        self.secure == other.secure && self.port == other.port && (same || self.wildcard && below)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }
}

impl FromStr for Origin {
    type Err = Failure;

    /// Reads an origin, a pattern or a whole address, whose path is dropped.
    fn from_str(text: &str) -> Result<Self, Failure> {
        let refuse = |why: &str| {
            Failure::invalid(format!("{text:?} is not an origin: {why}"))
                .hint("Write it like https://github.com, http://localhost:3000 or https://*.atlassian.net.")
        };
        let (scheme, rest) =
            text.trim().split_once("://").ok_or_else(|| refuse("it lacks http:// or https://"))?;
        let (wildcard, rest) = rest.strip_prefix("*.").map_or((false, rest), |rest| (true, rest));
        let url = Url::parse(&format!("{scheme}://{rest}"))
            .map_err(|error| refuse(&error.to_string()))?;
        if !url.username().is_empty() || url.password().is_some() {
            // The text holds a password, so it is not repeated.
            return Err(Failure::invalid("an origin cannot hold a user name or password"));
        }
        let origin = Self::of_url(&url).ok_or_else(|| {
            refuse("it must be http or https, and `*` may only be the first label of the host")
        })?;
        if wildcard
            && !matches!(url.host(), Some(Host::Domain(host)) if host.trim_end_matches('.').contains('.'))
        {
            return Err(refuse("`*.` must be followed by a domain of at least two labels"));
        }
        Ok(Self { wildcard, ..origin })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.secure { "https" } else { "http" };
        write!(f, "{scheme}://{}{}", if self.wildcard { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl TryFrom<String> for Origin {
    type Error = Failure;

    fn try_from(text: String) -> Result<Self, Failure> {
        text.parse()
    }
}

impl From<Origin> for String {
    fn from(origin: Origin) -> Self {
        origin.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origin(text: &str) -> Origin {
        text.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_origin_agree() {
        for text in
            ["https://github.com", " HTTPS://GitHub.com:443/ ", "https://github.com/a/b?c#d"]
        {
            assert_eq!(origin(text).to_string(), "https://github.com");
        }
        assert_eq!(origin("http://[::1]:3000/x").to_string(), "http://[::1]:3000");
        assert_eq!(
            origin("https://*.Bücher.example").to_string(),
            "https://*.xn--bcher-kva.example"
        );
    }

    #[test]
    fn a_pattern_covers_subdomains_only() {
        let pattern = origin("https://*.atlassian.net");
        for inside in [
            "https://acme.atlassian.net",
            "https://a.b.atlassian.net",
            "https://*.eu.atlassian.net",
        ] {
            assert!(pattern.covers(&origin(inside)), "{inside}");
        }
        for outside in [
            "https://atlassian.net",
            "https://notatlassian.net",
            "https://acme.atlassian.net.example.com",
            "http://acme.atlassian.net",
            "https://acme.atlassian.net:8443",
        ] {
            assert!(!pattern.covers(&origin(outside)), "{outside}");
        }
        assert!(!origin("https://atlassian.net").covers(&pattern));
        assert!(!origin("http://localhost:3000").covers(&origin("http://localhost:3001")));
    }

    #[test]
    fn what_is_no_origin_is_refused() {
        for text in [
            "",
            "github.com",
            "file:///etc",
            "https://*",
            "https://*.com",
            "https://*.com.",
            "https://a.*.com",
            "https://*.10.0.0.1",
            "https://u:p@a.com",
            "https://a.com;script-src",
            "https://a,b.com",
        ] {
            assert!(text.parse::<Origin>().is_err(), "{text}");
        }
    }

    #[test]
    fn whatever_parses_prints_back_to_itself() {
        let mut rng = fastrand::Rng::with_seed(5);
        let parts = [
            "*.", "a", "B", ".", "com", ":", "80", "443", "/", "@", "é", "[", "::1]", " ", "%2a",
            "'",
        ];
        for _ in 0..5000 {
            let rest: String =
                (0..rng.usize(1..7)).map(|_| parts[rng.usize(..parts.len())]).collect();
            if let Ok(parsed) = format!("https://{rest}").parse::<Origin>() {
                assert_eq!(origin(&parsed.to_string()), parsed, "{rest}");
                assert!(parsed.covers(&parsed));
            }
        }
    }
}
