//! Refuses the agent's calls on a session that a person holds, and on the view itself.

use tabwright_core::page::checked_url;
use tabwright_core::pipeline::Effect;
use tabwright_core::session::Control;
use tabwright_core::{Behavior, Call, Code, Error, Reply, Result};

use crate::holds::Hold;
use crate::{Live, hand_off};

/// The view saves flows through calls of its own, and `hand_off` is how an agent waits.
fn is_exempt(live: &Live, call: &Call) -> bool {
    call.tool().name == hand_off::NAME
        || live.server().is_some_and(|server| server.caller.client == call.caller().client)
}

fn held(hold: &Hold) -> Error {
    let (id, is_paused) = (&hold.session.id, hold.session.control() == Control::Paused);
    let why = match hold.request() {
        Some(_) => format!("session {id} has been handed to a person, who has not finished"),
        None if is_paused => format!("a person has paused session {id}"),
        None => format!("a person has control of session {id}"),
    };
    Error::new(Code::TargetConflict, why)
        .hint("Call again later. hand_off waits until they give it back.")
        .retryable()
}

fn check_fence(live: &Live, call: &Call) -> Result<()> {
    let Some(server) = live.server() else { return Ok(()) };
    let here = call.known_tab().map(|tab| tab.url()).unwrap_or_default();
    let given = call
        .args()
        .get("url")
        .and_then(|url| url.as_str())
        .filter(|_| call.does(Behavior::Navigates));
    match given.and_then(|url| checked_url(call.config(), url, &here).ok()) {
        Some(url) => server.fence.check(url.as_str()),
        None => server.fence.check(&here),
    }
}

pub async fn admit(live: &Live, call: &Call) -> Result<()> {
    if !call.does(Behavior::LeavesPage) || call.does(Behavior::OpensAddress) {
        check_fence(live, call)?;
    }
    let Some(hold) = call.session().ok().and_then(|session| live.holds.find(session)) else {
        return Ok(());
    };
    // An agent may give up on a request that nobody has come for.
    let gives_up = call.does(Behavior::ClosesSession) && !hold.has_viewer();
    if is_exempt(live, call) || gives_up {
        return Ok(());
    }
    if !hold.is_ending() {
        return Err(held(&hold));
    }
    hold.ended().await;
    Ok(())
}

/// Withholds what a call that was already running has seen of the person's doings, and tells of those that are over.
pub fn review(live: &Live, call: &Call, reply: &mut Result<Reply>) {
    let Ok(session) = call.session() else { return };
    let on_view =
        live.server().zip(call.known_tab()).map(|(server, tab)| server.fence.check(&tab.url()));
    if let Some(Err(error)) = on_view.filter(|_| !call.does(Behavior::ClosesTab)) {
        *reply = Err(error);
    }
    if is_exempt(live, call) {
        return;
    }
    let was_refused = reply.as_ref().is_err_and(|error| error.code == Code::TargetConflict);
    match live.holds.find(session).filter(|_| session.control() == Control::Person) {
        Some(_) if was_refused || call.does(Behavior::ClosesSession) => {}
        Some(hold) if call.tool().effect == Effect::ReadOnly => *reply = Err(held(&hold)),
        Some(hold) => {
            let message = format!(
                "{}. They took it during this call, which may have had an effect",
                held(&hold)
            );
            *reply = Err(Error { message, retryable: false, ..held(&hold) });
        }
        None => live.holds.take_news(session).into_iter().for_each(|news| call.warn(news)),
    }
}
