//! `[anonymization]`, and what it comes to for one session.

use serde::Deserialize;
use tabwright_core::session::{Anonymization, Mode};
use tabwright_core::{Error, Result, text};

use crate::{Detector, Entity, Pattern};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    mode: Option<Mode>,
    entities: Option<Vec<Entity>>,
    custom_patterns: Vec<Pattern>,
    profiles: Vec<Profile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    name: String,
    mode: Option<Mode>,
    entities: Option<Vec<Entity>>,
    #[serde(default)]
    custom_patterns: Vec<Pattern>,
}

impl Settings {
    /// Where the config demands anonymizing, a call can add to what is hidden but take nothing away.
    pub fn resolve(&self, asked: &Anonymization) -> Result<(Mode, Detector)> {
        let named = |name: &String| {
            self.profiles.iter().find(|profile| profile.name.eq_ignore_ascii_case(name)).ok_or_else(
                || {
                    let known: Vec<&str> =
                        self.profiles.iter().map(|profile| profile.name.as_str()).collect();
                    Error::invalid(format!(
                        "there is no anonymization profile {}",
                        text::quote(name)
                    ))
                    .hint(format!(
                        "[[anonymization.profiles]] in config.toml has: {}.",
                        if known.is_empty() { "none".into() } else { known.join(", ") }
                    ))
                },
            )
        };
        let profile = asked.profile.as_ref().map(named).transpose()?;
        let listed = asked
            .entities
            .iter()
            .map(|name| Entity::try_from(name.clone()).map_err(Error::invalid));
        let listed = Some(listed.collect::<Result<Vec<_>>>()?).filter(|listed| !listed.is_empty());

        let configured = self.entities.as_deref().unwrap_or(&Entity::ALL);
        let mut entities =
            listed.or_else(|| profile?.entities.clone()).unwrap_or_else(|| configured.to_vec());
        let mut mode = asked.mode.or_else(|| profile?.mode).or(self.mode).unwrap_or_default();
        if asked.is_required {
            entities.extend(configured);
            mode = mode.max(self.mode.unwrap_or_default());
        }
        let patterns = self
            .custom_patterns
            .iter()
            .chain(profile.iter().flat_map(|profile| &profile.custom_patterns));
        Ok((mode, Detector { entities, patterns: patterns.cloned().collect() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_cannot_weaken_what_the_config_demands() {
        let settings: Settings = toml::from_str("mode = 'redact'\nentities = ['email']").unwrap();
        let resolve = |is_required| {
            let asked = Anonymization {
                mode: Some(Mode::Tokenize),
                entities: vec!["IP".into()],
                profile: None,
                is_required,
            };
            settings.resolve(&asked).map(|(mode, detector)| (mode, detector.entities)).unwrap()
        };
        assert_eq!(resolve(false), (Mode::Tokenize, vec![Entity::Ip]));
        assert_eq!(resolve(true), (Mode::Redact, vec![Entity::Ip, Entity::Email]));
    }
}
