//! Tells a viewer of the sessions, their tabs and who has control, whenever that changes.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use tabwright_core::session::Control;
use tabwright_core::{Session, Tab, text};

use super::Viewer;

const INTERVAL: Duration = Duration::from_millis(150);
const TITLE_INTERVAL: Duration = Duration::from_secs(1);

impl Viewer {
    pub(super) async fn keep_titles_fresh(&self) {
        loop {
            let sessions = self.server.service.sessions.all();
            let asking = join_all(sessions.iter().map(|session| session.refresh_titles()));
            // A session whose browser is away keeps its old titles.
            drop(tokio::time::timeout(TITLE_INTERVAL, asking).await);
            drop(sessions);
            tokio::time::sleep(TITLE_INTERVAL).await;
        }
    }

    pub(super) async fn pass_state_on(&self) {
        let mut told = Value::Null;
        loop {
            let sessions: Value =
                self.server.service.sessions.all().iter().map(|it| self.describe(it)).collect();
            if sessions != told {
                self.send(&json!({ "type": "sessions", "sessions": sessions })).await;
                told = sessions;
            }
            drop(tokio::time::timeout(INTERVAL, self.has_acted.notified()).await);
        }
    }

    fn describe(&self, session: &Arc<Session>) -> Value {
        let shown = |words: &str, most| {
            text::clip(&self.server.service.redact_page_text(Some(session), words), most)
                .into_owned()
        };
        let tab = |tab: &Arc<Tab>| {
            let page = tab.attached();
            let dialog = page.as_ref().and_then(|page| page.dialog()).map(|dialog| {
                let text = shown(&dialog.default_prompt.unwrap_or_default(), 2000);
                json!({ "kind": dialog.kind, "message": shown(&dialog.message, 2000), "text": text })
            });
            json!({
                "id": tab.id,
                "title": shown(&tab.title(), 200),
                "url": shown(&tab.url(), 2000),
                "opener": tab.opener().map(|opener| opener.id.clone()),
                "dialog": dialog,
                "isCrashed": page.is_some_and(|page| page.is_crashed()),
            })
        };
        let hold = self.server.holds.find(session);
        let turn = hold.as_ref().and_then(|hold| hold.turn());
        // A person's input is taken only once the turn has begun in full.
        let is_changing = session.control() == Control::Person && turn.is_none();
        json!({
            "id": session.id,
            "profile": session.profile,
            "status": session.status(),
            "control": if is_changing { Control::Paused } else { session.control() },
            "isTeaching": turn.as_ref().is_some_and(|turn| turn.is_teaching()),
            "request": hold.filter(|_| turn.is_some()).and_then(|hold| hold.request()),
            "currentTab": session.current_tab().map(|tab| tab.id.clone()),
            "tabs": session.tabs().iter().map(tab).collect::<Value>(),
        })
    }
}
