//! The steps that each session has taken since its flow began. Everything in it is redacted.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tabwright_core::base::CallId;
use tabwright_core::page::{Deed, Entered, Locator, Selector, Target};
use tabwright_core::pipeline::{Args, TaughtStep};
use tabwright_core::tab::{ActionOutcome, Aftermath, Arrival, Notice};
use tabwright_core::{Call, Session};

use crate::element::is_field;
use crate::expectation::{complaint_in, messages_of};
use crate::flow::{self, MAX_STEPS, NOT_SAVED, STEP_TOOLS, map_texts, texts_in};

/// They may change what later steps find, and a flow cannot hold them.
const MISSED_TOOLS: [&str; 6] =
    ["evaluate", "mock_network", "restore_snapshot", "extract_secret", "use_secret", "clipboard"];
/// Their outcomes name no element, so theirs are looked up beforehand.
const LOOKED_UP: [&str; 3] = ["get", "extract_table", "wait_for"];
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_NEW_LINES: usize = 40;

#[derive(Clone, Default)]
pub struct Entry {
    pub tool: &'static str,
    pub args: Args,
    /// For `new_tab`, the one that it opened.
    pub tab: String,
    pub url_before: String,
    /// By the argument that named each. `focus` is the one that had the keyboard.
    pub elements: HashMap<&'static str, Locator>,
    /// Its text went to a password field, and is not in `args`.
    pub is_password: bool,
    /// What redaction put into `args`.
    pub stand_ins: Vec<String>,
    pub caption: Option<String>,
    pub sequel: Sequel,
}

/// What came of a step.
#[derive(Clone, Default)]
pub struct Sequel {
    pub new_document: Option<String>,
    pub new_route: Option<String>,
    pub messages: Vec<String>,
    pub new_lines: Vec<String>,
    pub dialog: Option<String>,
    pub is_downloading: bool,
    pub downloaded: Option<String>,
    pub has_closed_tab: bool,
    pub has_complaint: bool,
    /// The session's tabs afterwards.
    pub tabs: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Journal {
    pub entries: Vec<Entry>,
    /// The tab and its address at `start_flow`.
    pub start: Option<(String, String)>,
    /// The tabs that were open before the first step.
    pub first_tabs: Vec<String>,
    pub missed: BTreeSet<&'static str>,
    pub has_overflowed: bool,
    /// The next step begins another flow. Until then this one can be saved again.
    pub is_saved: bool,
    bytes: usize,
    next_caption: Option<String>,
}

#[derive(Default)]
pub struct Journals {
    by_session: Mutex<HashMap<String, Journal>>,
    under_way: Mutex<HashMap<CallId, Entry>>,
}

pub fn tab_ids(session: &Session) -> Vec<String> {
    session.tabs().iter().map(|tab| tab.id.clone()).collect()
}

/// The calls that a flow or another step makes are parts of that.
fn is_callers_own(call: &Call) -> bool {
    matches!(call.parent_tool(), None | Some("batch"))
}

fn is_step(call: &Call) -> bool {
    let (name, args) = (call.tool().name, call.args());
    let is_continuation = args.get("offset").and_then(Value::as_u64) > Some(0);
    let is_pause = name == "wait_for"
        && args.keys().all(|name| name.ends_with("ms") || NOT_SAVED.contains(&name.as_str()));
    // The steps that the person shows take its place.
    let is_lesson = args.get("teach") == Some(&Value::Bool(true));
    STEP_TOOLS.contains(&name)
        && is_callers_own(call)
        && !is_continuation
        && !is_pause
        && !is_lesson
}

impl Journals {
    pub fn begin(&self, session: &Session, start: Option<(String, String)>) {
        let journal = Journal { start, first_tabs: tab_ids(session), ..Journal::default() };
        self.by_session.lock().insert(session.id.clone(), journal);
    }

    pub fn of(&self, session: &Session) -> Journal {
        self.by_session.lock().get(&session.id).cloned().unwrap_or_default()
    }

    pub fn mark_saved(&self, session: &Session) {
        self.by_session.lock().entry(session.id.clone()).or_default().is_saved = true;
    }

    pub fn forget(&self, session: &Session) {
        self.by_session.lock().remove(&session.id);
    }

    pub async fn note_elements(&self, call: &Call) {
        if !LOOKED_UP.contains(&call.tool().name) || !is_step(call) {
            return;
        }
        for argument in ["selector", "next"] {
            let Some(selector) = call.args().get(argument).and_then(Value::as_str) else {
                continue;
            };
            let is_kept_as_written = match Selector::parse(selector) {
                Ok(Selector::Ref(_)) => false,
                Ok(Selector::Text { .. } | Selector::XPath(_)) => {
                    call.tool().name != "get" || call.args()["what"] == "count"
                }
                _ => true,
            };
            if !is_kept_as_written
                && let Ok(Some(locator)) =
                    tokio::time::timeout(LOOK_UP_TIMEOUT, call.locator_of(selector)).await
            {
                self.under_way
                    .lock()
                    .entry(call.id())
                    .or_default()
                    .elements
                    .insert(argument, locator);
            }
        }
    }

    pub fn note_beginning(&self, call: &Call) {
        let Some(session) = call.known_session().filter(|_| is_step(call)) else { return };
        if let Some(tab) = call.known_tab() {
            let url_before = call.redact(&tab.url()).into_owned();
            self.under_way.lock().entry(call.id()).or_default().url_before = url_before;
        }
        self.begin_if_saved(&session);
    }

    fn begin_if_saved(&self, session: &Session) {
        if self.by_session.lock().get(&session.id).is_none_or(|journal| journal.is_saved) {
            self.begin(session, None);
        }
    }

    pub fn note_taught(&self, session: &Session, step: &TaughtStep) {
        let Some((tool, mut args)) = crate::taught::call_for(step) else { return };
        let (tab, url_before) = (step.tab.clone(), step.url_before.clone());
        let mut entry = Entry { tool, tab, url_before, ..Entry::default() };
        entry.note_deed(&step.outcome.deed, &mut args);
        entry.sequel.note(&step.outcome, &step.url_before);
        (entry.args, entry.sequel.tabs) = (args, tab_ids(session));
        self.begin_if_saved(session);
        self.by_session.lock().entry(session.id.clone()).or_default().add(entry);
    }

    pub fn forget_call(&self, call: &Call) {
        self.under_way.lock().remove(&call.id());
    }

    pub fn note_success(&self, call: &Call, outcome: Option<&ActionOutcome>) {
        let Some(session) = call.known_session().filter(|_| is_callers_own(call)) else { return };
        let begun = self.under_way.lock().remove(&call.id()).unwrap_or_default();
        let entry = is_step(call).then(|| begun.completed(call, &session, outcome));
        let mut journals = self.by_session.lock();
        let Some(journal) = journals.get_mut(&session.id).filter(|it| !it.is_saved) else { return };
        let name = call.tool().name;
        journal.missed.extend(MISSED_TOOLS.contains(&name).then_some(name));
        if name == "add_marker" {
            let label = call.args().get("label").and_then(Value::as_str);
            journal.next_caption = label.map(|label| call.redact(label).into());
        }
        entry.into_iter().for_each(|entry| journal.add(entry));
    }
}

impl Journal {
    fn add(&mut self, entry: Entry) {
        self.bytes += entry.args.values().flat_map(texts_in).map(str::len).sum::<usize>();
        self.has_overflowed |= self.entries.len() == MAX_STEPS || self.bytes > flow::MAX_BYTES;
        if self.has_overflowed {
            self.entries = Vec::new();
        } else {
            self.entries.push(Entry { caption: self.next_caption.take(), ..entry });
        }
    }
}

impl Entry {
    fn completed(
        mut self,
        call: &Call,
        session: &Session,
        outcome: Option<&ActionOutcome>,
    ) -> Self {
        let service = call.service();
        self.tool = call.tool().name;
        self.tab = match call.known_tab() {
            Some(tab) => tab.id.clone(),
            None => service.sessions.tab_id_of(&call.caller().client, session).unwrap_or_default(),
        };
        self.sequel.tabs = tab_ids(session);
        let mut args = call.args().clone();
        args.retain(|name, _| !NOT_SAVED.contains(&name.as_str()));
        if let Some(outcome) = outcome {
            self.note_deed(&outcome.deed, &mut args);
            self.sequel.note(outcome, &self.url_before);
        }
        for (name, value) in args {
            let hidden =
                texts_in(&value).into_iter().flat_map(|it| service.hidden(Some(session), it));
            self.stand_ins.extend(hidden.map(|(_, stand_in)| stand_in));
            let redacted = map_texts(&value, &|text| service.redact(Some(session), text).into());
            self.args.insert(name, redacted);
        }
        self
    }

    fn note_deed(&mut self, deed: &Deed, args: &mut Args) {
        let locator = |target: Option<&Target>| Some(*target?.locator.clone()?);
        let has_no_selector = !args.contains_key("selector");
        let goes_to_focus = has_no_selector && matches!(self.tool, "press_key" | "type_text");
        let is_aimed = !has_no_selector || matches!(self.tool, "click" | "hover");
        if let Some(element) = locator(deed.target()).filter(|_| goes_to_focus || is_aimed) {
            self.elements.insert(if goes_to_focus { "focus" } else { "selector" }, element);
        }
        match deed {
            Deed::Dragged { destination, .. } => {
                self.elements.extend(locator(destination.as_ref()).map(|it| ("to", it)));
            }
            Deed::Navigated { url } => drop(args.insert("url".into(), url.as_str().into())),
            Deed::Filled { entered: Entered::Password, .. }
            | Deed::Typed { entered: Entered::Password, .. } => self.is_password = true,
            Deed::PressedKey { key, .. } => {
                let is_character = key.trim_start_matches("Shift+").chars().count() == 1;
                let kind =
                    self.elements.get("focus").and_then(|it| it.element.attributes.get("type"));
                self.is_password = is_character && kind.is_some_and(|kind| kind == "password");
            }
            _ => {}
        }
        if self.is_password {
            args.retain(|name, _| !matches!(name.as_str(), "value" | "text" | "key" | "echo"));
        }
    }
}

impl Sequel {
    fn note(&mut self, outcome: &ActionOutcome, url_before: &str) {
        match &outcome.arrival {
            Some(Arrival::NewDocument { url, .. }) => self.new_document = Some(url.clone()),
            Some(Arrival::SameDocument { url }) => self.new_route = Some(url.clone()),
            _ => {}
        }
        self.messages = messages_of(outcome).map(String::from).collect();
        if let Aftermath::Changes(changes) = &outcome.aftermath {
            let shown = changes.iter().filter(|it| it.added && !is_field(&it.row.role));
            let line = |row: &tabwright_core::page::Row| match row.value.is_empty() {
                true => row.name.clone(),
                false => row.value.clone(),
            };
            self.new_lines = shown.take(MAX_NEW_LINES).map(|change| line(&change.row)).collect();
        }
        self.dialog = outcome.dialog.as_ref().map(|dialog| dialog.message.clone());
        self.is_downloading = outcome.is_downloading;
        self.downloaded = outcome.notices.iter().find_map(|notice| match notice {
            Notice::Download { filename, .. } => Some(filename.clone()),
            _ => None,
        });
        self.has_closed_tab = outcome.closure.is_some();
        self.has_complaint = complaint_in(outcome, url_before, "").is_some();
    }
}
