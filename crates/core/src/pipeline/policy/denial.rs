//! The rules that a call can break.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Denial {
    ToolNotAllowed {
        tool: String,
    },
    /// `governed_by` is the tool whose rule decides.
    ScriptNotAllowed {
        tool: String,
        governed_by: String,
    },
    AttachNotAllowed,
    ProfileIsRunningBrowser {
        profile: String,
    },
    ConfigIsStricter {
        session: String,
    },
    OutsideAllowedDomains {
        url: String,
        allowed: String,
    },
    /// The tab shows such a page already, as a person's own may.
    TabOutsideAllowedDomains {
        origin: String,
    },
    LinkLocal {
        url: String,
    },
    SessionNavigationsSpent {
        most: u32,
    },
    ClientNavigationsSpent {
        most: u32,
    },
    CrossProfileRestoreOff {
        from: String,
    },
    SourceProfileIsStricter {
        from: String,
    },
}
