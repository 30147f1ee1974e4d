//! Pages of meaningless text, for tests.

use crate::{Picture, Rect, Rgba};

const LINE_HEIGHT: usize = 24;

/// Draws a line of blots, 12 pixels high, that is the same for the same `seed`.
pub fn write_line(
    page: &mut Picture,
    seed: u64,
    [left, top]: [isize; 2],
    length: isize,
    ink: Rgba,
) {
    let mut rng = fastrand::Rng::with_seed(seed + 1);
    for (x, y) in (0..length).step_by(3).flat_map(|x| (0..12).step_by(2).map(move |y| (x, y))) {
        if rng.bool() {
            let blot = Rect::new((left + x) as f64, (top + y) as f64, 3.0, 2.0);
            page.fill(blot.pixels(page.width(), page.height()), ink);
        }
    }
}

/// 400 by 300 pixels of a long page, from `offset` down. Line `n` begins at 20, 24 `n`.
pub fn made_up_page(offset: usize) -> Picture {
    let mut page = Picture::new(400, 300);
    page.fill(page.area(), [255; 4]);
    for line in offset / LINE_HEIGHT..=(offset + 300) / LINE_HEIGHT {
        let top = (line * LINE_HEIGHT) as isize - offset as isize;
        write_line(&mut page, 100 + line as u64, [20, top], 345, [20, 20, 20, 255]);
    }
    page
}
