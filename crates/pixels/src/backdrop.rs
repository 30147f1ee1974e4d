use crate::picture::{rgb_of, to_yuv};
use crate::sprite::coverage;
use crate::{Area, Picture, Rect, Rgba, Shape, Sprite};

/// What lies behind the window: a diagonal gradient and the window's shadow.
#[derive(Debug, Clone, Copy)]
pub struct Backdrop {
    pub colours: [Rgba; 2],
    pub size: [usize; 2],
    pub window: Rect,
    pub radius: f64,
    /// The width of the shadow's soft edge.
    pub shadow: f64,
}

const BAYER: [[f32; 4]; 4] =
    [[0., 8., 2., 10.], [12., 4., 14., 6.], [3., 11., 1., 9.], [15., 7., 13., 5.]];

impl Backdrop {
    fn sampler(&self) -> impl Fn(usize, usize) -> [f32; 3] {
        let [from, to] = self.colours.map(|colour| to_yuv(rgb_of(colour)));
        let shadow = Shape::Rounded(
            self.window.shift(0.0, self.shadow * 0.2),
            self.radius + self.shadow * 0.2,
        );
        let (per_x, per_y) = (0.7 / self.size[0] as f32, 0.3 / self.size[1] as f32);
        move |x, y| {
            let along = x as f32 * per_x + y as f32 * per_y;
            let dark = 0.42 * coverage(shadow.distance(x as f64, y as f64), self.shadow);
            std::array::from_fn(|i| {
                let value = from[i] + (to[i] - from[i]) * along;
                value + ([16.0, 128.0, 128.0][i] - value) * dark
            })
        }
    }

    /// The backdrop, but for the inside of the window.
    pub fn paint(&self) -> Picture {
        let mut picture = Picture::new(self.size[0], self.size[1]);
        let hidden = self.window.grow(-2.0).pixels(self.size[0], self.size[1]);
        let (sample, dithered) = (self.sampler(), self.colours[0] != self.colours[1]);
        let [luma, u, v] = &mut picture.planes;
        for y in 0..self.size[1] {
            let skip = if (hidden.top..hidden.bottom).contains(&y) {
                hidden.left..hidden.right
            } else {
                0..0
            };
            for x in (0..skip.start).chain(skip.end..self.size[0]) {
                let yuv = sample(x, y);
                let round = |x: usize, y: usize| {
                    if dithered { (BAYER[y % 4][x % 4] + 0.5) / 16.0 } else { 0.5 }
                };
                luma.row_mut(y)[x] = (yuv[0] + round(x, y)) as u8;
                if x % 2 == 0 && y % 2 == 0 {
                    u.row_mut(y / 2)[x / 2] = (yuv[1] + round(x / 2, y / 2)) as u8;
                    v.row_mut(y / 2)[x / 2] = (yuv[2] + round(x / 2, y / 2)) as u8;
                }
            }
        }
        picture
    }

    /// Rounds the window's corners in `picture` by painting the backdrop over them.
    pub fn round_corners(&self, picture: &mut Picture) {
        let (sample, outline) = (self.sampler(), Shape::Rounded(self.window, self.radius));
        let Area { left, top, right, bottom } = self.window.pixels(self.size[0], self.size[1]);
        let side = (self.radius as usize + 4).next_multiple_of(2);
        let far = |edge: usize| edge.next_multiple_of(2).saturating_sub(side);
        for (left, top) in
            [(left, top), (far(right), top), (left, far(bottom)), (far(right), far(bottom))]
        {
            let mut corner = Sprite::new(side, side);
            for (x, y) in (0..side * side).map(|i| (left + i % side, top + i / side)) {
                let outside = 1.0 - coverage(outline.distance(x as f64 + 0.5, y as f64 + 0.5), 1.0);
                corner.over(x - left, y - top, sample(x, y), outside);
            }
            corner.blend(picture, left as i64, top as i64, 1.0);
        }
    }
}
