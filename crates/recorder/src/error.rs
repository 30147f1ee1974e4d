use std::path::{Path, PathBuf};

use tabwright_core::Code;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("there is no recording {0:?}")]
    NotFound(String),
    #[error("recording {0} is still running")]
    Running(String),
    #[error("{}: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: std::io::Error },
    #[error("the recording reached its limit of {0} MiB")]
    Full(u64),
    #[error("ffmpeg is not on PATH")]
    NoFfmpeg,
    #[error("ffmpeg failed: {0}")]
    Ffmpeg(String),
    #[error("the render was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn damaged(path: &Path, reason: impl ToString) -> Self {
        Self::Damaged { path: path.into(), reason: reason.to_string() }
    }
}

impl From<Error> for tabwright_core::Error {
    fn from(error: Error) -> Self {
        let (code, hint) = match error {
            Error::Invalid(_) => (Code::InvalidArguments, "Correct that and render again."),
            Error::NotFound(_) => (Code::NotFound, "list_recordings shows the saved ones."),
            Error::Running(_) => (Code::InvalidArguments, "Call stop_recording first."),
            Error::Damaged { .. } => (
                Code::IoError,
                "That recording is damaged or incomplete. list_recordings shows the saved ones.",
            ),
            Error::Io { .. } => {
                (Code::IoError, "Check the path, its permissions and the free space.")
            }
            Error::Full(_) => (Code::LimitExceeded, "Start another recording."),
            Error::NoFfmpeg => (
                Code::ExternalDependencyMissing,
                "Install it: `brew install ffmpeg`, `sudo apt install ffmpeg`, or see \
                 https://ffmpeg.org/download.html. The recording is kept.",
            ),
            Error::Ffmpeg(_) => (
                Code::IoError,
                "Rendering needs free disk space, and an ffmpeg with libx264 and libvpx. `tabwright doctor` checks ffmpeg.",
            ),
            Error::Cancelled => (Code::Cancelled, "Nothing was written."),
        };
        Self::new(code, error.to_string()).hint(hint)
    }
}

pub(crate) trait At<T> {
    /// Names the file that an I/O error is about.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for std::io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Io { path: path.into(), error })
    }
}
