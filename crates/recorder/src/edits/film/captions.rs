//! Rewords, adds and drops captions, and says which are spoken.

use std::path::PathBuf;

use super::{Edit, Film};
use crate::Result;
use crate::edits::moments::Named;
use crate::edits::{Caption, Edits};
use crate::plan::{self, Cue, Marker, Storyboard, reading_time};

/// Between the end of one spoken caption and the next.
const BREATH: f64 = 0.35;

#[derive(Debug, Clone)]
pub enum Voice {
    Text(String),
    File(PathBuf),
}

struct Line {
    marker: Marker,
    voice: Option<Voice>,
    is_silent: bool,
}

/// The markers, and a cue and a voice for each.
type Captions = (Vec<Marker>, Vec<Cue>, Vec<Option<Voice>>);

pub fn edited(board: &Storyboard, edits: &Edits) -> Result<Captions> {
    let mut lines: Vec<_> = board
        .timeline
        .markers
        .iter()
        .map(|marker| Line { marker: marker.clone(), voice: None, is_silent: false })
        .collect();
    Edit::each("captions", &edits.captions, board, |edit, caption| {
        change(edit, caption, &mut lines)
    })?;
    lines.sort_by(|a, b| a.marker.at.total_cmp(&b.marker.at));

    let voice = |Line { marker, voice, is_silent }: &Line| {
        let own_words = || {
            Voice::Text(
                [&marker.label]
                    .into_iter()
                    .chain(&marker.note)
                    .cloned()
                    .collect::<Vec<_>>()
                    .join("\n\n"),
            )
        };
        voice.clone().or_else(|| edits.narrate.then(own_words)).filter(|_| !is_silent)
    };
    let voices = lines.iter().map(voice).collect();
    let timeline = plan::Timeline {
        markers: lines.into_iter().map(|line| line.marker).collect(),
        ..board.timeline.clone()
    };
    let cues = plan::cues(&timeline);
    Ok((timeline.markers, cues, voices))
}

/// The first `lines` are the recording's markers, in order.
fn change(edit: &Edit, caption: &Caption, lines: &mut Vec<Line>) -> Result<()> {
    let Caption { text, note, drop, say, audio, .. } = caption;
    let says_something = text.is_some() || note.is_some() || say.is_some() || audio.is_some();
    if *drop == says_something {
        return Err(edit.wrong("give either `drop`, or any of `text`, `note`, `say` and `audio`"));
    } else if say.is_some() && audio.is_some() {
        return Err(edit.wrong("give `say` or `audio`, not both"));
    }
    let moment = edit.moment(&caption.at)?;
    let index = match moment.named {
        Named::Marker(index) => index,
        _ if text.is_none() => {
            return Err(edit
                .wrong(format!("{} is not a marker, and a new caption needs `text`", caption.at)));
        }
        _ => {
            lines.push(Line {
                marker: Marker { at: moment.span.start, label: String::new(), note: None },
                voice: None,
                is_silent: false,
            });
            lines.len() - 1
        }
    };
    let line = &mut lines[index];
    if let Some(text) = text {
        line.marker.label = edit.text("text", text)?;
    }
    // An empty note takes the old one away, and an empty `say` the voice.
    let unless_empty =
        |key, text: &str| (!text.is_empty()).then(|| edit.text(key, text)).transpose();
    if let Some(note) = note {
        line.marker.note = unless_empty("note", note)?;
    }
    if let Some(say) = say {
        line.voice = unless_empty("say", say)?.map(Voice::Text);
        line.is_silent = line.voice.is_none();
    }
    if let Some(audio) = audio {
        if !audio.is_file() {
            return Err(edit.wrong(format!("there is no file {}", audio.display())));
        }
        line.voice = Some(Voice::File(audio.clone()));
    }
    if *drop {
        (line.marker.label, line.marker.note, line.is_silent) = (String::new(), None, true);
    }
    Ok(())
}

impl Film {
    /// Freezes the picture before the next caption until each has been heard, and also read if `is_read`.
    pub(super) fn make_room_for_captions(&mut self, spoken: &[f64], is_read: bool) {
        let shown: Vec<usize> = self.shown_cues().map(|(index, _)| index).collect();
        for (i, &index) in shown.iter().enumerate() {
            let timeline = &self.board.timeline;
            let speech = spoken
                .get(index)
                .filter(|&&seconds| seconds > 0.0)
                .map_or(0.0, |seconds| seconds + BREATH);
            let needed =
                speech.max(if is_read { reading_time(&timeline.markers[index]) } else { 0.0 });
            let (start, next) = (
                self.cues[index].start,
                shown.get(i + 1).map_or(timeline.seconds, |&next| self.cues[next].start),
            );
            if start + needed > next + 1e-6 {
                self.hold(&[(next, start + needed - next)]);
                // A caption that began just as the next does stays before the hold.
                (self.cues[index].start, self.board.timeline.markers[index].at) = (start, start);
            }
            self.cues[index].end = self.cues[index].end.max(start + needed);
        }
    }
}
