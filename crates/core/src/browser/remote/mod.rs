//! A browser on another machine: a hosted one behind a WebSocket, or a session of a Selenium Grid.

mod capabilities;
mod endpoint;
mod grid;
mod leases;
mod socket;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use endpoint::{Endpoint, Unquoted};
use grid::Grid;
pub use grid::GridSession;
pub(crate) use leases::Leases;

use super::backend::{Backend, Capability, Link};
use crate::cdp::{Cdp, Transport};
use crate::{Caller, Config, Error, Result, Service};

/// Well within the shortest idle time that a Grid can be given, which is 10 s.
const HEARTBEAT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remote {
    profile: String,
    endpoint: Endpoint,
    headless: bool,
    args: Vec<String>,
}

/// Where the browser at the other end of a link runs.
#[derive(Clone)]
pub enum Place {
    Here,
    Hosted,
    Grid(Arc<GridSession>),
}

impl Place {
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
                    _ = cdp.run("Browser.getVersion", json!({})) => {}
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
        Ok(Self { profile: profile.into(), endpoint, headless, args: config.browser.args.clone() })
    }

    /// As the config has it now, so that a session which recovers uses a token that has been renewed.
    fn endpoint(&self, service: &Service) -> Endpoint {
        let current =
            service.config().ok().and_then(|config| config.profile(&self.profile)?.endpoint());
        current
            .filter(|current| current.origin() == self.endpoint.origin())
            .unwrap_or_else(|| self.endpoint.clone())
    }

    /// The Grid session that this profile had, if it still answers, or else a new one.
    async fn join_grid(&self, service: &Service, grid: Grid) -> Result<(Transport, GridSession)> {
        let (leases, key) = (&service.browsers.leases, self.key());
        let held = leases.get(service, &key).await?.map(|lease| grid.session(lease));
        // First, as while the Grid itself is out of reach the session may well be there.
        let slots = grid.slots().await?;
        if let Some(session) = &held
            && let Ok(transport) = session.connect().await
        {
            return Ok((transport, session.clone()));
        }
        if let Some(lost) = held {
            leases.set(service, &key, None).await?;
            tokio::spawn(async move { lost.delete().await });
        }
        let session =
            grid.start(capabilities::wanted(self, grid.capabilities(), &slots), &slots).await?;
        leases.set(service, &key, Some(session.lease.clone())).await?;
        Ok((session.connect().await?, session))
    }
}

#[async_trait]
impl Backend for Remote {
    fn key(&self) -> String {
        format!("{} {}", self.endpoint.origin(), self.profile)
    }

    fn is_owned(&self) -> bool {
        true
    }

    /// A service that is full or restarting is worth a longer wait.
    fn patience(&self, error: &Error) -> Duration {
        if error.retryable { Duration::from_secs(300) } else { super::backend::PATIENCE }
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

    async fn connect(&self, service: &Service) -> Result<Link> {
        let endpoint = self.endpoint(service);
        let (transport, place) = match Grid::at(&endpoint)? {
            Some(grid) => {
                let (transport, session) = Box::pin(self.join_grid(service, grid)).await?;
                (transport, Place::Grid(Arc::new(session)))
            }
            None => (Box::pin(socket::open_hosted(&endpoint)).await?, Place::Hosted),
        };
        Ok(Link { transport, session: None, pid: None, place })
    }

    async fn release(&self, service: &Service) {
        let (leases, key) = (&service.browsers.leases, self.key());
        if let (Ok(Some(grid)), Ok(Some(lease))) =
            (Grid::at(&self.endpoint(service)), leases.get(service, &key).await)
        {
            grid.session(lease).delete().await;
            let _ = leases.set(service, &key, None).await;
        }
    }
}
