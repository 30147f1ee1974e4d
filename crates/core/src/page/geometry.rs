//! Points and boxes, and carrying them from a frame out to the viewport.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::attempt::{Attempt, Verdict};
use super::{Element, Frame, frame};
use crate::Result;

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

impl Rect {
    /// From two opposite corners.
    pub(super) fn spanning(corners: &[Point]) -> Option<Self> {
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
    pub(super) async fn to_viewport(
        self: &Arc<Self>,
        mut points: Vec<Point>,
        test: bool,
    ) -> Result<Attempt<Vec<Point>>> {
        #[derive(Deserialize)]
        struct Mapped {
            points: Vec<Point>,
        }
        let (page, mut frame) = (self.page()?, self.clone());
        while let Some(parent) = &frame.parent {
            let parent = page.frame(parent).ok_or_else(frame::gone)?;
            parent.learn_child_frames().await?;
            match parent
                .ask::<Verdict<Mapped>>("fromFrame", json!([frame.id, points, test]))
                .await?
                .within(&parent)
            {
                Ok(mapped) => points = mapped.points,
                Err(obstacle) => return Ok(Err(obstacle)),
            }
            frame = parent;
        }
        Ok(Ok(points))
    }

    pub(super) async fn viewport_box(
        self: &Arc<Self>,
        corners: Vec<Point>,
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
        self.frame.viewport_box(corners).await?.ok_or_else(frame::gone)
    }
}
