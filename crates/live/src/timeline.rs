//! What the sessions' calls are doing, in words for a person. Nothing is followed while the port is closed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tabwright_core::base::audit::{AuditLog, Entry};
use tabwright_core::pipeline::render::{self, Advice};
use tabwright_core::pipeline::{Args, StepEvent, StepKind};
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Input, Service, text};
use tokio::sync::{broadcast, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

const KEPT_STEPS: usize = 300;
/// Of the calls from before anybody watched, the audit log knows only the names and outcomes.
const EARLIER_STEPS: usize = 40;
const NO_ADVICE: Advice = Advice { new_tab: "", download: "", file_chooser: "", dialog: "" };

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    id: String,
    session: String,
    tab: Option<String>,
    /// Milliseconds since the epoch.
    at: u64,
    tool: String,
    /// `running`, `done`, `failed`, `healed` or `taught`.
    state: &'static str,
    words: String,
    details: Vec<String>,
    ms: Option<u64>,
    is_nested: bool,
}

pub struct Timeline {
    steps: Mutex<VecDeque<Step>>,
    /// Messages for every viewer.
    news: broadcast::Sender<Arc<Value>>,
    /// When a call last began or ended.
    stirred: watch::Sender<Option<Instant>>,
}

fn millis(at: SystemTime) -> u64 {
    at.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// A call in words, before its outcome is known: `get content`, or `navigate https://example.com/`.
fn call_words(tool: &str, args: &Args) -> String {
    let subject = ["url", "name", "selector"].iter().find_map(|name| args.get(*name)?.as_str());
    let mut words = format!("{} {}", tool.replace('_', " "), subject.unwrap_or(""));
    words.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    words.trim_end().into()
}

impl Step {
    fn tell(&mut self, outcome: &ActionOutcome) {
        self.words = render::sentence(&outcome.deed);
        self.details = render::news(outcome, &NO_ADVICE)
            .iter()
            .map(|line| text::clip(line, 300).into())
            .collect();
    }

    fn audited((number, entry): (usize, Entry)) -> Self {
        let has_failed = entry.outcome != "ok";
        Self {
            id: format!("earlier {number}"),
            session: entry.session.unwrap_or_default(),
            at: millis(entry.time.into()),
            words: call_words(&entry.tool, &entry.args),
            tool: entry.tool,
            state: if has_failed { "failed" } else { "done" },
            details: has_failed.then(|| entry.outcome.replace('_', " ")).into_iter().collect(),
            ..Self::default()
        }
    }
}

impl Timeline {
    pub fn start(service: &Arc<Service>, closing: CancellationToken) -> Arc<Self> {
        let timeline = Arc::new(Self {
            steps: Mutex::default(),
            news: broadcast::Sender::new(KEPT_STEPS),
            stirred: watch::Sender::default(),
        });
        let (own, service, mut events) = (timeline.clone(), service.clone(), service.step_events());
        tokio::spawn(closing.run_until_cancelled_owned(async move {
            own.recall(&service).await;
            loop {
                match events.recv().await {
                    Ok(event) => own.take(&event),
                    Err(broadcast::error::RecvError::Lagged(_)) => {
                        own.steps.lock().retain(|step| step.state != "running")
                    }
                    Err(broadcast::error::RecvError::Closed) => return,
                }
            }
        }));
        timeline
    }

    async fn recall(&self, service: &Service) {
        let (log, began) = (AuditLog::new(service.home().path()), SystemTime::now());
        let open: Vec<_> =
            service.sessions.all().iter().map(|session| Some(session.id.clone())).collect();
        let is_wanted = move |entry: &Entry| {
            open.contains(&entry.session)
                && SystemTime::from(entry.time) < began
                && entry.tool != crate::command::TOOL
        };
        if let Ok(Ok((entries, _))) =
            tokio::task::spawn_blocking(move || log.read(EARLIER_STEPS, is_wanted)).await
        {
            entries.into_iter().enumerate().map(Step::audited).for_each(|step| self.publish(step));
        }
    }

    /// The steps so far, and the messages that follow them.
    pub fn subscribe(&self) -> (Vec<Step>, broadcast::Receiver<Arc<Value>>) {
        let steps = self.steps.lock();
        (steps.iter().cloned().collect(), self.news.subscribe())
    }

    pub fn stirrings(&self) -> watch::Receiver<Option<Instant>> {
        self.stirred.subscribe()
    }

    fn publish(&self, step: Step) {
        let mut steps = self.steps.lock();
        // Nobody may be connected.
        let _ = self.news.send(Arc::new(json!({ "type": "step", "step": step })));
        match steps.iter_mut().rfind(|known| known.id == step.id) {
            Some(known) => *known = step,
            None => steps.push_back(step),
        }
        let excess = steps.len().saturating_sub(KEPT_STEPS);
        steps.drain(..excess);
    }

    fn take(&self, event: &StepEvent) {
        let Some(session) = event.session.clone() else { return };
        let (id, at, tab) = (json!(event.call).to_string(), millis(event.at), event.tab.clone());
        let mut step = Step { id, session, tab, at, ..Step::default() };
        match &event.kind {
            StepKind::Began { tool, .. } | StepKind::Ended { tool, .. }
                if *tool == crate::command::TOOL =>
            {
                return;
            }
            StepKind::Began { tool, parent, args, .. } => {
                self.stirred.send_replace(Some(Instant::now()));
                (step.tool, step.state, step.is_nested) =
                    (tool.to_string(), "running", parent.is_some());
                step.words = call_words(tool, args);
            }
            StepKind::Ended { tool, error, outcome, .. } => {
                self.stirred.send_replace(Some(Instant::now()));
                let began = self.steps.lock().iter().rfind(|known| known.id == step.id).cloned();
                step = match began {
                    Some(began) => Step { ms: Some(at.saturating_sub(began.at)), ..began },
                    None => Step {
                        tool: tool.to_string(),
                        words: call_words(tool, &Args::new()),
                        ..step
                    },
                };
                step.state = if error.is_some() { "failed" } else { "done" };
                outcome.iter().for_each(|outcome| step.tell(outcome));
                step.details
                    .extend(error.as_ref().map(|error| text::clip(&error.message, 400).into()));
            }
            StepKind::Remark(words) => {
                step.id += &format!(" {words}");
                (step.state, step.words, step.is_nested) = ("healed", words.clone(), true);
            }
            StepKind::Taught(outcome) => {
                step.state = "taught";
                step.tell(outcome);
            }
            StepKind::Input(input) => return self.show_cursor(step.tab, input),
            _ => return,
        }
        self.publish(step);
    }

    fn show_cursor(&self, tab: Option<String>, input: &Input) {
        let (x, y) = match input {
            Input::Click { point, .. }
            | Input::Hover { point, .. }
            | Input::Drag { to: point, .. } => (point.x, point.y),
            Input::Type { target: Some(field), .. } => {
                (field.x + field.width, field.y + field.height)
            }
            _ => return,
        };
        let is_click = matches!(input, Input::Click { .. });
        let _ = self.news.send(Arc::new(
            json!({ "type": "cursor", "tab": tab, "x": x, "y": y, "isClick": is_click }),
        ));
    }
}
