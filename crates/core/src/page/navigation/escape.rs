//! Ending the script or the dialog that would keep a page from being left.

use std::time::Duration;

use crate::base::{Code, LogFailure};
use crate::cdp;
use crate::page::Page;

/// A page that is only busy gets this long to answer before its script is ended.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);
/// A timer may start the loop again, so a page counts as free only if it still answers after this long.
const RELAPSE_TIME: Duration = Duration::from_millis(100);

pub(crate) enum Escape {
    NotNeeded,
    Freed,
    Failed,
}

impl Page {
    /// Whether a script or a dialog holds the page. A question about leaving it is the caller's to answer.
    pub(crate) async fn is_stuck(&self) -> bool {
        if let Some(dialog) = self.dialog() {
            return dialog.kind != "beforeunload";
        }
        if self.is_crashed() {
            return false;
        }
        // Chrome holds the question back while a navigation is under way, and the new one would end that anyway.
        if self.is_navigating() {
            self.cdp.post(cdp::page::StopLoading {});
        }
        let answer = self.guarded(self.cdp.answers_within(BUSY_TIMEOUT)).await;
        answer.is_err_and(|error| matches!(error.code, Code::Timeout | Code::DialogOpen))
    }

    pub(crate) async fn break_free(&self, can_interrupt: bool) -> Escape {
        if !self.is_stuck().await {
            return Escape::NotNeeded;
        }
        // A document that is stuck again, as by its `beforeunload` handler, will never be left.
        let commits = self.commits();
        if self.state.lock().freed_at_commit.replace(commits) == Some(commits) {
            return Escape::Failed;
        }
        // The script that opened a dialog ends as soon as the dialog has closed.
        if can_interrupt {
            self.cdp.post(cdp::runtime::TerminateExecution {});
        }
        if self.dialog().is_some() {
            self.cdp
                .send_within(
                    cdp::page::HandleJavaScriptDialog { accept: false, prompt_text: None },
                    BUSY_TIMEOUT,
                )
                .await
                .or_log("dismiss a dialog");
        }
        tokio::time::sleep(RELAPSE_TIME).await;
        if self.is_stuck().await { Escape::Failed } else { Escape::Freed }
    }
}
