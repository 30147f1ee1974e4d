//! What is kept of each tab beside core's logs.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tabwright_core::Tab;
use tabwright_core::cdp::Cdp;
use tokio::sync::oneshot;

use crate::issues::Issues;
use crate::messages::Messages;
use crate::protocol::TraceEnd;
use crate::sources::KnownPlaces;
use crate::steps::Steps;

/// More frames than this are seldom attached at once.
const MAX_TARGETS: usize = 256;

#[derive(Default)]
pub struct TabWatch {
    pub messages: Mutex<Messages>,
    pub issues: Mutex<Issues>,
    pub steps: Mutex<Steps>,
    pub places: Mutex<KnownPlaces>,
    pub trace_end: Mutex<Option<oneshot::Sender<TraceEnd>>>,
    /// A target that is revived is announced again, and must not be heard twice.
    heard_targets: Mutex<VecDeque<Cdp>>,
}

/// The weak pointer tells of a tab that went with its session.
type WatchedTab = (Weak<Tab>, Arc<TabWatch>);

/// By tab.
#[derive(Default)]
pub struct Watches(Mutex<HashMap<String, WatchedTab>>);

impl Watches {
    pub fn of(&self, tab: &Arc<Tab>) -> Arc<TabWatch> {
        let mut watches = self.0.lock();
        if !watches.contains_key(&tab.id) {
            watches.retain(|_, (tab, _)| tab.strong_count() > 0);
        }
        watches
            .entry(tab.id.clone())
            .or_insert_with(|| (Arc::downgrade(tab), Arc::default()))
            .1
            .clone()
    }

    pub fn forget(&self, tab: &Tab) {
        self.0.lock().remove(&tab.id);
    }

    pub fn listen(&self, tab: &Arc<Tab>, cdp: &Cdp) {
        let watch = self.of(tab);
        let mut heard = watch.heard_targets.lock();
        if heard.iter().any(|other| other.session_id() == cdp.session_id() && !other.is_closed()) {
            return;
        }
        heard.retain(|other| !other.is_closed());
        heard.truncate(MAX_TARGETS);
        heard.push_front(cdp.clone());
        watch.issues.lock().follow(cdp);
        let watch = Arc::downgrade(&watch);
        cdp.listen(move |event| {
            let Some(watch) = watch.upgrade() else { return };
            match event.method {
                "Audits.issueAdded" => {
                    event.parse().into_iter().for_each(|added| watch.issues.lock().add(&added))
                }
                "Tracing.tracingComplete" => drop(
                    watch
                        .trace_end
                        .lock()
                        .take()
                        .zip(event.parse())
                        .map(|(waiter, end)| waiter.send(end)),
                ),
                _ => Messages::hear(&watch.messages, event),
            }
        });
    }
}
