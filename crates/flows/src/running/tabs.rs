//! Which of the session's tabs each of a flow's numbers stands for.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};

use tabwright_core::page::Page;
use tabwright_core::{Session, Tab};

use super::{Effect, Failure};
use crate::flow::{Flow, Step};
use crate::journal::tab_ids;

#[derive(Clone)]
pub struct Tabs {
    by_number: BTreeMap<usize, String>,
    /// Those that were open before the run, and those that it has used.
    known: Vec<String>,
    /// By tab: its attachment after the last step. Another one means that Chrome has opened the page afresh.
    attachments: HashMap<String, Weak<Page>>,
    pub last_used: String,
}

impl Tabs {
    pub fn starting_at(session: &Session, first: &str) -> Self {
        Self {
            by_number: BTreeMap::from([(1, first.into())]),
            known: tab_ids(session),
            attachments: HashMap::new(),
            last_used: first.into(),
        }
    }

    pub fn first(&self) -> &str {
        &self.by_number[&1]
    }

    /// The ids in the order of their numbers. A tab that was never opened has an empty one.
    pub fn ids(&self) -> Vec<String> {
        let last = self.by_number.keys().max().copied().unwrap_or(0);
        (1..=last).map(|number| self.by_number.get(&number).cloned().unwrap_or_default()).collect()
    }

    /// Takes up the tabs that were opened by hand, and whatever else has happened meanwhile.
    pub fn resume_with(&mut self, ids: Vec<String>) {
        self.by_number = (1..).zip(ids).collect();
        self.known.extend(self.by_number.values().cloned());
        self.attachments.clear();
    }

    /// `step` is the index of the one that opened the tab.
    pub fn bind(&mut self, step: usize, flow: &Flow, id: &str) {
        let number = 1 + flow.steps[..=step].iter().filter(|step| step.opens_tab()).count();
        self.by_number.insert(number, id.into());
        self.known.push(id.into());
    }

    pub fn new_ones(&self, session: &Session) -> Vec<Arc<Tab>> {
        session.tabs().into_iter().filter(|tab| !self.known.contains(&tab.id)).collect()
    }

    pub fn numbered(&mut self, session: &Session, step: &Step) -> Result<Arc<Tab>, Box<Failure>> {
        let number = step.tab.unwrap_or(1);
        let tab = self.by_number.get(&number).and_then(|id| session.tab(id));
        let tab = tab.or_else(|| session.current_tab().filter(|_| step.tool == "new_tab"));
        let tab = tab.ok_or_else(|| {
            Failure::new(Effect::Nothing, format!("the flow's tab {number} is not open"))
        })?;
        self.last_used = tab.id.clone();
        Ok(tab)
    }

    pub fn note_attachments(&mut self, session: &Session) {
        for tab in self.by_number.values().filter_map(|id| session.tab(id)) {
            let Some(page) = tab.attached() else { continue };
            self.attachments.entry(tab.id.clone()).or_insert_with(|| Arc::downgrade(&page));
        }
    }

    /// A form that was opened again is empty, and must not be sent.
    pub fn check_attachment(&mut self, tab: &Tab, step: &Step) -> Result<(), Box<Failure>> {
        if step.tool == "navigate" {
            self.attachments.remove(&tab.id);
        }
        let is_same =
            |was: &Weak<Page>| tab.attached().is_some_and(|now| was.ptr_eq(&Arc::downgrade(&now)));
        match self.attachments.get(&tab.id).is_none_or(is_same) {
            true => Ok(()),
            false => Err(Failure::new(
                Effect::Unknown,
                "Chrome ended during the run, and the page has lost what was entered",
            )),
        }
    }
}
