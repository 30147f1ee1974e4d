//! What a session may do. Rules come from the config, a profile and a call, and only ever add up.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use url::Url;

use super::domains::{self, Domain};
use crate::base::{Code, Error, Result};

/// `[security]`, and the same keys on a profile. An empty list restricts nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub allowed_domains: Vec<Domain>,
    pub strict_network: bool,
    pub anonymize: bool,
    pub allowed_tools: BTreeSet<String>,
    pub blocked_tools: BTreeSet<String>,
    pub max_navigations: Option<u32>,
    pub allow_attach: bool,
    pub allow_cross_profile_restore: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            allowed_domains: Vec::new(),
            strict_network: false,
            anonymize: false,
            allowed_tools: BTreeSet::new(),
            blocked_tools: BTreeSet::new(),
            max_navigations: None,
            allow_attach: true,
            allow_cross_profile_restore: true,
        }
    }
}

impl Rules {
    pub const KEYS: [&str; 8] = [
        "allowed_domains",
        "strict_network",
        "anonymize",
        "allowed_tools",
        "blocked_tools",
        "max_navigations",
        "allow_attach",
        "allow_cross_profile_restore",
    ];

    /// What both allow. Two lists with nothing in common are an error, as an empty one would allow everything.
    pub fn and(&self, other: &Self) -> Result<Self> {
        let disjoint = |key: &str| {
            Error::new(Code::PermissionDenied, format!("two `{key}` lists apply here, and they have nothing in common"))
                .hint("A profile or a call can narrow what [security] in config.toml allows, but not add to it.")
        };
        let allowed_domains = match (&self.allowed_domains[..], &other.allowed_domains[..]) {
            ([], only) | (only, []) => only.to_vec(),
            (ours, theirs) => {
                let both: Vec<Domain> = ours
                    .iter()
                    .flat_map(|one| theirs.iter().filter_map(|two| one.intersect(two)))
                    .collect();
                Some(both)
                    .filter(|both| !both.is_empty())
                    .ok_or_else(|| disjoint("allowed_domains"))?
            }
        };
        let allowed_tools = match self.allowed_tools.is_empty() || other.allowed_tools.is_empty() {
            true => &self.allowed_tools | &other.allowed_tools,
            false => Some(&self.allowed_tools & &other.allowed_tools)
                .filter(|both| !both.is_empty())
                .ok_or_else(|| disjoint("allowed_tools"))?,
        };
        Ok(Self {
            allowed_domains: domains::simplify(allowed_domains),
            strict_network: self.strict_network || other.strict_network,
            anonymize: self.anonymize || other.anonymize,
            allowed_tools,
            blocked_tools: &self.blocked_tools | &other.blocked_tools,
            max_navigations: self.max_navigations.into_iter().chain(other.max_navigations).min(),
            allow_attach: self.allow_attach && other.allow_attach,
            allow_cross_profile_restore: self.allow_cross_profile_restore
                && other.allow_cross_profile_restore,
        })
    }

    /// The rules that are set up when a session opens. The others are looked up at each call.
    pub fn standing(&self) -> Self {
        let Self { allowed_domains, strict_network, anonymize, .. } = self.clone();
        Self { allowed_domains, strict_network, anonymize, ..Self::default() }
    }

    /// Whether these forbid all that `other` does.
    pub fn are_within(&self, other: &Self) -> bool {
        self.and(other).is_ok_and(|both| self.and(self).is_ok_and(|ours| ours == both))
    }

    /// An allow-list need not name a tool that `is_always_listed`, but `blocked_tools` holds for it too.
    pub fn allows_tool(&self, name: &str, is_always_listed: bool) -> bool {
        let is_listed =
            is_always_listed || self.allowed_tools.is_empty() || self.allowed_tools.contains(name);
        is_listed && !self.blocked_tools.contains(name)
    }

    pub fn permits_url(&self, url: &Url) -> bool {
        self.allowed_domains.is_empty()
            || url.scheme() == "about"
            || self.allowed_domains.iter().any(|domain| domain.allows(url))
    }

    pub(crate) fn permits_cookie(&self, cookie: &crate::base::cookie::Cookie) -> bool {
        self.allowed_domains.is_empty()
            || self.allowed_domains.iter().any(|domain| domain.gets_cookie_of(&cookie.domain))
    }

    pub(crate) fn domain_list(&self) -> String {
        self.allowed_domains.iter().map(Domain::to_string).collect::<Vec<_>>().join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOOLS: [&str; 3] = ["click", "evaluate", "fill"];

    fn random_rules(random: &mut fastrand::Rng) -> Rules {
        let mut some = |all: &[&str]| {
            all.iter()
                .filter(|_| random.u8(..3) == 0)
                .map(|&one| one.to_owned())
                .collect::<BTreeSet<_>>()
        };
        let domains = some(&["a.test", "*.a.test", "b.a.test", "a.test:1", "c.test"]);
        Rules {
            allowed_domains: domains.iter().map(|domain| domain.parse().unwrap()).collect(),
            allowed_tools: some(&TOOLS),
            blocked_tools: some(&TOOLS),
            strict_network: random.bool(),
            anonymize: random.bool(),
            max_navigations: random.bool().then(|| random.u32(..3)),
            allow_attach: random.bool(),
            allow_cross_profile_restore: random.bool(),
        }
    }

    fn freedoms(rules: &Rules) -> Vec<bool> {
        let urls = ["a.test", "a.test:1", "b.a.test", "d.a.test:1", "c.test", "e.test"];
        let mut all = vec![
            !rules.strict_network,
            !rules.anonymize,
            rules.allow_attach,
            rules.allow_cross_profile_restore,
        ];
        all.extend(urls.map(|host| rules.permits_url(&format!("http://{host}").parse().unwrap())));
        all.extend(TOOLS.map(|tool| rules.allows_tool(tool, false)));
        all.extend((0..3).map(|used| rules.max_navigations.is_none_or(|most| used < most)));
        all
    }

    #[test]
    fn merged_rules_allow_exactly_what_both_do() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut merged = 0;
        for _ in 0..1000 {
            let (one, other) = (random_rules(&mut random), random_rules(&mut random));
            let Ok(both) = one.and(&other) else { continue };
            let expected: Vec<bool> =
                freedoms(&one).into_iter().zip(freedoms(&other)).map(|(a, b)| a && b).collect();
            assert_eq!(freedoms(&both), expected, "{one:?} {other:?}");
            assert!(both.are_within(&one) && both.are_within(&other));
            assert!(!one.are_within(&other) || freedoms(&one) == expected);
            merged += 1;
        }
        assert!(merged > 500);
    }

    #[test]
    fn the_keys_are_the_fields() {
        let fields = serde_json::to_value(Rules::default()).unwrap();
        assert!(fields.as_object().unwrap().keys().eq(Rules::KEYS));
    }
}
