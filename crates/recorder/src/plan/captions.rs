use tabwright_pixels::Rect;

use super::pacing::LEAD;
use super::{Camera, Marker, Timeline};

const FADE: f64 = 0.12;
/// A caption that no other replaces stays this long, and this long after the last thing that it tells of.
const LINGER: f64 = 6.0;
const AFTERWARDS: f64 = 1.5;

/// A marker's text and how long it stays.
#[derive(Debug, Clone, PartialEq)]
pub struct Cue {
    pub start: f64,
    pub end: f64,
    pub label: String,
    pub note: Option<String>,
}

/// A cue, or part of one, in its place in the video.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Caption {
    pub cue: usize,
    pub start: f64,
    pub end: f64,
    pub rect: Rect,
    /// Not if another takes its place, or the video ends on it.
    fades_out: bool,
}

impl Caption {
    pub fn opacity(&self, time: f64) -> f64 {
        let fade = FADE.min((self.end - self.start) / 4.0);
        let left = if self.fades_out { self.end - time } else { fade };
        ((time - self.start).min(left) / fade).clamp(0.0, 1.0)
    }
}

pub(crate) fn reading_time(marker: &Marker) -> f64 {
    // A character of three bytes or more, as in Chinese, says about as much as a syllable.
    let text = marker.label.chars().chain(marker.note.iter().flat_map(|note| note.chars()));
    let letters: f64 = text.map(|c| if c.len_utf8() > 2 { 2.0 } else { 1.0 }).sum();
    (0.9 + letters / 20.0).clamp(1.5, 12.0)
}

pub fn cues(timeline: &Timeline) -> Vec<Cue> {
    let next = timeline.markers.iter().skip(1).map(|next| next.at).chain([timeline.seconds]);
    let cue = |(marker, next): (&Marker, f64)| {
        let Timeline { actions, shots, .. } = timeline;
        let last_action = actions[..actions.partition_point(|action| action.at < next)]
            .last()
            .map_or(0.0, |action| action.until);
        let last_change = shots[..shots.partition_point(|shot| shot.at < next)]
            .last()
            .map_or(0.0, |shot| shot.at);
        let end = (marker.at + reading_time(marker).max(LINGER))
            .max(last_action.max(last_change) + AFTERWARDS);
        // A short gap between two captions would look like a flicker.
        let end = if next < end + 1.5 { next } else { end };
        Cue { start: marker.at, end, label: marker.label.clone(), note: marker.note.clone() }
    };
    timeline.markers.iter().zip(next).map(cue).collect()
}

/// Puts a cue in the first of `positions`, or the second while an action would be under the first.
pub fn place(
    index: usize,
    cue: &Cue,
    positions: [Rect; 2],
    timeline: &Timeline,
    camera: &Camera,
) -> Vec<Caption> {
    let begun = &timeline.actions
        [..timeline.actions.partition_point(|action| action.at < cue.end + LEAD / 2.0)];
    let during = begun.iter().filter(|action| action.until >= cue.start);
    // When an action needs one of the two positions to be free, and which one it leaves.
    let mut demands = during.filter_map(|action| {
        let target = camera.project(action.at, action.target).grow(0.03 * timeline.size[1] as f64);
        match positions.map(|position| position.intersection(&target).is_some()) {
            [true, false] => Some((action.at, 1)),
            [false, true] => Some((action.at, 0)),
            _ => None,
        }
    });

    let mut side = demands.next().map_or(0, |(_, side)| side);
    let mut captions = Vec::new();
    let mut start = cue.start;
    for (at, free) in demands {
        if free != side {
            let end = (at - LEAD / 2.0).clamp(start, cue.end.max(start));
            captions.push(Caption {
                cue: index,
                start,
                end,
                rect: positions[side],
                fades_out: true,
            });
            (start, side) = (end, free);
        }
    }
    let fades_out =
        cue.end < timeline.markers.get(index + 1).map_or(timeline.seconds, |next| next.at);
    captions.push(Caption { cue: index, start, end: cue.end, rect: positions[side], fades_out });
    captions.retain(|caption| caption.end > caption.start);
    captions
}
