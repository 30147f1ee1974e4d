//! The daemon hosts the service for every client of one home. They talk in lines of JSON over an owner-only socket.

mod client;
mod server;

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabwright_core::{Caller, Home, Output, Result, platform};
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;

pub use client::Client;
pub use server::serve;

/// Every version must be able to read every other's messages, so variants and fields are only ever added.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToDaemon {
    Hello {
        caller: Caller,
        /// The caller's working folder byte for byte, if its name is not UTF-8.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        exact_cwd: Option<std::ffi::OsString>,
    },
    Call {
        id: u64,
        tool: String,
        args: Value,
        #[serde(default)]
        sent_at: Option<SystemTime>,
    },
    Cancel {
        id: u64,
    },
    Answer {
        question: u64,
        yes: Option<bool>,
    },
    Status {
        id: u64,
    },
    /// Close every session, then exit.
    Stop,
    /// Exit, and leave the sessions to a newer daemon.
    HandOver,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ToClient {
    Welcome {
        build: Build,
    },
    Done {
        id: u64,
        output: Output,
    },
    /// The daemon is leaving and has not begun this call.
    NotStarted {
        id: u64,
    },
    Progress {
        id: u64,
        done: f64,
        total: Option<f64>,
        message: String,
    },
    Ask {
        id: u64,
        question: u64,
        text: String,
    },
}

/// Of two builds the later one serves, so that an old client and a new one do not oust each other in turn.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Build {
    version: Vec<u32>,
    written: u64,
}

impl Build {
    fn own() -> Self {
        let modified = platform::own_program().and_then(|program| program.metadata()?.modified());
        let written = modified
            .ok()
            .and_then(|at| at.duration_since(UNIX_EPOCH).ok())
            .map_or(0, |age| age.as_secs());
        Self {
            version: env!("CARGO_PKG_VERSION")
                .split(['.', '-'])
                .map_while(|part| part.parse().ok())
                .collect(),
            written,
        }
    }
}

fn socket_path(home: &Home) -> Result<PathBuf> {
    home.run_file("daemon.sock")
}

/// Writes each message as a line, in order, without making its sender wait.
fn spawn_writer<T: Serialize + Send + 'static>(
    mut socket: platform::SocketWriter,
) -> mpsc::UnboundedSender<T> {
    let (sender, mut queue) = mpsc::unbounded_channel::<T>();
    tokio::spawn(async move {
        while let Some(message) = queue.recv().await {
            let line = serde_json::to_string(&message).unwrap_or_default() + "\n";
            if socket.write_all(line.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    sender
}

fn asked_timeout_ms(args: &Value) -> Option<u64> {
    let given = &args["timeout_ms"];
    given.as_u64().or_else(|| given.as_str()?.trim().parse().ok())
}

/// A daemon that was stopped reads a call late, and the caller's clock has run meanwhile.
fn take_delay_from_timeout(args: &mut Value, delay: Duration) {
    const NOTICED: Duration = Duration::from_millis(250);
    if let Some(asked) = asked_timeout_ms(args).filter(|asked| *asked > 0 && delay > NOTICED) {
        args["timeout_ms"] = asked.saturating_sub(delay.as_millis() as u64).max(1).into();
    }
}

#[test]
fn a_call_that_is_read_late_keeps_its_callers_deadline() {
    for (asked, delay_ms, left) in
        [(2000, 10, 2000), (2000, 1500, 500), (2000, 9000, 1), (0, 9000, 0)]
    {
        let mut args = serde_json::json!({ "timeout_ms": asked });
        take_delay_from_timeout(&mut args, Duration::from_millis(delay_ms));
        assert_eq!(args["timeout_ms"], left);
    }
}
