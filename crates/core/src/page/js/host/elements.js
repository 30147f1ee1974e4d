// How the host names elements and points, and which element its action is on.
import { describe } from "../input/aim.js";
import { currentRoute } from "../locate/context.js";
import { descriptionOf, entries } from "../locate/refs.js";
import { beginAction } from "../outcome/action.js";
import { noteAction } from "../settle/quiet.js";

/** @typedef {import("../input/aim.js").Point} Point */

/** @type {Map<string, WeakRef<HTMLElement>>} */
export const frameElements = new Map();
/** The element of the action in hand, and the one before it, which the pointer has now left. */
export const acted = {
  on: /** @type {Element | null} */ (null),
  before: /** @type {Element | null} */ (null),
  route: "",
  changes: 0,
  hasPasted: false,
};

export class Detached extends Error {}

/** @param {number} id */
export function elementFor(id) {
  const el = entries[id - 1]?.el;
  if (!el?.isConnected) throw new Detached();
  return el;
}

/** @param {string} frameId */
export function frameElementFor(frameId) {
  const el = frameElements.get(frameId)?.deref();
  if (!el?.isConnected) throw new Detached();
  return el;
}

/** An action's target goes with its description, which the input may outdate. @param {Element} el */
export function describeTarget(el) {
  const described = describe(el);
  return { ...described, description: descriptionOf(described.id) };
}

/** @param {number} id */
export function actOn(id) {
  const el = elementFor(id);
  if (el !== acted.on) acted.before = acted.on;
  acted.on = el;
  acted.route = currentRoute();
  beginAction();
  noteAction();
  return el;
}

/** Input is sent in the coordinates of the visual viewport; a frame's are fractions of its size. @param {Point} point */
export function outward({ x, y }) {
  if (window !== top) return { x: x / innerWidth, y: y / innerHeight };
  return { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
}

/** @param {{x: number, y: number, width: number, height: number}} box */
export const cornersOf = (box) => [outward(box), outward({ x: box.x + box.width, y: box.y + box.height })];
