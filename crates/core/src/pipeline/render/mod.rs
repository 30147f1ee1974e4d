//! Where data becomes words. Everything that comes here has been redacted, so it may be cut.

mod denial;
mod diff;
mod outcome;
mod prompt;
mod refusal;

use super::details::ReplyData;
use super::redact::redact;
use super::{Answer, Args, Body, Call, Reason, Reply, Setback, ViewHeading};
use crate::base::{Error, Result};
use crate::page::{Confirmation, Doubt, Element, Outline, outline};
use crate::tab::{ActionOutcome, Aftermath, Arrival, PageView};
pub(super) use outcome::blocked_navigation;
pub use outcome::{Advice, lead, news, sentence, submission_sentence};
pub(crate) use refusal::{condition_of, error as refusal_error, label};

/// Redacts an answer, and words it.
pub(super) fn reply(call: &Call, answer: Result<Answer, Setback>) -> (Result<Reply>, ReplyData) {
    let mut data = ReplyData::default();
    let reply = match answer {
        Ok(Answer::Reply(reply)) => Ok(reply),
        Ok(Answer::Action(outcome)) => Ok(action(call, *outcome, &mut data)),
        Ok(Answer::View(page_view)) => Ok(view(call, page_view, &mut data)),
        Ok(Answer::Matches { rows, total }) => {
            let lead = match total {
                0 => "Nothing visible matches.".into(),
                total if total > rows.len() => {
                    format!("The first {} of {total} matches:", rows.len())
                }
                _ => String::new(),
            };
            let reply = Reply::page_text(lead, "", outline::render(&rows)).meta("_total", total);
            data.rows = rows;
            Ok(reply)
        }
        Err(setback) => Err(error(call, setback, &mut data)),
    };
    (reply, data)
}

fn error(call: &Call, setback: Setback, data: &mut ReplyData) -> Error {
    match setback {
        Setback::Error(error) => error,
        Setback::After(mut deed, error) => {
            redact(call, &mut deed);
            Error { message: format!("{} Then {error}", outcome::sentence(&deed)), ..error }
        }
        Setback::Refused(mut reason) => {
            redact(call, &mut reason);
            match data.details.reason.insert(*reason) {
                Reason::Page(refusal) => refusal::error(refusal),
                Reason::Policy(denial) => denial.clone().into_error(),
            }
        }
    }
}

impl Call {
    /// `button "Save"`, redacted, for a tool's own message.
    pub fn label(&self, element: &Element) -> String {
        let mut target = element.target();
        redact(self, &mut target);
        label(&target)
    }
    /// The reply that the caller would get, for a tool that has to return one itself.
    pub fn reply_for(&self, answer: Result<Answer, Setback>) -> Result<Reply> {
        reply(self, answer).0
    }

    /// The error that the caller would get, for a tool that has to return one itself.
    pub fn error_for(&self, setback: impl Into<Setback>) -> Error {
        error(self, setback.into(), &mut ReplyData::default())
    }
}

fn action(call: &Call, mut outcome: ActionOutcome, data: &mut ReplyData) -> Reply {
    redact(call, &mut outcome);
    if outcome.confirmation == Confirmation::Unconfirmed(Doubt::GoneBeforeRelease) {
        call.warn("The page reacted to the press, and the element was not there for the release.");
    }
    if let Some(status) = outcome.arrival.as_ref().and_then(Arrival::error_status) {
        call.add_meta("_http_status", status);
    }
    let changes = match &outcome.aftermath {
        Aftermath::Changes(changes) => diff::brief(changes),
        _ => String::new(),
    };
    let news = outcome::news_beside(&outcome, &Advice::default(), &changes).join("\n");
    let done = lead(&outcome);
    let reply = match &outcome.aftermath {
        Aftermath::NotObserved | Aftermath::Changes(_) => Reply::page_text(done, news, changes),
        Aftermath::View(page_view) => {
            let mut reply = view(call, page_view.clone(), data);
            if let Body::Text { lead, header, .. } = &mut reply.body {
                (*lead, *header) = (done, format!("{news}\n{header}").trim_start().into());
            }
            reply
        }
    };
    data.details.outcome = Some(outcome);
    reply
}

/// The lines above a snapshot.
pub fn heading(ViewHeading { title, url, tab }: &ViewHeading) -> String {
    format!("Page: {title}\nURL: {url}\nTab: {tab}\n")
}

/// The rows were redacted before they were filtered.
fn view(
    call: &Call,
    PageView { title, url, tab, passed_messages, outline }: PageView,
    data: &mut ReplyData,
) -> Reply {
    let passed: String =
        passed_messages.iter().map(|text| outcome::passed_message(text) + "\n").collect();
    let (rows, start_line, lead) = match outline {
        Outline::Changes(changes) if changes.is_empty() && passed.is_empty() => {
            return Reply::text("Nothing has changed since the last snapshot.");
        }
        Outline::Changes(changes) => {
            let reply = Reply::page_text("", passed.trim_end(), diff::whole(&changes));
            data.rows = changes.into_iter().map(diff::row_as_shown).collect();
            return reply;
        }
        Outline::Matching(rows) if rows.is_empty() => (rows, 0, "No line matches the query."),
        Outline::Matching(rows) => (rows, 0, ""),
        Outline::Rows(rows) => {
            let in_view = rows.iter().position(|row| row.in_view).unwrap_or(0);
            (rows, in_view, "")
        }
    };
    let top = data.details.heading.insert(ViewHeading {
        title: call.excerpt(&title, 200),
        url: call.excerpt(&url, 300),
        tab,
    });
    let body = Body::Text {
        lead: lead.into(),
        header: passed + &heading(top),
        page: outline::render(&rows),
        start_line,
    };
    data.rows = rows;
    Reply { body, meta: Args::new(), images: Vec::new() }
}
