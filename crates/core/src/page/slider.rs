//! Sliders and spin buttons that the page draws itself, which are set with the arrow keys.

use serde::Deserialize;
use serde_json::json;

use super::attempt::{Actor, Attempt, or_retry};
use super::fields::refused;
use super::{Chord, Element};
use crate::Result;

const MAX_PRESSES: usize = 1000;

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Range {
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
        range: Range,
        text: &str,
    ) -> Result<Attempt<String>> {
        let (min, max) = (range.min.unwrap_or(f64::MIN), range.max.unwrap_or(f64::MAX));
        let Some(wanted) = text.trim().parse().ok().filter(|value| (min..=max).contains(value))
        else {
            let hint = match (range.min, range.max) {
                (Some(min), Some(max)) => format!("Give a number from {min} to {max}."),
                _ => "Give a number within its range.".into(),
            };
            return refused("cannot take that value", &hint);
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
            return Ok(Ok(format!("Filled {}.", control.label(self.call))));
        }
        let error = self.no_effect(control, &format!("is at {now} after {presses} arrow keys"));
        Err(error.hint("Its steps may not reach that value. drag with dx or dy moves it too."))
    }
}
