//! Choosing from a list that the page draws itself: opening it, finding the option, and seeing that the pick held.

use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::Instant;

use super::choices::no_such_option;
use super::fields::{EFFECT_TIMEOUT, Field};
use super::list_state::{ListState, Pick};
use super::{Attempt, Chord, Press, no_effect, or_retry, unsuitable};
use crate::base::{LogFailure, Result};
use crate::page::settle::activity::Mark;
use crate::page::{Actor, Confirmation, Doubt, Element, Failure, Symptom, Unsuitable};

/// A list that has not stirred for this long has all that it will get.
const QUIET_TIME: Duration = Duration::from_millis(300);
/// An empty one gets longer, as not every wait of a page's can be seen.
const EMPTY_TIME: Duration = Duration::from_millis(1500);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// For scrolling through a long list, unless the caller gave a timeout.
const SCROLLING_TIMEOUT: Duration = Duration::from_secs(20);

/// One label being chosen in one list.
#[derive(Clone, Copy)]
struct Picker<'a> {
    actor: Actor<'a>,
    list: &'a Element,
    label: &'a str,
    since: Mark,
}

#[derive(Clone, Copy)]
enum WayToClose {
    Escape,
    Click,
    Blur,
}

impl Actor<'_> {
    /// Returns the options' own labels.
    pub(super) async fn pick_from_list(
        self,
        list: &Element,
        field: &Field,
        wanted: &[String],
        attempt: usize,
    ) -> Result<Attempt<(Vec<String>, Confirmation)>, Failure> {
        list.ask::<IgnoredAny>("beginChoosing", json!([])).await?;
        let picker = Picker { actor: self, list, label: "", since: self.page.mark() };
        let at_first = picker.state().await?;
        let picking = async {
            let (mut chosen, mut confirmation) = (Vec::new(), Confirmation::Confirmed);
            for label in wanted {
                let picker = Picker { label, ..picker };
                let (label, confirmed) = or_retry!(match field.has_datalist {
                    true => Box::pin(picker.take_suggestion()).await?,
                    false => Box::pin(picker.pick(wanted.len() > 1, attempt)).await?,
                });
                chosen.push(label);
                if confirmed != Confirmation::Confirmed {
                    confirmation = confirmed;
                }
            }
            Ok(Ok((chosen, confirmation)))
        };
        let picked: Result<Attempt<_>, Failure> = picking.await;
        let tidying = async {
            Box::pin(picker.tidy_up(&at_first, matches!(picked, Ok(Ok(_))))).await.map_err(
                |failure| {
                    crate::base::Error::new(failure.code(), "a list was not put back as it was")
                },
            )?;
            list.frame.ask::<IgnoredAny>("endChoosing", json!([])).await
        };
        self.afterwards(tidying).await.or_log("close a list");
        picked
    }
}

impl Picker<'_> {
    async fn state(self) -> Result<ListState> {
        self.list.ask("listState", json!([])).await
    }

    fn is_loading(self) -> bool {
        let deadline = self.actor.progress.deadline();
        let until =
            self.actor.page.with_activity(|activity| activity.busy_until(&self.since, deadline));
        until.is_some_and(|until| Instant::now() < until)
    }

    /// The list's state once `is_ready` holds of it, or it has come to rest, or `most` has passed.
    async fn state_when(
        self,
        most: Duration,
        is_ready: impl Fn(&ListState) -> bool,
    ) -> Result<ListState> {
        let started = Instant::now();
        let (mut stirred, mut changes) = (started, 0);
        loop {
            let state = self.state().await?;
            if state.is_busy
                || self.is_loading()
                || std::mem::replace(&mut changes, state.changes) != state.changes
            {
                stirred = Instant::now();
            }
            let is_at_rest = stirred.elapsed() > QUIET_TIME
                && (!state.options.is_empty() || started.elapsed() > EMPTY_TIME);
            let is_late = started.elapsed() > most
                || Instant::now() > self.actor.progress.deadline().max(started + QUIET_TIME);
            if is_ready(&state) || is_at_rest || is_late {
                return Ok(state);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    fn has_label(self, state: &ListState) -> bool {
        !state.matching(self.label).is_empty() || state.suggestion(self.label).is_some()
    }

    async fn open(self, attempt: usize) -> Result<Attempt<ListState>, Failure> {
        let is_usable = |state: &ListState| state.search_box.is_some() || self.has_label(state);
        or_retry!(self.actor.try_click(self.list, Press::default(), attempt).await?);
        self.list.frame.await_quiet_dom(200).await?;
        let state = self.state_when(Duration::MAX, is_usable).await?;
        if state.is_open() || is_usable(&state) {
            return Ok(Ok(state));
        }
        self.actor.press(&Chord::parse("Alt+ArrowDown")?).await?;
        Ok(Ok(self.state_when(EFFECT_TIMEOUT, is_usable).await?))
    }

    /// Replaces the text of the search box. The last character is a key, as some lists search only on one.
    async fn search(self, search_box: &Element, text: &str) -> Result<Attempt<()>, Failure> {
        let actor = self.actor;
        let begun = or_retry!(actor.begin_typing(search_box, text, true).await?);
        match text.char_indices().last() {
            Some((at, last)) => {
                if at > 0 {
                    actor.insert_text(&text[..at]).await?;
                }
                actor.strike(&Chord::typing(last)).await?;
            }
            // In an empty box the key would take the last choice away.
            None if begun.before.is_none_or(|before| before.is_empty()) => {}
            None => drop(actor.strike(&Chord::parse("Backspace")?).await?),
        }
        search_box.frame.ask::<IgnoredAny>("endTyping", json!([false])).await?;
        search_box.frame.ask::<IgnoredAny>("resume", json!([])).await?;
        Ok(Ok(()))
    }

    /// Searches and scrolls until the list shows the label. If it never does, the state is the fullest that was seen.
    async fn find(
        self,
        mut state: ListState,
        before: &ListState,
    ) -> Result<Attempt<ListState>, Failure> {
        let first_word = self.label.split_whitespace().next().filter(|word| *word != self.label);
        // An empty box may take the choice away, so it is tried only if it was empty.
        let queries = [Some(self.label), first_word, Some("").filter(|_| before.value.is_empty())];
        let mut fullest = ListState::default();
        for query in queries.into_iter().flatten() {
            let Some(search_box) = state.search_box.clone().filter(|_| !self.has_label(&state))
            else {
                break;
            };
            or_retry!(self.search(&search_box.within(&self.list.frame), query).await?);
            let most = if query == self.label { Duration::MAX } else { EFFECT_TIMEOUT };
            let earlier = std::mem::replace(
                &mut state,
                self.state_when(most, |now| self.has_label(now)).await?,
            );
            fullest = std::cmp::max_by_key(earlier, fullest, |each| each.names().len());
        }
        let (mut to_top, deadline) = (true, self.actor.progress.deadline_or(SCROLLING_TIMEOUT));
        while !self.has_label(&state)
            && Instant::now() < deadline
            && self.list.ask("scrollList", json!([std::mem::take(&mut to_top)])).await?
        {
            self.list.frame.await_quiet_dom(200).await?;
            let earlier = std::mem::replace(
                &mut state,
                self.state_when(EFFECT_TIMEOUT, |_| !self.is_loading()).await?,
            );
            fullest = std::cmp::max_by_key(earlier, fullest, |each| each.names().len());
        }
        Ok(Ok(if self.has_label(&state) {
            state
        } else {
            std::cmp::max_by_key(state, fullest, |each| each.names().len())
        }))
    }

    async fn take_suggestion(self) -> Result<Attempt<(String, Confirmation)>, Failure> {
        let before = self.state().await?;
        let state = or_retry!(self.find(self.state().await?, &before).await?);
        let Some(suggestion) = state.suggestion(self.label) else {
            return Err(no_such_option(self.list, self.label, state.names()));
        };
        let (_, confirmation) =
            or_retry!(self.actor.try_insert(self.list, &suggestion.value, false).await?);
        Ok(Ok((suggestion.value.clone(), confirmation)))
    }

    async fn pick(
        self,
        is_one_of_several: bool,
        attempt: usize,
    ) -> Result<Attempt<(String, Confirmation)>, Failure> {
        let (actor, list) = (self.actor, self.list);
        let before = self.state().await?;
        let state = if before.is_open() {
            self.state().await?
        } else {
            or_retry!(self.open(attempt).await?)
        };
        let open = or_retry!(self.find(state, &before).await?);
        let option = match open.matching(self.label)[..] {
            [option] if option.is_disabled => return unsuitable(Unsuitable::OptionDisabled),
            [option] => option,
            _ => return Err(no_such_option(list, self.label, open.names())),
        };
        let label = option.label_like(self.label).to_owned();
        // A second click would take it off again.
        let is_chosen = match before.shows(option) {
            true => option.is_selected || option.looks_selected || open.takes_several,
            false => option.is_selected && (open.takes_several || is_one_of_several),
        };
        if is_chosen {
            return Ok(Ok((label, Confirmation::Confirmed)));
        }
        let moves = actor.page.navigation(|navigation| navigation.moves);
        actor
            .click(&option.element.clone().within(&list.frame).reference(), Press::default())
            .await?;
        let judge = |now: &ListState| now.judge(&before, &open, option);
        let watching = async {
            list.frame.ask::<IgnoredAny>("resume", json!([])).await?;
            self.state_when(EFFECT_TIMEOUT, |now| !now.is_visible || judge(now) == Pick::Taken)
                .await
        };
        let now = actor.afterwards(watching).await?.filter(|now| now.is_visible);
        let has_moved = actor.page.navigation(|navigation| navigation.moves > moves);
        let confirmation = match now.map(|now| (judge(&now), now)) {
            Some((Pick::Taken, _)) => Confirmation::Confirmed,
            Some((Pick::Ignored, now)) if !has_moved && !self.is_loading() => {
                let shown = now
                    .shown
                    .into_iter()
                    .chain([now.value])
                    .filter(|text| !text.is_empty())
                    .collect();
                return Err(no_effect(list, Symptom::PickIgnored { option: label, shown }));
            }
            Some(_) if !has_moved => Confirmation::Unconfirmed(Doubt::ChoiceNotShown),
            _ => Confirmation::if_answered(false),
        };
        Ok(Ok((label, confirmation)))
    }

    /// Closes the list if we opened it. After a failure, it also takes our search out of the control.
    async fn tidy_up(self, at_first: &ListState, has_picked: bool) -> Result<(), Failure> {
        use WayToClose::*;
        let state = self.state().await?;
        let search_box = state.search_box.filter(|_| !has_picked && state.value != at_first.value);
        if let Some(search_box) = search_box {
            drop(self.search(&search_box.within(&self.list.frame), &at_first.value).await?);
        }
        // Escape on a closed list would go to the dialog around it, so after a pick only the control's word counts.
        let is_open = |state: &ListState| {
            if has_picked {
                state.is_expanded == Some(true) && state.is_visible
            } else {
                state.is_open()
            }
        };
        let ways =
            if at_first.is_in_dialog { [Blur, Escape, Click] } else { [Escape, Blur, Click] };
        for way in ways.into_iter().filter(|_| !at_first.is_open()) {
            if !is_open(&self.state_when(QUIET_TIME, |state| !is_open(state)).await?) {
                break;
            }
            match way {
                Escape => self.actor.press(&Chord::parse("Escape")?).await?,
                Blur => drop(self.list.frame.ask::<IgnoredAny>("blur", json!([])).await?),
                Click => drop(self.actor.try_click(self.list, Press::default(), 0).await?),
            }
        }
        Ok(())
    }
}
