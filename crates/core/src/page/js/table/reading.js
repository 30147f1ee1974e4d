// Reads a table's rows, each once, and scrolls it to bring out those that it draws only when they are in view.
import { closest, parentOf } from "../dom/flat-tree.js";
import { scheduledByPage } from "../settle/schedule.js";
import { visibleText } from "../view/text.js";
import { TABLE, cellsInSeenOrder, createLayout } from "./cells.js";
import { sectionsOf, separateHeader } from "./finding.js";

/** What the host does before it asks again: nothing, or wait for what scrolling started, or for rows that are late.
 * After `ending`, more rows may yet come.
 * @typedef {"more" | "scrolled" | "waiting" | "ending" | "end"} State */
/** A grid with pinned columns draws a row in several elements.
 * @typedef {{key: number, elements: Element[], box: DOMRect}} DrawnRow */

const ROWS_IN_A_STEP = 2000;
const ROW_NUMBERS = ["aria-rowindex", "data-index", "data-row-index", "data-rowindex", "data-item-index"];
const PLACEHOLDER = "[aria-busy=true],[class*=skeleton i],[class*=row-loading]";
const FILTER_FIELD = "input:not([type=checkbox]),select";
const UNSEEN = / ?\[unseen: ([^\]]*)\]/g;

/** What only a screen reader says stands for an icon, and is otherwise a second copy. @param {Element} cell */
function textOf(cell) {
  const text = visibleText(cell, true).trim();
  return text.replace(UNSEEN, "").trim() || text.replace(UNSEEN, " $1").trim();
}

/** @param {Element} row @param {"X" | "Y"} axis */
function scrollerOf(row, axis) {
  return closest(parentOf(row), (el) => {
    const room = axis === "Y" ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
    return room > 1 && el !== document.scrollingElement && /auto|scroll/.test(getComputedStyle(el)[`overflow${axis}`]);
  });
}

export class TableReading {
  /** The last row that was given out. @type {{key: number, bottom: number} | null} */
  last = null;
  /** A list that only grows keeps its first row where it was. @type {{row: Element, key: number} | null} */
  first = null;
  lastRowTop = 0;
  count = 0;
  /** The rows that are being read, and their cells so far. @type {Map<number, string[]>} */
  band = new Map();
  /** @type {DrawnRow[]} */
  queue = [];
  /** By header row, then by column. @type {string[][]} */
  titles = [];
  /** Where each column starts, in a grid that does not number them. @type {number[]} */
  columnEdges = [];
  layOut = createLayout();
  hasBlankRows = false;
  scheduledAtScroll = -1;

  /** @param {Element} table @param {number} skip Rows that were read before the table grew. */
  constructor(table, skip) {
    this.table = table;
    this.skip = skip;
    const { body } = sectionsOf(table);
    const samples = [...new Map(body.map((row) => [row.parentElement, row])).values()].slice(0, 8);
    const find = (/** @type {"X" | "Y"} */ axis) => samples.map((row) => scrollerOf(row, axis)).find(Boolean);
    this.down = find("Y") ?? document.scrollingElement ?? document.documentElement;
    const across = find("X");
    const drawn = samples.flatMap(cellsInSeenOrder).filter((cell) => cell.textContent?.trim() || cell.ariaColIndex);
    const width = drawn.reduce((sum, cell) => sum + cell.getBoundingClientRect().width, 0);
    const lacksColumns = Number(table.ariaColCount) > drawn.length || (!!across && width < across.scrollWidth * 0.8);
    const isPlainTable = table.localName === "table" && !table.ariaColCount;
    this.across = lacksColumns && !isPlainTable && table.matches(TABLE) ? across : undefined;
    this.numbering = ROW_NUMBERS.find(
      (name) => body.length && body.every((row) => /^\d+$/.test(row.getAttribute(name) ?? "")),
    );
    this.start = { top: this.down.scrollTop, left: this.across?.scrollLeft ?? 0 };
    this.scrollTo(0, 0);
    this.wasMoved = this.start.top > 0 || this.start.left > 0;
  }

  /** @param {number} top @param {number} left */
  scrollTo(top, left) {
    this.down.scrollTo({ top, behavior: "instant" });
    this.across?.scrollTo({ left, behavior: "instant" });
    this.scheduledAtScroll = scheduledByPage();
  }

  restore() {
    this.scrollTo(this.start.top, this.start.left);
  }

  /** Where the content of what scrolls begins, in the viewport. */
  get origin() {
    return (this.down === document.scrollingElement ? 0 : this.down.getBoundingClientRect().top) - this.down.scrollTop;
  }

  /** In order. A row with no number goes by its place in what scrolls. @param {Element[]} rows */
  drawnRows(rows) {
    const { origin } = this;
    /** @type {Map<number, DrawnRow>} */
    const drawn = new Map();
    rows.forEach((row, index) => {
      const own = row.getBoundingClientRect();
      const box = own.height ? own : (row.firstElementChild?.getBoundingClientRect() ?? own);
      // Cards stand side by side, and are not parts of one row.
      const isWhole = row.localName === "tr" || !this.table.matches(TABLE);
      const place = isWhole ? box.top - origin + 1 + index / 1e7 : Math.round(box.top - origin) + 1;
      const key = this.numbering ? parseInt(row.getAttribute(this.numbering) ?? "") : place;
      if (Number.isFinite(key)) drawn.set(key, { key, box, elements: [...(drawn.get(key)?.elements ?? []), row] });
    });
    return [...drawn.values()].sort((a, b) => a.key - b.key);
  }

  /** The rows that follow the last one with no gap. @param {DrawnRow[]} drawn @param {boolean} isAtEnd */
  unread(drawn, isAtEnd) {
    const { last, first } = this;
    if (!last) return this.numbering ? this.withoutGap(drawn, isAtEnd) : drawn;
    if (this.numbering) {
      const later = drawn.filter(({ key }) => key > last.key);
      const follows = later[0]?.key === last.key + 1 || drawn.some(({ key }) => key === last.key);
      const run = follows
        ? this.withoutGap(
            drawn.filter(({ key }) => key >= last.key),
            isAtEnd,
          )
        : [];
      return run.filter(({ key }) => key > last.key);
    }
    if (first && drawn[0]?.elements[0] === first.row && Math.abs(drawn[0].key - first.key) < 4)
      return drawn.slice(this.count);
    const later = drawn.filter(({ key, box }) => key + box.height / 2 > last.bottom);
    const isGap =
      later.length > 0 && later.length === drawn.length && later[0].key - last.bottom > later[0].box.height * 0.75;
    return isGap ? [] : later;
  }

  /** A grid also draws its pinned rows and the one with the focus, wherever they belong.
   * @param {DrawnRow[]} rows @param {boolean} isAtEnd */
  withoutGap(rows, isAtEnd) {
    const touches = (/** @type {DrawnRow} */ above, /** @type {DrawnRow} */ row) =>
      Math.abs(row.box.top - above.box.bottom) < row.box.height / 2 && this.down.contains(row.elements[0]);
    const gap = rows.findIndex((row, i) => i > 0 && row.key !== rows[i - 1].key + 1 && !touches(rows[i - 1], row));
    return gap < 0 || isAtEnd ? rows : rows.slice(0, gap);
  }

  /** @param {Element} cell */
  columnOf = (cell) => {
    if (cell.ariaColIndex || !this.across) return parseInt(cell.ariaColIndex ?? "") - 1;
    const moved = getComputedStyle(cell).position === "sticky" ? 0 : this.across.scrollLeft;
    const edge = cell.getBoundingClientRect().left + moved;
    const known = this.columnEdges.findIndex((other) => Math.abs(other - edge) < 4);
    return known >= 0 ? known : this.columnEdges.push(edge) - 1;
  };

  /** @param {DrawnRow} row @param {string[]} texts @param {ReturnType<typeof createLayout>} layOut @param {boolean} isTitle */
  readCells({ elements }, texts, layOut, isTitle) {
    if (!this.table.matches(TABLE)) return Object.assign(texts, [textOf(elements[0])]);
    const cells = elements.flatMap(cellsInSeenOrder);
    layOut(elements[0], cells, this.columnOf).forEach((slot, column) => {
      if (!slot) return;
      const isFilter = isTitle && !!slot.cell.querySelector(FILTER_FIELD) && texts !== this.titles[0];
      texts[column] = isFilter || (slot.isContinued && !isTitle) ? "" : textOf(slot.cell);
    });
    return texts;
  }

  /** Several rows of headers make one name for each column. @param {Element[]} header */
  readTitles(header) {
    const layOut = createLayout();
    this.drawnRowsOf(header.length ? header : separateHeader(this.table)).forEach((row, i) =>
      this.readCells(row, (this.titles[i] ??= []), layOut, true),
    );
  }

  /** For rows that do not scroll, and need have no number. @param {Element[]} rows @returns {DrawnRow[]} */
  drawnRowsOf(rows) {
    const groups = Map.groupBy(rows, (row, index) => (row.ariaRowIndex ? -Number(row.ariaRowIndex) - 1 : index));
    return [...groups].map(([key, elements]) => ({ key, elements, box: new DOMRect() }));
  }

  /** @param {DrawnRow} row @param {string[]} texts */
  isPlaceholder({ elements }, texts) {
    const words = texts.join("");
    if (words && !/^loading\b.{0,12}$/i.test(words)) return false;
    return (
      !!words || elements.some((el) => el.matches(PLACEHOLDER) || el.querySelector(PLACEHOLDER)) || !this.hasBlankRows
    );
  }

  /** @param {boolean} hasWaited The host has waited for late rows in vain, so a blank row is just that.
   * @returns {{rows: string[][], state: State}} */
  step(hasWaited) {
    if (this.wasMoved) return ((this.wasMoved = false), { rows: [], state: "scrolled" });
    const { down, across, origin } = this;
    const view = down === document.scrollingElement ? innerHeight : down.getBoundingClientRect().bottom;
    const endsInView = !this.table.contains(down) && this.table.getBoundingClientRect().bottom <= view + 1;
    const isAtEnd = endsInView || down.scrollTop + down.clientHeight >= down.scrollHeight - 2;
    let hasSkipped = false;
    if (!this.queue.length) {
      const { header, body } = sectionsOf(this.table);
      if (!this.last && this.table.matches(TABLE)) this.readTitles(header);
      const drawn = this.drawnRows(body);
      this.queue = this.band.size ? drawn.filter(({ key }) => this.band.has(key)) : this.unread(drawn, isAtEnd);
      hasSkipped =
        !this.queue.length &&
        drawn.some(({ key }) => key > (this.last?.bottom ?? Infinity) && key > (this.last?.key ?? 0));
      if (!this.first && drawn.length) this.first = { row: drawn[0].elements[0], key: drawn[0].key };
    }
    const batch = this.queue.splice(0, across ? Infinity : ROWS_IN_A_STEP);
    const layOut = across ? createLayout() : this.layOut;
    const isVirtual = (this.count > 0 && !this.first?.row.isConnected) || !!this.table.ariaRowCount;
    this.hasBlankRows ||= hasWaited;
    const read = [];
    for (const row of batch) {
      const texts = this.readCells(row, this.band.get(row.key) ?? [], layOut, false);
      if (isVirtual && this.isPlaceholder(row, texts)) {
        this.queue = [];
        if (!read.length) return { rows: [], state: "waiting" };
        break;
      }
      read.push({ ...row, texts });
    }
    if (across && read.length && across.scrollLeft + across.clientWidth < across.scrollWidth - 2) {
      this.band = new Map(read.map(({ key, texts }) => [key, texts]));
      this.scrollTo(down.scrollTop, across.scrollLeft + across.clientWidth * 0.7);
      return { rows: [], state: "scrolled" };
    }
    if (!read.length && this.band.size) return { rows: [], state: "waiting" };
    this.band.clear();
    const final = read.at(-1);
    if (!final) return { rows: [], state: this.moveOn(isAtEnd, hasSkipped) };
    this.lastRowTop = final.box.top - origin;
    this.last = { key: final.key, bottom: this.numbering ? final.key : final.key + final.box.height };
    const rows = read
      .slice(Math.max(0, this.skip - this.count))
      .map(({ texts }) => Array.from(texts, (text) => text ?? ""));
    this.count += read.length;
    if (this.queue.length) return { rows, state: "more" };
    const before = [down.scrollTop, across?.scrollLeft];
    this.scrollTo(Math.max(this.lastRowTop, down.scrollTop), 0);
    return { rows, state: before[0] === down.scrollTop && before[1] === across?.scrollLeft ? "more" : "scrolled" };
  }

  /** No new row is drawn here. @param {boolean} isAtEnd @param {boolean} hasSkipped Rows are drawn beyond a gap.
   * @returns {State} */
  moveOn(isAtEnd, hasSkipped) {
    if (hasSkipped || this.table.ariaBusy === "true") return "waiting";
    const { down } = this;
    if (isAtEnd) return scheduledByPage() === this.scheduledAtScroll ? "end" : "ending";
    // The last row is at the top of the view, with empty room below it.
    if (this.last && down.scrollTop >= this.lastRowTop - 1) return "waiting";
    this.scrollTo(down.scrollTop + down.clientHeight / 2, 0);
    return "scrolled";
  }

  columns() {
    const width = Math.max(0, ...this.titles.map((row) => row.length));
    const titleOf = (/** @type {number} */ column) =>
      [...new Set(this.titles.map((row) => row[column]).filter(Boolean))].join(" / ");
    return Array.from({ length: width }, (_, column) => titleOf(column).replace(/\s+/g, " "));
  }

  /** What is known once the rows are read. */
  summary() {
    const layOut = createLayout();
    const footer = this.drawnRowsOf(sectionsOf(this.table).footer).map((row) =>
      Array.from(this.readCells(row, [], layOut, false), (text) => text ?? ""),
    );
    const stated = Number(this.table.ariaRowCount) - this.titles.length;
    return { footer, statedRows: stated > 0 ? stated : null };
  }
}
