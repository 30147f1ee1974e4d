//! The keeper: a small process that owns one Chrome and its debugging pipe.
//!
//! It lends the pipe to one client at a time over an owner-only socket. So no debugging port is
//! open, Chrome outlives a crashed daemon, and Chrome is closed if no daemon comes back.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::platform::{self, BlockingListener, BlockingSocket};
use crate::cdp;

/// What to run. It comes as one line on stdin, so that nothing shows in the process list.
#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub socket: PathBuf,
    /// How long Chrome stays up with no client.
    pub grace: Duration,
}

/// One line on stdout says how the start went. The first message on the socket is one of these too.
#[derive(Serialize, Deserialize)]
pub(super) enum Greeting {
    Listening,
    Ready { pid: u32, session: String },
    Busy,
    Failed(String),
}

const FIRST_CLIENT_TIMEOUT: Duration = Duration::from_secs(20);
const CLOSING_TIMEOUT: Duration = Duration::from_secs(5);
const LAST_WORDS_BYTES: usize = 2000;

struct Keeper {
    pid: u32,
    to_chrome: Mutex<PipeWriter>,
    state: Mutex<State>,
    changed: Condvar,
    last_words: Mutex<VecDeque<u8>>,
}

struct State {
    client: Option<Arc<BlockingSocket>>,
    /// The client works under a browser session of its own. Detaching it drops all that the client attached.
    session: Option<String>,
    close_at: Option<Instant>,
    closing: bool,
}

/// The whole life of the keeper process.
pub fn run() -> io::Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let orders: Orders = serde_json::from_str(&line)?;
    let report = |greeting: &Greeting| writeln!(io::stdout(), "{}", json!(greeting));

    let lock = platform::private_file().open(orders.socket.with_extension("lock"))?;
    // The last keeper of this profile may still be closing its Chrome.
    if !(0..150)
        .any(|_| lock.try_lock().inspect_err(|_| thread::sleep(Duration::from_millis(20))).is_ok())
    {
        return report(&Greeting::Busy);
    }
    let _ = fs::remove_file(&orders.socket);
    let listener = platform::listen_blocking(&orders.socket)?;
    let (mut chrome, to_chrome, from_chrome) = match start_chrome(&orders) {
        Ok(started) => started,
        Err(cause) => return report(&Greeting::Failed(cause.to_string())),
    };
    let keeper = Arc::new(Keeper {
        pid: chrome.id(),
        to_chrome: Mutex::new(to_chrome),
        state: Mutex::new(State {
            client: None,
            session: None,
            close_at: Some(Instant::now() + FIRST_CLIENT_TIMEOUT),
            closing: false,
        }),
        changed: Condvar::new(),
        last_words: Mutex::default(),
    });
    let stderr = chrome.stderr.take();
    let listening = keeper.spawn(move |keeper| keeper.remember_words(stderr));
    keeper.spawn(move |keeper| keeper.forward(from_chrome));
    keeper.spawn(move |keeper| keeper.accept(&listener, orders.grace));
    keeper.spawn(|keeper| keeper.close_when_due());
    let _ = report(&Greeting::Listening);

    let status = chrome.wait()?;
    platform::kill_group(keeper.pid);
    // A Chrome that fails at once is gone before its client has come to hear why.
    let _ = (0..100).any(|_| {
        thread::sleep(Duration::from_millis(2));
        let state = keeper.state.lock();
        state.session.is_some()
            || state.closing
            || (listening.is_finished() && state.client.is_some())
    });
    let _ = fs::remove_file(&orders.socket);
    let words =
        String::from_utf8_lossy(keeper.last_words.lock().make_contiguous()).trim().to_owned();
    let state = keeper.state.lock();
    let failed = Greeting::Failed(format!("it ended with {status}. {words}"));
    match (&state.client, &state.session) {
        (Some(client), Some(_)) => say(client, &cdp::keeper::exited(status.success())),
        (Some(client), None) => say(client, &failed),
        (None, _) => {}
    }
    report(&failed)
}

fn start_chrome(orders: &Orders) -> io::Result<(Child, PipeWriter, PipeReader)> {
    let mut command = Command::new(&orders.program);
    command.args(&orders.args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    platform::start_own_group(&mut command);
    platform::spawn_with_debugging_pipe(command)
}

fn say(mut client: &BlockingSocket, message: &impl Serialize) {
    let _ = client.write_all(format!("{}\0", json!(message)).as_bytes());
}

/// Calls `handle` with each whole message, its NUL included. A torn last one is dropped.
fn each_message(source: impl Read, most_bytes: usize, mut handle: impl FnMut(&[u8])) {
    let mut reader = BufReader::with_capacity(1 << 16, source);
    loop {
        let mut message = Vec::new();
        let Ok(length) =
            reader.by_ref().take((most_bytes as u64).saturating_add(1)).read_until(0, &mut message)
        else {
            return;
        };
        if message.last() == Some(&0) {
            handle(&message);
        } else if length > most_bytes {
            handle(&[cdp::stand_in_for_oversize(&message), vec![0]].concat());
            if reader.skip_until(0).is_err() {
                return;
            }
        } else {
            return;
        }
    }
}

impl Keeper {
    fn spawn(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) + Send + 'static,
    ) -> thread::JoinHandle<()> {
        let keeper = self.clone();
        thread::spawn(move || work(&keeper))
    }

    fn tell_chrome<C: cdp::Command>(&self, id: u8, command: &C) {
        let request = json!({ "id": id, "method": C::METHOD, "params": cdp::params_of(command) });
        let message = format!("{request}\0");
        let _ = self.to_chrome.lock().write_all(message.as_bytes());
    }

    fn remember_words(&self, stderr: Option<impl Read>) {
        let Some(mut stderr) = stderr else { return };
        let mut chunk = [0; 4096];
        while let Ok(count @ 1..) = stderr.read(&mut chunk) {
            let mut words = self.last_words.lock();
            words.extend(&chunk[..count]);
            let excess = words.len().saturating_sub(LAST_WORDS_BYTES);
            words.drain(..excess);
        }
    }

    fn forward(&self, from_chrome: PipeReader) {
        each_message(from_chrome, cdp::MAX_MESSAGE_BYTES, |message| {
            let mut state = self.state.lock();
            let Some(client) = state.client.clone() else { return };
            if state.session.is_some() {
                drop(state);
                let _ = (&*client).write_all(message);
            } else if message.starts_with(br#"{"id":1,"#) {
                let reply: serde_json::Value =
                    serde_json::from_slice(&message[..message.len() - 1]).unwrap_or_default();
                state.session = reply["result"]["sessionId"].as_str().map(String::from);
                let greeting =
                    state.session.clone().map(|session| Greeting::Ready { pid: self.pid, session });
                say(
                    &client,
                    &greeting.unwrap_or_else(|| Greeting::Failed(reply["error"].to_string())),
                );
            }
        });
    }

    fn accept(self: &Arc<Self>, listener: &BlockingListener, grace: Duration) {
        for client in listener.incoming().flatten().map(Arc::new) {
            let mut state = self.state.lock();
            // A new daemon may knock before the old one's socket has been seen to close.
            self.changed.wait_while_for(
                &mut state,
                |state| state.client.is_some(),
                Duration::from_millis(300),
            );
            if state.client.is_some() {
                say(&client, &Greeting::Busy);
            } else if !state.closing {
                (state.client, state.close_at) = (Some(client.clone()), None);
                self.spawn(move |keeper| keeper.serve(&client, grace));
            }
        }
    }

    fn serve(&self, client: &BlockingSocket, grace: Duration) {
        self.tell_chrome(1, &cdp::target::AttachToBrowserTarget {});
        let close = format!(r#"{{"method":"{}""#, <cdp::keeper::Close as cdp::Command>::METHOD);
        each_message(client, usize::MAX, |message| {
            if message.starts_with(close.as_bytes()) {
                self.state.lock().close_at = Some(Instant::now());
                self.changed.notify_all();
            } else {
                let _ = self.to_chrome.lock().write_all(message);
            }
        });
        let session = self.state.lock().session.take();
        if let Some(session) = &session {
            self.tell_chrome(2, &cdp::target::DetachFromTarget { session_id: session.clone() });
        }
        let mut state = self.state.lock();
        state.client = None;
        // A Chrome that never answered holds nothing worth waiting for.
        let grace = if session.is_some() { grace } else { Duration::ZERO };
        state.close_at.get_or_insert(Instant::now() + grace);
        self.changed.notify_all();
    }

    fn close_when_due(self: &Arc<Self>) {
        let mut state = self.state.lock();
        loop {
            match state.close_at {
                Some(at) if at <= Instant::now() => break,
                Some(at) => drop(self.changed.wait_until(&mut state, at)),
                None => self.changed.wait(&mut state),
            }
        }
        state.closing = true;
        drop(state);
        // Asked to close, Chrome writes its cookies out first. A hung one may not even read the request.
        self.spawn(|keeper| keeper.tell_chrome(3, &cdp::browser::Close {}));
        thread::sleep(CLOSING_TIMEOUT);
        platform::kill_group(self.pid);
    }
}
