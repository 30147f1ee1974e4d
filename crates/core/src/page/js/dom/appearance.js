// How an element's text appears, which it hands down to what it holds: hidden in some way, struck, raised or lowered.
import { isWithin } from "./flat-tree.js";
import { isOffThePage } from "./sight.js";
import { LOOKS, OVERFLOW, stylingOf } from "./style-hints.js";

/**
 * @typedef {object} Appearance
 * @property {"" | "faded" | "collapsed" | "clipped"} hiding  `clipped` is how pages write for screen readers alone.
 * @property {Element | null} hiddenBy
 * @property {boolean} isInkless  Its text has no colour or no size, which a child may have again.
 * @property {boolean} isStruck
 * @property {"" | "super" | "sub"} shift
 */

/** @type {Appearance} */
export const ORDINARY = { hiding: "", hiddenBy: null, isInkless: false, isStruck: false, shift: "" };

const FAINTEST_OPACITY = 0.05;
const TRANSPARENT = /^rgba\(.*, 0\)$|\/ 0\)$/;
/** Apps draw over a see-through field, which is still the thing to use. */
const FIELD = /^(input|select|textarea)$/;

/** Returns `outer` itself if the element changes nothing.
 * @param {Element} el @param {CSSStyleDeclaration} style @param {Appearance} outer
 * @param {string} display */
export function appearanceOf(el, style, outer, display) {
  if (outer === ORDINARY) {
    const ways = stylingOf(el);
    if (!(ways & LOOKS) && (!(ways & OVERFLOW) || display === "inline" || hasRoom(el))) return outer;
  }
  const { position, verticalAlign } = style;
  const isOutOfFlow = position === "absolute" || position === "fixed";
  const kept = outer.hiding && !(outer.hiding === "collapsed" && isOutOfFlow && escapes(el, position, outer));
  const own = kept && outer.hiding !== "clipped" ? "" : hidingOf(el, style, display, position);
  const isShifted = display.startsWith("inline") && (verticalAlign === "super" || verticalAlign === "sub");
  /** @type {Appearance} */
  const next = {
    hiding: own || (kept ? outer.hiding : ""),
    hiddenBy: own ? el : kept ? outer.hiddenBy : null,
    isInkless: isInkless(el, style),
    isStruck:
      style.textDecorationLine.includes("line-through") ||
      (outer.isStruck && !isOutOfFlow && !display.startsWith("inline-")),
    shift: isShifted ? verticalAlign : el.localName === "sup" ? "super" : el.localName === "sub" ? "sub" : outer.shift,
  };
  return next.hiding || next.isInkless || next.isStruck || next.shift ? next : ORDINARY;
}

/** A box that cuts off what overflows it hides it all only if it has no room. @param {Element} el */
function hasRoom(el) {
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (el);
  return offsetHeight > 1 && offsetWidth > 1;
}

/** Whether nobody can see its text, nor is meant to hear it. @param {Appearance} appearance */
export function isBlank({ hiding, isInkless }) {
  return isInkless || hiding === "faded" || hiding === "collapsed";
}

/** Words for screen readers are taken out of the flow, but belong to their sentence.
 * @param {Element} el @param {string} display @param {Appearance} appearance */
export function displayAsRead(el, display, { hiding, hiddenBy }) {
  return hiding === "clipped" && hiddenBy === el && el.localName === "span" ? "inline" : display;
}

/** A box does not clip what is placed against something outside it.
 * @param {Element} el @param {string} position @param {Appearance} outer */
function escapes(el, position, { hiddenBy }) {
  return position === "fixed" || (el instanceof HTMLElement && !!hiddenBy && !isWithin(el.offsetParent, hiddenBy));
}

/** @param {Element} el @param {CSSStyleDeclaration} style @param {string} display @param {string} position
 * @returns {Appearance["hiding"]} */
function hidingOf(el, style, display, position) {
  if (display === "contents" || el === document.body || el === document.documentElement || FIELD.test(el.localName))
    return "";
  if (Number(style.opacity) < FAINTEST_OPACITY)
    return isAnimating(el) || appearsOnScrolling(el, style, position) ? "" : "faded";
  if (display === "inline") return "";
  if (style.contentVisibility === "hidden") return "collapsed";
  if (isCutToNothing(style, position) || parseFloat(style.textIndent) < -500) return "clipped";
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (el);
  if ((offsetWidth <= 1 || offsetHeight <= 1) && style.overflow !== "visible") {
    if (offsetWidth === offsetHeight && (offsetWidth === 1 || position === "absolute")) return "clipped";
    const isShut =
      (offsetHeight <= 1 && style.overflowY !== "visible") || (offsetWidth <= 1 && style.overflowX !== "visible");
    if (isShut && !isAnimating(el)) return "collapsed";
  }
  if (!offsetWidth || !offsetHeight || (position === "static" && style.transform === "none")) return "";
  const { left, top, right, bottom, width, height } = el.getBoundingClientRect();
  const isOutside = right <= 0 || bottom <= 0 || left >= innerWidth || top >= innerHeight;
  if (position === "absolute" && isOutside && isFarOutside(el, style)) return "clipped";
  const isPutAway =
    !width || !height || (position === "fixed" && isOutside && !(/** @type {HTMLElement} */ (el).offsetParent));
  return isPutAway && !isAnimating(el) ? "faded" : "";
}

/** @param {Element} el @param {CSSStyleDeclaration} style */
function isFarOutside(el, style) {
  return (parseFloat(style.left) < -500 && isOffThePage(el)) || parseFloat(style.top) < -5000;
}

/** @param {CSSStyleDeclaration} style @param {string} position */
function isCutToNothing(style, position) {
  if (/^(inset\((50|100)%\)|circle\(0(px|%))/.test(style.clipPath)) return true;
  return (position === "absolute" || position === "fixed") && /^rect\(([01]px(, )?){4}\)$/.test(style.clip);
}

/** @param {Element} el @param {CSSStyleDeclaration} style */
function isInkless(el, style) {
  if (style.fontSize === "0px") return true;
  if (!TRANSPARENT.test(style.webkitTextFillColor) || el instanceof SVGElement) return false;
  // The letters may be drawn by their outline, their shadow, or a background that is cut to them.
  if (style.textShadow !== "none" || style.webkitTextStrokeWidth !== "0px") return false;
  for (let up = /** @type {Element | null} */ (el); up; up = up.parentElement) {
    if (getComputedStyle(up).backgroundClip.includes("text")) return false;
  }
  return true;
}

/** What fades or slides in counts as there. @param {Element} el */
function isAnimating(el) {
  return el.getAnimations().some(({ playState }) => playState === "running");
}

/** Pages fade their sections in as a reader reaches them.
 * @param {Element} el @param {CSSStyleDeclaration} style @param {string} position */
function appearsOnScrolling(el, style, position) {
  if (position === "absolute" || position === "fixed") return false;
  const { top, bottom } = el.getBoundingClientRect();
  const isReadyToMove = style.transform !== "none" || parseFloat(style.transitionDuration) > 0;
  return isReadyToMove && (top >= innerHeight || bottom <= 0) && (el.textContent ?? "").trim() !== "";
}
