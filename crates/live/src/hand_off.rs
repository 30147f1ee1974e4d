//! `hand_off`: asks a person to take over, and waits until they have done it.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::base::{CallId, LogFailure};
use tabwright_core::pipeline::Args;
use tabwright_core::text::{self, UrlGlob};
use tabwright_core::{Call, Code, Error, Hosting, Reply, Result, Tab, platform};
use tokio::time::Instant;

use crate::holds::{Ending, Hold, Request};
use crate::{Live, Settings};

pub const NAME: &str = "hand_off";
const CHECK_INTERVAL: Duration = Duration::from_millis(200);
const READING_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_REASON_CHARS: usize = 500;

#[derive(Deserialize, JsonSchema)]
pub struct HandOff {
    /// What they should do.
    reason: Option<String>,
    /// It ends when the address matches this glob.
    until_url: Option<String>,
    until_text: Option<String>,
    /// Their clicks and typing become steps for save_flow.
    #[serde(default)]
    teach: bool,
}

struct Condition {
    url: Option<UrlGlob>,
    text: Option<String>,
}

impl Condition {
    async fn holds(&self, call: &Call, tab: &Arc<Tab>) -> bool {
        if self.url.as_ref().is_some_and(|glob| glob.matches_page(&call.redact(&tab.url()))) {
            return true;
        }
        let Some(wanted) = &self.text else { return false };
        // A page that is between documents, or shows a dialog, is asked again later.
        let shown = tokio::time::timeout(READING_TIMEOUT, call.text_of(tab)).await;
        shown.is_ok_and(|shown| shown.is_ok_and(|shown| text::mentions(&shown, wanted)))
    }
}

/// Withdraws the request however the call ends.
struct Asking(Arc<Hold>, CallId);

impl Drop for Asking {
    fn drop(&mut self) {
        self.0.withdraw_request(self.1);
    }
}

/// The call's tab or, if the person has closed that, the session's current one.
fn tab_now(call: &Call) -> Result<Arc<Tab>> {
    let own = call.tab()?;
    Ok(own.is_closed().then(|| call.session().ok()?.current_tab()).flatten().unwrap_or(own.clone()))
}

fn place(call: &Call, tab: &Tab, title: &str) -> Args {
    let shown = |words: &str, most| json!(text::defang(&call.excerpt(words, most)));
    let fields = [
        ("target_id", json!(tab.id)),
        ("url", shown(&tab.url(), 2000)),
        ("title", shown(title, 200)),
    ];
    fields.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// How a person gets to the tab: in words for them, and in words for the agent.
fn way_there(live: &Live, call: &Call) -> Result<(&'static str, &'static str)> {
    let absence = Settings::absence(call.service());
    Ok(if call.session()?.has_window() {
        ("Use the browser's window.", "Tell the user to use the browser's window.")
    } else if live.server().is_some_and(|server| server.admission.is_attended(absence)) {
        ("Use the live view.", "The user has the live view open.")
    } else if call.service().hosting() == Hosting::Daemon {
        ("Run `tabwright watch` to get there.", "Tell the user to run `tabwright watch`.")
    } else {
        (
            "This browser has no window, and no live view.",
            "No person can reach this browser: it has no window, and a standalone server has no live view.",
        )
    })
}

/// Tells the person in every way there is. It ends only if they answer their client's question.
async fn tell_person(call: &Call, reason: &str, way: &str) -> Result<Ending> {
    let (session, tab) = (call.session()?, call.tab()?);
    let origin = url::Url::parse(&tab.url()).map(|url| url.origin().ascii_serialization());
    let origin = origin.ok().filter(|origin| origin != "null").unwrap_or("a blank page".into());
    let message =
        format!("{}\n\nSession {} is at {origin}. {way}", reason.replace('\0', ""), session.id);
    let show = async {
        if session.has_window() {
            session.bring_to_front(tab).await.or_log("bring a window to the front");
        }
        // A server has no desktop, and the other ways remain.
        drop(platform::notify(&call.caller().env, "An agent needs you", &message, true).await);
    };
    let question = format!(
        "The agent asks you to take over: {message}\n\nAccept when you are done, or decline."
    );
    let ask = async { call.peer().confirm(&question).await.ok_or(()) };
    let answer = tokio::select! {
        Ok(answer) = ask => answer,
        never = async { show.await; std::future::pending().await } => never,
    };
    Ok(if answer { Ending::Done } else { Ending::Declined })
}

/// Ends when the condition holds, or with an error when time is up and nobody is at it.
async fn watch(call: &Call, hold: &Hold, condition: &Condition, note: &str) -> Result<Ending> {
    let (mut reported, started) = (None, Instant::now());
    loop {
        let tab = tab_now(call)?;
        drop(tokio::time::timeout(CHECK_INTERVAL, call.session()?.refresh_titles()).await);
        call.peer().describe_pending(place(call, &tab, &tab.title()), note.into());
        let seconds = started.elapsed().as_secs();
        if reported.replace(seconds / 5) != Some(seconds / 5) {
            call.peer().progress(seconds as f64, None, &format!("Waiting for a person. {note}"));
        }
        let asked = Instant::now();
        if condition.holds(call, &tab).await {
            return Ok(Ending::Done);
        }
        if Instant::now() >= call.deadline() && !hold.has_viewer() {
            return Ok(Ending::Withdrawn);
        }
        tokio::time::sleep(CHECK_INTERVAL.max(2 * asked.elapsed())).await;
    }
}

pub async fn hand_off(live: Arc<Live>, call: Call, args: HandOff) -> Result<Reply> {
    let (session, tab) = (call.session()?, call.tab()?);
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let reason = given(args.reason).ok_or_else(|| {
        Error::invalid("`reason` is missing").hint("Say in a sentence what the person should do.")
    })?;
    let url = given(args.until_url).map(|glob| UrlGlob::new(&glob)).transpose()?;
    let condition = Condition { url, text: given(args.until_text) };
    let (reason, (way, note)) = (call.excerpt(&reason, MAX_REASON_CHARS), way_there(&live, &call)?);
    let (hold, tabs_before) = (live.holds.hold(session).await, session.tabs());
    hold.add_request(Request {
        call: call.id(),
        reason: reason.clone(),
        tab: tab.id.clone(),
        is_lesson: args.teach,
    });
    let asking = Asking(hold.clone(), call.id());
    call.peer().describe_pending(place(&call, tab, &tab.title()), note.into());
    if condition.holds(&call, tab).await {
        if args.teach {
            return Err(Error::invalid(
                "until_url or until_text holds already, so nothing could be taught",
            )
            .hint("Give one that holds only once the job is done, or none."));
        }
        drop(asking);
        call.add_meta("_note", "The condition held already, so nobody was asked.");
        return result(&call, "done", &tabs_before).await.map(Reply::page_data);
    }
    if let Some(turn) = hold.give_to_person().await.filter(|_| args.teach) {
        turn.start_teaching().await;
    }
    let ending = tokio::select! {
        biased;
        ending = hold.ended() => ending,
        ending = watch(&call, &hold, &condition, note) => ending?,
        ending = tell_person(&call, &reason, way) => ending?,
    };
    hold.end(ending);
    let status = match hold.ended().await {
        Ending::Done => "done",
        Ending::Declined => "declined",
        Ending::SessionClosed => {
            return Err(Error::new(
                Code::SessionEnded,
                "the session was closed before the person had finished",
            )
            .hint("Call open_session."));
        }
        Ending::Withdrawn | Ending::ViewerLost => {
            let why = format!(
                "nobody finished it in {} s, so the session is yours again",
                call.timeout().as_secs()
            );
            return Err(
                Error::new(Code::Timeout, why).hint(format!("{note} Then call hand_off again."))
            );
        }
    };
    let mut reply = result(&call, status, &tabs_before).await?;
    if args.teach {
        reply["steps"] = hold.taught_steps().into();
    }
    if args.teach && hold.taught_steps() > 0 {
        call.add_meta("_note", "save_flow lists these steps, and saves them.");
    }
    Ok(Reply::page_data(reply))
}

async fn result(call: &Call, status: &str, tabs_before: &[Arc<Tab>]) -> Result<Value> {
    let tab = tab_now(call)?;
    if call.tab()?.is_closed() && !tab.is_closed() {
        call.service().sessions.switch(&call.caller().client, &tab)?;
    }
    let title =
        tokio::time::timeout(READING_TIMEOUT, async { tab.page().await?.title().await }).await;
    let mut reply = json!({ "status": status });
    let title = title.ok().and_then(Result::ok).unwrap_or_else(|| tab.title());
    place(call, &tab, &title).into_iter().for_each(|(name, value)| reply[name] = value);
    let mut opened = call.session()?.tabs();
    opened.retain(|tab| !tabs_before.iter().any(|known| known.id == tab.id));
    if !opened.is_empty() {
        reply["new_tabs"] = opened.iter().map(|tab| place(call, tab, &tab.title())).collect();
    }
    Ok(reply)
}
