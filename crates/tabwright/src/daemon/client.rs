//! A client's side of the socket. It starts the daemon when there is none, and reconnects.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde_json::Value;
use tabwright_core::pipeline::{NoPeer, check_size};
use tabwright_core::{Caller, Code, Error, Home, Output, Peer, Result, platform};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::{Build, ToClient, ToDaemon, asked_timeout_ms, socket_path, spawn_writer};

const START_TIMEOUT: Duration = Duration::from_secs(40);
const MAX_LOG_BYTES: u64 = 4 << 20;
/// While a call runs, the daemon is asked at this interval whether it is still there.
const CHECK_INTERVAL: Duration = Duration::from_secs(2);
const SILENCE: Duration = Duration::from_secs(20);
/// Once the caller's own timeout has passed. The daemon itself answers a little sooner.
const OVERDUE_SILENCE: Duration = Duration::from_millis(920);
/// For this long before that silence ends, the daemon is checked many times.
const LAST_CHECKS: Duration = Duration::from_millis(400);

pub struct Client {
    home: Home,
    caller: Mutex<Caller>,
    build: Build,
    link: tokio::sync::Mutex<Option<Arc<Link>>>,
}

struct Link {
    out: mpsc::UnboundedSender<ToDaemon>,
    build: Build,
    next_id: AtomicU64,
    waiting: Mutex<HashMap<u64, Waiting>>,
    closed: CancellationToken,
}

struct Waiting {
    /// `None` means that the call was not started.
    answer: oneshot::Sender<Option<Output>>,
    peer: Arc<dyn Peer>,
}

impl Client {
    pub fn new(home: Home, caller: Caller) -> Self {
        Self { home, caller: Mutex::new(caller), build: Build::own(), link: Default::default() }
    }

    /// Later calls are made as this caller.
    pub async fn introduce_as(&self, caller: Caller) {
        *self.caller.lock() = caller;
        self.link.lock().await.iter().for_each(|link| drop(link.out.send(self.hello())));
    }

    fn hello(&self) -> ToDaemon {
        let caller = self.caller.lock().clone();
        let exact_cwd = caller.cwd.to_str().is_none().then(|| caller.cwd.clone().into());
        ToDaemon::Hello { caller, exact_cwd }
    }

    /// A call that the daemon may have begun is never sent again.
    pub async fn call(
        &self,
        tool: &str,
        args: Value,
        peer: Arc<dyn Peer>,
        cancel: CancellationToken,
    ) -> Output {
        let deadline = asked_timeout_ms(&args)
            .and_then(|ms| tokio::time::Instant::now().checked_add(Duration::from_millis(ms)));
        let attempt = || async {
            check_size(&args)?;
            let link = self.link_by(deadline).await?;
            let sent_at = Some(SystemTime::now());
            let call = |id| ToDaemon::Call { id, tool: tool.into(), args: args.clone(), sent_at };
            let answer = link.request_while_alive(call, peer.clone(), &cancel, deadline).await?;
            if answer.is_none() {
                link.closed.cancelled().await;
            }
            Ok(answer)
        };
        loop {
            match attempt().await {
                Ok(Some(output)) => return output,
                Ok(None) => {}
                Err(error) => return Output::failed(tool, error),
            }
        }
    }

    /// `None` if no daemon is running. None is started.
    pub async fn status(&self) -> Result<Option<Value>> {
        let Some(link) = self.connect().await? else { return Ok(None) };
        let answer = link
            .request(|id| ToDaemon::Status { id }, Arc::new(NoPeer), &CancellationToken::new())
            .await?;
        Ok(answer.map(|output| output.value()))
    }

    /// Has a running daemon of an older build hand over to one of ours.
    pub async fn renew_daemon(&self) -> Result<()> {
        if self.connect().await?.is_some_and(|link| link.build < self.build) {
            self.link().await?;
        }
        Ok(())
    }

    /// Returns once the daemon and its browsers are gone.
    pub async fn stop(&self) -> Result<()> {
        // A daemon that was killed may have left a Chrome, which only a daemon can close.
        let run = self.home.folder("run")?;
        let sockets = std::fs::read_dir(&run).map_err(Error::io("list", &run))?.flatten();
        let is_ours = |name: String| name.ends_with(".sock") && !name.starts_with("relay-");
        if sockets.filter_map(|entry| entry.file_name().into_string().ok()).any(is_ours) {
            let link = self.link().await?;
            let _ = link.out.send(ToDaemon::Stop);
            link.closed.cancelled().await;
        }
        Ok(())
    }

    /// Starting a daemon has a limit of its own, so the deadline holds only for one that is there.
    async fn link_by(&self, deadline: Option<tokio::time::Instant>) -> Result<Arc<Link>> {
        let is_connected = self
            .link
            .try_lock()
            .is_ok_and(|link| link.as_ref().is_some_and(|link| !link.closed.is_cancelled()));
        let is_listening =
            || socket_path(&self.home).is_ok_and(|socket| platform::connect(&socket).is_ok());
        let Some(deadline) = deadline.filter(|_| !is_connected && is_listening()) else {
            return self.link().await;
        };
        let linked = tokio::time::timeout_at(deadline + OVERDUE_SILENCE, self.link()).await;
        linked.map_err(|_| silent_daemon("nothing was done").retryable())?
    }

    async fn link(&self) -> Result<Arc<Link>> {
        let mut current = self.link.lock().await;
        if let Some(link) = current.as_ref().filter(|link| !link.closed.is_cancelled()) {
            return Ok(link.clone());
        }
        let (started, mut spawned, mut asked_to_leave) =
            (Instant::now(), None::<tokio::process::Child>, false);
        while started.elapsed() < START_TIMEOUT {
            match self.connect().await? {
                Some(link) if link.build >= self.build || asked_to_leave => {
                    return Ok(current.insert(link).clone());
                }
                Some(older) => {
                    asked_to_leave = older.out.send(ToDaemon::HandOver).is_ok();
                    older.closed.cancelled().await;
                }
                None => {
                    match spawned.as_mut().map(|daemon| daemon.try_wait().ok().flatten()) {
                        Some(None) => {}
                        Some(Some(status)) if !status.success() => break,
                        // One that ended well found the lock held, by a daemon that is starting or leaving.
                        _ => spawned = Some(self.spawn_daemon()?),
                    }
                    tokio::time::sleep(
                        (started.elapsed() / 4)
                            .clamp(Duration::from_millis(2), Duration::from_millis(200)),
                    )
                    .await;
                }
            }
        }
        let log = self.home.run_file("daemon.log")?;
        Err(Error::new(Code::LaunchFailed, "the tabwright daemon did not start")
            .hint(format!("Its log is {}.", log.display())))
    }

    fn spawn_daemon(&self) -> Result<tokio::process::Child> {
        let (program, log_path) =
            (platform::own_program().map_err(Error::internal)?, self.home.run_file("daemon.log")?);
        if log_path.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            let _ = std::fs::rename(&log_path, log_path.with_extension("log.1"));
        }
        let log = platform::private_file()
            .append(true)
            .open(&log_path)
            .map_err(Error::io("open", &log_path))?;
        let mut command = Command::new(&program);
        command.args(["daemon", "run"]).env("TABWRIGHT_HOME", self.home.path()).current_dir("/");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        platform::detach(&mut command);
        tokio::process::Command::from(command).spawn().map_err(Error::io("run", &program))
    }

    async fn connect(&self) -> Result<Option<Arc<Link>>> {
        let Ok(socket) = platform::connect(&socket_path(&self.home)?) else { return Ok(None) };
        let (reader, writer) = socket.into_split();
        let (out, mut lines) = (spawn_writer(writer), BufReader::new(reader).lines());
        let _ = out.send(self.hello());
        let silent = || {
            Error::new(Code::Timeout, "the tabwright daemon does not answer").hint(
                "It may be waiting for the keyring. Ask the user to unlock that, and call again.",
            )
        };
        let first =
            tokio::time::timeout(START_TIMEOUT, lines.next_line()).await.map_err(|_| silent())?;
        let Some(ToClient::Welcome { build }) =
            first.ok().flatten().and_then(|line| serde_json::from_str(&line).ok())
        else {
            return Ok(None);
        };
        let link = Arc::new(Link {
            out,
            build,
            next_id: AtomicU64::new(0),
            waiting: Mutex::default(),
            closed: CancellationToken::new(),
        });
        tokio::spawn(link.clone().listen(lines));
        Ok(Some(link))
    }
}

/// The daemon hears of it by the socket closing.
impl Drop for Client {
    fn drop(&mut self) {
        self.link.get_mut().iter().for_each(|link| link.closed.cancel());
    }
}

fn silent_daemon(consequence: &str) -> Error {
    Error::new(Code::Timeout, format!("the tabwright daemon does not answer, and {consequence}"))
        .hint("It may be stopped or overloaded. Call again, or ask the user to end its process.")
}

impl Link {
    /// As `request`, but gives up on a daemon that has stopped answering, and cancels the call for when it runs again.
    async fn request_while_alive(
        &self,
        message: impl FnOnce(u64) -> ToDaemon,
        peer: Arc<dyn Peer>,
        cancel: &CancellationToken,
        deadline: Option<tokio::time::Instant>,
    ) -> Result<Option<Output>> {
        let mut call_id = 0;
        let message = |id| {
            call_id = id;
            message(id)
        };
        tokio::select! {
        biased;
        answer = self.request(message, peer, cancel) => return answer,
        () = self.falls_silent(deadline) => {}
        }
        self.waiting.lock().remove(&call_id);
        let _ = self.out.send(ToDaemon::Cancel { id: call_id });
        Err(silent_daemon("the call may have had an effect"))
    }

    async fn falls_silent(&self, deadline: Option<tokio::time::Instant>) {
        let (never_cancelled, due) =
            (CancellationToken::new(), deadline.map(|at| at + OVERDUE_SILENCE));
        loop {
            let now = tokio::time::Instant::now();
            // The daemon may stop between its last answer to a check and the reply, which comes just before `due`.
            let last_checks = due
                .filter(|due| now < *due)
                .map(|due| (due - LAST_CHECKS).max(now + LAST_CHECKS / 10));
            let check_at =
                last_checks.map_or(now + CHECK_INTERVAL, |at| at.min(now + CHECK_INTERVAL));
            tokio::time::sleep_until(check_at).await;
            let overdue = due.map(|due| match last_checks {
                Some(_) => due.max(check_at + LAST_CHECKS / 4),
                None => check_at + OVERDUE_SILENCE,
            });
            let limit =
                overdue.map_or(check_at + SILENCE, |overdue| overdue.min(check_at + SILENCE));
            let status =
                self.request(|id| ToDaemon::Status { id }, Arc::new(NoPeer), &never_cancelled);
            if tokio::time::timeout_at(limit, status).await.is_err() {
                return;
            }
        }
    }

    async fn request(
        &self,
        message: impl FnOnce(u64) -> ToDaemon,
        peer: Arc<dyn Peer>,
        cancel: &CancellationToken,
    ) -> Result<Option<Output>> {
        let (id, (sender, answer)) =
            (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.waiting.lock().insert(id, Waiting { answer: sender, peer });
        let _ = self.out.send(message(id));
        let pass_on_cancel = async {
            cancel.cancelled().await;
            let _ = self.out.send(ToDaemon::Cancel { id });
            std::future::pending().await
        };
        tokio::select! {
            biased;
            Ok(answer) = answer => Ok(answer),
            () = self.closed.cancelled() => Err(Error::new(Code::ConnectionLost, "the daemon ended during the call; the next call starts another")),
            never = pass_on_cancel => never,
        }
    }

    async fn listen(self: Arc<Self>, mut lines: Lines<BufReader<platform::SocketReader>>) {
        let peer = |id| self.waiting.lock().get(&id).map(|waiting| waiting.peer.clone());
        let answer = |id, output| {
            let _ =
                self.waiting.lock().remove(&id).map(|waiting| waiting.answer.send(output).is_ok());
        };
        while let Some(Ok(Some(line))) = self.closed.run_until_cancelled(lines.next_line()).await {
            match serde_json::from_str(&line) {
                Ok(ToClient::Done { id, output }) => answer(id, Some(output)),
                Ok(ToClient::NotStarted { id }) => answer(id, None),
                Ok(ToClient::Progress { id, done, total, message }) => {
                    peer(id).into_iter().for_each(|peer| peer.progress(done, total, &message))
                }
                Ok(ToClient::Ask { id, question, text }) => {
                    let (peer, out) =
                        (peer(id).unwrap_or_else(|| Arc::new(NoPeer)), self.out.clone());
                    tokio::spawn(async move {
                        out.send(ToDaemon::Answer { question, yes: peer.confirm(&text).await })
                            .is_ok()
                    });
                }
                Ok(ToClient::Welcome { .. }) => {}
                // Ending the link fails the waiting calls, which would otherwise hang.
                Err(_) => break,
            }
        }
        self.closed.cancel();
    }
}
