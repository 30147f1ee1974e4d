//! Tabs, windows and groups.

use serde_json::{Value, json};
use tabwright_core::pipeline::Args;
use tabwright_core::{Error, Output, Result};

use super::target::tab_id;
use super::{rename_fields, reply, same_session, take_flag, take_list, take_word};
use crate::dialect::{Native, items, with_value};

const FIELDS: &[(&str, &str)] = &[
    ("target_id", "tabId"),
    ("window_id", "windowId"),
    ("in_front", "active"),
    ("tabs", "tabIds"),
];

/// It keeps `target_id` too, which is what the native tools call it.
fn with_tab_id(output: Output) -> Output {
    let mut value = output.value();
    if let Some(fields) = value.as_object_mut() {
        let id = fields.get("target_id").cloned().unwrap_or_default();
        fields.shift_insert(0, "tabId".into(), id);
    }
    with_value(output, &value)
}

pub(super) async fn list(native: &dyn Native, mut args: Args) -> Result<Output> {
    args.insert("windows".into(), true.into());
    let listed = native.ok("list_tabs", args.into()).await?;
    let (tabs, mut windows) = (items(&listed), Vec::<(Value, Vec<Value>)>::new());
    let count = tabs.len();
    for mut tab in tabs.into_iter().map(|tab| rename_fields(tab, FIELDS)) {
        if tab["active"].is_null() {
            tab["active"] = (tab["current"] == true).into();
        }
        match windows.iter_mut().find(|window| window.0 == tab["windowId"]) {
            Some(window) => window.1.push(tab),
            None => windows.push((tab["windowId"].clone(), vec![tab])),
        }
    }
    let windows: Vec<Value> =
        windows.into_iter().map(|(id, tabs)| json!({ "windowId": id, "tabs": tabs })).collect();
    let all = json!({ "windowCount": windows.len(), "tabCount": count, "windows": windows });
    Ok(with_value(listed, &all))
}

pub(super) async fn navigate(native: &dyn Native, mut args: Args, opens: bool) -> Result<Output> {
    if !args.contains_key("url") {
        return Err(Error::invalid("`url` is missing"));
    }
    if opens {
        return Ok(with_tab_id(native.ok("new_tab", args.into()).await?));
    }
    let active = take_flag(&mut args, "active")?;
    let moved = native.ok("navigate", args.clone().into()).await?;
    if active {
        let mut showing = same_session(&args);
        let tab = match args.shift_remove("target_id") {
            Some(tab) => tab,
            None => {
                let tabs = items(&native.ok("list_tabs", showing.clone().into()).await?);
                let current = tabs.iter().find(|tab| tab["current"] == true);
                current.map(|tab| tab["target_id"].clone()).unwrap_or_default()
            }
        };
        showing.insert("target_id".into(), tab);
        switch(native, showing).await?;
    }
    Ok(moved)
}

pub(super) async fn switch(native: &dyn Native, mut args: Args) -> Result<Output> {
    if let Some(id) = take_word(&mut args, "target_id") {
        args.insert("target_id".into(), tab_id(&id).into());
    }
    args.entry("active").or_insert(true.into());
    Ok(with_tab_id(native.ok("switch_tab", args.into()).await?))
}

pub(super) async fn close(native: &dyn Native, mut args: Args) -> Result<Output> {
    let named = take_list(&mut args, "tabIds").into_iter().chain(take_word(&mut args, "target_id"));
    let ids: Vec<String> = named.map(|id| tab_id(&id)).collect();
    if ids.is_empty() || ids.iter().any(String::is_empty) {
        return Err(Error::invalid("`tabIds` must name one or more tabs"));
    }
    for (done, id) in ids.iter().enumerate().filter(|(at, id)| !ids[..*at].contains(id)) {
        args.insert("target_id".into(), id.as_str().into());
        native.ok("close_tab", args.clone().into()).await.map_err(|error| match &ids[..done] {
            [] => error,
            closed => Error {
                message: format!("{error}. Closed before it: {}", closed.join(", ")),
                ..error
            },
        })?;
    }
    Ok(reply(&json!({ "closedTabIds": ids })))
}

/// `kind` is `workspace` or `group`.
pub(super) async fn workspace_or_group(
    native: &dyn Native,
    kind: &str,
    mut args: Args,
) -> Result<Output> {
    let tabs = ["tabIds", "tabs"].map(|name| take_list(&mut args, name)).concat();
    if !tabs.is_empty() {
        args.insert("tabs".into(), tabs.iter().map(|id| tab_id(id)).collect());
    }
    let done = native.ok(kind, args.into()).await?;
    let counted = |entry: Value| {
        let mut entry = rename_fields(entry, FIELDS);
        if let Some(count) = entry["tabIds"].as_array().map(Vec::len) {
            entry["tabCount"] = count.into();
        }
        entry
    };
    let value = match done.value() {
        Value::Array(all) => {
            json!({ "count": all.len(), format!("{kind}s"): all.into_iter().map(counted).collect::<Value>() })
        }
        one => counted(one),
    };
    Ok(with_value(done, &value))
}
