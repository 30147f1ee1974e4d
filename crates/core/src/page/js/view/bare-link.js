// Most lines of a long page are links that hold only words. One look at such a link answers every question of a walk.
import { ORDINARY } from "../dom/appearance.js";
import { squash } from "../dom/flat-tree.js";
import { stylingOf } from "../dom/style-hints.js";

/** Attributes that say nothing of a role or a state, and name a link only if it has no words. */
const SILENT_ATTRIBUTES = new Set(["class", "id", "title", "target", "rel"]);

/** The words of a link that is shown as it is written, with no state. Empty for any other element.
 * @param {Element} el @param {CSSStyleDeclaration} style @param {import("./tree.js").Inherited} inherited */
export function wordsOfBareLink(el, style, inherited) {
  if (!inherited.isVisible || inherited.appearance !== ORDINARY || !(el instanceof HTMLAnchorElement)) return "";
  if (el.firstElementChild || stylingOf(el, inherited.isUnderNoHost)) return "";
  let hasAddress = false;
  for (const name of el.getAttributeNames()) {
    if (name === "href") hasAddress = true;
    else if (!SILENT_ATTRIBUTES.has(name) && !name.startsWith("data-")) return "";
  }
  if (!hasAddress || style.display !== "inline") return "";
  const words = el.textContent ?? "";
  return words === squash(words) ? words : "";
}
