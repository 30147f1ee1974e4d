//! Sessions, the page engine and the tool pipeline of tabwright.
//!
//! This crate knows nothing of MCP, the command line or any extension. A front end builds a
//! [`Service`] and hands it calls; an [`Extension`] adds tools and listens to [`Event`]s.
//!
//! The modules are floors, listed here from the ground up. Each imports only from those below it.

pub mod base;

pub mod cdp;

#[path = "browser/mod.rs"]
mod browser_floor;

#[path = "page/mod.rs"]
mod page_floor;

pub mod tab;

pub mod session;

pub mod pipeline;

mod tools;

mod released;

use std::sync::Arc;

pub use base::{
    Caller, Code, Config, Error, Home, Hosting, Result, config, mask, platform, schema, text,
};
pub use page::Input;
pub use page::view::pdf_process::{READ_PDF_VERB, read_pdf_from_stdin};
pub use pipeline::{Behavior, Call, Extension, Output, Peer, Reply, Secrets, Service, Tool};
#[allow(deprecated)]
pub use released::{NOT_MOVED, browser, files, page, security, tool};
pub use session::{Event, Redactor, Session};
pub use tab::Tab;
pub use tools::{preset_names, run_batch};

/// Core's tools come in by the same door as any extension's.
fn with_own_tools(more: Vec<Arc<dyn Extension>>) -> Vec<Arc<dyn Extension>> {
    std::iter::once(Arc::new(tools::Browsing) as _).chain(more).collect()
}

impl Service {
    /// Every tool that a service with these extensions would have.
    pub fn catalog(more: Vec<Arc<dyn Extension>>) -> Vec<Tool> {
        with_own_tools(more).into_iter().flat_map(Extension::tools).collect()
    }

    pub fn new(home: Home, hosting: Hosting, more: Vec<Arc<dyn Extension>>) -> Arc<Self> {
        Self::with_extensions(home, hosting, with_own_tools(more))
    }
}
