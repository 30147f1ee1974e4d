//! Work that no call asks for: closing idle sessions and resting idle tabs.

use std::sync::Weak;
use std::time::Duration;

use crate::Service;

const TICK: Duration = Duration::from_millis(500);
/// A session whose client has gone is kept this long for another to pick up.
const ABANDONED: Duration = Duration::from_secs(30 * 60);

pub(crate) async fn look_after(service: Weak<Service>) {
    loop {
        tokio::time::sleep(TICK).await;
        let Some(service) = service.upgrade() else { return };
        let sessions = service.sessions.all();
        let Some(config) = sessions.first().and_then(|_| service.config().ok()) else { continue };
        for session in sessions {
            let mut limit = Duration::from_secs(config.sessions.idle_seconds);
            if service.sessions.clients_in(&session).is_empty() {
                limit = limit.min(ABANDONED);
            }
            if !limit.is_zero() && session.idle_for() > limit {
                tokio::spawn(async move {
                    session.close(&format!("it was idle for {} s", limit.as_secs()), None).await
                });
                continue;
            }
            session
                .tabs()
                .iter()
                .filter_map(|tab| tab.attached())
                .for_each(|page| page.sleep_if_idle());
        }
    }
}
