//! BrowserMCP's thirteen tools: a sentence on what was done, and then a whole snapshot.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::page::{Deed, Selector};
use tabwright_core::pipeline::render::{self, Advice};
use tabwright_core::pipeline::{Args, Block, Details, NoArgs, ViewHeading};
use tabwright_core::tab::{Arrival, Submission};
use tabwright_core::{Code, Error, Output, Result, Tool, text};

use super::{Native, Wording, go_to, items, mark, source_of};

/// Just under what clients show of a reply.
const MAX_CHARS: usize = 45_000;
/// A longer text would take minutes key by key.
const MAX_KEYED_CHARS: usize = 2000;
/// The metadata that is kept. With none, a reply has no such block.
const NOTES: [&str; 6] = ["_warning", "_note", "_more", "_next_offset", "_blocked", "_untrusted"];

const ANSWER: &str = "Answer it with browser_press_key: Enter accepts, Escape dismisses";
const ADVICE: Advice = Advice {
    new_tab: "; this tab stays the one in use",
    download: "",
    file_chooser: "These tools cannot give it one",
    dialog: ANSWER,
};
pub const WORDING: Wording = &[
    ("Answer it with the dialog tool", ANSWER),
    ("Call open_session, with the profile and options that you need", "Call browser_navigate"),
    (
        "Call close_session and open_session. restore_session_checkpoint brings the tabs back",
        "Call browser_navigate",
    ),
    ("Call close_session, and then open_session", "Ask the user to restart this server"),
    (", or use switch_tab", ""),
    (", or call again with a larger timeout_ms", ", or call again"),
    ("ait longer with timeout_ms", "ait with browser_wait"),
    ("Call reload", "Call browser_navigate"),
    ("Use navigate", "Use browser_navigate"),
    ("Use click", "Use browser_click"),
    ("use type_text", "use browser_type"),
];

/// The schemas. Their fields are read from the checked arguments.
#[expect(dead_code)]
mod schema {
    use super::{Deserialize, JsonSchema};

    #[derive(Deserialize, JsonSchema)]
    pub struct Navigate {
        url: String,
    }

    #[derive(Deserialize, JsonSchema)]
    pub struct Element {
        /// What the element is, in words.
        element: String,
        /// Its ref in the snapshot, such as e12.
        r#ref: String,
    }

    #[derive(Deserialize, JsonSchema)]
    pub struct Type {
        #[serde(flatten)]
        field: Element,
        text: String,
        /// Then press Enter.
        submit: Option<bool>,
        /// A sealed secret's name, to type instead. Leave text empty.
        secret: Option<String>,
    }

    #[derive(Deserialize, JsonSchema)]
    pub struct Select {
        #[serde(flatten)]
        list: Element,
        /// The options' labels or values.
        values: Vec<String>,
    }

    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    pub struct Drag {
        start_element: String,
        start_ref: String,
        end_element: String,
        end_ref: String,
    }

    #[derive(Deserialize, JsonSchema)]
    pub struct Key {
        /// Such as Enter, ArrowDown, a or Control+a.
        key: String,
    }

    #[derive(Deserialize, JsonSchema)]
    pub struct Wait {
        /// In seconds.
        #[schemars(range(min = 0, max = 600))]
        time: f64,
    }

    #[derive(Deserialize, JsonSchema)]
    pub struct Snapshot {
        offset: Option<usize>,
    }
}

pub fn tools() -> Vec<Tool> {
    use schema::*;
    let typing = "Type text at the end of a field.";
    let seeing = "See the page as an outline, with refs to act on.";
    vec![
        Tool::foreign::<Navigate>("browser_navigate", "Go to a URL."),
        Tool::foreign::<NoArgs>("browser_go_back", "Go back in the history."),
        Tool::foreign::<NoArgs>("browser_go_forward", "Go forward in the history."),
        Tool::foreign::<Snapshot>("browser_snapshot", seeing).unlisted(&["offset"]).read_only(),
        Tool::foreign::<Element>("browser_click", "Click an element.").destructive(),
        Tool::foreign::<Element>("browser_hover", "Move the pointer over an element."),
        Tool::foreign::<Type>("browser_type", typing).unlisted(&["secret"]).destructive(),
        Tool::foreign::<Select>("browser_select_option", "Choose options of a list.").destructive(),
        Tool::foreign::<Drag>("browser_drag", "Drag one element onto another.").destructive(),
        Tool::foreign::<Key>("browser_press_key", "Press a key or chord.").destructive(),
        Tool::foreign::<Wait>("browser_wait", "Wait for a time.").read_only(),
        Tool::foreign::<NoArgs>("browser_get_console_logs", "Read the console.").read_only(),
        Tool::foreign::<NoArgs>("browser_screenshot", "Take a picture of the viewport.")
            .read_only(),
    ]
}

pub async fn call(native: &dyn Native, tool: &Tool, given: Value) -> Result<Output> {
    let args = Value::from(tool.check(given)?);
    let word = |name: &str| args[name].as_str().unwrap_or("");
    let element = word("element");
    let act = |tool: &'static str, mut args: Value| {
        args["observe"] = "none".into();
        native.detailed(tool, args)
    };
    let on_ref = || reference(word("ref")).map(|selector| json!({ "selector": selector }));
    let (done, sentence) = match tool.name {
        "browser_navigate" => {
            let done = go_to(native, json!({ "url": word("url"), "observe": "none" })).await?;
            let url = done.0.meta.get("_requested_url").and_then(Value::as_str).unwrap_or("");
            // Parsing adds a slash after a bare host.
            let is_as_given = url.strip_suffix('/') == Some(word("url"));
            let sentence = format!("Navigated to {}", if is_as_given { word("url") } else { url });
            (done, sentence)
        }
        "browser_go_back" => (act("go_back", json!({})).await?, "Navigated back".into()),
        "browser_go_forward" => (act("go_forward", json!({})).await?, "Navigated forward".into()),
        "browser_click" => (act("click", on_ref()?).await?, format!("Clicked \"{element}\"")),
        "browser_hover" => (act("hover", on_ref()?).await?, format!("Hovered over \"{element}\"")),
        "browser_type" => {
            let (text, secret) = (word("text"), &args["secret"]);
            let typing = json!({
                "selector": reference(word("ref"))?, "text": (secret.is_null() || !text.is_empty()).then_some(text),
                "secret": secret, "submit": args["submit"], "at_once": text.chars().count() > MAX_KEYED_CHARS, "echo": true,
            });
            let done = act("type_text", typing).await?;
            let echo = done.0.meta.get("_typed").and_then(Value::as_str).unwrap_or("");
            let typed =
                secret.as_str().map_or_else(|| echo.into(), |name| format!("[SECRET:{name}]"));
            (done, format!("Typed \"{typed}\" into \"{element}\""))
        }
        "browser_select_option" => {
            let choice = json!({ "selector": reference(word("ref"))?, "value": args["values"] });
            (act("select", choice).await?, format!("Selected option in \"{element}\""))
        }
        "browser_drag" => {
            let ends = json!({ "selector": reference(word("startRef"))?, "to": reference(word("endRef"))? });
            let (from, to) = (word("startElement"), word("endElement"));
            (act("drag", ends).await?, format!("Dragged \"{from}\" to \"{to}\""))
        }
        "browser_press_key" => {
            let key = word("key");
            let accept = ["escape", "enter"].iter().position(|name| key.eq_ignore_ascii_case(name));
            let done = match (act("press_key", json!({ "key": key })).await, accept) {
                (Err(error), Some(accept)) if error.code == Code::DialogOpen => {
                    act("dialog", json!({ "accept": accept == 1 })).await
                }
                (pressed, _) => pressed,
            };
            return Ok(told(done?, format!("Pressed key {key}")));
        }
        "browser_wait" => {
            let seconds = args["time"].as_f64().unwrap_or(0.0);
            let done = native.detailed("wait_for", json!({ "ms": seconds * 1000.0 })).await?;
            return Ok(told(done, format!("Waited for {seconds} seconds")));
        }
        "browser_get_console_logs" => return console(native).await,
        "browser_screenshot" => {
            let taken = native.ok("screenshot", json!({})).await?;
            return Ok(Output { meta: Args::new(), ..taken });
        }
        _ => return snapshot(native, &args["offset"]).await,
    };
    let mut output = told(done, sentence);
    match snapshot(native, &Value::Null).await {
        Ok(view) => {
            output.blocks.extend(view.blocks);
            for (key, value) in view.meta {
                output.add_meta(&key, value);
            }
        }
        // The action has happened, so this is no failure.
        Err(error) => output
            .blocks
            .push(Block::Text(format!("There is no snapshot:\n{}", mark(&error.message)))),
    }
    Ok(output)
}

/// Also as the snapshot prints it, in brackets.
fn reference(given: &str) -> Result<String> {
    match Selector::parse(given.trim().trim_matches(['[', ']'])) {
        Ok(Selector::Ref(number)) => Ok(format!("e{number}")),
        _ => Err(Error::invalid(format!("`{}` is not a ref", text::clip(given, 80)))
            .hint("Take one, such as e12, from browser_snapshot.")),
    }
}

fn notes(output: &Output) -> Args {
    output.meta.clone().into_iter().filter(|(key, _)| NOTES.contains(&key.as_str())).collect()
}

/// BrowserMCP's sentence where it is true, and then what a snapshot would not show, such as a dialog.
fn told((done, details): (Output, Details), sentence: String) -> Output {
    let mut text = sentence;
    if let Some(mut outcome) = details.outcome {
        if outcome.submission == Some(Submission::Skipped) {
            text = format!("{text}. {}", render::submission_sentence(Submission::Skipped));
        } else if outcome.deed == Deed::Stayed {
            text = render::sentence(&outcome.deed);
        }
        // The snapshot that follows shows where the tab is.
        outcome.arrival.take_if(|arrival| {
            !matches!(arrival, Arrival::Failed(_)) && arrival.error_status().is_none()
        });
        let news = render::news(&outcome, &ADVICE).join("\n");
        if !news.is_empty() {
            text = format!("{text}\n{}", mark(&news));
        }
    }
    Output { error: None, blocks: vec![Block::Text(text)], meta: notes(&done) }
}

async fn snapshot(native: &dyn Native, offset: &Value) -> Result<Output> {
    let (view, details) =
        native.detailed("snapshot", json!({ "max_chars": MAX_CHARS, "offset": offset })).await?;
    let (ViewHeading { url, title, .. }, tree) =
        (details.heading.unwrap_or_default(), details.page_text);
    let text =
        format!("- Page URL: {url}\n- Page Title: {title}\n- Page Snapshot\n```yaml\n{tree}\n```");
    Ok(Output { error: None, blocks: vec![Block::Text(mark(&text))], meta: notes(&view) })
}

/// One JSON object a line, the latest last.
async fn console(native: &dyn Native) -> Result<Output> {
    let log =
        native.ok("get_console_log", json!({ "limit": 500, "max_chars": 0, "raw": true })).await?;
    let line = |entry: &Value| {
        json!({ "level": entry["level"], "message": super::text_of_entry(entry), "source": source_of(entry).unwrap_or_default() }).to_string()
    };
    let lines: Vec<String> = items(&log).iter().map(line).collect();
    let (kept, mut meta) = (super::latest(&lines, MAX_CHARS), notes(&log));
    if kept.len() < lines.len() {
        let note = format!("These are the latest {} of {} entries.", kept.len(), lines.len());
        meta.insert("_note".into(), note.into());
    }
    let text = if lines.is_empty() { "The console is empty.".into() } else { kept.join("\n") };
    Ok(Output { error: None, blocks: vec![Block::Text(text)], meta })
}
