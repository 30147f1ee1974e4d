//! The words for why the engine did not do something.

use super::outcome::check_state;
use super::prompt;
use crate::base::text::{clip, quote};
use crate::base::{Cutoff, Error, mask};
use crate::page::settle::activity::Activity;
use crate::page::{
    Delay, NavigationFailure, Obstacle, Page, RefFate, Refusal, Symptom, Target, Unsuitable,
};
use crate::pipeline::Call;
use crate::tab::Tab;

/// `button "Save"`
pub(crate) fn label(Target { role, name, .. }: &Target) -> String {
    let role = if role == "generic" { "element" } else { role };
    if name.is_empty() { role.into() } else { format!("{role} {}", quote(&clip(name, 80))) }
}

/// `button "Save" [ref=e4]`
pub(crate) fn label_with_ref(target: &Target) -> String {
    format!("{} [ref=e{}]", label(target), target.reference)
}

pub(crate) fn error(refusal: &Refusal) -> Error {
    let error = |message: String| Error::new(refusal.code(), message);
    let about = |target, (why, hint): (String, String)| {
        error(format!("{} {why}", label(target))).hint(hint)
    };
    match refusal {
        Refusal::NoMatch { selector } => error(format!("nothing matches `{selector}`")),
        Refusal::AllMatchesHidden { selector } => {
            error(format!("every match of `{selector}` is hidden"))
                .hint("First open the menu, tab or section that holds it.")
        }
        Refusal::Ambiguous { count, candidates } => {
            let list: Vec<String> = candidates.iter().map(label_with_ref).collect();
            error(format!("{count} visible elements match: {}", list.join(", ")))
                .hint("Use the ref of the one that you mean.")
        }
        Refusal::UnknownRef { reference } => error(format!(
            "e{reference} is not a ref of this page: refs die when their page navigates"
        )),
        Refusal::StaleRef { reference, was, fate } => {
            error(format!("e{reference} was {}, but {}", label(was), ref_fate(fate)))
        }
        Refusal::Obstructed { target, obstacle: why } => about(target, obstacle(why)),
        Refusal::NoEffect { target, symptom: how } => about(target, symptom(how)),
        Refusal::NoSuchOption { target, wanted, options } => {
            let options: Vec<String> =
                options.iter().map(|option| quote(&clip(option, 60))).collect();
            let hint = match options.is_empty() {
                true => "It shows no options.".into(),
                false => format!("Its options include: {}.", options.join(", ")),
            };
            about(target, (format!("has no single option matching {}", quote(wanted)), hint))
        }
        Refusal::NoFileChooser { target } => {
            let hint = "Give the file input as selector, even a hidden one, such as input[type=file].";
            about(target, ("was clicked, but opened no file chooser".into(), hint.into()))
        }
        Refusal::TakesOneFile { target } => {
            about(target, ("takes one file".into(), "Upload them one at a time.".into()))
        }
        Refusal::InputDropped { prompt: Some(asked), was_dismissed: true } => error(format!(
            "the page did not get the input, as Chrome was asking {}. That prompt is now dismissed",
            prompt::subject(asked)
        ))
        .hint(format!("Call again. {}", prompt::way_round(asked))),
        Refusal::InputDropped { prompt: asked, .. } => {
            let why = asked.as_ref().map_or("may be showing a prompt of its own".into(), |asked| {
                format!("is asking {}", prompt::subject(asked))
            });
            error(format!("the page did not get the input: Chrome {why}"))
                .hint(format!("{}.", prompt::GET_PAST))
        }
        Refusal::NotFoundByScrolling { selector, is_at_end: true } => error(format!(
            "nothing matched `{selector}` after scrolling to the end"
        ))
        .hint("To search upwards, give a negative y. To scroll inside a list, give it as selector."),
        Refusal::NotFoundByScrolling { selector, .. } => {
            error(format!("nothing has matched `{selector}` so far, and time is up"))
                .hint("Call again to go on from here.")
        }
        Refusal::WouldResubmit => error(
            "this page is the result of submitting a form, and reloading would send that form again".into(),
        )
        .hint(
            "To load it without sending the form, navigate to its address. To send it again, pass resubmit=true.",
        ),
        Refusal::NothingFocused => error("nothing has the keyboard focus".into())
            .hint("Give a selector. For a shortcut, use press_key."),
        Refusal::NoDialog => error("no dialog is open".into())
            .hint("This answers only alert, confirm, prompt and leave-page dialogs. For one in the page, click its button."),
        Refusal::OutsideViewport { point } => {
            error(format!("({}, {}) is outside the viewport", point.x, point.y))
                .hint("Scroll first. x and y are CSS pixels.")
        }
        Refusal::NavigationFailed(failure) => {
            error(did_not_load(failure)).hint(navigation_hint(failure))
        }
        Refusal::NoHistoryEntry { is_earlier } => {
            let way = if *is_earlier { "earlier" } else { "later" };
            error(format!("this tab has no {way} page")).hint("Use navigate.")
        }
    }
}

fn ref_fate(fate: &RefFate) -> String {
    match fate {
        RefFate::ContextChanged(now) => format!(
            "the text around it has changed, so it may now mean something else. It is now {}",
            label_with_ref(now)
        ),
        RefFate::Became(now) => format!("it has become {}", label_with_ref(now)),
        RefFate::Gone => "it is gone, and no single element has taken its place".into(),
    }
}

pub(super) fn did_not_load(failure: &NavigationFailure) -> String {
    let why = match failure.net_error.as_deref() {
        _ if failure.asks_for_sign_in() => "it asks for an HTTP sign-in (401)",
        net_error => net_error.unwrap_or("it is unreachable"),
    };
    format!("{} did not load: {why}", failure.url)
}

/// For the failures that a person would get past with Chrome's own prompts.
pub(super) fn way_past(failure: &NavigationFailure) -> Option<&'static str> {
    let sign_in = failure.asks_for_sign_in().then_some(prompt::SIGN_IN);
    sign_in.or(failure.has_bad_certificate().then_some(prompt::ALLOW_CERTIFICATE))
}

fn navigation_hint(failure: &NavigationFailure) -> &'static str {
    if let Some(way) = way_past(failure) {
        way
    } else if failure.was_called_off() {
        "The server sent no page, or another navigation took over. The tab is where it was."
    } else if failure.was_blocked() {
        "A rule of this session blocked it, such as allowed_domains or a mock_network abort."
    } else {
        "Check the address, and that the server is up."
    }
}

/// What follows the element's label, and the hint.
fn obstacle(obstacle: &Obstacle) -> (String, String) {
    let (why, hint) = match obstacle {
        Obstacle::Unsuitable(why) => return unsuitable(why),
        Obstacle::Covered { by } => {
            let cover = by.as_deref().map_or_else(|| "another element".into(), label_with_ref);
            return (
                format!("is covered by {cover}, so nothing was pressed"),
                "Dismiss that or scroll, then try again.".into(),
            );
        }
        Obstacle::Hidden => {
            ("is not visible", "First open or hover over the menu or section that holds it.")
        }
        Obstacle::Disabled => {
            ("is disabled", "Do what enables it, or wait longer with timeout_ms.")
        }
        Obstacle::Readonly => ("is read-only", "If it opens a picker, click it instead."),
        Obstacle::Moving => ("did not stop moving", "Wait longer with timeout_ms."),
        Obstacle::Offscreen => (
            "cannot be scrolled into view",
            "Open the menu or panel that holds it, or use a larger viewport.",
        ),
        Obstacle::Inert => {
            ("takes no input now, as when a dialog is over it", "Deal with the dialog first.")
        }
        Obstacle::Unfocusable => (
            "does not take the keyboard focus",
            "Give the selector of the field itself, or click it first.",
        ),
        Obstacle::Container => (
            "is filled by other controls",
            "Take a snapshot, and use the ref of the one inside that you mean.",
        ),
        Obstacle::Unanswered => {
            ("did not receive the pointer", "Take a screenshot to see what is there.")
        }
        Obstacle::Detached => {
            ("keeps being replaced", "Wait until the page stops updating, then try again.")
        }
    };
    (why.into(), hint.into())
}

fn unsuitable(why: &Unsuitable) -> (String, String) {
    const BAD_VALUE: &str = "cannot take that value";
    let (why, hint): (&str, &str) = match why {
        Unsuitable::NotAField => (
            "is not a field",
            "Name an input, a select or an editor. A custom control needs click or press_key.",
        ),
        Unsuitable::NotAList => {
            ("is not a select or a list of options", "Click it, and then click the choice.")
        }
        Unsuitable::NotCheckable => ("is not a checkbox, a radio button or a switch", "Use click."),
        Unsuitable::SecretNeedsTextField => {
            ("is not a text field", "A secret goes only into a text field.")
        }
        Unsuitable::HoldsNoText => (
            "can only be checked or unchecked, and holds no text",
            "Pass true or false, or use check.",
        ),
        Unsuitable::TakesFiles => ("takes files", "Use upload."),
        Unsuitable::RadioCannotBeUnchecked => {
            ("is a radio button, which cannot be unchecked", "Check another in its group.")
        }
        Unsuitable::TooLong { most, given } => (
            &format!("takes at most {most} characters, not {given}"),
            "Shorten it. For a code split over several boxes, use type_text.",
        ),
        Unsuitable::TakesOneLine => {
            ("takes one line only", "Leave out the line breaks. To press Enter, pass submit.")
        }
        Unsuitable::TakesNumber => ("takes a number", "Write it as 1234.5."),
        Unsuitable::OutOfRange { min: Some(min), max: Some(max) } => {
            (BAD_VALUE, &format!("Give a number from {min} to {max}."))
        }
        Unsuitable::OutOfRange { .. } => (BAD_VALUE, "Give a number within its range."),
        Unsuitable::OffStep { min, max, step } => {
            (BAD_VALUE, &format!("It goes from {min} to {max} in steps of {step}."))
        }
        Unsuitable::WrongFormat { format } => (BAD_VALUE, &format!("Write it as {format}.")),
        Unsuitable::Invalid { message } => (BAD_VALUE, message),
        Unsuitable::TakesOneOption => ("takes exactly one option", "Pass one value."),
        Unsuitable::AmbiguousOption { values } => (
            "has several options with that label",
            &format!("Pass one of their values: {}.", values.join(", ")),
        ),
        Unsuitable::OptionDisabled => ("has that option disabled", "Choose another."),
        Unsuitable::IsTerminal => {
            ("is a terminal, which holds no value", "Use type_text, with submit for Enter.")
        }
        Unsuitable::TakesFolder => ("takes one folder", "Give the folder's path alone."),
        Unsuitable::TakesNoFolder => ("takes files, and no folder", "List the files."),
        Unsuitable::WordsNotSelectable => (
            "does not let its words be selected this way",
            "Double-click a word (click with text=WORD and count=2), then extend with press_key Shift+ArrowRight.",
        ),
        Unsuitable::WordsNotUnique { count: 0 } => {
            ("does not hold those words", "Give them as a snapshot shows them.")
        }
        Unsuitable::WordsNotUnique { count } => {
            (&format!("holds those words {count} times"), &format!("Pass nth, from 1 to {count}."))
        }
    };
    (why.into(), hint.into())
}

fn symptom(symptom: &Symptom) -> (String, String) {
    let how = match symptom {
        Symptom::PressTakenByPage => "did not receive the press, as the page intercepted it".into(),
        Symptom::RedrawnDuringClick => {
            "was drawn again between press and release, so the page saw no click".into()
        }
        Symptom::MissingAtDrop => "was not there to drop on".into(),
        Symptom::DropNotAccepted => "did not accept the drop".into(),
        Symptom::SetBack => "was set back by the page".into(),
        Symptom::NotChecked { wanted } => {
            format!("was clicked, but is not {}", check_state(*wanted))
        }
        Symptom::HoldsOtherText { holds } => {
            let shown =
                holds.as_ref().map_or("something else".into(), |text| quote(&clip(text, 200)));
            format!("holds {shown} in place of that text")
        }
        Symptom::SliderStopped { at, presses } => format!("is at {at} after {presses} arrow keys"),
        Symptom::TypingCutOff { typed } => {
            format!("got only {typed} characters before the page left or opened a dialog")
        }
        Symptom::FocusMoved { received, sent, to } => {
            let place =
                to.as_deref().map_or("elsewhere".into(), |to| format!("to {}", label_with_ref(to)));
            format!("got {received} of {sent} keys: the focus moved {place}")
        }
        Symptom::Full => "is full, and did not take all of the text".into(),
        Symptom::TextNotTaken => "did not take the text".into(),
        Symptom::LabelKeptClick => {
            "can be reached only by its label, which was clicked and did something else".into()
        }
        Symptom::PickIgnored { option, shown } => {
            let shown = if shown.is_empty() {
                "nothing".into()
            } else {
                quote(&clip(&shown.join(" "), 200))
            };
            format!("did not take the option {}: it shows {shown}", quote(&clip(option, 80)))
        }
        Symptom::ChangedLater { holds, alerts } => {
            let to = holds
                .as_ref()
                .map_or("it back".into(), |text| format!("it to {}", quote(&clip(text, 200))));
            let says: String = alerts
                .iter()
                .map(|alert| format!(". It says {}", quote(&clip(alert, 300))))
                .collect();
            format!("took the input, but the page then changed {to}{says}")
        }
        Symptom::SelectionNotKept => "did not keep the selection".into(),
    };
    let hint = match symptom {
        Symptom::HoldsOtherText { .. } => "The page changed or rejected the text. Try type_text.",
        Symptom::RedrawnDuringClick => {
            "Take a snapshot, as the press alone may have worked. If not, click again."
        }
        Symptom::LabelKeptClick => {
            "See what the label did. To set the box, focus it with Tab and press Space."
        }
        Symptom::SliderStopped { .. } => {
            "Its steps may not reach that value. Try a nearby value, or drag with dx or dy."
        }
        _ => "Take a snapshot to see the state of the page.",
    };
    (how, hint.into())
}

/// What a page is doing, for the message of a timeout.
pub(crate) async fn condition_of(call: &Call, tab: &Tab, page: &Page) -> String {
    const UNRESPONSIVE: &str = "it does not respond: a script is running or Chrome is stopped (reload or navigate ends a script)";
    let mut facts = vec![format!("The tab is at {}", call.excerpt(&tab.url(), 200))];
    let open = page.with_activity(Activity::incomplete_requests);
    facts.extend(page.delay(call.progress().time_left_to(Cutoff::Explaining)).await.map(|delay| {
        match delay {
            Delay::Interrupted(error) => error.message,
            Delay::Navigating => "it is waiting for the server to send the next page".into(),
            Delay::Unresponsive => UNRESPONSIVE.into(),
            Delay::Loading => "it is still loading".into(),
        }
    }));
    facts.extend(open.map(|(count, last)| {
        format!(
            "{count} of its requests are open, the last to {}",
            call.excerpt(&mask::url(&last), 120)
        )
    }));
    facts.join("; ")
}
