//! Runs the page engine's tests on the backend that `TABWRIGHT_TEST_BACKEND` names.

use crate::Rig;

/// What a rig needs to have running for its sessions.
pub enum Backend {
    Launched,
}

impl Backend {
    pub(crate) fn start(_rig: &Rig) -> Self {
        match std::env::var("TABWRIGHT_TEST_BACKEND").unwrap_or_default().as_str() {
            "" | "launched" => Self::Launched,
            other => panic!("TABWRIGHT_TEST_BACKEND names no backend: {other}"),
        }
    }

    /// The profile to open, unless the default one leads there.
    pub(crate) fn profile(&self) -> Option<&str> {
        match self {
            Self::Launched => None,
        }
    }
}
