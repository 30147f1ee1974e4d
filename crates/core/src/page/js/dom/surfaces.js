// Controls that take keys in a box that nobody sees, and draw themselves elsewhere: code editors and terminals.
import { closest, parentOf } from "./flat-tree.js";

/** By the element that takes the keys: the whole control, and each line that it draws. */
const KNOWN = [
  { keys: ".native-edit-context,textarea.inputarea", root: ".monaco-editor", line: ".view-lines > .view-line" },
  { keys: "textarea.ace_text-input", root: ".ace_editor", line: ".ace_line" },
  { keys: ".CodeMirror > div > textarea", root: ".CodeMirror", line: ".CodeMirror-code .CodeMirror-line" },
  { keys: "textarea.xterm-helper-textarea", root: ".xterm", line: ".xterm-rows > div", isTerminal: true },
];

/** @typedef {{face: Element | null, isTerminal: boolean, text: () => string | null}} Surface */

/** @param {Element} el */
function isBigEnoughToUse(el) {
  const { width, height } = el.getBoundingClientRect();
  return width >= 16 && height >= 8;
}

/** An editor reuses its lines' nodes in any order. Null if it draws on a canvas. @param {NodeListOf<Element>} lines */
function drawnText(lines) {
  const placed = [...lines].map((line) => ({ top: line.getBoundingClientRect().top, text: line.textContent ?? "" }));
  const text = placed.sort((a, b) => a.top - b.top).map((line) => line.text);
  return text.length ? text.join("\n").replaceAll("\u00a0", " ").replaceAll("\u200b", "") : null;
}

/** @param {Element} el @returns {Surface | null} */
export function surfaceOf(el) {
  const { editContext } = /** @type {{editContext?: {text: string}}} */ (/** @type {unknown} */ (el));
  if (!editContext && el.localName !== "textarea") return null;
  for (const { keys, root, line, isTerminal = false } of KNOWN) {
    const face = el.matches(keys) && el.closest(root);
    if (face) return { face, isTerminal, text: () => drawnText(face.querySelectorAll(line)) };
  }
  if (!editContext) return null;
  const face = isBigEnoughToUse(el) ? null : closest(parentOf(el), isBigEnoughToUse);
  return { face, isTerminal: false, text: () => editContext.text };
}

/** What a person clicks to use a control whose own element is too small to see. @param {Element} el */
export function faceOf(el) {
  const isTinyComboBox = el.localName === "input" && el.role === "combobox" && !isBigEnoughToUse(el);
  const face = isTinyComboBox ? closest(parentOf(el), isBigEnoughToUse) : surfaceOf(el)?.face;
  return face && el.checkVisibility({ visibilityProperty: true }) ? face : null;
}
