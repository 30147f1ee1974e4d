//! The steps that every call takes: check, resolve, admit, run under a deadline, review, word, and audit.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use super::args::{self, Common};
use super::call::State;
use super::{
    Answer, Args, Behavior, Call, DETAILS, Details, Effect, Output, Peer, Scope, Service, Setback,
    StepKind, deadlines, finish, opening, policy, render, resolve,
};
use crate::base::audit::{self, Auditor};
use crate::base::{CallId, Caller, Code, Error, Progress, Result, text};
use crate::session::{Session, Status};

pub(super) struct Request {
    pub args: Value,
    pub caller: Arc<Caller>,
    pub peer: Arc<dyn Peer>,
    pub cancel: CancellationToken,
    pub parent: Option<Parent>,
}

/// The call that made another.
#[derive(Clone, Copy)]
pub(super) struct Parent {
    pub call: CallId,
    pub tool: &'static str,
}

pub(super) async fn run(service: Arc<Service>, name: &str, request: Request) -> Output {
    let Request { args: mut given, caller, peer, cancel, parent } = request;
    let Some(tool) = service.tool(name).filter(|tool| caller.is_user || !tool.is_user_only) else {
        return no_such_tool(&service, &caller, name);
    };
    let wants_details = given
        .as_object_mut()
        .and_then(|given| given.shift_remove(DETAILS))
        .is_some_and(|flag| flag == true);
    let (config, args) = (service.config(), args::check(&tool, given));
    let mistake = config.as_ref().err().or(args.as_ref().err()).cloned();
    let args = args.unwrap_or_default();
    let common = Common::read(&tool, &args);
    let call = Call(Arc::new(State {
        progress: Progress::new(tool.timeout, common.timeout, cancel.clone()),
        config: config.unwrap_or_default(),
        service: service.clone(),
        common,
        tool,
        caller,
        peer,
        parent,
        args,
        session: OnceLock::new(),
        tab: OnceLock::new(),
        meta: Mutex::default(),
        hooks: Mutex::default(),
    }));
    let running = async {
        mistake.map_or(Ok(()), Err)?;
        let panicked = |_| Err(Error::internal(format!("{name} panicked")).into());
        AssertUnwindSafe(Box::pin(admit_and_run(&call)))
            .catch_unwind()
            .await
            .unwrap_or_else(panicked)
    };
    let cancelled = || Err(Error::new(Code::Cancelled, "the call was cancelled").into());
    // A call that is cancelled already must not take even its first step.
    let mut answer = tokio::select! { biased; () = cancel.cancelled() => cancelled(), answer = running => answer };
    keep_cookies(&call, answer.is_ok()).await;
    policy::review(&call, &mut answer);
    let hooks = std::mem::take(&mut *call.0.hooks.lock());
    hooks
        .into_iter()
        .rev()
        .for_each(|hook| hook.end(&call, answer.as_ref().err().map(Setback::code)));

    let (mut reply, data) = render::reply(&call, answer);
    for extension in service.extensions() {
        if reply.is_ok() {
            extension.call_succeeded(&call, data.details.outcome.as_ref());
        }
        extension.after_call(&call, &mut reply).await;
    }
    let mut output = finish::finish(&call, reply, &data, wants_details);
    let code = output.error.as_ref().map(|error| error.code);
    tracing::debug!(tool = name, ms = call.elapsed().as_millis(), ?code);

    let session = call.known_session();
    // A daemon that is killed after this reply must leave its successor all that the reply told of.
    session.iter().for_each(|session| session.finish_saving());
    if let Err(cause) = write_audit(&service, session.as_deref(), name, code, call.args()) {
        output.warn(format!("The audit log cannot be written: {cause}"));
    }
    call.publish(|| {
        let Details { reason, outcome, .. } = data.details.redacted(&call);
        StepKind::Ended {
            tool: call.tool().name,
            error: output.error.clone(),
            reason: reason.map(Box::new),
            outcome: outcome.map(Box::new),
            log: call.progress().logged(),
        }
    });
    output
}

/// Has the cookies copied that the call may have changed, and says if a recovery may have lost some.
async fn keep_cookies(call: &Call, has_succeeded: bool) {
    let Some(session) = call.0.session.get().filter(|_| call.tool().needs_browser) else { return };
    if call.tool().effect != Effect::ReadOnly {
        if let Some(page) = call
            .known_tab()
            .and_then(|tab| tab.attached())
            .filter(|_| has_succeeded && call.runs_script())
        {
            call.actor(&page).await_cookie_writes().await;
        }
        session.copy_cookies_after_call(call.tool().observes, call.progress()).await;
    }
    if has_succeeded && session.take_doubt_about_cookies() {
        call.warn("Chrome had ended, and the last changes to its cookies may be lost. Check who is signed in.");
    }
}

fn no_such_tool(service: &Service, caller: &Caller, name: &str) -> Output {
    let session = service.sessions.of_client(&caller.client);
    // `write_audit` logs its own failure.
    let _ =
        write_audit(service, session.as_deref(), name, Some(Code::UnsupportedTool), &Args::new());
    let name = text::clip(name, 80);
    let error = Error::new(Code::UnsupportedTool, format!("there is no tool `{name}`"));
    Output::failed(&name, error.hint("Use a name from the tool list, or from `tabwright --help`."))
}

fn write_audit(
    service: &Service,
    session: Option<&Session>,
    tool: &str,
    error: Option<Code>,
    args: &Args,
) -> std::io::Result<()> {
    let auditor = Auditor {
        home: service.home(),
        session: session.map(|session| session.id.as_str()),
        profile: session.map(|session| session.profile.as_str()),
        redact: &|text| service.redact(session, text).into_owned(),
    };
    audit::record(auditor, tool, error, args)
}

async fn admit_and_run(call: &Call) -> Result<Answer, Setback> {
    let State { service, tool, .. } = &*call.0;
    let admitted = async {
        resolve::session_and_tab(call).await?;
        policy::admit(call).await?;
        for extension in service.extensions() {
            extension.before_call(call).await?;
        }
        Ok(())
    };
    deadlines::before_running(call, admitted).await?;
    if tool.scope != Scope::Nothing && call.0.session.get().is_none() {
        if !tool.needs_browser {
            return Err(Error::new(Code::SessionNotFound, "this client has no session")
                .hint("Call open_session.")
                .into());
        }
        // Starting a browser has a limit of its own, and the call's timeout counts from its end.
        opening::open_first_session(call).await?;
        resolve::session_and_tab(call).await?;
        call.progress().start();
    } else if call.asked_timeout().is_some() {
        call.progress().start_at_receipt();
    }
    let _in_use = call.0.session.get().map(|session| session.in_use());
    let _turn = deadlines::before_running(call, wait_for_turn(call)).await?;
    match run_tool(call).await {
        Err(Setback::Error(error)) => Err(explain(call, error).await.into()),
        Err(Setback::After(deed, error)) => Err(Setback::After(deed, explain(call, error).await)),
        answer => answer,
    }
}

async fn wait_for_turn(call: &Call) -> Result<Option<OwnedMutexGuard<()>>, Setback> {
    let session = call.0.session.get().filter(|_| call.tool().needs_browser);
    if let Some(session) = session {
        session.ready().await?;
    }
    let Some(tab) = call.known_tab().filter(|_| call.tool().takes_turn) else { return Ok(None) };
    let turn = tab.turn().await;
    // The browser may have ended while the call waited, and the tab be blank on its way back.
    if let Some(session) = session {
        session.ready().await?;
    }
    Ok(Some(turn))
}

async fn run_tool(call: &Call) -> Result<Answer, Setback> {
    let State { service, tool, progress, .. } = &*call.0;
    progress.start();
    for extension in service.extensions() {
        let hook = extension.clone().begin_call(call);
        call.0.hooks.lock().extend(hook);
    }
    call.publish(|| StepKind::Began {
        tool: tool.name,
        client: call.caller().client.clone(),
        parent: call.0.parent.map(|parent| parent.call),
        args: audit::summarize(call.args(), |text| call.redact(text).into_owned()),
    });
    let running = async {
        let leaves = call.does(Behavior::Navigates) || call.does(Behavior::LeavesPage);
        if let Some(tab) = call.known_tab().filter(|_| tool.takes_turn && !leaves) {
            tab.arrive_back().await?;
        }
        if call.does(Behavior::NeedsResponsivePage) {
            call.page().await?.interruption().map_or(Ok(()), Err)?;
        }
        (tool.handler)(call.clone(), call.args().clone()).await
    };
    deadlines::while_running(call, running).await
}

/// Adds what the tool could not know: what the page was doing, or what became of the browser.
async fn explain(call: &Call, mut error: Error) -> Error {
    let is_recovering =
        || call.0.session.get().is_some_and(|session| session.status() != Status::Dead);
    match (error.code, call.known_tab().and_then(|tab| Some((tab, tab.attached()?)))) {
        (Code::Timeout, Some((tab, page))) => {
            error.message = format!("{error}. {}", render::condition_of(call, tab, &page).await)
        }
        (Code::ConnectionLost, _) if is_recovering() => {
            error.message = format!("{error}, and the session is recovering");
            if call.tool().effect == Effect::ReadOnly {
                error = error.hint("Call again in a second.").retryable();
            }
        }
        _ => {}
    }
    error
}
