//! `save_flow`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::pipeline::Args;
use tabwright_core::{Call, Error, Reply, Result};

use super::{outline, tools_of};
use crate::flow::{map_texts, values_from};
use crate::journal::Journal;
use crate::saving::{self, Request};
use crate::{FlowFile, Flows};

#[derive(Deserialize, JsonSchema)]
pub struct Save {
    name: String,
    description: Option<String>,
    /// Each name with the value, or list of values, that this run used.
    #[serde(default)]
    params: Args,
    /// Step numbers to leave out. Save once to see them.
    #[serde(default)]
    skip: Vec<usize>,
    /// Steps whose element may be absent, such as a cookie banner.
    #[serde(default)]
    optional: Vec<usize>,
    /// Also write it to this .json file.
    path: Option<String>,
}

/// Whether a text has a token that only the call's session understands.
pub fn holds_token(call: &Call, text: &str) -> bool {
    !call.expand(text).is_ok_and(|expanded| expanded == text)
}

fn warn_of_gaps(call: &Call, journal: &Journal, secrets: &[&str]) {
    if !journal.missed.is_empty() {
        let missed: Vec<&str> = journal.missed.iter().copied().collect();
        call.warn(format!(
            "Calls of {} are not steps, and will not be repeated.",
            missed.join(", ")
        ));
    }
    if journal.entries.iter().any(|entry| entry.is_password) && !secrets.is_empty() {
        call.warn(format!(
            "No password was saved. The user seals each of {} with `tabwright secret set NAME --origin URL`.",
            secrets.join(", ")
        ));
    }
}

pub async fn save(flows: Arc<Flows>, call: Call, args: Save) -> Result<Reply> {
    let session = call.session()?;
    let journal = flows.journals.of(session);
    let attempt = flows.attempts.lock().get(&session.id).cloned();
    let attempt = attempt.filter(|it| it.file.name.eq_ignore_ascii_case(&args.name));
    if attempt.as_ref().is_some_and(|it| it.stopped.is_some()) {
        return Err(Error::invalid(format!("the run of {} has not finished, and only its repair would be saved", args.name))
            .hint("Finish it with run_flow and from_step. To replace the flow instead, call start_flow and do the whole job."));
    }
    let repaired = attempt.filter(|_| journal.entries.is_empty());
    let (file, mut flow, numbers) = match repaired {
        Some(attempt) => (attempt.file.clone(), attempt.mended(true), Vec::new()),
        None => {
            let file = FlowFile::named(call.service().home(), &args.name)?;
            let as_shown = |text: &str| call.service().redact(Some(session), text).into_owned();
            let params =
                args.params.iter().map(|(name, it)| (name.clone(), map_texts(it, &as_shown)));
            let request = Request {
                name: &file.name,
                params: values_from(params.collect())?,
                skip: &args.skip,
                optional: &args.optional,
                holds_token: &|text| holds_token(&call, text),
            };
            let (flow, numbers) = saving::flow_of(&journal, request)?;
            (file, flow, numbers)
        }
    };
    if let Some(description) = args.description {
        flow.description = call.redact(&description).into();
    }
    flow.check(tools_of(&call)).map_err(|error| error.hint("Change `skip` or `optional`."))?;
    let mut reply = outline(&file, &flow);
    reply["path"] = json!(file.path);
    if let Some(path) = &args.path {
        call.files()?.check_output(path, &["json"])?;
        let copy = FlowFile::at(call.files()?.permitted(path)?);
        copy.write(&flow)?;
        reply["path"] = json!(copy.path);
    }
    if file.path.exists() {
        reply["replaced"] = true.into();
    }
    file.write(&flow)?;
    flows.journals.mark_saved(session);
    flows.attempts.lock().remove(&session.id);
    warn_of_gaps(&call, &journal, &flow.secrets().into_iter().collect::<Vec<_>>());
    let line = |(index, line): (usize, String)| match numbers
        .get(index)
        .filter(|was| **was != index + 1)
    {
        Some(was) => format!("{line} (step {was} for skip)"),
        None => line,
    };
    reply["steps"] = flow.listing().into_iter().enumerate().map(line).collect::<Value>();
    Ok(Reply::page_data(reply))
}
