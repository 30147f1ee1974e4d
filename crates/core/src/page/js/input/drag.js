// The page's side of a drag.
import { isWithin, parentOf } from "../dom/flat-tree.js";
import { nextFrame, nextTask } from "../settle/schedule.js";

/** A sortable list swaps two items only once the pointer is past the middle of the second.
 * @param {{x: number, y: number}} middle Of `target`. @param {Element} target @param {Element | null} source */
export function pastMiddle(middle, target, source) {
  const list = parentOf(target);
  if (!source || !list || !isWithin(source, list)) return middle;
  const [from, to] = [source.getBoundingClientRect(), target.getBoundingClientRect()];
  const beyond = (/** @type {number} */ travel, /** @type {number} */ size) =>
    size >= 12 && Math.abs(travel) > size / 2 ? 3 * Math.sign(travel) : 0;
  return {
    x: middle.x + beyond(middle.x - (from.x + from.width / 2), to.width),
    y: middle.y + beyond(middle.y - (from.y + from.height / 2), to.height),
  };
}

/** Waits for what was dropped to glide into place, as the page takes the drop only then. @param {Element} el */
export async function landing(el) {
  await nextFrame();
  const gliding = el.getAnimations().filter(({ effect }) => Number(effect?.getComputedTiming().endTime) <= 1000);
  await Promise.race([Promise.allSettled(gliding.map((animation) => animation.finished)), nextTask(1500)]);
}
