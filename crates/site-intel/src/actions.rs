//! Learns from the agent's calls: where a step begins, which words are values, and how selectors fare.

use std::sync::Arc;

use serde_json::Value;
use tabwright_core::page::Selector;
use tabwright_core::pipeline::{Behavior, CallHook};
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Call, Code};

use crate::knowledge::Knowledge;
use crate::{Origin, SiteIntel, learn, tools};

/// The failures that are the selector's own.
const MISSES: [Code; 4] =
    [Code::ElementNotFound, Code::AmbiguousSelector, Code::NotActionable, Code::ClickIntercepted];

/// The selector whose health this call tells of. A ref says nothing about the next visit.
fn tracked_selector(call: &Call) -> Option<&str> {
    let selector =
        call.args().get("selector")?.as_str().filter(|_| call.does(Behavior::ActsOnSelector))?;
    (!matches!(Selector::parse(selector), Ok(Selector::Ref(_)) | Err(_))).then_some(selector)
}

fn note_typed(seen: &mut learn::Seen, key: &str, argument: &Value) {
    match argument {
        Value::String(text) if ["value", "text"].contains(&key) => seen.note_value(text),
        Value::Array(items) => items.iter().for_each(|item| note_typed(seen, key, item)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| note_typed(seen, key, field))
        }
        _ => {}
    }
}

impl SiteIntel {
    pub(crate) fn watch_call(self: Arc<Self>, call: &Call) -> Option<Box<dyn CallHook>> {
        if call.acts() && call.parent_tool().is_none() && call.tool().group != tools::GROUP {
            call.known_session().inspect(|session| self.observer.steps.begin(&session.id));
        }
        if call.does(Behavior::TypesText) {
            let mut seen = self.observer.seen.lock();
            call.args().iter().for_each(|(key, argument)| note_typed(&mut seen, key, argument));
        }
        // The site is where the action began, as a click may leave it.
        let site = tracked_selector(call).and_then(|_| Origin::of(&call.known_tab()?.url()))?;
        Some(Box::new(move |call: &Call, failure: Option<Code>| match failure {
            None => drop(self.worked_on.lock().insert(call.id(), site)),
            Some(code) if MISSES.contains(&code) => drop(self.count_selector(call, &site, false)),
            Some(_) => {}
        }))
    }

    /// A selector that worked is counted only now, as the text of its element may show that it holds a name.
    pub(crate) fn learn_from_success(&self, call: &Call, outcome: Option<&ActionOutcome>) {
        if let Some(target) = outcome.and_then(|outcome| outcome.deed.target()) {
            let row = target.locator.iter().flat_map(|locator| &locator.element.surroundings.row);
            let is_field =
                ["textbox", "combobox", "searchbox", "spinbutton"].contains(&target.role.as_str());
            let mut seen = self.observer.seen.lock();
            // A field's label is the site's own wording, which its name in a form often repeats.
            row.chain([&target.name]).filter(|_| !is_field).for_each(|text| seen.note_names(text));
        }
        let site = self.worked_on.lock().remove(&call.id());
        site.and_then(|site| self.count_selector(call, &site, true));
    }

    fn count_selector(&self, call: &Call, site: &Origin, worked: bool) -> Option<()> {
        let selector = tracked_selector(call)?;
        let shown = learn::without_values(selector, &self.observer.seen.lock());
        let knowledge = Knowledge::new(call.service().opened_store()?);
        call.warn(knowledge.count_selector(site, selector, &shown, worked).ok()??);
        Some(())
    }
}
