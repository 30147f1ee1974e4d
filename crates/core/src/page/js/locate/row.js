// The texts that say which item of a list an element belongs to.
import { UNDRAWN, allElements, childrenOf, closest, isEditable, isVisible } from "../dom/flat-tree.js";
import { hasMoreThan, isWithin, parentOf, squash } from "../dom/flat-tree.js";
import { labelsOf } from "../dom/names.js";

/** @typedef {(el: Element) => boolean} Test */

const ITEMS = "tr,li,article,[role=row],[role=listitem],[role=article],[role=treeitem]";
const SAYS_NOTHING_OF_ITEM =
  "button,select,textarea,output,[role=button],[role=combobox],[role=menu],[role=tooltip],[role=status],[role=timer]";
const FIELDS = "input:not([type=checkbox],[type=radio],[type=submit],[type=button],[type=hidden]),select,textarea";
const LAYOUT_CLASS = /(^|[\s_-])(col|cell|flex|grid|span|wrap)/;
const MAX_TEXTS = 12;
const MAX_TEXT_CHARS = 200;
/** Anything larger is a part of the page, and not one thing in it. */
const MAX_CARD_ELEMENTS = 120;
const MAX_LONE_CARD_ELEMENTS = 30;
const MAX_ITEM_ELEMENTS = 600;

/** The texts of `roots`, each whole: a word that is only styled apart stays in its sentence.
 * @param {Node[]} roots @param {Test} isLeftOut */
function textsIn(roots, isLeftOut) {
  /** @type {string[]} */
  const texts = [];
  let run = "";
  const endRun = () => {
    if (/[\p{L}\p{N}]/u.test(run)) texts.push(squash(run).slice(0, MAX_TEXT_CHARS));
    run = "";
  };
  const visit = (/** @type {Node[]} */ nodes) => {
    const isSentence = nodes.some((node) => node instanceof Text && node.data.trim());
    for (const node of nodes) {
      if (texts.length > MAX_TEXTS) return;
      if (node instanceof Text) run += node.data;
      if (!(node instanceof Element) || UNDRAWN.has(node.localName)) continue;
      const { display } = getComputedStyle(node);
      const isSkipped = display === "none" || node.matches(SAYS_NOTHING_OF_ITEM) || isEditable(node) || isLeftOut(node);
      const isApart = isSkipped || !isSentence || display !== "inline" || node.localName === "br";
      if (isApart) endRun();
      if (!isSkipped) visit(childrenOf(node));
      if (isApart) endRun();
    }
  };
  visit(roots);
  endRun();
  return texts.slice(0, MAX_TEXTS);
}

/** Leaves out `el`, what names or explains a field, and the list of actions that `el` is in. @param {Element} el */
function besides(el) {
  const own = new Set([el, ...labelsOf(el), ...((el.matches(FIELDS) && el.ariaDescribedByElements) || [])]);
  return (/** @type {Element} */ other) =>
    own.has(other) ||
    (other instanceof HTMLLabelElement && !!other.control?.matches(FIELDS)) ||
    (/^(ul|ol|nav|menu)$/.test(other.localName) && isWithin(el, other));
}

/** @param {Element} el */
function hasLookAlike(el) {
  const style = el.getAttribute("class");
  const isAlike = (/** @type {Element | null} */ other) => other?.getAttribute("class") === style;
  return !!style && !LAYOUT_CLASS.test(style) && (isAlike(el.previousElementSibling) || isAlike(el.nextElementSibling));
}

/** Where texts and their controls only take turns, with no element round each pair.
 * @param {Element} part @param {Test} holdsNamesake @param {Test} isLeftOut */
function textsBeside(part, holdsNamesake, isLeftOut) {
  const side = (/** @type {Node | null} */ from, /** @type {"previousSibling" | "nextSibling"} */ way) => {
    const nodes = [];
    for (let node = from; node && nodes.length < 12; node = node[way]) {
      if ((node.textContent ?? "").length > MAX_TEXT_CHARS) break;
      if (node instanceof Element && (node.querySelector(FIELDS) || holdsNamesake(node))) break;
      nodes.push(node);
    }
    return textsIn(way === "nextSibling" ? nodes : nodes.reverse(), isLeftOut);
  };
  const [before, after] = [side(part.previousSibling, "previousSibling"), side(part.nextSibling, "nextSibling")];
  if (!side(part.parentNode?.lastChild ?? null, "previousSibling").length) return before;
  if (!side(part.parentNode?.firstChild ?? null, "nextSibling").length) return after;
  // Either side may be another item's, so they count only together.
  return [[...before, ...after].join(" … ")].filter(Boolean);
}

/** Those of `texts` that the items next to `item` have too. @param {Element} item @param {string[]} texts */
function alsoInNextItems(item, texts) {
  const others = [item.previousElementSibling, item.nextElementSibling].flatMap((other) =>
    other ? textsIn([other], () => false) : [],
  );
  return texts.filter((text) => others.includes(text));
}

/** `isItem` is false where the texts are only those near a control that is one of its kind. `isCrowded` is set if the
 * item holds a namesake too.
 * @param {Element} el @param {Test} isNamesake Whether another element has its role and name. @param {boolean} isShared */
export function rowOf(el, isNamesake, isShared) {
  const isLeftOut = besides(el);
  const holdsNamesake = (/** @type {Element} */ part) =>
    isShared && [part, ...allElements(part)].some((other) => isNamesake(other) && isVisible(other));
  const found = (/** @type {Element} */ part, /** @type {string[]} */ row, isItem = true, isCrowded = false) => ({
    row,
    common: isItem ? alsoInNextItems(part, row) : [],
    isItem,
    isCrowded,
  });
  const itemFrom = (/** @type {Element | null} */ start) => closest(start, (each) => each.matches(ITEMS));
  for (let item = itemFrom(el); item && !hasMoreThan(item, MAX_ITEM_ELEMENTS); item = itemFrom(parentOf(item))) {
    const texts = textsIn(childrenOf(item), isLeftOut);
    if (texts.length) return found(item, texts, true, holdsNamesake(item));
  }
  let [part, texts] = [el, /** @type {string[]} */ ([])];
  /** @type {string[] | undefined} */
  let nearest;
  for (let up; (up = parentOf(part)) && up !== document.body; part = up) {
    const isDone = texts.length > 0 && hasLookAlike(part);
    if (isDone || hasMoreThan(up, MAX_CARD_ELEMENTS) || holdsNamesake(up)) break;
    texts = isLeftOut(up) && up.localName === "label" ? [] : textsIn(childrenOf(up), isLeftOut);
    if (texts.length) nearest ??= texts;
  }
  if (!texts.length && isShared) return found(el, textsBeside(part, holdsNamesake, isLeftOut));
  const isCard = isShared || (hasLookAlike(part) && !hasMoreThan(part, MAX_LONE_CARD_ELEMENTS));
  return isCard ? found(part, texts) : found(part, nearest ?? [], false);
}
