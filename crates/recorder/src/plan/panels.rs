//! Where to draw what Chrome shows outside the page: the list of a `<select>`, a dialog and a file chooser.

use tabwright_pixels::Rect;

use super::Span;
use crate::format::{Kind, Step};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum PanelKind {
    List,
    Dialog,
    Chooser,
}

/// Places are in CSS pixels of the viewport.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Panel {
    pub kind: PanelKind,
    /// The index of the step whose words it shows.
    pub step: usize,
    pub span: Span,
    pub rect: Rect,
    /// The option or button that is clicked.
    pub button: Rect,
}

impl Panel {
    pub const ROW: f64 = 28.0;
    /// Around a list's rows, and around the content of a box.
    pub const LIST_MARGIN: f64 = 5.0;
    pub const MARGIN: f64 = 20.0;
    pub const HEADING: f64 = 32.0;
    const WIDTH: f64 = 440.0;
    const BUTTON: [f64; 2] = [84.0, 34.0];

    /// `None` if the step had none. `target` is its element.
    pub fn of(index: usize, step: &Step, target: Option<Rect>, viewport: [u32; 2]) -> Option<Self> {
        let [width, height] = viewport.map(f64::from);
        let boxed = |content: f64| {
            let (w, h) = (
                Self::WIDTH.min(width),
                2.0 * Self::MARGIN + Self::HEADING + content + 16.0 + Self::BUTTON[1],
            );
            Rect::new(
                (width - w) / 2.0,
                if step.kind == Kind::Upload { ((height - h) * 0.4).max(0.0) } else { 12.0 },
                w,
                h,
            )
        };
        let (kind, rect) = match step.kind {
            Kind::Select if !step.choices.is_empty() => {
                let (field, choices) = (target?, &step.choices[..step.choices.len().min(12)]);
                let longest = choices.iter().map(|choice| choice.chars().count()).max()? as f64;
                let w = (longest * 7.6 + 32.0).max(field.w).min(Self::WIDTH).min(width);
                let h = choices.len() as f64 * Self::ROW + 2.0 * Self::LIST_MARGIN;
                let y = if field.bottom() + h < height {
                    field.bottom() + 2.0
                } else {
                    (field.y - h - 2.0).max(0.0)
                };
                (PanelKind::List, Rect::new(field.x.min(width - w).max(0.0), y, w, h))
            }
            Kind::AcceptDialog | Kind::DismissDialog => {
                let lines: usize =
                    step.name.lines().map(|line| line.len().div_ceil(52).max(1)).sum();
                (PanelKind::Dialog, boxed(lines.clamp(1, 12) as f64 * 18.2))
            }
            Kind::Upload => {
                (PanelKind::Chooser, boxed(step.values.len().clamp(1, 12) as f64 * Self::ROW))
            }
            _ => return None,
        };
        let mut panel = Self { kind, step: index, span: Span::default(), rect, button: rect };
        panel.button = match step.kind {
            Kind::Select => {
                panel.row(step.choices.iter().position(|choice| step.values.contains(choice))?)
            }
            Kind::DismissDialog if step.role != "alert" => panel.buttons()[0],
            _ => panel.buttons()[1],
        };
        Some(panel)
    }

    /// Of an option or a file.
    pub fn row(&self, index: usize) -> Rect {
        let (side, top) = match self.kind {
            PanelKind::List => (Self::LIST_MARGIN, Self::LIST_MARGIN),
            _ => (Self::MARGIN, Self::MARGIN + Self::HEADING),
        };
        Rect::new(
            self.rect.x + side,
            self.rect.y + top + index as f64 * Self::ROW,
            self.rect.w - 2.0 * side,
            Self::ROW,
        )
    }

    /// The one that cancels, and the one that accepts.
    pub fn buttons(&self) -> [Rect; 2] {
        let [w, h] = Self::BUTTON;
        let accept = Rect::new(
            self.rect.right() - Self::MARGIN - w,
            self.rect.bottom() - Self::MARGIN - h,
            w,
            h,
        );
        [accept.shift(-w - 10.0, 0.0), accept]
    }
}
