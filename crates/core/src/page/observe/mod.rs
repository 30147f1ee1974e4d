//! Notes how things stood before an action, and says afterwards what changed.

mod settle;

use std::sync::{Arc, Weak};
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;

use super::outline::Filter;
use super::{Actor, Frame, Page, Readiness, diff};
use crate::tool::{Body, Observe};
use crate::{Call, Code, Reply, Result, Tab, text};
use settle::FOR_REQUESTS;

pub struct Observation {
    call: Call,
    page: Arc<Page>,
    tab: Arc<Tab>,
    url: String,
    commits: u64,
    requests: u64,
    messages: u64,
    began: std::time::Instant,
    /// Whether the page can be compared with how it was.
    compares: bool,
    /// The input may be text alone, with no key or pointer.
    pub(crate) is_insertion: bool,
}

impl Drop for Observation {
    fn drop(&mut self) {
        // Between actions the chooser is the person's again.
        self.intercept_choosers(false);
    }
}

impl Observation {
    /// Before input. It fails if the page cannot take any.
    pub async fn before_input(call: &Call) -> Result<Self> {
        let mut observation = Self::before_change(call, call.tab()?).await?;
        let page = observation.page.clone();
        if let Some(error) = page.interruption() {
            return Err(error);
        }
        if call.observe() == Observe::Diff && !page.was_shown() {
            observation.actor().in_time(page.reading(|_| page.changes())).await?;
            observation.compares = true;
        }
        observation.intercept_choosers(true);
        Ok(observation)
    }

    /// Before a navigation or an answer to a dialog, when the page may be unable to say how it is.
    pub async fn before_change(call: &Call, tab: &Arc<Tab>) -> Result<Self> {
        let page = tab.page().await?;
        page.state.lock().chooser = None;
        let requests = tab.network.lock().count();
        let messages = tab.console.lock().count();
        let began = std::time::Instant::now();
        let (url, commits, compares) = (tab.url(), page.commits(), page.was_shown());
        Ok(Self {
            call: call.clone(),
            page,
            tab: tab.clone(),
            url,
            commits,
            requests,
            messages,
            began,
            compares,
            is_insertion: false,
        })
    }

    pub fn page(&self) -> &Arc<Page> {
        &self.page
    }

    pub(crate) fn actor(&self) -> Actor<'_> {
        Actor { call: &self.call, page: &self.page }
    }

    fn intercept_choosers(&self, enabled: bool) {
        self.page.targets().iter().for_each(|cdp| {
            cdp.fire("Page.setInterceptFileChooserDialog", json!({ "enabled": enabled }))
        });
    }

    /// Settles, and replies with `done` and then what changed.
    pub async fn finish(self, done: String) -> Result<Reply> {
        let (call, page) = (&self.call, &self.page);
        let mut lines = Vec::new();
        let answers = match self.settle().await {
            Ok(()) => !page.is_navigating(),
            Err(error) if error.code == Code::Timeout => {
                lines.push("The page has stopped responding".into());
                false
            }
            Err(error) if matches!(error.code, Code::DialogOpen | Code::TargetClosed) => false,
            Err(error) => {
                return Err(crate::Error { message: format!("{done} Then {error}"), ..error });
            }
        };
        let navigated = page.commits() > self.commits;
        if navigated || self.tab.url() != self.url {
            lines.push(self.whereabouts(navigated, answers).await);
        }
        lines.extend(self.news(answers).await);
        let header = lines.join("\n");
        if call.observe() == Observe::Snapshot && answers {
            let mut reply = page.snapshot(call, None, &Filter::default(), false, false).await?;
            if let Body::Text { lead, header: own, .. } = &mut reply.body {
                (*lead, *own) =
                    (done, [header, std::mem::take(own)].join("\n").trim_start().into());
            }
            return Ok(reply);
        }
        let compares = self.compares && answers && !navigated;
        let mut changes = Vec::new();
        if compares && call.observe() == Observe::Diff {
            changes = Actor::delivered(self.actor().afterwards(page.changes()).await)?
                .flatten()
                .unwrap_or_default();
            changes.iter_mut().for_each(|change| change.row.redact(|text| call.redact(text)));
            if changes.is_empty() && header.is_empty() {
                return Ok(Reply::text(format!("{done} Nothing else changed.")));
            }
        } else if answers && !navigated {
            futures::future::join_all(
                page.frames().iter().map(Frame::acknowledge).collect::<Vec<_>>(),
            )
            .await;
        }
        Ok(Reply::page_text(done, header, diff::render_brief(&changes)))
    }

    async fn whereabouts(&self, navigated: bool, answers: bool) -> String {
        let url = self.call.excerpt(&self.tab.url(), 300);
        if !navigated {
            return format!("The address is now {url}");
        }
        let status = match self.error_status() {
            Ok(status) => status.map_or(String::new(), |status| format!(" (HTTP {status})")),
            Err(error) => {
                return format!("Navigation failed: {}", self.call.excerpt(&error.message, 400));
            }
        };
        let title =
            if answers { self.page.title().await.unwrap_or_default() } else { String::new() };
        let title = if title.is_empty() {
            title
        } else {
            format!(" {}", text::quote(&self.call.excerpt(&title, 120)))
        };
        format!("Now at {url}{title}{status}")
    }

    /// It goes in the metadata too.
    fn error_status(&self) -> Result<Option<u16>> {
        Ok(self
            .page
            .arrival()?
            .filter(|status| *status >= 400)
            .inspect(|status| self.call.add_meta("_http_status", *status)))
    }

    /// Settles after a navigation whose reply is not an action's, and returns the page's title.
    pub async fn arrive(self) -> Result<String> {
        let answers =
            Actor::delivered(self.settle().await)?.is_some() && !self.page.is_navigating();
        self.error_status()?;
        let news = self.news(answers).await;
        if !news.is_empty() {
            self.call.add_meta("_news", news);
        }
        Ok(if answers { self.page.title().await.unwrap_or_default() } else { String::new() })
    }

    /// Everything else that the agent should know of.
    async fn news(&self, answers: bool) -> Vec<String> {
        let (call, tab, page) = (&self.call, &self.tab, &self.page);
        let news = tab.take_news();
        let mut lines: Vec<String> =
            news.notes.iter().map(|note| call.excerpt(note, 400)).collect();
        for popup in news.popups.iter().filter_map(Weak::upgrade) {
            let arrived = popup.until(|| {
                popup.is_closed()
                    || popup.attached().is_some_and(|page| {
                        page.dialog().is_some()
                            || (page.commits() > 0 && page.readiness() >= Readiness::Parsed)
                    })
            });
            let _ = tokio::time::timeout(Duration::from_secs(1), arrived).await;
            if !popup.is_closed() {
                let dialog = popup
                    .attached()
                    .and_then(|page| page.dialog())
                    .map_or("", |_| ", with a dialog open");
                lines.push(format!(
                    "Opened tab {} at {}{dialog}; switch_tab goes there",
                    popup.id,
                    call.excerpt(&popup.url(), 300)
                ));
            }
        }
        if !news.popups.is_empty() {
            // It may have turned into a download just now.
            let _ = tokio::time::timeout(FOR_REQUESTS, tab.until(|| !self.is_downloading())).await;
        }
        lines.extend(tab.take_news().notes.iter().map(|note| call.excerpt(note, 400)));
        let errors: Vec<String> = {
            let console = tab.console.lock();
            console
                .entries()
                .filter(|entry| entry.id > self.messages && entry.level == "error")
                .map(|entry| entry.text.clone())
                .collect()
        };
        let first_line = |error: &String| {
            text::clip(call.redact(error).lines().next().unwrap_or(""), 200).into_owned()
        };
        lines.extend(
            errors.iter().take(3).map(|error| format!("Console error: {}", first_line(error))),
        );
        if page.state.lock().chooser.take().is_some() {
            lines.push("The page asked for a file. Call upload on the same element".into());
        }
        lines.extend(
            self.is_downloading()
                .then(|| "A download is under way; list_downloads follows it".into()),
        );
        if let Ok(session) = tab.session()
            && page.interruption().is_some_and(|error| error.code == Code::TargetClosed)
        {
            let _ =
                tokio::time::timeout(Duration::from_secs(1), tab.until(|| tab.is_closed())).await;
            let next =
                call.service().sessions.leave_closed_tab(&call.caller().client, &session, tab);
            lines.push(next.map_or_else(
                || "The tab closed".into(),
                |next| format!("The tab closed. The current tab is now {}", next.id),
            ));
            return lines;
        }
        match (page.dialog(), self.pending(|entry| entry.response.is_none())) {
            (Some(dialog), _) => {
                lines.push(format!(
                    "A dialog ({}) is open: {}. Answer it with dialog",
                    dialog.kind,
                    text::quote(&call.excerpt(&dialog.message, 500))
                ));
            }
            (None, _) if page.is_navigating() => {
                lines.push("The next page has not arrived yet".into())
            }
            (None, 0) if !answers || page.readiness() >= Readiness::Parsed => {}
            (None, 0) => lines.push("The page is still loading".into()),
            (None, count) => lines.push(format!("Requests still waiting for a reply: {count}")),
        }
        lines
    }
}

impl Frame {
    /// Lets refs follow what the agent's own action changed, when no diff is taken.
    async fn acknowledge(self: &Arc<Self>) {
        if self.has_engine() {
            let _ = self.unless_stuck(self.ask::<IgnoredAny>("acknowledge", json!([]))).await;
        }
    }
}
