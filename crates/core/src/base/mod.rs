//! The lowest floor: what every other needs, and nothing that knows of a browser.

pub mod audit;
mod caller;
pub mod config;
pub(crate) mod cookie;
mod error;
mod file_roots;
pub(crate) mod files;
mod home;
pub mod http;
mod ids;
pub mod mask;
pub mod platform;
mod progress;
mod resources;
pub mod schema;
mod signal;
pub mod text;
pub mod unescape;

pub use caller::{Caller, Preferred};
pub use config::Config;
pub use error::{Code, Error, LogFailure, Result};
pub use file_roots::ROOTS_VARIABLE;
pub use files::{FileAccess, replace as replace_file};
pub use home::Home;
pub(crate) use ids::{Counter, SpareNumbers};
pub(crate) use progress::Cutoff;
pub use progress::{CallId, Progress};
pub use resources::Hosting;
pub(crate) use resources::Resources;
pub(crate) use signal::Signal;
