// Where in the tree the reader has scrolled to.
import { childrenOf, closest, elementAt, parentOf } from "../dom/flat-tree.js";
import { parts } from "./tree.js";

/** The first line in view and those around it, innermost first, if the reader has scrolled. */
export function linesInView() {
  const pinned = (/** @type {Element} */ el) => /fixed|sticky/.test(getComputedStyle(el).position);
  let el = null;
  for (let y = 1; y < innerHeight && !el; y += 40) {
    const hit = elementAt(innerWidth / 2, y);
    if (
      hit &&
      (!closest(hit, pinned) || closest(hit, (each) => each.scrollTop > 0 && each !== document.documentElement))
    )
      el = hit;
  }
  if (!el || !closest(el, (each) => each.scrollTop > 0)) return [];
  // The point may be in a margin, between the children of a long container.
  const inView = (/** @type {Node} */ node) =>
    node instanceof Element && node.getBoundingClientRect().bottom > 0 && !pinned(node);
  for (let child; el.getBoundingClientRect().top < 0 && (child = childrenOf(el).find(inView));)
    el = /** @type {Element} */ (child);
  const lines = [];
  for (; el; el = parentOf(el)) lines.push(parts.get(el)?.find((part) => typeof part !== "string"));
  return lines.filter((line) => line !== undefined);
}
