//! Drags, whether the browser carries them (HTML drag and drop) or the page follows the pointer itself.

use std::time::SystemTime;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::pointer::Purpose;
use super::{EngineAnswer, Press, no_effect, or_retry};
use crate::base::Result;
use crate::cdp::input;
use crate::cdp::input::MouseEventKind::{MouseMoved, MousePressed, MouseReleased};
use crate::page::frames::gone;
use crate::page::{
    Actor, Deed, Element, Failure, FramePosition, Input, Offset, Page, Performed, Point, Symptom,
};

const STEPS: u32 = 8;
/// Far enough for Chrome and for drag libraries to see a drag begin.
const NUDGE: f64 = 12.0;

/// Leaves no button down and no drag in the air, however the call ends.
struct Dragging<'a>(&'a Page, Option<Point>);

impl Drop for Dragging<'_> {
    fn drop(&mut self) {
        if let Some(at) = self.1 {
            self.0.cdp.post(input::CancelDragging {});
            self.0.cdp.post(input::DispatchMouseEvent {
                kind: MouseReleased,
                x: at.x,
                y: at.y,
                button: Some("left"),
                ..Default::default()
            });
        }
        self.0.cdp.post(input::SetInterceptDrags { enabled: false });
    }
}

impl Actor<'_> {
    /// Drops at `offset` from the middle of `to`, or with no target from where the drag began.
    pub async fn drag(
        self,
        from: &str,
        to: Option<&str>,
        offset: Offset,
    ) -> Result<Performed, Failure> {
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
            Some(to) => Some(self.act(to, reachable).await?.0),
            None => None,
        };
        let grab = |element: Element, number| async move {
            let aim = or_retry!(self.aim(&element, Purpose::Drag, number).await?);
            Ok(self.move_onto(&element, &aim).await?.map(|()| aim.point))
        };
        let (source, start) = self.act(from, grab).await?;

        let (at, press) = (SystemTime::now(), Press::default());
        if target.is_some() {
            source.ask::<IgnoredAny>("lift", json!([])).await?;
        } else if self.has_touch() {
            Box::pin(self.swipe(start, start + offset)).await?;
            self.report(at, &Input::Drag { from: start, to: start + offset });
            return Ok(
                Deed::Dragged { target: source.target(), destination: None, offset }.unchecked()
            );
        }
        self.page.state.lock().drag = None;
        self.page.cdp.post(input::SetInterceptDrags { enabled: true });
        let mut dragging = Dragging(self.page, Some(start));
        self.mouse(MousePressed, start, press, true).await?;
        // A drag by a distance may be drawing a line, so it keeps to a straight one.
        let mut base = start;
        if let Some(target) = &target {
            for nudge in [NUDGE / 2.0, NUDGE] {
                self.drag_to(Point { x: start.x + nudge, y: start.y + nudge / 4.0 }).await?;
            }
            source.frame.await_quiet_dom(50).await?;
            base = self
                .drop_point(target)
                .await
                .map_err(|_| no_effect(target, Symptom::MissingAtDrop))?;
        }
        let end = base + offset;
        for step in 1..=STEPS {
            self.drag_to(start.towards(end, f64::from(step) / f64::from(STEPS))).await?;
        }
        // Some pages learn where the pointer is only from a second move there.
        self.drag_to(end).await?;
        // A framework works out what is under the pointer over several renders, and a quicker drop lands short.
        source.frame.await_quiet_dom(300).await?;
        self.report(at, &Input::Drag { from: start, to: end });

        let native_drag = self.page.state.lock().drag.take();
        dragging.1 = None;
        let destination = target.as_ref().map(Element::target);
        let deed = Deed::Dragged { target: source.target(), destination, offset };
        let Some(data) = native_drag else {
            if Self::delivered(self.mouse(MouseReleased, end, press, false).await)?.is_some() {
                self.afterwards(source.ask::<IgnoredAny>("land", json!([]))).await?;
            }
            return Ok(deed.unchecked());
        };
        let dropped = Self::delivered(self.drag_event("drop", end, &data).await)?;
        match target.filter(|_| dropped.is_some()) {
            None => Ok(deed.unchecked()),
            Some(target) if self.saw_drop(&target).await? => Ok(deed.confirmed()),
            Some(target) => Err(no_effect(&target, Symptom::DropNotAccepted)),
        }
    }

    /// What is being dragged lies under the pointer, so the target cannot be hit-tested now.
    async fn drop_point(self, target: &Element) -> Result<Point> {
        let point = target
            .ask::<EngineAnswer<FramePosition>>("dropPoint", json!([]))
            .await?
            .within(&target.frame)
            .map_err(|_| gone())?;
        target
            .frame
            .to_viewport(vec![point], false)
            .await?
            .ok()
            .and_then(|mut points| points.pop())
            .ok_or_else(gone)
    }

    /// Chrome acknowledges a drop before the page has seen it.
    async fn saw_drop(self, target: &Element) -> Result<bool> {
        for _ in 0..10 {
            let seen = self.afterwards(async {
                target.frame.await_quiet_dom(50).await?;
                target.frame.witness(false).await
            });
            if seen.await?.is_none_or(|seen| seen.saw("drop")) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves with the button down or, once Chrome has begun a drag, moves that drag.
    async fn drag_to(self, to: Point) -> Result<()> {
        let native_drag = self.page.state.lock().drag.clone();
        match native_drag {
            Some(data) => {
                self.drag_event("dragEnter", to, &data).await?;
                self.drag_event("dragOver", to, &data).await
            }
            None => self.mouse(MouseMoved, to, Press::default(), true).await,
        }
    }

    pub(super) async fn drag_event(
        self,
        kind: &'static str,
        at: Point,
        data: &Value,
    ) -> Result<()> {
        let event = input::DispatchDragEvent { kind, x: at.x, y: at.y, data: data.clone() };
        self.page.guarded(self.page.cdp.send(event)).await.map(drop)
    }
}
