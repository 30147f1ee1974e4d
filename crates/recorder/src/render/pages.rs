//! The page at any moment: a stored frame or a step of a replay, with its blurs, spotlights and panel.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tabwright_pixels::{DecodedFrame, Picture, Rect, Scrolling, Typing};

use super::panels::draw_panel;
use super::text::Typesetter;
use super::tracking::Tracker;
use crate::edits::Film;
use crate::format::frame_path;
use crate::plan::{Effect, Shot, Storyboard, ease};
use crate::{Error, Result};

const SPOTLIGHT_FADE: f64 = 0.25;
const DIMMING: f64 = 0.55;

/// A shot, and a bit for each blur that is on.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Source {
    shot: usize,
    blurs: u64,
}

/// Which picture of the page shows.
#[derive(Debug, Clone, PartialEq)]
pub struct PageState {
    source: Source,
    /// Of the replay that leads to the shot.
    step: Option<f64>,
    /// In CSS pixels.
    lit: Vec<Rect>,
    dimming: f64,
    panel: Option<usize>,
}

impl PageState {
    pub fn shot(&self) -> usize {
        self.source.shot
    }
}

enum Replayer {
    Typing(Typing),
    Scrolling(Box<Scrolling>),
}

/// Decodes frames as they are needed. It holds two, however long the recording is.
pub struct Pages<'a> {
    folder: PathBuf,
    board: &'a Storyboard,
    blurs: Tracker<'a>,
    spotlights: Tracker<'a>,
    frame: DecodedFrame,
    /// The latest comes first. They are blurred already, so that a replay moves a blur with what it hides.
    decoded: [(Option<Source>, Picture); 2],
    replayer: Option<(Source, Option<Replayer>)>,
    drawn: Picture,
    unreadable: BTreeSet<u32>,
}

/// The pixels of `page`, a picture of `shot`, to a CSS pixel.
pub fn scale_of(page: &Picture, shot: &Shot) -> f64 {
    page.width() as f64 / f64::from(shot.frame.viewport[0].max(1))
}

fn blur(page: &mut Picture, css: Rect, scale: f64) {
    // Large letters need large cells.
    let cell = (css.h.min(css.w) / 2.0).clamp(12.0, 28.0);
    page.blur(css.grow(2.0).scale(scale), cell * scale);
}

impl<'a> Pages<'a> {
    /// `goes_on` may cancel the search for what is blurred and spotlit.
    pub fn new(folder: &Path, film: &'a Film, goes_on: &mut dyn FnMut() -> bool) -> Result<Self> {
        let timeline = &film.board.timeline;
        let mut spotlights = Tracker::new(folder, timeline, &film.spotlights, goes_on)?;
        spotlights.reach(timeline.shots.len() - 1, None);
        Ok(Self {
            folder: folder.into(),
            board: &film.board,
            blurs: Tracker::new(folder, timeline, &film.blurs, goes_on)?,
            spotlights,
            frame: DecodedFrame::default(),
            decoded: Default::default(),
            replayer: None,
            drawn: Picture::default(),
            unreadable: BTreeSet::new(),
        })
    }

    fn blurred_in(&mut self, source: Source) -> Vec<Rect> {
        self.blurs.reach(source.shot, None);
        let on = self
            .blurs
            .places(source.shot)
            .enumerate()
            .filter(|(bit, _)| source.blurs >> bit & 1 == 1);
        on.filter_map(|(_, place)| place).collect()
    }

    /// Whether much of a part of the page is blurred in this state.
    pub fn is_blurred(&mut self, state: &PageState, css: Rect) -> bool {
        let covered =
            self.blurred_in(state.source).into_iter().filter_map(|blur| blur.intersection(&css));
        covered.map(|part| part.w * part.h).sum::<f64>() > 0.2 * css.w * css.h
    }

    /// Puts a shot's picture first in `decoded`. A frame that cannot be read gives way to the nearest that can.
    fn load(&mut self, source: Source) -> Result<()> {
        if self.decoded[0].0 != Some(source) {
            self.decoded.swap(0, 1);
        }
        if self.decoded[0].0 == Some(source) {
            return Ok(());
        }
        let shots = &self.board.timeline.shots;
        for shot in (0..=source.shot).rev().chain(source.shot + 1..shots.len()) {
            let n = shots[shot].frame.n;
            if self.unreadable.contains(&n) {
                continue;
            }
            if std::fs::read(frame_path(&self.folder, n))
                .is_ok_and(|jpeg| self.frame.decode(&jpeg).is_ok())
            {
                self.blurs.reach(shot, Some(&self.frame));
                let blurred = self.blurred_in(Source { shot, ..source });
                let (loaded, page) = &mut self.decoded[0];
                *loaded = Some(source);
                self.frame.convert(page);
                let scale = scale_of(page, &shots[shot]);
                blurred.into_iter().for_each(|rect| blur(page, rect, scale));
                return Ok(());
            }
            self.unreadable.insert(n);
        }
        Err(Error::damaged(&self.folder, "none of this recording's frames can be read"))
    }

    fn replayer(&mut self, source: Source) -> Result<Option<&Replayer>> {
        if self.replayer.as_ref().is_none_or(|(made_for, _)| *made_for != source) {
            self.load(Source { shot: source.shot.saturating_sub(1), ..source })?;
            self.load(source)?;
            let blurred = self.blurred_in(source);
            let ([(_, after), (_, before)], shot) =
                (&self.decoded, &self.board.timeline.shots[source.shot]);
            let scale = scale_of(after, shot);
            let replayer = shot.replay.and_then(|replay| match replay.effect {
                // Blurred text has no letters to uncover.
                Effect::Typing(field)
                    if blurred.iter().any(|blur| blur.intersection(&field).is_some()) =>
                {
                    None
                }
                Effect::Typing(field) => {
                    Typing::new(before, after, field.scale(scale), scale).map(Replayer::Typing)
                }
                Effect::Scrolling(dy) => Scrolling::new(before, after, dy * scale, scale)
                    .map(Box::new)
                    .map(Replayer::Scrolling),
            });
            self.replayer = Some((source, replayer));
        }
        Ok(self.replayer.as_ref().and_then(|(_, replayer)| replayer.as_ref()))
    }

    /// A stored frame, with the effects that are on at `time`.
    pub fn still(&self, shot: usize, time: f64) -> PageState {
        let on = self
            .blurs
            .regions()
            .enumerate()
            .map(|(bit, blur)| u64::from(blur.span.contains(time)) << bit);
        let spotlights = self
            .spotlights
            .regions()
            .zip(self.spotlights.places(shot))
            .filter(|(spot, _)| spot.span.contains(time));
        let lit: Vec<_> = spotlights
            .filter_map(|(spot, place)| Some((place?, spot.span.opacity(time, SPOTLIGHT_FADE))))
            .collect();
        PageState {
            source: Source { shot, blurs: on.sum() },
            step: None,
            dimming: DIMMING * ease(lit.iter().map(|lit| lit.1).fold(0.0, f64::max)),
            lit: lit.into_iter().map(|lit| lit.0).collect(),
            panel: self.board.panels.iter().position(|panel| panel.span.contains(time)),
        }
    }

    pub fn state(&mut self, time: f64) -> Result<PageState> {
        let timeline = &self.board.timeline;
        let shot = timeline.shot_at(time);
        let mut state = self.still(shot, time);
        if let Some(progress) = timeline.shots[shot].progress(time) {
            state.step = self.replayer(state.source)?.map(|replayer| match replayer {
                Replayer::Typing(typing) => (progress * typing.steps() as f64).floor(),
                Replayer::Scrolling(_) => progress,
            });
        }
        // A spotlight slides with the page, unless its element was in the same place before.
        if let (Some(progress), Some(Effect::Scrolling(dy))) =
            (state.step, timeline.shots[shot].replay.map(|replay| replay.effect))
        {
            let before = self.still(shot.saturating_sub(1), time).lit;
            for lit in state.lit.iter_mut().filter(|lit| !before.contains(lit)) {
                lit.y += dy * (1.0 - progress);
            }
        }
        Ok(state)
    }

    /// The picture of a still, or of the state that [`Self::state`] gave last.
    pub fn picture(&mut self, state: &PageState, text: &mut Typesetter) -> Result<&Picture> {
        match (state.step, &self.replayer) {
            (Some(step), Some((_, Some(Replayer::Typing(typing))))) => {
                typing.draw(step as usize, &mut self.drawn)
            }
            (Some(step), Some((_, Some(Replayer::Scrolling(scrolling))))) => {
                scrolling.draw(step, &mut self.drawn)
            }
            _ => {
                self.load(state.source)?;
                if state.lit.is_empty() && state.panel.is_none() {
                    return Ok(&self.decoded[0].1);
                }
                self.drawn.set(&self.decoded[0].1);
            }
        }
        let scale = scale_of(&self.drawn, &self.board.timeline.shots[state.source.shot]);
        if !state.lit.is_empty() {
            let lit: Vec<_> = state.lit.iter().map(|css| css.grow(8.0).scale(scale)).collect();
            self.drawn.dim_around(&lit, 8.0 * scale, state.dimming);
        }
        if let Some(panel) = state.panel.map(|index| &self.board.panels[index]) {
            let planned = &self.board.steps[panel.step];
            draw_panel(panel, &planned.step, scale, text, &mut self.drawn);
            // It would tell what the blurred field holds.
            if planned.target.is_some_and(|field| self.is_blurred(state, field)) {
                blur(&mut self.drawn, panel.rect.grow(-6.0), scale);
            }
        }
        Ok(&self.drawn)
    }

    pub fn warning(&self) -> Option<String> {
        let (first, count) = (self.unreadable.first()?, self.unreadable.len());
        Some(format!(
            "{count} frames cannot be read (the first is {first}), so a neighbour shows instead"
        ))
    }
}
