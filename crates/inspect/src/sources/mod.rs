//! Finds where a place in a built script is in its source.

mod fetching;
mod map;
pub mod stack;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use tabwright_core::tab::CodePlace;
use tabwright_core::{Call, Tab};

pub use self::fetching::{OWN_SCRIPT, is_own_request};
pub use self::map::SourcePlace;
use crate::watch::TabWatch;

/// A log is often read because the page hangs, and must not wait for it.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_KNOWN: usize = 2000;
const MAX_SCRIPTS_AT_ONCE: usize = 20;

/// A map is large, so only what was looked up in it is kept. `None` is a place that has no source.
#[derive(Default)]
pub struct KnownPlaces(HashMap<CodePlace, Option<SourcePlace>>);

impl KnownPlaces {
    /// A development server gives the same address other code at the next load.
    pub fn clear(&mut self) {
        self.0 = HashMap::new();
    }
}

pub struct Sources {
    found: HashMap<CodePlace, SourcePlace>,
}

impl Sources {
    /// Reads each script's map at most once. A map that cannot be had leaves a warning on the call.
    pub async fn look_up(
        call: &Call,
        tab: &Arc<Tab>,
        watch: &TabWatch,
        places: impl IntoIterator<Item = CodePlace>,
    ) -> Self {
        let (mut found, mut unknown) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
        for place in places {
            match watch.places.lock().0.get(&place) {
                Some(source) => found.extend(source.clone().map(|source| (place, source))),
                None => unknown.entry(place.url.clone()).or_default().push(place),
            }
        }
        let mut problems = Vec::new();
        if let Some(page) = tab.attached().filter(|_| !unknown.is_empty())
            && page.guarded(page.cdp.answers_within(BUSY_TIMEOUT)).await.is_err()
        {
            problems.push("Source maps were not used, as the page does not answer.".to_owned());
            unknown.clear();
        }
        for (url, places) in unknown.into_iter().take(MAX_SCRIPTS_AT_ONCE) {
            // The rest of the call's time is for its reply.
            let time_left =
                call.deadline().saturating_duration_since(tokio::time::Instant::now()).mul_f32(0.8);
            let looked_up =
                tokio::time::timeout(time_left, map::look_up(call, tab, &url, places.clone()))
                    .await;
            let sources = match looked_up.unwrap_or(Err("it took too long".into())) {
                Ok(sources) => sources,
                Err(why) => {
                    problems.push(format!(
                        "The source map of {} was not used: {why}.",
                        stack::short_address(&url, &tab.url())
                    ));
                    continue;
                }
            };
            let known = &mut watch.places.lock().0;
            if known.len() > MAX_KNOWN {
                known.clear();
            }
            for (place, source) in places.into_iter().zip(sources) {
                found.extend(source.clone().map(|source| (place.clone(), source)));
                known.insert(place, source);
            }
        }
        problems.into_iter().take(3).for_each(|problem| call.warn(call.excerpt(&problem, 400)));
        Self { found }
    }

    pub fn of(&self, place: &CodePlace) -> Option<&SourcePlace> {
        self.found.get(place)
    }

    pub fn is_library(&self, place: &CodePlace) -> bool {
        self.of(place).map_or_else(|| map::is_library_path(&place.url), |source| source.is_library)
    }

    /// The innermost frame of the app's own code, or else the innermost.
    pub fn culprit<'a>(&self, stack: &'a [CodePlace]) -> Option<&'a CodePlace> {
        stack.iter().find(|place| !self.is_library(place)).or(stack.first())
    }

    /// `src/cart.js:12`
    pub fn file_and_line(&self, place: &CodePlace, page_url: &str) -> String {
        match self.of(place) {
            Some(source) => format!("{}:{}", source.file, source.line),
            None if place.line == 0 => stack::short_address(&place.url, page_url),
            None => format!("{}:{}", stack::short_address(&place.url, page_url), place.line),
        }
    }
}
