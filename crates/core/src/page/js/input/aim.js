// Finds a point at which a pointer reaches an element and nothing else.
import { boxesOf, closest, elementAt, isEditable, isVisible, isWithin, parentOf } from "../dom/flat-tree.js";
import { activity } from "../dom/mutations.js";
import { INTERACTIVE, isDisabled, roleOf } from "../dom/roles.js";
import { isClippedAway, isOffThePage } from "../dom/sight.js";
import { faceOf } from "../dom/surfaces.js";
import { rangesOf } from "../dom/words.js";
import { standIn } from "../locate/query.js";
import { idFor, sight } from "../locate/refs.js";
import { mayMove, whenIdle } from "../settle/quiet.js";
import { nextFrame, nextTask } from "../settle/schedule.js";
import { watchHitTest } from "./hit-test.js";

/** @typedef {{x: number, y: number}} Point */
/** Why an attempt failed. `by` is the element in the way. @typedef {{blocked: string, by?: Described}} Blocked */
/** @typedef {{id: number, role: string, name: string}} Described */

/** @param {Element} el @returns {Described} */
export function describe(el) {
  const { role, name } = sight(el);
  return { id: idFor(el), role: role === "generic" ? el.localName : role, name };
}

/** @param {Element} el */
export function isControl(el) {
  return INTERACTIVE.has(roleOf(el) ?? "");
}

/** Whether input that lands on `hit` is input to `el`: not to a control of its own inside `el`.
 * @param {Element | null} hit @param {Element} el @param {boolean} [loosely] Any descendant will do. */
export function reaches(hit, el, loosely) {
  const face = faceOf(el);
  const standsForIt = (/** @type {Element} */ each) =>
    each === el || each === face || (each instanceof HTMLLabelElement && each.control === el);
  const first = closest(hit, (each) => standsForIt(each) || (!loosely && isControl(each)));
  return first !== null && standsForIt(first);
}

const SPREAD = [0.5, 0.3, 0.7, 0.1, 0.9, 0.02, 0.98];

/** Points in the part of a shape that is in the viewport, the most central first. @param {Element | Range} shape */
function* candidates(shape) {
  const view = { right: document.documentElement.clientWidth || innerWidth, bottom: innerHeight };
  const boxes = (shape instanceof Range ? [...shape.getClientRects()] : boxesOf(shape)).slice(0, 8).flatMap((box) => {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, view.right) - left, Math.min(box.bottom, view.bottom) - top];
    return width >= 1 && height >= 1 ? [{ left, top, width, height }] : [];
  });
  for (const fy of SPREAD) {
    for (const fx of SPREAD)
      for (const box of boxes) yield { x: box.left + box.width * fx, y: box.top + box.height * fy };
  }
}

/** Whether the page hides a control to draw its own. A label may do anything, so it stands in for no other.
 * @param {Element} el @param {Element | null} cover */
function isStyledAway(el, cover) {
  if (!isVisible(el) || isOffThePage(el) || isClippedAway(el) || !el.checkVisibility({ opacityProperty: true }))
    return true;
  const own = el.getBoundingClientRect();
  if (own.width <= 2 || own.height <= 2 || (cover && isWithin(el, cover))) return true;
  const over = cover?.getBoundingClientRect();
  return !!over && over.width <= 4 * own.width && over.height <= 3 * own.height;
}

/** @param {Element} el @param {boolean} loosely @param {Range} [words] The part of its text to point at.
 * @returns {Point | Blocked} */
export function pointOn(el, loosely, words) {
  /** @type {Element | null} */
  let cover = null;
  /** @type {Point | null} */
  let onChild = null;
  const own = words ?? faceOf(el) ?? el;
  for (const shape of new Set(words ? [words] : [own, standIn(el)])) {
    if (shape !== own && shape instanceof HTMLLabelElement && !isStyledAway(el, cover)) break;
    const isDrawn = shape instanceof Range || shape instanceof HTMLAreaElement || isVisible(shape);
    for (const point of isDrawn ? candidates(shape) : []) {
      const hit = elementAt(point.x, point.y);
      if (reaches(hit, el)) return point;
      // The rim of a wrapper that one control fills may not react, though its cursor says so.
      if (!onChild && !cover && isFilledBy(el, closest(hit, isControl))) return point;
      // A link in a label is no way to the label's control.
      if (isWithin(hit, el)) onChild ??= point;
      else cover ??= hit;
    }
  }
  // A wrapper that one control fills is clicked on that control, as a person would.
  if (onChild && (loosely || controlsIn(el) === 1)) return onChild;
  if (onChild) return { blocked: "container" };
  return cover ? coveredBy(cover, el) : { blocked: "offscreen" };
}

/** @param {Element} el @param {Element | null} control */
function isFilledBy(el, control) {
  if (!control || !isWithin(control, el) || isControl(el)) return false;
  const [outer, inner] = [el.getBoundingClientRect(), control.getBoundingClientRect()];
  return inner.width * inner.height > 0.7 * outer.width * outer.height && controlsIn(el) === 1;
}

/** @param {Element} el */
function controlsIn(el) {
  return [...el.querySelectorAll("*")].filter(isControl).length || 1;
}

/** @param {Element} cover @param {Element} el @returns {Blocked} */
function coveredBy(cover, el) {
  if (getComputedStyle(el).pointerEvents === "none" && isWithin(el, cover)) return { blocked: "inert" };
  // The panel that holds the cover says more than the `div` that was hit.
  const panel = closest(
    cover,
    (each) => !isWithin(el, each) && /dialog|banner|navigation|alert|menu/.test(roleOf(each) ?? ""),
  );
  const modal = document.querySelector("dialog:modal");
  return { blocked: "covered", by: describe(panel ?? (modal && !isWithin(el, modal) ? modal : cover)) };
}

/** Each scroll position above `el`. @param {Element} el */
export function scrollOffsets(el) {
  const offsets = [];
  for (let up = parentOf(el); up; up = parentOf(up)) offsets.push(up.scrollTop, up.scrollLeft);
  return offsets;
}

/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ["center", "end", "start"];

/**
 * @param {Element} el
 * @param {{enabled: boolean, loosely: boolean, attempt: number, scroll: boolean, words?: string}} options
 *   `scroll` is set when a frame further out found the point hidden. `words` are those that the element was found by.
 */
export async function aim(el, { enabled, loosely, attempt, scroll, words }) {
  const shape = faceOf(el) ?? (isVisible(el) ? el : standIn(el));
  // Any part of a button will do.
  const wordsIn = () => (words && (!isControl(el) || isEditable(el)) ? visibleRange(el, words) : undefined);
  if (!isVisible(shape)) return { blocked: "hidden" };
  if (enabled && isDisabled(el)) return { blocked: "disabled" };
  const top = shape.getBoundingClientRect().top;
  const offsets = String(scrollOffsets(shape));
  const first = scroll ? null : pointOn(el, loosely, wordsIn());
  const firstHolds = first && !("blocked" in first) ? watchHitTest(el) : null;
  if (!firstHolds) {
    const block = ALIGNMENTS[attempt % ALIGNMENTS.length];
    shape.scrollIntoView({ block, inline: "center", behavior: "instant" });
    const range = wordsIn();
    if (range) scrollToWords(range, el);
  }
  const reached = String(scrollOffsets(shape));
  const scrolled = scroll || reached !== offsets;
  if (scrolled) {
    // Scrolling may set a sticky header or a lazy list in motion. If not, our own jump is over.
    const { scrolledAt } = activity;
    await nextFrame();
    await whenIdle();
    if (String(scrollOffsets(shape)) === reached) activity.scrolledAt = scrolledAt;
  }
  if (mayMove(shape) && (await isMoving(shape))) return { blocked: "moving" };
  if (!el.isConnected) return { blocked: "detached" };
  const point = first && firstHolds?.() ? first : pointOn(el, loosely, wordsIn());
  if ("blocked" in point) return point;
  const { x, y, width, height } = shape.getBoundingClientRect();
  return { point, box: { x, y, width, height }, scrolledBy: scrolled ? top - y : 0 };
}

/** Words that an ellipsis has cut off lie outside their element. @param {Element} el @param {string} words */
function visibleRange(el, words) {
  const [range] = rangesOf(el, words);
  const [box] = range?.getClientRects() ?? [];
  const [own, isCut] = [el.getBoundingClientRect(), /hidden|clip/.test(getComputedStyle(el).overflow)];
  const isDrawn = box?.width >= 1 && box.height >= 1 && !isOffThePage(el);
  return isDrawn && !(isCut && (box.left >= own.right || box.top >= own.bottom)) ? range : undefined;
}

/** An element may be taller than what scrolls it. @param {Range} range @param {Element} el */
export function scrollToWords(range, el) {
  for (let up = /** @type {Element | null} */ (el); up; up = parentOf(up)) {
    const isPage = up === document.scrollingElement;
    if (!isPage && !/auto|scroll/.test(getComputedStyle(up).overflowY)) continue;
    const [top, height] = isPage ? [0, innerHeight] : [up.getBoundingClientRect().top, up.clientHeight];
    const offset = range.getBoundingClientRect().top - top;
    if (offset < 0 || offset > height - 20) up.scrollBy({ top: offset - height / 2, behavior: "instant" });
  }
}

/** The middle of what shows of `el`, scrolled to if none does. It may be covered. @param {Element} el */
export async function middleInView(el) {
  const shows = (/** @type {Point} */ { x, y }) =>
    document
      .elementsFromPoint(x, y)
      .some((hit) => isWithin(hit, el) || hit === /** @type {ShadowRoot} */ (el.getRootNode()).host);
  if (![...candidates(el)].some(shows)) {
    el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    await nextFrame();
  }
  const points = [...candidates(el)];
  return points.find(shows) ?? points[0] ?? { x: 0, y: 0 };
}

/** On a busy machine, an element would seem still only because no frame had come. */
const SLOW_FRAME_MS = 400;

/** A pulsing button never rests, but its middle stays put, which is enough. @param {Element} el */
async function isMoving(el) {
  const middle = () => {
    const box = el.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  };
  // An animation moves only as frames begin, so measure at the start of two.
  await nextFrame(SLOW_FRAME_MS);
  const [x, y] = middle();
  // One that a script drives by timers may skip a frame, so watch a little longer while the page keeps changing.
  for (let frames = 0, reshapes = -1; frames < 4 && reshapes !== activity.reshapes; frames++) {
    reshapes = activity.reshapes;
    await Promise.all([nextFrame(SLOW_FRAME_MS), nextTask()]);
    const [laterX, laterY] = middle();
    if (Math.hypot(laterX - x, laterY - y) > 0.25) return true;
  }
  return false;
}

/** Where a point of a frame lies in this document. `point` is in fractions of the frame's size.
 * @param {HTMLElement} frame @param {Point} point */
export function throughFrame(frame, point) {
  const style = getComputedStyle(frame);
  const [left, right, top, bottom] = ["left", "right", "top", "bottom"].map((side) =>
    parseFloat(style.getPropertyValue(`padding-${side}`)),
  );
  const local = new DOMPoint(
    frame.clientLeft + left + point.x * (frame.clientWidth - left - right) - frame.offsetWidth / 2,
    frame.clientTop + top + point.y * (frame.clientHeight - top - bottom) - frame.offsetHeight / 2,
    0,
    0,
  );
  // Every flat transform keeps a box's middle at the middle of its bounds, so only the linear part is needed.
  let matrix = new DOMMatrix().scale(frame.currentCSSZoom ?? 1);
  for (let el = /** @type {Element | null} */ (frame); el; el = parentOf(el)) {
    const { transform, rotate, scale } = getComputedStyle(el);
    const own = new DOMMatrix().rotate(parseFloat(rotate) || 0);
    if (scale !== "none") own.scaleSelf(...scale.split(" ").map(Number));
    matrix = own.multiply(new DOMMatrix(transform)).multiply(matrix);
  }
  const box = frame.getBoundingClientRect();
  const offset = matrix.transformPoint(local);
  return { x: box.x + box.width / 2 + offset.x, y: box.y + box.height / 2 + offset.y };
}

/** What keeps a pointer at `point` from entering `frame`, if anything. @param {Element} frame @param {Point} point @returns {Blocked | null} */
export function frameObstacle(frame, point) {
  const hit = elementAt(point.x, point.y);
  if (hit === frame) return null;
  return hit ? coveredBy(hit, frame) : { blocked: "offscreen" };
}
