//! Covering secrets in captured frames.

use crate::sprite::coverage;
use crate::{Area, Bitmap, JpegError, Rect, Rgba, Shape};

const COVER: Rgba = [44, 48, 58, 255];
/// JPEG codes 16x16 blocks, each of which could carry a trace of anything inside it.
const BLOCK: usize = 16;

/// A frame that shows nothing.
pub fn blank(width: usize, height: usize) -> Result<Vec<u8>, JpegError> {
    Bitmap::new(width, height, COVER).to_jpeg()
}

/// Paints over `rects`, which are in the frame's pixels.
pub fn cover(jpeg: &[u8], rects: &[Rect]) -> Result<Vec<u8>, JpegError> {
    let mut frame = Bitmap::from_jpeg(jpeg)?;
    paint(&mut frame, rects);
    frame.to_jpeg()
}

/// Like [`cover`], but each box looks like a password field. `scale` pixels make a CSS pixel.
pub fn cover_with_dots(jpeg: &[u8], rects: &[Rect], scale: f64) -> Result<Vec<u8>, JpegError> {
    /// Always as many, so that they do not tell the secret's length.
    const DOTS: usize = 12;
    let mut frame = Bitmap::from_jpeg(jpeg)?;
    let (width, height) = frame.size();
    for rect in rects.iter().map(|rect| rect.grow(3.0)) {
        let area = rect.pixels(width, height);
        let beside = frame.pixels().get(area.top * width + area.left.saturating_sub(1));
        let (edge, paper, ink) = match beside.is_some_and(|&pixel| light(pixel) < 110) {
            true => ([110, 116, 130, 255], COVER, [226, 229, 236, 255]),
            false => ([176, 182, 194, 255], [242, 244, 247, 255], COVER),
        };
        frame.fill(area, edge);
        frame.fill(rect.grow(-scale).pixels(width, height), paper);
        let (radius, y) = (3.0 * scale, rect.y + (rect.h / 2.0).min(24.0 * scale));
        let places = (0..DOTS).map(|dot| rect.x + radius * (5.0 + 3.4 * dot as f64));
        for x in places.take_while(|x| x + 3.0 * radius < rect.right() && rect.h > 3.0 * radius) {
            let (dot, Area { left, top, right, bottom }) = (
                Shape::circle([x, y], radius),
                Rect::around([x, y], 3.0 * radius, 3.0 * radius).pixels(width, height),
            );
            for (x, y) in (top..bottom).flat_map(|y| (left..right).map(move |x| (x, y))) {
                let part = coverage(dot.distance(x as f64 + 0.5, y as f64 + 0.5), 1.0);
                frame.pixels_mut()[y * width + x] = std::array::from_fn(|i| {
                    (f32::from(paper[i]) * (1.0 - part) + f32::from(ink[i]) * part) as u8
                });
            }
        }
    }
    frame.to_jpeg()
}

fn paint(frame: &mut Bitmap, rects: &[Rect]) {
    for rect in rects {
        frame.fill(rect.grow(3.0).pixels(frame.width, frame.height), COVER);
    }
}

/// Covers a secret in a frame taken before anyone knew of it. In `known`, a later frame, it shows only at `rects`.
///
/// Wherever the two frames differ the secret may have been, so only the blocks that match `known` or are
/// empty are kept. If that hides much of the frame, all of it is blanked.
pub fn cover_earlier(jpeg: &[u8], known: &Bitmap, rects: &[Rect]) -> Result<Vec<u8>, JpegError> {
    let mut frame = Bitmap::from_jpeg(jpeg)?;
    let (width, height) = frame.size();
    if frame.size() != known.size() {
        return blank(width, height);
    }
    let mut hidden = 0;
    for top in (0..height).step_by(BLOCK) {
        for left in (0..width).step_by(BLOCK) {
            let block = Area {
                left,
                top,
                right: (left + BLOCK).min(width),
                bottom: (top + BLOCK).min(height),
            };
            let indices = || {
                (block.top..block.bottom)
                    .flat_map(|y| y * width + block.left..y * width + block.right)
            };
            let pixels = frame.pixels();
            let flat = indices()
                .all(|i| light(pixels[i]).abs_diff(light(pixels[top * width + left])) <= 3);
            if !flat && indices().any(|i| light(pixels[i]).abs_diff(light(known.pixels()[i])) > 10)
            {
                frame.fill(block, COVER);
                hidden += block.width() * block.height();
            }
        }
    }
    if hidden * 5 > width * height {
        return blank(width, height);
    }
    paint(&mut frame, rects);
    frame.to_jpeg()
}

fn light([r, g, b, _]: Rgba) -> u32 {
    (77 * u32::from(r) + 150 * u32::from(g) + 29 * u32::from(b)) >> 8
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHITE: Rgba = [255; 4];

    /// A white page with a blue banner, and red stripes for a secret.
    fn page(secret: Rect) -> Vec<u8> {
        let mut page = Bitmap::new(320, 200, WHITE);
        page.fill(Rect::new(0.0, 0.0, 320.0, 20.0).pixels(320, 200), [0, 0, 255, 255]);
        for stripe in (0..secret.w as usize).step_by(6) {
            page.fill(
                Rect::new(secret.x + stripe as f64, secret.y, 3.0, secret.h).pixels(320, 200),
                [255, 0, 0, 255],
            );
        }
        page.to_jpeg().unwrap()
    }

    #[test]
    fn a_secret_is_gone_from_an_earlier_frame_wherever_it_was() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..60 {
            let [then, now] =
                [0; 2].map(|_| Rect::new(rng.f64() * 250.0, 40.0 + rng.f64() * 140.0, 60.0, 14.0));
            let known = Bitmap::from_jpeg(&page(now)).unwrap();
            let frame =
                Bitmap::from_jpeg(&cover_earlier(&page(then), &known, &[now]).unwrap()).unwrap();
            assert!(
                frame.pixels().iter().all(|[r, g, ..]| r.saturating_sub(*g) < 60),
                "{then:?} shows"
            );
            assert!(frame.pixels()[5 * 320 + 5][2] > 240, "the banner is kept");
        }
    }

    #[test]
    fn a_frame_unlike_the_known_one_is_blanked() {
        let busy = page(Rect::new(0.0, 30.0, 320.0, 160.0));
        for known in [Bitmap::new(320, 200, WHITE), Bitmap::new(100, 100, WHITE)] {
            assert_eq!(cover_earlier(&busy, &known, &[]).unwrap(), blank(320, 200).unwrap());
        }
    }
}
