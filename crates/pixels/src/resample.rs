use std::ops::Range;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x4};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};

use crate::picture::Plane;
use crate::{Picture, Rect};

/// Scales a fractional crop, so that a slow camera move does not jitter.
///
/// The resizer's horizontal pass is vectorised over a pixel's channels and is slow on a single plane.
/// So four rows are woven into one row of four-channel pixels for that pass.
#[derive(Default)]
pub struct Resampler {
    resizer: Resizer,
    tall: Vec<u8>,
    woven: Vec<u8>,
    scaled: Vec<u8>,
}

impl Resampler {
    /// Fills `to` with `crop` of `from`. A crop that reaches outside `from` is cut to fit.
    pub fn resample(&mut self, from: &Picture, crop: Rect, to: &mut Picture) {
        self.resample_changes(from, 0..from.height(), crop, to);
    }

    /// As [`Self::resample`], when only these `rows` of `from` have changed since `to` was filled with the same crop.
    /// Returns whether they show in it.
    pub fn resample_changes(
        &mut self,
        from: &Picture,
        rows: Range<usize>,
        crop: Rect,
        to: &mut Picture,
    ) -> bool {
        let mut shows = false;
        for ((from, to), scale) in from.planes.iter().zip(&mut to.planes).zip([1.0, 0.5, 0.5]) {
            let whole = Rect::new(0.0, 0.0, from.width as f64, from.height as f64);
            let Some(crop) =
                crop.scale(scale).intersection(&whole).filter(|crop| crop.w > 0.0 && crop.h > 0.0)
            else {
                continue;
            };
            let step = crop.h / to.height as f64;
            let reach = 2.0 * step.max(1.0) + 1.0;
            let row_at = |y: f64| (((y - crop.y) / step) as usize).min(to.height);
            let (top, bottom) = (
                row_at(rows.start as f64 * scale - reach),
                row_at(rows.end as f64 * scale + reach + step),
            );
            if top < bottom {
                let y = crop.y + top as f64 * step;
                let part = Rect { y, h: ((bottom - top) as f64 * step).min(whole.h - y), ..crop };
                self.plane(from, part, to, top..bottom);
                shows = true;
            }
        }
        shows
    }

    fn plane(&mut self, from: &Plane, crop: Rect, to: &mut Plane, rows: Range<usize>) {
        let reach = 2.0 * (crop.w / to.width as f64).max(1.0) + 1.0;
        let columns = crop.grow(reach).pixels(from.width, from.height);
        let (width, bands) = (columns.width(), rows.len().div_ceil(4));

        let tall = room(&mut self.tall, width * bands * 4);
        let strip = Rect::new(columns.left as f64, crop.y, width as f64, crop.h);
        pass::<U8>(
            &mut self.resizer,
            &from.data,
            [from.width, from.height],
            strip,
            tall,
            [width, rows.len()],
        );

        let woven = room(&mut self.woven, tall.len());
        for (woven, band) in woven.chunks_exact_mut(width * 4).zip(tall.chunks_exact(width * 4)) {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| &band[row * width..][..width]);
            for ((((out, &a), &b), &c), &d) in
                woven.as_chunks_mut::<4>().0.iter_mut().zip(a).zip(b).zip(c).zip(d)
            {
                *out = (u32::from(a) | u32::from(b) << 8 | u32::from(c) << 16 | u32::from(d) << 24)
                    .to_le_bytes();
            }
        }

        let scaled = room(&mut self.scaled, to.width * bands * 4);
        let strip = Rect::new(crop.x - columns.left as f64, 0.0, crop.w, bands as f64);
        pass::<U8x4>(&mut self.resizer, woven, [width, bands], strip, scaled, [to.width, bands]);

        for y in 0..rows.len() {
            let band = scaled[y / 4 * to.width * 4..].as_chunks::<4>().0;
            let shift = y % 4 * 8;
            for (out, pixel) in to.row_mut(rows.start + y).iter_mut().zip(band) {
                *out = (u32::from_le_bytes(*pixel) >> shift) as u8;
            }
        }
    }
}

/// The start of a buffer that never shrinks, as growing it again would clear it again.
fn room(buffer: &mut Vec<u8>, length: usize) -> &mut [u8] {
    buffer.resize(length.max(buffer.len()), 0);
    &mut buffer[..length]
}

fn pass<P: PixelTrait>(
    resizer: &mut Resizer,
    from: &[u8],
    size: [usize; 2],
    crop: Rect,
    to: &mut [u8],
    out: [usize; 2],
) {
    // Rounding can put a far edge a hair outside the picture, which the resizer refuses.
    let fit = |start: f64, length: f64, limit: usize| {
        if start + length > limit as f64 { length - 1e-6 } else { length }
    };
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom))
        .use_alpha(false)
        .crop(crop.x, crop.y, fit(crop.x, crop.w, size[0]), fit(crop.y, crop.h, size[1]));
    let from = TypedImageRef::<P>::from_buffer(size[0] as u32, size[1] as u32, from)
        .expect("sized by the caller");
    let mut to = TypedImage::<P>::from_buffer(out[0] as u32, out[1] as u32, to)
        .expect("sized by the caller");
    resizer.resize_typed(&from, &mut to, &options).expect("the crop lies inside the picture");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dot_keeps_its_place_to_a_twentieth_of_a_pixel_in_a_slow_zoom() {
        let mut scene = Picture::new(400, 226);
        scene.fill(Rect::new(196.0, 96.0, 8.0, 8.0).pixels(400, 226), [200, 200, 200, 255]);
        let (mut resampler, mut out) = (Resampler::default(), Picture::new(240, 134));
        for step in 0..100 {
            let inset = f64::from(step) * 0.37;
            let crop = Rect::new(inset, inset / 2.0, 400.0 - 2.0 * inset, 226.0 - inset);
            resampler.resample(&scene, crop, &mut out);
            let (mut weight, mut x, mut y) = (0.0, 0.0, 0.0);
            for (i, &luma) in out.planes()[0].iter().enumerate() {
                let light = f64::from(luma) - 16.0;
                weight += light;
                x += light * ((i % 240) as f64 + 0.5);
                y += light * ((i / 240) as f64 + 0.5);
            }
            assert!(
                (x / weight - (200.0 - crop.x) * 240.0 / crop.w).abs() < 0.05,
                "x at step {step}"
            );
            assert!(
                (y / weight - (100.0 - crop.y) * 134.0 / crop.h).abs() < 0.05,
                "y at step {step}"
            );
        }
    }

    #[test]
    fn resampling_only_what_changed_gives_the_same_picture() {
        let mut rng = fastrand::Rng::with_seed(11);
        let mut resampler = Resampler::default();
        for _ in 0..100 {
            let (mut scene, crop) = (
                crate::made_up_page::made_up_page(0),
                Rect::new(rng.f64() * 90.0, rng.f64() * 90.0, 300.0, 60.0 + rng.f64() * 150.0),
            );
            let [mut kept, mut fresh] = [0; 2].map(|_| Picture::new(200, 120));
            resampler.resample(&scene, crop, &mut kept);
            let rows = scene
                .update(&Picture::new(100, rng.usize(1..30)), 120, 2 * rng.usize(..149))
                .unwrap();
            resampler.resample_changes(&scene, rows, crop, &mut kept);
            resampler.resample(&scene, crop, &mut fresh);
            assert!(
                kept.planes()
                    .concat()
                    .iter()
                    .zip(fresh.planes().concat())
                    .all(|(a, b)| a.abs_diff(b) <= 1),
                "{crop:?}"
            );
        }
    }

    #[test]
    fn any_crop_of_a_flat_picture_is_flat() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut resampler = Resampler::default();
        for _ in 0..500 {
            let mut from = Picture::new(rng.usize(2..60), rng.usize(2..60));
            from.fill(from.area(), [10, 200, 90, 255]);
            let mut to = Picture::new(rng.usize(1..60), rng.usize(1..60));
            let crop = Rect::new(
                rng.f64() * 2.0 - 1.0,
                rng.f64(),
                2.0 + rng.f64() * 70.0,
                1.0 + rng.f64() * 70.0,
            );
            resampler.resample(&from, crop, &mut to);
            for (to, from) in to.planes().iter().zip(from.planes()) {
                assert!(to.iter().all(|value| value.abs_diff(from[0]) <= 1), "{crop:?}");
            }
        }
    }
}
