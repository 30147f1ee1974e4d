//! Why an adapter call failed, in terms that every kind of adapter shares.

use serde::{Deserialize, Serialize};
use tabwright_core::{Code, Error};

/// The cause of a [`Failure`]. Adapter code names one by its snake-case spelling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    InvalidArguments,
    AdapterNotFound,
    /// The tab is not signed in, or the site refused the token.
    LoginRequired,
    /// The operation needs a token that is not stored.
    CredentialMissing,
    RateLimited,
    /// The site answered in a shape that the adapter does not know.
    UnexpectedReply,
    /// The site understood the request and refused it, or could not be reached.
    SiteError,
    /// The adapter tried something that its manifest does not allow.
    NotPermitted,
    LimitExceeded,
    Timeout,
    /// The Claude API refused or failed.
    #[serde(skip_deserializing)]
    GenerationFailed,
    /// The store, the tab or the browser failed, and the adapter did not.
    #[serde(skip_deserializing)]
    Core(Code),
    /// The adapter's own code threw, panicked or did not compile.
    #[serde(other)]
    AdapterFailed,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    #[serde(rename = "code")]
    pub cause: Cause,
    pub message: String,
    /// What to do about it.
    #[serde(default)]
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), hint: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Cause::InvalidArguments, message)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<tabwright_store::Error> for Failure {
    fn from(error: tabwright_store::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(Cause::Core(error.code), error.message).hint(error.hint)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (code, hint) = match failure.cause {
            Cause::InvalidArguments => (Code::InvalidArguments, None),
            Cause::AdapterNotFound => {
                (Code::AdapterNotFound, Some("get_site_knowledge lists a site's adapters."))
            }
            Cause::LoginRequired => {
                (Code::LoginRequired, Some("Sign in to the site in this profile, and call again."))
            }
            Cause::CredentialMissing => (
                Code::CredentialMissing,
                Some("`tabwright secret set NAME --origin URL` stores it."),
            ),
            Cause::RateLimited => (Code::RateLimited, Some("Wait, and call again.")),
            Cause::UnexpectedReply => (
                Code::UnexpectedReply,
                Some(
                    "The site may have changed. Do the task in the page instead of with the adapter.",
                ),
            ),
            Cause::SiteError => {
                (Code::SiteError, Some("Check the parameters. get_network_log shows the request."))
            }
            Cause::NotPermitted => (
                Code::PermissionDenied,
                Some("`tabwright adapter show NAME` shows what the adapter may do."),
            ),
            Cause::LimitExceeded => (Code::LimitExceeded, Some("Ask for less.")),
            Cause::Timeout => (Code::Timeout, None),
            Cause::GenerationFailed => {
                (Code::GenerationFailed, Some("Reword the goal, or use register_adapter."))
            }
            Cause::AdapterFailed => (Code::AdapterFailed, Some("Correct the adapter's code.")),
            Cause::Core(code) => (code, None),
        };
        let error = Self::new(code, failure.message);
        failure.hint.as_deref().or(hint).into_iter().fold(error, Self::hint)
    }
}
