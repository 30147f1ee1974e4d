//! Draws the list of a `<select>`, a dialog and a file chooser, which Chrome leaves out of its frames.

use tabwright_pixels::{Picture, Rect, Rgba, Shape, Sprite};

use super::text::Typesetter;
use crate::format::Step;
use crate::plan::{Panel, PanelKind};

const INK: Rgba = [28, 31, 38, 255];
const ACCENT: Rgba = [26, 104, 220, 255];
const WHITE: Rgba = [255; 4];
const GREY: Rgba = [232, 235, 241, 255];
/// Room for the shadow, in CSS pixels.
const SHADOW: f64 = 24.0;

/// `scale` of the page's pixels make a CSS pixel.
pub fn draw_panel(
    panel: &Panel,
    step: &Step,
    scale: f64,
    text: &mut Typesetter,
    page: &mut Picture,
) {
    let outer = panel.rect.grow(SHADOW).scale(scale);
    let (left, top) = (outer.x as i64 & !1, outer.y as i64 & !1);
    let mut sprite = Sprite::new(outer.w as usize + 2, outer.h as usize + 2);
    let local = |css: Rect| css.scale(scale).shift(-left as f64, -top as f64);
    let (body, radius) =
        (local(panel.rect), if panel.kind == PanelKind::List { 6.0 } else { 12.0 } * scale);
    sprite.paint(
        Shape::Rounded(body.shift(0.0, 5.0 * scale), radius),
        0.0,
        30.0 * scale,
        [0, 0, 0, 80],
    );
    sprite.paint(Shape::Rounded(body, radius), scale, 1.0, [0, 0, 0, 40]);
    sprite.fill(Shape::Rounded(body, radius), WHITE);

    let mut row = |sprite: &mut Sprite, place: Rect, words: &str, fill: Option<Rgba>, ink: Rgba| {
        let place = local(place);
        fill.into_iter().for_each(|fill| {
            sprite.fill(Shape::Rounded(place.grow(-0.5 * scale), 4.0 * scale), fill)
        });
        let line = text.set_line(words, 14.0 * scale, place.w - 16.0 * scale);
        let corner = [place.x + 10.0 * scale, place.centre()[1] - line.height / 2.0];
        text.draw_at(line, sprite, corner, ink);
    };
    match panel.kind {
        PanelKind::List => {
            for (i, choice) in step.choices.iter().enumerate() {
                let is_chosen = step.values.contains(choice);
                row(
                    &mut sprite,
                    panel.row(i),
                    choice,
                    is_chosen.then_some(ACCENT),
                    if is_chosen { WHITE } else { INK },
                );
            }
        }
        PanelKind::Chooser => {
            for (i, file) in step.values.iter().enumerate() {
                row(&mut sprite, panel.row(i), file, Some([220, 233, 253, 255]), INK);
            }
        }
        PanelKind::Dialog => {}
    }

    if panel.kind != PanelKind::List {
        let (heading, message, accept) = match (panel.kind, step.role.as_str()) {
            (PanelKind::Chooser, _) => {
                (if step.values.len() > 1 { "Choose files" } else { "Choose a file" }, "", "Open")
            }
            (_, "beforeunload") => ("Leave this page?", "Your changes may not be saved.", "OK"),
            _ => ("This page says", step.name.as_str(), "OK"),
        };
        let content = local(panel.rect.grow(-Panel::MARGIN));
        let heading = text.set_line(heading, 17.0 * scale, content.w);
        text.draw_at(heading, &mut sprite, [content.x, content.y], INK);
        let message = text.set_left(
            &message.lines().take(12).collect::<Vec<_>>().join("\n"),
            14.0 * scale,
            content.w,
        );
        text.draw_at(
            message,
            &mut sprite,
            [content.x, content.y + Panel::HEADING * scale],
            [70, 76, 90, 255],
        );
        let buttons =
            panel.buttons().into_iter().zip([("Cancel", GREY, INK), (accept, ACCENT, WHITE)]);
        for (place, (words, fill, ink)) in buttons.skip(usize::from(step.role == "alert")) {
            let (place, line) = (local(place), text.set_line(words, 14.0 * scale, f64::MAX));
            sprite.fill(Shape::Rounded(place, place.h / 2.0), fill);
            let Rect { x, y, .. } = Rect::around(place.centre(), line.width, line.height);
            text.draw_at(line, &mut sprite, [x, y], ink);
        }
    }
    sprite.blend(page, left, top, 1.0);
}
