//! The text of a PDF, page by page.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, interpret_page,
};
use serde::{Deserialize, Serialize};

/// Glyphs are measured in thousandths of their font's size.
const EM: f64 = 1000.0;
/// Gaps between glyphs, in font sizes.
const WORD_GAP: f64 = 0.15;
const COLUMN_GAP: f64 = 1.5;
const LINE_GAP: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unreadable {
    /// It needs a password.
    Locked,
    Damaged,
    TooLong,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PageText {
    /// In the order in which it is drawn, with a tab at each wide gap.
    pub text: String,
    /// With no text, it is a scan.
    pub has_picture: bool,
}

/// `max_bytes` bounds the text of all the pages together.
pub fn pages(bytes: Vec<u8>, max_bytes: usize) -> Result<Vec<PageText>, Unreadable> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Unreadable::Locked,
        LoadPdfError::Invalid => Unreadable::Damaged,
    })?;
    let (cache, mut room) = (InterpreterCache::new(), max_bytes);
    let mut pages = Vec::new();
    for page in pdf.pages().iter() {
        let (area, settings) = (Rect::new(0.0, 0.0, 1.0, 1.0), InterpreterSettings::default());
        let mut context = Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), settings);
        let mut typist = Typist { room, ..Typist::default() };
        interpret_page(page, &mut context, &mut typist);
        room = room.checked_sub(typist.page.text.len()).ok_or(Unreadable::TooLong)?;
        pages.push(typist.page);
    }
    Ok(pages)
}

/// Writes down the glyphs that a page draws.
#[derive(Default)]
struct Typist {
    page: PageText,
    room: usize,
    last: Option<Typed>,
}

struct Typed {
    start: Point,
    end: Point,
    /// Along the line, and as long as the font is large.
    em: Vec2,
    letters: String,
}

impl Typist {
    fn add(&mut self, next: Typed) {
        let text = &mut self.page.text;
        if let Some(last) = &self.last {
            let (size, step) = (last.em.hypot().max(next.em.hypot()), next.start - last.end);
            // Bold type and outlines are drawn twice.
            if next.letters == last.letters && next.start.distance(last.start) < size * 0.1 {
                return;
            }
            let direction = last.em.normalize();
            let (along, across) = (step.dot(direction) / size, step.cross(direction).abs() / size);
            let gap = [
                (across > LINE_GAP, '\n'),
                (along.abs() > COLUMN_GAP, '\t'),
                (along > WORD_GAP, ' '),
            ];
            if let Some((_, gap)) = gap.into_iter().find(|(is_there, _)| *is_there) {
                text.truncate(text.trim_end_matches(' ').len());
                text.push(gap);
            }
        }
        if next.letters != " " || !text.ends_with(char::is_whitespace) {
            text.push_str(&next.letters);
        }
        self.last = Some(next);
    }
}

impl Device<'_> for Typist {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        for glyph in run.glyphs() {
            if self.page.text.len() > self.room {
                return;
            }
            let letters = match glyph.as_unicode() {
                Some(BfString::Char(char)) => spelled_out(char),
                Some(BfString::String(letters)) => letters,
                None => char::REPLACEMENT_CHARACTER.into(),
            };
            let width = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let place = props.transform * glyph.transform();
            let at = |x: f64| place * Point::new(x, 0.0);
            let end = at(width.map_or(EM / 2.0, f64::from));
            self.add(Typed { start: at(0.0), end, em: at(EM) - at(0.0), letters });
        }
    }

    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {
        self.page.has_picture = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}

/// A search for "first" must find it where it is set with a ligature.
fn spelled_out(char: char) -> String {
    match ('\u{fb00}'..='\u{fb04}').position(|ligature| ligature == char) {
        Some(index) => ["ff", "fi", "fl", "ffi", "ffl"][index].into(),
        None => char.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n\
        2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
        3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R\
        /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n\
        4 0 obj<</Length 85>>stream\n\
        BT /F 10 Tf 72 720 Td [(A)20(mount)-300(due)] TJ 200 0 Td (318) Tj 0 -12 Td (x) Tj ET\n\
        endstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF";

    #[test]
    fn gaps_become_spaces_tabs_and_lines() {
        assert_eq!(pages(SAMPLE.into(), 100).unwrap()[0].text, "Amount due\t318\nx");
        assert_eq!(pages(SAMPLE.into(), 5).unwrap_err(), Unreadable::TooLong);
    }

    #[test]
    fn a_damaged_file_is_read_or_refused() {
        let mut rng = fastrand::Rng::with_seed(17);
        let mut refused = 0;
        for _ in 0..300 {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            for _ in 0..4 {
                bytes[rng.usize(..SAMPLE.len())] = rng.u8(..);
            }
            refused += usize::from(pages(bytes, 1000).is_err());
        }
        assert!((1..300).contains(&refused), "{refused}");
    }
}
