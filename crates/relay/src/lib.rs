//! A person's everyday Chrome as one more backend, reached through an extension and not a debugging port.
//!
//! ```text
//! daemon ── owner-only socket ── host ── native messaging ── extension ── chrome.debugger ── tab
//! ```
//!
//! The extension poses as a browser's CDP endpoint, so core drives it as it does any other.

mod checks;
mod command;
mod files;
pub mod host;
mod install;
mod sockets;
mod supplier;
pub mod wire;

pub use checks::checks;
pub use command::{Command, self_reload};
pub use supplier::Relay;

/// Follows from the `key` in the extension's manifest, wherever it is unpacked.
pub const EXTENSION_ID: &str = "dpppdppgnlcijmbhnbkmmoooigiaabnj";

fn extension_origin() -> String {
    format!("chrome-extension://{EXTENSION_ID}/")
}
