//! One open view, over a WebSocket. It has tasks of its own, so that a slow one holds nothing else up.

mod commands;
mod picture;
mod state;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, watch};

use crate::Settings;
use crate::admission::Presence;
use crate::server::Server;
use commands::Command;

/// The page answers each, which is how it is known to be there. A browser would answer a WebSocket's own ping for a
/// page that is frozen.
const PING_INTERVAL: Duration = Duration::from_millis(500);
/// Each message wakes the viewer's browser, which may share the machine. So the busier the agent, the more go together.
const REST_PER_MESSAGE: Duration = Duration::from_millis(20);
const LONGEST_REST: Duration = Duration::from_millis(500);
const QUEUED_MESSAGES: usize = 64;
const QUEUED_COMMANDS: usize = 512;

struct Viewer {
    server: Arc<Server>,
    presence: Arc<Presence>,
    out: mpsc::Sender<Message>,
    /// The id of the tab that it shows.
    shown: watch::Sender<Option<String>>,
    /// It has drawn the last picture.
    has_drawn: Notify,
    /// Its command may have changed the sessions' state.
    has_acted: Notify,
}

impl Viewer {
    async fn send(&self, message: &Value) {
        // If the socket has closed, all the viewer's tasks are about to end.
        let _ = self.out.send(Message::text(message.to_string())).await;
    }

    async fn pass_steps_on(&self) {
        loop {
            let (steps, mut news) = self.server.timeline.subscribe();
            self.send(&json!({ "type": "steps", "steps": steps })).await;
            // One that has fallen behind starts again.
            while let Ok(message) = news.recv().await {
                let waiting = (0..news.len()).map(|_| news.try_recv().ok());
                let Some(batch) =
                    [Some(message)].into_iter().chain(waiting).collect::<Option<Vec<_>>>()
                else {
                    break;
                };
                self.send(&batch.iter().map(|message| Value::clone(message)).collect()).await;
                tokio::time::sleep(LONGEST_REST.min(REST_PER_MESSAGE * batch.len() as u32)).await;
            }
        }
    }

    async fn ping(&self) {
        loop {
            self.send(&json!({ "type": "ping" })).await;
            tokio::time::sleep(PING_INTERVAL).await;
        }
    }
}

pub async fn serve(server: Arc<Server>, presence: Arc<Presence>, socket: WebSocket) {
    let ((mut sink, mut incoming), (out, mut queued)) =
        (socket.split(), mpsc::channel(QUEUED_MESSAGES));
    let (commands, mut to_obey) = mpsc::channel(QUEUED_COMMANDS);
    let (has_drawn, has_acted, shown) = Default::default();
    let viewer = Arc::new(Viewer { server, presence, out, shown, has_drawn, has_acted });
    let write = async {
        while let Some(message) = queued.recv().await
            && sink.send(message).await.is_ok()
        {}
    };
    let read = async {
        while let Ok(Some(Ok(message))) =
            tokio::time::timeout(Settings::absence(&viewer.server.service), incoming.next()).await
        {
            viewer.presence.hear();
            match message.to_text().ok().and_then(|text| serde_json::from_str(text).ok()) {
                Some(Command::Drawn) => viewer.has_drawn.notify_one(),
                Some(Command::Show { tab }) => drop(viewer.shown.send_replace(tab)),
                Some(Command::Pong) | None => {}
                Some(command) => drop(commands.send(command).await),
            }
        }
    };
    // In a task of its own, so that control never stops half way between two hands.
    let obeying = viewer.clone();
    tokio::spawn(async move {
        while let Some(command) = to_obey.recv().await {
            obeying.obey(command).await;
        }
    });
    tokio::select! {
        () = viewer.server.closing.cancelled() => {}
        () = write => {}
        () = read => {}
        () = viewer.ping() => {}
        () = viewer.pass_steps_on() => {}
        () = viewer.pass_state_on() => {}
        () = viewer.keep_titles_fresh() => {}
        () = viewer.pass_pictures_on() => {}
    }
}
