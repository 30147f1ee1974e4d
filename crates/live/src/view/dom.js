// Finding and making elements. Text from pages and agents only ever goes in as text nodes.

/** @template {HTMLElement} [T=HTMLElement] @param {string} id @param {{prototype: T} & Function} [kind] @returns {T} */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`The page has no ${id}`);
  return /** @type {T} */ (element);
}

/** @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {object} properties @param {(Node | string)[]} children */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Leaves a live region alone if it says that already, so that it is not read out again.
 * @param {string} id @param {string} text */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** The agent's browser may share this machine, so what changes at every step is drawn no more often than this. */
const BURST_MS = 600;

/** Gives a function that has `draw` run soon, and once for a whole burst of calls.
 * @param {(isInBurst: boolean) => void} draw @param {number} delayMs */
export function sparingly(draw, delayMs) {
  let [timer, drawnAt] = [0, -Infinity];
  return () => {
    const restMs = drawnAt + BURST_MS - performance.now();
    timer ||= setTimeout(
      () => {
        [timer, drawnAt] = [0, performance.now()];
        draw(restMs > delayMs);
      },
      Math.max(delayMs, restMs),
    );
  };
}
