//! Follows each call in a recorded session, has it wait for the pictures that it needs, and logs it as a step.

use std::time::{Duration, SystemTime};

use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Call, Tab};

use super::{Capture, Command, deeds};
use crate::format::Step;

/// The longest that an action waits for a picture.
const PICTURE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Running {
    began: SystemTime,
    seen: deeds::Seen,
    /// Once it has acted, with its step if that is one.
    acted: Option<Option<Step>>,
}

impl Capture {
    pub fn is_filming(&self) -> bool {
        self.is_waited_for && self.shared.stopped.get().is_none()
    }

    pub fn call_began(&self, call: &Call, tab: &Tab) {
        let seen = deeds::Seen {
            dialog: tab.attached().and_then(|page| page.dialog()),
            choices: Vec::new(),
        };
        self.calls
            .lock()
            .insert(call.id(), Running { began: SystemTime::now(), seen, acted: None });
    }

    pub async fn before_input(&self, call: &Call, choices: &[String]) {
        if let Some(running) = self.calls.lock().get_mut(&call.id()).filter(|_| !choices.is_empty())
        {
            running.seen.choices = choices.into();
        }
        // Between two inputs a secret is whole, and so can be covered.
        let was_paused = self.resume(call.id());
        self.wait_for_picture(call).await;
        if was_paused {
            self.pause(call.id());
        }
    }

    pub fn acted(&self, call: &Call, outcome: &ActionOutcome) {
        if let Some(running) = self.calls.lock().get_mut(&call.id()) {
            running.acted = Some(deeds::step_of(call, outcome, std::mem::take(&mut running.seen)));
        }
    }

    pub async fn call_ended(&self, call: &Call) {
        let Some(Running { began, acted: Some(step), .. }) = self.calls.lock().remove(&call.id())
        else {
            return;
        };
        self.wait_for_picture(call).await;
        if let Some(step) = step {
            self.send(Command::Step(began, step));
        }
    }

    /// Chrome skips a state that the next input ends within milliseconds.
    async fn wait_for_picture(&self, call: &Call) {
        // A page with a dialog open paints nothing.
        let can_paint = call
            .known_tab()
            .and_then(|tab| tab.attached())
            .is_some_and(|page| page.dialog().is_none());
        if self.is_filming() && can_paint {
            let left = call.asked_timeout().map(|_| {
                call.deadline().saturating_duration_since(tokio::time::Instant::now()) / 3
            });
            let longest = left.unwrap_or(PICTURE_TIMEOUT).min(PICTURE_TIMEOUT);
            let _ = tokio::time::timeout(longest, self.ask(Command::Picture)).await;
        }
    }
}
