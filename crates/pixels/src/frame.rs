use crate::jpeg::{bad, open};
use crate::picture::Plane;
use crate::{Edges, JpegError, Picture};

/// A captured frame as its JPEG holds it: BT.601 at full range. Going from there straight to a [`Picture`] takes half
/// the time that going through RGB does.
#[derive(Default)]
pub struct DecodedFrame {
    size: (usize, usize),
    /// Luma, and then any chroma, each with its padding.
    planes: Vec<Plane>,
    /// The columns and rows of each plane that are not padding.
    used: Vec<(usize, usize)>,
}

impl DecodedFrame {
    /// Becomes the decoded JPEG without allocating again.
    pub fn decode(&mut self, jpeg: &[u8]) -> Result<(), JpegError> {
        self.size = (0, 0);
        let (mut decoder, size) = open(jpeg)?;
        let mut raw = decoder.raw_output();
        raw.set_input_complete();
        let layout =
            raw.layout().zip(raw.num_components()).map(|(all, count)| all[..count].to_vec());
        let is_usable = |layout: &Vec<zune_jpeg::PlaneInfo>| {
            matches!(layout.len(), 1 | 3) && (layout[0].width, layout[0].height) == size
        };
        let layout = layout.filter(is_usable).ok_or_else(|| bad("it is neither grey nor YCbCr"))?;
        self.planes.resize_with(layout.len(), Plane::default);
        for (plane, info) in self.planes.iter_mut().zip(&layout) {
            plane.reshape(info.stride, info.allocated_height, 0);
        }
        let mut buffers: Vec<_> = self.planes.iter_mut().map(|plane| &mut plane.data[..]).collect();
        raw.decode_into_planes(&mut buffers).map_err(bad)?;
        (self.size, self.used) =
            (size, layout.iter().map(|info| (info.width, info.height)).collect());
        Ok(())
    }

    /// For a frame that shows `css_width` CSS pixels.
    pub fn edges(&self, css_width: f64) -> Edges {
        let (width, height) = self.size;
        match self.planes.first().filter(|_| width > 0) {
            Some(luma) => Edges::from_luma(luma, [width, height], width as f64 / css_width),
            None => Edges::default(),
        }
    }

    /// Row `y` of a chroma plane, at half the frame's size whatever the JPEG's own sampling.
    fn chroma(&self, plane: usize, y: usize, out: &mut [i16]) {
        let Some(&(columns, rows)) = self.used.get(plane) else { return out.fill(0) };
        let (row, width) = (self.planes[plane].row(y * rows / self.size.1.div_ceil(2)), out.len());
        if columns == width {
            out.iter_mut().zip(row).for_each(|(out, &value)| *out = i16::from(value) - 128);
        } else {
            out.iter_mut()
                .enumerate()
                .for_each(|(x, out)| *out = i16::from(row[x * columns / width]) - 128);
        }
    }

    /// Makes `picture` show it. The weights are in 256ths or 128ths, which keeps every sum within 16 bits.
    pub fn convert(&self, picture: &mut Picture) {
        let (width, height) = self.size;
        picture.reshape(width, height);
        let [luma, u, v] = &mut picture.planes;
        let [mut blue, mut red] = [0; 2].map(|_| vec![0_i16; u.width]);
        let mut offsets = vec![[0_i16; 2]; u.width];
        for y in 0..u.height {
            self.chroma(1, y, &mut blue);
            self.chroma(2, y, &mut red);
            let outs = u.row_mut(y).iter_mut().zip(v.row_mut(y)).zip(&mut offsets);
            for (((u, v), offset), (&blue, &red)) in outs.zip(blue.iter().zip(&red)) {
                *u = (((229 * blue / 2 + 13 * red + 64) >> 7) + 128).clamp(16, 240) as u8;
                *v = (((17 * blue / 2 + 115 * red + 64) >> 7) + 128).clamp(16, 240) as u8;
                *offset = [((-26 * blue - 47 * red) >> 2) + 16 * 64 + 32; 2];
            }
            for y in 2 * y..(2 * y + 2).min(height) {
                let sources = self.planes[0].row(y).iter().zip(offsets.as_flattened());
                for (out, (&value, &offset)) in luma.row_mut(y).iter_mut().zip(sources) {
                    *out = ((55 * i16::from(value) + offset) >> 6).clamp(16, 235) as u8;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Bitmap;

    #[test]
    fn any_flat_colour_of_any_size_survives_and_damage_is_an_error_or_a_picture() {
        let mut rng = fastrand::Rng::with_seed(10);
        let (mut frame, mut picture) = (DecodedFrame::default(), Picture::default());
        for _ in 0..1000 {
            let colour = [rng.u8(..), rng.u8(..), rng.u8(..), 255];
            let mut jpeg =
                Bitmap::new(rng.usize(1..40), rng.usize(1..40), colour).to_jpeg().unwrap();
            frame.decode(&jpeg).unwrap();
            frame.convert(&mut picture);
            for pixel in picture.to_bitmap().pixels() {
                assert!(
                    pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 4),
                    "{colour:?} became {pixel:?}"
                );
            }
            let at = rng.usize(..jpeg.len());
            jpeg[at] = rng.u8(..);
            if frame.decode(&jpeg).is_ok() {
                frame.convert(&mut picture);
                assert!(picture.width() > 0 && frame.edges(10.0).width <= picture.width() as isize);
            }
        }
    }
}
