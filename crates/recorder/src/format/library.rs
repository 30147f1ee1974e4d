use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::{Header, Status, Summary, Writer};
use crate::error::At;
use crate::{Error, Result};

/// The folder of all recordings, each named by its id. There is no index that could disagree with it.
#[derive(Debug, Clone)]
pub struct Library(pub PathBuf);

fn is_id(name: &str) -> bool {
    name.strip_prefix("rec_")
        .is_some_and(|hex| hex.len() == 12 && hex.bytes().all(|b| b.is_ascii_hexdigit()))
}

impl Library {
    pub fn create(&self, header: &Header, max_size: u64) -> Result<Writer> {
        Writer::create(&self.0.join(&header.recording_id), header, max_size)
    }

    pub fn folder(&self, id: &str) -> Result<PathBuf> {
        let name = id.trim().to_ascii_lowercase();
        let folder = self.0.join(&name);
        if is_id(&name) && folder.is_dir() { Ok(folder) } else { Err(Error::NotFound(id.into())) }
    }

    /// The recordings, newest first, and the errors of those that cannot be read.
    pub fn list(&self) -> Result<(Vec<Summary>, Vec<Error>)> {
        let (mut found, mut errors) = (Vec::new(), Vec::new());
        let names = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok((found, errors)),
            names => names.at(&self.0)?,
        };
        for name in names.flatten().filter(|name| name.file_name().to_str().is_some_and(is_id)) {
            match Summary::read(&name.path()) {
                Ok(summary) => found.push(summary),
                Err(error) => errors.push(error),
            }
        }
        found.sort_by_key(|summary| std::cmp::Reverse(summary.header.started_at));
        Ok((found, errors))
    }

    /// Removes a recording with its renders, even a damaged one.
    pub fn delete(&self, id: &str) -> Result<()> {
        let folder = self.folder(id)?;
        if Summary::read(&folder).is_ok_and(|summary| summary.status == Status::Recording) {
            return Err(Error::Running(id.into()));
        }
        fs::remove_dir_all(&folder).at(&folder)
    }

    /// Removes the recordings that ended more than `days` ago. With 0 days they are kept for ever.
    pub fn expire(&self, days: u32) -> Result<()> {
        if days == 0 {
            return Ok(());
        }
        for old in self.list()?.0 {
            let age = Timestamp::now().duration_since(old.header.started_at);
            let kept = SignedDuration::from_hours(24 * i64::from(days))
                + SignedDuration::from_millis(old.duration_ms as i64);
            if old.status != Status::Recording && age > kept {
                fs::remove_dir_all(&old.folder).at(&old.folder)?;
            }
        }
        Ok(())
    }
}
