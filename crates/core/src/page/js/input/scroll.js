// Scrolls the page, or a region in it.
import { allElements, closest, elementAt, isVisible, isWithin } from "../dom/flat-tree.js";
import { describe } from "./aim.js";

/** A step of a search leaves this much of the last screen in view, so that no row is skipped. */
const SCREEN_OVERLAP = 0.2;

/** @param {Element} el @param {boolean} vertical */
function canScroll(el, vertical) {
  const room = vertical ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  if (room < 1) return false;
  const style = getComputedStyle(el);
  return el === document.scrollingElement || /auto|scroll/.test(vertical ? style.overflowY : style.overflowX);
}

/** @param {Element} el */
const areaOf = (el) => el.clientWidth * el.clientHeight;

/** @param {Element | Document} root @param {boolean} vertical */
function largestScrollerIn(root, vertical) {
  const regions = allElements(root).filter((el) => canScroll(el, vertical) && isVisible(el));
  return regions.sort((a, b) => areaOf(b) - areaOf(a)).at(0);
}

/** What scrolls in the dialog or the drawer that is in front of the page, if one is. @param {boolean} vertical */
function frontScroller(vertical) {
  const isOnTop = (/** @type {Element} */ el) => {
    const { left, top, right, bottom } = el.getBoundingClientRect();
    const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
    return isVisible(el) && isWithin(elementAt((left + right) / 2, y), el);
  };
  const middle = elementAt(innerWidth / 2, innerHeight / 2);
  const layer =
    [...document.querySelectorAll("dialog:modal,[aria-modal=true]")].findLast(isOnTop) ??
    closest(middle, (el) => el.matches("dialog,[role=dialog]") || getComputedStyle(el).position === "fixed");
  if (!layer) return undefined;
  const isOwn = (/** @type {Element} */ el) => el !== document.scrollingElement && canScroll(el, vertical);
  // A tall dialog is often scrolled by the backdrop around it.
  const around = closest(layer, (el) => isOwn(el) || getComputedStyle(el).position === "fixed");
  return around && isOwn(around) ? around : largestScrollerIn(layer, vertical);
}

/** The page, or in an app whose page is fixed, its largest scrolling region. @param {boolean} vertical */
function mainScroller(vertical) {
  const page = document.scrollingElement ?? document.documentElement;
  return canScroll(page, vertical) ? page : (largestScrollerIn(document, vertical) ?? page);
}

/** Null if `el` is in no region that scrolls that way.
 * @param {Element | null} el @param {number} x @param {number} y @param {boolean} byScreens */
export function scrollWithin(el, x, y, byScreens) {
  const vertical = Math.abs(y) >= Math.abs(x);
  const isPage = el === document.body || el === document.documentElement;
  const front = el ? undefined : frontScroller(vertical);
  const scrolls = (/** @type {Element} */ each) => each !== document.scrollingElement && canScroll(each, vertical);
  // A grid or a dialog is mostly filled by what scrolls in it.
  const inner = el && !isPage && !scrolls(el) ? largestScrollerIn(el, vertical) : undefined;
  const own = el && inner && areaOf(inner) > areaOf(el) / 2 ? inner : closest(el, scrolls);
  const region = front ?? (el && !isPage ? own : mainScroller(vertical));
  if (!region) return null;
  const [left, top] = [region.scrollLeft, region.scrollTop];
  const step = (/** @type {number} */ distance, /** @type {number} */ size) =>
    byScreens ? Math.sign(distance) * size * (1 - SCREEN_OVERLAP) : distance;
  const [width, height] = [Math.min(region.clientWidth, innerWidth), Math.min(region.clientHeight, innerHeight)];
  region.scrollBy({ left: step(x, width), top: step(y, height), behavior: "instant" });
  return {
    front: front && describe(closest(front, (each) => each.matches("dialog,[role$=dialog]")) ?? front),
    dx: Math.round(region.scrollLeft - left),
    dy: Math.round(region.scrollTop - top),
    at: Math.round(vertical ? region.scrollTop : region.scrollLeft),
    end: vertical ? region.scrollHeight - region.clientHeight : region.scrollWidth - region.clientWidth,
  };
}
