//! Finds what stayed in place while the content around it moved: sticky bars, side bars and floating buttons.

use std::collections::BTreeSet;

use crate::{Area, Picture, Rect};

/// A step in luma from one row to the next that counts as an edge, and the most by which two copies of one differ.
const EDGE: u8 = 16;
const ALIKE: u8 = 10;
/// In CSS pixels: how much of a row is judged at once, and the widest gap inside one part.
const STRETCH: f64 = 32.0;
const GAP: f64 = 28.0;
/// The most that a part reaches beyond its text.
const PADDING: f64 = 16.0;

/// Fewer rows than this can be the same by chance.
const FEWEST_ROWS: usize = 4;

pub(super) struct StillParts {
    /// What is left to slide, once the bars along its sides are taken off.
    pub region: Area,
    pub floating: Vec<Area>,
}

impl StillParts {
    /// The content of `region` has moved up by `distance`.
    pub fn find(
        before: &Picture,
        after: &Picture,
        region: Area,
        distance: isize,
        scale: f64,
    ) -> Self {
        let mut parts = Self { region, floating: Vec::new() };
        let (width, height) = (region.width(), region.height());
        let paper = before.commonest_colour(region).0[0];
        for part in still_boxes(before, after, region, distance, scale) {
            let part = with_padding(part, before, after, paper, scale);
            let (is_wide, is_tall) = (part.width() * 2 > width, part.height() * 2 > height);
            let slides = &mut parts.region;
            if is_wide && part.bottom < region.top + height / 3 {
                slides.top = slides.top.max(part.bottom.next_multiple_of(2));
            } else if is_wide && part.top > region.bottom - height / 3 {
                slides.bottom = slides.bottom.min(part.top & !1);
            } else if is_tall && part.right < region.left + width / 3 {
                slides.left = slides.left.max(part.right.next_multiple_of(2));
            } else if is_tall && part.left > region.right - width / 3 {
                slides.right = slides.right.min(part.left & !1);
            } else if !(is_wide && is_tall) {
                parts.floating.push(Area { left: part.left & !1, top: part.top & !1, ..part });
            }
        }
        parts
    }
}

/// Grows `part` on each side by up to `most` lines, as long as nearly every pixel of a line `belongs` to it.
fn grown(part: Area, whole: Area, most: usize, belongs: &dyn Fn(usize, usize) -> bool) -> Area {
    let is_inside = |line: Area| {
        let pixels =
            (line.top..line.bottom).flat_map(|y| (line.left..line.right).map(move |x| (x, y)));
        pixels.filter(|&(x, y)| belongs(x, y)).count() * 10 >= line.width() * line.height() * 9
    };
    let row = |y: &usize| is_inside(Area { top: *y, bottom: y + 1, ..part });
    let top = part.top - (0..part.top).rev().take(most).take_while(row).count();
    let bottom = part.bottom + (part.bottom..whole.bottom).take(most).take_while(row).count();
    let column = |x: &usize| is_inside(Area { left: *x, right: x + 1, top, bottom });
    let left = part.left - (0..part.left).rev().take(most).take_while(column).count();
    let right = part.right + (part.right..whole.right).take(most).take_while(column).count();
    Area { left, top, right, bottom }
}

/// `part` with its plain surroundings, which have no edges to be known by. `paper` is the luma of the page.
fn with_padding(part: Area, before: &Picture, after: &Picture, paper: u8, scale: f64) -> Area {
    let is_same = |x: usize, y: usize| before.luma(x, y).abs_diff(after.luma(x, y)) <= ALIKE;
    let is_coloured =
        |x: usize, y: usize| is_same(x, y) && before.luma(x, y).abs_diff(paper) > ALIKE;
    let whole = before.area();
    let coloured = grown(part, whole, usize::MAX, &is_coloured);
    // A part of the page's own colour has no end to be seen.
    let padding = if coloured == part { PADDING } else { 2.0 };
    grown(coloured, whole, (padding * scale) as usize, &is_same)
}

/// The boxes around the edges that are at the same place in both pictures, and not where the scroll would put them.
fn still_boxes(
    before: &Picture,
    after: &Picture,
    region: Area,
    distance: isize,
    scale: f64,
) -> Vec<Area> {
    let stretch = (STRETCH * scale).max(8.0) as usize;
    let moved_to = |y: usize, up: isize| {
        y.checked_add_signed(-up).filter(|y| (region.top + 1..region.bottom).contains(y))
    };
    let margin = region.height() / 6;
    let mut boxes: Vec<(Rect, BTreeSet<usize>)> = Vec::new();
    for y in region.top + 1..region.bottom {
        for left in (region.left..region.right).step_by(stretch) {
            let edges = || {
                (left..(left + stretch).min(region.right))
                    .filter(|&x| before.luma(x, y).abs_diff(before.luma(x, y - 1)) > EDGE)
            };
            let count = edges().count();
            let found = |picture: &Picture, row: usize| {
                let is_same = |&x: &usize| {
                    (0..2).all(|up| {
                        before.luma(x, y - up).abs_diff(picture.luma(x, row - up)) <= ALIKE
                    })
                };
                edges().filter(is_same).count() as f64 / count as f64
            };
            if count < 3 || found(after, y) < 0.9 {
                continue;
            }
            let is_still = match (moved_to(y, distance), moved_to(y, -distance)) {
                (Some(row), _) if found(after, row) >= 0.6 => false,
                (_, Some(row)) if found(before, row) >= 0.6 => false,
                // With nothing to compare, like rows of a list could be taken for a part that stays.
                (None, None) => y < region.top + margin || y + margin > region.bottom,
                _ => true,
            };
            if let (true, Some(first), Some(last)) = (is_still, edges().next(), edges().next_back())
            {
                let mut joined = (
                    Rect::new(first as f64, y as f64 - 1.0, (last + 1 - first) as f64, 1.0),
                    BTreeSet::from([y]),
                );
                boxes.retain_mut(|(part, rows)| {
                    let is_near = part.grow(GAP * scale).intersection(&joined.0).is_some();
                    if is_near {
                        joined.0 = joined.0.union(part);
                        joined.1.append(rows);
                    }
                    !is_near
                });
                boxes.push(joined);
            }
        }
    }
    let known = boxes.into_iter().filter(|(_, rows)| rows.len() >= FEWEST_ROWS);
    known.map(|(part, _)| part.pixels(before.width(), before.height())).collect()
}
