// What stands round an element. It is the evidence by which the element is found again on a page that has changed.
import { closest, hasMoreThan, isEditable, isVisible, parentOf, squash, startOfText } from "../dom/flat-tree.js";
import { nameOf } from "../dom/names.js";
import { hasAuthorName, roleOf } from "../dom/roles.js";
import { isInSight } from "../dom/sight.js";
import { tellingWords } from "../view/hint.js";
import { rowOf } from "./row.js";

/** @typedef {import("./row.js").Test} Test */

const HEADINGS = "h2,h3,h4,h5,h6,[role=heading]";
const CONTROLS = "a[href],button,input:not([type=hidden]),select,textarea,[role=button],[role=tab],[role=menuitem]";
const NAMES_SECTION = /^(dialog|alertdialog|region|form|group|radiogroup|tabpanel)$/;
const PLACES = /^(dialog|alertdialog|banner|navigation|complementary|contentinfo|search|menu)$/;
const MAX_CHARS = 200;
const MAX_COMPARED = 500;
const MAX_ELEMENTS_TO_NEIGHBOUR = 40;

/** @param {Element | null | undefined} el */
const wordsOf = (el) => (el ? squash(startOfText(el, 10 * MAX_CHARS)).slice(0, MAX_CHARS) : "");

/** What an element with no name shows. A field's is its value, which is never kept. @param {Element} el */
export function ownWords(el) {
  const isField = "value" in el && !/^(li|button)$/.test(el.localName);
  const holdsValue = isField || isEditable(el) || /box$|^(spinbutton|slider)$/.test(roleOf(el) ?? "");
  return holdsValue || el.querySelector("textarea,select,[contenteditable]") ? "" : wordsOf(el);
}

/** The name of the nearest dialog, group or heading that it is under. @param {Element} el */
function sectionOf(el) {
  for (let at = el, up; (up = parentOf(at)) && at !== document.body; at = up) {
    let sibling = at.previousElementSibling;
    for (let looked = 0; sibling && looked < 30; looked++, sibling = sibling.previousElementSibling) {
      if (Element.prototype.matches.call(sibling, HEADINGS) && isVisible(sibling)) return wordsOf(sibling);
    }
    const role = roleOf(up) ?? "";
    const name = NAMES_SECTION.test(role) && (hasAuthorName(up) || up.localName === "fieldset") && nameOf(up, role);
    if (name) return name.slice(0, MAX_CHARS);
    if (role.endsWith("dialog")) return wordsOf(up.querySelector(`h1,${HEADINGS}`));
    if (role === "main") break;
  }
  return "";
}

/** The name of the control before or after it. @param {Element} el @param {"previousNode" | "nextNode"} way */
function neighbourOf(el, way) {
  const walker = document.createTreeWalker(el.getRootNode(), NodeFilter.SHOW_ELEMENT);
  walker.currentNode = el;
  for (let looked = 0; looked < MAX_ELEMENTS_TO_NEIGHBOUR && walker[way](); looked++) {
    const other = /** @type {Element} */ (walker.currentNode);
    const isControl = Element.prototype.matches.call(other, CONTROLS) && isApart(other, el);
    if (isControl && isVisible(other)) return nameOf(other, roleOf(other) ?? "").slice(0, MAX_CHARS);
  }
  return "";
}

/** The heading of its column, or the one label beside it, which may be that of the hidden field that it stands for.
 * @param {Element} el */
function captionOf(el) {
  const cell = el.closest("td");
  const header = cell?.closest("table")?.rows[0]?.cells[cell.cellIndex];
  if (header?.localName === "th") return wordsOf(header);
  for (let up = parentOf(el); up && !hasMoreThan(up, MAX_ELEMENTS_TO_NEIGHBOUR); up = parentOf(up)) {
    const [label, other] = up.querySelectorAll("label");
    if (label)
      return other || (label.control && label.control !== el && !label.control.ariaHidden && isInSight(label.control))
        ? ""
        : wordsOf(label);
  }
  return "";
}

/** A control that is drawn with two elements is no namesake of itself. @param {Element} one @param {Element} other */
export const isApart = (one, other) => !one.contains(other) && !other.contains(one);

/** @param {Element} el @param {Test} test */
function showsOneOfItsTag(el, test) {
  const others = document.getElementsByTagName(el.localName);
  for (let at = 0, other; at < MAX_COMPARED && (other = others.item(at)); at++) {
    if (test(other) && isVisible(other)) return true;
  }
  return false;
}

/** The host reads this as its `Surroundings`. Only the elements that a view has met are known by name.
 * @param {Element} el @param {string} name @param {Test} isKnownNamesake @param {boolean} showsKnownNamesake */
export function surroundingsOf(el, name, isKnownNamesake, showsKnownNamesake) {
  const text = name && name === wordsOf(el) ? el.textContent : null;
  const readsAlike = (/** @type {Element} */ other) =>
    isApart(other, el) && other.localName === el.localName && other.textContent === text && !hasAuthorName(other);
  const isNamesake = (/** @type {Element} */ other) => isKnownNamesake(other) || (!!text && readsAlike(other));
  const isShared = showsKnownNamesake || (!!text && showsOneOfItsTag(el, readsAlike));
  const landmark = closest(parentOf(el), (up) => PLACES.test(roleOf(up) ?? ""));
  const words = name ? "" : ownWords(el);
  return {
    ...rowOf(el, isNamesake, isShared),
    words,
    icon:
      name || words
        ? ""
        : tellingWords(el)
            .filter((word) => word.startsWith("."))
            .join(" "),
    caption: captionOf(el),
    section: sectionOf(el),
    place: landmark ? (roleOf(landmark) ?? "").replace("alert", "") : "",
    before: neighbourOf(el, "previousNode"),
    after: neighbourOf(el, "nextNode"),
    isShared,
    isHidden: !isVisible(el),
  };
}
