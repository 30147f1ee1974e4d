//! Saved logins, tabs, checkpoints and values.

use serde_json::{Value, json};
use tabwright_tests::*;

/// `signIn(name)` fills every kind of storage, and `who()` reports what each holds.
const APP: &str = r#"<body style="height:5000px"><script>
  saw(`load ${localStorage.user} ${sessionStorage.user}`);
  const done = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
  const database = () => done(Object.assign(indexedDB.open("app", 3), { onupgradeneeded() {
    this.result.createObjectStore("users", { keyPath: "id" }).createIndex("byName", "name");
  } }));
  async function signIn(name) {
    await fetch("/login?" + name);
    localStorage.user = sessionStorage.user = name;
    const user = { id: 1, name, at: new Date(5), bytes: new Uint8Array([1, 2]), tags: new Map([["a", new Set([3n])]]) };
    await done((await database()).transaction("users", "readwrite").objectStore("users").put(user));
  }
  async function who() {
    const user = await done((await database()).transaction("users").objectStore("users").index("byName").get(localStorage.user ?? ""));
    const cookie = await (await fetch("/whoami")).text();
    return [cookie, localStorage.user, sessionStorage.user, user && `${user.name} ${+user.at} ${user.bytes} ${[...user.tags.get("a")]}`].join("|");
  }
</script>"#;

pub fn app() -> Site {
    let site = Site::new().with_page("/", APP).with_page("/plain", "<body style='height:5000px'>");
    site.route("/login", |request| {
        Response::text("").header(
            "set-cookie",
            &format!("sid=ticket-of-{}; HttpOnly; SameSite=Strict", &request.path[7..]),
        )
    });
    site.route("/whoami", |request| {
        Response::text(request.headers.get("cookie").map_or("", String::as_str))
    });
    site
}

pub fn signed_in_as(name: &str) -> String {
    format!("sid=ticket-of-{name}|{name}|{name}|{name} 5 1,2 3")
}

#[test]
fn a_login_moves_to_a_fresh_profile_from_and_to_any_page() {
    let (site, neighbour) = (app(), app());
    let (agent, origin) = (Rig::new().standalone(), site.url(""));
    agent.go(&neighbour.url("/"));
    agent.eval("localStorage.user = 'neighbour'");
    agent.go(&site.url("/"));
    agent.eval("signIn('ann')");
    agent.go(&site.other_url("/plain"));
    let requests = site.requests("/").len();
    let saved = agent.call("save_snapshot", json!({ "origin": origin }));
    assert!(!saved.is_error && saved.meta["_warning"].is_null(), "{}", saved.whole());

    agent.ok("open_session", json!({ "profile": "fresh" }));
    agent.refused("restore_snapshot", json!({ "origin": origin }), "not_found");
    agent.ok("restore_snapshot", json!({ "origin": origin, "from_profile": "default" }));
    assert_eq!(site.requests("/").len(), requests, "the server must not be asked");
    assert_eq!(agent.json("list_tabs", json!({})).as_array().unwrap().len(), 1);
    site.saw();
    agent.go(&site.url("/"));
    assert_eq!(
        (agent.eval("who()"), site.saw()),
        (signed_in_as("ann").into(), vec!["load ann ann".into()])
    );

    // Over another user's login, on a page that holds the database open.
    agent.eval("signIn('bob').then(() => { localStorage.extra = 1; document.cookie = 'extra=1' })");
    agent.ok("restore_snapshot", json!({ "origin": origin, "from_profile": "default" }));
    assert_eq!(
        (agent.eval("who()"), agent.eval("localStorage.length")),
        (signed_in_as("ann").into(), 1.into())
    );
    agent.go(&neighbour.url("/"));
    assert_eq!(agent.eval("localStorage.length"), 0);

    (0..2).for_each(|_| drop(agent.ok("save_snapshot", json!({ "origin": origin }))));
    let versions = agent.json("list_snapshots", json!({ "profile": "fresh", "all": true }));
    assert_eq!(agent.json("list_snapshots", json!({ "profile": "fresh" })), json!([versions[0]]));
    agent.ok(
        "delete_snapshot",
        json!({ "profile": "fresh", "origin": origin, "saved_at": versions[0]["saved_at"] }),
    );
    assert_eq!(
        agent.json("list_snapshots", json!({ "profile": "fresh", "all": true })),
        json!([versions[1]])
    );
}

#[test]
fn cookies_keep_every_attribute_through_a_snapshot_and_a_playwright_file() {
    let page = [
        "host=1; HttpOnly; Path=/deep; Max-Age=9999",
        "parent=2; Domain=shop.localhost; SameSite=Strict",
        "part=3; Secure; SameSite=None; Partitioned",
    ]
    .iter()
    .fold(Response::page(APP), |page, cookie| page.header("set-cookie", cookie));
    let (site, rig) = (app().with("/set", page), Rig::new());
    let origin = format!("http://app.shop.localhost:{}", site.port);
    let cookies = || {
        let mut all =
            rig.cli(&["cookies", "get", "--url", &origin]).json().as_array().unwrap().clone();
        all.sort_by_key(|cookie| cookie["name"].to_string());
        Value::from(all)
    };
    rig.cli(&["navigate", &format!("{origin}/set")]).ok();
    rig.cli(&["js", "signIn('ann')"]).ok();
    let before = cookies();
    assert_has!(
        before,
        r#""domain":".shop.localhost""#,
        r#""partition":"http://"#,
        r#""path":"/deep","http_only":true"#,
        "ticket-of-ann"
    );
    rig.cli(&["save-snapshot"]).ok();
    rig.cli(&["export-storage-state", "state.json"]).ok();

    rig.cli(&["open-session", "restored"]).ok();
    rig.cli(&["restore-snapshot", &origin, "--from-profile", "default"]).ok();
    assert_eq!(cookies(), before);

    rig.cli(&["open-session", "imported"]).ok();
    assert_eq!(rig.cli(&["import-storage-state", "state.json"]).json()["cookies"], 4);
    rig.cli(&["navigate", &origin]).ok();
    assert_has!(
        rig.cli(&["js", "who()"]).ok(),
        "part=3",
        "parent=2",
        "sid=ticket-of-ann",
        "|ann||ann 5 1,2 3"
    );

    let agent = rig.mcp();
    agent.refused("export_storage_state", json!({ "path": "leak.json" }), "unsupported_tool");
    agent.go(&origin);
    assert_lacks!(agent.ok("cookies", json!({ "action": "get" })), "ticket");
    agent.ok("cookies", json!({ "action": "clear" }));
    agent.ok("cookies", json!({ "action": "set", "name": "mine", "value": "x" }));
    agent.refused(
        "cookies",
        json!({ "action": "set", "name": "bad", "value": "a;b" }),
        "invalid_arguments",
    );
    assert_eq!(agent.eval("fetch('/whoami').then(reply => reply.text())"), "mine=x");
}

#[test]
fn each_checkpoint_restores_its_own_user_and_touches_no_other_site() {
    let (site, agent) = (app(), Rig::new().standalone());
    let save = |name: &str| {
        agent.json("save_session_checkpoint", json!({ "name": name }))["checkpoint_id"].clone()
    };
    agent.go(&site.url("/"));
    let first = agent.json("list_tabs", json!({}))[0]["target_id"].clone();
    agent.eval("signIn('ann').then(() => scrollTo(0, 700))");
    agent.ok("new_tab", json!({ "url": "/plain" }));
    agent.ok("switch_tab", json!({ "target_id": first }));
    let ann = save("ann");
    agent.eval("signIn('bob')");
    let bob = save("bob");
    let bystander =
        agent.json("new_tab", json!({ "url": site.other_url("/") }))["target_id"].clone();
    agent.eval("signIn('cy')");

    for (checkpoint, name) in [(&ann, "ann"), (&bob, "bob")] {
        site.saw();
        agent.ok("restore_session_checkpoint", json!({ "checkpoint_id": checkpoint }));
        assert_eq!(site.saw(), [format!("load {name} {name}")]);
        assert_eq!(
            (agent.eval("who()"), agent.eval("scrollY")),
            (signed_in_as(name).into(), 700.into())
        );
        assert_eq!(agent.json("list_tabs", json!({})).as_array().unwrap().len(), 3);
    }
    assert_eq!(
        agent.json("evaluate", json!({ "expression": "who()", "target_id": bystander })),
        signed_in_as("cy")
    );
    agent.ok("delete_session_checkpoint", json!({ "checkpoint_id": ann }));
    agent.refused("restore_session_checkpoint", json!({ "checkpoint_id": ann }), "not_found");

    agent.ok("save_tab_state", json!({}));
    agent.ok("close_session", json!({}));
    assert_eq!(agent.json("list_session_checkpoints", json!({}))[0]["name"], "Autosave · close");
    assert_eq!(agent.json("restore_tab_state", json!({}))["tabs_restored"], 3);
    assert_eq!(agent.eval("location.pathname + scrollY"), "/700");
}

#[test]
fn retention_prunes_only_automatic_checkpoints() {
    let site = app();
    let agent = Rig::new()
        .with_config("[checkpoints]\ninterval_seconds = 1\n[retention]\nmax_snapshot_versions = 2")
        .standalone();
    agent.go(&site.url("/"));
    agent.ok("save_session_checkpoint", json!({ "name": "mine" }));
    let (list, mut seen) =
        (|| agent.json("list_session_checkpoints", json!({})), std::collections::HashSet::new());
    eventually("three autosaves", || {
        seen.insert(list()[0]["checkpoint_id"].to_string());
        seen.len() > 3
    });
    let names: Vec<Value> =
        list().as_array().unwrap().iter().map(|each| each["name"].clone()).collect();
    assert_eq!(names, ["Autosave · periodic", "Autosave · periodic", "mine"]);
}

#[test]
fn values_are_stored_and_nothing_is_readable_on_disk() {
    let (site, rig) = (app(), Rig::new());
    let agent = rig.mcp();
    let set = |key: &str, value: &str| {
        agent
            .call("kv_set", json!({ "namespace": "private-space", "key": key, "value": value }))
            .code()
    };
    let kv = |tool, mut args: Value| {
        args["namespace"] = "private-space".into();
        agent.json(tool, args)
    };
    assert_eq!(
        [set("sync_private-key", "private-value \u{200b}"), set("sync_b", ""), set("other", "3")],
        [""; 3]
    );
    assert_eq!(set("huge", &"x".repeat((4 << 20) + 1)), "limit_exceeded");
    assert_eq!(kv("kv_get", json!({ "key": "sync_private-key" })), "private-value \u{200b}");
    assert_eq!(kv("kv_get", json!({ "key": "absent" })), Value::Null);
    assert_eq!(
        kv("kv_list", json!({ "prefix": "sync_", "keys_only": true })),
        json!(["sync_b", "sync_private-key"])
    );
    assert_eq!(kv("kv_list", json!({ "prefix": "o" })), json!([{ "key": "other", "value": "3" }]));
    assert_eq!(kv("kv_delete", json!({ "key": "other" }))["deleted"], true);

    agent.go(&site.url("/"));
    agent.eval("signIn('private-user')");
    agent.ok("save_snapshot", json!({}));
    agent.ok("save_session_checkpoint", json!({ "name": "private-name" }));
    for file in ["tabwright.db", "tabwright.db-wal"] {
        let bytes = std::fs::read(rig.home().join(file)).unwrap();
        assert_lacks!(String::from_utf8_lossy(&bytes), "private-", "127.0.0.1");
    }
    assert_eq!(kv("kv_clear", json!({}))["deleted"], 2);
}

#[test]
fn gitea_logins_move_between_profiles_and_users() {
    let (gitea, agent) = (Gitea::start(), Rig::new().standalone());
    gitea.add_user("bob");
    // The settings page sends a stranger to the login form.
    let signed_in_as = || {
        agent.json("get", json!({ "what": "value", "selector": "input[name=name]" }))["value"]
            .clone()
    };
    let checkpoint = |user: &str| {
        gitea.sign_in(&agent, user);
        agent.go(&gitea.url("/user/settings"));
        agent.json("save_session_checkpoint", json!({}))["checkpoint_id"].clone()
    };
    let alice = checkpoint(Gitea::USER);
    agent.ok("save_snapshot", json!({ "origin": gitea.origin }));
    agent.ok("cookies", json!({ "action": "clear" }));
    let bob = checkpoint("bob");

    agent.ok("open_session", json!({ "profile": "fresh" }));
    assert_has!(agent.go(&gitea.url("/user/settings")), "/user/login");
    agent.ok("restore_snapshot", json!({ "origin": gitea.origin, "from_profile": "default" }));
    agent.go(&gitea.url("/user/settings"));
    assert_eq!(signed_in_as(), Gitea::USER);

    agent.ok("open_session", json!({}));
    for (id, user) in [(&alice, Gitea::USER), (&bob, "bob"), (&alice, Gitea::USER)] {
        agent.ok("restore_session_checkpoint", json!({ "checkpoint_id": id }));
        assert_eq!(signed_in_as(), user);
    }
}
