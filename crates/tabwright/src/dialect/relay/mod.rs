//! chrome-relay's tools, under the names that they have on its wire. The command line's verbs are these too.
//!
//! Each takes chrome-relay's arguments, and any other that its native tool has.

mod logs;
mod page;
mod tabs;
mod target;

use serde_json::{Value, json};
use tabwright_core::pipeline::{Args, Block};
use tabwright_core::{Error, Output, Peer, Result, Tool, run_batch};

pub use page::enveloped;
pub use target::Target;

use super::{Native, rename};

/// Each wire name, and the native tool that does its main work, if one does.
const WIRE_NAMES: [(&str, &str); 25] = [
    ("get_windows_and_tabs", "list_tabs"),
    ("chrome_navigate", "navigate"),
    ("chrome_switch_tab", "switch_tab"),
    ("chrome_close_tabs", "close_tab"),
    ("chrome_snapshot", "snapshot"),
    ("chrome_click_element", "click"),
    ("chrome_hover", "hover"),
    ("chrome_fill_or_select", "fill"),
    ("chrome_type", "type_text"),
    ("chrome_keyboard", "press_key"),
    ("chrome_evaluate", "evaluate"),
    ("chrome_wait", "wait_for"),
    ("chrome_get", "get"),
    ("chrome_batch", "batch"),
    ("chrome_screenshot", "screenshot"),
    ("chrome_screencast", "screencast"),
    ("chrome_console", "get_console_log"),
    ("chrome_network", "get_network_log"),
    ("chrome_viewport", "viewport"),
    ("chrome_workspace", "workspace"),
    ("chrome_group", "group"),
    ("chrome_read_page", "snapshot"),
    ("chrome_ax", "snapshot"),
    ("chrome_click_ax", "click"),
    ("chrome_self_reload", ""),
];

/// The native tool behind a name of either kind.
pub fn native_name(name: &str) -> &str {
    WIRE_NAMES.iter().find(|wire| wire.0 == name).map_or(name, |wire| wire.1)
}

pub struct Relay<'a> {
    pub native: &'a dyn Native,
    pub catalog: &'a [Tool],
    pub peer: &'a dyn Peer,
}

impl Relay<'_> {
    /// Calls a tool by its wire name or its native one. `target` is what the command line's flags name.
    pub async fn call(&self, name: &str, args: Args, target: Option<Target>) -> Output {
        let outcome = match native_name(name) {
            "batch" => self.batch(args, target).await,
            _ => self.single(name, args, target).await,
        };
        let mut output = outcome.unwrap_or_else(|error| Output::failed(name, error));
        output.meta.insert("_tool".into(), name.into());
        output
    }

    fn takes(&self, name: &str, argument: &str) -> bool {
        let tool = self.catalog.iter().find(|tool| tool.name == native_name(name));
        tool.is_some_and(|tool| tool.full_schema()["properties"].get(argument).is_some())
    }

    async fn single(&self, name: &str, mut args: Args, flag: Option<Target>) -> Result<Output> {
        let (native, tool) = (self.native, native_name(name));
        let mut target = flag;
        if name != tool {
            args.retain(|_, value| !value.is_null());
            target = Target::only(target.into_iter().chain(Target::take_from(&mut args)))?;
            rename(&mut args, &[("ref", "selector"), ("timeoutMs", "timeout_ms")])?;
        }
        let opens = name == "chrome_navigate" && take_flag(&mut args, "newTab")?;
        if opens || name == "new_tab" {
            target.into_iter().try_for_each(|target| target.place_new_tab(&mut args))?;
        } else if let Some(target) = target {
            if !self.takes(name, "target_id") && self.catalog.iter().any(|each| each.name == tool) {
                return Err(Error::invalid(format!("{name} takes no {}", target.flag())));
            }
            target.aim(native, &mut args).await?;
        }
        match name {
            "get_windows_and_tabs" => tabs::list(native, args).await,
            "chrome_navigate" => tabs::navigate(native, args, opens).await,
            "chrome_switch_tab" => tabs::switch(native, args).await,
            "chrome_close_tabs" => tabs::close(native, args).await,
            "chrome_workspace" | "chrome_group" => {
                tabs::workspace_or_group(native, tool, args).await
            }
            "chrome_console" => logs::console(native, args).await,
            "chrome_network" => logs::network(native, args).await,
            "chrome_self_reload" => self_reload(&args).await,
            _ if name == tool => Ok(native.call(name, args.into()).await),
            _ => page::call(native, name, tool, args).await,
        }
    }

    async fn batch(&self, mut args: Args, flag: Option<Target>) -> Result<Output> {
        let target = Target::only(flag.into_iter().chain(Target::take_from(&mut args)))?;
        let tool = self.catalog.iter().find(|tool| tool.name == "batch");
        let args =
            Value::from(tool.map(|tool| tool.check(args.into())).transpose()?.unwrap_or_default());
        let session = &args["session_id"];
        // The rules may forbid batches as such.
        self.native.ok("batch", json!({ "calls": [], "session_id": session })).await?;
        let step = |step: &Value| {
            let name =
                step["name"].as_str().ok_or_else(|| Error::invalid("a call has no `name`"))?;
            Ok((name.to_owned(), step["args"].as_object().cloned().unwrap_or_default()))
        };
        let steps =
            args["calls"].as_array().into_iter().flatten().map(step).collect::<Result<_>>()?;
        let fits = |name: &str| match native_name(name) {
            "batch" => false,
            tool => tool != name || self.catalog.iter().any(|known| known.name == tool),
        };
        let run = |name: String, mut args: Args| {
            if !session.is_null() && self.takes(&name, "session_id") {
                args.entry("session_id").or_insert(session.clone());
            }
            let is_aimed = Target::is_named_in(&args) || args.contains_key("tabIds");
            let opens = name == "new_tab" || args.get("newTab").is_some_and(|new| new == true);
            let target = target.clone().filter(|target| match opens {
                true => !is_aimed && !matches!(target, Target::Tab(_)),
                false => !is_aimed && self.takes(&name, "target_id"),
            });
            async move {
                let outcome = self.single(&name, args, target).await;
                outcome.unwrap_or_else(|error| Output::failed(&name, error))
            }
        };
        run_batch(steps, args["bail"] != false, self.peer, fits, run).await
    }
}

async fn self_reload(args: &Args) -> Result<Output> {
    match args.keys().next() {
        Some(name) => Err(Error::invalid(format!("chrome_self_reload takes no `{name}`"))),
        None => Ok(reply(&crate::cli::self_reload().await?)),
    }
}

fn reply(value: &Value) -> Output {
    Output { blocks: vec![Block::Json(value.to_string())], ..Output::default() }
}

/// A command line sends every value as a string, and a script as whatever fits.
fn word(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn take_word(args: &mut Args, name: &str) -> Option<String> {
    args.shift_remove(name).as_ref().map(word)
}

fn take_flag(args: &mut Args, name: &str) -> Result<bool> {
    let parsed = take_word(args, name).map_or(Ok(false), |text| text.to_lowercase().parse());
    parsed.map_err(|_| Error::invalid(format!("`{name}` must be true or false")))
}

fn take_count(args: &mut Args, name: &str) -> Result<Option<usize>> {
    let parsed = take_word(args, name).map(|text| text.trim().parse()).transpose();
    parsed.map_err(|_| Error::invalid(format!("`{name}` must be a whole number, 0 or more")))
}

/// A list, or one string with commas.
fn take_list(args: &mut Args, name: &str) -> Vec<String> {
    let words = match args.shift_remove(name) {
        Some(Value::Array(items)) => items.iter().map(word).collect(),
        other => Vec::from_iter(other.as_ref().map(word)),
    };
    words.iter().flat_map(|list| list.split(',')).map(|item| item.trim().into()).collect()
}

/// One of `choices`. With none given, the first.
fn take_action(args: &mut Args, choices: &[&'static str]) -> Result<&'static str> {
    let given = take_word(args, "action");
    let is_given = |choice: &&str| given.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(choice));
    let chosen = choices.iter().copied().find(is_given);
    chosen.ok_or_else(|| Error::invalid(format!("`action` must be one of {}", choices.join(", "))))
}

/// The arguments by which another call reaches the same session.
fn same_session(args: &Args) -> Args {
    args.get_key_value("session_id")
        .map(|(name, id)| (name.clone(), id.clone()))
        .into_iter()
        .collect()
}

/// Gives an object's fields chrome-relay's names.
fn rename_fields(mut value: Value, names: &[(&str, &str)]) -> Value {
    if let Value::Object(fields) = &mut value {
        let renamed =
            |key: String| names.iter().find(|name| name.0 == key).map_or(key, |name| name.1.into());
        *fields =
            std::mem::take(fields).into_iter().map(|(key, field)| (renamed(key), field)).collect();
    }
    value
}
