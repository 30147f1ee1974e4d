// The engine's methods for reading a page's text and tables, and for pictures of all of it.
import { closest, isPdf, isVisible, parentOf, squash } from "../dom/flat-tree.js";
import { isDisabled } from "../dom/roles.js";
import { Detached, elementFor } from "../host/elements.js";
import { describe } from "../input/aim.js";
import { nextFrame } from "../settle/schedule.js";
import { sectionsOf, tablesFor, tablesIn } from "../table/finding.js";
import { TableReading } from "../table/reading.js";
import { visibleMarkup } from "../view/markup.js";
import { safeHtml, visibleText } from "../view/text.js";
import { loadPictures, putBack, spreadOut } from "../view/whole-picture.js";

/** @type {TableReading | null} */
let reading = null;
/** The body of the table that was read last. */
let lastRead = { text: "", count: 0 };

/** @param {Element} table */
const bodyText = (table) =>
  sectionsOf(table)
    .body.map((row) => `${row.textContent}\n`)
    .join("");

/** Never 0, but for no text. @param {string} text */
function digest(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0 || 1;
  return hash;
}

function currentReading() {
  if (!reading?.table.isConnected) throw new Detached();
  return reading;
}

export const readingMethods = {
  /** Null for a PDF, which the host reads. @param {number | null} id @param {"plain" | "annotated" | "markup"} form */
  text(id, form) {
    if (isPdf()) return null;
    const root = id ? elementFor(id) : document.documentElement;
    return !root ? "" : form === "markup" ? visibleMarkup(root) : visibleText(root, form === "annotated");
  },
  /** @param {number} id */
  html: (id) => safeHtml(elementFor(id)),
  isPdf,

  /** @param {number | null} id */
  tables: (id) => (id ? tablesFor(elementFor(id)) : tablesIn(document)).map((table) => describe(table)),
  /** @param {number} id @param {boolean} isNextPage A "load more" button adds to the rows that were there. */
  beginTable(id, isNextPage) {
    const table = elementFor(id);
    const text = isNextPage && lastRead.text ? bodyText(table) : "";
    reading = new TableReading(
      table,
      text.length > lastRead.text.length && text.startsWith(lastRead.text) ? lastRead.count : 0,
    );
  },
  /** @param {boolean} hasWaited */
  tableStep: (hasWaited) => ({ ...currentReading().step(hasWaited), columns: currentReading().columns() }),
  endTable() {
    const ended = currentReading();
    const summary = ended.summary();
    lastRead = { text: bodyText(ended.table), count: ended.count };
    ended.restore();
    reading = null;
    return summary;
  },
  /** @param {number} id */
  tableDigest: (id) => digest(bodyText(elementFor(id))),
  nextFrame: () => nextFrame(1000).then(() => null),
  /** Whether a next-page control can be used, and what the controls around it say of the page. @param {number} id */
  pager(id) {
    const el = elementFor(id);
    const isOff = (/** @type {Element | null} */ each) =>
      !!each && [...each.classList].some((name) => /(^|[-_])disabled$/.test(name));
    const around = closest(parentOf(el), (up) => /\d/.test(up.textContent ?? "")) ?? el;
    const current = around.querySelector("[aria-current]:not([aria-current=false]),.active,.current,input");
    const state = `${squash(around.textContent ?? "").slice(-300)} ${current instanceof HTMLInputElement ? current.value : current?.textContent}`;
    return { isUsable: isVisible(el) && !isDisabled(el) && !isOff(el) && !isOff(parentOf(el)), state };
  },

  /** @param {number | null} id */
  spreadOut: (id) => spreadOut(id ? elementFor(id) : null),
  /** @param {number | null} id */
  loadPictures: (id) => loadPictures(id ? elementFor(id) : null),
  putBack,
};
