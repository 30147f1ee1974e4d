//! Where a browser comes from.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::attach::Attached;
use super::launch::Launched;
use super::remote::Remote;
use super::supplied::Supplied;
use super::{BrowserLocation, Pool};
use crate::base::{Code, Error, Home, Resources, Result};
use crate::cdp::Transport;

pub(crate) const RECONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// A CDP stream to a browser.
pub struct Link {
    pub transport: Transport,
    /// The session that stands for the browser, if the stream's own does not.
    pub session: Option<String>,
    pub pid: Option<u32>,
    pub place: BrowserLocation,
}

/// What not every backend can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    Uploads,
    Downloads,
    AllowedDomains,
    TabGroups,
    /// Stopping whatever script a page is running.
    Interrupts,
}

impl Capability {
    pub(crate) fn missing_from(self, browser: &str) -> Error {
        let launched =
            "Use open_session on a profile that tabwright launches, such as profile=default.";
        let (what, hint) = match self {
            Self::Uploads => ("upload files", launched),
            Self::Downloads => ("follow downloads", launched),
            Self::AllowedDomains => ("enforce allowed_domains", launched),
            Self::Interrupts => ("stop a running script", launched),
            Self::TabGroups => (
                "use tab groups",
                "They need tabwright's extension. Run `tabwright install`, then open_session with profile=chrome.",
            ),
        };
        Error::new(Code::Unsupported, format!("{browser} cannot {what}")).hint(hint)
    }
}

/// What a backend needs from the process that it runs in.
#[async_trait]
pub(crate) trait BrowserHost: Send + Sync {
    fn resources(&self) -> &Resources;

    fn browsers(&self) -> &Pool;

    /// Only the extension that supplied a browser knows how to reach it.
    async fn connect_supplied(&self, browser: &Supplied) -> Result<Link>;
}

#[async_trait]
pub(crate) trait BrowserBackend: Send + Sync {
    /// Sessions with the same key share one connection.
    fn key(&self) -> String;

    /// A browser that we do not own is a person's: it is never closed, and a tab is attached only when used.
    fn is_owned(&self) -> bool;

    fn downloads_folder(&self, home: &Home) -> Result<PathBuf> {
        home.folder("downloads")
    }

    /// What a refusal calls it.
    fn description(&self) -> &str {
        "this browser"
    }

    /// By default, all that Chrome's own protocol offers.
    fn can(&self, capability: Capability) -> bool {
        capability != Capability::TabGroups
    }

    /// Refuses by name what it cannot do.
    fn require(&self, capability: Capability) -> Result<()> {
        if self.can(capability) { Ok(()) } else { Err(capability.missing_from(self.description())) }
    }

    /// Whether a person ends it in the ordinary way, so that its sessions close when it cannot be reached.
    fn comes_and_goes(&self) -> bool {
        false
    }

    /// Whether a person can quit it, which ends its sessions instead of starting it again.
    fn has_window(&self) -> bool {
        false
    }

    /// Whether connecting may be given up half way. A launch is seen through, so that it can be undone.
    fn can_abandon_connecting(&self) -> bool {
        false
    }

    /// How long to keep trying to get it back, when the last try failed with `error`.
    fn reconnect_timeout(&self, _error: &Error) -> Duration {
        RECONNECT_TIMEOUT
    }

    async fn connect(&self, host: &dyn BrowserHost) -> Result<Link>;

    /// Its last session has left, whether it was connected or not.
    async fn release(&self, _host: &dyn BrowserHost) {}
}

/// A backend in the form that is saved with its session.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Launched(Launched),
    Attached(Attached),
    Supplied(Supplied),
    Remote(Remote),
}

impl Source {
    /// Whether both lead to one browser, whatever guards each would give it.
    pub fn is_same_browser(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Launched(one), Self::Launched(other)) => one.data_dir == other.data_dir,
            _ => self.driver().key() == other.driver().key(),
        }
    }

    pub(crate) fn driver(&self) -> &dyn BrowserBackend {
        match self {
            Self::Launched(backend) => backend,
            Self::Attached(backend) => backend,
            Self::Supplied(backend) => backend,
            Self::Remote(backend) => backend,
        }
    }
}
