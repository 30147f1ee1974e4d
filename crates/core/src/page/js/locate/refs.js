// A ref stands for the identity that the agent saw, as `locator.js` defines it, not for a node that a page may recycle.
import { isVisible, parentOf } from "../dom/flat-tree.js";
import { churnOf } from "../dom/mutations.js";
import { nameOf } from "../dom/names.js";
import { roleOf } from "../dom/roles.js";
import { afterReply } from "../host/after-reply.js";
import { NO_CONTEXT, contextOf, currentRoute } from "./context.js";
import { contextWords, elementDescription, identityKey, labelKey } from "./locator.js";
import { isApart, surroundingsOf } from "./surroundings.js";

/** @typedef {import("./context.js").Context} Context */
/** @typedef {{el: Element, role: string, name: string, id: number}} Sighting */
/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {Element | null} el  Null while nothing on the page fits.
 * @property {WeakRef<Element>} [former]  The node that stood for it before it showed something else.
 * @property {string} role
 * @property {string} name
 * @property {Context} context
 * @property {string} key        The `identityKey` of the role, name and context above.
 * @property {string} route
 * @property {number} churn       How often its scope had changed when it was seen.
 * @property {boolean} twin       Another element had the same key, so the key cannot find it again.
 */
/** @typedef {{seen: Sighting, context: Context, key: string, before: Entry | undefined}} Unbound */

/** By id, which starts at 1. @type {Entry[]} */
export const entries = [];
/** @type {WeakMap<Element, Entry>} */
const byElement = new WeakMap();
/** @type {Map<string, Entry>} */
const byKey = new Map();
/** The keys that two entries have ever had at once. Only for these need all entries be searched. @type {Set<string>} */
const sharedKeys = new Set();

/** The entry that `el` stands for now. @param {Element} el */
export function entryOf(el) {
  const entry = byElement.get(el);
  return entry?.el === el ? entry : undefined;
}

/** An element as a walk would report it. @param {Element} el @returns {Sighting} */
export function sight(el) {
  const role = roleOf(el) ?? entryOf(el)?.role ?? "generic";
  return { el, role, name: nameOf(el, role), id: 0 };
}

/** Whether the entry's element is on the page and unchanged. @param {Entry} entry */
export function isIntact(entry) {
  return !!entry.el?.isConnected && identityKey(sight(entry.el), contextOf(entry.el, new Map())) === entry.key;
}

/** Gives each sighting its id. They are taken together, since a ref may only move to the one element that fits.
 * @param {Sighting[]} sightings */
export function register(sightings) {
  const memo = new Map();
  const route = currentRoute();
  /** @type {Unbound[]} */
  const unbound = [];
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const seen of sightings) {
    const context = contextOf(seen.el, memo);
    const key = identityKey(seen, context);
    const before = entryOf(seen.el);
    if (before?.key === key) {
      seen.id = before.id;
      before.route = route;
      continue;
    }
    if (before) Object.assign(before, { el: null, former: new WeakRef(seen.el) });
    unbound.push({ seen, context, key, before });
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const unmatched = unbound.filter((item) => {
    const old = byKey.get(item.key);
    const inherits = old && !old.twin && !old.el?.isConnected && old.route === route && counts.get(item.key) === 1;
    if (inherits) bind(old, item, route);
    return !inherits;
  });
  /** @type {Map<string, string[]> | undefined} */
  let peers;
  for (const item of unmatched) {
    const { before } = item;
    const keeps = before && !before.el && isSameThing(before, item, (peers ??= contextsByLabel(unmatched)));
    bind(keeps ? before : newEntry(), item, route);
  }
}

/** In a document's first view every ref is new, so the reply need not wait for their contexts.
 * They are read in the same task, before the page can change. @param {Sighting[]} sightings */
export function registerAfterReply(sightings) {
  if (entries.length) return register(sightings);
  for (const seen of sightings) seen.id = newEntry().id;
  afterReply(() => {
    const [memo, route] = [new Map(), currentRoute()];
    for (const seen of sightings) {
      const context = contextOf(seen.el, memo);
      bind(entries[seen.id - 1], { seen, context, key: identityKey(seen, context) }, route);
    }
  });
}

function newEntry() {
  const entry = /** @type {Entry} */ ({ id: entries.length + 1, el: null, context: NO_CONTEXT, twin: false });
  entries.push(entry);
  return entry;
}

/** @param {Entry} entry @param {Omit<Unbound, "before">} item @param {string} route */
function bind(entry, { seen, context, key }, route) {
  if (byKey.get(entry.key) === entry) byKey.delete(entry.key);
  const rival = byKey.get(key);
  if (rival) sharedKeys.add(key);
  if (rival?.el?.isConnected) rival.twin = entry.twin = true;
  Object.assign(entry, {
    el: seen.el,
    role: seen.role,
    name: seen.name,
    context,
    key,
    route,
    churn: churnOf(context.scope),
  });
  byElement.set(seen.el, entry);
  byKey.set(key, entry);
  seen.id = entry.id;
}

/** @param {Unbound[]} unbound */
function contextsByLabel(unbound) {
  /** @type {Map<string, string[]>} */
  const contexts = new Map();
  const add = (/** @type {string} */ label, /** @type {Context} */ context) =>
    contexts.get(label)?.push(contextWords(context)) ?? contexts.set(label, [contextWords(context)]);
  for (const entry of entries) if (entry.el?.isConnected) add(labelKey(entry), entry.context);
  for (const item of unbound) add(labelKey(item.seen), item.context);
  return contexts;
}

/** Whether an element that changed by itself is still the thing it was, and not a row filled with other data.
 * @param {Entry} entry @param {Unbound} now @param {Map<string, string[]>} peers */
function isSameThing(entry, now, peers) {
  const ticks = churnOf(now.context.scope ?? now.seen.el) - entry.churn >= 3;
  const contexts = peers.get(labelKey(now.seen)) ?? [];
  if (labelKey(entry) !== labelKey(now.seen)) {
    // "Inbox (3)" that became "Inbox (4)" and leads to the same place.
    const bare = (/** @type {string} */ name) => name.replace(/[\d\s()]+/g, "");
    return (
      now.seen.role === "link" &&
      now.context.firm &&
      entry.context.text === now.context.text &&
      bare(entry.name) === bare(now.seen.name)
    );
  }
  if (now.seen.role === "link" && !now.context.scope) return false;
  // With nothing to mistake it for, the words before it matter only if they ask something.
  const alone = contexts.length <= 1;
  const asks = /[?？]/.test(`${entry.context.lead}${now.context.lead}`);
  const compared = (/** @type {Context} */ context) =>
    (alone && !asks ? context.text : contextWords(context)).split(" ");
  const words = new Set(compared(now.context));
  const was = compared(entry.context).filter(Boolean);
  const lost = was.filter((word) => !words.has(word));
  const onlyNumbers = lost.every((word) => /\d/.test(word));
  if (alone) return !lost.length || !(entry.context.firm || asks) || (onlyNumbers && ticks);
  const singlesOut = (/** @type {string} */ word) =>
    words.has(word) &&
    !(lost.length && /\d/.test(word)) &&
    contexts.filter((text) => ` ${text} `.includes(` ${word} `)).length === 1;
  return onlyNumbers && was.some(singlesOut);
}

/** Accepts what the agent's own action changed in and around `target`, such as a count beside a "+" button.
 * @param {Element} target @param {string} route Where the page was before the action. */
export function acknowledge(target, route) {
  if (route !== currentRoute()) return;
  const scopes = new Set();
  for (let el = /** @type {Element | null} */ (target); el; el = parentOf(el)) scopes.add(el);
  const memo = new Map();
  for (const entry of entries) {
    const { el } = entry;
    if (!el || !(el === target || scopes.has(entry.context.scope)) || !el.isConnected) continue;
    const seen = el === target ? sight(el) : { el, role: entry.role, name: entry.name, id: 0 };
    const context = contextOf(el, memo);
    const key = identityKey(seen, context);
    // A key that another ref has means that rows have shifted, and this node now shows another's data.
    const shifted = contextWords(context) !== contextWords(entry.context) && byKey.has(key);
    if (key !== entry.key && !shifted) bind(entry, { seen, context, key }, route);
  }
}

/** Lets go of removed elements, so that the page can free them. */
export function releaseRemoved() {
  for (const entry of entries) {
    if (entry.el && !entry.el.isConnected) entry.el = null;
    if (!entry.el && entry.context.scope) entry.context = { ...entry.context, scope: null };
  }
}

/** The id of any element, whether a snapshot lists it or not. @param {Element} el */
export function idFor(el) {
  const seen = sight(el);
  register([seen]);
  return seen.id;
}

/** The description of what a ref stands for. @param {number} id Its element must be on the page. */
export function descriptionOf(id) {
  const entry = entries[id - 1];
  /** @type {Element[]} */
  const twins = [];
  for (const { key, el } of sharedKeys.has(entry.key) ? entries : []) {
    if (key === entry.key && el !== entry.el && el?.isConnected) twins.push(el);
  }
  const el = /** @type {Element} */ (entry.el);
  const isAlike = (/** @type {Entry | undefined} */ other) =>
    other?.name === entry.name && other.role === entry.role && !!other.el && isApart(other.el, el);
  const isShared = entries.some((other) => isAlike(other) && other.el?.isConnected && isVisible(other.el));
  const surroundings = surroundingsOf(el, entry.name, (other) => isAlike(entryOf(other)), isShared);
  return { ...elementDescription(el, entry, twins), surroundings };
}

/** The description of an element that snapshots give no ref. It gets none here either.
 * @param {Element} el @param {Element[]} candidates The elements that may have the same identity. */
export function descriptionAmong(el, candidates) {
  const memo = new Map();
  const identityOf = (/** @type {Element} */ each) => ({ ...sight(each), context: contextOf(each, memo) });
  const keyOf = (/** @type {import("./locator.js").Identity} */ identity) => identityKey(identity, identity.context);
  const identity = identityOf(el);
  const key = keyOf(identity);
  const twins = candidates.filter((other) => other !== el && keyOf(identityOf(other)) === key);
  return elementDescription(el, identity, twins);
}
