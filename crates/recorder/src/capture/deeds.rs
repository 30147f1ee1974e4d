//! Puts what an action did into the words of a recording's step.

use std::path::Path;

use tabwright_core::Call;
use tabwright_core::page::{Button, Deed, Dialog};
use tabwright_core::tab::{ActionOutcome, Submission};

use super::address;
use crate::format::{Kind, Step};

const LONGEST_NAME: usize = 80;
const LONGEST_MESSAGE: usize = 280;
/// How many options a drawn list has, and how many files a drawn chooser.
const MOST_SHOWN: usize = 7;

/// What was seen during a call that its outcome does not tell.
#[derive(Default)]
pub struct Seen {
    pub dialog: Option<Dialog>,
    pub choices: Vec<String>,
}

/// `None` if it is no step for a viewer. Its times are not set.
pub fn step_of(call: &Call, outcome: &ActionOutcome, seen: Seen) -> Option<Step> {
    let short = |text: &str| call.excerpt(text, LONGEST_NAME);
    let files = || {
        let paths =
            call.args().get("files").and_then(|files| files.as_array()).into_iter().flatten();
        let names = paths.filter_map(|path| Path::new(path.as_str()?).file_name()?.to_str());
        names.take(MOST_SHOWN).map(short).collect()
    };
    let mut step =
        Step { submits: outcome.submission == Some(Submission::PressedEnter), ..Step::default() };
    if let Some(target) = outcome.deed.target() {
        (step.role, step.name) = (target.role.clone(), short(&target.name));
    }
    (step.kind, step.values) = match &outcome.deed {
        Deed::Clicked { button: Button::Right, .. } => (Kind::RightClick, Vec::new()),
        Deed::Clicked { count: 2, .. } => (Kind::DoubleClick, Vec::new()),
        Deed::Clicked { .. } => (Kind::Click, Vec::new()),
        Deed::Held { .. } => (Kind::Hold, Vec::new()),
        Deed::Hovered { .. } => (Kind::Hover, Vec::new()),
        Deed::Dragged { destination, .. } => {
            (Kind::Drag, destination.iter().map(|to| short(&to.name)).collect())
        }
        Deed::Filled { .. } | Deed::Typed { .. } => (Kind::Type, Vec::new()),
        Deed::Selected { options, .. } => {
            let chosen = seen
                .choices
                .iter()
                .position(|choice| options.iter().any(|option| *option == call.redact(choice)));
            if let Some(chosen) = chosen {
                let first = chosen
                    .saturating_sub(MOST_SHOWN / 2)
                    .min(seen.choices.len().saturating_sub(MOST_SHOWN));
                step.choices = seen.choices[first..]
                    .iter()
                    .take(MOST_SHOWN)
                    .map(|choice| short(choice))
                    .collect();
            }
            (Kind::Select, options.iter().take(MOST_SHOWN).map(|option| short(option)).collect())
        }
        Deed::SelectedWords { words, .. } => (Kind::SelectWords, vec![short(words)]),
        Deed::Checked { was_already: true, .. } => return None,
        Deed::Checked { checked, .. } => {
            (if *checked { Kind::Check } else { Kind::Uncheck }, Vec::new())
        }
        Deed::PressedKey { key, .. } => (Kind::Key, key_labels(key)),
        Deed::Scrolled { .. } | Deed::TurnedWheel { .. } | Deed::ScrolledIntoView { .. } => {
            (Kind::Scroll, Vec::new())
        }
        Deed::Uploaded { .. } => (Kind::Upload, files()),
        Deed::DroppedFiles { .. } => (Kind::DropFiles, files()),
        Deed::AnsweredDialog { kind, accepted } => {
            let message = seen.dialog.map(|dialog| call.excerpt(&dialog.message, LONGEST_MESSAGE));
            (step.role, step.name) = (kind.clone(), message.unwrap_or_default());
            (if *accepted { Kind::AcceptDialog } else { Kind::DismissDialog }, Vec::new())
        }
        Deed::Navigated { url } => (Kind::Open, vec![call.excerpt(&address(url), 500)]),
        Deed::WentBack => (Kind::Back, Vec::new()),
        Deed::WentForward => (Kind::Forward, Vec::new()),
        Deed::Reloaded => (Kind::Reload, Vec::new()),
        _ => return None,
    };
    Some(step)
}

/// The keys of a chord as a keyboard labels them. None for a key that types a character, as that is typed text.
fn key_labels(chord: &str) -> Vec<String> {
    let label = |name: &str| match name.trim().to_lowercase().trim_start_matches("arrow") {
        "control" | "ctrl" | "controlormeta" | "mod" => "Ctrl".into(),
        "meta" | "cmd" | "command" => "Cmd".into(),
        "escape" => "Esc".into(),
        "return" => "Enter".into(),
        "pageup" => "Page Up".into(),
        "pagedown" => "Page Down".into(),
        "" => "+".into(),
        name => {
            let mut letters = name.trim_start_matches("key").trim_start_matches("digit").chars();
            letters
                .next()
                .into_iter()
                .flat_map(char::to_uppercase)
                .chain(letters)
                .collect::<String>()
        }
    };
    let mut labels: Vec<String> = chord.split('+').map(label).collect();
    labels.dedup();
    let is_typing = labels
        .iter()
        .all(|label| label == "Shift" || label.chars().count() == 1 || label.starts_with("Numpad"));
    if is_typing { Vec::new() } else { labels }
}

#[cfg(test)]
mod tests {
    use super::key_labels;

    #[test]
    fn chords_are_labelled_and_typed_characters_are_not_kept() {
        let cases = [
            ("Control+Enter", "Ctrl Enter"),
            ("cmd+shift+k", "Cmd Shift K"),
            ("Control++", "Ctrl +"),
            ("ArrowDown", "Down"),
        ];
        for (chord, labels) in cases {
            assert_eq!(key_labels(chord).join(" "), labels);
        }
        for typed in ["a", "Shift+a", "+", " ", "KeyA", "Digit7", "Numpad7"] {
            assert_eq!(key_labels(typed), [""; 0], "{typed}");
        }
    }
}
