//! Runs axe-core in every frame, and gives its findings refs.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::page::Frame;
use tabwright_core::pipeline::drop_nulls;
use tabwright_core::{Call, Code, Error, Result, mask};

use super::{mention, run};
use crate::protocol::DescribeNode;

const SHOWN_ELEMENTS: usize = 3;
const MAX_ELEMENTS_WITH_REFS: usize = 1000;
const MAX_FRAMES: usize = 50;
const IMPACTS: [&str; 4] = ["critical", "serious", "moderate", "minor"];

#[derive(Deserialize)]
struct Checked {
    frames: Vec<Inner>,
    findings: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Inner {
    frame_selector: Value,
    frame_context: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    version: String,
    violations: Vec<Violation>,
    to_review: Vec<String>,
}

#[derive(Deserialize)]
struct Violation {
    rule: String,
    impact: Option<String>,
    fix: String,
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    /// A selector for each frame on the way, and then for the element.
    ancestry: Vec<Value>,
    selector: String,
    html: String,
    problem: String,
}

struct Walk<'a> {
    call: &'a Call,
    axe: &'a str,
    /// Each with the selectors of the frames that lead to it.
    frames: Vec<(Vec<Value>, Arc<Frame>)>,
    /// `None` for a frame that could not be checked.
    findings: Vec<Option<String>>,
}

async fn ask<T: serde::de::DeserializeOwned>(
    call: &Call,
    frame: &Arc<Frame>,
    method: &str,
    argument: Value,
) -> Result<T> {
    let function = format!(
        "(argument) => {}.{method}(argument)",
        include_str!("../../bundles/accessibility.js").trim_end()
    );
    serde_json::from_value(run(call, frame, &function, vec![argument]).await?)
        .map_err(Error::internal)
}

impl Walk<'_> {
    async fn check(&mut self, frame: Arc<Frame>, path: Vec<Value>, context: Value) -> Result<()> {
        let world = frame.world().await?;
        // An element with the id `axe` is a property of the window too, until a script sets one.
        let load = format!(
            "void (globalThis.axe?.runPartial ?? (function () {{ {}\n}}).call(window)), typeof axe.runPartial",
            self.axe
        );
        if frame.guarded(world.evaluate(&load)).await?.result.text() != "function" {
            return Err(Error::new(
                Code::Unsupported,
                "the axe-core file is older than version 4.3, or is not axe-core",
            )
            .hint("Update axe-core."));
        }
        let Checked { frames, findings } = ask(self.call, &frame, "check", context).await?;
        self.findings.extend(findings.map(Some));
        self.frames.push((path.clone(), frame.clone()));
        for Inner { frame_selector, frame_context } in frames {
            let before = self.findings.len();
            let child =
                child_at(&frame, &frame_selector).await.filter(|_| self.frames.len() < MAX_FRAMES);
            let path = path.iter().cloned().chain([frame_selector]).collect();
            // A frame that is stuck must leave time for the others.
            let time_left =
                self.call.deadline().saturating_duration_since(tokio::time::Instant::now()) / 3;
            let checked = match child {
                Some(child) => tokio::time::timeout(
                    time_left,
                    Box::pin(self.check(child, path, frame_context)),
                )
                .await
                .ok(),
                None => None,
            };
            if !matches!(checked, Some(Ok(()))) {
                self.findings.truncate(before);
                self.findings.push(None);
            }
        }
        Ok(())
    }

    /// The line for each node's element, or `None` for one that has gone.
    async fn mentions(&self, nodes: &[&Node]) -> Vec<Option<String>> {
        let mut mentions = vec![None; nodes.len()];
        for (path, frame) in &self.frames {
            let is_here = |(at, node): (usize, &&Node)| {
                node.ancestry
                    .split_last()
                    .filter(|(_, frames)| frames == path)
                    .map(|(own, _)| (at, own.clone()))
            };
            let (places, selectors): (Vec<_>, Vec<_>) =
                nodes.iter().enumerate().filter_map(is_here).unzip();
            if !places.is_empty() {
                let targets = frame
                    .identify(&format!(
                        "{}.map((selector) => axe.utils.shadowSelect(selector))",
                        json!(selectors)
                    ))
                    .await;
                for (at, target) in places.into_iter().zip(targets.unwrap_or_default()) {
                    mentions[at] = target.map(|target| mention(self.call, &target));
                }
            }
        }
        mentions
    }
}

async fn child_at(frame: &Arc<Frame>, selector: &Value) -> Option<Arc<Frame>> {
    let element = frame
        .guarded(frame.world().await.ok()?.evaluate(&format!("axe.utils.shadowSelect({selector})")))
        .await
        .ok()?;
    let described = frame
        .guarded(frame.cdp.send(DescribeNode { object_id: element.result.object_id? }))
        .await
        .ok()?;
    frame.page().ok()?.frame(&described.node.frame_id?)
}

/// With `is_whole` every element is listed, and otherwise the first few of each rule.
pub async fn check(call: &Call, axe: &str, is_whole: bool) -> Result<Value> {
    let main = call.page().await?.main_frame()?;
    let mut walk = Walk { call, axe, frames: Vec::new(), findings: Vec::new() };
    walk.check(main.clone(), Vec::new(), Value::Null).await?;
    let unchecked = walk.findings.iter().filter(|findings| findings.is_none()).count();
    let Summary { version, mut violations, to_review } =
        ask(call, &main, "sumUp", std::mem::take(&mut walk.findings).into()).await?;
    violations.sort_by_key(|violation| {
        IMPACTS
            .iter()
            .position(|impact| Some(*impact) == violation.impact.as_deref())
            .unwrap_or(IMPACTS.len())
    });

    let most = if is_whole { usize::MAX } else { SHOWN_ELEMENTS };
    let listed = violations.iter().flat_map(|violation| violation.nodes.iter().take(most));
    let mut mentions =
        walk.mentions(&listed.take(MAX_ELEMENTS_WITH_REFS).collect::<Vec<_>>()).await.into_iter();
    let mut element = |node: &Node| {
        let mut element = json!({
            "element": mentions.next().flatten(),
            "selector": call.excerpt(&node.selector, 200),
            "problem": call.excerpt(&node.problem, 240),
            "html": call.excerpt(&without_values(&node.html), 300),
        });
        drop_nulls(&mut element);
        element
    };
    let violations: Value = violations
        .iter()
        .map(|Violation { rule, impact, fix, nodes }| {
            json!({ "rule": rule, "impact": impact, "fix": fix, "count": nodes.len(), "elements": nodes.iter().take(most).map(&mut element).collect::<Value>() })
        })
        .collect();
    let mut report = json!({
        "violations": violations,
        "to_review": Some(to_review).filter(|rules| !rules.is_empty()),
        "unchecked_frames": Some(unchecked).filter(|count| *count > 0),
        "axe_core": version,
    });
    drop_nulls(&mut report);
    Ok(report)
}

/// A field's value may be a password.
fn without_values(html: &str) -> String {
    static VALUE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#"\svalue="[^"]*"?"#).expect("a fixed pattern")
    });
    mask::body(&VALUE.replace_all(html, ""))
}

/// A reply has a few elements of each rule, and says only once what is wrong with them.
pub fn shorten(report: &mut Value) {
    for violation in report["violations"].as_array_mut().into_iter().flatten() {
        let Some(elements) = violation["elements"].as_array_mut() else { continue };
        elements.truncate(SHOWN_ELEMENTS);
        let first_problem = elements.first().map(|first| first["problem"].clone());
        for (at, element) in elements.iter_mut().filter_map(Value::as_object_mut).enumerate() {
            element.retain(|key, value| {
                key != "html"
                    && (key != "problem" || at == 0 || Some(&*value) != first_problem.as_ref())
            });
        }
    }
}
