//! Taking a page somewhere, and finding out truly how that went.

mod address;
mod escape;
pub(crate) mod state;

use std::time::Duration;

use url::Url;

use super::{Failure, Page, Refusal};
use crate::base::{Code, Error, LogFailure, Progress, Result};
use crate::cdp::{self, Command, Complaint};
pub use address::checked_url;
pub(crate) use escape::Escape;
use state::Navigation;
pub use state::{NavigationFailure, Readiness};

/// How long the next page may take to show itself once the renderer of the last has died, or Chrome has given up.
const LATE_COMMIT_TIMEOUT: Duration = Duration::from_secs(2);
/// Longer than any timeout that a caller can give.
const CHROME_TIMEOUT: Duration = Duration::from_secs(700);

pub enum Destination {
    Url(Url),
    /// Steps through the history: -1 is back.
    History(i64),
    Reload,
}

fn crashed_on_the_way() -> Failure {
    Error::new(Code::TargetCrashed, "the tab crashed while it loaded the page").into()
}

fn next_page_crashed() -> Failure {
    let why = "Chrome dropped the next page before it showed, as it does when that page crashes. The tab is where it was";
    Error::new(Code::TargetCrashed, why).hint("Call navigate again.").into()
}

impl Page {
    /// A request that we called off for its certificate. Chrome reports only that it was called off.
    pub(crate) fn note_refused_certificate(&self, failure: NavigationFailure) {
        self.state.lock().refused_certificate = Some(failure);
    }

    pub(crate) fn take_refused_certificate(&self) -> Option<NavigationFailure> {
        self.state.lock().refused_certificate.take()
    }
    pub(crate) fn navigation<T>(&self, read: impl FnOnce(&Navigation) -> T) -> T {
        read(&self.state.lock().activity.navigation)
    }

    pub fn readiness(&self) -> Readiness {
        self.navigation(|navigation| navigation.readiness)
    }

    pub(crate) fn commits(&self) -> u64 {
        self.navigation(|navigation| navigation.commits)
    }

    /// Whether the main frame is waiting for its next document.
    pub(crate) fn is_navigating(&self) -> bool {
        self.navigation(Navigation::is_under_way)
    }

    /// The status of the main document, or why it could not be loaded.
    pub(crate) fn arrival(&self) -> Result<Option<u16>, NavigationFailure> {
        self.navigation(Navigation::arrival)
    }

    /// True once the page has moved. False if a download has begun, or the page asks whether to leave.
    pub async fn navigate(
        &self,
        progress: &Progress,
        destination: &Destination,
    ) -> Result<bool, Failure> {
        // Going somewhere is how a crashed tab comes back.
        let stop = || self.interruption().filter(|error| error.code != Code::TargetCrashed);
        if let Some(error) = stop() {
            return Err(error.into());
        }
        let (moves, requests) =
            self.navigation(|navigation| (navigation.moves, navigation.requests));
        let crashes = self.state.lock().crashes;
        self.take_refused_certificate();
        let has_moved = || self.navigation(|navigation| navigation.moves > moves);
        let went = async {
            if self.ask_to_go(destination, has_moved).await? {
                let was_called_off =
                    || self.navigation(|now| now.requests > requests && now.was_called_off());
                let has_crashed = || self.state.lock().crashes > crashes;
                self.changes.until(|| has_moved() || was_called_off() || has_crashed()).await;
                // If only the old page's renderer died, the new page is still on its way.
                let late_commit =
                    tokio::time::timeout(LATE_COMMIT_TIMEOUT, self.changes.until(has_moved));
                if has_crashed() && late_commit.await.is_err() {
                    return Err(crashed_on_the_way());
                }
                // Chrome had the page, and tells of no crash if the renderer that was to show it dies.
                if !has_moved() && matches!(destination, Destination::Url(_)) {
                    return Err(next_page_crashed());
                }
            }
            Ok(has_moved())
        };
        let explained = async {
            let outcome = went.await;
            if matches!(outcome, Ok(true)) {
                return outcome;
            } else if let Some(failure) = self.take_refused_certificate() {
                return Err(failure.into());
            }
            // A renderer's death calls a navigation off, and Chrome tells of the death only afterwards.
            let has_crashed = || self.state.lock().crashes > crashes;
            tokio::select! {
                _ = self.responds() => {}
                () = self.changes.until(has_crashed) => {}
            }
            let was_dropped =
                || !has_moved() && self.navigation(|now| now.was_dropped_since(requests));
            match outcome {
                _ if has_crashed() => Err(crashed_on_the_way()),
                Err(Failure::Refused(refusal))
                    if matches!(&*refusal, Refusal::NavigationFailed(why) if why.was_called_off())
                        && was_dropped() =>
                {
                    Err(next_page_crashed())
                }
                outcome => outcome,
            }
        };
        tokio::select! {
            outcome = explained => outcome,
            () = self.changes.until(|| stop().is_some()) => {
                Ok(stop().filter(|error| error.code != Code::DialogOpen).map_or(Ok(has_moved()), Err)?)
            }
            () = tokio::time::sleep_until(progress.deadline()) => {
                self.cdp.post(cdp::page::StopLoading {});
                let ms = progress.timeout().as_millis();
                let why = format!("the page did not arrive in {ms} ms, so loading was stopped");
                Err(Error::new(Code::Timeout, why).into())
            }
        }
    }

    /// Where Chrome's history has the tab, which is what it would reload.
    pub(crate) async fn recorded_address(&self) -> Option<String> {
        let asked = self.cdp.send_within(cdp::page::GetNavigationHistory {}, LATE_COMMIT_TIMEOUT);
        let history = asked.await.or_log("read a tab's history")?;
        Some(history.entries.into_iter().nth(history.current_index.try_into().ok()?)?.url)
    }

    /// Chrome refuses some commands between a commit in the page and its own taking note of that.
    async fn send_once_active<C: Command + Clone>(&self, command: C) -> Result<C::Reply> {
        loop {
            match self.cdp.send(command.clone()).await {
                Err(error) if Complaint::of(&error) == Some(Complaint::PageNotYetActive) => {
                    tokio::time::sleep(Duration::from_millis(20)).await
                }
                outcome => return outcome,
            }
        }
    }

    /// False if the page is known to be staying where it is.
    async fn ask_to_go(
        &self,
        destination: &Destination,
        has_moved: impl Fn() -> bool,
    ) -> Result<bool, Failure> {
        match destination {
            Destination::Reload => drop(self.send_once_active(cdp::page::Reload {}).await?),
            Destination::History(step) => {
                let history = self.send_once_active(cdp::page::GetNavigationHistory {}).await?;
                let entry = usize::try_from(history.current_index + step)
                    .ok()
                    .and_then(|index| history.entries.get(index));
                let entry = entry.ok_or(Refusal::NoHistoryEntry { is_earlier: *step < 0 })?;
                self.cdp.send(cdp::page::NavigateToHistoryEntry { entry_id: entry.id }).await?;
            }
            Destination::Url(url) => {
                let reply = self
                    .cdp
                    .send_within(cdp::page::Navigate { url: url.to_string() }, CHROME_TIMEOUT)
                    .await?;
                if reply.is_download {
                    return Ok(false);
                }
                if !matches!(reply.error_text.as_str(), "" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE")
                {
                    let failure = NavigationFailure {
                        url: url.to_string(),
                        net_error: Some(reply.error_text),
                    };
                    // Chrome's error page is on its way, and would surprise the next call.
                    if !failure.was_called_off() {
                        self.wait(LATE_COMMIT_TIMEOUT, has_moved)
                            .await
                            .or_log("wait for Chrome's error page");
                    }
                    return Err(failure.into());
                }
            }
        }
        Ok(true)
    }
}
