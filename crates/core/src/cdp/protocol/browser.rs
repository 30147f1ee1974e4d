//! The `Browser` domain.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::cdp::Done;

commands! {
    "Browser.getVersion" => GetVersion {} -> Version;
    "Browser.close" => Close {} -> Done;
    "Browser.getWindowForTarget" => GetWindowForTarget { target_id: String } -> Window;
    "Browser.setPermission" => SetPermission {
        permission: Permission,
        setting: &'static str,
        origin: Option<String>,
    } -> Done;
    "Browser.setDownloadBehavior" => SetDownloadBehavior {
        behavior: &'static str,
        download_path: Option<String>,
        events_enabled: bool,
    } -> Done;
}

#[derive(Clone, Default, Serialize)]
pub struct Permission {
    pub name: &'static str,
}

received! {
    Version { product: String, user_agent: String }
    Window { window_id: i64 }
}

events! { Event:
    "Browser.downloadWillBegin" => DownloadWillBegin {
        guid: String,
        frame_id: String,
        url: String,
        suggested_filename: String,
    }
    "Browser.downloadProgress" => DownloadProgress {
        guid: String,
        state: DownloadState,
        received_bytes: f64,
        file_path: Option<PathBuf>,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DownloadState {
    Completed,
    Canceled,
    #[default]
    #[serde(other)]
    InProgress,
}
