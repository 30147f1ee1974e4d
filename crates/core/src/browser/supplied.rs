//! A person's browser that an extension of tabwright knows how to reach.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::backend::{Capability, Link};
use super::{BrowserBackend, BrowserHost};
use crate::base::Result;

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
impl BrowserBackend for Supplied {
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

    async fn connect(&self, host: &dyn BrowserHost) -> Result<Link> {
        host.connect_supplied(self).await
    }
}
