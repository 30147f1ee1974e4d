//! From a selector to exactly one element.

pub(crate) mod element;
mod locator;
pub(crate) mod refs;
mod selector;
mod survey;

use std::sync::Arc;

use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::view::RawRow;
use super::{Failure, Frame, Page, RefFate, Refusal, Row, SensitiveText};
use crate::base::{Result, text};
use element::Described;
pub use element::{Element, Target};
pub use locator::{ElementContext, ElementDescription, Locator, Position, Surroundings};
pub(crate) use refs::Refs;
pub use selector::Selector;
pub use survey::{Sought, Survey};

const LISTED_WHEN_AMBIGUOUS: usize = 10;

/// What a search found. `listed` has the visible matches or, if there are none, the hidden ones.
#[derive(Default)]
pub struct Found {
    pub total: usize,
    pub visible: usize,
    pub listed: Vec<(Element, Row)>,
}

/// Tests the text that a match was made on, once it is redacted.
type Recheck<'a> = &'a (dyn Fn(&str) -> bool + Sync);

impl Page {
    async fn find_in(
        &self,
        sensitive: &dyn SensitiveText,
        frame: &Arc<Frame>,
        method: &str,
        args: &Value,
        recheck: Recheck<'_>,
    ) -> Result<Found> {
        #[derive(Deserialize)]
        struct Summary {
            total: usize,
            visible: usize,
            listed: Vec<Listed>,
        }
        #[derive(Deserialize)]
        struct Listed {
            row: RawRow,
            text: Option<String>,
            description: Option<ElementDescription>,
        }
        let Some(summary) = frame.unless_stuck(frame.ask::<Summary>(method, args.clone())).await?
        else {
            return Ok(Found::default());
        };
        let mut found =
            Found { total: summary.total, visible: summary.visible, listed: Vec::new() };
        let complete = summary.listed.len();
        for Listed { row, text, description } in summary.listed {
            // A match inside a secret must not count, or searches could spell the secret out.
            let counts = |text: String| matches!(sensitive.redact(&text), redacted if redacted == text || recheck(&redacted));
            if text.is_none_or(counts) {
                let element =
                    Described { id: row.5, role: row.1.clone(), name: row.2.clone(), description }
                        .within(frame);
                let mut row = row.into_row(frame).0;
                row.redact(|text| sensitive.redact(text));
                found.listed.push((element, row));
            }
        }
        if found.listed.len() < complete {
            (found.total, found.visible) =
                (found.listed.len(), found.visible.min(found.listed.len()));
        }
        Ok(found)
    }

    /// Searches the main frame, and the others if `everywhere` or if nothing there is visible.
    pub(crate) async fn find(
        &self,
        sensitive: &dyn SensitiveText,
        method: &str,
        args: Value,
        everywhere: bool,
        recheck: Recheck<'_>,
    ) -> Result<Found> {
        let args = &args;
        let search_main = |main: Arc<Frame>| async move {
            self.find_in(sensitive, &main, method, args, recheck).await
        };
        let mut all = if everywhere { Found::default() } else { self.reading(search_main).await? };
        if all.visible > 0 {
            return Ok(all);
        }
        let search = |frame: Arc<Frame>| async move {
            frame.unless_stuck(frame.scan_roots()).await?;
            self.find_in(sensitive, &frame, method, args, recheck).await
        };
        let each = self.reading(|_| {
            let mut frames = self.frames();
            frames.sort_by_key(|frame| frame.parent.is_some());
            try_join_all(frames.into_iter().map(search).collect::<Vec<_>>())
        });
        let each = each.await?;
        all = Found {
            total: each.iter().map(|found| found.total).sum(),
            visible: each.iter().map(|found| found.visible).sum(),
            listed: Vec::new(),
        };
        all.listed = each
            .into_iter()
            .filter(|found| found.visible > 0 || all.visible == 0)
            .flat_map(|found| found.listed)
            .collect();
        Ok(all)
    }

    pub(crate) async fn matches(
        &self,
        sensitive: &dyn SensitiveText,
        selector: &Selector,
    ) -> Result<Found, Failure> {
        self.matches_in(sensitive, selector, false).await
    }

    /// In every frame, hidden ones included.
    pub(crate) async fn count(
        &self,
        sensitive: &dyn SensitiveText,
        selector: &Selector,
    ) -> Result<usize, Failure> {
        Ok(self.matches_in(sensitive, selector, true).await?.total)
    }

    async fn matches_in(
        &self,
        sensitive: &dyn SensitiveText,
        selector: &Selector,
        everywhere: bool,
    ) -> Result<Found, Failure> {
        let (kind, source) = match selector {
            Selector::Ref(number) => {
                let element = self.resolve(*number).await?;
                let visible = element.ask::<bool>("visible", json!([])).await?.into();
                return Ok(Found { total: 1, visible, listed: vec![(element, Row::default())] });
            }
            Selector::Css(css) => ("css", css),
            Selector::XPath(path) => ("xpath", path),
            Selector::Text { text, exact } => (if *exact { "exact" } else { "text" }, text),
        };
        let is_text = matches!(selector, Selector::Text { .. });
        let sought = if is_text { sensitive.sought(source) } else { source.clone() };
        let args = json!([kind, sought, LISTED_WHEN_AMBIGUOUS]);
        Ok(self
            .find(sensitive, "select", args, everywhere, &|text| text::mentions(text, source))
            .await?)
    }

    /// The one element that the selector means now. A hidden one counts if it is the only match.
    pub(crate) async fn locate(
        &self,
        sensitive: &dyn SensitiveText,
        source: &str,
    ) -> Result<Element, Failure> {
        let selector = Selector::parse(source)?;
        if let Selector::Ref(number) = selector {
            return self.resolve(number).await;
        }
        let Found { total, visible, mut listed } = self.matches(sensitive, &selector).await?;
        if let (Selector::Text { text, .. }, [(element, _)]) = (selector, &mut listed[..]) {
            element.words = Some(sensitive.sought(&text));
        }
        let selector = source.to_owned();
        Err(match (visible, total) {
            (0, 0) => Refusal::NoMatch { selector },
            (1, _) | (0, 1) => return Ok(listed.pop().ok_or(Refusal::NoMatch { selector })?.0),
            (0, _) => Refusal::AllMatchesHidden { selector },
            (count, _) => {
                let first = listed.iter().take(LISTED_WHEN_AMBIGUOUS);
                Refusal::Ambiguous {
                    count,
                    candidates: first.map(|(each, _)| each.target()).collect(),
                }
            }
        }
        .into())
    }

    /// The document that a ref belongs to and its id there, if that is one of this page's present documents.
    pub(crate) fn look_up(&self, reference: u64) -> Option<(Arc<Frame>, u32)> {
        self.settings.refs.look_up(reference).filter(|(frame, _)| {
            frame.page().is_ok_and(|page| std::ptr::eq(&*page, self)) && !frame.is_retired()
        })
    }

    /// The element that a ref was given for, or the only one that has taken its place.
    async fn resolve(&self, reference: u64) -> Result<Element, Failure> {
        #[derive(Deserialize)]
        struct Resolved {
            was: Described,
            live: bool,
            now: Option<Described>,
        }
        let Some((frame, id)) = self.look_up(reference) else {
            return Err(self
                .interruption()
                .map_or(Refusal::UnknownRef { reference }.into(), Failure::Error));
        };
        let Resolved { was, live, now } = frame.ask("resolve", json!([id])).await?;
        let was = was.within(&frame);
        if live {
            return Ok(was);
        }
        let fate = match now.map(|now| now.within(&frame)) {
            Some(now) if now.name() == was.name() => RefFate::ContextChanged(now.target()),
            Some(now) => RefFate::Became(now.target()),
            None => RefFate::Gone,
        };
        Err(Refusal::StaleRef { reference, was: was.target(), fate }.into())
    }
}
