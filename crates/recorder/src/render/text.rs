use std::collections::BTreeSet;
use std::sync::Arc;

use cosmic_text::fontdb::{Database, Source};
use cosmic_text::{
    Align, Attrs, Buffer, Color, Family, FontSystem, Metrics, Shaping, SwashCache, Weight,
};
use tabwright_pixels::{Rgba, Sprite};

const INTER: &[u8] = include_bytes!("../../assets/Inter-Medium.otf");
pub const BUILT_IN: &str = "Inter";

/// Shapes and draws text. The machine's fonts are read only when the built-in one is not enough.
pub struct Typesetter {
    fonts: FontSystem,
    has_system_fonts: bool,
    glyphs: SwashCache,
    /// Characters that no font has.
    pub missing: BTreeSet<char>,
}

/// Lines of text.
pub struct Block {
    buffer: Buffer,
    pub width: f64,
    pub height: f64,
    indent: f64,
}

fn font_system(with_system_fonts: bool) -> FontSystem {
    let mut database = Database::new();
    database.load_font_source(Source::Binary(Arc::new(INTER)));
    if with_system_fonts {
        database.load_system_fonts();
    }
    FontSystem::new_with_locale_and_db("en-US".into(), database)
}

impl Typesetter {
    pub fn new() -> Self {
        Self {
            fonts: font_system(false),
            has_system_fonts: false,
            glyphs: SwashCache::new(),
            missing: BTreeSet::new(),
        }
    }

    /// Whether this added any.
    fn add_system_fonts(&mut self) -> bool {
        let first = !std::mem::replace(&mut self.has_system_fonts, true);
        if first {
            (self.fonts, self.glyphs) = (font_system(true), SwashCache::new());
        }
        first
    }

    /// The family's name as the machine spells it.
    pub fn find_family(&mut self, name: &str) -> Option<String> {
        self.add_system_fonts();
        let mut families = self.fonts.db().faces().flat_map(|face| &face.families);
        families
            .find(|(family, _)| family.eq_ignore_ascii_case(name.trim()))
            .map(|(family, _)| family.clone())
    }

    /// Lays out centred paragraphs, each with its font size, wrapped at `max_width`.
    pub fn set(&mut self, paragraphs: &[(&str, f64)], family: &str, max_width: f64) -> Block {
        self.lay_out(paragraphs, family, max_width, Align::Center)
    }

    pub fn set_left(&mut self, text: &str, size: f64, max_width: f64) -> Block {
        Block { indent: 0.0, ..self.lay_out(&[(text, size)], BUILT_IN, max_width, Align::Left) }
    }

    /// One line, cut short if it is wider than `max_width`.
    pub fn set_line(&mut self, text: &str, size: f64, max_width: f64) -> Block {
        let mut letters = text.chars().count().min(160);
        loop {
            let mut shown: String = text.chars().take(letters).collect();
            if shown.len() < text.len() {
                shown.push('…');
            }
            let block = self.set_left(&shown.replace(char::is_control, " "), size, 300.0 * size);
            if block.width < max_width || letters == 0 {
                return block;
            }
            letters = letters * 9 / 10;
        }
    }

    fn lay_out(
        &mut self,
        paragraphs: &[(&str, f64)],
        family: &str,
        max_width: f64,
        align: Align,
    ) -> Block {
        let metrics = |size: f64| Metrics::new(size.max(1.0) as f32, (size.max(1.0) * 1.3) as f32);
        let weight = if family == BUILT_IN { Weight::MEDIUM } else { Weight::NORMAL };
        let plain = Attrs::new().family(Family::Name(family)).weight(weight);
        let mut buffer =
            Buffer::new_empty(metrics(paragraphs.first().map_or(1.0, |first| first.1)));
        buffer.set_size(Some(max_width as f32), None);
        let spans = paragraphs.iter().enumerate().flat_map(|(i, &(text, size))| {
            [if i > 0 { "\n" } else { "" }, text]
                .map(|text| (text, plain.clone().metrics(metrics(size))))
        });
        buffer.set_rich_text(
            spans.filter(|span| !span.0.is_empty()),
            &plain,
            Shaping::Advanced,
            Some(align),
        );
        buffer.shape_until_scroll(&mut self.fonts, false);

        let (mut width, mut height, mut missing) = (0.0_f64, 0.0_f64, Vec::new());
        for run in buffer.layout_runs() {
            width = width.max(run.line_w.into());
            height = f64::from(run.line_top + run.line_height);
            let unknown = run.glyphs.iter().filter(|glyph| glyph.glyph_id == 0);
            missing.extend(
                unknown
                    .filter_map(|glyph| run.text.get(glyph.start..glyph.end))
                    .flat_map(str::chars),
            );
        }
        if !missing.is_empty() && self.add_system_fonts() {
            return self.lay_out(paragraphs, family, max_width, align);
        }
        self.missing.extend(missing);
        Block { buffer, width, height, indent: (max_width - width) / 2.0 }
    }

    /// Draws a block just set in the middle of `sprite`.
    pub fn draw(&mut self, block: Block, sprite: &mut Sprite, colour: Rgba) {
        let corner = [
            (sprite.width() as f64 - block.width) / 2.0,
            (sprite.height() as f64 - block.height) / 2.0,
        ];
        self.draw_at(block, sprite, corner, colour);
    }

    /// Draws a block just set, with its top left corner at `x`, `y`.
    pub fn draw_at(
        &mut self,
        mut block: Block,
        sprite: &mut Sprite,
        [x, y]: [f64; 2],
        [r, g, b, a]: Rgba,
    ) {
        let (left, top) = ((x - block.indent).round() as i32, y.round() as i32);
        block.buffer.draw(
            &mut self.fonts,
            &mut self.glyphs,
            Color::rgb(r, g, b),
            |x, y, _, _, colour| {
                let [r, g, b, ink] = colour.as_rgba();
                sprite.dot(
                    left + x,
                    top + y,
                    [r, g, b, (u16::from(ink) * u16::from(a) / 255) as u8],
                );
            },
        );
    }
}
