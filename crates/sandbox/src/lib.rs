//! Runs WASM adapters on wasmtime, with only the powers that the user granted.
//!
//! This crate knows nothing of browsers or storage. A call reaches the world through the [`Host`] that
//! its caller supplies, and each use of it is first checked against the [`Powers`] and the [`Limits`].

pub mod artifact;
mod cache;
mod call;
mod engine;
mod error;
mod host;
mod limits;
mod platform;
mod powers;
pub mod scaffold;
pub mod toolchain;

pub use bindings::tabwright::adapter::host::Failure;
pub use engine::{Adapter, Operation, Outcome, Sandbox};
pub use error::Error;
pub use host::{Host, HostError, Request, Response};
pub use limits::Limits;
pub use powers::Powers;

/// The linker also gives these to a guest of 0.1.0, as that version is compatible by semver.
mod bindings {
    wasmtime::component::bindgen!({
        path: "sdk/wit/v0.1.1",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}
