//! The page's Core Web Vitals, long tasks and costly resources.

use serde_json::{Map, Value};
use tabwright_core::tab::CodePlace;
use tabwright_core::{Call, Result};

use super::{mention, run};
use crate::sources::{Sources, stack};
use crate::watch::TabWatch;

fn for_each_object(value: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_object(item, change)),
        Value::Object(fields) => {
            change(fields);
            fields.values_mut().for_each(|field| for_each_object(field, change));
        }
        _ => {}
    }
}

fn script_of(finding: &Map<String, Value>) -> Option<CodePlace> {
    let script = finding.get("script")?;
    Some(CodePlace {
        url: script["url"].as_str()?.into(),
        column: script["offset"].as_u64()?,
        ..CodePlace::default()
    })
}

pub async fn measure(call: &Call, watch: &TabWatch) -> Result<Value> {
    let (tab, frame) = (call.tab()?, call.page().await?.main_frame()?);
    let mut report =
        run(call, &frame, include_str!("../../bundles/performance.js").trim_end(), Vec::new())
            .await?;
    let targets = frame.identify("auditedElements.splice(0)").await?;
    let mut places = Vec::new();
    for_each_object(&mut report, &mut |finding| places.extend(script_of(finding)));
    let (sources, page_url) = (Sources::look_up(call, tab, watch, places).await, tab.url());
    for_each_object(&mut report, &mut |finding| {
        if let Some(place) = script_of(finding) {
            finding.insert(
                "script".into(),
                call.excerpt(&sources.file_and_line(&place, &page_url), 200).into(),
            );
        }
        if let Some(Value::String(url)) = finding.get_mut("url") {
            *url = call.excerpt(&stack::short_address(url, &page_url), 200);
        }
        if let Some(Value::String(tag)) = finding.get_mut("tag") {
            *tag = call.excerpt(tag, 60);
        }
        let target = finding
            .shift_remove("node")
            .and_then(|at| targets.get(at.as_u64()? as usize)?.as_ref());
        finding.extend(target.map(|target| ("element".to_owned(), mention(call, target).into())));
    });
    if report["lcp"].is_null() {
        call.warn("Chrome reports no LCP for this page. It measures none in a tab that loaded in the background, or that shows nothing.");
    }
    Ok(report)
}
