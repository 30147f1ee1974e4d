// Runs work after the reply to the host has left, yet in the same task, so that the page cannot change in between.
// The order rests on how Chrome answers an awaited call, and `tests/engine/after-reply.test.js` pins it.
import { nextTask } from "../settle/schedule.js";

/** A result passes through a few promises, ours and Chrome's, before it is sent. This leaves room to spare. */
const MICROTASKS_TO_REPLY = 20;

/** Chrome runs every microtask of a call's own task before it replies, so `afterReply` works only from a later task.
 * A hidden page's timers are throttled, so there it is quicker to stay and do the work first. */
export async function leaveTaskOfCall() {
  if (document.visibilityState === "visible") await nextTask();
}

/** The caller must return its result without waiting for anything more. @param {() => void} work */
export function afterReply(work) {
  let later = Promise.resolve();
  for (let hops = 0; hops < MICROTASKS_TO_REPLY; hops++) later = later.then();
  later.then(work);
}
