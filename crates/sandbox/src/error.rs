use std::time::Duration;

use crate::{Failure, artifact::API_VERSIONS};

/// Why an adapter was refused or stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this is not a WASM component: {0}")]
    NotComponent(String),
    #[error("this component is not a tabwright adapter: {0}")]
    NotAdapter(String),
    #[error(
        "the adapter is built for version {0} of the adapter API, and this tabwright supports {all}", all = API_VERSIONS.join(" and ")
    )]
    UnsupportedVersion(String),
    #[error("the adapter is larger than {}", size(*.0))]
    TooLarge(usize),
    #[error("the adapter's file has changed since it was installed")]
    Changed,
    #[error("the adapter was stopped after {0:.1?}")]
    Time(Duration),
    #[error("the adapter was stopped for using more than {} of memory", size(*.0))]
    Memory(usize),
    #[error("the adapter was stopped for using more than {0} table elements")]
    Table(usize),
    #[error("the adapter was stopped for overflowing its stack")]
    Stack,
    #[error("the adapter was stopped after {0} host calls")]
    HostCalls(usize),
    #[error("the adapter was stopped after {0} requests")]
    Requests(usize),
    #[error("the adapter returned more than {}", size(*.0))]
    Output(usize),
    #[error("the adapter was stopped for trying to reach {0}, which is not among its hosts")]
    HostDenied(String),
    #[error("the adapter was stopped for trying to send {0}, which is not among its methods")]
    MethodDenied(String),
    #[error("the adapter was stopped for trying to send {0} from a read-only operation")]
    ReadOnly(String),
    #[error("the adapter was stopped for trying to {0}, which its manifest does not declare")]
    PowerDenied(String),
    #[error("the adapter {0}")]
    Panic(String),
    #[error("the adapter crashed: {0}")]
    Trap(String),
    #[error("the adapter's result is not JSON: {0}")]
    BadResult(serde_json::Error),
    /// The operation returned an error of its own.
    #[error("{}", .0.message)]
    Failed(Failure),
    /// The host's [`Fatal`](crate::HostError::Fatal) error, unchanged.
    #[error("{0}")]
    Host(Box<dyn std::error::Error + Send + Sync>),
    #[error("{0}")]
    Engine(String),
}

impl Error {
    /// What to do about it, unless the message is the adapter's or the host's own.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::NotComponent(_) | Self::NotAdapter(_) => {
                "Use the .wasm file that `tabwright adapter build` makes."
            }
            Self::UnsupportedVersion(_) => {
                "Update tabwright, or rebuild the adapter with the SDK of this version."
            }
            Self::TooLarge(_) => "Drop dependencies or embedded data, and build again.",
            Self::Changed => "Install it again with `tabwright adapter install`.",
            Self::Time(_)
            | Self::Memory(_)
            | Self::HostCalls(_)
            | Self::Requests(_)
            | Self::Output(_) => {
                "Ask for less in one call. If that does not help, the adapter has a bug."
            }
            Self::HostDenied(_) => {
                "If it needs that origin, add it to `hosts` in adapter.toml, then build and install it again."
            }
            Self::MethodDenied(_) => {
                "If it needs that, add it to `methods` in adapter.toml, then build and install it again."
            }
            Self::PowerDenied(_) => {
                "If it needs that, set `page` or `storage` in adapter.toml, or add the name to `credentials`, then build and install it again."
            }
            Self::ReadOnly(_) => {
                "If it is meant to change something, its author must list it as `write` in `operations!`, and its method under `methods` in adapter.toml."
            }
            Self::Table(_) | Self::Stack | Self::Panic(_) | Self::Trap(_) | Self::BadResult(_) => {
                "This is a bug in the adapter; tell its author."
            }
            Self::Failed(_) | Self::Host(_) | Self::Engine(_) => return None,
        })
    }

    /// Recovers the reason that a host function or a limit gave for a trap.
    pub(crate) fn from_trap(error: wasmtime::Error) -> Self {
        use wasmtime::Trap;
        error.downcast().unwrap_or_else(|error| match error.downcast_ref() {
            Some(Trap::StackOverflow) => Self::Stack,
            // Rust keeps a second stack at the start of linear memory, and runs off that edge.
            Some(Trap::MemoryOutOfBounds) => {
                Self::Trap("out-of-bounds memory access, or endless recursion".into())
            }
            _ => Self::Trap(error.root_cause().to_string()),
        })
    }
}

pub(crate) fn size(bytes: usize) -> String {
    match bytes.trailing_zeros() {
        20.. => format!("{} MiB", bytes >> 20),
        10.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}

/// Bounds a guest's text before it goes into a message.
pub(crate) fn clip(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    // Replies are scrubbed later, and half of a secret would not be recognized.
    let in_word = |c: char| c.is_ascii_alphanumeric() || "-_.+/=@%".contains(c);
    format!("{}…", text[..text.floor_char_boundary(max_bytes)].trim_end_matches(in_word))
}
