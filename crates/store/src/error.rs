use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

use crate::KeySource;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and, where there is one, the remedy. None holds stored data.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the store is from a newer tabwright ({owner} is at version {found}; this build knows {known}). It was left as it is: upgrade tabwright, or set TABWRIGHT_HOME to another folder"
    )]
    Newer { owner: String, found: u32, known: u32 },
    #[error(
        "the store is damaged ({0}). It was left as it is: restore tabwright.db from a backup, or move it and its -wal file away to start an empty store"
    )]
    Damaged(String),
    #[error(
        "the store's master key belongs in {from}, but {why}. Put it back, or give it in TABWRIGHT_KEY"
    )]
    KeyMissing { from: KeySource, why: String },
    #[error(
        "the master key in {from} does not open this store, whose key was put in {created_with}. Supply the original key, or set TABWRIGHT_HOME to another folder"
    )]
    WrongKey { from: KeySource, created_with: KeySource },
    #[error("the master key in {0} is not 64 hex digits")]
    MalformedKey(KeySource),
    #[error("a value in table {table} does not have the expected shape")]
    Shape { table: &'static str },
    #[error("the value is too large to seal")]
    TooLarge,
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("the store's database failed: {0}")]
    Sql(rusqlite::Error),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Sql(error),
        }
    }
}
