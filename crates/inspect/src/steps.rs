//! Which of the agent's steps caused each request.

use std::collections::VecDeque;
use std::sync::Arc;

use tabwright_core::base::CallId;
use tabwright_core::pipeline::CallHook;
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Call, text};

use crate::watch::Watches;

const MAX_STEPS: usize = 200;

struct Step {
    call: CallId,
    label: String,
    /// How many requests the tab had made before it, and at its end.
    before: u64,
    after: Option<u64>,
}

/// The latest is last. Only those that made a request are kept.
#[derive(Default)]
pub struct Steps(VecDeque<Step>);

impl Steps {
    /// The innermost step during which the request of this number began.
    pub fn cause_of(&self, number: u64) -> Option<String> {
        let step = self
            .0
            .iter()
            .rfind(|step| step.before < number && step.after.is_none_or(|after| number <= after));
        step.map(|step| step.label.clone())
    }
}

pub fn begin(watches: &Watches, call: &Call) -> Option<Box<dyn CallHook>> {
    let tab =
        Arc::clone(call.known_tab().filter(|_| call.acts() && call.tool().group != crate::GROUP)?);
    let (watch, before) = (watches.of(&tab), tab.network.lock().count());
    watch.steps.lock().0.push_back(Step {
        call: call.id(),
        label: call.tool().name.into(),
        before,
        after: None,
    });
    Some(Box::new(move |call: &Call, _| {
        let after = tab.network.lock().count();
        let steps = &mut watch.steps.lock().0;
        let Some(at) = steps.iter().rposition(|step| step.call == call.id()) else { return };
        steps[at].after = Some(after);
        if after == before {
            steps.remove(at);
        } else if steps.len() > MAX_STEPS {
            steps.pop_front();
        }
    }))
}

pub fn name_target(watches: &Watches, call: &Call, outcome: &ActionOutcome) {
    let (Some(tab), Some(target)) = (call.known_tab(), outcome.deed.target()) else { return };
    if let Some(step) =
        watches.of(tab).steps.lock().0.back_mut().filter(|step| step.call == call.id())
    {
        step.label = format!(
            "{} {} {}",
            step.label,
            target.role,
            text::quote(&text::clip(&target.name, 60))
        );
    }
}
