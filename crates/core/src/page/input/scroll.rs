//! Scrolling a page or a part of it.

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::json;

use tokio::time::Instant;

use super::pointer::Purpose;
use super::{EngineAnswer, or_retry};
use crate::base::Result;
use crate::cdp;
use crate::page::locate::element::Described;
use crate::page::settle::SentInput;
use crate::page::{Actor, Deed, Element, Failure, Input, Offset, Performed, Refusal, Selector};

/// A page that is not painting never acknowledges the wheel.
const WHEEL_TIMEOUT: Duration = Duration::from_secs(5);
/// For a search, unless the caller gave a timeout.
const SEARCH_TIMEOUT: Duration = Duration::from_secs(25);
/// At its end, a list gets this long to load more.
const GROWTH_TIMEOUT: Duration = Duration::from_millis(1500);

impl Actor<'_> {
    /// Scrolls the page, or inside an element.
    pub async fn scroll(self, selector: Option<&str>, by: Offset) -> Result<Performed, Failure> {
        self.scroll_by(selector, by, false).await
    }

    /// Scrolls a screen at a time, the way that `way` points, until `wanted` has a visible match.
    pub async fn scroll_until(
        self,
        selector: Option<&str>,
        way: Offset,
        wanted: &str,
    ) -> Result<Performed, Failure> {
        let (sought, mut moved_at) = (Selector::parse(wanted)?, Instant::now());
        let deadline = self.progress.deadline_or(SEARCH_TIMEOUT);
        loop {
            let found = self.in_time(self.page.matches(self.sensitive, &sought)).await?;
            if let Some((first, _)) = found.listed.first().filter(|_| found.visible > 0) {
                let target = self.reveal(&first.reference(), "center").await?.target();
                return Ok(Deed::ScrolledIntoView { target }.confirmed());
            }
            let is_at_end = moved_at.elapsed() > GROWTH_TIMEOUT;
            if is_at_end || Instant::now() > deadline {
                return Err(
                    Refusal::NotFoundByScrolling { selector: wanted.into(), is_at_end }.into()
                );
            }
            let since = self.page.mark();
            let step = Box::pin(self.scroll_by(selector, way, true)).await?;
            Box::pin(self.page.settle(since, self.progress, SentInput::Other)).await?;
            if !matches!(step.deed, Deed::Scrolled { has_moved: false, .. }) {
                moved_at = Instant::now();
            }
        }
    }

    async fn scroll_by(
        self,
        selector: Option<&str>,
        by: Offset,
        by_screens: bool,
    ) -> Result<Performed, Failure> {
        #[derive(Deserialize)]
        struct Scrolled {
            /// What was scrolled in the page's place, as it is in front.
            front: Option<Described>,
            dx: f64,
            dy: f64,
            at: f64,
            end: f64,
        }
        let element = match selector {
            Some(selector) => Some(self.act(selector, |_, _| async { Ok(Ok(())) }).await?.0),
            None => None,
        };
        let frame = element
            .as_ref()
            .map_or_else(|| self.page.main_frame(), |element| Ok(element.frame.clone()))?;
        let (started, id) = (SystemTime::now(), element.as_ref().map(Element::id));
        let scrolled: Option<Scrolled> =
            self.in_time(frame.ask("scroll", json!([id, by.dx, by.dy, by_screens]))).await?;
        let Some(Scrolled { front, dx, dy, at, end }) = scrolled else {
            return self.turn_wheel(selector.unwrap_or("html"), by).await;
        };
        let element = element.or(front.map(|front| front.within(&frame)));
        let has_moved = (dx, dy) != (0.0, 0.0);
        if has_moved {
            self.report(started, &Input::Scroll { dx, dy });
        }
        Ok(Deed::Scrolled { target: element.as_ref().map(Element::target), at, end, has_moved }
            .confirmed())
    }

    /// Maps, frames and editors scroll by means of their own, which a wheel reaches.
    async fn turn_wheel(
        self,
        selector: &str,
        Offset { dx, dy }: Offset,
    ) -> Result<Performed, Failure> {
        let attempt = |element: Element, number| async move {
            Ok(self.aim(&element, Purpose::Hover, number).await?)
        };
        let (element, aim) = self.act(selector, attempt).await?;
        self.report(SystemTime::now(), &Input::Scroll { dx, dy });
        let wheel = cdp::input::DispatchMouseEvent {
            kind: cdp::input::MouseEventKind::MouseWheel,
            x: aim.point.x,
            y: aim.point.y,
            delta_x: Some(dx),
            delta_y: Some(dy),
            ..Default::default()
        };
        self.page.guarded(self.page.cdp.send_within(wheel, WHEEL_TIMEOUT)).await?;
        Ok(Deed::TurnedWheel { target: element.target() }.unchecked())
    }

    /// `block` is `center`, or `nearest` to scroll no more than is needed.
    pub async fn reveal(self, selector: &str, block: &str) -> Result<Element, Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Revealed {
            scrolled_by: f64,
        }
        let at = SystemTime::now();
        let attempt = |element: Element, _| async move {
            let answer = element.ask::<EngineAnswer<Revealed>>("reveal", json!([block])).await?;
            Ok(Ok(or_retry!(answer.within(&element.frame)).scrolled_by))
        };
        let (element, dy) = self.act(selector, attempt).await?;
        self.report(at, &Input::Scroll { dx: 0.0, dy });
        Ok(element)
    }
}
