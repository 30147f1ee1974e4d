//! Reads the JSON that the Recorder of Chrome's DevTools exports.

use serde_json::{Value, json};
use tabwright_core::{Code, Error, Result, Tool};

use crate::element::SavedElement;
use crate::expectation::path_pattern;
use crate::flow::{Flow, Step};
use crate::saving::take_out_credentials;
use crate::template::{Spellings, Values, literal};

const MODIFIERS: [&str; 4] = ["Control", "Alt", "Meta", "Shift"];

fn step_of(tool: &str, args: Value) -> Step {
    Step {
        tool: tool.into(),
        args: args.as_object().cloned().unwrap_or_default(),
        ..Step::default()
    }
}

/// Each selector is a chain through shadow roots, whose last link names the element.
fn selectors_of(recorded: &Value) -> Vec<&str> {
    let last = |chain: &'_ Value| -> Option<usize> {
        chain.as_array().map(|it| it.len().saturating_sub(1))
    };
    let all = recorded["selectors"].as_array().into_iter().flatten();
    all.filter_map(|chain| last(chain).map_or(chain, |at| &chain[at]).as_str()).collect()
}

/// By its accessible name if the recording has that, and else by CSS.
fn aimed(mut step: Step, recorded: &Value) -> Result<Step, String> {
    let selectors = selectors_of(recorded);
    let with = |prefix: &str| selectors.iter().find_map(|selector| selector.strip_prefix(prefix));
    let is_css = |selector: &&&str| {
        !["aria/", "text/", "xpath/", "pierce/"].iter().any(|it| selector.starts_with(it))
    };
    let css = selectors.iter().find(is_css).copied().or(with("pierce/"));
    let (name, role) =
        with("aria/").map_or(("", ""), |aria| aria.split_once("[role=").unwrap_or((aria, "")));
    // The text of a field is what it holds.
    let name =
        if name.is_empty() && step.tool != "fill" { with("text/").unwrap_or("") } else { name };
    if name.is_empty() || step.tool == "wait_for" {
        let xpath = with("xpath/").map(|path| format!("xpath={path}"));
        let words = (!name.is_empty()).then(|| format!("text={name}"));
        let selector = css.map(String::from).or(xpath).or(words).ok_or("it has no selector")?;
        step.args.insert("selector".into(), literal(&selector).into());
        return Ok(step);
    }
    let is_plain =
        |id: &&str| id.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    step.target = Some(SavedElement {
        role: role.trim_matches(['"', '\'', ']']).into(),
        name: literal(name),
        id: css.and_then(|css| css.strip_prefix('#')).filter(is_plain).unwrap_or("").into(),
        frames: vec![String::new(); recorded["frame"].as_array().map_or(0, Vec::len)],
        ..SavedElement::default()
    });
    Ok(step)
}

/// None for what needs no step of its own. `held` has the modifier keys that are down.
fn convert(recorded: &Value, name: &str, held: &mut Vec<String>) -> Result<Option<Step>, String> {
    let text = |field: &str| recorded[field].as_str().ok_or(format!("it has no `{field}`"));
    let aimed = |tool, args| aimed(step_of(tool, args), recorded);
    Ok(Some(match text("type")? {
        "setViewport" => {
            step_of("viewport", json!({ "width": recorded["width"], "height": recorded["height"] }))
        }
        "navigate" => step_of("navigate", json!({ "url": literal(text("url")?) })),
        "click" => match recorded["button"].as_str() {
            Some("secondary") => aimed("click", json!({ "button": "right" }))?,
            Some("auxiliary") => aimed("click", json!({ "button": "middle" }))?,
            _ => aimed("click", json!({}))?,
        },
        "doubleClick" => aimed("click", json!({ "count": 2 }))?,
        "hover" => aimed("hover", json!({}))?,
        "change"
            if selectors_of(recorded)
                .iter()
                .any(|it| ["passw", "pwd"].iter().any(|word| it.to_lowercase().contains(word))) =>
        {
            aimed("fill", json!({ "secret": format!("{name}-password") }))?
        }
        "change" => aimed("fill", json!({ "value": literal(text("value")?) }))?,
        "keyDown" if MODIFIERS.contains(&text("key")?) => {
            held.push(text("key")?.into());
            return Ok(None);
        }
        "keyDown" => step_of(
            "press_key",
            json!({ "key": literal(&[&held[..], &[text("key")?.into()]].concat().join("+")) }),
        ),
        "keyUp" => {
            held.retain(|key| recorded["key"] != *key);
            return Ok(None);
        }
        // An action brings its own element into view.
        "scroll" => return Ok(None),
        "waitForElement" if recorded["visible"] == false => {
            aimed("wait_for", json!({ "gone": true }))?
        }
        "waitForElement" => aimed("wait_for", json!({}))?,
        "waitForExpression" => step_of("wait_for", json!({ "fn": literal(text("expression")?) })),
        "close" => step_of("close_tab", json!({})),
        other => return Err(format!("a flow has nothing like `{other}`")),
    }))
}

/// A value that went into a field whose selectors speak of a password becomes a secret, named after the flow.
pub fn import_chrome_recording<'a>(
    source: &str,
    name: &str,
    tools: impl Iterator<Item = &'a Tool> + Clone,
) -> Result<Flow> {
    let hint = "In the Recorder panel, export the recording as JSON.";
    let recording: Value = serde_json::from_str(source).map_err(|cause| {
        Error::invalid(format!("the recording is not JSON: {cause}")).hint(hint)
    })?;
    let recorded = recording["steps"]
        .as_array()
        .ok_or_else(|| Error::invalid("the recording has no `steps`").hint(hint))?;
    let (mut steps, mut params, mut held) = (Vec::<Step>::new(), Values::new(), Vec::new());
    let mut popups: Vec<&str> = Vec::new();
    for (recorded, number) in recorded.iter().zip(1..) {
        let refuse = |why| {
            Error::new(
                Code::Unsupported,
                format!("step {number} of the recording cannot be imported, as {why}"),
            )
            .hint("Remove it in the Recorder panel, and export again.")
        };
        let Some(mut step) = convert(recorded, name, &mut held).map_err(refuse)? else { continue };
        // Another page is named by its address.
        if let Some(page) = recorded["target"].as_str().filter(|page| *page != "main") {
            if !popups.contains(&page) {
                let opener =
                    steps.last_mut().ok_or_else(|| refuse("nothing opens its page".into()))?;
                opener.expect.new_tab = Some(path_pattern(page, &Spellings::default()));
                popups.push(page);
            }
            step.tab = popups.iter().position(|it| *it == page).map(|at| at + 2);
        }
        let events = recorded["assertedEvents"].as_array().into_iter().flatten();
        let arrival = events.filter_map(|event| event["url"].as_str()).find(|url| !url.is_empty());
        step.expect.url = arrival.map(|url| path_pattern(url, &Spellings::default()));
        take_out_credentials(&mut step, &mut params);
        // The Recorder notes the click that puts the caret in a field or opens a list, and a value at each pause.
        let is_superseded = |last: &mut Step| {
            let is_same =
                last.target == step.target && last.text("selector") == step.text("selector");
            step.tool == "fill"
                && is_same
                && matches!(last.tool.as_str(), "click" | "fill")
                && crate::flow::is_default(&last.expect)
        };
        steps.pop_if(is_superseded);
        steps.push(step);
    }
    let flow = Flow::new(recording["title"].as_str().unwrap_or("").into(), params, steps);
    flow.check(tools)?;
    Ok(flow)
}
