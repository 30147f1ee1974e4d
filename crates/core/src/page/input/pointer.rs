//! Trusted mouse input, aimed through every frame and confirmed by the page.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Attempt, EngineAnswer, or_retry};
use crate::base::Result;
use crate::cdp;
use crate::cdp::input::MouseEventKind::{self, MouseMoved, MouseReleased};
use crate::page::frames::gone;
use crate::page::locate::element::Described;
use crate::page::{
    Actor, Confirmation, Deed, Doubt, Element, Failure, Frame, FramePoint, FramePosition, Input,
    Obstacle, Performed, Point, Rect, Refusal,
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
    /// How long the button stays down.
    pub hold: Duration,
}

impl Default for Press {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: 0, hold: Duration::ZERO }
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
    pub local: FramePoint,
    pub bounds: Option<Rect>,
}

/// What the page's guard has seen.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Witness {
    arrived: Vec<String>,
    pub stopped: bool,
    pub stray: Option<Described>,
    pub keys: usize,
    /// The types of event whose default the page prevented.
    cancelled: Vec<String>,
    pub stayed_at_label: bool,
    pub moved: Option<FramePosition>,
}

impl Witness {
    pub fn was_cancelled(&self, event: &str) -> bool {
        self.cancelled.iter().any(|each| each == event)
    }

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
        let options = json!({ "enabled": is_click, "guard": is_click, "loosely": !is_click, "attempt": attempt, "scroll": scroll, "words": element.words });
        let started = SystemTime::now();
        let aimed: Aimed =
            or_retry!(element.ask::<EngineAnswer<_>>("aim", json!([options])).await?.within(frame));
        Box::pin(self.report_approach(started, aimed.scrolled_by)).await;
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

    /// What lies at a point that the caller chose, and how many presses the page has had if it would hear of one.
    pub(super) async fn element_at(self, point: Point) -> Result<(Element, Option<u64>), Failure> {
        #[derive(Deserialize)]
        struct Found {
            element: Described,
            presses: Option<u64>,
        }
        let main = self.page.main_frame()?;
        let found: Option<Found> = self.in_time(main.ask("at", json!([point]))).await?;
        let Found { element, presses } = found.ok_or(Refusal::OutsideViewport { point })?;
        Ok((element.within(&main), presses))
    }

    /// For input that no guard watched. `before` is how many events of that type the frame had had.
    pub(super) async fn confirm_input(
        self,
        frame: &Arc<Frame>,
        event_type: &str,
        before: Option<u64>,
    ) -> Result<Confirmation, Failure> {
        let Some(before) = before else { return Ok(Confirmation::Unconfirmed(Doubt::NotChecked)) };
        match self.afterwards(frame.ask::<u64>("inputCount", json!([event_type]))).await? {
            Some(count) if count == before => Err(Box::pin(self.lost_input()).await),
            count => Ok(Confirmation::if_answered(count.is_some())),
        }
    }

    pub async fn hover_at(self, point: Point) -> Result<Performed, Failure> {
        let (element, _) = self.element_at(point).await?;
        self.report(SystemTime::now(), &Input::Hover { point, target: None });
        Self::delivered(self.mouse(MouseMoved, point, Press::default(), false).await)?;
        Ok(Deed::Hovered { target: element.target() }.unchecked())
    }
}
