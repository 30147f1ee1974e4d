//! Applies edits to a storyboard, and refuses a wrong one before anything is drawn.

mod captions;
mod places;

use std::ops::RangeInclusive;

pub use captions::Voice;
pub use places::Region;
use serde_json::Value;

use super::moments::{Moment, Named, locate, stretch};
use super::{Card, Edits, wrong};
use crate::options::Options;
use crate::plan::{Cue, FixedZoom, Span, Storyboard, Warp};
use crate::{Error, Result};

const CARD_SECONDS: f64 = 2.5;
const MOST_OF_A_KIND: usize = 1000;
const LONGEST_TEXT: usize = 500;

/// All that is drawn, at its time in the edited video.
pub struct Film {
    pub board: Storyboard,
    /// One for each marker. A dropped one has no label.
    pub cues: Vec<Cue>,
    /// One for each cue.
    pub voices: Vec<Option<Voice>>,
    pub zooms: Vec<FixedZoom>,
    pub blurs: Vec<Region>,
    pub spotlights: Vec<Region>,
    /// The title and the end, each with the time for which it covers the page.
    pub cards: Vec<(Span, Card)>,
    /// The words that a guide has for a step, by its index.
    pub rewordings: Vec<(usize, String)>,
    /// What has moved the unedited video's moments, in order.
    warps: Vec<Warp>,
}

/// One item of the edits, with the unedited video that it speaks of.
struct Edit<'a> {
    name: String,
    board: &'a Storyboard,
}

impl<'a> Edit<'a> {
    fn named(name: &str, board: &'a Storyboard) -> Self {
        Self { name: name.into(), board }
    }

    /// Reads each of the `items` under `key`.
    fn each<T, U>(
        key: &str,
        items: &[T],
        board: &'a Storyboard,
        mut read: impl FnMut(&Self, &T) -> Result<U>,
    ) -> Result<Vec<U>> {
        if items.len() > MOST_OF_A_KIND {
            return Err(wrong(key, format!("it may have at most {MOST_OF_A_KIND} items")));
        }
        items
            .iter()
            .enumerate()
            .map(|(i, item)| read(&Self::named(&format!("{key}[{i}]"), board), item))
            .collect()
    }

    fn wrong(&self, why: impl std::fmt::Display) -> Error {
        wrong(&self.name, why)
    }

    fn moment(&self, given: &Value) -> Result<Moment> {
        locate(self.board, given).map_err(|why| self.wrong(why))
    }

    fn stretch(&self, given: &Value) -> Result<Span> {
        stretch(self.board, given).map_err(|why| self.wrong(why))
    }

    fn step(&self, given: &Value) -> Result<usize> {
        match self.moment(given)?.named {
            Named::Step(index) => Ok(index),
            _ => Err(self.wrong(format!(r#"{given} is not a step, such as "step 3""#))),
        }
    }

    fn number(&self, key: &str, value: f64, allowed: RangeInclusive<f64>) -> Result<f64> {
        let outside = || {
            self.wrong(format!(
                "`{key}` is {value}; it must be from {} to {}",
                allowed.start(),
                allowed.end()
            ))
        };
        allowed.contains(&value).then_some(value).ok_or_else(outside)
    }

    fn text(&self, key: &str, text: &str) -> Result<String> {
        if text.trim().is_empty() || text.chars().count() > LONGEST_TEXT {
            return Err(
                self.wrong(format!("`{key}` must have from 1 to {LONGEST_TEXT} characters"))
            );
        }
        Ok(text.into())
    }
}

impl Film {
    /// The film before there is room for speech and cards, which [`Self::finish`] makes.
    pub fn new(board: &Storyboard, edits: &Edits, options: &Options) -> Result<Self> {
        let (markers, cues, voices) = captions::edited(board, edits)?;
        let mut film = Self {
            board: board.clone(),
            cues,
            voices,
            zooms: Edit::each("zoom", &edits.zoom, board, |edit, zoom| {
                places::zoom(edit, zoom, options)
            })?,
            blurs: places::blurs(board, edits)?,
            spotlights: Edit::each("spotlight", &edits.spotlight, board, places::spotlight)?,
            cards: Vec::new(),
            rewordings: Edit::each("steps", &edits.steps, board, |edit, step| {
                Ok((edit.step(&step.at)?, edit.text("text", &step.text)?))
            })?,
            warps: Vec::new(),
        };
        film.board.timeline.markers = markers;
        film.show_other_address(edits);
        for (key, card) in [("title", &edits.title), ("end", &edits.end)] {
            let (edit, Some(card)) = (Edit::named(key, board), card) else { continue };
            edit.number("seconds", card.seconds.unwrap_or(CARD_SECONDS), 0.5..=60.0)?;
            edit.text("text", &card.text)?;
            card.note.as_deref().map(|note| edit.text("note", note)).transpose()?;
        }
        film.retime(timing(board, edits)?);
        Ok(film)
    }

    fn show_other_address(&mut self, edits: &Edits) {
        let opened = self
            .board
            .steps
            .iter_mut()
            .filter(|planned| planned.step.kind == crate::format::Kind::Open);
        let opened = opened.flat_map(|planned| &mut planned.step.values);
        for url in
            self.board.timeline.addresses.iter_mut().map(|address| &mut address.1).chain(opened)
        {
            if let Some(address) = &edits.address {
                url.clone_from(address);
            } else if let (Some(origin), Ok(parsed)) = (&edits.origin, url::Url::parse(url)) {
                *url = format!("{}{}", origin.trim_end_matches('/'), parsed.path());
            }
        }
    }

    fn retime(&mut self, warp: Warp) {
        self.board.retime(&warp);
        for (cue, voice) in self.cues.iter_mut().zip(&mut self.voices) {
            let (before, after) =
                (cue.end - cue.start, warp.span(Span { start: cue.start, end: cue.end }));
            let is_begun = warp.keeps(cue.start);
            (cue.start, cue.end) = (after.start, after.end);
            // All that it told of is cut.
            if after.seconds() < before.min(0.3) - 1e-6 && !is_begun {
                (cue.label, *voice) = (String::new(), None);
            }
        }
        let regions =
            self.blurs.iter_mut().chain(&mut self.spotlights).map(|region| &mut region.span);
        for span in regions.chain(self.zooms.iter_mut().map(|zoom| &mut zoom.span)) {
            *span = warp.span(*span);
        }
        self.warps.push(warp);
    }

    fn hold(&mut self, holds: &[(f64, f64)]) {
        self.retime(Warp::new(self.board.timeline.seconds, &[], &[], holds));
    }

    /// Makes room to read each caption and to hear it, and adds the cards. `spoken` is how long each cue's voice lasts.
    pub fn finish(&mut self, spoken: &[f64], edits: &Edits, options: &Options) {
        self.make_room_for_captions(spoken, !options.keep_idle);
        let [title, end] = [&edits.title, &edits.end]
            .map(|card| card.as_ref().map_or(0.0, |card| card.seconds.unwrap_or(CARD_SECONDS)));
        self.hold(&[(0.0, title), (self.board.timeline.seconds, end)]);
        let last = self.board.timeline.seconds - end;
        self.cues.iter_mut().for_each(|cue| cue.end = cue.end.min(last));
        self.cards.extend(edits.title.clone().map(|card| (Span { end: title, ..Span::ALL }, card)));
        self.cards.extend(edits.end.clone().map(|card| (Span { start: last, ..Span::ALL }, card)));
    }

    /// Where a moment of the unedited video is now, unless it is cut.
    pub fn time_of(&self, unedited: f64) -> Option<f64> {
        self.warps.iter().try_fold(unedited, |time, warp| warp.keeps(time).then(|| warp.map(time)))
    }

    /// The cues that were not dropped.
    pub fn shown_cues(&self) -> impl Iterator<Item = (usize, &Cue)> {
        self.cues.iter().enumerate().filter(|(_, cue)| !cue.label.is_empty())
    }
}

fn timing(board: &Storyboard, edits: &Edits) -> Result<Warp> {
    let mut cuts = Edit::each("cut", &edits.cut, board, Edit::stretch)?;
    let trim = Edit::named("trim", board);
    if let Some(from) = &edits.trim.from {
        cuts.push(Span { end: trim.moment(from)?.span.start, ..Span::ALL });
    }
    if let Some(to) = &edits.trim.to {
        cuts.push(Span { start: trim.moment(to)?.span.end, ..Span::ALL });
    }
    if edits.cut_waits {
        cuts.extend(board.waits());
    }
    let speeds = Edit::each("speed", &edits.speed, board, |edit, speed| {
        Ok((edit.stretch(&speed.during)?, edit.number("times", speed.times, 0.1..=50.0)?))
    })?;
    let seconds = board.timeline.seconds;
    let kept = Warp::new(seconds, &cuts, &[], &[]);
    if !cuts.is_empty() && kept.map(seconds) < 0.1 {
        return Err(wrong(
            if edits.cut.is_empty() { "trim" } else { "cut" },
            "nothing of the video is left",
        ));
    }
    let holds = Edit::each("hold", &edits.hold, board, |edit, hold| {
        let at = edit.moment(&hold.at)?.resting();
        if !kept.keeps(at) && !kept.keeps(at - 1e-6) {
            return Err(edit.wrong(format!("{} is cut out", hold.at)));
        }
        Ok((at, edit.number("seconds", hold.seconds, 0.01..=600.0)?))
    })?;
    Ok(Warp::new(seconds, &cuts, &speeds, &holds))
}
