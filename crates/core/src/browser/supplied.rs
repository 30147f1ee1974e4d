//! A person's browser that an extension of tabwright knows how to reach.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::backend::{Backend, Capability, Link};
use crate::{Code, Error, Result, Service};

/// The event by which a supplied browser says that the person wants its sessions ended. It has a `reason`.
pub const DISMISSED: &str = "Tabwright.dismissed";

/// Offers a browser under a profile's name.
#[async_trait]
pub trait Supplier: Send + Sync {
    fn profile(&self) -> &'static str;

    /// While it is, the profile is the command line's default.
    fn is_available(&self, service: &Service) -> bool;

    /// The browser that a session opened now would get.
    fn find(&self, service: &Service) -> Result<Supplied>;

    /// Connects to that same browser, also from a later daemon.
    async fn connect(&self, service: &Service, address: &str) -> Result<Link>;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Supplied {
    pub profile: String,
    /// Only its supplier knows what this means.
    pub address: String,
    pub description: String,
    pub lacks: Vec<Capability>,
    /// The call did not name the profile.
    pub is_default: bool,
}

#[async_trait]
impl Backend for Supplied {
    fn key(&self) -> String {
        format!("{} {}", self.profile, self.address)
    }

    fn is_owned(&self) -> bool {
        false
    }

    fn comes_and_goes(&self) -> bool {
        true
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn can(&self, capability: Capability) -> bool {
        !self.lacks.contains(&capability)
    }

    async fn connect(&self, service: &Service) -> Result<Link> {
        let supplier = service.supplier(&self.profile).ok_or_else(|| {
            Error::new(Code::Unsupported, format!("this build cannot reach {}", self.description))
        })?;
        supplier.connect(service, &self.address).await
    }
}
