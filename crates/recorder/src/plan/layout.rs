use tabwright_pixels::Rect;

/// The height of the window's title bar, in CSS pixels.
const BAR: f64 = 44.0;

/// Where a page of one size stands on the stage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub page: Rect,
    /// The page with its title bar.
    pub window: Rect,
    /// Stage pixels to a CSS pixel.
    pub scale: f64,
}

impl Layout {
    pub fn new(stage: [usize; 2], viewport: [u32; 2], window: bool) -> Self {
        let ([stage_w, stage_h], [w, h]) =
            (stage.map(|edge| edge as f64), viewport.map(|edge| f64::from(edge.max(1))));
        let (bar, margin) = if window { (BAR, 0.055 * stage_w.min(stage_h)) } else { (0.0, 0.0) };
        let scale = ((stage_w - 2.0 * margin) / w).min((stage_h - 2.0 * margin) / (h + bar));
        let window = Rect::around([stage_w / 2.0, stage_h / 2.0], w * scale, (h + bar) * scale);
        Self {
            page: Rect::new(window.x, window.y + bar * scale, window.w, h * scale),
            window,
            scale,
        }
    }

    pub fn point(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let page = self.page;
        [
            (page.x + x * self.scale).clamp(page.x, page.right()),
            (page.y + y * self.scale).clamp(page.y, page.bottom()),
        ]
    }

    /// The part of an element's box that is in view.
    pub fn rect(&self, css: Rect) -> Option<Rect> {
        css.scale(self.scale).shift(self.page.x, self.page.y).intersection(&self.page)
    }
}
