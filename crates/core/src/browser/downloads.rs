//! Follows downloads, and gives each finished one a safe name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::remote::GridSession;
use super::{BrowserListener, BrowserLocation};
use crate::base::{Error, LogFailure, Result, platform, text};
use crate::cdp::browser::DownloadState;
use crate::cdp::{self, Cdp};

/// How much Chrome may have written beyond the bytes that it last reported.
const WRITE_BUFFER_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Serialize)]
pub struct Download {
    #[serde(skip)]
    pub(crate) guid: String,
    #[serde(skip)]
    pub began: Instant,
    pub url: String,
    pub filename: String,
    /// `in_progress`, `completed`, `canceled`, or `unknown` if its end could not be followed.
    pub state: &'static str,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    pub target_id: String,
}

impl Download {
    pub fn is_running(&self) -> bool {
        self.state == "in_progress"
    }
}

pub(crate) enum DownloadEvent {
    /// The download has no `target_id` yet, as only the listener knows which tab shows the frame.
    Began {
        frame_id: String,
        download: Download,
    },
    Progressed {
        guid: String,
        bytes: u64,
    },
    Ended {
        guid: String,
        bytes: u64,
        end: DownloadEnd,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DownloadEnd {
    /// A person's browser may not say where.
    Saved {
        path: Option<String>,
    },
    Cancelled,
    DiskFull,
    /// The connection was lost, and the browser does not save to a folder of ours.
    OutOfSight,
    /// A browser behind `cdp_url` cannot hand over files.
    RefusedByHost,
    /// Not all of the Grid's nodes keep downloads.
    RefusedByGrid,
    NotFetchedFromGrid {
        cause: String,
    },
}

/// How a file gets to a folder.
enum Delivery {
    Into(PathBuf),
    /// A person's browser saves where they have told it to.
    Theirs,
    /// It is saved on the node, and then fetched.
    ByGrid(Arc<GridSession>, PathBuf),
    Refused(DownloadEnd),
}

pub(super) struct Downloads {
    delivery: Delivery,
    /// The names of those under way, by Chrome's ids.
    filenames: Mutex<HashMap<String, String>>,
}

impl Downloads {
    pub fn new(
        folder: impl FnOnce() -> Result<PathBuf>,
        is_owned: bool,
        location: &BrowserLocation,
    ) -> Result<Self> {
        let delivery = match location {
            BrowserLocation::Here if is_owned => Delivery::Into(folder()?),
            BrowserLocation::Here => Delivery::Theirs,
            BrowserLocation::Grid(grid) if grid.keeps_downloads() => {
                Delivery::ByGrid(grid.clone(), folder()?)
            }
            BrowserLocation::Grid(_) => Delivery::Refused(DownloadEnd::RefusedByGrid),
            BrowserLocation::Hosted => Delivery::Refused(DownloadEnd::RefusedByHost),
        };
        Ok(Self { delivery, filenames: Mutex::default() })
    }

    pub fn enable(&self, cdp: &Cdp) {
        let (behavior, download_path) = match &self.delivery {
            Delivery::Into(folder) => ("allowAndName", Some(folder.to_string_lossy().into())),
            Delivery::Theirs | Delivery::ByGrid(..) => ("default", None),
            Delivery::Refused(_) => ("deny", None),
        };
        cdp.post(cdp::browser::SetDownloadBehavior {
            behavior,
            download_path,
            events_enabled: true,
        });
    }

    pub fn on_event(&self, listener: &Arc<dyn BrowserListener>, event: cdp::browser::Event) {
        use cdp::browser::Event::{DownloadProgress, DownloadWillBegin};
        match event {
            DownloadWillBegin { guid, frame_id, url, suggested_filename } => {
                let filename = safe_name(&suggested_filename);
                self.filenames.lock().insert(guid.clone(), filename.clone());
                let download = Download {
                    guid,
                    began: Instant::now(),
                    url,
                    filename,
                    state: "in_progress",
                    bytes: 0,
                    path: None,
                    target_id: String::new(),
                };
                listener.on_download_event(DownloadEvent::Began { frame_id, download });
            }
            DownloadProgress { guid, state: DownloadState::InProgress, received_bytes, .. } => {
                listener.on_download_event(DownloadEvent::Progressed {
                    guid,
                    bytes: received_bytes as u64,
                });
            }
            DownloadProgress { guid, state, received_bytes, file_path } => {
                let Some(filename) = self.filenames.lock().remove(&guid) else { return };
                let finished = Finished {
                    listener: listener.clone(),
                    guid,
                    filename,
                    bytes: received_bytes as u64,
                };
                self.deliver(finished, state, file_path);
            }
        }
    }

    fn deliver(&self, finished: Finished, state: DownloadState, path: Option<PathBuf>) {
        match &self.delivery {
            Delivery::Refused(end) => finished.report(end.clone()),
            // Chrome gives no reason, and has deleted the part that it wrote.
            Delivery::Into(folder)
                if state == DownloadState::Canceled
                    && platform::free_bytes(folder)
                        .is_ok_and(|free| free <= finished.bytes + WRITE_BUFFER_BYTES) =>
            {
                finished.report(DownloadEnd::DiskFull)
            }
            _ if state == DownloadState::Canceled => finished.report(DownloadEnd::Cancelled),
            Delivery::Theirs => finished.saved(path),
            Delivery::Into(folder) => {
                let path = give_name(folder, &finished.guid, &finished.filename);
                finished.saved(Some(path));
            }
            Delivery::ByGrid(grid, folder) => {
                drop(tokio::spawn(finished.fetch(grid.clone(), path, folder.clone())))
            }
        }
    }
}

/// A download that Chrome is done with, and whose listener has yet to be told.
struct Finished {
    listener: Arc<dyn BrowserListener>,
    guid: String,
    filename: String,
    bytes: u64,
}

impl Finished {
    fn report(self, end: DownloadEnd) {
        let Self { listener, guid, bytes, .. } = self;
        listener.on_download_event(DownloadEvent::Ended { guid, bytes, end });
    }

    fn saved(self, path: Option<PathBuf>) {
        self.report(DownloadEnd::Saved { path: path.map(|path| path.to_string_lossy().into()) });
    }

    async fn fetch(self, grid: Arc<GridSession>, on_node: Option<PathBuf>, folder: PathBuf) {
        // The node may run Windows, and none of its words may choose our path.
        let on_node = on_node.map_or(self.filename.clone(), |path| path.to_string_lossy().into());
        let name = on_node.rsplit(['/', '\\']).next().unwrap_or("");
        let draft = format!("{:032x}", fastrand::u128(..));
        match grid.fetch(name, self.bytes, &folder.join(&draft)).await {
            Ok(()) => {
                let path = give_name(&folder, &draft, &self.filename);
                self.saved(Some(path));
            }
            Err(error) => {
                // The fetch may have failed before there was a draft.
                let _ = std::fs::remove_file(folder.join(draft));
                self.report(DownloadEnd::NotFetchedFromGrid { cause: error.message });
            }
        }
    }
}

impl super::Browser {
    /// The folder that it saves downloads to under their ids, if that is ours.
    pub(crate) fn download_folder(&self) -> Option<&Path> {
        match &self.downloads.delivery {
            Delivery::Into(folder) => Some(folder),
            _ => None,
        }
    }
}

/// What is on disk of a download that Chrome no longer reports on.
pub(crate) enum LeftFile {
    Whole { path: PathBuf, bytes: u64 },
    Growing { bytes: u64 },
    Missing,
}

/// Names a file that is whole. A part that nothing `can_finish` is deleted.
pub(crate) fn claim_left_file(folder: &Path, download: &Download, can_finish: bool) -> LeftFile {
    let part = folder.join(format!("{}.crdownload", download.guid));
    // The part is looked at first, as Chrome renames it to the whole.
    match (part.metadata(), folder.join(&download.guid).metadata()) {
        (Ok(part), _) if can_finish => LeftFile::Growing { bytes: part.len() },
        (Ok(_), _) => {
            std::fs::remove_file(&part)
                .map_err(Error::io("delete", &part))
                .or_log("delete part of a download");
            LeftFile::Missing
        }
        (_, Ok(whole)) => LeftFile::Whole {
            path: give_name(folder, &download.guid, &download.filename),
            bytes: whole.len(),
        },
        _ => LeftFile::Missing,
    }
}

/// A page chooses the name, so it may hold anything.
fn safe_name(suggested: &str) -> String {
    let visible = text::drop_invisible(suggested);
    let plain: String = visible
        .chars()
        .map(|c| if c.is_control() || "/\\:".contains(c) { '_' } else { c })
        .collect();
    let name = plain.trim_start_matches(['.', '-', ' ']);
    // The end is kept, as it has the extension.
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(200))..];
    if name.is_empty() { "download".into() } else { name.into() }
}

/// Renames the file from its id to a name that no other file has.
fn give_name(folder: &Path, guid: &str, name: &str) -> PathBuf {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let numbered = (2..10_000).map(|number| format!("{stem} ({number}){extension}"));
    let mut paths = std::iter::once(name.to_owned()).chain(numbered).map(|name| folder.join(name));
    let free = paths.find(|path| platform::private_file().create_new(true).open(path).is_ok());
    free.filter(|path| std::fs::rename(folder.join(guid), path).is_ok())
        .unwrap_or_else(|| folder.join(guid))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_cannot_choose_the_folder() {
        assert_eq!(safe_name("../../.ssh/config"), "_.._.ssh_config");
        assert_eq!(safe_name("..."), "download");
        assert_eq!(safe_name("photo\u{202e}gpj.exe"), "photogpj.exe");
        assert!(safe_name(&("é".repeat(300) + ".pdf")).len() <= 200);
    }
}
