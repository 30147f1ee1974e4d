//! What was newest before a crash or a restore is what there is afterwards.

use std::io::{Read, Write};
use std::sync::mpsc;

use serde_json::{Value, json};
use tabwright_tests::*;

fn accounts() -> Site {
    let site = Site::new().with_page("/", "<form action=/login><input name=user><button>In</button></form><a href=/logout>Out</a>").with("/logout", Response::redirect("/").header("set-cookie", "user=; Max-Age=0"));
    site.route("/login", |request| {
        Response::redirect("/")
            .header("set-cookie", &format!("{}; Max-Age=9999", &request.path[7..]))
    });
    site
}

fn status(agent: &Mcp) -> Value {
    agent.rig.cli(&["daemon", "status", "--json"]).json()
}

/// Kills the processes at these places of the daemon's status, and returns the first answer afterwards.
fn crash(agent: &Mcp, places: &[&str]) -> Answer {
    let status = status(agent);
    let pids: Vec<u32> = places
        .iter()
        .map(|place| status.pointer(place).unwrap().as_u64().unwrap() as u32)
        .collect();
    pids.iter().copied().for_each(kill);
    eventually("the processes end", || !pids.iter().copied().any(is_running));
    let mut answer = None;
    eventually("the session is back", || {
        !answer.insert(agent.call("evaluate", json!({ "expression": "document.cookie" }))).is_error
    });
    answer.unwrap()
}

const CHROME: &str = "/browsers/0/pid";
const DAEMON: &str = "/pid";

/// A session whose profile has Ann's login on disk.
fn signed_in_as_ann(site: &Site) -> Mcp {
    let agent = Rig::new().mcp();
    agent.go(&site.url("/login?user=ann"));
    agent.ok("close_session", json!({}));
    agent.go(&site.url("/"));
    assert_eq!(agent.eval("document.cookie"), "user=ann");
    agent
}

#[test]
fn the_latest_sign_in_or_sign_out_survives_a_killed_chrome() {
    let site = accounts();
    let agent = signed_in_as_ann(&site);
    // An idle session of the same profile must not bring its own idea of the cookies back.
    let idle = agent.rig.mcp();
    idle.go(&site.url("/"));
    agent.ok("fill", json!({ "selector": "input", "value": "bob", "submit": true }));
    assert_eq!(crash(&agent, &[CHROME]).json(), "user=bob");
    agent.click("a");
    assert_eq!(crash(&agent, &[CHROME]).json(), "");
    agent.eval("document.cookie = 'user=cyd'");
    assert_eq!(crash(&agent, &[CHROME]).json(), "user=cyd");
}

#[test]
fn the_latest_sign_in_survives_the_daemon_too_and_is_said_to_be_in_doubt() {
    let site = accounts();
    let agent = signed_in_as_ann(&site);
    agent.go(&site.url("/login?user=bob"));
    let answer = crash(&agent, &[DAEMON, CHROME]);
    assert_eq!(answer.json(), "user=bob");
    assert_has!(answer.meta["_warning"], "Check who is signed in");
}

#[test]
fn reopening_a_tab_in_the_same_browser_brings_no_old_login_back() {
    let site = accounts().with("/once", Response::page("Here").header("cache-control", "no-store"));
    let agent = signed_in_as_ann(&site);
    agent.ok("new_tab", json!({ "url": site.url("/once") }));
    agent.ok("save_session_checkpoint", json!({}));
    // A 204 keeps the tab from getting back, so the next daemon tries again.
    site.route("/once", |_| Response::text("").status(204));
    agent.ok(
        "switch_tab",
        json!({ "target_id": agent.json("list_tabs", json!({}))[0]["target_id"] }),
    );
    assert_eq!(crash(&agent, &[CHROME]).json(), "user=ann");
    agent.click("a");
    assert_eq!(crash(&agent, &[DAEMON]).json(), "");
}

/// `fill(seed, count)` writes awkward text to every kind of storage, and `digest()` sums up all of it.
const STORAGE: &str = r#"<script>
  const digest = (storage) => {
    const items = Array.from({ length: storage.length }, (_, i) => storage.key(i)).sort().map(key => [key, storage.getItem(key)]);
    return items.length + ":" + [...JSON.stringify(items)].reduce((sum, c) => Math.imul(sum, 31) + c.codePointAt(0) | 0, 0);
  };
  saw(digest(localStorage) + " " + digest(sessionStorage));
  const done = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
  const records = async (mode) => (await done(Object.assign(indexedDB.open("app"), { onupgradeneeded() { this.result.createObjectStore("s") } }))).transaction("s", mode).objectStore("s");
  async function fill(seed, count) {
    const pieces = ["\ud83d", "\ud83e", "\udc00", "🙂", "\0", "\\", '"', "\\ud83d", "\ufdd0", "\ufeff", "\n", " ", "a", "é", "__proto__", "length", "getItem"];
    const next = (n) => (seed = Math.imul(seed, 48271) % 2147483647 & 2147483647) % n;
    const text = () => Array.from({ length: next(4) }, () => pieces[next(pieces.length)]).join("");
    localStorage.clear(), sessionStorage.clear();
    for (const key of pieces) localStorage.setItem(key, text()), sessionStorage.setItem(key, text());
    for (let i = 0; i < count; i++) localStorage.setItem(text() + i, text());
    const store = await records("readwrite");
    store.clear();
    for (let i = 0; i < 50; i++) store.put({ [text()]: text(), list: [text(), next(9)] }, text() + i);
    await new Promise(resolve => store.transaction.oncomplete = resolve);
    return everything();
  }
  async function everything() {
    const store = await records("readonly");
    return [digest(localStorage) + " " + digest(sessionStorage), JSON.stringify(await Promise.all([done(store.getAllKeys()), done(store.getAll())]))];
  }
</script>"#;

#[test]
fn a_restore_is_whole_when_the_page_loads() {
    let (site, agent) = open(STORAGE);
    let origin = json!({ "origin": site.url("") });
    for (seed, count) in [(7, 100), (8, 30_000)] {
        let before = agent.eval(&format!("fill({seed}, {count})"));
        agent.ok("save_snapshot", origin.clone());
        let checkpoint = json!({ "checkpoint_id": agent.json("save_session_checkpoint", json!({}))["checkpoint_id"] });
        for (tool, args) in
            [("restore_snapshot", &origin), ("restore_session_checkpoint", &checkpoint)]
        {
            assert_ne!(agent.eval("fill(99, 20)"), before);
            site.saw();
            agent.ok(tool, args.clone());
            assert_eq!(site.saw(), [before[0].as_str().unwrap()], "{tool}, seed {seed}");
            assert_eq!(agent.eval("everything()"), before, "{tool}, seed {seed}");
        }
    }
}

#[test]
fn a_storage_state_file_holds_any_text() {
    let (site, rig) = (Site::new().with_page("/", STORAGE), Rig::new());
    let held = |script: &str| {
        let all = rig.cli(&["evaluate", script]).json();
        (all[0].as_str().unwrap().split(' ').next().unwrap().to_owned(), all[1].clone())
    };
    rig.cli(&["navigate", &site.url("/")]).ok();
    let before = held("fill(7, 100)");
    rig.cli(&["export-storage-state", "state.json"]).ok();
    assert_ne!(held("fill(99, 20)"), before);
    rig.cli(&["import-storage-state", "state.json"]).ok();
    assert_eq!(held("everything()"), before);
}

/// Serves one file, and holds its second half back until it is told to go on.
fn slow_file() -> (String, mpsc::Sender<()>) {
    let (listener, (go_on, gate)) =
        (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/slow.bin", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        // Chrome may open a spare connection, which sends nothing.
        let asks = |stream: &std::net::TcpStream| {
            (&*stream).read(&mut [0; 4096]).is_ok_and(|length| length > 0)
        };
        let mut stream = listener.incoming().flatten().find(asks).unwrap();
        let head = "HTTP/1.1 200 OK\r\ncontent-type: application/octet-stream\r\ncontent-disposition: attachment\r\ncontent-length: 20000\r\n\r\n";
        stream.write_all((head.to_owned() + &"a".repeat(10_000)).as_bytes()).unwrap();
        if gate.recv().is_ok() {
            stream.write_all(&[b'b'; 10_000]).unwrap();
        }
    });
    (url, go_on)
}

fn with_two_downloads() -> (Site, Mcp, mpsc::Sender<()>) {
    let (slow, go_on) = slow_file();
    let site = Site::new().with_page(
        "/",
        &format!(
            "<a id=quick href='data:,done' download=quick.txt>1</a><a id=slow href={slow}>2</a>"
        ),
    );
    let agent = Rig::new().mcp();
    agent.go(&site.url("/"));
    assert_has!(agent.click("#quick"), "Downloaded quick.txt");
    assert_has!(agent.click("#slow"), "under way");
    (site, agent, go_on)
}

fn await_downloads(agent: &Mcp, states: [&str; 2], files: &[&str]) {
    eventually("the downloads have ended", || {
        let listed = agent.json("list_downloads", json!({}));
        [&listed[0]["state"], &listed[1]["state"]] == states
    });
    let mut found: Vec<_> = std::fs::read_dir(agent.rig.home().join("downloads"))
        .unwrap()
        .map(|file| file.unwrap().file_name())
        .collect();
    found.sort();
    assert_eq!(found, files);
}

#[test]
fn downloads_are_listed_and_finished_after_the_daemon_is_killed() {
    let (_site, agent, go_on) = with_two_downloads();
    crash(&agent, &[DAEMON]);
    assert_eq!(agent.json("list_downloads", json!({}))[1]["state"], "in_progress");
    go_on.send(()).unwrap();
    await_downloads(&agent, ["completed", "completed"], &["quick.txt", "slow.bin"]);
    let slow = agent.json("list_downloads", json!({}))[1].clone();
    assert_eq!(
        (std::fs::read(slow["path"].as_str().unwrap()).unwrap().len(), &slow["bytes"]),
        (20_000, &json!(20_000))
    );
}

#[test]
fn a_download_that_dies_with_chrome_is_cancelled_and_leaves_nothing() {
    let (_site, agent, _go_on) = with_two_downloads();
    crash(&agent, &[CHROME]);
    await_downloads(&agent, ["completed", "canceled"], &["quick.txt"]);
}
