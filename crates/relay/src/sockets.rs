//! The hosts' sockets, one for each browser profile that has the extension, and talking over them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tabwright_core::cdp::relay::{Describe, Description};
use tabwright_core::cdp::{Command, Transport};
use tabwright_core::{Code, Error, Home, Result, platform};

use crate::files::BUILD;
use crate::install::Layout;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(15);

/// Each socket with the instance that it leads to. Some may be left by hosts that were killed.
fn all(home: &Home) -> Vec<(String, PathBuf)> {
    let entries = std::fs::read_dir(home.path().join("run")).into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let (instance, _pid) = name.strip_prefix("relay-")?.split_once('-')?;
        Some((instance.to_owned(), home.run_file(&name).ok()?))
    });
    named.collect()
}

/// A path for this process to listen on. It has the process id, as the last host may still be leaving.
pub fn claim(home: &Home, instance: &str) -> Result<PathBuf> {
    if !(1..=32).contains(&instance.len()) || !instance.chars().all(|c| c.is_ascii_hexdigit()) {
        return Err(Error::invalid("the extension's greeting is not an instance id"));
    }
    for (_, earlier) in all(home).iter().filter(|(of, _)| of == instance) {
        let _ = std::fs::remove_file(earlier);
    }
    home.run_file(&format!("relay-{instance}-{}.sock", std::process::id()))
}

/// The instances of the extension that are connected now.
pub fn connected(home: &Home) -> BTreeSet<String> {
    let answers = |path: &PathBuf| platform::connect_blocking(path).is_ok();
    all(home).into_iter().filter(|(_, path)| answers(path)).map(|found| found.0).collect()
}

pub fn not_connected(home: &Home) -> Error {
    let layout = Layout::of(home);
    let hint = match layout.is_installed() {
        true => format!(
            "Start the browser, and see that the extension is loaded from {} and its popup says Connected.",
            layout.extension().display()
        ),
        false => "Run `tabwright install`, and load the extension as it says.".into(),
    };
    Error::new(Code::ExtensionNotConnected, "the extension is not connected").hint(hint)
}

/// A channel to one instance of the extension.
pub struct Line(pub Transport);

impl Line {
    pub fn open(home: &Home, instance: &str) -> Result<Self> {
        let mut theirs = all(home).into_iter().filter(|(of, _)| of == instance);
        let socket = theirs.find_map(|(_, path)| platform::connect(&path).ok());
        Ok(Self(Transport::nul_separated(socket.ok_or_else(|| not_connected(home))?)))
    }

    /// One command with no parameters, for use before core's router has the line.
    pub async fn ask<C: Command>(&mut self, _command: C) -> Result<C::Reply> {
        let exchange = async {
            self.0.outgoing.send(json!({ "id": 1, "method": C::METHOD }).to_string()).await.ok()?;
            loop {
                let mut reply: Value =
                    serde_json::from_slice(&self.0.incoming.next().await?).ok()?;
                if reply["id"] == 1 {
                    return serde_json::from_value(reply.get_mut("result")?.take()).ok();
                }
            }
        };
        tokio::time::timeout(ANSWER_TIMEOUT, exchange).await.ok().flatten().ok_or_else(|| {
            Error::new(Code::ExtensionNotConnected, "the extension does not answer")
                .hint("Reload it at chrome://extensions.")
        })
    }

    /// Fails unless the extension is of this build.
    pub async fn greet(&mut self) -> Result<Description> {
        let described = self.ask(Describe {}).await?;
        if described.build == *BUILD {
            return Ok(described);
        }
        let why = format!("the extension is {}, but tabwright is {}", described.build, *BUILD);
        Err(Error::new(Code::VersionMismatch, why).hint("Run `tabwright self-reload`."))
    }

    /// Waits until the host has gone. False if it stays.
    pub async fn ends(self) -> bool {
        tokio::time::timeout(ANSWER_TIMEOUT, self.0.incoming.count()).await.is_ok()
    }
}
