// Chrome reports no request for a link with `download`, and announces its file only later. The host has to expect it.

/** @type {Event[]} */
let followed = [];

const MAX_KEPT = 100;

/** @param {Event & {downloadRequest?: string | null}} event */
function onNavigate(event) {
  if (typeof event.downloadRequest === "string") followed = [...followed.slice(-MAX_KEPT), event];
}

/** Returns a function that stops watching. */
export function watchDownloadLinks() {
  const { navigation } = /** @type {{navigation?: EventTarget}} */ (/** @type {unknown} */ (globalThis));
  navigation?.addEventListener("navigate", onNavigate);
  return () => navigation?.removeEventListener("navigate", onNavigate);
}

/** How many such links were followed since that time and not cancelled. Each is counted once. @param {number} since */
export function takeDownloadCount(since) {
  return followed.splice(0).filter((event) => event.timeStamp >= since && !event.defaultPrevented).length;
}
