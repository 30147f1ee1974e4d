// A hit test takes milliseconds on a long page, so its result is used for as long as it holds.
import { activity, catchUp } from "../dom/mutations.js";
import { standIn } from "../locate/query.js";
import { framesAwaited } from "../settle/schedule.js";

/** Returns a check of whether a hit test made now on `el` still holds. It holds until the page changes, `el` moves,
 * or the engine waits for a frame, in which an animation may have moved something else over `el`.
 * @param {Element} el */
export function watchHitTest(el) {
  const before = conditions(el);
  return () => conditions(el) === before;
}

/** @param {Element} el */
function conditions(el) {
  catchUp();
  const boxes = [el.getBoundingClientRect(), standIn(el).getBoundingClientRect()];
  return JSON.stringify([activity.count, framesAwaited, boxes]);
}
