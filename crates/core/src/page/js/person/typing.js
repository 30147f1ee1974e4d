// Makes fills, choices and key presses of what a person does in fields and on the keyboard.
import { closest, isEditable, squash } from "../dom/flat-tree.js";
import { codeBoxesFrom } from "../input/code-boxes.js";
import { fieldKind, fieldText } from "../input/fields.js";
import { nextTask } from "../settle/schedule.js";
import { isPrivate } from "./passwords.js";
import { know, reportAct } from "./report.js";

const MODIFIER = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/;
const EDITING_KEY = /^(Backspace|Delete|Home|End|Insert|Arrow\w+|[acvxyz])$/i;
const CLICKS_BY_KEY = "a[href],button,summary,input:is([type=submit],[type=button],[type=reset],[type=image])";

/** The field in hand, as it was before it was changed, and the text that was last reported of it.
 * @type {{el: Element, on: import("./report.js").Known, text: string | null, boxes: Element[]} | null} */
let editing = null;
/** Enter in a field clicks its form's button, which is no step of its own. */
let enterAt = -Infinity;

export function endEditing() {
  editing = null;
}

/** Notes a field that is about to change. An editor may cancel the input and draw the text itself. @param {Element} hit */
export function expectEdit(hit) {
  const el = isEditable(hit) ? (closest(hit, (each) => !each.parentElement?.isContentEditable) ?? hit) : hit;
  if (!/^(text|value)$/.test(fieldKind(el))) return;
  if (editing?.el !== el && !editing?.boxes.includes(el)) {
    const boxes = codeBoxesFrom(el);
    editing = { el, on: know(el), text: boxes.length ? "" : fieldText(el), boxes };
  }
  const own = editing;
  nextTask().then(() => own === editing && reportEdit());
}

function reportEdit() {
  if (!editing?.el.isConnected) return;
  const { el, on, boxes } = editing;
  const text = boxes.length ? boxes.map(fieldText).join("") : fieldText(el);
  if (text === null || text === editing.text) return;
  editing.text = text;
  const isHidden = boxes.length > 0 || isPrivate(el);
  reportAct(on, { did: "fill", text: isHidden ? null : isEditable(el) ? text.trimEnd() : text }, true);
}

/** @param {Element} el It has had an `input` event. */
export function noteInput(el) {
  if (el instanceof HTMLSelectElement) {
    const options = [...el.selectedOptions].map((option) => squash(option.label));
    reportAct(know(el), { did: "select", options });
  } else if (el instanceof HTMLInputElement && el.type === "file") {
    reportAct(know(el), { did: "upload", files: [...(el.files ?? [])].map((file) => file.name) });
  } else if (el instanceof HTMLInputElement && fieldKind(el) === "check") {
    reportAct(know(el), { did: "check", checked: el.checked });
  } else {
    const wasExpected = editing?.el === el;
    expectEdit(el);
    // A picker or autofill changes a field with no warning.
    if (!wasExpected && editing?.el === el) editing.text = null;
    reportEdit();
  }
}

/** @param {Element} el @param {KeyboardEvent} event */
export function noteKey(el, event) {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  if (event.isComposing || MODIFIER.test(key)) return;
  const [kind, isChord, isCharacter] = [fieldKind(el), ctrlKey || metaKey || altKey, [...key].length === 1];
  const press = () => {
    const held = [ctrlKey && "Control", metaKey && "Meta", altKey && "Alt", shiftKey && !isCharacter && "Shift"];
    const name = [...held.filter(Boolean), key === " " ? "Space" : key].join("+");
    const on = editing?.el === el ? editing.on : el === document.body ? null : know(el);
    endEditing();
    if (key === "Enter") enterAt = event.timeStamp;
    reportAct(on, { did: "key", key: name });
  };
  if (kind === "terminal") return isCharacter && !isChord ? reportAct(know(el), { did: "type", text: key }) : press();
  const hasOpenList = el.ariaExpanded === "true";
  if (key === "Tab" && !hasOpenList) return;
  if (kind === "text" || kind === "value") {
    reportEdit();
    const choosesFromList = hasOpenList && /^Arrow(Up|Down)$/.test(key);
    if (key === "Enter" && !isChord && !(el instanceof HTMLInputElement)) return noteNewLine(el, press);
    const isEdit = isChord ? !altKey && EDITING_KEY.test(key) : isCharacter || EDITING_KEY.test(key);
    return isEdit && !choosesFromList ? expectEdit(el) : press();
  }
  const setsValue = el.matches("select,input:is([type=checkbox],[type=radio],[type=file])") && key !== "Enter";
  const clicks = el.matches(CLICKS_BY_KEY) && (key === "Enter" || key === " ");
  const scrolls = el === document.body && /^( |Arrow\w+|Page\w+|Home|End)$/.test(key);
  if (isChord || !(setsValue || clicks || scrolls)) press();
}

/** Enter in a box of several lines begins a line, unless it sends the text and empties the box.
 * @param {Element} el @param {() => void} press */
function noteNewLine(el, press) {
  const had = fieldText(el)?.trim();
  nextTask().then(() => (had && !fieldText(el)?.trim() ? press() : (expectEdit(el), reportEdit())));
}

/** A click that a key has made. @param {Element} hit @param {MouseEvent} event */
export function noteClickByKey(hit, event) {
  if (hit.matches(CLICKS_BY_KEY) && event.timeStamp - enterAt > 100)
    reportAct(know(hit), { did: "click", button: "left", count: 1 });
}
