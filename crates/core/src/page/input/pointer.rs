//! Trusted mouse input, aimed through every frame and confirmed by the page.

use std::sync::Arc;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Attempt, EngineAnswer, no_effect, or_retry};
use crate::base::{LogFailure, Result};
use crate::cdp;
use crate::cdp::input::MouseEventKind::{self, MouseMoved, MousePressed, MouseReleased};
use crate::page::frames::gone;
use crate::page::locate::element::Described;
use crate::page::{
    Actor, Confirmation, Deed, Doubt, Element, Failure, Frame, FramePoint, FramePosition, Input,
    Obstacle, Performed, Point, Rect, Refusal, Symptom,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Clone, Copy)]
pub struct Press {
    pub button: Button,
    pub count: u8,
    pub modifiers: i64,
}

impl Press {
    fn on(self, element: &Element) -> Deed {
        Deed::Clicked { target: element.target(), button: self.button, count: self.count }
    }
}

impl Default for Press {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: 0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Click,
    Hover,
    /// Either end of a drag.
    Drag,
}

pub(super) struct Aim {
    pub point: Point,
    local: FramePoint,
    bounds: Option<Rect>,
}

/// What the page's guard has seen.
#[derive(Deserialize)]
pub(super) struct Witness {
    arrived: Vec<String>,
    pub stopped: bool,
    pub stray: Option<Described>,
    pub keys: usize,
    connected: bool,
    expanded: bool,
    moved: Option<FramePosition>,
}

impl Witness {
    pub fn saw(&self, event: &str) -> bool {
        self.arrived.iter().any(|each| each == event)
    }
}

impl Frame {
    /// With `end`, the guard stands down.
    pub(super) async fn witness(self: &Arc<Self>, end: bool) -> Result<Witness> {
        self.ask("verdict", json!([null, end])).await
    }
}

impl Actor<'_> {
    /// `held` is whether the button is down once this event is over.
    pub(super) fn mouse(
        self,
        kind: MouseEventKind,
        at: Point,
        press: Press,
        held: bool,
    ) -> impl Future<Output = Result<()>> + use<> {
        let (bit, name) = [(1, "left"), (2, "right"), (4, "middle")][press.button as usize];
        let has_button = held || kind == MouseReleased;
        let event = cdp::input::DispatchMouseEvent {
            kind,
            x: at.x,
            y: at.y,
            modifiers: press.modifiers,
            buttons: Some(if held { bit } else { 0 }),
            button: has_button.then_some(name),
            click_count: has_button.then_some(if kind == MouseMoved { 0 } else { press.count }),
            force: has_button.then_some(if held { 0.5 } else { 0.0 }),
            ..Default::default()
        };
        let (page, sent) = (self.page.clone(), self.page.cdp.send(event));
        async move { page.guarded(sent).await.map(drop) }
    }

    /// Brings the element into view, waits for it to hold still, and sets the page's guard on it.
    pub(super) async fn aim(
        self,
        element: &Element,
        purpose: Purpose,
        attempt: usize,
    ) -> Result<Attempt<Aim>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Aimed {
            local: FramePoint,
            points: Vec<FramePosition>,
            scrolled_by: f64,
        }
        let (frame, is_click) = (&element.frame, purpose == Purpose::Click);
        // Only a frame further out can tell that it hides the point, and scrolling carries on outwards.
        let scroll = frame.parent.is_some() && attempt > 0;
        let options = json!({ "enabled": is_click, "guard": is_click, "loosely": !is_click, "attempt": attempt, "scroll": scroll });
        let started = SystemTime::now();
        let aimed: Aimed =
            or_retry!(element.ask::<EngineAnswer<_>>("aim", json!([options])).await?.within(frame));
        if aimed.scrolled_by != 0.0 {
            self.report(started, &Input::Scroll { dx: 0.0, dy: aimed.scrolled_by });
        }
        let points = frame.to_viewport(aimed.points, true).await?;
        if points.is_err() {
            frame.witness(true).await?;
        }
        let points = or_retry!(points);
        let (point, corners) = points.split_first().ok_or_else(gone)?;
        Ok(Ok(Aim { point: *point, local: aimed.local, bounds: Rect::spanning(corners) }))
    }

    /// Moves the pointer, and confirms that the element got it.
    pub(super) async fn move_onto(self, element: &Element, aim: &Aim) -> Result<Attempt<()>> {
        self.mouse(MouseMoved, aim.point, Press::default(), false).await?;
        Ok(if element.frame.witness(false).await?.saw("pointermove") {
            Ok(())
        } else {
            Err(Obstacle::Unanswered)
        })
    }

    pub async fn hover(self, selector: &str) -> Result<Performed, Failure> {
        let attempt = |element: Element, number| async move {
            let aim = or_retry!(self.aim(&element, Purpose::Hover, number).await?);
            self.report(SystemTime::now(), &Input::Hover { point: aim.point, target: aim.bounds });
            let arrived = Self::delivered(self.move_onto(&element, &aim).await)?;
            Ok(arrived.transpose().map(|answer| Confirmation::if_answered(answer.is_some())))
        };
        let (element, confirmation) = self.act(selector, attempt).await?;
        Ok(Deed::Hovered { target: element.target() }.with(confirmation))
    }

    pub async fn click(self, selector: &str, press: Press) -> Result<Performed, Failure> {
        let attempt =
            |element: Element, number| async move { self.try_click(&element, press, number).await };
        let (element, confirmation) = self.act(selector, attempt).await?;
        Ok(press.on(&element).with(confirmation))
    }

    pub(super) async fn try_click(
        self,
        element: &Element,
        press: Press,
        attempt: usize,
    ) -> Result<Attempt<Confirmation>, Failure> {
        let frame = &element.frame;
        let mut aim = or_retry!(self.aim(element, Purpose::Click, attempt).await?);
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
        if press.button != Button::Left || seen.saw("click") {
            return Ok(Ok(Confirmation::Confirmed));
        }
        if !seen.connected
            && frame
                .ask::<bool>("wasRedrawn", json!([element.id()]))
                .await
                .or_log("look for a redrawn element")
                == Some(true)
        {
            return Err(no_effect(element, Symptom::RedrawnDuringClick));
        }
        // Menus open on the press, and their items are chosen on the press or the release.
        let is_choice = element.role() == "option" || element.role().starts_with("menuitem");
        Ok(Ok(match seen.expanded || is_choice {
            true => Confirmation::Confirmed,
            false => Confirmation::Unconfirmed(Doubt::GoneBeforeRelease),
        }))
    }

    /// What lies at a point that the caller chose. Nothing is aimed or guarded.
    async fn element_at(self, point: Point) -> Result<Element, Failure> {
        let main = self.page.main_frame()?;
        let found: Option<Described> = self.in_time(main.ask("at", json!([point]))).await?;
        Ok(found.ok_or(Refusal::OutsideViewport { point })?.within(&main))
    }

    pub async fn hover_at(self, point: Point) -> Result<Performed, Failure> {
        let element = self.element_at(point).await?;
        self.report(SystemTime::now(), &Input::Hover { point, target: None });
        Self::delivered(self.mouse(MouseMoved, point, Press::default(), false).await)?;
        Ok(Deed::Hovered { target: element.target() }.unchecked())
    }

    pub async fn click_at(self, point: Point, press: Press) -> Result<Performed, Failure> {
        let element = self.element_at(point).await?;
        self.report(SystemTime::now(), &Input::Click { point, target: None });
        drop(self.mouse(MouseMoved, point, press, false));
        for count in 1..=press.count {
            drop(self.mouse(MousePressed, point, Press { count, ..press }, true));
            if Self::delivered(
                self.mouse(MouseReleased, point, Press { count, ..press }, false).await,
            )?
            .is_none()
            {
                break;
            }
        }
        Ok(press.on(&element).unchecked())
    }
}
