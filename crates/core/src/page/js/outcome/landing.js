// Where a dragged item ends up. A diff shows that it left and came, but not to which column.
import { allElements, closest, isVisible, isWithin, parentOf, squash } from "../dom/flat-tree.js";
import { nameOf } from "../dom/names.js";
import { hasAuthorName } from "../dom/roles.js";
import { linesOfText } from "../dom/sight.js";

/** @type {{item: Element, text: string, place: string, box: string} | null} */
let lifted = null;

/** @param {Element | null} el */
const textOf = (el) => squash(el?.textContent ?? "");

/** @param {Element} el */
function boxOf(el) {
  const { x, y } = el.getBoundingClientRect();
  return [x + scrollX, y + scrollY].map(Math.round).join();
}

/** The name of the list, or the words that stand above it. @param {Element} item @param {Element[]} peers */
function containerOf(item, peers) {
  for (let up = parentOf(item), climbed = 0; up && climbed < 5; up = parentOf(up), climbed++) {
    if (hasAuthorName(up)) return nameOf(up, "group");
    const first = [...up.children].find((child) => textOf(child) && isVisible(child));
    if (first && !peers.some((peer) => isWithin(peer, first))) return linesOfText(first)[0] ?? "";
  }
  return "";
}

/** @param {Element} item */
function placeOf(item) {
  const isPeer = (/** @type {Element} */ el) =>
    el.localName === item.localName && el.classList[0] === item.classList[0] && textOf(el) && isVisible(el);
  const peers = [...(item.parentElement?.children ?? [])].filter((el) => el === item || isPeer(el));
  const outermost = closest(item, (el) => textOf(parentOf(el)) !== textOf(item)) ?? item;
  // Each item of some lists has a wrapper of its own.
  if (peers.length === 1 && outermost !== item) return placeOf(outermost);
  return { container: containerOf(item, peers), position: peers.indexOf(item) + 1, count: peers.length };
}

/** @param {Element} handle The item, or the part of it by which it is dragged. */
export function noteLift(handle) {
  const hasWords = (/** @type {Element} */ el) => /[\p{L}\p{N}]/u.test(textOf(el));
  const item =
    closest(handle, (el) => el.matches("li,tr,[draggable=true]") && hasWords(el)) ?? closest(handle, hasWords);
  lifted = item && { item, text: textOf(item), place: JSON.stringify(placeOf(item)), box: boxOf(item) };
}

/** Null if the item is gone, or has moved in some way that its place does not tell. */
export function takeLanding() {
  if (!lifted) return null;
  const { item, text, place, box } = lifted;
  lifted = null;
  const fits = (/** @type {Element} */ el) => el.localName === item.localName && textOf(el) === text && isVisible(el);
  const found = item.isConnected && fits(item) ? [item] : allElements(document).filter(fits);
  const innermost = found.filter((el) => !found.some((other) => other !== el && isWithin(other, el)));
  if (innermost.length !== 1) return null;
  const now = placeOf(innermost[0]);
  const hasMoved = JSON.stringify(now) !== place;
  return hasMoved || boxOf(innermost[0]) === box ? { ...now, has_moved: hasMoved } : null;
}
