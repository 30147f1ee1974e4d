//! The results of a run over rows: a CSV file of all, and a short reply.

use serde_json::{Value, json};
use tabwright_core::{Error, Result};
use tabwright_reader::table::{Format, Writer};

use super::Job;
use super::ledger::{RowResult, Status};
use crate::flow::{READING_TOOLS, Step};

const MAX_LISTED: usize = 5;

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn csv(job: &Job<'_>, results: &[RowResult]) -> std::io::Result<Vec<u8>> {
    let flow = job.shared.lock().flow.clone();
    let has_output = |(_, step): &(usize, &Step)| {
        READING_TOOLS.contains(&step.tool.as_str()) || step.expect.download.is_some()
    };
    let outputs: Vec<(usize, &Step)> = (1..).zip(&flow.steps).filter(has_output).collect();
    let name =
        |(number, step): &(usize, &Step)| step.output.clone().unwrap_or(format!("step_{number}"));
    let mut columns = vec!["line".to_owned()];
    columns.extend(flow.params.keys().cloned().chain(["status".into(), "error".into()]));
    columns.extend(outputs.iter().map(name));
    let mut writer = Writer::new(Vec::new(), Format::Csv, &columns)?;
    for (row, result) in job.rows.iter().zip(results) {
        let mut cells = vec![row.line.to_string()];
        cells.extend(
            row.values.values().map(|given| job.call.redact(&given.items().join("|")).into_owned()),
        );
        cells.extend([text_of(&json!(result.status)), result.error.clone()]);
        for (number, _) in &outputs {
            let its = result.outputs.iter().filter(|output| output["step"] == *number);
            cells.push(its.map(|output| text_of(&output["value"])).collect::<Vec<_>>().join("\n"));
        }
        writer.row(&cells)?;
    }
    writer.finish(true)
}

/// Writes the output file, if there is to be one, and gives the reply's fields.
pub(super) fn write(job: &Job<'_>) -> Result<Value> {
    let mut known = job.ledger.results()?;
    let result =
        |row: &super::Row| known.remove(&row.key).unwrap_or(RowResult::new(Status::NotRun, ""));
    let results: Vec<RowResult> = job.rows.iter().map(result).collect();
    let count = |status| results.iter().filter(|result| result.status == status).count();
    let is_whole = count(Status::Done) == results.len();
    let mut reply =
        json!({ "status": if is_whole { "done" } else { "incomplete" }, "rows": results.len() });
    for status in [Status::Done, Status::Failed, Status::Unknown, Status::NotRun] {
        if status == Status::Done || count(status) > 0 {
            reply[text_of(&json!(status))] = count(status).into();
        }
    }
    let troubled = job.rows.iter().zip(&results).filter(|(_, result)| !result.error.is_empty());
    let problem = |(row, result): (&super::Row, &RowResult)| json!({ "line": row.line, "status": result.status, "error": result.error });
    if !is_whole {
        reply["problems"] = troubled.take(MAX_LISTED).map(problem).collect();
    }
    job.stopped
        .lock()
        .iter()
        .filter(|_| !is_whole)
        .for_each(|why| reply["stopped"] = why.as_str().into());
    if let Some(output) = &job.options.output {
        let bytes = csv(job, &results).map_err(Error::internal)?;
        reply["output"] = json!(job.call.files()?.write(output, &bytes)?);
    }
    Ok(reply)
}
