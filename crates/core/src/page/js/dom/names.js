// Accessible names, after the W3C accessible name computation.
import { ariaOf } from "./aria.js";
import { UNDRAWN, contentOf, isPassword, isPlain, squash, startOfText } from "./flat-tree.js";
import { generatedName } from "./generated-text.js";
import { NAMED_BY_CONTENT, hasAuthorName, roleOf, valueOf } from "./roles.js";

/**
 * @typedef {object} Naming
 * @property {Set<Element>} seen  Guards against cycles.
 * @property {boolean} labelled   Inside an `aria-labelledby`, which is not followed twice.
 * @property {boolean} hidden     The label itself is hidden, so its hidden parts count.
 */

/** An element with no role is named by its text only up to this length. */
const SHORT_TEXT = 200;

/** What each link, heading and styled word of a walk adds to the name of a control or heading around it.
 * @type {Map<Element, string>} */
export const alreadyRead = new Map();

/** @param {Element} el @param {string} role @param {string} [display] Given by a walk, which has found `el` visible. */
export function nameOf(el, role, display) {
  // Most of a long page's names are those of links that hold only words.
  const isBareLink =
    role === "link" && el.localName === "a" && !el.firstElementChild && !hasAuthorName(el) && !generatedName(el);
  /** @type {Naming | null} */
  const naming = isBareLink ? null : { seen: new Set([el]), labelled: false, hidden: false };
  let name = naming ? squash(givenName(el, naming)) : "";
  if (!name && (NAMED_BY_CONTENT.has(role) || isShortPlain(el, role))) {
    const text = naming ? contentName(el, naming) : (el.textContent ?? "");
    name = squash(text);
    if (name && display && (role === "link" || role === "heading"))
      alreadyRead.set(el, /^(inline|contents)$/.test(display) ? text : ` ${text} `);
  }
  if (!name && role === "clickable") name = firstText(el);
  return (
    name ||
    squash(el.getAttribute("title") || el.getAttribute("placeholder") || el.getAttribute("aria-placeholder") || "")
  );
}

/** @param {Element} el @param {string} role */
function isShortPlain(el, role) {
  const isShort = (/** @type {string} */ text) => squash(text).length <= SHORT_TEXT;
  const mayBeShort = role === "clickable" || (role === "generic" && isShort(startOfText(el, 10 * SHORT_TEXT)));
  return mayBeShort && isShort(el.textContent ?? "");
}

/** @param {Element} el */
function firstText(el) {
  return squash((el instanceof HTMLElement ? el.innerText : "").trim().split("\n", 1)[0]);
}

/** The name from ARIA attributes or from the element's own markup. @param {Element} el @param {Naming} naming @returns {string} */
function givenName(el, naming) {
  const labels = !naming.labelled && el.hasAttribute("aria-labelledby") ? labelledBy(el) : [];
  const fromLabels = labels.map((label) => labelText(label, el, true)).join(" ");
  // What has named a part is not read again as content.
  for (const label of labels) naming.seen.add(label);
  const ownLabel = el.localName === "slot" ? "" : ariaOf(el, "aria-label")?.trim();
  return fromLabels.trim() || ownLabel || nativeName(el, naming);
}

/** @param {Element} el */
function labelledBy(el) {
  if (el.ariaLabelledByElements) return [...el.ariaLabelledByElements];
  const root = /** @type {Document} */ (el.getRootNode());
  return squash(el.getAttribute("aria-labelledby") ?? "")
    .split(" ")
    .flatMap((id) => root.getElementById?.(id) ?? []);
}

/** @param {Element} label @param {Element} named @param {boolean} labelled @returns {string} */
function labelText(label, named, labelled) {
  const isShown = label.checkVisibility({ visibilityProperty: true }) || getComputedStyle(label).display === "contents";
  const hidden = !isShown || label.getAttribute("aria-hidden") === "true";
  const naming = { seen: new Set([named, label]), labelled, hidden };
  if (label === named) return givenName(label, naming) || contentName(label, naming);
  return partName(label, naming);
}

/** @param {Element} el */
export function labelsOf(el) {
  if (el.localName.includes("-") && !("labels" in el)) return labelsOfCustomField(el);
  // Chrome searches the whole document for each element's labels.
  const mayHaveAny = "labels" in el && (el.id || el.closest("label"));
  const labels = mayHaveAny ? /** @type {HTMLInputElement} */ (el).labels : null;
  return labels ? [...labels] : [];
}

/** A custom element that takes part in forms keeps its list of labels to itself. @param {Element} el */
function labelsOfCustomField(el) {
  if (!el.matches(":enabled,:disabled")) return [];
  return [.../** @type {Document} */ (el.getRootNode()).querySelectorAll("label")].filter(
    ({ control }) => control === el,
  );
}

/** The text of an element's `label` elements. @param {Element} el @param {Naming} [naming] */
export function labelsText(el, naming) {
  const labels = labelsOf(el).filter((label) => !naming?.seen.has(label));
  return labels.map((label) => labelText(label, el, !!naming?.labelled)).join(" ");
}

/** @type {Record<string, string>} */
const CAPTION_TAGS = { fieldset: "legend", figure: "figcaption", svg: "title", table: "caption" };

/** @param {Element} el @param {Naming} naming @returns {string} */
function nativeName(el, naming) {
  // Two labels may each hold the other's field, so only the first steps of a naming follow one.
  const followsLabels = naming.seen.values().next().value === el || (naming.labelled && naming.seen.size === 2);
  const fromLabels = followsLabels ? labelsText(el, naming).trim() : "";
  if (fromLabels) return fromLabels;
  if (el instanceof HTMLInputElement) {
    if (el.type === "image") return el.alt || el.value || el.title || "Submit";
    if (el.type === "file") return el.multiple ? "Choose Files" : "Choose File";
    if (el.type === "submit") return el.getAttribute("value") ?? "Submit";
    if (el.type === "reset") return el.getAttribute("value") ?? "Reset";
    return el.type === "button" ? el.value : "";
  }
  if (el.localName === "img" || el.localName === "area") return el.getAttribute("alt") ?? "";
  if (el instanceof HTMLOptionElement || el instanceof HTMLOptGroupElement) return el.label;
  const tag = Object.hasOwn(CAPTION_TAGS, el.localName) && CAPTION_TAGS[el.localName];
  const caption = tag && el.querySelector(`:scope > ${tag}`);
  if (!caption) return "";
  return tag === "title" ? (caption.textContent ?? "") : contentName(caption, naming);
}

/** @param {Element} el @param {Naming} naming @returns {string} */
function contentName(el, naming) {
  const generated = generatedName(el);
  let text = generated?.[0] ?? "";
  for (const child of contentOf(el)) {
    if (typeof child === "string") text += child;
    else if (!naming.seen.has(child)) text += childName(child, naming);
  }
  return generated ? text + generated[1] : text;
}

/** @param {Element} el @param {Naming} naming */
function childName(el, naming) {
  const read = !naming.labelled && alreadyRead.get(el);
  if (read) return read;
  const tag = el.localName;
  if (UNDRAWN.has(tag)) return "";
  if (tag === "br") return " ";
  const style = getComputedStyle(el);
  const display = style.display;
  if (display === "inline" && isPlain(el, tag))
    return naming.hidden || style.visibility === "visible" ? contentName(el, naming) : "";
  const hidden = display === "none" || style.visibility !== "visible" || el.getAttribute("aria-hidden") === "true";
  if (hidden && !naming.hidden) return "";
  // A tree item is not named after the items under it.
  if (!naming.labelled && /^(group|menu|tree)$/.test(el.getAttribute("role") ?? "")) return "";
  naming.seen.add(el);
  const text = partName(el, naming);
  const isOwnWord = tag === "img" || (tag !== "slot" && el.hasAttribute("aria-label"));
  const runsOn = (display === "inline" || display === "contents") && !isOwnWord;
  return runsOn ? text : ` ${text} `;
}

/** What an element adds to the name of another. @param {Element} el @param {Naming} naming @returns {string} */
function partName(el, naming) {
  if (isPassword(el)) return "";
  const isField = el.matches("input,select,textarea,[role=slider],[role=spinbutton]");
  const value = isField ? valueOf(el, roleOf(el) ?? "") : widgetValue(el, naming);
  if (value || el.role === "listbox") return value;
  return givenName(el, naming) || (isField ? "" : contentName(el, naming)) || el.getAttribute("title") || "";
}

/** A control inside a label stands for its value. @param {Element} el @param {Naming} naming */
function widgetValue(el, naming) {
  const { role } = el;
  if (role === "textbox" || role === "searchbox") return contentName(el, naming).trim();
  if (role !== "listbox" && role !== "combobox") return "";
  const chosen = [...el.querySelectorAll("[role=option][aria-selected=true]")].map((option) =>
    partName(option, naming),
  );
  return chosen.join(" ") || (role === "combobox" ? contentName(el, naming).trim() : "");
}
