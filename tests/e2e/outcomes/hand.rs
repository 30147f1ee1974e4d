//! The rest of what a hand does.

use std::fs;

use serde_json::json;
use tabwright_tests::*;

use super::press;

const UPLOADS: &str = r#"<script>const take = async (files) => { for (const file of files) saw(`${file.webkitRelativePath || file.name} ${await file.text()}`); done.append("Done.") }</script>
<p id=zone>Drop here</p><p id=plain>Words</p><input id=one type=file><input id=folder type=file webkitdirectory onchange="take(files)">
<button id=pick onclick="showOpenFilePicker().then(([handle]) => handle.getFile()).then((file) => take([file]))">Pick</button>
<button id=browse onclick="showDirectoryPicker().then((top) => top.getDirectoryHandle('inner')).then((inner) => inner.values().next()).then(({ value }) => value.getFile()).then((file) => take([file]))">Browse</button>
<p id=done></p><script>
  document.ondragover = (event) => event.target !== zone;
  document.ondrop = (event) => { take([...event.dataTransfer.files]); return false };
</script>"#;

#[test]
fn files_reach_a_drop_zone_a_picker_and_a_folder_input() {
    let (site, agent) = open(UPLOADS);
    let work = agent.rig.work();
    fs::create_dir_all(work.join("top/inner")).unwrap();
    fs::write(work.join("top/inner/a.txt"), "north").unwrap();
    let upload = |selector: &str, path: &str| json!({ "selector": selector, "files": [path] });
    for (count, (selector, path, seen)) in (1..).zip([
        ("#zone", "top/inner/a.txt", "a.txt north"),
        ("#pick", "top/inner/a.txt", "a.txt north"),
        ("#folder", "top", "top/inner/a.txt north"),
        ("#browse", "top", "top/inner/a.txt north"),
    ]) {
        agent.ok("upload", upload(selector, path));
        agent.ok("wait_for", json!({ "text": "Done.".repeat(count) }));
        assert_eq!(site.saw(), [seen], "{selector}");
    }
    agent.refused("upload", upload("#plain", "top/inner/a.txt"), "no_file_chooser");
    agent.refused("upload", upload("#one", "top"), "not_actionable");
    agent.refused("upload", upload("#folder", "top/inner/a.txt"), "not_actionable");
    let outside = tempfile::NamedTempFile::new().unwrap();
    std::os::unix::fs::symlink(outside.path(), work.join("top/inner/link")).unwrap();
    agent.refused("upload", upload("#folder", "top"), "file_access_denied");
    assert_eq!((site.saw().len(), agent.eval("location.pathname")), (0, json!("/")));
}

#[test]
fn a_button_is_held_and_a_touch_screen_is_touched() {
    let (site, agent) = open(
        r#"<meta name=viewport content="width=device-width"><button onpointerdown="this.down = event.timeStamp" ontouchstart="saw('touch', event)"
          onclick="saw(`${event.pointerType} ${event.timeStamp - this.down >= 1500}`, event)">Hold</button>
        <p style="touch-action: none" ontouchend="saw(`swipe ${Math.round(event.changedTouches[0].clientX - this.from)}`, event)" ontouchstart="this.from = event.touches[0].clientX">Card</p>"#,
    );
    assert_has!(agent.ok("click", json!({ "selector": "button", "hold_ms": 1600 })), "Held");
    assert_eq!(site.saw(), ["mouse true"]);
    agent.ok("viewport", json!({ "preset": "pixel-7" }));
    agent.click("button");
    agent.ok("drag", json!({ "selector": "p", "dx": -100 }));
    assert_eq!(site.saw(), ["touch", "touch false", "swipe -100"]);
}

const COPYING: &str = r#"<input id=from value=north><input id=to>
<button onclick="navigator.clipboard.writeText('from the page').then(() => this.after('Copied'))">Copy</button>"#;

/// Copies with keys, and then presses the page's own button. Returns what a paste gives after that.
fn copy_and_paste(agent: &Mcp) -> serde_json::Value {
    let paste = || {
        agent.fill("#to", "");
        press(agent, "Mod+v");
        agent.eval("to.value")
    };
    agent.ok("clipboard", json!({ "text": "south" }));
    assert_eq!(paste(), "south");
    agent.ok("select", json!({ "selector": "#from", "words": "north" }));
    press(agent, "Mod+c");
    assert_eq!(agent.json("clipboard", json!({}))["text"], "north");
    agent.click("button");
    agent.ok("wait_for", json!({ "text": "Copied" }));
    paste()
}

#[test]
fn the_clipboard_of_a_headless_browser_is_used() {
    let (_site, agent) = open(COPYING);
    assert_eq!(copy_and_paste(&agent), "from the page");
}

#[cfg(target_os = "linux")]
#[test]
fn the_persons_clipboard_is_used_only_if_the_config_allows_it() {
    let (site, display) = (Site::new().with_page("/", COPYING), Display::start());
    let rig = Rig::new().with_env("DISPLAY", &display.name).with_env("TABWRIGHT_HEADLESS", "");
    let agent = rig.standalone();
    agent.go(&site.url("/"));
    assert_eq!(copy_and_paste(&agent), "north");
    agent.refused("viewport", json!({ "permissions": ["clipboard-read"] }), "permission_denied");
    agent.ok("select", json!({ "selector": "#from", "words": "north" }));
    press(&agent, "Control+x");
    rig.configure("[clipboard]\nuse_system = true");
    assert_eq!(agent.json("clipboard", json!({}))["text"], "from the page");
}

#[test]
fn scrolling_goes_on_until_something_shows_and_moves_what_is_in_front() {
    let (_site, agent) = open(
        r#"<div id=feed></div><dialog id=terms style="height: 200px"><p style="height: 2000px">Terms</p></dialog><script>
          let count = 0;
          const more = () => { for (let i = 0; i < 20 && count < 80; i++) feed.insertAdjacentHTML("beforeend", `<p style="height: 80px">Post ${count++}.`) };
          onscroll = () => scrollY + 2 * innerHeight > feed.clientHeight && fetch("/saw.js").then(more);
          more();
        </script>"#,
    );
    assert_has!(agent.ok("scroll", json!({ "until": "text=Post 65." })), "Post 65.", "into view");
    assert_has!(
        agent.refused("scroll", json!({ "until": "text=Post 99." }), "element_not_found"),
        "the end"
    );
    agent.eval("scrollTo(0, 0); terms.showModal(); return 0");
    assert_has!(agent.ok("scroll", json!({ "y": 500 })), "Scrolled dialog");
    assert_eq!(agent.eval("[terms.scrollTop, scrollY].join()"), "500,0");
}

#[test]
fn reload_posts_a_form_again_only_when_asked() {
    let (site, agent) = open("<form method=post action=/order><button>Order</button></form>");
    site.route("/order", |_| Response::page("Thanks"));
    agent.click("button");
    assert_has!(agent.refused("reload", json!({}), "navigation_failed"), "resubmit");
    assert_eq!(site.requests("/order").len(), 1);
    agent.ok("reload", json!({ "resubmit": true }));
    agent.go(&site.url("/order"));
    agent.ok("reload", json!({}));
    let methods: Vec<_> =
        site.requests("/order").into_iter().map(|request| request.method).collect();
    assert_eq!(methods, ["POST", "POST", "GET", "GET"]);
}

#[test]
fn a_mock_holds_behind_a_service_worker() {
    let worker = "onactivate = (event) => event.waitUntil(clients.claim()); onfetch = (event) => event.request.url.endsWith('/price') && event.respondWith(new Response('cached'))";
    let site = Site::new().with("/worker.js", Response::new("text/javascript", worker)).with_page(
        "/",
        "<script>navigator.serviceWorker.oncontrollerchange = () => document.body.append('Installed'); navigator.serviceWorker.register('/worker.js')</script><p>Shop</p>",
    );
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    agent.ok("wait_for", json!({ "text": "Installed" }));
    let price = || agent.eval("(await fetch('/price')).text()");
    agent.ok("mock_network", json!({ "action": "fulfil", "url": "**/price", "body": "mocked" }));
    assert_eq!(price(), "mocked");
    agent.ok("mock_network", json!({ "action": "clear" }));
    assert_eq!(price(), "cached");
}
