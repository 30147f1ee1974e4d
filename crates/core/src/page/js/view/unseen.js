// Which elements keep their line though a person does not see them, and what that line says of it.
import { INTERACTIVE, NAMED_BY_CONTENT } from "../dom/roles.js";
import { surfaceOf } from "../dom/surfaces.js";

/** @typedef {import("../dom/appearance.js").Appearance} Appearance */

/** Apps hide a real field by itself, and draw a better-looking one in its place.
 * @param {Element} el @param {Appearance} appearance */
function isRedrawnField(el, { hiding, hiddenBy }) {
  const isAlone =
    hiddenBy === el.parentElement && (hiddenBy?.textContent ?? "").trim() === (el.textContent ?? "").trim();
  return !!surfaceOf(el) || (el.matches("input,select,textarea") && (hiding === "clipped" || isAlone));
}

/** A faded control shows when the pointer comes near, and a clipped one when it has the focus.
 * @param {Element} el @param {string} role @param {Appearance} appearance A hidden one. */
export function isListed(el, role, appearance) {
  if (appearance.hiding === "clipped" || isRedrawnField(el, appearance)) return true;
  return appearance.hiding === "faded" && INTERACTIVE.has(role);
}

/** @param {Element} el @param {string} role @param {Appearance} appearance */
export function sightStates(el, role, appearance) {
  const hasOwnWords = INTERACTIVE.has(role) || NAMED_BY_CONTENT.has(role) || role === "img";
  if (!hasOwnWords) return [];
  const isUnseen =
    (appearance.hiding && !isRedrawnField(el, appearance)) || (appearance.isInkless && role === "heading");
  return [isUnseen && "unseen", appearance.isStruck && "struck"]
    .filter((state) => typeof state === "string" && state)
    .map(String);
}
