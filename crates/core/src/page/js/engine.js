// What the host can ask of a frame. Elements go by their ids, and results are plain data.
import { forgetInternals } from "./dom/aria.js";
import { focusedElement, frameIds, isPassword, isVisible, squash } from "./dom/flat-tree.js";
import { markDirty, observe, stopWatching } from "./dom/mutations.js";
import { roleOf, statesOf, valueOf } from "./dom/roles.js";
import { outdateStyleHints } from "./dom/style-hints.js";
import { leaveTaskOfCall } from "./host/after-reply.js";
import { accountFor, adoptListeners, adoptRoots, closedRootCount, hearListeners } from "./host/cdp-findings.js";
import { Detached, acted, cornersOf, elementFor, frameElementFor, frameElements } from "./host/elements.js";
import { TooLarge, refuseIfTooLong } from "./host/limits.js";
import { describe } from "./input/aim.js";
import { codeBoxesFrom } from "./input/code-boxes.js";
import { disarm } from "./input/guard.js";
import { search, select, standIn } from "./locate/query.js";
import { acknowledge, descriptionAmong, descriptionOf, entries, idFor, isIntact, sight } from "./locate/refs.js";
import { fieldMethods } from "./methods/fields.js";
import { outcomeMethods } from "./methods/outcome.js";
import { personMethods } from "./methods/person.js";
import { pointerMethods } from "./methods/pointer.js";
import { readingMethods } from "./methods/reading.js";
import { surveyMethods } from "./methods/survey.js";
import { connectHooks } from "./outcome/hooks.js";
import { takePassedMessages } from "./outcome/passing-messages.js";
import { watchDownloadLinks } from "./settle/downloads.js";
import { forgetTableLayouts } from "./table/cells.js";
import { drawnBoxes, maskField } from "./view/masking.js";
import { changedRows, distrustAround, rowOf, wholeView } from "./view/report.js";
import { refresh, tree } from "./view/tree.js";

/** A ref's entry, once it has been moved to the element that now fits it, or to none. @param {number} id */
function currentEntry(id) {
  const entry = entries[id - 1];
  if (!isIntact(entry)) {
    refresh(true);
    // A walk passes over elements with no role, and hidden ones.
    if (entry.el?.isConnected) idFor(entry.el);
  }
  return entry;
}

/** @param {import("./locate/query.js").Match[]} matches @param {number} limit */
function summarize(matches, limit) {
  const visible = matches.filter(({ el }) => isVisible(el) || isVisible(standIn(el)));
  const shown = (visible.length ? visible : matches).slice(0, limit);
  const listed = shown.map(({ el, text }) => {
    const { role, name } = sight(el);
    const value = valueOf(el, role) || (name ? "" : squash(text ?? ""));
    const line = { el, role, name, value, states: statesOf(el, role), id: idFor(el), children: [], walk: 0 };
    return { row: rowOf(line, 0, false), text, description: shown.length === 1 ? descriptionOf(line.id) : undefined };
  });
  return { total: matches.length, visible: visible.length, listed };
}

/** @type {Record<string, (...args: any[]) => unknown>} */
const methods = {
  ...pointerMethods,
  ...fieldMethods,
  ...outcomeMethods,
  ...personMethods,
  ...readingMethods,
  ...surveyMethods,
  /** @param {string} frameId @param {HTMLElement} el */
  adoptFrame(frameId, el) {
    frameIds.set(el, frameId);
    frameElements.set(frameId, new WeakRef(el));
    markDirty(el);
  },
  accountFor,
  adoptRoots,
  closedRootCount,
  adoptListeners,
  hearListeners,
  /** @param {number | null} scope @param {boolean} urls */
  async view(scope, urls) {
    if (!entries.length) await leaveTaskOfCall();
    return wholeView(scope ? elementFor(scope) : null, urls);
  },
  /** @param {boolean} scanned CDP has looked for what a walk cannot see. */
  changes(scanned) {
    if (acted.on?.isConnected) acknowledge(acted.on, acted.route);
    for (const el of [acted.on, acted.before, focusedElement()]) if (el?.isConnected) distrustAround(el);
    refresh(false);
    const { unknown } = tree;
    tree.unknown = false;
    return unknown && !scanned ? null : changedRows();
  },
  acknowledge() {
    if (acted.on?.isConnected) acknowledge(acted.on, acted.route);
  },

  /** What a ref stands for now. `now` is what its node has become. @param {number} id */
  resolve(id) {
    const entry = currentEntry(id);
    const live = !!entry.el?.isConnected;
    const node = live ? null : entry.former?.deref();
    // An item has no name, and a reply can call it only by its text.
    const isItem = !entry.name && entry.el instanceof HTMLElement && /^(listitem|row)$/.test(entry.role);
    const name = isItem ? squash(/** @type {HTMLElement} */ (entry.el).innerText) : entry.name;
    const was = { id, role: entry.role, name, description: live ? descriptionOf(id) : undefined };
    return { was, live, now: node?.isConnected ? describe(node) : null };
  },
  /** @param {number} id */
  locator(id) {
    if (!currentEntry(id).el?.isConnected) throw new Detached();
    return descriptionOf(id);
  },
  /** The description of the element that holds a child frame. @param {string} frameId */
  frameLocator(frameId) {
    const known = [...frameElements.values()].map((each) => each.deref());
    // An element that is moved gets a new frame, and is then known under both ids.
    const connected = /** @type {Element[]} */ ([...new Set(known)].filter((el) => el?.isConnected));
    return descriptionAmong(frameElementFor(frameId), connected);
  },
  /** @param {Parameters<typeof select>[0]} kind @param {string} source @param {number} limit */
  select: (kind, source, limit) => summarize(select(kind, source), limit),
  /** @param {Parameters<typeof search>[0]} query @param {number} limit */
  search: (query, limit) => summarize(search(query), limit),
  /** @param {(Element | null)[]} elements */
  identify: (elements) => elements.map((el) => (el?.isConnected ? describe(el) : null)),
  /** @param {number} id */
  visible: (id) => isVisible(elementFor(id)),
  /** @param {number} id */
  corners: (id) => cornersOf(elementFor(id).getBoundingClientRect()),
  viewportCorners: () => cornersOf({ x: 0, y: 0, width: innerWidth, height: innerHeight }),
  /** @param {([number, number] | null)[]} ranges @param {...Node} nodes */
  drawnCorners: (ranges, ...nodes) =>
    nodes.flatMap((node, index) => drawnBoxes(node, ranges[index])).flatMap(cornersOf),
  /** @param {number} id */
  mask: (id) => [elementFor(id), ...codeBoxesFrom(elementFor(id))].forEach(maskField),

  /** @param {number} id @param {string} name */
  attribute(id, name) {
    const el = elementFor(id);
    return { value: el.getAttribute(name), password: isPassword(el) && name.toLowerCase() === "value" };
  },
  /** What a custom slider or the like holds. @param {number} id */
  shownValue: (id) => valueOf(elementFor(id), roleOf(elementFor(id)) ?? "") || null,
  title: () => document.title,
  /** What stands above a snapshot. */
  heading: () => ({ title: document.title, passedMessages: takePassedMessages() }),
  layout() {
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
    const viewport = { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight };
    const page = { x: 0, y: 0, width: Math.max(scrollWidth, 1), height: Math.max(scrollHeight, innerHeight) };
    return { viewport, page, dpr: devicePixelRatio };
  },
};

/** What is kept for the length of a call does not outlast it, as the page runs in between. */
function forgetReadings() {
  outdateStyleHints();
  forgetInternals();
  forgetTableLayouts();
}

/** The one object that the host holds. @param {string} [token] Reaches the hooks in the page's own world. */
export function createEngine(token = "") {
  // A page restored from the back-forward cache still has the engine of its last visit.
  const world = /** @type {{retire?: () => void}} */ (globalThis);
  world.retire?.();
  const stopWatchingLinks = watchDownloadLinks();
  connectHooks(token);
  world.retire = () => (stopWatching(), stopWatchingLinks(), disarm(), personMethods.observePerson(null));
  observe(document);
  return {
    element: elementFor,
    /** Replies as JSON text, which crosses CDP faster than objects do. @param {string} method @param {unknown[]} args */
    async call(method, ...args) {
      try {
        forgetReadings();
        const value = (await methods[method](...args)) ?? null;
        if (typeof value === "string") refuseIfTooLong(value);
        return refuseIfTooLong(JSON.stringify({ value, ids: entries.length }));
      } catch (error) {
        if (error instanceof TooLarge) return JSON.stringify({ failure: "too large" });
        if (error instanceof Detached) return JSON.stringify({ failure: "detached" });
        if (error instanceof DOMException && error.name === "SyntaxError") return JSON.stringify({ failure: "syntax" });
        throw error;
      }
    },
  };
}
