// Text that CSS draws before and after an element's own.
import { AFTER, BEFORE, stylingOf } from "./style-hints.js";

/** Bullets, arrows, rules and quotation marks, which tell a reader nothing. */
const ORNAMENT = /^[\s\p{Cf}\p{Pi}\p{Pf}\u2190-\u21ff\u2500-\u25ff•·|/\\<>»«›‹.,"'§¶#—[\]]*$/u;
const ICON_FONT = /icon|symbols|awesome|glyph/i;
const ONE_PICTURE = /^url\("(?:[^"\\]|\\.)*"\)$/;

/** @typedef {(style: CSSStyleDeclaration) => string} Reader */

/** The text of a `content` value, and its alternative for readers if it has one. @param {string} content */
function parse(content) {
  /** @type {string[]} */
  const parts = content.replace(/url\("(?:[^"\\]|\\.)*"\)/g, "").match(/"(?:[^"\\]|\\.)*"|\//g) ?? [];
  const slash = parts.indexOf("/");
  // Icon fonts draw private-use characters, which mean nothing as text.
  const join = (/** @type {string[]} */ strings) =>
    strings
      .map((part) => part.slice(1, -1))
      .join("")
      .replace(/\\(?:[\da-f]{1,2} |(.))/g, (_, escaped) => escaped ?? " ")
      .replace(/\p{Co}/gu, "");
  return slash < 0
    ? { drawn: join(parts) }
    : { drawn: join(parts.slice(0, slash)), alternative: join(parts.slice(slash + 1)) };
}

/** @param {Element} el @param {Reader} read @returns {[string, string] | null} */
function bothSides(el, read) {
  const ways = stylingOf(el);
  const before = ways & BEFORE ? oneSide(el, "::before", read) : "";
  const after = ways & AFTER ? oneSide(el, "::after", read) : "";
  return before || after ? [before, after] : null;
}

/** @param {Element} el @param {string} pseudo @param {Reader} read */
function oneSide(el, pseudo, read) {
  const style = getComputedStyle(el, pseudo);
  const { content } = style;
  if (!content.includes('"') || ONE_PICTURE.test(content)) return "";
  const text = style.display !== "none" && style.visibility === "visible" ? read(style) : "";
  return text && style.display !== "inline" ? ` ${text} ` : text;
}

/** What it adds to an accessible name. @param {Element} el */
export const generatedName = (el) => bothSides(el, asName);

/** What a person reads of it. @param {Element} el */
export const generatedWords = (el) => bothSides(el, asWords);

/** @type {Reader} */
function asName(style) {
  const { drawn, alternative } = parse(style.content);
  return alternative ? ` ${alternative} ` : (alternative ?? drawn);
}

/** @type {Reader} */
function asWords(style) {
  const { drawn, alternative } = parse(style.content);
  if (style.opacity === "0") return "";
  return ORNAMENT.test(drawn) || hasIconFont(style) ? (alternative ?? "") : drawn;
}

/** Such a font draws a word, or a letter, as a picture. @param {CSSStyleDeclaration} style */
export function hasIconFont(style) {
  return ICON_FONT.test(style.fontFamily.split(",", 1)[0]);
}
