// Sets the native fields that have no text to type into: lists, dates, colours and sliders.
import { elementAt, isWithin, squash } from "../dom/flat-tree.js";
import { isClippedAway } from "../dom/sight.js";
import { standIn } from "../locate/query.js";
import { unsuitable, unwritable } from "./fields.js";

/** @param {Element} el */
function announce(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @type {Record<string, string>} */
const FORMATS = {
  color: "#rrggbb",
  date: "YYYY-MM-DD",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  month: "YYYY-MM",
  time: "HH:MM",
  week: "YYYY-Www",
};

/** Sets a field that has no text to type into. @param {HTMLInputElement} el @param {string} value */
export function setValue(el, value) {
  const problem = unwritable(el);
  if (problem) return problem;
  // A copy shows what the browser would make of the value, with no harm done.
  const trial = /** @type {HTMLInputElement} */ (el.cloneNode());
  trial.value = value;
  if (el.type === "range" && (value.trim() === "" || Number(trial.value) !== Number(value))) {
    return unsuitable({ off_step: { min: el.min || "0", max: el.max || "100", step: el.step || "1" } });
  }
  if (el.type === "color" ? trial.value !== value.toLowerCase() : value && !trial.value) {
    return unsuitable({ wrong_format: { format: FORMATS[el.type] } });
  }
  if (trial.validity.rangeUnderflow || trial.validity.rangeOverflow)
    return unsuitable({ invalid: { message: trial.validationMessage } });
  el.scrollIntoView({ block: "nearest", behavior: "instant" });
  el.focus({ preventScroll: true });
  const needsKeys = el.type === "range" && approach(el, trial);
  if (!needsKeys) {
    el.value = value;
    announce(el);
  }
  return { wanted: trial.value, needsKeys };
}

/** Many sliders commit only on a key or a release. So one is put a step short, if keys can take it the rest of the way.
 * @param {HTMLInputElement} el @param {HTMLInputElement} wanted A copy that has the new value. */
function approach(el, wanted) {
  if (el.step === "any" || el.value === wanted.value || getComputedStyle(el).writingMode !== "horizontal-tb")
    return false;
  const short = /** @type {HTMLInputElement} */ (wanted.cloneNode());
  const goesUp = wanted.valueAsNumber > el.valueAsNumber;
  short.stepDown(goesUp ? 1 : -1);
  if (short.value !== el.value) {
    el.value = short.value;
    el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  }
  return true;
}

/** Chrome's own thumb is this wide, and a page's is near enough. */
const THUMB_SIZE = 16;

/** The middle of a slider's thumb, if a pointer can reach it. @param {Element} el */
export function thumbOf(el) {
  const own = el.getBoundingClientRect();
  const isThumb = (/** @type {DOMRect} */ { width, height }) =>
    Math.min(width, height) >= 8 && Math.max(width, height) <= 64;
  let [thumb, point] = [/** @type {Element | null} */ (el), { x: 0, y: own.y + own.height / 2 }];
  if (el instanceof HTMLInputElement && own.width > 64 && !isClippedAway(el)) {
    const [min, max] = [Number(el.min || 0), Number(el.max || 100)];
    const along = THUMB_SIZE / 2 + ((own.width - THUMB_SIZE) * (el.valueAsNumber - min)) / (max - min || 1);
    point.x = getComputedStyle(el).direction === "rtl" ? own.right - along : own.left + along;
  } else {
    const near = [el, el.parentElement, el.parentElement?.parentElement];
    thumb = near.find((each) => each && !isClippedAway(each) && isThumb(each.getBoundingClientRect())) ?? null;
    const box = thumb?.getBoundingClientRect() ?? own;
    point = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  }
  return thumb && isWithin(elementAt(point.x, point.y), thumb) ? point : null;
}

/** Chooses options by label, or failing that by value. @param {HTMLSelectElement} el @param {string[]} wanted */
export function chooseOptions(el, wanted) {
  const problem = unwritable(el);
  if (problem) return problem;
  if (!el.multiple && wanted.length !== 1) return unsuitable("takes_one_option");
  const options = [...el.options];
  /** @type {HTMLOptionElement[]} */
  const chosen = [];
  for (const text of wanted) {
    /** @type {((option: HTMLOptionElement) => boolean)[]} */
    const tests = [
      (o) => squash(o.label) === squash(text),
      (o) => o.value === text,
      (o) => squash(o.label).toLowerCase() === squash(text).toLowerCase(),
    ];
    const fits = tests.map((test) => options.filter(test)).find((found) => found.length);
    if (!fits) return { missing: text, options: options.map((option) => squash(option.label)) };
    if (new Set(fits.map((option) => option.value)).size > 1) {
      return unsuitable({ ambiguous_option: { values: fits.map((option) => option.value) } });
    }
    if (fits[0].matches(":disabled")) return unsuitable("option_disabled");
    chosen.push(fits[0]);
  }
  standIn(el).scrollIntoView({ block: "nearest", behavior: "instant" });
  el.focus({ preventScroll: true });
  if (el.multiple) for (const option of options) option.selected = chosen.includes(option);
  else el.selectedIndex = chosen[0].index;
  announce(el);
  return { chosen: options.filter((option) => chosen.includes(option)).map((option) => squash(option.label)) };
}
