//! The limits under which every call answers.

use std::time::Duration;

use super::{Answer, Call, Scope, Setback};
use crate::base::{Code, Cutoff, Error, Result};
use crate::cdp;

/// A call that has run this long checks that Chrome still answers, and again at this interval.
const BROWSER_CHECK_INTERVAL: Duration = Duration::from_secs(2);
const BROWSER_SILENCE: Duration = Duration::from_secs(15);

/// The caller's timeout bounds the whole call, but for a tool with no browser: that may be waiting for a person.
fn is_strict(call: &Call) -> bool {
    call.tool().scope != Scope::Nothing && call.tool().needs_browser
}

/// Bounds what comes before the tool, such as the wait for its turn.
pub(super) async fn before_running<T>(
    call: &Call,
    wait: impl Future<Output = Result<T, Setback>>,
) -> Result<T, Setback> {
    if !is_strict(call) {
        return wait.await;
    }
    let late = || {
        let why = format!(
            "{} could not start in time, as its session or tab is busy, and nothing was done",
            call.tool().name
        );
        Err(Error::new(Code::Timeout, why).retryable().into())
    };
    call.progress().until_cutoff(Cutoff::Answering, Box::pin(wait)).await.unwrap_or_else(late)
}

pub(super) async fn while_running(
    call: &Call,
    running: impl Future<Output = Result<Answer, Setback>>,
) -> Result<Answer, Setback> {
    let (tool, progress) = (call.tool(), call.progress());
    let usual = tool.grace.map(|grace| progress.deadline() + grace);
    let limit = progress.cutoff(Cutoff::Running).filter(|_| is_strict(call)).or(usual);
    let overdue = futures::future::OptionFuture::from(limit.map(tokio::time::sleep_until));
    let why = tokio::select! {
    biased;
    answer = running => return answer,
    Some(()) = overdue => "did not finish in time",
    () = browser_falls_silent(call) => "got no answer from Chrome, which may be stopped",
    };
    Err(Error::new(Code::Timeout, format!("{} {why}, and may have had an effect", tool.name))
        .into())
}

/// A remote browser has a heartbeat of its own.
async fn browser_falls_silent(call: &Call) {
    let browser =
        call.session().ok().filter(|_| is_strict(call)).and_then(|session| session.browser().ok());
    let Some(browser) = browser.filter(|browser| !browser.place.is_remote()) else {
        return std::future::pending().await;
    };
    loop {
        tokio::time::sleep(BROWSER_CHECK_INTERVAL).await;
        let answer = browser.cdp.send_within(cdp::browser::GetVersion {}, BROWSER_SILENCE).await;
        if answer.is_err_and(|error| error.code == Code::Timeout) {
            return;
        }
    }
}
