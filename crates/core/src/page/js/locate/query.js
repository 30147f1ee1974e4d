// Finds elements: by selector, and by what a person would call them.
import { UNDRAWN, allElements, closest, imageOf, isVisible, parentOf, shadowOf, squash } from "../dom/flat-tree.js";
import { labelsOf, labelsText, nameOf } from "../dom/names.js";
import { INTERACTIVE, hasAuthorName, roleOf } from "../dom/roles.js";
import { faceOf } from "../dom/surfaces.js";
import { TEST_IDS } from "./attributes.js";
import { entryOf } from "./refs.js";

/** `text` is what a search by text matched, so that the host can hide a match inside a secret.
 * @typedef {{el: Element, text?: string}} Match */

/** @param {string} text @param {string} wanted @param {boolean} exact */
function reads(text, wanted, exact) {
  return exact ? squash(text) === squash(wanted) : squash(text).toLowerCase().includes(squash(wanted).toLowerCase());
}

/** @param {"css" | "xpath" | "text" | "exact"} kind @param {string} source @returns {Match[]} */
export function select(kind, source) {
  if (kind === "xpath") return byXPath(source).map((el) => ({ el }));
  if (kind === "css") return byCss(source).map((el) => ({ el }));
  const matches = byText(source, kind === "exact");
  const whole = matches.filter(({ el, text }) => reads(text ?? "", source, true) && isVisible(el));
  return whole.length ? whole : matches;
}

/** @param {string} source */
function byXPath(source) {
  const result = document.evaluate(source, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, i) => /** @type {Node} */ (result.snapshotItem(i)));
  return [...new Set(nodes.flatMap((node) => (node instanceof Element ? node : (node.parentElement ?? []))))];
}

/** @param {string} source */
function byCss(source) {
  const all = allElements(document);
  if (/^[\w-]+$/.test(source)) {
    const tagged = all.filter((el) => TEST_IDS.some((name) => el.getAttribute(name) === source));
    if (tagged.length || /^-?\d/.test(source)) return tagged;
  }
  const found = new Set(document.querySelectorAll(source));
  const roots = all.flatMap((el) => shadowOf(el) ?? []);
  if (!roots.length) return [...found];
  const chains = splitOutside(source, /,/).map((chain) => splitOutside(chain.replace(/\s*>\s*/g, " > "), /\s/));
  for (const root of roots) {
    for (const el of root.querySelectorAll("*")) {
      if (el.matches(source) || chains.some((chain) => matchesAcross(el, chain))) found.add(el);
    }
  }
  return all.filter((el) => found.has(el));
}

/** Splits a selector at separators that are outside brackets and quotes. @param {string} source @param {RegExp} separator */
function splitOutside(source, separator) {
  const pieces = [""];
  let depth = 0;
  for (const token of source.match(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|[^]/g) ?? []) {
    if (token === "(" || token === "[") depth++;
    if (token === ")" || token === "]") depth--;
    if (!depth && token.length === 1 && separator.test(token)) pieces.push("");
    else pieces[pieces.length - 1] += token;
  }
  return pieces.filter(Boolean);
}

/** Descendant and child combinators that cross from a shadow root to its host.
 * @param {Element} el @param {string[]} chain @returns {boolean} */
function matchesAcross(el, chain) {
  if (chain.some((piece) => /^[+~]|[+~]$/.test(piece)) || !el.matches(chain[chain.length - 1])) return false;
  if (chain.length === 1) return true;
  const direct = chain[chain.length - 2] === ">";
  const rest = chain.slice(0, direct ? -2 : -1);
  const above = (/** @type {Element} */ each) =>
    each.parentElement ?? /** @type {ShadowRoot} */ (each.parentNode)?.host;
  for (let up = above(el); up; up = above(up)) {
    if (matchesAcross(up, rest)) return true;
    if (direct) break;
  }
  return false;
}

/** The innermost elements that show the text, or the control that each is part of.
 * @param {string} wanted @param {boolean} exact @returns {Match[]} */
function byText(wanted, exact) {
  /** @type {Map<Element, string>} */
  const found = new Map();
  const shown = (/** @type {Element} */ el) =>
    el instanceof HTMLInputElement && /^(submit|button|reset)$/.test(el.type) ? el.value : (el.textContent ?? "");
  const holders = allElements(document).filter((el) => !UNDRAWN.has(el.localName) && reads(shown(el), wanted, false));
  /** @type {Set<Element | null>} */
  const outer = new Set(holders.map((el) => el.parentElement));
  for (const el of holders) {
    if (outer.has(el) || el.closest("head")) continue;
    // Scripts and hidden parts are in `textContent` too.
    const text =
      el instanceof HTMLElement && !(el instanceof HTMLInputElement) && el.checkVisibility() ? el.innerText : shown(el);
    if (
      !reads(text, wanted, false) &&
      !reads([...el.childNodes].map((n) => (n instanceof Text ? n.data : "")).join(""), wanted, false)
    )
      continue;
    if (exact && !reads(text, wanted, true) && !reads(shown(el), wanted, true)) continue;
    const control = closest(el, (each) => INTERACTIVE.has(roleOf(each) ?? "") && parentOf(each));
    found.set(control && squash(shown(control)) === squash(shown(el)) ? control : el, shown(el));
  }
  return [...found].map(([el, text]) => ({ el, text }));
}

/** @param {{by: string, value: string, name?: string, exact: boolean}} query @returns {Match[]} */
export function search({ by, value, name, exact }) {
  if (by === "text") return byText(value, exact).filter(({ el }) => isVisible(el));
  /** @type {(el: Element) => string | null} */
  const textOf = (el) => {
    if (by === "role") {
      const role = roleOf(el) ?? entryOf(el)?.role;
      return role === value.toLowerCase() ? nameOf(el, role) : null;
    }
    if (by === "label") return hasAuthorName(el) || labelsText(el) ? nameOf(el, "") : null;
    if (by === "testid")
      return TEST_IDS.map((attribute) => el.getAttribute(attribute)).find((id) => id === value) ?? null;
    return el.getAttribute(by);
  };
  const wanted = by === "role" ? name : value;
  return allElements(document).flatMap((el) => {
    const text = textOf(el);
    const usable =
      text !== null && (wanted == null || reads(text, wanted, exact)) && (isVisible(el) || isVisible(standIn(el)));
    return usable ? [{ el, text }] : [];
  });
}

/** A control that is hidden behind a styled label is used through the label, and a map's area through its picture. @param {Element} el */
export function standIn(el) {
  return faceOf(el) ?? labelsOf(el).find(isVisible) ?? imageOf(el) ?? el;
}
