//! From a selector to exactly one element.

use std::sync::Arc;

use futures::future::try_join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::attempt::{Attempt, Obstacle};
use super::view::RawRow;
use super::{Frame, Page, Row};
use crate::{Call, Code, Error, Result, text};

const LISTED_WHEN_AMBIGUOUS: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    Ref(u64),
    Css(String),
    XPath(String),
    Text { text: String, exact: bool },
}

impl Selector {
    pub fn parse(source: &str) -> Result<Self> {
        let source = source.trim();
        let bare =
            source.strip_prefix('@').or_else(|| source.strip_prefix("ref=")).unwrap_or(source);
        let digits = bare
            .strip_prefix('e')
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let selector = if let Some(number) = digits.and_then(|digits| digits.parse().ok()) {
            Self::Ref(number)
        } else if source.starts_with('@') {
            return Err(
                Error::invalid(format!("`{source}` is not a ref")).hint("A ref looks like @e12.")
            );
        } else if let Some(text) = source.strip_prefix("text=") {
            let quoted = ['"', '\'']
                .iter()
                .find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote));
            Self::Text { text: quoted.unwrap_or(text).into(), exact: quoted.is_some() }
        } else if let Some(path) =
            source.strip_prefix("xpath=").or(source.starts_with("//").then_some(source))
        {
            Self::XPath(path.into())
        } else {
            Self::Css(source.strip_prefix("css=").unwrap_or(source).into())
        };
        match &selector {
            Self::Css(text) | Self::XPath(text) | Self::Text { text, .. }
                if text.trim().is_empty() =>
            {
                Err(Error::invalid("the selector is empty"))
            }
            _ => Ok(selector),
        }
    }
}

#[derive(Clone)]
pub struct Element {
    pub frame: Arc<Frame>,
    pub(super) id: u32,
    pub(super) role: String,
    name: String,
}

/// An element as the engine reports it.
#[derive(Deserialize)]
pub(super) struct Described {
    id: u32,
    role: String,
    name: String,
}

impl Described {
    pub fn within(self, frame: &Arc<Frame>) -> Element {
        Element { frame: frame.clone(), id: self.id, role: self.role, name: self.name }
    }
}

impl Element {
    /// Calls an engine method whose first argument is this element.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, method: &str, args: Value) -> Result<T> {
        let args: Value = std::iter::once(self.id.into())
            .chain(args.as_array().cloned().unwrap_or_default())
            .collect();
        self.frame.ask(method, args).await
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// `button "Save"`
    pub fn label(&self, call: &Call) -> String {
        let role = if self.role == "generic" { "element" } else { &self.role };
        if self.name.is_empty() {
            role.into()
        } else {
            format!("{role} {}", text::quote(&call.excerpt(&self.name, 80)))
        }
    }

    /// `button "Save" [ref=e4]`
    pub fn label_with_ref(&self, call: &Call) -> String {
        format!("{} [ref={}]", self.label(call), self.reference())
    }

    /// `e4`
    pub fn reference(&self) -> String {
        format!("e{}", self.frame.reference(self.id).unwrap_or_default())
    }
}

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
        call: &Call,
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
        }
        let Some(summary) = frame.unless_stuck(frame.ask::<Summary>(method, args.clone())).await?
        else {
            return Ok(Found::default());
        };
        let mut found =
            Found { total: summary.total, visible: summary.visible, listed: Vec::new() };
        let complete = summary.listed.len();
        for Listed { row, text } in summary.listed {
            // A match inside a secret must not count, or searches could spell the secret out.
            if text.is_none_or(|text| matches!(call.redact(&text), redacted if redacted == text || recheck(&redacted))) {
                let element = Element { frame: frame.clone(), id: row.5, role: row.1.clone(), name: row.2.clone() };
                let mut row = row.into_row(frame).0;
                row.redact(|text| call.redact(text));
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
        call: &Call,
        method: &str,
        args: Value,
        everywhere: bool,
        recheck: Recheck<'_>,
    ) -> Result<Found> {
        let args = &args;
        let search_main = |main: Arc<Frame>| async move {
            self.find_in(call, &main, method, args, recheck).await
        };
        let mut all = if everywhere { Found::default() } else { self.reading(search_main).await? };
        if all.visible > 0 {
            return Ok(all);
        }
        let search = |frame: Arc<Frame>| async move {
            frame.unless_stuck(frame.scan_roots()).await?;
            self.find_in(call, &frame, method, args, recheck).await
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

    pub(crate) async fn matches(&self, call: &Call, selector: &Selector) -> Result<Found> {
        self.matches_in(call, selector, false).await
    }

    /// In every frame, hidden ones included.
    pub(crate) async fn count(&self, call: &Call, selector: &Selector) -> Result<usize> {
        Ok(self.matches_in(call, selector, true).await?.total)
    }

    async fn matches_in(
        &self,
        call: &Call,
        selector: &Selector,
        everywhere: bool,
    ) -> Result<Found> {
        let (kind, source) = match selector {
            Selector::Ref(number) => {
                let element = self.resolve(call, *number).await?;
                let visible = element.ask::<bool>("visible", json!([])).await?.into();
                return Ok(Found { total: 1, visible, listed: vec![(element, Row::default())] });
            }
            Selector::Css(css) => ("css", css),
            Selector::XPath(path) => ("xpath", path),
            Selector::Text { text, exact } => (if *exact { "exact" } else { "text" }, text),
        };
        self.find(
            call,
            "select",
            json!([
                kind,
                if matches!(selector, Selector::Text { .. }) {
                    call.sought(source)
                } else {
                    source.clone()
                },
                LISTED_WHEN_AMBIGUOUS
            ]),
            everywhere,
            &|text| text::mentions(text, source),
        )
        .await
    }

    /// The one element that the selector means now. A hidden one counts if it is the only match.
    pub(super) async fn locate(
        &self,
        call: &Call,
        selector: &Selector,
    ) -> Result<Attempt<Element>> {
        if let Selector::Ref(number) = selector {
            return self.resolve(call, *number).await.map(Ok);
        }
        let mut found = self.matches(call, selector).await?;
        match (found.visible, found.total) {
            (0, 0) => Ok(Err(Obstacle::Missing)),
            (1, _) | (0, 1) => {
                Ok(found.listed.pop().map(|(element, _)| element).ok_or(Obstacle::Missing))
            }
            (0, _) => Ok(Err(Obstacle::AllHidden)),
            (count, _) => {
                let list: Vec<String> = found
                    .listed
                    .iter()
                    .take(LISTED_WHEN_AMBIGUOUS)
                    .map(|(each, _)| each.label_with_ref(call))
                    .collect();
                Err(Error::new(
                    Code::AmbiguousSelector,
                    format!("{count} visible elements match: {}", list.join(", ")),
                )
                .hint("Use the ref of the one that you mean."))
            }
        }
    }

    /// The element that a ref was given for, or the only one that has taken its place.
    async fn resolve(&self, call: &Call, number: u64) -> Result<Element> {
        #[derive(Deserialize)]
        struct Resolved {
            was: Described,
            live: bool,
            now: Option<Described>,
        }
        let of_this_page = |frame: &Frame| {
            frame.page().is_ok_and(|page| std::ptr::eq(&*page, self)) && !frame.is_retired()
        };
        let Some((frame, id)) = self.refs.look_up(number).filter(|(frame, _)| of_this_page(frame))
        else {
            let stale = Error::new(
                Code::StaleRef,
                format!("e{number} is not a ref of this page: refs die when their page navigates"),
            );
            return Err(self.interruption().unwrap_or(stale));
        };
        let Resolved { was, live, now } = frame.ask("resolve", json!([id])).await?;
        let was = was.within(&frame);
        if live {
            return Ok(was);
        }
        let fate = match now.map(|now| now.within(&frame)) {
            Some(now) if now.name == was.name => format!(
                "the text around it has changed, so it may now mean something else. It is now {}",
                now.label_with_ref(call)
            ),
            Some(now) => format!("it has become {}", now.label_with_ref(call)),
            None => "it is gone, and no single element has taken its place".into(),
        };
        Err(Error::new(Code::StaleRef, format!("e{number} was {}, but {fate}", was.label(call))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_selector_is_told_apart() {
        let parse = |source| Selector::parse(source).unwrap();
        assert_eq!(
            [parse("@e12"), parse(" e12 "), parse("ref=e12")],
            [Selector::Ref(12), Selector::Ref(12), Selector::Ref(12)]
        );
        assert_eq!(parse("e12 a"), Selector::Css("e12 a".into()));
        assert_eq!(
            parse("text=\"Sign in\""),
            Selector::Text { text: "Sign in".into(), exact: true }
        );
        assert_eq!(parse("//a"), Selector::XPath("//a".into()));
        assert!(
            ["", "@save", "text= ", "@e99999999999999999999999"]
                .iter()
                .all(|source| Selector::parse(source).is_err())
        );
    }

    #[test]
    fn any_text_is_a_selector_or_a_clear_error() {
        let mut rng = fastrand::Rng::with_seed(7);
        let pieces = ["@", "e", "1", "+", "text=", "xpath=", "\"", "'", " ", "é", "//"];
        for _ in 0..5000 {
            let source: String =
                (0..rng.usize(..5)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            match Selector::parse(&source) {
                Ok(Selector::Ref(number)) => {
                    assert!(source.trim().ends_with(&format!("e{number}")))
                }
                Ok(_) => {}
                Err(error) => assert_eq!(error.code, Code::InvalidArguments),
            }
        }
    }
}
