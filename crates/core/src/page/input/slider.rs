//! Sliders and spin buttons that the page draws itself, which are set with the arrow keys.

use serde::Deserialize;
use serde_json::json;

use super::{Attempt, Chord, no_effect, or_retry, unsuitable};
use crate::base::Result;
use crate::page::{Actor, Confirmation, Element, Failure, Symptom, Unsuitable};

const MAX_PRESSES: usize = 1000;

#[derive(Clone, Copy, Deserialize)]
pub(super) struct SliderRange {
    now: f64,
    min: Option<f64>,
    max: Option<f64>,
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(1.0)
}

impl Actor<'_> {
    pub(super) async fn try_step(
        self,
        control: &Element,
        range: SliderRange,
        text: &str,
    ) -> Result<Attempt<Confirmation>, Failure> {
        let (min, max) = (range.min.unwrap_or(f64::MIN), range.max.unwrap_or(f64::MAX));
        let Some(wanted) = text.trim().parse().ok().filter(|value| (min..=max).contains(value))
        else {
            return unsuitable(Unsuitable::OutOfRange { min: range.min, max: range.max });
        };
        or_retry!(self.begin_typing(control, "", false).await?);
        let key = Chord::parse(if wanted > range.now { "ArrowUp" } else { "ArrowDown" })?;
        let (mut now, mut presses) = (range.now, 0);
        // It stops on passing the value, and at a press that brings it no nearer.
        while !is_near(now, wanted)
            && (now < wanted) == (range.now < wanted)
            && presses < MAX_PRESSES
        {
            presses += 1;
            self.strike(&key).await?;
            let before = now;
            let field = self
                .watch_field(control, |field| field.range.is_some_and(|range| range.now != before));
            now = field.await?.and_then(|field| field.range).map_or(before, |range| range.now);
            if now == before || (now > before) != (wanted > before) {
                break;
            }
        }
        self.afterwards(control.frame.ask::<serde::de::IgnoredAny>("endTyping", json!([false])))
            .await?;
        if is_near(now, wanted) {
            return Ok(Ok(Confirmation::Confirmed));
        }
        Err(no_effect(control, Symptom::SliderStopped { at: now, presses }))
    }
}
