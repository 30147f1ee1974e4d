//! Trusted mouse input, aimed through every frame and confirmed by the page.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::attempt::{Actor, Attempt, Obstacle, Verdict, or_retry};
use super::locate::Described;
use super::{Element, Frame, Point, Rect};
use crate::{Code, Error, Input, Result};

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
    /// In the element's own frame.
    local: Point,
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
    moved: Option<Point>,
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
        kind: &str,
        at: Point,
        press: Press,
        held: bool,
    ) -> impl Future<Output = Result<()>> + use<> {
        let bit = [1, 2, 4][press.button as usize];
        let mut params = json!({ "type": kind, "x": at.x, "y": at.y, "modifiers": press.modifiers, "buttons": if held { bit } else { 0 } });
        if held || kind == "mouseReleased" {
            params["button"] = json!(press.button);
            params["clickCount"] = if kind == "mouseMoved" { 0 } else { press.count }.into();
            params["force"] = if held { 0.5 } else { 0.0 }.into();
        }
        let (page, sent) =
            (self.page.clone(), self.page.cdp.run("Input.dispatchMouseEvent", params));
        async move { page.guarded(sent).await }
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
            local: Point,
            points: Vec<Point>,
            scrolled_by: f64,
        }
        let (frame, is_click) = (&element.frame, purpose == Purpose::Click);
        // Only a frame further out can tell that it hides the point, and scrolling carries on outwards.
        let scroll = frame.parent.is_some() && attempt > 0;
        let options = json!({ "enabled": is_click, "guard": is_click, "loosely": !is_click, "attempt": attempt, "scroll": scroll });
        let started = SystemTime::now();
        let aimed: Aimed =
            or_retry!(element.ask::<Verdict<_>>("aim", json!([options])).await?.within(frame));
        if aimed.scrolled_by != 0.0 {
            self.emit(started, &Input::Scroll { dx: 0.0, dy: aimed.scrolled_by });
        }
        let points = frame.to_viewport(aimed.points, true).await?;
        if points.is_err() {
            frame.witness(true).await?;
        }
        let points = or_retry!(points);
        let (point, corners) = points.split_first().ok_or_else(super::frame::gone)?;
        Ok(Ok(Aim { point: *point, local: aimed.local, bounds: Rect::spanning(corners) }))
    }

    /// Moves the pointer, and confirms that the element got it.
    pub(super) async fn move_onto(self, element: &Element, aim: &Aim) -> Result<Attempt<()>> {
        self.mouse("mouseMoved", aim.point, Press::default(), false).await?;
        Ok(if element.frame.witness(false).await?.saw("pointermove") {
            Ok(())
        } else {
            Err(Obstacle::blocked("unanswered"))
        })
    }

    pub async fn hover(self, selector: &str) -> Result<Element> {
        let attempt = |element: Element, number| async move {
            let aim = or_retry!(self.aim(&element, Purpose::Hover, number).await?);
            self.emit(SystemTime::now(), &Input::Hover { point: aim.point, target: aim.bounds });
            Ok(Self::delivered(self.move_onto(&element, &aim).await)?.unwrap_or(Ok(())))
        };
        Ok(self.retry(selector, attempt).await?.0)
    }

    pub async fn click(self, selector: &str, press: Press) -> Result<Element> {
        Ok(self
            .retry(selector, |element, number| async move {
                self.try_click(&element, press, number).await
            })
            .await?
            .0)
    }

    pub(super) async fn try_click(
        self,
        element: &Element,
        press: Press,
        attempt: usize,
    ) -> Result<Attempt<()>> {
        let frame = &element.frame;
        let mut aim = or_retry!(self.aim(element, Purpose::Click, attempt).await?);
        if self.page.frames().len() > 1 {
            // A press that strays into another frame would pass this frame's guard, so go there first and look.
            let arrived = self.move_onto(element, &aim).await?;
            let still_there = frame.ask::<bool>("isUnder", json!([aim.local])).await?;
            if arrived.is_err() || !still_there {
                frame.witness(true).await?;
                return Ok(Err(Obstacle::blocked(if still_there {
                    "unanswered"
                } else {
                    "moving"
                })));
            }
        } else {
            // Not awaited, as a move waits for the next frame unless a press follows it.
            drop(self.mouse("mouseMoved", aim.point, press, false));
        }
        let (at, first) = (SystemTime::now(), Press { count: 1, ..press });
        let pressed = Self::delivered(self.mouse("mousePressed", aim.point, first, true).await)?;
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
            Self::delivered(self.mouse("mouseReleased", aim.point, first, false).await)?;
        if seen.is_some_and(|seen| !seen.saw("pointerdown")) {
            match self.afterwards(frame.witness(false)).await?.filter(|seen| !seen.saw("click")) {
                Some(missed) if missed.stopped => {
                    frame.witness(true).await?;
                    return Ok(Err(Obstacle::Blocked(
                        "covered".into(),
                        missed.stray.map(|stray| stray.within(frame)),
                    )));
                }
                // Where the press went is not known, so it is not repeated.
                Some(_) => {
                    return Err(self.no_effect(
                        element,
                        "did not receive the press, which the page took first",
                    ));
                }
                None => {}
            }
        }
        self.emit(at, &Input::Click { point: aim.point, target: aim.bounds });
        for count in 2..=press.count {
            if released.is_some() {
                drop(self.mouse("mousePressed", aim.point, Press { count, ..press }, true));
                released = Self::delivered(
                    self.mouse("mouseReleased", aim.point, Press { count, ..press }, false).await,
                )?;
            }
        }
        let Some(seen) =
            self.afterwards(frame.witness(true)).await?.filter(|_| press.button == Button::Left)
        else {
            return Ok(Ok(()));
        };
        if !seen.saw("click")
            && !seen.connected
            && frame.ask::<bool>("wasRedrawn", json!([element.id])).await.unwrap_or(false)
        {
            return Err(self.no_effect(
                element,
                "was drawn again between press and release, so the page saw no click",
            ));
        }
        // Menus open on the press, and their items are chosen on the press or the release.
        let is_choice = element.role == "option" || element.role.starts_with("menuitem");
        if !seen.saw("click") && !seen.expanded && !is_choice {
            self.call.add_meta(
                "_warning",
                "The page reacted to the press, and the element was not there for the release.",
            );
        }
        Ok(Ok(()))
    }

    pub(super) fn no_effect(self, element: &Element, what: &str) -> Error {
        Error::new(Code::NoEffect, format!("{} {what}", element.label(self.call)))
            .hint("Take a snapshot to see the state of the page.")
    }

    /// What lies at a point that the caller chose. Nothing is aimed or guarded.
    async fn element_at(self, point: Point) -> Result<Element> {
        let main = self.page.main_frame()?;
        let found: Option<Described> = self.in_time(main.ask("at", json!([point]))).await?;
        let outside = || {
            Error::invalid(format!("({}, {}) is outside the viewport", point.x, point.y))
                .hint("Scroll first. x and y are CSS pixels.")
        };
        Ok(found.ok_or_else(outside)?.within(&main))
    }

    pub async fn hover_at(self, point: Point) -> Result<Element> {
        let element = self.element_at(point).await?;
        self.emit(SystemTime::now(), &Input::Hover { point, target: None });
        Self::delivered(self.mouse("mouseMoved", point, Press::default(), false).await)
            .map(|_| element)
    }

    pub async fn click_at(self, point: Point, press: Press) -> Result<Element> {
        let element = self.element_at(point).await?;
        self.emit(SystemTime::now(), &Input::Click { point, target: None });
        drop(self.mouse("mouseMoved", point, press, false));
        for count in 1..=press.count {
            drop(self.mouse("mousePressed", point, Press { count, ..press }, true));
            if Self::delivered(
                self.mouse("mouseReleased", point, Press { count, ..press }, false).await,
            )?
            .is_none()
            {
                break;
            }
        }
        Ok(element)
    }

    /// Scrolls the page, or inside an element. Returns what to say of it.
    pub async fn scroll(self, selector: Option<&str>, x: f64, y: f64) -> Result<String> {
        #[derive(Deserialize)]
        struct Scrolled {
            dx: f64,
            dy: f64,
            at: f64,
            end: f64,
        }
        let element = match selector {
            Some(selector) => Some(self.element(selector).await?),
            None => None,
        };
        let frame = element
            .as_ref()
            .map_or_else(|| self.page.main_frame(), |element| Ok(element.frame.clone()))?;
        let at = SystemTime::now();
        let scrolled: Option<Scrolled> = self
            .in_time(frame.ask("scroll", json!([element.as_ref().map(|element| element.id), x, y])))
            .await?;
        let what = element.map_or_else(|| "the page".into(), |element| element.label(self.call));
        match (scrolled, selector) {
            (Some(Scrolled { dx: 0.0, dy: 0.0, at, end }), _) => {
                Ok(format!("Did not scroll {what}: it is already at {at} of {end}."))
            }
            (Some(scrolled), _) => {
                self.emit(at, &Input::Scroll { dx: scrolled.dx, dy: scrolled.dy });
                Ok(format!("Scrolled {what} to {} of {}.", scrolled.at, scrolled.end))
            }
            (None, selector) => self.turn_wheel(selector.unwrap_or("html"), x, y).await,
        }
    }

    /// Maps, frames and editors scroll by means of their own, which a wheel reaches.
    async fn turn_wheel(self, selector: &str, x: f64, y: f64) -> Result<String> {
        let attempt = |element: Element, number| async move {
            self.aim(&element, Purpose::Hover, number).await
        };
        let (element, aim) = self.retry(selector, attempt).await?;
        self.emit(SystemTime::now(), &Input::Scroll { dx: x, dy: y });
        let wheel = json!({ "type": "mouseWheel", "x": aim.point.x, "y": aim.point.y, "deltaX": x, "deltaY": y });
        self.page
            .guarded(self.page.cdp.call_within::<serde::de::IgnoredAny>(
                "Input.dispatchMouseEvent",
                wheel,
                Duration::from_secs(5),
            ))
            .await?;
        Ok(format!(
            "Turned the wheel over {}, which has no scroll bar of its own.",
            element.label(self.call)
        ))
    }

    /// `block` is `center`, or `nearest` to scroll no more than is needed.
    pub async fn reveal(self, selector: &str, block: &str) -> Result<Element> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Revealed {
            scrolled_by: f64,
        }
        let at = SystemTime::now();
        let attempt = |element: Element, _| async move {
            Ok(element
                .ask::<Verdict<Revealed>>("reveal", json!([block]))
                .await?
                .within(&element.frame))
        };
        let (element, revealed) = self.retry(selector, attempt).await?;
        self.emit(at, &Input::Scroll { dx: 0.0, dy: revealed.scrolled_by });
        Ok(element)
    }
}
