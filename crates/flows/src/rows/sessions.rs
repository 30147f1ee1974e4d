//! The further sessions of a parallel run. They have the profile and the rules of the caller's own.

use std::sync::Arc;

use serde_json::json;
use tabwright_core::browser::Source;
use tabwright_core::{Call, Code, Error, Result, Session};

use crate::ending::call_to_end;

pub struct Helpers {
    call: Call,
    sessions: Vec<Arc<Session>>,
}

impl Helpers {
    pub async fn open(call: &Call, count: usize) -> Result<Self> {
        let mut helpers = Self { call: call.clone(), sessions: Vec::new() };
        let own = call.session()?;
        let rules = &own.options.rules;
        if count > 0 && (rules.anonymize || matches!(own.source, Source::Attached(_))) {
            let why = "a session that anonymizes, or that is attached, cannot run rows in parallel";
            return Err(Error::new(Code::Unsupported, why).hint("Leave out `parallel`."));
        }
        let alike = json!({
            "profile": own.profile, "stealth": own.options.stealth, "allowed_domains": rules.allowed_domains,
            "strict_network": rules.strict_network, "allowed_tools": rules.allowed_tools,
            "blocked_tools": rules.blocked_tools, "max_navigations": rules.max_navigations, "own_browser": true,
        });
        for _ in 0..count {
            let opened = call.nested("open_session", alike.clone()).await;
            call.service().sessions.switch(&call.caller().client, call.tab()?)?;
            opened.error.clone().map_or(Ok(()), Err)?;
            let id = opened.value()["session_id"].take();
            helpers.sessions.push(call.service().sessions.get(id.as_str().unwrap_or(""))?);
        }
        Ok(helpers)
    }

    /// Each session, with the id of its tab.
    pub fn tabs(&self) -> impl Iterator<Item = (Arc<Session>, String)> + use<'_> {
        let tab_of = |session: &Session| session.current_tab().map(|tab| tab.id.clone());
        self.sessions.iter().map(move |it| (it.clone(), tab_of(it).unwrap_or_default()))
    }

    fn closing(&mut self) -> impl Future<Output = ()> + use<> {
        let (call, sessions) = (self.call.clone(), std::mem::take(&mut self.sessions));
        async move {
            for session in sessions {
                call_to_end(&call, "close_session", &session).await;
            }
        }
    }

    pub async fn close(mut self) {
        self.closing().await;
    }
}

impl Drop for Helpers {
    fn drop(&mut self) {
        if !self.sessions.is_empty() {
            tokio::spawn(self.closing());
        }
    }
}
