// Runs in the page's own world, as only there does the console's `getEventListeners` see the page's listeners.

/** They are listed whether they listen or not. */
const CONTROLS = ":is(a[href], button, details > summary, input, select, textarea):not([role])";
/** A long page may have thousands. One that is meant to be clicked shows it by its cursor. */
const COLOURED_CODE = "pre span";

/** Fires an event at each other element that listens for a pointer, for the engine to hear. Returns how many.
 * @param {(el: Element) => object} listenersOf
 * @param {Record<string, string>} kinds  By type of event.
 * @param {string} token  Makes a type of event that the page does not know. */
export function pointOutListeners(listenersOf, kinds, token) {
  if (!/\[(native code|Command Line API)\]/.test(String(listenersOf))) return -1;
  let fired = 0;
  /** @type {ParentNode[]} */
  const roots = [document];
  for (const root of roots) {
    for (const el of root.querySelectorAll(`:not(${CONTROLS}, ${COLOURED_CODE})`)) {
      if (el.shadowRoot instanceof ShadowRoot) roots.push(el.shadowRoot);
      let kind = "";
      for (const type in listenersOf(el)) if (kind !== "click" && Object.hasOwn(kinds, type)) kind = kinds[type];
      if (!kind) continue;
      el.dispatchEvent(new Event(token + kind, { composed: true }));
      fired++;
    }
  }
  return fired;
}
