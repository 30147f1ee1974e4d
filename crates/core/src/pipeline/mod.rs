//! The one way from a caller to a tool and back: the service, its extensions, policy, and the words of a reply.

mod acting;
mod args;
mod call;
mod deadlines;
mod details;
mod extension;
mod finish;
mod jobs;
mod looking;
mod opening;
mod persons_turn;
pub(crate) mod policy;
mod redact;
pub mod render;
mod reply;
mod resolve;
mod run;
mod service;
mod steps;
mod tool;

pub use acting::Action;
pub use args::{MAX_REQUEST_BYTES, check_size, request_too_large};
pub use call::{Call, NoPeer, Peer};
pub use details::{DETAILS, Details, Reason, ViewHeading};
pub use extension::{BrowserSupplier, CallHook, Extension, Secrets};
pub(crate) use opening::open_session;
pub use persons_turn::{Going, PersonsTurn, TaughtStep};
pub use policy::{Asked, Behavior, Denial, check_address};
pub use reply::{Answer, Block, Body, Output, Reply, Setback, drop_nulls};
pub use service::Service;
pub use steps::{StepEvent, StepKind};
pub use tool::{Args, Effect, NoArgs, Scope, Tool};
