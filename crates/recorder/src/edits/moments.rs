//! Reads how an edit says when: in seconds of the unedited video, by a step, or by a marker.

use serde_json::Value;

use crate::plan::{Span, Storyboard};

const FORMS: &str =
    r#"seconds, "step 3", "after step 3", "marker 2", a marker's label, "start" or "end""#;
/// By then a caption has faded in, and a click has its ripple.
const SHOWN_AFTER: f64 = 0.3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Named {
    Time,
    Step(usize),
    Marker(usize),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub named: Named,
    /// It has no length if it is only a time.
    pub span: Span,
    /// When a still shows it best.
    pub shown: f64,
}

impl Moment {
    fn at(time: f64) -> Self {
        Self { named: Named::Time, span: Span { start: time, end: time }, shown: time }
    }

    /// When to freeze the picture for it, or to look for something in it.
    pub fn resting(self) -> f64 {
        if let Named::Step(_) = self.named { self.span.end } else { self.shown }
    }
}

/// Reads `start`, `end`, `12.5`, `12.5s` or `1:02.5` for a video of this `length`. `None` if `text` has another form.
pub fn time_in(text: &str, length: f64) -> Option<Result<f64, String>> {
    let time = match text.trim().to_lowercase().trim_end_matches('s') {
        "start" => 0.0,
        "end" => length,
        clock => {
            let (minutes, seconds) = clock.split_once(':').unwrap_or(("0", clock));
            f64::from(minutes.parse::<u32>().ok()?) * 60.0 + seconds.trim().parse::<f64>().ok()?
        }
    };
    // A video's length is rounded to its frames.
    let is_inside = (0.0..=length + 0.1).contains(&time);
    Some(if is_inside {
        Ok(time.min(length))
    } else {
        Err(format!("{text} is outside the video, which lasts {length:.1} s"))
    })
}

/// The index of the item that `text` names as `WORD N`, if it has that form.
fn numbered(text: &str, word: &str, count: usize) -> Option<Result<usize, String>> {
    let number: usize = text.strip_prefix(word)?.trim().parse().ok()?;
    let noun = word.trim_start_matches("after ");
    let missing = || {
        format!(
            "there is no {noun} {number}; the recording has {count}, and get_recording lists them"
        )
    };
    Some(number.checked_sub(1).filter(|&index| index < count).ok_or_else(missing))
}

pub fn locate(board: &Storyboard, given: &Value) -> Result<Moment, String> {
    let Storyboard { timeline, steps, .. } = board;
    let text = match given {
        Value::String(text) => text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase(),
        Value::Number(number) => number.to_string(),
        _ => return Err(format!("{given} is not a time; give {FORMS}")),
    };
    let marker = |index: usize| {
        let start = timeline.markers[index].at;
        let end = timeline.markers.get(index + 1).map_or(timeline.seconds, |next| next.at);
        Moment {
            named: Named::Marker(index),
            span: Span { start, end },
            shown: (start + SHOWN_AFTER).min(start.midpoint(end)),
        }
    };
    let done = |index: usize| {
        let step = &steps[index];
        let actions =
            &timeline.actions[..timeline.actions.partition_point(|action| action.at <= step.at)];
        actions.last().map_or(step.at, |action| action.until.max(step.at))
    };
    if let Some(index) = numbered(&text, "step", steps.len()).transpose()? {
        let span = steps[index].span;
        return Ok(Moment { named: Named::Step(index), span, shown: done(index).min(span.end) });
    }
    if let Some(index) = numbered(&text, "after step", steps.len()).transpose()? {
        // It ends at the last change before whatever comes next, so that the result stays.
        let next_marker =
            timeline.markers.iter().map(|marker| marker.at).find(|&at| at > done(index));
        let next = steps
            .get(index + 1)
            .map_or(f64::MAX, |next| next.span.start)
            .min(next_marker.unwrap_or(f64::MAX));
        let start = done(index) + SHOWN_AFTER;
        let end = timeline.shots[timeline.shot_at(next)].at.max(start);
        return Ok(Moment {
            named: Named::Time,
            span: Span { start, end: end.max(start + 1e-3) },
            shown: end,
        });
    }
    if let Some(index) = numbered(&text, "marker", timeline.markers.len()).transpose()? {
        return Ok(marker(index));
    }
    let is_labelled = |&index: &usize| {
        given.is_string()
            && timeline.markers[index].label.to_lowercase().split_whitespace().eq(text.split(' '))
    };
    let labelled: Vec<_> = (0..timeline.markers.len()).filter(is_labelled).collect();
    match labelled[..] {
        [index] => Ok(marker(index)),
        [first, second, ..] => Err(format!(
            r#"{given} is the label of "marker {}" and of "marker {}"; give one of those"#,
            first + 1,
            second + 1
        )),
        [] => time_in(&text, timeline.seconds)
            .ok_or_else(|| format!("{given} is no marker's label; give {FORMS}"))?
            .map(Moment::at),
    }
}

/// A step or a marker with all its time, or a pair: from the start of the first to the end of the second.
pub fn stretch(board: &Storyboard, given: &Value) -> Result<Span, String> {
    let span = match given.as_array().map(Vec::as_slice) {
        Some([from, to]) => {
            Span { start: locate(board, from)?.span.start, end: locate(board, to)?.span.end }
        }
        Some(_) => return Err(format!("{given} is not a pair, such as [3, 5.5]")),
        None => match locate(board, given)? {
            Moment { named: Named::Time, span, .. } if span.seconds() == 0.0 => {
                return Err(format!(
                    "{given} has no length; give a step, a marker, or a pair such as [3, 5.5]"
                ));
            }
            moment => return Ok(moment.span),
        },
    };
    if span.seconds() <= 0.0 {
        return Err(format!(
            "{given} does not end after it starts: it is from {:.1} s to {:.1} s",
            span.start, span.end
        ));
    }
    Ok(span)
}
