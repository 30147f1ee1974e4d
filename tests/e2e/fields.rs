//! Fields get real input, and keep it.

use serde_json::json;
use tabwright_tests::*;

#[test]
fn every_kind_of_field_is_filled() {
    let values = [
        ("text", "\"</script>\\ 👩‍🚀"),
        ("email", "a@b.test"),
        ("number", "-1.5"),
        ("password", "hunter2"),
        ("date", "2031-03-04"),
        ("time", "09:30"),
        ("datetime-local", "2031-03-04T09:30"),
        ("month", "2031-03"),
        ("week", "2031-W10"),
        ("color", "#00ff88"),
        ("range", "70"),
    ];
    let inputs: String =
        values.iter().map(|(kind, _)| format!("<input type={kind} onchange=saw(value)>")).collect();
    let (site, agent) = open(&format!(
        "{inputs}<textarea onchange=saw(value)>old</textarea><div contenteditable><p>old <b>text</b></div><label>Agree <input type=checkbox></label>"
    ));
    for (kind, value) in values {
        assert_lacks!(agent.fill(&format!("[type={kind}]"), value), "hunter2");
    }
    agent.fill("textarea", "two\nlines");
    agent.fill("[contenteditable]", "new\ntext");
    agent.fill("text=Agree", "true");
    assert_eq!(
        site.saw(),
        values.map(|(_, value)| value).into_iter().chain(["two\nlines"]).collect::<Vec<_>>()
    );
    assert_eq!(
        agent.eval("document.querySelector('div').innerText.split(/\\n+/).join()"),
        "new,text"
    );
    assert_eq!(
        agent.json("get", json!({ "what": "value", "selector": "[type=checkbox]" }))["value"],
        true
    );
}

#[test]
fn a_value_that_does_not_fit_is_refused_and_changes_nothing() {
    let (site, agent) = open(
        r#"<body oninput="saw('input')"><input id=short maxlength=3 value=abc><input id=count type=number><input id=day type=date max=2030-01-01>
        <input id=level type=range step=10><fieldset disabled><input id=off></fieldset><button>Go</button><input id=behind>"#,
    );
    let refused = |selector, value| {
        agent.refused(
            "fill",
            json!({ "selector": selector, "value": value, "timeout_ms": 2000 }),
            "not_actionable",
        )
    };
    assert_has!(refused("#short", "abcd"), "at most 3");
    assert_has!(refused("#short", "a\nb"), "one line");
    assert_has!(refused("#count", "ten"), "number");
    assert_has!(refused("#day", "03/04/2029"), "YYYY-MM-DD");
    refused("#day", "2031-01-01");
    assert_has!(refused("#level", "55"), "steps of 10");
    assert_has!(refused("#off", "x"), "disabled");
    assert_has!(refused("button", "x"), "not a field");
    agent.eval("document.body.appendChild(document.createElement('dialog')).showModal()");
    assert_has!(refused("#behind", "x"), "dialog");
    assert!(site.saw().is_empty());
}

#[test]
fn a_fill_by_ref_makes_the_same_checks_as_one_by_selector() {
    let (site, agent) = open(
        r#"<body oninput="saw(event.target.value)"><input aria-label=Short maxlength=3><input aria-label=Off disabled>
        <input aria-label=Pin type=password><ul><li><b id=order>Order 1</b> <input aria-label=Note></ul>"#,
    );
    let [short, off, pin, note] = ["Short", "Off", "Pin", "Note"].map(|name| agent.find(name));
    let refused = |selector: &str, code| {
        let args = json!({ "selector": selector, "value": "abcd", "timeout_ms": 2000 });
        agent.refused("fill", args, code)
    };
    assert_has!(refused(&short, "not_actionable"), "at most 3");
    assert_has!(refused(&off, "not_actionable"), "disabled");
    agent.eval("order.textContent = 'Order 2'");
    refused(&note, "stale_ref");
    assert!(!agent.fill(&pin, "8642").contains("8642"));
    assert_eq!(site.saw(), ["8642"]);
}

#[test]
fn a_page_that_undoes_the_input_is_found_out() {
    let (_site, agent) = open(
        r#"<input id=fixed oninput="value='locked'"><input id=mask oninput="value=value.replace(/^(\d{3})(\d+)$/,'($1) $2')">
        <input id=deaf onkeydown="return false"><input id=code maxlength=2><input id=box type=checkbox onclick="return false">
        <select onchange="selectedIndex=0"><option>A<option>B</select>"#,
    );
    assert_has!(
        agent.refused("fill", json!({ "selector": "#fixed", "value": "new" }), "no_effect"),
        "\"locked\""
    );
    assert_has!(agent.fill("#mask", "5550142"), "wrote it as \"(555) 0142\"");
    agent.refused("type_text", json!({ "selector": "#deaf", "text": "abc" }), "no_effect");
    assert_has!(
        agent.refused("type_text", json!({ "selector": "#code", "text": "abc" }), "no_effect"),
        "is full"
    );
    agent.refused("check", json!({ "selector": "#box" }), "no_effect");
    agent.refused("select", json!({ "selector": "select", "value": "B" }), "no_effect");
}

#[test]
fn a_fill_by_ref_tells_what_the_page_made_of_it_and_sends_one_change() {
    let (site, agent) = open(
        r#"<body onchange="saw(event.target.value)"><input aria-label=Plain>
        <input aria-label=Masked oninput="setTimeout(() => value = value.replace(/^(\d{3})/, '($1) '))">
        <input aria-label=Undone onchange="with (new MessageChannel) port1.onmessage = () => this.value = 'locked', port2.postMessage(0)">
        <input aria-label=Asking onchange="alert('Sure?')">"#,
    );
    let [plain, masked, undone, asking] =
        ["Plain", "Masked", "Undone", "Asking"].map(|name| agent.find(name));
    agent.fill(&plain, "Ada");
    assert_has!(agent.fill(&masked, "5550142"), "wrote it as \"(555) 0142\"");
    assert_has!(
        agent.refused("fill", json!({ "selector": undone, "value": "new" }), "no_effect"),
        "\"locked\""
    );
    assert_eq!(site.saw(), ["Ada", "(555) 0142", "new"]);
    assert_has!(agent.fill(&asking, "yes"), "Sure?");
}

#[test]
fn editors_that_draw_later_are_waited_for_and_numbers_keep_their_meaning() {
    let (_site, agent) = open(
        r#"<div contenteditable onbeforeinput="setTimeout(() => this.textContent = event.data, 80); return false">old</div>
        <iframe srcdoc="old<script>document.designMode = 'on'</script>"></iframe>
        <input id=cents oninput="value = value.replace('.', '')"><input id=euros oninput="value = '1.234,50 €'">"#,
    );
    agent.fill("div", "late");
    agent.fill(&agent.find("  - textbox"), "whole");
    assert_eq!(
        agent.eval("document.querySelector('div').innerText + frames[0].document.body.innerText"),
        "latewhole"
    );
    agent.refused("fill", json!({ "selector": "#cents", "value": "1.50" }), "no_effect");
    assert_has!(agent.fill("#euros", "1234.5"), "wrote it as");
}

#[test]
fn typing_stays_in_its_field_unless_the_field_hands_over() {
    let (site, agent) = open(
        r#"<input id=note value=a oninput="if (value.length == 3) chat.focus()"><input id=chat oninput="saw('chat')">
        <p><input maxlength=1 oninput="nextSibling.focus()"><input maxlength=1 oninput="nextSibling.focus()"><input maxlength=1></p>
        <input id=thief onfocus="chat.focus()">"#,
    );
    assert_has!(
        agent.refused("type_text", json!({ "selector": "#note", "text": "bcde" }), "no_effect"),
        "2 of 4 keys"
    );
    agent.refused(
        "fill",
        json!({ "selector": "#thief", "value": "x", "timeout_ms": 2000 }),
        "not_actionable",
    );
    assert!(site.saw().is_empty());
    agent.ok("type_text", json!({ "selector": "p > :first-child", "text": "471" }));
    assert_eq!(
        agent.eval("[...document.querySelectorAll('#note, p input')].map(box => box.value).join()"),
        "abc,4,7,1"
    );
}

#[test]
fn keys_are_real_and_chords_do_what_they_do_for_a_person() {
    let (site, agent) = open(
        r#"<form onsubmit="saw('sent ' + q.value, event); return false"><input name=q type=email value=a@b onkeydown="if (event.key == 'K' || event.key == 'k') saw([event.code, event.shiftKey, event.metaKey], event)"></form>"#,
    );
    agent.ok("type_text", json!({ "selector": "input", "text": "K.c", "submit": true }));
    for key in ["Cmd+K", "Cmd+A", "Backspace", "Enter"] {
        agent.ok("press_key", json!({ "key": key }));
    }
    assert_eq!(site.saw(), ["KeyK,true,false", "sent a@bK.c", "KeyK,false,true", "sent "]);
    agent.refused("press_key", json!({ "key": "hello" }), "invalid_arguments");
}

#[test]
fn options_are_chosen_by_label_then_value_in_native_and_drawn_lists() {
    let (site, agent) = open(
        r#"<select id=one onchange=saw(value)><option value=1>0<option value=2>1<option value=x disabled>Off<option value=p>Same<option value=q>Same</select>
        <select id=many multiple onchange="saw([...selectedOptions].map(o => o.value))"><option selected>a<option>b<option>c</select>
        <button role=combobox aria-label=Size aria-controls=sizes onclick="setTimeout(() => sizes.hidden = false, 60)"></button>
        <ul id=sizes role=listbox hidden onclick="saw(event.target.textContent, event); hidden = true"><li role=option>Small<li role=option>Large</ul>"#,
    );
    let select = |selector, value| {
        agent.call("select", json!({ "selector": selector, "value": value })).code()
    };
    assert_eq!(
        [
            select("#one", json!("1")),
            select("#one", json!("q")),
            select("#many", json!(["b", "c"])),
            select("button", json!("large"))
        ],
        ["", "", "", ""]
    );
    assert_eq!(
        [
            select("#one", json!("Off")),
            select("#one", json!("Same")),
            select("#one", json!(["0", "1"]))
        ],
        ["not_actionable"; 3]
    );
    assert_eq!(select("#many", json!(["a", "z"])), "element_not_found");
    assert_eq!(site.saw(), ["2", "q", "b,c", "Large"]);
}

#[test]
fn styled_and_drawn_checkboxes_are_set_once() {
    let (site, agent) = open(
        r#"<label><input id=styled type=checkbox hidden onchange="saw(checked)">I accept the <a href=# onclick="saw('link')">long terms and conditions</a></label>
        <div role=switch aria-checked=false onclick="setTimeout(() => ariaChecked = ariaChecked != 'true', 80); saw('switch')">Dark</div>
        <input id=radio type=radio checked>"#,
    );
    for (selector, checked) in
        [("#styled", true), ("#styled", true), ("[role=switch]", true), ("#styled", false)]
    {
        agent.ok("check", json!({ "selector": selector, "checked": checked }));
    }
    assert_eq!(site.saw(), ["true", "switch", "false"]);
    agent.refused("check", json!({ "selector": "#radio", "checked": false }), "not_actionable");
}

#[test]
fn uploads_reach_inputs_and_choosers_from_permitted_folders_only() {
    let (site, agent) = open(
        r#"<input type=file hidden onchange="saw(files[0].name)"><button id=plain>Plain</button>
        <button id=pick onclick="Object.assign(document.createElement('input'), {type: 'file', multiple: true, onchange() { saw([...this.files].map(f => f.size)) }}).click()">Pick</button>"#,
    );
    let (work, outside) = (agent.rig.work(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(work.join("a.txt"), "1").unwrap();
    std::fs::write(work.join("b.txt"), "22").unwrap();
    tabwright_core::platform::symlink(outside.path(), &work.join("link")).unwrap();
    let upload = |selector, files| {
        agent.call("upload", json!({ "selector": selector, "files": files })).code()
    };
    assert_eq!(upload("input", json!(["a.txt", "b.txt"])), "multiple_not_supported");
    assert_eq!(upload("input", json!("c.txt")), "file_not_found");
    assert_eq!(upload("#plain", json!("a.txt")), "no_file_chooser");
    for path in [json!("link"), json!(outside.path()), json!("../home/tabwright.db")] {
        assert_eq!(upload("input", path), "file_access_denied");
    }
    assert_has!(agent.click("#pick"), "asked for a file");
    assert_eq!(
        [upload("input", json!("a.txt")), upload("#pick", json!(["a.txt", "b.txt"]))],
        ["", ""]
    );
    assert_eq!(site.saw(), ["a.txt", "1,2"]);

    agent.rig.configure(&format!("[files]\nroots = [{:?}]", outside.path()));
    assert_eq!(upload("input", json!("link")), "");
}

#[test]
fn a_frame_that_may_run_no_script_can_be_used() {
    let (_site, agent) = open(
        r#"<iframe sandbox srcdoc="<input type=checkbox aria-label=Box><input aria-label=Line>"></iframe>"#,
    );
    let view = agent.snapshot();
    let clicked = agent.click(&ref_in(&view, "Box"));
    let filled = agent.ok("fill", json!({ "selector": ref_in(&view, "Line"), "value": "kept" }));
    assert_has!(clicked, "+ checkbox \"Box\" [checked, ");
    assert_has!(filled, "]: kept");
    assert_lacks!(clicked + &filled, "Console error");
}

#[test]
fn an_editor_that_forbids_pasting_is_filled_all_the_same() {
    let (_site, agent) = open(
        r#"<div contenteditable aria-label=Notes onpaste="return false"><p>a<p><br><p>b</div>"#,
    );
    assert_has!(agent.ok("snapshot", json!({})), r#": "a\n\nb""#);
    assert_has!(agent.fill("[contenteditable]", "one\n\ntwo"), r#"]: "one\n\ntwo""#);
}
