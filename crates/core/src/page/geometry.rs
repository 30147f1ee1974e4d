//! A type for each coordinate space, and the way from a frame out to the viewport.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::frames::gone;
use super::input::{Attempt, EngineAnswer};
use super::{Element, Frame};
use crate::base::Result;

/// In CSS pixels of the viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// In CSS pixels of the viewport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// A distance in CSS pixels, which is the same in every space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offset {
    pub dx: f64,
    pub dy: f64,
}

/// In CSS pixels from the corner of the main document, however far it is scrolled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub struct DocumentRect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// In CSS pixels of one frame, as its own scripts count them. It is only ever handed back to that frame.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FramePoint {
    x: f64,
    y: f64,
}

/// A point on its way out of a frame: fractions of an inner frame's size, or pixels of the main frame's viewport.
/// [`Frame::to_viewport`] makes a [`Point`] of it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct FramePosition {
    x: f64,
    y: f64,
}

impl std::ops::Add<Offset> for Point {
    type Output = Self;

    fn add(self, Offset { dx, dy }: Offset) -> Self {
        Self { x: self.x + dx, y: self.y + dy }
    }
}

impl DocumentRect {
    /// `viewport` is the part of the document that is in view.
    pub(crate) fn from_viewport(Rect { x, y, width, height }: Rect, viewport: Self) -> Self {
        Self { x: x + viewport.x, y: y + viewport.y, width, height }
    }

    pub(crate) fn to_viewport(self, viewport: Self) -> Rect {
        Rect {
            x: self.x - viewport.x,
            y: self.y - viewport.y,
            width: self.width,
            height: self.height,
        }
    }

    pub(crate) fn contains(self, inner: Self) -> bool {
        inner.x >= self.x
            && inner.y >= self.y
            && inner.x + inner.width <= self.x + self.width
            && inner.y + inner.height <= self.y + self.height
    }
}

impl Rect {
    /// From two opposite corners.
    pub(crate) fn spanning(corners: &[Point]) -> Option<Self> {
        let [a, b] = corners else { return None };
        Some(Self {
            x: a.x.min(b.x),
            y: a.y.min(b.y),
            width: (a.x - b.x).abs(),
            height: (a.y - b.y).abs(),
        })
    }
}

impl Frame {
    /// `points` are as this frame's engine gave them. With `test`, the first must be reachable through every frame.
    pub(crate) async fn to_viewport(
        self: &Arc<Self>,
        mut points: Vec<FramePosition>,
        test: bool,
    ) -> Result<Attempt<Vec<Point>>> {
        #[derive(Deserialize)]
        struct Mapped {
            points: Vec<FramePosition>,
        }
        let (page, mut frame) = (self.page()?, self.clone());
        while let Some(parent) = &frame.parent {
            let parent = page.frame(parent).ok_or_else(gone)?;
            parent.learn_child_frames().await?;
            match parent
                .ask::<EngineAnswer<Mapped>>("fromFrame", json!([frame.id, points, test]))
                .await?
                .within(&parent)
            {
                Ok(mapped) => points = mapped.points,
                Err(obstacle) => return Ok(Err(obstacle)),
            }
            frame = parent;
        }
        Ok(Ok(points.into_iter().map(|FramePosition { x, y }| Point { x, y }).collect()))
    }

    pub(crate) async fn viewport_box(
        self: &Arc<Self>,
        corners: Vec<FramePosition>,
    ) -> Result<Option<Rect>> {
        Ok(self
            .to_viewport(corners, false)
            .await?
            .ok()
            .and_then(|corners| Rect::spanning(&corners)))
    }
}

impl Element {
    pub async fn bounds(&self) -> Result<Rect> {
        let corners = self.ask("corners", json!([])).await?;
        self.frame.viewport_box(corners).await?.ok_or_else(gone)
    }
}

impl Point {
    /// The point that lies this fraction of the way to `to`.
    pub(crate) fn towards(self, to: Self, fraction: f64) -> Self {
        Self { x: self.x + (to.x - self.x) * fraction, y: self.y + (to.y - self.y) * fraction }
    }
}
