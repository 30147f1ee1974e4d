// A one-time code's row of fields, which take one character each.
import { allElements, hasMoreThan, isVisible, parentOf } from "../dom/flat-tree.js";

const [MIN_BOXES, MAX_BOXES] = [4, 12];
const MAX_BOX_WIDTH = 80;
const MAX_ELEMENTS_IN_ROW = 100;

/** @param {Element} el @returns {el is HTMLInputElement} */
const takesText = (el) => el instanceof HTMLInputElement && /^(text|tel|number|password)$/.test(el.type);

/** Some take a whole code for a moment, so that it can be pasted. @param {HTMLInputElement} el */
const isBox = (el) =>
  el.maxLength === 1 ||
  ((el.size === 1 || el.inputMode === "numeric" || el.type !== "text") && el.offsetWidth < MAX_BOX_WIDTH);

/** The boxes of the row that `el` begins, or none. A row may be drawn as several groups. @param {Element} el */
export function codeBoxesFrom(el) {
  if (!takesText(el) || !isBox(el)) return [];
  /** @type {Element} */
  let around = el;
  for (let up; (up = parentOf(around)) && !hasMoreThan(up, MAX_ELEMENTS_IN_ROW);) around = up;
  const { top, height } = el.getBoundingClientRect();
  const isLevel = (/** @type {Element} */ box) => Math.abs(box.getBoundingClientRect().top - top) < height / 2;
  const row = allElements(around).filter(takesText).filter(isVisible).filter(isBox).filter(isLevel);
  return row[0] === el && row.length >= MIN_BOXES && row.length <= MAX_BOXES ? row : [];
}
