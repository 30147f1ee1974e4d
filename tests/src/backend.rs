//! Runs the page engine's tests on the backend that `TABWRIGHT_TEST_BACKEND` names.

use crate::{Grid, Rig};

/// What a rig needs to have running for its sessions.
pub enum Backend {
    Launched,
    /// Through one Selenium Grid that all tests share.
    Grid,
}

impl Backend {
    pub(crate) fn start(rig: &Rig) -> Self {
        match std::env::var("TABWRIGHT_TEST_BACKEND").unwrap_or_default().as_str() {
            "" | "launched" => Self::Launched,
            "grid" => {
                let path = rig.home().join("config.toml");
                let own = std::fs::read_to_string(&path).unwrap_or_default();
                std::fs::write(path, own + &Self::Grid.config()).unwrap();
                Self::Grid
            }
            other => panic!("TABWRIGHT_TEST_BACKEND names no backend: {other}"),
        }
    }

    /// What has to follow a test's own config.
    pub(crate) fn config(&self) -> String {
        match self {
            Self::Grid => Grid::shared().profile("grid") + "grid_wait_seconds = 120\n",
            _ => String::new(),
        }
    }

    /// The profile to open, unless the default one leads there.
    pub(crate) fn profile(&self) -> Option<&str> {
        match self {
            Self::Launched => None,
            Self::Grid => Some("grid"),
        }
    }
}
