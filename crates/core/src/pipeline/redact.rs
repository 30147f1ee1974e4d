//! Reaches every piece of a page's or a caller's text in the data of an answer.
//!
//! Each type is taken apart in full, so that a new field does not compile until it is listed here.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Call, Denial, Details, Reason, Service, ViewHeading};
use crate::browser::downloads::DownloadEnd;
use crate::page::{
    Change, Deed, Dialog, ElementContext, ElementDescription, Entered, FilledAs, InvalidField,
    Landing, Locator, NavigationFailure, Obstacle, Outline, Prompt, RefFate, Refusal, Row,
    Surroundings, Symptom, Target, Unsuitable,
};
use crate::session::Session;
use crate::tab::{ActionOutcome, Aftermath, Arrival, FailedRequest, NewTab, Notice, PageView};

pub(super) trait PageText {
    fn rewrite(&mut self, change: &dyn Fn(&mut String));
}

/// It comes before any cutting, as half a secret is not recognised.
pub(super) fn redact(call: &Call, data: &mut impl PageText) {
    redact_in(call.service(), call.known_session().as_deref(), data);
}

pub(super) fn redact_in(service: &Service, session: Option<&Session>, data: &mut impl PageText) {
    data.rewrite(&|text| {
        if let Cow::Owned(redacted) = service.redact_page_text(session, text) {
            *text = redacted;
        }
    });
}

/// Implements `PageText` by a `match`. Each arm lists the bindings that hold text.
macro_rules! page_text {
    ($($kind:ident { $($pattern:pat => [$($text:ident),*]),* $(,)? })*) => {$(
        impl PageText for $kind {
            fn rewrite(&mut self, change: &dyn Fn(&mut String)) {
                match self { $($pattern => { $($text.rewrite(change);)* })* }
            }
        }
    )*};
}

impl PageText for String {
    fn rewrite(&mut self, change: &dyn Fn(&mut String)) {
        change(self);
    }
}

impl<T: PageText> PageText for Box<T> {
    fn rewrite(&mut self, change: &dyn Fn(&mut String)) {
        T::rewrite(self, change);
    }
}

impl<T: PageText> PageText for Option<T> {
    fn rewrite(&mut self, change: &dyn Fn(&mut String)) {
        self.iter_mut().for_each(|item| item.rewrite(change));
    }
}

impl<T: PageText> PageText for Vec<T> {
    fn rewrite(&mut self, change: &dyn Fn(&mut String)) {
        self.iter_mut().for_each(|item| item.rewrite(change));
    }
}

/// The keys are attributes' names, from a list of our own.
impl PageText for BTreeMap<String, String> {
    fn rewrite(&mut self, change: &dyn Fn(&mut String)) {
        self.values_mut().for_each(change);
    }
}

page_text! {
    Details {
        Self { outcome, reason, heading, elements, page_text: _ } => [outcome, reason, heading, elements],
    }
    ViewHeading { Self { title, url, tab: _ } => [title, url] }
    Reason { Self::Page(refusal) => [refusal], Self::Policy(denial) => [denial] }
    ActionOutcome {
        Self {
            deed, blocked_urls, arrival, notices, new_tabs, console_errors, failed_requests, dialog, aftermath,
            invalid_fields, alerts, passed_messages, landing, is_submit_blocked: _, has_changed_formatting: _,
            is_on_canvas: _,
            confirmation: _, submission: _, is_unresponsive: _, asked_for_file: _, is_downloading: _, closure: _,
            unfinished: _,
        } => [
            deed, blocked_urls, arrival, notices, new_tabs, console_errors, failed_requests, dialog, aftermath,
            invalid_fields, alerts, passed_messages, landing
        ],
    }
    InvalidField { Self { field, message } => [field, message] }
    Landing { Self { container, position: _, count: _, has_moved: _ } => [container] }
    Prompt {
        Self::ExternalApp { url: text } | Self::HttpSignIn { url: text } | Self::Permission { name: text } => [text],
        Self::Passkey | Self::Print => [],
    }
    Deed {
        Self::Clicked { target, button: _, count: _ }
        | Self::Hovered { target }
        | Self::Held { target, ms: _ }
        | Self::DroppedFiles { target, files: _ }
        | Self::Checked { target, checked: _, was_already: _ }
        | Self::TurnedWheel { target }
        | Self::ScrolledIntoView { target }
        | Self::Uploaded { target, files: _ } => [target],
        Self::Dragged { target, destination, offset: _ } => [target, destination],
        Self::Filled { target, entered, shown } => [target, entered, shown],
        Self::Typed { target, entered, holds } => [target, entered, holds],
        Self::SelectedWords { target, words } => [target, words],
        Self::Waited { condition, ms: _ } => [condition],
        Self::Selected { target, options } => [target, options],
        Self::PressedKey { key, focused } => [key, focused],
        Self::Scrolled { target, at: _, end: _, has_moved: _ } => [target],
        Self::Navigated { url: text } | Self::Other { words: text } => [text],
        Self::AnsweredDialog { kind: _, accepted: _ } => [],
        Self::WentBack | Self::WentForward | Self::Reloaded | Self::Stayed => [],
    }
    Entered { Self::Text(text) | Self::Secret(text) => [text], Self::Password => [] }
    FilledAs { Self::Reformatted(text) => [text], Self::Given | Self::PartlyDrawn => [] }
    Target { Self { role, name, locator, reference: _ } => [role, name, locator] }
    Locator { Self { frames, element } => [frames, element] }
    ElementDescription {
        Self { role, name, tag, context, attributes, surroundings, position: _ }
            => [role, name, tag, context, attributes, surroundings],
    }
    Surroundings {
        Self {
            row, common, words, icon, caption, section, before, after,
            place: _, is_item: _, is_crowded: _, is_shared: _, is_hidden: _,
        } => [row, common, words, icon, caption, section, before, after],
    }
    ElementContext { Self { text, lead, firm: _ } => [text, lead] }
    Arrival {
        Self::SameDocument { url } => [url],
        Self::NewDocument { url, title, status: _ } => [url, title],
        Self::Failed(failure) => [failure],
    }
    NavigationFailure { Self { url, net_error: _ } => [url] }
    Notice {
        Self::Download { filename, end } => [filename, end],
        Self::NotTakenBack { url, cause } => [url, cause],
        Self::LinkLocalBlocked { url: text } | Self::Other { words: text } => [text],
        Self::Prompt { prompt, was_dismissed: _ } => [prompt],
        Self::Reopened | Self::Freed { was_replaced: _ } => [],
    }
    DownloadEnd {
        Self::Saved { path } => [path],
        Self::NotFetchedFromGrid { cause } => [cause],
        Self::Cancelled | Self::DiskFull | Self::OutOfSight => [],
        Self::RefusedByHost | Self::RefusedByGrid => [],
    }
    NewTab { Self { url, id: _, has_dialog: _ } => [url] }
    FailedRequest { Self { method, url, status: _, net_error: _ } => [method, url] }
    Dialog { Self { message, default_prompt, kind: _ } => [message, default_prompt] }
    Aftermath { Self::Changes(changes) => [changes], Self::View(view) => [view], Self::NotObserved => [] }
    PageView { Self { title, url, passed_messages, outline, tab: _ } => [title, url, passed_messages, outline] }
    Outline { Self::Rows(rows) | Self::Matching(rows) => [rows], Self::Changes(changes) => [changes] }
    Change { Self { row, added: _ } => [row] }
    Row { Self { name, value, url, states, role: _, depth: _, reference: _, in_view: _ } => [name, value, url, states] }
    Refusal {
        Self::NoMatch { selector } | Self::AllMatchesHidden { selector } => [selector],
        Self::Ambiguous { candidates, count: _ } => [candidates],
        Self::StaleRef { was, fate, reference: _ } => [was, fate],
        Self::Obstructed { target, obstacle } => [target, obstacle],
        Self::NoEffect { target, symptom } => [target, symptom],
        Self::NoSuchOption { target, wanted, options } => [target, wanted, options],
        Self::NoFileChooser { target } | Self::TakesOneFile { target } => [target],
        Self::NavigationFailed(failure) => [failure],
        Self::InputDropped { prompt, was_dismissed: _ } => [prompt],
        Self::NotFoundByScrolling { selector, is_at_end: _ } => [selector],
        Self::UnknownRef { reference: _ } | Self::OutsideViewport { point: _ } => [],
        Self::NoHistoryEntry { is_earlier: _ } | Self::NothingFocused | Self::NoDialog | Self::WouldResubmit => [],
    }
    RefFate { Self::ContextChanged(now) | Self::Became(now) => [now], Self::Gone => [] }
    Obstacle {
        Self::Covered { by } => [by],
        Self::Unsuitable(why) => [why],
        Self::Hidden | Self::Disabled | Self::Readonly | Self::Moving | Self::Offscreen | Self::Inert => [],
        Self::Unfocusable | Self::Container | Self::Unanswered | Self::Detached => [],
    }
    Unsuitable {
        Self::OffStep { min, max, step } => [min, max, step],
        Self::WrongFormat { format: text } | Self::Invalid { message: text } => [text],
        Self::AmbiguousOption { values } => [values],
        Self::TooLong { most: _, given: _ } | Self::OutOfRange { min: _, max: _ } => [],
        Self::NotAField | Self::NotAList | Self::NotCheckable | Self::SecretNeedsTextField | Self::HoldsNoText => [],
        Self::TakesFiles | Self::RadioCannotBeUnchecked | Self::TakesOneLine | Self::TakesNumber => [],
        Self::TakesFolder | Self::TakesNoFolder | Self::WordsNotSelectable | Self::WordsNotUnique { count: _ } => [],
        Self::TakesOneOption | Self::OptionDisabled | Self::IsTerminal => [],
    }
    Symptom {
        Self::HoldsOtherText { holds } => [holds],
        Self::PickIgnored { option, shown } => [option, shown],
        Self::ChangedLater { holds, alerts } => [holds, alerts],
        Self::LabelKeptClick | Self::SelectionNotKept => [],
        Self::FocusMoved { to, received: _, sent: _ } => [to],
        Self::NotChecked { wanted: _ } | Self::SliderStopped { at: _, presses: _ } => [],
        Self::TypingCutOff { typed: _ } | Self::PressTakenByPage | Self::RedrawnDuringClick => [],
        Self::MissingAtDrop | Self::DropNotAccepted | Self::SetBack | Self::Full | Self::TextNotTaken => [],
    }
    Denial {
        Self::OutsideAllowedDomains { url, allowed } => [url, allowed],
        Self::TabOutsideAllowedDomains { origin: text }
        | Self::LinkLocal { url: text }
        | Self::ProfileIsRunningBrowser { profile: text }
        | Self::CrossProfileRestoreOff { from: text }
        | Self::SourceProfileIsStricter { from: text } => [text],
        Self::ToolNotAllowed { tool: _ } | Self::ScriptNotAllowed { tool: _, governed_by: _ } => [],
        Self::SessionNavigationsSpent { most: _ } | Self::ClientNavigationsSpent { most: _ } => [],
        Self::ConfigIsStricter { session: _ } | Self::AttachNotAllowed => [],
    }
}
