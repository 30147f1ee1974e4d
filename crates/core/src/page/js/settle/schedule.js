// Waits for frames and tasks, and keeps count so that the page's own can be told from ours.

/** How many frames and timers this world has asked for. */
let scheduledByUs = 0;
/** How many times this world has waited for a frame. */
export let framesAwaited = 0;
/** A sandboxed document refuses timers, ours too. */
const isScriptless = matchMedia("(scripting: none)").matches;

/** Resolves after the next frame, or after `maxWaitMs`. A hidden page draws no frame, so it gets the short wait. */
export function nextFrame(maxWaitMs = 50) {
  scheduledByUs++;
  framesAwaited++;
  const frame = new Promise((resolve) => requestAnimationFrame(resolve));
  return Promise.race([frame, nextTask(document.hidden ? 50 : maxWaitMs)]);
}

/** Resolves after the timers that are already due. */
export function nextTask(delay = 0) {
  if (isScriptless) return new Promise((resolve) => AbortSignal.timeout(delay).addEventListener("abort", resolve));
  scheduledByUs++;
  return new Promise((resolve) => setTimeout(resolve, delay));
}

/** A number that grows by one for each frame or timer that the page asks for. Chrome draws the ids of every world from
 * the same two counters, which no standard promises, so `tests/engine/quiet.test.js` pins it. */
export function scheduledByPage() {
  if (isScriptless) return 0;
  const [frame, timer] = [requestAnimationFrame(() => {}), setTimeout(() => {})];
  cancelAnimationFrame(frame);
  clearTimeout(timer);
  return frame + timer - (scheduledByUs += 2);
}
