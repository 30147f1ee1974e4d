//! The words for a broken rule.

use crate::base::{Code, Error};
use crate::pipeline::Denial;

const ONLY_THE_USER: &str =
    "Only the user can change that rule, in config.toml or by opening a session without it.";

impl Denial {
    pub(crate) fn into_error(self) -> Error {
        let hint: &str = match &self {
            Self::ConfigIsStricter { .. } => "Call close_session, and then open_session.",
            Self::OutsideAllowedDomains { allowed, .. } => {
                &format!("This session may open only {allowed}.")
            }
            Self::TabOutsideAllowedDomains { .. } => {
                "Navigate it to an allowed address, or use another tab."
            }
            Self::LinkLocal { .. } => {
                "The user can allow those with [browser] allow_link_local in config.toml."
            }
            _ => ONLY_THE_USER,
        };
        let hint = hint.to_owned();
        Error::new(Code::PermissionDenied, self.into_message()).hint(hint)
    }

    fn into_message(self) -> String {
        match self {
            Self::ToolNotAllowed { tool } => {
                format!("{tool} is not allowed by allowed_tools or blocked_tools")
            }
            Self::ScriptNotAllowed { tool, governed_by } => format!(
                "this call of {tool} would run the model's script, and {governed_by} is not allowed"
            ),
            Self::AttachNotAllowed => {
                "allow_attach is off, so no running browser may be attached".into()
            }
            Self::ProfileIsRunningBrowser { profile } => {
                format!("allow_attach is off, and the profile {profile} is a running browser")
            }
            Self::ConfigIsStricter { session } => {
                format!("config.toml has stricter rules now than session {session} was opened with")
            }
            Self::OutsideAllowedDomains { url, .. } => super::blocked_navigation(&url),
            Self::TabOutsideAllowedDomains { origin } => {
                format!("the tab is on {origin}, which is outside allowed_domains")
            }
            Self::LinkLocal { url } => format!(
                "{url} is a link-local address, which is blocked as it can expose cloud credentials"
            ),
            Self::SessionNavigationsSpent { most } => {
                format!("this session has used all {most} of its max_navigations")
            }
            Self::ClientNavigationsSpent { most } => {
                format!("this client has used all {most} of its max_navigations")
            }
            Self::CrossProfileRestoreOff { from } => format!(
                "allow_cross_profile_restore is off, so the logins of {from} stay in that profile"
            ),
            Self::SourceProfileIsStricter { from } => format!(
                "the profile {from} has rules that this session lacks, so its logins cannot be restored here"
            ),
        }
    }
}
