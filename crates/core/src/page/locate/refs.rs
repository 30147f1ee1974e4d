//! Turns the ids that each document gives its elements into refs that are unique in the home.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::base::{Counter, Home, Result};
use crate::page::{Frame, Page};

pub(crate) struct Refs {
    counter: Counter,
    /// By the first ref of each.
    spans: Mutex<BTreeMap<u64, (Span, Weak<Frame>)>>,
    /// How many spans there may be before those of documents that have gone are dropped.
    sweep_at: AtomicUsize,
}

/// Consecutive ids of one document that have consecutive refs.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub first_id: u32,
    pub first_ref: u64,
    pub count: u32,
}

impl Refs {
    pub fn new(home: &Home) -> Self {
        Self {
            counter: Counter::new(home, "refs", 250),
            spans: Mutex::default(),
            sweep_at: AtomicUsize::new(0),
        }
    }

    pub(crate) fn lease(&self, frame: &Arc<Frame>, first_id: u32, count: u32) -> Result<Span> {
        let span = Span { first_id, first_ref: self.counter.take(count.into())?, count };
        let mut spans = self.spans.lock();
        // Documents end in the task that reads from Chrome, which must not wait for this lock.
        if spans.len() >= self.sweep_at.load(Ordering::Relaxed) {
            spans.retain(|_, (_, frame)| frame.strong_count() > 0);
            self.sweep_at.store(2 * spans.len() + 64, Ordering::Relaxed);
        }
        spans.insert(span.first_ref, (span, Arc::downgrade(frame)));
        Ok(span)
    }

    /// The document that a ref belongs to, and its id there.
    pub(crate) fn look_up(&self, number: u64) -> Option<(Arc<Frame>, u32)> {
        let (span, frame) = self.spans.lock().range(..=number).next_back()?.1.clone();
        let offset =
            u32::try_from(number - span.first_ref).ok().filter(|offset| *offset < span.count)?;
        Some((frame.upgrade()?, span.first_id + offset))
    }

    pub fn page_of(&self, number: u64) -> Option<Arc<Page>> {
        self.look_up(number)?.0.page().ok()
    }
}
