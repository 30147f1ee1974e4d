//! The scroll bar beside a scrolled area, whose thumb moves against the content.

use crate::picture::runs;
use crate::{Area, Picture};

/// In CSS pixels.
const WIDEST: f64 = 18.0;
const SHORTEST_THUMB: f64 = 14.0;
/// Luma that is this close is the same colour.
const ALIKE: u8 = 8;

pub(super) struct Scrollbar {
    /// All that the thumb passes over.
    pub path: Area,
    /// The thumb, with its rounded ends, where it is further up and where it is further down.
    thumbs: [Area; 2],
    /// Whether it goes from the first of these to the second.
    is_downwards: bool,
}

impl Scrollbar {
    /// Looks at the right edge of `changed`, the box around all that differs.
    pub fn find(
        before: &Picture,
        after: &Picture,
        changed: Area,
        is_downwards: bool,
        scale: f64,
    ) -> Option<Self> {
        let (upper, lower) = if is_downwards { (before, after) } else { (after, before) };
        let differs = |x: usize, y: usize| upper.luma(x, y).abs_diff(lower.luma(x, y)) > 2 * ALIKE;
        let stretches =
            |x: usize| runs(changed.top, changed.bottom, 2.0 * scale, |y| differs(x, y));
        let nearest =
            changed.right.saturating_sub((2.0 * WIDEST * scale) as usize).max(changed.left);
        let columns = runs(nearest, changed.right, 0.0, |x| !stretches(x).is_empty());
        let &(left, right) = columns.last()?;
        if !(3.0 * scale..=WIDEST * scale).contains(&((right - left) as f64)) {
            return None;
        }

        // The arrows at a bar's ends change colour too, and a thumb that barely moves changes few rows.
        let x = left.midpoint(right);
        let thumb_at = |picture: &Picture, (top, bottom): (usize, usize)| {
            let (y, height) = (top.midpoint(bottom), picture.height());
            let is_thumb =
                |row: &usize| picture.luma(x, *row).abs_diff(picture.luma(x, y)) <= ALIKE;
            let top = (0..=y).rev().take_while(is_thumb).last()?;
            let bottom = (y..height).take_while(is_thumb).last()? + 1;
            ((bottom - top) as f64 >= SHORTEST_THUMB * scale).then_some((top, bottom))
        };
        let stretches = stretches(x);
        let first = stretches.iter().find_map(|&stretch| thumb_at(upper, stretch))?;
        let last = stretches.iter().rev().find_map(|&stretch| thumb_at(lower, stretch))?;
        let lengths = [first, last].map(|(top, bottom)| bottom - top);
        if stretches.len() > 4
            || last.0 <= first.0
            || lengths[0].abs_diff(lengths[1]) > lengths[0] / 2
        {
            return None;
        }
        let margin = scale.ceil() as usize + 1;
        let area = |top: usize, bottom: usize| Area {
            left: left.saturating_sub(margin) & !1,
            top: top.saturating_sub(margin) & !1,
            right: (right + margin).min(before.width()),
            bottom: (bottom + margin).min(before.height()),
        };
        let thumbs = [first, last].map(|(top, bottom)| area(top, bottom));
        Some(Self { path: area(first.0, last.1), thumbs, is_downwards })
    }

    pub fn draw(&self, before: &Picture, after: &Picture, progress: f64, out: &mut Picture) {
        let (upper, lower, part) = if self.is_downwards {
            (before, after, progress)
        } else {
            (after, before, 1.0 - progress)
        };
        let [from, to] = self.thumbs;
        // The row just above the lower thumb is bare track.
        let track = lower.yuv_at(self.path.left.midpoint(self.path.right), to.top);
        out.fill_yuv(self.path, track);
        let top = from.top + ((to.top - from.top) as f64 * part / 2.0).round() as usize * 2;
        out.copy(upper, from, from.left, top);
    }
}
