//! What long work needs to know of the call that it serves: its deadline, its cancellation and its log.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// A loop that logs for ten minutes must not grow without end.
const MAX_LOG_ENTRIES: usize = 50;

/// Tells a call from every other of this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CallId(u64);

/// A timeout that the caller gave holds to within a second. Each stage of the call gets a share of that second.
#[derive(Clone, Copy)]
pub(crate) enum Cutoff {
    Settling = 300,
    Answering = 650,
    Running = 780,
    Explaining = 880,
}

pub struct Progress {
    call: CallId,
    received: Instant,
    /// Set when the work starts, after any launch and any wait for its turn.
    started: OnceLock<Instant>,
    default_timeout: Duration,
    asked_timeout: Option<Duration>,
    cancellation: CancellationToken,
    log: Mutex<Vec<String>>,
}

impl Progress {
    pub fn new(
        default_timeout: Duration,
        asked_timeout: Option<Duration>,
        cancellation: CancellationToken,
    ) -> Self {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        Self {
            call: CallId(CALLS.fetch_add(1, Ordering::Relaxed)),
            received: Instant::now(),
            started: OnceLock::new(),
            default_timeout,
            asked_timeout,
            cancellation,
            log: Mutex::default(),
        }
    }

    pub fn call_id(&self) -> CallId {
        self.call
    }

    /// The timeout counts from the first time that this is called.
    pub(crate) fn start(&self) {
        self.started.get_or_init(Instant::now);
    }

    /// Counts the timeout from when the call was received, so that the wait for its turn is part of it.
    pub(crate) fn start_at_receipt(&self) {
        self.started.get_or_init(|| self.received);
    }

    /// When a stage must end, if the caller gave a timeout.
    pub(crate) fn cutoff(&self, stage: Cutoff) -> Option<Instant> {
        self.asked_timeout.map(|_| self.deadline() + Duration::from_millis(stage as u64))
    }

    /// Runs `work`, which gives `None` if it has not ended by the stage's cutoff.
    pub(crate) async fn until_cutoff<T>(
        &self,
        stage: Cutoff,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        match self.cutoff(stage) {
            Some(cutoff) => tokio::time::timeout_at(cutoff, work).await.ok(),
            None => Some(work.await),
        }
    }

    pub(crate) fn time_left_to(&self, stage: Cutoff) -> Duration {
        self.cutoff(stage)
            .map_or(Duration::MAX, |cutoff| cutoff.saturating_duration_since(Instant::now()))
    }

    pub fn elapsed(&self) -> Duration {
        self.received.elapsed()
    }

    /// The timeout, if the caller chose it.
    pub fn asked_timeout(&self) -> Option<Duration> {
        self.asked_timeout
    }

    pub fn timeout(&self) -> Duration {
        self.asked_timeout.unwrap_or(self.default_timeout)
    }

    pub fn deadline(&self) -> Instant {
        *self.started.get().unwrap_or(&self.received) + self.timeout()
    }

    /// For work that needs longer than its tool's default: the caller's deadline, or else this long from now.
    pub(crate) fn deadline_or(&self, usual: Duration) -> Instant {
        self.asked_timeout.map_or(Instant::now() + usual, |_| self.deadline())
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// Notes what the work is waiting for. An entry must hold no page text, as it is not redacted.
    pub fn log(&self, entry: String) {
        let mut log = self.log.lock();
        if log.len() < MAX_LOG_ENTRIES && log.last() != Some(&entry) {
            log.push(entry);
        }
    }

    pub fn logged(&self) -> Vec<String> {
        self.log.lock().clone()
    }
}
