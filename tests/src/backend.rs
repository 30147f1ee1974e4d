//! Runs the page engine's tests on the backend that `TABWRIGHT_TEST_BACKEND` names.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::{EverydayChrome, Grid, Rig, eventually};

/// What a rig needs to have running for its sessions.
pub enum Backend {
    Launched,
    /// Through one Selenium Grid that all tests share.
    Grid,
    /// Through the extension, behind a person's tab. The test fails if that tab is ever hidden.
    Relay {
        chrome: Box<EverydayChrome>,
        may_blink: AtomicBool,
    },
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
            "relay" => {
                Self::Relay { chrome: EverydayChrome::start(rig).into(), may_blink: false.into() }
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
            Self::Relay { .. } => Some("chrome"),
        }
    }

    pub fn has_persons_tab_in_front(&self) -> bool {
        matches!(self, Self::Relay { .. })
    }

    /// For a page that makes Chrome itself bring a tab forward. The person's must still come back.
    pub fn let_front_tab_blink(&self) {
        if let Self::Relay { may_blink, .. } = self {
            may_blink.store(true, Ordering::Relaxed);
        }
    }

    /// Runs as a client ends, before its tabs close.
    pub(crate) fn check(&self) {
        let Self::Relay { chrome, may_blink } = self else { return };
        if may_blink.load(Ordering::Relaxed) {
            eventually("the person's tab is back in front", || {
                chrome.front_states().last().is_some_and(|state| state == "visible")
            });
        } else {
            assert_eq!(chrome.front_states(), ["visible"], "the person's tab left the front");
        }
    }
}
