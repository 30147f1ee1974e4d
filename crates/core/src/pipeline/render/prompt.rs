//! The words for Chrome's own prompts, and for the ways past them.

use crate::base::mask;
use crate::base::text::{clip, quote};
use crate::page::Prompt;

pub(super) const SIGN_IN: &str = "Call navigate to that address with username and secret, the name of a stored password. The user stores one with: tabwright secret set NAME --origin URL";
pub(super) const ALLOW_CERTIFICATE: &str = "If the user trusts the site, they can add its host to [certificates] allow_invalid in config.toml";
pub(super) const GET_PAST: &str = "The user can answer it, or reload or navigate dismisses it";

pub(super) fn subject(prompt: &Prompt) -> String {
    match prompt {
        Prompt::ExternalApp { url } => {
            format!("to open {} in another app", clip(&mask::url(url), 150))
        }
        Prompt::HttpSignIn { url } => {
            format!("for an HTTP sign-in (401) at {}", clip(&mask::url(url), 150))
        }
        Prompt::Passkey => "for a passkey".into(),
        Prompt::Permission { name } => format!("for the permission {}", quote(&clip(name, 40))),
        Prompt::Print => "to print".into(),
    }
}

/// What to do once the prompt has been dismissed.
pub(super) fn way_round(prompt: &Prompt) -> &'static str {
    match prompt {
        Prompt::ExternalApp { .. } => "Look for a way to go on in the browser",
        Prompt::HttpSignIn { .. } => SIGN_IN,
        Prompt::Passkey => "Choose another way to sign in",
        Prompt::Permission { name } if name == "geolocation" => {
            "To give it a location, call viewport with geolocation"
        }
        Prompt::Permission { name } if name == "camera" || name == "microphone" => {
            "Only the user can grant that, in a visible Chrome window"
        }
        Prompt::Permission { .. } => {
            "viewport with permissions grants notifications or clipboard-read; only the user can grant others"
        }
        Prompt::Print => "save_pdf prints it to a file",
    }
}

pub(super) fn notice(prompt: &Prompt, was_dismissed: bool) -> String {
    let (asked, way) = (subject(prompt), way_round(prompt));
    match prompt {
        _ if was_dismissed => format!("The page asked {asked}, which was turned down. {way}"),
        Prompt::Permission { .. } => {
            format!("The page asked {asked}, which waits for the user. {way}")
        }
        _ => format!(
            "The page asked {asked}. Chrome drops this tab's input while its prompt is open. {GET_PAST}"
        ),
    }
}
