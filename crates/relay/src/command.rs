//! `tabwright install`, `uninstall` and `self-reload`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tabwright_core::cdp;
use tabwright_core::cdp::relay::{Reload, Uninstall};
use tabwright_core::{Code, Error, Home, Result, platform};

use crate::files::BUILD;
use crate::install::{Layout, data_dirs};
use crate::sockets::{self, Line};

const RELOAD_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set up the extension, through which agents can use your everyday browser
    Install {
        /// A browser's data folder, if it is not the usual one; give it once for each
        #[arg(long, value_name = "DIR")]
        user_data_dir: Vec<PathBuf>,
    },
    /// Remove the extension and all that `install` wrote
    Uninstall,
    /// Bring the extension up to this version, and restart it
    SelfReload,
}

impl Command {
    /// Returns what to print.
    pub async fn run(self, home: &Home) -> Result<String> {
        match self {
            Self::Install { user_data_dir } => install(home, &user_data_dir),
            Self::Uninstall => uninstall(home).await,
            Self::SelfReload => Ok(format!("{:#}", self_reload(home).await?)),
        }
    }
}

fn install(home: &Home, named: &[PathBuf]) -> Result<String> {
    let (layout, dirs) = (Layout::of(home), data_dirs(named)?);
    layout.unpack()?;
    let registered = dirs.iter().map(|dir| layout.register(dir)).collect::<Result<Vec<_>>>()?;
    let step = match sockets::connected(home).is_empty() {
        true => format!(
            "One step is yours. Open chrome://extensions, turn on Developer mode, press \"Load unpacked\" and choose\n\n    {}\n\n\
             ({} lets you type a path there.) Then `tabwright doctor` checks the connection.",
            layout.extension().display(),
            if platform::IS_MAC { "Cmd+Shift+G" } else { "Ctrl+L" }
        ),
        false => {
            "The extension is connected already. After an upgrade, run `tabwright self-reload`."
                .into()
        }
    };
    Ok(format!("{}\n\n{step}", registered.join("\n")))
}

async fn uninstall(home: &Home) -> Result<String> {
    let (layout, mut lines) = (Layout::of(home), Vec::new());
    if !layout.is_installed() {
        return Ok("The extension is not installed.".into());
    }
    for instance in sockets::connected(home) {
        if end_worker(home, &instance, Uninstall {}).await.is_ok() {
            lines.push("Removed the extension from a running browser".to_owned());
        }
    }
    lines.extend(layout.remove()?.iter().map(|path| format!("Removed {}", path.display())));
    lines.push(
        "\nIf a browser still lists tabwright at chrome://extensions, remove it there.".into(),
    );
    Ok(lines.join("\n"))
}

/// Sends a command after which the extension ends, and waits for that.
async fn end_worker(home: &Home, instance: &str, command: impl cdp::Command) -> Result<()> {
    let mut line = Line::open(home, instance)?;
    line.ask(command).await?;
    let stayed = || Error::new(Code::Timeout, "the extension did not stop").hint(BY_HAND);
    line.ends().await.then_some(()).ok_or_else(stayed)
}

const BY_HAND: &str = "At chrome://extensions, see that Developer mode is on, and reload it there.";

/// Unpacks this build's extension, and restarts it in every connected browser. Sessions carry on.
pub async fn self_reload(home: &Home) -> Result<Value> {
    let (layout, connected) = (Layout::of(home), sockets::connected(home));
    if layout.is_installed() {
        layout.unpack()?;
    }
    if connected.is_empty() {
        return Err(sockets::not_connected(home));
    }
    for instance in &connected {
        end_worker(home, instance, Reload {}).await?;
        let began = Instant::now();
        let mut line = loop {
            match Line::open(home, instance) {
                Ok(line) => break line,
                Err(error) if began.elapsed() > RELOAD_TIMEOUT => return Err(error.hint(BY_HAND)),
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        };
        let elsewhere = format!(
            "At chrome://extensions, remove the extension, and load it from {}.",
            layout.extension().display()
        );
        line.greet().await.map_err(|error| error.hint(elsewhere))?;
    }
    Ok(json!({ "reloaded": true, "version": *BUILD }))
}
