//! The `Target` domain.

use serde::Serialize;

use crate::cdp::Done;

commands! {
    "Target.setAutoAttach" => SetAutoAttach {
        auto_attach: bool,
        wait_for_debugger_on_start: bool,
        flatten: bool,
        filter: Option<[KindFilter; 1]>,
    } -> Done;
    "Target.setDiscoverTargets" => SetDiscoverTargets { discover: bool, filter: Option<[KindFilter; 1]> } -> Done;
    "Target.getTargets" => GetTargets {} -> Targets;
    "Target.getTargetInfo" => GetTargetInfo { target_id: String } -> OneTarget;
    "Target.createTarget" => CreateTarget {
        url: &'static str,
        background: bool,
        new_window: Option<bool>,
        hidden: Option<bool>,
        /// Only the extension takes this.
        window_id: Option<i64>,
    } -> Created;
    "Target.closeTarget" => CloseTarget { target_id: String } -> Done;
    "Target.activateTarget" => ActivateTarget { target_id: String } -> Done;
    "Target.attachToTarget" => AttachToTarget { target_id: String, flatten: bool } -> Attachment;
    "Target.attachToBrowserTarget" => AttachToBrowserTarget {} -> Attachment;
    "Target.detachFromTarget" => DetachFromTarget { session_id: String } -> Done;
}

impl SetAutoAttach {
    /// New targets are held until they are told to run, so that their first request is seen.
    pub fn holding(filter: Option<[KindFilter; 1]>) -> Self {
        Self { auto_attach: true, wait_for_debugger_on_start: true, flatten: true, filter }
    }
}

impl CreateTarget {
    /// A blank tab that does not take the focus.
    pub fn blank() -> Self {
        Self { url: "about:blank", background: true, ..Self::default() }
    }
}

#[derive(Clone, Serialize)]
pub struct KindFilter {
    #[serde(rename = "type")]
    kind: &'static str,
}

pub const ONLY_PAGES: Option<[KindFilter; 1]> = Some([KindFilter { kind: "page" }]);

received! {
    Targets { target_infos: Vec<TargetInfo> }
    OneTarget { target_info: TargetInfo }
    Created { target_id: String }
    Attachment { session_id: String }
    TargetInfo {
        target_id: String,
        #[serde(rename = "type")]
        kind: String,
        url: String,
        title: String,
        opener_id: Option<String>,
        parent_frame_id: Option<String>,
        /// Set on pages that are not tabs, such as prerendered ones.
        subtype: Option<String>,
    }
}

impl TargetInfo {
    pub(crate) fn is_tab(&self) -> bool {
        self.kind == "page" && self.subtype.is_none()
    }
}

events! { Event:
    "Target.targetCreated" => Created { target_info: TargetInfo }
    "Target.targetInfoChanged" => InfoChanged { target_info: TargetInfo }
    "Target.targetDestroyed" => Destroyed { target_id: String }
    "Target.attachedToTarget" => Attached { session_id: String, target_info: TargetInfo, waiting_for_debugger: bool }
    "Target.detachedFromTarget" => Detached { session_id: String, target_id: String }
}
