// Tells when the page has gone quiet. A frame takes 16 ms, so one is waited for only where something may come of it.
import { isWithin } from "../dom/flat-tree.js";
import { activity, catchUp, markDirty } from "../dom/mutations.js";
import { nextFrame, nextTask, scheduledByPage } from "./schedule.js";

const MOVING =
  /^(transform|translate|scale|rotate|offset|left|right|top|bottom|inset|margin|padding|(max|min)?(width|height))/i;
const REVEALING = /^(visibility|display|opacity|(max)?height|transform)/i;

/** @param {RegExp} properties @param {(el: Element) => boolean} concerns */
function animations(properties, concerns) {
  return document.getAnimations().filter(({ playState, effect }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
    if (!effect.target || !concerns(effect.target)) return false;
    const names = effect.getKeyframes().flatMap(Object.keys);
    return names.some((name) => name !== "offset" && properties.test(name));
  });
}

/** How things stood when the action began, and at the start of the last frame that was waited for. */
const since = { scheduled: -1, reshapes: -1, framedAt: -Infinity };

/** What comes of an action may show only in the next frame, as a scroll does. */
export function noteAction() {
  Object.assign(since, { scheduled: scheduledByPage(), reshapes: -1 });
}

/** Text put into a field that is in view needs no frame of its own. @param {Element} field */
export function noteInsertion(field) {
  const { top, left, bottom, right } = field.getBoundingClientRect();
  const inView = top > -1 && left > -1 && bottom < innerHeight + 1 && right < innerWidth + 1;
  catchUp();
  if (inView) Object.assign(since, { reshapes: activity.reshapes, framedAt: performance.now() });
}

/** Resolves once the page has no task waiting, or soon anyway. */
export function whenIdle() {
  const { scheduler } = /** @type {{scheduler?: {postTask(task: () => void, options: object): Promise<void>}}} */ (
    /** @type {unknown} */ (globalThis)
  );
  const idle = () => Promise.race([scheduler?.postTask(() => {}, { priority: "background" }), nextTask(20)]);
  return nextTask().then(idle);
}

/** Whether `el` could be in motion. If not, it need not be watched for a frame. @param {Element} el */
export function mayMove(el) {
  catchUp();
  const root = el.getRootNode();
  if (root instanceof ShadowRoot && root.getAnimations().length) return true;
  const stirredAt = Math.max(activity.reshapedAt, activity.scrolledAt);
  return performance.now() - stirredAt < 120 || animations(MOVING, () => true).length > 0;
}

/** Another frame can show nothing new if the page has changed words alone, and has asked for no frame or timer. */
function frameMatters() {
  return (
    activity.scrolledAt > since.framedAt ||
    activity.reshapes !== since.reshapes ||
    scheduledByPage() !== since.scheduled ||
    !!document.documentElement?.matches(":is(:active-view-transition)")
  );
}

/** Waits until a frame passes with no change, for at most `maxWaitMs`.
 * @param {Element | null} target The target's own transitions are feedback, and not waited for.
 * @param {number} maxWaitMs
 * @param {boolean} onlyTextSent The host has sent no key or pointer to any frame of the page since its last wait. Only
 *   the host can tell, as a document hears nothing of input to another. Whether a frame is needed is decided here. */
export async function waitUntilQuiet(target, maxWaitMs, onlyTextSent) {
  const deadline = performance.now() + maxWaitMs;
  const matters = (/** @type {Element} */ el) => !target || !isWithin(el, target);
  const ending = (/** @type {Animation} */ { effect, currentTime }) =>
    Number(effect?.getComputedTiming().endTime) - Number(currentTime) < deadline - performance.now();
  for (let before = -1, maySkipFrame = onlyTextSent; performance.now() < deadline; maySkipFrame = true) {
    if (maySkipFrame) await whenIdle();
    catchUp();
    const running = animations(REVEALING, matters).filter(ending);
    if (!running.length && (before === activity.count || (maySkipFrame && !frameMatters()))) return;
    before = activity.count;
    Object.assign(since, { reshapes: activity.reshapes, framedAt: performance.now() });
    for (const { effect } of running) markDirty(/** @type {Element} */ (/** @type {KeyframeEffect} */ (effect).target));
    await Promise.all([nextFrame(), nextTask()]);
  }
}
