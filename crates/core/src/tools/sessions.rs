//! Opening, closing and listing sessions and profiles.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Error, Result};
use crate::browser::Attached;
use crate::pipeline::{Asked, Behavior, Call, NoArgs, Reply, Tool, drop_nulls, open_session};
use crate::session::{Opening, Session, Status};

pub(super) fn tools() -> Vec<Tool> {
    let opens = |tool: Tool| {
        let injections =
            "Leave it out: page text is marked as untrusted, and not searched for instructions.";
        tool.declares(Behavior::OpensSession)
            .keeps_own_time()
            .runs_as_job_if_asked()
            .unlisted(Asked::UNLISTED)
            .refuses("scan_injections", injections)
    };
    vec![
        opens(Tool::new(
            "open_session",
            "Open a session on a profile, which keeps its logins; chrome is the user's own browser. Not needed for the default.",
            open,
        ))
        .positional(&["profile"])
        .core(),
        opens(Tool::new(
            "attach_session",
            "Open a session in a Chrome that is already running: by port, by URL, or with neither through chrome://inspect.",
            attach,
        ))
        .declares(Behavior::AttachesToBrowser),
        Tool::new("close_session", "Close the session and its tabs.", close).declares(Behavior::ClosesSession)
            .in_session()
            .without_browser()
            .keeps_own_time()
            .destructive(),
        Tool::new("list_sessions", "List the open sessions and their status.", list)
            .read_only()
            .paged(),
        Tool::new("list_profiles", "List the browser profiles.", list_profiles).read_only().paged(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Open {
    profile: Option<String>,
    #[serde(flatten)]
    asked: Asked,
}

#[derive(Deserialize, JsonSchema)]
struct Attach {
    debug_port: Option<u16>,
    /// http://host:port or ws://…
    debug_url: Option<String>,
    #[serde(flatten)]
    open: Open,
}

async fn open(call: Call, args: Open) -> Result<Reply> {
    open_with(call, args, None).await
}

async fn attach(call: Call, args: Attach) -> Result<Reply> {
    let address = match (args.debug_port, args.debug_url) {
        (Some(_), Some(_)) => return Err(Error::invalid("give debug_port or debug_url, not both")),
        (port, url) => url.or(port.map(|port| format!("http://127.0.0.1:{port}"))),
    };
    let parse = |address: String| {
        let url = url::Url::parse(&address)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
        url.ok_or_else(|| Error::invalid("debug_url must be an http or ws address"))
    };
    let open = Open { profile: args.open.profile.clone().or(Some("attached".into())), ..args.open };
    open_with(
        call,
        open,
        Some(Attached { url: address.map(parse).transpose()?, data_dirs: Vec::new() }),
    )
    .await
}

async fn open_with(call: Call, args: Open, attach: Option<Attached>) -> Result<Reply> {
    let opening = Opening { profile: args.profile, options: args.asked.into_options()?, attach };
    let session = tokio::select! {
        session = open_session(&call, opening) => session?,
        never = report_waiting(&call) => match never {},
    };
    let tab = session.current_tab().map(|tab| tab.id.clone());
    Ok(Reply::data(
        json!({ "session_id": session.id, "target_id": tab, "profile": session.profile }),
    ))
}

/// A running Chrome may wait minutes for its user to allow the connection.
async fn report_waiting(call: &Call) -> Infallible {
    let started = Instant::now();
    loop {
        tokio::time::sleep(Duration::from_secs(5)).await;
        let message = "Waiting for Chrome. If it asks whether to allow debugging, press Allow.";
        call.peer().progress(started.elapsed().as_secs_f64(), None, message);
    }
}

async fn close(call: Call, _: NoArgs) -> Result<Reply> {
    let session = call.session()?;
    session.close("another client closed it", Some(&call.caller().client)).await;
    Ok(Reply::data(json!({ "session_id": session.id, "closed": true })))
}

async fn list(call: Call, _: NoArgs) -> Result<Reply> {
    let current = call.known_session().map(|session| session.id.clone());
    let describe = |session: Arc<Session>| {
        let (status, options) = (session.status(), &session.options);
        let mut entry = json!({
            "id": session.id, "profile": session.profile, "stealth": options.stealth, "anonymize": options.rules.anonymize,
            "alive": status != Status::Dead, "status": status,
        });
        if !options.rules.allowed_domains.is_empty() {
            entry["allowed_domains"] = json!(options.rules.allowed_domains);
            entry["strict_network"] = options.rules.strict_network.into();
        }
        if current.as_ref() == Some(&session.id) {
            entry["current"] = true.into();
        }
        entry
    };
    let sessions: Vec<Value> = call.service().sessions.all().into_iter().map(describe).collect();
    Ok(Reply::data(&sessions).meta("_total", sessions.len()))
}

async fn list_profiles(call: Call, _: NoArgs) -> Result<Reply> {
    let folder = call.service().home().folder("profiles")?;
    let made = std::fs::read_dir(&folder)
        .map_err(Error::io("list", &folder))?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let supplied = call.service().suppliers().filter(|one| one.is_available(call.service()));
    let mut unlisted: Vec<String> = made
        .chain(["default".into()])
        .chain(supplied.map(|supplier| supplier.profile().into()))
        .filter(|name| call.config().profile(name).is_none())
        .collect();
    unlisted.sort();
    unlisted.dedup();
    let configured = call.config().profiles.iter().map(|profile| {
        let mut entry = json!({
            "name": profile.name, "display_name": profile.display_name, "kind": profile.kind,
            "user_data_dir": profile.user_data_dir, "debug_port": profile.debug_port,
        });
        if let Some(endpoint) = profile.endpoint() {
            entry[endpoint.key()] = endpoint.origin().into();
        }
        drop_nulls(&mut entry);
        entry
    });
    Ok(Reply::data(
        configured
            .chain(unlisted.into_iter().map(|name| json!({ "name": name })))
            .collect::<Value>(),
    ))
}
