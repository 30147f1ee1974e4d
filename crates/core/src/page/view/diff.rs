//! What changed between two lists of rows.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag};

use super::Row;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Item {
    Row(Row),
    /// Stands for rows that are known to be the same on both sides.
    Kept(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
pub(crate) fn changes(before: &[Item], after: &[Item]) -> Vec<Change> {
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
