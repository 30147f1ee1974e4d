// Which elements react to a pointer though no role says so.
import { closest, parentOf } from "../dom/flat-tree.js";
import { NAMED_BY_CONTENT, roleOf } from "../dom/roles.js";
import { holdsControl } from "./lines.js";

/** @typedef {import("./tree.js").Part} Part */

/** Elements that listen for a pointer or a drop, as found over CDP. @type {WeakMap<Element, "click" | "other">} */
export const listening = new WeakMap();

/** @param {Element} el @param {boolean} pointer It sets a pointing cursor of its own. @param {Part[]} inner */
export function isClickable(el, pointer, inner) {
  const listens = listening.get(el) === "click" || el.hasAttribute("onclick") || isListenedFor(el, inner);
  const focusable = el.hasAttribute("tabindex") && /** @type {HTMLElement} */ (el).tabIndex >= 0;
  const draggable = el.getAttribute("draggable") === "true";
  if (el instanceof HTMLLabelElement && el.control) return !el.control.checkVisibility({ visibilityProperty: true });
  if (!(pointer || listens || focusable || draggable) || el === document.body || el === document.documentElement)
    return false;
  if (pointer || draggable) return true;
  // Else it is a container that listens on behalf of what it holds.
  return !inner.some((part) => typeof part !== "string" && holdsControl(part)) && (el.textContent ?? "").length < 400;
}

/** A sortable list listens on behalf of its items, which look alike. One that holds something named has a ref there.
 * @param {Element} el @param {Part[]} inner */
function isListenedFor(el, inner) {
  if (listening.get(/** @type {Element} */ (el.parentNode)) !== "click") return false;
  const other = el.nextElementSibling ?? el.previousElementSibling;
  const isItem = /^(li|tr)$/.test(el.localName) || (el.classList.length && other?.classList[0] === el.classList[0]);
  if (!isItem || !el.textContent?.trim() || getComputedStyle(el).display === "inline") return false;
  const isNamed = (/** @type {Part} */ part) => typeof part !== "string" && part.name;
  return !inner.some(isNamed) && !closest(parentOf(el), (up) => NAMED_BY_CONTENT.has(roleOf(up) ?? ""));
}

/** Chrome calls an `a` that listens a link, with or without an address. @param {Element} el */
export function reactingRole(el) {
  const isLink = el.localName === "a" && !el.hasAttribute("role") && listening.get(el) === "click";
  return isLink ? "link" : "clickable";
}
