// Takes in what only CDP can find out: closed shadow roots, and which elements listen for a pointer.
import { closedRoots, shadowOf } from "../dom/flat-tree.js";
import { markDirty, observe } from "../dom/mutations.js";
import { listening } from "../view/clickable.js";

/** @type {Set<Element>} */
const closedHosts = new Set();
let hearing = { end: new AbortController(), count: 0 };

/** @param {ShadowRoot[]} roots */
export function adoptRoots(...roots) {
  // The frames of one process are described together, so some roots are another's.
  for (const root of roots.filter((each) => each.ownerDocument === document && !closedHosts.has(each.host))) {
    closedRoots.set(root.host, root);
    closedHosts.add(root.host);
    observe(root);
    markDirty(root.host);
  }
}

export function closedRootCount() {
  for (const host of closedHosts) if (!host.isConnected) closedHosts.delete(host);
  return closedHosts.size;
}

/** The kinds of shadow root in the document, or null if those that we know do not account for every node.
 * @param {number} total The nodes that CDP counted. */
export function accountFor(total) {
  const path = "count(/*/descendant-or-self::node())";
  let count = document.evaluate(path, document, null, XPathResult.NUMBER_TYPE).numberValue;
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (let next = 0; count < total && next < roots.length; next++) {
    const all = roots[next].querySelectorAll("*");
    for (let i = 0; count < total && i < all.length; i++) {
      const root = shadowOf(all[i]);
      if (!(root && root instanceof ShadowRoot)) continue;
      roots.push(root);
      for (const walker = document.createTreeWalker(root); walker.nextNode();) count++;
    }
  }
  if (count !== total) return null;
  return closedRootCount() ? "closed" : roots.length > 1 ? "open" : "none";
}

/** @param {unknown} node @param {"click" | "other"} kind */
function adoptListener(node, kind) {
  if (!(node instanceof Element) || node.ownerDocument !== document || listening.get(node) === kind) return;
  listening.set(node, kind);
  markDirty(node);
}

/** @param {("click" | "other")[]} kinds @param {Node[]} nodes */
export function adoptListeners(kinds, ...nodes) {
  nodes.forEach((node, i) => adoptListener(node, kinds[i]));
}

/** Adopts the elements that `point-out-listeners.js` points out, until called again. Returns how many there were.
 * @param {string | null} token */
export function hearListeners(token) {
  const { end, count } = hearing;
  end.abort();
  hearing = { end: new AbortController(), count: 0 };
  for (const kind of token ? /** @type {const} */ (["click", "other"]) : []) {
    const hear = (/** @type {Event} */ event) => (hearing.count++, adoptListener(event.composedPath()[0], kind));
    addEventListener(token + kind, hear, { capture: true, signal: hearing.end.signal });
  }
  return count;
}
