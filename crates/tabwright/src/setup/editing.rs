//! Puts our entry into a client's config, and keeps its other settings, comments and layout.
//! An entry that is there gets our command. It keeps its own flags and variables.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

const NAME: &str = "tabwright";

/// With the key that holds the servers.
pub enum Format {
    Json { servers: &'static str },
    Toml { servers: &'static str },
}

/// The whole new text, and our entry in it. The error says what is wrong with the old text.
pub fn with_server(text: &str, format: Format, entry: &Value) -> Result<(String, String), String> {
    match format {
        Format::Json { servers } => in_json(text, servers, entry),
        Format::Toml { servers } => in_toml(text, servers, entry),
    }
}

fn variables(entry: &Value) -> impl Iterator<Item = (&str, &str)> {
    let all = entry["env"].as_object().into_iter().flatten();
    all.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
}

/// The entry's `args`, with the flags that follow `mcp` in the `earlier` ones.
fn arguments(earlier: &[String]) -> Vec<String> {
    let flags = earlier.iter().skip_while(|word| *word != "mcp").skip(1).cloned();
    ["mcp".into()].into_iter().chain(flags).collect()
}

fn in_json(text: &str, servers: &str, entry: &Value) -> Result<(String, String), String> {
    let root = CstRootNode::parse(text, &Default::default()).map_err(|cause| cause.to_string())?;
    let inside = |outer: &CstObject, key: &str| {
        outer.object_value_or_create(key).ok_or(format!("`{key}` is not an object"))
    };
    let top = root.object_value_or_create().ok_or("it does not hold an object")?;
    let own = inside(&inside(&top, servers)?, NAME)?;
    let earlier = own.to_serde_value().unwrap_or_default();
    if earlier.get("url").is_some() {
        return Err("its tabwright entry is for a server over HTTP".into());
    }
    let set = |key: &str, value: CstInputValue| match own.get(key) {
        Some(property) => property.set_value(value),
        None => drop(own.append(key, value)),
    };
    if earlier["command"] != entry["command"] {
        set("command", entry["command"].as_str().unwrap_or_default().into());
    }
    let earlier_args: Vec<String> =
        serde_json::from_value(earlier["args"].clone()).unwrap_or_default();
    let args = arguments(&earlier_args);
    if args != earlier_args {
        set("args", args.into());
    }
    for (name, value) in variables(entry).filter(|(name, _)| earlier["env"].get(name).is_none()) {
        inside(&own, "env")?.append(name, value.into());
    }
    let mut shown = own.to_serde_value().unwrap_or_default();
    // The user's own variables may be secrets.
    if let Some(env) = shown.get_mut("env").and_then(Value::as_object_mut) {
        env.retain(|name, _| entry["env"].get(name).is_some());
    }
    Ok((root.to_string(), format!("\"{NAME}\": {shown:#}")))
}

fn in_toml(text: &str, servers: &str, entry: &Value) -> Result<(String, String), String> {
    fn inside<'a>(
        outer: &'a mut dyn TableLike,
        key: &str,
    ) -> Result<&'a mut dyn TableLike, String> {
        let mut table = Table::new();
        table.set_implicit(true);
        if !outer.contains_key(key) {
            outer.insert(key, Item::Table(table));
        }
        outer
            .get_mut(key)
            .and_then(Item::as_table_like_mut)
            .ok_or(format!("`{key}` is not a table"))
    }
    let mut document: DocumentMut = text.parse().map_err(|cause| format!("{cause}"))?;
    let own = inside(inside(document.as_table_mut(), servers)?, NAME)?;
    if own.contains_key("url") {
        return Err("its tabwright entry is for a server over HTTP".into());
    }
    let command = entry["command"].as_str().unwrap_or_default();
    if own.get("command").and_then(Item::as_str) != Some(command) {
        own.insert("command", toml_edit::value(command));
    }
    let words = own.get("args").and_then(Item::as_array).into_iter().flatten();
    let earlier_args: Vec<String> =
        words.filter_map(|word| word.as_str().map(String::from)).collect();
    let args = arguments(&earlier_args);
    let list = toml_edit::Array::from_iter(&args);
    let mut shown =
        format!("[{servers}.{NAME}]\ncommand = {}\nargs = {list}", toml_edit::value(command));
    if args != earlier_args {
        own.insert("args", toml_edit::value(list));
    }
    for (name, value) in variables(entry) {
        let env = inside(own, "env")?;
        if !env.contains_key(name) {
            env.insert(name, toml_edit::value(value));
            shown += &format!("\nenv.{name} = {}", toml_edit::value(value));
        }
    }
    // The editor ends every line with LF.
    let edited = document.to_string();
    let edited = if text.contains("\r\n") {
        edited.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        edited
    };
    Ok((edited, shown))
}
