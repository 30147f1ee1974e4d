//! A Chrome that we start, behind a keeper.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::backend::Link;
use super::keeper::{Greeting, Orders};
use super::{BrowserBackend, BrowserHost, BrowserLocation, Guards, snap};
use crate::base::platform::{self, Env};
use crate::base::{Caller, Code, Config, Error, Home, Hosting, Result};
use crate::cdp::Transport;

const START_TIMEOUT: Duration = Duration::from_secs(45);
/// How long Chrome waits for a daemon that has died. The next command starts one.
const DAEMON_GRACE: Duration = Duration::from_secs(300);

const PIPE_FLAGS: [&str; 2] = ["--remote-debugging-pipe", "--no-startup-window"];
const HEADLESS_FLAGS: [&str; 3] = ["--headless", "--mute-audio", "--window-size=1280,860"];
const QUIET_FLAGS: [&str; 11] = [
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
];
const UNWANTED_FEATURES: &str = "Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying";
/// The address bar's pop-ups are web pages. Loading them is a third of the work of starting.
const ADDRESS_BAR_FEATURES: &str = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launched {
    pub program: PathBuf,
    pub data_dir: PathBuf,
    pub headless: bool,
    pub args: Vec<String>,
    #[serde(default)]
    pub guards: Guards,
    env: Env,
}

/// The browser that a caller gets: the one they name, the one in the config, or the first one found.
fn browser_program(caller: &Caller, config: &Config) -> Result<PathBuf> {
    let missing = |what: String| Error::new(Code::ExternalDependencyMissing, what);
    match caller.var("TABWRIGHT_CHROME").or(config.browser.path.as_deref()) {
        Some(name) => {
            let path = if name.contains('/') { caller.path(Path::new(name)) } else { name.into() };
            platform::find_program(&path.to_string_lossy(), &caller.env).ok_or_else(|| {
                missing(format!("the browser {name} is not a program that can be run"))
                    .hint("Correct TABWRIGHT_CHROME, or [browser] path in config.toml.")
            })
        }
        None => platform::find_browser(&caller.env).ok_or_else(|| {
            missing("no Chrome, Chromium, Edge or Brave was found".into())
                .hint("Install one, or set TABWRIGHT_CHROME to its path.")
        }),
    }
}

/// `None` if neither the caller nor the config says.
pub(super) fn wants_headless(caller: &Caller, config: &Config) -> Result<Option<bool>> {
    match caller.var("TABWRIGHT_HEADLESS").map(str::to_lowercase).as_deref() {
        Some("1" | "true") => Ok(Some(true)),
        Some("0" | "false") => Ok(Some(false)),
        Some(other) => {
            Err(Error::new(Code::ConfigError, format!("TABWRIGHT_HEADLESS is `{other}`"))
                .hint("Set it to 1 or 0."))
        }
        None => Ok(config.browser.headless),
    }
}

/// For a Chrome that is started for us, here or on a Grid. `more` are the config's.
pub(super) fn flags(headless: bool, more: &[String]) -> Vec<String> {
    let mut args: Vec<String> = QUIET_FLAGS.map(String::from).into();
    let mut disabled = vec![UNWANTED_FEATURES];
    if headless {
        disabled.push(ADDRESS_BAR_FEATURES);
        args.extend(HEADLESS_FLAGS.map(String::from));
    }
    // Chrome heeds only the last such flag.
    for arg in more {
        match arg.strip_prefix("--disable-features=") {
            Some(features) => disabled.push(features),
            None => args.push(arg.clone()),
        }
    }
    args.push(format!("--disable-features={}", disabled.join(",")));
    args
}

impl Launched {
    pub fn new(caller: &Caller, config: &Config, data_dir: PathBuf) -> Result<Self> {
        let headless =
            wants_headless(caller, config)?.unwrap_or_else(|| !platform::has_display(&caller.env));
        let mut env = caller.env.clone();
        env.retain(|name, _| name != "TABWRIGHT_KEY" && !name.starts_with("ANTHROPIC_"));
        Ok(Self {
            program: browser_program(caller, config)?,
            data_dir,
            headless,
            args: config.browser.args.clone(),
            guards: Guards::default(),
            env,
        })
    }

    /// For a profile in `home`. A browser that cannot reach it there gets it where it can.
    pub(crate) fn with_reachable_profile(mut self, home: &Home) -> Result<Self> {
        if let Some(folder) = snap::folder_for(&self.program, &self.env, home) {
            self.data_dir = snap::move_profile(&self.data_dir, &folder)?;
        }
        Ok(self)
    }

    /// Whether it gets no window only because no display was found.
    pub(crate) fn lacks_display(&self, caller: &Caller, config: &Config) -> bool {
        self.headless && matches!(wants_headless(caller, config), Ok(None))
    }

    /// When Chrome last wrote the profile's cookies to disk.
    pub(crate) fn cookies_written_at(&self) -> Option<std::time::SystemTime> {
        super::password_store::cookie_files(&self.data_dir)
            .iter()
            .filter_map(|file| file.metadata().ok()?.modified().ok())
            .max()
    }

    fn command_line(&self) -> Vec<String> {
        let mut args: Vec<String> = PIPE_FLAGS.map(String::from).into();
        args.push(format!("--user-data-dir={}", self.data_dir.display()));
        if platform::is_root() {
            args.push("--no-sandbox".into());
        }
        [args, flags(self.headless, &self.args)].concat()
    }

    async fn start_keeper(&self, host: &dyn BrowserHost, socket: &Path) -> Result<Link> {
        let program = platform::own_program().map_err(Error::internal)?;
        let mut env = self.env.clone();
        let password_store =
            super::password_store::prepare(&self.data_dir, &self.args, &mut env).await?;
        let mut command = std::process::Command::new(&program);
        command.arg("keeper").env_clear().envs(&env).current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        platform::detach(&mut command);
        let mut keeper =
            tokio::process::Command::from(command).spawn().map_err(Error::io("run", &program))?;
        let (Some(mut stdin), Some(stdout)) = (keeper.stdin.take(), keeper.stdout.take()) else {
            return Err(Error::internal("the keeper has no pipes"));
        };
        tokio::spawn(async move { keeper.wait().await });

        let grace =
            if host.resources().hosting == Hosting::Daemon { DAEMON_GRACE } else { Duration::ZERO };
        let orders = Orders {
            program: self.program.clone(),
            args: [
                self.command_line(),
                Vec::from_iter(password_store),
                self.guards.prepare(self).await?,
            ]
            .concat(),
            socket: socket.into(),
            grace,
        };
        let line = serde_json::to_string(&orders).map_err(Error::internal)? + "\n";
        stdin.write_all(line.as_bytes()).await.map_err(Error::io("start", &program))?;
        let mut lines = BufReader::new(stdout).lines();
        loop {
            let line = lines.next_line().await.ok().flatten().unwrap_or_default();
            match serde_json::from_str(&line).unwrap_or_else(|_| {
                Greeting::Failed("the tabwright process that launches it ended".into())
            }) {
                // If Chrome has already ended, the next line says why.
                Greeting::Listening => match self.join(socket).await {
                    Some(link) => return link,
                    None => continue,
                },
                other => return Err(self.refusal(other)),
            }
        }
    }

    /// `None` if no keeper is there.
    async fn join(&self, socket: &Path) -> Option<Result<Link>> {
        let mut transport = Transport::nul_separated(platform::connect(socket).ok()?);
        Some(match serde_json::from_slice(&transport.incoming.next().await?).ok()? {
            Greeting::Ready { pid, session } => Ok(Link {
                transport,
                session: Some(session),
                pid: Some(pid),
                place: BrowserLocation::Here,
            }),
            other => Err(self.refusal(other)),
        })
    }

    fn refusal(&self, greeting: Greeting) -> Error {
        let folder = self.data_dir.display();
        let Greeting::Failed(words) = greeting else {
            return Error::new(Code::ProfileInUse, format!("another tabwright process is using the profile in {folder}")).hint(
                "Open another profile, or run `tabwright mcp` without --standalone so that clients share one Chrome.",
            );
        };
        let locked = self.data_dir.join("SingletonLock").is_symlink()
            && words.contains("exit status: ")
            && !words.contains("display");
        let hint = match locked {
            true => format!("If a Chrome is already running on {folder}, quit it or use attach_session."),
            false => "With no display, set TABWRIGHT_HEADLESS=1. To use another browser, set TABWRIGHT_CHROME.".into(),
        };
        Error::new(Code::LaunchFailed, format!("{} did not start: {words}", self.program.display()))
            .hint(hint)
    }
}

#[async_trait]
impl BrowserBackend for Launched {
    fn key(&self) -> String {
        let folder = Sha256::new_with_prefix(self.data_dir.as_os_str().as_encoded_bytes());
        hex::encode(&folder.chain_update(self.guards.fingerprint()).finalize()[..8])
    }

    fn is_owned(&self) -> bool {
        true
    }

    fn downloads_folder(&self, home: &Home) -> Result<PathBuf> {
        match snap::folder_for(&self.program, &self.env, home) {
            Some(folder) if self.data_dir.starts_with(&folder) => {
                Home::at(&folder)?.folder("downloads")
            }
            _ => home.folder("downloads"),
        }
    }

    fn has_window(&self) -> bool {
        !self.headless
    }

    async fn connect(&self, host: &dyn BrowserHost) -> Result<Link> {
        let socket = host.resources().home.run_file(&format!("{}.sock", self.key()))?;
        let connect = async {
            // Only a daemon takes over a running Chrome. A standalone server's must end with it.
            if host.resources().hosting == Hosting::Daemon
                && let Some(link) = self.join(&socket).await
            {
                return link;
            }
            platform::make_private_dir(&self.data_dir)
                .map_err(Error::io("create", &self.data_dir))?;
            self.start_keeper(host, &socket).await
        };
        let silent =
            || self.refusal(Greeting::Failed(format!("it gave no answer in {START_TIMEOUT:?}")));
        tokio::time::timeout(START_TIMEOUT, connect).await.map_err(|_| silent())?
    }
}
