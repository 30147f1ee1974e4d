mod scrollbar;
mod still_parts;

use scrollbar::Scrollbar;
use still_parts::StillParts;

use crate::{Area, Picture};

/// A row is summarised by the mean of this many stretches of it.
const BANDS: usize = 32;
/// Fewer stretches than this can match by chance.
const FEWEST_COMPARED: u32 = 40;

/// Shows a jump of the page as a glide, by sliding the picture from before it into the one from after it.
pub struct Scrolling {
    /// Before and after.
    ends: [Picture; 2],
    /// The same, without what floats over the content.
    content: [Picture; 2],
    parts: StillParts,
    scrollbar: Option<Scrollbar>,
    /// How far the content moved up.
    distance: isize,
}

impl Scrolling {
    /// `hint` is the distance scrolled, in the pictures' pixels, of which `scale` make a CSS pixel.
    /// `None` if the pictures do not look like a scroll.
    pub fn new(before: &Picture, after: &Picture, hint: f64, scale: f64) -> Option<Self> {
        if before.area() != after.area() {
            return None;
        }
        let changed = differing(before, after, before.width())?;
        let scrollbar = Scrollbar::find(before, after, changed, hint > 0.0, scale);
        // The window's own bar is left out even if its thumb is not recognised.
        let beside_bar = before.width().checked_sub((17.0 * scale) as usize)?;
        let region =
            differing(before, after, scrollbar.as_ref().map_or(beside_bar, |bar| bar.path.left))?;
        let shift = best_shift(&profile(before, region), &profile(after, region), hint);
        if shift.is_none() && hint.abs() <= 0.8 * region.height() as f64 {
            return None;
        }
        // Two views that do not overlap are slid by one view, which leaves out what lay between them.
        let a_view = |region: Area| region.height() as isize * hint.signum() as isize;
        let parts = StillParts::find(before, after, region, shift.unwrap_or(a_view(region)), scale);
        let distance = shift.unwrap_or(a_view(parts.region));
        let content = [(before, after, distance), (after, before, -distance)]
            .map(|(own, other, up)| without_floating(own, other, up, &parts));
        Some(Self { ends: [before.clone(), after.clone()], content, parts, scrollbar, distance })
    }

    /// Draws the page `progress` (0 to 1) of the way through the scroll.
    pub fn draw(&self, progress: f64, out: &mut Picture) {
        let nearer = &self.ends[usize::from(progress >= 0.5)];
        out.set(nearer);
        // Chroma has half the rows, so both pictures move by even numbers of them.
        let gone = (self.distance as f64 * progress / 2.0).round() as isize * 2;
        let mut slid = [(&self.content[0], gone), (&self.content[1], gone - self.distance)];
        if self.distance < 0 {
            slid.reverse();
        }
        // They meet in the middle of what both show, away from the shadows of any bars.
        let region = self.parts.region;
        let (top, bottom) = (region.top as isize, region.bottom as isize);
        let seam =
            (((bottom - slid[0].1) + (top - slid[1].1)) / 2).clamp(top, bottom.max(top)) & !1;
        for ((picture, up), (from, to)) in slid.into_iter().zip([(top, seam), (seam, bottom)]) {
            let [first, last] = [from + up, to + up].map(|row| row.max(0) as usize);
            out.copy(
                picture,
                Area { top: first, bottom: last, ..region },
                region.left,
                from as usize,
            );
        }
        for &part in &self.parts.floating {
            out.copy(nearer, part, part.left, part.top);
        }
        if let Some(scrollbar) = &self.scrollbar {
            scrollbar.draw(&self.ends[0], &self.ends[1], progress, out);
        }
    }
}

/// `own`, with what its floating parts hide taken from `other`, where that shows it `up` rows higher.
fn without_floating(own: &Picture, other: &Picture, up: isize, parts: &StillParts) -> Picture {
    let mut content = own.clone();
    for &part in &parts.floating {
        content.fill_yuv(part, own.yuv_at(part.left.saturating_sub(2), part.top));
        for y in (part.top..part.bottom).step_by(2) {
            let is_shown = |row: &usize| {
                (parts.region.top..parts.region.bottom).contains(row)
                    && !(part.top..part.bottom).contains(row)
            };
            if let Some(row) = y.checked_add_signed(-up).filter(is_shown) {
                content.copy(other, Area { top: row, bottom: row + 2, ..part }, part.left, y);
            }
        }
    }
    content
}

/// The box around all that differs in the first `width` columns.
fn differing(a: &Picture, b: &Picture, width: usize) -> Option<Area> {
    let mut found: Option<Area> = None;
    for y in 0..a.height() {
        let mut pairs = a.planes[0].row(y)[..width].iter().zip(&b.planes[0].row(y)[..width]);
        let differ = |(a, b): (&u8, &u8)| a.abs_diff(*b) > 5;
        let Some(left) = pairs.clone().position(differ) else { continue };
        let right = pairs.rposition(differ).unwrap_or(left) + 1;
        let seen = found.unwrap_or(Area { left, top: y, right, bottom: y });
        found = Some(Area {
            left: seen.left.min(left),
            top: seen.top,
            right: seen.right.max(right),
            bottom: y + 1,
        });
    }
    found
        .map(|area| Area { left: area.left & !1, top: area.top & !1, ..area })
        .filter(|area| area.width() >= BANDS)
}

fn profile(picture: &Picture, region: Area) -> Vec<[u8; BANDS]> {
    let stretch = region.width() / BANDS;
    let summary = |y: usize| {
        let row = &picture.planes[0].row(y)[region.left..];
        std::array::from_fn(|band| {
            (row[band * stretch..][..stretch].iter().map(|&luma| u32::from(luma)).sum::<u32>()
                / stretch as u32) as u8
        })
    };
    (region.top..region.bottom).map(summary).collect()
}

/// The shift in the direction of `hint` that makes the two profiles match, if one does.
fn best_shift(before: &[[u8; BANDS]], after: &[[u8; BANDS]], hint: f64) -> Option<isize> {
    let (ahead, behind) = if hint > 0.0 { (before, after) } else { (after, before) };
    let (ahead, behind) = (ahead.as_flattened(), behind.as_flattened());
    // What is the same in both is empty, or did not move.
    let changed: Vec<u8> =
        ahead.iter().zip(behind).map(|(a, b)| u8::from(a.abs_diff(*b) > 1)).collect();
    let error = |shift: usize| {
        let pairs = ahead[shift * BANDS..].iter().zip(behind);
        let (mut sum, mut count) = (0, 0);
        for ((a, b), (a_changed, b_changed)) in
            pairs.zip(changed[shift * BANDS..].iter().zip(&changed))
        {
            let counts = a_changed & b_changed;
            (sum, count) = (sum + u32::from(a.abs_diff(*b) * counts), count + u32::from(counts));
        }
        if count < FEWEST_COMPARED { f64::MAX } else { f64::from(sum) / f64::from(count) }
    };
    let (longest, enough) = (before.len() * 9 / 10, error(0).min(255.0) * 0.3);
    // Rows of a table match at many shifts, so the distance that the browser reported goes first.
    let reported = hint.abs().round() as usize;
    let shift = if (1..longest).contains(&reported) && error(reported) < enough {
        reported
    } else if reported >= longest {
        return None;
    } else {
        let scored = (1..longest).map(|shift| (shift, error(shift)));
        scored.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|best| best.1 < enough)?.0
    };
    Some(shift as isize * hint.signum() as isize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up_page::{made_up_page, write_line};

    /// A view of a long page of random grey rows, under a sticky header.
    fn view(offset: usize) -> Picture {
        let mut page = Picture::new(200, 200);
        for y in 20..200 {
            let grey = fastrand::Rng::with_seed((offset + y) as u64).u8(..);
            page.fill(Area { left: 0, top: y, right: 180, bottom: y + 1 }, [grey, grey, grey, 255]);
        }
        page.fill(Area { left: 0, top: 0, right: 200, bottom: 20 }, [0, 0, 255, 255]);
        page
    }

    #[test]
    fn the_views_in_between_are_those_a_slow_scroll_would_show() {
        let mut out = Picture::default();
        for (from, to, hint) in [(0, 80, 80.0), (80, 0, -80.0), (0, 80, 50.0)] {
            let scrolling = Scrolling::new(&view(from), &view(to), hint, 1.0).unwrap();
            for quarter in 0..=4 {
                scrolling.draw(quarter as f64 / 4.0, &mut out);
                assert!(
                    out == view((from * (4 - quarter) + to * quarter) / 4),
                    "{from} to {to}, quarter {quarter}"
                );
            }
        }
    }

    #[test]
    fn bars_and_buttons_hold_still_and_the_thumb_glides() {
        let page = |offset: usize| {
            let mut page = made_up_page(offset);
            // The bar changes with the scroll, as one does that gains a title.
            page.fill(Area { left: 0, top: 0, right: 400, bottom: 40 }, [30, 30, 90, 255]);
            write_line(&mut page, 7, [150, 14], 230, [255; 4]);
            write_line(&mut page, u64::from(offset > 0), [10, 14], 100, [255; 4]);
            page.fill(Area { left: 320, top: 230, right: 370, bottom: 260 }, [200, 0, 0, 255]);
            write_line(&mut page, 8, [330, 239], 30, [255; 4]);
            page.fill(Area { left: 384, top: 0, right: 400, bottom: 300 }, [250, 250, 250, 255]);
            let thumb =
                Area { left: 388, top: 20 + offset / 2, right: 396, bottom: 80 + offset / 2 };
            page.fill(thumb, [120, 120, 120, 255]);
            page
        };
        let mut out = Picture::default();
        for (from, to) in [(0, 128), (128, 0), (16, 48)] {
            let scrolling =
                Scrolling::new(&page(from), &page(to), to as f64 - from as f64, 1.0).unwrap();
            for quarter in 1..4 {
                scrolling.draw(quarter as f64 / 4.0, &mut out);
                let real = page((from * (4 - quarter) + to * quarter) / 4);
                let wrong = |x: usize, y: usize| {
                    // Neither picture has the bar's title half way, nor all that the button hides.
                    let is_near_button = y >= 226 && (316..374).contains(&x);
                    let is_button = (230..260).contains(&y) && (320..370).contains(&x);
                    let is_unknown = y < 40 && x < 150 || is_near_button && !is_button;
                    !is_unknown && out.luma(x, y).abs_diff(real.luma(x, y)) > 30
                };
                let count = (0..400 * 300).filter(|i| wrong(i % 400, i / 400)).count();
                assert!(count == 0, "{from} to {to}, quarter {quarter}: {count} pixels differ");
            }
        }
    }

    #[test]
    fn a_long_jump_slides_by_one_view_and_another_change_does_not_slide() {
        assert_eq!(Scrolling::new(&view(0), &view(5000), 5000.0, 1.0).unwrap().distance, 180);
        assert!(Scrolling::new(&view(0), &view(5000), 40.0, 1.0).is_none());
        assert!(Scrolling::new(&view(0), &view(0), 40.0, 1.0).is_none());
    }
}
