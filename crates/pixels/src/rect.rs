use serde::{Deserialize, Serialize};

/// A rectangle with fractional edges. It is stored as `[x, y, w, h]`.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(from = "[f64; 4]", into = "[f64; 4]")]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub w: f64,
    pub h: f64,
}

impl From<[f64; 4]> for Rect {
    fn from([x, y, w, h]: [f64; 4]) -> Self {
        Self { x, y, w, h }
    }
}

impl From<Rect> for [f64; 4] {
    fn from(r: Rect) -> Self {
        [r.x, r.y, r.w, r.h]
    }
}

impl Rect {
    pub const fn new(x: f64, y: f64, w: f64, h: f64) -> Self {
        Self { x, y, w, h }
    }

    pub fn around([x, y]: [f64; 2], w: f64, h: f64) -> Self {
        Self::new(x - w / 2.0, y - h / 2.0, w, h)
    }

    pub fn right(&self) -> f64 {
        self.x + self.w
    }

    pub fn bottom(&self) -> f64 {
        self.y + self.h
    }

    pub fn centre(&self) -> [f64; 2] {
        [self.x + self.w / 2.0, self.y + self.h / 2.0]
    }

    /// Moves each edge outwards, or inwards if `by` is negative.
    pub fn grow(&self, by: f64) -> Self {
        Self::around(self.centre(), (self.w + 2.0 * by).max(0.0), (self.h + 2.0 * by).max(0.0))
    }

    pub fn scale(&self, by: f64) -> Self {
        Self::new(self.x * by, self.y * by, self.w * by, self.h * by)
    }

    pub fn shift(&self, dx: f64, dy: f64) -> Self {
        Self::new(self.x + dx, self.y + dy, self.w, self.h)
    }

    pub fn contains(&self, other: &Rect) -> bool {
        self.x <= other.x
            && self.y <= other.y
            && other.right() <= self.right()
            && other.bottom() <= self.bottom()
    }

    pub fn intersection(&self, other: &Rect) -> Option<Rect> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        (x <= right && y <= bottom).then(|| Rect::new(x, y, right - x, bottom - y))
    }

    /// The box around both.
    pub fn union(&self, other: &Rect) -> Rect {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Rect::new(x, y, self.right().max(other.right()) - x, self.bottom().max(other.bottom()) - y)
    }

    /// The whole pixels that this touches in a picture of the given size.
    pub fn pixels(&self, width: usize, height: usize) -> Area {
        let (left, top) = ((self.x as usize).min(width), (self.y as usize).min(height));
        let right = (self.right().ceil() as usize).clamp(left, width);
        let bottom = (self.bottom().ceil() as usize).clamp(top, height);
        Area { left, top, right, bottom }
    }
}

/// Whole pixels, without the right and bottom edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Area {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl From<Area> for Rect {
    fn from(area: Area) -> Self {
        [area.left, area.top, area.width(), area.height()].map(|value| value as f64).into()
    }
}

impl Area {
    pub fn width(&self) -> usize {
        self.right.saturating_sub(self.left)
    }

    pub fn height(&self) -> usize {
        self.bottom.saturating_sub(self.top)
    }

    /// The same area in a chroma plane.
    pub(crate) fn halved(&self) -> Self {
        Self {
            left: self.left / 2,
            top: self.top / 2,
            right: self.right.div_ceil(2),
            bottom: self.bottom.div_ceil(2),
        }
    }
}
