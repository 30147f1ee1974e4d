//! Finding out why a page is broken, slow or inaccessible. `sdk.rs` does it for a whole built app.

mod audits;
mod errors;
mod mocks;
mod traffic;
