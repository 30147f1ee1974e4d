//! Site adapters, and what tabwright learns about the sites it visits.

mod actions;
mod authoring;
mod cli;
mod credentials;
mod extension;
mod failure;
mod generate;
mod knowledge;
mod learn;
mod manifest;
mod observer;
mod origin;
mod page;
pub mod params;
mod registry;
mod runner;
mod steps;
mod tools;
mod wasm;
mod webmcp;

pub use authoring::LiveCommand;
pub use cli::Command;
pub use extension::SiteIntel;
pub use failure::{Cause, Failure};
pub use manifest::{Manifest, Operation};
pub use origin::Origin;
pub use registry::{Adapter, Kind, Registry, Source};
pub use runner::{Invocation, Page, Request, Response, Runner};
