// Hands the tree, or the part of it that changed, to the host as flat rows.
import { frameIds, parentOf } from "../dom/flat-tree.js";
import { markDirty } from "../dom/mutations.js";
import { lineInView, linesOf, refresh, tree } from "./tree.js";

/** @typedef {import("./tree.js").Line} Line */
/** Depth, role, name, states, value, id, and a link's address or a frame's id.
 * @typedef {[number, string, string, string, string, number, string]} Row */

/** The tree as the agent last saw it. */
const shown = { lines: /** @type {Line[]} */ ([]), walk: 0 };

/** @param {Line} line @param {number} depth @param {boolean} urls @returns {Row} */
export function rowOf(line, depth, urls) {
  const { el, role } = line;
  const link = urls && el instanceof HTMLAnchorElement ? el.href : "";
  const extra = el && role === "iframe" ? (frameIds.get(el) ?? "") : link;
  return [depth, role, line.name, line.states.join(", "), line.value, line.id, extra];
}

function markShown() {
  shown.lines = tree.lines;
  shown.walk = tree.walk;
}

/** The title comes with the rows, as a question asked after a first view waits until its refs are registered.
 * @param {Element | null} scope @param {boolean} urls */
export function wholeView(scope, urls) {
  refresh(true, !scope);
  tree.unknown = false;
  if (!scope) markShown();
  const first = scope ? null : lineInView();
  /** @type {Row[]} */
  const rows = [];
  let inView = 0;
  const add = (/** @type {Line[]} */ lines, /** @type {number} */ depth) => {
    for (const line of lines) {
      if (line === first) inView = rows.length;
      rows.push(rowOf(line, depth, urls));
      add(line.children, depth + 1);
    }
  };
  add(scope ? linesOf(scope) : tree.lines, 0);
  return { rows, inView, title: document.title };
}

/** A style such as `:hover` or `:checked` changes the page with no mutation, mostly near the element.
 * @param {Element} el */
export function distrustAround(el) {
  let region = el;
  for (let up; (up = parentOf(region)) && !hasMoreThan(up, 200);) region = up;
  if (region !== el || !hasMoreThan(el, 1000)) markDirty(region);
}

/** @param {Element} el @param {number} count */
function hasMoreThan(el, count) {
  return el.getElementsByTagName("*").item(count) !== null;
}

/** The rows that may differ from what was last shown. A number stands for rows that are in both lists. */
export function changedRows() {
  /** @type {Map<Line, number>} */
  const kept = new Map();
  /** Kept lines that end a run of changes, and so must hold their place in both lists. */
  const borders = new Set();
  /** @param {Line[]} lines @param {(line: Line) => boolean} isKept */
  const flatten = (lines, isKept, depth = 0, /** @type {(Row | Line)[]} */ list = []) => {
    for (const line of lines) {
      if (isKept(line)) {
        if (!kept.has(line)) kept.set(line, kept.size);
        if (Array.isArray(list.at(-1))) borders.add(line);
        list.push(line);
      } else {
        list.push(rowOf(line, depth, false));
        flatten(line.children, isKept, depth + 1, list);
      }
    }
    return list;
  };
  const after = flatten(tree.lines, (line) => line.walk <= shown.walk);
  const before = flatten(shown.lines, (line) => kept.has(line));
  markShown();
  const pack = (/** @type {(Row | Line)[]} */ list) =>
    list
      .filter((item) => Array.isArray(item) || borders.has(item))
      .map((item) => (Array.isArray(item) ? item : kept.get(item)));
  return { before: pack(before), after: pack(after) };
}
