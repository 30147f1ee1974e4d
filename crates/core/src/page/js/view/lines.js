// Makes the lines of a snapshot from what the walk gathers, and drops what they would say twice.
import { squash } from "../dom/flat-tree.js";
import { INTERACTIVE, NAMED_BY_CONTENT, statesOf } from "../dom/roles.js";
import { hintFor } from "./hint.js";
import { spellMarks } from "./marks.js";
import { foldRow } from "./rows.js";
import { tree } from "./tree.js";

/** @typedef {import("./tree.js").Line} Line */
/** @typedef {import("./tree.js").Part} Part */

export const BREAK = "\n";
/** The edge of an inline box. It parts words, but not a word from its punctuation. */
export const GAP = "\u2063";

export const ON_CANVAS = "drawn on a canvas; read it with screenshot";

/** Ids are given after the walk. Until then, this marks the lines that will get one. */
const PENDING = -1;

/** @param {string} role @param {string} name @param {string} value @param {Element | null} el @returns {Line} */
export function newLine(role, name, value, el) {
  return { role, name, value, states: [], children: [], el, id: el ? PENDING : 0, walk: tree.walk };
}

/** @param {HTMLSelectElement} select */
export function optionLines(select) {
  /** @type {Line[]} */
  const lines = [];
  /** @type {Element | null} */
  let lastGroup = null;
  for (const option of select.options) {
    const group = option.closest("optgroup");
    if (option.hidden || group?.hidden) continue;
    if (group && group !== lastGroup) lines.push(newLine("group", squash(group.label), "", null));
    lastGroup = group;
    const line = newLine("option", squash(option.label), "", null);
    line.states = statesOf(option, "option");
    (group ? lines[lines.length - 1].children : lines).push(line);
  }
  return lines;
}

/** A terminal has a line for each of its own, so that a diff holds only its new output. @param {string | null} text */
export function terminalLines(text) {
  if (text === null) return [newLine("note", "", ON_CANVAS, null)];
  return text.split("\n").flatMap((row) => (row.trim() ? newLine("text", "", row.trimEnd(), null) : []));
}

/** Turns running text into lines. @param {Part[]} list @param {boolean} pre */
export function joinText(list, pre) {
  /** @type {Line[]} */
  const lines = [];
  let text = "";
  let gap = false;
  for (let i = 0; i <= list.length; i++) {
    const part = i < list.length ? list[i] : null;
    if (part === GAP) gap = !/[([]$/.test(text);
    else if (typeof part === "string" && (pre || part !== BREAK)) {
      text += gap && !/^[,.;:!?)\]]+(\s|$)/.test(part) ? ` ${part}` : part;
      gap = false;
    } else {
      if (text && (!pre || !part)) {
        const value = spellMarks(pre ? text.replace(/^\n+/, "").trimEnd() : squash(text));
        if (value) lines[pre ? "unshift" : "push"](newLine("text", "", value, null));
        text = "";
      }
      if (part && typeof part !== "string") lines.push(part);
    }
  }
  if (lines.length < 2) return lines;
  return lines.filter(
    (line, i) => line.role !== "text" || !(isLabelOf(line, lines[i + 1]) || isLabelOf(line, lines[i - 1])),
  );
}

/** A label beside its control says the same thing twice. @param {Line} text @param {Line | undefined} other */
function isLabelOf(text, other) {
  return other?.name === text.value && other.role !== "link" && INTERACTIVE.has(other.role);
}

/** Drops what a line says twice, and lines that say nothing. @param {Line} line @param {boolean} hasRef @returns {Part[]} */
export function prune(line, hasRef) {
  if (line.role === "row") foldRow(line);
  const wrapped = hasRef && line.children.length === 1 && unwrap(line);
  if (wrapped) return [wrapped];
  if (line.name) {
    const fromContent = NAMED_BY_CONTENT.has(line.role) || line.role === "clickable";
    const repeats = (/** @type {Line} */ child) =>
      !holdsControl(child) &&
      !child.children.length &&
      (fromContent ? line.name.includes(child.value || child.name) : line.name === child.value);
    // The parts of a web component's button inherit its cursor, or set it again.
    const isOwnPart = (/** @type {Line} */ child) =>
      /^(button|link|checkbox|radio|switch|menuitem\w*|option)$/.test(line.role) &&
      child.role === "clickable" &&
      !child.name &&
      !child.children.length;
    const isOwnHeading = (/** @type {Line} */ child) =>
      child.role === "heading" && !child.value && child.states.length <= 1 && line.name.includes(child.name);
    // A button's heading is in its name, which leaves only the links in that heading to tell of.
    if (line.role === "button")
      line.children = line.children.flatMap((child) => (isOwnHeading(child) ? child.children : child));
    line.children = line.children.filter((child) => !repeats(child) && !isOwnPart(child));
  }
  const [only] = line.children.length === 1 ? line.children : [];
  if (only?.role === "text" && !line.value) {
    // A named button's arrow or cross adds nothing.
    if (line.role !== "button" || !line.name || /[\p{L}\p{N}]|../u.test(only.value)) line.value = only.value;
    line.children = [];
  }
  const isMute = hasRef && !line.name && !line.value && !line.children.length;
  if (isMute && line.el && /^(button|clickable|group|link)$/.test(line.role)) line.value = hintFor(line.el);
  if (hasRef || line.value || line.states.length || line.role === "iframe") return [line];
  if (only && /^(listitem|paragraph)$/.test(line.role)) return [only];
  if (line.role === "paragraph" && !line.children.length) return [BREAK];
  return line.children.length || /^(cell|columnheader|rowheader|img|video)$/.test(line.role) ? [line] : [BREAK];
}

/** Makes one line of a control that is drawn with two elements, which both react. Returns the inner if that is it.
 * @param {Line} line It has one child. */
function unwrap(line) {
  const [child] = line.children;
  if (!child.name || child.children.length) return null;
  if (child.role === "clickable" && /^(button|combobox|link|menuitem|option|tab)$/.test(line.role))
    line.children = [newLine("text", "", child.name, null)];
  const isBare =
    line.role === "clickable"
      ? line.name === child.name && !line.states.length
      : line.role === "listitem" && !line.name && String(line.states) === "clickable";
  return isBare && /^(button|menuitem|option|tab)$/.test(child.role) ? child : null;
}

/** @param {Line} line @returns {boolean} */
export function holdsControl(line) {
  return INTERACTIVE.has(line.role) || line.children.some(holdsControl);
}
