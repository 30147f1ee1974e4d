//! The tool's actions and arguments, and what they are in native terms.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::pipeline::Args;
use tabwright_core::{Error, Result, Tool};

use crate::dialect::rename;

const SCROLL_PIXELS: f64 = 300.0;

const DESCRIPTION: &str = "Drive a real browser. Its page, tabs and cookies last between calls. Open a page, take a snapshot, \
then act on its refs. An action waits for the page and replies with what changed.
selector is a ref (@e5), CSS, text=… or xpath=…. Actions and their arguments, optional ones in brackets:
open url · back · forward · reload · close
snapshot [interactive, depth, selector, urls]
screenshot [full, filename, selector]: saved in the working folder, and shown
click, dblclick, hover, check, uncheck: selector
fill (replaces), type (appends): selector, text or secret
press key · select selector, value · upload selector, file · scroll [direction, amount, selector]
get attribute [selector, name]
find locator, find_value [name, exact, find_action, text]: lists the matches, or acts on the only one
wait condition, value [timeout] · eval expression · console: errors and warnings
dialog [dialog_action, text]
tab_new [url] · tab_list · tab_switch tab or index · tab_close [tab or index]
cookies_get, cookies_clear [name, url] · cookies_set name, value [url, domain, path]";

/// Each action, its native tool, the arguments that it needs, and those that it may have.
const ACTIONS: [(&str, &str, &[&str], &[&str]); 31] = [
    ("open", "navigate", &["url"], &["timeout"]),
    (
        "snapshot",
        "snapshot",
        &[],
        &["interactive", "compact", "depth", "selector", "urls", "offset"],
    ),
    ("screenshot", "screenshot", &[], &["full", "filename", "selector"]),
    ("click", "click", &["selector"], &["timeout"]),
    ("dblclick", "click", &["selector"], &["timeout"]),
    ("type", "type_text", &[], &["selector", "text", "secret", "timeout"]),
    ("fill", "fill", &["selector"], &["text", "value", "secret", "timeout"]),
    ("press", "press_key", &["key"], &["timeout"]),
    ("select", "select", &["selector", "value"], &["timeout"]),
    ("check", "check", &["selector"], &["timeout"]),
    ("uncheck", "check", &["selector"], &["timeout"]),
    ("scroll", "scroll", &[], &["direction", "amount", "selector", "timeout"]),
    ("hover", "hover", &["selector"], &["timeout"]),
    ("get", "get", &["attribute"], &["selector", "name", "value", "offset", "timeout"]),
    (
        "find",
        "find",
        &["locator", "find_value"],
        &["name", "exact", "find_action", "text", "secret", "offset"],
    ),
    ("wait", "wait_for", &["condition"], &["value", "selector", "timeout"]),
    ("eval", "evaluate", &["expression"], &["offset", "timeout"]),
    ("console", "get_console_log", &[], &[]),
    ("upload", "upload", &["selector", "file"], &["timeout"]),
    ("dialog", "dialog", &[], &["dialog_action", "text"]),
    ("back", "go_back", &[], &["timeout"]),
    ("forward", "go_forward", &[], &["timeout"]),
    ("reload", "reload", &[], &["timeout"]),
    ("close", "close_session", &[], &[]),
    ("tab_new", "new_tab", &[], &["url", "timeout"]),
    ("tab_switch", "switch_tab", &[], &["tab", "index"]),
    ("tab_list", "list_tabs", &[], &[]),
    ("tab_close", "close_tab", &[], &["tab", "index"]),
    ("cookies_get", "cookies", &[], &["name", "url", "domain", "path", "offset"]),
    ("cookies_set", "cookies", &["name", "value"], &["url", "domain", "path"]),
    ("cookies_clear", "cookies", &[], &["name", "url", "domain", "path"]),
];

/// The schema. Its fields are read from the checked arguments.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Browser {
    #[schemars(schema_with = "actions")]
    action: String,
    url: Option<String>,
    selector: Option<String>,
    text: Option<String>,
    /// A sealed secret's name, instead of text.
    secret: Option<String>,
    /// Such as Enter or Control+a.
    key: Option<String>,
    /// For wait: a selector, text, URL glob, load state (load, domcontentloaded, networkidle), milliseconds or JavaScript.
    value: Option<String>,
    direction: Option<Direction>,
    /// Pixels. Default 300.
    amount: Option<f64>,
    attribute: Option<Attribute>,
    /// Of an attribute or a cookie. For find by role, the accessible name.
    name: Option<String>,
    locator: Option<Locator>,
    find_value: Option<String>,
    find_action: Option<FindAction>,
    exact: Option<bool>,
    condition: Option<Condition>,
    expression: Option<String>,
    file: Option<String>,
    dialog_action: Option<Answer>,
    full: Option<bool>,
    filename: Option<String>,
    /// Only elements with refs.
    interactive: Option<bool>,
    /// A snapshot always is.
    compact: Option<bool>,
    depth: Option<usize>,
    urls: Option<bool>,
    /// An id from tab_list.
    tab: Option<String>,
    /// A place in tab_list, from 0.
    index: Option<usize>,
    domain: Option<String>,
    path: Option<String>,
    /// Milliseconds.
    timeout: Option<u64>,
    /// Where to continue a reply that was cut.
    offset: Option<usize>,
}

fn actions(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let names = ACTIONS.map(|action| action.0);
    schemars::json_schema!({ "type": "string", "enum": names })
}

macro_rules! choices {
    ($($name:ident { $($choice:ident)* })*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "lowercase")]
        enum $name { $($choice),* }
    )*};
}

choices! {
    Direction { Up Down Left Right }
    Attribute { Text Html Value Attr Title Url Count }
    Locator { Role Text Label Placeholder Alt Title Testid }
    FindAction { Click Dblclick Fill Type Check Uncheck Hover Text }
    Condition { Selector Text Url Load Time Function }
    Answer { Accept Dismiss }
}

pub fn tool() -> Tool {
    Tool::foreign::<Browser>("browser", DESCRIPTION)
        .destructive()
        .unlisted(&["compact"])
        .alias("attr", "name")
        .alias("attr_name", "name")
        .alias("tab_id", "tab")
        .alias("tab_index", "index")
        .alias("timeout_ms", "timeout")
}

pub(super) fn take(args: &mut Args, name: &str) -> Option<String> {
    args.shift_remove(name)?.as_str().map(String::from)
}

/// Holds the arguments against what the action takes, and gives its native tool.
pub(super) fn fit(action: &str, args: &mut Args) -> Result<&'static str> {
    let (_, tool, needed, optional) = ACTIONS
        .into_iter()
        .find(|known| known.0 == action)
        .ok_or_else(|| Error::internal(format!("there is no action {action}")))?;
    let all = [needed, optional].concat();
    let usage = format!(
        "{action} takes {}.",
        if all.is_empty() { "nothing".into() } else { all.join(", ") }
    );
    // Some clients fill in every argument of a tool, with blanks for those that they do not mean.
    let is_blank = |value: &Value| *value == "" || *value == false || *value == 0;
    let has_text = |name: &str| args.get(name).is_some_and(|value| !is_blank(value));
    let means_blank: &[&str] = match action {
        "fill" if !args.contains_key("text") && !has_text("secret") => &["value"],
        "fill" | "type" | "find" | "dialog" if !has_text("secret") && !has_text("value") => {
            &["text"]
        }
        "select" | "cookies_set" => &["value"],
        "tab_switch" | "tab_close" if !has_text("tab") => &["index"],
        "snapshot" => &["offset"],
        _ => &[],
    };
    args.retain(|name, value| !is_blank(value) || means_blank.contains(&name.as_str()));
    if let Some(name) = args.keys().find(|name| !all.contains(&name.as_str())) {
        return Err(Error::invalid(format!("`{name}` means nothing to {action}")).hint(usage));
    }
    match needed.iter().find(|name| !args.contains_key(**name)) {
        Some(name) => Err(Error::invalid(format!("`{name}` is missing")).hint(usage)),
        None => Ok(tool),
    }
}

/// Turns an action's arguments into its native tool's.
pub(super) fn translate(action: &str, args: &mut Args) -> Result<()> {
    let renamed: &[(&str, &str)] = match action {
        "fill" => &[("text", "value")],
        "get" => &[("attribute", "what"), ("value", "name")],
        "find" => &[("locator", "by"), ("find_value", "value")],
        "screenshot" => &[("filename", "path")],
        _ => &[("tab", "target_id")],
    };
    rename(args, renamed)?;
    rename(args, &[("timeout", "timeout_ms")])?;
    args.shift_remove("compact");
    let (name, value): (&str, Value) = match action {
        "dblclick" => ("count", 2.into()),
        "uncheck" => ("checked", false.into()),
        "upload" => ("files", json!([take(args, "file")])),
        "dialog" => ("accept", (take(args, "dialog_action").as_deref() != Some("dismiss")).into()),
        "cookies_get" | "cookies_set" | "cookies_clear" => {
            ("action", action["cookies_".len()..].into())
        }
        "eval" => ("expression", with_arrays(&take(args, "expression").unwrap_or_default()).into()),
        "tab_switch" if !args.contains_key("target_id") && !args.contains_key("index") => {
            return Err(Error::invalid("give `tab` or `index`").hint("tab_list shows both."));
        }
        "find" if args.get("text").is_some_and(|text| text == "") => {
            args.shift_remove("text");
            return Ok(());
        }
        // With only a selector, it is brought into view.
        "scroll" if args.keys().all(|name| name != "direction" && name != "amount") => {
            return Ok(());
        }
        "scroll" => {
            let amount = args.shift_remove("amount").and_then(|amount| amount.as_f64());
            let amount = amount.unwrap_or(SCROLL_PIXELS);
            match take(args, "direction").as_deref() {
                Some("up") => ("y", (-amount).into()),
                Some("left") => ("x", (-amount).into()),
                Some("right") => ("x", amount.into()),
                _ => ("y", amount.into()),
            }
        }
        "wait" => {
            let condition = take(args, "condition").unwrap_or_default();
            let native = match condition.as_str() {
                "time" => "ms",
                "function" => "fn",
                same => same,
            };
            rename(args, &[("value", native)])?;
            if native == "load" {
                args.entry("load").or_insert("load".into());
            }
            return args.get(native).map(drop).ok_or_else(|| Error::invalid("`value` is missing"));
        }
        _ => return Ok(()),
    };
    args.insert(name.into(), value);
    Ok(())
}

/// This tool's manual teaches `document.querySelectorAll('…').map(…)`, though a NodeList has no `map`.
/// A script that starts so could only throw, so it gets an array.
fn with_arrays(script: &str) -> String {
    let split = || {
        let literal = script.trim_start().strip_prefix("document.querySelectorAll(")?;
        let quote = literal.chars().next().filter(|c| ['\'', '"'].contains(c))?;
        let (selector, rest) = literal[1..].split_once(quote)?;
        let rest = rest.strip_prefix(')').filter(|_| !selector.contains('\\'))?;
        let needs_array =
            [".map(", ".filter("].iter().any(|call| rest.trim_start().starts_with(call));
        needs_array.then(|| script.split_at(script.len() - rest.len()))
    };
    split().map_or_else(|| script.into(), |(list, rest)| format!("[...{list}]{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_that_must_throw_is_changed() {
        assert_eq!(
            with_arrays("document.querySelectorAll('a[x=\"é\"]').map(e => e.id)"),
            "[...document.querySelectorAll('a[x=\"é\"]')].map(e => e.id)"
        );
        for script in [
            "document.querySelectorAll('a').length",
            "document.querySelectorAll('a').forEach(f); g('b').map(h)",
            r"document.querySelectorAll('a\').map(').length",
            "\"document.querySelectorAll('a').map(f)\"",
            "document.querySelectorAll(",
            "document.querySelectorAll(é",
        ] {
            assert_eq!(with_arrays(script), script);
        }
    }
}
