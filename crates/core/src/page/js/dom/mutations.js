// Notices what changes, so that only that part is walked again.
import { parentOf, passwords } from "./flat-tree.js";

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

/** To reshape is to change more than words. The counts leave out what ticks by itself. */
export const activity = {
  reshapedAt: -Infinity,
  scrolledAt: -Infinity,
  count: 0,
  reshapes: 0,
  overflowed: false,
};

/** @type {((records: MutationRecord[]) => void)[]} */
const watchers = [];
/** @type {[string, (event: Event) => unknown][]} */
const rootListeners = [];

/** @param {(records: MutationRecord[]) => void} watcher */
export function watchChanges(watcher) {
  watchers.push(watcher);
}

/** For an event that does not leave its shadow root. It must be called as the script loads.
 * @param {string} type @param {(event: Event) => unknown} listener */
export function listenInEveryRoot(type, listener) {
  rootListeners.push([type, listener]);
}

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
  root.addEventListener("scroll", () => (activity.scrolledAt = performance.now()), options);
  root.addEventListener("toggle", (event) => markDirty(/** @type {Element} */ (event.target)), options);
  root.addEventListener("transitionend", noteTransition, options);
  for (const [type, listener] of rootListeners) root.addEventListener(type, listener, options);
}

/** What has faded or slid away looks different, with no mutation. @param {Event} event */
function noteTransition(event) {
  const hides = /opacity|height|width|transform|visibility|rows/.test(
    /** @type {TransitionEvent} */ (event).propertyName,
  );
  if (hides && event.target instanceof Element && stale.size < MAX_MARKS) markDirty(event.target);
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
    const ticks = (last?.run ?? 0) >= 30;
    if (!ticks) activity.count++;
    if (attributeName || hasShape(record.addedNodes) || hasShape(record.removedNodes)) {
      if (!ticks) activity.reshapes++;
      activity.reshapedAt = now;
    }
  }
  if (stale.size > MAX_MARKS) {
    activity.overflowed = true;
    stale.clear();
    dirty.clear();
  }
  if (records.length) for (const watcher of watchers) watcher(records);
}

/** Loaders and trackers add and remove scripts all the time, and those take no room. @param {NodeList} nodes */
function hasShape(nodes) {
  for (const node of nodes) if (node instanceof Element && node.localName !== "script") return true;
  return false;
}
