//! One `browser` tool, whose `action` says what to do.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::tool::{Args, Block};
use tabwright_core::{Code, Error, Output, Result, Tool};

use super::{
    Native, Wording, find_one, go_to, items, latest, mark, rename, reword_news, source_of,
    with_value,
};

const MAX_CONSOLE_CHARS: usize = 3000;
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

const NEWS: Wording =
    &[("; switch_tab goes there", "; tab_switch goes there"), ("; list_downloads follows it", "")];
pub const WORDING: Wording = &[
    ("the dialog tool", "the dialog action"),
    ("switch_tab", "tab_switch"),
    ("list_tabs", "tab_list"),
    ("Call open_session, with the profile and options that you need", "Open a page again"),
    (
        "Call close_session and open_session. restore_session_checkpoint brings the tabs back",
        "Open a page again",
    ),
    ("Call close_session, and then open_session", "Use close, and then open"),
    ("Use close_session", "Use close"),
    ("Use navigate", "Use open"),
    ("timeout_ms", "timeout"),
    ("type_text", "type"),
    ("press_key", "press"),
];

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

pub async fn call(native: &dyn Native, tool: &Tool, given: Value) -> Result<Output> {
    let mut args = tool.check(given)?;
    let mut action = take(&mut args, "action").unwrap_or_default();
    let mut target = fit(&action, &mut args)?;
    if let Some(then) = take(&mut args, "find_action") {
        let sought = ["locator", "find_value", "name", "exact"];
        let mut search: Args =
            sought.iter().filter_map(|name| args.shift_remove_entry(*name)).collect();
        translate("find", &mut search)?;
        action = if then == "text" { "get".into() } else { then };
        args.extend((action == "get").then(|| ("attribute".into(), "text".into())));
        args.insert("selector".into(), find_one(native, search.into()).await?.into());
        target = fit(&action, &mut args)?;
    }
    translate(&action, &mut args)?;
    if let Some(index) = args.shift_remove("index").and_then(|index| index.as_u64()) {
        args.insert("tab".into(), tab_at(native, index as usize).await?);
        rename(&mut args, &[("tab", "target_id")])?;
    }
    let mut output = match action.as_str() {
        "open" => go_to(native, args.into()).await?,
        "screenshot" => screenshot(native, args).await?,
        "console" => console(native).await?,
        "close" => match native.ok(target, args.into()).await {
            Err(error) if matches!(error.code, Code::SessionNotFound | Code::SessionEnded) => {
                Output {
                    blocks: vec![Block::Text("No browser is open.".into())],
                    ..Output::default()
                }
            }
            closed => closed?,
        },
        "tab_list" => {
            let listed = native.ok(target, json!({ "max_chars": 0 })).await?;
            let numbered = items(&listed).into_iter().enumerate().map(|(index, mut tab)| {
                tab["index"] = index.into();
                as_tab(tab)
            });
            with_value(listed, &numbered.collect())
        }
        "tab_new" | "tab_switch" | "tab_close" => {
            let done = native.ok(target, args.into()).await?;
            let tab = as_tab(done.value());
            with_value(done, &tab)
        }
        _ => native.call(target, args.into()).await,
    };
    if let Some(Block::Text(text)) = output.blocks.first_mut() {
        *text = reword_news(text, NEWS);
    }
    Ok(output)
}

fn take(args: &mut Args, name: &str) -> Option<String> {
    args.shift_remove(name)?.as_str().map(String::from)
}

/// Holds the arguments against what the action takes, and gives its native tool.
fn fit(action: &str, args: &mut Args) -> Result<&'static str> {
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
fn translate(action: &str, args: &mut Args) -> Result<()> {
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

fn as_tab(mut described: Value) -> Value {
    if let Some(fields) = described.as_object_mut() {
        let id = fields.shift_remove("target_id").unwrap_or_default();
        fields.shift_insert(0, "tab".into(), id);
    }
    described
}

async fn tab_at(native: &dyn Native, index: usize) -> Result<Value> {
    let tabs = items(&native.ok("list_tabs", json!({ "max_chars": 0 })).await?);
    tabs.get(index).map(|tab| tab["target_id"].clone()).ok_or_else(|| {
        Error::new(
            Code::TargetNotFound,
            format!("there is no tab {index} among {}, counted from 0", tabs.len()),
        )
    })
}

async fn screenshot(native: &dyn Native, args: Args) -> Result<Output> {
    let mut saving = args.clone();
    let name = format!("screenshot-{}.png", jiff::Zoned::now().strftime("%Y%m%d-%H%M%S-%3f"));
    saving.entry("path").or_insert(name.into());
    saving.insert("show".into(), true.into());
    match native.ok("screenshot", saving.into()).await {
        // Some clients start their servers in `/`. The picture is still worth showing.
        Err(error) if error.code == Code::FileAccessDenied && !args.contains_key("path") => {
            let mut shown = native.ok("screenshot", args.into()).await?;
            let warning = format!("It was not saved: {error}. {}", error.hint);
            shown.meta.insert("_warning".into(), warning.into());
            Ok(shown)
        }
        outcome => outcome,
    }
}

/// The latest errors and warnings that fit, with the markers and the note of a cut.
async fn console(native: &dyn Native) -> Result<Output> {
    let wanted = json!({ "level": ["error", "warn"], "limit": 500, "max_chars": 0 });
    let log = native.ok("get_console_log", wanted).await?;
    let line = |entry: &Value| {
        let [level, text] = ["level", "text"].map(|name| entry[name].as_str().unwrap_or(""));
        let source = source_of(entry).map_or(String::new(), |source| format!(" ({source})"));
        format!("[{level}] {text}{source}")
    };
    let lines: Vec<String> = items(&log).iter().map(line).collect();
    let lead = |shown: usize| {
        format!("Cut at {MAX_CONSOLE_CHARS} characters: the latest {shown} of {}.\n", lines.len())
    };
    let kept = latest(&lines, MAX_CONSOLE_CHARS - lead(lines.len()).len() - mark("").len());
    let text = match kept.len() {
        _ if lines.is_empty() => "There are no errors or warnings.".into(),
        all if all == lines.len() => mark(&kept.join("\n")),
        some => lead(some) + &mark(&kept.join("\n")),
    };
    Ok(Output { blocks: vec![Block::Text(text)], ..log })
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
