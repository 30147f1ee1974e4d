// Chrome draws a native list in a window of its own, which no screencast shows. So the viewer draws it.
import { squash } from "../dom/flat-tree.js";
import { observing, report } from "./report.js";

/** @type {HTMLSelectElement | null} */
let open = null;

/** Keeps a press or a key from opening Chrome's list, and reports that list instead.
 * @param {Element} el @param {Event} event */
export function offerList(el, event) {
  if (!observing.isRelayed || !(el instanceof HTMLSelectElement) || el.multiple || el.size > 1 || el.disabled) return;
  if (getComputedStyle(el).appearance === "base-select") return;
  event.preventDefault();
  el.focus();
  open = el;
  const options = [...el.options].map((option) => [squash(option.label), !option.matches(":disabled,[hidden]")]);
  report({ kind: "list", frame: observing.frame, options, selected: el.selectedIndex });
}

/** Returns the list, if it has that option to choose. @param {number} index */
export function openListWith(index) {
  return open?.isConnected && open.options[index]?.matches(":enabled") ? open : null;
}
