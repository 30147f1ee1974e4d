use crate::picture::{rgb_of, to_yuv};
use crate::{Picture, Rect, Rgba};

/// An outline, drawn from its signed distance: that gives smooth edges, strokes and shadows alike.
#[derive(Debug, Clone, Copy)]
pub enum Shape<'a> {
    /// A rectangle and the radius of its corners.
    Rounded(Rect, f64),
    Ring {
        centre: [f64; 2],
        radius: f64,
        width: f64,
    },
    Polygon(&'a [[f64; 2]]),
}

impl Shape<'_> {
    pub fn circle(centre: [f64; 2], radius: f64) -> Self {
        Self::Rounded(Rect::around(centre, 2.0 * radius, 2.0 * radius), radius)
    }

    /// Negative inside.
    pub(crate) fn distance(&self, x: f64, y: f64) -> f64 {
        let length = |x: f64, y: f64| (x * x + y * y).sqrt();
        match *self {
            Self::Rounded(rect, radius) => {
                let ([cx, cy], radius) =
                    (rect.centre(), radius.min(rect.w / 2.0).min(rect.h / 2.0));
                let (dx, dy) = (
                    (x - cx).abs() - rect.w / 2.0 + radius,
                    (y - cy).abs() - rect.h / 2.0 + radius,
                );
                (if dx > 0.0 && dy > 0.0 { length(dx, dy) } else { dx.max(dy) }) - radius
            }
            Self::Ring { centre, radius, width } => {
                (length(x - centre[0], y - centre[1]) - radius).abs() - width / 2.0
            }
            Self::Polygon(points) => {
                let (mut nearest, mut inside) = (f64::MAX, false);
                for (a, b) in points.iter().zip(points.iter().cycle().skip(1)) {
                    let (ex, ey, px, py) = (b[0] - a[0], b[1] - a[1], x - a[0], y - a[1]);
                    let along = ((px * ex + py * ey) / (ex * ex + ey * ey)).clamp(0.0, 1.0);
                    nearest = nearest.min((px - ex * along).powi(2) + (py - ey * along).powi(2));
                    inside ^= (a[1] > y) != (b[1] > y) && px < ex * py / ey;
                }
                if inside { -nearest.sqrt() } else { nearest.sqrt() }
            }
        }
    }
}

/// How much of a pixel at `distance` a shape covers, when its edge is `blur` pixels wide.
pub(crate) fn coverage(distance: f64, blur: f64) -> f32 {
    let t = (0.5 - distance / blur).clamp(0.0, 1.0) as f32;
    if blur > 1.0 { t * t * (3.0 - 2.0 * t) } else { t }
}

/// A small translucent picture to lay over a [`Picture`].
#[derive(Debug, Clone)]
pub struct Sprite {
    width: usize,
    height: usize,
    /// Y, U and V, each multiplied by the alpha that follows them.
    pixels: Vec<[f32; 4]>,
}

impl Sprite {
    pub fn new(width: usize, height: usize) -> Self {
        let (width, height) = (width.next_multiple_of(2).max(2), height.next_multiple_of(2).max(2));
        Self { width, height, pixels: vec![[0.0; 4]; width * height] }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn fill(&mut self, shape: Shape, colour: Rgba) {
        self.paint(shape, 0.0, 1.0, colour);
    }

    /// Fills the shape made larger by `spread`, with an edge `blur` pixels wide.
    pub fn paint(&mut self, shape: Shape, spread: f64, blur: f64, colour: Rgba) {
        let (yuv, alpha) = (to_yuv(rgb_of(colour)), f32::from(colour[3]) / 255.0);
        for y in 0..self.height {
            // The next `same` pixels are as far inside or outside the edge as matters.
            let (mut same, mut covered) = (0, 0.0);
            for x in 0..self.width {
                if same == 0 {
                    let distance = shape.distance(x as f64 + 0.5, y as f64 + 0.5) - spread;
                    (same, covered) =
                        (1 + (distance.abs() - blur / 2.0) as usize, coverage(distance, blur));
                }
                same -= 1;
                if covered > 0.0 {
                    self.over(x, y, yuv, alpha * covered);
                }
            }
        }
    }

    /// Draws the shape's outline, `width` pixels wide and outside it.
    pub fn stroke(&mut self, shape: Shape, width: f64, colour: Rgba) {
        let (yuv, alpha) = (to_yuv(rgb_of(colour)), f32::from(colour[3]) / 255.0);
        for i in 0..self.pixels.len() {
            let (x, y) = (i % self.width, i / self.width);
            let distance = shape.distance(x as f64 + 0.5, y as f64 + 0.5) - width / 2.0;
            self.over(x, y, yuv, alpha * coverage(distance.abs() - width / 2.0, 1.0));
        }
    }

    /// Paints one pixel, if it lies inside.
    pub fn dot(&mut self, x: i32, y: i32, colour: Rgba) {
        if (0..self.width as i32).contains(&x) && (0..self.height as i32).contains(&y) {
            self.over(x as usize, y as usize, to_yuv(rgb_of(colour)), f32::from(colour[3]) / 255.0);
        }
    }

    pub(crate) fn over(&mut self, x: usize, y: usize, [luma, u, v]: [f32; 3], alpha: f32) {
        for (under, value) in self.pixels[y * self.width + x].iter_mut().zip([luma, u, v, 1.0]) {
            *under += (value - *under) * alpha;
        }
    }

    /// Lays the sprite over `picture`. Its corner goes to `x`, `y`, rounded down to even numbers.
    pub fn blend(&self, picture: &mut Picture, x: i64, y: i64, opacity: f32) {
        let mix = |under: &mut u8, value: f32, alpha: f32, weight: f32| {
            *under = (f32::from(*under) * (1.0 - alpha * weight) + value * weight + 0.5) as u8;
        };
        // The 2x2 blocks of the sprite that fall inside the picture, and where they land.
        let blocks = |at: i64, length: usize, limit: usize| {
            let at = at >> 1;
            (at.max(0)..(at + length as i64 / 2).min(limit as i64 / 2))
                .map(move |to| ((to - at) as usize, to as usize))
        };
        let (width, height) = (picture.width(), picture.height());
        let [luma, u, v] = &mut picture.planes;
        for (from_y, to_y) in blocks(y, self.height, height) {
            for (from_x, to_x) in blocks(x, self.width, width) {
                let mut sum = [0.0; 4];
                for (dx, dy) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                    let pixel = self.pixels[(2 * from_y + dy) * self.width + 2 * from_x + dx];
                    mix(
                        &mut luma.data[(2 * to_y + dy) * width + 2 * to_x + dx],
                        pixel[0],
                        pixel[3],
                        opacity,
                    );
                    sum = std::array::from_fn(|i| sum[i] + pixel[i]);
                }
                mix(&mut u.row_mut(to_y)[to_x], sum[1], sum[3], opacity / 4.0);
                mix(&mut v.row_mut(to_y)[to_x], sum[2], sum[3], opacity / 4.0);
            }
        }
    }
}
