//! Editors, terminals and canvases, which are not the fields that they seem.

use serde_json::json;
use tabwright_tests::*;

use super::press;

#[test]
fn an_editor_with_an_edit_context_is_shown_typed_into_and_filled() {
    let (_site, agent) = open(
        r#"<div style="position: relative; width: 300px; height: 80px" onmousedown="keys.focus(); return false">
          <div id=keys role=textbox aria-label=Code tabindex=0 style="position: absolute; width: 0; height: 0"></div><pre id=lines></pre></div>
        <script>
          const context = keys.editContext = new EditContext({ text: "a = 1" });
          const draw = context.ontextupdate = () => lines.textContent = context.text;
          keys.onpaste = (event) => {
            context.updateText(context.selectionStart, context.selectionEnd, event.clipboardData.getData("text/plain"));
            draw();
            return false;
          };
          keys.onkeydown = ({ key, ctrlKey, metaKey }) => {
            if (!ctrlKey && !metaKey) return;
            context.updateSelection(key === "a" ? 0 : context.text.length, context.text.length);
            return false;
          };
          draw();
        </script>"#,
    );
    let editor = agent.find("textbox \"Code\"");
    assert_has!(agent.snapshot(), "]: a = 1");
    agent.ok("type_text", json!({ "selector": editor, "text": " + 2" }));
    assert_eq!(agent.eval("context.text"), "a = 1 + 2");
    agent.click(&editor);
    agent.fill(&editor, "b = 3\nc = b");
    assert_eq!(agent.eval("context.text"), "b = 3\nc = b");
}

#[test]
fn words_are_selected_for_a_shortcut_to_act_on() {
    let (_site, agent) = open(
        "<div id=story contenteditable><p>The ferry left at <i>first</i> light.<p>The ferry came back.</div><textarea>one two</textarea>",
    );
    agent.ok("select", json!({ "selector": "#story", "words": "at first light" }));
    assert_has!(press(&agent, "Control+b"), "formatting changed");
    let twice = json!({ "selector": "#story", "words": "ferry" });
    assert_has!(agent.refused("select", twice, "not_actionable"), "2 times", "nth");
    agent.refused("select", json!({ "selector": "#story", "words": "barge" }), "not_actionable");
    agent.ok("select", json!({ "selector": "#story", "words": "ferry", "nth": 2 }));
    agent.ok("type_text", json!({ "text": "barge" }));
    assert_eq!(
        agent.eval("story.innerHTML"),
        "<p>The ferry left <b>at <i>first</i> light</b>.</p><p>The barge came back.</p>"
    );
    agent.ok("select", json!({ "selector": "textarea", "words": "two" }));
    press(&agent, "Backspace");
    assert_eq!(agent.eval("document.querySelector('textarea').value"), "one ");
}

#[test]
fn a_terminal_and_a_canvas_say_what_they_are() {
    let (_site, agent) = open(
        r#"<div class=xterm style="height: 60px"><textarea class=xterm-helper-textarea aria-label=Shell style="width: 0; height: 0; opacity: 0"
          onkeydown="if (event.key === 'Enter') screenLines.insertAdjacentHTML('beforeend', '<div>notes.txt</div>'); return false"></textarea>
          <div id=screenLines class=xterm-rows aria-hidden=true><div>$ ready</div></div></div><canvas></canvas>"#,
    );
    assert_has!(
        agent.snapshot(),
        "textbox \"Shell\" [terminal",
        "$ ready",
        "canvas; read it with screenshot"
    );
    let refused =
        agent.refused("fill", json!({ "selector": "textarea", "value": "ls" }), "not_actionable");
    assert_has!(refused, "type_text");
    assert_has!(
        agent.ok("type_text", json!({ "selector": "textarea", "text": "ls", "submit": true })),
        "notes.txt"
    );
}
