//! One connection to one browser, shared by the sessions that use it.

use std::time::Duration;

use async_trait::async_trait;

pub use crate::base::config::{Endpoint, Unquoted};
pub use crate::browser_floor::BrowserLocation as Place;
pub use crate::browser_floor::*;
pub use crate::pipeline::BrowserSupplier as Supplier;
use crate::{Error, Result, Service};

#[deprecated(note = "decode `cdp::relay::Event`")]
pub const DISMISSED: &str = "Tabwright.dismissed";

#[deprecated(note = "a session's browser is asked through `Session::require` and `Browser`")]
#[async_trait]
pub trait Backend: Send + Sync {
    fn key(&self) -> String;

    fn is_owned(&self) -> bool;

    fn description(&self) -> &str {
        "this browser"
    }

    fn can(&self, capability: Capability) -> bool {
        capability != Capability::TabGroups
    }

    fn require(&self, capability: Capability) -> Result<()> {
        if self.can(capability) { Ok(()) } else { Err(capability.missing_from(self.description())) }
    }

    fn comes_and_goes(&self) -> bool {
        false
    }

    fn patience(&self, _error: &Error) -> Duration {
        RECONNECT_TIMEOUT
    }

    async fn connect(&self, service: &Service) -> Result<Link>;

    async fn release(&self, _service: &Service) {}
}

#[async_trait]
impl<T: BrowserBackend> Backend for T {
    fn key(&self) -> String {
        BrowserBackend::key(self)
    }

    fn is_owned(&self) -> bool {
        BrowserBackend::is_owned(self)
    }

    fn description(&self) -> &str {
        BrowserBackend::description(self)
    }

    fn can(&self, capability: Capability) -> bool {
        BrowserBackend::can(self, capability)
    }

    fn comes_and_goes(&self) -> bool {
        BrowserBackend::comes_and_goes(self)
    }

    fn patience(&self, error: &Error) -> Duration {
        self.reconnect_timeout(error)
    }

    async fn connect(&self, service: &Service) -> Result<Link> {
        BrowserBackend::connect(self, service).await
    }

    async fn release(&self, service: &Service) {
        BrowserBackend::release(self, service).await
    }
}

impl Source {
    #[deprecated(note = "a session's browser is asked through `Session::require` and `Browser`")]
    pub fn backend(&self) -> &dyn Backend {
        match self {
            Self::Launched(backend) => backend,
            Self::Attached(backend) => backend,
            Self::Supplied(backend) => backend,
            Self::Remote(backend) => backend,
        }
    }
}
