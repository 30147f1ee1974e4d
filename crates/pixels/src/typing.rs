use crate::{Area, Picture, Rect};

/// Luma further than this from the field's own colour is ink.
const INK: u8 = 24;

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
        let paper = paper(after, inside)?;
        let ink = |picture: &Picture, x: usize, y: usize| {
            picture.planes[0].row(y)[x].abs_diff(paper[0]) > INK
        };
        let is_new = |x: usize, y: usize| {
            ink(after, x, y)
                && after.planes[0].row(y)[x].abs_diff(before.planes[0].row(y)[x]) > 2 * INK
        };

        let (mut lines, mut steps) = (Vec::new(), Vec::new());
        let rows = runs(inside.top, inside.bottom, 2.0 * scale, |y| {
            (inside.left..inside.right).any(|x| ink(after, x, y))
        });
        for (top, bottom) in rows {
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
                top: top.saturating_sub(2).max(inside.top),
                bottom: (bottom + 2).min(inside.bottom),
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

/// The colour of most of the field, if it has one.
fn paper(picture: &Picture, inside: Area) -> Option<[u8; 3]> {
    let mut counts = [(0, [0; 3]); 256];
    for y in inside.top..inside.bottom {
        for x in inside.left..inside.right {
            let yuv = picture.yuv_at(x, y);
            let entry = &mut counts[usize::from(yuv[0])];
            *entry = (entry.0 + 1, yuv);
        }
    }
    let (count, yuv) = counts.into_iter().max()?;
    (count * 4 > inside.width() * inside.height()).then_some(yuv)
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

/// The stretches of `from..to` where `test` holds, joined across gaps of up to `gap`.
fn runs(from: usize, to: usize, gap: f64, test: impl Fn(usize) -> bool) -> Vec<(usize, usize)> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for i in (from..to).filter(|&i| test(i)) {
        match runs.last_mut() {
            Some(run) if i <= run.1 + gap as usize => run.1 = i + 1,
            _ => runs.push((i, i + 1)),
        }
    }
    runs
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
    fn a_field_with_no_new_text_is_left_alone() {
        assert!(Typing::new(&field_with(3), &field_with(0), FIELD, 1.0).is_none());
        assert!(
            Typing::new(&field_with(0), &field_with(3), FIELD.shift(500.0, 0.0), 1.0).is_none()
        );
    }
}
