//! Where one client's calls are carried out.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tabwright_core::base::{Preferred, ROOTS_VARIABLE};
use tabwright_core::{Caller, Home, Hosting, Output, Peer, Service, platform};
use tokio_util::sync::CancellationToken;

use super::http;
use crate::daemon::Client;

pub struct Host {
    home: Home,
    caller: Mutex<Arc<Caller>>,
    way: Way,
}

enum Way {
    Here(Arc<Service>),
    Daemon(Box<Client>),
}

fn new_client_id() -> String {
    format!("mcp-{:016x}", fastrand::u64(..))
}

impl Host {
    pub async fn start(home: Home, standalone: bool, profile: Preferred) -> Self {
        let service = standalone
            .then(|| Service::new(home.clone(), Hosting::Standalone, crate::extensions()));
        if let Some(service) = &service {
            service.start().await;
        }
        let mut caller = Caller { profile, ..Caller::here(new_client_id(), false) };
        // The caller's variables are handed to Chrome and to commands.
        caller.env.remove(http::TOKEN_VARIABLE);
        platform::complete_environment(&mut caller.env);
        Self::new(home, caller, service)
    }

    fn new(home: Home, caller: Caller, service: Option<Arc<Service>>) -> Self {
        let daemon = || Way::Daemon(Box::new(Client::new(home.clone(), caller.clone())));
        Self {
            way: service.map_or_else(daemon, Way::Here),
            caller: Mutex::new(Arc::new(caller)),
            home,
        }
    }

    fn service(&self) -> Option<&Arc<Service>> {
        match &self.way {
            Way::Here(service) => Some(service),
            Way::Daemon(_) => None,
        }
    }

    /// The same service for another client. One with a name outlasts the result; any other leaves with it.
    pub fn for_client(&self, name: Option<&str>) -> Self {
        let client = name.map_or_else(new_client_id, |name| format!("named-{name}"));
        let caller = Caller { client, is_lasting: name.is_some(), ..(*self.caller()).clone() };
        Self::new(self.home.clone(), caller, self.service().cloned())
    }

    fn caller(&self) -> Arc<Caller> {
        self.caller.lock().clone()
    }

    /// Replaces the client's roots. Those that the user gave the server stay.
    pub async fn set_roots(&self, roots: Vec<PathBuf>) {
        let own = std::env::var_os(ROOTS_VARIABLE).unwrap_or_default();
        let fits = |root: &PathBuf| std::env::join_paths([root]).is_ok();
        let all = std::env::split_paths(&own).chain(roots.into_iter().filter(fits));
        let mut caller = (*self.caller()).clone();
        let all = std::env::join_paths(all).unwrap_or_default();
        caller.env.insert(ROOTS_VARIABLE.into(), all.to_string_lossy().into());
        *self.caller.lock() = Arc::new(caller.clone());
        if let Way::Daemon(client) = &self.way {
            client.introduce_as(caller).await;
        }
    }

    pub async fn call(
        &self,
        tool: &str,
        args: Value,
        peer: Arc<dyn Peer>,
        cancel: CancellationToken,
    ) -> Output {
        match &self.way {
            Way::Here(service) => service.call(tool, args, self.caller(), peer, cancel).await,
            Way::Daemon(client) => client.call(tool, args, peer, cancel).await,
        }
    }

    /// A standalone server's sessions end with it.
    pub async fn stop(&self) {
        if let Some(service) = self.service() {
            service.stop().await;
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let caller = self.caller();
        if let Some(service) = self.service().filter(|_| !caller.is_lasting) {
            service.sessions.client_left(&caller.client);
        }
    }
}
