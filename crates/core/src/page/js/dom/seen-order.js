// An element's content as a person meets it: with the text that CSS adds, and in the order that CSS gives it.
import { contentOf } from "./flat-tree.js";
import { generatedWords } from "./generated-text.js";
import { ORDERED, stylingOf } from "./style-hints.js";

const WORDS = /\S/;

/** @param {Element} el @param {CSSStyleDeclaration} style @param {string} display */
export function seenContent(el, style, display) {
  const own = contentOf(el);
  const content = own.length > 1 && display !== "inline" ? inSeenOrder(own, style, display) : own;
  const generated = generatedWords(el);
  return generated ? [generated[0], ...content, generated[1]] : content;
}

/** @param {(Element | string)[]} content @param {CSSStyleDeclaration} style @param {string} display */
function inSeenOrder(content, style, display) {
  const isFlex = display.endsWith("flex");
  const hasOrders = isFlex || display.endsWith("grid");
  const isProse = content.some((child) => typeof child === "string" && WORDS.test(child));
  if (isProse && !hasOrders) return content;
  const items = content.filter((child) => typeof child !== "string");
  if (items.length < 2) return content;
  if (hasOrders) {
    const orders = new Map(items.map((item) => [item, stylingOf(item) & ORDERED && +getComputedStyle(item).order]));
    const isReversed = isFlex && style.flexDirection.endsWith("reverse");
    if (isReversed || new Set(orders.values()).size > 1) {
      const order = (/** @type {Element | string} */ child) =>
        typeof child === "string" ? 0 : (orders.get(child) ?? 0);
      const sorted = content.toSorted((a, b) => order(a) - order(b));
      return isReversed ? sorted.reverse() : sorted;
    }
  }
  // A virtual list places each of its items by itself, and may have a spacer or a header beside them, but no words.
  if (isProse) return content;
  const sample = items[items.length >> 1];
  const kin = items.filter((item) => item.localName === sample.localName);
  if (kin.length < 2 || !isPlaced(sample, display)) return content;
  const alike = kin.filter((item) => item.role === sample.role && item.classList[0] === sample.classList[0]);
  const placed = byPlace(alike, style.direction === "rtl");
  const slots = new Set(placed);
  let next = 0;
  return content.map((child) => (typeof child !== "string" && slots.has(child) ? placed[next++] : child));
}

/** @param {Element} item @param {string} containerDisplay */
function isPlaced(item, containerDisplay) {
  const style = getComputedStyle(item);
  if (style.position === "absolute" || style.transform !== "none" || style.translate !== "none") return true;
  return containerDisplay.endsWith("grid") && /^\d/.test(style.gridRowStart);
}

/** Those that have a box, in reading order. @param {Element[]} items @param {boolean} isRightToLeft */
export function byPlace(items, isRightToLeft) {
  const boxes = items.map((item) => ({ item, box: item.getBoundingClientRect() })).filter(({ box }) => box.height);
  const onOneLine = (/** @type {DOMRect} */ a, /** @type {DOMRect} */ b) =>
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) / 2;
  boxes.sort(({ box: a }, { box: b }) =>
    !onOneLine(a, b) ? a.top - b.top : isRightToLeft ? b.right - a.right : a.left - b.left,
  );
  return boxes.map(({ item }) => item);
}
