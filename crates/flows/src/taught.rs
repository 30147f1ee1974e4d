//! The call that an agent would have made for a step that a person has shown.

use serde_json::{Value, json};
use tabwright_core::page::{Button, Deed, Entered};
use tabwright_core::pipeline::{Args, TaughtStep};

/// Stands in for a selector, which saving replaces with the element's description.
const NAMED: &str = "the person's target";

/// The tool and its arguments. None for a deed that no step can repeat.
pub fn call_for(step: &TaughtStep) -> Option<(&'static str, Args)> {
    let text_of = |entered: &Entered| match entered {
        Entered::Text(text) => json!(text),
        _ => Value::Null,
    };
    let (tool, mut args) = match &step.outcome.deed {
        Deed::Clicked { button, count, .. } => {
            let (button, count) =
                ((*button != Button::Left).then_some(button), (*count > 1).then_some(count));
            ("click", json!({ "selector": NAMED, "button": button, "count": count }))
        }
        Deed::Dragged { .. } => ("drag", json!({ "selector": NAMED, "to": NAMED })),
        Deed::Filled { entered, .. } => {
            ("fill", json!({ "selector": NAMED, "value": text_of(entered) }))
        }
        Deed::Typed { entered, .. } => {
            ("type_text", json!({ "selector": NAMED, "text": text_of(entered) }))
        }
        Deed::Selected { options, .. } => {
            ("select", json!({ "selector": NAMED, "value": options }))
        }
        Deed::Checked { checked, .. } => {
            ("check", json!({ "selector": NAMED, "checked": checked }))
        }
        Deed::Uploaded { .. } => ("upload", json!({ "selector": NAMED, "files": step.given })),
        Deed::PressedKey { key, .. } => ("press_key", json!({ "key": key })),
        Deed::AnsweredDialog { accepted, .. } => {
            ("dialog", json!({ "accept": accepted, "text": step.given.first() }))
        }
        Deed::Navigated { url } => ("navigate", json!({ "url": url })),
        Deed::Reloaded => ("reload", json!({})),
        _ => return None,
    };
    // A click on a canvas means its point, which saving refuses by name.
    let locator = step.outcome.deed.target().and_then(|target| target.locator.as_ref());
    if tool == "click" && locator.is_some_and(|locator| locator.element.tag == "canvas") {
        args["selector"] = Value::Null;
    }
    tabwright_core::pipeline::drop_nulls(&mut args);
    Some((tool, args.as_object()?.clone()))
}
