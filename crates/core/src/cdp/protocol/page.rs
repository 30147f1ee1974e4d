//! The `Page` domain, and `Inspector`, which tells of a page's crash.

use serde::Serialize;

use crate::cdp::Done;

commands! {
    "Page.enable" => Enable {} -> Done;
    "Inspector.enable" => EnableInspector {} -> Done;
    "Page.getFrameTree" => GetFrameTree {} -> WholeTree;
    "Page.navigate" => Navigate { url: String } -> Navigated;
    "Page.reload" => Reload {} -> Done;
    "Page.stopLoading" => StopLoading {} -> Done;
    "Page.getNavigationHistory" => GetNavigationHistory {} -> History;
    "Page.navigateToHistoryEntry" => NavigateToHistoryEntry { entry_id: i64 } -> Done;
    "Page.createIsolatedWorld" => CreateIsolatedWorld {
        frame_id: String,
        world_name: String,
        content_security_policy: Option<String>,
    } -> CreatedWorld;
    "Page.addScriptToEvaluateOnNewDocument" => AddScriptToEvaluateOnNewDocument {
        source: String,
        world_name: Option<&'static str>,
        run_immediately: Option<bool>,
    } -> AddedScript;
    "Page.removeScriptToEvaluateOnNewDocument" => RemoveScriptToEvaluateOnNewDocument { identifier: String } -> Done;
    "Page.handleJavaScriptDialog" => HandleJavaScriptDialog { accept: bool, prompt_text: Option<String> } -> Done;
    "Page.setInterceptFileChooserDialog" => SetInterceptFileChooserDialog { enabled: bool } -> Done;
    "Page.captureScreenshot" => CaptureScreenshot {
        format: &'static str,
        clip: Option<Clip>,
        capture_beyond_viewport: bool,
    } -> Base64Data;
    /// The paper is measured in inches.
    "Page.printToPDF" => PrintToPdf {
        landscape: bool,
        print_background: bool,
        paper_width: f64,
        paper_height: f64,
    } -> Base64Data;
    "Page.startScreencast" => StartScreencast {
        format: &'static str,
        quality: u8,
        max_width: Option<u32>,
        max_height: Option<u32>,
        send_last_frame: Option<bool>,
    } -> Done;
    "Page.stopScreencast" => StopScreencast {} -> Done;
    "Page.screencastFrameAck" => ScreencastFrameAck { session_id: i64 } -> Done;
}

/// In CSS pixels of the document.
#[derive(Clone, Copy, Serialize)]
pub struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub scale: f64,
}

received! {
    WholeTree { frame_tree: FrameTree }
    FrameTree { frame: FrameInfo, child_frames: Vec<FrameTree> }
    FrameInfo {
        id: String,
        parent_id: Option<String>,
        loader_id: String,
        url: String,
        url_fragment: String,
        /// Set when the frame shows Chrome's page about a failure to load this address.
        unreachable_url: Option<String>,
    }
    Navigated { error_text: String, is_download: bool }
    History { current_index: i64, entries: Vec<HistoryEntry> }
    HistoryEntry { id: i64, url: String }
    CreatedWorld { execution_context_id: i64 }
    AddedScript { identifier: String }
    Base64Data { data: String }
    ScreencastMetadata { timestamp: f64, device_width: f64, device_height: f64 }
}

impl FrameInfo {
    /// The address as a person sees it.
    pub fn address(&self) -> String {
        self.unreachable_url.clone().unwrap_or_else(|| format!("{}{}", self.url, self.url_fragment))
    }
}

events! { Event:
    "Page.frameAttached" => FrameAttached { frame_id: String, parent_frame_id: Option<String> }
    "Page.frameDetached" => FrameDetached { frame_id: String, reason: String }
    "Page.frameRequestedNavigation" => FrameRequestedNavigation { frame_id: String, disposition: String }
    "Page.frameStartedNavigating" => FrameStartedNavigating { frame_id: String, navigation_type: String, url: String }
    "Page.frameNavigated" => FrameNavigated { frame: FrameInfo, #[serde(rename = "type")] kind: String }
    "Page.navigatedWithinDocument" => NavigatedWithinDocument { frame_id: String, url: String }
    "Page.frameStoppedLoading" => FrameStoppedLoading { frame_id: String }
    "Page.domContentEventFired" => DomContentEventFired {}
    "Page.loadEventFired" => LoadEventFired {}
    "Page.windowOpen" => WindowOpen {}
    "Page.javascriptDialogOpening" => DialogOpening {
        #[serde(rename = "type")]
        kind: String,
        message: String,
        default_prompt: Option<String>,
    }
    "Page.javascriptDialogClosed" => DialogClosed { result: bool, user_input: String }
    "Page.fileChooserOpened" => FileChooserOpened { frame_id: String, mode: String, backend_node_id: Option<i64> }
    "Inspector.targetCrashed" => Crashed {}
    "Inspector.targetReloadedAfterCrash" => ReloadedAfterCrash {}
}

events! { ScreencastEvent:
    "Page.screencastFrame" => Frame { data: String, session_id: i64, metadata: ScreencastMetadata }
}
