//! Changes to a page as lines that start with `+` or `-`.

use crate::base::text;
use crate::page::{Change, Row};

pub(super) fn whole(changes: &[Change]) -> String {
    changes.iter().map(line).collect()
}

/// The ref of a row that has gone is of no use.
pub(super) fn row_as_shown(Change { added, row }: Change) -> Row {
    Row { reference: row.reference.filter(|_| added), ..row }
}

fn line(change: &Change) -> String {
    let mut line =
        format!("{} {}", if change.added { '+' } else { '-' }, "  ".repeat(change.row.depth));
    row_as_shown(change.clone()).write(&mut line);
    line + "\n"
}

const BRIEF_CHARS: usize = 3000;
const BRIEF_REMOVED: usize = 6;
const BRIEF_LINE: usize = 400;

/// For the reply to an action. Pages put what pops up at their end, so it goes first if the end would be cut off.
pub(super) fn brief(changes: &[Change]) -> String {
    let in_order = cut(changes.iter());
    if in_order.len() <= BRIEF_CHARS {
        return in_order;
    }
    let mut popup_depth = None;
    let (popups, others): (Vec<_>, Vec<_>) = changes.iter().partition(|Change { added, row }| {
        popup_depth = popup_depth
            .filter(|depth| row.depth > *depth)
            .or(row.pops_up().then_some(row.depth))
            .filter(|_| *added);
        popup_depth.is_some()
    });
    cut(popups.into_iter().chain(others))
}

/// What is new matters more than what has gone.
fn cut<'a>(changes: impl Iterator<Item = &'a Change>) -> String {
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
    use super::*;
    use crate::page::outline::tests::rows;
    use crate::page::view::diff::{Item, changes};

    fn items(spec: &str) -> Vec<Item> {
        rows(spec).into_iter().map(Item::Row).collect()
    }

    #[test]
    fn only_what_changed_is_listed() {
        let found = changes(
            &items("main .BUTTON:Edit .text:a"),
            &items("main .dialog ..BUTTON:Ok .text:a"),
        );
        assert_eq!(whole(&found), "- button \"Edit\"\n+ dialog\n+   button \"Ok\" [ref=e2]\n");
    }

    #[test]
    fn a_long_removal_is_summed_up() {
        let brief = brief(&changes(&items(&"text:old ".repeat(50)), &items("text:new")));
        assert!(brief.ends_with("+ text \"new\"\n… and 44 more lines removed\n"), "{brief}");
    }

    #[test]
    fn a_menu_at_the_end_of_a_long_diff_is_kept() {
        let after =
            items(&format!("{} menu .MENUITEM:Rename text:last", "text:filler ".repeat(400)));
        let brief = brief(&changes(&[], &after));
        assert!(
            brief.starts_with("+ menu\n+   menuitem \"Rename\" [ref=e6]\n+ text \"filler\""),
            "{brief}"
        );
    }
}
