//! Waits until a step has had the outcome that it had when it was saved.

use serde_json::{Value, json};
use tabwright_core::tab::{ActionOutcome, Arrival};
use tabwright_core::{Code, text};
use tokio::time::Instant;

use super::finding::in_time;
use super::{Doing, Effect, Failure, POLL, Runner};
use crate::expectation::{complaint_in, message_matches, messages_of, path_matches, path_of};
use crate::template;

/// What is still missing, in words. None once it has come.
type Missing = Result<Option<String>, Box<Failure>>;

/// Whether `value` is in `text` as it is, and not inside a longer word.
fn shows(text: &str, value: &str) -> bool {
    let (text, value) = (template::plain(text), template::plain(value));
    let is_in_word = |letter: Option<char>| letter.is_some_and(|it| it.is_ascii_alphanumeric());
    value.is_empty()
        || text.match_indices(&value).any(|(at, found)| {
            !is_in_word(text[..at].chars().next_back())
                && !is_in_word(text[at + found.len()..].chars().next())
        })
}

impl Runner<'_> {
    /// True if the tab is at `past_sign_in`, where the sign-in that comes next would lead.
    pub(super) async fn check(
        &mut self,
        doing: &Doing<'_>,
        outcome: Option<&ActionOutcome>,
        url_before: &str,
        past_sign_in: Option<&str>,
    ) -> Result<bool, Box<Failure>> {
        let (expect, values, tab) = (&doing.step.expect, &doing.shown_values, &doing.tab);
        let is_at = |pattern: &str| path_matches(pattern, values, &self.call.redact(&tab.url()));
        if let Some(outcome) = outcome.filter(|_| !expect.errors) {
            let given: Vec<&str> =
                values.values().flat_map(|it| it.items()).map(String::as_str).collect();
            let known_words =
                format!("{} {}", expect.alert.as_deref().unwrap_or(""), given.join(" "));
            if let Some(complaint) = complaint_in(outcome, url_before, &known_words) {
                return Err(Failure::new(Effect::Done, complaint));
            }
        }
        let dialog = outcome.and_then(|outcome| outcome.dialog.as_ref());
        if let Some(dialog) =
            dialog.filter(|_| expect.dialog.is_none() && doing.step.tool != "wait_for")
        {
            let why = format!(
                "the page opened a dialog that it did not open before: {}",
                text::quote(&dialog.message)
            );
            return Err(Failure::new(Effect::Done, why));
        }
        if past_sign_in.is_some_and(is_at) && !self.asks_for_password(tab).await {
            return Ok(true);
        }
        let (deadline, mut has_come) = (doing.deadline(), [false; 5]);
        loop {
            let (asked, mut first_missing) = (Instant::now(), None);
            for (part, has_come) in
                has_come.iter_mut().enumerate().filter(|(_, has_come)| !**has_come)
            {
                let missing = match part {
                    0 => self.missing_place(doing, outcome),
                    1 => self.missing_dialog(doing),
                    2 => self.missing_tab(doing),
                    3 => self.missing_words(doing, outcome).await,
                    _ => self.missing_download(doing).await,
                }?;
                *has_come = missing.is_none();
                first_missing = first_missing.or(missing);
            }
            match first_missing {
                None => return Ok(false),
                Some(missing) if asked >= deadline => {
                    let was_lost = self.attempt.tabs.check_attachment(tab, doing.step).is_err();
                    return Err(Failure::new(
                        if was_lost { Effect::Unknown } else { Effect::Done },
                        missing,
                    ));
                }
                Some(_) => tokio::time::sleep(asked.elapsed().max(POLL)).await,
            }
        }
    }

    fn missing_place(&self, doing: &Doing<'_>, outcome: Option<&ActionOutcome>) -> Missing {
        let (expect, tab) = (&doing.step.expect, &doing.tab);
        if expect.closes_tab {
            return Ok((!tab.is_closed()).then(|| "the tab has not closed".into()));
        }
        let Some(pattern) = &expect.url else { return Ok(None) };
        let here = self.call.redact(&tab.url()).into_owned();
        let passed = match outcome.and_then(|outcome| outcome.arrival.as_ref()) {
            Some(Arrival::NewDocument { url, .. } | Arrival::SameDocument { url }) => url,
            _ => &here,
        };
        let has_arrived =
            [passed, &here].iter().any(|it| path_matches(pattern, &doing.shown_values, it));
        Ok((!has_arrived)
            .then(|| format!("the tab is at {}, and not at {pattern}", path_of(&here))))
    }

    fn missing_dialog(&self, doing: &Doing<'_>) -> Missing {
        let Some(pattern) = &doing.step.expect.dialog else { return Ok(None) };
        let Some(dialog) = doing.tab.attached().and_then(|page| page.dialog()) else {
            return Ok(Some("the page has opened no dialog".into()));
        };
        // The next step answers it, so it must ask just what it asked.
        let message = self.call.redact(&dialog.message);
        match template::matches(pattern, &doing.shown_values, &message) {
            true => Ok(None),
            false => Err(Failure::new(
                Effect::Done,
                format!("the dialog now asks {}", text::quote(&message)),
            )),
        }
    }

    fn missing_tab(&mut self, doing: &Doing<'_>) -> Missing {
        let Some(pattern) = &doing.step.expect.new_tab else { return Ok(None) };
        let mut opened = self.attempt.tabs.new_ones(self.session);
        opened.retain(|tab| {
            path_matches(pattern, &doing.shown_values, &self.call.redact(&tab.url()))
        });
        let [tab] = &opened[..] else {
            return Ok(Some(format!(
                "{} tabs have opened at {pattern}, and not one",
                opened.len()
            )));
        };
        self.attempt.tabs.bind(doing.index, &self.attempt.flow, &tab.id);
        Ok(None)
    }

    async fn missing_words(&self, doing: &Doing<'_>, outcome: Option<&ActionOutcome>) -> Missing {
        let (expect, values) = (&doing.step.expect, &doing.shown_values);
        let said = || outcome.into_iter().flat_map(messages_of);
        let alert = expect
            .alert
            .as_ref()
            .filter(|it| !said().any(|line| message_matches(it, values, line)));
        if (alert.is_none() && expect.text.is_none()) || doing.tab.is_closed() {
            return Ok(None);
        }
        let page = match in_time(self.call.text_of(&doing.tab)).await {
            Err(error) if error.code == Code::DialogOpen => String::new(),
            page => page?,
        };
        let filled = |template| text::quote(&template::fill(template, values));
        if let Some(pattern) =
            alert.filter(|it| !page.lines().any(|line| message_matches(it, values, line)))
        {
            let instead = said().next().map(|line| format!(", but {}", text::quote(line)));
            return Ok(Some(format!(
                "the page has not said {}{}",
                filled(pattern),
                instead.unwrap_or_default()
            )));
        }
        let missing = expect.text.as_ref().filter(|it| !shows(&page, &template::fill(it, values)));
        Ok(missing.map(|words| format!("the page does not show {}", filled(words))))
    }

    pub(super) async fn finished_downloads(&self) -> Vec<Value> {
        let asked = json!({ "session_id": self.session.id, "max_chars": 0 });
        let Value::Array(mut all) = self.call.nested("list_downloads", asked).await.value() else {
            return Vec::new();
        };
        all.retain(|download| download["state"] == "completed");
        all
    }

    async fn missing_download(&mut self, doing: &Doing<'_>) -> Missing {
        let Some(pattern) = &doing.step.expect.download else { return Ok(None) };
        let is_it = |download: &Value| {
            let name = download["filename"].as_str().unwrap_or("");
            !self.known_downloads.contains(download)
                && template::matches(pattern, &doing.shown_values, name)
        };
        let Some(download) = self.finished_downloads().await.into_iter().find(is_it) else {
            return Ok(Some(format!("no download of {pattern} has finished")));
        };
        self.add_output(
            doing,
            download.get("path").unwrap_or(&download["filename"]).clone(),
            false,
        );
        self.known_downloads.push(download);
        Ok(None)
    }
}
