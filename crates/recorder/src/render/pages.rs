use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tabwright_pixels::{Bitmap, Picture, Scrolling, Typing};

use crate::format::frame_path;
use crate::plan::{Effect, Shot};
use crate::{Error, Result};

/// Which picture of the page shows: a shot, or a step of the replay that leads to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PageState {
    pub shot: usize,
    step: Option<f64>,
}

enum Replayer {
    Typing(Typing),
    Scrolling(Scrolling),
}

/// Decodes frames as they are needed. It holds two, however long the recording is.
pub struct Pages {
    folder: PathBuf,
    bitmap: Bitmap,
    /// The latest comes first.
    decoded: [(Option<usize>, Picture); 2],
    replayer: Option<(usize, Option<Replayer>)>,
    drawn: Picture,
    pub unreadable: BTreeSet<u32>,
}

impl Pages {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            bitmap: Bitmap::default(),
            decoded: Default::default(),
            replayer: None,
            drawn: Picture::default(),
            unreadable: BTreeSet::new(),
        }
    }

    /// Puts a shot's picture first in `decoded`. A frame that cannot be read gives way to the nearest that can.
    fn load(&mut self, shots: &[Shot], shot: usize) -> Result<()> {
        if self.decoded[0].0 != Some(shot) {
            self.decoded.swap(0, 1);
        }
        if self.decoded[0].0 == Some(shot) {
            return Ok(());
        }
        for n in shots[..=shot].iter().rev().chain(&shots[shot + 1..]).map(|shot| shot.frame.n) {
            if self.unreadable.contains(&n) {
                continue;
            }
            if std::fs::read(frame_path(&self.folder, n))
                .is_ok_and(|jpeg| self.bitmap.decode(&jpeg).is_ok())
            {
                self.decoded[0].0 = Some(shot);
                self.decoded[0].1.convert(&self.bitmap);
                return Ok(());
            }
            self.unreadable.insert(n);
        }
        Err(Error::damaged(&self.folder, "none of this recording's frames can be read"))
    }

    fn replayer(&mut self, shots: &[Shot], shot: usize) -> Result<Option<&Replayer>> {
        if self.replayer.as_ref().is_none_or(|(made_for, _)| *made_for != shot) {
            self.load(shots, shot.saturating_sub(1))?;
            self.load(shots, shot)?;
            let [(_, after), (_, before)] = &self.decoded;
            let scale = after.width() as f64 / f64::from(shots[shot].frame.viewport[0].max(1));
            let replayer = shots[shot].replay.and_then(|replay| match replay.effect {
                Effect::Typing(field) => {
                    Typing::new(before, after, field.scale(scale), scale).map(Replayer::Typing)
                }
                Effect::Scrolling(dy) => {
                    Scrolling::new(before, after, dy * scale, scale).map(Replayer::Scrolling)
                }
            });
            self.replayer = Some((shot, replayer));
        }
        Ok(self.replayer.as_ref().and_then(|(_, replayer)| replayer.as_ref()))
    }

    pub fn state(&mut self, shots: &[Shot], shot: usize, time: f64) -> Result<PageState> {
        let step = match shots[shot].progress(time) {
            Some(progress) => self.replayer(shots, shot)?.map(|replayer| match replayer {
                Replayer::Typing(typing) => (progress * typing.steps() as f64).floor(),
                Replayer::Scrolling(_) => progress,
            }),
            None => None,
        };
        Ok(PageState { shot, step })
    }

    /// The picture for the state that [`Self::state`] gave last.
    pub fn picture(&mut self, shots: &[Shot], state: PageState) -> Result<&Picture> {
        match (state.step, &self.replayer) {
            (Some(step), Some((_, Some(Replayer::Typing(typing))))) => {
                typing.draw(step as usize, &mut self.drawn)
            }
            (Some(step), Some((_, Some(Replayer::Scrolling(scrolling))))) => {
                scrolling.draw(step, &mut self.drawn)
            }
            _ => {
                self.load(shots, state.shot)?;
                return Ok(&self.decoded[0].1);
            }
        }
        Ok(&self.drawn)
    }
}
