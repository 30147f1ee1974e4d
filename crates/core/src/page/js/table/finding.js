// Finds tables, and sorts their rows into header, body and footer.
import { allElements, childrenOf, closest, isVisible, parentOf } from "../dom/flat-tree.js";
import { byPlace } from "../dom/seen-order.js";
import { TABLE, cellsOf, rowsOf } from "./cells.js";

/** @param {Element} row */
function isHeader(row) {
  const cells = cellsOf(row);
  const isTitle = (/** @type {Element} */ cell) => cell.matches("th:not([scope^=row]),[role=columnheader]");
  if (row.parentElement?.localName === "thead" || cells.some((cell) => cell.role === "columnheader")) return true;
  return cells.some(isTitle) && cells.every((cell) => isTitle(cell) || !cell.textContent?.trim());
}

/** A virtual table stands empty rows in for those that it leaves out. @param {Element} row */
function isSpacer(row) {
  if (row.localName !== "tr" || row.hasAttribute("aria-rowindex") || row.textContent?.trim()) return false;
  return row.ariaHidden === "true" || (row.childElementCount <= 1 && !row.firstElementChild?.firstElementChild);
}

/** @param {Element} table A table, or any element whose children are the items of a list. */
export function sectionsOf(table) {
  if (!table.matches(TABLE)) {
    const items = [...table.querySelectorAll("li,[role=listitem],[role=option],[role=article]")];
    const own = items.filter(
      (item) => !item.parentElement?.closest("li,[role=listitem]") || item.parentElement === table,
    );
    const children = childrenOf(table).filter((child) => child instanceof Element);
    const isList = table.matches("ul,ol,[role=list],[role=listbox],[role=feed]") || children.length < 2;
    return { header: [], body: (isList && own.length ? own : children).filter(isVisible), footer: [] };
  }
  const rows = rowsOf(table).filter((row) => !isSpacer(row));
  // A row of filters has ordinary cells, but stands with the titles, apart from the data.
  const top = rows.length && isHeader(rows[0]) ? rows[0].parentElement : null;
  const isApart = !!top && top.localName !== "tbody" && top !== table && !top.contains(rows[rows.length - 1]);
  const firstOfBody = rows.findIndex((row) => !isHeader(row) && !(isApart && row.parentElement === top));
  const header = firstOfBody < 0 ? rows : rows.slice(0, firstOfBody);
  const rest = rows.slice(header.length);
  const isFooter = (/** @type {Element} */ row) => row.parentElement?.localName === "tfoot";
  return { header, body: rest.filter((row) => !isFooter(row)), footer: rest.filter(isFooter) };
}

/** A header that stays in place is often a table of its own, just above the rest. @param {Element} table */
export function separateHeader(table) {
  for (let up = parentOf(table), steps = 0; up && steps < 3; up = parentOf(up), steps++) {
    const above = [...up.querySelectorAll("table")].filter(
      (other) => other !== table && byPlace([other, table], false)[0] === other,
    );
    const sections = above.length === 1 ? sectionsOf(above[0]) : null;
    if (sections?.header.length && !sections.body.length) return sections.header;
  }
  return [];
}

/** The visible tables that hold data. @param {Element | Document} root */
export function tablesIn(root) {
  const all = allElements(root).filter(
    (el) => el.matches(TABLE) && !/^(none|presentation)$/.test(el.role ?? "") && isVisible(el),
  );
  const isPartOfGrid = (/** @type {Element} */ el) =>
    closest(parentOf(el), (up) => up.localName !== "table" && up.matches(TABLE));
  const own = all.filter(
    (el) =>
      !isPartOfGrid(el) &&
      !(el.localName === "table" && el.querySelector("table") && !el.querySelector(":scope > thead")),
  );
  const withRows = own.length > 1 ? own.filter((el) => sectionsOf(el).body.length) : [];
  return withRows.length ? withRows : own;
}

/** The tables that a selector's element stands for: itself, those in it, the one around it, or itself as a list.
 * @param {Element} el */
export function tablesFor(el) {
  if (el.matches(TABLE)) return [el];
  const inner = tablesIn(el);
  return inner.length
    ? inner
    : [
        el.matches("thead,tbody,tr,td,th,[role=rowgroup],[role=row]")
          ? (closest(el, (up) => up.matches(TABLE)) ?? el)
          : el,
      ];
}
