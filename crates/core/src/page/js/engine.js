// What the host can ask of a frame. Elements go by their ids, and results are plain data.
import { offerPaste } from "./dom/editor.js";
import { closest, elementAt, focusedElement, frameIds, isPassword, isVisible, isWithin, squash } from "./dom/flat-tree.js";
import { activity, catchUp, markDirty, observe, stopWatching } from "./dom/mutations.js";
import { roleOf, statesOf, valueOf } from "./dom/roles.js";
import { leaveTaskOfCall } from "./host/after-reply.js";
import { accountFor, adoptListeners, adoptRoots, closedRootCount, hearListeners } from "./host/cdp-findings.js";
import { aim, describe, frameObstacle, middleInView, reaches, throughFrame } from "./input/aim.js";
import { landing, pastMiddle } from "./input/drag.js";
import { beginTyping, chooseOptions, commit, controlOf, fieldState, fieldText, setValue } from "./input/fields.js";
import { disarm, follow, guard, guardPointer, witnessDrop, witnessPointer } from "./input/guard.js";
import { scrollWithin } from "./input/scroll.js";
import { currentRoute } from "./locate/context.js";
import { search, select, standIn } from "./locate/query.js";
import { acknowledge, descriptionAmong, descriptionOf, entries, entryOf, idFor, isIntact, sight } from "./locate/refs.js";
import { MAX_TEXT_CHARS } from "./host/limits.js";
import { takeDownloadCount, watchDownloadLinks } from "./settle/downloads.js";
import { noteAction, noteInsertion, waitUntilQuiet } from "./settle/quiet.js";
import { nextTask } from "./settle/schedule.js";
import { drawnBoxes, maskField } from "./view/masking.js";
import { changedRows, distrustAround, rowOf, wholeView } from "./view/report.js";
import { safeHtml, visibleText } from "./view/text.js";
import { refresh, tree } from "./view/tree.js";

/** @typedef {import("./input/aim.js").Point} Point */

/** @type {Map<string, WeakRef<HTMLElement>>} */
const frameElements = new Map();
/** The element of the action in hand, and the one before it, which the pointer has now left. */
const acted = {
  on: /** @type {Element | null} */ (null),
  before: /** @type {Element | null} */ (null),
  route: "",
  changes: 0,
};

class Detached extends Error {}

/** @param {number} id */
function elementFor(id) {
  const el = entries[id - 1]?.el;
  if (!el?.isConnected) throw new Detached();
  return el;
}

/** @param {string} frameId */
function frameElementFor(frameId) {
  const el = frameElements.get(frameId)?.deref();
  if (!el?.isConnected) throw new Detached();
  return el;
}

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

/** An action's target goes with its description, which the input may outdate. @param {Element} el */
function describeTarget(el) {
  const described = describe(el);
  return { ...described, description: descriptionOf(described.id) };
}

/** @param {number} id */
function actOn(id) {
  const el = elementFor(id);
  if (el !== acted.on) acted.before = acted.on;
  acted.on = el;
  acted.route = currentRoute();
  noteAction();
  return el;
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

/** Input is sent in the coordinates of the visual viewport; a frame's are fractions of its size. @param {Point} point */
function outward({ x, y }) {
  if (window !== top) return { x: x / innerWidth, y: y / innerHeight };
  return { x: x - (visualViewport?.offsetLeft ?? 0), y: y - (visualViewport?.offsetTop ?? 0) };
}

/** @param {{x: number, y: number, width: number, height: number}} box */
const cornersOf = (box) => [outward(box), outward({ x: box.x + box.width, y: box.y + box.height })];

/** @type {Record<string, (...args: any[]) => unknown>} */
const methods = {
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
  /** @param {number} maxWaitMs */
  waitUntilQuiet: (maxWaitMs) => waitUntilQuiet(acted.on, maxWaitMs, false),
  /** Waits as `waitUntilQuiet` does, and counts the downloads that an action has asked for.
   * @param {number} maxWaitMs @param {boolean} onlyTextSent @param {number} actionAgeMs */
  async settle(maxWaitMs, onlyTextSent, actionAgeMs) {
    const actionBegan = performance.now() - actionAgeMs;
    await waitUntilQuiet(acted.on, maxWaitMs, onlyTextSent);
    return takeDownloadCount(actionBegan);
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
  /** @param {number} id */
  visible: (id) => isVisible(elementFor(id)),
  /** @param {Point} point */
  at({ x, y }) {
    const el = elementAt(x + (visualViewport?.offsetLeft ?? 0), y + (visualViewport?.offsetTop ?? 0));
    return el && describeTarget(actOn(idFor(closest(el, (each) => entryOf(each) ?? roleOf(each)) ?? el)));
  },
  focused() {
    const el = focusedElement();
    if (!el || (el === document.body && !document.body.isContentEditable)) return null;
    return { element: describeTarget(el), frame: frameIds.get(el) ?? null };
  },

  /** @param {number} id @param {Parameters<typeof aim>[1] & {guard: boolean}} options */
  async aim(id, options) {
    const el = actOn(id);
    const aimed = await aim(el, options);
    if ("blocked" in aimed) return aimed;
    // Frames have passed, and a list may have refilled the row.
    if (idFor(el) !== id) return { blocked: "detached" };
    (options.guard ? guardPointer : witnessPointer)(el);
    return {
      local: aimed.point,
      points: [outward(aimed.point), ...cornersOf(aimed.box)],
      scrolledBy: aimed.scrolledBy,
    };
  },
  /** Whether the guarded element is at a point of this frame. @param {Point} point */
  isUnder: ({ x, y }) => !!guard && reaches(elementAt(x, y), guard.el, true),
  /** Whether a twin has taken the place of a removed element. @param {number} id */
  wasRedrawn(id) {
    refresh(false);
    return !!entries[id - 1].el?.isConnected;
  },
  /** @param {number} id */
  async dropPoint(id) {
    const el = elementFor(id);
    if (!isVisible(el)) return { blocked: "hidden" };
    const point = await middleInView(el);
    witnessDrop(el, acted.on);
    return outward(pastMiddle(point, el, acted.on));
  },
  /** @param {number} id */
  land: (id) => landing(elementFor(id)),
  /** Maps points out of a child frame. @param {string} frameId @param {Point[]} points @param {boolean} test Hit-test the first. */
  fromFrame(frameId, points, test) {
    const frame = frameElementFor(frameId);
    const mapped = points.map((point) => throughFrame(frame, point));
    return (test && frameObstacle(frame, mapped[0])) || { points: mapped.map(outward) };
  },
  /** @param {Point | null} point Where the pointer is, if it should follow the element. @param {boolean} end */
  verdict(point, end) {
    if (end) disarm();
    const moved = point && follow(point);
    const stray = guard?.stray?.isConnected ? describe(guard.stray) : null;
    const connected = guard?.el.isConnected ?? false;
    // A page may swallow events before we hear them, but not this.
    if (guard?.el.matches(":hover")) guard.arrived.add("pointermove");
    return {
      arrived: [...(guard?.arrived ?? [])],
      stopped: !!guard?.stray,
      stray,
      keys: guard?.keys ?? 0,
      connected,
      expanded: guard?.el.ariaExpanded === "true",
      moved: moved && outward(moved),
    };
  },

  /** @param {number} id */
  field(id) {
    const control = controlOf(elementFor(id));
    return [describeTarget(control), fieldState(control)];
  },
  /** A field's state once the page has answered the input. It may have been drawn again. @param {number} id */
  async fieldLater(id) {
    await nextTask();
    if (!entries[id - 1].el?.isConnected) refresh(false);
    return fieldState(elementFor(id));
  },
  /** @param {number} id @param {string} text @param {boolean} replace */
  async beginTyping(id, text, replace) {
    const el = actOn(id);
    if (replace) noteInsertion(el);
    const begun = await beginTyping(el, text, replace);
    catchUp();
    acted.changes = activity.count;
    return "box" in begun ? { ...begun, points: cornersOf(begun.box) } : begun;
  },
  /** @param {number} id @param {string} text */
  paste: (id, text) => offerPaste(elementFor(id), text),
  /** What the field holds once the page has answered the input. @param {boolean} change */
  async endTyping(change) {
    disarm();
    if (change && guard && !guard.stray) commit(guard.el);
    await nextTask();
    const el = acted.on?.isConnected ? acted.on : focusedElement();
    const full =
      el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement
        ? el.maxLength >= 0 && el.value.length >= el.maxLength
        : false;
    return {
      text: el && fieldText(el),
      handedOver: !!guard && !isWithin(el, guard.el),
      full,
      pageChanged: activity.count > acted.changes,
    };
  },
  /** @param {number} id @param {string} value */
  setValue: (id, value) => setValue(/** @type {HTMLInputElement} */ (actOn(id)), value),
  /** @param {number} id @param {string[]} wanted */
  choose: (id, wanted) => chooseOptions(/** @type {HTMLSelectElement} */ (actOn(id)), wanted),
  /** Goes back to a list after a click on its option, which may have renamed it. @param {number} id */
  resume(id) {
    const { route } = acted;
    acknowledge(actOn(id), route);
  },
  /** The visible options of a list that the page draws itself. @param {number} id */
  listOptions(id) {
    const el = elementFor(id);
    const owned = el.getAttribute("aria-controls") ?? el.getAttribute("aria-owns") ?? "";
    const list = roleOf(el) === "listbox" ? el : /** @type {Document} */ (el.getRootNode()).getElementById(owned);
    const open = list || el.getAttribute("aria-expanded") === "true";
    const listed = (/** @type {string} */ role) =>
      search({ by: "role", value: role, exact: false }).filter(
        (option) => !(option.el instanceof HTMLOptionElement) && (!list || isWithin(option.el, list)),
      );
    // Some lists give their entries another role, or leave them as links.
    const roles = list ? ["option", "menuitem", "treeitem", "link"] : open ? ["option"] : [];
    let options = /** @type {ReturnType<typeof listed>} */ ([]);
    for (const role of roles) if (!options.length) options = listed(role);
    return options.map((option) => ({
      element: describe(option.el),
      selected: option.el.getAttribute("aria-selected") === "true",
      toggles: !!option.el.closest("[aria-multiselectable=true]") || el.ariaMultiSelectable === "true",
    }));
  },

  /** @param {number | null} id @param {number} x @param {number} y */
  scroll: (id, x, y) => scrollWithin(id ? actOn(id) : null, x, y),
  /** @param {number} id @param {ScrollLogicalPosition} block */
  reveal(id, block) {
    const el = actOn(id);
    if (!isVisible(el)) return { blocked: "hidden" };
    const before = el.getBoundingClientRect().top;
    el.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    return { scrolledBy: before - el.getBoundingClientRect().top };
  },
  /** @param {number} id */
  corners: (id) => cornersOf(elementFor(id).getBoundingClientRect()),
  /** @param {([number, number] | null)[]} ranges @param {...Node} nodes */
  drawnCorners: (ranges, ...nodes) =>
    nodes.flatMap((node, index) => drawnBoxes(node, ranges[index])).flatMap(cornersOf),
  /** @param {number} id */
  mask: (id) => maskField(elementFor(id)),

  /** @param {number | null} id */
  text: (id) => (document.documentElement ? visibleText(id ? elementFor(id) : document.documentElement) : ""),
  /** @param {number} id */
  html: (id) => safeHtml(elementFor(id)),
  /** @param {number} id @param {string} name */
  attribute(id, name) {
    const el = elementFor(id);
    return { value: el.getAttribute(name), password: isPassword(el) && name.toLowerCase() === "value" };
  },
  /** What a custom slider or the like holds. @param {number} id */
  shownValue: (id) => valueOf(elementFor(id), roleOf(elementFor(id)) ?? "") || null,
  title: () => document.title,
  layout() {
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
    const viewport = { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight };
    const page = { x: 0, y: 0, width: Math.max(scrollWidth, 1), height: Math.max(scrollHeight, innerHeight) };
    return { viewport, page, dpr: devicePixelRatio };
  },
};

/** The one object that the host holds. */
export function createEngine() {
  // A page restored from the back-forward cache still has the engine of its last visit.
  const world = /** @type {{retire?: () => void}} */ (globalThis);
  world.retire?.();
  const stopWatchingLinks = watchDownloadLinks();
  world.retire = () => (stopWatching(), stopWatchingLinks(), disarm());
  observe(document);
  return {
    element: elementFor,
    /** Replies as JSON text, which crosses CDP faster than objects do. @param {string} method @param {unknown[]} args */
    async call(method, ...args) {
      try {
        const json = JSON.stringify({ value: (await methods[method](...args)) ?? null, ids: entries.length });
        return json.length > MAX_TEXT_CHARS ? JSON.stringify({ failure: "too large" }) : json;
      } catch (error) {
        if (error instanceof Detached) return JSON.stringify({ failure: "detached" });
        if (error instanceof DOMException && error.name === "SyntaxError") return JSON.stringify({ failure: "syntax" });
        throw error;
      }
    },
  };
}
