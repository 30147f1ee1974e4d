//! How other crates add to core, and the small traits through which they cooperate.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use zeroize::Zeroizing;

use crate::browser::Supplier;
use crate::cdp::Cdp;
use crate::page::{Point, Rect};
use crate::tab::network::Exchange;
use crate::{Call, Config, Reply, Result, Session, Tab, Tool};

#[async_trait]
pub trait Extension: Send + Sync + 'static {
    fn tools(self: Arc<Self>) -> Vec<Tool> {
        Vec::new()
    }

    /// The top-level keys of `config.toml` that it owns.
    fn config_sections(&self) -> &'static [&'static str] {
        &[]
    }

    /// Runs when the config is read, so that a mistake shows at once.
    fn check_config(&self, _config: &Config) -> Result<()> {
        Ok(())
    }

    /// Runs on the thread that reads from Chrome, so it must not block. Spawn a task for slow work.
    fn on_event(self: Arc<Self>, _event: &Event<'_>) {}

    /// May refuse a call. Its session and tab are resolved, if it has them and they exist already.
    async fn before_call(&self, _call: &Call) -> Result<()> {
        Ok(())
    }

    /// Sees, and may add to, every outcome before it is redacted. Refusals come here too.
    async fn after_call(&self, _call: &Call, _outcome: &mut Result<Reply>) {}

    /// Runs each time a session gets a browser connection, before any of its tabs load.
    async fn session_connected(&self, _session: &Arc<Session>) -> Result<()> {
        Ok(())
    }

    /// Runs while the session's tabs are still open.
    async fn session_closing(&self, _session: &Arc<Session>) {}

    fn redactor(self: Arc<Self>) -> Option<Arc<dyn Redactor>> {
        None
    }

    fn secrets(self: Arc<Self>) -> Option<Arc<dyn Secrets>> {
        None
    }

    fn supplier(self: Arc<Self>) -> Option<Arc<dyn Supplier>> {
        None
    }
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

/// What an action did, in CSS pixels of the viewport. Typed text is left out.
#[derive(Clone, Debug)]
pub enum Input {
    Click {
        point: Point,
        target: Option<Rect>,
    },
    Hover {
        point: Point,
        target: Option<Rect>,
    },
    Drag {
        from: Point,
        to: Point,
    },
    /// A field was typed into or set, until the moment of the event.
    Type {
        target: Option<Rect>,
        chars: usize,
    },
    Key,
    /// How far the content moved. Also sent when an action brings its element into view.
    Scroll {
        dx: f64,
        dy: f64,
    },
}

/// Hides values from the model.
pub trait Redactor: Send + Sync {
    /// False if there is nothing to hide, so that searching can be skipped.
    fn active(&self, session: Option<&Session>) -> bool;

    /// What to replace, in order and without overlaps.
    fn find(&self, session: Option<&Session>, text: &str) -> Vec<(Range<usize>, String)>;

    /// Puts real values back for the stand-ins in text that the model wants typed.
    fn expand(&self, _session: &Session, text: String) -> Result<String> {
        Ok(text)
    }
}

/// A source of values that the model may use but not see.
#[async_trait]
pub trait Secrets: Send + Sync {
    /// The value, if it may be typed into a frame of this origin.
    async fn for_typing(&self, call: &Call, name: &str, origin: &str) -> Result<Zeroizing<String>>;

    /// The names and values that belong to an origin.
    async fn bound_to(&self, call: &Call, origin: &str)
    -> Result<Vec<(String, Zeroizing<String>)>>;

    /// Seals what a script returned, bound to the origin of the tab.
    async fn seal(&self, call: &Call, name: &str, value: serde_json::Value) -> Result<Reply>;

    /// Hides a value that is kept elsewhere.
    fn conceal(&self, name: &str, value: &str);
}
