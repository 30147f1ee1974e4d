use std::ops::Range;

use crate::{Area, Bitmap};

/// Red, green, blue and straight alpha.
pub type Rgba = [u8; 4];

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Plane {
    pub width: usize,
    pub height: usize,
    pub data: Vec<u8>,
}

impl Plane {
    pub fn reshape(&mut self, width: usize, height: usize, value: u8) {
        (self.width, self.height) = (width, height);
        self.data.resize(width * height, value);
    }

    pub fn row(&self, y: usize) -> &[u8] {
        &self.data[y * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [u8] {
        &mut self.data[y * self.width..][..self.width]
    }

    fn copy(&mut self, from: &Plane, area: Area, x: usize, y: usize) {
        let width =
            area.right.min(from.width).saturating_sub(area.left).min(self.width.saturating_sub(x));
        let height = area
            .bottom
            .min(from.height)
            .saturating_sub(area.top)
            .min(self.height.saturating_sub(y));
        for row in (0..height).take_while(|_| width > 0) {
            self.row_mut(y + row)[x..x + width]
                .copy_from_slice(&from.row(area.top + row)[area.left..][..width]);
        }
    }
}

/// A picture in the encoder's own format: planar 4:2:0, BT.709, limited range.
/// Composing in it moves 1.5 bytes a pixel instead of 4, and converts colours once per captured frame.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Picture {
    pub(crate) planes: [Plane; 3],
}

pub(crate) fn to_yuv([r, g, b]: [f32; 3]) -> [f32; 3] {
    [
        16.0 + 0.1826 * r + 0.6142 * g + 0.0620 * b,
        128.0 - 0.1006 * r - 0.3386 * g + 0.4392 * b,
        128.0 + 0.4392 * r - 0.3989 * g - 0.0403 * b,
    ]
}

pub(crate) fn rgb_of([r, g, b, _]: Rgba) -> [f32; 3] {
    [r, g, b].map(f32::from)
}

impl Picture {
    /// A black picture.
    pub fn new(width: usize, height: usize) -> Self {
        let mut picture = Self::default();
        picture.reshape(width, height);
        picture
    }

    pub(crate) fn reshape(&mut self, width: usize, height: usize) {
        self.planes[0].reshape(width, height, 16);
        for plane in &mut self.planes[1..] {
            plane.reshape(width.div_ceil(2), height.div_ceil(2), 128);
        }
    }

    pub fn width(&self) -> usize {
        self.planes[0].width
    }

    pub fn height(&self) -> usize {
        self.planes[0].height
    }

    pub fn area(&self) -> Area {
        Area { left: 0, top: 0, right: self.width(), bottom: self.height() }
    }

    /// The Y, U and V planes, without padding.
    pub fn planes(&self) -> [&[u8]; 3] {
        self.planes.each_ref().map(|plane| plane.data.as_slice())
    }

    /// Becomes a copy of `other` without allocating again.
    pub fn set(&mut self, other: &Picture) {
        for (plane, from) in self.planes.iter_mut().zip(&other.planes) {
            (plane.width, plane.height) = (from.width, from.height);
            plane.data.clone_from(&from.data);
        }
    }

    /// Copies `area` of `from` to `x`, `y`, clipped to both pictures.
    pub fn copy(&mut self, from: &Picture, area: Area, x: usize, y: usize) {
        self.planes[0].copy(&from.planes[0], area, x, y);
        for i in 1..3 {
            self.planes[i].copy(&from.planes[i], area.halved(), x / 2, y / 2);
        }
    }

    /// Copies all of `from` to `x`, `y`, which are even. Returns the rows in which that changed anything.
    pub fn update(&mut self, from: &Picture, x: usize, y: usize) -> Option<Range<usize>> {
        let mut changed: Option<Range<usize>> = None;
        for ((plane, from), step) in self.planes.iter_mut().zip(&from.planes).zip([1, 2, 2]) {
            let (x, y) = (x / step, y / step);
            let width = from.width.min(plane.width.saturating_sub(x));
            for row in
                (0..from.height.min(plane.height.saturating_sub(y))).take_while(|_| width > 0)
            {
                let (old, new) =
                    (&mut plane.row_mut(y + row)[x..x + width], &from.row(row)[..width]);
                if old != new {
                    old.copy_from_slice(new);
                    let (top, bottom) = ((y + row) * step, (y + row + 1) * step);
                    changed = Some(
                        changed
                            .map_or(top..bottom, |rows| rows.start.min(top)..rows.end.max(bottom)),
                    );
                }
            }
        }
        changed
    }

    pub fn fill(&mut self, area: Area, colour: Rgba) {
        self.fill_yuv(area, to_yuv(rgb_of(colour)).map(|value| (value + 0.5) as u8));
    }

    pub(crate) fn fill_yuv(&mut self, area: Area, yuv: [u8; 3]) {
        for ((plane, area), value) in
            self.planes.iter_mut().zip([area, area.halved(), area.halved()]).zip(yuv)
        {
            let right = area.right.min(plane.width);
            for y in area.top..area.bottom.min(plane.height) {
                plane.row_mut(y)[area.left.min(right)..right].fill(value);
            }
        }
    }

    pub(crate) fn luma(&self, x: usize, y: usize) -> u8 {
        self.planes[0].data[y * self.planes[0].width + x]
    }

    pub(crate) fn yuv_at(&self, x: usize, y: usize) -> [u8; 3] {
        let [luma, u, v] = &self.planes;
        [luma.row(y)[x], u.row(y / 2)[x / 2], v.row(y / 2)[x / 2]]
    }

    /// The colour that most of `area` has, and how much of it (0 to 1) that is.
    pub(crate) fn commonest_colour(&self, area: Area) -> ([u8; 3], f64) {
        let mut counts = [(0, (0, 0)); 256];
        for (x, y) in
            (area.top..area.bottom).flat_map(|y| (area.left..area.right).map(move |x| (x, y)))
        {
            let entry = &mut counts[usize::from(self.luma(x, y))];
            *entry = (entry.0 + 1, (x, y));
        }
        let (count, (x, y)) = counts.into_iter().max().unwrap_or_default();
        (self.yuv_at(x, y), f64::from(count) / (area.width() * area.height()).max(1) as f64)
    }

    /// Becomes `bitmap`, converted.
    pub fn convert(&mut self, bitmap: &Bitmap) {
        self.reshape(bitmap.width, bitmap.height);
        let [luma, u, v] = &mut self.planes;
        let pixels = bitmap.pixels();
        // Eight-bit weights keep the sums within 16 bits, which every SIMD baseline can multiply.
        for (out, pixel) in luma.data.iter_mut().zip(pixels) {
            let pixel = u32::from_le_bytes(*pixel);
            let [r, g, b] = [pixel, pixel >> 8, pixel >> 16].map(|channel| (channel & 255) as u16);
            *out = ((47 * r + 157 * g + 16 * b + 0x1060) >> 8) as u8;
        }
        for y in 0..u.height {
            let [upper, lower] = [2 * y, (2 * y + 1).min(bitmap.height - 1)]
                .map(|y| &pixels[y * bitmap.width..][..bitmap.width]);
            let ((upper, upper_rest), (lower, lower_rest)) =
                (upper.as_chunks::<2>(), lower.as_chunks::<2>());
            let (u, v) = (u.row_mut(y), v.row_mut(y));
            for (((u, v), a), b) in u.iter_mut().zip(v.iter_mut()).zip(upper).zip(lower) {
                (*u, *v) = chroma([a[0], a[1], b[0], b[1]]);
            }
            if let ([a], [b]) = (upper_rest, lower_rest) {
                (u[upper.len()], v[upper.len()]) = chroma([*a, *a, *b, *b]);
            }
        }
    }

    pub fn to_bitmap(&self) -> Bitmap {
        let mut bitmap = Bitmap::new(self.width(), self.height(), [0; 4]);
        for (i, pixel) in bitmap.pixels_mut().iter_mut().enumerate() {
            let [y, u, v] = self.yuv_at(i % self.width(), i / self.width()).map(f32::from);
            let (y, u, v) = (1.1644 * (y - 16.0) + 0.5, u - 128.0, v - 128.0);
            *pixel = [
                (y + 1.7927 * v) as u8,
                (y - 0.2132 * u - 0.5329 * v) as u8,
                (y + 2.1124 * u) as u8,
                255,
            ];
        }
        bitmap
    }
}

/// The stretches of `from..to` where `test` holds, joined across gaps of up to `gap`.
pub(crate) fn runs(
    from: usize,
    to: usize,
    gap: f64,
    test: impl Fn(usize) -> bool,
) -> Vec<(usize, usize)> {
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for i in (from..to).filter(|&i| test(i)) {
        match runs.last_mut() {
            Some(run) if i <= run.1 + gap as usize => run.1 = i + 1,
            _ => runs.push((i, i + 1)),
        }
    }
    runs
}

/// U and V of the mean of four pixels.
#[inline(always)]
fn chroma(pixels: [Rgba; 4]) -> (u8, u8) {
    let [a, b, c, d] = pixels.map(u32::from_le_bytes);
    const TWO: u32 = 0x00ff_00ff;
    let red_blue = (a & TWO) + (b & TWO) + (c & TWO) + (d & TWO) + 0x0002_0002;
    let green = (a & 0xff00) + (b & 0xff00) + (c & 0xff00) + (d & 0xff00) + 0x200;
    let [r, g, b] =
        [red_blue >> 2, green >> 10, red_blue >> 18].map(|channel| (channel & 255) as u16);
    (
        ((0x8080 + 112 * b - 26 * r - 86 * g) >> 8) as u8,
        ((0x8080 + 112 * r - 102 * g - 10 * b) >> 8) as u8,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flat_colour_of_any_size_survives_conversion() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut picture = Picture::default();
        for _ in 0..2000 {
            let colour = [rng.u8(..), rng.u8(..), rng.u8(..), 255];
            picture.convert(&Bitmap::new(rng.usize(1..8), rng.usize(1..8), colour));
            for pixel in picture.to_bitmap().pixels() {
                assert!(
                    pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 3),
                    "{colour:?} became {pixel:?}"
                );
            }
        }
    }
}
