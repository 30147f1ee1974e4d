//! Flows: what an agent did once, saved as a file and repeated with no model.
//!
//! The `journal` notes each session's steps, and `saving` makes a [`Flow`] of them. `running` replays one through the
//! pipeline, and `element` decides which element of today's page a step means, or that none does.

mod chrome_recorder;
mod element;
mod ending;
mod expectation;
mod flow;
mod journal;
mod library;
mod playwright;
mod rows;
mod running;
mod saving;
mod taught;
mod template;
mod tools;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tabwright_core::pipeline::{Body, CallHook, TaughtStep};
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Call, Extension, Reply, Result, Session, Tool};

pub use chrome_recorder::import_chrome_recording;
pub use flow::Flow;
use flow::HAND_OFF;
use journal::Journals;
pub use library::{FlowFile, is_file_name, read_text};
pub use playwright::playwright_test;
use running::Attempt;

#[derive(Default)]
pub struct Flows {
    journals: Journals,
    /// By session: the run that stopped at a step, or whose repair has yet to be saved.
    attempts: Mutex<HashMap<String, Attempt>>,
    /// The tabs that flows are running in.
    busy_tabs: Mutex<HashSet<String>>,
}

#[async_trait]
impl Extension for Flows {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        Tool::group("flows", tools::all(&self))
    }

    async fn before_call(&self, call: &Call) -> Result<()> {
        self.journals.note_elements(call).await;
        Ok(())
    }

    fn begin_call(self: Arc<Self>, call: &Call) -> Option<Box<dyn CallHook>> {
        self.journals.note_beginning(call);
        None
    }

    fn call_succeeded(&self, call: &Call, outcome: Option<&ActionOutcome>) {
        if call.tool().name != HAND_OFF {
            self.journals.note_success(call, outcome);
        }
    }

    fn step_taught(&self, session: &Arc<Session>, step: &TaughtStep) {
        self.journals.note_taught(session, step);
    }

    async fn after_call(&self, call: &Call, reply: &mut Result<Reply>) {
        // A hand-off is a step only if the person did what was asked.
        if let (HAND_OFF, Ok(Reply { body: Body::Data { value, .. }, .. })) =
            (call.tool().name, reply)
            && value["status"] == "done"
        {
            self.journals.note_success(call, None);
        }
        self.journals.forget_call(call);
    }

    async fn session_closing(&self, session: &Arc<Session>) {
        self.journals.forget(session);
        self.attempts.lock().remove(&session.id);
    }
}
