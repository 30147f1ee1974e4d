// The page as a person reads it, as plain HTML for the host to make Markdown of, and to find the article in.
import { ORDINARY, appearanceOf, displayAsRead, isBlank } from "../dom/appearance.js";
import { UNDRAWN, frameIds } from "../dom/flat-tree.js";
import { isModal } from "../dom/layers.js";
import { seenContent } from "../dom/seen-order.js";
import { cellsInSeenOrder, createLayout, rowsInSeenOrder, rowsOf } from "../table/cells.js";
import { drawnWords } from "./drawn-words.js";
import { MAX_DEPTH, TOO_DEEP } from "./marks.js";
import { FRAME_MARK, holdsBlocks } from "./text.js";

/** @typedef {import("../dom/appearance.js").Appearance} Appearance */

/** Any other element becomes a `div` or a `span`, as its style has it. */
const KEPT_TAGS = new Set(
  "a article aside b blockquote br code dd dl dt em figcaption figure footer h1 h2 h3 h4 h5 h6 header hr i li main nav ol p pre section strong time ul".split(
    " ",
  ),
);
/** @type {Record<string, string>} */
const TAGS_BY_ROLE = { list: "ul", listitem: "li", navigation: "nav", main: "main", article: "article" };
/** The search for the article goes by these. */
const KEPT_ATTRIBUTES = ["class", "id", "role", "itemprop", "itemtype", "start"];

/** @param {string} text */
function escape(text) {
  return text.replace(/[&<>"\0]/g, (char) => (char === FRAME_MARK ? "" : `&#${char.charCodeAt(0)};`));
}

/** @param {string} text @param {Appearance} appearance */
function textMarkup(text, appearance) {
  if (appearance === ORDINARY) return escape(text);
  if (isBlank(appearance) || !text.trim()) return " ";
  const tags = [appearance.shift.slice(0, 3), appearance.isStruck ? "del" : "", appearance.hiding ? "small" : ""];
  const marked = tags.filter(Boolean).reduce((inner, tag) => `<${tag}>${inner}</${tag}>`, escape(text));
  return appearance.hiding ? ` ${marked} ` : marked;
}

/** @param {Element} el @param {string} display @param {CSSStyleDeclaration} style */
function tagOf(el, display, style) {
  const [own, role] = [el.localName, el.getAttribute("role") ?? ""];
  if (role === "heading") return `h${/^[1-6]$/.test(el.ariaLevel ?? "") ? el.ariaLevel : 2}`;
  const isInline = /^(inline|contents|ruby)/.test(display);
  if (own === "code" && !isInline && /^(pre|break)/.test(style.whiteSpace) && !el.closest("pre")) return "pre";
  if (own === "a" && !addressOf(el)) return isInline ? "span" : "div";
  if (KEPT_TAGS.has(own)) return own;
  return Object.hasOwn(TAGS_BY_ROLE, role) ? TAGS_BY_ROLE[role] : isInline ? "span" : "div";
}

/** A script or a file's whole content is no address to follow. @param {Element} el */
function addressOf(el) {
  const address =
    el instanceof HTMLAnchorElement ? el.href : el instanceof HTMLImageElement ? el.currentSrc || el.src : "";
  return /^(javascript|data|blob):/.test(address) ? "" : address;
}

/** @param {Element} el */
function attributesOf(el) {
  const kept = KEPT_ATTRIBUTES.map((name) =>
    el.hasAttribute(name) ? ` ${name}="${escape(el.getAttribute(name) ?? "")}"` : "",
  );
  return kept.join("") + (el.localName === "a" ? ` href="${escape(addressOf(el))}"` : "");
}

/** What is meant only for screen readers is in `small`. @param {Element} root */
export function visibleMarkup(root) {
  let modals = "";
  /** @param {Element} el @param {Appearance} outer @param {number} depth @returns {string} */
  const visit = (el, outer, depth) => {
    if (UNDRAWN.has(el.localName)) return "";
    if (depth > MAX_DEPTH) return textMarkup(` ${TOO_DEEP} `, outer);
    const style = getComputedStyle(el);
    const ownDisplay = style.display;
    if (ownDisplay === "none") return "";
    const own = appearanceOf(el, style, outer, ownDisplay);
    const appearance = el === root && own.hiding ? ORDINARY : own;
    const display = displayAsRead(el, ownDisplay, appearance);
    const visible = style.visibility === "visible";
    const isSeen = visible && !appearance.hiding;
    if (frameIds.has(el)) return isSeen ? `<div>${FRAME_MARK}${frameIds.get(el)}${FRAME_MARK}</div>` : "";
    const drawn = drawnWords(el, true);
    if (el.localName === "img" && drawn && addressOf(el))
      return isSeen ? `<img alt="${escape(drawn)}" src="${escape(addressOf(el))}">` : "";
    if (drawn !== null)
      return visible ? ` ${textMarkup(drawn, { ...appearance, isInkless: false }).replaceAll("\n", "<br>")} ` : "";
    const inner = (/** @type {Element} */ child) => visit(child, appearance, depth + 1);
    const table = isSeen && el.matches("table,[role=table],[role$=grid]") && tableMarkup(el, inner);
    if (table) return table;
    const tag = tagOf(el, display, style);
    const keepsLines = tag !== "pre" && /^(pre|break)/.test(style.whiteSpace) && !el.closest("pre,code");
    const text = (/** @type {string} */ words) =>
      keepsLines ? textMarkup(words, appearance).replaceAll("\n", "<br>") : textMarkup(words, appearance);
    const content = seenContent(el, style, display)
      .map((child) => (typeof child !== "string" ? inner(child) : visible ? text(child) : ""))
      .join("");
    if (tag === "br" || tag === "hr") return isSeen ? `<${tag}>` : "";
    if (!content.trim()) return /^(inline|contents)/.test(display) || el.closest("pre") ? content : "<div></div>";
    const gap =
      display === "inline" || display === "contents" || !/^(a|b|i|em|strong|code|span|time)$/.test(tag) ? "" : " ";
    const markup = `${gap}<${tag}${attributesOf(el)}>${tag === "pre" ? "\n" : ""}${content}</${tag}>${gap}`;
    if (el === root || !el.matches("dialog,[role$=dialog]") || !isModal(el)) return markup;
    modals = markup + modals;
    return "";
  };
  const body = visit(root, ORDINARY, 0);
  return modals + body;
}

/** Every row has a cell in each column. Empty for a table that only lays a page out.
 * @param {Element} table @param {(el: Element) => string} markupOf */
function tableMarkup(table, markupOf) {
  const rows = rowsOf(table);
  if (rows.length < 2 || /^(none|presentation)$/.test(table.role ?? "") || rows.some(holdsBlocks)) return "";
  const layOut = createLayout();
  const grid = rowsInSeenOrder(rows).map((row) => layOut(row, cellsInSeenOrder(row)));
  if (!grid.some((slots) => slots.length > 1)) return "";
  const hasHeader = grid[0].every((slot) => !slot || slot.cell.matches("th,[role=columnheader],thead td"));
  const lines = grid.map((slots, index) => {
    const tag = hasHeader && index === 0 ? "th" : "td";
    return `<tr>${slots.map((slot) => `<${tag}>${slot && !slot.isContinued ? markupOf(slot.cell) : ""}</${tag}>`).join("")}</tr>`;
  });
  // Markdown has no table without a header.
  const head = hasHeader ? lines.shift() : `<tr>${"<th></th>".repeat(grid[0].length)}</tr>`;
  const caption = table.querySelector(":scope > caption");
  return `${caption ? markupOf(caption) : ""}<table${attributesOf(table)}><thead>${head}</thead><tbody>${lines.join("")}</tbody></table>`;
}
