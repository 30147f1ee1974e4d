//! Where a browser comes from.

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::attach::Attached;
use super::launch::Launched;
use super::remote::{Place, Remote};
use super::supplied::Supplied;
use crate::cdp::Transport;
use crate::{Code, Error, Result, Service};

pub(super) const PATIENCE: Duration = Duration::from_secs(30);

/// A CDP stream to a browser.
pub struct Link {
    pub transport: Transport,
    /// The session that stands for the browser, if the stream's own does not.
    pub session: Option<String>,
    pub pid: Option<u32>,
    pub place: Place,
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

#[async_trait]
pub trait Backend: Send + Sync {
    /// Sessions with the same key share one connection.
    fn key(&self) -> String;

    /// A browser that we do not own is a person's: it is never closed, and a tab is attached only when used.
    fn is_owned(&self) -> bool;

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
        if self.can(capability) {
            return Ok(());
        }
        let launched = "Use open_session on a profile that tabwright launches.";
        let (what, hint) = match capability {
            Capability::Uploads => ("upload files", launched),
            Capability::Downloads => ("follow downloads", launched),
            Capability::AllowedDomains => ("enforce allowed_domains", launched),
            Capability::Interrupts => ("stop a running script", launched),
            Capability::TabGroups => (
                "use tab groups",
                "Only an extension can. Run `tabwright install`, and open the profile chrome.",
            ),
        };
        Err(Error::new(Code::Unsupported, format!("{} cannot {what}", self.description()))
            .hint(hint))
    }

    /// Whether a person ends it in the ordinary way, so that its sessions close when it cannot be reached.
    fn comes_and_goes(&self) -> bool {
        false
    }

    /// How long to keep trying to get it back, when the last try failed with `error`.
    fn patience(&self, _error: &Error) -> Duration {
        PATIENCE
    }

    async fn connect(&self, service: &Service) -> Result<Link>;

    /// Its last session has left, whether it was connected or not.
    async fn release(&self, _service: &Service) {}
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
            _ => self.backend().key() == other.backend().key(),
        }
    }

    pub fn backend(&self) -> &dyn Backend {
        match self {
            Self::Launched(backend) => backend,
            Self::Attached(backend) => backend,
            Self::Supplied(backend) => backend,
            Self::Remote(backend) => backend,
        }
    }
}
