// The flat tree: the DOM as it is drawn, with shadow roots and slots resolved.

/** Closed roots, which only CDP can find, by their hosts. @type {WeakMap<Element, ShadowRoot>} */
export const closedRoots = new WeakMap();

/** The frame in each frame element, as found over CDP. @type {WeakMap<Element, string>} */
export const frameIds = new WeakMap();

/** Most documents have none, and are spared the questions that they raise. */
export const shadowRoots = { wereMet: false };

const { CDATA_SECTION_NODE, ELEMENT_NODE, TEXT_NODE } = Node;

const RELIED_ON = [
  "parentNode",
  "firstChild",
  "nextSibling",
  "nodeType",
  "localName",
  "shadowRoot",
  "assignedSlot",
  "classList",
  "matches",
  "closest",
  "getAttribute",
  "hasAttribute",
  "hasChildNodes",
  "firstElementChild",
];

/** A form's fields replace its members of the same names, in our world too. Such a form is left out of the tree.
 * @param {Node} node @returns {boolean} */
function isOverridden(node) {
  return node instanceof HTMLFormElement && RELIED_ON.some((name) => Object.hasOwn(node, name));
}

/** @param {Element} el */
export function shadowOf(el) {
  const root = el.shadowRoot ?? closedRoots.get(el) ?? null;
  if (root) shadowRoots.wereMet = true;
  return root;
}

/** @param {Node} node @returns {Element | null} */
export function parentOf(node) {
  const slot = /** @type {Element} */ (node).assignedSlot;
  if (slot) return slot;
  let parent = node.parentNode;
  while (parent && isOverridden(parent)) parent = Reflect.get(Node.prototype, "parentNode", parent);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  for (const hidden of closedRoots.get(parent)?.querySelectorAll("slot") ?? []) {
    if (hidden.assignedNodes().includes(node)) return hidden;
  }
  return parent;
}

/** @param {Element} el @returns {Node[]} */
export function childrenOf(el) {
  const assigned = el.localName === "slot" && el instanceof HTMLSlotElement ? el.assignedNodes() : null;
  return assigned?.length ? assigned : siblingsFrom((shadowOf(el) ?? el).firstChild, []);
}

/** @param {Node | null} node @param {Node[]} found */
function siblingsFrom(node, found) {
  while (node) {
    const overridden = isOverridden(node);
    if (overridden) siblingsFrom(Reflect.get(Node.prototype, "firstChild", node), found);
    else found.push(node);
    node = overridden ? Reflect.get(Node.prototype, "nextSibling", node) : node.nextSibling;
  }
  return found;
}

/** The nearest of `start` and its ancestors that passes `test`.
 * @param {Element | null} start @param {(el: Element) => unknown} test */
export function closest(start, test) {
  for (let el = start; el; el = parentOf(el)) if (test(el)) return el;
  return null;
}

/** @param {Element | null} el @param {Element} ancestor */
export function isWithin(el, ancestor) {
  return closest(el, (each) => each === ancestor) !== null;
}

/** Every element under `root`, in shadow roots too.
 * @param {ParentNode} root @param {Element[]} found */
export function allElements(root, found = []) {
  for (const el of root.querySelectorAll("*")) {
    if (isOverridden(el)) continue;
    found.push(el);
    const shadow = shadowOf(el);
    if (shadow) allElements(shadow, found);
  }
  return found;
}

/** Whether it holds more than so many elements. @param {Element} el @param {number} count */
export function hasMoreThan(el, count) {
  return el.getElementsByTagName("*").item(count) !== null;
}

/** The innermost element that takes a pointer at this point. @param {number} x @param {number} y */
export function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let shadow; hit && (shadow = shadowOf(hit));) {
    const inner = shadow.elementFromPoint(x, y);
    if (!inner || inner === hit || inner.getRootNode() !== shadow) return slotAt(hit, x, y) ?? hit;
    hit = inner;
  }
  return hit;
}

/** A hit on slotted text is reported as a hit on the host, though it is drawn in the slot.
 * @param {Element} host @param {number} x @param {number} y */
function slotAt(host, x, y) {
  const under = childrenOf(host).length ? [...host.childNodes].filter((node) => node instanceof Text) : [];
  const text = under.find((node) =>
    [...rangeOf(node).getClientRects()].some((r) => x >= r.left && x <= r.right && y >= r.top && y <= r.bottom),
  );
  return text ? parentOf(text) : null;
}

/** @param {Node} node */
function rangeOf(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return range;
}

/** Such a document is empty, and a frame of Chrome's own draws the file. */
export function isPdf() {
  return document.contentType === "application/pdf";
}

/** The start of `textContent`, without a copy of the rest, which may be a whole page.
 * @param {Element} el @param {number} chars */
export function startOfText(el, chars) {
  const texts = document.createTreeWalker(el, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_CDATA_SECTION);
  let start = "";
  while (start.length < chars && texts.nextNode())
    start += /** @type {Text} */ (texts.currentNode).substringData(0, chars - start.length);
  return start;
}

/** The element that has the keyboard. */
export function focusedElement() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement);) el = inner;
  return el;
}

/** The boxes that an element is drawn in: one for each line, if it wraps.
 * @param {Element} el @returns {DOMRect[]} */
export function boxesOf(el) {
  if (el instanceof HTMLAreaElement) return areaBoxes(el);
  const filled = (/** @type {DOMRectList} */ rects) => [...rects].filter((r) => r.width > 0 && r.height > 0);
  const own = filled(el.getClientRects());
  // `display: contents` and a wrapper of floats have no area, but what they hold does.
  return own.length || !el.firstChild ? own : filled(rangeOf(el).getClientRects());
}

/** The picture that an image map's area is drawn on. @param {Element} area */
export function imageOf(area) {
  const name = area instanceof HTMLAreaElement && area.closest("map")?.name;
  return name
    ? /** @type {ParentNode} */ (area.getRootNode()).querySelector(`img[usemap="#${CSS.escape(name)}"]`)
    : null;
}

/** @param {HTMLAreaElement} area */
function areaBoxes(area) {
  const image = imageOf(area)?.getBoundingClientRect();
  const numbers = area.coords
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number);
  if (!image || numbers.length < 3) return image ? [image] : [];
  const [x, y, radius] = numbers;
  const points = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs, ys] = [0, 1].map((axis) => points.filter((_, i) => i % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}

/** @param {Element} el */
export function isVisible(el) {
  const style = getComputedStyle(el);
  if (style.visibility !== "visible") return false;
  return (style.display === "contents" || el.checkVisibility()) && boxesOf(el).length > 0;
}

/** @param {Element | null} el */
export function isEditable(el) {
  return el instanceof HTMLElement && el.isContentEditable;
}

/** Fields stay secret after a "show password" button changes their type. @type {WeakSet<Element>} */
export const passwords = new WeakSet();

/** @param {Element} el */
export function isPassword(el) {
  if (!(el instanceof HTMLInputElement)) return passwords.has(el);
  const masked = getComputedStyle(el).getPropertyValue("-webkit-text-security") !== "none" && el.isConnected;
  if (el.type === "password" || /-password\b/.test(el.autocomplete) || masked) passwords.add(el);
  return passwords.has(el);
}

/** @param {string} text */
export function squash(text) {
  return (/[^\S ]| {2}/.test(text) ? text.replace(/\s+/g, " ") : text).trim();
}

/** Elements whose text is never drawn. */
export const UNDRAWN = new Set([
  "script",
  "style",
  "noscript",
  "template",
  "head",
  "datalist",
  "title",
  "desc",
  "defs",
]);

/** The children that are drawn: a closed `details` shows only its summary. @param {Element} el */
function drawnChildren(el) {
  if (el.localName === "details" && el instanceof HTMLDetailsElement && !el.open)
    return [...el.querySelectorAll(":scope > summary")].slice(0, 1);
  return childrenOf(el);
}

/** The drawn children: elements, and the words of text nodes. @param {Element} el @returns {(Element | string)[]} */
export function contentOf(el) {
  const tag = el.localName;
  const content = [];
  if (tag !== "slot" && tag !== "details" && !shadowOf(el)) {
    // Touching a text node from a script costs far more than reading its parent's text.
    if (!el.firstElementChild) return [el.textContent ?? ""];
    // This is the walk's hottest loop, so it leaves overridden forms to the general way below.
    let child = el.firstChild;
    for (let type; child && typeof (type = child.nodeType) === "number"; child = child.nextSibling) {
      if (type === TEXT_NODE || type === CDATA_SECTION_NODE) content.push(/** @type {Text} */ (child).data);
      else if (type !== ELEMENT_NODE) continue;
      else if (isOverridden(child)) break;
      else content.push(/** @type {Element} */ (child));
    }
    if (!child) return content;
    content.length = 0;
  }
  for (const child of drawnChildren(el)) {
    const type = child.nodeType;
    if (type === TEXT_NODE || type === CDATA_SECTION_NODE) content.push(/** @type {Text} */ (child).data);
    else if (type === ELEMENT_NODE) content.push(/** @type {Element} */ (child));
  }
  return content;
}

const PLAIN_TAGS = new Set(["span", "div", "code", "b", "i", "em", "strong", "small", "sub", "sup"]);

/** Whether its markup says nothing of a role, a name or a state. @param {Element} el @param {string} tag */
export function isPlain(el, tag) {
  return PLAIN_TAGS.has(tag) && hasPlainAttributes(el);
}

/** @param {Element} el */
export function hasPlainAttributes(el) {
  for (const name of el.getAttributeNames()) {
    if (name !== "class" && name !== "id" && name !== "style" && !name.startsWith("data-")) return false;
  }
  return true;
}
