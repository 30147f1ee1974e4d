//! The edits that name a part of the page: zooms, blurs and spotlights.

use serde_json::Value;
use tabwright_pixels::Rect;

use super::Edit;
use crate::Result;
use crate::edits::{Edits, Place, Zoom, wrong};
use crate::options::Options;
use crate::plan::{FixedZoom, Layout, Span, Storyboard};

/// Which of them are on is kept in the bits of one number.
const MOST_BLURS: usize = u64::BITS as usize;

/// A part of the page, to be followed wherever it goes.
#[derive(Debug, Clone, Copy)]
pub struct Region {
    /// Where it is in `shot`, in CSS pixels.
    pub rect: Rect,
    pub shot: usize,
    pub span: Span,
}

/// The step's element with the step's time, or the rectangle as it is at `time`.
fn region(
    edit: &Edit,
    element: Option<&Value>,
    rect: Option<Rect>,
    time: Option<f64>,
) -> Result<Region> {
    let Storyboard { timeline, steps, .. } = edit.board;
    match (element, rect, time) {
        (Some(element), None, _) => {
            let step = &steps[edit.step(element)?];
            let rect = step.target.ok_or_else(|| {
                edit.wrong(format!("{element} acted on no element that shows; give a `rect`"))
            })?;
            Ok(Region { rect, shot: step.shot, span: step.span })
        }
        (None, Some(rect), Some(time)) => {
            let shot = timeline.shot_at(time);
            let [width, height] = timeline.shots[shot].frame.viewport.map(f64::from);
            let inside = rect
                .intersection(&Rect::new(0.0, 0.0, width, height))
                .filter(|inside| inside.w >= 1.0 && inside.h >= 1.0);
            let outside = || {
                edit.wrong(format!("`rect` is [x, y, width, height] in a page of {width} by {height}, and none of this one is on it"))
            };
            Ok(Region { rect: inside.ok_or_else(outside)?, shot, span: Span::ALL })
        }
        (None, Some(_), None) => {
            Err(edit.wrong("a `rect` needs `at`, a moment at which the thing is in it"))
        }
        _ => Err(edit.wrong("give either `element` or `rect`")),
    }
}

/// The region, and the time that the edit limits it to.
fn placed(edit: &Edit, place: &Place) -> Result<(Region, Option<Span>)> {
    let during = place.during.as_ref().map(|during| edit.stretch(during)).transpose()?;
    let at = place.at.as_ref().map(|at| edit.moment(at)).transpose()?;
    if at.is_some() && place.element.is_some() {
        return Err(edit.wrong("`at` goes with `rect`; to limit the time, give `during`"));
    }
    let time = at.map(|at| at.resting()).or(during.map(|during| during.start));
    Ok((region(edit, place.element.as_ref(), place.rect, time)?, during))
}

pub fn blurs(board: &Storyboard, edits: &Edits) -> Result<Vec<Region>> {
    if edits.blur.len() > MOST_BLURS {
        return Err(wrong("blur", format!("it may have at most {MOST_BLURS} items")));
    }
    Edit::each("blur", &edits.blur, board, |edit, place| {
        let (region, during) = placed(edit, place)?;
        // A blur up to the end also lasts through whatever is held there.
        let to_the_end = |span: Span| {
            if span.end >= board.timeline.seconds {
                Span { end: f64::INFINITY, ..span }
            } else {
                span
            }
        };
        Ok(Region { span: during.map_or(Span::ALL, to_the_end), ..region })
    })
}

pub fn spotlight(edit: &Edit, place: &Place) -> Result<Region> {
    match placed(edit, place)? {
        (region, Some(span)) => Ok(Region { span, ..region }),
        (region, None) if place.element.is_some() => Ok(region),
        _ => Err(edit.wrong("a spotlight on a `rect` needs `during`")),
    }
}

pub fn zoom(edit: &Edit, zoom: &Zoom, options: &Options) -> Result<FixedZoom> {
    let (timeline, span) = (&edit.board.timeline, edit.stretch(&zoom.during)?);
    let level = zoom.level.map(|level| edit.number("level", level, 1.0..=4.0)).transpose()?;
    let layout = Layout::new(
        timeline.size,
        timeline.shots[timeline.shot_at(span.start)].frame.viewport,
        options.window,
    );
    let on = if zoom.element.is_some() || zoom.rect.is_some() {
        layout.rect(region(edit, zoom.element.as_ref(), zoom.rect, Some(span.start))?.rect)
    } else if level.is_some() {
        let during = timeline.actions.iter().filter(|action| span.contains(action.at));
        during.map(|action| action.target).reduce(|all, target| all.union(&target))
    } else {
        return Err(edit.wrong("give `level`, `element` or `rect`; a `level` of 1 forbids zooming"));
    };
    Ok(FixedZoom { span, level, on: on.unwrap_or(layout.window), window: layout.window })
}
