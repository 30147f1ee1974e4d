// Tells the host what a person does, at once, so that nothing is lost when their click leaves the page.
import { closest, hasMoreThan } from "../dom/flat-tree.js";
import { INTERACTIVE } from "../dom/roles.js";
import { descriptionOf, entryOf, idFor } from "../locate/refs.js";
import { listening } from "../view/clickable.js";
import { refresh } from "../view/tree.js";

/** @typedef {{id: number, description: ReturnType<typeof descriptionOf>}} Known */

/** Past these, what was clicked is the page's background and not a thing on it. */
const [MAX_ELEMENTS_IN_THING, MAX_CHARS_IN_THING] = [30, 200];

export const observing = { frame: "", isTeaching: false, isRelayed: false };

/** The host adds the function to our world alone. @param {object} what */
export function report(what) {
  Reflect.get(globalThis, "reportPerson")?.(JSON.stringify([observing.frame, what]));
}

/** @param {Known | null} on @param {{did: string} & Record<string, unknown>} doing */
export function reportAct(on, doing, isInField = false) {
  report({ kind: "act", on, isInField, ...doing });
}

/** An element as an agent's action would describe it. @param {Element} el @returns {Known} */
export function know(el) {
  refresh(false);
  const id = idFor(el);
  return { id, description: descriptionOf(id) };
}

/** The element that an agent would name in order to click there. @param {Element} hit */
export function thingAt(hit) {
  refresh(false);
  const isSmall = (/** @type {Element} */ el) =>
    !hasMoreThan(el, MAX_ELEMENTS_IN_THING) && (el.textContent ?? "").length <= MAX_CHARS_IN_THING;
  const control = closest(hit, (el) => INTERACTIVE.has(entryOf(el)?.role ?? ""));
  // A list or a grid takes clicks for its parts, which are what was meant.
  if (control && (isSmall(control) || !/^(listbox|gridcell|clickable)$/.test(entryOf(control)?.role ?? "")))
    return control;
  const reacts = (/** @type {Element} */ el) => entryOf(el) || listening.get(el) === "click";
  const thing = closest(hit, (el) => reacts(el) && isSmall(el)) ?? closest(hit, (el) => el instanceof HTMLElement);
  return thing && thing !== document.body && thing !== document.documentElement && isSmall(thing) ? thing : null;
}
