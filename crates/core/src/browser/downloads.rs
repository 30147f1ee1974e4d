//! Follows downloads, and gives each finished one a safe name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::remote::GridSession;
use super::{Browser, Place};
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

/// How a file gets to a folder.
enum Way {
    Into(PathBuf),
    /// A person's browser saves where they have told it to.
    Theirs,
    /// It is saved on the node, and then fetched.
    ByGrid(Arc<GridSession>, PathBuf),
    Refused(&'static str),
}

pub(super) struct Downloads {
    way: Way,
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
    pub fn new(home: &Home, is_owned: bool, place: &Place) -> Result<Self> {
        let way = match place {
            Place::Here if is_owned => Way::Into(home.folder("downloads")?),
            Place::Here => Way::Theirs,
            Place::Grid(grid) if grid.keeps_downloads() => {
                Way::ByGrid(grid.clone(), home.folder("downloads")?)
            }
            Place::Grid(_) => {
                Way::Refused("the Grid's nodes do not all run with --enable-managed-downloads true")
            }
            Place::Hosted => Way::Refused("a browser behind cdp_url cannot hand over files"),
        };
        Ok(Self { way, running: Mutex::default() })
    }

    pub fn enable(&self, cdp: &Cdp) {
        let params = match &self.way {
            Way::Into(folder) => {
                json!({ "behavior": "allowAndName", "downloadPath": folder.to_string_lossy(), "eventsEnabled": true })
            }
            Way::Theirs | Way::ByGrid(..) => {
                json!({ "behavior": "default", "eventsEnabled": true })
            }
            Way::Refused(_) => json!({ "behavior": "deny", "eventsEnabled": true }),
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
        let Progress { guid, state, received_bytes, file_path, .. } = progress;
        let news = News { tab, filename, guid, bytes: received_bytes as u64 };
        if !matches!(state.as_str(), "completed" | "canceled") {
            return news.record("in_progress", None);
        }
        self.running.lock().remove(&news.guid);
        match &self.way {
            Way::Refused(why) => news.failed(&format!("was refused: {why}")),
            _ if state == "canceled" => news.failed("failed or was cancelled"),
            Way::Theirs => news.completed(file_path),
            Way::Into(folder) => {
                news.completed(Some(give_name(folder, &news.guid, &news.filename)))
            }
            Way::ByGrid(grid, folder) => {
                drop(tokio::spawn(news.fetch(grid.clone(), file_path, folder.clone())))
            }
        }
    }
}

/// What a download's tab is to be told.
struct News {
    tab: Weak<Tab>,
    guid: String,
    filename: String,
    bytes: u64,
}

impl News {
    fn record(&self, state: &'static str, path: Option<PathBuf>) {
        let Some(session) = self.tab.upgrade().and_then(|tab| tab.session().ok()) else { return };
        if let Some(download) =
            session.downloads.lock().iter_mut().find(|download| download.guid == self.guid)
        {
            (download.state, download.bytes, download.path) = (state, self.bytes, path);
        }
    }

    /// The note comes first, as an action that sees the download end replies at once.
    fn end(&self, state: &'static str, path: Option<PathBuf>, note: String) {
        let Some(tab) = self.tab.upgrade() else { return };
        tab.note(note);
        self.record(state, path);
        tab.wake_waiters();
    }

    fn completed(&self, path: Option<PathBuf>) {
        let place = path
            .as_ref()
            .map_or("the browser's download folder".into(), |path| path.to_string_lossy());
        let note = format!("Downloaded {} to {place}", self.filename);
        self.end("completed", path, note);
    }

    fn failed(&self, how: &str) {
        self.end("canceled", None, format!("The download of {} {how}", self.filename));
    }

    async fn fetch(self, grid: Arc<GridSession>, on_node: Option<PathBuf>, folder: PathBuf) {
        // The node may run Windows, and none of its words may choose our path.
        let on_node = on_node.map_or(self.filename.clone(), |path| path.to_string_lossy().into());
        let name = on_node.rsplit(['/', '\\']).next().unwrap_or("");
        let draft = format!("{:032x}", fastrand::u128(..));
        match grid.fetch(name, self.bytes, &folder.join(&draft)).await {
            Ok(()) => self.completed(Some(give_name(&folder, &draft, &self.filename))),
            Err(error) => {
                let _ = std::fs::remove_file(folder.join(draft));
                self.failed(&format!("could not be fetched from the Grid: {error}"));
            }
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
