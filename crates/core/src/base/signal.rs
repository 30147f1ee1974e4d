//! Waiting for a condition on state that another task changes.

use tokio::sync::watch;

/// Clones share their waiters.
#[derive(Clone, Default)]
pub(crate) struct Signal(watch::Sender<()>);

impl Signal {
    pub fn notify(&self) {
        self.0.send_replace(());
    }

    /// Tests the condition now, and again at each notification.
    pub async fn until(&self, mut holds: impl FnMut() -> bool) {
        let mut changes = self.subscribe();
        while !holds() && changes.changed().await.is_ok() {}
    }

    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.0.subscribe()
    }
}
