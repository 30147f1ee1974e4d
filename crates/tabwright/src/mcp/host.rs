//! Where one client's calls are carried out.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::Value;
use tabwright_core::base::Preferred;
use tabwright_core::{Caller, Home, Hosting, Output, Peer, Service};

use super::http;
use crate::daemon::Client;

pub struct Host {
    home: Home,
    caller: Arc<Caller>,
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
        Self::new(home, caller, service)
    }

    fn new(home: Home, caller: Caller, service: Option<Arc<Service>>) -> Self {
        let daemon = || Way::Daemon(Box::new(Client::new(home.clone(), caller.clone())));
        Self { way: service.map_or_else(daemon, Way::Here), caller: Arc::new(caller), home }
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
        let caller = Caller { client, is_lasting: name.is_some(), ..(*self.caller).clone() };
        Self::new(self.home.clone(), caller, self.service().cloned())
    }

    /// Runs a tool for the client that the request names, or else for this one.
    pub async fn call(
        &self,
        tool: &str,
        args: Value,
        peer: Arc<dyn Peer>,
        request: &RequestContext<RoleServer>,
    ) -> Output {
        let named = match http::client_name(request) {
            Ok(name) => name.map(|name| self.for_client(Some(name))),
            Err(error) => return Output::failed(tool, error),
        };
        let (host, cancel) = (named.as_ref().unwrap_or(self), request.ct.clone());
        match &host.way {
            Way::Here(service) => service.call(tool, args, host.caller.clone(), peer, cancel).await,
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
        if let Some(service) = self.service().filter(|_| !self.caller.is_lasting) {
            service.sessions.client_left(&self.caller.client);
        }
    }
}
