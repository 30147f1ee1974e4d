// Makes one line of a table's row. What has a ref follows on lines of its own.
import { spannedSlots } from "../table/cells.js";

/** @typedef {import("./tree.js").Line} Line */

const CELL = /^(cell|columnheader|rowheader)$/;
/** A cell that holds one of these lays a page out, and keeps its structure. */
const STRUCTURE = /^(table|grid|treegrid|heading|iframe|navigation|form|main|article|dialog|note)$/;
const MAX_LINES_IN_CELL = 12;

/** The words of each cell that reaches down into other rows. @type {WeakMap<Element, string>} */
const wordsOfCell = new WeakMap();

/** @param {Line} line @returns {Line[]} */
const flatten = (line) => [line, ...line.children.filter((child) => child.role !== "option").flatMap(flatten)];

/** @param {Line} line */
function wordsOf({ role, name, value, children }) {
  if (/^(textbox|searchbox|combobox|spinbutton|slider)$/.test(role)) return value;
  if (/^(checkbox|radio|switch)$/.test(role)) return "";
  return role === "link" || role === "button" || role === "clickable"
    ? name || (children.length ? "" : value)
    : value || (children.length ? "" : name);
}

/** The outermost lines that can be acted on. @param {Line} line @returns {Line[]} */
function controlsIn(line) {
  return line.id && line.role !== "img" ? [line] : line.children.flatMap(controlsIn);
}

/** @param {Line} cell */
function textOf(cell) {
  const words = flatten(cell).map((line) => {
    const own = wordsOf(line);
    return own && line.states.includes("struck") && !own.startsWith("~~") ? `~~${own}~~` : own;
  });
  return words
    .filter(Boolean)
    .join(" ")
    .replace(/(?<!\S)\|(?!\S)/g, "\\|");
}

/** @param {Line} cell */
function fitsOnALine(cell) {
  if (!CELL.test(cell.role)) return false;
  const lines = flatten(cell);
  return (
    lines.length <= MAX_LINES_IN_CELL && !lines.some(({ role, value }) => STRUCTURE.test(role) || value.includes("\n"))
  );
}

/** @param {Line} row Its children are its cells. */
export function foldRow(row) {
  const cells = row.children;
  const slots = row.el ? spannedSlots(row.el) : undefined;
  if (!cells.length || !cells.every(fitsOnALine)) return numberColumns(row, slots);
  const texts = cells.map(textOf);
  if (slots) cells.forEach(({ el }, i) => el && wordsOfCell.set(el, texts[i]));
  const shown = slots?.map((slot) => (!slot || slot.isContinued ? "" : (wordsOfCell.get(slot.cell) ?? ""))) ?? texts;
  if (cells.every(({ role }) => role === "columnheader")) row.states.push("header");
  row.value = shown.join(" | ").trim();
  row.children = cells.flatMap(controlsIn);
}

/** Where counting cells would mislead, a cell says which column it is in.
 * @param {Line} row @param {import("../table/cells.js").Slot[] | undefined} slots */
function numberColumns(row, slots) {
  row.children = row.children.map((cell, index) => {
    const column = slots?.findIndex((slot) => slot?.cell === cell.el) ?? -1;
    cell.states = cell.states.filter((state) => !state.startsWith("column="));
    if (column >= 0 && column !== index) cell.states.push(`column=${column + 1}`);
    const isBare = cell.role === "cell" && !cell.id && !cell.value && !cell.states.length && cell.children.length === 1;
    return isBare ? cell.children[0] : cell;
  });
}
