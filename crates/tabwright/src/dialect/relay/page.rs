//! The tools that read a page or act on it.

use serde_json::{Value, json};
use tabwright_core::page::Target;
use tabwright_core::pipeline::{Args, Block};
use tabwright_core::{Error, Output, Result};

use super::{reply, take_action, take_flag, take_word};
use crate::dialect::{Native, find_one, rename, with_value};

/// The most that Chrome draws. chrome-relay never scales a picture unasked.
const UNSCALED: u32 = 16_000;

pub(super) async fn call(
    native: &dyn Native,
    name: &str,
    tool: &str,
    mut args: Args,
) -> Result<Output> {
    let renamed: &[(&str, &str)] = match tool {
        "snapshot" => &[("interactiveOnly", "interactive"), ("scope", "selector")],
        "press_key" => &[("keys", "key")],
        "evaluate" => &[("code", "expression")],
        "wait_for" => &[("urlGlob", "url")],
        "get" => &[("attrName", "name")],
        "screenshot" => &[("fullPage", "full"), ("maxEdge", "max_edge")],
        "screencast" => &[
            ("maxWidth", "max_width"),
            ("maxHeight", "max_height"),
            ("everyNthFrame", "every_nth"),
        ],
        "viewport" => &[("hasTouch", "touch"), ("userAgent", "user_agent"), ("name", "preset")],
        _ => &[],
    };
    rename(&mut args, renamed)?;
    match name {
        // Like siblings are never left out, so there is nothing to turn off.
        "chrome_snapshot" => drop(take_flag(&mut args, "elide")?),
        "chrome_type" => drop(args.entry("at_once").or_insert(true.into())),
        "chrome_wait" => sleep_if_a_number(&mut args)?,
        "chrome_evaluate" => return evaluate(native, args).await,
        "chrome_screenshot" => return screenshot(native, args).await,
        "chrome_viewport" => return viewport(native, args).await,
        "chrome_ax" => narrow_to_role(native, &mut args).await?,
        "chrome_click_ax" => {
            let node =
                take_word(&mut args, "node").ok_or_else(|| Error::invalid("`node` is missing"))?;
            args.insert(
                "selector".into(),
                format!("@e{}", node.trim_start_matches(['@', 'e'])).into(),
            );
        }
        _ => {}
    }
    let mut output = native.call(tool, args.into()).await;
    if matches!(name, "chrome_read_page" | "chrome_ax" | "chrome_click_ax") {
        output.meta.insert("_deprecated".into(), format!("use {tool} instead").into());
    }
    Ok(output)
}

/// No selector is only digits, so `wait 1500` is a time.
fn sleep_if_a_number(args: &mut Args) -> Result<()> {
    match args.get("selector").and_then(Value::as_str).map(str::parse::<u64>) {
        Some(Ok(_)) => rename(args, &[("selector", "ms")]),
        _ => Ok(()),
    }
}

async fn narrow_to_role(native: &dyn Native, args: &mut Args) -> Result<()> {
    // Frames are always included.
    take_flag(args, "includeSubframes")?;
    if let Some(role) = take_word(args, "rootRole") {
        let search = json!({ "by": "role", "value": role, "target_id": args.get("target_id"), "session_id": args.get("session_id") });
        args.insert("scope".into(), find_one(native, search).await?.into());
    }
    rename(args, &[("scope", "selector")])
}

async fn evaluate(native: &dyn Native, args: Args) -> Result<Output> {
    let tab = args.get("target_id").cloned();
    let mut output = native.ok("evaluate", args.into()).await?;
    let result = output.value();
    let kind = match result {
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        _ => "object",
    };
    let mut value = json!({ "result": result, "type": kind });
    if let Some(tab) = tab {
        value["tabId"] = tab;
    }
    output.meta.shift_remove("_result_type");
    Ok(with_value(output, &value))
}

async fn screenshot(native: &dyn Native, mut args: Args) -> Result<Output> {
    args.entry("max_edge").or_insert(UNSCALED.into());
    let taken = native.ok("screenshot", args.into()).await?;
    Ok(match taken.blocks.first() {
        Some(Block::Image { mime, base64 }) => {
            let value = json!({ "dataUrl": format!("data:{mime};base64,{base64}") });
            with_value(taken, &value)
        }
        _ => taken,
    })
}

async fn viewport(native: &dyn Native, mut args: Args) -> Result<Output> {
    // The default, `add`, is the native tool: its settings add up.
    match take_action(&mut args, &["add", "set", "preset", "clear", "list"])? {
        "list" => return Ok(reply(&json!({ "presets": tabwright_core::preset_names() }))),
        "clear" => drop(args.insert("clear".into(), true.into())),
        "preset" if !args.contains_key("preset") => {
            return Err(
                Error::invalid("the preset's name is missing").hint("`viewport list` shows them.")
            );
        }
        "set" if !args.contains_key("width") || !args.contains_key("height") => {
            return Err(Error::invalid("set needs a width and a height"));
        }
        "set" => {
            args.entry("dpr").or_insert(1.into());
            args.entry("mobile").or_insert(false.into());
        }
        _ => {}
    }
    native.ok("viewport", args.into()).await
}

/// A snapshot as JSON, with a map of its refs. The call must have asked for details.
pub fn enveloped(mut output: Output) -> Output {
    let details = output.take_details();
    let entry = |element: &Target| {
        (format!("e{}", element.reference), json!({ "role": element.role, "name": element.name }))
    };
    let refs: Args = details.elements.iter().map(entry).collect();
    let heading = json!(details.heading);
    let envelope = json!({ "title": heading["title"], "url": heading["url"], "tabId": heading["tab"], "snapshot": output.value(), "refs": refs });
    with_value(output, &envelope)
}
