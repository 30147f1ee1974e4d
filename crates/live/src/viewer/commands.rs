//! What a viewer can ask for.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::page::RelayedInput;
use tabwright_core::pipeline::{Args, Going, NoPeer, PersonsTurn};
use tabwright_core::{Code, Error, Result, Session, Tab};

use super::Viewer;
use crate::holds::{Ending, Hold};

/// A page opens its list at once, if it is going to.
const LIST_TIME: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Pong,
    Drawn,
    Show { tab: Option<String> },
    Pause { session: String },
    TakeOver { session: String },
    GiveBack { session: String },
    Decline { session: String },
    Teach { session: String, tab: String },
    StopTeaching { session: String },
    Save { session: String, name: String, params: Args },
    Input { tab: String, input: RelayedInput },
    Go { tab: String, to: Going },
}

fn not_in_control() -> Error {
    Error::new(Code::TargetConflict, "the agent has control").hint("Take over first.")
}

impl Viewer {
    pub(super) async fn obey(self: &Arc<Self>, command: Command) {
        let changes_state = !matches!(command, Command::Input { .. });
        if let Err(error) = self.carry_out(command).await {
            self.report(&error).await;
        }
        if changes_state {
            self.has_acted.notify_one();
        }
    }

    async fn report(&self, error: &Error) {
        let message = self.server.service.redact_page_text(None, &error.message);
        self.send(&json!({ "type": "problem", "message": message })).await;
    }

    async fn carry_out(self: &Arc<Self>, command: Command) -> Result<()> {
        match command {
            Command::Pong | Command::Drawn | Command::Show { .. } => {}
            Command::Pause { session } => drop(self.hold(&session).await?),
            Command::TakeOver { session } => {
                drop(self.hold(&session).await?.give_to_person().await)
            }
            Command::GiveBack { session } => self.give_back(&session, Ending::Done).await?,
            Command::Decline { session } => self.give_back(&session, Ending::Declined).await?,
            Command::Teach { session, tab } => {
                let hold = self.hold(&session).await?;
                let turn = hold.give_to_person().await.ok_or_else(not_in_control)?;
                self.call("start_flow", json!({ "target_id": tab })).await?;
                hold.take_taught_values();
                turn.start_teaching().await;
            }
            Command::StopTeaching { session } => {
                let hold = self.hold(&session).await?;
                hold.turn().ok_or_else(not_in_control)?.stop_teaching().await;
                self.send(&json!({ "type": "taught", "session": session, "values": hold.take_taught_values() })).await;
            }
            Command::Save { session, name, params } => {
                let flow = self
                    .call(
                        "save_flow",
                        json!({ "session_id": session, "name": name, "params": params }),
                    )
                    .await?;
                self.send(&json!({ "type": "saved", "flow": flow })).await;
            }
            Command::Input { tab, input } => {
                let (tab, turn) = self.turn_at(&tab).await?;
                if matches!(
                    input,
                    RelayedInput::Button { is_down: true, .. }
                        | RelayedInput::Key { is_down: true, .. }
                ) {
                    self.expect_list(&turn);
                }
                turn.relay(&tab, input).await?;
            }
            Command::Go { tab, to } => {
                let ((tab, turn), viewer) = (self.turn_at(&tab).await?, self.clone());
                tokio::spawn(async move {
                    if let Err(error) = turn.go(&tab, to).await {
                        viewer.report(&error).await;
                    }
                });
            }
        }
        Ok(())
    }

    async fn hold(&self, session: &str) -> Result<Arc<Hold>> {
        let hold = self.server.holds.hold(&self.server.service.sessions.get(session)?).await;
        hold.attend(&self.presence);
        Ok(hold)
    }

    async fn give_back(&self, session: &str, ending: Ending) -> Result<()> {
        if let Some(hold) = self.server.holds.find(&*self.server.service.sessions.get(session)?) {
            hold.end(ending);
            hold.ended().await;
        }
        Ok(())
    }

    async fn turn_at(&self, tab: &str) -> Result<(Arc<Tab>, Arc<PersonsTurn>)> {
        let tab = self.server.service.sessions.find_tab(tab, None).await?;
        let hold = self.server.holds.find(&*Session::of(&tab)?).ok_or_else(not_in_control)?;
        hold.attend(&self.presence);
        Ok((tab, hold.turn().ok_or_else(not_in_control)?))
    }

    /// Shows this viewer a list that its press opens. Each press waits for one, and the page draws only the latest.
    fn expect_list(self: &Arc<Self>, turn: &PersonsTurn) {
        let (viewer, mut lists) = (self.clone(), turn.open_lists());
        tokio::spawn(async move {
            if let Ok(Ok((tab, list))) = tokio::time::timeout(LIST_TIME, lists.recv()).await {
                viewer.send(&json!({ "type": "list", "tab": tab, "list": list })).await;
            }
        });
    }

    /// Runs another extension's tool. The view is no client that a session should be kept for.
    async fn call(&self, tool: &str, args: Value) -> Result<Value> {
        let (service, caller) = (&self.server.service, &self.server.caller);
        let output = service
            .call(tool, args, caller.clone(), Arc::new(NoPeer), self.server.closing.child_token())
            .await;
        service.sessions.client_left(&caller.client);
        let value = output.value();
        output.error.map_or(Ok(value), Err)
    }
}
