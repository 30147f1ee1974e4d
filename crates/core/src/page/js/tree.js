// Builds the snapshot tree. Each element's part is kept, so that a second walk visits only what changed.
import {
  UNDRAWN,
  childrenOf,
  closest,
  drawnChildren,
  elementAt,
  imageOf,
  isEditable,
  isVisible,
  parentOf,
  shadowOf,
  squash,
} from "./dom.js";
import { nameOf } from "./names.js";
import { register, releaseRemoved } from "./refs.js";
import { INTERACTIVE, NAMED_BY_CONTENT, hasAuthorName, roleOf, statesOf, valueOf } from "./roles.js";
import { activity, catchUp, dirty, markDirty, observe, stale } from "./watch.js";

/**
 * @typedef {object} Line
 * @property {string} role
 * @property {string} name
 * @property {string} value
 * @property {string[]} states
 * @property {Line[]} children
 * @property {Element | null} el
 * @property {number} id    Its ref, or 0.
 * @property {number} walk  The walk that made it.
 */
/** A string is running text that has yet to join its neighbours. @typedef {Line | string} Part */
/** What a child inherits. @typedef {{pointer: boolean, pre: boolean, fresh: boolean, depth: number}} Inherited */

/** Elements that listen for a pointer or a drop, as found over CDP. @type {WeakMap<Element, "click" | "other">} */
export const listening = new WeakMap();

/** `unknown` is set when a walk meets what only CDP can look into. */
export const tree = { lines: /** @type {Line[]} */ ([]), walk: 0, unknown: false };

/** @type {WeakMap<Element, Part[]>} */
const parts = new WeakMap();
/** Controls change their value with no mutation. @type {Map<Element, string>} */
let controls = new Map();
/** @type {Line[]} */
let wantRefs = [];
const BREAK = "\n";
const MAX_DEPTH = 1000;

/** Brings the tree up to date. @param {boolean} whole Trust nothing from earlier walks. */
export function refresh(whole) {
  catchUp();
  const fresh = whole || activity.overflowed || !tree.walk;
  if (fresh) controls = new Map();
  for (const [el, state] of controls) {
    if (!el.isConnected) controls.delete(el);
    else if (controlState(el) !== state) markDirty(el);
  }
  tree.walk++;
  const root = document.documentElement;
  tree.lines = root ? joinText(visit(root, { pointer: false, pre: false, fresh, depth: 0 }), false) : [];
  register(/** @type {import("./refs.js").Sighting[]} */ (wantRefs));
  if (fresh) releaseRemoved();
  wantRefs = [];
  stale.clear();
  dirty.clear();
  activity.overflowed = false;
}

/** The lines of one element, after a refresh. @param {Element} el */
export function linesOf(el) {
  return joinText(parts.get(el) ?? [], false);
}

/** @param {Element} el */
function controlState(el) {
  const { value, checked, indeterminate, selectedOptions } = /** @type {HTMLInputElement & HTMLSelectElement} */ (el);
  return `${checked} ${indeterminate} ${value} ${selectedOptions ? [...selectedOptions].map((o) => o.index) : ""}`;
}

/** @param {Element} el @param {Inherited} inherited @returns {Part[]} */
function visit(el, inherited) {
  const known = inherited.fresh || stale.has(el) ? undefined : parts.get(el);
  if (known) return known;
  const built = build(el, inherited);
  parts.set(el, built);
  return built;
}

/** @param {Element} el @param {Inherited} inherited @returns {Part[]} */
function build(el, inherited) {
  const tag = el.localName;
  if (UNDRAWN.has(tag) || inherited.depth > MAX_DEPTH) return [];
  if (tag === "br") return [inherited.pre ? "\n" : " "];
  if (
    el.getAttribute("aria-hidden") === "true" ||
    el.hasAttribute("inert") ||
    el.getAttribute("hidden") === "until-found"
  )
    return [];
  const style = getComputedStyle(el);
  const display = style.display;
  if (display === "none" && !(tag === "area" && isVisible(imageOf(el) ?? el))) return [];
  const visible = style.visibility === "visible";
  const pointer = /pointer|grab|move/.test(style.cursor);
  const pre = inherited.pre || tag === "pre";
  const role = visible ? roleOf(el) : null;
  const fresh = inherited.fresh || dirty.has(el);
  if (fresh && !parts.has(el) && mayHideMore(el)) tree.unknown = true;
  const inner = isLeaf(el, role) ? [] : visitChildren(el, visible, { pointer, pre, fresh, depth: inherited.depth + 1 });
  const inline = display === "inline" || display === "contents";
  const scrolls = visible && !inline && isScrollable(el, style);
  const reacts = visible && !INTERACTIVE.has(role ?? "") && isClickable(el, pointer && !inherited.pointer, inner);
  const marked =
    scrolls || (visible && listening.get(el) === "other" && el !== document.body && el !== document.documentElement);
  const shown = role ?? (reacts ? "clickable" : marked || (visible && !inline && hasAuthorName(el)) ? "group" : null);
  if (!shown) {
    if (inline) return inner;
    if (pre) return [...inner, "\n"];
    return display.startsWith("inline") ? [" ", ...inner, " "] : [BREAK, ...joinText(inner, false), BREAK];
  }
  const line = newLine(shown, nameOf(el, shown), valueOf(el, shown), el);
  line.states = statesOf(el, shown);
  if (scrolls) line.states.push("scrollable");
  if (reacts && role) line.states.push("clickable");
  line.children = el instanceof HTMLSelectElement ? optionLines(el) : joinText(inner, pre);
  if ("value" in el && "form" in el && tag !== "button") controls.set(el, controlState(el));
  const wantsRef = INTERACTIVE.has(shown) || reacts || marked || (line.name !== "" && shown !== "iframe");
  if (wantsRef) wantRefs.push(line);
  else line.id = 0;
  // A code sample is read whole, with its links listed after it.
  const runningText = inherited.pre && shown === "link" ? inner.filter((part) => typeof part === "string") : [];
  return [...runningText, ...prune(line, wantsRef)];
}

/** Ids are given after the walk. Until then, this marks the lines that will get one. */
const PENDING = -1;

/** @param {string} role @param {string} name @param {string} value @param {Element | null} el @returns {Line} */
function newLine(role, name, value, el) {
  return { role, name, value, states: [], children: [], el, id: el ? PENDING : 0, walk: tree.walk };
}

/** @param {Element} el @param {string | null} role */
function isLeaf(el, role) {
  if (role === "textbox" || role === "searchbox") return isEditable(el) || "value" in el;
  return role === "iframe" || /^(select|input|progress|meter|video|audio|math)$/.test(el.localName);
}

/** A custom element with no root in sight, or an empty box that takes up room, may hold a closed root.
 * @param {Element} el */
function mayHideMore(el) {
  if (tree.unknown || shadowOf(el)) return false;
  return el.localName.includes("-") || (!el.firstChild && /^(div|span|section|p)$/.test(el.localName));
}

/** @param {Element} el @param {boolean} visible @param {Inherited} inherited */
function visitChildren(el, visible, inherited) {
  const shadow = shadowOf(el);
  if (shadow) observe(shadow);
  /** @type {Part[]} */
  const inner = [];
  for (const child of drawnChildren(el)) {
    if (child.nodeType === Node.TEXT_NODE) {
      // A lone newline would read as a break.
      const { data } = /** @type {Text} */ (child);
      if (visible) inner.push(data === BREAK && !inherited.pre ? " " : data);
    } else if (child.nodeType === Node.ELEMENT_NODE) {
      for (const part of visit(/** @type {Element} */ (child), inherited)) inner.push(part);
    }
  }
  return inner;
}

/** @param {Element} el @param {CSSStyleDeclaration} style */
function isScrollable(el, style) {
  if (el === document.documentElement || el.localName === "textarea" || !/auto|scroll/.test(style.overflow))
    return false;
  return el.scrollHeight > el.clientHeight + 1 || el.scrollWidth > el.clientWidth + 1;
}

/** @param {Element} el @param {boolean} pointer It sets a pointing cursor of its own. @param {Part[]} inner */
function isClickable(el, pointer, inner) {
  const listens = listening.get(el) === "click" || el.hasAttribute("onclick");
  const focusable = el.hasAttribute("tabindex") && /** @type {HTMLElement} */ (el).tabIndex >= 0;
  const draggable = el.getAttribute("draggable") === "true";
  if (el instanceof HTMLLabelElement && el.control) return !el.control.checkVisibility({ visibilityProperty: true });
  if (!(pointer || listens || focusable || draggable) || el === document.body || el === document.documentElement)
    return false;
  if (pointer || draggable) return true;
  // Else it is a container that listens on behalf of what it holds.
  return !inner.some((part) => typeof part !== "string" && holdsControl(part)) && (el.textContent ?? "").length < 400;
}

/** @param {Line} line @returns {boolean} */
function holdsControl(line) {
  return INTERACTIVE.has(line.role) || line.children.some(holdsControl);
}

/** @param {HTMLSelectElement} select */
function optionLines(select) {
  return [...select.options]
    .filter((option) => !option.hidden)
    .map((option) => {
      const line = newLine("option", squash(option.label), "", null);
      line.states = statesOf(option, "option");
      return line;
    });
}

/** Turns running text into lines. @param {Part[]} list @param {boolean} pre */
function joinText(list, pre) {
  /** @type {Line[]} */
  const lines = [];
  let text = "";
  const flush = () => {
    const value = text && (pre ? text.replace(/^\n+|\s+$/g, "") : squash(text));
    if (value) lines[pre ? "unshift" : "push"](newLine("text", "", value, null));
    text = "";
  };
  for (const part of list) {
    if (typeof part !== "string") {
      if (!pre) flush();
      lines.push(part);
    } else if (part === BREAK && !pre) flush();
    else text += part;
  }
  flush();
  // A label beside its control says the same thing twice.
  const names = (/** @type {Line} */ text, /** @type {Line | undefined} */ other) =>
    other?.name === text.value && other.role !== "link" && INTERACTIVE.has(other.role);
  return lines.filter((line, i) => line.role !== "text" || !(names(line, lines[i + 1]) || names(line, lines[i - 1])));
}

/** Drops what a line says twice, and lines that say nothing. @param {Line} line @param {boolean} hasRef @returns {Part[]} */
function prune(line, hasRef) {
  if (line.name) {
    const fromContent = NAMED_BY_CONTENT.has(line.role) || line.role === "clickable";
    const repeats = (/** @type {Line} */ child) =>
      !holdsControl(child) &&
      !child.children.length &&
      (fromContent ? line.name.includes(child.value || child.name) : line.name === child.value);
    line.children = line.children.filter((child) => !repeats(child));
  }
  const [only] = line.children.length === 1 ? line.children : [];
  if (only?.role === "text" && !line.value) {
    line.value = only.value;
    line.children = [];
  }
  if (hasRef || line.value || line.states.length || line.role === "iframe") return [line];
  if (only && /^(cell|listitem|paragraph)$/.test(line.role)) return [only];
  if (line.role === "paragraph" && !line.children.length) return [BREAK];
  return line.children.length || /^(cell|columnheader|img|video)$/.test(line.role) ? [line] : [BREAK];
}

/** The first line in view, if the reader has scrolled. */
export function lineInView() {
  const pinned = (/** @type {Element} */ el) => /fixed|sticky/.test(getComputedStyle(el).position);
  let el = null;
  for (let y = 1; y < innerHeight && !el; y += 40) {
    const hit = elementAt(innerWidth / 2, y);
    if (
      hit &&
      (!closest(hit, pinned) || closest(hit, (each) => each.scrollTop > 0 && each !== document.documentElement))
    )
      el = hit;
  }
  if (!el || !closest(el, (each) => each.scrollTop > 0)) return null;
  // The point may be in a margin, between the children of a long container.
  const inView = (/** @type {Node} */ node) =>
    node instanceof Element && node.getBoundingClientRect().bottom > 0 && !pinned(node);
  for (let child; el.getBoundingClientRect().top < 0 && (child = childrenOf(el).find(inView));)
    el = /** @type {Element} */ (child);
  for (; el; el = parentOf(el)) {
    const line = parts.get(el)?.find((part) => typeof part !== "string");
    if (line) return line;
  }
  return null;
}
