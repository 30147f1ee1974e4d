//! The words for what an action did.

use super::refusal::label_with_ref;
use super::{label, prompt};
use crate::base::text::{clip, quote};
use crate::browser::downloads::DownloadEnd;
use crate::page::{Button, Confirmation, Deed, Dialog, Doubt, FilledAs, InvalidField, Landing};
use crate::tab::{
    ActionOutcome, Aftermath, Arrival, FailedRequest, NewTab, Notice, Submission, Unfinished,
};

const MAX_FAILED_REQUESTS: usize = 3;

/// The parts of an action's news that name tools. A dialect has its own.
pub struct Advice {
    /// Each of these ends a line, and begins with its own punctuation.
    pub new_tab: &'static str,
    pub download: &'static str,
    /// Each of these is a sentence with no full stop.
    pub file_chooser: &'static str,
    pub dialog: &'static str,
}

impl Advice {
    pub const NATIVE: Self = Self {
        new_tab: "; switch_tab goes there",
        download: "; list_downloads follows it",
        file_chooser: "Call upload on the same element",
        dialog: "Answer it with dialog",
    };
}

impl Default for Advice {
    fn default() -> Self {
        Self::NATIVE
    }
}

/// Our own sentences on the action, which stand above the page's text.
pub fn lead(outcome: &ActionOutcome) -> String {
    let mut lead = sentence(&outcome.deed);
    if let Some(submission) = outcome.submission {
        lead.extend([" ", submission_sentence(submission)]);
    }
    if let Confirmation::Unconfirmed(doubt) = outcome.confirmation {
        lead += doubt_sentence(doubt);
    }
    if outcome.is_submit_blocked {
        lead += " The form was not sent, as a field is invalid.";
    }
    if outcome.has_changed_formatting {
        lead += " The editor's formatting changed.";
    }
    if outcome.aftermath == Aftermath::Changes(Vec::new())
        && news(outcome, &Advice::NATIVE).is_empty()
    {
        lead += if outcome.is_on_canvas {
            " Nothing else changed, unless on its canvas."
        } else {
            " Nothing else changed."
        };
    }
    lead
}

/// With the space before it. Nothing is said of input that is never checked, or that the page left for another.
fn doubt_sentence(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::NotChecked | Doubt::PageMovedOn => "",
        Doubt::GoneBeforeRelease => " It got the press but no click, so the effect is unconfirmed.",
        Doubt::ChoiceNotShown => " It does not show that option, so the choice is unconfirmed.",
        Doubt::Cleared => " The page then emptied it, so whether it took the text is unconfirmed.",
        Doubt::ReleasedElsewhere => {
            " Keys set it but a pointer cannot, so whether the page took it is unconfirmed."
        }
    }
}

pub fn submission_sentence(submission: Submission) -> &'static str {
    match submission {
        Submission::PressedEnter => "Pressed Enter.",
        Submission::Skipped => "Did not press Enter, as the page had already reacted.",
    }
}

pub fn sentence(deed: &Deed) -> String {
    let it = deed.target().map_or_else(|| "the page".into(), label);
    match deed {
        Deed::Clicked { button: Button::Right, .. } => format!("Right-clicked {it}."),
        Deed::Clicked { count: 2, .. } => format!("Double-clicked {it}."),
        Deed::Clicked { .. } => format!("Clicked {it}."),
        Deed::Held { ms, .. } => format!("Held {it} for {ms} ms."),
        Deed::Hovered { .. } => format!("Hovered over {it}."),
        Deed::Dragged { destination: Some(to), .. } => format!("Dragged {it} to {}.", label(to)),
        Deed::Dragged { offset, .. } => format!("Dragged {it} by {}, {}.", offset.dx, offset.dy),
        Deed::Filled { shown: FilledAs::Given, .. } => format!("Filled {it}."),
        Deed::Filled { shown: FilledAs::PartlyDrawn, .. } => {
            format!("Filled {it}. It draws only some of the lines, and those are right.")
        }
        Deed::Filled { shown: FilledAs::Reformatted(text), .. } => {
            format!("Filled {it}. The page wrote it as {}.", quote(&clip(text, 200)))
        }
        Deed::Typed { holds: Some(text), .. } => {
            format!("Typed into {it}. It now holds {}.", quote(&clip(text, 200)))
        }
        Deed::Typed { .. } => format!("Typed into {it}."),
        Deed::SelectedWords { words, .. } => {
            format!("Selected the words {} in {it}.", quote(&clip(words, 80)))
        }
        Deed::Selected { options, .. } if options.is_empty() => {
            format!("Selected nothing in {it}.")
        }
        Deed::Selected { options, .. } => {
            let options: Vec<String> =
                options.iter().map(|option| quote(&clip(option, 80))).collect();
            format!("Selected {} in {it}.", options.join(", "))
        }
        Deed::Checked { checked, was_already: true, .. } => {
            format!("{it} was already {}.", check_state(*checked))
        }
        Deed::Checked { checked, .. } => format!("{it} is now {}.", check_state(*checked)),
        Deed::PressedKey { key, focused: Some(_) } => format!("Pressed {key} on {it}."),
        Deed::PressedKey { key, .. } => format!("Pressed {key}."),
        Deed::Scrolled { at, end, has_moved: true, .. } => {
            format!("Scrolled {it} to {at} of {end}.")
        }
        Deed::Scrolled { at, end, .. } => {
            format!("Did not scroll {it}: it is already at {at} of {end}.")
        }
        Deed::TurnedWheel { .. } => {
            format!("Turned the wheel over {it}, which has no scroll bar of its own.")
        }
        Deed::ScrolledIntoView { .. } => format!("Scrolled {it} into view."),
        Deed::Uploaded { files: 1, .. } => format!("Gave the file to {it}."),
        Deed::Uploaded { files, .. } => format!("Gave {files} files to {it}."),
        Deed::DroppedFiles { files: 1, .. } => format!("Dropped the file on {it}."),
        Deed::DroppedFiles { files, .. } => format!("Dropped {files} files on {it}."),
        Deed::Waited { condition: None, ms } => format!("The condition holds, after {ms} ms."),
        Deed::Waited { condition: Some(which), ms } => {
            format!("The condition {} holds, after {ms} ms.", quote(&clip(which, 120)))
        }
        Deed::AnsweredDialog { kind, accepted: true } => format!("Accepted the {kind} dialog."),
        Deed::AnsweredDialog { kind, .. } => format!("Dismissed the {kind} dialog."),
        Deed::Navigated { .. } => "Navigated.".into(),
        Deed::WentBack => "Went back.".into(),
        Deed::WentForward => "Went forward.".into(),
        Deed::Reloaded => "Reloaded.".into(),
        Deed::Stayed => "The tab has not moved.".into(),
        Deed::Other { words } => words.clone(),
    }
}

pub(super) fn check_state(checked: bool) -> &'static str {
    if checked { "checked" } else { "unchecked" }
}

/// A line for each thing that the agent should know of, apart from how the page now looks.
pub fn news(outcome: &ActionOutcome, advice: &Advice) -> Vec<String> {
    news_beside(outcome, advice, "")
}

fn on_one_line(text: &str) -> String {
    quote(&clip(&text.replace('\n', " "), 300))
}

pub(super) fn passed_message(text: &str) -> String {
    format!("A message came and went: {}", on_one_line(text))
}

fn landing(Landing { container, position, count, has_moved }: &Landing) -> String {
    let list = if container.is_empty() {
        String::new()
    } else {
        format!(" in {}", quote(&clip(container, 80)))
    };
    format!("It is {} {position} of {count}{list}", if *has_moved { "now" } else { "still" })
}

fn failed_request(FailedRequest { method, url, status, net_error }: &FailedRequest) -> String {
    let why = status
        .filter(|status| *status >= 400)
        .map(|status| format!("HTTP {status}"))
        .or(net_error.clone());
    format!("Request failed: {method} {} ({})", clip(url, 200), why.unwrap_or_default())
}

/// As `news`, without the alerts that stand in `changes` anyway.
pub(super) fn news_beside(outcome: &ActionOutcome, advice: &Advice, changes: &str) -> Vec<String> {
    let mut lines: Vec<String> =
        outcome.blocked_urls.iter().map(|url| blocked_navigation(url)).collect();
    lines.extend(outcome.is_unresponsive.then(|| "The page has stopped responding".into()));
    lines.extend(outcome.arrival.as_ref().map(arrival));
    lines.extend(outcome.invalid_fields.iter().map(|InvalidField { field, message }| {
        let why =
            if message.is_empty() { String::new() } else { format!(": {}", on_one_line(message)) };
        format!("Invalid: {}{why}", label_with_ref(field))
    }));
    let is_told = |text: &str| {
        let says =
            |line| outcome.invalid_fields.iter().any(|invalid| invalid.message.contains(line));
        text.lines().all(|line| changes.contains(line) || says(line))
    };
    let alerts = outcome.alerts.iter().filter(|text| !is_told(text));
    lines.extend(alerts.map(|text| format!("Alert: {}", on_one_line(text))));
    lines.extend(outcome.passed_messages.iter().map(|text| passed_message(text)));
    lines.extend(outcome.landing.as_ref().map(landing));
    let failed = outcome.failed_requests.iter().map(failed_request);
    lines.extend(failed.take(MAX_FAILED_REQUESTS));
    lines.extend(outcome.notices.iter().map(|each| clip(&notice(each), 400).into_owned()));
    lines.extend(outcome.new_tabs.iter().map(|NewTab { id, url, has_dialog }| {
        let dialog = if *has_dialog { ", with a dialog open" } else { "" };
        format!("Opened tab {id} at {}{dialog}{}", clip(url, 300), advice.new_tab)
    }));
    lines.extend(
        outcome.console_errors.iter().map(|error| {
            format!("Console error: {}", clip(error.lines().next().unwrap_or(""), 200))
        }),
    );
    lines.extend(
        outcome
            .asked_for_file
            .then(|| format!("The page asked for a file. {}", advice.file_chooser)),
    );
    lines.extend(
        outcome.is_downloading.then(|| format!("A download is under way{}", advice.download)),
    );
    lines.extend(outcome.closure.as_ref().map(|closure| match &closure.next_tab {
        Some(next) => format!("The tab closed. The current tab is now {next}"),
        None => "The tab closed".into(),
    }));
    lines.extend(outcome.dialog.as_ref().map(|Dialog { kind, message, .. }| {
        format!("A dialog ({kind}) is open: {}. {}", quote(&clip(message, 500)), advice.dialog)
    }));
    lines.extend(outcome.unfinished.map(|unfinished| match unfinished {
        Unfinished::Navigation => "The next page has not arrived yet".into(),
        Unfinished::Loading => "The page is still loading".into(),
        Unfinished::Requests(count) => format!("Requests still waiting for a reply: {count}"),
    }));
    lines
}

pub(crate) fn blocked_navigation(url: &str) -> String {
    format!("blocked {}: it is outside allowed_domains", clip(url, 300))
}

fn arrival(arrival: &Arrival) -> String {
    match arrival {
        Arrival::SameDocument { url } => format!("The address is now {}", clip(url, 300)),
        Arrival::Failed(failure) => {
            let way =
                super::refusal::way_past(failure).map(|way| format!(". {way}")).unwrap_or_default();
            format!("Navigation failed: {}{way}", clip(&super::refusal::did_not_load(failure), 400))
        }
        Arrival::NewDocument { url, title, .. } => {
            let title = if title.is_empty() {
                String::new()
            } else {
                format!(" {}", quote(&clip(title, 120)))
            };
            let status =
                arrival.error_status().map_or(String::new(), |status| format!(" (HTTP {status})"));
            let is_unauthorized = arrival.error_status() == Some(401);
            let way = if is_unauthorized {
                format!(". It may want an HTTP sign-in. {}", prompt::SIGN_IN)
            } else {
                String::new()
            };
            format!("Now at {}{title}{status}{way}", clip(url, 300))
        }
    }
}

fn notice(notice: &Notice) -> String {
    match notice {
        Notice::Download { filename, end } => download(filename, end),
        Notice::Reopened => {
            "Chrome had ended, so this tab was opened again. What was not saved on the page is gone, and its last changes to web storage may be too"
                .into()
        }
        Notice::Freed { was_replaced: false } => "The earlier page was stuck in a script or a dialog, which was ended".into(),
Notice::Freed { was_replaced: true } => "The earlier page was stuck, so this tab was opened again, without its history and sessionStorage".into(),
Notice::NotTakenBack { url, cause } => {
            format!("It did not get back to {url}: {cause}. reload tries again")
        }
        Notice::LinkLocalBlocked { url } => format!("blocked {url}: it is a link-local address"),
        Notice::Prompt { prompt, was_dismissed } => prompt::notice(prompt, *was_dismissed),
        Notice::Other { words } => words.clone(),
    }
}

fn download(filename: &str, end: &DownloadEnd) -> String {
    let fate = match end {
        DownloadEnd::Saved { path } => {
            let place = path.as_deref().unwrap_or("the browser's download folder");
            return format!("Downloaded {filename} to {place}");
        }
        DownloadEnd::Cancelled => "failed or was cancelled",
        DownloadEnd::DiskFull => "failed: the disk is full. Free some space, and download it again",
        DownloadEnd::OutOfSight => {
            "was under way when the connection to the browser was lost. Look in its download folder"
        }
        DownloadEnd::RefusedByHost => {
            "was refused: a browser behind cdp_url cannot hand over files"
        }
        DownloadEnd::RefusedByGrid => {
            "was refused: the Grid's nodes do not all run with --enable-managed-downloads true"
        }
        DownloadEnd::NotFetchedFromGrid { cause } => {
            &format!("could not be fetched from the Grid: {cause}")
        }
    };
    format!("The download of {filename} {fate}")
}
