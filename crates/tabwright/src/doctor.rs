//! `tabwright doctor`: checks each thing that tabwright needs, by using it.

use std::ffi::OsStr;
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;
use tabwright_core::browser::Launched;
use tabwright_core::{Caller, Config, Error, Home, Hosting, Result, Service, platform};
use tabwright_recorder::render::Ffmpeg;
use tabwright_store::{KeySource, Store};

use crate::cli::{self, say};
use crate::demo::Scratch;

/// From this version on, an isolated world keeps to a content security policy of its own.
const CHROME_FOR_ADAPTERS: u32 = 151;

pub async fn run() -> ExitCode {
    let mut healthy = true;
    let mut report = |what: &str, outcome: Result<String>| match outcome {
        Ok(found) => say(format!("ok    {what:8} {found}")),
        Err(error) => {
            healthy = false;
            say(format!("FAIL  {what:8} {}. {}", error.message.trim_end_matches('.'), error.hint));
        }
    };
    let home = Home::from_env();
    report("home", home.clone().map(|home| home.path().display().to_string()));
    if let Ok(home) = home {
        let service = Service::new(home.clone(), Hosting::Standalone, crate::extensions());
        let has_file = home.config_file().exists();
        report(
            "config",
            service.config().map(|_| {
                if has_file {
                    "config.toml is valid"
                } else {
                    "no config.toml, so the defaults hold"
                }
                .into()
            }),
        );
        report("store", store(&service).await);
        let config = service.config().unwrap_or_default();
        for profile in &config.profiles {
            if let Some(endpoint) = profile.endpoint() {
                report("remote", remote(&home, &profile.name, &endpoint.origin()).await);
            }
        }
        if config.profile("default").is_none_or(|profile| profile.endpoint().is_none()) {
            report("browser", browser(&config).await);
        }
        report_ffmpeg();
        report("daemon", daemon().await);
        for (link, outcome) in tabwright_relay::checks(&home).await {
            report(link, outcome);
        }
    }
    if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn store(service: &Service) -> Result<String> {
    let existed = Store::probe(service.home().path())?.is_some();
    let source = service.store().await?.key_source();
    let caution = if source == KeySource::File {
        ". There is no OS keyring, so whoever can read this user's files can read the store"
    } else {
        ""
    };
    Ok(format!(
        "{}, with its key in {source}{caution}",
        if existed { "opens" } else { "was created" }
    ))
}

/// Starts the browser as a session would, but headless and on a profile that is thrown away.
async fn browser(config: &Config) -> Result<String> {
    let mut caller = Caller::here("doctor".into(), true);
    let Launched { program, headless, args, .. } =
        Launched::new(&caller, config, Default::default())?;
    caller.env.extend([
        ("TABWRIGHT_CHROME".into(), program.display().to_string()),
        ("TABWRIGHT_HEADLESS".into(), "1".into()),
    ]);
    let scratch = Scratch::new(Arc::new(caller))?;
    let file = scratch.home().config_file();
    std::fs::write(&file, format!("[browser]\nargs = {}", json!(args)))
        .map_err(Error::io("write", &file))?;
    let version = chrome_version(scratch, "default").await?;
    let adapters = if version < CHROME_FOR_ADAPTERS {
        "is needed to run WASM adapters, so update it"
    } else {
        "or later confines adapters"
    };
    Ok(format!(
        "{} starts, version {version}; sessions run {}. Version {CHROME_FOR_ADAPTERS} {adapters}",
        program.display(),
        if headless { "headless" } else { "in a window" }
    ))
}

/// Opens a session there and closes it, which a hosted service may charge for.
async fn remote(home: &Home, profile: &str, origin: &str) -> Result<String> {
    let scratch = Scratch::new(Arc::new(Caller::here("doctor".into(), true)))?;
    let file = home.config_file();
    std::fs::copy(&file, scratch.home().config_file()).map_err(Error::io("copy", &file))?;
    let version = chrome_version(scratch, profile).await.map_err(|error| Error {
        message: format!("{profile} at {origin}: {}", error.message),
        ..error
    })?;
    Ok(format!("{profile} at {origin} answers, version {version}"))
}

async fn chrome_version(scratch: Scratch, profile: &str) -> Result<u32> {
    let opened = scratch.call("open_session", json!({ "profile": profile })).await;
    let browser = scratch.service().sessions.all().pop().and_then(|session| session.browser().ok());
    let version = browser.map(|browser| browser.major_version);
    scratch.close().await;
    opened.error.map_or(Ok(version.unwrap_or(0)), Err)
}

/// Only rendering needs it, so a fault is a warning.
fn report_ffmpeg() {
    let mut caller = Caller::here("doctor".into(), true);
    platform::complete_environment(&mut caller.env);
    let checked =
        Ffmpeg::find(caller.var("PATH").map(OsStr::new)).and_then(|ffmpeg| ffmpeg.check());
    let fault = match checked {
        Ok(found) => return say(format!("ok    ffmpeg   {found}")),
        Err(tabwright_recorder::Error::Ffmpeg(lack)) => lack,
        Err(other) => other.to_string(),
    };
    say(format!(
        "warn  ffmpeg   {fault}. Only videos need it: `brew install ffmpeg` or `sudo apt install ffmpeg`."
    ));
}

async fn daemon() -> Result<String> {
    Ok(match cli::client()?.status().await? {
        Some(status) => {
            format!("running as process {}; open sessions: {}", status["pid"], status["sessions"])
        }
        None => "not running; the first call starts it".into(),
    })
}
