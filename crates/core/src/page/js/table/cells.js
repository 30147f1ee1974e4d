// Which cell stands in which column, in HTML tables and in ARIA's.
import { childrenOf, closest } from "../dom/flat-tree.js";
import { byPlace } from "../dom/seen-order.js";

/** A cell's share of one row and column. It is `continued` from the left, or `repeated` from above.
 * @typedef {{cell: Element, isContinued: boolean, isRepeated: boolean} | undefined} Slot */

export const TABLE = "table,[role=table],[role=grid],[role=treegrid]";
export const ROW = "tr,[role=row]";
const CELL = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";
const MAX_COLUMNS = 1000;

/** The nearest descendants that match, outside any inner table.
 * @param {Element} el @param {string} selector @param {Element[]} found */
function outermost(el, selector, found = []) {
  for (const child of childrenOf(el)) {
    if (!(child instanceof Element)) continue;
    if (child.matches(selector)) found.push(child);
    // A grid often lays its rows out in tables of its own.
    else if (!child.matches(TABLE) || (selector === ROW && child.localName === "table" && !el.closest(CELL)))
      outermost(child, selector, found);
  }
  return found;
}

/** @param {Element} el */
const isDrawn = (el) => el.checkVisibility() || getComputedStyle(el).display === "contents";

/** @param {Element} table */
export function rowsOf(table) {
  return outermost(table, ROW).filter(isDrawn);
}

/** @param {Element} row */
export function cellsOf(row) {
  return outermost(row, CELL).filter(isDrawn);
}

/** A grid places its rows by style, in any order. @param {Element[]} rows */
export function rowsInSeenOrder(rows) {
  const placed = rows.some((row) => row.localName !== "tr" || row.hasAttribute("style")) ? byPlace(rows, false) : [];
  return placed.length === rows.length ? placed : rows;
}

/** @param {Element} row */
export function cellsInSeenOrder(row) {
  const cells = cellsOf(row);
  const placed = row.localName === "tr" ? [] : byPlace(cells, getComputedStyle(row).direction === "rtl");
  return placed.length === cells.length ? placed : cells;
}

/** @param {Element} cell @param {"row" | "col"} axis */
function spanOf(cell, axis) {
  const given = parseInt(cell.getAttribute(`${axis}span`) ?? cell.getAttribute(`aria-${axis}span`) ?? "");
  // HTML lets 0 stand for the rest of the section.
  return given === 0 && axis === "row"
    ? Infinity
    : Math.min(given > 0 ? given : 1, axis === "col" ? MAX_COLUMNS : Infinity);
}

/** Lays rows out one after the other, as a cell may reach down into those that follow. */
export function createLayout() {
  /** By column. @type {({slot: NonNullable<Slot>, rowsLeft: number} | undefined)[]} */
  let reachingDown = [];
  /** @type {Element | null} */
  let section = null;
  /** @param {Element} row @param {Element[]} cells @param {(cell: Element) => number} [columnOf] NaN if it is the next. */
  return (row, cells, columnOf = () => NaN) => {
    if (row.parentElement !== section) [section, reachingDown] = [row.parentElement, []];
    /** @type {Slot[]} */
    const slots = [];
    reachingDown.forEach((above, column) => {
      if (above && above.rowsLeft-- > 0) slots[column] = { ...above.slot, isRepeated: true };
    });
    let column = 0;
    for (const cell of cells) {
      while (slots[column]) column++;
      const stated = columnOf(cell);
      if (stated >= 0 && stated < MAX_COLUMNS) column = stated;
      const [across, down] = [spanOf(cell, "col"), spanOf(cell, "row")];
      for (let i = 0; i < across && (i === 0 || column < MAX_COLUMNS); i++, column++) {
        const slot = (slots[column] = { cell, isContinued: i > 0, isRepeated: false });
        reachingDown[column] = down > 1 ? { slot, rowsLeft: down - 1 } : undefined;
      }
    }
    return Array.from(slots);
  };
}

/** @type {Map<Element, Map<Element, Slot[]> | null>} */
const spannedTables = new Map();

export function forgetTableLayouts() {
  spannedTables.clear();
}

/** @param {Element} table */
export function hasSpans(table) {
  return !!table.querySelector(
    "[rowspan]:not([rowspan='1']),[colspan]:not([colspan='1']),[aria-rowspan],[aria-colspan]",
  );
}

/** A row's slots, or nothing if every cell of its table has just one. @param {Element} row */
export function spannedSlots(row) {
  const table = closest(row, (el) => el.matches(TABLE));
  if (!table) return undefined;
  if (!spannedTables.has(table)) {
    const layOut = createLayout();
    const laidOut = () => new Map(rowsOf(table).map((each) => [each, layOut(each, cellsOf(each))]));
    spannedTables.set(table, hasSpans(table) ? laidOut() : null);
  }
  return spannedTables.get(table)?.get(row);
}
