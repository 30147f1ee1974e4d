//! `tabwright demo`: drives a small app on loopback as an agent would, and prints each step and reply.

use std::sync::Arc;

use axum::response::Html;
use axum::routing::{get, post};
use serde_json::{Value, json};
use tabwright_core::pipeline::NoPeer;
use tabwright_core::{Caller, Code, Error, Home, Hosting, Output, Result, Service};
use tokio_util::sync::CancellationToken;

use crate::cli::say;

/// A service in a temporary home, which leaves the user's own profiles and store alone.
pub struct Scratch {
    service: Arc<Service>,
    caller: Arc<Caller>,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new(caller: Arc<Caller>) -> Result<Self> {
        let folder =
            tempfile::tempdir().map_err(Error::io("create a folder in", &std::env::temp_dir()))?;
        let service =
            Service::new(Home::at(folder.path())?, Hosting::Throwaway, crate::extensions());
        Ok(Self { service, caller, _folder: folder })
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn home(&self) -> &Home {
        self.service.home()
    }

    pub async fn call(&self, tool: &str, args: Value) -> Output {
        self.service
            .call(tool, args, self.caller.clone(), Arc::new(NoPeer), CancellationToken::new())
            .await
    }

    pub async fn close(self) {
        self.service.stop().await;
    }
}

/// Returns the app's address.
async fn start_app(port: u16) -> Result<String> {
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await.map_err(|cause| {
        Error::new(Code::IoError, format!("cannot listen on port {port}: {cause}"))
            .hint("Choose another port.")
    })?;
    let url = format!("http://{}/", listener.local_addr().map_err(Error::internal)?);
    let app = axum::Router::new()
        .route("/", get(Html(include_str!("app.html"))))
        .route("/orders", post(|order: String| async { order }));
    tokio::spawn(axum::serve(listener, app).into_future());
    Ok(url)
}

pub async fn serve(port: u16) -> Result<()> {
    say(format!("The demo app is at {}. Ctrl-C stops it.", start_app(port).await?));
    tabwright_core::platform::asked_to_quit().await;
    Ok(())
}

pub async fn run() -> Result<()> {
    let url = start_app(0).await?;
    let scratch = Scratch::new(Arc::new(Caller::here("demo".into(), false)))?;
    let outcome = drive(&scratch, &url).await;
    scratch.close().await;
    outcome
}

async fn drive(scratch: &Scratch, url: &str) -> Result<()> {
    let step = async |why: &str, tool: &str, args: Value| {
        say(format!("\n# {why}\n> {tool} {args}"));
        let started = std::time::Instant::now();
        let output = scratch.call(tool, args).await;
        let reply = output.error.as_ref().map_or_else(|| output.value(), |error| json!(error));
        let reply = reply.as_str().map_or_else(|| reply.to_string(), String::from);
        say(format!("{reply}\n({} ms, {} bytes)", started.elapsed().as_millis(), reply.len()));
        output.error.map_or(Ok(reply), Err)
    };
    step("The first call starts Chrome.", "navigate", json!({ "url": url })).await?;
    let page = step("A snapshot gives each control a ref.", "snapshot", json!({})).await?;
    let reference = |line: &str| {
        let found = page
            .lines()
            .find(|each| each.contains(line))
            .and_then(|each| each.split("ref=").nth(1)?.split(']').next());
        found.ok_or_else(|| Error::internal(format!("the snapshot has no {line}")))
    };
    step(
        "Fields are filled by ref.",
        "fill",
        json!({ "selector": reference("textbox \"Title\"")?, "value": "Knots & Splices" }),
    )
    .await?;
    step(
        "Options are chosen by label.",
        "select",
        json!({ "selector": reference("combobox")?, "value": "Hardback" }),
    )
    .await?;
    step(
        "A click waits for its request, and replies with what changed.",
        "click",
        json!({ "selector": reference("\"Add order\"")? }),
    )
    .await?;
    match step(
        "Two buttons match, so this is refused and not guessed.",
        "click",
        json!({ "selector": "text=Cancel" }),
    )
    .await
    {
        Err(error) if error.code == Code::AmbiguousSelector => {}
        other => return other.and(Err(Error::internal("an ambiguous click was not refused"))),
    }
    step(
        "The first snapshot's ref still means the first order.",
        "click",
        json!({ "selector": reference("\"Cancel\"")? }),
    )
    .await?;
    step("A dialog holds up only its own tab.", "dialog", json!({ "accept": true })).await?;
    step("The page as a person reads it.", "get_content", json!({})).await?;
    let used = json!({ "title": "Knots & Splices", "binding": "Hardback" });
    step(
        "The steps that succeeded are saved as a flow, with two of their values as parameters.",
        "save_flow",
        json!({ "name": "swap-order", "params": used }),
    )
    .await?;
    let other = json!({ "title": "Coastal Birds", "binding": "Paperback" });
    step(
        "The flow repeats with other values, and with no model.",
        "run_flow",
        json!({ "name": "swap-order", "params": other }),
    )
    .await?;
    step("This is what the second run has left.", "get_content", json!({})).await?;
    say("\nNext, add tabwright to your agent with `tabwright setup`.");
    Ok(())
}
