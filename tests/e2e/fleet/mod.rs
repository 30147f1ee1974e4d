//! The HTTP transport, and browsers on other machines.

mod conformance;
mod grid;
mod hosted;
mod http;
