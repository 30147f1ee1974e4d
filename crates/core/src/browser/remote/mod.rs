//! A browser on another machine: a hosted one behind a WebSocket, or a session of a Selenium Grid.

mod capabilities;
mod grid;
mod leases;
mod socket;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::backend::{Capability, Link};
use super::{BrowserBackend, BrowserHost};
use crate::base::config::Endpoint;
use crate::base::{Caller, Config, Error, LogFailure, Result};
use crate::cdp::{self, Cdp, Transport};
use grid::Grid;
pub use grid::GridSession;
pub(crate) use leases::Leases;

/// Well within the shortest idle time that a Grid can be given, which is 10 s.
const HEARTBEAT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remote {
    profile: String,
    endpoint: Endpoint,
    headless: bool,
    args: Vec<String>,
    /// Set for a browser that the profile's other sessions do not share.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    own_id: String,
}

/// Where the browser at the other end of a link runs.
#[derive(Clone)]
pub enum BrowserLocation {
    Here,
    Hosted,
    Grid(Arc<GridSession>),
}

impl BrowserLocation {
    /// Its disk is not ours, and is lost with it.
    pub fn is_remote(&self) -> bool {
        !matches!(self, Self::Here)
    }

    /// Keeps a remote browser from being ended as idle, and ends a connection that has died without closing.
    pub(super) async fn watch(self, cdp: Cdp) {
        let beat = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                tokio::select! {
                    _ = cdp.send(cdp::browser::GetVersion {}) => {}
                    () = self.given_up() => return cdp.disconnect(),
                }
            }
        };
        tokio::select! {
            () = beat => {}
            () = cdp.closed() => {}
        }
    }

    /// Resolves when a heartbeat that is still unanswered will stay so.
    async fn given_up(&self) {
        /// Long, as the answer may be behind a large screenshot on a slow line.
        const SILENCE: Duration = Duration::from_secs(20);
        let ended = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                if let Self::Grid(session) = self
                    && session.has_ended().await
                {
                    return;
                }
            }
        };
        let _ = tokio::time::timeout(SILENCE, ended).await;
    }
}

impl Remote {
    pub fn new(
        caller: &Caller,
        config: &Config,
        profile: &str,
        endpoint: Endpoint,
    ) -> Result<Self> {
        // A node need not have a display, whatever this machine has.
        let headless = super::launch::wants_headless(caller, config)?.unwrap_or(true);
        let args = config.browser.args.clone();
        Ok(Self { profile: profile.into(), endpoint, headless, args, own_id: String::new() })
    }

    pub(crate) fn unshared(self) -> Self {
        Self { own_id: format!("#{:x}", fastrand::u64(..)), ..self }
    }

    /// As the config has it now, so that a session which recovers uses a token that has been renewed.
    fn endpoint(&self, host: &dyn BrowserHost) -> Endpoint {
        let current = host
            .resources()
            .config()
            .ok()
            .and_then(|config| config.profile(&self.profile)?.endpoint());
        current
            .filter(|current| current.origin() == self.endpoint.origin())
            .unwrap_or_else(|| self.endpoint.clone())
    }

    /// The Grid session that this profile had, if it still answers, or else a new one.
    async fn join_grid(
        &self,
        host: &dyn BrowserHost,
        grid: Grid,
    ) -> Result<(Transport, GridSession)> {
        let (leases, key) = (&host.browsers().leases, self.key());
        let held = leases.get(host, &key).await?.map(|lease| grid.session(lease));
        // First, as while the Grid itself is out of reach the session may well be there.
        let slots = grid.slots().await?;
        if let Some(session) = &held
            && let Ok(transport) = session.connect().await
        {
            return Ok((transport, session.clone()));
        }
        if let Some(lost) = held {
            leases.set(host, &key, None).await?;
            tokio::spawn(async move { lost.delete().await });
        }
        let session =
            grid.start(capabilities::wanted(self, grid.capabilities(), &slots), &slots).await?;
        leases.set(host, &key, Some(session.lease.clone())).await?;
        Ok((session.connect().await?, session))
    }
}

#[async_trait]
impl BrowserBackend for Remote {
    fn key(&self) -> String {
        format!("{} {}", self.endpoint.origin(), self.profile) + &self.own_id
    }

    fn is_owned(&self) -> bool {
        true
    }

    /// A Grid's queue can take minutes, and is left by hanging up.
    fn can_abandon_connecting(&self) -> bool {
        true
    }

    /// A service that is full or restarting is worth a longer wait.
    fn reconnect_timeout(&self, error: &Error) -> Duration {
        if error.retryable { Duration::from_secs(300) } else { super::backend::RECONNECT_TIMEOUT }
    }

    fn description(&self) -> &str {
        if self.endpoint.grid.is_some() { "a Grid's browser" } else { "a browser behind cdp_url" }
    }

    fn can(&self, capability: Capability) -> bool {
        match capability {
            Capability::Uploads | Capability::AllowedDomains => true,
            Capability::Downloads => self.endpoint.grid.is_some(),
            _ => false,
        }
    }

    async fn connect(&self, host: &dyn BrowserHost) -> Result<Link> {
        let endpoint = self.endpoint(host);
        let (transport, place) = match Grid::at(&endpoint)? {
            Some(grid) => {
                let (transport, session) = Box::pin(self.join_grid(host, grid)).await?;
                (transport, BrowserLocation::Grid(Arc::new(session)))
            }
            None => (Box::pin(socket::open_hosted(&endpoint)).await?, BrowserLocation::Hosted),
        };
        Ok(Link { transport, session: None, pid: None, place })
    }

    async fn release(&self, host: &dyn BrowserHost) {
        let (leases, key) = (&host.browsers().leases, self.key());
        if let (Ok(Some(grid)), Ok(Some(lease))) =
            (Grid::at(&self.endpoint(host)), leases.get(host, &key).await)
        {
            grid.session(lease).delete().await;
            leases.set(host, &key, None).await.or_log("forget a Grid session");
        }
    }
}
