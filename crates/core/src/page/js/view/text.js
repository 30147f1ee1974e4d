// The page as a person reads it, as text.
import { ORDINARY, appearanceOf, displayAsRead } from "../dom/appearance.js";
import { UNDRAWN, frameIds, isPassword, squash } from "../dom/flat-tree.js";
import { isModal } from "../dom/layers.js";
import { seenContent } from "../dom/seen-order.js";
import { MAX_TEXT_CHARS, TooLarge, refuseIfTooLong } from "../host/limits.js";
import { spannedSlots } from "../table/cells.js";
import { drawnWords } from "./drawn-words.js";
import { MAX_DEPTH, TOO_DEEP, markText, spellMarks } from "./marks.js";

/** @typedef {import("../dom/appearance.js").Appearance} Appearance */

/** Stands round a frame's id where the frame's text belongs. The host splits on it. */
export const FRAME_MARK = "\0";

/** A line for each block, and a tab between cells.
 * @param {Element} root It was asked for, so it is read even if it is transparent or clipped.
 * @param {boolean} isAnnotated Adds what is seen but is no text: marks, fields' values and pictures' descriptions. */
export function visibleText(root, isAnnotated) {
  let [modals, done, line] = ["", "", ""];
  const endLine = () => {
    if (line.trim()) {
      const squeezed = line.replace(/ *\t */g, "\t").replace(/ +/g, " ");
      done += `${spellMarks(squeezed.replace(/^ |\s+$/g, ""))}\n`;
    }
    line = "";
    refuseIfTooLong(done);
  };
  /** @param {string} text @param {Appearance} appearance @param {boolean} keepsSpace */
  const write = (text, appearance, keepsSpace) => {
    // A no-break space outlives the squeezing of spaces above, and a line separator stands for a tab likewise.
    const spaced = keepsSpace ? text.replaceAll(" ", "\u00a0").replaceAll("\t", "\u2028") : text.replace(/\s+/g, " ");
    const words = spaced.replaceAll(FRAME_MARK, "");
    line += isAnnotated ? markText(words, appearance) : appearance.hiding || appearance.isInkless ? " " : words;
  };
  /** @param {Element} el @param {Appearance} outer @param {number} depth @param {boolean} inRow */
  const visit = (el, outer, depth, inRow) => {
    const tag = el.localName;
    if (UNDRAWN.has(tag)) return;
    if (depth > MAX_DEPTH) return write(` ${TOO_DEEP} `, outer, false);
    const style = getComputedStyle(el);
    const ownDisplay = style.display;
    if (ownDisplay === "none") return;
    const own = appearanceOf(el, style, outer, ownDisplay);
    const appearance = el === root && own.hiding ? ORDINARY : own;
    const display = displayAsRead(el, ownDisplay, appearance);
    const visible = style.visibility === "visible";
    const role = isAnnotated && display !== "inline" ? (el.getAttribute("role") ?? "") : "";
    const isCell = display === "table-cell" || (inRow && /cell$|header$/.test(role));
    const block = !isCell && (!/^(inline|contents|ruby)/.test(display) || tag === "br");
    // A cell's blocks run on, so that its row stays a line.
    const endBlock = inRow ? () => (line += " ") : endLine;
    if (block) endBlock();
    if (frameIds.has(el)) endLine();
    const start = done.length;
    const drawn = drawnWords(el, isAnnotated);
    if (frameIds.has(el)) done += visible && !appearance.hiding ? FRAME_MARK + frameIds.get(el) + FRAME_MARK : "";
    else if (drawn !== null)
      write(
        visible ? ` ${inRow ? squash(drawn) : drawn} ` : "",
        { ...appearance, isInkless: false },
        !inRow && drawn.includes("\n"),
      );
    else {
      const isRow = isAnnotated && (tag === "tr" || role === "row") && !holdsBlocks(el);
      const slots = isRow ? spannedSlots(el) : undefined;
      for (const slot of slots ?? []) {
        if (slot && !slot.isContinued) visit(slot.cell, appearance, depth + 1, true);
        else line += "\t";
      }
      let keepsSpace;
      for (const child of slots ? [] : seenContent(el, style, display)) {
        if (typeof child !== "string") visit(child, appearance, depth + 1, isRow || inRow);
        else if (visible) write(child, appearance, (keepsSpace ??= !inRow && /^(pre|break)/.test(style.whiteSpace)));
      }
    }
    if (isCell) line += "\t";
    else if (display.startsWith("inline-")) line += " ";
    if (block) endBlock();
    if (isAnnotated && block && (tag === "dialog" || role.endsWith("dialog")) && isModal(el))
      [modals, done] = [done.slice(start) + modals, done.slice(0, start)];
  };
  visit(root, ORDINARY, 0, false);
  endLine();
  return (modals + done).replaceAll("\u00a0", " ").replaceAll("\u2028", "\t");
}

/** Whether a row lays a page out, or holds code, and cannot be one line. @param {Element} el */
export function holdsBlocks(el) {
  return !!el.querySelector("table,pre,h1,h2,h3,iframe,p+p,nav,form :is(p,div)");
}

/** An element's inner markup, without the values of password fields. @param {Element} el */
export function safeHtml(el) {
  // Writing out the markup of a huge page takes seconds, and its text alone may show that it is too long.
  const texts = document.createTreeWalker(el, NodeFilter.SHOW_TEXT);
  for (let chars = 0; texts.nextNode();)
    if ((chars += /** @type {Text} */ (texts.currentNode).length) > MAX_TEXT_CHARS) throw new TooLarge();
  const fields = [...el.querySelectorAll("input")];
  if (!fields.some(isPassword)) return el.innerHTML;
  // A copy in a document of its own loads nothing and runs no constructor.
  const copy = document.implementation.createHTMLDocument().importNode(el, true);
  copy.querySelectorAll("input").forEach((field, i) => isPassword(fields[i]) && field.removeAttribute("value"));
  return copy.innerHTML;
}
