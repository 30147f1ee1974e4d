//! A type for every command and event that we use, a module to a domain.
//!
//! Each has only the fields that we need. Generated bindings lag behind Chrome, and fail on an event
//! that has lost a field or on a required list that is empty.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::CdpEvent;

/// Declares commands, each as `"Domain.method" => Name { parameters } -> Reply;`. A parameter that is `None` is left out.
macro_rules! commands {
    ($($(#[$about:meta])* $method:literal => $name:ident {
        $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)?
    } -> $reply:ty;)*) => {$(
        $(#[$about])*
        #[derive(Clone, Default, serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* pub $field: $kind),* }

        impl crate::cdp::Command for $name {
            const METHOD: &'static str = $method;
            type Reply = $reply;
        }
    )*};
}

/// Declares structs that Chrome sends. A field that is missing has its default.
macro_rules! received {
    ($($(#[$about:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$attribute])* pub $field: $kind),* }
    )*};
}

/// Declares an enum of events, each as `"Domain.event" => Variant { parameters }`.
macro_rules! events {
    ($name:ident: $($(#[$about:meta])* $method:literal => $variant:ident {
        $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)?
    })*) => {
        pub enum $name { $($(#[$about])* $variant { $($field: $kind),* }),* }

        impl crate::cdp::Decode for $name {
            fn decode(event: &crate::cdp::CdpEvent<'_>) -> Option<Self> {
                match event.method {
                    $($method => {
                        #[derive(Default, serde::Deserialize)]
                        #[serde(default, rename_all = "camelCase")]
                        struct Params { $($(#[$attribute])* $field: $kind),* }
                        let Params { $($field),* } = event.parse()?;
                        Some(Self::$variant { $($field),* })
                    })*
                    _ => None,
                }
            }
        }
    };
}

pub mod browser;
pub mod dom;
pub mod emulation;
pub mod fetch;
pub mod input;
pub mod keeper;
pub mod network;
pub mod page;
pub mod relay;
pub mod runtime;
pub mod security;
pub mod service_worker;
pub mod storage;
pub mod target;
pub mod web_mcp;

pub trait Command: Serialize {
    const METHOD: &'static str;
    type Reply: DeserializeOwned;
}

/// A family of events.
pub trait Decode: Sized {
    /// `None` for an event of another family.
    fn decode(event: &CdpEvent<'_>) -> Option<Self>;
}

/// The reply to a command that has no result of interest.
pub type Done = IgnoredAny;

/// The parameters as they go on the wire.
pub fn params_of(command: &impl Command) -> Value {
    let mut params = serde_json::to_value(command).unwrap_or_default();
    if let Some(fields) = params.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    params
}

/// A command of any type, for a list that holds several.
pub struct AnyCommand {
    pub(super) method: &'static str,
    pub(super) params: Value,
}

impl<C: Command> From<C> for AnyCommand {
    fn from(command: C) -> Self {
        Self { method: C::METHOD, params: params_of(&command) }
    }
}
