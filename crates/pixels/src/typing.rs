use crate::picture::runs;
use crate::{Area, Picture, Rect};

/// Luma further than this from the field's own colour is ink.
const INK: u8 = 24;
/// In CSS pixels: the height of small letters, and that which no letter has.
const LOWEST_LINE: f64 = 7.0;
const TALLEST_LETTER: f64 = 44.0;

/// Shows text that arrived at once as if it were typed, by uncovering it glyph by glyph.
pub struct Typing {
    /// The page with the field filled in, and nothing else that the text caused.
    filled: Picture,
    paper: [u8; 3],
    lines: Vec<Area>,
    /// A line, and the column up to which it shows.
    steps: Vec<(usize, usize)>,
}

impl Typing {
    /// `field` is in the pictures' pixels, of which `scale` make a CSS pixel. `None` if no new text shows in it.
    pub fn new(before: &Picture, after: &Picture, field: Rect, scale: f64) -> Option<Self> {
        let (width, height) = (after.width(), after.height());
        let inside = field.grow(-4.0 * scale).pixels(width, height);
        if before.area() != after.area() || inside.width() < 4 || inside.height() < 4 {
            return None;
        }
        let (paper, share) = after.commonest_colour(inside);
        if share <= 0.25 {
            return None;
        }
        let is_dark =
            |picture: &Picture, x: usize, y: usize| picture.luma(x, y).abs_diff(paper[0]) > INK;
        // A border, a gutter or a scroll bar inside the field would join all its lines.
        let tallest = (TALLEST_LETTER * scale).min(inside.height() as f64 - 1.0) as usize;
        let is_rule = |x: usize| {
            runs(inside.top, inside.bottom, 0.0, |y| is_dark(after, x, y))
                .iter()
                .any(|(top, bottom)| bottom - top > tallest)
        };
        let rules: Vec<bool> = (inside.left..inside.right).map(is_rule).collect();
        let ink = |picture: &Picture, x: usize, y: usize| {
            !rules[x - inside.left] && is_dark(picture, x, y)
        };
        let is_new = |x: usize, y: usize| {
            ink(after, x, y)
                && after.planes[0].row(y)[x].abs_diff(before.planes[0].row(y)[x]) > 2 * INK
        };

        let (mut lines, mut steps) = (Vec::new(), Vec::new());
        let ink_in = |y: usize| (inside.left..inside.right).filter(|&x| ink(after, x, y)).count();
        // A row that is nearly all ink is a border too.
        let rows = (inside.top..inside.bottom)
            .map(ink_in)
            .map(|ink| if ink * 10 > inside.width() * 9 { 0 } else { ink });
        let rows = lines_of(&rows.collect::<Vec<_>>(), inside.top, scale);
        for (i, &(top, bottom)) in rows.iter().enumerate() {
            let glyphs =
                runs(inside.left, inside.right, 0.0, |x| (top..bottom).any(|y| ink(after, x, y)));
            // What was in the field before stays, and so does an icon at its far end.
            let fresh = |&(left, right): &(usize, usize)| {
                (left..right).any(|x| (top..bottom).any(|y| is_new(x, y)))
            };
            let (Some(first), Some(last)) =
                (glyphs.iter().position(fresh), glyphs.iter().rposition(fresh))
            else {
                continue;
            };
            let line = Area {
                left: glyphs[first].0.saturating_sub(1).max(inside.left),
                right: (glyphs[last].1 + 2).min(inside.right),
                top: top
                    .saturating_sub(2)
                    .max(i.checked_sub(1).map_or(inside.top, |above| rows[above].1)),
                bottom: (bottom + 2).min(rows.get(i + 1).map_or(inside.bottom, |below| below.0)),
            };
            for &(left, right) in &glyphs[first..=last] {
                // Letters that touch make one run.
                let letters = ((right - left) * 3 / (2 * (bottom - top))).max(1);
                steps.extend(
                    (1..=letters)
                        .map(|letter| (lines.len(), left + (right - left) * letter / letters)),
                );
            }
            lines.push(line);
        }
        if steps.is_empty() {
            return None;
        }

        let ring = field.grow(5.0 * scale).pixels(width, height);
        let moved = changed(before, after, field.grow(30.0 * scale).pixels(width, height), ring);
        let mut filled = if moved { after.clone() } else { before.clone() };
        filled.copy(after, ring, ring.left, ring.top);
        Some(Self { filled, paper, lines, steps })
    }

    /// How many different pictures the typing has.
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    pub fn draw(&self, step: usize, out: &mut Picture) {
        out.set(&self.filled);
        let Some(&(line, shown)) = self.steps.get(step) else { return };
        out.fill_yuv(Area { left: shown, ..self.lines[line] }, self.paper);
        for &later in &self.lines[line + 1..] {
            out.fill_yuv(later, self.paper);
        }
    }
}

/// Whether much of `area` differs outside `except`, as it does when the page has moved.
fn changed(a: &Picture, b: &Picture, area: Area, except: Area) -> bool {
    let mut count = 0;
    for y in area.top..area.bottom {
        let skip =
            if (except.top..except.bottom).contains(&y) { except.left..except.right } else { 0..0 };
        let (a, b) = (a.planes[0].row(y), b.planes[0].row(y));
        count += (area.left..area.right)
            .filter(|&x| !skip.contains(&x) && a[x].abs_diff(b[x]) > INK)
            .count();
    }
    count * 25 > area.width() * area.height()
}

/// Cuts the rows from `top` on into lines of text, by how much `ink` each has. Lines may touch, or be joined by a caret.
fn lines_of(ink: &[usize], top: usize, scale: f64) -> Vec<(usize, usize)> {
    let (Some(first), Some(last)) =
        (ink.iter().position(|&ink| ink > 0), ink.iter().rposition(|&ink| ink > 0))
    else {
        return Vec::new();
    };
    let (ink, top) = (&ink[first..=last], top + first);
    let lowest_line = (LOWEST_LINE * scale).max(1.0) as usize;
    let most = |rows: &[usize]| rows.iter().copied().max().unwrap_or(0);
    let depth = |y: usize| ink[y] as f64 / most(&ink[..y]).min(most(&ink[y..])) as f64;
    let cuts = lowest_line..ink.len().saturating_sub(lowest_line);
    match cuts.map(|y| (depth(y), y)).min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((depth, y)) if depth < 0.2 => {
            [lines_of(&ink[..y], top, scale), lines_of(&ink[y..], top + y, scale)].concat()
        }
        _ => vec![(top, top + ink.len())],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELD: Rect = Rect::new(10.0, 10.0, 180.0, 30.0);

    fn field_with(letters: usize) -> Picture {
        let mut page = Picture::new(200, 120);
        page.fill(page.area(), [255; 4]);
        for letter in 0..letters {
            page.fill(
                Rect::new(20.0 + 10.0 * letter as f64, 20.0, 6.0, 12.0).pixels(200, 120),
                [0, 0, 0, 255],
            );
        }
        page
    }

    #[test]
    fn new_letters_appear_in_turn_and_what_they_cause_waits() {
        let mut after = field_with(7);
        after.fill(Rect::new(0.0, 100.0, 200.0, 20.0).pixels(200, 120), [255, 0, 0, 255]);
        let typing = Typing::new(&field_with(2), &after, FIELD, 1.0).unwrap();
        assert_eq!(typing.steps(), 5);
        let mut out = Picture::default();
        for step in 0..5 {
            typing.draw(step, &mut out);
            assert!(out == field_with(3 + step), "step {step}");
        }
    }

    #[test]
    fn lines_are_typed_one_after_another_though_a_rule_and_a_caret_join_them() {
        let field = Rect::new(10.0, 10.0, 180.0, 90.0);
        let mut after = field_with(0);
        after.fill(Rect::new(16.0, 10.0, 2.0, 90.0).pixels(200, 120), [90, 90, 90, 255]);
        let before = after.clone();
        for line in 0..3 {
            crate::made_up_page::write_line(
                &mut after,
                line as u64,
                [24, 20 + 15 * line],
                120,
                [0, 0, 0, 255],
            );
        }
        after.fill(Rect::new(150.0, 46.0, 1.0, 18.0).pixels(200, 120), [0, 0, 0, 255]);
        let typing = Typing::new(&before, &after, field, 1.0).unwrap();
        let mut out = Picture::default();
        for step in 0..typing.steps() {
            typing.draw(step, &mut out);
            let ink = |page: &Picture, line: usize| {
                (0..120 * 12)
                    .filter(|i| page.luma(24 + i % 120, 20 + 15 * line + i / 120) < 100)
                    .count()
            };
            for line in 0..2 {
                assert!(
                    ink(&out, line + 1) == 0 || ink(&out, line) == ink(&after, line),
                    "step {step}"
                );
            }
        }
        assert_eq!(typing.lines.len(), 3);
    }

    #[test]
    fn a_field_with_no_new_text_is_left_alone() {
        assert!(Typing::new(&field_with(3), &field_with(0), FIELD, 1.0).is_none());
        assert!(
            Typing::new(&field_with(0), &field_with(3), FIELD.shift(500.0, 0.0), 1.0).is_none()
        );
    }
}
