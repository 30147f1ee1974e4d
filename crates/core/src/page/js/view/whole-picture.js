// Readies a page for a picture of all of it: opens out what scrolls, and has what loads on sight loaded.
import { allElements, isVisible, parentOf } from "../dom/flat-tree.js";
import { nextFrame, nextTask } from "../settle/schedule.js";

/** A pane that takes less of the viewport than this is a part of the page, and not the page. */
const MAIN_PANE_SHARE = 0.3;
const MAX_GROWTH = 60000;
const SCROLLING_MS = 3000;
const LOADING_MS = 5000;
/** The host may be gone before it has the page put back. */
const LONGEST_PICTURE_MS = 60000;

/** @type {(() => void)[]} */
let undo = [];

/** How much of its content is out of view. @param {Element} el */
function hiddenHeight(el) {
  const extra = el.scrollHeight - el.clientHeight;
  if (extra <= 1 || el === document.scrollingElement || el.matches("html,textarea,select")) return 0;
  return /auto|scroll/.test(getComputedStyle(el).overflowY) && isVisible(el) ? extra : 0;
}

/** An animation changes a style without a mutation, and `min-height` overrules every other way of sizing.
 * @param {Element} pane @param {number} extra */
function grow(pane, extra) {
  const chain = [];
  for (let el = /** @type {Element | null} */ (pane); el; el = parentOf(el)) chain.push(el);
  const heights = chain.map((el) =>
    el === document.documentElement ? Math.max(innerHeight, el.clientHeight) : el.getBoundingClientRect().height,
  );
  chain.forEach((el, i) => {
    const minHeight = `${heights[i] + extra}px`;
    const { width } = el.getBoundingClientRect();
    const sized = { minHeight, boxSizing: "border-box", ...(i ? {} : { width: `${width}px` }) };
    const keepsBox = getComputedStyle(el).boxSizing === "border-box" || !i;
    const frame = keepsBox ? sized : { minHeight };
    const animation = el.animate([frame, frame], LONGEST_PICTURE_MS);
    undo.unshift(() => animation.cancel());
  });
}

/** @param {Element} scroller */
function rememberPlace(scroller) {
  const { scrollTop: top, scrollLeft: left } = scroller;
  undo.push(() => scroller.scrollTo({ top, left, behavior: "instant" }));
}

/** Returns how many regions still scroll in the picture, and whether anything has moved.
 * @param {Element | null} subject */
export async function spreadOut(subject) {
  putBack();
  const page = document.scrollingElement ?? document.documentElement;
  const inside = allElements(subject ?? document);
  const isMain = (/** @type {Element} */ el) =>
    el.clientWidth * el.clientHeight > innerWidth * innerHeight * MAIN_PANE_SHARE;
  const panes = inside.filter((el) => hiddenHeight(el) && isMain(el)).reverse();
  for (let el = subject; el; el = parentOf(el)) {
    if (el === subject || (subject && subject.getBoundingClientRect().height > el.clientHeight)) panes.push(el);
  }
  const { scrollTop: top, scrollLeft: left } = page;
  for (const pane of panes.filter(hiddenHeight)) rememberPlace(pane);
  undo.push(() => page.scrollTo({ top, left, behavior: "instant" }));
  let hasGrown = false;
  for (const pane of panes) {
    const extra = Math.min(hiddenHeight(pane), MAX_GROWTH);
    if (extra) grow(pane, extra);
    hasGrown ||= extra > 0;
  }
  if (hasGrown) await nextFrame(1000).then(() => nextFrame(1000));
  const hasScrolled = await passOver(page, subject);
  return [[...new Set([...inside, ...panes])].filter(hiddenHeight).length, hasGrown || hasScrolled];
}

/** Scripts load pictures, and fade sections in, as they come into view. @param {Element} page @param {Element | null} subject */
async function passOver(page, subject) {
  const [start, deadline] = [page.scrollTop, performance.now() + SCROLLING_MS];
  const box = subject?.getBoundingClientRect();
  const [from, to] = box ? [start + box.top, start + box.bottom] : [0, page.scrollHeight];
  if (to - from <= innerHeight) return false;
  for (let top = from; top < to && performance.now() < deadline; top += innerHeight) {
    page.scrollTo({ top, behavior: "instant" });
    await nextFrame(1000).then(() => nextTask());
  }
  // What is fixed or sticky is drawn where the page is scrolled to.
  page.scrollTo({ top: subject ? start : 0, behavior: "instant" });
  return true;
}

/** Returns how many have not loaded in time. @param {Element | null} subject */
export async function loadPictures(subject) {
  const late = allElements(subject ?? document)
    .filter((el) => el instanceof HTMLImageElement)
    .filter((image) => !image.complete && image.checkVisibility());
  for (const image of late) if (image.loading === "lazy") image.loading = "eager";
  if (late.length) await Promise.race([Promise.allSettled(late.map((image) => image.decode())), nextTask(LOADING_MS)]);
  return late.filter((image) => !image.complete).length;
}

export function putBack() {
  for (const step of undo) step();
  undo = [];
}
