//! What the Chrome extension adds to the protocol.

use crate::cdp::Done;

commands! {
    "Tabwright.getTabs" => GetTabs {} -> Tabs;
    "Tabwright.groupTabs" => GroupTabs {
        target_ids: Vec<String>,
        group_id: Option<i64>,
        title: Option<String>,
        color: Option<String>,
        collapsed: Option<bool>,
    } -> Grouped;
    "Tabwright.ungroupTabs" => UngroupTabs { target_ids: Vec<String> } -> Done;
    "Tabwright.describe" => Describe {} -> Description;
    "Tabwright.reload" => Reload {} -> Done;
    "Tabwright.uninstall" => Uninstall {} -> Done;
}

received! {
    Tabs { tabs: Vec<TabPosition> }
    /// Where a tab is in the browser's windows.
    TabPosition { target_id: String, window_id: i64, active: bool, group_id: i64 }
    Grouped { group_id: i64 }
    Description { build: String, product: String, attached: usize }
}

events! { Event:
    /// The person wants the browser's sessions ended.
    "Tabwright.dismissed" => Dismissed { reason: String }
}
