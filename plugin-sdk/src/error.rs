use std::fmt::{self, Display};

/// The result of an operation or of a call to the host.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Becomes the `code` of the error that the caller gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    InvalidArguments,
    /// The tab is not signed in, or the site refused a token.
    LoginRequired,
    /// A token is needed that the user has not stored.
    CredentialMissing,
    RateLimited,
    /// The site answered in a shape that the adapter does not know.
    UnexpectedReply,
    /// The site refused the request, or could not be reached.
    SiteError,
    /// Anything else.
    AdapterFailed,
}

#[cfg(target_arch = "wasm32")]
impl ErrorKind {
    const CODES: [(Self, &str); 6] = [
        (Self::InvalidArguments, "invalid_arguments"),
        (Self::LoginRequired, "login_required"),
        (Self::CredentialMissing, "credential_missing"),
        (Self::RateLimited, "rate_limited"),
        (Self::UnexpectedReply, "unexpected_reply"),
        (Self::SiteError, "site_error"),
    ];

    pub(crate) fn code(self) -> &'static str {
        Self::CODES.iter().find(|known| known.0 == self).map_or("adapter_failed", |known| known.1)
    }

    pub(crate) fn from_code(code: &str) -> Self {
        Self::CODES
            .iter()
            .find(|known| known.1 == code)
            .map_or(Self::AdapterFailed, |known| known.0)
    }
}

/// What the caller is told. `?` makes one from any standard error.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Error {
    /// In the sandbox it also logs the adapter's line, which the caller sees if the call fails.
    #[track_caller]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        #[cfg(target_arch = "wasm32")]
        crate::wasm::log_origin_of_error(std::panic::Location::caller());
        Self { kind, message: message.to_string(), hint: None }
    }

    /// Adds the remedy, which an agent will act on.
    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `Error` cannot itself be a standard error, as this would then overlap with `From<T> for T`.
impl<E: std::error::Error> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::new(ErrorKind::AdapterFailed, error)
    }
}

/// Explains a failed `Result` or an empty `Option`.
pub trait Context<T> {
    /// Puts `message` before the error's own, and keeps its kind and hint.
    fn context(self, message: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, message: impl Display) -> Result<T> {
        self.map_err(Into::into)
            .map_err(|error| Error { message: format!("{message}: {error}"), ..error })
    }
}

impl<T> Context<T> for Option<T> {
    fn context(self, message: impl Display) -> Result<T> {
        self.ok_or_else(|| Error::new(ErrorKind::AdapterFailed, message))
    }
}

/// Returns an error: `bail!("no {thing}")`, or with an [`ErrorKind`], `bail!(SiteError, "no {thing}")`.
#[macro_export]
macro_rules! bail {
    ($kind:ident, $($format:tt)+) => {
        return ::core::result::Result::Err($crate::Error::new($crate::ErrorKind::$kind, ::std::format!($($format)+)))
    };
    ($($format:tt)+) => {
        $crate::bail!(AdapterFailed, $($format)+)
    };
}
