//! Work that no call asks for: closing idle sessions, resting idle tabs, and saving state.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::{Session, Status};
use crate::{Config, Service, state};

const TICK: Duration = Duration::from_millis(500);
/// A session whose client has gone is kept this long for another to pick up.
const ABANDONED: Duration = Duration::from_secs(30 * 60);

/// What was last done for a session.
struct Kept {
    saved_at: Instant,
    /// How much had happened in it when its cookies were read.
    activity: (u64, Instant),
}

pub(crate) async fn look_after(service: Weak<Service>) {
    let mut all: HashMap<String, Kept> = HashMap::new();
    // A mistake in the file must not stop sessions from being saved and closed.
    let mut last_good = None;
    loop {
        tokio::time::sleep(TICK).await;
        let Some(service) = service.upgrade() else { return };
        let sessions = service.sessions.all();
        all.retain(|id, _| sessions.iter().any(|session| session.id == *id));
        last_good = sessions.first().and_then(|_| service.config().ok()).or(last_good);
        let Some(config) = &last_good else { continue };
        for session in sessions {
            let mut limit = Duration::from_secs(config.sessions.idle_seconds);
            if service.sessions.clients_in(&session).is_empty() {
                limit = limit.min(ABANDONED);
            }
            if !limit.is_zero() && session.idle_for() > limit {
                let mut reason = format!("it was idle for {} s", limit.as_secs());
                if config.checkpoints.enabled {
                    reason += ". list_session_checkpoints shows what was saved of it";
                }
                tokio::spawn(async move { session.close(&reason, None).await });
            } else if session.status() == Status::Alive {
                let new = || Kept { saved_at: Instant::now(), activity: (0, Instant::now()) };
                all.entry(session.id.clone()).or_insert_with(new).tend(session, config);
            }
        }
    }
}

impl Kept {
    fn tend(&mut self, session: Arc<Session>, config: &Config) {
        let tabs = session.tabs();
        tabs.iter().filter_map(|tab| tab.attached()).for_each(|page| page.sleep_if_idle());
        let activity =
            (tabs.iter().map(|tab| tab.network.lock().progress).sum(), *session.last_used.lock());
        let interval = Duration::from_secs(config.checkpoints.interval_seconds);
        if !interval.is_zero() && self.saved_at.elapsed() >= interval {
            self.saved_at = Instant::now();
            tokio::spawn(async move { state::autosave(&session, "periodic").await });
        } else if std::mem::replace(&mut self.activity, activity) != activity {
            tokio::spawn(async move { state::remember_cookies(&session).await });
        }
    }
}
