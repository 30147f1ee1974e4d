//! Where a browser comes from.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::attach::Attached;
use super::launch::Launched;
use crate::cdp::Transport;
use crate::{Result, Service};

/// A CDP stream to a browser.
pub struct Link {
    pub transport: Transport,
    /// The session that stands for the browser, if the stream's own does not.
    pub session: Option<String>,
    pub pid: Option<u32>,
}

#[async_trait]
pub trait Backend: Send + Sync {
    /// Sessions with the same key share one connection.
    fn key(&self) -> String;

    /// A browser that we do not own is a person's: it is never closed, and a tab is attached only when used.
    fn is_owned(&self) -> bool;

    async fn connect(&self, service: &Service) -> Result<Link>;
}

/// A backend in the form that is saved with its session.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Launched(Launched),
    Attached(Attached),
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
        }
    }
}
