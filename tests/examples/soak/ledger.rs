//! What happened: every call's outcome, and what went wrong.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

const MAX_FINDINGS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    Hang,
    Late,
    WrongCaller,
    LostWrite,
    ProcessLeft,
    Memory,
    /// Such as an error that no fault explains, or a panic.
    Other,
}

#[derive(Default)]
pub struct Ledger {
    calls: AtomicU64,
    /// Goes up before and after each kill.
    pub disturbances: AtomicU64,
    outcomes: Mutex<BTreeMap<String, u64>>,
    slowest: Mutex<(Duration, String)>,
    findings: Mutex<Vec<Finding>>,
}

impl Ledger {
    pub fn calls(&self) -> u64 {
        self.calls.load(Ordering::Relaxed)
    }

    pub fn count(&self, tool: &str, outcome: &str, took: Duration) {
        self.calls.fetch_add(1, Ordering::Relaxed);
        *self.outcomes.lock().entry(outcome.into()).or_default() += 1;
        let mut slowest = self.slowest.lock();
        if took > slowest.0 {
            *slowest = (took, format!("{tool}, {outcome}"));
        }
    }

    pub fn report(&self, finding: Finding, what: impl Display) {
        println!("{:>6}  FOUND {finding:?}: {what}", self.calls());
        self.findings.lock().push(finding);
    }

    /// A client that hangs makes no more calls, and the rest would only repeat themselves.
    pub fn is_hopeless(&self) -> bool {
        let findings = self.findings.lock();
        findings.len() >= MAX_FINDINGS || findings.contains(&Finding::Hang)
    }

    /// True if nothing was found.
    pub fn print(&self) -> bool {
        use Finding::*;
        let (findings, (took, call)) = (self.findings.lock(), self.slowest.lock().clone());
        println!("Replies: {:?}", self.outcomes.lock());
        println!("Slowest call: {:.1} s ({call})", took.as_secs_f64());
        for kind in [Hang, Late, WrongCaller, LostWrite, ProcessLeft, Memory, Other] {
            println!("{kind:?}: {}", findings.iter().filter(|found| **found == kind).count());
        }
        findings.is_empty()
    }
}
