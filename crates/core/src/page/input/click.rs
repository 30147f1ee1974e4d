//! Clicks, and whether the element that was aimed at took them.

use std::time::SystemTime;

use serde::Deserialize;
use serde_json::json;

use super::pointer::{Aim, Purpose, Witness};
use super::{Attempt, Press, no_effect, or_retry};
use crate::base::{LogFailure, Result};
use crate::cdp;
use crate::cdp::input::MouseEventKind::{MouseMoved, MousePressed, MouseReleased};
use crate::page::{
    Actor, Button, Confirmation, Deed, Doubt, Element, Failure, Input, Obstacle, Page, Performed,
    Point, Symptom,
};

/// What came of a press that no click followed.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum FateOfPress {
    Taken,
    Lost,
    Unknown,
}

/// Lets go of the button if the call ends while it is held.
struct HeldButton<'a>(&'a Page, Point);

impl Drop for HeldButton<'_> {
    fn drop(&mut self) {
        let Point { x, y } = self.1;
        self.0.cdp.post(cdp::input::DispatchMouseEvent {
            kind: MouseReleased,
            x,
            y,
            button: Some("left"),
            ..Default::default()
        });
    }
}

impl Press {
    fn deed_on(self, element: &Element) -> Deed {
        match self.hold.as_millis() as u64 {
            0 => Deed::Clicked { target: element.target(), button: self.button, count: self.count },
            ms => Deed::Held { target: element.target(), ms },
        }
    }
}

impl Actor<'_> {
    async fn hold(self, at: Point, press: Press) {
        if !press.hold.is_zero() {
            let held = HeldButton(self.page, at);
            tokio::time::sleep(press.hold).await;
            std::mem::forget(held);
        }
    }

    pub async fn click(self, selector: &str, press: Press) -> Result<Performed, Failure> {
        let attempt =
            |element: Element, number| async move { self.try_click(&element, press, number).await };
        let (element, confirmation) = self.act(selector, attempt).await?;
        Ok(press.deed_on(&element).with(confirmation))
    }

    pub(super) async fn try_click(
        self,
        element: &Element,
        press: Press,
        attempt: usize,
    ) -> Result<Attempt<Confirmation>, Failure> {
        let frame = &element.frame;
        let mut aim: Aim = or_retry!(self.aim(element, Purpose::Click, attempt).await?);
        if self.taps(press) {
            return Box::pin(self.try_tap(element, &aim, press.hold)).await;
        }
        if self.page.frames().len() > 1 {
            // A press that strays into another frame would pass this frame's guard, so go there first and look.
            let arrived = self.move_onto(element, &aim).await?;
            let still_there = frame.ask::<bool>("isUnder", json!([aim.local])).await?;
            if arrived.is_err() || !still_there {
                frame.witness(true).await?;
                return Ok(Err(if still_there { Obstacle::Unanswered } else { Obstacle::Moving }));
            }
        } else {
            // Not awaited, as a move waits for the next frame unless a press follows it.
            drop(self.mouse(MouseMoved, aim.point, press, false));
        }
        let (at, first) = (SystemTime::now(), Press { count: 1, ..press });
        let pressed = Self::delivered(self.mouse(MousePressed, aim.point, first, true).await)?;
        let seen = match pressed {
            Some(()) => {
                self.afterwards(frame.ask::<Witness>("verdict", json!([aim.local, false]))).await?
            }
            None => None,
        };
        // A press may shift the layout, as when leaving a field shows a message. A hand would follow.
        if let Some(moved) =
            seen.as_ref().filter(|seen| seen.saw("pointerdown")).and_then(|seen| seen.moved)
        {
            let mapped = Self::delivered(frame.to_viewport(vec![moved], true).await)?
                .and_then(|mapped| mapped.ok()?.pop());
            aim.point = mapped.unwrap_or(aim.point);
        }
        self.hold(aim.point, press).await;
        let mut released =
            Self::delivered(self.mouse(MouseReleased, aim.point, first, false).await)?;
        if seen.is_some_and(|seen| !seen.saw("pointerdown")) {
            match self.afterwards(frame.witness(false)).await?.filter(|seen| !seen.saw("click")) {
                Some(missed) if missed.stopped => {
                    frame.witness(true).await?;
                    let by = missed.stray.map(|stray| Box::new(stray.within(frame).target()));
                    return Ok(Err(Obstacle::Covered { by }));
                }
                // Where the press went is not known, so it is not repeated.
                Some(_) => return Err(no_effect(element, Symptom::PressTakenByPage)),
                None => {}
            }
        }
        self.report(at, &Input::Click { point: aim.point, target: aim.bounds });
        for count in 2..=press.count {
            if released.is_some() {
                drop(self.mouse(MousePressed, aim.point, Press { count, ..press }, true));
                released = Self::delivered(
                    self.mouse(MouseReleased, aim.point, Press { count, ..press }, false).await,
                )?;
            }
        }
        let Some(seen) = self.afterwards(frame.witness(true)).await? else {
            return Ok(Ok(Confirmation::Unconfirmed(Doubt::PageMovedOn)));
        };
        if press.button != Button::Left || !press.hold.is_zero() {
            return Ok(Ok(Confirmation::Confirmed));
        }
        self.judge_click(element, &seen).await.map(Ok)
    }

    async fn judge_click(self, element: &Element, seen: &Witness) -> Result<Confirmation, Failure> {
        if seen.stayed_at_label {
            return self.await_label_effect(element).await;
        } else if seen.saw("click") {
            return Ok(Confirmation::Confirmed);
        }
        // Menus open on the press, and their items are chosen on the press or the release.
        let is_choice = element.role() == "option" || element.role().starts_with("menuitem");
        let fate = self.afterwards(element.ask("fateOfPress", json!([]))).await;
        match fate.or_log("judge a press").flatten() {
            Some(FateOfPress::Lost) => Err(no_effect(element, Symptom::RedrawnDuringClick)),
            Some(FateOfPress::Taken) => Ok(Confirmation::Confirmed),
            _ if is_choice => Ok(Confirmation::Confirmed),
            _ => Ok(Confirmation::Unconfirmed(Doubt::GoneBeforeRelease)),
        }
    }

    /// A label's own script may still set the box.
    async fn await_label_effect(self, element: &Element) -> Result<Confirmation, Failure> {
        let Some(before) = self.watch_field(element, |_| true).await? else {
            return Ok(Confirmation::if_answered(false));
        };
        if before.radio && before.checked == Some(true) {
            return Ok(Confirmation::Confirmed);
        }
        self.await_field(element, Symptom::LabelKeptClick, |now| now.checked != before.checked)
            .await
    }

    pub async fn click_at(self, point: Point, press: Press) -> Result<Performed, Failure> {
        let (element, presses) = self.element_at(point).await?;
        self.report(SystemTime::now(), &Input::Click { point, target: None });
        if self.taps(press) {
            self.tap(point, press.hold).await?;
        } else {
            self.click_unguarded(point, press).await?;
        }
        let confirmation = self.confirm_input(&element.frame, "pointerdown", presses).await?;
        Ok(press.deed_on(&element).with(confirmation))
    }

    pub(super) async fn click_unguarded(self, point: Point, press: Press) -> Result<()> {
        drop(self.mouse(MouseMoved, point, press, false));
        for count in 1..=press.count {
            let press = Press { count, ..press };
            drop(self.mouse(MousePressed, point, press, true));
            self.hold(point, press).await;
            if Self::delivered(self.mouse(MouseReleased, point, press, false).await)?.is_none() {
                break;
            }
        }
        Ok(())
    }
}
