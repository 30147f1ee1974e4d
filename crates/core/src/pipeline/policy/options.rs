//! From what a call asks for to what its session gets.

use crate::session::Mode;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::config::Rules;
use crate::base::{Code, Config, Error, Result};
use crate::browser::{Capability, Guards, Source};
use crate::pipeline::{Call, Denial};
use crate::session::{Anonymization, Options, Status};

/// The arguments that `open_session` and `attach_session` share.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Asked {
    stealth: bool,
    /// Show personal data as tokens.
    anonymize: bool,
    anonymization_mode: Option<Mode>,
    anonymization_entities: Vec<String>,
    anonymization_profile: Option<String>,
    allowed_domains: Vec<String>,
    /// Also block every request to hosts outside allowed_domains.
    strict_network: bool,
    allowed_tools: Vec<String>,
    blocked_tools: Vec<String>,
    max_navigations: Option<u32>,
    sanitize_content: Option<bool>,
    /// For a remote profile: take another browser, and not the one that its sessions share.
    own_browser: bool,
}

impl Asked {
    /// Accepted, but left out of the schema to keep it short.
    pub const UNLISTED: &[&str] = &[
        "strict_network",
        "anonymization_mode",
        "anonymization_entities",
        "anonymization_profile",
        "allowed_tools",
        "blocked_tools",
        "max_navigations",
        "sanitize_content",
        "own_browser",
    ];

    pub fn into_options(self) -> Result<Options> {
        if self.sanitize_content == Some(false) {
            return Err(Error::new(Code::Unsupported, "sanitize_content cannot be turned off")
                .hint("Leave it out."));
        }
        let (mode, entities, profile) =
            (self.anonymization_mode, self.anonymization_entities, self.anonymization_profile);
        let anonymization = Anonymization { mode, entities, profile, is_required: false };
        let anonymize = self.anonymize || anonymization != Anonymization::default();
        let rules = Rules {
            allowed_domains: self
                .allowed_domains
                .iter()
                .map(|entry| entry.parse().map_err(Error::invalid))
                .collect::<Result<_>>()?,
            strict_network: self.strict_network,
            anonymize,
            allowed_tools: self.allowed_tools.into_iter().collect(),
            blocked_tools: self.blocked_tools.into_iter().collect(),
            max_navigations: self.max_navigations,
            ..Rules::default()
        };
        Ok(Options {
            stealth: self.stealth,
            anonymization: anonymize.then_some(anonymization),
            rules,
        })
    }
}

/// What the config says of a profile, and of a browser that is attached under any name.
pub(crate) fn configured(
    config: &Config,
    profile: Option<&str>,
    source: Option<&Source>,
) -> Result<Rules> {
    let url = match source {
        Some(Source::Attached(attached)) => attached.url.as_ref(),
        _ => None,
    };
    let by_port = config.profiles.iter().filter(|profile| {
        url.is_some_and(|url| {
            profile.debug_port.is_some_and(|port| url.port_or_known_default() == Some(port))
                || profile.endpoint().is_some_and(|endpoint| endpoint.may_be_at(url))
        })
    });
    let profiles = profile.and_then(|name| config.profile(name)).into_iter().chain(by_port);
    profiles
        .into_iter()
        .try_fold(config.security.clone(), |rules, profile| rules.and(&profile.security))
}

/// Adds the config's rules and those of the sessions that share the browser, and sets `source` up to enforce them.
pub(crate) fn combine_options(
    call: &Call,
    profile: &str,
    mut options: Options,
    source: &mut Source,
) -> Result<Options> {
    let denied = |why: String| Error::new(Code::PermissionDenied, why);
    let configured = configured(call.config(), Some(profile), Some(source))?;
    if matches!(source, Source::Supplied(_)) && !configured.allow_attach {
        return Err(Denial::ProfileIsRunningBrowser { profile: profile.into() }.into_error());
    }
    super::check_tool_names(call, &options.rules, Code::InvalidArguments)?;
    let mut asked =
        options.rules.allowed_domains.iter().filter(|_| !configured.allowed_domains.is_empty());
    if let Some(outside) = asked.find(|asked| {
        !configured.allowed_domains.iter().any(|allowed| allowed.intersect(asked).is_some())
    }) {
        return Err(denied(format!(
            "{outside} is outside the allowed_domains in config.toml: {}",
            configured.domain_list()
        ))
        .hint("A call can narrow that list, but only the user can add to it."));
    }
    let asked = options.rules.clone();
    configured.and(&asked)?;
    options.rules = asked.and(&configured.standing())?;

    let siblings = call
        .service()
        .sessions
        .all()
        .into_iter()
        .filter(|other| other.status() != Status::Dead && other.source.is_same_browser(source));
    for sibling in siblings {
        let (id, theirs) = (&sibling.id, &sibling.options.rules);
        let both = options.rules.and(theirs);
        let same_network = |both: &Rules| {
            (&both.allowed_domains, both.strict_network)
                == (&theirs.allowed_domains, theirs.strict_network)
        };
        if source.driver().is_owned() && !both.as_ref().is_ok_and(same_network) {
            let why = format!(
                "session {id} is using the profile {profile} with other allowed_domains or strict_network, which all sessions of a profile must share"
            );
            return Err(Error::new(Code::ProfileInUse, why)
                .hint(format!("Close session {id} first, or open another profile.")));
        }
        let both = both?;
        if both != options.rules {
            call.add_meta(
                "_inherited",
                format!("The rules of session {id}, which uses the same browser, hold here too."),
            );
        }
        options.rules = both;
        options.anonymization = sibling.options.anonymization.clone().or(options.anonymization);
    }
    if configured.anonymize {
        options.anonymization.get_or_insert_default().is_required = true;
    }
    if options.rules.standing() != asked.and(&asked)?.standing() {
        let Rules { strict_network, anonymize, .. } = options.rules;
        let domains = &options.rules.allowed_domains;
        call.add_meta("_rules", serde_json::json!({ "allowed_domains": domains, "strict_network": strict_network, "anonymize": anonymize }));
    }
    equip(source, &options)?;
    Ok(options)
}

/// Sets `source` up to enforce the options, or says that it cannot.
fn equip(source: &mut Source, options: &Options) -> Result<()> {
    let (domains, strict) = (options.rules.allowed_domains.clone(), options.rules.strict_network);
    let unsupported = |why: &str, hint: &str| {
        Err(Error::new(Code::Unsupported, format!("strict_network cannot be guaranteed {why}"))
            .hint(hint))
    };
    if strict && domains.is_empty() {
        return Err(Error::invalid("strict_network needs allowed_domains")
            .hint("List the hosts that pages may reach."));
    }
    let reroutes = |arg: &String| {
        ["proxy", "host-resolver-rules", "host-rules"]
            .iter()
            .any(|name| arg.trim_start_matches('-').starts_with(name))
    };
    match source {
        Source::Launched(chrome) if strict && chrome.args.iter().any(reroutes) => unsupported(
            "with a proxy or host rules in [browser] args",
            "Remove those arguments, or do without strict_network.",
        ),
        Source::Launched(chrome) => {
            chrome.guards = Guards::new(domains, strict, options.stealth);
            Ok(())
        }
        _ if strict => unsupported(
            "in a browser that tabwright did not start",
            "Use open_session on a profile that tabwright launches.",
        ),
        _ if domains.is_empty() => Ok(()),
        other => other.driver().require(Capability::AllowedDomains),
    }
}
