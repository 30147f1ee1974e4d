//! What `--tools` comes to: some of the native tools, or a dialect.

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::Value;
use tabwright_core::tool::Preferred;
use tabwright_core::{Output, Peer, Result, Service, Tool};

use super::{Host, choose};
use crate::dialect::{Dialect, Native};

/// The native calls that one request makes.
pub struct Request<'a> {
    pub host: &'a Host,
    pub peer: Arc<dyn Peer>,
    pub context: &'a RequestContext<RoleServer>,
}

#[async_trait]
impl Native for Request<'_> {
    async fn call(&self, tool: &str, args: Value) -> Output {
        self.host.call(tool, args, self.peer.clone(), self.context).await
    }
}

pub struct Offer {
    pub tools: Vec<Tool>,
    pub dialect: Option<Dialect>,
}

impl Offer {
    pub fn of(sets: &[String]) -> Result<Self> {
        let dialect = Dialect::chosen(sets)?;
        let tools = match dialect {
            Some(dialect) => dialect.tools(),
            None => choose(Service::catalog(crate::extensions()), sets)?,
        };
        Ok(Self { tools, dialect })
    }

    /// BrowserMCP's users expect the browser that they are signed in to.
    pub fn profile(&self, named: Option<String>) -> Preferred {
        match (named, self.dialect) {
            (Some(name), _) => Preferred::Named(name),
            (None, Some(Dialect::BrowserMcp)) => Preferred::Everyday,
            (None, _) => Preferred::Usual,
        }
    }

    pub async fn call(&self, request: &Request<'_>, name: &str, args: Value) -> Output {
        match self.dialect.zip(self.tools.iter().find(|tool| tool.name == name)) {
            Some((dialect, tool)) => dialect.call(request, tool, args).await,
            None => request.call(name, args).await,
        }
    }
}
