//! A snapshot as rows, and the pure steps that narrow and print it.

use std::borrow::Cow;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::base::text;

/// A list of options longer than this is shortened, unless it is asked for by itself.
const MAX_OPTIONS: usize = 20;
/// A longer row lays a page out, and is not shown whole for a match in it.
const MAX_LINES_OF_ROW: usize = 100;
const MAX_VALUE_WHEN_INTERACTIVE: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Row {
    pub depth: usize,
    pub role: String,
    pub name: String,
    pub states: String,
    pub value: String,
    pub reference: Option<u64>,
    pub url: String,
    /// The first row in the viewport.
    pub in_view: bool,
}

impl Row {
    pub(crate) fn remark(depth: usize, words: String) -> Self {
        Self { depth, role: "note".into(), value: words, ..Self::default() }
    }

    pub(crate) fn pops_up(&self) -> bool {
        matches!(self.role.as_str(), "dialog" | "alertdialog" | "menu" | "listbox")
    }

    /// Rewrites the page's own words.
    pub fn redact(&mut self, redact: impl Fn(&str) -> Cow<'_, str>) {
        for part in [&mut self.name, &mut self.value, &mut self.url] {
            if let Cow::Owned(changed) = redact(part) {
                *part = changed;
            }
        }
    }

    /// `role "name" [states, ref=e1]: value`
    pub fn write(&self, out: &mut String) {
        out.push_str(&self.role);
        if !self.name.is_empty() {
            out.extend([" ", &text::quote(&self.name)]);
        }
        let mut separator = " [";
        let mut attribute = |out: &mut String, words: std::fmt::Arguments<'_>| {
            let _ = write!(out, "{}{words}", std::mem::replace(&mut separator, ", "));
        };
        if !self.states.is_empty() {
            attribute(out, format_args!("{}", self.states));
        }
        if let Some(number) = self.reference {
            attribute(out, format_args!("ref=e{number}"));
        }
        if !self.url.is_empty() {
            attribute(out, format_args!("url={}", self.url));
        }
        if separator == ", " {
            out.push(']');
        }
        if self.value.contains(['\n', '\r']) {
            out.extend([": ", &text::quote(&self.value)]);
        } else if !self.value.is_empty() {
            out.extend([": ", &self.value]);
        }
    }
}

#[derive(Default)]
pub struct Filter<'a> {
    pub interactive: bool,
    pub depth: Option<usize>,
    pub query: Option<&'a str>,
    pub all_options: bool,
}

impl Filter<'_> {
    pub fn apply(&self, mut rows: Vec<Row>) -> Vec<Row> {
        if self.interactive {
            let wanted =
                rows.iter().map(|row| row.reference.is_some() || row.role == "note").collect();
            rows = keep(rows, wanted);
            for row in rows.iter_mut().filter(|row| row.value.len() > MAX_VALUE_WHEN_INTERACTIVE) {
                row.value = text::clip(&row.value, MAX_VALUE_WHEN_INTERACTIVE).into_owned();
            }
        }
        match self.query {
            Some(query) => rows = matching(rows, query),
            None if !self.all_options => rows = shorten_options(rows),
            None => {}
        }
        let shallow =
            rows.iter().map(|row| self.depth.is_none_or(|depth| row.depth < depth)).collect();
        keep(rows, shallow)
    }
}

/// Drops rows, and moves what was under them up.
fn keep(rows: Vec<Row>, wanted: Vec<bool>) -> Vec<Row> {
    let (mut kept, mut ancestors, mut in_view) = (Vec::new(), Vec::new(), false);
    for (row, wanted) in rows.into_iter().zip(wanted) {
        ancestors.truncate(ancestors.partition_point(|&depth| depth < row.depth));
        in_view |= row.in_view;
        if wanted {
            ancestors.push(row.depth);
            kept.push(Row {
                depth: ancestors.len() - 1,
                in_view: std::mem::take(&mut in_view),
                ..row
            });
        }
    }
    kept
}

/// The rows that mention `query`, the rest of any table row that they are in, and their ancestors.
fn matching(rows: Vec<Row>, query: &str) -> Vec<Row> {
    let mentions = |row: &Row| {
        let mut line = String::new();
        row.write(&mut line);
        [&line, &row.name, &row.value].iter().any(|part| text::mentions(part, query))
    };
    let mut wanted: Vec<bool> = rows.iter().map(mentions).collect();
    for (start, row) in rows.iter().enumerate().filter(|(_, row)| row.role == "row") {
        let parts = rows[start + 1..].iter().take_while(|part| part.depth > row.depth);
        let whole = &mut wanted[start..=start + parts.take(MAX_LINES_OF_ROW).count()];
        if whole.len() <= MAX_LINES_OF_ROW && whole.contains(&true) {
            whole.fill(true);
        }
    }
    let mut needed_depth = 0;
    for (row, wanted) in rows.iter().zip(&mut wanted).rev() {
        *wanted |= row.depth < needed_depth;
        if *wanted {
            needed_depth = row.depth;
        }
    }
    keep(rows, wanted)
}

fn shorten_options(rows: Vec<Row>) -> Vec<Row> {
    let (mut shortened, mut rows) = (Vec::new(), rows.into_iter().peekable());
    while let Some(row) = rows.next() {
        let (depth, is_list) = (row.depth + 1, matches!(row.role.as_str(), "combobox" | "listbox"));
        shortened.push(row);
        // Only a native list has options, and groups of them, with no refs.
        let is_part = |row: &Row| {
            is_list
                && row.depth >= depth
                && row.reference.is_none()
                && matches!(row.role.as_str(), "option" | "group")
        };
        let mut options = 0;
        while let Some(part) = rows.next_if(is_part) {
            let is_option = part.role == "option";
            if options < MAX_OPTIONS {
                shortened.push(part);
            }
            options += usize::from(is_option);
        }
        if options > MAX_OPTIONS {
            let more = options - MAX_OPTIONS;
            shortened.push(Row::remark(
                depth,
                format!("{more} more options; snapshot this list by its ref to see them"),
            ));
        }
    }
    shortened
}

pub fn render(rows: &[Row]) -> String {
    let mut out = String::new();
    for row in rows {
        out.extend(std::iter::repeat_n("  ", row.depth));
        out.push_str("- ");
        row.write(&mut out);
        out.push('\n');
    }
    out
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// `role:name` words, indented by dots. A role in capitals has a ref.
    pub fn rows(spec: &str) -> Vec<Row> {
        let row = |word: &str| {
            let (role, name) = word
                .trim_start_matches('.')
                .split_once(':')
                .unwrap_or((word.trim_start_matches('.'), ""));
            let reference = role.starts_with(char::is_uppercase).then_some(name.len() as u64);
            Row {
                depth: word.matches('.').count(),
                role: role.to_lowercase(),
                name: name.into(),
                reference,
                ..Row::default()
            }
        };
        spec.split_whitespace().map(row).collect()
    }

    const PAGE: &str = "main .list ..listitem ...LINK:Home ..listitem:Oslo .BUTTON:Go";

    #[test]
    fn a_line_has_the_documented_form() {
        let row = Row {
            states: "checked".into(),
            value: "a\nb".into(),
            ..rows("CHECKBOX:\"Me\"").remove(0)
        };
        assert_eq!(render(&[row]), "- checkbox \"\\\"Me\\\"\" [checked, ref=e4]: \"a\\nb\"\n");
    }

    #[test]
    fn filters_keep_the_tree_in_shape() {
        let view = |filter: Filter| render(&filter.apply(rows(PAGE)));
        assert_eq!(
            view(Filter { interactive: true, ..Filter::default() }),
            "- link \"Home\" [ref=e4]\n- button \"Go\" [ref=e2]\n"
        );
        assert_eq!(
            view(Filter { query: Some("oslo"), ..Filter::default() }),
            "- main\n  - list\n    - listitem \"Oslo\"\n"
        );
        assert_eq!(view(Filter { depth: Some(1), ..Filter::default() }), "- main\n");
    }
}
