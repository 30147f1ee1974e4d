//! What is drawn over the camera's view: the cursor, the keys of a chord, and the captions.

use tabwright_pixels::{Picture, Rect, Shape, Sprite};

use super::text::{BUILT_IN, Block, Typesetter};
use crate::options::{Overlay, Position};
use crate::plan::{Cue, Pointer};

/// The arrow's outline, with its tip at the origin.
const ARROW: [[f64; 2]; 7] =
    [[0., 0.], [0., 24.], [5.8, 18.6], [9.8, 27.6], [13.6, 26.], [9.7, 17.2], [17.2, 17.2]];

/// How large a 1080p video's pixel is in a video of this size.
pub fn unit([width, height]: [usize; 2]) -> f64 {
    ((width * height) as f64).sqrt() / 1440.0
}

/// A square sprite around `point`, where it goes, and where the point is inside it.
fn sprite_around(point: [f64; 2], reach: f64) -> (Sprite, [i64; 2], [f64; 2]) {
    let corner = point.map(|edge| (edge - reach).floor() as i64 & !1);
    let side = (2.0 * reach) as usize + 4;
    (Sprite::new(side, side), corner, [point[0] - corner[0] as f64, point[1] - corner[1] as f64])
}

pub fn draw_pointer(pointer: &Pointer, frame: &mut Picture) {
    let mut scale = 1.15 * unit([frame.width(), frame.height()]) * pointer.zoom.powf(0.7);
    if let Some((point, spread)) = pointer.ripple {
        let radius = scale * (8.0 + 28.0 * (1.0 - (1.0 - spread).powi(3)));
        let (mut sprite, [x, y], centre) = sprite_around(point, radius + 3.0 * scale);
        sprite.fill(Shape::circle(centre, radius), [255, 255, 255, 70]);
        sprite.fill(Shape::Ring { centre, radius, width: 3.0 * scale }, [255, 176, 32, 255]);
        sprite.blend(frame, x, y, (1.0 - spread * spread) as f32);
        // The arrow dips as the button goes down.
        scale *= 1.0 - 0.15 * (std::f64::consts::PI * (spread * 2.0).min(1.0)).sin();
    }
    let middle = [8.0, 15.0];
    let (mut sprite, [x, y], centre) =
        sprite_around([0, 1].map(|i| pointer.at[i] + middle[i] * scale), 21.0 * scale);
    let outline = |drop: f64| {
        ARROW.map(|[x, y]| {
            [centre[0] + (x - middle[0]) * scale, centre[1] + (y - middle[1] + drop) * scale]
        })
    };
    sprite.paint(Shape::Polygon(&outline(2.0)), 2.0 * scale, 6.0 * scale, [0, 0, 0, 80]);
    sprite.paint(Shape::Polygon(&outline(0.0)), 2.0 * scale, 1.0, [255; 4]);
    sprite.fill(Shape::Polygon(&outline(0.0)), [16, 18, 24, 255]);
    sprite.blend(frame, x, y, pointer.opacity as f32);
}

/// A chord as a row of key caps.
pub fn draw_keys(keys: &[String], video: [usize; 2], text: &mut Typesetter) -> Sprite {
    let unit = unit(video);
    let (size, height, gap) = (38.0 * unit, 68.0 * unit, 12.0 * unit);
    let widths: Vec<f64> = keys
        .iter()
        .take(5)
        .map(|key| (text.set_line(key, size, 300.0 * unit).width + size).max(height))
        .collect();
    let mut sprite = Sprite::new(
        (widths.iter().map(|width| width + gap).sum::<f64>() + gap) as usize,
        (height + 2.0 * gap) as usize,
    );
    sprite.fill(
        Shape::Rounded(
            Rect::new(0.0, 0.0, sprite.width() as f64, sprite.height() as f64),
            22.0 * unit,
        ),
        [17, 20, 30, 235],
    );
    let mut x = gap;
    for (key, width) in keys.iter().zip(widths) {
        let cap = Rect::new(x, gap, width, height);
        sprite.fill(Shape::Rounded(cap, 12.0 * unit), [168, 174, 188, 255]);
        let top = Rect { h: height - 5.0 * unit, ..cap };
        sprite.fill(Shape::Rounded(top, 12.0 * unit), [248, 249, 252, 255]);
        let label = text.set_line(key, size, 300.0 * unit);
        let corner = Rect::around(top.centre(), label.width, label.height);
        text.draw_at(label, &mut sprite, [corner.x, corner.y], [24, 28, 38, 255]);
        x += width + gap;
    }
    sprite
}

pub struct CaptionStyle {
    overlay: Overlay,
    family: String,
    video: [usize; 2],
}

impl CaptionStyle {
    pub fn new(
        overlay: &Overlay,
        video: [usize; 2],
        text: &mut Typesetter,
        warnings: &mut Vec<String>,
    ) -> Self {
        let family = overlay.font.as_ref().and_then(|font| {
            let family = text.find_family(font);
            if family.is_none() {
                warnings.push(format!(
                    "the font {font:?} is not installed, so captions are in {BUILT_IN}"
                ));
            }
            family
        });
        Self { overlay: overlay.clone(), family: family.unwrap_or(BUILT_IN.into()), video }
    }

    /// The cue's text, and the size of the plate behind it. A long text is set smaller until it fits.
    fn set(&self, cue: &Cue, text: &mut Typesetter) -> (Block, [f64; 2], f64) {
        let mut size = f64::from(self.overlay.font_size) * unit(self.video);
        loop {
            let note = cue.note.as_deref().map(|note| (note, size * 0.75));
            let paragraphs: Vec<_> = [(cue.label.as_str(), size)].into_iter().chain(note).collect();
            let block = text.set(&paragraphs, &self.family, self.video[0] as f64 * 0.78);
            let plate = [block.width + 1.6 * size, block.height + 0.8 * size];
            if plate[1] < self.video[1] as f64 * 0.4 || size < 2.0 {
                return (block, plate, size);
            }
            size *= 0.8;
        }
    }

    /// Where the cue goes, and where it goes instead when that is in the way.
    pub fn positions(&self, cue: &Cue, text: &mut Typesetter) -> [Rect; 2] {
        let (_, [w, h], _) = self.set(cue, text);
        let ([video_w, video_h], unit) = (self.video.map(|edge| edge as f64), unit(self.video));
        let margin = ((f64::from(self.overlay.bar_height) * unit - h) / 2.0).max(24.0 * unit);
        let [top, bottom] =
            [margin, video_h - margin - h].map(|y| Rect::new((video_w - w) / 2.0, y, w, h));
        if self.overlay.position == Position::Top { [top, bottom] } else { [bottom, top] }
    }

    pub fn draw(&self, cue: &Cue, text: &mut Typesetter) -> Sprite {
        let (block, [w, h], size) = self.set(cue, text);
        let mut sprite = Sprite::new(w as usize, h as usize);
        let plate = Rect::new(0.0, 0.0, sprite.width() as f64, sprite.height() as f64);
        sprite.fill(Shape::Rounded(plate, size * 0.5), self.overlay.bg_color.0);
        text.draw(block, &mut sprite, self.overlay.text_color.0);
        sprite
    }
}
