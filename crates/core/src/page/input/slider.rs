//! Sliders and spin buttons, which are set with the arrow keys. Apps commit on a key or on a release, so they get both.

use serde::Deserialize;
use serde_json::json;

use super::{Attempt, Chord, Press, no_effect, or_retry, unsuitable};
use crate::base::Result;
use crate::page::{
    Actor, Confirmation, Doubt, Element, Failure, FramePosition, Symptom, Unsuitable,
};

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
        or_retry!(self.step_by_keys(control, range.now, wanted).await?);
        if control.role() != "slider" {
            return Ok(Ok(Confirmation::Confirmed));
        }
        match self.afterwards(self.release_thumb(control)).await?.flatten() {
            Some(now) if !is_near(now, wanted) => {
                or_retry!(self.step_by_keys(control, now, wanted).await?);
                Ok(Ok(Confirmation::Unconfirmed(Doubt::ReleasedElsewhere)))
            }
            _ => Ok(Ok(Confirmation::Confirmed)),
        }
    }

    /// Presses the thumb where it is and lets go. Returns the value after that, unless the thumb is out of reach.
    async fn release_thumb(self, control: &Element) -> Result<Option<f64>> {
        // The thumb may glide to its place.
        control.ask::<serde::de::IgnoredAny>("land", json!([])).await?;
        control.frame.await_quiet_dom(300).await?;
        let Some(thumb) = control.ask::<Option<FramePosition>>("thumb", json!([])).await? else {
            return Ok(None);
        };
        let mapped = control.frame.to_viewport(vec![thumb], true).await?;
        let Some(point) = mapped.ok().and_then(|mut points| points.pop()) else { return Ok(None) };
        self.click_unguarded(point, Press::default()).await?;
        Ok(self.watch_field(control, |_| true).await?.and_then(|field| Some(field.range?.now)))
    }

    async fn step_by_keys(
        self,
        control: &Element,
        from: f64,
        wanted: f64,
    ) -> Result<Attempt<()>, Failure> {
        or_retry!(self.begin_typing(control, "", false).await?);
        let key = Chord::parse(if wanted > from { "ArrowUp" } else { "ArrowDown" })?;
        let (mut now, mut presses) = (from, 0);
        // It stops on passing the value, and at a press that brings it no nearer.
        while !is_near(now, wanted) && (now < wanted) == (from < wanted) && presses < MAX_PRESSES {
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
            return Ok(Ok(()));
        }
        Err(no_effect(control, Symptom::SliderStopped { at: now, presses }))
    }
}
