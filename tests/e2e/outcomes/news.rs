//! The reply holds what a person would notice.

use serde_json::json;
use tabwright_tests::*;

#[test]
fn a_submit_that_validation_blocks_names_the_field() {
    let (site, agent) = open(
        r#"<form onsubmit="saw('sent'); return false"><label>Postcode <input required pattern="\d+" oninput="checkValidity()"></label>
        <button>Send</button></form>"#,
    );
    assert_has!(
        agent.click("button"),
        "was not sent",
        "Invalid: textbox \"Postcode\" [ref=",
        "fill"
    );
    assert_lacks!(agent.fill("input", "x"), "was not sent");
    assert_has!(
        agent.ok("fill", json!({ "selector": "input", "value": "y", "submit": true })),
        "was not sent",
        "format"
    );
    agent.fill("input", "4000");
    assert_lacks!(agent.click("button"), "Invalid");
    assert_eq!(site.saw(), ["sent"]);
}

#[test]
fn the_page_that_a_submit_leads_to_gives_its_alerts_and_field_errors() {
    let site = Site::new().with_page("/", "<form action=/next><button>Send</button></form><a href=/next>Link</a>").with_page(
        "/next",
        r#"<div role=alert><p>There is a problem<p>The voucher has expired</div><p class=errornote>Correct the errors below</p>
        <form><div><label>Code <input aria-invalid=true aria-describedby="help code_error"></label>
          <p id=help>Six letters</p><p id=code_error>Too short</p></div>
        <div><label>Age <input></label><span class=field-error>Must be a number</span></div>
        <button class=btn-success>Again</button><p class=error hidden>Never shown</p></form>"#,
    );
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    let reply = agent.click("button");
    assert_has!(
        reply,
        "Alert: \"There is a problem The voucher has expired\"",
        "Correct the errors below"
    );
    assert_has!(
        reply,
        "textbox \"Code\"",
        "]: \"Too short\"",
        "textbox \"Age\"",
        "]: \"Must be a number\""
    );
    assert_lacks!(reply, "Six letters", "Again", "Never shown");
    agent.go(&site.url("/"));
    let reply = agent.click("a");
    assert_has!(reply, "The voucher has expired");
    assert_lacks!(reply, "Correct the errors");
}

#[test]
fn a_short_debounce_is_waited_for_and_the_page_keeps_its_own_timers() {
    let (_site, agent) = open(
        r#"<input oninput="clearTimeout(this.timer); this.timer = setTimeout(() => fetch('/saw.js').then(() => found.textContent = `Found ${value}`), 600)">
        <button onclick="setTimeout(() => found.textContent = 'Much later', 600000)">Later</button><p id=found></p>
        <script>const own = setTimeout</script>"#,
    );
    assert_has!(agent.ok("type_text", json!({ "selector": "input", "text": "oak" })), "Found oak");
    assert_has!(agent.fill("input", "elm"), "Found elm");
    assert_has!(agent.click("button"), "Nothing else changed");
    assert_eq!(agent.eval("setTimeout === own"), true);
}

#[test]
fn a_toast_that_came_and_went_is_told_once() {
    let (_site, agent) = open(
        r#"<button>Go</button><div id=toasts role=status></div><div id=spoken aria-live=polite style="width: 1px; height: 1px; overflow: hidden"></div>
        <script>
          async function flash(parent, html) {
            parent.insertAdjacentHTML("beforeend", html);
            await new Promise(requestAnimationFrame);
            parent.lastChild.remove();
          }
        </script>"#,
    );
    agent.click("button");
    agent.eval("await flash(toasts, '<p>Draft lost</p>'); await flash(spoken, '<p>For readers</p>'); await flash(toasts, '<p>Saving…</p>'); return 0");
    let reply = agent.click("button");
    assert_has!(reply, "came and went: \"Draft lost\"");
    assert_lacks!(reply, "For readers", "Saving");
    assert_lacks!(agent.click("button"), "Draft lost");
    agent.eval("await flash(document.body, '<p style=position:fixed>Offline</p>'); return 0");
    assert_has!(agent.snapshot(), "came and went: \"Offline\"");
}

#[test]
fn a_drag_says_where_the_card_landed() {
    let (_site, agent) = open(
        r#"<style>ul { min-height: 60px } li { height: 30px }</style><body ondragstart="dragged = event.target" ondragover="return false">
        <section><h2>To do</h2><ul><li draggable=true>Paint<li draggable=true>Sand</ul></section>
        <section><h2>Done</h2><ul id=done ondrop="this.append(dragged.cloneNode(true)); dragged.remove()"><li draggable=true>Buy</ul></section>
        <p id=nowhere>Elsewhere</p>"#,
    );
    let drag = |card, to| agent.ok("drag", json!({ "selector": card, "to": to }));
    assert_has!(drag("text=Sand", "#nowhere"), "It is still 2 of 2 in \"To do\"");
    assert_has!(drag("text=Paint", "#done"), "It is now 2 of 2 in \"Done\"");
}

#[test]
fn a_failed_request_is_named_by_its_address() {
    let (site, agent) = open(
        "<button onclick=\"fetch('/api/save?token=abc123', { method: 'POST' })\">Save</button>",
    );
    let reply = agent.click("button");
    assert_has!(
        reply,
        format!("Request failed: POST {} (HTTP 404)", site.url("/api/save?token=REDACTED"))
    );
    assert_lacks!(reply, "abc123", "Console error");
}

#[test]
fn wait_for_says_which_condition_came_and_what_changed() {
    let (site, agent) = open(
        "<button onclick=\"fetch('/gate').then(() => this.after('Failed: no stock'))\">Order</button>",
    );
    site.route("/gate", |_| Response::text("").after(std::time::Duration::from_secs(6)));
    assert_has!(agent.click("button"), "still waiting");
    let either = json!({ "text": "Thank you", "url": "**/done", "any": ["text=Failed"], "timeout_ms": 60_000 });
    assert_has!(
        agent.ok("wait_for", either),
        "The condition \"text=Failed\" holds",
        "+ text: Failed: no stock"
    );
}

#[test]
fn an_upload_waits_for_the_timer_that_it_sets() {
    let (_site, agent) = open(
        "<input type=file onchange='setTimeout(() => caption.value = this.files[0].name, 300)'><input id=caption aria-label=Caption>",
    );
    std::fs::write(agent.rig.work().join("tide.txt"), "Low").unwrap();
    let reply = agent.ok("upload", json!({ "selector": "[type=file]", "files": ["tide.txt"] }));
    assert_has!(reply, "+ textbox \"Caption\" [ref=");
}

/// Draft.js under React does so, and Wagtail saves the text only when that timer has run.
#[test]
fn a_fill_waits_for_the_timer_of_an_editor_that_cancels_the_edit_and_answers_in_a_message() {
    let (_site, agent) = open(
        "<div id=editor contenteditable></div><p id=kept></p><script>const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => setTimeout(() => kept.textContent = `Kept ${editor.textContent}`, 250);
        editor.onbeforeinput = (event) => { event.preventDefault(); editor.textContent = event.data; port2.postMessage(0) }</script>",
    );
    assert_has!(agent.fill("#editor", "Tides"), "Kept Tides");
}
