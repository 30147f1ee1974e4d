// What lies in front of what: modal dialogs, and content that a page calls hidden while it is in plain sight.
import { closest, elementAt, isWithin, parentOf } from "./flat-tree.js";
import { hasIconFont } from "./generated-text.js";
import { INTERACTIVE, NAMED_BY_CONTENT, roleOf } from "./roles.js";

/** These draw a second copy of what their own line says. */
const DRAWS_A_COPY = ".monaco-editor,.xterm,.cm-editor,.CodeMirror,.ace_editor,.katex,mjx-container,label,svg";

/** Whether a dialog shuts the rest of the page off. @param {Element} el */
export function isModal(el) {
  if (el.matches(":modal,[aria-modal=true]")) return true;
  return el.matches("[role=dialog],[role=alertdialog]") && hasBackdrop() && isOnTop(el);
}

function hasBackdrop() {
  const fillsViewport = (/** @type {Element} */ el) =>
    el.clientWidth > innerWidth * 0.9 &&
    el.clientHeight > innerHeight * 0.9 &&
    getComputedStyle(el).position === "fixed";
  return (
    !!closest(elementAt(1, innerHeight / 2), fillsViewport) ||
    getComputedStyle(document.body ?? document.documentElement).pointerEvents === "none"
  );
}

/** Whether the middle of its part of the viewport shows it. @param {Element} el */
export function isOnTop(el) {
  const { left, top, right, bottom } = el.getBoundingClientRect();
  const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
  return isWithin(elementAt(x, (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2), el);
}

/** Whether a person reads words in an element that has `aria-hidden`. Its proper uses are icons, copies of what a
 * name says, slides out of view, and the page behind a dialog. @param {Element} el */
export function isReadDespiteAriaHidden(el) {
  if (!/[\p{L}\p{N}]/u.test(el.textContent ?? "") || !el.checkVisibility() || el.closest(DRAWS_A_COPY)) return false;
  const isNamedByIt = (/** @type {Element} */ up) => {
    const role = roleOf(up) ?? "";
    return NAMED_BY_CONTENT.has(role) || INTERACTIVE.has(role);
  };
  if (hasIconFont(getComputedStyle(el)) || closest(parentOf(el), isNamedByIt)) return false;
  const { left, top, right, bottom, width, height } = el.getBoundingClientRect();
  if (!width || !height || right <= 0 || left >= innerWidth) return false;
  return top >= innerHeight || bottom <= 0 ? !hasBackdrop() : isOnTop(el);
}
