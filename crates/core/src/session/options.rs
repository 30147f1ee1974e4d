//! What a session is opened with.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::config::Rules;
use crate::browser::Attached;

#[derive(Default)]
pub struct Opening {
    /// The caller's default if not given.
    pub profile: Option<String>,
    pub options: Options,
    /// Use this running browser instead of the profile's.
    pub attach: Option<Attached>,
}

/// What a session was opened with. It is saved, so that recovery brings back the same guards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub stealth: bool,
    /// Present exactly when `rules.anonymize` is set.
    pub anonymization: Option<Anonymization>,
    pub rules: Rules,
}

// The stricter one is the greater.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    #[serde(alias = "Tokenize", alias = "TOKENIZE")]
    Tokenize,
    #[serde(alias = "Redact", alias = "REDACT")]
    Redact,
}

/// How a call asked for its session to be anonymized. The extension that anonymizes gives it meaning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Anonymization {
    pub mode: Option<Mode>,
    pub entities: Vec<String>,
    pub profile: Option<String>,
    /// The config demands it, so the call's choices may only add to the config's.
    pub is_required: bool,
}
