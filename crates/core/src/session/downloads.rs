//! A session's list of downloads, and finishing those that a lost connection left running.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Session;
use crate::base::text;
use crate::browser::Browser;
use crate::browser::downloads::{self, Download, DownloadEnd, LeftFile};
use crate::page::settle::event::ActivityEvent;
use crate::tab::Notice;

const DOWNLOADS_KEPT: usize = 200;
/// A `data:` address holds the whole file.
const MAX_URL_CHARS: usize = 4096;
const POLL: Duration = Duration::from_millis(200);
/// A download that has only just begun has no file under its id yet.
const FILE_TIMEOUT: Duration = Duration::from_secs(3);

/// A download as it is saved with its session.
#[derive(Serialize, Deserialize)]
pub(super) struct DownloadRecord {
    guid: String,
    url: String,
    filename: String,
    state: String,
    bytes: u64,
    path: Option<PathBuf>,
    target_id: String,
}

impl From<Download> for DownloadRecord {
    fn from(
        Download { guid, url, filename, state, bytes, path, target_id, began: _ }: Download,
    ) -> Self {
        Self { guid, url, filename, state: state.into(), bytes, path, target_id }
    }
}

impl From<DownloadRecord> for Download {
    fn from(
        DownloadRecord { guid, url, filename, state, bytes, path, target_id }: DownloadRecord,
    ) -> Self {
        let state = ["in_progress", "completed", "canceled"]
            .into_iter()
            .find(|known| *known == state)
            .unwrap_or("unknown");
        Self { guid, url, filename, state, bytes, path, target_id, began: Instant::now() }
    }
}

impl Session {
    pub(super) fn add_download(self: &Arc<Self>, download: Download) {
        let mut list = self.downloads.lock();
        list.push(Download {
            url: text::clip(&download.url, MAX_URL_CHARS).into_owned(),
            ..download
        });
        if list.len() > DOWNLOADS_KEPT {
            list.remove(0);
        }
        drop(list);
        self.save_soon();
    }

    /// Changes a download that is still running, and returns it.
    fn change_download(&self, guid: &str, change: impl FnOnce(&mut Download)) -> Option<Download> {
        let mut list = self.downloads.lock();
        let download =
            list.iter_mut().find(|download| download.guid == guid && download.is_running())?;
        change(download);
        Some(download.clone())
    }

    pub(super) fn download_progressed(&self, guid: &str, bytes: u64) {
        self.change_download(guid, |download| download.bytes = bytes);
    }

    pub(super) fn download_ended(self: &Arc<Self>, guid: &str, bytes: u64, end: DownloadEnd) {
        let (state, path) = match &end {
            DownloadEnd::Saved { path } => ("completed", path.as_ref().map(PathBuf::from)),
            DownloadEnd::OutOfSight => ("unknown", None),
            _ => ("canceled", None),
        };
        let ended = self.change_download(guid, |download| {
            (download.state, download.bytes, download.path) = (state, bytes, path)
        });
        self.save_soon();
        if let Some((tab, download)) =
            ended.and_then(|download| Some((self.tab(&download.target_id)?, download)))
        {
            // The notice comes first, as an action that sees the download end replies at once.
            tab.notify(Notice::Download { filename: download.filename, end });
            tab.record(ActivityEvent::DownloadEnded { id: guid.into() });
        }
    }

    /// Chrome tells a new connection nothing of earlier downloads, so they are followed by their files.
    pub(super) fn follow_earlier_downloads(
        self: &Arc<Self>,
        browser: &Arc<Browser>,
        is_same_browser: bool,
    ) {
        let running: Vec<Download> = self
            .downloads
            .lock()
            .iter()
            .filter(|download| download.is_running())
            .cloned()
            .collect();
        for download in running {
            let (session, browser) = (self.clone(), browser.clone());
            tokio::spawn(async move {
                if let Some((bytes, end)) =
                    session.follow_file(&browser, &download, is_same_browser).await
                {
                    session.download_ended(&download.guid, bytes, end);
                }
            });
        }
    }

    /// `None` if the connection is lost again first.
    async fn follow_file(
        &self,
        browser: &Browser,
        download: &Download,
        is_same_browser: bool,
    ) -> Option<(u64, DownloadEnd)> {
        let Some(folder) = browser.download_folder() else {
            return Some((download.bytes, DownloadEnd::OutOfSight));
        };
        let mut last_seen = Instant::now();
        while !browser.cdp.is_closed() {
            match downloads::claim_left_file(folder, download, is_same_browser) {
                LeftFile::Whole { path, bytes } => {
                    return Some((
                        bytes,
                        DownloadEnd::Saved { path: Some(path.to_string_lossy().into()) },
                    ));
                }
                LeftFile::Growing { bytes } => {
                    self.download_progressed(&download.guid, bytes);
                    last_seen = Instant::now();
                }
                LeftFile::Missing if is_same_browser && last_seen.elapsed() < FILE_TIMEOUT => {}
                LeftFile::Missing => return Some((download.bytes, DownloadEnd::Cancelled)),
            }
            tokio::time::sleep(POLL).await;
        }
        None
    }
}
