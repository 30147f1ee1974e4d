//! Chrome's own prompts. While most of them are open, it drops the tab's input and tells nobody.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::{Actor, Destination, Failure, Obstacle, Page, PageEvent, Refusal, Symptom};
use crate::base::{Error, LogFailure, Progress, Result};
use crate::cdp;

/// How long a prompt may take to close once its request has been stopped.
const CLOSING_TIMEOUT: Duration = Duration::from_millis(500);
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Prompt {
    ExternalApp { url: String },
    HttpSignIn { url: String },
    Passkey,
    Permission { name: String },
    Print,
}

fn is_for_another_app(url: &str) -> bool {
    const OWN: [&str; 9] =
        ["http", "https", "about", "blob", "data", "file", "filesystem", "view-source", "devtools"];
    url.split_once(':')
        .is_some_and(|(scheme, _)| !OWN.contains(&scheme) && !scheme.starts_with("chrome"))
}

impl Page {
    pub(super) fn on_document_request(&self, url: &str) {
        if is_for_another_app(url) {
            self.report_prompt(Prompt::ExternalApp { url: url.into() }, false);
        }
    }

    pub(crate) fn report_prompt(&self, prompt: Prompt, was_dismissed: bool) {
        if !was_dismissed && !matches!(prompt, Prompt::Permission { .. }) {
            let mut state = self.state.lock();
            (state.may_drop_input, state.open_prompt) = (true, Some(prompt.clone()));
        }
        self.tell_owner(PageEvent::Prompted { prompt, was_dismissed });
    }

    /// Finds out by letting go of a key that has no name. A page that cannot tell is taken to get its input.
    async fn drops_input(&self) -> bool {
        let probe = async {
            let focus = self.focus("keyup").await?;
            let Some(before) = focus.keys else { return Ok(false) };
            let release = cdp::input::DispatchKeyEvent { kind: "keyUp", ..Default::default() };
            self.guarded(self.cdp.send(release)).await?;
            Ok::<_, Error>(focus.frame.ask::<u64>("inputCount", json!(["keyup"])).await? == before)
        };
        let answer = tokio::time::timeout(PROBE_TIMEOUT, Box::pin(probe)).await;
        answer.ok().and_then(|answer| answer.or_log("test whether a page gets input")) == Some(true)
    }

    /// A script's request that meets an HTTP sign-in looks like one that has no reply yet. Stopping it closes the prompt.
    pub(crate) async fn dismiss_sign_in_prompt(&self) -> Option<Prompt> {
        let url = self.with_activity(|activity| activity.last_unanswered_request())?;
        if self.is_navigating() || !self.drops_input().await {
            return None;
        }
        self.cdp.post(cdp::page::StopLoading {});
        let has_stopped = || self.with_activity(|activity| !activity.has_unanswered_request());
        self.wait(CLOSING_TIMEOUT, has_stopped).await.or_log("stop a page's requests");
        (!self.drops_input().await).then_some(Prompt::HttpSignIn { url })
    }

    /// The other prompts close only when the tab leaves their site. True if it has gone to a blank page for that.
    pub(crate) async fn leave_prompt(&self, progress: &Progress) -> Result<bool, Failure> {
        let may_drop_input = std::mem::take(&mut self.state.lock().may_drop_input);
        self.state.lock().open_prompt = None;
        if !may_drop_input || !self.drops_input().await {
            return Ok(false);
        }
        let blank = Url::parse("about:blank").map_err(Error::internal)?;
        self.navigate(progress, &Destination::Url(blank)).await
    }
}

impl Actor<'_> {
    /// For input that the page is known not to have got.
    pub(super) async fn lost_input(self) -> Failure {
        if let Some(prompt) = self.page.dismiss_sign_in_prompt().await {
            return Refusal::InputDropped { prompt: Some(prompt), was_dismissed: true }.into();
        }
        let mut state = self.page.state.lock();
        state.may_drop_input = true;
        Refusal::InputDropped { prompt: state.open_prompt.clone(), was_dismissed: false }.into()
    }

    /// Input that an element did not get may not have reached the page at all.
    pub(super) async fn blame_prompt(self, failure: Failure) -> Failure {
        let Failure::Refused(refusal) = &failure else { return failure };
        let is_unheard = matches!(
            **refusal,
            Refusal::Obstructed { obstacle: Obstacle::Unanswered, .. }
                | Refusal::NoEffect {
                    symptom: Symptom::PressTakenByPage
                        | Symptom::FocusMoved { received: 0, .. }
                        | Symptom::SliderStopped { .. },
                    ..
                }
        );
        if is_unheard && self.page.drops_input().await {
            Box::pin(self.lost_input()).await
        } else {
            failure
        }
    }
}
