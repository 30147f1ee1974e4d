//! End-to-end tests: the real binary, real Chrome, and servers on loopback.

mod protocol;

mod cli;
mod fields;
mod navigation;
mod pointing;
mod processes;
mod refs;
mod sdk;
mod seeing;
mod sites;
