//! `tabwright adapter test`: real calls in a real Chrome, in a home that is thrown away.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tabwright_core::pipeline::NoPeer;
use tabwright_core::{Caller, Code, Error, Home, Hosting, Result, Service};
use url::Url;

use super::cases::Case;
use super::live::{given_params, value_or_error};
use super::package::{Package, Project, read_text};
use super::pattern::check_sent;
use super::recording::Recording;
use super::replay::{MADE_UP, Replay, Scene};
use super::say;
use crate::credentials::held_by_page;
use crate::{Manifest, Origin, Registry, SiteIntel};

pub(super) const MAX_FILE: usize = 512 << 20;

/// For what no interceptor sees, such as a WebSocket.
const OFFLINE: [&str; 2] = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"];

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The recording for cases that name none
    #[arg(long, value_name = "FILE")]
    har: Option<PathBuf>,
    /// The site that was recorded [default: the manifest's first origin]
    #[arg(long)]
    origin: Option<Origin>,
    /// Run this one operation, in place of cases.json, and print its result
    #[arg(long, value_name = "OPERATION")]
    call: Option<String>,
    /// The parameters for --call
    #[arg(long, value_name = "JSON", requires = "call")]
    params: Option<String>,
}

impl Args {
    fn cases(&self) -> Result<Vec<Case>> {
        if let Some(operation) = self.call.clone() {
            let params = given_params(self.params.as_deref())?;
            return Ok(vec![Case { operation, params, ..Case::default() }]);
        }
        let path = self.dir.join("cases.json");
        let refuse = |why: String| {
            Error::invalid(format!("{}: {why}", path.display()))
                .hint(r#"It is a list such as [{"operation": "title", "expect": "Hello"}]. Or pass --call OPERATION."#)
        };
        let text = if path.exists() { read_text(&path, MAX_FILE)? } else { "[]".into() };
        let cases: Vec<Case> =
            serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
        match cases.iter().find(|case| case.expect.is_some() && case.error.is_some()) {
            Some(case) => {
                Err(refuse(format!("a case of {} has both `expect` and `error`", case.operation)))
            }
            None if cases.is_empty() => Err(refuse("there are no cases".into())),
            None => Ok(cases),
        }
    }

    fn recording(&self, case: &Case) -> Result<Recording> {
        let Some(path) = case.har.as_ref().map(|har| self.dir.join(har)).or(self.har.clone())
        else {
            return Ok(Recording::default());
        };
        Recording::parse(&read_text(&path, MAX_FILE)?).map_err(|error| {
            Error::invalid(format!("{} is not a HAR file: {error}", path.display()))
                .hint("Save one from the Network panel of Chrome's DevTools.")
        })
    }
}

pub(super) async fn run(users_home: &Home, args: Args) -> Result<String> {
    let project = Project::open(&args.dir)?;
    let cases = args.cases()?;
    project.build()?;
    let package = project.package()?;
    let origin = exact_origin(args.origin.as_ref(), &package.manifest)?;

    let folder =
        tempfile::tempdir().map_err(Error::io("create a folder in", &std::env::temp_dir()))?;
    let home = Home::at(folder.path())?;
    write_config(&users_home.config_file(), &home.config_file())?;
    let replay =
        Replay { scene: Arc::default(), credentials: package.manifest.credentials.clone() };
    let mut caller = Caller::here("adapter-test".into(), true);
    caller.env.insert("TABWRIGHT_HEADLESS".into(), "1".into());
    let service = Service::new(
        home,
        Hosting::Throwaway,
        vec![Arc::new(SiteIntel::default()), Arc::new(replay.clone())],
    );
    let stage = Stage { service, caller: Arc::new(caller), replay, origin };
    let failed = tokio::select! {
        failed = stage.play_all(&package, &args, &cases) => failed,
        _ = tokio::signal::ctrl_c() => Err(Error::new(Code::Cancelled, "the test was interrupted").hint("Run it again.")),
    };
    stage.service.stop().await;
    match failed? {
        0 => Ok(format!("{} passed.", cases.len())),
        failed => Err(Error::new(
            Code::AdapterFailed,
            format!("{failed} of {} cases failed", cases.len()),
        )
        .hint("See the lines above.")),
    }
}

pub(super) fn exact_origin(given: Option<&Origin>, manifest: &Manifest) -> Result<Origin> {
    let origin = given.or(manifest.origins.iter().find(|origin| !origin.is_pattern()));
    origin.filter(|origin| !origin.is_pattern()).cloned().ok_or_else(|| {
        Error::invalid("this needs one exact origin").hint("Pass the site as --origin.")
    })
}

/// The user's choice of browser, cut off from the network.
fn write_config(users: &Path, path: &Path) -> Result<()> {
    let config =
        read_text(users, MAX_FILE).ok().and_then(|text| toml::from_str::<Value>(&text).ok());
    let browser = &config.unwrap_or_default()["browser"];
    let mut args = browser["args"].as_array().cloned().unwrap_or_default();
    args.extend(OFFLINE.map(Value::from));
    let mut config = json!({"browser": {"args": args}});
    if browser["path"].is_string() {
        config["browser"]["path"] = browser["path"].clone();
    }
    std::fs::write(path, toml::to_string(&config).map_err(Error::internal)?)
        .map_err(Error::io("write", path))
}

struct Stage {
    service: Arc<Service>,
    caller: Arc<Caller>,
    replay: Replay,
    origin: Origin,
}

impl Stage {
    /// Returns how many cases failed.
    async fn play_all(&self, package: &Package, args: &Args, cases: &[Case]) -> Result<usize> {
        let adapter =
            package.adapter(self.service.home(), std::slice::from_ref(&self.origin)).await?;
        Registry::new(self.service.store().await?).add(&adapter, &package.code)?;
        let mut failed = 0;
        for case in cases {
            let (passed, details) = self.play(case, args.recording(case)?).await?;
            failed += usize::from(!passed);
            let name = case.name.as_ref().unwrap_or(&case.operation);
            let mut lines = vec![format!("{} {name}", if passed { "ok  " } else { "FAIL" })];
            lines.extend(
                details.iter().flat_map(|text| text.lines()).map(|line| format!("     {line}")),
            );
            say(&lines)?;
        }
        Ok(failed)
    }

    async fn play(&self, case: &Case, recording: Recording) -> Result<(bool, Vec<String>)> {
        let url = Url::parse(&self.origin.to_string())
            .and_then(|base| base.join(case.url.as_deref().unwrap_or("/")));
        let url = url.ok().filter(|url| Origin::of_url(url).as_ref() == Some(&self.origin));
        let url = url.ok_or_else(|| {
            Error::invalid(format!("the `url` of a case is not on {}", self.origin))
        })?;
        // Otherwise a move within one document would keep the last case's page.
        self.call("navigate", json!({"url": "about:blank", "observe": "none"})).await?;
        *self.replay.scene.lock() = Scene {
            recording,
            html: case.html.clone(),
            ignored: case.ignore.clone(),
            replies: case.replies.clone(),
            ..Scene::default()
        };
        self.call("navigate", json!({"url": url, "observe": "none"})).await?;
        let held: Vec<_> =
            self.replay.credentials.iter().filter(|name| held_by_page(name).is_some()).collect();
        if !held.is_empty() {
            let expression = format!(
                "({})({}, {})",
                include_str!("../../bundles/plant-tokens.js"),
                json!(held),
                json!(MADE_UP)
            );
            self.call("evaluate", json!({"expression": expression})).await?;
        }
        {
            let mut scene = self.replay.scene.lock();
            scene.recording.rewind();
            scene.calling = true;
        }
        let args = json!({"origin": self.origin, "name": case.operation, "params": case.params, "max_chars": 0});
        let outcome = self.call("call_site_api", args).await;

        let Scene { unanswered: mut details, sent, .. } =
            std::mem::take(&mut *self.replay.scene.lock());
        // An error that a gap in the recording caused is not the one that the case is about.
        let mut passed = outcome.is_ok() || details.is_empty();
        let sent_as_listed =
            || case.sent.as_ref().map_or(Ok(()), |wanted| check_sent(wanted, &sent));
        match (case.judge(&outcome).and_then(|()| sent_as_listed()), outcome) {
            (Err(problem), _) => {
                passed = false;
                details.push(problem);
            }
            (Ok(()), Ok(value)) if case.expect.is_none() => details.push(format!("{value:#}")),
            _ => {}
        }
        Ok((passed, details))
    }

    async fn call(&self, tool: &str, args: Value) -> Result<Value> {
        let output = self
            .service
            .call(tool, args, self.caller.clone(), Arc::new(NoPeer), Default::default())
            .await;
        value_or_error(&output)
    }
}
