//! Finds, in every frame, the parts of the page that are blurred or spotlit.
//!
//! Each is followed back from its own shot at once. Forwards it is followed only as the frames are drawn, which saves
//! decoding them twice.

use std::path::{Path, PathBuf};

use tabwright_pixels::{DecodedFrame, Edges, Follower, Rect};

use crate::edits::Region;
use crate::format::frame_path;
use crate::plan::Timeline;
use crate::{Error, Result};

struct Tracked {
    region: Region,
    /// The first and the last shot in which its place is needed.
    needed: (usize, usize),
    follower: Option<Follower>,
    /// By shot, in CSS pixels.
    places: Vec<Option<Rect>>,
}

pub struct Tracker<'a> {
    folder: PathBuf,
    timeline: &'a Timeline,
    tracked: Vec<Tracked>,
    /// The places in all shots before this one are known.
    next: usize,
    previous: Edges,
    frame: DecodedFrame,
}

impl<'a> Tracker<'a> {
    /// `goes_on` may cancel it.
    pub fn new(
        folder: &Path,
        timeline: &'a Timeline,
        regions: &[Region],
        goes_on: &mut dyn FnMut() -> bool,
    ) -> Result<Self> {
        // A replay begins at the shot before its own.
        let tracked = regions.iter().map(|&region| Tracked {
            region,
            needed: (
                timeline.shot_at(region.span.start).saturating_sub(1),
                timeline.shot_at(region.span.end),
            ),
            follower: None,
            places: vec![None; timeline.shots.len()],
        });
        let mut tracker = Self {
            folder: folder.into(),
            timeline,
            tracked: tracked.collect(),
            next: 0,
            previous: Edges::default(),
            frame: DecodedFrame::default(),
        };
        for shot in (0..timeline.shots.len()).rev() {
            if !goes_on() {
                return Err(Error::Cancelled);
            }
            tracker.look_at(shot, None, |tracked| {
                (tracked.needed.0..=tracked.region.shot).contains(&shot)
            });
        }
        tracker.tracked.iter_mut().for_each(|tracked| tracked.follower = None);
        Ok(tracker)
    }

    /// Moves the followers that `are_due` on to `shot`.
    fn look_at(
        &mut self,
        shot: usize,
        decoded: Option<&DecodedFrame>,
        are_due: impl Fn(&Tracked) -> bool,
    ) {
        if !self.tracked.iter().any(&are_due) {
            return;
        }
        let frame = self.timeline.shots[shot].frame;
        let is_readable = decoded.is_some()
            || std::fs::read(frame_path(&self.folder, frame.n))
                .is_ok_and(|jpeg| self.frame.decode(&jpeg).is_ok());
        let edges = is_readable
            .then(|| decoded.unwrap_or(&self.frame).edges(frame.viewport[0].max(1).into()));
        for Tracked { region, follower, places, .. } in
            self.tracked.iter_mut().filter(|tracked| are_due(tracked))
        {
            match (follower.as_mut(), &edges) {
                (Some(follower), Some(edges)) => follower.follow(&self.previous, edges),
                (Some(_), None) => {}
                (None, _) => {
                    *follower =
                        Some(Follower::new(edges.as_ref().unwrap_or(&self.previous), region.rect))
                }
            }
            places[shot] = follower.as_ref().and_then(Follower::place);
        }
        if let Some(edges) = edges {
            self.previous = edges;
        }
    }

    /// Finds the places up to `shot`. `decoded` is its frame, if that is at hand.
    pub fn reach(&mut self, shot: usize, decoded: Option<&DecodedFrame>) {
        for next in self.next..=shot {
            self.look_at(next, decoded.filter(|_| next == shot), |tracked| {
                (tracked.region.shot..=tracked.needed.1).contains(&next)
            });
            self.next = next + 1;
        }
    }

    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        self.tracked.iter().map(|tracked| &tracked.region)
    }

    /// Of each region, in a shot that has been reached.
    pub fn places(&self, shot: usize) -> impl Iterator<Item = Option<Rect>> {
        self.tracked.iter().map(move |tracked| tracked.places[shot])
    }
}
