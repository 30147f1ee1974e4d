//! Offers the extension's browser to core, as the profile `chrome`.

use std::sync::Arc;

use async_trait::async_trait;
use tabwright_core::browser::{BrowserLocation, Capability, Link, Supplied};
use tabwright_core::pipeline::BrowserSupplier;
use tabwright_core::{Code, Error, Extension, Home, Result, Service};

use crate::sockets::{self, Line};

const PROFILE: &str = "chrome";

pub struct Relay;

impl Extension for Relay {
    fn supplier(self: Arc<Self>) -> Option<Arc<dyn BrowserSupplier>> {
        Some(self)
    }
}

/// Two browsers hold different logins, so neither is picked.
pub fn only_instance(home: &Home) -> Result<String> {
    let mut connected = sockets::connected(home);
    if connected.len() > 1 {
        let why = format!("the extension is connected in {} browser profiles", connected.len());
        return Err(Error::new(Code::TargetConflict, why).hint(
            "Press Disconnect in the extension's popup in every profile except the one to use.",
        ));
    }
    connected.pop_first().ok_or_else(|| sockets::not_connected(home))
}

#[async_trait]
impl BrowserSupplier for Relay {
    fn profile(&self) -> &'static str {
        PROFILE
    }

    fn is_available(&self, service: &Service) -> bool {
        !sockets::connected(service.home()).is_empty()
    }

    fn find(&self, service: &Service) -> Result<Supplied> {
        Ok(Supplied {
            profile: PROFILE.into(),
            address: only_instance(service.home())?,
            description: "the Chrome extension".into(),
            // An extension hears of a popup only after its first request has left.
            lacks: vec![Capability::AllowedDomains, Capability::Interrupts],
            ..Supplied::default()
        })
    }

    async fn connect(&self, service: &Service, address: &str) -> Result<Link> {
        let mut line = Line::open(service.home(), address)?;
        line.greet().await?;
        Ok(Link { transport: line.0, session: None, pid: None, place: BrowserLocation::Here })
    }
}
