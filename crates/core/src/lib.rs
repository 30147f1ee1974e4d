//! Sessions, the page engine and the tool pipeline of tabwright.
//!
//! This crate knows nothing of MCP, the command line or any extension. A front end builds a
//! [`Service`] and hands it calls; an [`Extension`] adds tools and listens to [`Event`]s.

pub mod browser;
pub mod cdp;
pub mod config;
mod error;
mod extension;
pub mod files;
mod home;
mod ids;
pub mod mask;
pub mod page;
pub mod platform;
pub mod schema;
pub mod security;
mod service;
pub mod session;
mod state;
pub mod tab;
pub mod text;
pub mod tool;
mod tools;

pub use config::Config;
pub use error::{Code, Error, Result};
pub use extension::{Event, Extension, Input, Redactor, Secrets};
pub use home::Home;
pub use service::{Hosting, Service};
pub use session::Session;
pub use tab::Tab;
pub use tool::{Call, Caller, Output, Peer, Reply, Tool};
pub use tools::{NOT_MOVED, preset_names, run_batch};
