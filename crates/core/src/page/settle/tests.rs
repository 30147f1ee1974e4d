//! Each test is a page's events with their times, and the time at which the action must end.

use std::time::Duration;

use tokio::time::Instant;

use super::activity::Activity;
use super::event::ActivityEvent::{self, *};
use super::event::{RequestKind, SentRequest};
use super::machine::{Settling, Step};
use crate::cdp::network::ABORTED;
use crate::page::Readiness;
use crate::page::navigation::state::Commit;

const MAIN: &str = "main";
/// How long the page's scripts take to find its DOM quiet.
const QUIET_MS: u64 = 10;

fn request(id: &str, kind: RequestKind) -> ActivityEvent {
    let loader_id = if kind == RequestKind::Document { id } else { "first" };
    RequestSent(SentRequest {
        id: id.into(),
        kind,
        is_get: true,
        url: format!("http://a.test/{id}"),
        frame_id: MAIN.into(),
        loader_id: loader_id.into(),
    })
}

fn fetch(id: &str) -> ActivityEvent {
    request(id, RequestKind::ChangesPage)
}

fn document(id: &str) -> ActivityEvent {
    request(id, RequestKind::Document)
}

fn reply(id: &str, status: u16) -> ActivityEvent {
    ReplyBegan { id: id.into(), status, length: None }
}

fn end(id: &str) -> ActivityEvent {
    RequestEnded { id: id.into(), net_error: None }
}

fn abort(id: &str) -> ActivityEvent {
    RequestEnded { id: id.into(), net_error: Some(ABORTED.into()) }
}

fn commit(id: &str) -> ActivityEvent {
    Committed(Commit {
        frame_id: MAIN.into(),
        loader_id: id.into(),
        is_main: true,
        ..Commit::default()
    })
}

/// The millisecond at which an action ends that begins at 0, after the `earlier` events.
fn ends_after(earlier: Vec<ActivityEvent>, events: Vec<(u64, ActivityEvent)>) -> u64 {
    let (start, mut activity) = (Instant::now(), Activity::new(MAIN));
    let at = |ms| start + Duration::from_millis(ms);
    earlier.into_iter().for_each(|event| activity.apply(event, start));
    let mut settling = Settling::new(activity.mark(start), at(5000), start);
    let (mut events, mut now) = (events.into_iter().peekable(), start);
    for _ in 0..10_000 {
        while let Some((ms, event)) = events.next_if(|(ms, _)| at(*ms) <= now) {
            activity.apply(event, at(ms));
        }
        now = match settling.next(&activity, now) {
            Step::Done => return (now - start).as_millis() as u64,
            Step::AwaitQuietDom => now + Duration::from_millis(QUIET_MS),
            Step::WaitUntil(time) => events.peek().map_or(time, |(ms, _)| time.min(at(*ms))),
        };
    }
    panic!("the action never ended");
}

fn ends(events: Vec<(u64, ActivityEvent)>) -> u64 {
    ends_after(Vec::new(), events)
}

#[test]
fn an_action_that_starts_nothing_waits_only_for_the_dom() {
    assert_eq!(ends(Vec::new()), QUIET_MS);
    assert_eq!(ends_after(vec![fetch("poll")], Vec::new()), QUIET_MS);
    assert_eq!(ends(vec![(1, request("picture", RequestKind::Other))]), QUIET_MS);
}

#[test]
fn a_chain_of_requests_is_followed_to_its_end() {
    assert_eq!(
        ends(vec![(1, fetch("a")), (300, end("a")), (305, fetch("b")), (700, end("b"))]),
        700 + QUIET_MS
    );
}

#[test]
fn a_request_that_ends_while_the_dom_is_watched_gets_another_look() {
    assert_eq!(ends(vec![(1, fetch("a")), (9, end("a"))]), 2 * QUIET_MS);
}

#[test]
fn a_request_with_no_reply_or_no_end_is_given_up() {
    assert_eq!(ends(vec![(1, fetch("a"))]), 2500 + QUIET_MS);
    assert_eq!(ends(vec![(1, fetch("a")), (100, reply("a", 200))]), 350 + QUIET_MS);
}

#[test]
fn a_navigation_is_awaited_until_its_page_has_loaded() {
    let until_parsed =
        || vec![(1, document("next")), (4000, commit("next")), (4100, Reached(Readiness::Parsed))];
    assert_eq!(
        ends(
            [until_parsed(), vec![(4500, Reached(Readiness::Loaded)), (4500, end("next"))]]
                .concat()
        ),
        4500 + QUIET_MS
    );
    assert_eq!(ends(until_parsed()), 6100 + QUIET_MS);
    assert_eq!(ends(vec![(1, document("next"))]), 10_000 + QUIET_MS);
}

#[test]
fn a_download_is_awaited_before_chrome_announces_it() {
    let file =
        || vec![(400, DownloadBegan { id: "d".into() }), (600, DownloadEnded { id: "d".into() })];
    assert_eq!(ends([vec![(1, DownloadsRequested(1))], file()].concat()), 600 + QUIET_MS);
    let called_off =
        |status| vec![(1, document("file")), (100, reply("file", status)), (101, abort("file"))];
    assert_eq!(ends([called_off(200), file()].concat()), 600 + QUIET_MS);
    assert_eq!(ends(called_off(204)), 101 + QUIET_MS);
}

#[test]
fn a_popup_is_awaited_unless_it_never_opens() {
    let id = || "t2".to_owned();
    assert_eq!(
        ends(vec![
            (1, PopupRequested),
            (50, PopupOpened { id: id() }),
            (200, PopupSettled { id: id() })
        ]),
        200 + QUIET_MS
    );
    assert_eq!(ends(vec![(1, PopupRequested)]), 1001 + QUIET_MS);
}

#[test]
fn a_documents_status_outlasts_any_number_of_other_requests() {
    let (mut activity, now) = (Activity::new(MAIN), Instant::now());
    let others = (0..10_000).map(|number| fetch(&number.to_string()));
    for event in [document("page"), reply("page", 404), commit("page")].into_iter().chain(others) {
        activity.apply(event, now);
    }
    assert_eq!(activity.navigation.arrival(), Ok(Some(404)));
}

#[test]
fn any_events_in_any_order_end_within_the_caps() {
    let mut rng = fastrand::Rng::with_seed(14);
    for _ in 0..500 {
        let mut next_ms = 0;
        let mut event = || {
            let id = ["a", "b", "c"][rng.usize(..3)];
            let choices = [
                fetch(id),
                document(id),
                reply(id, 200),
                end(id),
                abort(id),
                commit(id),
                Reached(Readiness::Parsed),
                Reached(Readiness::Loaded),
                Crashed,
                PopupRequested,
                DownloadsRequested(1),
                NavigationRequested { frame_id: MAIN.into() },
            ];
            let ms = next_ms;
            next_ms += rng.u64(..800);
            (ms, choices[rng.usize(..choices.len())].clone())
        };
        let events: Vec<_> = (0..30).map(|_| event()).collect();
        assert!(ends(events.clone()) <= 10_000 + 2 * QUIET_MS, "{events:?}");
    }
}

#[test]
fn a_timer_that_input_has_set_is_waited_for() {
    let timer = (QUIET_MS, TimerDue(Duration::from_millis(300)));
    assert_eq!(ends(vec![timer.clone()]), 300 + 2 * QUIET_MS);
    assert_eq!(ends(vec![timer, (315, fetch("a")), (500, end("a"))]), 500 + QUIET_MS);
}

#[test]
fn a_socket_is_waited_for_only_after_a_message_of_the_actions() {
    assert_eq!(ends(vec![(1, SocketMessageCame)]), QUIET_MS);
    assert_eq!(ends(vec![(1, SocketMessageSent)]), 501 + QUIET_MS);
    let talk = || vec![(1, SocketMessageSent), (100, SocketMessageCame), (300, SocketMessageCame)];
    assert_eq!(ends(talk()), 550 + QUIET_MS);
    assert_eq!(ends_after(vec![SocketMessageCame], talk()), 251 + QUIET_MS);
}
