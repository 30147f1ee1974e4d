//! End-to-end tests: the real binary, real Chrome, and servers on loopback.

mod adapters;
mod protocol;

mod attaching;
mod cli;
mod dialects;
mod downloads;
mod extending;
mod fields;
mod fleet;
mod inspecting;
mod limits;
mod logins;
mod navigation;
mod page_scripts;
mod pointing;
mod processes;
mod recording;
mod recovery;
mod refs;
mod relay;
mod released;
mod sdk;
mod seeing;
mod sites;
mod trust;
