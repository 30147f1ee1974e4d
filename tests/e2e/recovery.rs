//! Each process is killed, idle and in the middle of a call. The session goes on, or says why not.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};
use tabwright_tests::*;

use crate::logins::{app, signed_in_as};

struct Scene {
    site: Site,
    agent: Mcp,
    ids: (Value, Value),
}

impl Scene {
    fn new() -> Self {
        let (site, agent) = (app().with("/never", Response::never()), Rig::new().mcp());
        let opened = agent.json("open_session", json!({}));
        agent.go(&site.url("/"));
        agent.eval("signIn('ann').then(() => scrollTo(0, 400))");
        Self { site, agent, ids: (opened["session_id"].clone(), opened["target_id"].clone()) }
    }

    fn status(&self) -> Value {
        self.agent.rig.cli(&["daemon", "status", "--json"]).json()
    }

    fn chrome(&self) -> Process {
        let pid = self.status()["browsers"][0]["pid"].clone();
        self.agent.rig.browsers().into_iter().find(|process| process.pid == pid).unwrap()
    }

    /// Returns the error of a call that was under way, after checking that the call was not made again.
    fn kill_during_a_call(&self, pids: &[u32]) -> Answer {
        let before = self.site.requests("/never").len();
        let call = self.agent.send(
            "evaluate",
            json!({ "expression": "fetch('/never', { method: 'POST' })", "timeout_ms": 100_000 }),
        );
        eventually("the call is under way", || self.site.requests("/never").len() > before);
        pids.iter().copied().for_each(kill);
        let answer = call.wait();
        assert_eq!(answer.json()["retryable"], false, "{}", answer.whole());
        answer
    }

    /// Every error on the way must say that the call can be repeated.
    fn await_recovery(&self, ended: u32) {
        eventually("the process ends", || !is_running(ended));
        eventually("the session is back", || {
            let answer = self.agent.call("get", json!({ "what": "title" }));
            // A killed daemon's last thread can hold its socket open for a moment.
            let met_it_dying = answer.whole().contains("the daemon ended during the call");
            let is_fine = !answer.is_error || met_it_dying || answer.json()["retryable"] == true;
            assert!(is_fine, "{}", answer.whole());
            !answer.is_error
        });
        let (sessions, tabs) =
            (self.agent.json("list_sessions", json!({})), self.agent.json("list_tabs", json!({})));
        assert_eq!(
            (&sessions[0]["id"], &sessions[0]["status"], &tabs[0]["target_id"]),
            (&self.ids.0, &"Alive".into(), &self.ids.1)
        );
    }
}

#[test]
fn a_killed_chrome_or_keeper_comes_back_signed_in_until_it_loops() {
    let scene = Scene::new();
    let agent = &scene.agent;
    agent.ok("viewport", json!({ "width": 700, "height": 500 }));
    agent.ok("save_session_checkpoint", json!({}));
    let is_back = || {
        assert_eq!(agent.eval("fetch('/whoami').then(async r => [await r.text(), sessionStorage.user, scrollY, innerWidth].join())"), "sid=ticket-of-ann,ann,400,700")
    };

    let chrome = scene.chrome();
    kill(chrome.pid);
    scene.await_recovery(chrome.pid);
    is_back();
    assert_has!(agent.ok("scroll", json!({ "y": 0 })), "opened again");

    let chrome = scene.chrome();
    assert_eq!(scene.kill_during_a_call(&[chrome.parent]).code(), "connection_lost");
    scene.await_recovery(chrome.pid);
    is_back();

    let chrome = scene.chrome();
    assert_eq!(scene.kill_during_a_call(&[chrome.pid]).code(), "connection_lost");
    scene.await_recovery(chrome.pid);
    assert_eq!(scene.site.requests("/never").len(), 2);

    eventually("the session gives up", || {
        let (status, pid) = (
            agent.json("list_sessions", json!({}))[0]["status"].clone(),
            scene.status()["browsers"][0]["pid"].as_u64(),
        );
        pid.filter(|_| status == "Alive").inspect(|pid| kill(*pid as u32));
        status == "Dead"
    });
    assert_has!(agent.refused("snapshot", json!({}), "session_dead"), "times within a minute");
    agent.ok("close_session", json!({}));
    eventually("no Chrome is left", || agent.rig.browsers().is_empty());
}

#[test]
fn recovery_never_puts_an_older_login_over_a_newer_one() {
    let scene = Scene::new();
    scene.agent.ok("save_session_checkpoint", json!({}));
    scene.agent.eval("signIn('bob')");
    // Cookies are copied twice a second. The wait is for that, and is no measure of speed.
    scene.agent.ok("wait_for", json!({ "ms": 2500 }));
    let chrome = scene.chrome();
    kill(chrome.parent);
    scene.await_recovery(chrome.pid);
    assert_has!(scene.agent.eval("who()"), "sid=ticket-of-bob|bob|");
}

#[test]
fn a_crashed_tab_is_reported_and_can_be_reloaded() {
    let scene = Scene::new();
    let renderers = || -> Vec<u32> {
        scene
            .agent
            .rig
            .browsers()
            .iter()
            .filter(|each| each.command.contains("--type=renderer"))
            .map(|each| each.pid)
            .collect()
    };
    renderers().into_iter().for_each(kill);
    eventually("the crash shows", || {
        scene.agent.json("list_tabs", json!({}))[0]["crashed"] == true
    });
    scene.agent.refused("snapshot", json!({}), "target_crashed");
    scene.agent.ok("reload", json!({}));
    assert_eq!(scene.kill_during_a_call(&renderers()).code(), "target_crashed");
    scene.agent.go(&scene.site.url("/"));
    assert_eq!(scene.agent.eval("who()"), signed_in_as("ann"));
    scene.agent.ok("screenshot", json!({}));

    // The next daemon attaches to a tab that has no renderer to set up.
    assert_eq!(scene.kill_during_a_call(&renderers()).code(), "target_crashed");
    kill(scene.status()["pid"].as_u64().unwrap() as u32);
    eventually("it is found crashed", || {
        scene.agent.call("snapshot", json!({})).code() == "target_crashed"
    });
    assert_has!(scene.agent.ok("reload", json!({})), "Reloaded");
    assert_eq!(scene.agent.eval("who()"), signed_in_as("ann"));
    assert_has!(scene.agent.go(&scene.site.url("/plain")), "Now at");
    scene.agent.snapshot();
}

#[test]
fn a_page_whose_renderer_dies_before_it_shows_is_reported_as_crashed() {
    let scene = Scene::new();
    let renderers = || {
        let all = scene.agent.rig.browsers().into_iter();
        all.filter(|each| each.command.contains("--type=renderer"))
            .map(|each| each.pid)
            .collect::<Vec<_>>()
    };
    // Only the page's own renderer keeps it from answering.
    let is_the_pages = |pid: &u32| {
        let _stopped = Stopped::new(*pid);
        scene.agent.call("get", json!({ "what": "title", "timeout_ms": 2000 })).is_error
    };
    let own = renderers().into_iter().find(is_the_pages).unwrap();
    let going = scene.agent.send("navigate", json!({ "url": scene.site.other_url("/never") }));
    eventually("the request is sent", || !scene.site.requests("/never").is_empty());
    renderers().into_iter().filter(|pid| *pid != own).for_each(kill);
    assert_has!(going.wait().text(), "target_crashed", "The tab is where it was");
    assert_eq!(scene.agent.eval("who()"), signed_in_as("ann"));
}

#[test]
fn the_next_daemon_takes_over_the_live_pages_and_settings() {
    let scene = Scene::new();
    let agent = &scene.agent;
    agent.eval("window.typed = 'unsaved'");
    agent.ok("viewport", json!({ "timezone": "Asia/Tokyo" }));
    agent.ok(
        "mock_network",
        json!({ "action": "fulfil", "url": "**/mocked", "body": "still mocked" }),
    );
    let chrome = scene.chrome().pid;
    for in_a_call in [false, true] {
        agent.ok("kv_set", json!({ "namespace": "n", "key": "k", "value": in_a_call }));
        let daemon = scene.status()["pid"].as_u64().unwrap() as u32;
        if in_a_call {
            assert_eq!(scene.kill_during_a_call(&[daemon]).code(), "connection_lost");
        } else {
            kill(daemon);
        }
        scene.await_recovery(daemon);
        assert_eq!(
            agent.json("kv_get", json!({ "namespace": "n", "key": "k" })),
            in_a_call.to_string()
        );
        assert_eq!(agent.eval("fetch('/mocked').then(async r => [typed, await r.text(), new Date().getTimezoneOffset()].join())"), "unsaved,still mocked,-540");
    }
    assert_eq!((scene.chrome().pid, scene.site.requests("/never").len()), (chrome, 1));

    kill(scene.status()["pid"].as_u64().unwrap() as u32);
    agent.rig.cli(&["daemon", "stop"]).ok();
    assert_eq!(agent.rig.browsers().len(), 0);
}

#[test]
fn a_kill_during_recovery_loses_no_tab() {
    let scene = Scene::new();
    let (site, agent) = (&scene.site, &scene.agent);
    let is_held = Arc::new(AtomicBool::new(false));
    let holds = is_held.clone();
    site.route("/slow", move |_| match holds.load(Ordering::SeqCst) {
        true => Response::never(),
        false => Response::page("<title>Slow</title>"),
    });
    agent.ok("new_tab", json!({ "url": "/slow" }));
    let tabs = || {
        let listed = agent.json("list_tabs", json!({}));
        let place = |tab: &Value| format!("{} {}", tab["target_id"], tab["url"]);
        listed.as_array().unwrap().iter().map(place).collect::<Vec<_>>()
    };
    let before = tabs();
    for kills_daemon in [true, false] {
        let asked = site.requests("/slow").len();
        is_held.store(true, Ordering::SeqCst);
        kill(scene.chrome().pid);
        eventually("the tab is on its way back", || site.requests("/slow").len() > asked);
        is_held.store(false, Ordering::SeqCst);
        let daemon = scene.status()["pid"].as_u64().unwrap() as u32;
        let second = if kills_daemon { daemon } else { scene.chrome().pid };
        kill(second);
        scene.await_recovery(second);
        assert_eq!((tabs(), agent.eval("document.title")), (before.clone(), "Slow".into()));
    }
}

/// A 204 aborts a navigation, as the death of its renderer does.
#[test]
fn a_tab_whose_way_back_is_cut_off_keeps_its_address() {
    let scene = Scene::new();
    let (site, agent) = (&scene.site, &scene.agent);
    let aborts = Arc::new(AtomicUsize::new(0));
    let left = aborts.clone();
    site.route("/flaky", move |_| {
        match left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1)) {
            Ok(_) => Response::text("").status(204),
            Err(_) => Response::page("<title>Back</title>").header("cache-control", "no-store"),
        }
    });
    agent.go(&site.url("/flaky"));
    let kill_with = |count| {
        aborts.store(count, Ordering::SeqCst);
        let chrome = scene.chrome().pid;
        kill(chrome);
        chrome
    };
    scene.await_recovery(kill_with(2));
    assert_eq!(agent.eval("document.title"), "Back");

    // Its blank page must not be read as the one that was there.
    let chrome = kill_with(3);
    eventually("the process ends", || !is_running(chrome));
    let read = || agent.call("get", json!({ "what": "title" }));
    eventually("the session is back", || read().json()["retryable"] != true);
    assert_has!(read().text(), "target_crashed", "has not loaded", "/flaky");
    assert_has!(agent.ok("reload", json!({})), "did not get back to", "/flaky \"Back\"");
}

#[test]
fn pages_go_on_loading_while_another_process_holds_the_store() {
    let (rig, may_go) = (Rig::new(), Arc::new(AtomicBool::new(false)));
    let waits = "<script>setInterval(async () => (await fetch('/may-go')).ok && location.assign('/next'), 50)</script>";
    // Chrome holds a cross-site frame until the task that reads its pipe lets it run.
    let site = Site::new()
        .with_page("/", waits)
        .with_page("/next", "<iframe src=$OTHER/frame></iframe>")
        .with_page("/frame", "<script>saw('framed')</script>");
    let flag = may_go.clone();
    site.route("/may-go", move |_| {
        Response::text("").status(if flag.load(Ordering::SeqCst) { 200 } else { 404 })
    });
    let agent = rig.mcp();
    agent.go(&site.url("/"));
    let store = rusqlite::Connection::open(rig.home().join("tabwright.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    may_go.store(true, Ordering::SeqCst);
    eventually("the frame runs", || !site.saw().is_empty());
    drop(store);
    assert_eq!(agent.eval("location.pathname"), "/next");
    assert_lacks!(
        std::fs::read_to_string(rig.home().join("run/daemon.log")).unwrap(),
        "cannot save"
    );
}

#[test]
fn mocks_in_a_session_record_of_the_first_release_are_taken_over() {
    let scene = Scene::new();
    let key = tabwright_store::MasterKey::from_hex(&"5a".repeat(32)).unwrap();
    let store = tabwright_store::Store::open_with_key(scene.agent.rig.home(), key).unwrap();
    let records: tabwright_store::Table<Value> = store.table("sessions");
    let (id, mut record) = records.list("").unwrap().remove(0);
    record["current"] = record["tabs"][0]["id"].clone();
    record["mocks"] = json!([{ "action": "fulfil", "url": "**/mocked", "body": "from before", "method": null, "status": null, "content_type": null, "headers": null }]);
    records.put("", &id, &record).unwrap();
    for _ in 0..2 {
        let daemon = scene.status()["pid"].as_u64().unwrap() as u32;
        kill(daemon);
        scene.await_recovery(daemon);
        assert_eq!(scene.agent.eval("fetch('/mocked').then(r => r.text())"), "from before");
    }
}
