//! A guide's picture of a step.

use tabwright_pixels::{Picture, Rect, Resampler, Shape, Sprite};

use crate::plan::Shot;
use crate::render::pages::scale_of;

/// In CSS pixels: the least that a picture shows, and the room that it leaves around an element.
const LEAST: [f64; 2] = [800.0, 400.0];
const ROOM: f64 = 70.0;
const WIDEST: f64 = 1600.0;
const MARK: [u8; 4] = [255, 92, 20, 255];

/// The part of `page` around `shown`, or else all of it, with an outline around `marked`. Both are in CSS pixels.
pub fn crop_and_mark(
    page: &Picture,
    shot: &Shot,
    shown: Option<Rect>,
    marked: Option<Rect>,
) -> Picture {
    let scale = scale_of(page, shot);
    let whole = Rect::from(page.area());
    let crop = shown.and_then(|shown| shown.grow(ROOM).scale(scale).intersection(&whole)).map_or(
        whole,
        |around| {
            let (w, h) = (
                around.w.max(LEAST[0] * scale).min(whole.w),
                around.h.max(LEAST[1] * scale).min(whole.h),
            );
            let Rect { x, y, .. } = Rect::around(around.centre(), w, h);
            Rect::new(
                x.clamp(0.0, whole.w - w).floor(),
                y.clamp(0.0, whole.h - h).floor(),
                w.floor(),
                h.floor(),
            )
        },
    );
    let shrink = (WIDEST / crop.w).min(1.0);
    let [width, height] = [crop.w, crop.h].map(|edge| ((edge * shrink) as usize).max(2));
    let mut picture = Picture::new(width, height);
    Resampler::default().resample(page, crop, &mut picture);

    let unit = scale * shrink;
    let inside = Rect::from(picture.area()).grow(-4.0 * unit);
    let place = |css: Rect| {
        css.grow(4.0).scale(scale).shift(-crop.x, -crop.y).scale(shrink).intersection(&inside)
    };
    if let Some(place) = marked.and_then(place) {
        let outer = place.grow(6.0 * unit);
        let (left, top) = (outer.x as i64 & !1, outer.y as i64 & !1);
        let mut outline = Sprite::new(outer.w as usize + 4, outer.h as usize + 4);
        let shape = Shape::Rounded(place.shift(-left as f64, -top as f64), 6.0 * unit);
        outline.stroke(shape, 4.5 * unit, [255; 4]);
        outline.stroke(shape, 3.0 * unit, MARK);
        outline.blend(&mut picture, left, top, 1.0);
    }
    picture
}
