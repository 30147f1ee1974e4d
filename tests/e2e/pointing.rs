//! A pointer reaches the element that was asked for, or nothing.

use std::time::Duration;

use serde_json::json;
use tabwright_tests::*;

#[test]
fn clicks_pass_through_transformed_frames_of_other_sites() {
    let site = Site::new()
        .with_page("/", r#"<div style="height:1500px"></div><iframe src="$OTHER/middle" width=500 height=400 style="transform:rotate(12deg) scale(.8);border:9px solid;padding:7px"></iframe>"#)
        .with_page("/middle", r#"<div style="height:700px"></div><iframe src="$HERE/inner" style="zoom:1.3"></iframe>"#)
        .with_page("/inner", r#"<div style="height:400px"></div><button onclick="saw('no',event)">No</button><button onclick="saw('yes',event)">Yes</button>
            <input aria-label=Code oninput="saw(value,event)">"#);
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    agent.click(&agent.find("\"Yes\""));
    agent.fill("input", "7");
    agent.ok("type_text", json!({ "text": "8" }));
    assert_eq!(site.saw(), ["yes", "7", "78"]);

    agent.eval("document.body.insertAdjacentHTML('beforeend', '<div role=dialog aria-label=Cookies style=\"position:fixed;inset:0\"></div>')");
    assert_has!(
        agent.refused("click", json!({ "selector": "text=Yes" }), "click_intercepted"),
        "dialog \"Cookies\" [ref="
    );
    assert!(site.saw().is_empty());
}

#[test]
fn what_pops_up_under_the_pointer_is_not_pressed() {
    let (site, agent) = open(
        r#"<button id=save onclick="saw('save')" onpointerenter="ad.hidden=false">Save</button>
        <button id=ad hidden style="position:absolute;inset:0;width:300px;height:100px" onpointerdown="saw('ad')" onclick="saw('ad')">Offer</button>"#,
    );
    assert_has!(
        agent.refused("click", json!({ "selector": "#save" }), "click_intercepted"),
        "button \"Offer\""
    );
    assert!(site.saw().is_empty());
}

#[test]
fn awkward_shapes_are_hit_where_they_are() {
    let (site, agent) = open(
        r#"<div id=card style="cursor:pointer;width:200px;height:80px;display:grid;place-items:center" onclick="saw('card',event)">
          <button onclick="saw('delete');event.stopPropagation()">Delete</button></div>
        <div style="position:relative"><button id=half style="width:200px" onclick="saw('half',event)">Half</button>
          <div style="position:absolute;left:0;top:0;width:150px;height:40px" onclick="saw('cover')"></div></div>
        <a id=contents href=# style="display:contents" onclick="saw('contents',event)"><b>Contents</b></a>
        <svg width=100 height=100><circle id=ring cx=50 cy=50 r=40 fill=none stroke=red stroke-width=14 onclick="saw('ring',event)"/></svg>
        <button id=pulse style="animation:p .3s infinite alternate" onclick="saw('pulse',event)">Pulse</button>
        <style>@keyframes p { to { transform: scale(1.2) } }</style>
        <div id=tall style="height:3000px;cursor:pointer" onclick="saw('tall',event)">Tall</div>"#,
    );
    let shapes = ["card", "half", "contents", "ring", "pulse", "tall"];
    shapes.iter().for_each(|id| drop(agent.click(&format!("#{id}"))));
    assert_eq!(site.saw(), shapes);
}

#[test]
fn a_click_follows_a_button_that_its_own_press_moves() {
    let (site, agent) = open(
        r#"<input onblur="hint.hidden=false"><p id=hint hidden style="height:90px">Too short</p><div><button onclick="saw('sent',event)">Send</button></div>"#,
    );
    agent.fill("input", "x");
    agent.click("button");
    assert_eq!(site.saw(), ["sent"]);
}

#[test]
fn a_click_that_the_page_never_saw_is_an_error() {
    let (site, agent) = open(
        r#"<div id=box onmousedown="box.innerHTML=box.innerHTML"><button onclick="saw('go')">Go</button></div>"#,
    );
    agent.refused("click", json!({ "selector": "button" }), "no_effect");
    assert!(site.saw().is_empty());
}

#[test]
fn what_cannot_be_clicked_is_refused_with_the_reason() {
    let (site, agent) = open(
        r#"<body onclick="saw('click')"><button id=off aria-disabled=true>Off</button><button id=hidden hidden>Hidden</button>
        <button class=twin>One</button><button class=twin>Two</button><button data-testid=save-btn>Save</button>
        <button id=runner style="position:relative">Runner</button>
        <script>(function run(t) { runner.style.left = t / 10 % 500 + "px"; requestAnimationFrame(run) })(0)</script>"#,
    );
    let refused = |selector, code| {
        agent.refused("click", json!({ "selector": selector, "timeout_ms": 2000 }), code)
    };
    assert_has!(refused("#off", "not_actionable"), "disabled");
    assert_has!(refused("#hidden", "not_actionable"), "not visible");
    assert_has!(refused("#runner", "not_actionable"), "moving");
    assert_has!(refused(".twin", "ambiguous_selector"), "\"One\" [ref=", "\"Two\" [ref=");
    refused("#save", "element_not_found");
    refused("button:nope(", "invalid_arguments");
    assert!(site.saw().is_empty());
    agent.click("save-btn");
    assert_eq!(site.saw(), ["click"]);
}

#[test]
fn buttons_modifiers_counts_and_points_arrive() {
    let (site, agent) = open(
        r#"<body style="margin:0"><canvas width=200 height=200 onclick="saw(`${event.offsetX},${event.offsetY},${event.shiftKey}`,event)"></canvas>
        <button ondblclick="saw('double',event)" oncontextmenu="saw('menu',event);return false" onpointerenter="saw('over',event)">B</button>"#,
    );
    agent.ok("click", json!({ "x": 30, "y": "40", "modifiers": "Shift" }));
    agent.ok("hover", json!({ "selector": "xpath=//button" }));
    agent.ok("click", json!({ "selector": "button", "count": 2 }));
    agent.ok("click", json!({ "selector": "button", "button": "right" }));
    assert_eq!(site.saw(), ["30,40,true", "over", "double", "menu"]);
    agent.refused("click", json!({ "x": 30, "y": 9000 }), "invalid_arguments");
}

#[test]
fn drags_of_both_kinds_land_on_a_far_target() {
    let (site, agent) = open(
        r#"<div id=native draggable=true ondragstart="event.dataTransfer.setData('text','card')">Card</div>
        <div id=handle style="user-select:none;width:80px">Handle</div><div id=refuser style="height:60px">No drops</div><div style="height:1500px"></div>
        <div id=bin style="height:80px" ondragover="return false" ondrop="saw(event.dataTransfer.getData('text'),event);return false">Bin</div>
        <div id=ghost style="position:fixed;width:40px;height:40px" hidden></div>
        <script>handle.onpointerdown = () => {
          onpointermove = e => { ghost.hidden = false; Object.assign(ghost.style, {left: e.x - 20 + "px", top: e.y - 20 + "px"}) };
          onpointerup = e => { ghost.hidden = true; onpointermove = onpointerup = null; saw(document.elementFromPoint(e.x, e.y).id, e) };
        }</script>"#,
    );
    agent.ok("drag", json!({ "selector": agent.find("\"Card\""), "to": agent.find("Bin") }));
    agent.ok("drag", json!({ "selector": "#handle", "to": "#bin" }));
    assert_eq!(site.saw(), ["card", "bin"]);
    assert_has!(
        agent.refused("drag", json!({ "selector": "#native", "to": "#refuser" }), "no_effect"),
        "did not accept"
    );
}

#[test]
fn scrolling_moves_the_right_region_and_says_when_it_cannot() {
    let (_site, agent) = open(
        r#"<html style="overflow:hidden"><main style="height:400px;overflow:auto"><div aria-label=Log id=log style="height:100px;overflow:auto"><p style="height:500px">Top</div>
        <p style="height:2000px"></p><h2>End</h2></main>"#,
    );
    let tops =
        || agent.eval("({ log: log.scrollTop, main: document.querySelector('main').scrollTop })");
    agent.ok("scroll", json!({ "selector": agent.find("\"Log\" [scrollable"), "y": 120 }));
    agent.ok("scroll", json!({}));
    assert_eq!(tops(), json!({ "log": 120, "main": 300 }));
    agent.ok("scroll", json!({ "selector": "h2" }));
    assert_has!(agent.ok("scroll", json!({ "y": 50 })), "Did not scroll");
}

#[test]
fn a_reply_has_what_the_action_started_and_nothing_else() {
    let rows: String = (0..400).map(|n| format!("<li>Row {n} <a href=#{n}>open</a>")).collect();
    let page = format!(
        r#"<style>nav:not(:hover) p {{ display: none }}</style><nav><span style="cursor:pointer">Menu</span><p>Shown by CSS alone</nav>
        <button onclick="load()">Load</button><ul>{rows}</ul><p id=out>Idle</p><script>async function load() {{
          await (await fetch("/slow")).text();
          out.textContent = await (await fetch("/slow")).text();
          document.body.appendChild(document.createElement("x-late")).attachShadow({{mode: "closed"}}).innerHTML = "<button>Undo</button>";
          console.error("careful");
        }}</script>"#
    );
    let site = Site::new()
        .with_page("/", &page)
        .with("/slow", Response::text("Loaded").after(Duration::from_millis(200)));
    let agent = Rig::new().standalone();
    agent.go(&site.url("/"));
    assert_has!(
        agent.ok("hover", json!({ "selector": "text=Menu" })),
        "+ paragraph: Shown by CSS alone"
    );
    let reply = agent.click("button");
    assert_has!(
        reply,
        "- paragraph: Idle",
        "+ paragraph: Loaded",
        "+ button \"Undo\" [ref=",
        "Console error: careful"
    );
    assert_lacks!(reply, "Row");
    assert_has!(agent.click(&ref_in(&reply, "Undo")), "Nothing else changed");
    assert_eq!(
        agent.ok("click", json!({ "selector": "text=Undo", "observe": "none" })),
        "Clicked button \"Undo\"."
    );
    assert_has!(
        agent.ok("click", json!({ "selector": "text=Undo", "observe": "snapshot" })),
        "Clicked",
        "Row 399\n"
    );
}

#[test]
fn a_reply_waits_for_the_frames_that_an_action_asks_for() {
    let (_site, agent) = open(
        r#"<p id=out>Idle</p><button id=frames>Frames</button><button id=jump>Jump</button>
        <input id=drawn><input id=shifted><input id=measured>
        <div id=list style="height: 40px; overflow: auto"><div style="height: 900px"></div></div><script>
        const say = words => out.textContent = words;
        const later = words => requestAnimationFrame(() => say(words));
        document.getElementById("frames").onclick = () => fetch("/").then(r => r.text()).then(() => (say("Half"), later("Whole")));
        jump.onclick = () => list.scrollTop = 500;
        list.onscroll = () => say("Scrolled");
        drawn.oninput = () => later("Drawn");
        measured.oninput = () => list.style.width = "99px";
        new ResizeObserver(() => list.style.width && say("Measured")).observe(list);
        shifted.oninput = () => document.startViewTransition(() => say("Shifted"));</script>"#,
    );
    assert_has!(agent.click("#frames"), "+ paragraph: Whole");
    assert_has!(agent.click("#jump"), "+ paragraph: Scrolled");
    for (field, words) in [("#drawn", "Drawn"), ("#measured", "Measured"), ("#shifted", "Shifted")]
    {
        let reply = agent.ok("fill", json!({ "selector": field, "value": "x" }));
        assert_has!(reply, format!("+ paragraph: {words}"));
    }
}
