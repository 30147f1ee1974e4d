//! `steps.jsonl`: what each call of the agent did, in words. A recording may lack it.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Entry, Event, STEPS};
use crate::Result;
use crate::error::At;

/// A scroll that an input follows this soon only brought its element into view.
const APPROACH_MS: u64 = 150;
/// A page that arrives this soon after an input is that input's doing.
const EFFECT_MS: u64 = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    #[default]
    Click,
    DoubleClick,
    RightClick,
    Hold,
    Hover,
    Drag,
    Type,
    Select,
    SelectWords,
    Check,
    Uncheck,
    Key,
    Scroll,
    Upload,
    DropFiles,
    AcceptDialog,
    DismissDialog,
    Open,
    Back,
    Forward,
    Reload,
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    pub ts_ms: u64,
    pub end_ms: u64,
    pub kind: Kind,
    /// The element's role, or the kind of dialog.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub role: String,
    /// The element's name, or the dialog's message.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The chosen options, the files' names, the keys of a chord, or an address. Never typed text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// The options of a `<select>` that are near the chosen one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Enter followed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub submits: bool,
}

impl Step {
    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.name].into_iter().chain(&mut self.values).chain(&mut self.choices)
    }

    /// The steps that were written down, without any damaged line.
    pub fn stored(folder: &Path) -> Result<Vec<Self>> {
        let path = folder.join(STEPS);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            bytes => bytes.at(&path)?,
        };
        let lines = super::reader::without_bom(&bytes).split(|&byte| byte == b'\n');
        Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    /// A recording's steps in order, none of which overlap. `entries` are those of its log.
    pub fn all(folder: &Path, entries: &[Entry]) -> Result<Vec<Self>> {
        let mut steps = Self::stored(folder)?;
        if steps.is_empty() {
            return Ok(Self::told_by(entries));
        }
        steps.sort_by_key(|step| step.ts_ms);
        Ok(parted(steps))
    }

    /// The steps that the log alone tells of. They have no names.
    pub fn told_by(entries: &[Entry]) -> Vec<Self> {
        let mut steps: Vec<Self> = Vec::new();
        let mut pages = 0;
        for &Entry { ts_ms, ref event } in entries {
            let since_last = steps.last().map_or(u64::MAX, |last| ts_ms.saturating_sub(last.ts_ms));
            let mut step = Self { ts_ms, end_ms: ts_ms + EFFECT_MS, ..Self::default() };
            step.kind = match event {
                Event::Click { .. } => Kind::Click,
                Event::Hover { .. } => Kind::Hover,
                Event::Type { took_ms, .. } => {
                    step.end_ms = step.end_ms.saturating_add(*took_ms);
                    Kind::Type
                }
                Event::Key => Kind::Key,
                Event::Scroll { .. } => Kind::Scroll,
                Event::Navigate { url, same_document: false } => {
                    pages += 1;
                    if pages == 1 || since_last < EFFECT_MS {
                        continue;
                    }
                    step.values = vec![url.clone()];
                    Kind::Open
                }
                _ => continue,
            };
            let is_pointing = matches!(step.kind, Kind::Click | Kind::Hover | Kind::Type);
            if let Some(approach) = steps
                .pop_if(|last| last.kind == Kind::Scroll && is_pointing && since_last < APPROACH_MS)
            {
                step.ts_ms = approach.ts_ms;
            }
            steps.push(step);
        }
        parted(steps)
    }
}

/// Ends each step before the next begins.
fn parted(mut steps: Vec<Step>) -> Vec<Step> {
    for i in 1..steps.len() {
        steps[i - 1].end_ms = steps[i - 1].end_ms.min(steps[i].ts_ms.saturating_sub(1));
    }
    steps
}
