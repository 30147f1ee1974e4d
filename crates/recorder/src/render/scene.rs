use std::ops::Range;

use tabwright_pixels::{Area, Backdrop, Picture, Rect, Resampler, Shape, Sprite};

use super::text::Typesetter;
use crate::options::Options;
use crate::plan::Layout;

/// A scene with a longer edge is drawn from a smaller copy of the page.
const MAX_EDGE: f64 = 5120.0;
const BAR_COLOUR: [u8; 4] = [236, 238, 242, 255];

/// The whole stage at the capture's resolution, so that the page is resampled once, by the camera.
pub struct Scene {
    pub picture: Picture,
    /// The viewport and the frame size that this was built for.
    pub key: ([u32; 2], [usize; 2]),
    stage: [usize; 2],
    page: Rect,
    window: Option<Backdrop>,
    /// Scene pixels to a CSS pixel.
    scale: f64,
    shrunk: Option<Picture>,
    /// The rows from this one to the end of the page, before its corners were rounded.
    square_corners: Option<(usize, Picture)>,
}

impl Scene {
    pub fn new(
        stage: [usize; 2],
        viewport: [u32; 2],
        frame: [usize; 2],
        options: &Options,
    ) -> Self {
        let layout = Layout::new(stage, viewport, options.window);
        let native = (frame[0] as f64 / layout.page.w).max(frame[1] as f64 / layout.page.h);
        let zoom = native.min(MAX_EDGE / stage[0].max(stage[1]) as f64);
        let page_size = frame.map(|edge| ((edge as f64 * zoom / native).round() as usize).max(1));
        // A page that all but fills the stage is stretched that last bit, rather than given a hairline of border.
        let size = [0, 1].map(|i| {
            let edge = (stage[i] as f64 * zoom).round() as usize;
            if edge as f64 <= page_size[i] as f64 + 2.0 * zoom { page_size[i] } else { edge }
        });
        let even = |edge: f64, room: usize| {
            ((edge * zoom / 2.0).round() as usize * 2).min(room & !1) as f64
        };
        let (x, y) = (
            even(layout.page.x, size[0] - page_size[0]),
            even(layout.page.y, size[1] - page_size[1]),
        );
        let page = Rect::new(x, y, page_size[0] as f64, page_size[1] as f64);
        let top = if options.window { even(layout.window.y, y as usize) } else { y };

        let scale = layout.scale * zoom;
        let backdrop = Backdrop {
            colours: options.background_colours(),
            size,
            window: Rect::new(x, top, page.w, page.bottom() - top),
            radius: (12.0 * scale).min(page.w / 4.0).min(page.h / 4.0),
            shadow: if options.window { 0.07 * size[0].min(size[1]) as f64 } else { 0.0 },
        };
        Self {
            picture: backdrop.paint(),
            key: (viewport, frame),
            stage,
            page,
            window: options.window.then_some(backdrop),
            scale,
            square_corners: None,
            shrunk: (page_size != frame).then(|| Picture::new(page_size[0], page_size[1])),
        }
    }

    /// The part of the scene that a rectangle of the stage stands for.
    pub fn crop(&self, rect: Rect) -> Rect {
        let (x, y) = (
            self.picture.width() as f64 / self.stage[0] as f64,
            self.picture.height() as f64 / self.stage[1] as f64,
        );
        Rect::new(rect.x * x, rect.y * y, rect.w * x, rect.h * y)
    }

    /// Returns the rows of the scene that this has changed.
    pub fn show_page(&mut self, page: &Picture, resampler: &mut Resampler) -> Option<Range<usize>> {
        let (x, y) = (self.page.x as usize, self.page.y as usize);
        let shrunk = self.shrunk.as_mut().map(|shrunk| {
            resampler.resample(page, page.area().into(), shrunk);
            &*shrunk
        });
        let page = shrunk.unwrap_or(page);
        // Rounding would otherwise count as a change of the page's lower corners.
        if let Some((top, corners)) = &self.square_corners {
            self.picture.copy(corners, corners.area(), 0, *top);
        }
        let changed = self.picture.update(page, x, y);
        if let Some(backdrop) = &self.window {
            let top = (self.page.bottom() - backdrop.radius - 8.0).max(self.page.y) as usize & !1;
            let band = Area { top, bottom: self.page.bottom() as usize + 2, ..self.picture.area() };
            let (_, corners) = self
                .square_corners
                .get_or_insert_with(|| (top, Picture::new(band.width(), band.height())));
            corners.copy(&self.picture, band, 0, 0);
            backdrop.round_corners(&mut self.picture);
        }
        changed
    }

    /// Draws the title bar. Its corners are rounded by the next [`Self::show_page`].
    pub fn show_address(&mut self, url: &str, text: &mut Typesetter) {
        let Some(Backdrop { window, size, .. }) = self.window else { return };
        let (bar, scale) = (Rect { h: self.page.y - window.y, ..window }, self.scale);
        self.picture.fill(bar.pixels(size[0], size[1]), BAR_COLOUR);
        let rule = Rect::new(bar.x, bar.bottom() - scale.ceil(), bar.w, scale.ceil());
        self.picture.fill(rule.pixels(size[0], size[1]), [216, 219, 226, 255]);

        let mut lights = Sprite::new((80.0 * scale).min(bar.w) as usize, bar.h as usize);
        for (x, colour) in
            [(22.0, [255, 95, 87, 255]), (42.0, [254, 188, 46, 255]), (62.0, [40, 200, 64, 255])]
        {
            lights.fill(Shape::circle([x * scale, bar.h / 2.0], 6.0 * scale), colour);
        }
        lights.blend(&mut self.picture, bar.x as i64, bar.y as i64, 1.0);

        let width = (bar.w * 0.46).max(260.0 * scale).min(bar.w - 100.0 * scale);
        if width < 40.0 * scale {
            return;
        }
        let mut field = Sprite::new(width as usize, (28.0 * scale) as usize);
        let outline = Rect::new(0.0, 0.0, field.width() as f64, field.height() as f64);
        field.fill(Shape::Rounded(outline, 8.0 * scale), [255; 4]);
        let address = url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/');
        let block = text.set_line(address, 13.5 * scale, width - 20.0 * scale);
        text.draw(block, &mut field, [60, 66, 80, 255]);
        let x = (bar.centre()[0] - outline.w / 2.0).max(bar.x + 84.0 * scale);
        field.blend(
            &mut self.picture,
            x as i64,
            (bar.centre()[1] - outline.h / 2.0 + 0.5) as i64,
            1.0,
        );
    }
}
