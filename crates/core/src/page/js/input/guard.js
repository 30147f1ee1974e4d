// Watches our own input arrive. What would land on another element is stopped before the page acts on it.
import { closest, elementAt, focusedElement, isWithin, parentOf, shadowOf } from "../dom/flat-tree.js";
import { isControl, pointOn, reaches } from "./aim.js";
import { watchHitTest } from "./hit-test.js";
import { notePress } from "./press.js";

/**
 * @typedef {object} Guard
 * @property {Element} el
 * @property {Set<string>} arrived  The types of event that reached it.
 * @property {Element | null} stray Where stopped input would have gone.
 * @property {Map<string, Event>} latest  The last event of each type, wherever it went.
 * @property {boolean} [stayedAtLabel] A click on its label was not passed on to it.
 * @property {number} keys
 * @property {() => boolean} [hitTestHolds] Whether the point that was aimed at is still known to reach it.
 * @property {AbortController} end
 */

/** @type {Guard | null} */
export let guard = null;

/** A guard that its caller forgot must not block the person at the keyboard. */
const MAX_IDLE_MS = 5000;

export function disarm() {
  guard?.end.abort();
}

/** @param {Element} el @param {string[]} types @param {(event: Event, guard: Guard) => boolean} allows */
function arm(el, types, allows) {
  disarm();
  /** @type {Guard} */
  const own = (guard = { el, arrived: new Set(), latest: new Map(), stray: null, keys: 0, end: new AbortController() });
  let last = performance.now();
  const listener = (/** @type {Event} */ event) => {
    if (!event.isTrusted) return;
    if (event.timeStamp - last > MAX_IDLE_MS) return own.end.abort();
    last = performance.now();
    own.latest.set(event.type, event);
    if (allows(event, own)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of types) addEventListener(type, listener, { capture: true, passive: false, signal: own.end.signal });
  return own;
}

/** From outside, an event in a closed root seems to be the host's. @param {Event} event */
export function targetOf(event) {
  const target = /** @type {Element} */ (event.composedPath()[0]);
  if (!(target instanceof Element) || !shadowOf(target)) return target instanceof Element ? target : null;
  return event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : focusedElement();
}

const POINTER_EVENTS = [
  ..."pointermove pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" "),
  ...["touchend", "dragover", "drop"],
];

/** @param {Element} el */
export function guardPointer(el) {
  const armed = arm(el, POINTER_EVENTS, (event, own) => {
    const target = targetOf(event);
    const pressed = own.arrived.has("pointerdown");
    // Chrome passes a click on a label on as a second one.
    if (event.type === "click" && el.matches("input[type=checkbox],input[type=radio]"))
      own.stayedAtLabel = own.stayedAtLabel !== false && target !== el;
    if (reaches(target, el, true) && !(own.stray && !pressed)) return !!own.arrived.add(event.type);
    if (/^(pointermove|dragover|drop)$/.test(event.type)) return true;
    // After a good press the page may have put anything under the pointer. Only another control is kept from it.
    const control = closest(target, isControl);
    const forwarded = el instanceof HTMLLabelElement || el.querySelector("label") || el.closest("label");
    if (pressed && (!control || isWithin(el, control) || forwarded || own.arrived.has("click"))) return true;
    own.stray ??= target;
    return false;
  });
  armed.hitTestHolds = watchHitTest(el);
  notePress(el);
}

/** Watches without stopping anything, for a hover or the start of a drag. @param {Element} el */
export function witnessPointer(el) {
  arm(el, POINTER_EVENTS, (event, own) => !reaches(targetOf(event), el, true) || !!own.arrived.add(event.type));
}

/** A sortable list makes room as the drag passes, and then what lies under the pointer is the dragged item or the list.
 * @param {Element} el @param {Element | null} dragged */
export function witnessDrop(el, dragged) {
  arm(el, ["drop"], (event, own) => {
    const target = targetOf(event);
    const madeRoom = target === parentOf(el) || (!!dragged && isWithin(target, dragged));
    return !(madeRoom || reaches(target, el, true)) || !!own.arrived.add("drop");
  });
}

/** Where the guarded element has moved since the press, if the pointer is no longer on it.
 * @param {{x: number, y: number}} point */
export function follow(point) {
  if (!guard?.el.isConnected || guard.hitTestHolds?.()) return null;
  if (reaches(elementAt(point.x, point.y), guard.el, true)) return null;
  const moved = pointOn(guard.el, true);
  return "blocked" in moved ? null : moved;
}

/** @param {Element} el */
export function guardKeys(el) {
  arm(el, ["keydown", "keypress", "beforeinput"], (event, own) => {
    const target = targetOf(event);
    if (!own.stray && target && !isWithin(target, own.el) && event.type === "keydown" && handsOver(own.el, target))
      own.el = target;
    // A key's handler may move the focus on purpose, before the key's text follows.
    const follows = event.type !== "keydown" && own.keys > 0;
    if (own.stray || !(follows || isWithin(target, own.el))) {
      own.stray ??= target;
      return false;
    }
    if (event.type === "keydown") own.keys++;
    return !!own.arrived.add(event.type);
  });
}

/** Whether typing is meant to go on in `next`: the next box of a code, or the same field drawn again.
 * @param {Element} field @param {Element} next */
function handsOver(field, next) {
  if (!(field instanceof HTMLInputElement)) return !field.matches("textarea,[contenteditable]") || !field.isConnected;
  if (!(next instanceof HTMLInputElement)) return false;
  if (!field.isConnected) return next.value === field.value;
  const full = field.maxLength > 0 && field.value.length >= field.maxLength;
  return (
    full ||
    (field.value.length === 1 &&
      next.value === "" &&
      next.parentElement === field.parentElement &&
      next.clientWidth < 80)
  );
}
