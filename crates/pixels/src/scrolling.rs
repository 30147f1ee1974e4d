use crate::{Area, Picture};

/// A row is summarised by the mean of this many stretches of it.
const BANDS: usize = 32;

/// Shows a jump of the page as a glide, by sliding the picture from before it into the one from after it.
pub struct Scrolling {
    before: Picture,
    after: Picture,
    /// What moved. Sticky headers and side bars are the same in both pictures, so they fall outside.
    region: Area,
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
        let region = moved(before, after, (17.0 * scale) as usize)?;
        let height = region.height() as isize;
        let distance = match best_shift(&profile(before, region), &profile(after, region), hint) {
            Some(distance) => distance,
            // The two views do not overlap: leave out what lay between them.
            None if hint.abs() > 0.8 * height as f64 => height * hint.signum() as isize,
            None => return None,
        };
        Some(Self { before: before.clone(), after: after.clone(), region, distance })
    }

    /// Draws the page `progress` (0 to 1) of the way through the scroll.
    pub fn draw(&self, progress: f64, out: &mut Picture) {
        // Chroma has half the rows, so both pictures move by even numbers of them.
        let gone = (self.distance as f64 * progress / 2.0).round() as isize * 2;
        let (old, new) = ((&self.before, gone), (&self.after, gone - self.distance));
        let (under, over) = if progress < 0.5 { (new, old) } else { (old, new) };
        out.set(over.0);
        for (picture, up) in [under, over] {
            let Area { top, bottom, .. } = self.region;
            let (rise, fall) = (up.max(0) as usize, (-up).max(0) as usize);
            let part = Area { top: top + rise, bottom: bottom.saturating_sub(fall), ..self.region };
            out.copy(picture, part, part.left, top + fall);
        }
    }
}

/// The box around all that differs, leaving out the scroll bar.
fn moved(a: &Picture, b: &Picture, scrollbar: usize) -> Option<Area> {
    let width = a.width().checked_sub(scrollbar)?;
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
    let error = |shift: usize| {
        let (a, b) = (ahead[shift..].as_flattened(), behind.as_flattened());
        a.iter().zip(b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
    };
    let (longest, enough) = (before.len() * 9 / 10, error(0) * 0.3);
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
    fn a_long_jump_slides_by_one_view_and_another_change_does_not_slide() {
        assert_eq!(Scrolling::new(&view(0), &view(5000), 5000.0, 1.0).unwrap().distance, 180);
        assert!(Scrolling::new(&view(0), &view(5000), 40.0, 1.0).is_none());
        assert!(Scrolling::new(&view(0), &view(0), 40.0, 1.0).is_none());
    }
}
