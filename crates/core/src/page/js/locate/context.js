// What tells an element from others of the same role and name: the row, card or heading it belongs to.
import { UNDRAWN, childrenOf, isEditable, parentOf, squash } from "../dom/flat-tree.js";

/**
 * @typedef {object} Context
 * @property {Element | null} scope  The ancestor that the text describes.
 * @property {string} text
 * @property {boolean} firm          False where only layout suggests that the scope is an item.
 * @property {string} [lead]         The words just before the element: the question that it answers, or its row in a flat grid.
 */

const ITEMS =
  "li,tr,article,fieldset,dialog,[role=row],[role=listitem],[role=article],[role=dialog],[role=alertdialog],[role=alert]";
const HEADINGS = "h1,h2,h3,h4,h5,h6,[role=heading]";
const CONTEXT_LENGTH = 160;

/** Clocks, countdowns and progress change by themselves, and identify nothing. */
const TICKING = /\b\d+(:\d\d)+\b|\b\d{13}\b|\b\d+(\.\d+)? ?(%|(ms|s|secs?|seconds?|mins?|minutes?|hours?)\b)/gi;

/** @param {string} text */
export function withoutTicking(text) {
  return text.replace(TICKING, "#");
}

/** @type {Context} */
export const NO_CONTEXT = { scope: null, text: "", firm: false };

/** @param {Element} el @param {Map<Element, Context>} memo Shared by the elements of one walk. @returns {Context} */
export function contextOf(el, memo) {
  const href = el.localName === "a" ? el.getAttribute("href") : null;
  if (href && !/^(#(?![/!])|javascript:)/.test(href)) return { scope: null, text: href, firm: true };
  // An item that is used as a whole has no name, and is known by its own text.
  const isItem = (el.localName === "li" || el.localName === "tr") && !el.hasAttribute("role");
  if (isItem && inside(el, memo).scope === el) return inside(el, memo);
  const context = around(el, memo);
  // An action bar may stand between a question and its buttons.
  for (let at = el, climbed = 0, parent; climbed < 3 && (parent = parentOf(at)); at = parent, climbed++) {
    const lead = textBefore(at);
    if (lead) return { ...context, scope: context.scope ?? parent, lead };
    if (parent === context.scope) break;
  }
  return context;
}

/** @param {Element} el */
function textBefore(el) {
  let node = el.previousSibling;
  for (let looked = 0; node && looked < 8; looked++, node = node.previousSibling) {
    const text =
      node instanceof Text
        ? withoutTicking(squash(node.data))
        : node instanceof HTMLElement && isProse(node)
          ? leadingText(node)
          : "";
    if (text) return text.slice(0, CONTEXT_LENGTH);
  }
  return "";
}

const CHANGEABLE =
  "button,select,textarea,output,[aria-live],[role=button],[role=combobox],[role=tooltip],[role=menu],[role=status],[role=timer]";

/** Not a control or a live region, whose text changes as the page is used. @param {Element} el */
function isProse(el) {
  return !UNDRAWN.has(el.localName) && !isEditable(el) && !Element.prototype.matches.call(el, CHANGEABLE);
}

/** @param {Element} el @param {Map<Element, Context>} memo @returns {Context} */
function around(el, memo) {
  const parent = parentOf(el);
  if (!parent) return NO_CONTEXT;
  const outer = inside(parent, memo);
  if (outer.scope === parent) return outer;
  const heading = headingBefore(el);
  return heading ? { scope: parent, text: leadingText(heading), firm: true } : outer;
}

/** The context that `el` gives to its children. @param {Element} el @param {Map<Element, Context>} memo */
function inside(el, memo) {
  let context = memo.get(el);
  if (!context) {
    const firm = el.matches(ITEMS);
    const text = firm || isRepeated(el) ? leadingText(el) : "";
    context = text ? { scope: el, text, firm } : around(el, memo);
    memo.set(el, context);
  }
  return context;
}

/** A list made of plain elements shows itself by siblings of one shape. @param {Element} el */
function isRepeated(el) {
  const alike = (/** @type {Element | null} */ other) =>
    other?.localName === el.localName && other.classList[0] === el.classList[0];
  return el.localName !== "td" && (alike(el.previousElementSibling) || alike(el.nextElementSibling));
}

/** @param {Element} el */
function headingBefore(el) {
  let sibling = el.previousElementSibling;
  for (let looked = 0; sibling && looked < 12; looked++, sibling = sibling.previousElementSibling) {
    if (Element.prototype.matches.call(sibling, HEADINGS)) return sibling;
  }
  return null;
}

/** The first words of prose in `el`. @param {Element} el */
function leadingText(el) {
  let text = "";
  const visit = (/** @type {Element} */ parent) => {
    for (const child of childrenOf(parent)) {
      if (text.length > CONTEXT_LENGTH) return;
      if (child instanceof Text && child.data.trim()) text += ` ${squash(child.data)}`;
      else if (child instanceof Element && isProse(child)) visit(child);
    }
  };
  visit(el);
  return withoutTicking(text.trim()).slice(0, CONTEXT_LENGTH);
}

/** Where a single-page app is. A plain fragment only scrolls, so it is left out. */
export function currentRoute() {
  return location.pathname + location.search + (/^#[/!]/.test(location.hash) ? location.hash : "");
}
