//! One `browser` tool, whose `action` says what to do.

mod actions;

use serde_json::{Value, json};
use tabwright_core::pipeline::render::{self, Advice};
use tabwright_core::pipeline::{Args, Block, DETAILS, Details};
use tabwright_core::{Code, Error, Output, Result, Tool};

use super::{
    Native, Wording, find_one, go_to, items, latest, mark, rename, source_of, text_of_entry,
    with_value,
};
pub use actions::tool;
use actions::{fit, take, translate};

const MAX_CONSOLE_CHARS: usize = 3000;

const ADVICE: Advice =
    Advice { new_tab: "; tab_switch goes there", download: "", ..Advice::NATIVE };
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

pub async fn call(native: &dyn Native, tool: &Tool, mut given: Value) -> Result<Output> {
    // A blank is no choice, number or switch. Only these two can be meant as empty.
    if let Some(given) = given.as_object_mut() {
        given.retain(|name, value| *value != "" || name == "text" || name == "value");
    }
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
    let output = match action.as_str() {
        "open" => with_own_advice(go_to(native, args.into()).await?),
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
        _ => {
            args.insert(DETAILS.into(), true.into());
            let mut output = native.call(target, args.into()).await;
            let details = output.take_details();
            with_own_advice((output, details))
        }
    };
    Ok(output)
}

/// Words an action's outcome again, with news that names this tool's actions.
fn with_own_advice((mut output, details): (Output, Details)) -> Output {
    let Some(outcome) = details.outcome else { return output };
    let mut lines = render::news(&outcome, &ADVICE);
    if !lines.is_empty() {
        lines.extend(Some(details.page_text).filter(|changes| !changes.is_empty()));
        output.blocks =
            vec![Block::Text(format!("{}\n{}", render::lead(&outcome), mark(&lines.join("\n"))))];
    }
    output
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
            shown.warn(warning);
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
        let (level, text) = (entry["level"].as_str().unwrap_or(""), text_of_entry(entry));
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
