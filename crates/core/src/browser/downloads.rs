//! Follows downloads, and gives each finished one a safe name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Browser;
use crate::cdp::{Cdp, CdpEvent};
use crate::{Home, Result, Tab, platform};

#[derive(Clone, Debug, Serialize)]
pub struct Download {
    #[serde(skip)]
    guid: String,
    #[serde(skip)]
    pub began: std::time::Instant,
    pub url: String,
    pub filename: String,
    /// `in_progress`, `completed` or `canceled`.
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

const KEPT_PER_SESSION: usize = 200;

pub(super) struct Downloads {
    /// `None` in a person's browser, which saves where they have told it to.
    folder: Option<PathBuf>,
    running: Mutex<HashMap<String, (Weak<Tab>, String)>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Progress {
    guid: String,
    frame_id: String,
    url: String,
    suggested_filename: String,
    state: String,
    received_bytes: f64,
    file_path: Option<PathBuf>,
}

impl Downloads {
    pub fn new(home: &Home, is_owned: bool) -> Result<Self> {
        Ok(Self {
            folder: is_owned.then(|| home.folder("downloads")).transpose()?,
            running: Mutex::default(),
        })
    }

    pub fn enable(&self, cdp: &Cdp) {
        let params = match &self.folder {
            Some(folder) => {
                json!({ "behavior": "allowAndName", "downloadPath": folder.to_string_lossy(), "eventsEnabled": true })
            }
            None => json!({ "behavior": "default", "eventsEnabled": true }),
        };
        cdp.fire("Browser.setDownloadBehavior", params);
    }

    pub fn on_event(&self, browser: &Browser, event: &CdpEvent<'_>) {
        let Some(progress) = event.parse::<Progress>() else { return };
        if event.method == "Browser.downloadWillBegin" {
            self.begin(browser.tab_of_frame(&progress.frame_id), progress);
        } else {
            self.advance(progress);
        }
    }

    fn begin(&self, tab: Option<Arc<Tab>>, progress: Progress) {
        let filename = safe_name(&progress.suggested_filename);
        // A tab that was opened for a download closes at once, so its opener hears of the end.
        let tab = tab.map(|tab| tab.opener().filter(|_| tab.has_no_document()).unwrap_or(tab));
        self.running.lock().insert(
            progress.guid.clone(),
            (tab.as_ref().map_or_else(Weak::new, Arc::downgrade), filename.clone()),
        );
        let Some((tab, session)) =
            tab.and_then(|tab| tab.session().ok().map(|session| (tab, session)))
        else {
            return;
        };
        let mut list = session.downloads.lock();
        let url = progress.url;
        list.push(Download {
            guid: progress.guid,
            began: std::time::Instant::now(),
            url,
            filename,
            state: "in_progress",
            bytes: 0,
            path: None,
            target_id: tab.id.clone(),
        });
        if list.len() > KEPT_PER_SESSION {
            list.remove(0);
        }
        drop(list);
        tab.wake_waiters();
    }

    fn advance(&self, progress: Progress) {
        let Some((tab, filename)) = self.running.lock().get(&progress.guid).cloned() else {
            return;
        };
        let (state, path) = match (progress.state.as_str(), &self.folder) {
            ("completed", Some(folder)) => {
                ("completed", Some(give_name(folder, &progress.guid, &filename)))
            }
            ("completed", None) => ("completed", progress.file_path),
            ("canceled", _) => ("canceled", None),
            _ => ("in_progress", None),
        };
        if state != "in_progress" {
            self.running.lock().remove(&progress.guid);
        }
        let Some((tab, session)) =
            tab.upgrade().and_then(|tab| tab.session().ok().map(|session| (tab, session)))
        else {
            return;
        };
        if let Some(download) =
            session.downloads.lock().iter_mut().find(|download| download.guid == progress.guid)
        {
            (download.state, download.bytes) = (state, progress.received_bytes as u64);
            download.path.clone_from(&path);
        }
        match (state, path) {
            ("completed", Some(path)) => {
                tab.note(format!("Downloaded {filename} to {}", path.display()))
            }
            ("completed", None) => {
                tab.note(format!("Downloaded {filename} to the browser's download folder"))
            }
            ("canceled", _) => {
                tab.note(format!("The download of {filename} failed or was cancelled"))
            }
            _ => {}
        }
    }
}

/// A page chooses the name, so it may hold anything.
fn safe_name(suggested: &str) -> String {
    let visible = crate::text::drop_invisible(suggested);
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
