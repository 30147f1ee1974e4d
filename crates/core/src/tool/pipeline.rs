//! The one way through: validate, resolve, filter, run under a deadline, and finish.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::args::{self, Common};
use super::call::State;
use super::{Args, Call, Caller, Output, Peer, Reply, Scope, finish};
use crate::page::Selector;
use crate::security::audit;
use crate::session::{Opening, Status};
use crate::{Code, Error, Result, Service};

pub(crate) async fn run(
    service: Arc<Service>,
    name: &str,
    given: Value,
    caller: Arc<Caller>,
    peer: Arc<dyn Peer>,
    cancel: CancellationToken,
) -> Output {
    let Some(tool) = service.tool(name).filter(|tool| caller.is_user || !tool.is_user_only) else {
        let session = service.sessions.of_client(&caller.client);
        let _ = audit::record(
            &service,
            session.as_deref(),
            name,
            Some(Code::UnsupportedTool),
            &Args::new(),
        );
        let name = crate::text::clip(name, 80);
        let error = Error::new(Code::UnsupportedTool, format!("there is no tool `{name}`"));
        return Output::failed(
            &name,
            error.hint("Use a name from the tool list, or from `tabwright --help`."),
        );
    };
    let (config, args) = (service.config(), args::check(&tool, given));
    let refusal = config.as_ref().err().or(args.as_ref().err()).cloned();
    let args = args.unwrap_or_default();
    let call = Call(Arc::new(State {
        common: Common::read(&tool, &args),
        config: config.unwrap_or_default(),
        service: service.clone(),
        tool,
        caller,
        peer,
        cancel: cancel.clone(),
        args,
        session: OnceLock::new(),
        tab: OnceLock::new(),
        received: Instant::now(),
        started: OnceLock::new(),
        meta: Default::default(),
    }));
    let mut outcome = match refusal {
        Some(error) => Err(error),
        None => tokio::select! {
            outcome = AssertUnwindSafe(admit_and_run(&call)).catch_unwind() => {
                outcome.unwrap_or_else(|_| Err(Error::internal(format!("{name} panicked"))))
            }
            () = cancel.cancelled() => Err(Error::new(Code::Cancelled, "the call was cancelled")),
        },
    };
    for extension in service.extensions() {
        extension.after_call(&call, &mut outcome).await;
    }
    tracing::debug!(tool = name, ms = call.elapsed().as_millis(), code = ?outcome.as_ref().err().map(|error| error.code));
    let mut output = finish::finish(&call, outcome);
    let code = output.error.as_ref().map(|error| error.code);
    if let Err(cause) =
        audit::record(&service, call.known_session().as_deref(), name, code, call.args())
    {
        output
            .meta
            .insert("_warning".into(), format!("The audit log cannot be written: {cause}").into());
    }
    output
}

async fn admit_and_run(call: &Call) -> Result<Reply> {
    let State { service, tool, .. } = &*call.0;
    if tool.scope != Scope::Nothing {
        resolve(call).await?;
    }
    for extension in service.extensions() {
        extension.before_call(call).await?;
    }
    if tool.scope != Scope::Nothing && call.0.session.get().is_none() {
        if !tool.needs_browser {
            return Err(Error::new(Code::SessionNotFound, "this client has no session")
                .hint("Call open_session."));
        }
        service.sessions.open_first(call, Opening::default()).await?;
        resolve(call).await?;
    }
    let session = call.0.session.get();
    let _in_use = session.map(|session| session.in_use());
    if let Some(session) = session.filter(|_| tool.needs_browser) {
        session.ready().await?;
    }
    let _turn = match call.known_tab().filter(|_| tool.takes_turn) {
        Some(tab) => Some(tab.turn().await),
        None => None,
    };
    // The browser may have ended while the call waited, and the tab be blank on its way back.
    if let Some(session) = session.filter(|_| tool.needs_browser) {
        session.ready().await?;
    }
    let _ = call.0.started.set(Instant::now());
    let running = (tool.handler)(call.clone(), call.args().clone());
    let outcome = match tool.grace {
        Some(grace) => {
            tokio::time::timeout_at(call.deadline() + grace, running).await.unwrap_or_else(|_| {
                Err(Error::new(
                    Code::Timeout,
                    format!("{} did not finish in time, and may have had an effect", tool.name),
                ))
            })
        }
        None => running.await,
    };
    match outcome {
        Err(error) => Err(explain(call, error).await),
        reply => reply,
    }
}

/// Finds the call's session and tab among those that exist.
async fn resolve(call: &Call) -> Result<()> {
    let State { service, tool, common, caller, .. } = &*call.0;
    let conflict = |what: String| {
        Error::new(Code::TargetConflict, what)
            .hint("Leave out the id: refs and tabs know their own.")
    };
    let mut session =
        common.session_id.as_deref().map(|id| service.sessions.get(id)).transpose()?;
    let mut tab = match common.target_id.as_deref().filter(|_| tool.scope == Scope::Tab) {
        Some(id) => Some(
            service.sessions.find_tab(id, session.clone().or_else(|| call.known_session())).await?,
        ),
        None => None,
    };
    let selectors = ["selector", "to"].into_iter().filter(|_| tool.scope == Scope::Tab);
    for selector in selectors.filter_map(|name| call.args().get(name)?.as_str()) {
        // A dead ref is left to the tool, for which it may be the very thing awaited.
        let Selector::Ref(number) = Selector::parse(selector)? else { continue };
        let Some(owner) = service.refs.tab_of(number) else { continue };
        if let Some(named) = tab.as_ref().filter(|named| !Arc::ptr_eq(named, &owner)) {
            return Err(conflict(format!("e{number} is in tab {}, not {}", owner.id, named.id)));
        }
        tab = Some(owner);
    }
    if let Some(tab) = &tab {
        let owner = tab.session()?;
        if let Some(named) = session.as_ref().filter(|named| !Arc::ptr_eq(named, &owner)) {
            return Err(conflict(format!(
                "tab {} is in session {}, not {}",
                tab.id, owner.id, named.id
            )));
        }
        session = Some(owner);
    }
    let session = match session {
        Some(session) => session,
        None => match service.sessions.current(&caller.client)? {
            Some(session) => session,
            None => return Ok(()),
        },
    };
    service.sessions.adopt_if_homeless(&caller.client, &session);
    let _ = call.0.session.set(session.clone());
    if tool.scope == Scope::Tab {
        let tab = match tab {
            Some(tab) => tab,
            None => {
                // Recovery may change which tabs there are.
                session.ready().await?;
                service.sessions.current_tab(&caller.client, &session).await?
            }
        };
        let _ = call.0.tab.set(tab);
    }
    Ok(())
}

/// Adds what the tool could not know: what the page was doing, or what became of the browser.
async fn explain(call: &Call, mut error: Error) -> Error {
    match (error.code, call.known_tab().and_then(|tab| tab.attached())) {
        (Code::Timeout, Some(page)) => {
            error.message = format!("{error}. {}", page.activity(call).await)
        }
        (Code::ConnectionLost, _)
            if call.0.session.get().is_some_and(|session| session.status() != Status::Dead) =>
        {
            error.message = format!("{error}, and the session is recovering");
            if call.tool().effect == super::Effect::ReadOnly {
                error = error.hint("Call again in a second.").retryable();
            }
        }
        _ => {}
    }
    error
}
