use std::ops::Range;

use crate::Rect;
use crate::picture::Plane;

/// A step in brightness that is surely an edge, and one that surely is none.
const STRONG: i8 = 12;
const WEAK: i8 = 3;

/// Where a picture gets lighter or darker from one row to the next. Text keeps this pattern when a dialog dims it, or
/// when the colour behind it changes. A cell is about two CSS pixels wide and one high.
#[derive(Debug, Clone, Default)]
pub struct Edges {
    pub(crate) width: isize,
    pub(crate) height: isize,
    /// CSS pixels to a row.
    pub(crate) row_height: f64,
    steps: Vec<i8>,
}

/// Cells, which may lie outside the picture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Cells {
    pub x: isize,
    pub y: isize,
    pub w: isize,
    pub h: isize,
}

impl Cells {
    pub fn grow(self, columns: isize, rows: isize) -> Self {
        Self {
            x: self.x - columns,
            y: self.y - rows,
            w: self.w + 2 * columns,
            h: self.h + 2 * rows,
        }
    }
}

/// How two stretches of cells compare.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Likeness {
    /// The cells in which either has an edge, and those of them in which the other has none like it.
    pub edges: u32,
    pub unlike: u32,
}

impl Likeness {
    pub fn of(a: &[i8], b: &[i8]) -> Self {
        let lacks = |a: i8, b: i8| (a >= STRONG) & (b < WEAK) | (a <= -STRONG) & (b > -WEAK);
        let (mut edges, mut unlike) = (0_u16, 0_u16);
        for (&a, &b) in a.iter().zip(b) {
            edges += u16::from((a.abs() >= STRONG) | (b.abs() >= STRONG));
            unlike += u16::from(lacks(a, b) | lacks(b, a));
        }
        Self { edges: edges.into(), unlike: unlike.into() }
    }

    pub fn and(self, other: Self) -> Self {
        Self { edges: self.edges + other.edges, unlike: self.unlike + other.unlike }
    }

    /// Whether there are edges, and at most this share of them is unlike.
    pub fn is_within(self, share: f64) -> bool {
        self.edges >= 4 && f64::from(self.unlike) <= share * f64::from(self.edges)
    }
}

/// Whether a row has the many short edges of text or a picture, which a mere rule has not.
pub(crate) fn is_detailed(row: &[i8]) -> bool {
    let kind = |step: i8| i8::from(step >= STRONG) - i8::from(step <= -STRONG);
    row.windows(2).filter(|pair| kind(pair[0]) != kind(pair[1])).count() >= 6
}

impl Edges {
    /// Of the first `width` by `height` pixels of `luma`, of which `scale` make a CSS pixel.
    pub(crate) fn from_luma(luma: &Plane, [width, height]: [usize; 2], scale: f64) -> Self {
        let rows = (scale.round() as usize).clamp(1, 8);
        let (columns, count) = (width / (2 * rows), height / rows);
        let mut steps = Vec::with_capacity(columns * count);
        let (mut sums, mut above, mut means) = (vec![0_u16; width], Vec::new(), Vec::<i16>::new());
        for band in luma.data.chunks_exact(luma.width * rows).take(count) {
            sums.fill(0);
            for row in band.chunks_exact(luma.width) {
                sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += u16::from(value));
            }
            means.clear();
            // The usual scales have loops of their own, which the compiler can vectorise.
            match rows {
                1 => means.extend(
                    sums.as_chunks::<2>()
                        .0
                        .iter()
                        .map(|cell| (cell.iter().sum::<u16>() / 2) as i16),
                ),
                2 => means.extend(
                    sums.as_chunks::<4>()
                        .0
                        .iter()
                        .map(|cell| (cell.iter().sum::<u16>() / 8) as i16),
                ),
                _ => means.extend(
                    sums.chunks_exact(2 * rows)
                        .map(|cell| (cell.iter().sum::<u16>() / (2 * rows * rows) as u16) as i16),
                ),
            }
            if above.is_empty() {
                above.clone_from(&means);
            }
            steps.extend(
                means.iter().zip(&above).map(|(here, above)| (here - above).clamp(-127, 127) as i8),
            );
            std::mem::swap(&mut above, &mut means);
        }
        Self {
            width: columns as isize,
            height: count as isize,
            row_height: rows as f64 / scale,
            steps,
        }
    }

    /// The cells of a box in CSS pixels.
    pub(crate) fn cells(&self, css: Rect) -> Cells {
        let Rect { x, y, w, h } = css.scale(1.0 / self.row_height);
        let [x, y, w, h] =
            [x / 2.0, y, w / 2.0, h].map(|value| value.round().clamp(-1e6, 1e6) as isize);
        Cells { x, y, w: w.max(1), h: h.max(1) }
    }

    /// The part of `cells` that is inside the picture.
    pub(crate) fn clip(&self, cells: Cells) -> Cells {
        let (x, y) = (cells.x.clamp(0, self.width), cells.y.clamp(0, self.height));
        let (right, bottom) =
            ((cells.x + cells.w).clamp(x, self.width), (cells.y + cells.h).clamp(y, self.height));
        Cells { x, y, w: right - x, h: bottom - y }
    }

    /// `length` cells from `x` on, or none unless all are inside.
    pub(crate) fn row(&self, x: isize, y: isize, length: isize) -> &[i8] {
        if x < 0 || x + length > self.width || !(0..self.height).contains(&y) {
            return &[];
        }
        &self.steps[(y * self.width + x) as usize..][..length as usize]
    }

    /// The rows from the first that differs from `other` to the last.
    pub(crate) fn changed_rows(&self, other: &Self) -> Range<isize> {
        let differs = |&y: &isize| self.row(0, y, self.width) != other.row(0, y, other.width);
        let first = (0..self.height).find(differs);
        first.zip((0..self.height).rfind(differs)).map_or(0..0, |(first, last)| first..last + 1)
    }

    /// Compares `cells` of this with the same cells of `other`.
    pub(crate) fn compare(&self, other: &Self, cells: Cells) -> Likeness {
        let Cells { x, y, w, h } = self.clip(cells);
        let rows = (y..y + h).map(|y| Likeness::of(self.row(x, y, w), other.row(x, y, w)));
        rows.fold(Likeness::default(), Likeness::and)
    }
}
