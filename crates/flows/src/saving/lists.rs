//! Finds where a list's items were used, and keeps those steps once.

use serde_json::{Value, json};
use tabwright_core::{Error, Result};

use super::Draft;
use crate::flow::Step;
use crate::template::{Given, Values};

/// What two rounds of a loop have in common.
fn shape(step: &Step) -> Value {
    let elements: Value = step.elements().map(|(_, it)| json!([it.role, it.name])).collect();
    json!([step.tool, step.args, elements])
}

/// Where the first round starts, and how long a round is.
fn find_rounds(drafts: &[Draft], name: &str, count: usize) -> Option<(usize, usize)> {
    let shapes: Vec<Value> = drafts.iter().map(|draft| shape(&draft.step)).collect();
    let uses = |at: &usize| drafts[*at].deciding_params().contains(name);
    let using: Vec<usize> = (0..drafts.len()).filter(uses).collect();
    let (first, last) = (*using.first()?, *using.last()?);
    let length = using.get(using.len() / count)?.checked_sub(first).filter(|it| *it > 0)?;
    // A round may begin before its item is used, as with a button that adds a line.
    let repeats = |start: &usize| {
        let rounds = shapes.get(*start..start + length * count);
        last < start + length * count
            && rounds.is_some_and(|all| all.chunks(length).all(|round| *round == all[..length]))
    };
    (first.saturating_sub(length - 1)..=first).rev().find(repeats).map(|start| (start, length))
}

pub fn fold(drafts: &mut Vec<Draft>, params: &Values) -> Result<()> {
    for (name, given) in params {
        let Given::List(items) = given else { continue };
        let (each, mut is_given_whole) = (json!(format!("${{{name}}}")), false);
        for value in drafts.iter_mut().flat_map(|draft| draft.step.args.values_mut()) {
            if *value == json!(vec![&each; items.len()]) {
                (*value, is_given_whole) = (json!([each]), true);
            }
        }
        if is_given_whole {
            continue;
        }
        let unclear = || {
            Error::invalid(format!("the same steps were not done for each item of {name}"))
                .hint("Do the same steps for at least two items, and `skip` any step that differs.")
        };
        let (start, length) = find_rounds(drafts, name, items.len()).ok_or_else(unclear)?;
        // Each round has made its own line, so its field is not the first round's.
        let is_same_element = |at: usize| {
            let [one, other] = [at, at + length].map(|at| drafts[at].step.target.as_ref());
            let identity = |it: &crate::element::SavedElement| json!([it.field, it.nth, it.row]);
            one.map(identity) == other.map(identity)
        };
        if !(start..start + length).all(is_same_element) {
            return Err(Error::invalid(format!(
                "each item of {name} was used on a different element"
            ))
            .hint("Make each item a parameter of its own."));
        }
        drafts.drain(start + length..start + length * items.len());
        drafts[start..start + length].iter_mut().for_each(|it| it.step.repeat = Some(name.clone()));
    }
    Ok(())
}
