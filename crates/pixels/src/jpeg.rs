use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use crate::{Area, Rgba};

/// The longest edge that is decoded. It bounds the memory that a damaged header can ask for.
const MAX_EDGE: usize = 8192;

#[derive(Debug, thiserror::Error)]
#[error("bad JPEG: {0}")]
pub struct JpegError(String);

pub(crate) fn bad(error: impl ToString) -> JpegError {
    JpegError(error.to_string().trim().to_owned())
}

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

pub(crate) fn open(jpeg: &[u8]) -> Result<(Decoder<'_>, (usize, usize)), JpegError> {
    let options = DecoderOptions::default()
        .jpeg_set_out_colorspace(ColorSpace::RGBA)
        .set_max_width(MAX_EDGE)
        .set_max_height(MAX_EDGE);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(jpeg), options);
    decoder.decode_headers().map_err(bad)?;
    let size = decoder
        .dimensions()
        .filter(|&(w, h)| w > 0 && h > 0)
        .ok_or_else(|| bad("it has no size"))?;
    Ok((decoder, size))
}

/// Width and height, from the header alone.
pub fn jpeg_size(jpeg: &[u8]) -> Result<(usize, usize), JpegError> {
    Ok(open(jpeg)?.1)
}

/// An opaque RGBA picture, as JPEGs are read and written.
#[derive(Debug, Clone, Default)]
pub struct Bitmap {
    pub(crate) width: usize,
    pub(crate) height: usize,
    data: Vec<u8>,
}

impl Bitmap {
    pub fn new(width: usize, height: usize, colour: Rgba) -> Self {
        Self { width, height, data: colour.repeat(width * height) }
    }

    pub fn from_jpeg(jpeg: &[u8]) -> Result<Self, JpegError> {
        let mut bitmap = Self::default();
        bitmap.decode(jpeg)?;
        Ok(bitmap)
    }

    /// Becomes the decoded picture without allocating again.
    pub fn decode(&mut self, jpeg: &[u8]) -> Result<(), JpegError> {
        let (mut decoder, size) = open(jpeg)?;
        (self.width, self.height) = size;
        self.data.resize(self.width * self.height * 4, 255);
        decoder.decode_into(&mut self.data).map_err(bad)
    }

    pub fn to_jpeg(&self) -> Result<Vec<u8>, JpegError> {
        let (width, height) =
            (u16::try_from(self.width).map_err(bad)?, u16::try_from(self.height).map_err(bad)?);
        let mut jpeg = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut jpeg, 90);
        // Chrome's own settings, so that encoding one of its frames again loses next to nothing.
        encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_2_0);
        encoder.encode(&self.data, width, height, jpeg_encoder::ColorType::Rgba).map_err(bad)?;
        Ok(jpeg)
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    pub fn pixels(&self) -> &[Rgba] {
        self.data.as_chunks().0
    }

    pub(crate) fn pixels_mut(&mut self) -> &mut [Rgba] {
        self.data.as_chunks_mut().0
    }

    pub fn fill(&mut self, area: Area, colour: Rgba) {
        let (width, right) = (self.width, area.right.min(self.width));
        for y in area.top..area.bottom.min(self.height) {
            self.pixels_mut()[y * width..][area.left.min(right)..right].fill(colour);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_jpeg_is_an_error_or_a_whole_picture() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut bitmap = Bitmap::new(33, 17, [250, 250, 250, 255]);
        bitmap.fill(Area { left: 3, top: 5, right: 20, bottom: 11 }, [200, 0, 30, 255]);
        let good = bitmap.to_jpeg().unwrap();
        for _ in 0..500 {
            let mut jpeg = good.clone();
            jpeg[rng.usize(..good.len())] = rng.u8(..);
            jpeg.truncate(rng.usize(..good.len() * 2));
            if bitmap.decode(&jpeg).is_ok() {
                assert_eq!(bitmap.pixels().len(), bitmap.width * bitmap.height);
            }
        }
    }
}
