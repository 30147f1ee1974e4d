use tabwright_pixels::{Picture, Rect, Resampler, Shape, Sprite};

use super::text::{BUILT_IN, Typesetter};
use crate::plan::Timeline;

const COLUMNS: usize = 3;
const STILLS: usize = 12;
/// Twelve of these with their gaps stay within the 1,568 pixels that models read at full size.
const CELL: [f64; 2] = [512.0, 384.0];
const GAP: usize = 6;

/// A grid of stills with their times, for someone who cannot watch the video.
pub struct Sheet {
    pub picture: Picture,
    /// The numbers of the frames that it shows, in order.
    pub frames: Vec<u64>,
    cell: Picture,
    resampler: Resampler,
}

impl Sheet {
    pub fn new(timeline: &Timeline, fps: f64, frame_count: u64) -> Self {
        let [width, height] = timeline.size.map(|edge| edge as f64);
        let scale = (CELL[0] / width).min(CELL[1] / height).min(1.0);
        let [width, height] = [width, height].map(|edge| ((edge * scale) as usize & !1).max(2));

        // One still from each twelfth of the video, at an action or a caption if one falls in it.
        let actions = timeline.actions.iter().map(|action| action.until + 0.1);
        let moments = actions.chain(timeline.markers.iter().map(|marker| marker.at + 0.4));
        let moments: Vec<u64> = moments.map(|at| (at * fps) as u64).collect();
        let mut frames: Vec<u64> = (0..STILLS as u64)
            .map(|i| {
                let part = frame_count * i / STILLS as u64..frame_count * (i + 1) / STILLS as u64;
                moments
                    .iter()
                    .copied()
                    .find(|frame| part.contains(frame))
                    .unwrap_or(part.start.midpoint(part.end))
            })
            .collect();
        frames.dedup();

        let mut picture = Picture::new(
            GAP + COLUMNS * (width + GAP),
            GAP + frames.len().div_ceil(COLUMNS) * (height + GAP),
        );
        picture.fill(picture.area(), [17, 20, 30, 255]);
        Self { picture, frames, cell: Picture::new(width, height), resampler: Resampler::default() }
    }

    pub fn add(&mut self, index: usize, frame: &Picture, seconds: f64, text: &mut Typesetter) {
        let whole = Rect::new(0.0, 0.0, frame.width() as f64, frame.height() as f64);
        self.resampler.resample(frame, whole, &mut self.cell);
        let tenths = (seconds * 10.0) as u64;
        let block = text.set(
            &[(&format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10), 14.0)],
            BUILT_IN,
            200.0,
        );
        let mut label = Sprite::new(block.width as usize + 12, 22);
        label.fill(
            Shape::Rounded(Rect::new(0.0, 0.0, label.width() as f64, 22.0), 5.0),
            [17, 20, 30, 220],
        );
        text.draw(block, &mut label, [255; 4]);
        let bottom = self.cell.height() as i64;
        label.blend(&mut self.cell, 4, bottom - 26, 1.0);
        let (x, y) = (
            index % COLUMNS * (self.cell.width() + GAP),
            index / COLUMNS * (self.cell.height() + GAP),
        );
        self.picture.copy(&self.cell, self.cell.area(), GAP + x, GAP + y);
    }
}
