//! Work that no call asks for: closing idle sessions, resting idle tabs, and saving state.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Session, SessionHost, Status, state};
use crate::base::{Config, LogFailure, platform};
use crate::tab::Tab;

const TICK: Duration = Duration::from_millis(500);
/// A page's timer can change a cookie with no call and no request, so they are also read every so many ticks.
const COOKIE_TICKS: u32 = 10;
/// A session whose client has gone is kept this long for another to pick up.
const ABANDONED: Duration = Duration::from_secs(30 * 60);

/// What was last done for a session.
struct Upkeep {
    saved_at: Instant,
    ticks: u32,
    /// How much had happened in it when its cookies were read.
    activity: (u64, Instant),
}

/// Runs until `get_host` gives nothing.
pub(crate) async fn look_after(get_host: impl Fn() -> Option<Arc<dyn SessionHost>>) {
    let mut all: HashMap<String, Upkeep> = HashMap::new();
    // A mistake in the file must not stop sessions from being saved and closed.
    let mut last_good = None;
    loop {
        tokio::time::sleep(TICK).await;
        let Some(host) = get_host() else { return };
        platform::return_free_memory();
        let sessions = host.sessions().all();
        all.retain(|id, _| sessions.iter().any(|session| session.id == *id));
        last_good = sessions
            .first()
            .and_then(|_| host.browser_host().resources().config().ok())
            .or(last_good);
        let Some(config) = &last_good else { continue };
        for session in sessions {
            let mut limit = Duration::from_secs(config.sessions.idle_seconds);
            if host.sessions().clients_in(&session).is_empty() {
                limit = limit.min(ABANDONED);
            }
            if !limit.is_zero() && session.idle_for() > limit {
                let mut reason = format!("it was idle for {} s", limit.as_secs());
                if config.checkpoints.enabled {
                    reason += ". list_session_checkpoints shows what was saved of it";
                }
                tokio::spawn(async move { session.close(&reason, None).await });
            } else if session.status() == Status::Alive {
                let new =
                    || Upkeep { ticks: 0, saved_at: Instant::now(), activity: (0, Instant::now()) };
                all.entry(session.id.clone()).or_insert_with(new).tend(session, config);
            }
        }
    }
}

impl Upkeep {
    fn tend(&mut self, session: Arc<Session>, config: &Config) {
        self.ticks = self.ticks.wrapping_add(1);
        let tabs = session.tabs();
        tabs.iter().for_each(|tab| tab.sleep_if_idle());
        session.host.sessions().reserve_tab_ids().or_log("reserve ids for popups");
        let network_steps =
            |tab: &Arc<Tab>| Some(tab.attached()?.with_activity(|activity| activity.network_steps));
        let activity = (tabs.iter().filter_map(network_steps).sum(), *session.last_used.lock());
        let interval = Duration::from_secs(config.checkpoints.interval_seconds);
        if !interval.is_zero() && self.saved_at.elapsed() >= interval {
            self.saved_at = Instant::now();
            tokio::spawn(async move { state::autosave(&session, "periodic").await });
        } else if std::mem::replace(&mut self.activity, activity) != activity
            || self.ticks.is_multiple_of(COOKIE_TICKS)
        {
            session.refresh_cookie_copy();
        }
    }
}
