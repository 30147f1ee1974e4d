//! The elements of a page that could be one that was described on an earlier visit.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::element::Described;
use super::{ElementDescription, Target};
use crate::base::Result;
use crate::page::{Frame, Page, Readiness};

/// An element is listed if any of these finds it. So is the one that has the keyboard.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Sought {
    pub roles: Vec<String>,
    /// CSS, for elements that a snapshot gives no ref, or does not show.
    pub selector: String,
    /// All the text of an element.
    pub words: String,
    /// Trust nothing that earlier views found.
    pub is_thorough: bool,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// An element with no name is called by its text. Only those that the caller asked about have locators.
    pub elements: Vec<Target>,
    /// The ref of the element that has the keyboard.
    pub focused: Option<u64>,
    pub asks_for_password: bool,
}

impl Frame {
    async fn survey(
        self: &Arc<Self>,
        sought: &Sought,
        is_of_interest: &(dyn Fn(&Target) -> bool + Sync),
    ) -> Result<Survey> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listing {
            listed: Vec<Described>,
            focused: Option<u32>,
            asks_for_password: bool,
        }
        if sought.is_thorough || !self.known.lock().was_scanned {
            self.scan().await?;
        }
        self.learn_holders().await?;
        let Listing { listed, focused, asks_for_password } =
            self.ask("listCandidates", json!([sought])).await?;
        let target_of = |described: Described| described.within(self).target();
        let (close, others): (Vec<_>, Vec<_>) =
            listed.into_iter().partition(|each| is_of_interest(&target_of(each.clone())));
        let ids: Vec<u32> = close.iter().map(|each| each.id).collect();
        let descriptions: Vec<Option<ElementDescription>> = match ids.is_empty() {
            true => Vec::new(),
            false => self.ask("describeCandidates", json!([ids])).await?,
        };
        let described = close
            .into_iter()
            .zip(descriptions)
            .map(|(each, description)| Described { description, ..each });
        Ok(Survey {
            elements: described.chain(others).map(target_of).collect(),
            focused: focused.and_then(|id| self.reference(id)),
            asks_for_password,
        })
    }
}

impl Page {
    pub(crate) async fn survey(
        &self,
        sought: &Sought,
        is_of_interest: &(dyn Fn(&Target) -> bool + Sync),
    ) -> Result<Survey> {
        let each_frame = |main: Arc<Frame>| async move {
            let mut all = main.survey(sought, is_of_interest).await?;
            for frame in self.frames().iter().filter(|frame| frame.parent.is_some()) {
                let surveyed = frame.unless_stuck(frame.survey(sought, is_of_interest)).await?;
                let Some(Survey { elements, focused, asks_for_password }) = surveyed else {
                    continue;
                };
                all.elements.extend(elements);
                all.focused = all.focused.or(focused);
                all.asks_for_password |= asks_for_password;
            }
            Ok(all)
        };
        self.reading(each_frame).await
    }

    /// Whether it has loaded, and its network has been silent for so long.
    pub fn has_rested_for(&self, time: Duration) -> bool {
        let is_silent = self.with_activity(|activity| {
            !activity.has_unanswered_request()
                && activity.last_heard.is_none_or(|heard| heard.elapsed() >= time)
        });
        is_silent && !self.is_navigating() && self.readiness() >= Readiness::Loaded
    }
}
