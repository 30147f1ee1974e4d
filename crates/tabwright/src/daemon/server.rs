//! The daemon's side of the socket.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures::StreamExt;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::pipeline::{Block, MAX_REQUEST_BYTES};
use tabwright_core::{Caller, Error, Home, Hosting, Output, Peer, Result, Service, platform};
use tokio::sync::{mpsc, oneshot};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Build, ToClient, ToDaemon, socket_path, spawn_writer};

const IDLE_EXIT: Duration = Duration::from_secs(600);
/// How long running calls get to finish when a newer daemon takes over.
const DRAIN: Duration = Duration::from_secs(10);

struct Daemon {
    service: Arc<Service>,
    build: Build,
    calls: TaskTracker,
    last_call: Mutex<Instant>,
    stop: CancellationToken,
    /// The client that asked for the stop.
    stopped_by: OnceLock<String>,
    hand_over: CancellationToken,
}

/// Returns at once if another daemon already serves this home.
pub async fn serve(home: Home) -> Result<()> {
    let (socket, lock_path) = (socket_path(&home)?, home.run_file("daemon.lock")?);
    let lock = platform::private_file().open(&lock_path).map_err(Error::io("open", &lock_path))?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    // Held until the process is gone, and with it the connections to the keepers.
    std::mem::forget(lock);
    let _ = std::fs::remove_file(&socket);
    let listener = platform::listen(&socket).map_err(Error::io("listen on", &socket))?;
    let daemon = Arc::new(Daemon {
        service: Service::new(home, Hosting::Daemon, crate::extensions()),
        build: Build::own(),
        calls: TaskTracker::new(),
        last_call: Mutex::new(Instant::now()),
        stop: CancellationToken::new(),
        stopped_by: OnceLock::new(),
        hand_over: CancellationToken::new(),
    });
    daemon.service.start().await;
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(daemon.clone().talk(stream))),
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    };
    let unneeded = async {
        // A home that has been deleted takes the socket with it.
        while socket.exists() && !daemon.is_idle() {
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
    };
    tokio::select! {
        () = accept => {}
        () = unneeded => {}
        () = platform::asked_to_quit() => {}
        () = daemon.stop.cancelled() => {}
        () = daemon.hand_over.cancelled() => {}
    }
    let _ = std::fs::remove_file(&socket);
    daemon.calls.close();
    if daemon.hand_over.is_cancelled() {
        let drained =
            futures::future::join(daemon.calls.wait(), daemon.service.sessions.released());
        let _ = tokio::time::timeout(DRAIN, drained).await;
    } else {
        daemon.service.stop().await;
        daemon.stopped_by.get().inspect(|client| daemon.service.sessions.acknowledge_end(client));
    }
    // Lets the last replies be written.
    tokio::time::sleep(Duration::from_millis(20)).await;
    Ok(())
}

impl Daemon {
    fn is_idle(&self) -> bool {
        self.calls.is_empty()
            && self.service.sessions.all().is_empty()
            && !self.service.is_any_extension_in_use()
            && self.last_call.lock().elapsed() > IDLE_EXIT
    }

    async fn talk(self: Arc<Self>, stream: platform::Socket) {
        let (reader, writer) = stream.into_split();
        let connection = Arc::new(Connection {
            out: spawn_writer(writer),
            running: Mutex::default(),
            questions: Mutex::default(),
        });
        let mut lines =
            FramedRead::new(reader, LinesCodec::new_with_max_length(2 * MAX_REQUEST_BYTES));
        let mut caller = None;
        while let Some(Ok(line)) = lines.next().await {
            match (serde_json::from_str(&line), &caller) {
                (Ok(ToDaemon::Hello { caller: introduced, exact_cwd }), _) => {
                    let cwd = exact_cwd.map_or(introduced.cwd, Into::into);
                    caller = Some(Arc::new(Caller { cwd, ..introduced }));
                    connection.send(ToClient::Welcome { build: self.build.clone() });
                }
                (Ok(ToDaemon::Call { id, .. }), _) if self.calls.is_closed() => {
                    connection.send(ToClient::NotStarted { id })
                }
                (Ok(ToDaemon::Call { id, tool, mut args, sent_at }), Some(caller)) => {
                    let delay = sent_at.and_then(|at| at.elapsed().ok()).unwrap_or_default();
                    super::take_delay_from_timeout(&mut args, delay);
                    self.begin(&connection, caller.clone(), id, tool, args)
                }
                (Ok(ToDaemon::Cancel { id }), _) => connection
                    .running
                    .lock()
                    .get(&id)
                    .into_iter()
                    .for_each(CancellationToken::cancel),
                (Ok(ToDaemon::Answer { question, yes }), _) => {
                    let asker = connection.questions.lock().remove(&question);
                    let _ = asker.map(|asker| asker.send(yes));
                }
                (Ok(ToDaemon::Status { id }), _) => {
                    let output = Output {
                        blocks: vec![Block::Json(self.status().to_string())],
                        ..Output::default()
                    };
                    connection.send(ToClient::Done { id, output });
                }
                (Ok(ToDaemon::Stop), caller) => {
                    if let Some(caller) = caller {
                        self.stopped_by.get_or_init(|| caller.client.clone());
                    }
                    self.stop.cancel();
                }
                (Ok(ToDaemon::HandOver), _) => self.hand_over.cancel(),
                _ => break,
            }
        }
        connection.running.lock().values().for_each(CancellationToken::cancel);
        // All commands are one lasting client. An MCP client that hangs up is gone for good, unless it has a name.
        let leaves = |caller: &Arc<Caller>| !caller.is_user && !caller.is_lasting;
        if let Some(caller) = caller.filter(|caller| leaves(caller) && !self.calls.is_closed()) {
            self.service.sessions.client_left(&caller.client);
        }
    }

    fn begin(
        self: &Arc<Self>,
        connection: &Arc<Connection>,
        caller: Arc<Caller>,
        id: u64,
        tool: String,
        args: Value,
    ) {
        let (daemon, connection, cancel) =
            (self.clone(), connection.clone(), CancellationToken::new());
        connection.running.lock().insert(id, cancel.clone());
        let call = self.calls.track_future(async move {
            let peer = Arc::new(Remote { connection: connection.clone(), id });
            let output = daemon.service.call(&tool, args, caller, peer, cancel).await;
            *daemon.last_call.lock() = Instant::now();
            connection.running.lock().remove(&id);
            connection.send(ToClient::Done { id, output });
        });
        // Run up to its first wait here, so that calls queue for a tab in the order in which they came.
        let mut call = Box::pin(call);
        if futures::FutureExt::now_or_never(&mut call).is_none() {
            tokio::spawn(call);
        }
    }

    fn status(&self) -> Value {
        let sessions = self.service.sessions.all();
        let pids: BTreeSet<u32> =
            sessions.iter().filter_map(|session| session.browser().ok()?.pid).collect();
        let browsers: Vec<Value> = pids.into_iter().map(|pid| json!({ "pid": pid })).collect();
        json!({ "running": true, "pid": std::process::id(), "version": env!("CARGO_PKG_VERSION"), "sessions": sessions.len(), "browsers": browsers })
    }
}

struct Connection {
    out: mpsc::UnboundedSender<ToClient>,
    running: Mutex<HashMap<u64, CancellationToken>>,
    questions: Mutex<HashMap<u64, oneshot::Sender<Option<bool>>>>,
}

impl Connection {
    fn send(&self, message: ToClient) {
        let _ = self.out.send(message);
    }
}

/// The client at the other end, during one call.
struct Remote {
    connection: Arc<Connection>,
    id: u64,
}

#[async_trait]
impl Peer for Remote {
    fn progress(&self, done: f64, total: Option<f64>, message: &str) {
        self.connection.send(ToClient::Progress {
            id: self.id,
            done,
            total,
            message: message.into(),
        });
    }

    async fn confirm(&self, text: &str) -> Option<bool> {
        let (question, (asker, answer)) = (fastrand::u64(..), oneshot::channel());
        self.connection.questions.lock().insert(question, asker);
        self.connection.send(ToClient::Ask { id: self.id, question, text: text.into() });
        answer.await.ok().flatten()
    }
}
