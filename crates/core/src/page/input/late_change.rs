//! A page may take a value and change its mind a moment later, as when its server says no.

use serde::Deserialize;

use super::reformat::is_reformatted;
use crate::page::{Confirmation, Deed, Doubt, FilledAs, Refusal, Symptom};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LateChange {
    is_cleared: bool,
    /// It holds what it did before the action.
    is_undone: bool,
    /// `None` for a password.
    texts: Option<Texts>,
}

#[derive(Deserialize)]
struct Texts {
    taken: String,
    now: String,
}

impl LateChange {
    /// Amends what is said of a deed, or refuses it. `alerts` may tell why.
    pub fn judge(
        self,
        deed: &mut Deed,
        confirmation: &mut Confirmation,
        alerts: &[String],
    ) -> Result<(), Box<Refusal>> {
        let is_refused = match (&mut *deed, &self.texts) {
            (Deed::Filled { .. }, _) if self.is_cleared => {
                *confirmation = Confirmation::Unconfirmed(Doubt::Cleared);
                false
            }
            (Deed::Filled { shown, .. }, Some(Texts { taken, now })) => {
                // A field may complete what was typed.
                let is_completed = !taken.is_empty() && now.starts_with(taken) && !self.is_undone;
                *shown = FilledAs::Reformatted(now.clone());
                !(is_completed || is_reformatted(taken, now))
            }
            (Deed::Selected { .. } | Deed::Checked { was_already: false, .. }, _) => {
                self.is_undone && !self.is_cleared
            }
            _ => false,
        };
        let Some(target) = deed.target().filter(|_| is_refused) else { return Ok(()) };
        let holds =
            self.texts.map(|texts| texts.now).filter(|_| !matches!(deed, Deed::Checked { .. }));
        let symptom = Symptom::ChangedLater { holds, alerts: alerts.into() };
        Err(Box::new(Refusal::NoEffect { target: target.clone(), symptom }))
    }
}
