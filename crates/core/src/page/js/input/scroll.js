// Scrolls the page, or a region in it.
import { allElements, closest, isVisible } from "../dom/flat-tree.js";

/** @param {Element} el @param {boolean} vertical */
function canScroll(el, vertical) {
  const room = vertical ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  if (room < 1) return false;
  const style = getComputedStyle(el);
  return el === document.scrollingElement || /auto|scroll/.test(vertical ? style.overflowY : style.overflowX);
}

/** The page, or in an app whose page is fixed, its largest scrolling region. @param {boolean} vertical */
function mainScroller(vertical) {
  const page = document.scrollingElement ?? document.documentElement;
  if (canScroll(page, vertical)) return page;
  const area = (/** @type {Element} */ el) => el.clientWidth * el.clientHeight;
  const regions = allElements(document).filter((el) => canScroll(el, vertical) && isVisible(el));
  return regions.sort((a, b) => area(b) - area(a))[0] ?? page;
}

/** Null if `el` is in no region that scrolls that way. @param {Element | null} el @param {number} x @param {number} y */
export function scrollWithin(el, x, y) {
  const vertical = Math.abs(y) >= Math.abs(x);
  const isPage = el === document.body || el === document.documentElement;
  const region =
    el && !isPage
      ? closest(el, (each) => each !== document.scrollingElement && canScroll(each, vertical))
      : mainScroller(vertical);
  if (!region) return null;
  const [left, top] = [region.scrollLeft, region.scrollTop];
  region.scrollBy({ left: x, top: y, behavior: "instant" });
  return {
    dx: Math.round(region.scrollLeft - left),
    dy: Math.round(region.scrollTop - top),
    at: Math.round(vertical ? region.scrollTop : region.scrollLeft),
    end: vertical ? region.scrollHeight - region.clientHeight : region.scrollWidth - region.clientWidth,
  };
}
