//! Controls that get their input and do not take it.

use serde_json::json;
use tabwright_tests::*;

#[test]
fn a_slider_is_committed_by_a_key_or_by_a_release() {
    let (site, agent) = open(
        r#"<input id=key type=range max=10 value=2 onkeyup="saw(`key ${value}`, event)">
        <input id=hand type=range max=1000 value=900 onpointerup="saw(`hand ${value}`, event)">
        <div id=own role=slider tabindex=0 aria-valuenow=1 aria-valuemin=0 aria-valuemax=5 style="width: 20px; height: 20px"
          onkeydown="ariaValueNow++" onmouseup="saw(`own ${ariaValueNow}`, event)"></div>"#,
    );
    for (selector, value) in [("#key", "7"), ("#hand", "123"), ("#own", "3")] {
        assert_lacks!(agent.fill(selector, value), "unconfirmed");
    }
    assert_eq!(site.saw(), ["key 7", "hand 123", "own 3"]);
}

#[test]
fn a_click_that_a_redraw_has_lost_is_an_error() {
    let (site, agent) = open(
        r#"<input onblur="rest.replaceChildren(save)"><div id=rest><button id=save onclick="saw('saved', event)">Save</button></div>
        <div id=tabs onmousedown="innerHTML = '<p role=tab aria-selected=true>Two</p>'"><p role=tab aria-selected=false>Two</p></div>"#,
    );
    agent.fill("input", "a");
    assert_has!(agent.refused("click", json!({ "selector": "#save" }), "no_effect"), "click again");
    assert_eq!(site.saw(), [""; 0]);
    agent.click("#save");
    assert_eq!(site.saw(), ["saved"]);
    assert_lacks!(agent.click("[role=tab]"), "unconfirmed");
}

#[test]
fn a_label_stands_in_only_for_a_control_that_is_styled_away() {
    let (site, agent) = open(
        r#"<body onchange="saw(event.target.id)"><input id=covered type=checkbox>
        <label for=covered style="margin-left: 300px" onclick="saw('opened'); return false">Invoice</label>
        <div style="position: fixed; top: 0; left: 0; width: 200px; height: 60px">Notice</div><p style="height: 80px"></p>
        <input id=styled type=checkbox hidden><label for=styled>Fancy</label>
        <input id=linked type=radio hidden><label for=linked><a href=/away>Plan</a></label>
        <input id=busy type=checkbox hidden><label for=busy onclick="return false">Busy</label>"#,
    );
    agent.refused("click", json!({ "selector": "#covered" }), "click_intercepted");
    agent.refused("check", json!({ "selector": "#linked" }), "click_intercepted");
    assert_has!(agent.refused("click", json!({ "selector": "#busy" }), "no_effect"), "label");
    agent.click("#styled");
    assert_eq!((site.saw(), site.requests("/away").len()), (vec!["styled".into()], 0));
}

#[test]
fn a_value_that_the_page_changes_is_told() {
    let (site, agent) = open(
        r#"<input id=cents oninput="value = (value.replace(/\D/g, '') / 100).toFixed(2)">
        <input id=digits oninput="value = value.replace(/\D/g, '')"><input id=upper oninput="value = value.toUpperCase()">
        <input id=late value=1 oninput="setTimeout(() => { value = 5; why.append('Only 5 are left') }, 300)"><p id=why role=alert></p>
        <input id=undone type=checkbox onclick="fetch('/slow').then(() => checked = false)">
        <input id=code oninput="setTimeout(() => value = '', 300)"><input id=spin role=spinbutton aria-valuemin=1 aria-valuemax=9>"#,
    );
    site.route("/slow", |_| Response::text("").after(std::time::Duration::from_millis(300)));
    let refused = |tool, args| agent.refused(tool, args, "no_effect");
    assert_has!(refused("fill", json!({ "selector": "#cents", "value": "1234" })), "12.34");
    assert_has!(refused("type_text", json!({ "selector": "#digits", "text": "12a4" })), "124");
    assert_has!(
        agent.ok("type_text", json!({ "selector": "#upper", "text": "ab" })),
        "It now holds \"AB\""
    );
    assert_has!(refused("fill", json!({ "selector": "#late", "value": "9" })), "Only 5 are left");
    refused("check", json!({ "selector": "#undone" }));
    assert_has!(agent.fill("#code", "4711"), "unconfirmed");
    assert_has!(
        agent.refused("fill", json!({ "selector": "#spin", "value": "50" }), "not_actionable"),
        "1 to 9"
    );
}

#[test]
fn a_text_selector_aims_at_its_words() {
    let filler = "and so on ".repeat(400);
    let (site, agent) = open(&format!(
        r#"<p style="width: 200px" ondblclick="saw(getSelection().toString().trim(), event)">A ropeway and a rope {filler} with marmalade {filler}</p>"#
    ));
    for word in ["marmalade", "rope"] {
        agent.ok("click", json!({ "selector": format!("text={word}"), "count": 2 }));
        assert_eq!(site.saw(), [word]);
    }
}
