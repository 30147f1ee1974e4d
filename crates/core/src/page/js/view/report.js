// Hands the tree, or the part of it that changed, to the host as flat rows.
import { frameIds, hasMoreThan, isPdf, parentOf } from "../dom/flat-tree.js";
import { isModal } from "../dom/layers.js";
import { markDirty } from "../dom/mutations.js";
import { linesInView } from "./in-view.js";
import { replaceSeenPart } from "./seen-part.js";
import { linesOf, parts, refresh, tree } from "./tree.js";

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

/** @param {Element | null} scope @param {boolean} urls */
export function wholeView(scope, urls) {
  const earlier = scope && parts.get(scope);
  refresh(true, !scope);
  tree.unknown = false;
  if (!scope) markShown();
  else if (shown.walk) replaceSeenPart(shown.lines, tree.lines, scope, earlier ?? [], parts.get(scope) ?? []);
  const around = scope ? [] : linesInView();
  /** @type {Row[]} */
  const rows = [];
  /** @type {Row[]} */
  let modals = [];
  // A line in view may have been folded into one around it.
  const nearest = { rank: Infinity, index: 0 };
  const add = (/** @type {Line[]} */ lines, /** @type {number} */ depth, /** @type {Row[]} */ list) => {
    for (const line of lines) {
      if (!scope && line.role.endsWith("dialog") && line.el && isModal(line.el) && !line.states.includes("unseen")) {
        const [own, below] = [[rowOf(line, 0, urls)], modals];
        modals = [];
        add(line.children, 1, own);
        modals = modals.concat(own, below);
        continue;
      }
      const rank = around.length ? around.indexOf(line) : -1;
      if (rank >= 0 && rank < nearest.rank) Object.assign(nearest, { rank, index: rows.length });
      list.push(rowOf(line, depth, urls));
      add(line.children, depth + 1, list);
    }
  };
  add(scope ? linesOf(scope) : tree.lines, 0, rows);
  return { rows: modals.concat(rows), inView: modals.length ? 0 : nearest.index, isPdf: isPdf() };
}

/** A style such as `:hover` or `:checked` changes the page with no mutation, mostly near the element.
 * @param {Element} el */
export function distrustAround(el) {
  let region = el;
  for (let up; (up = parentOf(region)) && !hasMoreThan(up, 200);) region = up;
  if (region !== el || !hasMoreThan(el, 1000)) markDirty(region);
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
