// What a person can see of an element, which is less than what is laid out.
import { boxesOf, closest, isVisible, squash } from "./flat-tree.js";

/** Whether a box of no size hides it, as for text that is meant only for screen readers. @param {Element} el */
export function isClippedAway(el) {
  return !!closest(el, (each) => {
    if (each === document.body || each === document.documentElement) return false;
    if (each.clientWidth > 1 && each.clientHeight > 1) return false;
    const { overflow, display } = getComputedStyle(each);
    return overflow !== "visible" && display !== "inline" && display !== "contents";
  });
}

/** Whether it lies where no scrolling reaches. @param {Element} el */
export function isOffThePage(el) {
  const isLeftToRight = getComputedStyle(el).direction === "ltr";
  return isLeftToRight && boxesOf(el).every(({ right }) => right + scrollX < -500);
}

/** @param {Element} el */
export function isInSight(el) {
  return isVisible(el) && !isClippedAway(el) && !isOffThePage(el);
}

/** @param {Element} el */
export function linesOfText(el) {
  const text = el instanceof HTMLElement ? el.innerText : (el.textContent ?? "");
  return text.split("\n").map(squash).filter(Boolean);
}
