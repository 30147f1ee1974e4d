//! The seam between the registry and a kind of adapter.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabwright_core::Service;

use crate::{Adapter, Failure, Operation, Origin, Registry};

/// Runs the adapters of one [`Kind`](crate::Kind).
#[async_trait]
pub trait Runner: Send + Sync {
    async fn run(&self, call: Invocation<'_>) -> Result<Value, Failure>;
}

/// One call, with its parameters already checked against the operation's schema.
pub struct Invocation<'a> {
    /// Gives the adapter's code, which a runner with a cache seldom needs.
    pub registry: &'a Registry,
    pub service: &'a Service,
    pub adapter: &'a Adapter,
    pub operation: &'a Operation,
    pub params: Value,
    /// The origin of the tab; never a pattern.
    pub origin: &'a Origin,
    /// The browser profile, for keeping one login's data apart from another's.
    pub profile: &'a str,
    pub timeout: Duration,
    pub page: Arc<dyn Page>,
}

/// The signed-in tab, as one call may use it.
#[async_trait]
pub trait Page: Send + Sync {
    /// Sends a request with the tab's login. The request and each redirect must stay within the manifest's reach.
    async fn fetch(&self, request: Request) -> Result<Response, Failure>;

    /// The text of each element that a CSS selector matches.
    async fn text(&self, selector: &str) -> Result<Vec<String>, Failure>;

    /// An attribute of each element that a CSS selector matches and that has it.
    async fn attribute(&self, _selector: &str, _name: &str) -> Result<Vec<String>, Failure> {
        Err(Failure::new(crate::Cause::AdapterFailed, "this page cannot give attributes"))
    }

    /// The placeholder for a credential, if the manifest may use it and it is stored.
    fn credential(&self, name: &str) -> Option<String>;
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Request {
    pub method: String,
    /// Absolute, or relative to the tab's origin.
    pub url: String,
    pub headers: Vec<(String, String)>,
    #[serde(skip)]
    pub body: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Response {
    pub status: u16,
    /// Where the redirects ended.
    pub url: String,
    pub headers: Vec<(String, String)>,
    #[serde(skip)]
    pub body: Vec<u8>,
}
