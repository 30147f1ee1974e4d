// Builds the snapshot tree. Each element's part is kept, so that a second walk visits only what changed.
import { ORDINARY, appearanceOf, displayAsRead, isBlank } from "../dom/appearance.js";
import { ariaOf, internals } from "../dom/aria.js";
import {
  UNDRAWN,
  closest,
  hasPlainAttributes,
  imageOf,
  isEditable,
  isPlain,
  isVisible,
  parentOf,
  shadowOf,
} from "../dom/flat-tree.js";
import { generatedName, generatedWords } from "../dom/generated-text.js";
import { isReadDespiteAriaHidden } from "../dom/layers.js";
import { activity, catchUp, dirty, markDirty, observe, stale } from "../dom/mutations.js";
import { alreadyRead, nameOf } from "../dom/names.js";
import { INTERACTIVE, NAMED_BY_CONTENT, hasAuthorName, roleOf, statesOf, totalOf, valueOf } from "../dom/roles.js";
import { seenContent } from "../dom/seen-order.js";
import { INHERITED, OVERFLOW, expectWholeWalk, stylingOf } from "../dom/style-hints.js";
import { surfaceOf } from "../dom/surfaces.js";
import { register, registerAfterReply, releaseRemoved } from "../locate/refs.js";
import { hasSpans } from "../table/cells.js";
import { wordsOfBareLink } from "./bare-link.js";
import { isClickable, listening, reactingRole } from "./clickable.js";
import { BREAK, GAP, ON_CANVAS, joinText, newLine, optionLines, prune, terminalLines } from "./lines.js";
import { MAX_DEPTH, TOO_DEEP, markText } from "./marks.js";
import { isListed, sightStates } from "./unseen.js";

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
/**
 * @typedef {object} Inherited
 * @property {import("../dom/appearance.js").Appearance} appearance
 * @property {boolean} pointer
 * @property {boolean} pre
 * @property {boolean} fresh
 * @property {number} depth
 * @property {boolean} [isVisible]  Unknown where a walk begins.
 * @property {boolean} [isUnderNoHost]  No element around it has a shadow root.
 * @property {boolean} [listens]
 * @property {boolean} [isInName]  Its text is part of a name, which holds what is meant for screen readers unmarked.
 */

/** `unknown` is set when a walk meets what only CDP can look into. */
export const tree = { lines: /** @type {Line[]} */ ([]), walk: 0, unknown: false };

/** @type {WeakMap<Element, Part[]>} */
export const parts = new WeakMap();
/** Controls change their value with no mutation. @type {Map<Element, string>} */
let controls = new Map();
/** @type {Line[]} */
let wantRefs = [];
const TEXT_BLOCK = /^(p|pre|code|h\d)$/;
const PROSE = new Set("a p pre li ul ol section details h1 h2 h3 h4 h5 h6 td th tr".split(" "));
const POINTING = /pointer|grab|move/;

/** Brings the tree up to date.
 * @param {boolean} whole Trust nothing from earlier walks.
 * @param {boolean} [isLastStep] The caller will reply without looking a ref up. */
export function refresh(whole, isLastStep) {
  catchUp();
  const fresh = whole || activity.overflowed || !tree.walk;
  if (fresh) {
    controls = new Map();
    expectWholeWalk();
  }
  for (const [el, state] of controls) {
    if (!el.isConnected) controls.delete(el);
    else if (controlState(el) !== state) markDirty(el);
  }
  tree.walk++;
  const root = document.documentElement;
  /** @type {Part[]} */
  const all = [];
  if (root)
    visit(root, { appearance: ORDINARY, pointer: false, pre: false, fresh, depth: 0, isUnderNoHost: true }, all);
  tree.lines = joinText(all, false);
  alreadyRead.clear();
  (isLastStep ? registerAfterReply : register)(/** @type {import("../locate/refs.js").Sighting[]} */ (wantRefs));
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
  if (parts.has(el) || isVisible(el))
    visit(el, { appearance: ORDINARY, pointer: true, pre, fresh: false, depth: 0 }, own);
  return joinText(own, false);
}

/** @param {Element} el */
function controlState(el) {
  if (el.getAttribute("aria-hidden") === "true") return String(isReadDespiteAriaHidden(el));
  if (el.localName.includes("-") && internals(el).size) return String([...internals(el)]);
  const surface = surfaceOf(el);
  if (surface) return surface.text() ?? "";
  const { value, checked, indeterminate, selectedOptions } = /** @type {HTMLInputElement & HTMLSelectElement} */ (el);
  return `${checked} ${indeterminate} ${value} ${selectedOptions ? [...selectedOptions].map((o) => o.index) : ""}`;
}

/** Adds an element's parts to `out`. @param {Element} el @param {Inherited} inherited @param {Part[]} out */
function visit(el, inherited, out) {
  let own = inherited.fresh || stale.has(el) ? undefined : parts.get(el);
  if (!own) {
    const tag = el.localName;
    if (UNDRAWN.has(tag)) return;
    if (inherited.depth > MAX_DEPTH) return void out.push(newLine("note", "", TOO_DEEP, null));
    const style = getComputedStyle(el);
    const plain = isPlain(el, tag) && !listening.has(el);
    const words = plain && onlyStyles(el, style, inherited) && el.textContent;
    if (words && inherited.isInName && !generatedName(el)) alreadyRead.set(el, words);
    if (words) return void out.push(words === BREAK && !inherited.pre ? " " : words);
    const link = tag === "a" && wordsOfBareLink(el, style, inherited);
    if (link) own = buildBareLink(el, link, inherited);
    else own = build(el, style, plain, inherited);
    parts.set(el, own);
  }
  for (let i = 0; i < own.length; i++) out.push(own[i]);
}

/** Most elements of a long page only style a few words. They are quicker to read again than to keep.
 * @param {Element} el A plain one. @param {CSSStyleDeclaration} style @param {Inherited} inherited */
function onlyStyles(el, style, inherited) {
  if (el.firstElementChild || inherited.appearance !== ORDINARY || style.display !== "inline") return false;
  if (!inherited.isVisible || stylingOf(el, inherited.isUnderNoHost)) {
    if (shadowOf(el) || style.visibility !== "visible") return false;
    if (!inherited.pointer && POINTING.test(style.cursor)) return false;
    if (appearanceOf(el, style, ORDINARY, "inline") !== ORDINARY || generatedWords(el)) return false;
  }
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
  if (el.hasAttribute("inert") || el.getAttribute("hidden") === "until-found") return true;
  if (el.getAttribute("aria-hidden") !== "true") return false;
  // The dialog that hides the page may go without a change to the page.
  if (el.parentNode === document.body || el.localName === "main") controls.set(el, controlState(el));
  return !isReadDespiteAriaHidden(el);
}

/** @param {Element} el @param {CSSStyleDeclaration} style @param {boolean} plain @param {Inherited} inherited
 * @returns {Part[]} */
function build(el, style, plain, inherited) {
  const tag = el.localName;
  const isProse = !plain && PROSE.has(tag) && el instanceof HTMLElement;
  // Its tag alone says what it is.
  const bare = plain || (isProse && hasPlainAttributes(el) && !listening.has(el));
  if (!bare && isLeftOut(el)) return [];
  if (tag === "br") return [inherited.pre ? "\n" : " "];
  const ownDisplay = style.display;
  if (ownDisplay === "none" && !(tag === "area" && isVisible(imageOf(el) ?? el))) return [];
  const ways = stylingOf(el, inherited.isUnderNoHost);
  const appearance = appearanceOf(el, style, inherited.appearance, ownDisplay);
  const display = displayAsRead(el, ownDisplay, appearance);
  // Chrome's own style sheet gives these neither a visibility nor a cursor, but for a link's cursor.
  const inherits = (plain || isProse) && !!inherited.isVisible && !(ways & INHERITED);
  const visible = inherits || style.visibility === "visible";
  const pre = inherited.pre || tag === "pre";
  const role = visible && !plain ? roleOf(el) : null;
  const pointer = role === "link" || (inherits && tag !== "a" ? inherited.pointer : POINTING.test(style.cursor));
  // A cell that spans rows is part of each.
  const fresh = inherited.fresh || dirty.has(el) || (role === "table" && hasSpans(el));
  if (fresh && mayHideMore(el, tag) && !parts.has(el)) tree.unknown = true;
  const listens = !bare && listening.get(el) === "click";
  const namesItself = role !== null && NAMED_BY_CONTENT.has(role);
  // The line's states say how all of its name appears.
  const forText = namesItself && appearance !== ORDINARY && !isBlank(appearance) ? ORDINARY : appearance;
  const isInName = namesItself || inherited.isInName;
  const depth = inherited.depth + 1;
  const isUnderNoHost = inherited.isUnderNoHost && (!ways || !shadowOf(el));
  const passed = {
    appearance: forText,
    pointer,
    pre,
    fresh,
    depth,
    isVisible: visible,
    isUnderNoHost,
    listens,
    isInName,
  };
  const inner = !bare && isLeaf(el, role) ? [] : visitChildren(el, style, display, visible, passed);
  const inline = display === "inline" || display === "contents";
  const scrolls = visible && !inline && !!(ways & OVERFLOW) && isScrollable(el, tag, style);
  const points = pointer && !inherited.pointer;
  const mayReact = visible && (points || !bare || inherited.listens);
  const reacts = mayReact && !INTERACTIVE.has(role ?? "") && isClickable(el, points, inner);
  const marked =
    scrolls || (visible && listening.get(el) === "other" && el !== document.body && el !== document.documentElement);
  const named = !role && visible && !bare && ((!inline && hasAuthorName(el)) || isCurrent(el));
  const shown = role ?? (reacts ? reactingRole(el) : marked || named ? "group" : null);
  if (!shown || (appearance.hiding && !isListed(el, shown, appearance))) {
    if (inline) return inner;
    if (pre) return [...inner, "\n"];
    return display.startsWith("inline") ? [GAP, ...inner, GAP] : [BREAK, ...joinText(inner, false), BREAK];
  }
  const isOnlyStructure = bare && !namesItself && !reacts;
  const line = newLine(shown, isOnlyStructure ? "" : nameOf(el, shown, display), bare ? "" : valueOf(el, shown), el);
  if (!isOnlyStructure) line.states = statesOf(el, shown);
  if (appearance !== ORDINARY) line.states.push(...sightStates(el, shown, appearance));
  if (scrolls) line.states.push("scrollable");
  const total = scrolls && totalOf(el);
  if (total) line.states.push(`total=${total}`);
  if (reacts && role) line.states.push("clickable");
  line.children = tag === "select" && el instanceof HTMLSelectElement ? optionLines(el) : joinText(inner, pre);
  const surface = shown === "textbox" && surfaceOf(el);
  if (surface && surface.isTerminal) {
    line.states.push("terminal");
    line.children = terminalLines(surface.text());
  }
  // A small canvas is an icon or a sparkline.
  const isDrawing =
    tag === "canvas" && !surface && !el.closest(".xterm") && el.clientWidth >= 100 && el.clientHeight >= 100;
  if (isDrawing) line.children.unshift(newLine("note", "", ON_CANVAS, null));
  const isField = !bare && (tag.includes("-") || (tag !== "button" && "value" in el && "form" in el));
  if (surface || isField) controls.set(el, controlState(el));
  const isNamed = line.name !== "" && shown !== "iframe";
  const wantsRef = INTERACTIVE.has(shown) || reacts || marked || isNamed || isDrawing;
  if (wantsRef) wantRefs.push(line);
  else line.id = 0;
  // A code sample is read whole, with its links listed after it.
  if (inherited.pre && shown === "link")
    return [...inner.filter((part) => typeof part === "string"), ...prune(line, true)];
  return prune(line, wantsRef);
}

/** What `build` would make of it. @param {Element} el @param {string} words @param {Inherited} inherited */
function buildBareLink(el, words, inherited) {
  const line = newLine("link", words, "", el);
  wantRefs.push(line);
  if (inherited.isInName) alreadyRead.set(el, words);
  return inherited.pre ? [words, line] : [line];
}

/** @param {Element} el */
function isCurrent(el) {
  return !/^(false)?$/.test(ariaOf(el, "aria-current") ?? "");
}

/** @param {Element} el @param {string | null} role */
function isLeaf(el, role) {
  if (role === "textbox" || role === "searchbox" || role === "spinbutton")
    return isEditable(el) || "value" in el || !!surfaceOf(el);
  return role === "iframe" || /^(select|input|progress|meter|video|audio|math)$/.test(el.localName);
}

/** A custom element with no root in sight, or an empty box that takes up room, may hold a closed root.
 * @param {Element} el @param {string} tag */
function mayHideMore(el, tag) {
  if (tree.unknown) return false;
  return (tag.includes("-") || (/^(div|span|section|p)$/.test(tag) && !el.hasChildNodes())) && !shadowOf(el);
}

/** @param {Element} el @param {CSSStyleDeclaration} style @param {string} display @param {boolean} visible
 * @param {Inherited} inherited */
function visitChildren(el, style, display, visible, inherited) {
  const { appearance, pre } = inherited;
  const shadow = shadowOf(el);
  if (shadow) observe(shadow);
  else if (
    visible &&
    pre &&
    appearance === ORDINARY &&
    /^(pre|code)$/.test(el.localName) &&
    isOnlyColoured(el, inherited)
  )
    return [el.textContent ?? ""];
  const shown = inherited.isInName && appearance.hiding === "clipped" ? ORDINARY : appearance;
  /** @type {Part[]} */
  const inner = [];
  for (const child of seenContent(el, style, display)) {
    if (typeof child !== "string") visit(child, inherited, inner);
    // A lone newline would read as a break.
    else if (visible) inner.push(child === BREAK && !pre ? " " : markText(child, shown));
  }
  return inner;
}

/** @param {Element} el @param {string} tag @param {CSSStyleDeclaration} style */
function isScrollable(el, tag, style) {
  if (tag === "html" || tag === "textarea") return false;
  // A long line of text is shown whole anyway.
  const overflows =
    el.scrollHeight > el.clientHeight + 1 || (!TEXT_BLOCK.test(tag) && el.scrollWidth > el.clientWidth + 1);
  return overflows && /auto|scroll/.test(style.overflow);
}
