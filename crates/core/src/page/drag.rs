//! Drags, whether the browser carries them (HTML drag and drop) or the page follows the pointer itself.

use std::time::SystemTime;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::attempt::{Actor, Verdict, or_retry};
use super::pointer::Purpose;
use super::{Element, Page, Point, Press};
use crate::{Input, Result};

const STEPS: u32 = 8;
/// Far enough for Chrome and for drag libraries to see a drag begin.
const NUDGE: f64 = 12.0;

/// Leaves no button down and no drag in the air, however the call ends.
struct Dragging<'a>(&'a Page, Option<Point>);

impl Drop for Dragging<'_> {
    fn drop(&mut self) {
        if let Some(at) = self.1 {
            self.0.cdp.fire("Input.cancelDragging", json!({}));
            self.0.cdp.fire(
                "Input.dispatchMouseEvent",
                json!({ "type": "mouseReleased", "x": at.x, "y": at.y, "button": "left" }),
            );
        }
        self.0.cdp.fire("Input.setInterceptDrags", json!({ "enabled": false }));
    }
}

impl Actor<'_> {
    /// Drops at `offset` from the middle of `to`, or with no target from where the drag began.
    pub async fn drag(
        self,
        from: &str,
        to: Option<&str>,
        offset: Point,
    ) -> Result<(Element, Option<Element>)> {
        // Both ends are checked before anything is pressed. A drop zone may appear only once the drag is under way.
        let reachable = |element: Element, number| async move {
            let shown = element.ask::<bool>("visible", json!([])).await?;
            Ok(if shown {
                self.aim(&element, Purpose::Drag, number).await?.map(drop)
            } else {
                Ok(())
            })
        };
        let target = match to {
            Some(to) => Some(self.retry(to, reachable).await?.0),
            None => None,
        };
        let grab = |element: Element, number| async move {
            let aim = or_retry!(self.aim(&element, Purpose::Drag, number).await?);
            Ok(self.move_onto(&element, &aim).await?.map(|()| aim.point))
        };
        let (source, start) = self.retry(from, grab).await?;

        let (at, press) = (SystemTime::now(), Press::default());
        self.page.state.lock().drag = None;
        self.page.cdp.fire("Input.setInterceptDrags", json!({ "enabled": true }));
        let mut dragging = Dragging(self.page, Some(start));
        self.mouse("mousePressed", start, press, true).await?;
        // A drag by a distance may be drawing a line, so it keeps to a straight one.
        let mut base = start;
        if let Some(target) = &target {
            for nudge in [NUDGE / 2.0, NUDGE] {
                self.carry(Point { x: start.x + nudge, y: start.y + nudge / 4.0 }).await?;
            }
            source.frame.ask::<IgnoredAny>("waitUntilQuiet", json!([50])).await?;
            base = self
                .drop_point(target)
                .await
                .map_err(|_| self.no_effect(target, "was not there to drop on"))?;
        }
        let end = Point { x: base.x + offset.x, y: base.y + offset.y };
        for step in 1..=STEPS {
            let along =
                |from: f64, to: f64| from + (to - from) * f64::from(step) / f64::from(STEPS);
            self.carry(Point { x: along(start.x, end.x), y: along(start.y, end.y) }).await?;
        }
        // Some pages learn where the pointer is only from a second move there.
        self.carry(end).await?;
        // A framework works out what is under the pointer over several renders, and a quicker drop lands short.
        source.frame.ask::<IgnoredAny>("waitUntilQuiet", json!([300])).await?;
        self.emit(at, &Input::Drag { from: start, to: end });

        let carried = self.page.state.lock().drag.take();
        dragging.1 = None;
        let Some(data) = carried else {
            if Self::delivered(self.mouse("mouseReleased", end, press, false).await)?.is_some() {
                self.afterwards(source.ask::<IgnoredAny>("land", json!([]))).await?;
            }
            return Ok((source, target));
        };
        let dropped = Self::delivered(self.drag_event("drop", end, &data).await)?;
        if let Some(target) = target.as_ref().filter(|_| dropped.is_some())
            && !self.saw_drop(target).await?
        {
            return Err(self.no_effect(target, "did not accept the drop"));
        }
        Ok((source, target))
    }

    /// What is being dragged lies under the pointer, so the target cannot be hit-tested now.
    async fn drop_point(self, target: &Element) -> Result<Point> {
        let point = target
            .ask::<Verdict<Point>>("dropPoint", json!([]))
            .await?
            .within(&target.frame)
            .map_err(|_| super::frame::gone())?;
        target
            .frame
            .to_viewport(vec![point], false)
            .await?
            .ok()
            .and_then(|mut points| points.pop())
            .ok_or_else(super::frame::gone)
    }

    /// Chrome acknowledges a drop before the page has seen it.
    async fn saw_drop(self, target: &Element) -> Result<bool> {
        for _ in 0..10 {
            let seen = self.afterwards(async {
                target.frame.ask::<IgnoredAny>("waitUntilQuiet", json!([50])).await?;
                target.frame.witness(false).await
            });
            if seen.await?.is_none_or(|seen| seen.saw("drop")) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves with the button down or, once Chrome has begun a drag, moves that drag.
    async fn carry(self, to: Point) -> Result<()> {
        let carried = self.page.state.lock().drag.clone();
        match carried {
            Some(data) => {
                self.drag_event("dragEnter", to, &data).await?;
                self.drag_event("dragOver", to, &data).await
            }
            None => self.mouse("mouseMoved", to, Press::default(), true).await,
        }
    }

    async fn drag_event(self, kind: &str, at: Point, data: &Value) -> Result<()> {
        self.page
            .guarded(self.page.cdp.run(
                "Input.dispatchDragEvent",
                json!({ "type": kind, "x": at.x, "y": at.y, "data": data }),
            ))
            .await
    }
}
