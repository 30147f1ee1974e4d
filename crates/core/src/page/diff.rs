//! What changed between two lists of rows, as lines that start with `+` or `-`.

use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag};

use super::Row;
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Row(Row),
    /// Stands for rows that are known to be the same on both sides.
    Kept(u64),
}

#[derive(Debug)]
pub struct Change {
    pub added: bool,
    pub row: Row,
}

/// Bare list items all look alike, and matching one with another would deal out their contents among them.
fn first_words(row: &Row, next: Option<&Item>) -> String {
    match next {
        Some(Item::Row(first)) if row.role == "listitem" && first.depth > row.depth => {
            format!("{}{}", first.name, first.value)
        }
        _ => String::new(),
    }
}

/// Runs of added or removed rows have their depths counted from the shallowest of the run.
pub fn changes(before: &[Item], after: &[Item]) -> Vec<Change> {
    // A row that only moved in or out has not changed, nor has one whose address is now asked for.
    let level = |items: &[Item]| -> Vec<Item> {
        let flat = |(index, item): (usize, &Item)| match item {
            Item::Row(row) => {
                let url = first_words(row, items.get(index + 1));
                Item::Row(Row { depth: 0, in_view: false, url, ..row.clone() })
            }
            kept => kept.clone(),
        };
        items.iter().enumerate().map(flat).collect()
    };
    let deadline = Instant::now() + Duration::from_millis(200);
    let mut changes = Vec::new();
    for op in similar::capture_diff_slices_deadline(
        Algorithm::Patience,
        &level(before),
        &level(after),
        Some(deadline),
    ) {
        let rows = op.iter_changes(before, after).filter_map(|change| {
            match (change.tag(), change.value()) {
                (ChangeTag::Equal, _) | (_, Item::Kept(_)) => None,
                (tag, Item::Row(row)) => Some(Change { added: tag == ChangeTag::Insert, row }),
            }
        });
        let mut run: Vec<Change> = rows.collect();
        let least = run.iter().map(|change| change.row.depth).min().unwrap_or(0);
        run.iter_mut().for_each(|change| change.row.depth -= least);
        changes.append(&mut run);
    }
    changes
}

pub fn render(changes: &[Change]) -> String {
    changes.iter().map(line).collect()
}

fn line(Change { added, row }: &Change) -> String {
    let mut line = format!("{} {}", if *added { '+' } else { '-' }, "  ".repeat(row.depth));
    // The ref of a row that has gone is of no use.
    Row { reference: row.reference.filter(|_| *added), ..row.clone() }.write(&mut line);
    line + "\n"
}

const BRIEF_CHARS: usize = 3000;
const BRIEF_REMOVED: usize = 6;
const BRIEF_LINE: usize = 400;

/// For the reply to an action. What is new matters more than what has gone.
pub fn render_brief(changes: &[Change]) -> String {
    let (mut out, mut removed, mut left_out) = (String::new(), 0, [0, 0]);
    for Change { added, row } in changes {
        removed += usize::from(!added);
        if out.len() > BRIEF_CHARS || (!added && removed > BRIEF_REMOVED) {
            left_out[usize::from(*added)] += 1;
        } else {
            let clip = |text: &str| {
                text::clip(text, if *added { BRIEF_LINE } else { BRIEF_LINE / 4 }).into_owned()
            };
            out += &line(&Change {
                added: *added,
                row: Row { name: clip(&row.name), value: clip(&row.value), ..row.clone() },
            });
        }
    }
    match left_out {
        [0, 0] => out,
        [removed, 0] => format!("{out}… and {removed} more lines removed\n"),
        [removed, added] => format!(
            "{out}… and {added} more lines added, {removed} removed; take a snapshot to see them\n"
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::super::outline::tests::rows;
    use super::*;

    fn items(spec: &str) -> Vec<Item> {
        rows(spec).into_iter().map(Item::Row).collect()
    }

    #[test]
    fn only_what_changed_is_listed() {
        let found = changes(
            &items("main .BUTTON:Edit .text:a"),
            &items("main .dialog ..BUTTON:Ok .text:a"),
        );
        assert_eq!(render(&found), "- button \"Edit\"\n+ dialog\n+   button \"Ok\" [ref=e2]\n");
    }

    #[test]
    fn a_long_removal_is_summed_up() {
        let brief = render_brief(&changes(&items(&"text:old ".repeat(50)), &items("text:new")));
        assert!(brief.ends_with("+ text \"new\"\n… and 44 more lines removed\n"), "{brief}");
    }
}
