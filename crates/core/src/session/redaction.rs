//! Hiding values in text, by the rules of the session that the text belongs to.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::Session;
use crate::base::Result;
use crate::page::{HiddenText, Rect};
use crate::tab::Tab;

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

/// All the redactors of a service.
pub(crate) struct Redactors(pub Vec<Arc<dyn Redactor>>);

impl Redactors {
    pub fn is_active(&self, session: Option<&Session>) -> bool {
        self.0.iter().any(|redactor| redactor.active(session))
    }

    /// What the redactors hide in `text`, in order and without overlaps, each with its stand-in.
    /// All search the original: one's stand-in in the middle of a value would keep the next from knowing it.
    pub fn hidden(&self, session: Option<&Session>, text: &str) -> Vec<(Range<usize>, String)> {
        let active = self.0.iter().filter(|redactor| redactor.active(session));
        let mut hidden: Vec<_> = active.flat_map(|redactor| redactor.find(session, text)).collect();
        hidden.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        hidden.dedup_by(|(next, stand_in), (kept, kept_stand_in)| {
            let overlaps = next.start < kept.end;
            if overlaps && next.end > kept.end {
                kept.end = next.end;
                kept_stand_in.push_str(stand_in);
            }
            overlaps
        });
        hidden
    }

    pub fn redact<'a>(&self, session: Option<&Session>, text: &'a str) -> Cow<'a, str> {
        let (mut rebuilt, mut done) = (String::new(), 0);
        for (range, stand_in) in self.hidden(session, text) {
            rebuilt.extend([&text[done..range.start], &stand_in]);
            done = range.end;
        }
        if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(rebuilt + &text[done..]) }
    }
}

impl HiddenText for Session {
    fn is_hiding(&self) -> bool {
        self.host.redactors().is_active(Some(self))
    }

    fn hidden_in(&self, text: &str) -> Vec<Range<usize>> {
        self.host.redactors().hidden(Some(self), text).into_iter().map(|(range, _)| range).collect()
    }
}

impl Session {
    /// What a picture of one of its tabs must not show, in CSS pixels of the viewport.
    pub async fn areas_to_cover(&self, tab: &Arc<Tab>) -> Result<Vec<Rect>> {
        tab.page().await?.areas_to_cover(self).await
    }
}
