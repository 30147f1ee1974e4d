//! The tools: beginning, saving, running, listing and deleting flows.

mod run;
mod save;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::pipeline::NoArgs;
use tabwright_core::{Behavior, Call, Reply, Result, Tool};

use crate::rows::Ledger;
use crate::{Flow, FlowFile, Flows};
pub use run::Options;

pub fn all(flows: &Arc<Flows>) -> Vec<Tool> {
    vec![
        Tool::of(flows, "start_flow", "Begin a flow here. Earlier steps are left out of it.", start).beside_tab(),
        Tool::of(
            flows,
            "save_flow",
            "Save the steps since start_flow or the last save, so that run_flow repeats them with no model.",
            save::save,
        )
        .in_session()
        .without_browser()
        .declares_when(Behavior::UsesFiles, |args| args.contains_key("path"))
        .destructive(),
        Tool::of(flows, "run_flow", "Repeat a saved flow, once or for each row of a CSV file.", run::run)
            .beside_tab()
            .keeps_own_time()
            .runs_as_job()
            .declares(Behavior::UsesFiles)
            .declares(Behavior::LeavesPage)
            .declares(Behavior::ClosesTab)
            .unlisted(&["evidence", "keep_healed"])
            .positional(&["name"])
            .destructive(),
        Tool::new("list_flows", "List the saved flows with their parameters.", list).read_only().paged(),
        Tool::new("delete_flow", "Delete a saved flow.", delete).destructive(),
    ]
}

fn tools_of(call: &Call) -> impl Iterator<Item = &Tool> + Clone {
    call.service().tools().iter().map(|tool| &**tool)
}

async fn start(flows: Arc<Flows>, call: Call, _: NoArgs) -> Result<Reply> {
    let (session, tab) = (call.session()?, call.tab()?);
    let url = call.redact(&tab.url()).into_owned();
    flows.journals.begin(session, Some((tab.id.clone(), url.clone())));
    flows.attempts.lock().remove(&session.id);
    Ok(Reply::page_data(json!({ "started": true, "url": call.excerpt(&url, 300) })))
}

fn outline(file: &FlowFile, flow: &Flow) -> Value {
    let mut outline = json!({
        "name": file.name, "description": flow.description, "params": flow.params, "secrets": flow.secrets(),
    });
    if let Some(fields) = outline.as_object_mut() {
        fields.retain(|_, value| ![json!(""), json!({}), json!([])].contains(value));
    }
    outline
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// Only those that open this site.
    origin: Option<String>,
}

async fn list(call: Call, args: List) -> Result<Reply> {
    let origin_of = |given: String| match url::Url::parse(&given).map(|url| url.origin()) {
        Ok(origin) if origin.is_tuple() => origin.ascii_serialization(),
        _ => format!("://{}", given.trim_end_matches('/').to_lowercase()),
    };
    let origin = args.origin.map(origin_of);
    let entry = |file: FlowFile| match file.read(tools_of(&call)) {
        Ok(flow) => {
            let (mut entry, origins) = (outline(&file, &flow), flow.origins());
            (entry["steps"], entry["origins"]) = (flow.steps.len().into(), json!(origins));
            origin
                .as_ref()
                .is_none_or(|wanted| origins.iter().any(|it| it.ends_with(wanted)))
                .then_some(entry)
        }
        Err(error) => Some(json!({ "name": file.name, "error": error.message })),
    };
    Ok(Reply::data(
        FlowFile::all(call.service().home())?.into_iter().filter_map(entry).collect::<Value>(),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    name: String,
}

async fn delete(call: Call, args: Delete) -> Result<Reply> {
    let file = FlowFile::named(call.service().home(), &args.name)?;
    file.delete()?;
    Ledger::forget_flow(call.service().store().await?, &file.name)?;
    Ok(Reply::data(json!({ "deleted": file.name })))
}
