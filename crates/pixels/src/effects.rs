//! What an edit can do to a picture: blur a part, dim all but some parts, and fade to another.

use crate::picture::Plane;
use crate::sprite::coverage;
use crate::{Area, Picture, Rect, Shape};

/// The luma and chroma of black.
const BLACK: [u16; 3] = [16, 128, 128];

/// `from` moved `weight` 256ths of the way to `to`.
fn mix(from: u8, to: u16, weight: u16) -> u8 {
    ((u16::from(from) * (256 - weight) + to * weight + 128) >> 8) as u8
}

impl Picture {
    /// Keeps of `rect` only the mean colour of each square of `cell` pixels, and smooths between those.
    pub fn blur(&mut self, rect: Rect, cell: f64) {
        let area = rect.pixels(self.width(), self.height());
        let area = Area { left: area.left & !1, top: area.top & !1, ..area };
        for (plane, (area, cell)) in self.planes.iter_mut().zip([
            (area, cell),
            (area.halved(), cell / 2.0),
            (area.halved(), cell / 2.0),
        ]) {
            if area.width() > 0 && area.height() > 0 {
                blur(plane, area, (cell as usize).max(1));
            }
        }
    }

    /// Darkens all but `lit`, whose corners have this `radius`. `strength` is from 0 to 1.
    pub fn dim_around(&mut self, lit: &[Rect], radius: f64, strength: f64) {
        let weight = (strength.clamp(0.0, 1.0) * 256.0) as u16;
        for ((plane, black), scale) in self.planes.iter_mut().zip(BLACK).zip([1.0, 0.5, 0.5]) {
            let shapes: Vec<_> =
                lit.iter().map(|rect| Shape::Rounded(rect.scale(scale), radius * scale)).collect();
            let all = lit.iter().map(|rect| rect.scale(scale).grow(1.0)).reduce(|a, b| a.union(&b));
            let near = all.unwrap_or_default().pixels(plane.width, plane.height);
            for y in 0..plane.height {
                let (left, right) = if (near.top..near.bottom).contains(&y) {
                    (near.left, near.right)
                } else {
                    (0, 0)
                };
                let (row, end) = plane.row_mut(y).split_at_mut(right);
                let (start, middle) = row.split_at_mut(left);
                for far in [start, end] {
                    far.iter_mut().for_each(|value| *value = mix(*value, black, weight));
                }
                for (x, value) in (left..).zip(middle) {
                    let distances =
                        shapes.iter().map(|shape| shape.distance(x as f64 + 0.5, y as f64 + 0.5));
                    let shade = 1.0 - coverage(distances.fold(f64::MAX, f64::min), 1.0);
                    *value = mix(*value, black, (f32::from(weight) * shade) as u16);
                }
            }
        }
    }

    /// Goes `part` (0 to 1) of the way to `other`, which has the same size.
    pub fn fade_to(&mut self, other: &Picture, part: f64) {
        let weight = (part.clamp(0.0, 1.0) * 256.0) as u16;
        for (plane, other) in self.planes.iter_mut().zip(&other.planes) {
            plane
                .data
                .iter_mut()
                .zip(&other.data)
                .for_each(|(value, &to)| *value = mix(*value, to.into(), weight));
        }
    }
}

fn blur(plane: &mut Plane, area: Area, cell: usize) {
    let (columns, rows) = ((area.width() / cell).max(1), (area.height() / cell).max(1));
    let mut sums = vec![(0_u32, 0_u32); columns * rows];
    for y in 0..area.height() {
        let sums = &mut sums[y * rows / area.height() * columns..];
        let row = &plane.row(area.top + y)[area.left..area.right];
        for (column, (sum, count)) in sums[..columns].iter_mut().enumerate() {
            let part = &row[column * row.len() / columns..(column + 1) * row.len() / columns];
            *sum += part.iter().map(|&value| u32::from(value)).sum::<u32>();
            *count += part.len() as u32;
        }
    }
    let means: Vec<f32> =
        sums.iter().map(|&(sum, count)| sum as f32 / count.max(1) as f32).collect();
    // The two cells between whose middles a pixel lies, and how near it is to the second.
    let between = |at: usize, length: usize, cells: usize| {
        let place = ((at as f32 + 0.5) * cells as f32 / length as f32 - 0.5).max(0.0);
        (place as usize, (place as usize + 1).min(cells - 1), place.fract())
    };
    let across: Vec<_> = (0..area.width()).map(|x| between(x, area.width(), columns)).collect();
    for y in 0..area.height() {
        let (upper, lower, down) = between(y, area.height(), rows);
        let line: Vec<f32> = (0..columns)
            .map(|x| means[upper * columns + x] * (1.0 - down) + means[lower * columns + x] * down)
            .collect();
        for (value, &(left, right, along)) in
            plane.row_mut(area.top + y)[area.left..].iter_mut().zip(&across)
        {
            *value = (line[left] * (1.0 - along) + line[right] * along + 0.5) as u8;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up_page::made_up_page;

    #[test]
    fn a_blur_anywhere_leaves_no_sharp_edge_inside_and_nothing_changed_outside() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let rect = Rect::new(
                rng.f64() * 500.0 - 60.0,
                rng.f64() * 400.0 - 60.0,
                rng.f64() * 200.0,
                rng.f64() * 90.0,
            );
            let (sharp, mut page) = (made_up_page(0), made_up_page(0));
            page.blur(rect, 12.0);
            let (inside, near) =
                (rect.grow(-1.0).pixels(400, 300), rect.grow(2.0).pixels(400, 300));
            for (x, y) in (0..400 * 300).map(|i| (i % 400, i / 400)) {
                let is_in = |area: Area| {
                    (area.left..area.right).contains(&x) && (area.top..area.bottom).contains(&y)
                };
                if is_in(inside) && x > inside.left {
                    assert!(page.luma(x, y).abs_diff(page.luma(x - 1, y)) < 22, "{rect:?}");
                } else if !is_in(near) {
                    assert_eq!(page.luma(x, y), sharp.luma(x, y), "{rect:?}");
                }
            }
        }
    }
}
