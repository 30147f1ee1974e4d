//! The stream of what calls are doing, for recorders and watchers.

use std::sync::Arc;
use std::time::SystemTime;

use tokio::sync::broadcast;

use super::{Args, Call, Reason};
use crate::base::{CallId, Error};
use crate::page::Input;
use crate::tab::ActionOutcome;

/// A listener that falls this far behind loses the oldest events, and is told how many.
const BACKLOG: usize = 1024;

/// It owns all that it holds, and all of that is redacted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StepEvent {
    pub call: CallId,
    pub at: SystemTime,
    pub session: Option<String>,
    pub tab: Option<String>,
    pub kind: StepKind,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum StepKind {
    /// The call was admitted, and its turn has come. A call that is refused sooner has only `Ended`.
    #[non_exhaustive]
    Began {
        tool: &'static str,
        client: String,
        /// The call that made this one, as a batch does.
        parent: Option<CallId>,
        /// As in the audit log: names and switches, and no typed text.
        args: Args,
    },
    Input(Input),
    #[non_exhaustive]
    Ended {
        tool: &'static str,
        error: Option<Error>,
        reason: Option<Box<Reason>>,
        outcome: Option<Box<ActionOutcome>>,
        /// What the call waited for.
        log: Vec<String>,
    },
    /// Something that a person who watches should know, such as that a step has healed.
    Remark(String),
    /// A step that a person has shown. It has an id of its own.
    Taught(Box<ActionOutcome>),
}

pub(super) struct Steps(broadcast::Sender<Arc<StepEvent>>);

impl Steps {
    pub fn new() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Arc<StepEvent>> {
        self.0.subscribe()
    }

    /// The event is made only if somebody listens. Publishing never waits.
    pub fn publish(&self, event: impl FnOnce() -> StepEvent) {
        if self.0.receiver_count() > 0 {
            // The last listener may have left just now.
            let _ = self.0.send(Arc::new(event()));
        }
    }
}

impl Call {
    /// Tells those who follow the steps, and not the caller.
    pub fn remark(&self, words: impl FnOnce() -> String) {
        self.publish(|| StepKind::Remark(self.redact(&words()).into_owned()));
    }

    pub(super) fn publish(&self, kind: impl FnOnce() -> StepKind) {
        self.service().steps.publish(|| StepEvent {
            call: self.id(),
            at: SystemTime::now(),
            session: self.known_session().map(|session| session.id.clone()),
            tab: self.known_tab().map(|tab| tab.id.clone()),
            kind: kind(),
        });
    }
}
