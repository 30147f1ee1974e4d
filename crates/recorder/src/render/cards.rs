//! The title and end cards, and the logo.

use image::RgbaImage;
use image::imageops::{FilterType, resize};
use tabwright_pixels::{Backdrop, Picture, Rect, Sprite};

use super::overlays::unit;
use super::text::{BUILT_IN, Typesetter};
use crate::Result;
use crate::edits::{self, Card, Corner, wrong};
use crate::options::Options;

pub struct Logo {
    image: RgbaImage,
    in_corner: Sprite,
    at: [i64; 2],
}

/// `image` at the largest size that fits `room`.
fn sprite_of(image: &RgbaImage, room: [f64; 2]) -> Sprite {
    let (width, height) = (f64::from(image.width()), f64::from(image.height()));
    let scale = (room[0] / width).min(room[1] / height);
    let [width, height] = [width, height].map(|edge| ((edge * scale) as u32).max(1));
    let mut sprite = Sprite::new(width as usize, height as usize);
    for (x, y, pixel) in resize(image, width, height, FilterType::Triangle).enumerate_pixels() {
        sprite.dot(x as i32, y as i32, pixel.0);
    }
    sprite
}

impl Logo {
    pub fn load(logo: &edits::Logo, video: [usize; 2]) -> Result<Self> {
        let unreadable = |why: &dyn std::fmt::Display| {
            wrong(
                "logo",
                format!("{} is not a PNG or JPEG that can be read: {why}", logo.file.display()),
            )
        };
        let bytes = std::fs::read(&logo.file).map_err(|error| unreadable(&error))?;
        let image =
            image::load_from_memory(&bytes).map_err(|error| unreadable(&error))?.into_rgba8();
        let (in_corner, margin) = (
            sprite_of(&image, [200.0, 84.0].map(|edge| edge * unit(video))),
            (32.0 * unit(video)) as i64,
        );
        let far = [
            video[0] as i64 - in_corner.width() as i64 - margin,
            video[1] as i64 - in_corner.height() as i64 - margin,
        ];
        let at = match logo.corner {
            Corner::TopLeft => [margin, margin],
            Corner::TopRight => [far[0], margin],
            Corner::BottomLeft => [margin, far[1]],
            Corner::BottomRight => far,
        };
        Ok(Self { image, in_corner, at })
    }

    pub fn draw(&self, frame: &mut Picture) {
        self.in_corner.blend(frame, self.at[0], self.at[1], 1.0);
    }
}

pub fn draw_card(
    card: &Card,
    logo: Option<&Logo>,
    video: [usize; 2],
    options: &Options,
    text: &mut Typesetter,
) -> Picture {
    let colours = options.background_colours();
    let nowhere = Rect::new(-1e4, -1e4, 0.0, 0.0);
    let mut picture =
        Backdrop { colours, size: video, window: nowhere, radius: 0.0, shadow: 1.0 }.paint();
    let ([width, height], unit) = (video.map(|edge| edge as f64), unit(video));

    let mut size = 84.0 * unit;
    let block = loop {
        let note = card.note.as_deref().map(|note| (note, size * 0.48));
        let paragraphs: Vec<_> = [(card.text.as_str(), size)].into_iter().chain(note).collect();
        let block = text.set(&paragraphs, BUILT_IN, width * 0.8);
        if block.height < height * 0.55 || size < 2.0 {
            break block;
        }
        size *= 0.8;
    };
    let mut words = Sprite::new(block.width as usize + 8, block.height as usize + 8);
    let brightness: u32 = colours
        .iter()
        .map(|&[r, g, b, _]| 3 * u32::from(r) + 6 * u32::from(g) + u32::from(b))
        .sum();
    text.draw(
        block,
        &mut words,
        if brightness > 2 * 10 * 160 { [20, 24, 34, 255] } else { [255; 4] },
    );

    let (logo, gap) =
        (logo.map(|logo| sprite_of(&logo.image, [480.0 * unit, 160.0 * unit])), 36.0 * unit);
    let sprites: Vec<_> = logo.into_iter().chain([words]).collect();
    let mut y = (height + gap
        - sprites.iter().map(|sprite| sprite.height() as f64 + gap).sum::<f64>())
        / 2.0;
    for sprite in sprites {
        sprite.blend(&mut picture, (width - sprite.width() as f64) as i64 / 2, y as i64, 1.0);
        y += sprite.height() as f64 + gap;
    }
    picture
}
