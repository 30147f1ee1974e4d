//! How sessions reach the service that hosts them, without knowing what that is.

use std::any::Any;
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;

use super::{Redactors, Session, Sessions};
use crate::base::{CallId, Result};
use crate::browser::BrowserHost;
use crate::cdp::Cdp;
use crate::page::Input;
use crate::tab::Tab;
use crate::tab::network::Exchange;

#[async_trait]
pub(crate) trait SessionHost: Any + Send + Sync {
    fn browser_host(&self) -> &dyn BrowserHost;

    fn sessions(&self) -> &Sessions;

    fn redactors(&self) -> &Redactors;

    /// It may run in the task that reads from Chrome, and must not block.
    fn emit(&self, event: &Event<'_>);

    fn input_sent(&self, tab: &Arc<Tab>, call: CallId, at: SystemTime, input: &Input);

    /// Runs each time a session gets a browser connection, before any of its tabs load.
    async fn session_connected(&self, session: &Arc<Session>) -> Result<()>;

    /// Runs while the session's tabs are still open.
    async fn session_closing(&self, session: &Arc<Session>);
}

pub enum Event<'a> {
    /// The session is open and has its first tab.
    SessionOpened(&'a Arc<Session>),
    SessionClosed(&'a Arc<Session>),
    /// A page or cross-site frame is attached. If it is new, commands sent now arrive before its scripts run.
    TargetAttached {
        tab: &'a Arc<Tab>,
        cdp: &'a Cdp,
    },
    /// A client made this its current tab.
    TabSwitched(&'a Arc<Tab>),
    TabClosed(&'a Arc<Tab>),
    Navigated {
        tab: &'a Arc<Tab>,
        url: &'a str,
        same_document: bool,
    },
    /// A request ended. Nothing in it is masked.
    Request {
        tab: &'a Arc<Tab>,
        exchange: &'a Exchange,
    },
    /// `at` is just before the input was sent.
    Input {
        tab: &'a Arc<Tab>,
        at: SystemTime,
        input: &'a Input,
    },
    /// Redactors now hide one more value, which was found in this tab if any.
    SecretSealed(Option<&'a Arc<Tab>>),
}
