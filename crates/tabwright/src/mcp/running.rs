//! A call on its way to a result. Under MCP 2026-07-28 it may span several requests: a question for the user ends
//! one, and the client's next brings the answer. The call is kept here in between, so that nothing runs twice.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::model::{
    CallToolResponse, ElicitRequest, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult, InputResponses, ProgressNotificationParam,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde_json::Value;
use tabwright_core::{Error, Output};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::peer::Message;

const QUESTION_KEY: &str = "approval";
/// After this long without an answer, the call is cancelled.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3600);

/// A request that resumes a call must repeat all of this.
#[derive(Clone, PartialEq)]
pub struct Asked {
    pub client_name: Option<String>,
    pub tool: String,
    pub args: Value,
}

pub struct RunningCall {
    pub asked: Arc<Asked>,
    pub output: BoxFuture<'static, Output>,
    pub messages: mpsc::UnboundedReceiver<Message>,
    pub cancel: CancellationToken,
}

/// The calls that wait for an answer, by their `requestState`.
#[derive(Default)]
pub struct Unanswered(Mutex<HashMap<String, (RunningCall, oneshot::Sender<bool>)>>);

impl RunningCall {
    /// Runs it until it ends or has a question.
    pub async fn reply_to(
        mut self,
        request: &RequestContext<RoleServer>,
        unanswered: &Arc<Unanswered>,
    ) -> Result<CallToolResponse, ErrorData> {
        loop {
            // Reports are sent from here so that they keep their order, and none follows the result.
            let message = tokio::select! {
                biased;
                () = request.ct.cancelled(), if !self.cancel.is_cancelled() => {
                    self.cancel.cancel();
                    continue;
                }
                Some(message) = self.messages.recv() => message,
                output = &mut self.output => return Ok(super::to_result(output).into()),
            };
            match (message, request.meta.get_progress_token()) {
                (Message::Progress { done, total, text }, Some(token)) => {
                    let mut report = ProgressNotificationParam::new(token, done).with_message(text);
                    report.total = total;
                    let _ = request.peer.notify_progress(report).await;
                }
                (Message::Question { form, answer }, _) if !self.cancel.is_cancelled() => {
                    let question = InputRequest::Elicitation(ElicitRequest::new(form));
                    let state = unanswered.keep(self, answer)?;
                    let questions = [(QUESTION_KEY.into(), question)].into();
                    return Ok(InputRequiredResult::new(Some(questions), Some(state)).into());
                }
                _ => {}
            }
        }
    }
}

impl Unanswered {
    /// The call works on meanwhile, as a hand-off may end without the answer.
    fn keep(
        self: &Arc<Self>,
        call: RunningCall,
        answer: oneshot::Sender<bool>,
    ) -> Result<String, ErrorData> {
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?;
        let (state, tool) = (hex::encode(random), call.asked.tool.clone());
        let output = tokio::spawn(call.output).map(move |ended| {
            ended.unwrap_or_else(|cause| Output::failed(&tool, Error::internal(cause)))
        });
        self.0
            .lock()
            .insert(state.clone(), (RunningCall { output: output.boxed(), ..call }, answer));
        let (all, key) = (self.clone(), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(ANSWER_TIMEOUT).await;
            all.0.lock().remove(&key).inspect(|(call, _)| call.cancel.cancel());
        });
        Ok(state)
    }

    /// Gives the call its answer. Anything but a clear yes is a no.
    pub fn resume(
        &self,
        state: &str,
        asked: &Asked,
        responses: Option<&InputResponses>,
    ) -> Result<RunningCall, ErrorData> {
        let mut all = self.0.lock();
        let is_same = all.get(state).is_some_and(|(call, _)| *call.asked == *asked);
        let (call, answer) = is_same.then(|| all.remove(state)).flatten().ok_or_else(|| {
            let why = "This requestState has expired, was used, or is another call's. Call again without it.";
            ErrorData::invalid_params(why, None)
        })?;
        let result =
            responses.and_then(|given| ElicitResult::deserialize(given.get(QUESTION_KEY)?).ok());
        let _ =
            answer.send(result.is_some_and(|result| result.action == ElicitationAction::Accept));
        Ok(call)
    }
}
