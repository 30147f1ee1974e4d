//! Waits for a step's element, and heals onto another only once the page has come to rest.

use std::time::Duration;

use serde_json::json;
use tabwright_core::page::{Sought, Survey, Target};
use tabwright_core::{Code, Error, Result, Tab};
use tokio::time::Instant;

use super::failure::candidate;
use super::{Doing, Effect, Failure, POLL, Runner};
use crate::element::{Choice, SavedElement, Wanted};
use crate::flow::{Step, params_of};
use crate::template::{self, Spellings, Values};

/// The exact element may still come until the network has been silent for so long.
const REST: Duration = Duration::from_millis(500);
/// Some pages' networks never fall silent.
const LONGEST_WAIT_FOR_REST: Duration = Duration::from_secs(4);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);

/// Bounds a look at a page that may be stuck.
pub(super) async fn in_time<T>(look: impl Future<Output = Result<T>>) -> Result<T> {
    let stuck = |_| Error::new(Code::Timeout, "the page does not respond");
    tokio::time::timeout(ANSWER_TIMEOUT, Box::pin(look)).await.map_err(stuck)?
}

fn has_rested(tab: &Tab, since: Instant) -> bool {
    let is_silent = tab.attached().is_some_and(|page| page.has_rested_for(REST));
    since.elapsed() >= if is_silent { REST } else { LONGEST_WAIT_FOR_REST }
}

impl Runner<'_> {
    async fn survey(
        &self,
        doing: &Doing<'_>,
        wanted: Wanted<'_>,
        is_thorough: bool,
    ) -> Result<Survey> {
        let mut sought = wanted
            .saved
            .sought(self.call.sought(&template::fill(&wanted.saved.name, &doing.values)));
        sought.is_thorough = is_thorough;
        in_time(self.call.survey(&doing.tab, &sought, |listed| wanted.may_be(listed))).await
    }

    /// The element, and whether it is just as it was saved. None if the step can do without it.
    pub(super) async fn find(
        &self,
        doing: &Doing<'_>,
        saved: &SavedElement,
        deadline: Instant,
    ) -> Result<Option<(Target, bool)>, Box<Failure>> {
        let (wanted, started) = (Wanted { saved, values: &doing.shown_values }, Instant::now());
        let waits_for_its_end = doing.step.args.get("gone") == Some(&json!(true));
        let mut has_looked = false;
        loop {
            let (asked, is_late) = (Instant::now(), Instant::now() >= deadline);
            // An optional step that is given a time waits for all of it.
            let is_at_rest = is_late || has_rested(&doing.tab, started);
            let may_pass =
                doing.step.optional && (is_late || (is_at_rest && doing.step.within_ms.is_none()));
            let survey = self.survey(doing, wanted, has_looked || is_late).await?;
            has_looked = true;
            let (reason, candidates) = match wanted.choose(&survey.elements) {
                Choice::Exact(element) => return Ok(Some((element.clone(), true))),
                Choice::Healed(element) if is_at_rest => return Ok(Some((element.clone(), false))),
                Choice::None(_) if waits_for_its_end || may_pass => return Ok(None),
                Choice::Tie(tied) if is_late => {
                    let listed = tied.iter().take(5).map(|element| candidate(element));
                    (format!("{} elements fit it equally well", tied.len()), listed.collect())
                }
                Choice::None(nearest) if is_late => {
                    let listed =
                        nearest.iter().map(|(it, why)| format!("{}: {why}", candidate(it)));
                    let sought = template::fill(&saved.to_string(), &doing.shown_values);
                    (format!("the page has no {sought}"), listed.collect())
                }
                _ => {
                    tokio::time::sleep(asked.elapsed().max(POLL)).await;
                    continue;
                }
            };
            let mut failure = Failure::new(Effect::Nothing, reason);
            failure.candidates = candidates;
            return Err(failure);
        }
    }

    pub(super) async fn await_focus(
        &self,
        doing: &Doing<'_>,
        saved: &SavedElement,
        deadline: Instant,
    ) -> Result<(), Box<Failure>> {
        let wanted = Wanted { saved, values: &doing.shown_values };
        loop {
            let is_late = Instant::now() >= deadline;
            let Survey { elements, focused, .. } = self.survey(doing, wanted, false).await?;
            match elements.iter().find(|element| Some(element.reference) == focused) {
                Some(element) if element.locator.is_some() && wanted.may_take_keys(element) => {
                    return Ok(());
                }
                holder if is_late => {
                    let holder = holder.map_or("the page".into(), candidate);
                    let why =
                        format!("its keys were for {saved}, but {holder} has the keyboard focus");
                    return Err(Failure::new(Effect::Nothing, why));
                }
                _ => tokio::time::sleep(POLL).await,
            }
        }
    }

    /// Only the parameters that were in the old description can stand in the new one.
    pub(super) fn note_healing(
        &mut self,
        doing: &Doing<'_>,
        argument: &'static str,
        element: &Target,
    ) {
        let was = doing.step.elements().find(|(its, _)| *its == argument).map(|(_, was)| was);
        let Some((was, locator)) = was.zip(element.locator.as_ref()) else { return };
        let mut values: Values = doing.shown_values.clone();
        let used = params_of(was);
        values.retain(|name, _| used.contains(name));
        let mut now =
            SavedElement::of(locator, &Spellings::of(&values), doing.step.purpose_of(argument));
        // What was required of it stays required.
        if !was.row.is_empty() {
            now.row = was.row.clone();
        }
        let step = doing.index + 1;
        self.call.remark(|| format!("Step {step} has healed: {was} is now {now}."));
        self.attempt.healed.insert((doing.index, argument), now);
    }

    pub(super) async fn asks_for_password(&self, tab: &std::sync::Arc<Tab>) -> bool {
        let nothing = Sought::default();
        in_time(self.call.survey(tab, &nothing, |_| false))
            .await
            .is_ok_and(|it| it.asks_for_password)
    }

    pub(super) async fn look_for_sign_in(&self, step: &Step, failure: &mut Failure) {
        let is_own_page = step.sign_in || step.args.contains_key("secret");
        let next = self.attempt.flow.steps.get(failure.step..).unwrap_or_default();
        let signs_in_here = next
            .iter()
            .take_while(|it| it.expect.url.is_none())
            .any(|it| it.args.contains_key("secret"));
        if failure.effect != Effect::Unknown
            && failure.cause != Some(Code::Timeout)
            && !is_own_page
            && !signs_in_here
            && let Some(tab) = self.session.tab(&self.attempt.tabs.last_used)
            && self.asks_for_password(&tab).await
        {
            failure.is_at_sign_in = true;
            failure.candidates.clear();
            failure.reason = format!("the tab is at a sign-in page, so {}", failure.reason);
        }
    }
}
