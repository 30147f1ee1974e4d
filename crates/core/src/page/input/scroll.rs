//! Scrolling a page or a part of it.

use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::json;

use super::pointer::Purpose;
use super::{EngineAnswer, or_retry};
use crate::base::Result;
use crate::cdp;
use crate::page::{Actor, Deed, Element, Failure, Input, Offset, Performed};

/// A page that is not painting never acknowledges the wheel.
const WHEEL_TIMEOUT: Duration = Duration::from_secs(5);

impl Actor<'_> {
    /// Scrolls the page, or inside an element.
    pub async fn scroll(self, selector: Option<&str>, by: Offset) -> Result<Performed, Failure> {
        #[derive(Deserialize)]
        struct Scrolled {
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
            self.in_time(frame.ask("scroll", json!([id, by.dx, by.dy]))).await?;
        let Some(Scrolled { dx, dy, at, end }) = scrolled else {
            return self.turn_wheel(selector.unwrap_or("html"), by).await;
        };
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
