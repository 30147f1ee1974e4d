//! The one error type. Callers branch on the code; people and models read the message and the hint.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

const FREE_SOME_SPACE: &str =
    "Free some disk space, and call again. What was saved earlier is as it was.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidArguments,
    UnsupportedTool,
    Unsupported,
    PermissionDenied,
    LimitExceeded,
    PartialSuccessDisallowed,
    NotFound,

    SessionNotFound,
    SessionEnded,
    SessionReconnecting,
    SessionRecovering,
    SessionDead,
    LaunchFailed,
    ProfileInUse,
    NoCapacity,
    ConnectionLost,
    ExtensionNotConnected,
    VersionMismatch,

    TargetNotFound,
    TargetConflict,
    TargetClosed,
    TargetCrashed,
    NavigationFailed,
    DialogOpen,
    NoDialog,

    ElementNotFound,
    AmbiguousSelector,
    StaleRef,
    ClickIntercepted,
    NotActionable,
    NoEffect,
    ScriptError,

    FileAccessDenied,
    FileNotFound,
    NoFileChooser,
    MultipleNotSupported,

    AdapterNotFound,
    AdapterFailed,
    LoginRequired,
    CredentialMissing,
    RateLimited,
    UnexpectedReply,
    SiteError,
    GenerationFailed,

    Timeout,
    Cancelled,
    CdpError,
    ConfigError,
    StoreError,
    IoError,
    ExternalDependencyMissing,
    FlowStepFailed,
    /// Also what a client makes of a code that only a newer daemon knows.
    #[serde(other)]
    InternalError,
}

impl Code {
    /// The remedy that fits wherever a more exact one is not given.
    fn default_hint(self) -> &'static str {
        match self {
            Self::InvalidArguments => "Correct the arguments and call again.",
            Self::SessionNotFound => "list_sessions shows the open sessions.",
            Self::SessionReconnecting | Self::SessionRecovering => "Call again in a second.",
            Self::ConnectionLost => {
                "The call may or may not have taken effect. Look before you repeat it."
            }
            Self::TargetNotFound | Self::TargetClosed => "list_tabs shows the open tabs.",
            Self::TargetCrashed => "Call reload.",
            Self::DialogOpen => "Answer it with the dialog tool.",
            Self::ElementNotFound | Self::StaleRef => "Take a snapshot and use a ref from it.",
            Self::Timeout => {
                "Look at the page, or call again, with a larger timeout_ms if the tool takes one."
            }
            Self::NavigationFailed => "Check the address, and that the site can be reached.",
            Self::CdpError => {
                "Chrome refused a command. Take a snapshot to see the page as it is now, and try again."
            }
            Self::Cancelled => "Part of the call may have taken effect.",
            Self::ConfigError => "Correct config.toml. The next call reads it again.",
            Self::InternalError => "This is a fault in tabwright. Please report it.",
            _ => "`tabwright doctor` checks the set-up.",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
    /// The same call may work later, and repeating it does no harm.
    pub retryable: bool,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let retryable = matches!(code, Code::SessionReconnecting | Code::SessionRecovering);
        Self { code, message: message.into(), hint: code.default_hint().into(), retryable }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArguments, message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::InternalError, cause.to_string())
    }

    /// For `map_err`, as in `fs::write(path, data).map_err(Error::io("write", path))`.
    pub fn io<'a>(doing: &'a str, path: &'a Path) -> impl FnOnce(std::io::Error) -> Self + 'a {
        move |cause| {
            let is_full = matches!(
                cause.kind(),
                std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded
            );
            Self::new(Code::IoError, format!("cannot {doing} {}: {cause}", path.display())).hint(
                if is_full {
                    FREE_SOME_SPACE
                } else {
                    "Check the path, its permissions and the free space."
                },
            )
        }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    #[must_use]
    pub fn retryable(mut self) -> Self {
        self.retryable = true;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<tabwright_store::Error> for Error {
    fn from(cause: tabwright_store::Error) -> Self {
        let error = Self::new(Code::StoreError, cause.to_string());
        match cause {
            tabwright_store::Error::Sql(cause)
                if cause.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull) =>
            {
                error.hint(FREE_SOME_SPACE)
            }
            _ => error,
        }
    }
}

/// For a failure that has nobody to be returned to.
pub trait LogFailure<T> {
    /// Logs the failure. `doing` follows "cannot", as in "close the tab".
    fn or_log(self, doing: &str) -> Option<T>;
}

impl<T> LogFailure<T> for Result<T> {
    fn or_log(self, doing: &str) -> Option<T> {
        // A message may quote a page, and the log is not redacted.
        self.inspect_err(|error| tracing::info!(code = ?error.code, "cannot {doing}")).ok()
    }
}
