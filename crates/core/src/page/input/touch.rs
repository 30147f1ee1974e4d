//! A finger's input, for a tab that emulates touch.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::pointer::Aim;
use super::{Attempt, Press, no_effect};
use crate::base::Result;
use crate::cdp::input::{DispatchTouchEvent, TouchPoint};
use crate::page::{
    Actor, Button, Confirmation, Element, Failure, Input, Obstacle, Page, Point, Symptom,
};

/// On a page that can be zoomed, Chrome waits for a second tap before it makes a click of the first.
const CLICK_TIMEOUT: Duration = Duration::from_millis(800);
const SWIPE_STEPS: u32 = 10;

/// Lifts the finger if the call ends while it is down.
struct Finger<'a>(&'a Page);

impl Drop for Finger<'_> {
    fn drop(&mut self) {
        self.0.cdp.post(DispatchTouchEvent { kind: "touchCancel", touch_points: Vec::new() });
    }
}

impl Actor<'_> {
    pub(super) fn has_touch(self) -> bool {
        self.page.owner().is_some_and(|owner| owner.emulates_touch())
    }

    /// A finger has no buttons and no modifiers, and a double tap zooms, so those stay with the mouse.
    pub(super) fn taps(self, press: Press) -> bool {
        press.button == Button::Left && press.count == 1 && press.modifiers == 0 && self.has_touch()
    }

    async fn touch(self, kind: &'static str, at: Option<Point>) -> Result<()> {
        let touch_points = at.into_iter().map(|Point { x, y }| TouchPoint { x, y }).collect();
        Self::delivered(
            self.page.guarded(self.page.cdp.send(DispatchTouchEvent { kind, touch_points })).await,
        )
        .map(drop)
    }

    /// Puts a finger down at the first point, moves it through the others, and lifts it after `hold`.
    async fn stroke(self, points: impl Iterator<Item = Point>, hold: Duration) -> Result<()> {
        let finger = Finger(self.page);
        for (index, point) in points.enumerate() {
            self.touch(if index == 0 { "touchStart" } else { "touchMove" }, Some(point)).await?;
        }
        tokio::time::sleep(hold).await;
        std::mem::forget(finger);
        self.touch("touchEnd", None).await
    }

    pub(super) async fn tap(self, at: Point, hold: Duration) -> Result<()> {
        self.stroke(std::iter::once(at), hold).await
    }

    pub(super) async fn swipe(self, from: Point, to: Point) -> Result<()> {
        let points = (0..=SWIPE_STEPS)
            .map(|step| from.towards(to, f64::from(step) / f64::from(SWIPE_STEPS)));
        self.stroke(points, Duration::ZERO).await
    }

    pub(super) async fn try_tap(
        self,
        element: &Element,
        aim: &Aim,
        hold: Duration,
    ) -> Result<Attempt<Confirmation>, Failure> {
        let (frame, at) = (&element.frame, SystemTime::now());
        self.tap(aim.point, hold).await?;
        self.report(at, &Input::Click { point: aim.point, target: aim.bounds });
        let deadline = Instant::now() + CLICK_TIMEOUT;
        while let Some(seen) = self.afterwards(frame.witness(false)).await? {
            // A page that handles the touch itself gets no click.
            let is_over = seen.saw("click") || seen.was_cancelled("touchend") || !hold.is_zero();
            if !is_over && Instant::now() < deadline {
                tokio::time::sleep(Duration::from_millis(10)).await;
                continue;
            }
            self.afterwards(frame.witness(true)).await?;
            return if seen.saw("pointerdown") || seen.saw("click") {
                Ok(Ok(Confirmation::Confirmed))
            } else if seen.stopped {
                Ok(Err(Obstacle::Covered {
                    by: seen.stray.map(|stray| Box::new(stray.within(frame).target())),
                }))
            } else {
                Err(no_effect(element, Symptom::PressTakenByPage))
            };
        }
        Ok(Ok(Confirmation::if_answered(false)))
    }
}
