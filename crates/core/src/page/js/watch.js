// Notices what changes, so that only that part is walked again, and tells when the page is at rest.
import { isWithin, nextFrame, nextTask, parentOf, passwords } from "./dom.js";

/** Elements with a changed descendant. @type {Set<Element>} */
export const stale = new Set();
/** Elements whose whole subtree may look different. @type {Set<Element>} */
export const dirty = new Set();

/** @type {WeakMap<Element, number>} */
const churn = new WeakMap();
/** When each node last changed, and how many changes in a row came close together. @type {WeakMap<Node, {at: number, run: number}>} */
const rhythm = new WeakMap();
const observed = new WeakSet();
const observer = new MutationObserver(note);
const listeners = new AbortController();
/** Past this many marks, walking everything is as quick, and the sets stop holding removed nodes. */
const MAX_MARKS = 20000;

/** `at` is the time of the last change or scroll. `count` leaves out what ticks by itself. */
export const activity = { at: -Infinity, count: 0, overflowed: false };

/** @param {Document | ShadowRoot} root */
export function observe(root) {
  if (observed.has(root)) return;
  observed.add(root);
  observer.observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributes: true,
    attributeOldValue: true,
  });
  const options = { capture: true, passive: true, signal: listeners.signal };
  root.addEventListener("scroll", () => (activity.at = performance.now()), options);
  root.addEventListener("toggle", (event) => markDirty(/** @type {Element} */ (event.target)), options);
}

export function stopWatching() {
  observer.disconnect();
  listeners.abort();
}

/** Takes in changes that the observer has not been told of yet. */
export function catchUp() {
  note(observer.takeRecords());
}

/** @param {Element | null} el */
export function markStale(el) {
  for (; el && !stale.has(el); el = parentOf(el)) stale.add(el);
}

/** @param {Element} el */
export function markDirty(el) {
  dirty.add(el);
  markStale(el);
}

/** How many times anything in `el` has changed. @param {Element | null} el */
export function churnOf(el) {
  return (el && churn.get(el)) ?? 0;
}

/** @param {MutationRecord[]} records */
function note(records) {
  const now = performance.now();
  const counted = new Set();
  for (const record of records) {
    const { target, attributeName } = record;
    const el = target instanceof Element ? target : target instanceof ShadowRoot ? target.host : parentOf(target);
    if (!el) continue;
    if (attributeName === "type" && record.oldValue === "password") passwords.add(el);
    if (attributeName && el.getAttribute(attributeName) === record.oldValue) continue;
    if (attributeName) {
      markDirty(el);
      // Sibling selectors, as in `[aria-expanded] + ul`.
      const next = el.nextElementSibling;
      if (next && attributeName !== "style" && next.getElementsByTagName("*").length < 500) markDirty(next);
    }
    markStale(el);
    for (const added of record.addedNodes) if (added instanceof Element) markDirty(added);
    for (let up = /** @type {Element | null} */ (el); up && !counted.has(up); up = parentOf(up)) {
      counted.add(up);
      churn.set(up, churnOf(up) + 1);
    }
    const last = rhythm.get(target);
    if (last?.at !== now) rhythm.set(target, { at: now, run: last && now - last.at < 120 ? last.run + 1 : 0 });
    if ((last?.run ?? 0) < 30) activity.count++;
    activity.at = now;
  }
  if (stale.size > MAX_MARKS) {
    activity.overflowed = true;
    stale.clear();
    dirty.clear();
  }
}

const MOVING =
  /^(transform|translate|scale|rotate|offset|left|right|top|bottom|inset|margin|padding|(max|min)?(width|height))/i;
const REVEALING = /^(visibility|display|opacity|(max)?height|transform)/i;

/** @param {RegExp} properties @param {(el: Element) => boolean} concerns */
function animations(properties, concerns) {
  return document.getAnimations().filter(({ playState, effect }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
    if (!effect.target || !concerns(effect.target)) return false;
    const names = effect.getKeyframes().flatMap(Object.keys);
    return names.some((name) => name !== "offset" && properties.test(name));
  });
}

/** Whether `el` could be in motion. If not, it need not be watched for a frame. @param {Element} el */
export function mayMove(el) {
  catchUp();
  const root = el.getRootNode();
  if (root instanceof ShadowRoot && root.getAnimations().length) return true;
  return performance.now() - activity.at < 50 || animations(MOVING, () => true).length > 0;
}

/** Waits until a frame passes with no change, for at most `patience` ms.
 * @param {Element | null} target Its own transitions are feedback, and not waited for. @param {number} patience */
export async function rest(target, patience) {
  const deadline = performance.now() + patience;
  const matters = (/** @type {Element} */ el) => !target || !isWithin(el, target);
  const ending = (/** @type {Animation} */ { effect, currentTime }) =>
    Number(effect?.getComputedTiming().endTime) - Number(currentTime) < deadline - performance.now();
  for (let before = -1; performance.now() < deadline;) {
    catchUp();
    const running = animations(REVEALING, matters).filter(ending);
    if (before === activity.count && !running.length) return;
    before = activity.count;
    for (const { effect } of running) markDirty(/** @type {Element} */ (/** @type {KeyframeEffect} */ (effect).target));
    await Promise.all([nextFrame(), nextTask()]);
  }
}
