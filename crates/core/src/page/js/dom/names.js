// Accessible names, after the W3C accessible name computation.
import { UNDRAWN, contentOf, isPassword, isPlain, squash } from "./flat-tree.js";
import { NAMED_BY_CONTENT, roleOf, valueOf } from "./roles.js";

/**
 * @typedef {object} Naming
 * @property {Set<Element>} seen  Guards against cycles.
 * @property {boolean} labelled   Inside an `aria-labelledby`, which is not followed twice.
 * @property {boolean} hidden     The label itself is hidden, so its hidden parts count.
 * @property {boolean} generated  Whether to ask for `::before` and `::after`, which is slow.
 */

/** An element with no role is named by its text only up to this length. */
const SHORT_TEXT = 200;

/** What each link and heading of a walk adds to the name of a control or heading around it. @type {Map<Element, string>} */
export const alreadyRead = new Map();

/** @param {Element} el @param {string} role @param {string} [display] Given by a walk, which has found `el` visible. */
export function nameOf(el, role, display) {
  /** @type {Naming} */
  const naming = {
    seen: new Set([el]),
    labelled: false,
    hidden: false,
    generated: role !== "link" && role !== "heading",
  };
  let name = squash(givenName(el, naming));
  if (!name && (NAMED_BY_CONTENT.has(role) || isShortPlain(el, role))) {
    const text = contentName(el, naming);
    name = squash(text);
    if (name && display && !naming.generated)
      alreadyRead.set(el, /^(inline|contents)$/.test(display) ? text : ` ${text} `);
    if (!name && !naming.generated) name = squash(contentName(el, { ...naming, seen: new Set([el]), generated: true }));
  }
  if (!name && role === "clickable") name = firstText(el);
  return (
    name ||
    squash(el.getAttribute("title") || el.getAttribute("placeholder") || el.getAttribute("aria-placeholder") || "")
  );
}

/** @param {Element} el @param {string} role */
function isShortPlain(el, role) {
  return (role === "clickable" || role === "generic") && squash(el.textContent ?? "").length <= SHORT_TEXT;
}

/** @param {Element} el */
function firstText(el) {
  return squash((el instanceof HTMLElement ? el.innerText : "").trim().split("\n", 1)[0]);
}

/** The name from ARIA attributes or from the element's own markup. @param {Element} el @param {Naming} naming @returns {string} */
function givenName(el, naming) {
  const labels = !naming.labelled && el.hasAttribute("aria-labelledby") ? labelledBy(el) : [];
  const fromLabels = labels.map((label) => labelText(label, el, true)).join(" ");
  return fromLabels.trim() || el.getAttribute("aria-label")?.trim() || nativeName(el, naming);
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
  const hidden = !label.checkVisibility({ visibilityProperty: true }) || label.getAttribute("aria-hidden") === "true";
  const naming = { seen: new Set([named, label]), labelled, hidden, generated: true };
  if (label === named) return givenName(label, naming) || contentName(label, naming);
  return partName(label, naming);
}

/** @param {Element} el */
export function labelsOf(el) {
  // Chrome searches the whole document for each element's labels.
  const mayHaveAny = "labels" in el && (el.id || el.closest("label"));
  const labels = mayHaveAny ? /** @type {HTMLInputElement} */ (el).labels : null;
  return labels ? [...labels] : [];
}

/** The text of an element's `label` elements. @param {Element} el */
export function labelsText(el) {
  const texts = labelsOf(el).map((label) => labelText(label, el, true));
  return texts.join(" ");
}

/** @type {Record<string, string>} */
const CAPTION_TAGS = { fieldset: "legend", figure: "figcaption", svg: "title", table: "caption" };

/** @param {Element} el @param {Naming} naming @returns {string} */
function nativeName(el, naming) {
  const fromLabels = naming.seen.size === 1 || naming.seen.values().next().value === el ? labelsText(el).trim() : "";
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
  let text = naming.generated ? generatedText(el, "::before") : "";
  for (const child of contentOf(el)) {
    if (typeof child === "string") text += child;
    else if (!naming.seen.has(child)) text += childName(child, naming);
  }
  return naming.generated ? text + generatedText(el, "::after") : text;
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
  if (!naming.labelled && /^(group|menu|tree|listbox)$/.test(el.getAttribute("role") ?? "")) return "";
  naming.seen.add(el);
  // A link or heading reads as it does in its own line.
  const isText = naming.generated && /^(a|h\d)$/.test(tag);
  const text =
    (isText && partName(el, { ...naming, seen: new Set(naming.seen), generated: false })) || partName(el, naming);
  const runsOn =
    (display === "inline" || display === "contents") && el.localName !== "img" && !el.hasAttribute("aria-label");
  return runsOn ? text : ` ${text} `;
}

/** What an element adds to the name of another. @param {Element} el @param {Naming} naming @returns {string} */
function partName(el, naming) {
  if (isPassword(el)) return "";
  const isField = el.matches("input,select,textarea,[role=slider],[role=spinbutton]");
  const value = isField ? valueOf(el, roleOf(el) ?? "") : "";
  if (value) return value;
  return givenName(el, naming) || (isField ? "" : contentName(el, naming)) || el.getAttribute("title") || "";
}

/** @param {Element} el @param {string} pseudo */
function generatedText(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  if (!style.content.includes('"') || style.display === "none") return "";
  // Text after a slash is the alternative for readers.
  /** @type {string[]} */
  const parts = style.content.replace(/url\("(?:[^"\\]|\\.)*"\)/g, "").match(/"(?:[^"\\]|\\.)*"|\//g) ?? [];
  const text = parts
    .slice(parts.lastIndexOf("/") + 1)
    .map((part) => part.slice(1, -1))
    .join("");
  // Icon fonts draw private-use characters, which mean nothing as text.
  return text
    .replace(/\\a ?/g, " ")
    .replace(/\\(.)/g, "$1")
    .replace(/\p{Co}/gu, "");
}
