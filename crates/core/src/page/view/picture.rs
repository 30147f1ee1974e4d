//! Keeping hidden text out of pictures.

use std::io::Cursor;
use std::ops::Range;

use base64::prelude::*;

use crate::base::{Error, Result};
use crate::cdp;
use crate::page::{HiddenText, Page, Rect, Shot};

/// Glyphs overhang their boxes, and scaling smears them.
const MARGIN_PIXELS: f64 = 2.0;
const COVER: u8 = 0x20;
const JPEG_QUALITY: u8 = 80;

/// In the pixels of a picture.
struct PixelRect {
    columns: Range<usize>,
    rows: Range<usize>,
}

impl PixelRect {
    /// The pixels that show `rect`, with a margin, in a picture of `area`.
    fn covering(rect: &Rect, area: Rect, width: u32, height: u32) -> Self {
        let span = |from: f64, size: f64, whole: f64, pixels: u32| {
            let (scale, limit) = (f64::from(pixels) / whole, f64::from(pixels));
            (from * scale - MARGIN_PIXELS).clamp(0.0, limit) as usize
                ..((from + size) * scale + MARGIN_PIXELS).ceil().clamp(0.0, limit) as usize
        };
        Self {
            columns: span(rect.x - area.x, rect.width, area.width, width),
            rows: span(rect.y - area.y, rect.height, area.height, height),
        }
    }
}

/// Takes the shot with hidden text covered.
/// `capture` gives base64 in the format that it is asked for. Returns the same, and the number of covers.
pub(crate) async fn covered<F>(
    page: &Page,
    hidden: &dyn HiddenText,
    Shot { area, viewport, format, .. }: Shot,
    capture: impl Fn(&'static str) -> F,
) -> Result<(String, usize)>
where
    F: Future<Output = Result<String>>,
{
    if !hidden.is_hiding() {
        return Ok((capture(format).await?, 0));
    }
    // Chrome drops the scroll bars for such a picture, which moves the text.
    let _no_bars = if viewport.contains(area) { None } else { Some(NoScrollBars::on(page).await?) };
    let area = area.to_viewport(viewport);
    let mut rects = page.areas_to_cover(hidden).await?;
    let picture = capture(if rects.is_empty() { format } else { "png" }).await?;
    let had_none = rects.is_empty();
    // The page may have changed while the picture was taken.
    let later: Vec<Rect> = page
        .areas_to_cover(hidden)
        .await?
        .into_iter()
        .filter(|rect| !rects.contains(rect))
        .collect();
    rects.extend(later);
    if rects.is_empty() {
        return Ok((picture, 0));
    }
    let picture = if had_none && format != "png" { capture("png").await? } else { picture };
    rects.retain(|r| {
        r.x < area.x + area.width
            && r.x + r.width > area.x
            && r.y < area.y + area.height
            && r.y + r.height > area.y
    });
    let count = rects.len();
    let painted = tokio::task::spawn_blocking(move || paint(&picture, area, &rects, format))
        .await
        .map_err(Error::internal)?;
    Ok((painted.map_err(Error::internal)?, count))
}

struct NoScrollBars<'a>(&'a Page);

impl<'a> NoScrollBars<'a> {
    async fn on(page: &'a Page) -> Result<Self> {
        let hidden = Self(page);
        page.guarded(page.cdp.send(cdp::emulation::SetScrollbarsHidden { hidden: true })).await?;
        Ok(hidden)
    }
}

impl Drop for NoScrollBars<'_> {
    fn drop(&mut self) {
        self.0.cdp.post(cdp::emulation::SetScrollbarsHidden { hidden: false });
    }
}

fn paint(
    png: &str,
    area: Rect,
    rects: &[Rect],
    format: &str,
) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    let mut decoder = png::Decoder::new_with_limits(
        Cursor::new(BASE64_STANDARD.decode(png)?),
        png::Limits { bytes: usize::MAX },
    );
    decoder.set_transformations(
        png::Transformations::normalize_to_color8() | png::Transformations::ALPHA,
    );
    let mut reader = decoder.read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().ok_or("the picture is too large")?];
    let png::OutputInfo { width, height, color_type: png::ColorType::Rgba, line_size, .. } =
        reader.next_frame(&mut pixels)?
    else {
        return Err("Chrome's picture is not in colour".into());
    };
    for rect in rects {
        let PixelRect { columns, rows } = PixelRect::covering(rect, area, width, height);
        for row in rows {
            pixels[row * line_size..].as_chunks_mut().0[columns.clone()].fill([
                COVER,
                COVER,
                COVER,
                u8::MAX,
            ]);
        }
    }
    let mut encoded = Vec::new();
    if format == "jpeg" {
        let encoder = jpeg_encoder::Encoder::new(&mut encoded, JPEG_QUALITY);
        encoder.encode(
            &pixels,
            width.try_into()?,
            height.try_into()?,
            jpeg_encoder::ColorType::Rgba,
        )?;
    } else {
        let mut encoder = png::Encoder::new(&mut encoded, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header()?.write_image_data(&pixels)?;
    }
    Ok(BASE64_STANDARD.encode(encoded))
}
