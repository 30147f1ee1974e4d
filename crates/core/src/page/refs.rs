//! Turns the ids that each document gives its elements into refs that are unique in the home.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Frame;
use crate::ids::Counter;
use crate::{Home, Result, Tab};

pub(crate) struct Refs {
    counter: Counter,
    /// By the first ref of each.
    spans: Mutex<BTreeMap<u64, (Span, Weak<Frame>)>>,
}

/// Consecutive ids of one document that have consecutive refs.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first_id: u32,
    pub first_ref: u64,
    pub count: u32,
}

impl Refs {
    pub fn new(home: &Home) -> Self {
        Self { counter: Counter::new(home, "refs", 250), spans: Mutex::default() }
    }

    pub(super) fn lease(&self, frame: &Arc<Frame>, first_id: u32, count: u32) -> Result<Span> {
        let span = Span { first_id, first_ref: self.counter.take(count.into())?, count };
        self.spans.lock().insert(span.first_ref, (span, Arc::downgrade(frame)));
        Ok(span)
    }

    pub(super) fn release(&self, spans: &[Span]) {
        let mut all = self.spans.lock();
        spans.iter().for_each(|span| drop(all.remove(&span.first_ref)));
    }

    /// The document that a ref belongs to, and its id there.
    pub(super) fn look_up(&self, number: u64) -> Option<(Arc<Frame>, u32)> {
        let (span, frame) = self.spans.lock().range(..=number).next_back()?.1.clone();
        let offset =
            u32::try_from(number - span.first_ref).ok().filter(|offset| *offset < span.count)?;
        Some((frame.upgrade()?, span.first_id + offset))
    }

    pub fn tab_of(&self, number: u64) -> Option<Arc<Tab>> {
        self.look_up(number)?.0.page().ok()?.tab().ok()
    }
}
