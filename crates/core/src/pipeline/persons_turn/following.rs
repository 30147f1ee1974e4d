//! Deals with what a person is seen to do, in the order in which they did it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::future::OptionFuture;
use tokio::sync::{mpsc, oneshot};
use zeroize::Zeroizing;

use super::{Shared, TaughtStep};
use crate::base::{Error, Result};
use crate::page::SensitiveText;
use crate::page::person::Sighting;
use crate::pipeline::redact::redact_in;
use crate::pipeline::{Service, StepEvent, StepKind};
use crate::session::{Event, Session};
use crate::tab::person::{OpenStep, Seen};

/// The name under which a password that a person has typed is hidden.
const TYPED_BY_PERSON: &str = "typed-by-person";
/// A click is a step of its own once no second one has followed for so long.
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(500);

struct Follower {
    shared: Arc<Shared>,
    /// By field. Hiding each keystroke's value would hide the word that a password starts with.
    passwords: HashMap<String, Zeroizing<String>>,
    open: Option<OpenStep>,
}

/// Runs until the turn is dropped. Each of the `flushes` is answered once all that came before it is dealt with.
pub(super) async fn follow(
    shared: Arc<Shared>,
    mut sightings: mpsc::UnboundedReceiver<Seen>,
    mut flushes: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
) {
    let session = shared.session.clone();
    let mut follower = Follower { shared, passwords: HashMap::new(), open: None };
    loop {
        let finished = follower.open.as_ref().filter(|step| !step.is_being_typed());
        let is_watched = finished.is_some_and(|step| step.outcome.is_some());
        let watching = finished.filter(|_| !is_watched).map(|step| step.watch(&*session));
        tokio::select! {
            biased;
            Some(seen) = sightings.recv() => follower.take(seen),
            Some(outcome) = OptionFuture::from(watching) => {
                follower.open.iter_mut().for_each(|step| step.outcome = Some(outcome.clone()))
            }
            () = tokio::time::sleep(DOUBLE_CLICK_TIME), if is_watched => follower.close_step(None),
            flush = flushes.recv(), if finished.is_none() || is_watched => {
                follower.hide_passwords();
                follower.close_step(None);
                let Some(answer) = flush else { return };
                // Whoever asked may have been cancelled.
                let _ = answer.send(());
            }
        }
    }
}

impl Follower {
    fn take(&mut self, seen: Seen) {
        let (session, is_teaching) =
            (&self.shared.session, self.shared.observing.lock().is_teaching);
        match seen.sighting {
            Sighting::Password(field, value) => drop(self.passwords.insert(field, value)),
            Sighting::TypingEnded => self.hide_passwords(),
            Sighting::List(mut list) => {
                for (label, _) in &mut list.options {
                    redact_in(Service::of(session), Some(session), label);
                }
                // Nobody may be watching.
                let _ = self.shared.lists.send((seen.tab.id.clone(), list));
            }
            // The page's own script has gone back, in answer to the step.
            Sighting::Navigation { is_in_history: true, .. }
                if self.open.as_ref().is_some_and(|step| !step.is_being_typed()) => {}
            _ if !is_teaching => {}
            _ => {
                let Some(next) = OpenStep::of(seen) else { return };
                let next = match &mut self.open {
                    Some(open) => open.absorb(next),
                    None => Some(next),
                };
                if let Some(next) = next {
                    self.close_step(Some(&next));
                    self.open = Some(next);
                }
            }
        }
    }

    fn hide_passwords(&mut self) {
        let service = Service::of(&self.shared.session);
        let Some(secrets) = service.secrets().ok().filter(|_| !self.passwords.is_empty()) else {
            return;
        };
        self.passwords
            .drain()
            .for_each(|(_, value)| secrets.conceal_with_parts(TYPED_BY_PERSON, &value));
        service.emit(&Event::SecretSealed(None));
    }

    fn close_step(&mut self, next: Option<&OpenStep>) {
        let Some(mut open) = self.open.take() else { return };
        let (session, service) = (&self.shared.session, Service::of(&self.shared.session));
        let outcome = open.outcome.take().unwrap_or_else(|| open.outcome_until(next));
        let (tab, url_before, given) =
            (open.tab.id.clone(), open.before.url.clone(), open.given.clone());
        let mut step = TaughtStep { tab, url_before, outcome, given };
        redact_in(service, Some(session), &mut step.url_before);
        redact_in(service, Some(session), &mut step.outcome);
        redact_in(service, Some(session), &mut step.given);
        service.extensions().iter().for_each(|extension| extension.step_taught(session, &step));
        service.steps.publish(|| StepEvent {
            call: open.id(),
            at: SystemTime::now(),
            session: Some(session.id.clone()),
            tab: Some(step.tab),
            kind: StepKind::Taught(Box::new(step.outcome)),
        });
    }
}

/// For looking at a page with no call. Nothing is typed then.
#[async_trait]
impl SensitiveText for Session {
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Service::of(self).redact_page_text(Some(self), text)
    }

    fn expand(&self, text: &str) -> Result<String> {
        Ok(text.into())
    }

    async fn secret(&self, _: &str, _: &str) -> Result<Zeroizing<String>> {
        Err(Error::internal("a secret was asked for outside a call"))
    }
}
