// Passes keys, pasted text and an input method's text on. They are taken by a box that nobody sees.
import { byId } from "./dom.js";
import { isInControl, onChange, relay } from "./sessions.js";

export const keyboard = byId("keyboard", HTMLTextAreaElement);
const showKeyboard = byId("show-keyboard");

/** The key code that an input method, or a phone's keyboard, gives to every key. */
const COMPOSING = 229;
/** A phone's keyboard reports Backspace only if there is something to delete. */
const FILLER = " ";
const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);

/** As Chrome's protocol has them. @param {KeyboardEvent | MouseEvent} event */
export const modifiersOf = ({ altKey, ctrlKey, metaKey, shiftKey }) =>
  +altKey | (+ctrlKey << 1) | (+metaKey << 2) | (+shiftKey << 3);

/** @param {KeyboardEvent} event */
function relayKey(event) {
  const { key, code, keyCode } = event;
  const isDown = event.type === "keydown";
  const isPaste =
    ((event.ctrlKey || event.metaKey) && key.toLowerCase() === "v") || (event.shiftKey && key === "Insert");
  if (event.isComposing || keyCode === COMPOSING || key === "Dead" || isPaste) return;
  event.preventDefault();
  if (key === "F6") return isDown && byId("address").focus();
  // These modifiers only chose the character.
  const isTyped = [...key].length === 1 && (event.getModifierState("AltGraph") || (IS_APPLE && event.altKey));
  relay({ kind: "key", key, code, keyCode, modifiers: isTyped ? 0 : modifiersOf(event), isDown });
}

/** @param {string} key @param {number} keyCode */
function press(key, keyCode) {
  for (const isDown of [true, false]) relay({ kind: "key", key, code: key, keyCode, modifiers: 0, isDown });
}

keyboard.onkeydown = keyboard.onkeyup = relayKey;
keyboard.onfocus = () => (keyboard.value = FILLER);
keyboard.addEventListener("paste", (event) => {
  event.preventDefault();
  const text = event.clipboardData?.getData("text/plain");
  if (text) relay({ kind: "paste", text });
});
keyboard.addEventListener("beforeinput", (event) => {
  if (event.isComposing || event.inputType.includes("Composition")) return;
  event.preventDefault();
  if (event.inputType === "deleteContentBackward") press("Backspace", 8);
  else if (/^insert(LineBreak|Paragraph)$/.test(event.inputType)) press("Enter", 13);
  else if (event.data) relay({ kind: "text", text: event.data });
});
keyboard.addEventListener("compositionupdate", ({ data }) => relay({ kind: "composition", text: data }));
keyboard.addEventListener("compositionend", ({ data }) => {
  relay({ kind: data ? "text" : "composition", text: data });
  keyboard.value = FILLER;
});

showKeyboard.onclick = () => keyboard.focus();

onChange(() => {
  keyboard.disabled = !isInControl();
  showKeyboard.hidden = !isInControl() || !matchMedia("(pointer: coarse)").matches;
});
