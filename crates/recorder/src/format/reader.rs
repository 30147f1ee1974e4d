use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Entry, Event, HEADER, Header, LOG, VERSION};
use crate::error::At;
use crate::{Error, Result};

/// Enough of the end of a log to hold its latest entry.
const TAIL: u64 = 32 * 1024;
/// A later time can only come from damage, and would make a video without end.
const LONGEST_MS: u64 = 30 * 24 * 3600 * 1000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Recording,
    Stopped,
    /// Its writer died. It renders up to that point.
    Interrupted,
}

#[derive(Debug, Clone)]
pub struct Summary {
    pub folder: PathBuf,
    pub header: Header,
    pub status: Status,
    pub stop_reason: Option<String>,
    pub duration_ms: u64,
}

#[derive(Debug, Clone)]
pub struct Recording {
    pub summary: Summary,
    /// Sorted by time, without the log's own bookkeeping.
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
}

pub(super) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The entries in the last `bytes` of the log, with `None` for a line that is not one.
fn read_log(folder: &Path, bytes: u64) -> Result<Vec<Option<Entry>>> {
    let path = folder.join(LOG);
    let mut log = File::open(&path).at(&path)?;
    log.seek(SeekFrom::Start(log.metadata().at(&path)?.len().saturating_sub(bytes))).at(&path)?;
    let mut entries = Vec::new();
    for line in BufReader::new(log).split(b'\n') {
        let line = line.at(&path)?;
        let line = without_bom(&line).trim_ascii();
        if !line.is_empty() {
            entries.push(
                serde_json::from_slice(line).ok().filter(|entry: &Entry| entry.ts_ms < LONGEST_MS),
            );
        }
    }
    Ok(entries)
}

impl Summary {
    /// Reads the header and only the end of the log.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(HEADER);
        let text = match fs::read(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Err(Error::damaged(
                    folder,
                    format!("this is not a recording's folder: it has no {HEADER}"),
                ));
            }
            text => text.at(&path)?,
        };
        let json: serde_json::Value =
            serde_json::from_slice(without_bom(&text)).map_err(|e| Error::damaged(&path, e))?;
        if let Some(version) = json["version"].as_u64().filter(|&version| version > VERSION.into())
        {
            return Err(Error::damaged(
                &path,
                format!("format version {version} needs a newer tabwright"),
            ));
        }
        let header = serde_json::from_value(json).map_err(|e| Error::damaged(&path, e))?;
        let running =
            matches!(File::open(&path).at(&path)?.try_lock_shared(), Err(TryLockError::WouldBlock));

        let (mut duration_ms, mut stop_reason) = (0, None);
        for entry in read_log(folder, TAIL)?.into_iter().flatten() {
            duration_ms = duration_ms.max(entry.ts_ms);
            if let Event::Stop { reason } = entry.event {
                (duration_ms, stop_reason) = (entry.ts_ms, Some(reason));
                break;
            }
        }
        let status = match (&stop_reason, running) {
            (Some(_), _) => Status::Stopped,
            (None, true) => Status::Recording,
            (None, false) => Status::Interrupted,
        };
        Ok(Self { folder: folder.into(), header, status, stop_reason, duration_ms })
    }
}

impl Recording {
    pub fn read(folder: &Path) -> Result<Self> {
        let summary = Summary::read(folder)?;
        let mut lines = read_log(folder, u64::MAX)?;
        // A crash may cut the last line short.
        lines.pop_if(|line| line.is_none());
        let mut warnings = Vec::new();
        let damaged = lines.iter().filter(|line| line.is_none()).count();
        if damaged > 0 {
            warnings.push(format!("{damaged} damaged lines of {LOG} were left out"));
        }

        let mut entries: Vec<Entry> = lines.into_iter().flatten().collect();
        let last_masking =
            entries.iter().rev().find(|e| matches!(e.event, Event::Masking { .. } | Event::Masked));
        if let Some(&Entry { event: Event::Masking { first, last }, .. }) = last_masking {
            entries.retain(
                |e| !matches!(e.event, Event::Frame(frame) if (first..=last).contains(&frame.n)),
            );
            warnings.push(format!(
                "frames {first} to {last} were left out: covering a secret in them was cut short"
            ));
        }
        entries.retain(|e| {
            !matches!(e.event, Event::Alive | Event::Stop { .. } | Event::Masked | Event::Unknown)
        });
        entries.sort_by_key(|entry| entry.ts_ms);
        Ok(Self { summary, entries, warnings })
    }
}
