// Builds the snapshot tree. Each element's part is kept, so that a second walk visits only what changed.
import {
  UNDRAWN,
  childrenOf,
  closest,
  contentOf,
  elementAt,
  imageOf,
  isEditable,
  isPlain,
  isVisible,
  parentOf,
  shadowOf,
  squash,
} from "./dom.js";
import { hintFor } from "./hint.js";
import { alreadyRead, nameOf } from "./names.js";
import { register, registerSoon, releaseRemoved } from "./refs.js";
import { INTERACTIVE, NAMED_BY_CONTENT, hasAuthorName, roleOf, statesOf, totalOf, valueOf } from "./roles.js";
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
/** What a child inherits. @typedef {{pointer: boolean, pre: boolean, fresh: boolean, depth: number, listens?: boolean}} Inherited */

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
/** The edge of an inline box. It parts words, but not a word from its punctuation. */
const GAP = "\u2063";
const MAX_DEPTH = 1000;
const POINTING = /pointer|grab|move/;

/** Brings the tree up to date.
 * @param {boolean} whole Trust nothing from earlier walks.
 * @param {boolean} [isLastStep] The caller will reply without looking a ref up. */
export function refresh(whole, isLastStep) {
  catchUp();
  const fresh = whole || activity.overflowed || !tree.walk;
  if (fresh) controls = new Map();
  for (const [el, state] of controls) {
    if (!el.isConnected) controls.delete(el);
    else if (controlState(el) !== state) markDirty(el);
  }
  tree.walk++;
  const root = document.documentElement;
  /** @type {Part[]} */
  const all = [];
  if (root) visit(root, { pointer: false, pre: false, fresh, depth: 0 }, all);
  tree.lines = joinText(all, false);
  alreadyRead.clear();
  (isLastStep ? registerSoon : register)(/** @type {import("./refs.js").Sighting[]} */ (wantRefs));
  if (fresh) releaseRemoved();
  wantRefs = [];
  stale.clear();
  dirty.clear();
  activity.overflowed = false;
}

/** The lines of one element, after a refresh. @param {Element} el */
export function linesOf(el) {
  /** @type {Part[]} */
  const own = [];
  const pre = !!closest(parentOf(el), (each) => each.localName === "pre");
  if (parts.has(el) || isVisible(el)) visit(el, { pointer: true, pre, fresh: false, depth: 0 }, own);
  return joinText(own, false);
}

/** @param {Element} el */
function controlState(el) {
  const { value, checked, indeterminate, selectedOptions } = /** @type {HTMLInputElement & HTMLSelectElement} */ (el);
  return `${checked} ${indeterminate} ${value} ${selectedOptions ? [...selectedOptions].map((o) => o.index) : ""}`;
}

/** Adds an element's parts to `out`. @param {Element} el @param {Inherited} inherited @param {Part[]} out */
function visit(el, inherited, out) {
  let own = inherited.fresh || stale.has(el) ? undefined : parts.get(el);
  if (!own) {
    const tag = el.localName;
    if (UNDRAWN.has(tag) || inherited.depth > MAX_DEPTH) return;
    const style = getComputedStyle(el);
    const plain = isPlain(el, tag) && !listening.has(el);
    const words = plain && onlyStyles(el, style, inherited) && el.textContent;
    if (words) return void out.push(words === BREAK && !inherited.pre ? " " : words);
    own = plain || !isLeftOut(el) ? build(el, style, plain, inherited) : [];
    parts.set(el, own);
  }
  for (let i = 0; i < own.length; i++) out.push(own[i]);
}

/** Most elements of a long page only style a few words. They are quicker to read again than to keep.
 * @param {Element} el A plain one. @param {CSSStyleDeclaration} style @param {Inherited} inherited */
function onlyStyles(el, style, inherited) {
  if (el.firstElementChild || shadowOf(el) || style.display !== "inline" || style.visibility !== "visible")
    return false;
  if (!inherited.pointer && POINTING.test(style.cursor)) return false;
  if (tree.walk > 1) parts.delete(el);
  return true;
}

/** Whether a code sample is only coloured, so that its many text nodes need not be touched.
 * @param {Element} el @param {Inherited} inherited */
function isOnlyColoured(el, inherited) {
  for (let child = el.firstElementChild; child; child = child.nextElementSibling) {
    const plain = child.localName === "span" && isPlain(child, "span") && !listening.has(child);
    if (!plain || !child.hasChildNodes() || !onlyStyles(child, getComputedStyle(child), inherited)) return false;
  }
  return true;
}

/** @param {Element} el */
function isLeftOut(el) {
  return (
    el.getAttribute("aria-hidden") === "true" || el.hasAttribute("inert") || el.getAttribute("hidden") === "until-found"
  );
}

/** @param {Element} el @param {CSSStyleDeclaration} style @param {boolean} plain @param {Inherited} inherited
 * @returns {Part[]} */
function build(el, style, plain, inherited) {
  const tag = el.localName;
  if (tag === "br") return [inherited.pre ? "\n" : " "];
  const display = style.display;
  if (display === "none" && !(tag === "area" && isVisible(imageOf(el) ?? el))) return [];
  const visible = style.visibility === "visible";
  const pointer = POINTING.test(style.cursor);
  const pre = inherited.pre || tag === "pre";
  const role = visible && !plain ? roleOf(el) : null;
  const fresh = inherited.fresh || dirty.has(el);
  if (fresh && mayHideMore(el, tag) && !parts.has(el)) tree.unknown = true;
  const listens = !plain && listening.get(el) === "click";
  const passed = { pointer, pre, fresh, depth: inherited.depth + 1, listens };
  const inner = !plain && isLeaf(el, role) ? [] : visitChildren(el, visible, passed);
  const inline = display === "inline" || display === "contents";
  const scrolls = visible && !inline && isScrollable(el, style);
  const points = pointer && !inherited.pointer;
  const mayReact = visible && (points || !plain || inherited.listens);
  const reacts = mayReact && !INTERACTIVE.has(role ?? "") && isClickable(el, points, inner);
  const marked =
    scrolls || (visible && listening.get(el) === "other" && el !== document.body && el !== document.documentElement);
  const named = !role && visible && !inline && !plain && hasAuthorName(el);
  const shown = role ?? (reacts ? reactingRole(el) : marked || named ? "group" : null);
  if (!shown) {
    if (inline) return inner;
    if (pre) return [...inner, "\n"];
    return display.startsWith("inline") ? [GAP, ...inner, GAP] : [BREAK, ...joinText(inner, false), BREAK];
  }
  const line = newLine(shown, nameOf(el, shown, display), valueOf(el, shown), el);
  line.states = statesOf(el, shown);
  if (scrolls) line.states.push("scrollable");
  const total = scrolls && totalOf(el);
  if (total) line.states.push(`total=${total}`);
  if (reacts && role) line.states.push("clickable");
  line.children = tag === "select" && el instanceof HTMLSelectElement ? optionLines(el) : joinText(inner, pre);
  if (tag !== "a" && tag !== "button" && "value" in el && "form" in el) controls.set(el, controlState(el));
  const wantsRef = INTERACTIVE.has(shown) || reacts || marked || (line.name !== "" && shown !== "iframe");
  if (wantsRef) wantRefs.push(line);
  else line.id = 0;
  // A code sample is read whole, with its links listed after it.
  if (inherited.pre && shown === "link")
    return [...inner.filter((part) => typeof part === "string"), ...prune(line, true)];
  return prune(line, wantsRef);
}

/** Ids are given after the walk. Until then, this marks the lines that will get one. */
const PENDING = -1;

/** @param {string} role @param {string} name @param {string} value @param {Element | null} el @returns {Line} */
function newLine(role, name, value, el) {
  return { role, name, value, states: [], children: [], el, id: el ? PENDING : 0, walk: tree.walk };
}

/** @param {Element} el @param {string | null} role */
function isLeaf(el, role) {
  if (role === "textbox" || role === "searchbox" || role === "spinbutton") return isEditable(el) || "value" in el;
  return role === "iframe" || /^(select|input|progress|meter|video|audio|math)$/.test(el.localName);
}

/** A custom element with no root in sight, or an empty box that takes up room, may hold a closed root.
 * @param {Element} el @param {string} tag */
function mayHideMore(el, tag) {
  if (tree.unknown) return false;
  return (tag.includes("-") || (/^(div|span|section|p)$/.test(tag) && !el.hasChildNodes())) && !shadowOf(el);
}

/** @param {Element} el @param {boolean} visible @param {Inherited} inherited */
function visitChildren(el, visible, inherited) {
  const shadow = shadowOf(el);
  if (shadow) observe(shadow);
  else if (visible && inherited.pre && /^(pre|code)$/.test(el.localName) && isOnlyColoured(el, inherited))
    return [el.textContent ?? ""];
  /** @type {Part[]} */
  const inner = [];
  for (const child of contentOf(el)) {
    if (typeof child !== "string") visit(child, inherited, inner);
    // A lone newline would read as a break.
    else if (visible) inner.push(child === BREAK && !inherited.pre ? " " : child);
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
  const listens = listening.get(el) === "click" || el.hasAttribute("onclick") || isListenedFor(el, inner);
  const focusable = el.hasAttribute("tabindex") && /** @type {HTMLElement} */ (el).tabIndex >= 0;
  const draggable = el.getAttribute("draggable") === "true";
  if (el instanceof HTMLLabelElement && el.control) return !el.control.checkVisibility({ visibilityProperty: true });
  if (!(pointer || listens || focusable || draggable) || el === document.body || el === document.documentElement)
    return false;
  if (pointer || draggable) return true;
  // Else it is a container that listens on behalf of what it holds.
  return !inner.some((part) => typeof part !== "string" && holdsControl(part)) && (el.textContent ?? "").length < 400;
}

/** A sortable list listens on behalf of its items, which look alike. One that holds something named has a ref there.
 * @param {Element} el @param {Part[]} inner */
function isListenedFor(el, inner) {
  if (listening.get(/** @type {Element} */ (el.parentNode)) !== "click") return false;
  const other = el.nextElementSibling ?? el.previousElementSibling;
  const isItem = /^(li|tr)$/.test(el.localName) || (el.classList.length && other?.classList[0] === el.classList[0]);
  if (!isItem || !el.textContent?.trim() || getComputedStyle(el).display === "inline") return false;
  const isNamed = (/** @type {Part} */ part) => typeof part !== "string" && part.name;
  return !inner.some(isNamed) && !closest(parentOf(el), (up) => NAMED_BY_CONTENT.has(roleOf(up) ?? ""));
}

/** Chrome calls an `a` that listens a link, with or without an address. @param {Element} el */
function reactingRole(el) {
  const isLink = el.localName === "a" && !el.hasAttribute("role") && listening.get(el) === "click";
  return isLink ? "link" : "clickable";
}

/** Makes one line of a control that is drawn with two elements, which both react. Returns the inner if that is it.
 * @param {Line} line It has one child. */
function unwrap(line) {
  const [child] = line.children;
  if (!child.name || child.children.length) return null;
  if (child.role === "clickable" && /^(button|combobox|link|menuitem|option|tab)$/.test(line.role))
    line.children = [newLine("text", "", child.name, null)];
  const isBare =
    line.role === "clickable"
      ? line.name === child.name && !line.states.length
      : line.role === "listitem" && !line.name && String(line.states) === "clickable";
  return isBare && /^(button|menuitem|option|tab)$/.test(child.role) ? child : null;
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
  let gap = false;
  for (let i = 0; i <= list.length; i++) {
    const part = i < list.length ? list[i] : null;
    if (part === GAP) gap = !/[([]$/.test(text);
    else if (typeof part === "string" && (pre || part !== BREAK)) {
      text += gap && !/^[,.;:!?)\]]+(\s|$)/.test(part) ? ` ${part}` : part;
      gap = false;
    } else {
      if (text && (!pre || !part)) {
        const value = pre ? text.replace(/^\n+/, "").trimEnd() : squash(text);
        if (value) lines[pre ? "unshift" : "push"](newLine("text", "", value, null));
        text = "";
      }
      if (part && typeof part !== "string") lines.push(part);
    }
  }
  if (lines.length < 2) return lines;
  return lines.filter(
    (line, i) => line.role !== "text" || !(isLabelOf(line, lines[i + 1]) || isLabelOf(line, lines[i - 1])),
  );
}

/** A label beside its control says the same thing twice. @param {Line} text @param {Line | undefined} other */
function isLabelOf(text, other) {
  return other?.name === text.value && other.role !== "link" && INTERACTIVE.has(other.role);
}

/** Drops what a line says twice, and lines that say nothing. @param {Line} line @param {boolean} hasRef @returns {Part[]} */
function prune(line, hasRef) {
  const wrapped = hasRef && line.children.length === 1 && unwrap(line);
  if (wrapped) return [wrapped];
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
    // A named button's arrow or cross adds nothing.
    if (line.role !== "button" || !line.name || /[\p{L}\p{N}]|../u.test(only.value)) line.value = only.value;
    line.children = [];
  }
  const isMute = hasRef && !line.name && !line.value && !line.children.length;
  if (isMute && line.el && /^(button|clickable|group|link)$/.test(line.role)) line.value = hintFor(line.el);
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
