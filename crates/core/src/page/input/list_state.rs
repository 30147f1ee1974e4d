//! How a list that the page draws itself stands, and what that says of a pick.

use serde::Deserialize;

use crate::page::locate::element::Described;

/// A label that the page writes in several nodes has at most this many.
const MAX_PIECES: usize = 4;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListState {
    /// `None` if the control does not say.
    pub is_expanded: Option<bool>,
    pub is_visible: bool,
    pub is_in_dialog: bool,
    pub takes_several: bool,
    pub options: Vec<ListOption>,
    /// Those of a `datalist`.
    pub suggestions: Vec<Suggestion>,
    pub search_box: Option<Described>,
    /// The texts in and close around the control.
    pub shown: Vec<String>,
    pub value: String,
    /// The page has changed apart from the list.
    pub has_effect_elsewhere: bool,
    /// A timer that our input has set is still to run.
    pub is_busy: bool,
    /// Counts the page's changes.
    pub changes: u64,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListOption {
    pub element: Described,
    /// Its name, its text, and its first line.
    pub labels: [String; 3],
    pub is_selected: bool,
    /// By its class, which some lists also give to an option that is only highlighted.
    pub looks_selected: bool,
    pub is_disabled: bool,
}

#[derive(Deserialize)]
pub(super) struct Suggestion {
    pub value: String,
    label: String,
}

#[derive(Debug, PartialEq)]
pub(super) enum Pick {
    Taken,
    Unclear,
    Ignored,
}

fn is_same(a: &str, b: &str) -> bool {
    !a.trim().is_empty()
        && a.to_lowercase().split_whitespace().eq(b.to_lowercase().split_whitespace())
}

impl ListOption {
    /// The page's own spelling of the label that was asked for.
    pub fn label_like(&self, wanted: &str) -> &str {
        self.labels.iter().find(|label| is_same(label, wanted)).unwrap_or(&self.labels[0])
    }
}

impl ListState {
    pub fn is_open(&self) -> bool {
        self.is_expanded.unwrap_or(!self.options.is_empty())
    }

    /// The options that fit best: by name before text, and in the same case before another.
    pub fn matching(&self, label: &str) -> Vec<&ListOption> {
        let tests: [fn(&str, &str) -> bool; 2] = [|a, b| a == b.trim(), is_same];
        let fitting = |(test, kind): (fn(&str, &str) -> bool, usize)| -> Vec<_> {
            self.options.iter().filter(|option| test(&option.labels[kind], label)).collect()
        };
        let ways = tests.into_iter().flat_map(|test| (0..3).map(move |kind| (test, kind)));
        ways.map(fitting).find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub fn suggestion(&self, label: &str) -> Option<&Suggestion> {
        let find =
            |fits: &dyn Fn(&Suggestion) -> bool| self.suggestions.iter().find(|each| fits(each));
        find(&|each| each.value == label)
            .or_else(|| find(&|each| is_same(&each.value, label) || is_same(&each.label, label)))
    }

    pub fn names(&self) -> Vec<String> {
        let suggested = self.suggestions.iter().map(|suggestion| &suggestion.value);
        self.options.iter().map(|option| &option.labels[0]).chain(suggested).cloned().collect()
    }

    /// Whether the control shows the option as chosen.
    pub fn shows(&self, option: &ListOption) -> bool {
        let runs =
            (1..=MAX_PIECES).flat_map(|length| self.shown.windows(length)).map(|run| run.join(" "));
        let listed = self.shown.iter().flat_map(|text| text.split(',')).map(String::from);
        runs.chain(listed).any(|text| option.labels.iter().any(|label| is_same(&text, label)))
    }

    /// `before` is from before the list was opened, and `open` from just before the click on `option`.
    pub fn judge(&self, before: &Self, open: &Self, option: &ListOption) -> Pick {
        let holds =
            |option: &ListOption| option.labels.iter().any(|label| is_same(&self.value, label));
        let is_marked = self
            .matching(&option.labels[0])
            .iter()
            .any(|now| now.is_selected || (now.looks_selected && !option.looks_selected));
        if self.shows(option) || is_marked || (holds(option) && !self.is_open()) {
            return Pick::Taken;
        }
        let mut others = open
            .options
            .iter()
            .chain(&before.options)
            .filter(|other| other.labels != option.labels);
        let shows_another = others.any(|other| self.shows(other) || holds(other));
        let has_changed = self.shown != before.shown || self.value != before.value;
        // A list that marks nothing and a control that shows nothing cannot tell.
        let is_mute = match self.is_open() {
            true => !self.options.iter().any(|each| each.is_selected),
            false => self.shown.is_empty() && self.value.is_empty(),
        };
        let may_have_taken = is_mute || has_changed || self.has_effect_elsewhere;
        if may_have_taken && (self.takes_several || !shows_another) {
            Pick::Unclear
        } else {
            Pick::Ignored
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn option(label: &str) -> ListOption {
        ListOption {
            element: Described {
                id: 1,
                role: "option".into(),
                name: label.into(),
                description: None,
            },
            labels: [label; 3].map(String::from),
            is_selected: false,
            looks_selected: false,
            is_disabled: false,
        }
    }

    fn showing(texts: &[&str]) -> ListState {
        ListState {
            shown: texts.iter().map(|text| text.to_string()).collect(),
            is_expanded: Some(false),
            ..ListState::default()
        }
    }

    #[test]
    fn a_pick_is_judged_by_what_the_control_shows() {
        let open = ListState {
            options: ["By air", "By sea", "By land"].map(option).into(),
            ..ListState::default()
        };
        let judge =
            |now: &[&str]| showing(now).judge(&showing(&["By land"]), &open, &option("By air"));
        for now in [&["by air"][..], &["By", "air"], &["By sea, By air"]] {
            assert_eq!(judge(now), Pick::Taken, "{now:?}");
        }
        for now in [&["By land"][..], &["By sea"], &["By land", "By air is sold out"]] {
            assert_eq!(judge(now), Pick::Ignored, "{now:?}");
        }
        assert_eq!(judge(&["AIR-1"]), Pick::Unclear);
    }

    #[test]
    fn only_a_whole_label_matches() {
        let list = ListState {
            options: ["Porto Santo", "porto", "Porto"].map(option).into(),
            ..ListState::default()
        };
        let found =
            |label| list.matching(label).iter().map(|it| it.labels[0].as_str()).collect::<Vec<_>>();
        assert_eq!(
            (found("Porto"), found("PORTO").len(), found("Port").len()),
            (vec!["Porto"], 2, 0)
        );
    }
}
