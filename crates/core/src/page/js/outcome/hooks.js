// The engine's side of `hooks/`, which run in the page's own world. A page can forge their answers, so each is checked.

let token = "";

/** @param {string} given Empty if the page has no hooks. */
export function connectHooks(given) {
  token = given;
}

/** Null if no hooks answer.
 * @param {"begin" | "end" | "timers" | "internals"} request @param {EventTarget} target @returns {any[] | null} */
function ask(request, target = window) {
  if (!token) return null;
  let answer = "null";
  const hear = (/** @type {Event} */ event) => (answer = /** @type {CustomEvent} */ (event).detail);
  addEventListener(`${token}answer`, hear);
  target.dispatchEvent(new CustomEvent(token, { detail: request }));
  removeEventListener(`${token}answer`, hear);
  try {
    const items = JSON.parse(answer);
    return Array.isArray(items) ? items.filter(Boolean) : null;
  } catch {
    return null;
  }
}

/** The ARIA properties that a custom element keeps to itself. @param {Element} el @returns {[string, string][]} */
export function internalsOf(el) {
  return (ask("internals", el) ?? []).filter((pair) => typeof pair[1] === "string");
}

export function raiseHooks() {
  ask("begin");
}

/** Returns the prompts of Chrome's that the page has asked for. @returns {string[]} */
export function lowerHooks() {
  return (ask("end") ?? []).filter((name) => typeof name === "string").slice(0, 5);
}

/** How long until the first timer that input has set runs: null if there is none, and undefined if that is not known.
 * @param {Record<string, number>} longestDelays By the kind of input. Longer timers do not count. */
export function timeToNextTimer(longestDelays) {
  const timers = ask("timers")?.filter(({ delay, cause }) => delay <= longestDelays[cause]);
  if (!timers) return undefined;
  const waits = timers.map(({ dueIn, delay }) => Math.ceil(Math.min(dueIn, delay))).filter(Number.isFinite);
  return waits.length ? Math.max(1, Math.min(...waits)) : null;
}
