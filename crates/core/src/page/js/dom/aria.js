// An element's ARIA properties: its attributes, or else what a custom element has told Chrome alone.
import { internalsOf } from "../outcome/hooks.js";

/** @type {Map<Element, Map<string, string>>} */
const asked = new Map();

/** The page may have run since they were asked for. */
export function forgetInternals() {
  asked.clear();
}

/** @param {Element} el @param {string} name An attribute's. */
export function ariaOf(el, name) {
  return el.getAttribute(name) ?? (el.localName.includes("-") ? (internals(el).get(name) ?? null) : null);
}

/** @param {Element} el A custom element. */
export function internals(el) {
  const known = asked.get(el) ?? new Map(internalsOf(el));
  asked.set(el, known);
  return known;
}
