//! End-to-end tests: the real binary, real Chrome, and servers on loopback.

mod adapters;
mod protocol;

mod attaching;
mod cli;
mod clients;
mod deadlines;
mod diagnosing;
mod dialects;
mod downloads;
mod extending;
mod fields;
mod fleet;
mod flows;
#[cfg(target_os = "linux")]
mod full_disk;
mod inspecting;
#[cfg(target_os = "linux")]
mod keyring;
mod limits;
mod live;
mod logins;
mod navigation;
mod outcomes;
mod page_scripts;
mod platforms;
mod pointing;
mod processes;
mod reading;
mod recording;
mod recovery;
mod refs;
mod relay;
mod released;
mod sdk;
mod seeing;
mod setup;
mod sites;
mod streams;
mod surviving;
mod trust;
