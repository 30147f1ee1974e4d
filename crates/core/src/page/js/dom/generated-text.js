// Text that CSS draws before and after an element's own.
import { mayHaveGeneratedText } from "./style-hints.js";

/** Bullets, arrows, rules and quotation marks, which tell a reader nothing. */
const ORNAMENT = /^[\s\p{Cf}\p{Pi}\p{Pf}\u2190-\u21ff\u2500-\u25ff•·|/\\<>»«›‹.,"'§¶#—[\]]*$/u;
const ICON_FONT = /icon|symbols|awesome|glyph/i;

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

/** @param {Element} el @param {(style: CSSStyleDeclaration) => string} read @returns {[string, string] | null} */
function bothSides(el, read) {
  if (!mayHaveGeneratedText(el)) return null;
  const [before, after] = ["::before", "::after"].map((pseudo) => {
    const style = getComputedStyle(el, pseudo);
    const isDrawn = style.content.includes('"') && style.display !== "none" && style.visibility === "visible";
    const text = isDrawn ? read(style) : "";
    return text && style.display !== "inline" ? ` ${text} ` : text;
  });
  return before || after ? [before, after] : null;
}

/** What it adds to an accessible name. @param {Element} el */
export function generatedName(el) {
  return bothSides(el, (style) => {
    const { drawn, alternative } = parse(style.content);
    return alternative ? ` ${alternative} ` : (alternative ?? drawn);
  });
}

/** What a person reads of it. @param {Element} el */
export function generatedWords(el) {
  return bothSides(el, (style) => {
    const { drawn, alternative } = parse(style.content);
    if (style.opacity === "0") return "";
    return ORNAMENT.test(drawn) || hasIconFont(style) ? (alternative ?? "") : drawn;
  });
}

/** Such a font draws a word, or a letter, as a picture. @param {CSSStyleDeclaration} style */
export function hasIconFont(style) {
  return ICON_FONT.test(style.fontFamily.split(",", 1)[0]);
}
